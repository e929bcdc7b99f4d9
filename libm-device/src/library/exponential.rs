//! Exponentials: a power of two, times a polynomial in what is left of the argument.

use std::f64::consts;

use wavesmith_ir::{Op, Type};

use super::coefficients::{EXP, LN_2, LN_10};
use super::number::Num;
use super::pair::Pair;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    E,
    Two,
    Ten,
}

/// An argument as `exponent ln 2 + head + tail`. The head is at most `ln 2 / 2`, and the tail is tiny.
#[derive(Clone, Copy)]
pub struct Reduced<'a> {
    pub exponent: Num<'a>,
    pub head: Num<'a>,
    pub tail: Num<'a>,
}

impl<'a> Reduced<'a> {
    /// For an argument within [`reach`].
    pub fn new(argument: Pair<'a>) -> Self {
        let whole = (argument.high * consts::LOG2_E).round();
        let [first, second, _] = whole.parts(&LN_2);
        let (head, tail) = (whole.fma(-first, argument.high), whole.fma(-second, argument.low));
        Self { exponent: whole.to(Type::I32), head, tail }
    }

    /// What the exponential of head and tail has beyond `1 + head`.
    pub fn rest(self) -> Num<'a> {
        let sum = self.head + self.tail;
        (sum * sum).fma(sum.polynomial(&EXP), self.tail)
    }

    /// Multiplies by the exponential of head and tail.
    pub fn fraction_times(self, factor: Num<'a>) -> Num<'a> {
        (self.head + self.rest()).fma(factor, factor)
    }

    pub fn times(self, factor: Num<'a>) -> Num<'a> {
        self.fraction_times(factor).scale(self.exponent)
    }

    pub fn exp(self) -> Num<'a> {
        (self.head + self.rest() + 1.0).scale(self.exponent)
    }
}

/// The natural exponential of anything further from zero is zero or infinite, with room to spare.
pub fn reach(x: Num) -> f64 {
    x.by_type(128.0, 1024.0)
}

pub fn exp(x: Num, base: Base) -> Num {
    let log2_base = match base {
        Base::E => Some(consts::LOG2_E),
        Base::Two => None,
        Base::Ten => Some(consts::LOG2_10),
    };
    match base {
        _ if x.is_rough() => log2_base.map_or(x, |factor| x * factor).unary(Op::Exp2Approx),
        // NVIDIA's instruction alone may err by 2 ULP.
        _ if x.is_amd() && !x.is_double() => by_hardware(x, log2_base),
        Base::E => Reduced::new(Pair::exactly(x.within(reach(x)))).exp(),
        Base::Ten => Reduced::new(x.pair(&LN_10) * x.within(reach(x) / 2.0)).exp(),
        Base::Two => {
            let x = x.within(reach(x) * 1.5);
            let whole = x.round();
            let Pair { high: head, low: tail } = x.pair(&LN_2) * (x - whole);
            Reduced { exponent: whole.to(Type::I32), head, tail }.exp()
        }
    }
}

/// Two `f32` whose sum is `factor` to 47 bits. Both are positive, so that their products with an infinity add up.
pub fn positive_parts(factor: f64) -> [f64; 2] {
    let nearest = factor as f32;
    let head = f64::from(if f64::from(nearest) > factor { nearest.next_down() } else { nearest });
    [head, factor - head]
}

/// `Ldexp` applies the power's whole part, and so makes the denormals, zeros and infinities.
///
/// No range check is needed. A power beyond 2^31 saturates and leaves a fraction of its own sign, and a smaller one
/// leaves a fraction within ±120, whose exponential is finite and not zero.
fn by_hardware(x: Num, log2_base: Option<f64>) -> Num {
    let parts = log2_base.map(positive_parts);
    let exponent = parts.map_or(x, |[head, _]| x * head).to(Type::I32);
    let whole = exponent.to(Type::F32);
    let fraction = parts.map_or_else(|| x - whole, |[head, tail]| x.fma(tail, x.fma(head, -whole)));
    fraction.unary(Op::Exp2Approx).binary(Op::Ldexp, exponent)
}

pub fn expm1(x: Num) -> Num {
    if x.is_half() {
        return (exp(x, Base::E) - 1.0).unless(x.abs().lt(1.0 / 128.0), x * x.fma(0.5, 1.0));
    }
    // Just past the overflow, where half the power of two is still finite.
    let reduced = Reduced::new(Pair::exactly(x.within(x.by_type(89.0, 710.0))));
    let half_power = x.like(0.5).scale(reduced.exponent);
    let half = half_power.fma(reduced.rest(), half_power.fma(reduced.head, half_power - 0.5));
    (half + half).unless(x.abs().lt(x.negligible()), x)
}
