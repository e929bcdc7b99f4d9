//! Exponentials and logarithms in `f16` and `f32`, from the hardware's two in base 2.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use wavesmith_ir::{Emit, Flags, MathFn, Op, Type, Value};

use crate::{Steps, float};

pub fn expand(out: &mut impl Emit, function: MathFn, value: Value, flags: Flags) -> Option<Value> {
    // An exponential's argument, or a logarithm's result, is multiplied by the factor.
    let (op, factor) = match function {
        MathFn::Exp2 => (Op::Exp2Approx, None),
        MathFn::Exp => (Op::Exp2Approx, Some(LOG2_E)),
        MathFn::Exp10 => (Op::Exp2Approx, Some(LOG2_10)),
        MathFn::Log2 => (Op::Log2Approx, None),
        MathFn::Log => (Op::Log2Approx, Some(LN_2)),
        MathFn::Log10 => (Op::Log2Approx, Some(LOG10_2)),
        _ => return None,
    };
    Some(match out.ty(value) {
        Type::F16 if factor.is_some() => {
            let single = out.convert(Op::FExt, Type::F32, value);
            let result = approximate(out, op, single, factor);
            out.convert(Op::FTrunc, Type::F16, result)
        }
        ty if ty == Type::F16 || flags.contains(Flags::APPROX) => approximate(out, op, value, factor),
        _ if op == Op::Exp2Approx => exponential(out, value, factor),
        _ => logarithm(out, value, factor),
    })
}

fn approximate(out: &mut impl Emit, op: Op, value: Value, factor: Option<f64>) -> Value {
    match factor {
        None => out.apply(op, &[value]),
        Some(factor) if op == Op::Exp2Approx => {
            let power = out.apply_float(Op::FMul, value, factor);
            out.apply(op, &[power])
        }
        Some(factor) => {
            let logarithm = out.apply(op, &[value]);
            out.apply_float(Op::FMul, logarithm, factor)
        }
    }
}

/// Two `f32` whose sum is `factor` to 47 bits. Both are positive, so that their products with an infinity add up.
fn split_factor(out: &mut impl Emit, factor: f64) -> [Value; 2] {
    let nearest = factor as f32;
    let head = f64::from(if f64::from(nearest) > factor { nearest.next_down() } else { nearest });
    [head, factor - head].map(|part| out.float(Type::F32, part))
}

/// `Ldexp` applies the power's whole part, and so makes the denormals, zeros and infinities.
///
/// No range check is needed. A power beyond 2^31 saturates and leaves a fraction of its own sign, and a smaller one
/// leaves a fraction within ±120, whose exponential is finite and not zero.
fn exponential(out: &mut impl Emit, value: Value, factor: Option<f64>) -> Value {
    let parts = factor.map(|factor| split_factor(out, factor));
    let power = parts.map_or(value, |[head, _]| out.apply(Op::FMul, &[value, head]));
    let exponent = out.convert(Op::FToS, Type::I32, power);
    let whole = out.convert(Op::SToF, Type::F32, exponent);
    let fraction = match parts {
        Some(parts) => {
            let negated = out.apply(Op::FNeg, &[whole]);
            parts.into_iter().fold(negated, |sum, part| out.apply(Op::Fma, &[value, part, sum]))
        }
        None => out.apply(Op::FSub, &[value, whole]),
    };
    let significand = out.apply(Op::Exp2Approx, &[fraction]);
    out.apply(Op::Ldexp, &[significand, exponent])
}

fn logarithm(out: &mut impl Emit, value: Value, factor: Option<f64>) -> Value {
    let normal = float::enlarge(out, value, -126, 32);
    let too_large = out.apply(Op::Log2Approx, &[normal.value]);
    let excess = out.convert(Op::SToF, Type::F32, normal.exponent);
    let binary = out.apply(Op::FSub, &[too_large, excess]);
    let Some(factor) = factor else { return binary };
    let [head, tail] = split_factor(out, factor);
    let small = out.apply(Op::FMul, &[binary, tail]);
    out.apply(Op::Fma, &[binary, head, small])
}
