//! The hyperbolic functions and their inverses.

use std::f64::consts::{LN_2, LOG2_E};

use wavesmith_ir::Op;

use super::coefficients::{EXP, TANH};
use super::exponential::{Base, Reduced, exp, reach};
use super::logarithm::{log, log1p};
use super::number::Num;
use super::pair::Pair;

/// Below this an odd function is its argument, to the precision of `f16`.
const NEARLY_LINEAR: f64 = 1.0 / 128.0;

/// `(e^|x| + sign e^-|x|) / 2`, from the even and the odd part of one polynomial.
fn half_sum<'a>(x: Num<'a>, sign: f64) -> Num<'a> {
    if x.is_half() {
        let grown = exp(x.abs(), Base::E);
        return grown.reciprocal().fma(sign, grown) * 0.5;
    }
    let Reduced { exponent, head, tail } = Reduced::new(Pair::exactly(x.abs().at_most(reach(x))));
    let (rest, terms) = (head + tail, x.terms(&EXP));
    let square = rest * rest;
    let even = square * square.horner(terms, 2);
    let odd = head + (square * rest).fma(square.horner(&terms[1..], 2), tail);
    let shrunk = x.like(sign).scale(exponent.min(32) * -2);
    let (of_even, of_odd) = (shrunk + 1.0, 1.0 - shrunk);
    // A sum rounds best with its 1 added last. A difference must lose that first.
    let sum = |constant: Num<'a>| of_even.fma(even, of_odd.fma(odd, constant));
    if sign > 0.0 { sum(shrunk) + 1.0 } else { sum(of_even) }.scale(exponent - 1)
}

pub fn sinh(x: Num) -> Num {
    let size = half_sum(x, -1.0);
    if x.is_half() { size.unless(x.abs().lt(NEARLY_LINEAR), x) } else { size }.copysign(x)
}

pub fn cosh(x: Num) -> Num {
    half_sum(x, 1.0)
}

pub fn tanh(x: Num) -> Num {
    if x.is_double() {
        return double_tanh(x);
    }
    let large = ((x.abs() * (2.0 * LOG2_E)).unary(Op::Exp2Approx) + 1.0).reciprocal().fma(-2.0, 1.0);
    let size = match x.is_rough() {
        true => large.unless(x.abs().lt(NEARLY_LINEAR), x),
        false => large.unless((x * x).lt(x.end_of(&TANH)), x.odd_polynomial(&TANH)),
    };
    size.copysign(x)
}

/// `e / (e + 2)`, where `e` is `expm1(2|x|)` with digits to spare.
fn double_tanh(x: Num) -> Num {
    let reduced = Reduced::new(Pair::exactly((x.abs() + x.abs()).at_most(40.0)));
    let power = x.like(1.0).scale(reduced.exponent);
    let head = power.fma(reduced.head, power - 1.0);
    let tail = power.fma(reduced.rest(), power.fma(reduced.head, (power - 1.0) - head));
    let above = Pair::ordered_sum(head, tail);
    let below = Pair::sum(above.high, x.like(2.0));
    let inverse = below.high.rough_reciprocal();
    let rough = above.high * inverse;
    let rest = (-rough).fma(below.low + above.low, (-rough).fma(below.high, above.high) + above.low);
    rest.fma(inverse, rough).copysign(x)
}

/// `ln(1 + moderate)`, or where `size` is so large that its square could overflow, `ln(2 size)`.
fn log1p_or_doubled<'a>(moderate: Num<'a>, size: Num<'a>) -> Num<'a> {
    let is_huge = size.gt(size.negligible().recip());
    log1p(moderate.unless(is_huge, size)) + size.like(0.0).unless(is_huge, LN_2)
}

pub fn asinh(x: Num) -> Num {
    let (size, root) = (x.abs(), x.fma(x, 1.0).root());
    let result = match x.is_half() {
        true => log(size + root, Base::E).unless(size.lt(NEARLY_LINEAR), x),
        false => log1p_or_doubled(size + (x * x).over(root + 1.0), size),
    };
    result.copysign(x)
}

pub fn acosh(x: Num) -> Num {
    let root = x.fma(x, -1.0).root();
    if x.is_half() { log(x + root, Base::E) } else { log1p_or_doubled((x - 1.0) + root, x) }.unless(x.lt(1.0), f64::NAN)
}

pub fn atanh(x: Num) -> Num {
    let size = x.abs();
    let doubled = log1p((size + size).over(1.0 - size));
    (doubled * 0.5).unless(size.ge(1.0), x.like(f64::NAN).unless(size.eq(1.0), f64::INFINITY)).copysign(x)
}
