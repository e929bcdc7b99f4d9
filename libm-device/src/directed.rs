//! Arithmetic that rounds in a direction: the nearest result, moved by one step if it lies on the wrong side.

use wavesmith_ir::{Direction, Emit, FloatCond, IntCond, Op, Type, Value};

use crate::two_to;

/// The sum of two floats.
pub fn add(out: &mut impl Emit, direction: Direction, operands: [Value; 2]) -> Value {
    // This way round, a sum that cancels gets the negative zero that rounding down gives.
    if direction == Direction::Down {
        let negated = operands.map(|operand| out.apply(Op::FNeg, &[operand]));
        let sum = add(out, Direction::Up, negated);
        return out.apply(Op::FNeg, &[sum]);
    }
    let ([left, right], sizes) = (operands, operands.map(|operand| out.apply(Op::FAbs, &[operand])));
    let is_left_larger = out.fcmp(FloatCond::GREATER, sizes[0], sizes[1]);
    let (large, small) = (out.select(is_left_larger, left, right), out.select(is_left_larger, right, left));
    let sum = out.apply(Op::FAdd, &operands);
    let added = out.apply(Op::FSub, &[sum, large]);
    let sides = compare(out, added, small);
    correct(out, direction, sum, sides)
}

/// A float as a narrower one.
pub fn narrow(out: &mut impl Emit, direction: Direction, value: Value, to: Type) -> Value {
    let nearest = out.convert(Op::FTrunc, to, value);
    let widened = out.convert(Op::FExt, out.ty(value), nearest);
    let sides = compare(out, widened, value);
    correct(out, direction, nearest, sides)
}

/// An integer as a float.
pub fn from_integer(out: &mut impl Emit, direction: Direction, signed: bool, value: Value, to: Type) -> Value {
    if to == Type::F16 {
        let single = from_integer(out, direction, signed, value, Type::F32);
        return narrow(out, direction, single, to);
    }
    let ty = out.ty(value);
    let (there, back, less) =
        if signed { (Op::SToF, Op::FToS, IntCond::SLt) } else { (Op::UToF, Op::FToU, IntCond::ULt) };
    let nearest = out.convert(there, to, value);
    if ty.bits() < to.bits() {
        return nearest;
    }
    // The power of two just beyond the integers saturates on the way back.
    let (restored, beyond) =
        (out.convert(back, ty, nearest), out.float(to, two_to(ty.bits() as i32 - i32::from(signed))));
    let causes = [out.icmp(less, value, restored), out.fcmp(FloatCond::EQUAL, nearest, beyond)];
    let sides = [out.apply(Op::Or, &causes), out.icmp(less, restored, value)];
    correct(out, direction, nearest, sides)
}

/// The product is exact in `f64`, and rounding twice in one direction is the same as rounding once.
pub(crate) fn fma(out: &mut impl Emit, direction: Direction, operands: [Value; 3]) -> Value {
    let [left, right, addend] = operands.map(|operand| out.convert(Op::FExt, Type::F64, operand));
    let product = out.apply(Op::FMul, &[left, right]);
    let sum = add(out, direction, [product, addend]);
    narrow(out, direction, sum, Type::F32)
}

pub(crate) fn compare(out: &mut impl Emit, rounded: Value, exact: Value) -> [Value; 2] {
    [FloatCond::GREATER, FloatCond::LESS].map(|cond| out.fcmp(cond, rounded, exact))
}

/// Takes whether `nearest` lies above the true result, and whether below.
pub(crate) fn correct(
    out: &mut impl Emit,
    direction: Direction,
    nearest: Value,
    [is_above, is_below]: [Value; 2],
) -> Value {
    let ty = out.ty(nearest);
    let bits = out.convert(Op::Bitcast, ty.as_int(), nearest);
    let [zero, outward, inward] = [0, 1, -1].map(|step| out.int(ty.as_int(), step));
    let is_negative = out.icmp(IntCond::SLt, bits, zero);
    let (is_wrong, step) = match direction {
        // Not a selection by the sign, which is open in a NaN.
        Direction::Zero => {
            let is_positive = out.icmp(IntCond::SGe, bits, zero);
            let is_beyond = [[is_negative, is_below], [is_positive, is_above]].map(|both| out.apply(Op::And, &both));
            (out.apply(Op::Or, &is_beyond), inward)
        }
        Direction::Down => (is_above, out.select(is_negative, outward, inward)),
        Direction::Up => (is_below, out.select(is_negative, inward, outward)),
    };
    let moved = out.apply(Op::Add, &[bits, step]);
    let moved = out.convert(Op::Bitcast, ty, moved);
    out.select(is_wrong, moved, nearest)
}
