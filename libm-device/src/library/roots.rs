//! Roots: the hardware's estimate, and Newton's method.

use wavesmith_ir::{Flags, Op, Type, Value};

use super::number::Num;
use crate::two_to;

pub fn rsqrt(x: Num) -> Num {
    if x.is_rough() || x.is_double() {
        return inverse_root(x);
    }
    let is_denormal = x.lt(two_to(-126));
    let inverse = inverse_root(x.unless(is_denormal, x * two_to(24)));
    inverse.unless(is_denormal, inverse * two_to(12))
}

/// For any number but an `f32` denormal.
pub fn inverse_root(x: Num) -> Num {
    let estimate = x.unary(Op::RsqApprox);
    if x.is_rough() || x.is_amd() && !x.is_double() {
        return estimate;
    }
    let error = (-(x * estimate)).fma(estimate, 1.0);
    let step = if x.is_double() { error.fma(0.375, 0.5) } else { x.like(0.5) };
    (estimate * error).fma(step, estimate).unless(x.is_zero_or_infinite(), estimate)
}

/// The size of `x` as `cube 8^exponent`, and the inverse root of the cube to two thirds of the digits.
fn estimate_inverse_cube_root(x: Num) -> [Num; 3] {
    let [_, exponent] = x.abs().fraction_and_exponent();
    let exponent = (exponent * 21_846) >> 16;
    let cube = x.abs().scale(exponent * -3);
    let inverse = rough_power(cube.to(Type::F32), -1.0 / 3.0).to(x.ty);
    [cube, exponent, if x.is_double() { refine_inverse_cube_root(cube, inverse) } else { inverse }]
}

fn refine_inverse_cube_root<'a>(cube: Num<'a>, inverse: Num<'a>) -> Num<'a> {
    (-(cube * inverse)).fma(inverse * inverse, 1.0).fma(inverse * (1.0 / 3.0), inverse)
}

/// The size of an `f32` to a small power, to about 20 bits.
fn rough_power(x: Num, power: f64) -> Num {
    (x.abs().emit(Op::Log2Approx, x.ty, Flags::APPROX, [Value::NONE; 2]) * power).unary(Op::Exp2Approx)
}

pub fn cbrt(x: Num) -> Num {
    if x.is_half() {
        return rough_power(x, 1.0 / 3.0).copysign(x);
    }
    let [cube, exponent, inverse] = estimate_inverse_cube_root(x);
    let slope = inverse * inverse;
    let rough = cube * slope;
    let root = (-rough).fma(rough * rough, cube).fma(slope * (1.0 / 3.0), rough);
    root.scale(exponent).copysign(x).unless(x.is_zero_or_infinite(), x)
}

pub fn rcbrt(x: Num) -> Num {
    if x.is_half() {
        return rough_power(x, -1.0 / 3.0).copysign(x);
    }
    let [cube, exponent, inverse] = estimate_inverse_cube_root(x);
    let inverse = refine_inverse_cube_root(cube, inverse).scale(-exponent);
    inverse.copysign(x).unless(x.is_zero_or_infinite(), x.estimate_reciprocal())
}

/// Applies `finish` to the sum of the squares, scaled near 1, and to the exponent that undoes that in its root.
fn of_squares<'a>(x: Num<'a>, y: Num<'a>, at_infinity: f64, finish: impl Fn(Num<'a>, Num<'a>) -> Num<'a>) -> Num<'a> {
    let larger = x.abs().max(y.abs());
    let exponent = if x.is_half() { x.word(0) } else { larger.fraction_and_exponent()[1] };
    let [x, y] = [x, y].map(|side| if side.is_half() { side } else { side.scale(-exponent) });
    finish(x.fma(x, y * y), exponent).unless(larger.eq(f64::INFINITY), at_infinity)
}

pub fn hypot<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    of_squares(x, y, f64::INFINITY, |sum, exponent| sum.root().scale(exponent))
}

pub fn rhypot<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    of_squares(x, y, 0.0, |sum, exponent| inverse_root(sum).scale(-exponent))
}
