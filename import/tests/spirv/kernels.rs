//! OpenCL kernels.

use wavesmith_exec::{Argument, Launch};
use wavesmith_ir::{ArgumentKind, Flags, Op};

use crate::{bytes, kernel, launch, put, read};

/// The values that one work-item computes.
#[track_caller]
fn values(rest: &str, body: &str, names: &str) -> Vec<i32> {
    let module = read(&kernel(rest, &format!("{body}; {}", put(names))));
    let results = launch(&module, &Launch::linear(1, 1), &vec![0; names.split_whitespace().count()], &[]);
    results.into_iter().map(|word| word as i32).collect()
}

pub fn arguments_sample() -> String {
    let rest = "Decorate %s FuncParamAttr ByVal; Decorate %p FuncParamAttr NoAlias; Decorate %tile Alignment 8
        Decorate %packed CPacked; %packed = TypeStruct %u8 %u32";
    let body = "%s = FunctionParameter %Function*packed; %v = FunctionParameter %u32x3
        %tile = FunctionParameter %Workgroup*u32 ...
        %field = InBoundsPtrAccessChain %Function*u32 %s %u64=0 %u32=1; %a = Load %u32 %field
        %b = VectorExtractDynamic %u32 %v %a; Store %tile %b; ControlBarrier %u32=2 %u32=2 %u32=272; %c = Load %u32 %tile";
    kernel(rest, &format!("{body}; {}", put("%a %c")))
}

#[test]
fn arguments_keep_their_kinds() {
    let module = read(&arguments_sample());
    let kinds: Vec<_> = module.functions[0].kernel.as_ref().unwrap().arguments.iter().map(|it| it.kind).collect();
    let by_value = [(5, 1), (16, 16)].map(|(size, align)| ArgumentKind::Bytes { size, align });
    assert_eq!(
        kinds,
        [ArgumentKind::Buffer { no_alias: true }, by_value[0], by_value[1], ArgumentKind::Shared { align: 8 }]
    );
    let others = [Argument::Bytes(vec![9, 2, 0, 0, 0]), Argument::Bytes(bytes(&[10, 20, 30, 0])), Argument::Shared(4)];
    assert_eq!(launch(&module, &Launch::linear(1, 1), &[0; 2], &others), [2, 30]);
}

pub fn control_sample() -> String {
    let rest = "%twice = Function %u32 0 %signature; %n = FunctionParameter %u32; %start = Label
        %sum = IAdd %u32 %n %n; ReturnValue %sum; FunctionEnd";
    let body = "Branch %head; %head = Label
        %count = Phi %u64 %u64=0 %entry %more %latch; %total = Phi %u32 %u32=1 %entry %changed %latch
        %seen = Phi %u64x3 %all %entry %again %latch
        Switch %count %latch 1 0 %double 3 0 %double 0 1 %done
        %double = Label; %doubled = FunctionCall %u32 %twice %total; Branch %latch
        %latch = Label; %chosen = Phi %u32 %total %head %doubled %double; %changed = IAdd %u32 %chosen %i
        %again = Load %u64x3 %ids; %more = IAdd %u64 %count %u64=1; %goes = ULessThan %bool %more %u64=4
        BranchConditional %goes %head %done
        %done = Label; %lane = CompositeExtract %u64 %seen 0
        %at = PtrAccessChain %CrossWorkgroup*u32 %p %lane; Store %at %total";
    kernel(rest, body)
}

#[test]
fn loops_switches_and_calls() {
    assert_eq!(launch(&read(&control_sample()), &Launch::linear(1, 3), &[0; 3], &[]), [2, 6, 10]);
}

#[test]
fn conversions_follow_their_decorations() {
    let rest = "%group = DecorationGroup; Decorate %group FPRoundingMode RTP; GroupDecorate %group %up %float
        Decorate %byte SaturatedConversion";
    let body = "%plain = ConvertFToS %u32 %f32=-2.5; %up = ConvertFToS %u32 %f32=2.25
        %float = ConvertUToF %f32 %u32=16777217; %back = ConvertFToU %u32 %float
        %byte = SConvert %u8 %u32=-300; %least = SConvert %u32 %byte
        %none = SatConvertSToU %u32 %u64=-5; %most = SatConvertUToS %u32 %u64=-5";
    assert_eq!(values(rest, body, "%plain %up %back %least %none %most"), [-2, 3, 16_777_218, -128, 0, i32::MAX]);
}

#[test]
fn remainders_have_the_sign_of_their_kind() {
    let body = "%a = SRem %u32 %u32=-7 %u32=3; %b = SMod %u32 %u32=-7 %u32=3; %c = SMod %u32 %u32=6 %u32=-3
        %rem = FRem %f32 %f32=-7 %f32=3; %mod = FMod %f32 %f32=-7 %f32=3; %same = FMod %f32 %f32=-7 %f32=-3
        %d = ConvertFToS %u32 %rem; %e = ConvertFToS %u32 %mod; %f = ConvertFToS %u32 %same";
    assert_eq!(values("", body, "%a %b %c %d %e %f"), [-1, 2, 0, -1, 2, -1]);
}

#[test]
fn integer_dot_products_and_halves() {
    // The bytes are -1, 2, 0, 0 and -3, 4, 0, 0.
    let body = "%a = SDot %u32 %u32=767 %u32=1277 0; %b = UDot %u32 %u32=767 %u32=1277 0
        %c = SUDot %u32 %u32=767 %u32=1277 0; %d = SDotAccSat %u32 %u32=767 %u32=1277 %u32=2147483640 0
        %near = QuantizeToF16 %f32 %f32=2049.5; %tiny = QuantizeToF16 %f32 %f32=-1e-5
        %e = ConvertFToS %u32 %near; %f = Bitcast %u32 %tiny";
    assert_eq!(values("", body, "%a %b %c %d %e %f"), [11, 255 * 253 + 8, -245, i32::MAX, 2050, i32::MIN]);
}

pub const POINTERS: [&str; 2] = [
    "%pair = TypeStruct %Function*u32 %u32; %null = ConstantNull %Function*u32; %three = TypeArray %u32 %u32=3
    %list = ConstantComposite %three %u32=7 %u32=8 %u32=9; %table = Variable %UniformConstant*three UniformConstant %list
    %last = SpecConstantOp %UniformConstant*u32 InBoundsPtrAccessChain %table %u64=0 %u64=2
    %link = Variable %UniformConstant*UniformConstant*u32 UniformConstant %last",
    "%word = Variable %Function*u32 Function %u32=42; %both = Variable %Function*pair Function
    %made = CompositeConstruct %pair %word %u32=5; Store %both %made
    %raw = Bitcast %Function*u32 %both; %third = PtrAccessChain %Function*u32 %raw %u64=2; %a = Load %u32 %third
    %long = Bitcast %Function*u64 %both; %bits = Load %u64 %long; %again = ConvertUToPtr %Function*u32 %bits
    %b = Load %u32 %again; %c = ConvertPtrToU %u32 %null; %d = PtrDiff %u32 %third %raw
    %target = Load %UniformConstant*u32 %link; %e = Load %u32 %target
    %any = PtrCastToGeneric %Generic*u32 %word; %not = GenericCastToPtrExplicit %Workgroup*u32 %any 4
    %f = ConvertPtrToU %u32 %not",
];

#[test]
fn every_pointer_takes_64_bits_and_null_is_zero() {
    assert_eq!(values(POINTERS[0], POINTERS[1], "%a %b %c %d %e %f"), [5, 42, 0, 2, 9, 0]);
}

pub const LIBRARY: [&str; 2] = [
    r#"Decorate %inc LinkageAttributes "_Z10atomic_incPU3AS1Vi" Import
    %inc = Function %u32 0 %signature; %counter = FunctionParameter %CrossWorkgroup*u32; FunctionEnd"#,
    "%zero = FunctionCall %u32 %inc %p; %a = AtomicCompareExchange %u32 %p %u32=1 %u32=0 %u32=0 %u32=50 %u32=1
    %b = AtomicIDecrement %u32 %p %u32=1 %u32=16; %two = ExtInst %u32x2 %std vloadn %u64=0 %p 2
    %c = CompositeExtract %u32 %two 0; %d = ExtInst %u32 %std s_clamp %u32=-9 %u32=-4 %u32=4
    %halves = Bitcast %CrossWorkgroup*f16 %p; %stored = ExtInst %void %std vstore_half_r %f32=2049 %u64=0 %halves 2
    %half = ExtInst %f32 %std vload_half %u64=0 %halves; %e = ConvertFToS %u32 %half",
];

#[test]
fn atomics_and_the_library() {
    assert_eq!(values(LIBRARY[0], LIBRARY[1], "%a %b %c %d %e"), [1, 50, 49, -4, 2050]);
}

#[test]
fn workgroups_scan_reduce_and_broadcast() {
    let body = "%earlier = GroupIAdd %u32 %u32=2 ExclusiveScan %i; %most = GroupUMax %u32 %u32=2 Reduce %earlier
        %theirs = GroupBroadcast %u32 %u32=2 %earlier %u64=70; %is = IEqual %bool %i %u32=99; %any = GroupAny %bool %u32=2 %is
        %some = IAdd %u32 %earlier %most; %sum = IAdd %u32 %some %theirs; %result = Select %u32 %any %sum %u32=0
        %at = PtrAccessChain %CrossWorkgroup*u32 %p %id; Store %at %result";
    let below = |i: u32| (0..i).sum::<u32>();
    for wave_size in [32, 64] {
        let results = launch(&read(&kernel("", body)), &Launch { wave_size, ..Launch::linear(1, 100) }, &[0; 100], &[]);
        assert_eq!(results, (0..100).map(|i| below(i) + below(99) + below(70)).collect::<Vec<_>>());
    }
}

#[test]
fn modes_and_decorations_become_flags() {
    let flags = |rest| {
        let module = read(&kernel(rest, "%product = FMul %f32 %f32=2 %f32=3"));
        module.functions[0].insts.iter().find(|inst| inst.op == Op::FMul).unwrap().flags
    };
    assert_eq!(flags(""), Flags::CONTRACT);
    assert_eq!(flags("ExecutionMode %k ContractionOff"), Flags::empty());
    assert_eq!(flags("Decorate %product NoContraction"), Flags::empty());
    assert_eq!(flags("Decorate %product FPFastMathMode 1"), Flags::NO_NAN);
}

#[test]
fn only_opencl_c_1_has_whole_workgroups() {
    let has_whole_groups = |versions: &[u32]| {
        let sources: String = versions.iter().map(|version| format!("Source 3 {version};")).collect();
        read(&kernel(&sources, "")).functions[0].kernel.as_ref().unwrap().whole_groups
    };
    for versions in [&[102_000][..], &[0x1_0200], &[100_000, 102_000]] {
        assert!(has_whole_groups(versions), "{versions:?}");
    }
    for versions in [&[][..], &[0], &[200_000], &[0x2_0000], &[0x3_0000], &[200_000, 102_000]] {
        assert!(!has_whole_groups(versions), "{versions:?}");
    }
}

#[test]
fn a_non_semantic_instruction_may_have_any_type() {
    let body = "%a = ExtInst %void %notes 1 %i; %b = ExtInst %u32x3 %notes 2 %a";
    assert_eq!(values(r#"%notes = ExtInstImport "NonSemantic.Notes""#, body, "%u32=7"), [7]);
}

#[test]
fn a_fence_for_one_invocation_makes_no_lanes_meet() {
    let meets = |scope| {
        let module = read(&kernel("", &format!("MemoryBarrier %u32={scope} %u32=528")));
        module.functions[0].insts.iter().any(|inst| inst.op.is_wave_wide())
    };
    assert_eq!([3, 4].map(meets), [true, false]);
}
