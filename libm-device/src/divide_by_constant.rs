//! Integer division by a constant, as a multiplication by its scaled reciprocal.

use wavesmith_ir::{Emit, IntCond, Op, Type, Value};

use crate::divide::{Operand, Part};
use crate::{Steps, wide};

/// `divisor` is not zero, and fits the dividend's type.
pub fn expand(out: &mut impl Emit, part: Part, dividend: Operand, divisor: i128) -> Value {
    let (value, magnitude) = (dividend.value, divisor.unsigned_abs() as u64);
    if part == Part::Remainder && magnitude.is_power_of_two() {
        if !dividend.may_be_negative {
            return out.apply_int(Op::And, value, (magnitude - 1) as i64);
        }
        let biased = bias_toward_zero(out, value, magnitude.ilog2());
        let multiple = out.apply_int(Op::And, biased, magnitude.wrapping_neg() as i64);
        return out.apply(Op::Sub, &[value, multiple]);
    }
    let quotient = if dividend.may_be_negative {
        signed_quotient(out, value, dividend.limit, magnitude)
    } else {
        unsigned_quotient(out, value, dividend.limit, magnitude)
    };
    match part {
        Part::Quotient if divisor < 0 => out.negate(quotient),
        Part::Quotient => quotient,
        Part::Remainder => {
            let magnitude = out.constant(out.ty(value), magnitude);
            out.subtract_product(value, quotient, magnitude)
        }
    }
}

/// The least `shift` from `from` up, with its multiplier `ceil(2^shift / divisor)`, for which the multiplier's excess
/// adds less than `1 / divisor` to any ratio. The multiplier has at most `width` bits.
fn multiplier(divisor: u64, limit: u64, from: u32, width: u32) -> Option<(u64, u32)> {
    (from..=width + divisor.ilog2()).find_map(|shift| {
        let (scale, divisor) = (1u128 << shift, u128::from(divisor));
        let factor = scale.div_ceil(divisor);
        ((factor * divisor - scale) * u128::from(limit) < scale).then_some((factor as u64, shift))
    })
}

fn unsigned_quotient(out: &mut impl Emit, dividend: Value, limit: u64, divisor: u64) -> Value {
    let ty = out.ty(dividend);
    let width = ty.bits();
    if divisor > limit {
        return out.int(ty, 0);
    }
    if divisor.is_power_of_two() {
        return out.shift(Op::LShr, dividend, divisor.ilog2());
    }
    if divisor > limit / 2 {
        let divisor = out.constant(ty, divisor);
        let reaches = out.icmp(IntCond::UGe, dividend, divisor);
        return out.convert(Op::ZExt, ty, reaches);
    }
    // A product that fits the word needs no high half, and its factors are usually short enough for a fast multiply.
    if limit >> (width / 2) == 0
        && let Some((factor, shift)) = multiplier(divisor, limit, divisor.ilog2(), width)
        && factor.checked_mul(limit).is_some_and(|product| product <= ty.mask())
    {
        let product = out.apply_int(Op::Mul, dividend, factor as i64);
        return out.shift(Op::LShr, product, shift);
    }
    let twos = divisor.trailing_zeros();
    let (dividend, factor, shift) = if let Some((factor, shift)) = multiplier(divisor, limit, width, width) {
        (dividend, factor, shift)
    } else if let Some((factor, shift)) = multiplier(divisor >> twos, limit >> twos, width, width) {
        (out.shift(Op::LShr, dividend, twos), factor, shift)
    } else {
        // Where rounding the multiplier up errs too much, rounding it down and adding one to the dividend doesn't.
        // Such a divisor never divides the greatest dividend, so the one below it has the same quotient.
        let capped = out.apply_int(Op::UMin, dividend, -2);
        let shift = width + divisor.ilog2();
        (out.apply_int(Op::Add, capped, 1), ((1u128 << shift) / u128::from(divisor)) as u64, shift)
    };
    let high = high_product(out, false, dividend, factor);
    out.shift(Op::LShr, high, shift - width)
}

fn signed_quotient(out: &mut impl Emit, dividend: Value, limit: u64, divisor: u64) -> Value {
    let ty = out.ty(dividend);
    // A magnitude has a bit to spare, so there is a multiplier for any divisor that needs one.
    let found = if divisor.is_power_of_two() { None } else { multiplier(divisor, limit, ty.bits(), ty.bits()) };
    let Some((factor, shift)) = found else {
        let biased = bias_toward_zero(out, dividend, divisor.ilog2());
        return out.shift(Op::AShr, biased, divisor.ilog2());
    };
    let mut high = high_product(out, true, dividend, factor);
    if factor & ty.sign_bit() != 0 {
        high = out.apply(Op::Add, &[high, dividend]);
    }
    let floor = out.shift(Op::AShr, high, shift - ty.bits());
    let sign = out.sign_mask(dividend);
    out.apply(Op::Sub, &[floor, sign])
}

/// Adds `2^count - 1` to a negative value, so that dropping `count` bits rounds toward zero.
fn bias_toward_zero(out: &mut impl Emit, value: Value, count: u32) -> Value {
    let sign = match count {
        0 => return value,
        1 => value,
        _ => out.sign_mask(value),
    };
    let bias = out.shift(Op::LShr, sign, out.ty(value).bits() - count);
    out.apply(Op::Add, &[value, bias])
}

fn high_product(out: &mut impl Emit, signed: bool, value: Value, factor: u64) -> Value {
    let ty = out.ty(value);
    let factor = out.constant(ty, factor);
    match ty {
        Type::I64 => wide::multiply_high(out, signed, value, factor),
        _ => out.apply(if signed { Op::SMulHi } else { Op::UMulHi }, &[value, factor]),
    }
}
