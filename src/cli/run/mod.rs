//! The `run` command: executes a kernel in the interpreter, in an emulator or on a GPU. `docs/running.md` is its manual.

mod argument;
mod array;
mod buffers;
mod executor;
mod literal;
mod runner;
mod shader;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::compiler::remark_lines;
use super::failure::{Failure, tell};
use super::input::{InputFile, is_standard_stream};
use super::output;
use crate::Target;
use argument::Written;
use buffers::Buffers;
use executor::{Executor, Measure};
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

Example:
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

    #[command(flatten)]
    options: RunOptions,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    arguments.check()?;
    let mut buffers = Buffers::load(&arguments.arguments)?;
    let mut contents = Vec::new();
    let file = InputFile::read(&arguments.file, &mut contents)?;
    let finding = arguments.options.run(&file.name, file.bytes, &mut buffers.arguments)?;
    buffers.save()?;
    match finding {
        Finding::Interpreted(report) => {
            arguments.doubts.as_ref().map_or(Ok(()), |path| buffers.save_doubts(&report, path))
        }
        Finding::Measured(measure, remarks) => {
            tell(&remark_lines(&remarks));
            match measure {
                Measure::Counts(counts) if arguments.counts.is_some() => {
                    let fields = counts.named().into_iter().map(|(name, count)| (name.to_owned(), count.into()));
                    output::print(&format!("{}\n", serde_json::Value::Object(fields.collect())))
                }
                Measure::Times(times) if !times.is_empty() => print_times(times),
                _ => Ok(()),
            }
        }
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
    /// Finds what would otherwise show only after the run.
    fn check(&self) -> Result<(), Failure> {
        let name = self.file.to_string_lossy();
        if self.options.format(&name, &[]).is_none() {
            self.options.compile.check_language_of(&self.file)?;
        }
        let executor = self.options.executor(&name, &[])?;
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
                prints && outputs.iter().any(|path| is_standard_stream(path)),
                "a buffer cannot share standard output with `--counts` or `--time`",
            ),
        ])?;
        buffers::check_outputs(&outputs, &self.file)
    }
}
