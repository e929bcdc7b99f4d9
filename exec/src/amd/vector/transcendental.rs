//! The hardware's approximations.

use std::f64::consts::TAU;

use wavesmith_ir::float::TWO_OVER_PI;

use super::{Alu, Operation};
use crate::amd::lane::{Float, field, flushed};
use crate::{Launch, Noise};

pub fn generic<F: Float>(stem: &str) -> Option<Operation> {
    Some(match stem {
        "rcp" | "rcp_iflag" => |alu| approximate::<F>(alu, f64::recip),
        "sqrt" => |alu| approximate::<F>(alu, f64::sqrt),
        "rsq" => |alu| approximate::<F>(alu, |a| a.sqrt().recip()),
        "exp" => |alu| approximate::<F>(alu, libm::exp2),
        "log" => |alu| approximate::<F>(alu, libm::log2),
        "sin" => |alu| of_turns::<F>(alu, libm::sin),
        "cos" => |alu| of_turns::<F>(alu, libm::cos),
        _ => return None,
    })
}

/// In `f32`, denormals are flushed whatever the mode.
fn approximate<F: Float>(alu: &mut Alu, function: impl Fn(f64) -> f64) {
    let flush = |value: F| if F::BITS == 32 { flushed(value) } else { value };
    let launch = alu.launch;
    alu.map1(|input: F| flush(estimate(launch, input, function(flush(input).wide()))));
}

/// The sine and the cosine keep denormals, and are exact at each quarter of a turn.
fn of_turns<F: Float>(alu: &mut Alu, function: fn(f64) -> f64) {
    let launch = alu.launch;
    alu.map1(|input: F| {
        let turns = input.wide();
        let (value, is_quarter) = (function(turns % 1.0 * TAU), turns != 0.0 && turns % 0.25 == 0.0);
        estimate(launch, input, if is_quarter { value.round() + 0.0 } else { value })
    });
}

fn estimate<F: Float>(launch: &Launch, input: F, exact: f64) -> F {
    // The same input always errs the same way, as it does in hardware.
    let noise = || Noise::new(launch.seed ^ input.bits()).word();
    // No Newton step mends the reciprocal of a fraction of all ones, and AMD's division is correctly rounded.
    let is_critical = input.bits().trailing_ones() >= F::FRACTION_BITS;
    if launch.approximate && !is_critical { erring(exact, noise()) } else { F::narrow(exact) }
}

/// AMD states 0.51 ULP for `f16`, 1 ULP for `f32` and 2^29 ULP for `f64`.
fn erring<F: Float>(exact: f64, noise: u64) -> F {
    let nearest = F::narrow(exact);
    let erring = F::from_bits(match F::BITS {
        32 if noise & 1 == 0 || nearest.wide() == exact => return nearest,
        32 if nearest.wide().abs() < exact.abs() => nearest.bits().wrapping_add(1),
        32 => nearest.bits().wrapping_sub(1),
        64 => nearest.bits().wrapping_add_signed(noise as i64 >> 34),
        _ => return nearest,
    });
    let is_normal = |value: F| (1..=2 * F::BIAS).contains(&value.biased_exponent());
    if is_normal(nearest) && is_normal(erring) { erring } else { nearest }
}

/// One 53-bit segment of 2/π, counted from the first that matters to the range reduction of `angle`.
pub fn two_over_pi(angle: f64, segment: u32) -> f64 {
    let exponent = angle.biased_exponent();
    let skipped = 53 * field(segment, 0, 5) as usize + (exponent - 1077).max(0) as usize;
    let word = |index: usize| u128::from(TWO_OVER_PI.get(index).copied().unwrap_or(0));
    let bits = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64) >> (128 - 53);
    libm::scalbn(bits as f64, -53 - skipped as i32 + if exponent >= 1968 { 128 } else { 0 })
}
