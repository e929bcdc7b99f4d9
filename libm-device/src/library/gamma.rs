//! The gamma function and its logarithm.

use std::f64::consts::{FRAC_1_PI, PI};

use super::circular::sinpi;
use super::coefficients::{FAR_LGAMMA, GAMMA, LN_SQRT_TAU_OVER_E, NEAR_LGAMMA};
use super::exponential::{Base, Reduced};
use super::logarithm::{fine_log, log};
use super::number::Num;
use super::pair::Pair;
use crate::two_to;

/// Stirling's formula, with a polynomial for all that it leaves out, gives `Γ(1 + |x|)`.
pub fn tgamma(x: Num) -> Num {
    let size = x.abs().at_most(x.by_type(50.0, 200.0));
    // The two terms of the power feel the rounding of this sum in opposite ways.
    let next = size + 1.0;
    let product = fine_log(next) * Pair::sum(size, x.like(0.5));
    let power = Pair::sum(product.high, 1.0 - next);
    let reduced = Reduced::new(Pair { low: power.low + product.low, ..power });
    let factorial = reduced.fraction_times(next.reciprocal().polynomial(&GAMMA));
    let reflected = || [x.like(PI), (sinpi(x) * factorial).unless(x.is_whole(), f64::NAN), -reduced.exponent];
    let [above, below, exponent] = x.lt(0.0).branch(reflected, || [factorial, size.copysign(x), reduced.exponent]);
    let result = (above / below).scale(exponent);
    result.unless(x.is_whole(), result.round())
}

pub fn lgamma(x: Num) -> Num {
    let mirrored = positive_lgamma(x.abs());
    let reflected =
        || [(-log((sinpi(x) * x).abs() * FRAC_1_PI, Base::E) - mirrored).unless(x.is_whole(), f64::INFINITY)];
    let [result] = x.lt(-x.negligible()).branch(reflected, || [mirrored]);
    result
}

/// A small number is brought next to 2 by `Γ(x + 1) = x Γ(x)`, which keeps the zeros at 1 and 2 exact.
fn positive_lgamma(x: Num) -> Num {
    let whole = (x + 0.7).floor();
    let (is_low, is_far, rest) = (whole.lt(2.0), whole.gt(4.0), x - whole);
    let above = x.like(1.0).unless(whole.gt(2.0), x - 1.0) * x.like(1.0).unless(whole.gt(3.0), x - 2.0);
    let factors = above.unless(is_low | is_far, x.unless(whole.eq(0.0), x.fma(x, x)));
    let logarithm = log(factors, Base::E);
    let far = || {
        let inverse = x.min(two_to(64)).reciprocal();
        let series = inverse.fma((inverse * inverse).polynomial(&FAR_LGAMMA), LN_SQRT_TAU_OVER_E.0[0]);
        [(x - 0.5).fma(logarithm - 1.0, series)]
    };
    let near = || [rest.fma(rest.polynomial(&NEAR_LGAMMA), logarithm.unless(is_low, -logarithm))];
    let [result] = is_far.branch(far, near);
    result
}

pub fn sign(x: Num) -> Num {
    let is_negative = x.bits().lt(0) & (x.floor().is_odd() | x.eq(0.0));
    x.word(1).unless(is_negative, -1).unless(x.lt(0.0) & x.is_whole() | x.unordered(x), 0)
}
