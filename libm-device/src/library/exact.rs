//! The functions whose results need no rounding.

use wavesmith_ir::float::{from_f64, to_f64};
use wavesmith_ir::{Op, Type};

use super::Shared;
use super::number::Num;

/// What is left of `|x|` after the most times `|y|` that fit, and the low bits of that number. Each step of the loop
/// takes as many bits of the quotient as a product with the reciprocal gets nearly right.
fn long_division<'a>(x: Num<'a>, y: Num<'a>) -> [Num<'a>; 2] {
    x.shared(Shared::LongDivision(x.value, y.value), || {
        let ([start, exponent], [unit, unit_exponent]) =
            (x.abs().fraction_and_exponent(), y.abs().fraction_and_exponent());
        let inverse = unit.rough_reciprocal();
        let [rest, count, _] = x.repeat([start, x.word(0), (exponent - unit_exponent).max(0)], |[rest, count, gap]| {
            let step = gap.min(x.by_type(20, 29));
            let shifted = rest.scale(step);
            let digit = (shifted * inverse).round();
            ([(-digit).fma(unit, shifted), (count << step) + digit.to(Type::I32), gap - step], gap.gt(step))
        });
        let (is_over, is_short) = (rest.lt(0.0), x.abs().lt(y.abs()));
        let rest = rest.unless(is_over, rest + unit).scale(unit_exponent).unless(is_short, x.abs());
        let is_defined = x.abs().lt(f64::INFINITY) & y.abs().gt(0.0);
        [rest.unless(!is_defined, f64::NAN), (count - is_over.to(Type::I32)).unless(is_short | !is_defined, 0)]
    })
}

/// The same for the nearest number of times, or the even one of two.
fn nearest_division<'a>(x: Num<'a>, y: Num<'a>) -> [Num<'a>; 2] {
    let [rest, count] = long_division(x, y);
    let lack = y.abs() - rest;
    let is_nearer = lack.lt(rest) | lack.eq(rest) & count.is_odd();
    [rest.unless(is_nearer, -lack), count + is_nearer.to(Type::I32)]
}

pub fn fmod<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    long_division(x, y)[0].copysign(x)
}

pub fn remainder<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    nearest_division(x, y)[0].flipped_by(x.top())
}

pub fn remquo<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    let count = nearest_division(x, y)[1] & 127;
    count.unless((x.top() ^ y.top()).lt(0), -count)
}

pub fn ilogb(x: Num) -> Num {
    let exponent = x.abs().fraction_and_exponent()[1] - 1;
    exponent.unless(!x.abs().lt(f64::INFINITY), i32::MAX).unless(x.eq(0.0), i32::MIN)
}

pub fn logb(x: Num) -> Num {
    let exponent = (x.abs().fraction_and_exponent()[1] - 1).to(x.ty);
    exponent.unless(!x.abs().lt(f64::INFINITY), x * x).unless(x.eq(0.0), f64::NEG_INFINITY)
}

pub fn nextafter<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    let bits = x.bits();
    let neighbour = (bits + bits.like(1).unless(x.lt(y) ^ x.gt(0.0), -1)).convert(Op::Bitcast, x.ty);
    let least = x.like(to_f64(x.ty, 1)).copysign(y);
    neighbour.unless(x.eq(0.0), least).unless(x.eq(y), y).unless(x.unordered(y), f64::NAN)
}

pub fn fract(x: Num) -> Num {
    let below_one = to_f64(x.ty, from_f64(x.ty, 1.0) - 1);
    (x - x.floor()).at_most(below_one).unless(x.is_zero_or_infinite(), x.like(0.0).copysign(x))
}
