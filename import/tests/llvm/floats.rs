//! The float operations that the reader spells out.

use crate::{kernel, read, run, run_on, words};

fn double(code: &str) -> f64 {
    let result = run(&format!("%r = {code}\nstore double %r, ptr addrspace(1) %p"), "", &[0; 2]);
    f64::from_bits(u64::from(result[1]) << 32 | u64::from(result[0]))
}

#[test]
fn remainders_are_exact() {
    let sizes = [0.0, 1e-45, 3e-40, 0.1, 1.0, 1.5, 7.0, 1e20, f32::MAX, f32::INFINITY];
    let edges: Vec<f32> = sizes.into_iter().flat_map(|size| [size, -size]).collect();
    let cases: Vec<_> =
        edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).chain([(1.0, f32::NAN)]).collect();
    let body = "%id = call i32 @llvm.amdgcn.workitem.id.x()
        %at.a = getelementptr [2 x float], ptr addrspace(1) %p, i32 %id
        %at.b = getelementptr float, ptr addrspace(1) %at.a, i32 1
        %a = load float, ptr addrspace(1) %at.a
        %b = load float, ptr addrspace(1) %at.b
        %r = frem contract float %a, %b
        %is.nan = fcmp uno float %r, 0.0
        %plain = select i1 %is.nan, float 9.0, float %r
        store float %plain, ptr addrspace(1) %at.a";
    let buffer = cases.iter().flat_map(|&(a, b)| [a, b]).flat_map(f32::to_le_bytes).collect();
    let results = words(&run_on(&read(&kernel(body, "")), cases.len() as u32, buffer));
    for (&(a, b), &result) in cases.iter().zip(results.iter().step_by(2)) {
        assert_eq!(result, if (a % b).is_nan() { 9.0 } else { a % b }.to_bits(), "{a} % {b}");
    }
    assert_eq!(double("frem double -1.0e300, 0.1"), -1e300 % 0.1);
}

#[test]
fn sines() {
    let close = |code: &str, expected: f64, bound: f64| {
        let (ty, _) = code.split_once(' ').unwrap();
        let body = format!("%s = call {code}\n%r = fpext {ty} %s to double\nstore double %r, ptr addrspace(1) %p");
        let found = run_on(&read(&kernel(&body, "")), 1, vec![0; 8]);
        assert!((f64::from_le_bytes(found.try_into().unwrap()) - expected).abs() < bound, "{code}");
    };
    close("float @llvm.sin.f32(float 2.0)", 2_f64.sin(), 1e-6);
    close("float @llvm.sin.f32(float 1.0e10)", 1e10_f64.sin(), 1e-7);
    close("float @llvm.atan2.f32(float 1.0, float -2.0)", 1_f64.atan2(-2.0), 1e-6);
    close("half @llvm.cos.f16(half 2.0)", 2_f64.cos(), 1e-3);
    close("float @llvm.amdgcn.sin.f32(float 3.625)", -(0.5_f64.sqrt()), 1e-6);
    close("float @llvm.amdgcn.cos.f32(float -0.5)", -1.0, 1e-6);
}

#[test]
fn whole_powers() {
    let power = |exponent: i32| double(&format!("call double @llvm.powi.f64.i32(double -2.0, i32 {exponent})"));
    assert_eq!([0, 1, 6, -3].map(power), [1.0, -2.0, 64.0, -0.125]);
    let body = "%n = load i32, ptr addrspace(1) %p
        %r = call float @llvm.powi.f32.i32(float -2.0, i32 %n)
        store float %r, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[-3_i32 as u32]), [(-0.125_f32).to_bits()]);
}

#[test]
fn two_results_of_one_call() {
    let body = "%both = call {float, float} @llvm.modf.f32(float -2.75)
        store {float, float} %both, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[0, 0]), [-0.75, -2.0].map(f32::to_bits));
}

#[test]
fn the_median_of_halves() {
    let body =
        "%r = call half @llvm.amdgcn.fmed3.f16(half 3.0, half -1.0, half 1.0)\nstore half %r, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[0]), [0x3c00]);
}

/// The expected bits are those that LLVM's optimiser folds each call to.
#[test]
fn segments_of_two_over_pi() {
    let cases = [
        ("double 1.0, i32 0", 0x3fe4_5f30_6dc9_c882_u64),
        ("double -1.0e22, i32 1", 0x3b43_abe8_fa9a_6ee0_u64),
        ("double 1.0e150, i32 2", 0x1d57_df90_4e64_7588_u64),
        ("double 1.0e284, i32 0", 0x84ba7a31fb34f2e_u64),
        ("double 1.7e308, i32 2", 0x4b2ea6bfb5fb11f_u64),
        ("double 1.0, i32 31", 0x0000_0000_0000_0000_u64),
    ];
    for (arguments, expected) in cases {
        let found = double(&format!("call double @llvm.amdgcn.trig.preop.f64({arguments})"));
        assert_eq!(found.to_bits(), expected, "{arguments}");
    }
}
