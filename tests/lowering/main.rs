//! What the importers spell out, through the whole pipeline: in the interpreter, and for both vendors at both levels.

mod atomics;
mod builtins;
mod numbers;
mod nvidia;
mod variables;

use wavesmith::exec::{Argument, Launch, amd, interp, ptx};
use wavesmith::ir::{Module, text};
use wavesmith::{Context, OptLevel, Options, Target};

/// A kernel whose `%p` points to a buffer, and whose `%id` is the work-item's. `rest` stands outside it.
fn kernel(body: &str, rest: &str) -> Module {
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p) #0 {{
            %id = call i32 @llvm.amdgcn.workitem.id.x()
            {body}
            ret void
        }}
        {rest}
        {}",
        if rest.contains("attributes #0") { "" } else { "attributes #0 = { nounwind }" }
    );
    let module = wavesmith::import::llvm::read(&source).unwrap_or_else(|error| panic!("{error}, in: {source}"));
    text::parse(&text::print(&module)).unwrap()
}

fn options(target: &str, opt_level: OptLevel) -> Options {
    Options { target: target.parse().unwrap(), opt_level, check: true, ..Options::default() }
}

/// The buffer afterwards, on which all executors must agree.
#[track_caller]
fn run(module: &Module, launch: &Launch, buffer: &[u8]) -> Vec<u8> {
    let fresh = || [Argument::Buffer(buffer.to_vec())];
    let mut interpreted = fresh();
    interp::run(module, None, launch, &mut interpreted).unwrap();
    for target in ["gfx900", "sm_90"] {
        for options in [OptLevel::O0, OptLevel::O2].map(|level| options(target, level)) {
            let (compiled, mut found) = (Context::default().compile(module.clone(), &options).unwrap(), fresh());
            match options.target {
                Target::Amd(_) => _ = amd::run(&compiled.object().unwrap(), None, launch, &mut found).unwrap(),
                Target::Nvidia(_) => ptx::run(&compiled.assembly().unwrap(), None, launch, &mut found).unwrap(),
            }
            assert!(found == interpreted, "{target} at {:?} gives {found:x?}, not {interpreted:x?}", options.opt_level);
        }
    }
    let [Argument::Buffer(bytes)] = interpreted else { unreachable!() };
    bytes
}

#[track_caller]
fn run_words(module: &Module, launch: &Launch, words: &[u32]) -> Vec<u32> {
    let bytes = run(module, launch, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Checks `code`, which makes `%r` of type `to` from `%a`, `%b` and `%c` of type `from`, on each case's bits.
#[track_caller]
fn check([from, to]: [&str; 2], code: &str, rest: &str, cases: impl IntoIterator<Item = ([u128; 3], u128)>) {
    let mut body = String::new();
    for (place, name) in ["a", "b", "c", "r"].into_iter().enumerate() {
        body += &format!("%at.{name} = getelementptr [4 x i128], ptr addrspace(1) %p, i32 %id, i32 {place}\n");
    }
    for name in ["a", "b", "c"] {
        body += &format!("%{name} = load {from}, ptr addrspace(1) %at.{name}\n");
    }
    body += &format!("{code}\nstore {to} %r, ptr addrspace(1) %at.r");
    let cases: Vec<_> = cases.into_iter().collect();
    let buffer: Vec<u8> = cases.iter().flat_map(|&([a, b, c], _)| [a, b, c, 0]).flat_map(u128::to_le_bytes).collect();
    let results = run(&kernel(&body, rest), &Launch::linear(1, cases.len() as u32), &buffer);
    for ((operands, expected), record) in cases.iter().zip(results.as_chunks().0.chunks(4)) {
        assert_eq!(u128::from_le_bytes(record[3]), *expected, "{code} of {operands:x?}");
    }
}
