//! One run in memory, from a file's bytes and the kernel's arguments, as options describe it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;

use super::executor::{Executor, Format, Gpu, Measure};
use crate::cli::failure::{Failure, Status};
use crate::cli::options::CompileOptions;
use crate::exec::interp::{self, Report};
use crate::exec::{Argument, Error, Launch, amd};
use crate::ir::Module;
use crate::{Diagnostic, Language, Source, Target};

#[derive(Args)]
pub struct RunOptions {
    /// `interp`, the reference interpreter; a GPU to emulate, such as `gfx900` or `sm_90`; or `cuda` or `hip`, a real GPU
    /// [default: interp, or the emulator of a compiled file]
    #[arg(long, value_name = "EXECUTOR", alias = "target")]
    on: Option<Executor>,

    /// The kernel to run, if the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// The number of workgroups; the count of numbers is the launch's number of dimensions
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "block")]
    grid: Option<Extent>,

    /// The number of work-items in each workgroup
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "grid")]
    block: Option<Extent>,

    /// The bytes of shared memory for the kernel's dynamic array: CUDA's and HIP's `extern __shared__`
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,

    /// What OpenCL's `get_global_id` starts from
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_offset)]
    offset: Option<[u64; 3]>,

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

    /// On a real GPU, launch N more times from the same inputs, and print those times as JSON on standard output
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub(super) time: Option<u32>,

    /// The CUDA or HIP library to load, instead of the system's
    #[arg(long, value_name = "FILE")]
    pub(super) driver: Option<PathBuf>,

    #[command(flatten)]
    pub(super) compile: CompileOptions,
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

fn parse_offset(text: &str) -> Result<[u64; 3], &'static str> {
    const FORM: &str = "expected one to three numbers, with commas between them";
    let mut offset = [0; 3];
    for (axis, number) in text.split(',').enumerate() {
        *offset.get_mut(axis).ok_or(FORM)? = number.trim().parse().map_err(|_| FORM)?;
    }
    Ok(offset)
}

/// What an executor reports beside the buffers.
pub enum Finding {
    Interpreted(Report),
    Measured(Measure, Vec<Diagnostic>),
}

impl RunOptions {
    /// From options as the command takes them.
    pub fn parse(options: impl Iterator<Item = OsString>) -> Result<Self, Failure> {
        crate::cli::parse_options(options)
    }

    /// Runs a source or a compiled file. Never panics.
    pub fn run(&self, name: &str, bytes: &[u8], arguments: &mut [Argument]) -> Result<Finding, Failure> {
        let executor = self.executor(name, bytes)?;
        Failure::catch(name, || {
            let gpu = Gpu::open(executor, self.driver.as_deref()).map_err(Failure::rejected)?;
            match (gpu, self.format(name, bytes)) {
                (Some(gpu), Some(_)) => {
                    self.check_processor(name, bytes, self.kernel.as_deref())?;
                    let launch = Launch { cautious: false, ..self.launch()? };
                    Ok(Finding::Measured(self.run_code(&gpu, name, bytes, &launch, arguments)?, Vec::new()))
                }
                (gpu, _) => self.run_source(gpu, &self.compile.source(name, bytes)?, arguments),
            }
        })
    }

    /// Of the file, if it is compiled already.
    pub(super) fn format(&self, name: &str, bytes: &[u8]) -> Option<Format> {
        let is_source = self.compile.language.or_else(|| Language::of_path(name)).is_some();
        if is_source { None } else { Format::of(Path::new(name)).or_else(|| Format::of_contents(bytes)) }
    }

    /// Where the file runs, if the options fit that.
    pub(super) fn executor(&self, name: &str, bytes: &[u8]) -> Result<Executor, Failure> {
        let format = self.format(name, bytes);
        let executor = self.on.or(format.map(Format::emulator)).unwrap_or(Executor::Interpreter);
        if let Some(format) = format.filter(|&format| executor.format() != Some(format)) {
            return Err(Failure::usage(format!("{name}: {}", format.advice())));
        }
        let drives = executor.is_driver();
        first_mistake([
            (self.compile.leaves_math_undefined(), "code from `--math extern` must be linked before it can run"),
            (
                self.compile.wave_size.is_some() && format.is_some(),
                "`--wave-size` needs the interpreter or a compile; finished code has its own",
            ),
            (self.time.is_some() && !drives, "`--time` needs a real GPU: `--on cuda` or `--on hip`"),
            (self.driver.is_some() && !drives, "`--driver` needs `--on cuda` or `--on hip`"),
        ])?;
        Ok(executor)
    }

    pub(super) fn has_grid(&self) -> bool {
        self.grid.is_some()
    }

    pub(super) fn names_launch(&self) -> bool {
        self.has_grid() || self.kernel.is_some()
    }

    fn launch(&self) -> Result<Launch, Failure> {
        let (grid, block) = self.grid.zip(self.block).ok_or_else(|| Failure::usage(super::planned::NEEDS_GRID))?;
        let dimensions = grid.dimensions.max(block.dimensions);
        Ok(Launch { grid: grid.sizes, block: block.sizes, dimensions, ..self.settings() })
    }

    /// All of a launch but its shape.
    pub(super) fn settings(&self) -> Launch {
        let Self { step_limit, seed, approximate, interleave, .. } = *self;
        let wave_size = self.compile.wave_size.unwrap_or(Launch::default().wave_size);
        Launch {
            global_offset: self.offset.unwrap_or_default(),
            shared_bytes: self.shared,
            wave_size,
            step_limit,
            seed,
            approximate,
            interleave,
            cautious: true,
            ..Launch::default()
        }
    }

    /// The emulator takes its processor from a code object, so `--on` may not name another.
    pub(super) fn check_processor(&self, name: &str, code: &[u8], kernel: Option<&str>) -> Result<(), Failure> {
        let Some(Executor::Emulator(Target::Amd(wanted))) = self.on else { return Ok(()) };
        match amd::Entry::find(code, kernel).map(|entry| entry.target().name) {
            Ok(found) if found != wanted.name => {
                Err(Failure::rejected(format!("{name}: the code object is for {found}, not {}", wanted.name)))
            }
            _ => Ok(()),
        }
    }

    fn run_code(
        &self,
        gpu: &Gpu,
        name: &str,
        code: &[u8],
        launch: &Launch,
        arguments: &mut [Argument],
    ) -> Result<Measure, Failure> {
        let measure = gpu.run(code, self.kernel.as_deref(), launch, arguments, self.time.unwrap_or(0));
        measure.map_err(|stop| stop.in_file(name))
    }

    fn run_source(&self, gpu: Option<Gpu>, source: &Source, arguments: &mut [Argument]) -> Result<Finding, Failure> {
        let input = source.read(&self.compile.for_reading()).map_err(|it| Failure::in_source(source, it))?;
        let run = |arguments: &mut [Argument]| self.run_module(gpu, source, input.module, arguments);
        match &input.bindings {
            Some(bindings) => super::shader::with_arguments(bindings, arguments, run)
                .map_err(|expected| Failure::of(Status::Rejected, source.diagnostic(None, expected)))?,
            None => run(arguments),
        }
    }

    fn run_module(
        &self,
        gpu: Option<Gpu>,
        source: &Source,
        module: Module,
        arguments: &mut [Argument],
    ) -> Result<Finding, Failure> {
        let (kernel, launch) = (self.kernel.as_deref(), self.launch()?);
        let stop = |error| interpreter_failure(source, error);
        // The interpreter verifies too, but can't say where.
        crate::ir::verify(&module).map_err(|error| Failure::in_source(source, error))?;
        // The IR knows more about the parameters than PTX does.
        interp::check_launch(&module, kernel, &launch, arguments).map_err(|error| stop(error.into()))?;
        let Some(gpu) = gpu else {
            let module = self.resolve(source, module)?;
            return interp::run(&module, kernel, &launch, arguments).map(Finding::Interpreted).map_err(stop);
        };
        let (code, remarks) = self.compile(source, module, &gpu)?;
        Ok(Finding::Measured(self.run_code(&gpu, source.name, &code, &launch, arguments)?, remarks))
    }

    /// For the interpreter.
    pub(super) fn resolve(&self, source: &Source, module: Module) -> Result<Module, Failure> {
        let resolved = self.compile.context().resolve(module, &self.compile.for_interpreter()?);
        resolved.map_err(|error| Failure::in_source(source, error))
    }

    pub(super) fn compile(
        &self,
        source: &Source,
        module: Module,
        gpu: &Gpu,
    ) -> Result<(Vec<u8>, Vec<Diagnostic>), Failure> {
        let reject = |error: crate::Error| Failure::in_source(source, error);
        let target = gpu.target().map_err(Failure::rejected)?;
        let compiled = self.compile.context().compile(module, &self.compile.for_target(target)?).map_err(reject)?;
        let code = match target {
            Target::Amd(_) => compiled.object(),
            Target::Nvidia(_) => compiled.assembly().map(String::into_bytes),
        };
        Ok((code.map_err(reject)?, source.remarks(&compiled.remarks)))
    }
}

pub fn interpreter_failure(source: &Source, error: Error) -> Failure {
    match &error {
        Error::Fault(fault) => Failure::of(Status::Fault, source.diagnostic(fault.pos, &error)),
        Error::Rejected(_) => Failure::of(Status::Rejected, source.diagnostic(None, &error)),
    }
}

pub fn first_mistake<const N: usize>(mistakes: [(bool, &str); N]) -> Result<(), Failure> {
    mistakes.iter().find(|(is_made, _)| *is_made).map_or(Ok(()), |(_, mistake)| Err(Failure::usage(mistake)))
}
