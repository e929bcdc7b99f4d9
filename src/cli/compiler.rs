//! One compile in memory, from a source's bytes to the output's, as options describe it.

use std::ffi::OsString;

use clap::{Args, ValueEnum};

use super::failure::{Failure, Status};
use super::options::CompileOptions;
use crate::ir::{self, Module};
use crate::{
    Bundle, Code, Context, Diagnostic, Error, MathSearch, OptLevel, Options, ReadOptions, Remark, Snapshots, Target,
    isa,
};

#[derive(Args)]
pub struct OutputOptions {
    /// The GPU, as in `gfx900`, `gfx900:xnack-` or `sm_90`; `--gfx900` is short for `--target gfx900`
    #[arg(long = "target", value_name = "NAME")]
    targets: Vec<Target>,

    /// What to write: an ELF file (.hsaco, .o), assembly (.s, .ptx), IR (.ir), which needs no target, or a
    /// bundle (.hipfb) with a code object for each of several AMD targets
    /// [default: obj for AMD, asm for NVIDIA]
    #[arg(long, value_name = "KIND")]
    emit: Option<Emit>,

    /// Short for `--emit asm`
    #[arg(short = 'S', overrides_with = "emit")]
    assembly: bool,

    /// Print the code on standard error each time that this pass has run; may be repeated
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_name)]
    print_after: Vec<String>,

    #[command(flatten)]
    compile: CompileOptions,
}

impl OutputOptions {
    fn bundled_targets(&self) -> Result<Vec<isa::Target>, Failure> {
        let mut bundled = Vec::new();
        for &target in &self.targets {
            match self.compile.for_target(target)?.target {
                Target::Amd(target) if bundled.contains(&target) => {}
                Target::Amd(target) => bundled.push(target),
                other => return Err(Failure::usage(format!("a bundle holds only AMD targets, not `{other}`"))),
            }
        }
        Bundle::check_targets(&bundled).map_err(|error| Failure::usage(error.to_string()))?;
        Ok(bundled)
    }
}

fn pass_name(given: &str) -> Result<String, String> {
    let name = given.replace('-', " ");
    match name == "all" || Context::PASSES.contains(&name.as_str()) {
        true => Ok(name),
        false => Err(format!("the passes are {} and all", Context::PASSES.map(|it| it.replace(' ', "-")).join(", "))),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    Obj,
    Asm,
    Ir,
    Bundle,
}

/// What is the same for every input.
pub struct Settings {
    pub(super) emit: Emit,
    pub(super) given: CompileOptions,
    reading: ReadOptions,
    options: Options,
    math_search: MathSearch,
    /// The targets of a bundle.
    bundled: Vec<isa::Target>,
    print_after: Vec<String>,
}

impl Settings {
    /// From options as the command takes them.
    pub fn parse(options: impl Iterator<Item = OsString>) -> Result<Self, Failure> {
        Self::new(&super::parse_options(options)?)
    }

    pub(super) fn new(given: &OutputOptions) -> Result<Self, Failure> {
        let is_ptx = matches!(given.targets.first(), Some(Target::Nvidia(_)));
        let emit =
            if given.assembly { Emit::Asm } else { given.emit.unwrap_or(if is_ptx { Emit::Asm } else { Emit::Obj }) };
        let target = match (emit, given.targets.as_slice()) {
            (Emit::Ir, []) => Options::default().target,
            (_, []) => return Err(Failure::usage("no target is given; try `--gfx900`")),
            (_, [first, others @ ..]) if emit == Emit::Bundle || others.iter().all(|other| other == first) => *first,
            _ => return Err(Failure::usage("several targets at once need `--emit bundle`")),
        };
        let bundled = if emit == Emit::Bundle { given.bundled_targets()? } else { Vec::new() };
        let (print_after, given) = (given.print_after.clone(), given.compile.clone());
        let (reading, options, math_search) = (given.for_reading(), given.for_target(target)?, given.math_search());
        Ok(Self { emit, given, reading, options, math_search, bundled, print_after })
    }

    pub fn writes_text(&self) -> bool {
        matches!(self.emit, Emit::Asm | Emit::Ir)
    }

    pub(super) fn extension(&self) -> &'static str {
        match (self.emit, self.options.target) {
            (Emit::Ir, _) => "ir",
            (Emit::Bundle, _) => "hipfb",
            (Emit::Asm, Target::Amd(_)) => "s",
            (Emit::Asm, Target::Nvidia(_)) => "ptx",
            (_, Target::Amd(_)) if !self.given.leaves_math_undefined() => "hsaco",
            _ => "o",
        }
    }
}

pub struct Output {
    pub bytes: Vec<u8>,
    pub remarks: Vec<Diagnostic>,
    /// One for each target, and none under `--emit ir`.
    pub codes: Vec<Code>,
    /// For HLO and StableHLO.
    pub plan: Option<crate::tensor::Plan>,
    /// For `--print-after`.
    pub snapshots: String,
}

impl Output {
    /// What the command prints on standard error.
    pub fn log(&self) -> String {
        self.snapshots.clone() + &remark_lines(&self.remarks)
    }

    pub fn kernels_json(&self) -> String {
        super::stats::kernels_json(&Vec::from_iter(self.codes.iter().flat_map(Code::kernels)))
    }
}

#[derive(Default)]
pub struct Compiler {
    pub(super) context: Context,
}

impl Compiler {
    /// Never panics.
    pub fn compile(&mut self, name: &str, bytes: &[u8], settings: &Settings) -> Result<Output, Failure> {
        let outcome = Failure::catch(name, || self.translate(name, bytes, settings));
        if outcome.as_ref().is_err_and(|failure| failure.status == Status::Internal) {
            *self = Self::default();
        }
        outcome
    }

    fn translate(&mut self, name: &str, bytes: &[u8], settings: &Settings) -> Result<Output, Failure> {
        *self.context.snapshots() = Snapshots { watched: settings.print_after.clone(), text: String::new() };
        self.context.set_math_search(&settings.math_search);
        let source = settings.given.source(name, bytes)?;
        let reject = |error| Failure::in_source(&source, error);
        let crate::Input { module, plan, .. } = source.read(&settings.reading).map_err(reject)?;
        self.context.stopwatch().lap("read");
        let (bytes, remarks, codes) = if settings.emit == Emit::Ir {
            let (module, remarks) = self.final_ir(module, &settings.options).map_err(reject)?;
            (ir::text::print(&module).into_bytes(), remarks, Vec::new())
        } else if settings.emit == Emit::Bundle {
            let bundle = self.context.compile_bundle(module, &settings.bundled, &settings.options).map_err(reject)?;
            (bundle.bytes().map_err(reject)?, bundle.remarks, bundle.codes)
        } else {
            let compiled = self.context.compile(module, &settings.options).map_err(reject)?;
            let bytes = if settings.emit == Emit::Asm {
                compiled.assembly().map(String::into_bytes)
            } else {
                compiled.object()
            };
            (bytes.map_err(reject)?, compiled.remarks, vec![compiled.code])
        };
        self.context.stopwatch().lap("emit");
        let snapshots = std::mem::take(&mut self.context.snapshots().text);
        Ok(Output { bytes, remarks: source.remarks(&remarks), codes, plan, snapshots })
    }

    /// At `-O0` this is the module as it was read, with its calls.
    fn final_ir(&mut self, module: Module, options: &Options) -> Result<(Module, Vec<Remark>), Error> {
        if options.opt_level == OptLevel::O0 {
            ir::verify(&module)?;
            return Ok((module, Vec::new()));
        }
        self.context.optimize(module, options)
    }
}

/// A line for each.
pub fn remark_lines(remarks: &[Diagnostic]) -> String {
    remarks.iter().map(|remark| format!("{remark}\n")).collect()
}
