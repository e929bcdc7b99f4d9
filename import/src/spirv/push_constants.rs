//! Push constants. They are one argument, but for the buffer references among them, each of which is a buffer.

use std::ops::Range;

use rspirv::spirv::{Op as Opcode, StorageClass};
use wavesmith_ir::{Argument, ArgumentKind, Emit, Flags, Op, Space, Type};

use super::Reader;
use super::bindings::LARGEST_ALIGNMENT;
use super::ids::Id;
use crate::error::Result;
use crate::lower::{Operand, Shape, TypeId};

const BUFFER: Type = Type::Ptr(Space::Global);

impl Reader<'_> {
    /// Whether the push constants are put together in private memory. It reads no type, as theirs rest on the answer.
    pub(super) fn has_pushed_references(&self) -> Result<bool> {
        for &id in &self.outline.resources {
            let [ty, _, class] = self.definition(id)?.words()?;
            if class == StorageClass::PushConstant as u32 {
                let mut block = self.definition(self.definition(ty)?.words::<3>()?[2])?;
                if std::iter::from_fn(|| block.optional()).any(|member| self.is(member, Opcode::TypePointer)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Adds their arguments. The blocks of several entry points all start at the same byte.
    pub(super) fn collect_push_constants(&mut self, blocks: &[(Id, TypeId)]) -> Result<()> {
        if self.resources.has_references && blocks.len() > 1 {
            return Err(self.unsupported("a buffer reference in one of several blocks of push constants"));
        }
        let end = |block| self.members(block).map(|(_, bytes)| bytes.end).max().unwrap_or(0);
        let Some(largest) = blocks.iter().map(|&(_, block)| block).max_by_key(|&block| end(block)) else {
            return Ok(());
        };
        let (references, values): (Vec<_>, Vec<_>) = self.members(largest).partition(|&(is_buffer, _)| is_buffer);
        let (types, resources) = (&self.lowering.types, &mut self.resources);
        resources.indices.extend(blocks.iter().map(|&(id, _)| (id, resources.arguments.len())));
        for (_, bytes) in references {
            let kind = ArgumentKind::Buffer { no_alias: false };
            resources.arguments.push(Argument { name: format!("push_constants.{}", bytes.start), kind });
            resources.bindings.references.push(bytes.start);
        }
        resources.bindings.push_constants = values.into_iter().map(|(_, bytes)| bytes).collect();
        if let size @ 1.. = resources.bindings.push_constant_bytes() {
            let align = blocks.iter().map(|&(_, block)| types[block].align).fold(4, u32::max).min(LARGEST_ALIGNMENT);
            let kind = ArgumentKind::Bytes { size, align };
            resources.arguments.push(Argument { name: "push_constants".to_owned(), kind });
        }
        Ok(())
    }

    /// Whether each is a buffer reference, and where it lies.
    fn members(&self, block: TypeId) -> impl Iterator<Item = (bool, Range<u32>)> {
        let types = &self.lowering.types;
        let is_struct = matches!(types[block].shape, Shape::Struct { .. });
        let members = (0..).map_while(move |index| types.member(block, index).filter(|_| is_struct));
        members.map(|member| (member.ty == TypeId::of(BUFFER), member.offset..member.offset + types[member.ty].size))
    }

    /// In a kernel: a private copy of the block, from the arguments that start at `first`.
    pub(super) fn join_push_constants(&mut self, variable: Id, first: usize) -> Result<Operand> {
        let block = self.pointee(self.definition(variable)?.word()?)?.memory;
        let layout = self.lowering.types[block];
        self.lowering.types.check_value(block, self.lowering.pos)?;
        let copy = self.lowering.slot(layout.size, layout.align);
        let (mut next_buffer, values) = (first, first + self.resources.bindings.references.len());
        for index in 0..self.members(block).count() as u64 {
            let member = self.lowering.member(block, index)?;
            let within = |this: &mut Self, base: Operand| {
                this.lowering.map(base.ty, [base], |out, [base]| out.apply_int(Op::PtrAdd, base, member.offset.into()))
            };
            let align = Some(1 << (member.offset | layout.align.min(LARGEST_ALIGNMENT)).trailing_zeros());
            let value = if member.ty == TypeId::of(BUFFER) {
                next_buffer += 1;
                self.argument(next_buffer - 1)?
            } else {
                let place = self.argument(values).map(|bytes| within(self, bytes))?;
                self.lowering.load(member.ty, place, align, Flags::empty())?
            };
            let place = within(self, copy);
            self.lowering.store(value, place, align, Flags::empty())?;
        }
        Ok(copy)
    }
}
