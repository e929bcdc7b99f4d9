//! Lists sample instructions for `tests/peers/encodings.py`: the text, a tab, and the bytes or why there are none.

#[path = "../tests/samples/mod.rs"]
mod samples;

use std::io::{BufWriter, Write, stdout};

use wavesmith_isa::{Target, encode};

fn main() -> std::io::Result<()> {
    let mut output = BufWriter::new(stdout().lock());
    for inst in samples::opcodes().flat_map(samples::samples) {
        let mut code = Vec::new();
        match encode(&inst, &Target::GFX900, &mut code) {
            Ok(()) => {
                writeln!(output, "{inst}\t{}", code.iter().map(|byte| format!("{byte:02x}")).collect::<String>())?
            }
            Err(reason) => writeln!(output, "{inst}\tillegal: {reason}")?,
        }
    }
    output.flush()
}
