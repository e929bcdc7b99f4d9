//! Conversions that involve 64 bits, or saturate to fewer than 32.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Emit, Flags, FloatCond, Inst, Op, Type, Value};

use crate::{Steps, two_to};

pub fn from_i64(out: &mut impl Emit, inst: &Inst, bits: Bits) -> Value {
    let value = inst.args[0];
    let op = if bits.is_non_negative(Type::I64) { Op::UToF } else { inst.op };
    let width = if op == Op::UToF { bits.unsigned_width() } else { bits.signed_width(Type::I64) };
    if width <= 32 {
        let word = out.convert(Op::Trunc, Type::I32, value);
        return out.convert(op, inst.ty, word);
    }
    if inst.ty == Type::F64 {
        return i64_to_f64(out, op, value);
    }
    // Whatever `f32` has to round is infinite in `f16`, so nothing is rounded twice.
    let single = i64_to_f32(out, op, value);
    if inst.ty == Type::F16 { out.convert(Op::FTrunc, Type::F16, single) } else { single }
}

/// `op` is `UToF` or `SToF`.
pub fn i64_to_f64(out: &mut impl Emit, op: Op, value: Value) -> Value {
    let [low, high] = out.split(value);
    let (low, high) = (out.convert(Op::UToF, Type::F64, low), out.convert(op, Type::F64, high));
    let word = out.float(Type::F64, two_to(32));
    out.apply(Op::Fma, &[high, word, low])
}

/// Shifts the significant bits into the high word, and converts that.
fn i64_to_f32(out: &mut impl Emit, op: Op, value: Value) -> Value {
    let [low, mut significant] = out.split(value);
    if op == Op::SToF {
        // The first bit that differs from the next one down is the last copy of the sign.
        let count = out.int(Type::I32, 31);
        let next_bits = out.apply(Op::FShr, &[significant, low, count]);
        significant = out.apply(Op::Xor, &[significant, next_bits]);
    }
    let spare = out.apply(Op::Clz, &[significant]);
    let count = out.convert(Op::ZExt, Type::I64, spare);
    let normalized = out.apply(Op::Shl, &[value, count]);
    let word = high_word_rounded_to_odd(out, normalized);
    let float = out.convert(op, Type::F32, word);
    let word_bits = out.int(Type::I32, 32);
    let exponent = out.apply(Op::Sub, &[word_bits, spare]);
    out.apply(Op::Ldexp, &[float, exponent])
}

/// An odd last bit stands for whatever the low word held, so that a later rounding sees no false tie.
fn high_word_rounded_to_odd(out: &mut impl Emit, value: Value) -> Value {
    let [low, high] = out.split(value);
    let sticky = out.apply_int(Op::UMin, low, 1);
    out.apply(Op::Or, &[high, sticky])
}

/// The high word has 21 significant bits, which pass through `f32` unchanged.
pub fn f64_to_f16(out: &mut impl Emit, value: Value) -> Value {
    let bits = out.convert(Op::Bitcast, Type::I64, value);
    let high = high_word_rounded_to_odd(out, bits);
    let high = out.convert(Op::ZExt, Type::I64, high);
    let bits = out.shift(Op::Shl, high, 32);
    let short = out.convert(Op::Bitcast, Type::F64, bits);
    let single = out.convert(Op::FTrunc, Type::F32, short);
    out.convert(Op::FTrunc, Type::F16, single)
}

pub fn to_i64(out: &mut impl Emit, inst: &Inst) -> Value {
    let (mut value, signed, open) = (inst.args[0], inst.op == Op::FToS, inst.flags.contains(Flags::OPEN));
    match (out.ty(value), open) {
        (Type::F16, true) => {
            let word = out.convert(inst.op, Type::I32, value);
            return out.resize(word, Type::I64, signed);
        }
        (Type::F64, true) if signed => return f64_to_i64_in_range(out, value),
        (Type::F16 | Type::F32, false) => value = out.convert(Op::FExt, Type::F64, value),
        _ => {}
    }
    if !signed {
        return float_to_u64(out, value);
    }
    let absolute = out.apply(Op::FAbs, &[value]);
    let mut magnitude = float_to_u64(out, absolute);
    // A comparison, because the sign bit of a NaN is open.
    let zero = out.float(out.ty(value), 0.0);
    let is_negative = out.fcmp(FloatCond::LESS, value, zero);
    let sign = out.convert(Op::SExt, Type::I64, is_negative);
    if !open {
        let greatest = out.int(Type::I64, i64::MAX);
        let limit = out.apply(Op::Sub, &[greatest, sign]);
        magnitude = out.apply(Op::UMin, &[magnitude, limit]);
    }
    out.with_sign(magnitude, sign)
}

/// Takes `f32` or `f64`. From `f64` it saturates, since each word does.
pub fn float_to_u64(out: &mut impl Emit, value: Value) -> Value {
    let scaled = out.apply_float(Op::FMul, value, two_to(-32));
    let high = out.convert(Op::FToU, Type::I32, scaled);
    let taken = out.convert(Op::UToF, out.ty(value), high);
    let low = low_word(out, value, taken);
    out.join([low, high])
}

/// Splits a negative value as two's complement does. Only `f64` is precise enough for the low word that this leaves.
fn f64_to_i64_in_range(out: &mut impl Emit, value: Value) -> Value {
    let whole = out.apply(Op::RoundToZero, &[value]);
    let scaled = out.apply_float(Op::FMul, whole, two_to(-32));
    let taken = out.apply(Op::Floor, &[scaled]);
    let words = [low_word(out, whole, taken), out.convert(Op::FToS, Type::I32, taken)];
    out.join(words)
}

fn low_word(out: &mut impl Emit, value: Value, high_word: Value) -> Value {
    let weight = out.float(out.ty(value), -two_to(32));
    let rest = out.apply(Op::Fma, &[high_word, weight, value]);
    out.convert(Op::FToU, Type::I32, rest)
}

/// Saturates to `i1`, `i8` or `i16`.
pub fn to_narrow(out: &mut impl Emit, inst: &Inst) -> Value {
    let word = out.convert(inst.op, Type::I32, inst.args[0]);
    let clamped = if inst.op == Op::FToS {
        let least = -(inst.ty.sign_bit() as i64);
        let raised = out.apply_int(Op::SMax, word, least);
        out.apply_int(Op::SMin, raised, !least)
    } else {
        out.apply_int(Op::UMin, word, inst.ty.mask() as i64)
    };
    out.convert(Op::Trunc, inst.ty, clamped)
}
