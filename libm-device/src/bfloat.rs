//! Conversions of `bfloat16`, which the IR holds as an `i16`: the high half of an `f32`.

use wavesmith_ir::{Direction, Emit, FloatCond, IntCond, Op, Type, Value};

use crate::{Steps, directed};

const QUIET_NAN: i64 = 0x7fc0;

/// Gives an `f32`.
pub fn widen(out: &mut impl Emit, bits: Value) -> Value {
    let word = out.convert(Op::ZExt, Type::I32, bits);
    let word = out.shift(Op::Shl, word, 16);
    out.convert(Op::Bitcast, Type::F32, word)
}

/// Rounds any float once, to nearest even.
pub fn narrow(out: &mut impl Emit, value: Value) -> Value {
    let word = match out.ty(value) {
        Type::F64 => {
            let cut = directed::narrow(out, Direction::Zero, value, Type::F32);
            let kept = out.convert(Op::FExt, Type::F64, cut);
            let is_inexact = out.fcmp(FloatCond::LESS | FloatCond::GREATER, kept, value);
            bits_rounded_to_odd(out, cut, is_inexact)
        }
        ty => {
            let single = if ty == Type::F16 { out.convert(Op::FExt, Type::F32, value) } else { value };
            out.convert(Op::Bitcast, Type::I32, single)
        }
    };
    let (rounded, nan) = (high_half(out, word), out.int(Type::I16, QUIET_NAN));
    let is_nan = out.fcmp(FloatCond::UNORDERED, value, value);
    out.select(is_nan, nan, rounded)
}

/// Rounds once, to nearest even.
pub fn from_integer(out: &mut impl Emit, value: Value, signed: bool) -> Value {
    let cut = directed::from_integer(out, Direction::Zero, signed, value, Type::F32);
    let word = if out.ty(value).bits() < 32 {
        out.convert(Op::Bitcast, Type::I32, cut)
    } else {
        let kept = out.convert(if signed { Op::FToS } else { Op::FToU }, out.ty(value), cut);
        let is_inexact = out.icmp(IntCond::Ne, kept, value);
        bits_rounded_to_odd(out, cut, is_inexact)
    };
    high_half(out, word)
}

/// An odd last bit stands for what was cut off, so that the next rounding sees no false tie.
fn bits_rounded_to_odd(out: &mut impl Emit, cut: Value, is_inexact: Value) -> Value {
    let parts = [out.convert(Op::Bitcast, Type::I32, cut), out.convert(Op::ZExt, Type::I32, is_inexact)];
    out.apply(Op::Or, &parts)
}

/// Rounded to nearest even.
fn high_half(out: &mut impl Emit, word: Value) -> Value {
    let high = out.shift(Op::LShr, word, 16);
    let terms = [out.apply_int(Op::Add, word, 0x7fff), out.apply_int(Op::And, high, 1)];
    let sum = out.apply(Op::Add, &terms);
    let high = out.shift(Op::LShr, sum, 16);
    out.convert(Op::Trunc, Type::I16, high)
}
