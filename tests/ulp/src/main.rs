//! Measures the worst error of each function of the math library, and prints the table of `docs/math.md`.

#[path = "../../math/accuracy.rs"]
mod accuracy;
mod emulator;
#[path = "../../math/inputs.rs"]
mod inputs;
#[path = "../../math/kernel.rs"]
mod kernel;
mod lanes;
mod mpfr;
#[path = "../../math/reference.rs"]
mod reference;
mod worst;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use core_math as basis;
use wavesmith_ir::{MathFn, Type};
use wavesmith_libm_device::Vendor;

use crate::accuracy::bound;
use crate::lanes::Lanes;
use crate::worst::Worst;

/// Measures the math library's errors. Fails if one is over its bound.
#[derive(Parser)]
struct Arguments {
    /// Operands for each function and type. With 65536 or more, the first f16 operand takes every value.
    #[arg(long, default_value_t = 10_000_000)]
    sample: usize,
    /// Only these functions
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Run compiled code on these emulators instead, with and without errors in their approximations
    #[arg(long, value_delimiter = ',', requires = "wavesmith")]
    on: Vec<String>,
    /// The command that compiles and runs it
    #[arg(long)]
    wavesmith: Option<PathBuf>,
    /// Print the operands of each worst case
    #[arg(long)]
    verbose: bool,
}

const HALVES: usize = 1 << 16;

fn measure(arguments: &Arguments, function: MathFn, ty: Type) -> Result<Worst, Box<dyn Error>> {
    let every_half = if ty == Type::F16 && arguments.sample >= HALVES { HALVES } else { 0 };
    let count = match function.arity() {
        _ if every_half == 0 => arguments.sample,
        1 => 0,
        _ => arguments.sample / 10,
    };
    let halves = (0..every_half as u64).zip(inputs::inputs(function, ty)).map(|(x, [_, y])| [x, y]);
    let mut operands = halves.chain(inputs::inputs(function, ty).take(count));
    let mut machines = [Vendor::Amd, Vendor::Nvidia].map(Lanes::new);
    let mut worst = Worst::new(function, ty);
    let size = if arguments.on.is_empty() { 256 } else { HALVES };
    let batches = std::iter::repeat_with(|| operands.by_ref().take(size).collect::<Vec<_>>());
    for (turn, batch) in batches.take_while(|batch| !batch.is_empty()).enumerate() {
        let results: Vec<_> = match &arguments.wavesmith {
            Some(wavesmith) if !arguments.on.is_empty() => (arguments.on.iter())
                .flat_map(|target| [vec!["--on", target], vec!["--on", target, "--approximate"]])
                .map(|options| emulator::run(wavesmith, &options, function, ty, &batch))
                .collect::<Result<_, _>>()?,
            // The vendors' bodies differ in few steps, so NVIDIA's gets a quarter of the wider types' operands.
            _ => (machines.iter_mut().take(if turn % 4 == 0 || ty == Type::F16 { 2 } else { 1 }))
                .map(|machine| machine.run(function, ty, &batch))
                .collect(),
        };
        for (lane, &operands) in batch.iter().enumerate() {
            worst.add(operands, results.iter().map(|column| column[lane]));
        }
    }
    Ok(worst)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments = Arguments::parse();
    let named = arguments.only.iter().map(|name| MathFn::from_name(name).ok_or(format!("no function `{name}`")));
    let functions =
        if arguments.only.is_empty() { MathFn::ALL.into() } else { named.collect::<Result<Vec<_>, _>>()? };
    let (mut exact, mut misses) = (Vec::new(), 0);
    println!("| Function | `f16` | `f32` | `f64` | Bound |\n| --- | --- | --- | --- | --- |");
    for function in functions {
        let mut cells = Vec::new();
        for ty in [Type::F16, Type::F32, Type::F64] {
            let figure = measure(&arguments, function, ty)?.figure();
            let is_over = figure.error > bound(function, ty);
            if let Some(call) = figure.call.filter(|_| is_over || arguments.verbose) {
                eprintln!("{}{figure} ULP at {call:?}", if is_over { "over its bound: " } else { "" });
            }
            misses += usize::from(is_over);
            cells.push(figure.to_string());
        }
        match cells.iter().all(|cell| cell == "0") && function.is_exact() {
            true => exact.push(format!("`{}`", function.name())),
            false => println!("| `{}` | {} | {} |", function.name(), cells.join(" | "), bound(function, Type::F64)),
        }
    }
    if !exact.is_empty() {
        println!("| {} | 0 | 0 | 0 | 0 |", exact.join(", "));
    }
    eprintln!("{}: {misses} over their bounds", if misses == 0 { "PASS" } else { "FAIL" });
    Ok(if misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
