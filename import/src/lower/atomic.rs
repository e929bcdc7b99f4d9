//! Atomic accesses and fences.

use smallvec::SmallVec;
use wavesmith_ir::{Atomic, AtomicOp, Emit, Flags, Inst, IntCond, Op, Ordering, Scope, Space, Type, Value};

use super::{Class, Lowering, Operand, TypeId};
use crate::error::Result;

impl Lowering {
    /// Accesses a value of type `ty`. A compare-and-swap gives a struct: the old value, and whether it was replaced.
    pub fn atomic(
        &mut self,
        atomic: Atomic,
        ty: TypeId,
        pointer: Operand,
        operands: &[Operand],
        align: Option<u32>,
        flags: Flags,
    ) -> Result<Operand> {
        let (pointer, space) = self.pointer_value(pointer)?;
        let scalar = self.check_atomic(ty, space, align)?;
        let accessed = match atomic.op {
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Swap | AtomicOp::CompareSwap => scalar.as_int(),
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => self.lane_type(ty, Class::Float)?,
            _ => self.lane_type(ty, Class::Integer)?,
        };
        let mut args = SmallVec::<[Value; 3]>::from_slice(&[pointer]);
        for &operand in operands {
            self.check_type(operand.ty, ty)?;
            args.push(self.reinterpret(self.part(operand, 0), accessed));
        }
        let result = if atomic.op == AtomicOp::Store { Type::Void } else { accessed };
        let old_bits = self.emit(Inst::new(Op::Atomic(atomic), result, &args).with_flags(flags));
        if result == Type::Void {
            return Ok(Operand::VOID);
        }
        let old = self.reinterpret(old_bits, scalar);
        if let [_, expected, _] = *args {
            let replaced = self.icmp(IntCond::Eq, old_bits, expected);
            let pair = self.types.structure(&[ty, TypeId::BOOL], false, self.pos)?;
            return Ok(self.assemble(pair, &[old, replaced]));
        }
        Ok(Operand::scalar(scalar, old))
    }

    pub fn fence(&mut self, ordering: Ordering, scope: Scope) {
        self.emit(Inst::new(Op::Fence(ordering, scope), Type::Void, &[]));
    }

    fn check_atomic(&self, ty: TypeId, space: Space, align: Option<u32>) -> Result<Type> {
        let Some(scalar) = ty.scalar().filter(|scalar| scalar.bits() >= 32) else {
            return Err(self.unsupported(format!("an atomic access to `{}`", self.types.describe(ty))));
        };
        match space {
            Space::Private => Err(self.unsupported("an atomic access to private memory")),
            Space::Constant => Err(self.unsupported("an atomic access to constant memory")),
            _ if align.is_some_and(|align| align < scalar.bytes()) => {
                Err(self.unsupported("an unaligned atomic access"))
            }
            _ => Ok(scalar),
        }
    }
}
