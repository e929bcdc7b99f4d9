//! Integer operations whose intermediate has twice the operands' width.

use wavesmith_ir::{Emit, Inst, Op, Type, Value};

use crate::Steps;

/// The high half of the product of two `i64`, from four products of words.
pub fn multiply_high(out: &mut impl Emit, signed: bool, left: Value, right: Value) -> Value {
    let ([left_low, left_high], [right_low, right_high]) = (out.split(left), out.split(right));
    let carry = out.apply(Op::UMulHi, &[left_low, right_low]);
    let first = multiply_add(out, left_high, right_low, carry);
    let [first_low, first_high] = out.split(first);
    let second = multiply_add(out, left_low, right_high, first_low);
    let carry = out.shift(Op::LShr, second, 32);
    let top = multiply_add(out, left_high, right_high, first_high);
    let mut high = out.apply(Op::Add, &[top, carry]);
    if signed {
        // Read as unsigned, a negative factor is 2^64 too large.
        for (factor, other) in [(left, right), (right, left)] {
            let sign = out.sign_mask(factor);
            let excess = out.apply(Op::And, &[sign, other]);
            high = out.apply(Op::Sub, &[high, excess]);
        }
    }
    high
}

/// `left * right + addend` of three words, which always fits an `i64`.
fn multiply_add(out: &mut impl Emit, left: Value, right: Value, addend: Value) -> Value {
    let [left, right, addend] = [left, right, addend].map(|word| out.convert(Op::ZExt, Type::I64, word));
    let product = out.apply(Op::Mul, &[left, right]);
    out.apply(Op::Add, &[product, addend])
}

pub fn funnel_shift(out: &mut impl Emit, inst: &Inst) -> Value {
    let [high, low, count] = inst.args;
    let leftward = inst.op == Op::FShl;
    if inst.ty != Type::I64 {
        return funnel_shift_narrow(out, leftward, inst);
    }
    match out.function().constant(count).map(|count| count % 64) {
        Some(0) if leftward => high,
        Some(0) => low,
        Some(count) => {
            let from = if leftward { 64 - count } else { count };
            let ([first, second], [third, fourth]) = (out.split(low), out.split(high));
            let words = if from < 32 { [first, second, third] } else { [second, third, fourth] };
            let count = out.constant(Type::I32, from % 32);
            let result = [0, 1].map(|index| match from {
                32 => words[index],
                _ => out.apply(Op::FShr, &[words[index + 1], words[index], count]),
            });
            out.join(result)
        }
        None => {
            let (toward, kept, away, entering) =
                if leftward { (Op::Shl, high, Op::LShr, low) } else { (Op::LShr, low, Op::Shl, high) };
            let kept = out.apply(toward, &[kept, count]);
            // In two steps, because one shift by 64 would be a shift by 0.
            let entering = out.shift(away, entering, 1);
            let rest = out.apply_int(Op::Xor, count, -1);
            let entering = out.apply(away, &[entering, rest]);
            out.apply(Op::Or, &[kept, entering])
        }
    }
}

/// Both halves fit one word.
fn funnel_shift_narrow(out: &mut impl Emit, leftward: bool, inst: &Inst) -> Value {
    let width = inst.ty.bits();
    let [high, low, count] = inst.args.map(|operand| out.convert(Op::ZExt, Type::I32, operand));
    let high = out.shift(Op::Shl, high, width);
    let pair = out.apply(Op::Or, &[high, low]);
    let count = out.apply_int(Op::And, count, i64::from(width - 1));
    let shifted = out.apply(if leftward { Op::Shl } else { Op::LShr }, &[pair, count]);
    let half = out.shift(Op::LShr, shifted, if leftward { width } else { 0 });
    out.convert(Op::Trunc, inst.ty, half)
}
