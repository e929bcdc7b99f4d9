//! The small steps that bodies are made of, each in the way that suits the vendor's hardware.

use wavesmith_ir::{Flags, Op, Type, Value};

use super::number::{Constant, Num, Precision, Series};
use crate::{Vendor, representation, two_to};

impl<'a> Num<'a> {
    pub fn is_half(self) -> bool {
        self.code.precision == Precision::Half
    }

    /// Whether the hardware's approximations are good enough as they are.
    pub fn is_rough(self) -> bool {
        self.is_half() || self.code.is_fast
    }

    pub fn is_double(self) -> bool {
        self.ty == Type::F64
    }

    pub fn is_amd(self) -> bool {
        self.code.vendor == Vendor::Amd
    }

    /// The choice for this value's type.
    pub fn by_type<T>(self, single: T, double: T) -> T {
        if self.is_double() { double } else { single }
    }

    /// Adding this much of a number to it changes nothing.
    pub fn negligible(self) -> f64 {
        two_to(self.by_type(-26, -55))
    }

    /// Floats of this type whose sum is the constant.
    pub fn parts(self, constant: &Constant) -> [f64; 3] {
        if self.is_double() {
            return constant.0;
        }
        let [head, tail, _] = constant.0;
        let first = f64::from(head as f32);
        let second = f64::from((head - first + tail) as f32);
        [first, second, head - first - second + tail]
    }

    pub fn terms<const N: usize>(self, series: &Series<N>) -> &[f64] {
        let index = self.code.precision as usize;
        &series.terms[series.counts[..index].iter().sum()..][..series.counts[index]]
    }

    pub fn end_of<const N: usize>(self, series: &Series<N>) -> f64 {
        series.ends[self.code.precision as usize]
    }

    pub fn polynomial<const N: usize>(self, series: &Series<N>) -> Self {
        let centre = series.centres[self.code.precision as usize];
        (if centre == 0.0 { self } else { self - centre }).horner(self.terms(series), 1)
    }

    /// The polynomial whose coefficients are every `stride`th of `terms`.
    pub fn horner(self, terms: &[f64], stride: usize) -> Self {
        let mut terms = terms.iter().copied().step_by(stride).rev();
        let highest = self.like(terms.next().unwrap_or(0.0));
        terms.fold(highest, |sum, term| sum.fma(self, term))
    }

    /// `x + x³ P(x²)`
    pub fn odd_polynomial<const N: usize>(self, series: &Series<N>) -> Self {
        let square = self * self;
        (square * self).fma(square.polynomial(series), self)
    }

    /// Unlike `min`, it keeps a NaN.
    pub fn at_most(self, limit: f64) -> Self {
        self.unless(self.gt(limit), limit)
    }

    pub fn within(self, limit: f64) -> Self {
        self.unless(self.abs().gt(limit), self.like(limit).copysign(self))
    }

    pub fn is_zero_or_infinite(self) -> Self {
        (self + self).eq(self)
    }

    /// Infinities count.
    pub fn is_whole(self) -> Self {
        self.trunc().eq(self)
    }

    /// Of an integer, or of a whole float.
    pub fn is_odd(self) -> Self {
        if self.ty.is_float() { !(self * 0.5).is_whole() } else { !(self & 1).eq(0) }
    }

    /// The `i32` that holds the sign and the exponent.
    pub fn top(self) -> Self {
        if self.is_double() { (self.bits().binary(Op::LShr, 32)).to(Type::I32) } else { self.bits() }
    }

    pub fn with_top(self, top: Self) -> Self {
        let low = || self.bits().to(Type::I32).to(Type::I64);
        (if self.is_double() { top.to(Type::I64) << 32 | low() } else { top }).convert(Op::Bitcast, self.ty)
    }

    /// Negates this where the `i32` is negative.
    pub fn flipped_by(self, word: Self) -> Self {
        self.with_top(self.top() ^ word & i32::MIN)
    }

    /// The fraction in [0.5, 1) and the exponent of a positive finite number. Any other gives a bounded exponent.
    pub fn fraction_and_exponent(self) -> [Self; 2] {
        if self.is_amd() {
            return [self.unary(Op::FrexpMant), self.convert(Op::FrexpExp, Type::I32)];
        }
        let (shift, bias) = self.by_type((23, 126), (20, 1022));
        let is_denormal = self.lt(two_to(-bias));
        let normal = self.unless(is_denormal, self * two_to(64));
        let field = normal.top() >> shift & (2 * bias + 3);
        let fraction = normal.with_top(normal.top() & ((1 << shift) - 1) | bias << shift);
        [fraction, field - self.word(bias).unless(is_denormal, bias + 64)]
    }

    /// Multiplies by two to an `i32` of at most twice the largest exponent. It rounds once, if a step half as far
    /// is exact.
    pub fn scale(self, exponent: Self) -> Self {
        if self.is_amd() {
            return self.binary(Op::Ldexp, exponent);
        }
        let half = exponent >> 1;
        [half, exponent - half].into_iter().fold(self, |product, step| {
            product * self.code.number(self.with(|out| representation::power_of_two(out, self.ty, step.value)))
        })
    }

    /// The hardware's reciprocal. In `f64` it has 18 bits or more.
    pub fn estimate_reciprocal(self) -> Self {
        self.emit(Op::RcpApprox, self.ty, self.by_type(Flags::empty(), Flags::APPROX), [Value::NONE; 2])
    }

    /// To two thirds of the digits or more. This and the next two are for a divisor far from the ends of the range.
    pub fn rough_reciprocal(self) -> Self {
        let estimate = self.estimate_reciprocal();
        if self.is_double() { (-self).fma(estimate, 1.0).fma(estimate, estimate) } else { estimate }
    }

    /// Within 1 ULP.
    pub fn reciprocal(self) -> Self {
        let estimate = self.estimate_reciprocal();
        if !self.is_double() {
            return estimate;
        }
        let error = (-self).fma(estimate, 1.0);
        error.fma(error, error).fma(estimate, estimate)
    }

    /// Nearly the correctly rounded quotient.
    pub fn over(self, divisor: Self) -> Self {
        let inverse = divisor.rough_reciprocal();
        let quotient = self * inverse;
        if self.is_half() { quotient } else { (-quotient).fma(divisor, self).fma(inverse, quotient) }
    }

    /// Within 1 ULP, for zero or a finite number that is far from it. A negative number gives NaN.
    pub fn root(self) -> Self {
        if self.is_half() || self.is_amd() && !self.is_double() {
            return self.unary(Op::SqrtApprox);
        }
        if !self.is_amd() {
            return self.unary(Op::Sqrt);
        }
        let inverse = (self + two_to(-1000)).unary(Op::RsqApprox);
        let (rough, half_inverse) = (self * inverse, inverse * 0.5);
        let root = (-half_inverse).fma(rough, 0.5).fma(rough, rough);
        (-root).fma(root, self).fma(half_inverse, root)
    }
}
