//! What the stubs compute, beyond the library functions that they only name.

use proptest::prelude::*;
use wavesmith::Stub;
use wavesmith::exec::{Launch, interp};

use crate::{caller, from_buffer, parse, run, stub, to_buffer};

const EXECUTORS: [&str; 3] = ["interp", "gfx900", "sm_90"];

fn f(value: f32) -> u64 {
    value.to_bits().into()
}

fn d(value: f64) -> u64 {
    value.to_bits()
}

fn w(value: i32) -> u64 {
    u64::from(value as u32)
}

#[test]
fn stubs_give_their_values() {
    let table: &[(&str, &[u64], &[u64])] = &[
        ("__ocml_frexp_f32", &[f(-12.0)], &[f(-0.75), 4]),
        ("__nv_modf", &[d(-2.25)], &[d(-0.25), d(-2.0)]),
        ("__ocml_fract_f32", &[f(-2.25)], &[f(0.75), f(-3.0)]),
        ("__nv_remquof", &[f(-7.0), f(2.0)], &[f(1.0), w(-4)]),
        ("__nv_sincospi", &[d(0.5)], &[d(1.0), d(0.0)]),
        ("__ocml_frexp_2f16", &[0x4a00, 0x3400], &[0x3a00, 0x3800, w(-1) << 32 | 4]),
        ("__ocml_isinf_2f16", &[0x3c00, 0xfc00], &[0, 0xffff]),
        ("__ocml_fma_2f32", &[f(2.0), f(3.0), f(4.0), f(5.0), f(0.5), f(1.0)], &[f(8.5), f(16.0)]),
        ("__ocml_fpclassify_f64", &[1], &[3]),
        ("__nv_signbitd", &[d(-0.0)], &[1]),
        ("__nv_ilogbf", &[f(f32::NAN)], &[w(i32::MIN)]),
        ("__ocml_ilogb_f32", &[f(f32::NAN)], &[w(i32::MAX)]),
        ("__ocml_scalb_f32", &[f(3.0), f(-2.0)], &[f(0.75)]),
        ("__ocml_pred_f32", &[f(0.0)], &[0x8000_0001]),
        ("__nv_saturatef", &[f(1.5)], &[f(1.0)]),
        ("__nv_float2int_rd", &[f(-1.5)], &[w(-2)]),
        ("__nv_double2uint_rn", &[d(2.5)], &[2]),
        ("__nv_llroundf", &[f(-2.5)], &[-3_i64 as u64]),
        ("__nv_ull2float_rz", &[u64::MAX], &[0x5f7f_ffff]),
        ("__ocml_cvtrtn_f32_s32", &[w(-0x100_0001)], &[f(-16_777_218.0)]),
        ("__ocml_cvtrtp_f16_f32", &[f(1.0001)], &[0x3c01]),
        ("__ocml_cvtrtz_f16_f64", &[d(1e9)], &[0x7bff]),
        ("__ocml_div_rtp_f16", &[0x3c00, 0x4200], &[0x3556]),
        ("__nv_dmul_rz", &[d(1e300), d(-1e300)], &[d(f64::MIN)]),
        ("__nv_dmul_ru", &[d(1e-300), d(1e-300)], &[1]),
        ("__nv_ddiv_rd", &[d(1e-300), d(-1e300)], &[1 << 63 | 1]),
        ("__nv_drcp_rz", &[d(0.0)], &[d(f64::INFINITY)]),
        ("__nv_dsqrt_rd", &[d(2.0)], &[d(std::f64::consts::SQRT_2) - 1]),
        ("__nv_hiloint2double", &[0x4000_0000, 1], &[d(2.0) + 1]),
        ("__nv_double2hiint", &[d(2.0)], &[0x4000_0000]),
        ("__nv_half2float", &[0xc000], &[f(-2.0)]),
        ("__nv_clzll", &[0], &[64]),
        ("__ockl_clz_u16", &[1], &[15]),
        ("__nv_ffsll", &[1 << 40], &[41]),
        ("__nv_ffs", &[0], &[0]),
        ("__nv_mul24", &[0x1ff_ffff, 3], &[w(-3)]),
        ("__ockl_sadd_u32", &[1, w(-1), 1], &[w(-1)]),
        ("__nv_rhadd", &[w(i32::MAX), w(i32::MAX - 1)], &[w(i32::MAX)]),
        ("__nv_byte_perm", &[0x8382_8180, 0x8786_8584, 0x70f1], &[0x8780_8781]),
        ("__ockl_wfany_i32", &[2], &[1]),
        ("__ockl_wfall_i32", &[0], &[0]),
    ];
    for ((name, operands, expected), executor) in table.iter().flat_map(|case| EXECUTORS.map(|on| (case, on))) {
        let found = run(&caller(stub(name)), executor, &[operands.to_vec()]);
        assert_eq!(&found[0][..expected.len()], *expected, "{name} on {executor}");
    }
}

#[test]
fn the_id_functions_describe_the_launch() {
    let launch = Launch { grid: [1, 2, 1], dimensions: 2, ..Launch::linear(1, 3) };
    for (name, axis, expected) in [
        ("get_local_id", 0, [0, 1, 2]),
        ("get_local_id", 3, [0; 3]),
        ("get_local_size", 0, [3; 3]),
        ("get_local_size", 7, [1; 3]),
        ("get_num_groups", 1, [2; 3]),
        ("get_global_size", 0, [3; 3]),
        ("get_global_linear_id", 0, [3, 4, 5]),
        ("get_work_dim", 0, [2; 3]),
        ("activelane_u32", 0, [0, 1, 2]),
    ] {
        // The second workgroup runs last, on the first one's cells, so the axis must not come from there.
        let source =
            caller(stub(&format!("__ockl_{name}"))).replace("load i32 %cells, offset 0", &format!("copy i32 {axis}"));
        let module = wavesmith::Context::default().resolve(parse(&source), &Default::default()).unwrap();
        let mut buffer = to_buffer(&[vec![], vec![], vec![]]);
        interp::run(&module, None, &launch, &mut buffer).unwrap();
        assert_eq!(from_buffer(buffer).iter().map(|cells| cells[0]).collect::<Vec<_>>(), expected, "{name}");
    }
}

/// Compares `a * b` with `c`, for finite and positive numbers.
fn compare_product(a: f64, b: f64, c: f64) -> std::cmp::Ordering {
    let parts = |x: f64| {
        let (field, fraction) = ((x.to_bits() >> 52) as i32, u128::from(x.to_bits() << 12 >> 12));
        (fraction | u128::from(field > 0) << 52, field.max(1) - 1075)
    };
    let normal = |(digits, exponent): (u128, i32)| match digits {
        0 => (i32::MIN, 0),
        _ => (exponent - digits.leading_zeros() as i32, digits << digits.leading_zeros()),
    };
    normal((parts(a).0 * parts(b).0, parts(a).1 + parts(b).1)).cmp(&normal(parts(c)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    /// The result is the greatest number that is not above the true one, so the next is above it.
    #[test]
    fn doubles_round_down(items in prop::collection::vec(prop::collection::vec(1..d(f64::INFINITY), 2), 64)) {
        type IsAtMost = fn(f64, f64, f64) -> bool;
        let cases: [(&str, IsAtMost); 3] = [
            ("__nv_dmul_rd", |a, b, x| compare_product(a, b, x).is_ge()),
            ("__ocml_div_rtn_f64", |a, b, x| compare_product(x, b, a).is_le()),
            ("__nv_dsqrt_rz", |a, _, x| compare_product(x, x, a).is_le()),
        ];
        for (name, is_at_most) in cases {
            for (operands, results) in items.iter().zip(run(&caller(stub(name)), "gfx900", &items)) {
                let [a, b, x] = [operands[0], operands[1], results[0]].map(f64::from_bits);
                prop_assert!(is_at_most(a, b, x) && (x == f64::MAX || !is_at_most(a, b, x.next_up())), "{name}({a}, {b})");
            }
        }
    }
}

#[test]
fn a_sample_of_the_stubs_compiles_for_both_vendors() {
    for stub in Stub::all().filter(|stub| stub.is_built_in()).step_by(23) {
        for target in ["gfx900", "sm_90"] {
            let options = crate::options(target, wavesmith::Math::Builtin);
            let compiled = wavesmith::Context::default().compile(parse(&caller(stub)), &options);
            let refusal = (stub.to_string() == "__ockl_get_work_dim" && target == "sm_90")
                .then_some("an NVIDIA launch has no number of dimensions to read");
            assert_eq!(compiled.err().map(|error| error.to_string()).as_deref(), refusal, "{stub} for {target}");
        }
    }
}
