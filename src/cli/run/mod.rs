//! The `run` command: executes a kernel in the interpreter or the emulator. `docs/running.md` is its manual.

mod argument;
mod array;
mod buffers;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use wavesmith::Context;
use wavesmith::exec::amd::{self, Counts};
use wavesmith::exec::interp::{self, Report};
use wavesmith::exec::{Argument, Error, Launch};
use wavesmith::isa::Target;

use super::failure::{Failure, Status, tell};
use super::options::CompileOptions;
use super::output;
use super::source::{Source, is_standard_stream};
use argument::Written;
use buffers::Buffers;

const ARGUMENTS: &str = "\
Kernel arguments:
  i32:-5  u8:0xff  f32:2.5   A scalar: i8 to i64, u8 to u64, f16, f32 or f64
  bytes:0a00ff               A vector or struct by value, in memory order
  in:a.npy                   A buffer to read
  out:b.npy:f32:1024         A zeroed buffer of that type and length, saved afterwards
  inout:a.npy:b.npy          A buffer loaded from the first file and saved to the second
  shared:4096                A pointer to that many bytes of workgroup memory
  null                       A null pointer

Example:
  wavesmith run saxpy.ir --on gfx900 --grid 8 --block 128 f32:2 in:x.npy inout:y.npy:result.npy i32:1024";

#[derive(Args)]
#[command(after_help = ARGUMENTS, args_override_self = true)]
pub struct Arguments {
    /// A file of wavesmith's IR (.ir) or of LLVM IR (.ll), or a code object (.hsaco) from any compiler
    file: PathBuf,

    /// One for each of the kernel's parameters
    #[arg(value_name = "ARGUMENT")]
    arguments: Vec<Written>,

    /// `interp`, the reference interpreter, or a GPU to emulate, such as `gfx900` [default: interp, or a code object's GPU]
    #[arg(long, value_name = "EXECUTOR", alias = "target")]
    on: Option<Executor>,

    /// The kernel to run, if the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// The number of workgroups; the count of numbers is the launch's number of dimensions
    #[arg(long, value_name = "X[,Y[,Z]]")]
    grid: Extent,

    /// The number of work-items in each workgroup
    #[arg(long, value_name = "X[,Y[,Z]]")]
    block: Extent,

    /// The most instructions that one work-item or wave may run
    #[arg(long, value_name = "N", default_value_t = Launch::default().step_limit)]
    step_limit: u64,

    /// Chooses the noise in unset registers and memory, and the errors of `--approximate`
    #[arg(long, value_name = "N", default_value_t = Launch::default().seed)]
    seed: u64,

    /// Let approximate operations err up to their bound
    #[arg(long)]
    approximate: bool,

    /// Switch between the emulator's waves at every instruction; a result that changes then has a race
    #[arg(long)]
    interleave: bool,

    /// Print the emulator's counts of instructions, accesses and estimated cycles on standard output
    #[arg(long, value_name = "FORMAT", value_parser = ["json"])]
    counts: Option<String>,

    /// Save what the interpreter finds unsettled about each saved byte: its open bits, plus 256 if it is approximate
    #[arg(long, value_name = "FILE")]
    doubts: Option<PathBuf>,

    #[command(flatten)]
    options: CompileOptions,
}

#[derive(Clone, Copy)]
enum Executor {
    Interpreter,
    Emulator(Target),
}

impl FromStr for Executor {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "interp" => Ok(Self::Interpreter),
            "cuda" | "hip" => Err(format!("running on a real GPU through `{name}` is not supported")),
            _ => name.parse().map(Self::Emulator).map_err(|error| format!("{error}, and `interp`")),
        }
    }
}

#[derive(Clone, Copy)]
struct Extent {
    sizes: [u32; 3],
    dimensions: u8,
}

impl FromStr for Extent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected one to three positive numbers, with commas between them";
        let mut extent = Self { sizes: [1; 3], dimensions: 0 };
        for number in text.split(',') {
            let size = extent.sizes.get_mut(usize::from(extent.dimensions)).ok_or(FORM)?;
            *size = number.trim().parse().ok().filter(|&size| size > 0).ok_or(FORM)?;
            extent.dimensions += 1;
        }
        Ok(extent)
    }
}

/// What an executor reports beside the buffers.
enum Finding {
    Interpreted(Report),
    Emulated(Counts),
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    arguments.check()?;
    let mut buffers = Buffers::load(&arguments.arguments)?;
    let finding = match arguments.has_extension("hsaco") {
        true => arguments.run_code_object(&mut buffers.arguments)?,
        false => arguments.run_source(&mut buffers.arguments)?,
    };
    buffers.save()?;
    match (finding, &arguments.doubts) {
        (Finding::Interpreted(report), Some(path)) => buffers.save_doubts(&report, path),
        (Finding::Emulated(counts), _) if arguments.counts.is_some() => {
            let fields = counts.named().into_iter().map(|(name, count)| (name.to_owned(), count.into()));
            output::print(&format!("{}\n", serde_json::Value::Object(fields.collect())))
        }
        _ => Ok(()),
    }
}

impl Arguments {
    fn has_extension(&self, extension: &str) -> bool {
        self.options.language.is_none() && self.file.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
    }

    /// Finds what would otherwise show only after the run.
    fn check(&self) -> Result<(), Failure> {
        if self.has_extension("ptx") {
            return Err(self.reject("running PTX is not supported"));
        }
        let is_compiled = self.has_extension("hsaco");
        let emulates = self.on.map_or(is_compiled, |on| matches!(on, Executor::Emulator(_)));
        let mut outputs: Vec<&Path> = self.arguments.iter().filter_map(Written::output).collect();
        outputs.extend(self.doubts.as_deref());
        let mistakes = [
            (is_compiled && !emulates, "the interpreter runs IR, not a code object; try `--on gfx900`"),
            (self.counts.is_some() && !emulates, "`--counts` needs the emulator; try `--on gfx900`"),
            (self.doubts.is_some() && emulates, "`--doubts` needs the interpreter"),
            (
                self.counts.is_some() && outputs.iter().any(|path| is_standard_stream(path)),
                "`--counts` and a buffer cannot share standard output",
            ),
        ];
        match mistakes.iter().find(|(is_made, _)| *is_made) {
            Some((_, mistake)) => Err(Failure::usage(mistake)),
            None => buffers::check_outputs(&outputs, &self.file),
        }
    }

    fn launch(&self) -> Launch {
        let Self { grid, block, step_limit, seed, approximate, interleave, .. } = *self;
        let dimensions = grid.dimensions.max(block.dimensions);
        Launch { grid: grid.sizes, block: block.sizes, dimensions, step_limit, seed, approximate, interleave }
    }

    fn reject(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::rejected(format!("{}: {cause}", self.file.display()))
    }

    fn run_code_object(&self, arguments: &mut [Argument]) -> Result<Finding, Failure> {
        let object = array::read_limited(&self.file).map_err(|error| self.reject(error))?;
        let counts = amd::run(&object, self.kernel.as_deref(), &self.launch(), arguments);
        let failure = |error| Failure::new(status(&error), format!("{}: {error}", self.file.display()));
        counts.map(Finding::Emulated).map_err(failure)
    }

    fn run_source(&self, arguments: &mut [Argument]) -> Result<Finding, Failure> {
        let mut text = Vec::new();
        let (source, module) = Source::read(&self.file, self.options.language, &mut text)?;
        let reject = |error: wavesmith::Error| source.reject(error.pos(), error);
        let (kernel, launch) = (self.kernel.as_deref(), self.launch());
        let outcome = match self.on.unwrap_or(Executor::Interpreter) {
            Executor::Interpreter => {
                // The interpreter verifies too, but can't say where.
                wavesmith::ir::verify(&module).map_err(|error| reject(error.into()))?;
                interp::run(&module, kernel, &launch, arguments).map(Finding::Interpreted)
            }
            Executor::Emulator(target) => {
                let compiled = Context::default()
                    .compile(module, &self.options.for_target(wavesmith::Target::Amd(target))?)
                    .map_err(reject)?;
                tell(&source.remarks(&compiled.remarks));
                amd::run(&compiled.object().map_err(reject)?, kernel, &launch, arguments).map(Finding::Emulated)
            }
        };
        outcome.map_err(|error| match &error {
            Error::Fault(fault) => source.failure(Status::Fault, fault.pos, &error),
            Error::Rejected(_) => source.reject(None, &error),
        })
    }
}

fn status(error: &Error) -> Status {
    match error {
        Error::Rejected(_) => Status::Rejected,
        Error::Fault(_) => Status::Fault,
    }
}
