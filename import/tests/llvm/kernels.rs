//! Kernels' parameters and attributes, and what is left out of a module.

use wavesmith_exec::{Argument, Launch, interp};
use wavesmith_ir::{ArgumentKind, Kernel, text};

use crate::{bytes, kernel, read};

pub const SAMPLE: &str = include_str!("sample.ll");

fn kernel_of(text: &str) -> Kernel {
    read(text).functions.swap_remove(0).kernel.unwrap()
}

#[test]
fn hidden_arguments_of_version_4_start_with_the_global_offsets() {
    let body = "%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        %first = load i32, ptr addrspace(4) %hidden
        store i32 %first, ptr addrspace(1) %p";
    let flags = |version: u32| {
        format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}}}")
    };
    assert_eq!(crate::run(body, &flags(400), &[9]), [0]);
    assert_eq!(crate::run(body, &flags(500), &[9]), [1], "the number of workgroups");
}

#[test]
fn parameters_become_arguments() {
    let kernel = kernel_of(
        r#"define amdgpu_kernel void @k(i1 zeroext %flag, half %"h\C3\A9", <3 x float> %0, { i8, i64 } %1,
             ptr addrspace(4) byref([3 x i16]) align 32 %2, ptr addrspace(4) byref(<3 x i16>) %3,
             ptr addrspace(1) noalias captures(none) %4, ptr addrspace(4) %5, ptr addrspace(3) align 16 %6) { ret void }"#,
    );
    let expected = [
        ArgumentKind::Scalar,
        ArgumentKind::Scalar,
        ArgumentKind::Bytes { size: 16, align: 16 },
        ArgumentKind::Bytes { size: 16, align: 8 },
        ArgumentKind::Bytes { size: 6, align: 32 },
        ArgumentKind::Bytes { size: 8, align: 8 },
        ArgumentKind::Buffer { no_alias: true },
        ArgumentKind::Buffer { no_alias: false },
        ArgumentKind::Shared { align: 16 },
    ];
    assert_eq!(kernel.arguments.iter().map(|argument| argument.kind).collect::<Vec<_>>(), expected);
    assert_eq!(kernel.arguments[..3].iter().map(|argument| &argument.name).collect::<Vec<_>>(), ["flag", "hé", ""]);
    assert_eq!((kernel.group_size, kernel.max_group_size, kernel.whole_groups), (None, 1024, false));
}

#[test]
fn the_sample_has_its_attributes_and_its_values() {
    let kernel = kernel_of(SAMPLE);
    assert_eq!((kernel.group_size, kernel.max_group_size, kernel.whole_groups), (Some([2, 1, 1]), 64, true));
    assert_eq!(kernel.arguments.iter().map(|argument| &argument.name).collect::<Vec<_>>(), ["out", "pair", "scale"]);

    let by_value = |words: &[u32]| Argument::Bytes(bytes(words));
    let mut arguments = [Argument::Buffer(bytes(&[0; 3])), by_value(&[3, 2.0_f32.to_bits()]), by_value(&[10, 100])];
    interp::run(&read(SAMPLE), None, &Launch::linear(1, 2), &mut arguments).unwrap();
    assert_eq!(arguments[0], Argument::Buffer(bytes(&[1400, 140, 2])));
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let expected = text::print(&read(SAMPLE));
    let variants = [
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace('\n', "\r"),
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.replace("  ", "\t").replace(", ", " ,\t"),
        SAMPLE.replace('\n', "  \n\n    "),
        SAMPLE.replace('\n', " ; é } \" {\n"),
        SAMPLE.replace(", ", ",\n"),
        SAMPLE.trim_end().to_owned(),
    ];
    for variant in variants {
        assert_eq!(text::print(&read(&variant)), expected, "{variant}");
    }
}

#[test]
fn only_what_kernels_reach_is_read() {
    let rest = r#"define void @unused(ptr %generic) { call void asm "}", ""() ret void }
        define void @used() { ret void }
        define amdgpu_kernel void @"second kernel"() { call void @used() ret void }"#;
    let module = read(&kernel("call void @used()", rest));
    assert_eq!(
        module.functions.iter().map(|function| &function.name).collect::<Vec<_>>(),
        ["k", "second kernel", "used"]
    );
}

#[test]
fn the_processor_gives_the_wave_size_unless_a_feature_does() {
    let lanes = |attributes: &str| {
        let body = "call i64 @llvm.amdgcn.ballot.i64(i1 true)\nret void";
        kernel_of(&format!("define amdgpu_kernel void @k() {attributes} {{\n{body}\n}}")).wave_size
    };
    assert_eq!(lanes(r#""target-cpu"="gfx90a""#), Some(64));
    assert_eq!(lanes(r#""target-cpu"="gfx1100""#), Some(32));
    assert_eq!(lanes(r#""target-features"="+dpp,+wavefrontsize64" "target-cpu"="gfx1100""#), Some(64));
}

#[test]
fn each_kernel_has_its_own_wave_size() {
    let define = |name, lanes| {
        let body = "call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\nret void";
        format!("define amdgpu_kernel void @{name}() \"target-features\"=\"+wavefrontsize{lanes}\" {{\n{body}\n}}\n")
    };
    let kernels = read(&(define("a", 64) + &define("b", 32))).functions.into_iter().filter_map(|it| it.kernel);
    assert_eq!(kernels.map(|kernel| kernel.wave_size).collect::<Vec<_>>(), [Some(64), Some(32)]);
}

#[test]
fn without_a_processor_the_intrinsics_give_the_wave_size() {
    let lanes = |body: &str| kernel_of(&crate::kernel(body, "")).wave_size;
    let across = "call i32 @llvm.amdgcn.permlanex16.i32(i32 0, i32 0, i32 0, i32 0, i1 0, i1 0)";
    assert_eq!(lanes("call i32 @llvm.amdgcn.ballot.i32(i1 true)"), Some(32));
    assert_eq!(lanes(across), Some(32));
    assert_eq!(lanes(&format!("{across}\ncall i32 @llvm.amdgcn.permlane64.i32(i32 0)")), Some(64));
    assert_eq!(lanes("call i32 @llvm.amdgcn.ds.bpermute(i32 0, i32 0)"), None);
}

#[test]
fn the_triple_overrules_annotations() {
    let rest = "target triple = \"amdgcn-amd-amdhsa\"\n!nvvm.annotations = !{}";
    assert_eq!(crate::run("store ptr addrspace(3) null, ptr addrspace(1) %p", rest, &[7, 7]), [0, 7]);
}

#[test]
fn rarer_spellings() {
    let rest = "define dllexport preserve_mostcc void @f(ptr addrspace(1) align(4) allocptr %p) {
          store i32 3, ptr addrspace(1) %p
          ret void
        }
        ^0 = module: (path: \"k.o\", hash: (0, 0, 0, 0, 0))
        ^1 = blockcount: 0";
    assert_eq!(crate::run("call preserve_mostcc void @f(ptr addrspace(1) %p)", rest, &[0]), [3]);
}
