//! Long integers, `bfloat` and denormal modes. The host's arithmetic is the witness.

use crate::check;

const MIXED: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834;
/// The last three lie at and beside a tie between two `f32`.
const LONG: [u128; 12] = [
    0,
    1,
    10,
    1 << 63,
    1 << 64,
    MIXED >> 40,
    MIXED,
    1 << 127,
    !0,
    0x100_0001 << 90,
    (0x100_0001 << 90) + 1,
    0x100_0003 << 50,
];

fn pairs() -> impl Iterator<Item = (u128, u128)> {
    LONG[..9].iter().flat_map(|&a| LONG[..9].iter().map(move |&b| (a, b)))
}

fn binary(code: &str, expected: impl Fn(u128, u128) -> Option<u128>) {
    check(["i128"; 2], code, "", pairs().filter_map(|(a, b)| Some(([a, b, 0], expected(a, b)?))));
}

#[test]
fn long_division() {
    binary("%r = udiv i128 %a, %b", u128::checked_div);
    binary("%r = urem i128 %a, %b", u128::checked_rem);
    binary("%r = sdiv i128 %a, %b", |a, b| (a as i128).checked_div(b as i128).map(i128::cast_unsigned));
    binary("%r = srem i128 %a, %b", |a, b| (a as i128).checked_rem(b as i128).map(i128::cast_unsigned));
}

#[test]
fn long_integers_to_floats() {
    let convert = |op, to, expected: fn(u128) -> u128| {
        let cases = LONG.into_iter().flat_map(|a| [a, a.wrapping_neg()]).map(|a| ([a, 0, 0], expected(a)));
        check(["i128", to], &format!("%r = {op} i128 %a to {to}"), "", cases);
    };
    convert("uitofp", "float", |a| (a as f32).to_bits().into());
    convert("sitofp", "float", |a| (a as i128 as f32).to_bits().into());
    convert("sitofp", "double", |a| (a as i128 as f64).to_bits().into());
}

#[test]
fn floats_to_long_integers() {
    let sizes =
        [0.0, 0.9, 1.5, 8_388_608.0, 1.234_567_890_123e19, 9.87e30, 1.7e38, 3e38, 1e300, f64::INFINITY, f64::NAN];
    let convert = |code: &str, to, limit: f64, expected: fn(f64) -> u128| {
        let values =
            sizes.into_iter().flat_map(|size| [size, -size]).filter(|value| limit.is_nan() || value.abs() < limit);
        check(["double", to], code, "", values.map(|a| ([a.to_bits().into(), 0, 0], expected(a))));
    };
    convert("%r = fptosi double %a to i128", "i128", 1e38, |a| a as i128 as u128);
    convert("%r = call i128 @llvm.fptosi.sat.i128.f64(double %a)", "i128", f64::NAN, |a| a as i128 as u128);
    convert("%r = call i128 @llvm.fptoui.sat.i128.f64(double %a)", "i128", f64::NAN, |a| a as u128);
    convert("%r = call i24 @llvm.fptosi.sat.i24.f64(double %a)", "i24", f64::NAN, |a| {
        (a as i32).clamp(-1 << 23, (1 << 23) - 1) as u128 & 0xff_ffff
    });
}

#[test]
fn bfloat_rounds_once() {
    let bfloat = |code: &str, cases: &[([u128; 3], u128)]| check(["bfloat"; 2], code, "", cases.iter().copied());
    // 1 + 2^-8 is a tie, and so is the next number plus 2^-8.
    bfloat("%r = fadd bfloat %a, %b", &[([0x3f80, 0x3b80, 0], 0x3f80), ([0x3f81, 0x3b80, 0], 0x3f82)]);
    bfloat(
        "%r = fmul bfloat %a, 0xR4000",
        &[([0x7f7f, 0, 0], 0x7f80), ([0x8001, 0, 0], 0x8002), ([0x7f81, 0, 0], 0x7fc0)],
    );
    bfloat("%r = fneg bfloat %a", &[([0x7f81, 0, 0], 0xff81)]);
    bfloat(
        "%less = fcmp olt bfloat %a, -1.5\n%r = select i1 %less, bfloat %b, bfloat %c",
        &[([0xc000, 1, 2], 1), ([0xbf80, 1, 2], 2)],
    );
    // 1.0625² is a tie, which the least addend decides.
    let fused = [([0x3f88, 0x3f88, 0], 0x3f90), ([0x3f88, 0x3f88, 1], 0x3f91), ([0x3f80, 0x3f80, 0xbf80], 0)];
    bfloat("%r = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)", &fused);
    let doubles = [(0x3ff0_1000_0000_0000, 0x3f80), (0x3ff0_1000_0000_0001, 0x3f81), (0x7fe << 52, 0x7f80), (1, 0)];
    check(["double", "bfloat"], "%r = fptrunc double %a to bfloat", "", doubles.map(|(a, r)| ([a, 0, 0], r)));
    let integers = [(0x101 << 40, 0x5780), ((0x101 << 40) + 1, 0x5781), (u64::MAX.into(), 0xbf80)];
    check(["i64", "bfloat"], "%r = sitofp i64 %a to bfloat", "", integers.map(|(a, r)| ([a, 0, 0], r)));
    let code = "%r = fpext <2 x bfloat> %a to <2 x float>";
    check(["<2 x bfloat>", "<2 x float>"], code, "", [([0xc000_3f81, 0, 0], 0xc000_0000_3f81_0000)]);
}

#[test]
fn denormal_operands_count_as_zeros_in_all_that_a_kernel_calls() {
    let (scale, tiny) = (0x4e80_0000, 0x8000_0001);
    let scaled = |attributes: &str, expected| {
        let rest = format!(
            "define float @f(float %a, float %b) {{\n%r = fmul float %a, %b\nret float %r\n}}
            attributes #0 = {{ {attributes} }}"
        );
        let cases = [([tiny, scale, 0], expected), ([0x80_0000, scale, 0], 0xf80_0000)];
        check(["float"; 2], "%r = call float @f(float %a, float %b)", &rest, cases);
    };
    scaled(r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#, 0x8000_0000);
    scaled(r#""denormal-fp-math"="positive-zero""#, 0);
    scaled(r#""denormal-fp-math"="preserve-sign" "denormal-fp-math-f32"="ieee""#, 0x8400_0000);
}
