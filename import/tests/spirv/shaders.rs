//! Vulkan compute shaders.

use wavesmith_exec::{Argument, Launch};
use wavesmith_import::spirv::{self, Binding};
use wavesmith_ir::{ArgumentKind, Flags, Op, Space};

use crate::{assemble, bytes, launch, read, shader};

fn run(text: &str, wave_size: u32, others: &[Argument]) -> Vec<u32> {
    launch(&read(text), &Launch { wave_size, ..Launch::linear(1, 96) }, &[0; 96], others)
}

fn each(value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..96).map(value).collect()
}

pub fn resources_sample() -> String {
    let rest = r#"Decorate %later DescriptorSet 1; Decorate %later Binding 0; Decorate %unused Binding 6; Name %unused "u"
        Decorate %unused Restrict; %blocks = TypeArray %block %u32=2
        %later = Variable %StorageBuffer*blocks StorageBuffer; %unused = Variable %StorageBuffer*block StorageBuffer
        MemberDecorate %pushed 0 Offset 4; MemberDecorate %pushed 1 Offset 8; MemberDecorate %pushed 2 Offset 16
        %pushed = TypeStruct %u32 %PhysicalStorageBuffer*u32 %u32x3; %constants = Variable %PushConstant*pushed PushConstant
        %calls = Variable %Private*u32 Private %u32=1000
        %length = Function %u32 0 %signature; %which = FunctionParameter %u32; %start = Label
        %old = Load %u32 %calls; %new = IAdd %u32 %old %old; Store %calls %new
        %one = AccessChain %StorageBuffer*block %later %which; %count = ArrayLength %u32 %one 0; ReturnValue %count
        FunctionEnd"#;
    let body = "%odd = BitwiseAnd %u32 %i %u32=1; %a = FunctionCall %u32 %length %odd; %b = Load %u32 %calls
        %whole = Load %pushed %constants; %c = CompositeExtract %u32 %whole 2 2
        %reference = CompositeExtract %PhysicalStorageBuffer*u32 %whole 1; %d = Load %u32 %reference 2 4
        %ab = IAdd %u32 %a %b; %cd = IMul %u32 %c %d; %sum = IAdd %u32 %ab %cd; Store %own %sum";
    shader(rest, body)
}

#[test]
fn buffers_come_in_order_then_push_constants_then_sizes() {
    let (module, bindings) = spirv::read_specialized(&assemble(&resources_sample()), &[]).unwrap();
    let bindings = bindings.unwrap();
    let places = [(0, 5, 0), (0, 6, 0), (1, 0, 0), (1, 0, 1)];
    assert_eq!(bindings.buffers, places.map(|(set, binding, element)| Binding { set, binding, element }));
    assert_eq!(
        (bindings.references, bindings.push_constants, bindings.sized),
        (vec![8], vec![4..8, 16..28], vec![2, 3])
    );
    let arguments = &module.functions[1].kernel.as_ref().unwrap().arguments;
    assert_eq!((arguments[1].name.as_str(), arguments[1].kind), ("u", ArgumentKind::Buffer { no_alias: true }));

    let mut others = vec![Argument::Null, Argument::Null, Argument::Null, Argument::Buffer(bytes(&[10]))];
    others.extend([&[0, 0, 0, 0, 0, 0, 3][..], &[14, 0], &[20, 0]].map(|words| Argument::Bytes(bytes(words))));
    assert_eq!(run(&resources_sample(), 64, &others), each(|i| 2030 + [3, 5][i as usize % 2]));
}

pub fn layout_sample() -> String {
    let rest = "%matrix = TypeMatrix %f32x3 2; Decorate %list ArrayStride 64; %list = TypeArray %matrix %u32=2
        MemberDecorate %uniform 0 Offset 16; MemberDecorate %uniform 0 RowMajor; MemberDecorate %uniform 0 MatrixStride 16
        MemberDecorate %uniform 1 Offset 144; MemberDecorate %uniform 1 MatrixStride 32; Decorate %uniform Block
        %uniform = TypeStruct %list %matrix; Decorate %in Binding 9; %in = Variable %Uniform*uniform Uniform";
    let body = "%odd = BitwiseAnd %u32 %i %u32=1; %third = UMod %u32 %i %u32=3
        %at = AccessChain %Uniform*f32x3 %in %u32=0 %u32=1 %odd; %column = Load %f32x3 %at
        %other = AccessChain %Uniform*matrix %in %u32=1; %plain = Load %matrix %other
        %product = VectorTimesMatrix %f32x2 %column %plain; %a = CompositeExtract %f32 %product 1
        %cell = AccessChain %Uniform*f32 %at %third; %b = Load %f32 %cell
        %sum = FAdd %f32 %a %b; %result = ConvertFToU %u32 %sum; Store %own %result";
    shader(rest, body)
}

#[test]
fn matrices_lie_as_their_members_say() {
    // Each float holds its own offset.
    let offsets = Argument::Buffer((0..52).flat_map(|index| (4.0 * index as f32).to_le_bytes()).collect());
    let cell = |row, column| 80 + 16 * row + 4 * column;
    let expected = each(|i| (0..3).map(|row| cell(row, i % 2) * (176 + 4 * row)).sum::<u32>() + cell(i % 3, i % 2));
    assert_eq!(run(&layout_sample(), 64, &[offsets]), expected);
}

pub fn constants_sample() -> String {
    let rest = r#"Decorate %width SpecId 0; Decorate %negates SpecId 4; Name %negates "NEGATES"
        %width = SpecConstant %u32 2; %negates = SpecConstantFalse %bool; Decorate %size BuiltIn WorkgroupSize
        %size = SpecConstantComposite %u32x3 %width %u32=1 %u32=1; %first = SpecConstantOp %u32 CompositeExtract %size 0
        %length = SpecConstantOp %u32 IMul %first %u32=3; %minus = SpecConstantOp %u32 SNegate %length
        %chosen = SpecConstantOp %u32 Select %negates %minus %length; %cells = TypeArray %u32 %length
        %zeros = ConstantNull %cells; %tile = Variable %Workgroup*cells Workgroup %zeros"#;
    let body = "%index = IMul %u32 %i %u32=3; %cell = AccessChain %Workgroup*u32 %tile %index; %zero = Load %u32 %cell
        %sum = IAdd %u32 %zero %chosen; Store %own %sum";
    shader(rest, body)
}

#[test]
fn a_float_constant_takes_no_number_beyond_its_range() {
    let body = "%bits = Bitcast %u32 %scale; Store %own %bits";
    let binary = assemble(&shader("Decorate %scale SpecId 0; %scale = SpecConstant %f32 0", body));
    let fits = |given: &str| spirv::read_specialized(&binary, &[given.parse().unwrap()]).is_ok();
    assert_eq!(["0=3e38", "0=-inf", "0=4e38", "0=-1e300"].map(fits), [true, true, false, false]);
}

#[test]
fn specialisation_reaches_sizes_and_operations() {
    let specialize = |given: &[&str]| {
        let given: Vec<_> = given.iter().map(|text| text.parse().unwrap()).collect();
        spirv::read_specialized(&assemble(&constants_sample()), &given).map(|it| it.0).map_err(|it| it.to_string())
    };
    assert_eq!(launch(&specialize(&[]).unwrap(), &Launch::linear(1, 2), &[0; 2], &[]), [6; 2]);
    let module = specialize(&["0=0x5", "NEGATES=true"]).unwrap();
    assert_eq!(launch(&module, &Launch::linear(1, 5), &[0; 5], &[]), [-15_i32 as u32; 5]);
    assert_eq!(module.globals[0].size, 60);
    assert!(specialize(&["1=1"]).unwrap_err().ends_with("constant `1`; it has 0, 4 (`NEGATES`)"));
    for misfit in ["0=0.5", "0=4294967296", "0=true", "4=2"] {
        assert!(specialize(&[misfit]).unwrap_err().contains("does not fit"), "{misfit}");
    }
    assert!(["0", "=1", "0=", "0=x"].iter().all(|text| text.parse::<spirv::Specialization>().is_err()));
}

pub fn subgroup_sample() -> String {
    let body = "%key = UMod %u32 %i %u32=5; Branch %head
        %head = Label; LoopMerge %after %latch 0; Branch %test
        %test = Label; %leader = GroupNonUniformBroadcastFirst %u32 %u32=3 %key; %leaves = IEqual %bool %key %leader
        BranchConditional %leaves %breaks %latch
        %breaks = Label; %earlier = GroupNonUniformIAdd %u32 %u32=3 ExclusiveScan %i
        %most = GroupNonUniformUMax %u32 %u32=3 ClusteredReduce %i %u32=16; %a = IAdd %u32 %earlier %most; Branch %after
        %latch = Label; Branch %head
        %after = Label; %turned = GroupNonUniformRotateKHR %u32 %u32=3 %i %u32=3 %u32=8
        %b = IMul %u32 %turned %u32=10000; %sum = IAdd %u32 %a %b; Store %own %sum";
    shader("", body)
}

#[test]
fn lanes_that_break_together_scan_together() {
    for lanes in [32, 64] {
        let expected = each(|i| {
            let peers = (0..96).filter(|other| other % 5 == i % 5 && other / lanes == i / lanes);
            let most = peers.clone().filter(|other| other / 16 == i / 16).max().unwrap();
            peers.filter(|&other| other < i).sum::<u32>() + most + 10_000 * (i / 8 * 8 + (i + 3) % 8)
        });
        assert_eq!(run(&subgroup_sample(), lanes, &[]), expected);
    }
}

pub fn table_sample(write: &str) -> String {
    let squares: String = (0..12).map(|n| format!("%u32={} ", n * n)).collect();
    let rest = format!("%list = TypeArray %u32 %u32=12; %squares = ConstantComposite %list {squares}");
    let body = format!(
        "%copy = Variable %Function*list Function; Store %copy %squares; %index = UMod %u32 %i %u32=12
        %cell = AccessChain %Function*u32 %copy %index; {write}; %square = Load %u32 %cell; Store %own %square"
    );
    shader(&rest, &body)
}

#[test]
fn an_array_that_only_holds_a_constant_lies_in_constant_memory() {
    let module = read(&table_sample(""));
    assert_eq!((module.globals[0].space, module.functions[0].slots.len()), (Space::Constant, 0));
    assert_eq!(run(&table_sample(""), 64, &[]), each(|i| (i % 12).pow(2)));
    assert_eq!(run(&table_sample("Store %cell %i"), 64, &[]), each(|i| i));
    assert_eq!(run(&table_sample("%alias = CopyObject %Function*u32 %cell; Store %alias %i"), 64, &[]), each(|i| i));
}

pub fn functions_sample() -> String {
    let body = "%flags = Variable %Function*boolx2 Function; %small = ULessThan %bool %i %u32=40
        %pair = CompositeConstruct %boolx2 %small %small; Store %flags %pair
        %flag = AccessChain %Function*bool %flags %u32=1; %large = LogicalNot %bool %small; Store %flag %large
        %both = Load %boolx2 %flags; %ones = CompositeConstruct %f32x2 %f32=1 %f32=1
        %others = CompositeConstruct %f32x2 %f32=-3 %f32=0.5; %chosen = Select %f32x2 %both %ones %others
        %unit = ExtInst %f32x2 %std Reflect %chosen %ones; %half = VectorTimesScalar %f32x2 %unit %f32=-0.5
        %packed = ExtInst %u32 %std PackHalf2x16 %half; %top = ExtInst %u32 %std FindUMsb %i
        %result = BitFieldInsert %u32 %packed %top %u32=0 %u32=4; Store %own %result";
    shader("", body)
}

#[test]
fn booleans_in_memory_and_glsl_functions() {
    // As halves: 1 and 1.25, or -0.5 and -2.5.
    let packed = |i| if i < 40 { 0x3d00_3c00 } else { 0xc100_b800 };
    assert_eq!(run(&functions_sample(), 64, &[]), each(|i| packed(i) | i.checked_ilog2().unwrap_or(15)));
}

#[test]
fn the_only_memory_operands_of_a_copy_hold_for_its_source_too() {
    let (visible, available) = (0x30, 0x28);
    for (operands, is_volatile) in [
        (format!("{visible} %u32=1"), true),
        (format!("0 {visible} %u32=1"), true),
        (format!("{available} %u32=1 0"), false),
        ("2 4".to_owned(), false),
    ] {
        let body = format!("CopyMemory %copy %own {operands}");
        let module = read(&shader("%copy = Variable %Workgroup*u32 Workgroup", &body));
        let loads = module.functions[0].insts.iter().filter(|inst| matches!(inst.op, Op::Load(..)));
        assert!(loads.map(|load| load.flags.contains(Flags::VOLATILE)).eq([is_volatile]), "{operands}");
    }
}
