//! Lists sample instructions for `tests/peers/encodings.py`: the text, a tab, and the bytes.
//!
//! The arguments are a target, its wave size, and N to list only every Nth variation of a row.

#[path = "../tests/samples/mod.rs"]
mod samples;

use std::error::Error;
use std::fmt::Display;
use std::io::{BufWriter, Write, stdout};

use wavesmith_isa::{Target, encode};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, target, wave_size, step] = arguments.as_slice() else { return Err("usage: TARGET WAVE_SIZE N".into()) };
    let (target, step) = (&target.parse::<Target>()?.with_wave_size(wave_size.parse()?)?, step.parse()?);
    let mut output = BufWriter::new(stdout().lock());
    let mut list = |text: &dyn Display, code: &[u8]| {
        write!(output, "{text}\t")?;
        code.iter().try_for_each(|byte| write!(output, "{byte:02x}"))?;
        writeln!(output)
    };
    for opcode in samples::opcodes(target) {
        let samples = samples::samples(opcode, target);
        samples[0].check(target).map_err(|reason| format!("{}: {reason}", samples[0].display(target)))?;
        for inst in samples[..1].iter().chain(samples[1..].iter().skip(opcode as usize % step).step_by(step)) {
            let mut code = Vec::new();
            if encode(inst, target, &mut code).is_ok() {
                list(&inst.display(target), &code)?;
            }
        }
    }
    for dual in samples::duals(target).iter().step_by(step) {
        let mut code = Vec::new();
        dual.encode(target, &mut code)?;
        list(&dual.display(target), &code)?;
    }
    Ok(output.flush()?)
}
