//! Arithmetic and conversions with a rounding of the caller's choice. No direction means to nearest.

use wavesmith_ir::{Direction, Emit, FloatCond, Op, Type, Value};

use crate::Steps;
use crate::directed::{self, compare, correct};

/// `FAdd`, `FSub`, `FMul`, `FDiv`, `Sqrt` or `Fma`. There is no directed `Fma` on `f64`.
pub fn arithmetic(out: &mut impl Emit, op: Op, direction: Option<Direction>, operands: &[Value]) -> Option<Value> {
    let Some(direction) = direction else { return Some(out.apply(op, operands)) };
    let (ty, fused) = (out.ty(*operands.first()?), Op::FmaToward(direction));
    Some(match (op, operands, ty) {
        // Rounding twice in one direction is the same as rounding once.
        (.., Type::F16) => {
            let wide: Vec<Value> = operands.iter().map(|&operand| out.convert(Op::FExt, Type::F32, operand)).collect();
            let result = arithmetic(out, op, Some(direction), &wide)?;
            directed::narrow(out, direction, result, ty)
        }
        (Op::Fma, [_, _, _], Type::F32) => out.apply(fused, operands),
        (Op::FAdd | Op::FSub, &[a, b], Type::F32) => {
            let sign = out.float(ty, if op == Op::FAdd { 1.0 } else { -1.0 });
            out.apply(fused, &[b, sign, a])
        }
        (Op::FMul, &[a, b], Type::F32) => {
            // The zero that changes no sum.
            let zero = out.float(ty, if direction == Direction::Down { 0.0 } else { -0.0 });
            out.apply(fused, &[a, b, zero])
        }
        (Op::FAdd | Op::FSub, &[a, b], _) => {
            let b = if op == Op::FAdd { b } else { out.apply(Op::FNeg, &[b]) };
            directed::add(out, direction, [a, b])
        }
        (Op::FMul | Op::FDiv, &[_, _], _) | (Op::Sqrt, &[_], _) => {
            let nearest = out.apply(op, operands);
            let (excess, zero) = (excess(out, op, nearest, operands), out.float(ty, 0.0));
            let sides = compare(out, excess, zero);
            correct(out, direction, nearest, sides)
        }
        _ => return None,
    })
}

/// A number with the sign of `nearest` minus the true result, or NaN if an infinity makes that exact. It comes from
/// the operands' fractions, where nothing can underflow.
fn excess(out: &mut impl Emit, op: Op, nearest: Value, operands: &[Value]) -> Value {
    let exponents: Vec<Value> = operands.iter().map(|&it| out.convert(Op::FrexpExp, Type::I32, it)).collect();
    let exponent = match op {
        Op::Sqrt => out.shift(Op::AShr, exponents[0], 1),
        Op::FMul => out.apply(Op::Add, &exponents),
        _ => out.apply(Op::Sub, &exponents),
    };
    let down = out.negate(exponent);
    let scaled = out.apply(Op::Ldexp, &[nearest, down]);
    if op == Op::Sqrt {
        let twice_down = out.apply(Op::Add, &[down, down]);
        let square = out.apply(Op::Ldexp, &[operands[0], twice_down]);
        let shortfall = out.residual(square, scaled, scaled);
        return out.apply(Op::FNeg, &[shortfall]);
    }
    let [left, right] = [0, 1].map(|index| out.apply(Op::FrexpMant, &[operands[index]]));
    if op == Op::FMul {
        return out.residual(scaled, left, right);
    }
    let (shortfall, negated) = (out.residual(left, scaled, right), out.apply(Op::FNeg, &[right]));
    out.apply(Op::FMul, &[shortfall, negated])
}

/// What must come before a conversion to an integer, which itself rounds toward zero.
pub fn to_whole(direction: Option<Direction>) -> Option<Op> {
    match direction {
        None => Some(Op::RoundEven),
        Some(Direction::Zero) => None,
        Some(Direction::Down) => Some(Op::Floor),
        Some(Direction::Up) => Some(Op::Ceil),
    }
}

/// Saturates as PTX does: where either type has 64 bits, a NaN gives just the top bit.
pub fn to_integer(out: &mut impl Emit, rounding: Option<Op>, signed: bool, value: Value, to: Type) -> Value {
    let rounded = rounding.map_or(value, |op| out.apply(op, &[value]));
    let integer = out.convert(if signed { Op::FToS } else { Op::FToU }, to, rounded);
    if out.ty(value).bits().max(to.bits()) < 64 {
        return integer;
    }
    let (is_nan, top_bit) = (out.fcmp(FloatCond::UNORDERED, value, value), out.constant(to, to.sign_bit()));
    out.select(is_nan, top_bit, integer)
}

/// Clamps to between 0 and 1. NaN becomes 0.
pub fn saturate(out: &mut impl Emit, value: Value) -> Value {
    let natural = out.apply_float(Op::FMax, value, 0.0);
    out.apply_float(Op::FMin, natural, 1.0)
}
