//! Where NVIDIA's GPUs differ: PTX has division, roots and wide conversions, but nothing on a float's fields.

use std::f64::consts::LOG2_E;

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Emit, Flags, FloatCond, Inst, IntCond, Op, Type, Value};

use crate::{Steps, expand_common, float, representation};

pub fn may_expand(inst: &Inst) -> bool {
    matches!(inst.op, Op::Ldexp | Op::FrexpMant | Op::FrexpExp | Op::FClass(_) | Op::FMed3 | Op::Log2Approx)
}

pub fn expand(out: &mut impl Emit, inst: &Inst, bits: impl Fn(Value) -> Bits) -> Option<Value> {
    let [first, second, _] = inst.args;
    match inst.op {
        Op::Ldexp => Some(representation::scale(out, first, second, bits(second))),
        Op::FrexpMant | Op::FrexpExp => Some(representation::fraction_or_exponent(out, inst.op, first)),
        Op::FClass(classes) => Some(representation::classify(out, first, classes)),
        Op::FMed3 => Some(representation::median(out, inst.args)),
        Op::Log2Approx => (!inst.flags.contains(Flags::APPROX)).then(|| logarithm(out, first)),
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem
            if out.function().constant(second).is_none() && (bits(first).maybe | bits(second).maybe) >> 32 != 0 =>
        {
            (!inst.flags.contains(Flags::OPEN)).then(|| guard_division(out, inst))
        }
        Op::FDiv if inst.ty != Type::F16 => float::multiply_by_reciprocal(out, inst),
        Op::FToU | Op::FToS if inst.ty == Type::I64 => None,
        Op::UMulHi | Op::SMulHi | Op::Sqrt | Op::UToF | Op::SToF | Op::FTrunc | Op::FmaToward(_) => None,
        _ => expand_common(out, inst, bits),
    }
}

/// Divides by one where the hardware's result would be open, and then puts the defined one in its place.
fn guard_division(out: &mut impl Emit, inst: &Inst) -> Value {
    let [dividend, divisor, _] = inst.args;
    let [zero, one, ones] = [0, 1, -1].map(|value| out.int(inst.ty, value));
    let is_zero = out.icmp(IntCond::Eq, divisor, zero);
    let mut is_open = is_zero;
    if matches!(inst.op, Op::SDiv | Op::SRem) {
        let least = out.constant(inst.ty, inst.ty.sign_bit());
        let both = [out.icmp(IntCond::Eq, dividend, least), out.icmp(IntCond::Eq, divisor, ones)];
        let overflows = out.apply(Op::And, &both);
        is_open = out.apply(Op::Or, &[is_zero, overflows]);
    }
    let divisor = out.select(is_open, one, divisor);
    let result = out.apply_with(inst.op, Flags::OPEN, &[dividend, divisor]);
    out.select(is_zero, if matches!(inst.op, Op::UDiv | Op::SDiv) { ones } else { dividend }, result)
}

/// The hardware's logarithm has only an absolute bound between 0.5 and 2. There, with `s = (x - 1) / (x + 1)`,
/// `ln x` is `2 (s + s^3/3 + s^5/5 + ...)`, and `s` is at most a third.
fn logarithm(out: &mut impl Emit, value: Value) -> Value {
    if out.ty(value) == Type::F16 {
        let single = out.convert(Op::FExt, Type::F32, value);
        let result = logarithm(out, single);
        return out.convert(Op::FTrunc, Type::F16, result);
    }
    let (above, below) = (out.apply_float(Op::FAdd, value, -1.0), out.apply_float(Op::FAdd, value, 1.0));
    let ratio = out.apply(Op::FDiv, &[above, below]);
    let square = out.apply(Op::FMul, &[ratio, ratio]);
    let [lowest, terms @ .., highest] =
        [1, 3, 5, 7, 9, 11, 13, 15].map(|n| out.float(Type::F32, 2.0 * LOG2_E / f64::from(n)));
    let rest = terms.iter().rev().fold(highest, |sum, &term| out.apply(Op::Fma, &[sum, square, term]));
    let cube = out.apply(Op::FMul, &[ratio, square]);
    let rest = out.apply(Op::FMul, &[rest, cube]);
    let near = out.apply(Op::Fma, &[ratio, lowest, rest]);
    let far = out.apply_with(Op::Log2Approx, Flags::APPROX, &[value]);
    let [half, two] = [0.5, 2.0].map(|bound| out.float(Type::F32, bound));
    let within = [out.fcmp(FloatCond::GREATER, value, half), out.fcmp(FloatCond::LESS, value, two)];
    let is_near = out.apply(Op::And, &within);
    out.select(is_near, near, far)
}
