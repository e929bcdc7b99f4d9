//! Bessel functions of orders 0 and 1: a series in `x²` near zero, and further out an envelope with series in `1 / x`.

use std::f64::consts::{FRAC_2_PI, FRAC_2_SQRT_PI};

use super::circular::{cos, sin};
use super::coefficients::{FAR_I0, FAR_I1, NEAR_I0, NEAR_I1, NEAR_J0, NEAR_J1, NEAR_Y0, NEAR_Y1, P0, P1, Q0, Q1};
use super::exponential::{Base, Reduced, reach};
use super::logarithm::log;
use super::number::Num;
use super::pair::Pair;
use super::roots::inverse_root;
use crate::two_to;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Zero,
    One,
}

fn near_j(x: Num, order: Order) -> Num {
    let square = x * x;
    match order {
        Order::Zero => square.fma(square.polynomial(&NEAR_J0), 1.0),
        Order::One => x * square.fma(square.polynomial(&NEAR_J1), 0.5),
    }
}

/// Hankel's form of both kinds. The phase is an odd multiple of π/4 away from `size`, which is never subtracted.
fn far(size: Num, order: Order) -> [Num; 2] {
    let inverse = size.min(two_to(64)).reciprocal();
    let square = inverse * inverse;
    let (p, q) = match order {
        Order::Zero => (square.polynomial(&P0), square.polynomial(&Q0)),
        Order::One => (square.polynomial(&P1), square.polynomial(&Q1)),
    };
    let (sum, difference) = (inverse.fma(inverse.fma(p, q), 1.0), inverse.fma(inverse.fma(p, -q), 1.0));
    let (sine, cosine, envelope) = (sin(size), cos(size), inverse_root(size) * (0.5 * FRAC_2_SQRT_PI));
    let (leading, lagging) = (sum.fma(cosine, difference * sine), sum.fma(sine, -(difference * cosine)));
    let kinds = if order == Order::Zero { [leading, lagging] } else { [lagging, -leading] };
    kinds.map(|wave| (wave * envelope).unless(size.eq(f64::INFINITY), 0.0))
}

pub fn j(x: Num, order: Order) -> Num {
    let is_far = (x * x).gt(x.end_of(&NEAR_J0));
    let [result] = is_far.branch(|| [far(x.abs(), order)[0]], || [near_j(x.abs(), order)]);
    if order == Order::Zero { result } else { result.flipped_by(x.top()) }
}

pub fn y(x: Num, order: Order) -> Num {
    let near = || {
        let (singular, square) = (log(x, Base::E) * near_j(x, order), x * x);
        [match order {
            Order::Zero => singular.fma(FRAC_2_PI, square.polynomial(&NEAR_Y0)),
            Order::One => {
                let pole = x.like(FRAC_2_PI) / x;
                (singular.fma(FRAC_2_PI, x * square.polynomial(&NEAR_Y1)) - pole).unless(x.eq(0.0), f64::NEG_INFINITY)
            }
        }]
    };
    let [result] = (x * x.abs()).gt(x.end_of(&NEAR_J0)).branch(|| [far(x, order)[1]], near);
    result
}

pub fn i(x: Num, order: Order) -> Num {
    let square = x * x;
    let far = || {
        let size = x.abs().min(reach(x));
        let inverse = size.reciprocal();
        let series = if order == Order::Zero { inverse.polynomial(&FAR_I0) } else { inverse.polynomial(&FAR_I1) };
        [Reduced::new(Pair::exactly(size)).times(series * inverse_root(size))]
    };
    let near = || match order {
        Order::Zero => [square.fma(square.polynomial(&NEAR_I0), 1.0)],
        Order::One => [x * square.fma(square.polynomial(&NEAR_I1), 0.5)],
    };
    let [result] = square.gt(x.end_of(&NEAR_I0)).branch(far, near);
    if order == Order::Zero { result } else { result.copysign(x) }
}
