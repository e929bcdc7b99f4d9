//! Parses the command line, and hands it to the command that it names.

mod compile;
mod failure;
mod options;
mod output;
mod plan;
mod run;
mod source;
mod stats;
mod workers;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  wavesmith --gfx900 kernel.ir                   Write kernel.hsaco
  wavesmith --sm_90 kernel.ir                    Write kernel.ptx
  wavesmith --gfx900 -S -o - kernel.ll           Print the assembly
  wavesmith --gfx900 --out-dir build a.ll b.ir   Compile many files, on all cores
  wavesmith --emit ir -O0 -o - kernel.ll         Print the IR as it was read

Exit status: 0 done, 1 input rejected, 2 wrong command line, 3 kernel fault under `run`.";

/// A fast GPU compiler: its own SSA IR or LLVM IR in, AMDGCN code objects or PTX out.
#[derive(Parser)]
#[command(name = "wavesmith", version, after_help = EXAMPLES, arg_required_else_help = true, args_override_self = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Cli {
    #[command(flatten)]
    compile: compile::Arguments,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Execute a kernel in the reference interpreter or the GPU emulator
    Run(run::Arguments),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse_from(expand_targets(std::env::args_os()));
    let outcome = match &cli.command {
        Some(Command::Run(arguments)) => run::run(arguments),
        None => compile::run(&cli.compile),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => ExitCode::from(failure.report() as u8),
    }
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
