//! Tests of the SPIR-V reader. Values come from running what it reads in the interpreter.

mod assembler;
mod kernels;
mod refusals;
mod robustness;
mod shaders;

use assembler::assemble;
use wavesmith_exec::{Argument, Launch, interp};
use wavesmith_import::spirv;
use wavesmith_ir::Module;

/// An OpenCL kernel whose `%p` points to words. `rest` stands before it, and `body` may begin with more parameters.
fn kernel(rest: &str, body: &str) -> String {
    let (parameters, body) = body.split_once("...").unwrap_or(("", body));
    format!(
        r#"%std = ExtInstImport "OpenCL.std"; MemoryModel Physical64 OpenCL; EntryPoint Kernel %k "k"
        Decorate %ids BuiltIn LocalInvocationId; %ids = Variable %Input*u64x3 Input
        %signature = TypeFunction %void; {rest}
        %k = Function %void 0 %signature; %p = FunctionParameter %CrossWorkgroup*u32; {parameters}
        %entry = Label; %all = Load %u64x3 %ids; %id = CompositeExtract %u64 %all 0; %i = UConvert %u32 %id
        {body}; Return; FunctionEnd"#
    )
}

/// A Vulkan shader of 96 work-items, whose `%out` is a buffer of words at set 0 and binding 5.
fn shader(rest: &str, body: &str) -> String {
    format!(
        r#"%std = ExtInstImport "GLSL.std.450"; MemoryModel Logical GLSL450; EntryPoint GLCompute %k "k"
        ExecutionMode %k LocalSize 96 1 1; Decorate %ids BuiltIn GlobalInvocationId; %ids = Variable %Input*u32x3 Input
        Decorate %words ArrayStride 4; Decorate %block Block; MemberDecorate %block 0 Offset 0; Decorate %out Binding 5
        %words = TypeRuntimeArray %u32; %block = TypeStruct %words; %out = Variable %StorageBuffer*block StorageBuffer
        %signature = TypeFunction %void; {rest}
        %k = Function %void 0 %signature; %entry = Label; %x = AccessChain %Input*u32 %ids %u32=0; %i = Load %u32 %x
        %own = AccessChain %StorageBuffer*u32 %out %u32=0 %i
        {body}; Return; FunctionEnd"#
    )
}

/// Stores these values in the words of a kernel's `%p`.
fn put(values: &str) -> String {
    let store = |(n, value)| format!("%at{n} = PtrAccessChain %CrossWorkgroup*u32 %p %u64={n}; Store %at{n} {value};");
    values.split_whitespace().enumerate().map(store).collect()
}

fn read(text: &str) -> Module {
    let binary = assemble(text);
    let module = spirv::read(&binary).unwrap_or_else(|it| panic!("{}: {it}", spirv::describe_place(&binary, it.pos())));
    wavesmith_ir::verify(&module).unwrap();
    module
}

/// The words of the first argument afterwards. None may be open.
fn launch(module: &Module, launch: &Launch, buffer: &[u32], others: &[Argument]) -> Vec<u32> {
    let mut arguments = [&[Argument::Buffer(bytes(buffer))], others].concat();
    let report = interp::run(module, None, launch, &mut arguments).unwrap();
    assert!(report.doubts[0].iter().all(|doubt| doubt.open_bits() == 0));
    let Argument::Buffer(buffer) = &arguments[0] else { unreachable!() };
    words(buffer)
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
