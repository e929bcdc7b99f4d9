//! A function's parameters, and the order in which its blocks are read.

use wavesmith_ir::{Block, Pos};

use super::Reader;
use super::attributes::{FUNCTION, Group};
use super::codes::inst;
use super::outline::{Symbol, SymbolKind};
use super::types::FunctionType;
use super::values::Local;
use crate::error::{Error, Result};
use crate::llvm::unit::{Job, Role, utf8_name};
use crate::lower::{ParameterAttributes, TypeId};

/// Where a block starts.
#[derive(Clone, Copy)]
struct Start {
    instruction: usize,
    value: u64,
}

impl Reader<'_, '_> {
    pub(super) fn function(&mut self, job: Job, symbol: &Symbol, pos: Pos, bytes: &[u8]) -> Result<()> {
        let SymbolKind::Function { attributes, has_extra_code, .. } = symbol.kind else {
            return Err(self.damaged("a variable has a body"));
        };
        let (pos, instructions) = (self.only_pos.unwrap_or(pos), self.body.instructions.list.len());
        let name = utf8_name(self.outline.name(symbol).to_vec(), pos)?;
        let constants = self.body.tables.constants.list.len();
        self.unit.begin_function(job, &name, pos, instructions + instructions / 4 + 8);
        let FunctionType { is_variadic, result, parameters } = self.function_type(symbol.ty)?;
        if is_variadic {
            return Err(Error::unsupported(pos, "a variable number of arguments"));
        }
        if !(1..=instructions as u64).contains(&self.body.block_count) {
            return Err(self.damaged("a function has the wrong number of blocks"));
        }
        // Many functions may share a long list of parameters that hold no scalars.
        self.visit_constants(parameters.len())?;
        self.known.locals.clear();
        self.known.locals.resize(parameters.len() + constants + instructions, Local::Unknown);
        self.known.targets.clear();
        self.known.blocks.clear();
        self.known.blocks.resize(self.body.block_count as usize, Block::NONE);
        self.known.blocks[0] = Block::ENTRY;

        let (result, is_kernel) = (self.result_type(result)?, job.role == Role::Kernel);
        let names = if is_kernel { self.body.parameter_names(self.outline, bytes, parameters.len())? } else { vec![] };
        self.parameters(parameters, attributes, names)?;
        self.scope.first_local_constant = self.next_value;
        self.next_value += constants as u64;
        if is_kernel && has_extra_code {
            return Err(Error::unsupported(pos, "a kernel with `prefix` or `prologue` data"));
        } else if is_kernel {
            self.kernel_properties(attributes, parameters.len())?;
        }
        if self.unit.environment.is_some() || self.lacks_an_operand_type() {
            self.reachable_blocks(result)?;
        } else {
            self.all_blocks(result)?;
        }
        self.unit.finish_function(job, name, result)
    }

    fn parameters(&mut self, types: &[u64], attributes: u64, names: Vec<Vec<u8>>) -> Result<()> {
        // A list is in the order of its subjects.
        let groups = self.outline.attributes.list(attributes, types.len());
        let mut groups = groups.filter(|group| !matches!(group.subject, 0 | FUNCTION)).peekable();
        let mut names = names.into_iter();
        for (subject, &number) in (1..).zip(types) {
            let group = groups.next_if(|group| group.subject == subject);
            let attributes = group.map(|group| self.parameter_attributes(group, number)).transpose()?;
            let mut attributes = attributes.unwrap_or_default();
            if self.unit.kernel.is_some() && self.unit.has_typed_pointers && attributes.align.is_none() {
                let pointee = self.pointee(number);
                attributes.align = self.unit.implied_alignment(pointee);
            }
            let (ty, name) = (self.value_type(number)?, utf8_name(names.next().unwrap_or_default(), self.pos())?);
            let widened = if ty == TypeId::GENERIC { self.widened_space(number) } else { None };
            let value = self.unit.parameter(ty, widened, attributes, name)?;
            self.define(value)?;
        }
        Ok(())
    }

    fn parameter_attributes(&mut self, group: &Group, ty: u64) -> Result<ParameterAttributes> {
        group.check(self.pos())?;
        let by_value = group.by_value.map(|own| match own {
            Some(own) => self.ty(own),
            None => self.pointee(ty),
        });
        let by_reference = group.by_reference.map(|own| self.ty(own)).transpose()?;
        let Group { align, stack_align, no_alias, .. } = *group;
        Ok(ParameterAttributes { align, stack_align, no_alias, by_reference, by_value: by_value.transpose()? })
    }

    fn kernel_properties(&mut self, list: u64, parameters: usize) -> Result<()> {
        let (attributes, pos) = (&self.outline.attributes, self.pos());
        if let Some(group) = attributes.list(list, parameters).find(|group| group.subject == FUNCTION) {
            group.check(pos)?;
            attributes.strings(group).try_for_each(|(key, value)| self.unit.kernel_attribute(key, value, pos))?;
        }
        self.body
            .own_attachments()
            .try_for_each(|(kind, node)| self.unit.kernel_attachment(kind, &self.scope, node, pos))
    }

    /// Reads the blocks in the order of the file.
    fn all_blocks(&mut self, result: TypeId) -> Result<()> {
        let mut next = 0;
        for number in 0..self.body.block_count {
            next = self.read_block(number, next, result)?;
        }
        if self.awaited > 0 || next < self.body.instructions.list.len() {
            return Err(self.damaged("a function is incomplete"));
        }
        Ok(())
    }

    /// Reads each block after one that goes to it, so that only phis use values before their definitions. What a
    /// library's settings rule out is never read: it may be meant for other processors.
    fn reachable_blocks(&mut self, result: TypeId) -> Result<()> {
        let (mut starts, mut waiting) = (self.block_starts()?, vec![0]);
        while let Some(number) = waiting.pop() {
            let Some(start) = starts.get_mut(number as usize).and_then(Option::take) else { continue };
            self.next_value = start.value;
            self.known.targets.clear();
            self.read_block(number, start.instruction, result)?;
            waiting.extend(self.known.targets.iter().rev());
        }
        Ok(())
    }

    /// Gives the index of the instruction after the block.
    #[inline]
    fn read_block(&mut self, number: u64, mut index: usize, result: TypeId) -> Result<usize> {
        let records = &self.body.instructions;
        let mut is_open = number == 0;
        while !is_open || self.unit.lowering.is_open() {
            let record = records.list.get(index).ok_or_else(|| self.damaged("a block never ends"))?;
            let pos = self.only_pos.unwrap_or(Pos(record.note));
            self.unit.lowering.pos = pos;
            if !std::mem::replace(&mut is_open, true) {
                let block = self.block(number)?;
                self.unit.lowering.open(block);
            }
            let value = self.instruction(record.code, records.fields(record, pos), index, result)?;
            if value.ty != TypeId::VOID {
                self.define(value)?;
            }
            self.unit.lowering.check_size()?;
            index += 1;
        }
        Ok(index)
    }

    fn block_starts(&self) -> Result<Vec<Option<Start>>> {
        let (records, mut value) = (&self.body.instructions, self.next_value);
        let mut starts = vec![Some(Start { instruction: 0, value })];
        for (index, record) in records.list.iter().enumerate() {
            match record.code {
                inst::RETURN | inst::BRANCH | inst::SWITCH | inst::UNREACHABLE => {
                    starts.push(Some(Start { instruction: index + 1, value }));
                }
                inst::STORE | inst::ATOMIC_STORE | inst::FENCE => {}
                inst::CALL if self.is_void(self.call_head(&mut records.fields(record, self.pos()))?.ty.result)? => {}
                _ => value += 1,
            }
        }
        Ok(starts)
    }

    /// Whether an `atomicrmw` from before LLVM 13 has an operand that is defined further on, and so has no type.
    fn lacks_an_operand_type(&self) -> bool {
        let records = &self.body.instructions;
        let updates = records.list.iter().filter(|record| record.code == inst::OLD_UPDATE);
        updates.flat_map(|record| records.fields(record, self.pos()).rest.iter().take(2)).any(|&back| back as i32 <= 0)
    }
}
