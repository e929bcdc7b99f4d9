//! Runs a body on constants.

use wavesmith_ir::eval::{is_nan, quiet_nan};
use wavesmith_ir::{Block, Emit, Flags, Function, Inst, Op, Pos, Type, Value, eval};

use super::{Flow, expand, turns};
use crate::Vendor;

/// [`wavesmith_ir::eval`], and the library's functions too: as `vendor`'s code computes them, with the hardware's
/// approximations as near as can be.
#[inline]
pub fn evaluate(vendor: Vendor, inst: &Inst, operand_ty: Type, args: [u64; 3]) -> Option<u64> {
    if let Op::Math(_) = inst.op { call(vendor, inst, operand_ty, args) } else { eval(inst, operand_ty, args) }
}

#[inline(never)]
fn call(vendor: Vendor, inst: &Inst, ty: Type, args: [u64; 3]) -> Option<u64> {
    let Op::Math(function) = inst.op else { return None };
    let mut out = Constants::default();
    let operands = [0, 1].map(|index| out.constant(function.operand_type(index, ty), args[index]));
    let operands = &operands[..function.arity()];
    let result = expand(&mut out, vendor, function, &Inst::new(inst.op, inst.ty, operands).with_flags(inst.flags));
    let is_nan = |&value: &Value| is_nan(out.ty(value), out.bits(value));
    if inst.flags.contains(Flags::NO_NAN) && (is_nan(&result) || operands.iter().any(is_nan)) {
        return None;
    }
    Some(if is_nan(&result) { quiet_nan(ty) } else { out.bits(result) })
}

/// A function whose every value is a constant.
#[derive(Default)]
struct Constants(Function);

impl Constants {
    fn bits(&self, value: Value) -> u64 {
        if value == Value::NONE { 0 } else { self.0.constant(value).unwrap_or(0) }
    }
}

impl Emit for Constants {
    fn function(&self) -> &Function {
        &self.0
    }

    fn emit(&mut self, inst: Inst) -> Value {
        let operand_ty = if inst.args[0] == Value::NONE { inst.ty } else { self.ty(inst.args[0]) };
        // No step of a body has an open result.
        let bits = eval(&inst, operand_ty, inst.args.map(|arg| self.bits(arg))).unwrap_or(0);
        self.0.add_value(Inst::new(Op::Const(bits), inst.ty, &[]), Pos::default())
    }
}

impl Flow for Constants {
    fn row_of_turns(&mut self, row: Value) -> [Value; 4] {
        turns::row(self.bits(row) as usize).map(|part| self.float(Type::F64, part))
    }

    fn close_loop(&mut self, _header: Block, again: Value, _state: &[Value]) -> bool {
        self.bits(again) != 0
    }
}
