//! The `run` command: executes a kernel in the interpreter, in an emulator or on a GPU. `docs/running.md` is its manual.

mod argument;
mod array;
mod buffers;
mod executor;

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use wavesmith::exec::interp::{self, Report};
use wavesmith::exec::{Argument, Error, Launch};
use wavesmith::ir::Module;
use wavesmith::{Context, Target};

use super::failure::{Failure, Status, tell};
use super::options::CompileOptions;
use super::output;
use super::source::{Source, is_standard_stream};
use argument::Written;
use buffers::Buffers;
use executor::{Executor, Format, Gpu, Measure};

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
    /// A file of wavesmith's IR (.ir) or of LLVM IR (.ll), or a code object (.hsaco) or PTX (.ptx) from any compiler
    file: PathBuf,

    /// One for each of the kernel's parameters
    #[arg(value_name = "ARGUMENT")]
    arguments: Vec<Written>,

    /// `interp`, the reference interpreter; a GPU to emulate, such as `gfx900` or `sm_90`; or `cuda` or `hip`, a real GPU
    /// [default: interp, or the emulator of a compiled file]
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

    /// The lanes in a wave of the interpreter [default: 64]
    #[arg(long, value_name = "N", value_parser = PossibleValuesParser::new(["32", "64"]).try_map(|it| it.parse::<u32>()))]
    wave_size: Option<u32>,

    /// On a real GPU, launch N more times from the same inputs, and print those times as JSON on standard output
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    time: Option<u32>,

    /// The CUDA or HIP library to load, instead of the system's
    #[arg(long, value_name = "FILE")]
    driver: Option<PathBuf>,

    /// Print the gfx900 emulator's counts of instructions, accesses and estimated cycles on standard output
    #[arg(long, value_name = "FORMAT", value_parser = ["json"])]
    counts: Option<String>,

    /// Save what the interpreter finds unsettled about each saved byte: its open bits, plus 256 if it is approximate
    #[arg(long, value_name = "FILE")]
    doubts: Option<PathBuf>,

    #[command(flatten)]
    options: CompileOptions,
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
    Measured(Measure),
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    arguments.check()?;
    let gpu = Gpu::open(arguments.executor(), arguments.driver.as_deref()).map_err(Failure::rejected)?;
    let mut buffers = Buffers::load(&arguments.arguments)?;
    let finding = match (gpu, arguments.format()) {
        (Some(gpu), Some(_)) => arguments.run_compiled(&gpu, &mut buffers.arguments)?,
        (gpu, _) => arguments.run_source(gpu, &mut buffers.arguments)?,
    };
    buffers.save()?;
    match (finding, &arguments.doubts) {
        (Finding::Interpreted(report), Some(path)) => buffers.save_doubts(&report, path),
        (Finding::Measured(Measure::Counts(counts)), _) if arguments.counts.is_some() => {
            let fields = counts.named().into_iter().map(|(name, count)| (name.to_owned(), count.into()));
            output::print(&format!("{}\n", serde_json::Value::Object(fields.collect())))
        }
        (Finding::Measured(Measure::Times(times)), _) if !times.is_empty() => print_times(times),
        _ => Ok(()),
    }
}

fn print_times(mut times: Vec<Duration>) -> Result<(), Failure> {
    times.sort();
    let [least, median] = [0, times.len() / 2].map(|index| times[index].as_nanos() as u64);
    output::print(&format!(
        "{}\n",
        serde_json::json!({"launches": times.len(), "least_ns": least, "median_ns": median})
    ))
}

impl Arguments {
    /// Of the file, if it is compiled already.
    fn format(&self) -> Option<Format> {
        Format::of(&self.file).filter(|_| self.options.language.is_none())
    }

    fn executor(&self) -> Executor {
        self.on.or(self.format().map(Format::emulator)).unwrap_or(Executor::Interpreter)
    }

    /// Finds what would otherwise show only after the run.
    fn check(&self) -> Result<(), Failure> {
        let executor = self.executor();
        if let Some(format) = self.format().filter(|&format| executor.format() != Some(format)) {
            return Err(Failure::usage(format!("{}: {}", self.file.display(), format.advice())));
        }
        let mut outputs: Vec<&Path> = self.arguments.iter().filter_map(Written::output).collect();
        outputs.extend(self.doubts.as_deref());
        let (interprets, drives) = (executor == Executor::Interpreter, executor.is_driver());
        let (counts, prints) = (self.counts.is_some(), self.counts.is_some() || self.time.is_some());
        let mistakes = [
            (
                counts && !matches!(executor, Executor::Emulator(Target::Amd(_))),
                "`--counts` needs the emulator of an AMD GPU; try `--on gfx900`",
            ),
            (self.doubts.is_some() && !interprets, "`--doubts` needs the interpreter"),
            (self.wave_size.is_some() && !interprets, "`--wave-size` needs the interpreter; a GPU has its own"),
            (self.time.is_some() && !drives, "`--time` needs a real GPU: `--on cuda` or `--on hip`"),
            (self.driver.is_some() && !drives, "`--driver` needs `--on cuda` or `--on hip`"),
            (
                prints && outputs.iter().any(|path| is_standard_stream(path)),
                "a buffer cannot share standard output with `--counts` or `--time`",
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
        let wave_size = self.wave_size.unwrap_or(Launch::default().wave_size);
        Launch {
            grid: grid.sizes,
            block: block.sizes,
            dimensions,
            wave_size,
            step_limit,
            seed,
            approximate,
            interleave,
        }
    }

    fn run_code(&self, gpu: &Gpu, code: &[u8], name: &str, arguments: &mut [Argument]) -> Result<Finding, Failure> {
        let measure = gpu.run(code, self.kernel.as_deref(), &self.launch(), arguments, self.time.unwrap_or(0));
        measure.map(Finding::Measured).map_err(|stop| stop.in_file(name))
    }

    fn run_compiled(&self, gpu: &Gpu, arguments: &mut [Argument]) -> Result<Finding, Failure> {
        let name = self.file.display().to_string();
        let code = array::read_limited(&self.file).map_err(|error| Failure::rejected(format!("{name}: {error}")))?;
        self.run_code(gpu, &code, &name, arguments)
    }

    fn run_source(&self, gpu: Option<Gpu>, arguments: &mut [Argument]) -> Result<Finding, Failure> {
        let mut text = Vec::new();
        let (source, module) = Source::read(&self.file, self.options.language, &mut text)?;
        let (kernel, launch) = (self.kernel.as_deref(), self.launch());
        // The interpreter verifies too, but can't say where.
        wavesmith::ir::verify(&module).map_err(wavesmith::Error::from).map_err(|it| source.reject(it.pos(), it))?;
        // The IR knows more about the parameters than PTX does.
        interp::check_launch(&module, kernel, &launch, arguments).map_err(|error| source.reject(None, error))?;
        if let Some(gpu) = gpu {
            return self.run_code(&gpu, &self.compile(&source, module, &gpu)?, &source.name, arguments);
        }
        interp::run(&module, kernel, &launch, arguments).map(Finding::Interpreted).map_err(|error| match &error {
            Error::Fault(fault) => source.failure(Status::Fault, fault.pos, &error),
            Error::Rejected(_) => source.reject(None, &error),
        })
    }

    fn compile(&self, source: &Source, module: Module, gpu: &Gpu) -> Result<Vec<u8>, Failure> {
        let reject = |error: wavesmith::Error| source.reject(error.pos(), error);
        let target = gpu.target().map_err(Failure::rejected)?;
        let compiled = Context::default().compile(module, &self.options.for_target(target)?).map_err(reject)?;
        tell(&source.remarks(&compiled.remarks));
        match target {
            Target::Amd(_) => compiled.object().map_err(reject),
            Target::Nvidia(_) => compiled.assembly().map(String::into_bytes).map_err(reject),
        }
    }
}
