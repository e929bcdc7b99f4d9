//! Quick sines and cosines of an `f32`. Between -π and π they err by less than 2⁻²¹, and beyond in proportion.

use std::f64::consts::TAU;

use wavesmith_ir::{Emit, Op, Type, Value};

use crate::Steps;

pub fn sine(out: &mut impl Emit, angle: Value) -> Value {
    let turns = out.apply_float(Op::FMul, angle, TAU.recip());
    sine_of_turns(out, turns)
}

pub fn cosine(out: &mut impl Emit, angle: Value) -> Value {
    let turns = out.apply_float(Op::FMul, angle, TAU.recip());
    cosine_of_turns(out, turns)
}

pub fn sine_of_turns(out: &mut impl Emit, turns: Value) -> Value {
    let turns = nearest_turns(out, turns);
    let (size, half) = (out.apply(Op::FAbs, &[turns]), out.float(Type::F32, 0.5));
    let mirrored = out.apply(Op::FSub, &[half, size]);
    let folded = out.apply(Op::FMin, &[size, mirrored]);
    let folded = out.apply(Op::CopySign, &[folded, turns]);
    series(out, folded)
}

pub fn cosine_of_turns(out: &mut impl Emit, turns: Value) -> Value {
    let turns = nearest_turns(out, turns);
    let (size, quarter) = (out.apply(Op::FAbs, &[turns]), out.float(Type::F32, 0.25));
    let complement = out.apply(Op::FSub, &[quarter, size]);
    series(out, complement)
}

/// The same angle, as at most half a turn either way.
fn nearest_turns(out: &mut impl Emit, turns: Value) -> Value {
    let whole = out.apply(Op::RoundEven, &[turns]);
    out.apply(Op::FSub, &[turns, whole])
}

/// Taylor's series for the sine of at most a quarter turn.
fn series(out: &mut impl Emit, turns: Value) -> Value {
    let coefficient = |power: i32| TAU.powi(power) / f64::from((1..=power).product::<i32>() * (2 - power % 4));
    let square = out.apply(Op::FMul, &[turns, turns]);
    let [highest, terms @ ..] = [11, 9, 7, 5, 3, 1].map(|power| out.float(Type::F32, coefficient(power)));
    let sum = terms.into_iter().fold(highest, |sum, term| out.apply(Op::Fma, &[sum, square, term]));
    out.apply(Op::FMul, &[sum, turns])
}
