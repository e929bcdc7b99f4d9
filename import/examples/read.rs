//! Reads and verifies LLVM IR files, and says how long the reading took.
//!
//! `cargo run --release -p wavesmith-import --example read -- FILE...`

use std::error::Error;
use std::io::Write;
use std::time::{Duration, Instant};

fn main() -> Result<(), Box<dyn Error>> {
    let (mut bytes, mut values, mut time) = (0, 0, Duration::ZERO);
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path)?;
        let start = Instant::now();
        let module = wavesmith_import::llvm::read(&text);
        time += start.elapsed();
        let module = module.map_err(|error| format!("{path}: byte {}: {error}", error.pos().0))?;
        wavesmith_ir::verify(&module).map_err(|error| format!("{path}: byte {}: {error}", error.pos.0))?;
        bytes += text.len();
        values += module.functions.iter().map(|function| function.insts.len()).sum::<usize>();
    }
    writeln!(std::io::stdout(), "{bytes} bytes became {values} values in {time:.1?}")?;
    Ok(())
}
