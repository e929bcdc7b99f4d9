//! Sines, cosines and tangents: a number of quarter turns, and two polynomials in what is left.

use std::f64::consts::FRAC_2_PI;

use wavesmith_ir::Type;

use super::coefficients::{COS, PI, SIN};
use super::number::Num;
use super::{Shared, turns};
use crate::two_to;

/// The size of an angle, as at most about π/4 and a number of quadrants.
fn reduce(x: Num) -> [Num; 2] {
    x.shared(Shared::Quadrant(x.value), || {
        let size = x.abs();
        let whole = (size * FRAC_2_PI).round();
        let parts = &x.parts(&PI)[..if x.is_half() { 2 } else { 3 }];
        let near = [parts.iter().fold(size, |rest, part| whole.fma(part / -2.0, rest)), whole.to(Type::I32)];
        if x.is_half() { near } else { size.ge(two_to(x.by_type(17, 30))).branch(|| turns::reduce(size), || near) }
    })
}

/// The same for an angle in half turns, where nothing is lost before the product with π.
fn reduce_half_turns(x: Num) -> [Num; 2] {
    let size = (x.abs() * 0.5).floor().fma(-2.0, x.abs());
    let whole = (size + size).round();
    let (rest, pi) = (whole.fma(-0.5, size), x.pair(&PI));
    [if x.is_half() { rest * pi.high } else { rest.fma(pi.high, rest * pi.low) }, whole.to(Type::I32)]
}

fn sine_and_cosine(angle: Num) -> [Num; 2] {
    let square = angle * angle;
    [angle.odd_polynomial(&SIN), square.fma(square.polynomial(&COS), 1.0)]
}

/// The sine, negated if the `i32` `sign` is negative.
fn sine<'a>([angle, quadrants]: [Num<'a>; 2], sign: Num<'a>) -> Num<'a> {
    let [sine, cosine] = sine_and_cosine(angle);
    sine.unless(quadrants.is_odd(), cosine).flipped_by(quadrants << 30 ^ sign)
}

fn cosine<'a>([angle, quadrants]: [Num<'a>; 2]) -> Num<'a> {
    let [sine, cosine] = sine_and_cosine(angle);
    cosine.unless(quadrants.is_odd(), sine).flipped_by((quadrants + 1) << 30)
}

pub fn sin(x: Num) -> Num {
    sine(reduce(x), x.top())
}

pub fn cos(x: Num) -> Num {
    cosine(reduce(x))
}

pub fn tan(x: Num) -> Num {
    let [angle, quadrants] = reduce(x);
    let ([sine, cosine], is_odd) = (sine_and_cosine(angle), quadrants.is_odd());
    sine.unless(is_odd, cosine).over(cosine.unless(is_odd, sine)).flipped_by(quadrants << 31 ^ x.top())
}

/// Adding zero makes -0 positive.
pub fn sinpi(x: Num) -> Num {
    (sine(reduce_half_turns(x), x.word(0)) + 0.0).flipped_by(x.top())
}

pub fn cospi(x: Num) -> Num {
    cosine(reduce_half_turns(x)) + 0.0
}
