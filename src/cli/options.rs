//! The options that hold for every compile, whichever command asks for it.

use crate::isa::{CodeObjectVersion, ptx};
use crate::{Language, OptLevel, Options, ReadOptions, Source, Target};
use std::path::Path;

use clap::{Args, ValueEnum};

use super::failure::Failure;
use super::input::is_standard_stream;

#[derive(Args, Clone)]
pub struct CompileOptions {
    /// The language of the input, whatever its extension: ir, ll, bc, spv, hlo or mlir
    #[arg(short = 'x', value_name = "LANGUAGE")]
    pub language: Option<Language>,

    /// -O0 or -O2; -O1 and -O3 are the same as -O2
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,

    /// 4, 5 or 6
    #[arg(long, value_name = "N", default_value = "5", value_parser = code_object_version)]
    code_object_version: CodeObjectVersion,

    /// The `.version` of the PTX [default: the least that the target and the kernels need]
    #[arg(long, value_name = "X.Y")]
    ptx_version: Option<ptx::Version>,

    /// Where math functions come from
    #[arg(long, value_name = "LIBRARY", default_value = "builtin")]
    math: Math,

    /// Say which loops were unrolled, which were not, and why
    #[arg(long)]
    remarks: bool,

    /// Run the checkers between the passes
    #[arg(long)]
    check: bool,

    #[arg(long, hide = true, aliases = ["rocm-device-lib-path", "cuda-path"])]
    rocm_path: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Math {
    Builtin,
    #[value(hide = true)]
    Vendor,
    #[value(hide = true)]
    Extern,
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
        ReadOptions {}
    }

    pub fn for_target(&self, target: Target) -> Result<Options, Failure> {
        let missing = [
            (self.math == Math::Vendor, "`--math vendor`"),
            (self.math == Math::Extern && matches!(target, Target::Amd(_)), "`--math extern` for AMD"),
            (self.rocm_path.is_some(), "a vendor's library (`--rocm-path`, `--rocm-device-lib-path`, `--cuda-path`)"),
        ];
        if let Some((_, what)) = missing.iter().find(|(is_asked_for, _)| *is_asked_for) {
            return Err(Failure::usage(format!("{what} is not supported")));
        }
        let Self { code_object_version, ptx_version, remarks, check, .. } = *self;
        let opt_level = if self.level == 0 { OptLevel::O0 } else { OptLevel::O2 };
        let math = if self.math == Math::Extern { crate::Math::Extern } else { crate::Math::Builtin };
        Ok(Options { target, opt_level, code_object_version, ptx_version, math, remarks, check, ..Options::default() })
    }
}

fn code_object_version(number: &str) -> Result<CodeObjectVersion, &'static str> {
    number.parse().ok().and_then(CodeObjectVersion::from_number).ok_or("the supported versions are 4, 5 and 6")
}
