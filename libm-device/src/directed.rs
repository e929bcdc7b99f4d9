//! Arithmetic that rounds in a direction: the nearest result, moved by one step if it lies on the wrong side.

use wavesmith_ir::{Direction, Emit, FloatCond, IntCond, Op, Type, Value};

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
    correct(out, direction, sum, [added, small])
}

/// An `f64` as an `f32`.
pub fn narrow(out: &mut impl Emit, direction: Direction, value: Value) -> Value {
    let nearest = out.convert(Op::FTrunc, Type::F32, value);
    let widened = out.convert(Op::FExt, Type::F64, nearest);
    correct(out, direction, nearest, [widened, value])
}

/// The product is exact in `f64`, and rounding twice in one direction is the same as rounding once.
pub(crate) fn fma(out: &mut impl Emit, direction: Direction, operands: [Value; 3]) -> Value {
    let [left, right, addend] = operands.map(|operand| out.convert(Op::FExt, Type::F64, operand));
    let product = out.apply(Op::FMul, &[left, right]);
    let sum = add(out, direction, [product, addend]);
    narrow(out, direction, sum)
}

/// `nearest` compares with the true result as `rounded` does with `exact`.
fn correct(out: &mut impl Emit, direction: Direction, nearest: Value, [rounded, exact]: [Value; 2]) -> Value {
    let ty = out.ty(nearest);
    let bits = out.convert(Op::Bitcast, ty.as_int(), nearest);
    let [zero, outward, inward] = [0, 1, -1].map(|step| out.int(ty.as_int(), step));
    let is_negative = out.icmp(IntCond::SLt, bits, zero);
    let [is_above, is_below] = [FloatCond::GREATER, FloatCond::LESS].map(|cond| out.fcmp(cond, rounded, exact));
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
