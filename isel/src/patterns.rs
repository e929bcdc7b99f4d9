//! Shapes of IR for which every target has a shorter form.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Function, Inst, Op, Type, Value};

/// The word whose absolute value `inst` is, as `smax(x, 0 - x)`.
pub(crate) fn absolute_operand(function: &Function, inst: &Inst) -> Option<Value> {
    let [left, right, _] = inst.args;
    let negates = |negative: Value, value: Value| {
        let Inst { op, args, .. } = function.insts[negative];
        op == Op::Sub && args[1] == value && function.constant(args[0]) == Some(0)
    };
    match (inst.op, inst.ty) {
        (Op::SMax, Type::I32) if negates(right, left) => Some(left),
        (Op::SMax, Type::I32) if negates(left, right) => Some(right),
        _ => None,
    }
}

/// Whether a value is its low `width` bits, extended.
#[inline]
pub(crate) fn fits(bits: Bits, ty: Type, width: u32, signed: bool) -> bool {
    width >= if signed { bits.signed_width(ty) } else { bits.unsigned_width() }
}
