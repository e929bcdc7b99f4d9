//! Atomics, barriers and the memory model.

use rspirv::spirv::{MemorySemantics, Op as Opcode, Scope as SourceScope};
use wavesmith_ir::{Atomic, AtomicOp, Flags, IntCond, Ordering, Scope, Type};

use super::Reader;
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{Operand, TypeId};

const FLAG: TypeId = TypeId::of(Type::I32);

impl Reader<'_> {
    pub(super) fn atomic(&mut self, op: AtomicOp, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        use Opcode::*;
        let (pointer, scope, mut semantics) = self.atomic_place(instruction)?;
        if op == AtomicOp::CompareSwap {
            // One ordering must serve for success and for failure.
            semantics |= self.semantics(instruction)?;
        }
        let mut operands = self.rest(instruction)?;
        let accessed = if instruction.opcode == AtomicFlagTestAndSet { FLAG } else { ty };
        if matches!(instruction.opcode, AtomicIIncrement | AtomicIDecrement | AtomicFlagTestAndSet) {
            operands.push(self.splat(accessed, 1));
        }
        // The new value comes before the expected one.
        operands.reverse();
        if operands.len() != usize::from(op != AtomicOp::Load) + usize::from(op == AtomicOp::CompareSwap) {
            return Err(instruction.invalid("has the wrong number of operands"));
        }
        let old = self.access(op, accessed, pointer, (scope, semantics), &operands)?;
        match instruction.opcode {
            AtomicFlagTestAndSet => {
                let clear = self.splat(FLAG, 0);
                self.lowering.compare_integers(IntCond::Ne, old, clear)
            }
            _ if op == AtomicOp::CompareSwap => self.lowering.extract_member(old, &[0]),
            _ => Ok(old),
        }
    }

    pub(super) fn atomic_store(&mut self, instruction: &mut Instruction) -> Result<()> {
        let (pointer, scope, semantics) = self.atomic_place(instruction)?;
        let value =
            if instruction.opcode == Opcode::AtomicStore { self.next(instruction)? } else { self.splat(FLAG, 0) };
        self.access(AtomicOp::Store, value.ty, pointer, (scope, semantics), &[value]).map(drop)
    }

    fn atomic_place(&mut self, instruction: &mut Instruction) -> Result<(Operand, Scope, MemorySemantics)> {
        Ok((self.next(instruction)?, self.scope(instruction)?, self.semantics(instruction)?))
    }

    fn access(
        &mut self,
        op: AtomicOp,
        ty: TypeId,
        pointer: Operand,
        (scope, semantics): (Scope, MemorySemantics),
        operands: &[Operand],
    ) -> Result<Operand> {
        let ordering = match (op, ordering(semantics)) {
            (AtomicOp::Load, Ordering::AcqRel) => Ordering::Acquire,
            (AtomicOp::Store, Ordering::AcqRel) => Ordering::Release,
            (AtomicOp::Load, Ordering::Release) | (AtomicOp::Store, Ordering::Acquire) => Ordering::Relaxed,
            (_, ordering) => ordering,
        };
        // Producers give OpenCL 1's atomics the scope of a workgroup, although those hold across the device.
        let is_shared = self.lowering.types.bits(pointer.ty) < 64;
        let scope = if self.outline.is_shader || is_shared { scope } else { scope.max(Scope::Device) };
        let flags = if semantics.contains(MemorySemantics::VOLATILE) { Flags::VOLATILE } else { Flags::empty() };
        self.lowering.atomic(Atomic { op, ordering, scope }, ty, pointer, operands, None, flags)
    }

    pub(super) fn barrier(&mut self, instruction: &mut Instruction) -> Result<()> {
        let waits =
            (instruction.opcode != Opcode::MemoryBarrier).then(|| self.execution_scope(instruction)).transpose()?;
        let (scope, semantics) = match instruction.opcode {
            Opcode::GroupWaitEvents => (Some(Scope::Workgroup), MemorySemantics::ACQUIRE_RELEASE),
            _ => (self.scope_beyond_invocation(instruction)?, self.semantics(instruction)?),
        };
        let (is_own, scope) = (scope.is_none(), scope.unwrap_or(Scope::Wave));
        let other_memory = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        let is_only_shared =
            semantics.contains(MemorySemantics::WORKGROUP_MEMORY) && !semantics.intersects(other_memory);
        let scope = if is_only_shared { scope.min(Scope::Workgroup) } else { scope };
        // Older producers leave out the ordering that they mean, so every barrier has one.
        match (waits, ordering(semantics)) {
            (Some(Scope::Workgroup), _) => self.lowering.ordered_barrier(scope.max(Scope::Workgroup)),
            (Some(_), _) => self.lowering.wave_barrier(scope),
            (None, _) if is_own => self.lowering.own_fence(),
            (None, Ordering::Relaxed) => self.lowering.fence(Ordering::AcqRel, scope),
            (None, ordering) => self.lowering.fence(ordering, scope),
        }
        Ok(())
    }

    /// `Wave` or `Workgroup`.
    pub(super) fn execution_scope(&mut self, instruction: &mut Instruction) -> Result<Scope> {
        match self.scope(instruction)? {
            scope @ (Scope::Wave | Scope::Workgroup) => Ok(scope),
            _ => Err(self.unsupported("an execution scope wider than the workgroup")),
        }
    }

    fn scope(&mut self, instruction: &mut Instruction) -> Result<Scope> {
        Ok(self.scope_beyond_invocation(instruction)?.unwrap_or(Scope::Wave))
    }

    fn scope_beyond_invocation(&mut self, instruction: &mut Instruction) -> Result<Option<Scope>> {
        let scope = self.next(instruction)?;
        let number =
            self.lowering.constant_of(scope).ok_or_else(|| self.unsupported("a scope that is not constant"))?;
        match number.try_into().ok().and_then(SourceScope::from_u32) {
            Some(SourceScope::Invocation) => Ok(None),
            Some(SourceScope::Subgroup) => Ok(Some(Scope::Wave)),
            Some(SourceScope::Workgroup) => Ok(Some(Scope::Workgroup)),
            Some(SourceScope::Device | SourceScope::QueueFamily) => Ok(Some(Scope::Device)),
            Some(SourceScope::CrossDevice) => Ok(Some(Scope::System)),
            _ => Err(self.unsupported(format!("the scope {number}"))),
        }
    }

    /// Those that are known only at run time are taken as the strongest.
    fn semantics(&mut self, instruction: &mut Instruction) -> Result<MemorySemantics> {
        let semantics = self.next(instruction)?;
        let bits = self.lowering.constant_of(semantics);
        Ok(bits.map_or(MemorySemantics::SEQUENTIALLY_CONSISTENT, |bits| MemorySemantics::from_bits_retain(bits as u32)))
    }
}

fn ordering(semantics: MemorySemantics) -> Ordering {
    let has = |half| semantics.intersects(half | MemorySemantics::ACQUIRE_RELEASE);
    match (has(MemorySemantics::ACQUIRE), has(MemorySemantics::RELEASE)) {
        _ if semantics.contains(MemorySemantics::SEQUENTIALLY_CONSISTENT) => Ordering::SeqCst,
        (true, true) => Ordering::AcqRel,
        (true, false) => Ordering::Acquire,
        (false, true) => Ordering::Release,
        (false, false) => Ordering::Relaxed,
    }
}
