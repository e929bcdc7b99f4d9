//! Barriers, fences, and the atomic functions of OpenCL 1 and 2.

use wavesmith_ir::{Atomic, AtomicOp, Emit, Flags, Inst, IntCond, Op, Ordering, Scope, Space, Type};

use crate::error::Result;
use crate::lower::{Class, Lowering, Operand, TypeId};

const WORK_ITEM_SCOPE: u64 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Synchronization {
    /// `(flags, scope)`, with or without the scope, for a wave or a workgroup.
    Barrier(Scope),
    /// For the copies that a workgroup has started.
    Wait,
    /// `(flags)`
    Fence(Ordering),
    /// `(flags, order, scope)`
    OrderedFence,
    /// `(pointer, operands...)`
    Relaxed(AtomicOp),
    /// `(pointer)`: by one, and relaxed.
    Step(AtomicOp),
    /// `(pointer, operands..., order, scope)`. This and the rest may lack their orders and their scope.
    Ordered(AtomicOp),
    /// `(pointer, where the expected value is, new value, order on success, order on failure, scope)`
    CompareExchange,
    /// `(pointer, order, scope)`: sets or clears it.
    Flag(bool),
}

impl Lowering {
    pub(super) fn synchronization(
        &mut self,
        function: Synchronization,
        arguments: &[Operand],
        result: TypeId,
    ) -> Result<Operand> {
        use Synchronization::*;
        match (function, arguments) {
            (Barrier(among), &[flags, ref scope @ ..]) if scope.len() <= 1 => {
                let scope = self.scope(scope.first(), among);
                match (among, self.constant_of(flags)) {
                    (Scope::Wave, _) => self.wave_barrier(scope),
                    (_, Some(0)) => _ = self.emit(Inst::new(Op::Barrier, Type::Void, &[])),
                    _ => self.ordered_barrier(scope.max(among)),
                }
            }
            (Wait, _) => self.ordered_barrier(Scope::Workgroup),
            (Fence(ordering), [_]) => self.fence(ordering, Scope::Workgroup),
            (OrderedFence, [_, order, scope]) => match self.ordering(Some(order)) {
                Ordering::Relaxed => {}
                _ if self.constant_of(*scope) == Some(WORK_ITEM_SCOPE) => self.own_fence(),
                ordering => self.fence(ordering, self.scope(Some(scope), Scope::Device)),
            },
            (Relaxed(op), &[pointer, ref operands @ ..]) if operands.len() == operand_count(op) => {
                return self.update(
                    Atomic { op, ordering: Ordering::Relaxed, scope: Scope::Device },
                    pointer,
                    operands,
                    result,
                );
            }
            (Step(op), &[pointer]) => {
                let ty = self.number_lane(result, Class::Integer)?;
                let one = Operand::scalar(ty, self.int(ty, 1));
                return self.synchronization(Relaxed(op), &[pointer, one], result);
            }
            (Ordered(op), &[pointer, ref rest @ ..])
                if let Some((operands, options @ ([] | [_] | [_, _]))) = rest.split_at_checked(operand_count(op)) =>
            {
                let (ordering, scope) = (self.ordering(options.first()), self.scope(options.get(1), Scope::Device));
                return self.update(Atomic { op, ordering, scope }, pointer, operands, result);
            }
            (CompareExchange, &[pointer, expected, new, ref options @ ..]) if options.len() <= 3 => {
                return self.compare_exchange([pointer, expected, new], options);
            }
            (Flag(sets), &[pointer, ref options @ ..]) => {
                let value = Operand::scalar(Type::I32, self.int(Type::I32, sets.into()));
                let arguments = [&[pointer, value], options].concat();
                if !sets {
                    return self.synchronization(Ordered(AtomicOp::Store), &arguments, result);
                }
                let old = self.synchronization(Ordered(AtomicOp::Swap), &arguments, value.ty)?;
                let zero = Operand::scalar(Type::I32, self.int(Type::I32, 0));
                return self.compare_integers(IntCond::Ne, old, zero);
            }
            _ => return Err(self.no_such_overload()),
        }
        Ok(Operand::VOID)
    }

    /// Gives only the old value, even of a compare-and-swap.
    fn update(
        &mut self,
        mut atomic: Atomic,
        pointer: Operand,
        operands: &[Operand],
        result: TypeId,
    ) -> Result<Operand> {
        let ty = operands.first().map_or(result, |operand| operand.ty);
        let mut operands = smallvec::SmallVec::<[Operand; 2]>::from_slice(operands);
        if self.types[ty].part.is_float() {
            if atomic.op == AtomicOp::Sub {
                operands[0] = self.float_op(Op::FNeg, Flags::empty(), [operands[0]])?;
            }
            atomic.op = match atomic.op {
                AtomicOp::Add | AtomicOp::Sub => AtomicOp::FAdd,
                AtomicOp::SMin => AtomicOp::FMin,
                AtomicOp::SMax => AtomicOp::FMax,
                op => op,
            };
        }
        if self.pointer_value(pointer)?.1 == Space::Shared {
            atomic.scope = atomic.scope.min(Scope::Workgroup);
        }
        let old = self.atomic(atomic, ty, pointer, &operands, None, Flags::empty())?;
        if atomic.op == AtomicOp::CompareSwap { self.extract_member(old, &[0]) } else { Ok(old) }
    }

    fn compare_exchange(&mut self, [pointer, place, new]: [Operand; 3], options: &[Operand]) -> Result<Operand> {
        let ordering = self.ordering(options.first()).with(self.ordering(options.get(1)));
        let atomic = Atomic { op: AtomicOp::CompareSwap, ordering, scope: self.scope(options.get(2), Scope::Device) };
        let expected = self.load(new.ty, place, None, Flags::empty())?;
        let outcome = self.atomic(atomic, new.ty, pointer, &[expected, new], None, Flags::empty())?;
        let (found, replaced) = (self.extract_member(outcome, &[0])?, self.extract_member(outcome, &[1])?);
        self.unless(self.part(replaced, 0), |this| this.store(found, place, None, Flags::empty()))?;
        Ok(replaced)
    }

    /// The strongest serves for an order that is known only at run time.
    fn ordering(&self, order: Option<&Operand>) -> Ordering {
        match order.and_then(|&order| self.constant_of(order)) {
            Some(0) => Ordering::Relaxed,
            Some(2) => Ordering::Acquire,
            Some(3) => Ordering::Release,
            Some(4) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        }
    }

    /// The widest serves for a scope that is known only at run time.
    fn scope(&self, scope: Option<&Operand>, default: Scope) -> Scope {
        scope.map_or(default, |&scope| match self.constant_of(scope) {
            Some(WORK_ITEM_SCOPE | 4) => Scope::Wave,
            Some(1) => Scope::Workgroup,
            Some(2) => Scope::Device,
            _ => Scope::System,
        })
    }
}

fn operand_count(op: AtomicOp) -> usize {
    match op {
        AtomicOp::Load => 0,
        AtomicOp::CompareSwap => 2,
        _ => 1,
    }
}
