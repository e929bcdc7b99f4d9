//! The syntax of the instructions that address and access memory.

use wavesmith_ir::{AtomicOp, Flags, Ordering, Pos, Scope, Space};

use super::Reader;
use crate::error::Result;
use crate::llvm::instructions::{Access, scope_named};
use crate::lower::Operand;

impl<'a> Reader<'a> {
    pub(super) fn allocate(&mut self) -> Result<Operand> {
        let pos = self.unit.lowering.pos;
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
        self.unit.allocate(ty, count, align, space)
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
        let mut address = self.unit.lowering.begin_address(base, element, flags)?;
        while self.has_next_operand() {
            let index = self.next_operand()?;
            self.unit.lowering.index_address(&mut address, index)?;
        }
        Ok(self.unit.lowering.finish_address(address))
    }

    #[inline]
    pub(super) fn load(&mut self) -> Result<Operand> {
        let (is_atomic, flags) = (self.scanner.eat_keyword(b"atomic"), self.volatility());
        let (ty, pointer) = (self.value_type()?, self.next_operand()?);
        if is_atomic {
            let access = self.access(flags)?;
            return self.unit.atomic(AtomicOp::Load, ty, pointer, &[], access);
        }
        let trailer = self.trailer()?;
        self.unit.lowering.load(ty, pointer, trailer.align, flags | trailer.attachments.flags)
    }

    #[inline]
    pub(super) fn store(&mut self) -> Result<Operand> {
        let (is_atomic, flags) = (self.scanner.eat_keyword(b"atomic"), self.volatility());
        let (value, pointer) = (self.typed_operand()?, self.next_operand()?);
        if is_atomic {
            let access = self.access(flags)?;
            return self.unit.atomic(AtomicOp::Store, value.ty, pointer, &[value], access);
        }
        let trailer = self.trailer()?;
        self.unit.lowering.store(value, pointer, trailer.align, flags).map(|()| Operand::VOID)
    }

    pub(super) fn read_modify_write(&mut self) -> Result<Operand> {
        let flags = self.volatility();
        let (pos, name) = (self.scanner.pos(), self.scanner.word());
        let operands = [self.typed_operand()?, self.next_operand()?];
        let access = self.access(flags)?;
        self.unit.update(name, pos, operands, access)
    }

    pub(super) fn compare_swap(&mut self) -> Result<Operand> {
        self.scanner.eat_keyword(b"weak");
        let flags = self.volatility();
        let operands = [self.typed_operand()?, self.next_operand()?, self.next_operand()?];
        let (scope, ordering, on_failure) = (self.scope()?, self.ordering()?, self.ordering()?);
        let align = self.trailer()?.align;
        self.unit.compare_swap(operands, Access { ordering, scope, align, flags }, on_failure)
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        let ((scope, pos), ordering) = (self.scope_name()?, self.ordering()?);
        self.unit.fence(ordering, scope, pos)
    }

    /// Reads what follows an atomic instruction's operands.
    fn access(&mut self, flags: Flags) -> Result<Access> {
        let (scope, ordering, trailer) = (self.scope()?, self.ordering()?, self.trailer()?);
        Ok(Access { scope, ordering, align: trailer.align, flags: flags | trailer.attachments.update_flags })
    }

    #[inline]
    fn volatility(&mut self) -> Flags {
        if self.scanner.eat_keyword(b"volatile") { Flags::VOLATILE } else { Flags::empty() }
    }

    fn scope(&mut self) -> Result<Scope> {
        self.scope_name().and_then(|(name, pos)| scope_named(name, pos))
    }

    fn scope_name(&mut self) -> Result<(&'a [u8], Pos)> {
        if !self.scanner.eat_keyword(b"syncscope") {
            return Ok((b"", self.scanner.pos()));
        }
        self.scanner.expect(b'(')?;
        let (pos, name) = (self.scanner.pos(), self.scanner.string()?);
        self.scanner.expect(b')')?;
        Ok((name, pos))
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
