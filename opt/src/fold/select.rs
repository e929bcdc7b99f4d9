//! Rules for selections.

use wavesmith_ir::{Emit, Inst, IntCond, Op, Type, Value};

use super::Folder;

impl Folder<'_> {
    pub(super) fn simplify_select(&mut self, inst: &Inst) -> Option<Value> {
        let [condition, if_true, if_false] = inst.args;
        if if_true == if_false || self.op(if_false) == Op::Undef {
            return Some(if_true);
        }
        if self.op(if_true) == Op::Undef {
            return Some(if_false);
        }
        if let Some(truth) = self.decided(condition) {
            return Some(if truth { if_true } else { if_false });
        }
        if let Some(negated) = self.negation_of(condition) {
            return Some(self.select(negated, if_false, if_true));
        }
        let arm = |value: Value, side: usize| match self.operands(value, Op::Select) {
            Some(inner) if inner[0] == condition => inner[side],
            _ => value,
        };
        let arms = (arm(if_true, 1), arm(if_false, 2));
        if arms != (if_true, if_false) {
            return Some(self.select(condition, arms.0, arms.1));
        }
        if inst.ty == Type::I1 {
            return self.select_condition(condition, if_true, if_false);
        }
        self.select_by_comparison(condition, if_true, if_false)
            .or_else(|| self.select_difference(inst))
            .or_else(|| self.select_offset(inst))
    }

    fn select_condition(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let known = |arm: Value, if_condition: u64| if arm == condition { Some(if_condition) } else { self.known(arm) };
        let (op, is_negated, other) = match (known(if_true, 1), known(if_false, 0)) {
            (Some(1), _) => (Op::Or, false, if_false),
            (_, Some(0)) => (Op::And, false, if_true),
            (Some(_), _) => (Op::And, true, if_false),
            (_, Some(_)) => (Op::Or, true, if_true),
            (None, None) => return None,
        };
        let condition = self.apply_int(Op::Xor, condition, i64::from(is_negated));
        Some(self.apply(op, &[condition, other]))
    }

    /// Selections between the two sides of an integer comparison, and absolute values.
    fn select_by_comparison(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        use IntCond::*;
        let Inst { op: Op::ICmp(cond), args: [left, right, _], .. } = self.inst(condition) else { return None };
        let (cond, left, right) =
            if right == if_true || right == if_false { (cond.swapped(), right, left) } else { (cond, left, right) };
        let (cond, other) =
            if left == if_true { (cond, if_false) } else { (left == if_false).then_some((cond.negated(), if_true))? };
        // The result is now `left` if `left cond right`, and `other` if not.
        let ty = self.ty(left);
        if !ty.is_int() {
            return None;
        }
        if self.are_opposite(left, other) {
            let keeps_natural = matches!((cond, self.function().signed_constant(right)?), (SGt, -1 | 0) | (SGe, 0 | 1));
            return keeps_natural.then(|| self.apply(Op::SMax, &[left, other]));
        }
        // With constants, `x < c + 1` is as good as `x <= c`.
        let (op, slack) = match cond {
            Eq | Ne => return (other == right).then_some(if cond == Eq { right } else { left }),
            ULt | SLt => (if cond == ULt { Op::UMin } else { Op::SMin }, 1),
            ULe | SLe => (if cond == ULe { Op::UMin } else { Op::SMin }, -1),
            UGt | SGt => (if cond == UGt { Op::UMax } else { Op::SMax }, -1),
            UGe | SGe => (if cond == UGe { Op::UMax } else { Op::SMax }, 1),
        };
        let number = |value: Value| self.known(value).map(|_| self.range(value, cond.is_signed()).0);
        let is_bound = other == right || number(right)? - number(other)? == slack;
        is_bound.then(|| self.apply(op, &[left, other]))
    }

    /// Whether `negated` is zero minus `value`, in one of the forms that the rules leave.
    fn are_opposite(&self, value: Value, negated: Value) -> bool {
        let Some([minuend, subtrahend, _]) = self.operands(negated, Op::Sub) else { return false };
        let (base, step) = self.split_sum(value);
        let cancels = |constant: u64| constant.wrapping_add(step) & self.ty(value).mask() == 0;
        base == subtrahend && self.known(minuend).is_some_and(cancels)
            || self.operands(value, Op::Sub).is_some_and(|args| args[..2] == [subtrahend, minuend])
    }

    /// `a < b ? b - a : a - b` as the greater minus the lesser.
    fn select_difference(&mut self, inst: &Inst) -> Option<Value> {
        let [condition, if_true, if_false] = inst.args;
        let ([first, second, _], swapped) = (self.operands(if_true, Op::Sub)?, self.operands(if_false, Op::Sub)?);
        let Inst { op: Op::ICmp(_), args: [left, right, _], .. } = self.inst(condition) else { return None };
        if swapped[..2] != [second, first] || ![[first, second], [second, first]].contains(&[left, right]) {
            return None;
        }
        let minuend = self.select_by_comparison(condition, first, second)?;
        let subtrahend = self.select_by_comparison(condition, second, first)?;
        Some(self.apply(Op::Sub, &[minuend, subtrahend]))
    }

    /// Selects between the offsets of two addresses in one object, so that the object stays known.
    fn select_offset(&mut self, inst: &Inst) -> Option<Value> {
        let [condition, if_true, if_false] = inst.args;
        let offset_type = inst.ty.space()?.offset_type();
        let split = |pointer: Value| {
            self.operands(pointer, Op::PtrAdd).map_or((pointer, None), |args| (args[0], Some(args[1])))
        };
        let ((base, first), (other_base, second)) = (split(if_true), split(if_false));
        (base == other_base).then(|| {
            let [first, second] = [first, second].map(|offset| offset.unwrap_or_else(|| self.constant(offset_type, 0)));
            let offset = self.select(condition, first, second);
            self.apply(Op::PtrAdd, &[base, offset])
        })
    }
}
