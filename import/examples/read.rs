//! Reads and verifies LLVM IR files, text or bitcode, and says how long the reading took.
//!
//! `cargo run --release -p wavesmith-import --example read -- FILE...`

use std::error::Error;
use std::io::Write;
use std::time::{Duration, Instant};

use wavesmith_import::llvm;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut bytes, mut values, mut time) = (0, 0, Duration::ZERO);
    for path in std::env::args().skip(1) {
        let input = std::fs::read(&path)?;
        let text = if path.ends_with(".bc") { None } else { Some(str::from_utf8(&input)?) };
        let start = Instant::now();
        let module = text.map_or_else(|| llvm::bitcode::read(&input), llvm::read);
        time += start.elapsed();
        let module = module.map_err(|error| format!("{path}: byte {}: {error}", error.pos().0))?;
        wavesmith_ir::verify(&module).map_err(|error| format!("{path}: byte {}: {error}", error.pos.0))?;
        bytes += input.len();
        values += module.functions.iter().map(|function| function.insts.len()).sum::<usize>();
    }
    writeln!(std::io::stdout(), "{bytes} bytes became {values} values in {time:.1?}")?;
    Ok(())
}
