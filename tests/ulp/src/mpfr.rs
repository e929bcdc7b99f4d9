//! The error of a call, to a small fraction of a ULP.

use rug::Float;
use rug::float::Constant;
use rug::ops::Pow as _;
use wavesmith_ir::MathFn;

use crate::accuracy::Call;

const BITS: u32 = 96;

fn number(value: f64) -> Float {
    Float::with_val(BITS, value)
}

/// For a function that is not exact, and a finite result.
pub fn error(call: &Call) -> f64 {
    let exact = exact(call);
    let unit = call.unit(exact.to_f64_round(rug::float::Round::Zero).abs().next_up());
    ((exact - call.found) / unit).abs().to_f64()
}

fn exact(call: &Call) -> Float {
    use MathFn::*;
    let (x, y, root_of_two) = (number(call.x), number(call.y), number(2.0).sqrt());
    match call.function {
        Exp => x.exp(),
        Exp2 => x.exp2(),
        Exp10 => x.exp10(),
        Expm1 => x.exp_m1(),
        Log => x.ln(),
        Log2 => x.log2(),
        Log10 => x.log10(),
        Log1p => x.ln_1p(),
        Pow | Powr | Pown => x.pow(y),
        Rootn => x.root_i(call.y as i32),
        Rsqrt => x.recip_sqrt(),
        Cbrt => x.cbrt(),
        Rcbrt => x.cbrt().recip(),
        Hypot => x.hypot(&y),
        Rhypot => x.hypot(&y).recip(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Sinpi => x.sin_pi(),
        Cospi => x.cos_pi(),
        Tanpi => x.tan_pi(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Atan2 => x.atan2(&y),
        Asinpi => x.asin_pi(),
        Acospi => x.acos_pi(),
        Atanpi => x.atan_pi(),
        Atan2pi => x.atan2_pi(&y),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Asinh => x.asinh(),
        Acosh => x.acosh(),
        Atanh => x.atanh(),
        Erf => x.erf(),
        Erfc => x.erfc(),
        // The exponential would leave MPFR's range, and here the series is right to 80 bits.
        Erfcx if call.x > 16_384.0 => {
            let small = x.clone().square().recip() / 2;
            (1 - (1 - 3 * Float::clone(&small)) * small) / (x * pi().sqrt())
        }
        Erfcx => Float::with_val(2 * BITS, call.x).square().exp() * x.erfc(),
        Normcdf => (-x / root_of_two).erfc() / 2,
        Erfinv => newton(number(call.found), |root| x - root.erf()),
        Erfcinv => newton(number(call.found), |root| complement_less(root, call.x)),
        Normcdfinv => {
            -newton(-number(call.found) / &root_of_two, |root| complement_less(root, 2.0 * call.x)) * root_of_two
        }
        Tgamma => x.gamma(),
        Lgamma => x.ln_abs_gamma().0,
        J0 => x.j0(),
        J1 => x.j1(),
        Y0 => x.y0(),
        Y1 => x.y1(),
        I0 => modified_bessel(0, x),
        I1 => modified_bessel(1, x),
        function => unreachable!("{function:?} is exact"),
    }
}

/// The series at zero, whose terms all have one sign.
fn modified_bessel(order: u32, x: Float) -> Float {
    let (count, half) = (x.to_f64().abs().min(1000.0) as u32 + 40, x / 2u32);
    let square = half.clone().square();
    (1..count).rev().fold(number(1.0), |sum, k| sum * &square / (k * (k + order)) + 1u32) * half.pow(order)
}

fn pi() -> Float {
    Float::with_val(BITS, Constant::Pi)
}

/// `erfc(root) - wanted`, without the cancellation near 1 and 2.
fn complement_less(root: Float, wanted: f64) -> Float {
    match wanted {
        ..0.5 => root.erfc() - wanted,
        1.5.. => (2.0 - wanted) - (-root).erfc(),
        _ => (1.0 - wanted) - root.erf(),
    }
}

/// One step toward the argument of `erf` that leaves no `shortfall`, which doubles the digits that are right.
fn newton(root: Float, shortfall: impl FnOnce(Float) -> Float) -> Float {
    shortfall(root.clone()) * root.clone().square().exp() * pi().sqrt() / 2 + root
}
