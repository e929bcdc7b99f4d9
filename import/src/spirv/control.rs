//! Labels, branches and phis.

use rspirv::spirv::{LoopControl, Op as Opcode};
use wavesmith_ir::{Block, Pos, Terminator, UnrollHint};

use super::Reader;
use super::ids::{Id, Meaning};
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{Operand, TypeId};

/// An entry of a phi whose value is defined further on.
pub struct LateEntry {
    pos: Pos,
    block: Block,
    phi: Operand,
    from: Block,
    value: Id,
}

impl Reader<'_> {
    pub(super) fn begin_block(&mut self, label: Id) -> Result<()> {
        self.block(label)?;
        let Meaning::AwaitedLabel(block) = self.ids.meaning(label) else {
            return Err(self.invalid(format!("the label %{label} is defined twice")));
        };
        self.ids.settle(label, Meaning::Label(block));
        self.body.awaited_labels -= 1;
        self.lowering.open(block);
        Ok(())
    }

    #[inline]
    fn block(&mut self, label: Id) -> Result<Block> {
        if let Meaning::Label(block) | Meaning::AwaitedLabel(block) = self.ids.meaning(label) {
            return Ok(block);
        }
        let block = self.lowering.new_block();
        self.body.awaited_labels += 1;
        self.ids.define(label, Meaning::AwaitedLabel(block), self.lowering.pos).map(|()| block)
    }

    /// Refuses any instruction that isn't for control flow.
    pub(super) fn control(&mut self, instruction: &mut Instruction, result: TypeId) -> Result<()> {
        match instruction.opcode {
            Opcode::Branch => {
                let target = self.block(instruction.word()?)?;
                self.lowering.jump(target);
            }
            Opcode::BranchConditional => {
                let (condition, [yes, no]) = (self.next(instruction)?, instruction.words()?);
                let targets = [self.block(yes)?, self.block(no)?];
                self.lowering.branch(condition, targets)?;
            }
            Opcode::Switch => {
                let (selector, default) = (self.next(instruction)?, self.block(instruction.word()?)?);
                let (bits, mut cases) = (self.lowering.types.bits(selector.ty), Vec::new());
                while instruction.remaining() > 0 {
                    cases.push((instruction.literal(bits)?, self.block(instruction.word()?)?));
                }
                self.lowering.switch(selector, default, &mut cases)?;
            }
            Opcode::Return | Opcode::ReturnValue => {
                let value = if instruction.opcode == Opcode::Return { Operand::VOID } else { self.next(instruction)? };
                self.lowering.check_type(value.ty, result)?;
                self.lowering.ret(value);
            }
            Opcode::Unreachable => self.lowering.terminate(Terminator::Unreachable),
            Opcode::LoopMerge => {
                let [merge, _, control] = instruction.words()?;
                let (merge, control) = (self.block(merge)?, LoopControl::from_bits_retain(control));
                self.body.loops.push((self.lowering.source_block(), merge));
                if control.contains(LoopControl::DONT_UNROLL) {
                    self.lowering.hint_header(UnrollHint::Never);
                } else if control.intersects(LoopControl::UNROLL | LoopControl::PARTIAL_COUNT) {
                    self.lowering.hint_header(UnrollHint::Unroll);
                }
            }
            _ => return Err(instruction.unsupported()),
        }
        Ok(())
    }

    pub(super) fn phi(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        let (phi, block) = (self.lowering.phi(ty)?, self.lowering.source_block());
        while instruction.remaining() > 0 {
            let [value, from] = instruction.words()?;
            let entry = LateEntry { pos: instruction.pos, block, phi, from: self.block(from)?, value };
            match self.ids.meaning(value) {
                Meaning::Unread if self.ids.get(value).definition == Pos(0) => self.body.late_entries.push(entry),
                _ => self.add_entry(&entry)?,
            }
        }
        Ok(phi)
    }

    /// Call when no block is open.
    pub(super) fn add_late_entries(&mut self) -> Result<()> {
        for entry in std::mem::take(&mut self.body.late_entries) {
            self.lowering.pos = entry.pos;
            if let Meaning::Input(_) = self.ids.meaning(entry.value) {
                // It is built in a block, and then moved to the entry.
                let spare = self.lowering.new_block();
                self.lowering.open(spare);
                self.value(entry.value)?;
                self.lowering.terminate(Terminator::Unreachable);
            }
            self.add_entry(&entry)?;
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: &LateEntry) -> Result<()> {
        let value = self.value(entry.value)?;
        self.lowering.check_type(value.ty, entry.phi.ty)?;
        self.lowering.add_incoming_to(entry.block, entry.phi, entry.from, value);
        self.lowering.check_size()
    }
}
