//! Integer division and remainder.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Emit, Flags, Inst, IntCond, Op, Type, Value};

use crate::{Steps, convert, divide_by_constant, two_to};

/// Up to this dividend, one multiplication in `f32` gives the exact quotient.
const FLOAT_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Quotient,
    Remainder,
}

/// An operand of 32 or 64 bits.
#[derive(Clone, Copy)]
pub struct Operand {
    pub value: Value,
    pub may_be_negative: bool,
    /// The most that its magnitude can be.
    pub limit: u64,
}

impl Operand {
    fn new(out: &mut impl Emit, value: Value, bits: Bits, signed: bool, to: Type) -> Self {
        let ty = out.ty(value);
        let may_be_negative = signed && !bits.is_non_negative(ty);
        let limit = if may_be_negative { 1 << (bits.signed_width(ty) - 1) } else { bits.maybe };
        Self { value: out.resize(value, to, may_be_negative), may_be_negative, limit }
    }

    fn magnitude(self, out: &mut impl Emit) -> Value {
        if !self.may_be_negative {
            return self.value;
        }
        if out.ty(self.value) == Type::I64 {
            let sign = out.sign_mask(self.value);
            return out.with_sign(self.value, sign);
        }
        let negated = out.negate(self.value);
        out.apply(Op::SMax, &[self.value, negated])
    }
}

pub fn expand(out: &mut impl Emit, inst: &Inst, dividend_bits: Bits, divisor_bits: Bits) -> Value {
    let (ty, [dividend, divisor, _]) = (inst.ty, inst.args);
    let part = if matches!(inst.op, Op::UDiv | Op::SDiv) { Part::Quotient } else { Part::Remainder };
    let known = [dividend_bits, divisor_bits];
    let signed = matches!(inst.op, Op::SDiv | Op::SRem) && !known.iter().all(|bits| bits.is_non_negative(ty));
    let width = |bits: &Bits| if signed { bits.signed_width(ty) } else { bits.unsigned_width() };
    let work = if known.iter().all(|bits| width(bits) <= 32) { Type::I32 } else { Type::I64 };

    match out.function().constant(divisor) {
        Some(0) if part == Part::Quotient => return out.int(ty, -1),
        Some(0) => return dividend,
        Some(bits) => {
            let by = if signed { i128::from(ty.signed(bits)) } else { i128::from(bits) };
            // Only this quotient can outgrow its operands.
            if by == -1 && part == Part::Quotient {
                return out.negate(dividend);
            }
            let dividend = Operand::new(out, dividend, dividend_bits, signed, work);
            let result = divide_by_constant::expand(out, part, dividend, by);
            return out.resize(result, ty, signed);
        }
        None => {}
    }

    let dividend = Operand::new(out, dividend, dividend_bits, signed, work);
    let divisor = Operand::new(out, divisor, divisor_bits, signed, work);
    let result = if work == Type::I32 && dividend.limit <= FLOAT_LIMIT {
        let result = divide_in_f32(out, part, dividend.value, divisor.value, signed);
        out.resize(result, ty, signed)
    } else {
        divide_magnitudes(out, part, dividend, divisor, ty)
    };
    // Every sequence already gives the dividend as the remainder by zero.
    if part == Part::Remainder || inst.flags.contains(Flags::OPEN) {
        return result;
    }
    let (zero, ones) = (out.int(work, 0), out.int(ty, -1));
    let by_zero = out.icmp(IntCond::Eq, divisor.value, zero);
    out.select(by_zero, ones, result)
}

/// The reciprocal is biased upward, so that the product lies 0 to 6 parts in 2^23 above the true ratio. For a small
/// dividend that never reaches the next integer.
fn divide_in_f32(out: &mut impl Emit, part: Part, dividend: Value, divisor: Value, signed: bool) -> Value {
    let (to_float, to_int) = if signed { (Op::SToF, Op::FToS) } else { (Op::UToF, Op::FToU) };
    let reciprocal = scaled_reciprocal(out, to_float, divisor, 1.0 + 3.0 * two_to(-23));
    let float = out.convert(to_float, Type::F32, dividend);
    let ratio = out.apply(Op::FMul, &[float, reciprocal]);
    let quotient = out.convert(to_int, Type::I32, ratio);
    match part {
        Part::Quotient => quotient,
        Part::Remainder => out.subtract_product(dividend, quotient, divisor),
    }
}

/// `scale / divisor` in `f32`, within 2.5 parts in 2^23.
fn scaled_reciprocal(out: &mut impl Emit, to_float: Op, divisor: Value, scale: f64) -> Value {
    let float = out.convert(to_float, Type::F32, divisor);
    let reciprocal = out.apply(Op::RcpApprox, &[float]);
    out.apply_float(Op::FMul, reciprocal, scale)
}

/// Gives a result of type `ty`. The sign comes last, because 2^31 may be the quotient of two 32-bit operands.
fn divide_magnitudes(out: &mut impl Emit, part: Part, dividend: Operand, divisor: Operand, ty: Type) -> Value {
    let work = out.ty(dividend.value);
    let (by, whole) = (divisor.magnitude(out), dividend.magnitude(out));
    let (estimate, rest) =
        if work == Type::I32 { estimate_32(out, whole, by, dividend.limit) } else { estimate_64(out, whole, by) };
    let magnitude = match part {
        Part::Quotient => {
            let falls_short = out.icmp(IntCond::UGe, rest, by);
            increment_if(out, falls_short, estimate)
        }
        Part::Remainder => {
            let reduced = out.apply(Op::Sub, &[rest, by]);
            out.apply(Op::UMin, &[rest, reduced])
        }
    };
    let magnitude = out.resize(magnitude, ty, false);
    let sign_source = match (dividend.may_be_negative, divisor.may_be_negative && part == Part::Quotient) {
        (true, true) => out.apply(Op::Xor, &[dividend.value, divisor.value]),
        (true, false) => dividend.value,
        (false, true) => divisor.value,
        (false, false) => return magnitude,
    };
    let sign = out.sign_mask(sign_source);
    let sign = out.resize(sign, ty, true);
    out.with_sign(magnitude, sign)
}

fn increment_if(out: &mut impl Emit, condition: Value, value: Value) -> Value {
    let step = out.convert(Op::ZExt, out.ty(value), condition);
    out.apply(Op::Add, &[value, step])
}

/// The quotient or one less, and what that leaves of the dividend.
///
/// An inverse that is `d` short of 2^32 / divisor costs the ratio `d * dividend / 2^32`, which must not exceed 1.
fn estimate_32(out: &mut impl Emit, dividend: Value, divisor: Value, limit: u64) -> (Value, Value) {
    // Biased downward, because Newton's step in unsigned integers needs an underestimate. It leaves `d` below 2.
    let first = scaled_reciprocal(out, Op::UToF, divisor, two_to(32) * (1.0 - 3.0 * two_to(-23)));
    let first = out.convert(Op::FToU, Type::I32, first);
    let negated = out.negate(divisor);
    let error = out.apply(Op::Mul, &[negated, first]);
    let step = out.apply(Op::UMulHi, &[first, error]);
    let mut inverse = out.apply(Op::Add, &[first, step]);
    if limit > 1 << 31 {
        let error = out.apply(Op::Mul, &[negated, inverse]);
        let over_one_short = out.icmp(IntCond::UGt, error, divisor);
        inverse = increment_if(out, over_one_short, inverse);
    }
    let estimate = out.apply(Op::UMulHi, &[dividend, inverse]);
    (estimate, out.subtract_product(dividend, estimate, divisor))
}

/// The quotient or one less, and what that leaves of the dividend, by two steps of long division in `f64`.
/// Each step finds over 40 bits.
fn estimate_64(out: &mut impl Emit, dividend: Value, divisor: Value) -> (Value, Value) {
    let float = convert::i64_to_f64(out, Op::UToF, divisor);
    let rough = out.apply(Op::RcpApprox, &[float]);
    // Newton's step errs downward. The bias outweighs all later roundings, so no partial quotient is too large.
    let almost_one = out.float(Type::F64, 1.0 - two_to(-48));
    let error = out.residual(almost_one, float, rough);
    let reciprocal = out.apply(Op::Fma, &[rough, error, rough]);

    let float = convert::i64_to_f64(out, Op::UToF, dividend);
    let ratio = out.apply(Op::FMul, &[float, reciprocal]);
    let coarse = convert::float_to_u64(out, ratio);
    let rest = out.subtract_product(dividend, coarse, divisor);

    let float = convert::i64_to_f64(out, Op::UToF, rest);
    let ratio = out.apply(Op::FMul, &[float, reciprocal]);
    let fine = out.convert(Op::FToU, Type::I32, ratio);
    let fine = out.convert(Op::ZExt, Type::I64, fine);
    (out.apply(Op::Add, &[coarse, fine]), out.subtract_product(rest, fine, divisor))
}
