//! The syntax of the instructions that end a block.

use smallvec::SmallVec;
use wavesmith_ir::Block;

use super::Reader;
use crate::error::{Error, Result};
use crate::llvm::metadata::Metadata;
use crate::lower::{Operand, TypeId};

impl Reader<'_> {
    pub(super) fn branch(&mut self) -> Result<()> {
        if self.scanner.eat_keyword(b"label") {
            let target = self.block()?;
            self.loop_trailer()?;
            self.unit.lowering.jump(target);
            return Ok(());
        }
        let condition = self.typed_operand()?;
        let targets = [self.next_target()?, self.next_target()?];
        self.loop_trailer()?;
        self.unit.lowering.branch(condition, targets)
    }

    pub(super) fn switch(&mut self) -> Result<()> {
        let (selector, default) = (self.typed_operand()?, self.next_target()?);
        let mut cases = SmallVec::<[(u64, Block); 8]>::new();
        self.scanner.expect(b'[')?;
        if self.unit.lowering.is_too_wide_to_search(selector) {
            while !self.scanner.eat(b']') {
                let (case, target) = (self.typed_operand()?, self.next_target()?);
                self.unit.lowering.wide_case(selector, case, target)?;
            }
            self.unit.lowering.jump(default);
            return Ok(());
        }
        while !self.scanner.eat(b']') {
            let pos = self.scanner.pos();
            let ty = self.value_type()?;
            self.unit.lowering.check_type(ty, selector.ty)?;
            let bits = match self.unit.lowering.odd_width(ty) {
                Some(width @ ..64) => Some(self.long_integer(width)? as u64 & !(u64::MAX << width)),
                _ => ty.scalar().map_or(Ok(None), |scalar| self.literal(scalar))?,
            };
            let bits = bits.ok_or_else(|| Error::invalid(pos, "a case must be a constant integer"))?;
            cases.push((bits, self.next_target()?));
        }
        self.unit.lowering.switch(selector, default, &mut cases)
    }

    pub(super) fn ret(&mut self, result: TypeId) -> Result<()> {
        let ty = self.result_type()?;
        self.unit.lowering.check_type(ty, result)?;
        let value = if ty == TypeId::VOID { Operand::VOID } else { self.operand(ty)? };
        self.unit.lowering.ret(value);
        Ok(())
    }

    #[inline]
    fn next_target(&mut self) -> Result<Block> {
        self.scanner.expect(b',')?;
        self.scanner.expect_keyword(b"label")?;
        self.block()
    }

    #[inline]
    fn loop_trailer(&mut self) -> Result<()> {
        if self.scanner.peek() == b','
            && let attachments = self.trailer()?.attachments
            && let Some(hint) = self.nodes().unroll_hint(attachments)?
        {
            self.unit.lowering.hint_loop(hint);
        }
        Ok(())
    }
}
