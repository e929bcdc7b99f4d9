//! The default command: compiles each input to one output.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::{io, thread};

use clap::{Args, ValueEnum};
use wavesmith::ir::{self, Module};
use wavesmith::{Context, OptLevel, Options, Remark, Stopwatch, Target};

use super::failure::{Failure, Status, tell};
use super::options::CompileOptions;
use super::plan::{Destination, Job, plan};
use super::source::{Language, Source, is_standard_stream};
use super::{output, stats, workers};

#[derive(Args)]
pub struct Arguments {
    /// Files of wavesmith's IR (.ir) or of LLVM IR (.ll); `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The GPU, as in `gfx900`, `gfx900:xnack-` or `sm_90`; `--gfx900` is short for `--target gfx900`
    #[arg(long = "target", value_name = "NAME")]
    targets: Vec<Target>,

    /// The output of one input; `-` is standard output
    #[arg(short, long, value_name = "PATH", conflicts_with = "out_dir")]
    output: Option<PathBuf>,

    /// The folder for the outputs, which are named after the inputs [default: the current folder]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,

    /// What to write: an ELF file (.hsaco, .o), assembly (.s, .ptx), or IR (.ir), which needs no target
    /// [default: obj for AMD, asm for NVIDIA]
    #[arg(long, value_name = "KIND")]
    emit: Option<Emit>,

    /// Short for `--emit asm`
    #[arg(short = 'S', overrides_with = "emit")]
    assembly: bool,

    /// How many files to compile at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Print each kernel's size and resources on standard output, a line each
    #[arg(long, value_name = "FORMAT", value_parser = ["json"])]
    stats: Option<String>,

    /// Print the time that each pass took, over all inputs
    #[arg(long)]
    time_passes: bool,

    #[command(flatten)]
    options: CompileOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    Obj,
    Asm,
    Ir,
    #[value(hide = true)]
    Bundle,
}

/// What is the same for every input.
struct Settings {
    emit: Emit,
    language: Option<Language>,
    options: Options,
    wants_stats: bool,
    time_passes: bool,
}

#[derive(Default)]
struct Worker {
    context: Context,
    buffer: Vec<u8>,
}

/// What there is to print about a finished input.
struct Notes {
    remarks: String,
    stats: String,
    stopwatch: Stopwatch,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let settings = arguments.settings()?;
    let jobs = arguments.jobs(&settings)?;
    let work = |worker: &mut Worker, job: &Job| worker.compile_guarded(job, &settings);
    let mut times = Stopwatch::default();
    if let [job] = jobs.as_slice() {
        return work(&mut Worker::default(), job)?.print(&mut times).map(|()| tell(&stats::pass_times(&times)));
    }
    let threads = arguments.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
    let mut failures = Vec::new();
    workers::in_order(&jobs, threads, work, |outcome| {
        failures.extend(outcome.and_then(|notes| notes.print(&mut times)).err().map(Failure::report))
    });
    tell(&stats::pass_times(&times));
    let summary = format!("{} of {} inputs failed", failures.len(), jobs.len());
    failures.into_iter().max().map_or(Ok(()), |status| Err(Failure::new(status, summary)))
}

impl Arguments {
    fn settings(&self) -> Result<Settings, Failure> {
        let is_ptx = matches!(self.targets.first(), Some(Target::Nvidia(_)));
        let emit =
            if self.assembly { Emit::Asm } else { self.emit.unwrap_or(if is_ptx { Emit::Asm } else { Emit::Obj }) };
        let target = match (emit, self.targets.as_slice()) {
            (Emit::Bundle, _) => return Err(Failure::usage("`--emit bundle` is not supported")),
            (Emit::Ir, _) if self.stats.is_some() => {
                return Err(Failure::usage("`--stats` describes machine code, which `--emit ir` doesn't make"));
            }
            (Emit::Ir, []) => Options::default().target,
            (_, []) => return Err(Failure::usage("no target is given; try `--gfx900`")),
            (_, [first, others @ ..]) if others.iter().all(|other| other == first) => *first,
            _ => return Err(Failure::usage("compiling for several targets at once is not supported")),
        };
        let options = self.options.for_target(target)?;
        Ok(Settings {
            emit,
            language: self.options.language,
            options,
            wants_stats: self.stats.is_some(),
            time_passes: self.time_passes,
        })
    }

    fn jobs(&self, settings: &Settings) -> Result<Vec<Job<'_>>, Failure> {
        let destination = match (&self.output, &self.out_dir) {
            (Some(path), _) => Destination::File(path),
            (_, Some(folder)) => Destination::Folder(folder),
            _ => Destination::CurrentFolder,
        };
        let extension = match (settings.emit, settings.options.target) {
            (Emit::Ir, _) => "ir",
            (Emit::Asm, Target::Amd(_)) => "s",
            (Emit::Asm, Target::Nvidia(_)) => "ptx",
            (_, Target::Amd(_)) => "hsaco",
            (_, Target::Nvidia(_)) => "o",
        };
        let jobs = plan(&self.inputs, destination, extension)?;
        if settings.emit == Emit::Obj && jobs.iter().any(|job| is_standard_stream(&job.output)) {
            if settings.wants_stats {
                return Err(Failure::usage("`--stats` and a code object cannot share standard output"));
            }
            if io::stdout().is_terminal() {
                return Err(Failure::usage("a code object is not text; name a file with `-o`, or use `-S`"));
            }
        }
        Ok(jobs)
    }
}

impl Worker {
    /// Even a fault in the compiler stops only the input that provokes it.
    fn compile_guarded(&mut self, job: &Job, settings: &Settings) -> Result<Notes, Failure> {
        panic::catch_unwind(AssertUnwindSafe(|| self.compile(job, settings))).unwrap_or_else(|_| {
            *self = Self::default();
            Err(Failure::new(Status::Internal, format!("{}: internal error in wavesmith", job.input.display())))
        })
    }

    fn compile(&mut self, job: &Job, settings: &Settings) -> Result<Notes, Failure> {
        if settings.time_passes {
            self.context.stopwatch().start();
        }
        let (source, module) = Source::read(job.input, settings.language, &mut self.buffer)?;
        self.context.stopwatch().lap("read");
        let reject = |error: wavesmith::Error| source.reject(error.pos(), error);
        let (bytes, remarks, code) = if settings.emit == Emit::Ir {
            let (module, remarks) = final_ir(&mut self.context, module, &settings.options).map_err(reject)?;
            (ir::text::print(&module).into_bytes(), remarks, None)
        } else {
            let compiled = self.context.compile(module, &settings.options).map_err(reject)?;
            let bytes = if settings.emit == Emit::Asm {
                compiled.assembly().map(String::into_bytes)
            } else {
                compiled.object()
            };
            (bytes.map_err(reject)?, compiled.remarks, Some(compiled.code))
        };
        self.context.stopwatch().lap("emit");
        output::write(&job.output, &bytes)?;
        self.context.stopwatch().lap("write");
        let stats =
            code.filter(|_| settings.wants_stats).map_or_else(String::new, |code| stats::lines(&source.name, &code));
        Ok(Notes { remarks: source.remarks(&remarks), stats, stopwatch: std::mem::take(self.context.stopwatch()) })
    }
}

impl Notes {
    fn print(self, times: &mut Stopwatch) -> Result<(), Failure> {
        self.stopwatch.totals().iter().for_each(|&(pass, time)| times.add(pass, time));
        tell(&self.remarks);
        output::print(&self.stats)
    }
}

/// At `-O0` this is the module as it was read, with its calls.
fn final_ir(
    context: &mut Context,
    module: Module,
    options: &Options,
) -> Result<(Module, Vec<Remark>), wavesmith::Error> {
    if options.opt_level == OptLevel::O0 {
        ir::verify(&module)?;
        return Ok((module, Vec::new()));
    }
    context.optimize(module, options)
}
