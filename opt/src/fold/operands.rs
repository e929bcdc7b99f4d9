//! What the rules ask about values, and the small things that they make.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Emit, Flags, Inst, Op, Type, Value};

use super::Folder;

impl Folder<'_> {
    #[inline]
    pub fn bits(&self, value: Value) -> Bits {
        self.work.facts[value].bits
    }

    #[inline]
    pub fn inst(&self, value: Value) -> Inst {
        self.work.function.insts[value]
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.work.function.op(value)
    }

    /// The bits of a constant. `Value::NONE` is no constant.
    #[inline]
    pub fn known(&self, value: Value) -> Option<u64> {
        match self.work.function.insts.get(value.index())?.op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The operands, if `value` comes from `op`, which has no fields.
    #[inline]
    pub(super) fn operands(&self, value: Value, op: Op) -> Option<[Value; 3]> {
        let inst = &self.work.function.insts[value];
        (std::mem::discriminant(&inst.op) == std::mem::discriminant(&op)).then_some(inst.args)
    }

    /// The first operand and the constant, if `value` comes from `op` with a constant.
    #[inline]
    pub(super) fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let [first, second, _] = self.operands(value, op)?;
        Some((first, self.known(second)?))
    }

    #[inline]
    pub(super) fn flags(&self, value: Value) -> Flags {
        self.work.function.insts[value].flags
    }

    #[inline]
    pub(super) fn is_natural(&self, value: Value) -> bool {
        self.bits(value).is_non_negative(self.ty(value))
    }

    pub(super) fn apply_bits(&mut self, op: Op, flags: Flags, left: Value, right: u64) -> Value {
        let right = self.constant(self.ty(left).as_int(), right);
        self.apply_with(op, flags, &[left, right])
    }

    pub(super) fn boolean(&mut self, truth: bool) -> Value {
        self.constant(Type::I1, u64::from(truth))
    }

    /// Constants go second; other operands in the order of their definitions.
    #[inline]
    pub(super) fn order_operands(&self, inst: &mut Inst) {
        let swapped = match inst.op {
            Op::ICmp(cond) => Op::ICmp(cond.swapped()),
            Op::FCmp(cond) => Op::FCmp(cond.swapped()),
            op if op.is_commutative() => op,
            _ => return,
        };
        let rank = |value: Value| (self.known(value).is_some(), value);
        if rank(inst.args[0]) > rank(inst.args[1]) {
            inst.args.swap(0, 1);
            inst.op = swapped;
        }
    }
}
