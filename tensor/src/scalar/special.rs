//! Functions on integers and bits that take more than a few instructions.

use wavesmith_ir::{Emit, FloatCond, IntCond, Op, Type, Value};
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
