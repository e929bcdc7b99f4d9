//! The `libm` crate, and the functions that it lacks.

use std::f64::consts::PI;

pub use libm::{
    acos, asin, asinh, atan, atan2, atanh, cbrt, cos, cosh, erf, erfc, exp, exp2, exp10, expm1, hypot, lgamma, log,
    log1p, log2, log10, pow, sin, sinh, tan, tanh, tgamma,
};

/// The crate gives numbers for some negative operands.
pub fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

pub fn rsqrt(x: f64) -> f64 {
    x.sqrt().recip()
}

pub fn sinpi(x: f64) -> f64 {
    let turn = libm::remainder(x.abs(), 2.0);
    (sin(turn.abs().min(1.0 - turn.abs()).copysign(turn) * PI) + 0.0) * x.signum()
}

pub fn cospi(x: f64) -> f64 {
    sin((0.5 - libm::remainder(x, 2.0).abs()) * PI)
}

pub fn tanpi(x: f64) -> f64 {
    sinpi(x) / cospi(x)
}

pub fn asinpi(x: f64) -> f64 {
    asin(x) / PI
}

pub fn acospi(x: f64) -> f64 {
    acos(x) / PI
}

pub fn atanpi(x: f64) -> f64 {
    atan(x) / PI
}

pub fn atan2pi(y: f64, x: f64) -> f64 {
    atan2(y, x) / PI
}
