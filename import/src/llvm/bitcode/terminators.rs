//! The records of the instructions that end a block.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Emit};

use super::Reader;
use super::folding::known_value;
use super::stream::Fields;
use crate::error::{Error, Result};
use crate::llvm::metadata::Metadata;
use crate::lower::{Operand, TypeId};

impl Reader<'_, '_> {
    pub(super) fn branch(&mut self, fields: &mut Fields, index: usize) -> Result<()> {
        if let Some(hint) = self.scope.unroll_hint(self.body.attachments(index))? {
            self.unit.lowering.hint_loop(hint);
        }
        let first = fields.next()?;
        if fields.rest.is_empty() {
            return self.jump(first);
        }
        let (second, condition) = (fields.next()?, self.operand(fields, TypeId::BOOL)?);
        if let Some(holds) = self.settled(condition) {
            return self.jump(if holds != 0 { first } else { second });
        }
        let targets = [self.target(first)?, self.target(second)?];
        self.unit.lowering.branch(condition, targets)
    }

    pub(super) fn switch(&mut self, fields: &mut Fields) -> Result<()> {
        let ty = self.value_type(fields.next()?)?;
        let (selector, default) = (self.operand(fields, ty)?, fields.next()?);
        if self.unit.lowering.is_too_wide_to_search(selector) {
            let default = self.target(default)?;
            for &[case, target] in fields.rest.as_chunks().0 {
                let (case, target) = (self.constant(case)?, self.target(target)?);
                self.unit.lowering.wide_case(selector, case, target)?;
            }
            self.unit.lowering.jump(default);
            return Ok(());
        }
        let cases = fields.rest.as_chunks().0.iter().map(|&[value, target]| Ok((self.case(value, ty)?, target)));
        let cases = cases.collect::<Result<SmallVec<[(u64, u64); 8]>>>()?;
        if let Some(bits) = self.settled(selector) {
            return self.jump(cases.iter().find(|case| case.0 == bits).map_or(default, |case| case.1));
        }
        let default = self.target(default)?;
        let cases = cases.into_iter().map(|(bits, target)| Ok((bits, self.target(target)?)));
        let mut cases = cases.collect::<Result<SmallVec<[(u64, Block); 8]>>>()?;
        self.unit.lowering.switch(selector, default, &mut cases)
    }

    pub(super) fn ret(&mut self, fields: &mut Fields, result: TypeId) -> Result<()> {
        let value = if fields.rest.is_empty() { Operand::VOID } else { self.typed_operand(fields)? };
        self.unit.lowering.check_type(value.ty, result)?;
        self.unit.lowering.ret(value);
        Ok(())
    }

    fn case(&self, id: u64, ty: TypeId) -> Result<u64> {
        let unused = 64_u32.checked_sub(self.unit.lowering.types.bits(ty)).filter(|&unused| unused < 64);
        let bits = self.scope.constant(id, self.pos()).and_then(|constant| constant.bits());
        let refusal = || Error::invalid(self.pos(), "a case must be a constant integer");
        bits.zip(unused).map(|(bits, unused)| bits << unused >> unused).ok_or_else(refusal)
    }

    fn jump(&mut self, number: u64) -> Result<()> {
        self.target(number).map(|target| self.unit.lowering.jump(target))
    }

    #[inline]
    fn target(&mut self, number: u64) -> Result<Block> {
        self.known.targets.push(number);
        self.block(number)
    }

    /// The value of a scalar in a library, if its settings decide it.
    #[inline]
    fn settled(&self, value: Operand) -> Option<u64> {
        let lowering = &self.unit.lowering;
        self.unit.environment.and(value.ty.scalar())?;
        known_value(lowering.function(), lowering.part(value, 0))
    }
}
