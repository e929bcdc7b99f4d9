//! The bits of `f16`, `f32` and `f64` values, by way of `f64`, which holds each of them exactly.

use crate::Type;

pub fn to_f64(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => half::f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits),
    }
}

/// Rounds once, to nearest even.
pub fn from_f64(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F16 => u64::from(half::f16::from_f32(round_to_odd(value)).to_bits()),
        Type::F32 => u64::from((value as f32).to_bits()),
        _ => value.to_bits(),
    }
}

/// An inexact result gets an odd last bit, so that rounding it again to fewer bits is no double rounding.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}
