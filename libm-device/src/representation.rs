//! Operations on a float's fields, for hardware that has no instructions for them.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::eval::infinity;
use wavesmith_ir::{Emit, FloatCond, IntCond, Op, Type, Value};

use crate::{Steps, two_to};

/// The bits of the fraction field, and the largest exponent.
fn fields(ty: Type) -> (u32, i64) {
    let fraction_bits = infinity(ty).trailing_zeros();
    (fraction_bits, (infinity(ty) >> fraction_bits) as i64 / 2)
}

/// Two to an `i32` that is the exponent of a normal number.
pub fn power_of_two(out: &mut (impl Emit + ?Sized), ty: Type, exponent: Value) -> Value {
    let (fraction_bits, largest) = fields(ty);
    let biased = out.apply_int(Op::Add, exponent, largest);
    let biased = out.resize(biased, ty.as_int(), false);
    let bits = out.shift(Op::Shl, biased, fraction_bits);
    out.convert(Op::Bitcast, ty, bits)
}

fn clamp(out: &mut impl Emit, value: Value, lowest: i64, highest: i64) -> Value {
    let value = out.apply_int(Op::SMax, value, lowest);
    out.apply_int(Op::SMin, value, highest)
}

/// Up to three multiplications, of which only the last can round, unless the result is zero anyway: a step
/// downward leaves the last one at least as many bits to go as the type has.
pub fn scale(out: &mut impl Emit, mut value: Value, mut exponent: Value, known: Bits) -> Value {
    let ty = out.ty(value);
    if ty == Type::F16 {
        let (single, exponent) = (out.convert(Op::FExt, Type::F32, value), clamp(out, exponent, -64, 64));
        let power = power_of_two(out, Type::F32, exponent);
        let product = out.apply(Op::FMul, &[single, power]);
        return out.convert(Op::FTrunc, ty, product);
    }
    let (fraction_bits, largest) = fields(ty);
    if 1 << (known.signed_width(Type::I32) - 1) >= largest {
        let [zero, up, lowest, down] =
            [0, largest, 1 - largest, 2 - largest + i64::from(fraction_bits)].map(|step| out.int(Type::I32, step));
        for _ in 0..2 {
            let (is_high, is_low) = (out.icmp(IntCond::SGt, exponent, up), out.icmp(IntCond::SLt, exponent, lowest));
            let step = out.select(is_low, down, zero);
            let step = out.select(is_high, up, step);
            let power = power_of_two(out, ty, step);
            (value, exponent) = (out.apply(Op::FMul, &[value, power]), out.apply(Op::Sub, &[exponent, step]));
        }
        exponent = clamp(out, exponent, 1 - largest, largest);
    }
    let power = power_of_two(out, ty, exponent);
    out.apply(Op::FMul, &[value, power])
}

/// `FrexpMant` or `FrexpExp`. The two share all but their last steps.
pub fn fraction_or_exponent(out: &mut impl Emit, op: Op, value: Value) -> Value {
    let ty = out.ty(value);
    let (fraction_bits, largest) = fields(ty);
    let (magnitude, least_normal) = (out.apply(Op::FAbs, &[value]), out.float(ty, two_to(1 - largest as i32)));
    let is_small = out.fcmp(FloatCond::LESS, magnitude, least_normal);
    let enlarged = out.apply_float(Op::FMul, value, two_to(fraction_bits as i32));
    let normal = out.select(is_small, enlarged, value);
    let bits = out.convert(Op::Bitcast, ty.as_int(), normal);
    let is_ordinary = classify(out, value, 0b01_1001_1000);
    if op == Op::FrexpMant {
        let rest = out.apply_int(Op::And, bits, !infinity(ty) as i64);
        let fraction = out.apply_int(Op::Or, rest, (largest - 1) << fraction_bits);
        let fraction = out.convert(Op::Bitcast, ty, fraction);
        return out.select(is_ordinary, fraction, value);
    }
    let field = out.shift(Op::LShr, bits, fraction_bits);
    let field = out.resize(field, Type::I32, false);
    let field = out.apply_int(Op::And, field, 2 * largest + 1);
    let [zero, bias, small_bias] =
        [0, largest - 1, largest - 1 + i64::from(fraction_bits)].map(|bias| out.int(Type::I32, bias));
    let bias = out.select(is_small, small_bias, bias);
    let exponent = out.apply(Op::Sub, &[field, bias]);
    out.select(is_ordinary, exponent, zero)
}

/// As integers, the magnitudes of zero, denormal, normal and infinite values and of the two kinds of NaN are
/// adjacent ranges, so each run of wanted classes is one comparison.
pub fn classify(out: &mut impl Emit, value: Value, classes: u16) -> Value {
    let ty = out.ty(value);
    let (least_normal, infinite) = (1 << fields(ty).0, infinity(ty));
    let starts = [0, 1, least_normal, infinite, infinite + 1, infinite + least_normal / 2, ty.sign_bit()];
    let [positive, negative] =
        [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|bits| bits.map(|bit| classes >> bit & 1 == 1));
    let mut bits = out.convert(Op::Bitcast, ty.as_int(), value);
    let mut sides = &[(positive, 0), (negative, ty.sign_bit())][..];
    if positive == negative {
        bits = out.apply_int(Op::And, bits, !ty.sign_bit() as i64);
        sides = &sides[..1];
    }
    let mut result = out.constant(Type::I1, 0);
    for (wanted, sign) in sides {
        let mut first = 0;
        for run in wanted.chunk_by(|left, right| left == right) {
            if run[0] {
                let distance = out.apply_int(Op::Sub, bits, (starts[first] | sign) as i64);
                let length = out.constant(ty.as_int(), starts[first + run.len()] - starts[first]);
                let is_within = out.icmp(IntCond::ULt, distance, length);
                result = out.apply(Op::Or, &[result, is_within]);
            }
            first += run.len();
        }
    }
    result
}

pub fn median(out: &mut impl Emit, [first, second, third]: [Value; 3]) -> Value {
    let (low, high) = (out.apply(Op::FMin, &[first, second]), out.apply(Op::FMax, &[first, second]));
    let capped = out.apply(Op::FMin, &[high, third]);
    let middle = out.apply(Op::FMax, &[low, capped]);
    let least = out.apply(Op::FMin, &[low, third]);
    let unordered = [second, third].map(|other| out.fcmp(FloatCond::UNORDERED, first, other));
    let has_nan = out.apply(Op::Or, &unordered);
    out.select(has_nan, least, middle)
}
