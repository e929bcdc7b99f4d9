//! HLO and StableHLO, from text to values. `tests/peers/tensors.py` compares many more with JAX.

mod command;
mod forms;
mod plans;
mod random;
mod refusals;

use wavesmith::exec::{Launch, amd, interp, ptx};
use wavesmith::{Context, Input, Options, ReadOptions, Source, run_plan};

const SUM: &str = "sum { a = s32[] parameter(0)  b = s32[] parameter(1)  ROOT c = s32[] add(a, b) }\n";

fn name_of(text: &str) -> &'static str {
    if text.contains("func.func") { "module.mlir" } else { "module.hlo" }
}

fn read(text: &str) -> Input {
    let source = Source::new(name_of(text), text).unwrap();
    source.read(&ReadOptions::default()).unwrap_or_else(|error| panic!("{}\n{text}", source.diagnose(&error)))
}

fn words(buffers: Vec<Vec<u8>>) -> Vec<Vec<i32>> {
    buffers.iter().map(|bytes| bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect()).collect()
}

/// On arrays of 32-bit elements. `on` is a target, or the interpreter's wave size.
fn run_on(on: &str, Input { module, plan, .. }: &Input, parameters: &[Vec<i32>]) -> Vec<Vec<i32>> {
    let parameters = parameters.iter().map(|array| array.iter().flat_map(|it| it.to_le_bytes()).collect()).collect();
    let compile =
        |target| Context::default().compile(module.clone(), &Options { target, check: true, ..Options::default() });
    let compiled = on.parse().ok().map(|target| compile(target).unwrap());
    let (object, text) = compiled.map(|it| (it.object().unwrap(), it.assembly().unwrap())).unwrap_or_default();
    let settings = Launch { wave_size: on.parse().unwrap_or(64), ..Launch::default() };
    let results = run_plan(plan.as_ref().unwrap(), parameters, &settings, |kernel, launch, arguments| match on {
        "gfx900" => amd::run(&object, Some(kernel), launch, arguments).map(drop),
        "sm_90" => ptx::run(&text, Some(kernel), launch, arguments),
        _ => interp::run(module, Some(kernel), launch, arguments).map(drop),
    });
    words(results.unwrap())
}

/// On every executor.
#[track_caller]
fn check(text: &str, parameters: &[Vec<i32>], expected: &[Vec<i32>]) {
    let input = read(text);
    for on in ["32", "64", "gfx900", "sm_90"] {
        assert_eq!(run_on(on, &input, parameters), expected, "on {on}:\n{text}");
    }
}

fn floats(values: &[f32]) -> Vec<i32> {
    values.iter().map(|value| value.to_bits() as i32).collect()
}
