//! The error function, its complement, the normal distribution, and their inverses.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use wavesmith_ir::Op;

use super::coefficients::{CENTRAL_ERFINV, ERFCX, LARGE_ERF, OUTER_ERFINV, SMALL_ERF};
use super::exponential::{Base, Reduced, exp};
use super::logarithm::log;
use super::number::Num;
use super::pair::Pair;
use crate::two_to;

pub fn erf(x: Num) -> Num {
    let large = || {
        let power = x.abs().min(x.end_of(&LARGE_ERF)).polynomial(&LARGE_ERF);
        [(1.0 - if x.is_double() { exp(power, Base::Two) } else { power.unary(Op::Exp2Approx) }).copysign(x)]
    };
    let [result] = x.abs().ge(1.0).branch(large, || [x.fma((x * x).polynomial(&SMALL_ERF), x)]);
    result
}

/// Beyond this the complement is zero, and the exponential of the square is infinite.
fn reach(x: Num) -> f64 {
    x.by_type(10.5, 27.5)
}

/// `erfcx` of a moderate positive number, times that number plus a half.
fn nearly_constant(size: Num) -> Num {
    let value = size.over(size + 3.0).fma(2.0, -1.0).polynomial(&ERFCX).fma(0.5, 0.5);
    value.unless(size.lt(size.negligible()), 0.5)
}

pub fn erfc(x: Num) -> Num {
    let size = x.abs().at_most(reach(x));
    let tail = Reduced::new(Pair::product(-size, size)).times(nearly_constant(size).over(size + 0.5));
    tail.unless(x.lt(0.0), 2.0 - tail)
}

pub fn normcdf(x: Num) -> Num {
    let size = x.abs().at_most(reach(x) * 1.5);
    // Only the exponential would feel the rounding of this product.
    let scaled = size * FRAC_1_SQRT_2;
    let tail = Reduced::new(Pair::product(size * -0.5, size)).times(nearly_constant(scaled).over(scaled.fma(2.0, 1.0)));
    tail.unless(x.gt(0.0), 1.0 - tail)
}

pub fn erfcx(x: Num) -> Num {
    let mirrored = nearly_constant(x.abs().min(two_to(64))) / (x.abs() + 0.5);
    let negative = || {
        let size = x.abs().min(reach(x));
        [Reduced::new(Pair::product(size, size)).times(x.like(2.0)) - mirrored]
    };
    let [result] = x.lt(0.0).branch(negative, || [mirrored]);
    result
}

/// The inverse error function of `x`, from an exact enough `1 - x²`.
fn inverse<'a>(x: Num<'a>, complement: Num<'a>) -> Num<'a> {
    let depth = -log(complement, Base::E);
    let outer = || {
        let root = depth.root();
        let size = root * root.root().reciprocal().polynomial(&OUTER_ERFINV);
        [size.unless(depth.eq(f64::INFINITY), depth).copysign(x)]
    };
    let [result] = depth.gt(x.end_of(&CENTRAL_ERFINV)).branch(outer, || [x * depth.polynomial(&CENTRAL_ERFINV)]);
    result
}

pub fn erfinv(x: Num) -> Num {
    inverse(x, (-x).fma(x, 1.0))
}

pub fn erfcinv(y: Num) -> Num {
    inverse(1.0 - y, (2.0 - y) * y)
}

pub fn normcdfinv(p: Num) -> Num {
    inverse(p.fma(2.0, -1.0), p.fma(-4.0, 4.0) * p) * SQRT_2
}
