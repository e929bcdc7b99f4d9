//! Atomic accesses and fences.

use smallvec::SmallVec;
use wavesmith_ir::{Atomic, AtomicOp, Block, Emit, Flags, Inst, IntCond, Op, Ordering, Scope, Space, Type, Value};

use super::{Class, Lowering, Operand, Parts, TypeId};
use crate::error::Result;

/// What is stored in the place of the old value, where the IR has no atomic operation for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// This operation on the old value and the operand.
    Plain(Op),
    Nand,
    /// Subtracts unless that would wrap, and then gives the old value or zero.
    SubtractIfFits {
        saturates: bool,
    },
}

/// A loop round a compare-and-swap, while it is open.
pub struct Retry {
    /// What memory held at the last look.
    pub old: Operand,
    header: Block,
    expected: Value,
    pointer: Value,
    atomic: Atomic,
    flags: Flags,
}

impl Lowering {
    /// Accesses a value of type `ty`. A compare-and-swap gives a struct: the old value, and whether it was replaced.
    /// `APPROX` counts only on an addition of `f32`.
    pub fn atomic(
        &mut self,
        atomic: Atomic,
        ty: TypeId,
        pointer: Operand,
        operands: &[Operand],
        align: Option<u32>,
        flags: Flags,
    ) -> Result<Operand> {
        operands.iter().try_for_each(|operand| self.check_type(operand.ty, ty))?;
        let may_flush = atomic.op == AtomicOp::FAdd && ty == TypeId::of(Type::F32);
        let flags = if may_flush { flags } else { flags - Flags::APPROX };
        if let (None, Some(op), &[operand]) = (ty.scalar(), atomic.op.arithmetic(), operands) {
            return self.update_in_loop(Update::Plain(op), atomic, [pointer, operand], align, flags);
        }
        let (pointer, bits) = self.atomic_place(ty, pointer, align)?;
        let accessed = match atomic.op {
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Swap | AtomicOp::CompareSwap => bits,
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => self.lane_type(ty, Class::Float)?,
            _ => self.integer_value(operands[0]).map(|_| bits)?,
        };
        let mut args = SmallVec::<[Value; 3]>::from_slice(&[pointer]);
        args.extend(operands.iter().map(|&operand| self.packed(operand, accessed)));
        let result = if atomic.op == AtomicOp::Store { Type::Void } else { accessed };
        let old_bits = self.emit(Inst::new(Op::Atomic(atomic), result, &args).with_flags(flags));
        if result == Type::Void {
            return Ok(Operand::VOID);
        }
        let old = self.unpacked(old_bits, ty);
        if let [_, expected, _] = *args {
            let replaced = self.icmp(IntCond::Eq, old_bits, expected);
            return self.pair(old, Operand::scalar(Type::I1, replaced));
        }
        Ok(old)
    }

    /// Tries a compare-and-swap, with the ordering and scope of `atomic`, until it succeeds. Gives the old value.
    pub fn update_in_loop(
        &mut self,
        update: Update,
        atomic: Atomic,
        [pointer, operand]: [Operand; 2],
        align: Option<u32>,
        flags: Flags,
    ) -> Result<Operand> {
        let retry = self.begin_retry(atomic, operand.ty, pointer, align, flags - Flags::APPROX)?;
        let new = self.updated(update, retry.old, operand)?;
        self.finish_retry(retry, new)
    }

    /// Opens a loop round a compare-and-swap. What follows is to work out the new value from the old.
    pub fn begin_retry(
        &mut self,
        atomic: Atomic,
        ty: TypeId,
        pointer: Operand,
        align: Option<u32>,
        flags: Flags,
    ) -> Result<Retry> {
        let (pointer, bits) = self.atomic_place(ty, pointer, align)?;
        let load = Atomic { op: AtomicOp::Load, ordering: Ordering::Relaxed, ..atomic };
        let first = self.fixed_result(load, bits, &[pointer], flags);
        let (header, expected) = self.begin_repeat(first);
        let (old, atomic) = (self.unpacked(expected, ty), Atomic { op: AtomicOp::CompareSwap, ..atomic });
        Ok(Retry { old, header, expected, pointer, atomic, flags })
    }

    /// Closes the loop, and gives the value that was replaced.
    pub fn finish_retry(&mut self, retry: Retry, new: Operand) -> Result<Operand> {
        let Retry { old, header, expected, pointer, atomic, flags } = retry;
        self.check_type(new.ty, old.ty)?;
        let bits = self.ty(expected);
        let new = self.packed(new, bits);
        let found = self.fixed_result(atomic, bits, &[pointer, expected, new], flags);
        let has_failed = self.icmp(IntCond::Ne, found, expected);
        self.repeat_if(has_failed, header, found);
        Ok(old)
    }

    /// The loop must not branch on the open bits of a NaN.
    fn fixed_result(&mut self, atomic: Atomic, bits: Type, args: &[Value], flags: Flags) -> Value {
        let found = self.emit(Inst::new(Op::Atomic(atomic), bits, args).with_flags(flags));
        self.apply(Op::Copy, &[found])
    }

    pub fn fence(&mut self, ordering: Ordering, scope: Scope) {
        self.emit(Inst::new(Op::Fence(ordering, scope), Type::Void, &[]));
    }

    /// A fence for the work-item alone, which sees its own accesses in order anyway. One that also acquired would make
    /// the lanes of the wave meet.
    pub fn own_fence(&mut self) {
        self.fence(Ordering::Release, Scope::Wave);
    }

    fn updated(&mut self, update: Update, old: Operand, operand: Operand) -> Result<Operand> {
        match update {
            Update::Plain(op @ (Op::FAdd | Op::FMin | Op::FMax | Op::FMinimum | Op::FMaximum)) => {
                self.float_op(op, Flags::empty(), [old, operand])
            }
            Update::Plain(op) => self.integer_binary(op, Flags::empty(), old, operand),
            Update::Nand => self.on_integers([old, operand], |this, both| {
                let common = this.apply(Op::And, &both);
                this.apply_int(Op::Xor, common, -1)
            }),
            Update::SubtractIfFits { saturates } => self.on_integers([old, operand], |this, [old, operand]| {
                let (difference, wraps) = this.with_overflow(Op::Sub, false, old, operand);
                let otherwise = if saturates { this.constant(this.ty(old), 0) } else { old };
                this.select(wraps, otherwise, difference)
            }),
        }
    }

    fn packed(&mut self, operand: Operand, to: Type) -> Value {
        let parts: Parts = self.parts(operand).collect();
        self.repack(&parts, to)[0]
    }

    fn unpacked(&mut self, bits: Value, ty: TypeId) -> Operand {
        let parts = self.repack(&[bits], self.types[ty].part);
        self.assemble(ty, &parts)
    }

    /// The pointer, in a space that has atomics, and the integer type that holds a value of type `ty`.
    fn atomic_place(&mut self, ty: TypeId, pointer: Operand, align: Option<u32>) -> Result<(Value, Type)> {
        self.types.check_sized(ty, self.pos)?;
        let is_plain = !matches!(self.types[ty].part, Type::Void | Type::I1) && self.odd_width(ty).is_none();
        let Some(bits) = is_plain.then(|| Type::int(self.types.bits(ty))).flatten() else {
            return Err(self.unsupported(format!("an atomic access to `{}`", self.types.describe(ty))));
        };
        if align.is_some_and(|align| align < bits.bytes()) {
            return Err(self.unsupported("an unaligned atomic access"));
        }
        let (value, space) = self.pointer_value(pointer)?;
        let value = match space {
            Space::Private => self.convert(Op::SpaceCast, Type::Ptr(Space::Generic), value),
            Space::Constant => self.reinterpret(value, Type::Ptr(Space::Global)),
            _ => value,
        };
        Ok((value, bits))
    }
}
