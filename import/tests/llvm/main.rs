//! Tests of the LLVM IR reader. Values come from running what it reads in the interpreter.

mod bitcode;
mod builtins;
mod control;
mod floats;
mod intrinsics;
mod kernels;
mod layouts;
mod memory;
mod nvptx;
mod odd_widths;
mod refusals;
mod robustness;
mod scalars;
mod swizzles;
mod vectors;

use wavesmith_exec::interp;
use wavesmith_exec::{Argument, Launch};
use wavesmith_ir::{Inst, Module};

fn read(text: &str) -> Module {
    let module = wavesmith_import::llvm::read(text).unwrap_or_else(|error| {
        panic!("{error}, at: {}", text[error.pos().0 as usize..].lines().next().unwrap_or_default())
    });
    wavesmith_ir::verify(&module).unwrap();
    module
}

/// A kernel whose `%p` points to a buffer. `rest` stands outside it.
fn kernel(body: &str, rest: &str) -> String {
    format!("define amdgpu_kernel void @k(ptr addrspace(1) %p) {{\n{body}\n  ret void\n}}\n{rest}")
}

/// The buffer after one workgroup has run on it. None of its bytes may be open.
fn run_on(module: &Module, work_items: u32, buffer: Vec<u8>) -> Vec<u8> {
    let mut arguments = [Argument::Buffer(buffer)];
    let report = interp::run(module, None, &Launch::linear(1, work_items), &mut arguments).unwrap();
    assert!(report.doubts[0].iter().all(|doubt| doubt.open_bits() == 0));
    let [Argument::Buffer(buffer)] = arguments else { unreachable!() };
    buffer
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn run(body: &str, rest: &str, buffer: &[u32]) -> Vec<u32> {
    words(&run_on(&read(&kernel(body, rest)), 1, bytes(buffer)))
}

/// The instructions in the blocks of the first function.
fn instructions(module: &Module) -> Vec<Inst> {
    let function = &module.functions[0];
    function.blocks.iter().flat_map(|block| &block.insts).map(|&value| function.insts[value]).collect()
}
