//! Logarithms. That of `1 + f` is an odd series in `u = f / (1 + f / 2)`.

use std::f64::consts;

use wavesmith_ir::{Flags, Op, Type, Value};

use super::coefficients::{FINE_LOG, LN_2, LOG, LOG2_E, LOG10_2, LOG10_E, TWELFTH};
use super::exponential::{Base, positive_parts};
use super::number::Num;
use super::pair::Pair;
use crate::two_to;

/// The `FClass` set of the positive normal and denormal numbers.
const POSITIVE_FINITE: u16 = 0b01_1000_0000;

pub fn log(x: Num, base: Base) -> Num {
    let log_of_two = match base {
        Base::E => Some(consts::LN_2),
        Base::Two => None,
        Base::Ten => Some(consts::LOG10_2),
    };
    if x.is_rough() {
        let flags = if x.code.is_fast { Flags::APPROX } else { Flags::empty() };
        let binary = x.emit(Op::Log2Approx, x.ty, flags, [Value::NONE; 2]);
        return log_of_two.map_or(binary, |factor| binary * factor);
    }
    if x.is_amd() && !x.is_double() {
        return by_hardware(x, log_of_two);
    }
    let [fraction, exponent] = around_one(x);
    with_special_cases(x, combine(fraction - 1.0, exponent, base))
}

fn by_hardware(x: Num, log_of_two: Option<f64>) -> Num {
    let excess = x.word(0).unless(x.lt(two_to(-126)), 32);
    let binary = x.scale(excess).unary(Op::Log2Approx) - excess.to(Type::F32);
    log_of_two.map(positive_parts).map_or(binary, |[head, tail]| binary.fma(head, binary * tail))
}

pub fn log1p(x: Num) -> Num {
    let sum = x + 1.0;
    if x.is_half() {
        return log(sum, Base::E).unless(x.abs().lt(two_to(-13)), x);
    }
    let [_, exponent] = around_one(sum);
    let excess = x.scale(-exponent) + (x.like(1.0).scale(-exponent) - 1.0);
    with_special_cases(sum, combine(excess, exponent, Base::E)).copysign(x)
}

/// The natural logarithm of a positive finite number, with ten more bits than its type has.
pub fn fine_log(x: Num) -> Pair {
    if x.is_half() {
        return Pair::exactly(log(x, Base::E));
    }
    let [fraction, exponent] = around_one(x);
    let u = ratio(fraction - 1.0);
    let square = Pair::product(u.high, u.high).plus_product(u.high + u.high, u.low);
    let twelfth = x.pair(&TWELFTH);
    let factor = Pair::ordered_sum(twelfth.high, square.high.fma(square.high.polynomial(&FINE_LOG), twelfth.low));
    x.pair(&LN_2) * exponent.to(x.ty) + (u + square * u * factor)
}

/// `result` if `x` is positive and finite, and else the logarithm of `x`.
pub fn with_special_cases<'a>(x: Num<'a>, result: Num<'a>) -> Num<'a> {
    let special = x.like(f64::NAN).unless(x.gt(0.0), f64::INFINITY).unless(x.eq(0.0), f64::NEG_INFINITY);
    special.unless(x.convert(Op::FClass(POSITIVE_FINITE), Type::I1), result)
}

/// A fraction between √½ and √2, and its exponent.
fn around_one(x: Num) -> [Num; 2] {
    let [fraction, exponent] = x.fraction_and_exponent();
    let is_low = fraction.lt(consts::FRAC_1_SQRT_2);
    let step = is_low.to(Type::I32);
    [if x.is_amd() { fraction.scale(step) } else { fraction.unless(is_low, fraction + fraction) }, exponent - step]
}

fn ratio(f: Num) -> Pair {
    let half = f * 0.5;
    let inverse = (half + 1.0).reciprocal();
    let high = f * inverse;
    Pair { high, low: (-high).fma(half, f - high) * inverse }
}

/// The logarithm of `(1 + f) 2^exponent`.
fn combine<'a>(f: Num<'a>, exponent: Num<'a>, base: Base) -> Num<'a> {
    let (u, exponent) = (ratio(f), exponent.to(f.ty));
    let square = u.high * u.high;
    let rest = (square * u.high).fma(square.polynomial(&LOG), u.low);
    let fraction_times = |factor: Pair<'a>, addend: Num<'a>| {
        u.high.fma(factor.high, rest.fma(factor.high, u.high.fma(factor.low, addend)))
    };
    match base {
        Base::E => {
            let ln_2 = f.pair(&LN_2);
            exponent.fma(ln_2.high, u.high + exponent.fma(ln_2.low, rest))
        }
        Base::Two => exponent + fraction_times(f.pair(&LOG2_E), f.like(-0.0)),
        Base::Ten => {
            let log_2 = f.pair(&LOG10_2);
            exponent.fma(log_2.high, fraction_times(f.pair(&LOG10_E), exponent * log_2.low))
        }
    }
}
