//! The default command: compiles each input file to one output file.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{io, thread};

use clap::Args;

use super::compiler::{Compiler, Emit, OutputOptions, Settings};
use super::failure::{Failure, tell};
use super::input::InputFile;
use super::plan::{Destination, Job, plan, plan_beside};
use super::progress::Progress;
use super::{output, stats, workers};
use crate::Stopwatch;

#[derive(Args)]
pub struct Arguments {
    /// Files of wavesmith's IR (.ir), LLVM IR (.ll, .bc), SPIR-V (.spv), HLO (.hlo) or MLIR (.mlir); `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The output of one input; `-` is standard output
    #[arg(short, long, value_name = "PATH", conflicts_with = "out_dir")]
    output: Option<PathBuf>,

    /// The folder for the outputs, which are named after the inputs [default: the current folder]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,

    /// Where the launch plan of HLO or StableHLO goes [default: the output's name with `.json` added]
    #[arg(long, value_name = "PATH", conflicts_with = "out_dir")]
    plan: Option<PathBuf>,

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
    options: OutputOptions,
}

#[derive(Default)]
struct Worker {
    compiler: Compiler,
    buffer: Vec<u8>,
}

/// What there is to print about a finished input.
struct Notes {
    log: String,
    stats: String,
    stopwatch: Stopwatch,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let settings = Settings::new(&arguments.options)?;
    let jobs = arguments.jobs(&settings)?;
    let work = |worker: &mut Worker, job: &Job| worker.compile(job, arguments, &settings);
    let mut times = Stopwatch::default();
    if let [job] = jobs.as_slice() {
        return work(&mut Worker::default(), job)?.print(&mut times).map(|()| tell(&stats::pass_times(&times)));
    }
    let threads = arguments.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
    let (mut failures, mut progress) = (Vec::new(), Progress::new(jobs.len()));
    workers::in_order(&jobs, threads, work, |outcome| {
        if !outcome.as_ref().is_ok_and(|notes| notes.log.is_empty() && notes.stats.is_empty()) {
            progress.clear();
        }
        failures.extend(outcome.and_then(|notes| notes.print(&mut times)).err().map(Failure::report));
        progress.step();
    });
    progress.clear();
    tell(&stats::pass_times(&times));
    let summary = format!("{} of {} inputs failed", failures.len(), jobs.len());
    failures.into_iter().max().map_or(Ok(()), |status| Err(Failure::new(status, summary)))
}

impl Arguments {
    /// Nothing lies beside a stream or a device.
    fn plan_path(&self, job: &Job) -> Option<PathBuf> {
        let is_file =
            !output::is_descriptor(&job.output) && std::fs::metadata(&job.output).map_or(true, |it| it.is_file());
        self.plan.clone().or_else(|| is_file.then(|| plan_beside(&job.output)))
    }

    /// Among several inputs, a plan's name ends in `.json`.
    fn inputs_that_a_plan_could_replace(&self) -> impl Iterator<Item = &Path> {
        let could = |input: &&Path| self.inputs.len() == 1 || input.extension().is_some_and(|it| it == "json");
        self.inputs.iter().map(PathBuf::as_path).filter(could)
    }

    fn jobs(&self, settings: &Settings) -> Result<Vec<Job<'_>>, Failure> {
        if settings.emit == Emit::Ir && self.stats.is_some() {
            return Err(Failure::usage("`--stats` describes machine code, which `--emit ir` doesn't make"));
        }
        if self.plan.is_some() && self.inputs.len() > 1 {
            return Err(Failure::usage("`--plan` takes one input"));
        }
        let destination = match (&self.output, &self.out_dir) {
            (Some(path), _) => Destination::File(path),
            (_, Some(folder)) => Destination::Folder(folder),
            _ => Destination::CurrentFolder,
        };
        let jobs = plan(&self.inputs, destination, settings.extension())?;
        if !settings.writes_text() && jobs.iter().any(|job| output::is_standard_output(&job.output)) {
            if self.stats.is_some() {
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
    fn compile(&mut self, job: &Job, arguments: &Arguments, settings: &Settings) -> Result<Notes, Failure> {
        if arguments.time_passes {
            self.compiler.context.stopwatch().start();
        }
        settings.given.check_language_of(job.input)?;
        let file = InputFile::read(job.input, &mut self.buffer)?;
        let compiled = self.compiler.compile(&file.name, file.bytes, settings)?;
        let plan = compiled.plan.as_ref().zip(compiled.plan.as_ref().and_then(|_| arguments.plan_path(job)));
        if let Some((plan, path)) = plan {
            output::check_places(&[&job.output, &path], arguments.inputs_that_a_plan_could_replace())?;
            output::write_together(&[(&job.output, &compiled.bytes[..]), (&path, plan.to_json().as_bytes())])?;
        } else {
            output::write(&job.output, &compiled.bytes)?;
        }
        let stopwatch = self.compiler.context.stopwatch();
        stopwatch.lap("write");
        let codes = compiled.codes.iter().filter(|_| arguments.stats.is_some());
        let stats = codes.map(|code| stats::lines(&file.name, code));
        Ok(Notes { log: compiled.log(), stats: stats.collect(), stopwatch: std::mem::take(stopwatch) })
    }
}

impl Notes {
    fn print(self, times: &mut Stopwatch) -> Result<(), Failure> {
        self.stopwatch.totals().iter().for_each(|&(pass, time)| times.add(pass, time));
        tell(&self.log);
        output::print(&self.stats)
    }
}
