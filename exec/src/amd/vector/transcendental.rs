//! The hardware's approximations.

use std::f64::consts::TAU;

use super::{Alu, Operation};
use crate::Noise;
use crate::amd::lane::{Float, field, flushed};

pub fn generic<F: Float>(stem: &str) -> Option<Operation> {
    Some(match stem {
        "rcp" | "rcp_iflag" => |alu| approximate::<F>(alu, f64::recip),
        "sqrt" => |alu| approximate::<F>(alu, f64::sqrt),
        "rsq" => |alu| approximate::<F>(alu, |a| a.sqrt().recip()),
        "exp" => |alu| approximate::<F>(alu, libm::exp2),
        "log" => |alu| approximate::<F>(alu, libm::log2),
        "sin" => |alu| approximate::<F>(alu, |turns| libm::sin(turns % 1.0 * TAU)),
        "cos" => |alu| approximate::<F>(alu, |turns| libm::cos(turns % 1.0 * TAU)),
        _ => return None,
    })
}

/// In `f32`, denormals are flushed whatever the mode.
fn approximate<F: Float>(alu: &mut Alu, function: impl Fn(f64) -> f64) {
    let flush = |value: F| if F::BITS == 32 { flushed(value) } else { value };
    let launch = alu.launch;
    alu.map1(|input: F| {
        let exact = function(flush(input).wide());
        // The same input always errs the same way, as it does in hardware.
        let noise = || Noise::new(launch.seed ^ input.bits()).word();
        // No Newton step mends the reciprocal of a fraction of all ones, and AMD's division is correctly rounded.
        let is_critical = input.bits().trailing_ones() >= F::FRACTION_BITS;
        flush(if launch.approximate && !is_critical { erring(exact, noise()) } else { F::narrow(exact) })
    });
}

/// AMD states 0.51 ULP for `f16`, 1 ULP for `f32` and 2^29 ULP for `f64`.
fn erring<F: Float>(exact: f64, noise: u64) -> F {
    let nearest = F::narrow(exact);
    let erring = F::from_bits(match F::BITS {
        32 if noise & 1 == 0 || nearest.wide() == exact => return nearest,
        32 if nearest.wide().abs() < exact.abs() => nearest.bits().wrapping_add(1),
        32 => nearest.bits().wrapping_sub(1),
        64 => nearest.bits().wrapping_add_signed(noise as i64 >> 35),
        _ => return nearest,
    });
    let is_normal = |value: F| (1..=2 * F::BIAS).contains(&value.biased_exponent());
    if is_normal(nearest) && is_normal(erring) { erring } else { nearest }
}

/// The first 1,201 bits after the point of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// One 53-bit segment of 2/π, counted from the first that matters to the range reduction of `angle`.
pub fn two_over_pi(angle: f64, segment: u32) -> f64 {
    let exponent = angle.biased_exponent();
    let skipped = 53 * field(segment, 0, 5) as usize + (exponent - 1077).max(0) as usize;
    let word = |index: usize| u128::from(TWO_OVER_PI.get(index).copied().unwrap_or(0));
    let bits = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64) >> (128 - 53);
    libm::scalbn(bits as f64, -53 - skipped as i32 + if exponent >= 1968 { 128 } else { 0 })
}
