//! The PTX emulator, against the values and faults that the PTX ISA prescribes.

mod faults;
mod threads;
mod values;

use wavesmith_exec::{Argument, Error, FaultKind, Launch, ptx};

/// A kernel with registers of each size. `%out` points to the thread's 8 bytes, and `%lane` is its number.
fn module(target: u32, items: &str, body: &str) -> String {
    format!(
        ".version 7.8\n.target sm_{target}\n.address_size 64\n{items}
        .visible .entry k(.param .u64 buffer) {{
        .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<4>, %lane; .reg .b64 %d<4>, %out;
        ld.param.u64 %out, [buffer]; mov.u32 %lane, %tid.x; mad.wide.u32 %out, %lane, 8, %out;
        {body}\n}}"
    )
}

fn launch_text(text: &str, launch: &Launch) -> Result<Vec<u64>, Error> {
    let mut arguments = [Argument::Buffer(vec![0; 8 * launch.block[0] as usize])];
    ptx::run(text, None, launch, &mut arguments)?;
    let [Argument::Buffer(bytes)] = arguments else { unreachable!() };
    Ok(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect())
}

fn run(threads: u32, items: &str, body: &str) -> Result<Vec<u64>, Error> {
    launch_text(&module(90, items, body), &Launch { step_limit: 100_000, ..Launch::linear(1, threads) })
}

fn fault(outcome: Result<Vec<u64>, Error>) -> FaultKind {
    match outcome {
        Err(Error::Fault(fault)) => fault.kind,
        other => panic!("expected a fault, not {other:?}"),
    }
}
