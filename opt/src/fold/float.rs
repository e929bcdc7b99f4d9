//! Rules for floating point. Without a flag that allows more, each keeps every result but a NaN's bits.

use wavesmith_ir::float::to_f64;
use wavesmith_ir::{Emit, Flags, FloatCond, Inst, MathFn, Op, Value};
use wavesmith_libm_device::multiply_by_reciprocal;

use super::Folder;

impl Folder<'_> {
    pub(super) fn simplify_float(&mut self, inst: &Inst) -> Option<Value> {
        let [first, second, third] = inst.args;
        match inst.op {
            Op::FAdd => self.add_signed(inst, Op::FSub).or_else(|| {
                let [negated, ..] = self.operands(first, Op::FNeg)?;
                Some(self.apply_with(Op::FSub, inst.flags, &[second, negated]))
            }),
            Op::FSub if self.is_zero(first, true, inst.flags) => Some(self.apply(Op::FNeg, &[second])),
            Op::FSub => self.add_signed(inst, Op::FAdd),
            Op::FMul => match self.number_of(second)? {
                1.0 => Some(first),
                -1.0 => Some(self.apply(Op::FNeg, &[first])),
                _ => None,
            },
            Op::FDiv => multiply_by_reciprocal(self, inst),
            Op::Fma if self.is_zero(third, true, inst.flags) => Some(self.apply(Op::FMul, &[first, second])),
            Op::Fma => match self.number_of(second)? {
                1.0 => Some(self.apply(Op::FAdd, &[first, third])),
                -1.0 => Some(self.apply(Op::FSub, &[third, first])),
                _ => None,
            },
            Op::FNeg => self.operands(first, Op::FNeg).map(|args| args[0]),
            Op::FAbs if matches!(self.op(first), Op::FNeg | Op::FAbs | Op::CopySign) => {
                Some(self.apply(Op::FAbs, &[self.inst(first).args[0]]))
            }
            Op::Math(MathFn::Pow) => self.small_power(first, self.number_of(second)?),
            Op::Math(MathFn::Pown) => self.small_power(first, self.function().signed_constant(second)? as f64),
            Op::FCmp(cond) => self.compare_floats(cond, inst),
            _ => None,
        }
    }

    fn number_of(&self, value: Value) -> Option<f64> {
        self.known(value).map(|bits| to_f64(self.ty(value), bits))
    }

    /// The powers that one correctly rounded operation gives, special cases and all.
    fn small_power(&mut self, base: Value, exponent: f64) -> Option<Value> {
        let one = self.float(self.ty(base), 1.0);
        match exponent {
            -1.0 => Some(self.apply(Op::FDiv, &[one, base])),
            0.0 => Some(one),
            1.0 => Some(base),
            2.0 => Some(self.apply(Op::FMul, &[base, base])),
            _ => None,
        }
    }

    /// Whether a value is the zero of that sign, or any zero where the sign doesn't matter.
    fn is_zero(&self, value: Value, is_negative: bool, flags: Flags) -> bool {
        let has_sign = |zero: f64| zero.is_sign_negative() == is_negative || flags.contains(Flags::NO_SIGNED_ZERO);
        self.number_of(value).is_some_and(|number| number == 0.0 && has_sign(number))
    }

    /// Adds or subtracts a zero or a negation.
    fn add_signed(&mut self, inst: &Inst, opposite: Op) -> Option<Value> {
        let [first, second, _] = inst.args;
        if self.is_zero(second, inst.op == Op::FAdd, inst.flags) {
            return Some(first);
        }
        let [negated, ..] = self.operands(second, Op::FNeg)?;
        Some(self.apply_with(opposite, inst.flags, &[first, negated]))
    }

    fn compare_floats(&mut self, cond: FloatCond, inst: &Inst) -> Option<Value> {
        if cond.is_empty() || cond.is_all() {
            return Some(self.boolean(cond.is_all()));
        }
        let [left, right, _] = inst.args;
        let [narrow, ..] = self.operands(left, Op::FExt)?;
        let other = self.narrow_float(right, self.ty(narrow))?;
        Some(self.emit(Inst { args: [narrow, other, Value::NONE], ..*inst }))
    }
}
