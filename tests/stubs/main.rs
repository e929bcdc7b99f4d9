//! The vendors' stubs and the sources of math, through the whole pipeline, with no SDK.

mod calls;
mod names;
mod search;
mod values;

use wavesmith::exec::{Argument, Launch, amd, interp, ptx};
use wavesmith::ir::{Module, Type, text};
use wavesmith::{Context, Error, Math, Options, Stub, Target};

fn options(target: &str, math: Math) -> Options {
    Options { target: target.parse().unwrap(), math, check: true, ..Options::default() }
}

fn stub(name: &str) -> Stub {
    Stub::named(name).unwrap_or_else(|| panic!("{name} is no stub"))
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A work-item has this many cells of 64 bits. They hold its operands, and then its results.
const CELLS: usize = 8;

/// A kernel that calls the stub. What goes through its pointers lands in the cells after the results.
fn caller(stub: Stub) -> String {
    let (parameters, results) = (stub.parameters(), stub.results());
    let mut body = String::new();
    let mut next_cell = results.len()..;
    for (index, ty) in parameters.iter().enumerate() {
        body += &match ty {
            Type::Ptr(_) => format!("%a{index} = ptradd %cells, {}\n", 8 * next_cell.next().unwrap()),
            _ => format!("%a{index} = load {ty} %cells, offset {}\n", 8 * index),
        };
    }
    (0..CELLS).for_each(|cell| body += &format!("store i64 %cells, 0, offset {}\n", 8 * cell));
    let names = |letter, count| list((0..count).map(|index| format!("%{letter}{index}")));
    let (equals, arrow) = if results.is_empty() { ("", "") } else { ("=", "->") };
    body += &format!("{} {equals} call @{stub}({})\n", names('r', results.len()), names('a', parameters.len()));
    for (index, &ty) in results.iter().enumerate() {
        let widen = if ty == Type::I1 { "zext i8" } else { "copy" };
        body += &format!("%w{index} = {widen} %r{index}\nstore %cells, %w{index}, offset {}\n", 8 * index);
    }
    let declared = parameters.iter().map(|&ty| if ty.space().is_some() { "ptr.global".into() } else { ty.to_string() });
    format!(
        "declare @{stub}({}) {arrow} {}
        kernel @k(%buffer: ptr.global) {{
            %id = local_id.x
            %index = zext i64 %id
            %offset = mul %index, {}
            %cells = ptradd %buffer, %offset
            {body}
            return
        }}",
        list(declared),
        list(results),
        8 * CELLS
    )
}

fn parse(source: &str) -> Module {
    text::parse(source).unwrap_or_else(|error| panic!("{error} in {source}"))
}

fn refusal(source: &str, options: &Options) -> Error {
    Context::default().compile(parse(source), options).unwrap_err()
}

fn to_buffer(items: &[Vec<u64>]) -> [Argument; 1] {
    let cells = items.iter().flat_map(|item| (0..CELLS).map(|cell| item.get(cell).copied().unwrap_or(0)));
    [Argument::Buffer(cells.flat_map(u64::to_le_bytes).collect())]
}

fn from_buffer([buffer]: [Argument; 1]) -> Vec<Vec<u64>> {
    let Argument::Buffer(bytes) = buffer else { unreachable!() };
    let cells: Vec<u64> = bytes.as_chunks().0.iter().map(|&cell| u64::from_le_bytes(cell)).collect();
    cells.chunks(CELLS).map(<[u64]>::to_vec).collect()
}

/// Runs a work-item for each list of cells, with built-in math, on `interp` or on a target's emulator.
fn run(source: &str, executor: &str, items: &[Vec<u64>]) -> Vec<Vec<u64>> {
    let (launch, mut buffer) = (Launch::linear(1, items.len() as u32), to_buffer(items));
    if executor == "interp" {
        let module = Context::default().resolve(parse(source), &Options::default()).unwrap();
        interp::run(&module, None, &launch, &mut buffer).unwrap();
        return from_buffer(buffer);
    }
    let options = options(executor, Math::Builtin);
    let compiled = Context::default().compile(parse(source), &options).unwrap_or_else(|it| panic!("{it} in {source}"));
    match options.target {
        Target::Amd(_) => _ = amd::run(&compiled.object().unwrap(), None, &launch, &mut buffer).unwrap(),
        Target::Nvidia(_) => ptx::run(&compiled.assembly().unwrap(), None, &launch, &mut buffer).unwrap(),
    }
    from_buffer(buffer)
}
