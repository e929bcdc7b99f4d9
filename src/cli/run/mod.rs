//! The `run` command: executes a kernel in the interpreter, in an emulator or on a GPU. `docs/running.md` is its manual.

mod argument;
mod array;
mod buffers;
mod executor;
mod literal;
mod planned;
mod runner;
mod shader;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::compiler::remark_lines;
use super::failure::{Failure, tell};
use super::input::InputFile;
use super::output;
use super::plan::plan_beside;
use crate::{Language, Target};
use argument::Written;
use buffers::Buffers;
use executor::{Executor, Measure};
pub use planned::Tensor;
pub use runner::RunOptions;
use runner::{Finding, first_mistake};

const ARGUMENTS: &str = "\
Kernel arguments:
  i32:-5  u8:0xff  f32:2.5   A scalar: i8 to i64, u8 to u64, f16, f32 or f64
  bytes:0a00ff               A vector or struct by value, in memory order
  in:a.npy                   A buffer to read
  out:b.npy:f32:1024         A zeroed buffer of that type and length, saved afterwards
  inout:a.npy:b.npy          A buffer loaded from the first file and saved to the second
  shared:4096                A pointer to that many bytes of workgroup memory
  null                       A null pointer

HLO and StableHLO need no --grid or --block: give an in: for each parameter, and a plain out:b.npy for each result.

Examples:
  wavesmith run softmax.hlo --on sm_90 in:x.npy out:y.npy
  wavesmith run saxpy.ir --on gfx900 --grid 8 --block 128 f32:2 in:x.npy inout:y.npy:result.npy i32:1024";

#[derive(Args)]
#[command(after_help = ARGUMENTS, args_override_self = true)]
pub struct Arguments {
    /// A source, or a code object (.hsaco) or PTX (.ptx) from any compiler
    file: PathBuf,

    /// One for each of the kernel's parameters
    #[arg(value_name = "ARGUMENT")]
    arguments: Vec<Written>,

    /// Print the AMD emulator's counts of instructions, accesses and estimated cycles on standard output
    #[arg(long, value_name = "FORMAT", value_parser = ["json"])]
    counts: Option<String>,

    /// Save what the interpreter finds unsettled about each saved byte: its open bits, plus 256 if it is approximate
    #[arg(long, value_name = "FILE")]
    doubts: Option<PathBuf>,

    /// The launch plan of code compiled from HLO or StableHLO [default: the file's name with `.json` added]
    #[arg(long, value_name = "FILE", conflicts_with = "grid")]
    plan: Option<PathBuf>,

    #[command(flatten)]
    options: RunOptions,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut contents = Vec::new();
    let file = InputFile::read(&arguments.file, &mut contents)?;
    arguments.check(&file)?;
    if !arguments.options.has_grid() {
        return run_planned(arguments, &file);
    }
    let mut buffers = Buffers::load(&arguments.arguments)?;
    let finding = arguments.options.run(&file.name, file.bytes, &mut buffers.arguments)?;
    match finding {
        Finding::Interpreted(report) => buffers.save(arguments.doubts.as_deref().map(|path| (path, &report))),
        Finding::Measured(measure, remarks) => {
            buffers.save(None)?;
            tell(&remark_lines(&remarks));
            arguments.print_measures(&[measure])
        }
    }
}

fn run_planned(arguments: &Arguments, file: &InputFile) -> Result<(), Failure> {
    let mut plan_contents = Vec::new();
    let is_compiled = arguments.options.format(&file.name, file.bytes).is_some();
    let beside = Some(plan_beside(&arguments.file)).filter(|path| is_compiled && path.exists());
    let plan = arguments.plan.as_ref().or(beside.as_ref());
    let language = arguments.options.compile.language.or_else(|| Language::of_path(&arguments.file));
    first_mistake([
        (plan.is_none() && !matches!(language, Some(Language::Hlo | Language::Mlir)), planned::NEEDS_GRID),
        (plan.is_some() && !is_compiled, "`--plan` goes with compiled code; a source brings its own"),
        (arguments.doubts.is_some(), "`--doubts` is for a single launch"),
    ])?;
    let plan = plan.map(|path| InputFile::read(path, &mut plan_contents)).transpose()?.map(|plan| plan.bytes);
    let (parameters, paths) = buffers::load_tensors(&arguments.arguments)?;
    let outcome = arguments.options.run_planned(&file.name, file.bytes, plan, parameters, Some(paths.len()))?;
    let file = |Tensor { element, shape, data }| array::Array::new(&element, &shape, data).file();
    output::write_together(&Vec::from_iter(paths.into_iter().zip(outcome.results.into_iter().map(file))))?;
    tell(&remark_lines(&outcome.remarks));
    arguments.print_measures(&outcome.measures)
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
    /// The totals over the launches.
    fn print_measures(&self, measures: &[Measure]) -> Result<(), Failure> {
        let mut counts = crate::exec::amd::Counts::default().named();
        let mut times = vec![Duration::ZERO; self.options.time.unwrap_or(0) as usize];
        for measure in measures {
            match measure {
                Measure::Counts(more) => {
                    counts.iter_mut().zip(more.named()).for_each(|(total, more)| total.1 += more.1)
                }
                Measure::Times(more) => times.iter_mut().zip(more).for_each(|(total, more)| *total += *more),
                Measure::Nothing => {}
            }
        }
        if self.counts.is_some() {
            let fields = counts.into_iter().map(|(name, count)| (name.to_owned(), count.into()));
            return output::print(&format!("{}\n", serde_json::Value::Object(fields.collect())));
        }
        if times.is_empty() { Ok(()) } else { print_times(times) }
    }

    /// Finds what would otherwise show only after the run.
    fn check(&self, InputFile { name, bytes }: &InputFile) -> Result<(), Failure> {
        if bytes.starts_with(wavesmith_emit::BUNDLE_MAGIC) {
            return Err(Failure::rejected(format!("{name}: a bundle cannot run; compile for one target")));
        }
        if self.options.format(name, bytes).is_none() {
            self.options.compile.check_language_of(&self.file)?;
        }
        let executor = self.options.executor(name, bytes)?;
        let mut outputs: Vec<&Path> = self.arguments.iter().filter_map(Written::output).collect();
        outputs.extend(self.doubts.as_deref());
        let (counts, prints) = (self.counts.is_some(), self.counts.is_some() || self.options.time.is_some());
        first_mistake([
            (
                counts && !matches!(executor, Executor::Emulator(Target::Amd(_))),
                "`--counts` needs the emulator of an AMD GPU; try `--on gfx900`",
            ),
            (self.doubts.is_some() && executor != Executor::Interpreter, "`--doubts` needs the interpreter"),
            (
                prints && outputs.iter().any(|path| output::is_standard_output(path)),
                "a buffer cannot share standard output with `--counts` or `--time`",
            ),
        ])?;
        let plan = self.plan.clone().unwrap_or_else(|| plan_beside(&self.file));
        let inputs = self.arguments.iter().filter_map(Written::kept_input);
        output::check_places(&outputs, inputs.chain([self.file.as_path(), &plan]))
    }
}
