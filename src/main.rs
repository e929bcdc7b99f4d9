//! The `wavesmith` command. `docs/command-line.md` is its manual.

fn main() -> std::process::ExitCode {
    wavesmith::cli::main(std::env::args_os()).into()
}
