//! The command line, for the command itself and for the C and Python libraries, which take the same options.
//!
//! Only [`main`] prints.

mod compile;
mod compiler;
mod embedded;
mod failure;
mod input;
mod inspect;
mod options;
mod output;
mod plan;
mod progress;
mod run;
mod stats;
mod targets;
mod workers;

use std::ffi::OsString;

use clap::{Args, CommandFactory, Parser, Subcommand};

pub use compiler::{Compiler, Output, Settings};
pub use embedded::EmbeddedCompiler;
pub use failure::{Failure, Status};
pub use inspect::InspectOptions;
pub use run::{RunOptions, Tensor};

const EXAMPLES: &str = "\
Examples:
  wavesmith --gfx900 kernel.ir                   Write kernel.hsaco
  wavesmith --sm_90 kernel.ir                    Write kernel.ptx
  wavesmith --gfx900 -S -o - kernel.ll           Print the assembly
  wavesmith --gfx900 --out-dir build a.ll b.ir   Compile many files, on all cores
  wavesmith --emit ir -O0 -o - kernel.ll         Print the IR as it was read
  wavesmith inspect --gfx1100 kernel.spv         Show registers, occupancy and code

Exit status: 0 done, 1 input rejected, 2 wrong command line, 3 kernel fault under `run`.";

/// A fast GPU compiler: LLVM IR, SPIR-V, HLO, MLIR or its own SSA IR in, AMDGCN code objects or PTX out.
#[derive(Parser)]
#[command(name = "wavesmith", version, after_help = EXAMPLES, arg_required_else_help = true, args_override_self = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Cli {
    #[command(flatten)]
    compile: compile::Arguments,

    #[command(subcommand)]
    command: Option<Command>,
}

// Deferred, so that a compile doesn't pay for describing the other commands' options.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Execute a kernel in the reference interpreter or the GPU emulator
    Run(Box<run::Arguments>),
    /// Show the arguments, resources, occupancy and disassembly of a source or a code object
    Inspect(Box<inspect::Arguments>),
    /// List the GPUs that code can be made for
    Targets,
    /// Print a script that completes the options in a shell
    Completions { shell: clap_complete::Shell },
}

/// Takes the program's name and its arguments, and gives the exit status.
pub fn main(arguments: impl Iterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(expand_targets(arguments)) {
        Ok(cli) => cli,
        Err(error) => {
            let is_lost = error.print().is_err_and(|cause| cause.kind() != std::io::ErrorKind::BrokenPipe);
            return (error.exit_code() as u8).max(is_lost.into());
        }
    };
    let outcome = match &cli.command {
        Some(Command::Run(arguments)) => run::run(arguments),
        Some(Command::Inspect(arguments)) => inspect::run(arguments),
        Some(Command::Targets) => targets::run(),
        Some(Command::Completions { shell }) => print_completions(*shell),
        None => compile::run(&cli.compile),
    };
    outcome.map_or_else(|failure| failure.report() as u8, |()| 0)
}

fn print_completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    // The short forms of `--target` never reach the parser, so only the script needs them.
    let flags =
        crate::Target::all().map(|target| clap::Arg::new(target.to_string()).long(target.to_string()).num_args(0));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command().args(flags), "wavesmith", &mut script);
    output::write("-".as_ref(), &script)
}

/// Reads a part of the command line on its own.
fn parse_options<T: Args>(options: impl Iterator<Item = OsString>) -> Result<T, Failure> {
    let command = clap::Command::new("wavesmith").no_binary_name(true).disable_help_flag(true).args_override_self(true);
    let matches = T::augment_args(command).try_get_matches_from(expand_targets(options));
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let text = error.to_string();
        Failure::usage(text.trim_start_matches("error: ").split("\n\nUsage:").next().unwrap_or_default().trim_end())
    })
}

/// Turns `--gfx900` into `--target=gfx900`, so that every name, known or not, gets the answer of `--target`.
fn expand_targets(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut takes_options = true;
    arguments.map(move |argument| {
        takes_options &= argument != "--";
        match argument.to_str().and_then(|argument| argument.strip_prefix("--")) {
            Some(name) if takes_options && (name.starts_with("gfx") || name.starts_with("sm_")) => {
                format!("--target={name}").into()
            }
            _ => argument,
        }
    })
}
