//! Compiles a file again and again for gfx900: `time_compiles FILE COUNT`. `benches/interfaces/measure.py` calls it.
//!
//! Prints the mean nanoseconds of a compile, after a first that isn't timed.

use std::error::Error;
use std::time::Instant;

use wavesmith::{Context, Options, ReadOptions, Source};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, count] = arguments.as_slice() else { return Err("give a file and a count".into()) };
    let (bytes, count, mut context) = (std::fs::read(name)?, count.parse()?, Context::default());
    let mut compile = || {
        let module = Source::new(name, &bytes)?.read(&ReadOptions::default())?.module;
        context.compile(module, &Options::default())?.object()
    };
    compile()?;
    let start = Instant::now();
    (0..count).try_for_each(|_| compile().map(drop))?;
    println!("{}", (start.elapsed() / count).as_nanos());
    Ok(())
}
