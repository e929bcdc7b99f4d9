//! The bytes of `.text`.

use std::ops::Range;

use wavesmith_isa::{Format, Inst, Opcode, Operand, Program, Target, encode};

use crate::KernelError;

pub(crate) const KERNEL_ALIGN: usize = 256;
const NOP: u32 = 0xbf80_0000;

pub(crate) struct Code {
    pub bytes: Vec<u8>,
    pub kernels: Vec<Range<usize>>,
    /// Each `DataDistance`, by the start of its instruction.
    data_uses: Vec<DataUse>,
}

struct DataUse {
    offset: usize,
    index: usize,
    high: bool,
}

impl Code {
    pub fn with_room_for(programs: &[Program]) -> Self {
        let blocks = programs.iter().flat_map(|program| &program.blocks);
        let room = 8 * blocks.map(|block| block.insts.len()).sum::<usize>() + KERNEL_ALIGN * programs.len();
        Self { bytes: Vec::with_capacity(room), kernels: Vec::new(), data_uses: Vec::new() }
    }

    pub fn append(&mut self, program: &Program, data_count: usize, target: &Target) -> Result<(), KernelError> {
        while !self.bytes.len().is_multiple_of(KERNEL_ALIGN) {
            self.bytes.extend(NOP.to_le_bytes());
        }
        let start = self.bytes.len();
        let mut block_offsets = Vec::with_capacity(program.blocks.len());
        let mut references = Vec::with_capacity(program.blocks.len());
        for block in &program.blocks {
            block_offsets.push(self.bytes.len());
            for inst in &block.insts {
                if let Some(operand) = reference(inst) {
                    references.push((self.bytes.len(), inst, operand));
                }
                encode(inst, target, &mut self.bytes)
                    .map_err(|reason| KernelError::Instruction { inst: inst.to_string(), reason })?;
            }
        }
        self.kernels.push(start..self.bytes.len());
        references.into_iter().try_for_each(|(offset, inst, operand)| {
            let resolved = self.resolve(offset, inst, operand, &block_offsets, data_count);
            resolved.ok_or_else(|| KernelError::Reference { inst: inst.to_string() })
        })
    }

    fn resolve(
        &mut self,
        offset: usize,
        inst: &Inst,
        operand: Operand,
        blocks: &[usize],
        data_count: usize,
    ) -> Option<()> {
        let high = inst.opcode == Opcode::S_ADDC_U32;
        let is_add = (high || inst.opcode == Opcode::S_ADD_U32) && inst.srcs[1] == operand;
        match operand {
            Operand::Block(block) if inst.opcode.info().format == Format::Sopp => {
                let words = (*blocks.get(block as usize)? as i64 - (offset as i64 + 4)) / 4;
                self.bytes[offset..][..2].copy_from_slice(&i16::try_from(words).ok()?.to_le_bytes());
            }
            Operand::Block(block) if is_add => self.write_distance(offset, high, *blocks.get(block as usize)? as i64),
            Operand::DataDistance { index, high: half } if is_add && half == high && (index as usize) < data_count => {
                self.data_uses.push(DataUse { offset, index: index as usize, high });
            }
            _ => return None,
        }
        Some(())
    }

    /// `place` gives a variable's address, counted from the start of the code.
    pub fn resolve_data(&mut self, place: impl Fn(usize) -> i64) {
        for data_use in std::mem::take(&mut self.data_uses) {
            self.write_distance(data_use.offset, data_use.high, place(data_use.index));
        }
    }

    /// Fills in the literal of an addition after `s_getpc_b64`. The low half comes first, and takes 8 bytes.
    fn write_distance(&mut self, offset: usize, high: bool, destination: i64) {
        let distance = destination - offset as i64;
        let half = if high { (distance + 8) >> 32 } else { distance };
        self.bytes[offset + 4..][..4].copy_from_slice(&(half as u32).to_le_bytes());
    }
}

/// The operand, if any, whose value depends on where things land.
#[inline]
pub(crate) fn reference(inst: &Inst) -> Option<Operand> {
    inst.srcs[..3].iter().copied().find(|source| matches!(source, Operand::Block(_) | Operand::DataDistance { .. }))
}
