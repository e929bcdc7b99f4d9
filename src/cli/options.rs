//! The options that hold for every compile, whichever command asks for it.

use crate::import::spirv::Specialization;
use crate::isa::{CodeObjectVersion, ptx};
use crate::{Context, Language, Math, MathControls, MathSearch, OptLevel, Options, ReadOptions, Source, Target};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::failure::Failure;
use super::input::is_standard_stream;

#[derive(Args, Clone)]
pub struct CompileOptions {
    /// The language of the input, whatever its extension: ir, ll, bc, spv, hlo or mlir
    #[arg(short = 'x', value_name = "LANGUAGE")]
    pub language: Option<Language>,

    /// Set a specialisation constant of SPIR-V, by its id or its name: `--spec 0=64 --spec SCALE=0.5`
    #[arg(long, value_name = "CONSTANT=VALUE")]
    spec: Vec<Specialization>,

    /// Pass each memref of an MLIR kernel as one pointer, and not as its descriptor
    #[arg(long)]
    bare_pointers: bool,

    /// -O0 or -O2; -O1 and -O3 are the same as -O2
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,

    /// 4, 5 or 6
    #[arg(long, value_name = "N", default_value = "5", value_parser = code_object_version)]
    code_object_version: CodeObjectVersion,

    /// The lanes in a wave, on RDNA [default: 32] or in the interpreter [default: 64], unless a kernel needs the other
    #[arg(long, value_name = "N", value_parser = PossibleValuesParser::new(["32", "64"]).try_map(|it| it.parse::<u32>()))]
    pub wave_size: Option<u32>,

    /// The `.version` of the PTX [default: the least that the target and the kernels need]
    #[arg(long, value_name = "X.Y")]
    ptx_version: Option<ptx::Version>,

    /// Where math functions come from
    #[arg(long, value_name = "LIBRARY", default_value = "builtin")]
    math: MathSource,

    /// Let `minimum` and `maximum` in HLO and StableHLO ignore a NaN operand, which is cheaper
    #[arg(long)]
    fast_min_max: bool,

    /// Say which loops were unrolled, which were not, and why
    #[arg(long)]
    remarks: bool,

    /// Run the checkers between the passes
    #[arg(long)]
    check: bool,

    #[command(flatten)]
    vendor: VendorOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum MathSource {
    /// wavesmith's own, which need no SDK
    Builtin,
    /// Linked from ROCm's or CUDA's bitcode
    Vendor,
    /// Left undefined, for ld.lld or nvlink
    Extern,
}

#[derive(Args, Clone)]
struct VendorOptions {
    /// For `--math vendor`: a folder that holds ocml.bc [default: HIP_DEVICE_LIB_PATH, or a search]
    #[arg(long, value_name = "DIR")]
    rocm_device_lib_path: Vec<PathBuf>,

    /// For `--math vendor`: where ROCm is installed [default: ROCM_PATH, or a search]
    #[arg(long, value_name = "DIR")]
    rocm_path: Option<PathBuf>,

    /// For `--math vendor`: where CUDA is installed [default: CUDA_HOME, CUDA_PATH, or a search]
    #[arg(long, value_name = "DIR")]
    cuda_path: Option<PathBuf>,

    /// Let the vendor's library take f32 denormals for zeros
    #[arg(long)]
    denormals_are_zero: bool,

    /// Let ROCm's library assume that there are no infinities or NaNs
    #[arg(long)]
    finite_math_only: bool,

    /// Let ROCm's library trade accuracy for speed
    #[arg(long)]
    unsafe_math: bool,

    /// Let the vendor's library give an f32 square root that is not correctly rounded
    #[arg(long)]
    approximate_sqrt: bool,
}

impl CompileOptions {
    /// The command goes by a file's name, and never guesses from its contents.
    pub fn check_language_of(&self, path: &Path) -> Result<(), Failure> {
        match self.language.or_else(|| Language::of_path(path)) {
            Some(_) => Ok(()),
            None if is_standard_stream(path) => Err(Failure::usage("standard input needs a language, as in `-x ll`")),
            None => Err(Failure::rejected(format!(
                "{}: the extension is none of ir, ll, bc, spv, hlo and mlir; give the language with `-x`",
                path.display()
            ))),
        }
    }

    pub fn source<'a>(&self, name: &'a str, bytes: &'a [u8]) -> Result<Source<'a>, Failure> {
        match self.language {
            Some(language) => Ok(Source { name, language, bytes }),
            None => Source::new(name, bytes).map_err(|error| Failure::rejected(format!("{name}: {error}"))),
        }
    }

    pub fn for_reading(&self) -> ReadOptions {
        ReadOptions {
            bare_pointers: self.bare_pointers,
            specializations: self.spec.clone(),
            fast_min_max: self.fast_min_max,
        }
    }

    pub fn for_target(&self, target: Target) -> Result<Options, Failure> {
        let lanes = self.wave_size.unwrap_or(target.wave_size());
        let target = target
            .with_wave_size(lanes)
            .ok_or_else(|| Failure::usage(format!("{target} has no waves of {lanes} lanes")))?;
        let Self { code_object_version, ptx_version, remarks, check, .. } = *self;
        let opt_level = if self.level == 0 { OptLevel::O0 } else { OptLevel::O2 };
        let math = match self.math {
            MathSource::Builtin => Math::Builtin,
            MathSource::Vendor => Math::Vendor,
            MathSource::Extern => Math::Extern,
        };
        let VendorOptions { denormals_are_zero, finite_math_only, unsafe_math, approximate_sqrt, .. } = self.vendor;
        let math_controls =
            MathControls { denormals_are_zero, finite_only: finite_math_only, unsafe_math, approximate_sqrt };
        Ok(Options { target, opt_level, code_object_version, ptx_version, math, math_controls, remarks, check })
    }

    /// The interpreter has no vendor. It takes ROCm's library, unless only CUDA's is named.
    pub fn for_interpreter(&self) -> Result<Options, Failure> {
        let MathSearch { rocm_device_lib_paths, rocm_path, cuda_path, .. } = self.math_search();
        let is_cuda = cuda_path.is_some() && rocm_path.is_none() && rocm_device_lib_paths.is_empty();
        Self { wave_size: None, ..self.clone() }
            .for_target(ptx::Target::named("sm_90").filter(|_| is_cuda).map_or(Target::GFX900, Target::Nvidia))
    }

    pub fn leaves_math_undefined(&self) -> bool {
        self.math == MathSource::Extern
    }

    pub fn math_search(&self) -> MathSearch {
        let VendorOptions { rocm_device_lib_path, rocm_path, cuda_path, .. } = self.vendor.clone();
        MathSearch { rocm_device_lib_paths: rocm_device_lib_path, rocm_path, cuda_path, searches_system: true }
    }

    pub fn context(&self) -> Context {
        let mut context = Context::default();
        context.set_math_search(&self.math_search());
        context
    }
}

fn code_object_version(number: &str) -> Result<CodeObjectVersion, &'static str> {
    number.parse().ok().and_then(CodeObjectVersion::from_number).ok_or("the supported versions are 4, 5 and 6")
}
