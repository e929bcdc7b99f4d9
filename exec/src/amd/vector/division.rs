//! The three instructions that make division exact.
//!
//! They follow AMD's pseudocode, but for three slips with which no quotient near the ends of the range could be right:
//! a huge denominator is scaled down, not up; `v_div_fmas` undoes the scaling either way; and `v_div_fixup` tests
//! the quotient for overflow, not the denominator.

use libm::scalbn;

use super::Alu;
use crate::amd::lane::Float;

/// The power of two by which operands are scaled.
const fn power<F: Float>() -> i32 {
    2 * F::BITS as i32
}

pub fn scale<F: Float>(alu: &mut Alu) {
    let [values, denominators, numerators] = [0, 1, 2].map(|slot| alu.read_unflushed::<F>(slot));
    let outcomes: [_; 64] = std::array::from_fn(|lane| scaled(values[lane], denominators[lane], numerators[lane]));
    alu.write(|lane| outcomes[lane].0);
    alu.write_flags(|lane| outcomes[lane].1);
}

/// `value` is one of the other two. The flag tells that only one of them is scaled, so that the quotient is too.
fn scaled<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    let (below, above) = (denominator.wide(), numerator.wide());
    let by = |power| F::narrow(scalbn(value.wide(), power));
    let only = |operand: f64, power| (if value.wide() == operand { by(power) } else { value }, true);
    let is_tiny = |exact: f64| exact.abs() < scalbn(1.0, 1 - F::BIAS);
    let (up, near_overflow) = (power::<F>(), (F::BIAS + 1) / 4 * 3);
    let tiny_numerator = if F::BITS == 32 { 23 } else { 53 };

    match (is_tiny(1.0 / below), is_tiny(above / below)) {
        _ if below == 0.0 || above == 0.0 => (F::narrow(f64::NAN), false),
        _ if numerator.biased_exponent() - denominator.biased_exponent() >= near_overflow => only(below, up),
        _ if is_tiny(below) => (by(up), false),
        (true, true) => only(below, -up),
        (true, false) => (by(-up), false),
        (false, true) => only(above, up),
        _ if numerator.biased_exponent() <= tiny_numerator => (by(up), false),
        _ => (value, false),
    }
}

pub fn fused_step<F: Float>(alu: &mut Alu) {
    let [a, b, c] = [0, 1, 2].map(|slot| alu.read_unflushed::<F>(slot));
    let is_scaled = alu.wave.vcc();
    alu.write(|lane| match is_scaled >> lane & 1 {
        0 => a[lane].fma(b[lane], c[lane]),
        _ => unscaled_fma(a[lane], b[lane], c[lane]),
    });
}

/// Rounds once, even to a denormal, provided that the product is a small correction of the quotient `c`.
fn unscaled_fma<F: Float>(a: F, b: F, c: F) -> F {
    let sum = a.fma(b, c).wide();
    if c.biased_exponent() > F::BIAS {
        return F::narrow(scalbn(sum, power::<F>()));
    }
    let rounded = F::narrow(scalbn(sum, -power::<F>()));
    let half_step = scalbn(F::from_bits(1).wide(), power::<F>() - 1);
    let is_tie = (sum - scalbn(rounded.wide(), power::<F>())).abs() == half_step;
    match a.wide().mul_add(b.wide(), c.wide() - sum) {
        lost if is_tie && lost != 0.0 => F::narrow(scalbn(sum + half_step.copysign(lost), -power::<F>()).copysign(sum)),
        _ => rounded,
    }
}

pub fn fix_up<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let (below, above) = (denominator.wide().abs(), numerator.wide().abs());
    let underflows = numerator.biased_exponent() - denominator.biased_exponent() < -(F::BIAS + F::FRACTION_BITS as i32);
    let magnitude = match () {
        () if numerator.nan() => return numerator.quieted(),
        () if denominator.nan() => return denominator.quieted(),
        () if below == above && (below == 0.0 || below.is_infinite()) => {
            return F::from_bits(F::SIGN | F::EXPONENT | F::QUIET);
        }
        () if below == 0.0 || above.is_infinite() => F::EXPONENT,
        () if below.is_infinite() || above == 0.0 => 0,
        () if F::BITS > 16 && underflows => 0,
        () if F::BITS > 16 && quotient.nan() => F::EXPONENT,
        () => quotient.bits() & !F::SIGN,
    };
    F::from_bits((denominator.bits() ^ numerator.bits()) & F::SIGN | magnitude)
}
