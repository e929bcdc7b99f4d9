//! The way of a pure instruction: folded, simplified by the rules of its kind, expanded, or else numbered.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Block, Emit, Inst, Op, Value};
use wavesmith_libm_device::library::{evaluate, expand};

use super::Folder;

/// Rules call each other no deeper than this.
const DEPTH_LIMIT: u32 = 10;

impl Folder<'_> {
    #[inline]
    pub(super) fn evaluate(&mut self, inst: &Inst) -> Option<Value> {
        let [first, second, third] = inst.args;
        let optional = |arg: Value| if arg == Value::NONE { Some(0) } else { self.known(arg) };
        let args = [self.known(first)?, optional(second)?, optional(third)?];
        let bits = evaluate(self.mode.vendor, inst, self.ty(inst.args[0]), args)?;
        Some(self.constant(inst.ty, bits))
    }

    /// Takes a pure instruction that doesn't fold to a constant as it stands.
    pub(super) fn emit_operation(&mut self, mut inst: Inst) -> Value {
        self.order_operands(&mut inst);
        let simplifies = self.mode.simplify && self.depth < DEPTH_LIMIT;
        if simplifies {
            self.infer_no_wrap(&mut inst);
            self.depth += 1;
            let simpler = self.simplify(&inst);
            self.depth -= 1;
            if let Some(value) = simpler {
                return value;
            }
        }
        let bits = Bits::of(&self.work.function, &inst, |value| self.bits(value));
        if simplifies && bits.maybe == 0 && inst.ty.is_int() {
            return self.constant(inst.ty, 0);
        }
        if self.mode.expand
            && self.mode.vendor.may_expand(&inst)
            && let Some(value) = self.expand(&inst)
        {
            self.work.has_expanded = true;
            return value;
        }
        self.number(&inst, bits, if let Op::Query(_) = inst.op { Block::ENTRY } else { self.block })
    }

    fn simplify(&mut self, inst: &Inst) -> Option<Value> {
        use Op::*;
        if let Some(value) = self.simplify_undefined(inst) {
            return Some(value);
        }
        match inst.op {
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | UMin | UMax | SMin | SMax => self.simplify_arithmetic(inst),
            And | Or | Xor | Shl | LShr | AShr | FShl | FShr => self.simplify_bitwise(inst),
            ICmp(cond) => self.simplify_compare(cond, inst.args[0], inst.args[1]),
            ZExt | SExt | Trunc | Bitcast | UToF | SToF | FExt | FTrunc => self.simplify_conversion(inst),
            Select => self.simplify_select(inst),
            PtrAdd => self.simplify_pointer_add(inst.args[0], inst.args[1]),
            Query(query) => self.simplify_query(query),
            _ => self.simplify_float(inst),
        }
    }

    /// An undefined integer operand may as well be zero. Moving undefined bits about gives undefined bits.
    #[inline]
    fn simplify_undefined(&mut self, inst: &Inst) -> Option<Value> {
        let is_undefined = |&arg: &Value| arg != Value::NONE && matches!(self.op(arg), Op::Undef);
        let place = inst.args[..2].iter().position(is_undefined)?;
        match inst.op {
            Op::Bitcast | Op::Trunc => Some(self.undef(inst.ty)),
            Op::Select if place == 1 => None,
            _ if self.ty(inst.args[place]).space().is_some() => None,
            _ => {
                let mut inst = *inst;
                inst.args[place] = self.constant(self.ty(inst.args[place]), 0);
                Some(self.emit(inst))
            }
        }
    }

    fn expand(&mut self, inst: &Inst) -> Option<Value> {
        if let Op::Math(function) = inst.op {
            return Some(expand(self, self.mode.vendor, function, inst));
        }
        let known =
            inst.args.map(|arg| self.work.facts.get(arg.index()).map_or(Bits::unknown(inst.ty), |facts| facts.bits));
        let bits = |value: Value| known[inst.args.iter().position(|&arg| arg == value).unwrap_or(0)];
        self.mode.vendor.expand(self, inst, bits)
    }
}
