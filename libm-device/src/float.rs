//! Float division, square roots, rounding, and the minimum and maximum that keep a NaN.

use wavesmith_ir::float::{from_f64, to_f64};
use wavesmith_ir::{Emit, Flags, FloatCond, Inst, Op, Type, Value};

use crate::{Steps, two_to};

/// The `FClass` set of both zeros and +inf.
const ZERO_OR_INFINITY: u16 = 0b10_0110_0000;

fn is_relaxed(inst: &Inst) -> bool {
    inst.ty == Type::F32 && inst.flags.intersects(Flags::RELAXED | Flags::APPROX)
}

/// A division by a constant as a product, where that is close enough. It errs by at most 1.5 ULP, and not at all for a
/// power of two.
pub fn multiply_by_reciprocal(out: &mut impl Emit, inst: &Inst) -> Option<Value> {
    let by = to_f64(inst.ty, out.function().constant(inst.args[1])?);
    let reciprocal = to_f64(inst.ty, from_f64(inst.ty, by.recip()));
    let is_exact = by.is_normal() && by.to_bits() << 12 == 0 && reciprocal == by.recip();
    (is_exact || is_relaxed(inst) && (reciprocal as f32).is_normal())
        .then(|| out.apply_float(Op::FMul, inst.args[0], reciprocal))
}

/// Gives `None` for a correctly rounded division in `f32` or `f64` that is no multiplication.
pub fn divide(out: &mut impl Emit, inst: &Inst) -> Option<Value> {
    if let Some(product) = multiply_by_reciprocal(out, inst) {
        return Some(product);
    }
    let (ty, [dividend, divisor, _]) = (inst.ty, inst.args);
    let (approximate, relaxed) = (inst.flags.contains(Flags::APPROX), is_relaxed(inst));
    let is_reciprocal = out.function().constant(dividend) == Some(from_f64(ty, 1.0));
    Some(match ty {
        Type::F16 | Type::F32 if approximate && is_reciprocal => out.apply(Op::RcpApprox, &[divisor]),
        Type::F16 => divide_f16(out, dividend, divisor, approximate),
        Type::F32 if approximate => {
            let reciprocal = out.apply(Op::RcpApprox, &[divisor]);
            out.apply(Op::FMul, &[dividend, reciprocal])
        }
        Type::F32 if relaxed => {
            // The fraction's reciprocal is no denormal. It is over 1, so the scaling overflows only if the ratio does.
            let fraction = out.apply(Op::FrexpMant, &[divisor]);
            let reciprocal = out.apply(Op::RcpApprox, &[fraction]);
            let exponent = out.convert(Op::FrexpExp, Type::I32, divisor);
            let exponent = out.negate(exponent);
            if is_reciprocal {
                return Some(out.apply(Op::Ldexp, &[reciprocal, exponent]));
            }
            let scaled = out.apply(Op::Ldexp, &[dividend, exponent]);
            out.apply(Op::FMul, &[scaled, reciprocal])
        }
        _ => return None,
    })
}

/// One correction in `f32` makes a ratio that is a tie in `f16` exact, and leaves any other on its side of the tie.
fn divide_f16(out: &mut impl Emit, dividend: Value, divisor: Value, approximate: bool) -> Value {
    let [divisor, dividend] = [divisor, dividend].map(|half| out.convert(Op::FExt, Type::F32, half));
    let reciprocal = out.apply(Op::RcpApprox, &[divisor]);
    let mut ratio = out.apply(Op::FMul, &[dividend, reciprocal]);
    if !approximate {
        let rest = out.residual(dividend, divisor, ratio);
        let corrected = out.apply(Op::Fma, &[rest, reciprocal, ratio]);
        // Zeros and infinities leave a rest of zero or NaN, and their first ratio is right, sign and all.
        let zero = out.float(Type::F32, 0.0);
        let inexact = out.fcmp(FloatCond::LESS | FloatCond::GREATER, rest, zero);
        ratio = out.select(inexact, corrected, ratio);
    }
    out.convert(Op::FTrunc, Type::F16, ratio)
}

/// A value that was multiplied by a power of two if it was small.
struct Enlarged {
    value: Value,
    was_small: Value,
}

/// Multiplies `value` by `2^exponent` if it is less than `2^below`.
fn enlarge(out: &mut impl Emit, value: Value, below: i32, exponent: i64) -> Enlarged {
    let threshold = out.float(out.ty(value), two_to(below));
    let was_small = out.fcmp(FloatCond::LESS, value, threshold);
    let exponent = int_or_zero(out, was_small, exponent);
    Enlarged { value: out.apply(Op::Ldexp, &[value, exponent]), was_small }
}

fn int_or_zero(out: &mut impl Emit, condition: Value, value: i64) -> Value {
    let (value, zero) = (out.int(Type::I32, value), out.int(Type::I32, 0));
    out.select(condition, value, zero)
}

pub fn square_root(out: &mut impl Emit, value: Value, flags: Flags) -> Value {
    let single = out.ty(value) == Type::F32;
    if single && flags.contains(Flags::APPROX) {
        return out.apply(Op::SqrtApprox, &[value]);
    }
    // Small values are scaled, so that neither they nor the residuals underflow.
    let (below, exponent) = if single { (-96, 32) } else { (-896, 256) };
    let square = enlarge(out, value, below, exponent);
    let root = if !single {
        let estimate = estimate_root_f64(out, square.value);
        step_toward_root(out, square.value, estimate, 1, estimate)
    } else if flags.contains(Flags::RELAXED) {
        out.apply(Op::SqrtApprox, &[square.value])
    } else {
        let estimate = out.apply(Op::SqrtApprox, &[square.value]);
        let lowered = step_toward_root(out, square.value, estimate, -1, estimate);
        step_toward_root(out, square.value, estimate, 1, lowered)
    };
    let exponent = int_or_zero(out, square.was_small, -exponent / 2);
    out.apply(Op::Ldexp, &[root, exponent])
}

/// The float next to `estimate` in the direction `step` if that is nearer to the root, or else `otherwise`.
///
/// Tuckerman's test: the root lies above the midpoint of two neighbours just if the square exceeds their product.
/// For zeros, infinity and NaN the test fails in both directions.
fn step_toward_root(out: &mut impl Emit, square: Value, estimate: Value, step: i64, otherwise: Value) -> Value {
    let ty = out.ty(square);
    let bits = out.convert(Op::Bitcast, ty.as_int(), estimate);
    let bits = out.apply_int(Op::Add, bits, step);
    let neighbor = out.convert(Op::Bitcast, ty, bits);
    let excess = out.residual(square, neighbor, estimate);
    let zero = out.float(ty, 0.0);
    let is_nearer =
        out.fcmp(if step > 0 { FloatCond::GREATER } else { FloatCond::LESS | FloatCond::EQUAL }, excess, zero);
    out.select(is_nearer, neighbor, otherwise)
}

/// The correctly rounded root or the float below it: a step of Goldschmidt's iteration, then one of Newton's.
fn estimate_root_f64(out: &mut impl Emit, square: Value) -> Value {
    let inverse = out.apply(Op::RsqApprox, &[square]);
    let root = out.apply(Op::FMul, &[square, inverse]);
    let half_inverse = out.apply_float(Op::FMul, inverse, 0.5);
    // The bias outweighs the roundings, so both refined values are too small, and Newton's step can't overshoot.
    let almost_half = out.float(Type::F64, 0.5 - two_to(-48));
    let error = out.residual(almost_half, half_inverse, root);
    let [root, half_inverse] = [root, half_inverse].map(|rough| out.apply(Op::Fma, &[rough, error, rough]));
    let rest = out.residual(square, root, root);
    let root = out.apply(Op::Fma, &[rest, half_inverse, root]);
    let is_own_root = out.convert(Op::FClass(ZERO_OR_INFINITY), Type::I1, square);
    out.select(is_own_root, square, root)
}

/// `op` is `FMin` or `FMax`.
pub fn propagate_nan(out: &mut impl Emit, op: Op, inst: &Inst) -> Value {
    let [left, right, _] = inst.args;
    let number = out.apply_with(op, inst.flags, &[left, right]);
    if inst.flags.contains(Flags::NO_NAN) {
        return number;
    }
    let unordered = out.fcmp(FloatCond::UNORDERED, left, right);
    // All ones is a quiet NaN, and an inline constant.
    let nan = out.constant(inst.ty, u64::MAX);
    out.select(unordered, nan, number)
}

/// Adds the float just below one half. The sum for a tie still rounds up to the next integer, and no smaller one does.
pub fn round(out: &mut impl Emit, value: Value) -> Value {
    let ty = out.ty(value);
    let almost_half = out.constant(ty, from_f64(ty, 0.5) - 1);
    let nudge = out.apply(Op::CopySign, &[almost_half, value]);
    let nudged = out.apply(Op::FAdd, &[value, nudge]);
    out.apply(Op::RoundToZero, &[nudged])
}
