//! The `.approx` and `.full` instructions, with the error bounds that the ISA states.

use std::f64::consts::{PI, TAU};

use wavesmith_ir::Type;
use wavesmith_ir::float::{from_f64, to_f64};

use super::float::on_bits;
use super::rounding::Format;
use super::{Form, Qualifiers};
use crate::ptx::types::Scalar;
use crate::{Launch, Noise};

/// Gives the exact result, and how far from it the instruction's may lie.
type Bounded = fn([f64; 2]) -> (f64, f64);

const HIGH_WORD: u64 = 0xffff_ffff << 32;

pub fn decode(name: &str, manner: &str, ty: Scalar, qualifiers: &mut Qualifiers, launch: &Launch) -> Option<Form> {
    let format = Format { flushes: qualifiers.take("ftz"), ..Format::plain(ty.float()) };
    // The gross approximations of `f64` read and write only the high word.
    let is_gross = format.ty == Type::F64 && format.flushes;
    let function: Bounded = match (name, manner, format.ty) {
        ("div", "full", Type::F32) => |[a, b]| within_ulps(a / b, 2.0),
        (_, "full", _) => return None,
        (_, _, Type::F32) => single(name)?,
        ("ex2", _, Type::F16) => |[a, _]| relative(libm::exp2(a), -9.9),
        // The ISA states no bound for these three: they get the last place of the bits that they write.
        ("rcp", _, Type::F64) if is_gross => |[a, _]| relative(1.0 / a, -20.0),
        ("rsqrt", _, Type::F64) if is_gross => |[a, _]| relative(1.0 / a.sqrt(), -20.0),
        ("rsqrt", _, Type::F64) => |[a, _]| relative(1.0 / a.sqrt(), -52.0),
        _ => return None,
    };
    let (kept, seed) = (if is_gross { HIGH_WORD } else { u64::MAX }, launch.approximate.then_some(launch.seed));
    Some(on_bits(ty, if name == "div" { 2 } else { 1 }, move |[a, b, _]| {
        let (exact, bound) = function([a, b].map(|bits| format.read(bits & kept)));
        // The same input always errs the same way, as it does in hardware.
        let noise = seed.map(|seed| Noise::new(seed ^ a & kept ^ b << 32).word());
        format.write(noise.map_or(exact, |noise| erring(format.ty, exact, bound, noise))) & kept
    }))
}

fn single(name: &str) -> Option<Bounded> {
    Some(match name {
        // This multiplies by a reciprocal that is flushed.
        "div" => |[a, b]| within_ulps(if b.abs() > libm::exp2(126.0) { a * 0f64.copysign(b) } else { a / b }, 2.0),
        "rcp" => |[a, _]| within_ulps(1.0 / a, 1.0),
        "sqrt" => |[a, _]| relative(a.sqrt(), -23.0),
        "rsqrt" => |[a, _]| relative(1.0 / a.sqrt(), -22.9),
        "ex2" => |[a, _]| within_ulps(libm::exp2(a), 2.0),
        "lg2" => |[a, _]| (libm::log2(a), libm::log2(a).abs().max(1.0) * libm::exp2(-22.0)),
        "sin" => |[a, _]| (libm::sin(a), circular_bound(a)),
        "cos" => |[a, _]| (libm::cos(a), circular_bound(a)),
        "tanh" => |[a, _]| relative(libm::tanh(a), -11.0),
        _ => return None,
    })
}

fn relative(exact: f64, power: f64) -> (f64, f64) {
    (exact, exact.abs() * libm::exp2(power))
}

fn within_ulps(exact: f64, ulps: f64) -> (f64, f64) {
    (exact, libm::scalbn(ulps, libm::frexp(exact).1 - f32::MANTISSA_DIGITS as i32))
}

fn circular_bound(angle: f64) -> f64 {
    match angle.abs() {
        0.0 => 0.0,
        ..=TAU => libm::exp2(-20.5),
        size => libm::exp2(-14.7) * (size / (100.0 * PI)).max(1.0),
    }
}

/// A float within the bound. Results that are zero, denormal or not finite stay as they are.
fn erring(ty: Type, exact: f64, bound: f64, noise: u64) -> f64 {
    let flushing = Format { flushes: true, ..Format::plain(ty) };
    let is_normal = |value: f64| flushing.read(from_f64(ty, value)).is_normal();
    let moved = to_f64(ty, from_f64(ty, exact + bound * (noise as i64 as f64 / i64::MAX as f64)));
    if is_normal(exact) && is_normal(moved) && (moved - exact).abs() <= bound { moved } else { exact }
}
