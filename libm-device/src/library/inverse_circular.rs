//! Inverse sines, cosines and tangents: a number of quadrants, and an odd polynomial.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2};

use super::coefficients::{ASIN, ATAN, PI};
use super::number::Num;
use crate::two_to;

#[derive(Clone, Copy)]
pub enum Unit {
    Radians,
    HalfTurns,
}

impl Unit {
    fn quadrant(self) -> f64 {
        match self {
            Self::Radians => FRAC_PI_2,
            Self::HalfTurns => 0.5,
        }
    }
}

/// Beyond a half, an inverse sine is π/2 less twice that of `√((1 - |x|) / 2)`. Gives whether that is so, the square
/// of the sine that is left, and its root.
fn halve(x: Num) -> [Num; 3] {
    let (is_large, halved) = (x.abs().gt(0.5), x.abs().fma(-0.5, 0.5));
    [is_large, (x * x).unless(is_large, halved), halved.root()]
}

/// `offset` plus the inverse sine of `√square`, times the factor that turns that root into `scaled`.
fn arcsine<'a>(offset: Num<'a>, scaled: Num<'a>, square: Num<'a>, unit: Unit) -> Num<'a> {
    let excess = square * square.polynomial(&ASIN);
    match unit {
        Unit::Radians => scaled.fma(excess, offset + scaled),
        Unit::HalfTurns => scaled.fma(excess, scaled).fma(FRAC_1_PI, offset),
    }
}

pub fn asin(x: Num, unit: Unit) -> Num {
    let [is_large, square, root] = halve(x);
    let offset = x.like(0.0).unless(is_large, unit.quadrant());
    arcsine(offset, x.abs().unless(is_large, root * -2.0), square, unit).copysign(x)
}

pub fn acos(x: Num, unit: Unit) -> Num {
    let [is_large, square, root] = halve(x);
    let offset = x.like(unit.quadrant()).unless(is_large, x.like(0.0).unless(x.lt(0.0), 2.0 * unit.quadrant()));
    arcsine(offset, (-x).unless(is_large, (root + root).copysign(x)), square, unit)
}

/// A number of quadrants plus the inverse tangent of a slope within ±1.
fn arctangent<'a>(quadrants: Num<'a>, slope: Num<'a>, unit: Unit) -> Num<'a> {
    if let Unit::HalfTurns = unit {
        return slope.odd_polynomial(&ATAN).fma(FRAC_1_PI, quadrants * 0.5);
    }
    let ([high, low, _], square) = (slope.parts(&PI), slope * slope);
    let tail = if slope.is_half() { slope.like(-0.0) } else { quadrants * (low / 2.0) };
    quadrants.fma(high / 2.0, slope + (square * slope).fma(square.polynomial(&ATAN), tail))
}

pub fn atan(x: Num, unit: Unit) -> Num {
    let (size, is_steep) = (x.abs(), x.abs().gt(1.0));
    // Newton's step would make NaN of an infinity.
    let inverse = if x.is_double() { size.min(two_to(64)) } else { size }.reciprocal();
    arctangent(x.like(0.0).unless(is_steep, 1.0), size.unless(is_steep, -inverse), unit).copysign(x)
}

pub fn atan2<'a>(y: Num<'a>, x: Num<'a>, unit: Unit) -> Num<'a> {
    let (is_steep, is_left) = (y.abs().gt(x.abs()), x.top().lt(0));
    let (rise, run) = (y.unless(is_steep, x), x.unless(is_steep, y));
    let ratio = if x.is_half() { rise.over(run) } else { rise / run };
    // Two infinities and two zeros have no quotient.
    let slope = ratio.abs().unless(y.abs().eq(x.abs()), x.like(1.0).unless(x.eq(0.0), 0.0));
    let quadrants = x.like(0.0).unless(is_left, 2.0).unless(is_steep, 1.0);
    arctangent(quadrants, slope.unless(is_steep ^ is_left, -slope), unit).copysign(y)
}
