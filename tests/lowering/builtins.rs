//! OpenCL's built-in functions. `tests/peers` compares all of them with piglit's values and with ROCm's library.

use wavesmith::exec::{Argument, Launch, amd, interp};
use wavesmith::{Context, OptLevel};

use crate::{check, kernel, options, run_words};

fn unary([from, to]: [&str; 2], name: &str, cases: &[(u128, u128)]) {
    let rest = format!("declare {to} @{name}({from})");
    check([from, to], &format!("%r = call {to} @{name}({from} %a)"), &rest, cases.iter().map(|&(a, r)| ([a, 0, 0], r)));
}

fn floats<const N: usize>(lanes: [f32; N]) -> u128 {
    lanes.iter().rfold(0, |bits, lane| bits << 32 | u128::from(lane.to_bits()))
}

#[test]
fn the_mangled_name_gives_the_signedness() {
    unary(["i32", "i8"], "_Z17convert_uchar_sati", &[(0xffff_ffff, 0), (256, 255)]);
    unary(["i32", "i8"], "_Z17convert_uchar_satj", &[(0xffff_ffff, 255), (7, 7)]);
    unary(["<2 x i8>"; 2], "_Z3absDv2_c", &[(0x80fe, 0x8002)]);
    unary(["<2 x i8>"; 2], "_Z3absDv2_h", &[(0x80fe, 0x80fe)]);
}

#[test]
fn conversions_round_as_named() {
    unary(["float", "i32"], "_Z11convert_intf", &[(floats([-1.5]), 0xffff_ffff)]);
    unary(["float", "i32"], "_Z15convert_int_rtef", &[(floats([2.5]), 2), (floats([3.5]), 4)]);
    unary(["i64", "float"], "_Z17convert_float_rtzl", &[(i64::MAX as u128, 0x5eff_ffff), (1 << 63, 0xdf00_0000)]);
    unary(["i32", "half"], "_Z16convert_half_rtni", &[(70_000, 0x7bff), (0xffff_f7ff, 0xe801)]);
}

#[test]
fn lengths_neither_overflow_nor_vanish() {
    let cases =
        [1.0, 2_f32.powi(120), f32::from_bits(1)].map(|unit| (floats([3.0 * unit, -4.0 * unit]), floats([5.0 * unit])));
    unary(["<2 x float>", "float"], "_Z6lengthDv2_f", &cases);
    let cases = [[[0.0, -0.0]; 2], [[f32::NEG_INFINITY, 1e30], [-1.0, 0.0]]].map(|pair| pair.map(floats).into());
    unary(["<2 x float>"; 2], "_Z9normalizeDv2_f", &cases);
}

#[test]
fn large_operands_cost_no_accuracy() {
    let (large, small) = (2_f32.powi(127), 1.2345678 * 2_f32.powi(-45));
    let code = "%r = call float @_Z11half_divideff(float %a, float %b)";
    let cases = [([large, large, 0.0].map(|it| floats([it])), floats([1.0]))];
    check(["float"; 2], code, "declare float @_Z11half_divideff(float, float)", cases);
    let cases = [51, 63].map(|power| (floats([2_f32.powi(power), small]), floats([1.0, small / 2_f32.powi(power)])));
    unary(["<2 x float>"; 2], "_Z9normalizeDv2_f", &cases);
}

#[test]
fn truth_is_one_in_a_scalar_and_all_ones_in_a_vector() {
    unary(["double", "i32"], "_Z5isinfd", &[(0x7ff << 52, 1), (0, 0)]);
    unary(["<2 x half>", "<2 x i16>"], "_Z7signbitDv2_Dh", &[(0x8000_0001, 0xffff_0000)]);
}

#[test]
fn a_workgroup_copies_together() {
    let rest = "@tile = addrspace(3) global [5 x i32] undef
        declare ptr @_Z29async_work_group_strided_copyPU3AS3iPU3AS1Kimm9ocl_event(ptr addrspace(3), ptr addrspace(1), i64, i64, ptr)
        declare ptr @_Z21async_work_group_copyPU3AS1iPU3AS3Kim9ocl_event(ptr addrspace(1), ptr addrspace(3), i64, ptr)
        declare void @_Z17wait_group_eventsiP9ocl_event(i32, ptr)";
    let body = "%in = call ptr @_Z29async_work_group_strided_copyPU3AS3iPU3AS1Kimm9ocl_event(ptr addrspace(3) @tile, ptr addrspace(1) %p, i64 5, i64 2, ptr null)
        call void @_Z17wait_group_eventsiP9ocl_event(i32 1, ptr null)
        %out = call ptr @_Z21async_work_group_copyPU3AS1iPU3AS3Kim9ocl_event(ptr addrspace(1) %p, ptr addrspace(3) @tile, i64 5, ptr null)";
    let words = run_words(&kernel(body, rest), &Launch::linear(1, 2), &[0, 1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(words, [0, 2, 4, 6, 8, 5, 6, 7, 8]);
}

#[test]
fn global_ids_start_at_the_offset_and_any_axis_may_be_asked_for() {
    let body = "%r = call i64 @_Z13get_global_idj(i32 %id)
        %out = getelementptr i8, ptr addrspace(1) %p, i32 %id
        %low = trunc i64 %r to i8
        store i8 %low, ptr addrspace(1) %out";
    let module = kernel(body, "declare i64 @_Z13get_global_idj(i32)");
    let launch = Launch { global_offset: [10, 20, 30], dimensions: 3, ..Launch::linear(1, 4) };
    let (mut interpreted, mut emulated) = ([Argument::Buffer(vec![9; 4])], [Argument::Buffer(vec![9; 4])]);
    interp::run(&module, None, &launch, &mut interpreted).unwrap();
    let compiled = Context::default().compile(module, &options("gfx900", OptLevel::O2)).unwrap();
    amd::run(&compiled.object().unwrap(), None, &launch, &mut emulated).unwrap();
    assert_eq!([interpreted, emulated], [(); 2].map(|()| [Argument::Buffer(vec![10, 20, 30, 0])]));
}
