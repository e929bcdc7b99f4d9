//! Each function in `f64`: from the library that the crate names `basis`, or else a short formula in its functions.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_2_SQRT_PI, SQRT_2, TAU};

use wavesmith_ir::float::{from_f64, to_f64};
use wavesmith_ir::{MathFn, Type};

use crate::accuracy::Call;
use crate::basis;

/// The call's result matters only as the first guess of an iteration.
pub fn reference(call: &Call) -> f64 {
    use MathFn::*;
    let Call { ty, x, y, found, .. } = *call;
    let is_pole = x < 0.0 && x == x.floor();
    match call.function {
        Exp => basis::exp(x),
        Exp2 => basis::exp2(x),
        Exp10 => basis::exp10(x),
        Expm1 => basis::expm1(x),
        Log => basis::log(x),
        Log2 => basis::log2(x),
        Log10 => basis::log10(x),
        Log1p => basis::log1p(x),
        // C says so even of a signalling NaN.
        Pow | Pown if x == 1.0 || y == 0.0 => 1.0,
        Pow | Pown => basis::pow(x, y),
        Powr if x < 0.0 || (y * basis::log(x)).is_nan() => f64::NAN,
        Powr => basis::pow(x.abs(), y),
        Rootn => rootn(x, y),
        Rsqrt => basis::rsqrt(x),
        Cbrt => basis::cbrt(x),
        Rcbrt => basis::cbrt(x).recip(),
        Hypot if x.is_infinite() || y.is_infinite() => f64::INFINITY,
        Hypot => basis::hypot(x, y),
        Rhypot => {
            let scale = if x.abs().max(y.abs()) > 1e300 { 0.25 } else { 4.0 };
            scale / basis::hypot(x * scale, y * scale)
        }
        Sin => basis::sin(x),
        Cos => basis::cos(x),
        Tan => basis::tan(x),
        Sinpi => basis::sinpi(x),
        Cospi => basis::cospi(x),
        Tanpi => basis::tanpi(x),
        Asin => basis::asin(x),
        Acos => basis::acos(x),
        Atan => basis::atan(x),
        Atan2 => basis::atan2(x, y),
        Asinpi => basis::asinpi(x),
        Acospi => basis::acospi(x),
        Atanpi => basis::atanpi(x),
        Atan2pi => basis::atan2pi(x, y),
        Sinh => basis::sinh(x),
        Cosh => basis::cosh(x),
        Tanh => basis::tanh(x),
        Asinh => basis::asinh(x),
        Acosh => basis::acosh(x),
        Atanh => basis::atanh(x),
        Erf => basis::erf(x),
        Erfc => basis::erfc(x),
        Erfcx => erfcx(x),
        Erfinv => inverse_erf(x, 1.0 - x.abs(), found),
        Erfcinv => inverse_erf(1.0 - x, x.min(2.0 - x), found),
        Normcdf => normcdf(x),
        Normcdfinv => SQRT_2 * inverse_erf(2.0 * x - 1.0, 2.0 * x.min(1.0 - x), found * FRAC_1_SQRT_2),
        Tgamma => basis::tgamma(x),
        Lgamma => basis::lgamma(x),
        LgammaSign if is_pole || x.is_nan() => 0.0,
        LgammaSign => basis::tgamma(x).signum(),
        J0 => libm::j0(x),
        J1 if x.is_infinite() => x.recip(),
        J1 => libm::j1(x),
        Y0 => libm::y0(x),
        Y1 if x > 0.0 && x < 1e-300 => -FRAC_2_PI / x,
        Y1 => libm::y1(x),
        I0 => modified_bessel(0.0, x.abs()),
        I1 => modified_bessel(1.0, x.abs()).copysign(x),
        Fmod => x % y,
        Remainder => libm::remainder(x, y),
        Remquo => (libm::remquo(x, y).1 % 128).into(),
        Ilogb => (if x.is_nan() { i32::MAX } else { libm::ilogb(x) }).into(),
        Logb if x == 0.0 || !x.is_finite() => basis::log(x.abs()),
        Logb => libm::ilogb(x).into(),
        Nextafter => nextafter(ty, x, y),
        Fdim => libm::fdim(x, y),
        Maxmag => by_size(x, y)[1],
        Minmag => by_size(x, y)[0],
        Fract if x == 0.0 || x.is_infinite() => 0f64.copysign(x),
        Fract => (x - x.floor()).clamp(0.0, nextafter(ty, 1.0, 0.0)),
        Modf => libm::modf(x).0,
    }
}

fn rootn(x: f64, n: f64) -> f64 {
    let is_odd = n % 2.0 != 0.0;
    if n == 0.0 || x < 0.0 && !is_odd {
        return f64::NAN;
    }
    let rough = basis::pow(x.abs(), n.recip());
    let correction = (-n.recip()).mul_add(n, 1.0) / n * basis::log(x.abs());
    let size = if rough == 0.0 || rough.is_infinite() { rough } else { rough.mul_add(correction, rough) };
    if is_odd { size.copysign(x) } else { size }
}

fn erfcx(x: f64) -> f64 {
    let square = x * x;
    match x {
        ..-27.0 => f64::INFINITY,
        25.0.. => {
            (1..9).rev().fold(1.0, |sum, n| 1.0 - sum * (f64::from(n) - 0.5) / square) * (0.5 * FRAC_2_SQRT_PI) / x
        }
        _ => {
            let rough = basis::exp(square) * basis::erfc(x);
            if rough.is_finite() { rough.mul_add(x.mul_add(x, -square), rough) } else { rough }
        }
    }
}

fn normcdf(x: f64) -> f64 {
    let x = x.clamp(-50.0, 50.0);
    let root_error = (-FRAC_1_SQRT_2).mul_add(FRAC_1_SQRT_2, 0.5) * FRAC_1_SQRT_2;
    let high = x * FRAC_1_SQRT_2;
    let low = x.mul_add(root_error, x.mul_add(FRAC_1_SQRT_2, -high));
    let doubled = basis::erfc(-high);
    let doubled = if doubled.is_normal() {
        doubled + low * FRAC_2_SQRT_PI * basis::exp(-high * high)
    } else {
        doubled * (1.0 - 2.0 * high * low)
    };
    0.5 * doubled
}

/// Newton's method. `complement` is `1 - |x|`, and near the ends it is the more exact of the two.
fn inverse_erf(x: f64, complement: f64, guess: f64) -> f64 {
    if complement <= 0.0 || x == 0.0 || x.is_nan() {
        return if complement < 0.0 { f64::NAN } else { x / complement.abs() };
    }
    let mut root = if guess.is_finite() { guess.abs() } else { 1.0 };
    for _ in 0..20 {
        let step = if complement > 0.5 {
            (x.abs() - basis::erf(root)) * basis::exp(root * root)
        } else {
            let scaled = erfcx(root);
            ((-root).mul_add(root, -basis::log(complement)) + basis::log(scaled)) * scaled
        };
        root += step / FRAC_2_SQRT_PI;
        if step.abs() <= root * 1e-9 {
            break;
        }
    }
    root.copysign(x)
}

/// The series at zero, or the one at infinity.
fn modified_bessel(order: f64, x: f64) -> f64 {
    let steps = |count: i32| (1..count).rev().map(f64::from);
    if x < 20.0 || x.is_nan() {
        let sum = steps(x as i32 + 20).fold(1.0, |sum, k| (sum * x / (4.0 * k * (k + order))).mul_add(x, 1.0));
        return if order == 0.0 { sum } else { sum * x / 2.0 };
    }
    let x = x.min(1000.0);
    let sum = steps(35).fold(1.0, |sum, k| 1.0 + sum * ((2.0 * k - 1.0).powi(2) - 4.0 * order) / (8.0 * k * x));
    sum / (TAU * x).sqrt() * basis::exp(x - 16.0) * basis::exp(16.0)
}

fn nextafter(ty: Type, x: f64, y: f64) -> f64 {
    match x.partial_cmp(&y) {
        None => f64::NAN,
        Some(order) if order.is_eq() => y,
        _ if x == 0.0 => to_f64(ty, 1).copysign(y),
        Some(order) => to_f64(ty, from_f64(ty, x).wrapping_add_signed(if order.is_lt() == (x > 0.0) { 1 } else { -1 })),
    }
}

/// The one nearer to zero, then the other. A NaN is ignored.
fn by_size(x: f64, y: f64) -> [f64; 2] {
    match (x.is_nan(), y.is_nan()) {
        (true, _) => [y, y],
        (_, true) => [x, x],
        _ if x.abs().total_cmp(&y.abs()).then(x.total_cmp(&y)).is_lt() => [x, y],
        _ => [y, x],
    }
}
