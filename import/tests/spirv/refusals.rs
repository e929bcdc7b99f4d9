//! What is refused gets an error that names it and its place, unless no entry point reaches it.

use wavesmith_import::spirv;

use crate::{assemble, kernel, read, shader};

fn message(text: &str) -> String {
    let binary = assemble(text);
    let error = spirv::read(&binary).map(drop).unwrap_err();
    format!("{}: {error}", spirv::describe_place(&binary, error.pos()))
}

const IMAGE: &str = r#"%file = String "blur.comp"; %image = TypeImage %f32 1 0 0 0 2 1
    %picture = Variable %UniformConstant*image UniformConstant"#;

#[test]
fn a_refusal_gives_the_line_the_function_and_the_instruction() {
    read(&shader(IMAGE, ""));
    let found = message(&shader(IMAGE, "Line %file 12 0; %loaded = Load %image %picture"));
    assert!(found.starts_with("blur.comp:12, in `k`, at OpLoad (byte 0x"), "{found}");
    assert!(found.ends_with("): the image type `OpTypeImage` is not supported"), "{found}");
}

#[test]
fn each_refusal_names_its_cause() {
    let calls_itself = r#"Name %f "f"; %f = Function %void 0 %signature; %l = Label; %r = FunctionCall %void %f; Return
        FunctionEnd"#;
    let matrix = "%m = TypeCooperativeMatrixKHR %f32 %u32=3 %u32=16 %u32=16 %u32=0";
    let cases = [
        (kernel("", "%r = ExtInst %u32 %std printf %p"), "`printf` is not"),
        (kernel(calls_itself, "%c = FunctionCall %void %f"), "recursion, through `f`,"),
        (kernel("%s = TypeSampler", "%a = FunctionParameter %s ..."), "sampler"),
        (kernel("%h = TypeFloat 16 0", "%a = Undef %h"), "`BFloat16KHR`"),
        (kernel("Decorate %a FPRoundingMode RTZ", "%a = FAdd %f32 %f32=1 %f32=1"), "`FPRoundingMode`"),
        (kernel("ExecutionMode %k SubgroupSize 16", ""), "`SubgroupSize` of 16"),
        (kernel("Capability 999999", ""), "unknown capability 999999"),
        (kernel("Decorate %p 999999", ""), "unknown decoration 999999"),
        (kernel("", "").replace("Physical64", "Physical32"), "`Physical32`"),
        (shader("", "").replace("GLCompute", "Fragment"), "execution model `Fragment`"),
        (shader("ExecutionMode %k DenormFlushToZero 32", ""), "`DenormFlushToZero`"),
        (shader("ExecutionMode %k RoundingModeRTZ 32", ""), "`RoundingModeRTZ`"),
        (shader("Decorate %out XfbBuffer 0", ""), "decoration `XfbBuffer`"),
        (shader("", "").replace("GlobalInvocationId", "FragCoord"), "built-in `FragCoord`"),
        (shader(matrix, "%a = Undef %m"), "`OpTypeCooperativeMatrixKHR`"),
        (shader("", "%a = DPdx %f32 %f32=1"), "instruction `OpDPdx`"),
        (shader("", "ControlBarrier %u32=1 %u32=1 %u32=0"), "wider than the workgroup"),
        (shader(r#"%s = ExtInstImport "NonSemantic.DebugPrintf""#, "%a = ExtInst %void %s 1 %i"), "`printf`"),
        (shader(r#"%s = ExtInstImport "SPV_AMD_gcn_shader""#, "%a = ExtInst %u64 %s 3"), "`SPV_AMD_gcn_shader`"),
        (shader("", "%a = IAdd %u32 %i %f32=1"), "expected the type `i32`, found `float`"),
        (shader("", "%a = IAdd %u32 %i %b; %b = IAdd %u32 %i %i"), "not defined before this use"),
        (shader("", "%i = IAdd %u32 %i %i"), "is defined twice"),
        (shader("", "Branch %nowhere; %l = Label"), "named but missing"),
    ];
    for (text, expected) in cases {
        let found = message(&text);
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn debug_information_is_skipped() {
    let rest = r#"%debug = ExtInstImport "NonSemantic.Shader.DebugInfo.100"; %source = ExtInst %void %debug 35 %debug"#;
    let plain = read(&shader("", "Store %own %i"));
    let annotated = read(&shader(rest, "%line = ExtInst %void %debug 103 %source; NoLine; Store %own %i"));
    assert_eq!(plain.functions[0].insts, annotated.functions[0].insts);
}
