//! Conversions between the types of elements.

use wavesmith_ir::{Emit, FloatCond, IntCond, Op, Type, Value};
use wavesmith_libm_device::bfloat;

use super::compare;
use crate::{Comparison, Element};

/// A float saturates as an integer, and NaN gives zero.
pub fn convert(out: &mut impl Emit, value: Value, from: Element, to: Element) -> Value {
    let is_wider = to.bits() > from.bits();
    let op = match (from, to) {
        _ if from == to => return value,
        (Element::BF16, _) => {
            let wide = bfloat::widen(out, value);
            return convert(out, wide, Element::F32, to);
        }
        (_, Element::Pred) => {
            let zero = out.constant(from.ty(), 0);
            return compare(out, Comparison::Unequal, from, [value, zero]);
        }
        (Element::Pred, _) if to.is_float() => {
            let [one, zero] = [1.0, 0.0].map(|value| out.constant(to.ty(), to.encode(value)));
            return out.select(value, one, zero);
        }
        (_, Element::BF16) if from.is_float() => return bfloat::narrow(out, value),
        (_, Element::BF16) => return bfloat::from_integer(out, value, from.is_signed()),
        _ => match (from.is_float(), to.is_float()) {
            (true, true) if is_wider => Op::FExt,
            (true, true) => Op::FTrunc,
            (true, false) if to.is_signed() => Op::FToS,
            (true, false) => Op::FToU,
            (false, true) if from.is_signed() => Op::SToF,
            (false, true) => Op::UToF,
            _ if from.ty() == to.ty() => return value,
            _ if is_wider && from.is_signed() => Op::SExt,
            _ if is_wider => Op::ZExt,
            _ => Op::Trunc,
        },
    };
    out.convert(op, to.ty(), value)
}

/// Rounds to nearest even, as if to a narrower format that has no denormals.
pub fn reduce_precision(out: &mut impl Emit, x: Value, exponent_bits: u32, mantissa_bits: u32) -> Value {
    let (ty, int) = (out.ty(x), out.ty(x).as_int());
    let own_mantissa = match ty {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    };
    let own_exponent = ty.bits() - 1 - own_mantissa;
    let magnitude = out.apply(Op::FAbs, &[x]);
    let mut bits = out.convert(Op::Bitcast, int, magnitude);
    if mantissa_bits < own_mantissa {
        let dropped = own_mantissa - mantissa_bits;
        let kept = out.apply_int(Op::LShr, bits, dropped.into());
        let is_odd = out.apply_int(Op::And, kept, 1);
        let bias = out.apply_int(Op::Add, is_odd, (1 << (dropped - 1)) - 1);
        let biased = out.apply(Op::Add, &[bits, bias]);
        bits = out.apply_int(Op::And, biased, -1 << dropped);
    }
    if exponent_bits < own_exponent {
        let [own_bias, bias] = [own_exponent, exponent_bits].map(|bits| (1_i64 << (bits - 1)) - 1);
        let [least, beyond, infinity, zero] =
            [own_bias - bias + 1, own_bias + bias + 1, 2 * own_bias + 1, 0].map(|it| out.int(int, it << own_mantissa));
        let (underflows, overflows) = (out.icmp(IntCond::ULt, bits, least), out.icmp(IntCond::UGe, bits, beyond));
        bits = out.select(underflows, zero, bits);
        bits = out.select(overflows, infinity, bits);
    }
    let rounded = out.convert(Op::Bitcast, ty, bits);
    let (signed, is_nan) = (out.apply(Op::CopySign, &[rounded, x]), out.fcmp(FloatCond::UNORDERED, x, x));
    out.select(is_nan, x, signed)
}
