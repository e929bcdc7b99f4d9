//! Integer functions that both vendors' libraries and instruction sets offer.

use wavesmith_ir::{Emit, IntCond, Op, Type, Value};

use crate::Steps;

/// The low word of the product of the low 24 bits of two words.
pub fn multiply_24(out: &mut impl Emit, signed: bool, factors: [Value; 2]) -> Value {
    let factors = factors.map(|word| {
        let raised = out.shift(Op::Shl, word, 8);
        out.shift(if signed { Op::AShr } else { Op::LShr }, raised, 8)
    });
    out.apply(Op::Mul, &factors)
}

/// `|a - b|`, unsigned.
pub fn distance(out: &mut impl Emit, signed: bool, operands: [Value; 2]) -> Value {
    let ends = if signed { [Op::SMax, Op::SMin] } else { [Op::UMax, Op::UMin] };
    let ends = ends.map(|op| out.apply(op, &operands));
    out.apply(Op::Sub, &ends)
}

/// Half the sum, which does not overflow.
pub fn average(out: &mut impl Emit, signed: bool, upward: bool, operands: [Value; 2]) -> Value {
    let differing = out.apply(Op::Xor, &operands);
    let half = out.shift(if signed { Op::AShr } else { Op::LShr }, differing, 1);
    let (common, step) = if upward { (Op::Or, Op::Sub) } else { (Op::And, Op::Add) };
    let common = out.apply(common, &operands);
    out.apply(step, &[common, half])
}

/// Each selector has four bits: a byte's number, and whether its sign fills the result's byte.
pub fn permute_bytes(out: &mut impl Emit, [low, high, selectors]: [Value; 3]) -> Value {
    let zero = out.int(Type::I32, 0);
    (0..4).fold(zero, |whole, place| {
        let selector = out.shift(Op::LShr, selectors, 4 * place);
        let [is_high, takes_sign] = [4, 8].map(|bit| {
            let bit = out.apply_int(Op::And, selector, bit);
            out.icmp(IntCond::Ne, bit, zero)
        });
        let (word, distance) = (out.select(is_high, high, low), out.shift(Op::Shl, selector, 3));
        let shifted = out.apply(Op::LShr, &[word, distance]);
        let byte = out.resize(shifted, Type::I8, false);
        let sign = out.sign_mask(byte);
        let chosen = out.select(takes_sign, sign, byte);
        let wide = out.resize(chosen, Type::I32, false);
        let placed = out.shift(Op::Shl, wide, 8 * place);
        out.apply(Op::Or, &[whole, placed])
    })
}
