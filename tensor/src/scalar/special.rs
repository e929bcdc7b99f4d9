//! The functions that take more than a few instructions, and that the math library doesn't have.

use std::f64::consts::PI;

use wavesmith_ir::{Emit, Flags, FloatCond, IntCond, MathFn, Op, Type, Value};
use wavesmith_libm_device::bfloat;

/// Wraps. A negative exponent gives zero, unless the base is 1 or -1.
pub fn integer_power(out: &mut impl Emit, base: Value, exponent: Value, is_signed: bool) -> Value {
    let ty = out.ty(base);
    let [zero, one, two] = [0, 1, 2].map(|value| out.int(ty, value));
    let (mut power, mut square) = (one, base);
    for bit in 0..ty.bits() {
        let masked = out.apply_int(Op::And, exponent, 1 << bit);
        let (is_set, product) = (out.icmp(IntCond::Ne, masked, zero), out.apply(Op::Mul, &[power, square]));
        power = out.select(is_set, product, power);
        square = out.apply(Op::Mul, &[square, square]);
    }
    if !is_signed {
        return power;
    }
    // A base of zero has given zero already.
    let raised = out.apply(Op::Add, &[base, one]);
    let (is_large, is_negative) = (out.icmp(IntCond::UGt, raised, two), out.icmp(IntCond::SLt, exponent, zero));
    let vanishes = out.apply(Op::And, &[is_large, is_negative]);
    out.select(vanishes, zero, power)
}

/// `nextafter` on the bits of two `bf16`.
pub fn next_bfloat(out: &mut impl Emit, from: Value, toward: Value) -> Value {
    let ([x, y], zero) = ([from, toward].map(|bits| bfloat::widen(out, bits)), out.float(Type::F32, 0.0));
    let (rises, is_negative) = (out.fcmp(FloatCond::LESS, x, y), out.fcmp(FloatCond::LESS, x, zero));
    let grows = out.apply(Op::Xor, &[rises, is_negative]);
    let [larger, smaller] = [1, -1].map(|step| out.apply_int(Op::Add, from, step));
    let mut next = out.select(grows, larger, smaller);
    let sign = out.apply_int(Op::And, toward, 0x8000);
    let (least, nan) = (out.apply_int(Op::Or, sign, 1), out.int(Type::I16, 0x7fc0));
    for (cond, other, result) in
        [(FloatCond::EQUAL, zero, least), (FloatCond::EQUAL, y, toward), (FloatCond::UNORDERED, y, nan)]
    {
        let holds = out.fcmp(cond, x, other);
        next = out.select(holds, result, next);
    }
    next
}

/// Reflects what is below a half, steps upward by ψ(x) = ψ(x + 1) - 1/x, and ends with the asymptotic series.
pub fn digamma(out: &mut impl Emit, x: Value) -> Value {
    /// B(2n) / 2n, from n = 1.
    const SERIES: [f64; 7] =
        [1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0, -691.0 / 32760.0, 1.0 / 12.0];
    let ty = out.ty(x);
    let (steps, terms) = if ty == Type::F64 { (10, 7) } else { (4, 4) };
    let [zero, half, one, pi, nan] = [0.0, 0.5, 1.0, PI, f64::NAN].map(|value| out.float(ty, value));
    let (reflects, mirrored) = (out.fcmp(FloatCond::LESS, x, half), out.apply(Op::FSub, &[one, x]));
    let (mut raised, mut deficit) = (out.select(reflects, mirrored, x), zero);
    for _ in 0..steps {
        let reciprocal = out.apply(Op::FDiv, &[one, raised]);
        deficit = out.apply(Op::FAdd, &[deficit, reciprocal]);
        raised = out.apply(Op::FAdd, &[raised, one]);
    }
    let reciprocal = out.apply(Op::FDiv, &[one, raised]);
    let square = out.apply(Op::FMul, &[reciprocal, reciprocal]);
    let series = SERIES[..terms].iter().rev().fold(zero, |sum, &coefficient| {
        let coefficient = out.float(ty, coefficient);
        out.apply(Op::Fma, &[sum, square, coefficient])
    });
    deficit = out.apply(Op::Fma, &[series, square, deficit]);
    deficit = out.apply(Op::Fma, &[half, reciprocal, deficit]);
    let [logarithm, tangent] =
        [(MathFn::Log, raised), (MathFn::Tanpi, x)].map(|(f, x)| out.math(f, Flags::empty(), &[x]));
    let (direct, correction) = (out.apply(Op::FSub, &[logarithm, deficit]), out.apply(Op::FDiv, &[pi, tangent]));
    let (reflected, floor) = (out.apply(Op::FSub, &[direct, correction]), out.apply(Op::Floor, &[x]));
    let is_pole = out.fcmp(FloatCond::EQUAL, x, floor);
    let reflected = out.select(is_pole, nan, reflected);
    out.select(reflects, reflected, direct)
}
