//! Copies of instructions that the folder itself made last time. Most have nothing new about them, and skip the rules.

use std::mem::discriminant;

use wavesmith_ir::{Function, Inst, Op, Type, Value};

use super::Folder;

/// Shows whether a pass has changed an instruction's operands. A missed change costs only a missed simplification.
#[inline]
pub(super) fn fingerprint(inst: &Inst) -> u32 {
    let [first, second, third] = inst.args;
    first.0 ^ second.0.rotate_left(11) ^ third.0.rotate_left(22)
}

impl Folder<'_> {
    /// Emits the pure instruction `original` of `source` with new operands.
    #[inline]
    pub fn emit_copy(&mut self, source: &Function, original: Value, args: [Value; 3]) -> Value {
        let old = &source.insts[original];
        let mut inst = Inst { args, ..*old };
        // Most of what unrolling copies is arithmetic on its counters.
        if let Some(constant) = self.evaluate(&inst) {
            return constant;
        }
        let pairs = || old.args.iter().zip(&args).take_while(|(old, _)| **old != Value::NONE);
        let Some(before) = self.work.earlier_facts.get(original.index()) else { return self.emit_operation(inst) };
        let is_same =
            before.fingerprint == fingerprint(old) && pairs().all(|(&old, &new)| self.work.facts[new].original == old);
        let depends_on_place =
            matches!(old.op, Op::Select | Op::Query(_)) || old.ty == Type::I1 && matches!(old.op, Op::And | Op::Or);
        if is_same && !depends_on_place && !(self.mode.expand && self.mode.vendor.may_expand(old)) {
            let bits = before.bits;
            self.order_operands(&mut inst);
            let copy = self.number(&inst, bits, self.block);
            self.claim(original, copy);
            return copy;
        }
        let copy = self.emit_operation(inst);
        // Rules look at operands, and at the operands of those.
        if pairs().all(|(&old, &new)| discriminant(&source.op(old)) == discriminant(&self.op(new))) {
            self.adopt(source, original, copy);
        }
        copy
    }

    /// Records that `copy` stands for `original`, if it tells the rules nothing more than that did.
    #[inline]
    pub fn adopt(&mut self, source: &Function, original: Value, copy: Value) {
        if self.work.earlier_facts.get(original.index()).is_some_and(|before| before.bits == self.bits(copy))
            && discriminant(&source.op(original)) == discriminant(&self.op(copy))
        {
            self.claim(original, copy);
        }
    }

    /// Of two values that have become one, only the first stays as it was.
    #[inline]
    fn claim(&mut self, original: Value, copy: Value) {
        let facts = &mut self.work.facts[copy];
        if facts.original == Value::NONE {
            facts.original = original;
        }
    }
}
