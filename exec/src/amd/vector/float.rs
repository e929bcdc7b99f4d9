//! Vector arithmetic on floats.

use super::{Alu, Operation, division, transcendental};
use crate::amd::lane::{Float, Half, Lanes, flushed};

fn unary<F: Float>(alu: &mut Alu, function: impl Fn(f64) -> f64) {
    alu.map1(|a: F| if a.nan() { a.quieted() } else { F::narrow(function(a.wide())) });
}

fn binary<F: Float>(alu: &mut Alu, function: impl Fn(f64, f64) -> f64) {
    alu.map2(|a: F, b: F| F::narrow(function(a.wide(), b.wide())));
}

/// The operations that are the same for each float type that has them.
pub fn generic<F: Float>(stem: &str) -> Option<Operation> {
    Some(match stem {
        "add" => |alu| binary::<F>(alu, |a, b| a + b),
        "sub" => |alu| binary::<F>(alu, |a, b| a - b),
        "subrev" => |alu| binary::<F>(alu, |a, b| b - a),
        "mul" => |alu| binary::<F>(alu, |a, b| a * b),
        "mul_legacy" | "mul_legacy_long" => |alu| binary::<F>(alu, legacy_product),
        "fma" | "fma_legacy" | "fmac" | "fmaak" | "fmamk" => |alu| alu.map3(F::fma),
        "mad_legacy" if F::BITS == 32 => |alu| alu.map3(|a: F, b, c| multiply_add(a, b, c, legacy_product)),
        "mad" | "mad_legacy" | "mac" | "madak" | "madmk" => {
            |alu| alu.map3(|a: F, b, c| multiply_add(a, b, c, |a, b| a * b))
        }

        "min" => |alu| ordered::<F>(alu, 2, |[a, b, _], ieee| minimum(a, b, ieee)),
        "max" => |alu| ordered::<F>(alu, 2, |[a, b, _], ieee| maximum(a, b, ieee)),
        "min3" => |alu| ordered::<F>(alu, 3, |[a, b, c], ieee| minimum(minimum(a, b, ieee), c, ieee)),
        "max3" => |alu| ordered::<F>(alu, 3, |[a, b, c], ieee| maximum(maximum(a, b, ieee), c, ieee)),
        "med3" => |alu| ordered::<F>(alu, 3, median),
        "minmax" => |alu| ordered::<F>(alu, 3, |[a, b, c], ieee| maximum(minimum(a, b, ieee), c, ieee)),
        "maxmin" => |alu| ordered::<F>(alu, 3, |[a, b, c], ieee| minimum(maximum(a, b, ieee), c, ieee)),
        "minimum" => |alu| alu.map2(least::<F>),
        "maximum" => |alu| alu.map2(greatest::<F>),
        "minimum3" => |alu| alu.map3(|a: F, b, c| least(least(a, b), c)),
        "maximum3" => |alu| alu.map3(|a: F, b, c| greatest(greatest(a, b), c)),
        "minimummaximum" => |alu| alu.map3(|a: F, b, c| greatest(least(a, b), c)),
        "maximumminimum" => |alu| alu.map3(|a: F, b, c| least(greatest(a, b), c)),

        "trunc" => |alu| unary::<F>(alu, f64::trunc),
        "ceil" => |alu| unary::<F>(alu, f64::ceil),
        "floor" => |alu| unary::<F>(alu, f64::floor),
        "rndne" => |alu| unary::<F>(alu, f64::round_ties_even),
        "fract" => |alu| {
            let below_one = F::from_bits(F::narrow(1.0).bits() - 1).wide();
            unary::<F>(alu, |a| if a.is_finite() { (a - a.floor()).min(below_one) } else { f64::NAN });
        },
        "ldexp" if F::BITS == 16 => |alu| alu.map2(|a: F, power: i16| F::narrow(libm::scalbn(a.wide(), power.into()))),
        "ldexp" => |alu| alu.map2(|a: F, power: i32| F::narrow(libm::scalbn(a.wide(), power))),
        "frexp_mant" => |alu| unary::<F>(alu, |a| libm::frexp(a).0),
        "frexp_exp_i16" => |alu| alu.map1(|a: F| libm::frexp(a.wide()).1 as i16),
        "frexp_exp_i32" => |alu| alu.map1(|a: F| libm::frexp(a.wide()).1),

        "div_scale" => division::scale::<F>,
        "div_fmas" => division::fused_step::<F>,
        "div_fixup" | "div_fixup_legacy" => |alu| alu.map3(division::fix_up::<F>),
        _ => return transcendental::generic::<F>(stem),
    })
}

/// The operations that have only one type.
pub fn single(name: &str) -> Option<Operation> {
    Some(match name {
        "mad_mix_f32" => |alu| mixed(alu, unfused),
        "mad_mixlo_f16" | "mad_mixhi_f16" => |alu| mixed(alu, |a, b, c| Half::narrow(unfused(a, b, c).into())),
        "fma_mix_f32" => |alu| mixed(alu, f32::mul_add),
        "fma_mixlo_f16" | "fma_mixhi_f16" => |alu| mixed(alu, |a, b, c| Half::narrow(a.mul_add(b, c).into())),
        "trig_preop_f64" => |alu| alu.map2(transcendental::two_over_pi),
        _ => return None,
    })
}

fn legacy_product(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

/// Rounds twice, and flushes denormals whatever the mode.
fn multiply_add<F: Float>(a: F, b: F, c: F, multiply: impl Fn(f64, f64) -> f64) -> F {
    let product = F::narrow(multiply(flushed(a).wide(), flushed(b).wide()));
    flushed(F::narrow(flushed(product).wide() + flushed(c).wide()))
}

fn unfused(a: f32, b: f32, c: f32) -> f32 {
    multiply_add(a, b, c, |a, b| a * b)
}

/// `op_sel_hi` tells which sources are `f16`.
fn mixed<R: Float>(alu: &mut Alu, function: impl Fn(f32, f32, f32) -> R) {
    let source = |slot: usize| -> Lanes<f32> {
        match alu.modifiers.op_sel_hi >> slot & 1 {
            0 => alu.read(slot),
            _ => alu.read::<Half>(slot).map(|half| half.wide() as f32),
        }
    };
    let [a, b, c] = [0, 1, 2].map(source);
    alu.write(|lane| function(a[lane], b[lane], c[lane]));
}

fn ordered<F: Float>(alu: &mut Alu, sources: usize, function: impl Fn([F; 3], bool) -> F) {
    let ieee = alu.wave.mode.is_ieee();
    match sources {
        2 => alu.map2(|a, b| function([a, b, b], ieee)),
        _ => alu.map3(|a, b, c| function([a, b, c], ieee)),
    }
}

/// What `minimum` and `maximum` give if an operand is NaN.
#[inline]
fn with_nan<F: Float>(a: F, b: F, ieee: bool) -> F {
    match (a, b) {
        _ if ieee && a.signals() => a.quieted(),
        _ if ieee && b.signals() => b.quieted(),
        _ if !ieee && a.nan() && b.nan() => a.quieted(),
        _ if a.nan() => b,
        _ => a,
    }
}

#[inline]
pub fn minimum<F: Float>(a: F, b: F, ieee: bool) -> F {
    match a.wide().total_cmp(&b.wide()) {
        _ if a.nan() || b.nan() => with_nan(a, b, ieee),
        std::cmp::Ordering::Less => a,
        _ => b,
    }
}

#[inline]
pub fn maximum<F: Float>(a: F, b: F, ieee: bool) -> F {
    match a.wide().total_cmp(&b.wide()) {
        _ if a.nan() || b.nan() => with_nan(a, b, ieee),
        std::cmp::Ordering::Greater => a,
        _ => b,
    }
}

/// IEEE's `minimum`, which gives any NaN.
fn least<F: Float>(a: F, b: F) -> F {
    first_nan(a, b).unwrap_or_else(|| minimum(a, b, true))
}

fn greatest<F: Float>(a: F, b: F) -> F {
    first_nan(a, b).unwrap_or_else(|| maximum(a, b, true))
}

fn first_nan<F: Float>(a: F, b: F) -> Option<F> {
    [a, b].into_iter().filter(|value| value.nan()).min_by_key(|value| !value.signals()).map(F::quieted)
}

fn median<F: Float>([a, b, c]: [F; 3], ieee: bool) -> F {
    match maximum(maximum(a, b, ieee), c, ieee).wide() {
        _ if a.nan() || b.nan() || c.nan() => minimum(minimum(a, b, ieee), c, ieee),
        largest if largest == a.wide() => maximum(b, c, ieee),
        largest if largest == b.wide() => maximum(a, c, ieee),
        _ => maximum(a, b, ieee),
    }
}
