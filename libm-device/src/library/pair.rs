//! Numbers with twice the digits of their type, as the sum of two floats.

use std::ops::{Add, Mul};

use super::number::{Constant, Num};

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub high: Num<'a>,
    /// At most a few ULP of `high`.
    pub low: Num<'a>,
}

impl<'a> Pair<'a> {
    /// Its low part is -0, which a sum or a fused product folds away.
    pub fn exactly(high: Num<'a>) -> Self {
        Self { high, low: high.like(-0.0) }
    }

    pub fn product(left: Num<'a>, right: Num<'a>) -> Self {
        let high = left * right;
        Self { high, low: left.fma(right, -high) }
    }

    pub fn sum(left: Num<'a>, right: Num<'a>) -> Self {
        let high = left + right;
        let taken = high - left;
        Self { high, low: (left - (high - taken)) + (right - taken) }
    }

    /// For a `large` that is a multiple of the last place of `small`: zero and any larger number are.
    pub fn ordered_sum(large: Num<'a>, small: Num<'a>) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    /// Adds a product that is as small as the low part.
    pub fn plus_product(self, left: Num<'a>, right: Num<'a>) -> Self {
        Self { low: left.fma(right, self.low), ..self }
    }
}

/// The first must be zero or the larger.
impl Add for Pair<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self { high, low } = Self::ordered_sum(self.high, other.high);
        Self { high, low: low + (self.low + other.low) }
    }
}

impl<'a> Mul<Num<'a>> for Pair<'a> {
    type Output = Self;

    fn mul(self, factor: Num<'a>) -> Self {
        Self::product(self.high, factor).plus_product(self.low, factor)
    }
}

impl Mul for Pair<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        (self * other.high).plus_product(self.high, other.low)
    }
}

impl<'a> Num<'a> {
    pub fn pair(self, constant: &Constant) -> Pair<'a> {
        let [high, low, _] = self.parts(constant);
        Pair { high: self.like(high), low: self.like(low) }
    }
}
