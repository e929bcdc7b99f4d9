//! The syntax of the instructions that address and access memory.

use wavesmith_ir::{Atomic, AtomicOp, Flags, Op, Ordering, Scope, Space};

use super::Reader;
use crate::error::{Error, Result};
use crate::lower::{Operand, TypeId};

impl Reader<'_> {
    pub(super) fn allocate(&mut self) -> Result<Operand> {
        let pos = self.lowering.pos;
        let ty = self.ty()?;
        let count = if self.has_next_operand() { Some(self.next_operand()?) } else { None };
        let (mut align, mut space) = (self.plain_alignment(), Space::Generic);
        while self.scanner.eat(b',') {
            if self.scanner.eat_keyword(b"align") {
                align = Some(self.alignment()?);
            } else if self.scanner.eat_keyword(b"addrspace") {
                space = self.address_space(pos)?;
            } else {
                self.attachment(&mut Default::default())?;
            }
        }
        if !matches!(space, Space::Private | Space::Generic) {
            return Err(Error::invalid(pos, "an `alloca` must be in address space 0 or 5"));
        }
        let slot = self.lowering.allocate(ty, count, align)?;
        Ok(self.lowering.pointer_as(slot, self.pointer_type(space)))
    }

    #[inline]
    pub(super) fn address_flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        loop {
            if self.scanner.eat_keyword(b"inbounds") || self.scanner.eat_keyword(b"nusw") {
                flags |= Flags::NSW;
            } else if self.scanner.eat_keyword(b"nuw") {
                flags |= Flags::NUW;
            } else {
                return flags;
            }
        }
    }

    pub(super) fn address(&mut self, flags: Flags) -> Result<Operand> {
        let (element, base) = (self.ty()?, self.next_operand()?);
        let mut address = self.lowering.begin_address(base, element, flags)?;
        while self.has_next_operand() {
            let index = self.next_operand()?;
            self.lowering.index_address(&mut address, index)?;
        }
        Ok(self.lowering.finish_address(address))
    }

    #[inline]
    pub(super) fn load(&mut self) -> Result<Operand> {
        let (is_atomic, flags) = (self.scanner.eat_keyword(b"atomic"), self.volatility());
        let (ty, pointer) = (self.value_type()?, self.next_operand()?);
        if is_atomic {
            return self.atomic(AtomicOp::Load, ty, pointer, &[], flags);
        }
        let trailer = self.trailer()?;
        self.lowering.load(ty, pointer, trailer.align, flags | trailer.flags)
    }

    #[inline]
    pub(super) fn store(&mut self) -> Result<Operand> {
        let (is_atomic, flags) = (self.scanner.eat_keyword(b"atomic"), self.volatility());
        let (value, pointer) = (self.typed_operand()?, self.next_operand()?);
        if is_atomic {
            return self.atomic(AtomicOp::Store, value.ty, pointer, &[value], flags);
        }
        let trailer = self.trailer()?;
        self.lowering.store(value, pointer, trailer.align, flags).map(|()| Operand::VOID)
    }

    pub(super) fn read_modify_write(&mut self) -> Result<Operand> {
        let flags = self.volatility();
        let negates = self.scanner.peek_word() == b"fsub";
        let op = self.scanner.choice(atomic_op).ok_or_else(|| self.scanner.unsupported("the atomic operation"))?;
        let (pointer, mut value) = (self.typed_operand()?, self.next_operand()?);
        if negates {
            value = self.lowering.float_op(Op::FNeg, Flags::empty(), [value])?;
        }
        self.atomic(op, value.ty, pointer, &[value], flags)
    }

    pub(super) fn compare_swap(&mut self) -> Result<Operand> {
        self.scanner.eat_keyword(b"weak");
        let flags = self.volatility();
        let (pointer, expected, new) = (self.typed_operand()?, self.next_operand()?, self.next_operand()?);
        self.atomic(AtomicOp::CompareSwap, expected.ty, pointer, &[expected, new], flags)
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        let (scope, ordering) = (self.scope()?, self.ordering()?);
        self.lowering.fence(ordering, scope);
        Ok(())
    }

    /// Reads what follows an atomic instruction's operands.
    fn atomic(
        &mut self,
        op: AtomicOp,
        ty: TypeId,
        pointer: Operand,
        operands: &[Operand],
        flags: Flags,
    ) -> Result<Operand> {
        let (scope, mut ordering) = (self.scope()?, self.ordering()?);
        if op == AtomicOp::CompareSwap {
            // One ordering must serve for success and for failure.
            ordering = match (ordering, self.ordering()?) {
                (_, Ordering::SeqCst) => Ordering::SeqCst,
                (Ordering::Relaxed, Ordering::Acquire) => Ordering::Acquire,
                (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
                (success, _) => success,
            };
        }
        let align = self.trailer()?.align;
        self.lowering.atomic(Atomic { op, ordering, scope }, ty, pointer, operands, align, flags)
    }

    #[inline]
    fn volatility(&mut self) -> Flags {
        if self.scanner.eat_keyword(b"volatile") { Flags::VOLATILE } else { Flags::empty() }
    }

    /// Scopes that the IR lacks become the next wider one, and those of one address space order all.
    fn scope(&mut self) -> Result<Scope> {
        if !self.scanner.eat_keyword(b"syncscope") {
            return Ok(Scope::System);
        }
        self.scanner.expect(b'(')?;
        let start = self.scanner;
        let name = self.scanner.string()?;
        self.scanner.expect(b')')?;
        match name.strip_suffix(b"-one-as").unwrap_or(name) {
            b"singlethread" | b"wavefront" => Ok(Scope::Wave),
            b"workgroup" | b"block" => Ok(Scope::Workgroup),
            b"cluster" | b"agent" | b"device" => Ok(Scope::Device),
            b"one-as" | b"" => Ok(Scope::System),
            _ => Err(start.unsupported("the scope")),
        }
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let ordering = self.scanner.choice(|word| match word {
            b"unordered" | b"monotonic" => Some(Ordering::Relaxed),
            b"acquire" => Some(Ordering::Acquire),
            b"release" => Some(Ordering::Release),
            b"acq_rel" => Some(Ordering::AcqRel),
            b"seq_cst" => Some(Ordering::SeqCst),
            _ => None,
        });
        ordering.ok_or_else(|| self.scanner.expected("a memory ordering"))
    }
}

fn atomic_op(word: &[u8]) -> Option<AtomicOp> {
    Some(match word {
        b"xchg" => AtomicOp::Swap,
        b"add" => AtomicOp::Add,
        b"sub" => AtomicOp::Sub,
        b"and" => AtomicOp::And,
        b"or" => AtomicOp::Or,
        b"xor" => AtomicOp::Xor,
        b"umin" => AtomicOp::UMin,
        b"umax" => AtomicOp::UMax,
        b"min" => AtomicOp::SMin,
        b"max" => AtomicOp::SMax,
        b"uinc_wrap" => AtomicOp::Inc,
        b"udec_wrap" => AtomicOp::Dec,
        b"fadd" | b"fsub" => AtomicOp::FAdd,
        b"fmin" => AtomicOp::FMin,
        b"fmax" => AtomicOp::FMax,
        _ => return None,
    })
}
