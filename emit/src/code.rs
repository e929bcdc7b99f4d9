//! The bytes of `.text`.

use std::ops::Range;

use wavesmith_isa::{Dual, Features, Form, Format, Generation, Inst, Opcode, Operand, Program, Target, encode};

use crate::KernelError;

pub(crate) const KERNEL_ALIGN: usize = 256;
const NOP: u32 = 0xbf80_0000;
const CODE_END: u32 = 0xbf9f_0000;

/// What follows the last kernel, so that the hardware fetches ahead only into mapped memory.
pub(crate) struct Padding {
    pub word: u32,
    pub align: usize,
    /// How many words follow once it is aligned.
    pub count: usize,
}

impl Padding {
    pub fn of(target: &Target) -> Option<Self> {
        match target.generation {
            Generation::Gfx8 | Generation::Gfx9 => {
                target.has(Features::CDNA2).then_some(Self { word: NOP, align: 64, count: 256 })
            }
            Generation::Gfx10 => Some(Self { word: CODE_END, align: 64, count: 48 }),
            _ => Some(Self { word: CODE_END, align: 128, count: 96 }),
        }
    }
}

pub(crate) struct Code {
    pub bytes: Vec<u8>,
    pub kernels: Vec<Range<usize>>,
    /// Each `DataDistance`.
    pub data_uses: Vec<DataUse>,
}

pub(crate) struct DataUse {
    pub site: Site,
    pub index: usize,
}

/// An instruction that refers to a place.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    offset: usize,
    /// The end of the last `s_getpc_b64` before it.
    pub origin: usize,
    pub high: bool,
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
        let (start, mut origin) = (self.bytes.len(), 0);
        let mut block_offsets = Vec::with_capacity(program.blocks.len());
        let mut references = Vec::with_capacity(program.blocks.len());
        for block in &program.blocks {
            block_offsets.push(self.bytes.len());
            for issue in issues(&block.insts, target) {
                let illegal =
                    |inst: &Inst, reason| KernelError::Instruction { inst: inst.display(target).to_string(), reason };
                let inst = match issue {
                    Issue::Single(inst) => inst,
                    Issue::Dual(dual) => {
                        dual.encode(target, &mut self.bytes).map_err(|reason| illegal(&dual.halves()[0], reason))?;
                        continue;
                    }
                };
                if let Some(operand) = reference(inst) {
                    let site = Site { offset: self.bytes.len(), origin, high: inst.opcode == Opcode::S_ADDC_U32 };
                    references.push((site, inst, operand));
                } else if inst.opcode == Opcode::S_GETPC_B64 {
                    origin = self.bytes.len() + 4;
                }
                encode(inst, target, &mut self.bytes).map_err(|reason| illegal(inst, reason))?;
            }
        }
        self.kernels.push(start..self.bytes.len());
        references.into_iter().try_for_each(|(site, inst, operand)| {
            let resolved = self.resolve(site, inst, operand, &block_offsets, data_count);
            resolved.ok_or_else(|| KernelError::Reference { inst: inst.to_string() })
        })
    }

    pub fn finish(&mut self, target: &Target) {
        if let Some(Padding { word, align, count }) = Padding::of(target) {
            let words = (self.bytes.len().next_multiple_of(align) - self.bytes.len()) / 4 + count;
            self.bytes.extend(std::iter::repeat_n(word.to_le_bytes(), words).flatten());
        }
    }

    fn resolve(
        &mut self,
        site @ Site { offset, high, .. }: Site,
        inst: &Inst,
        operand: Operand,
        blocks: &[usize],
        data_count: usize,
    ) -> Option<()> {
        let is_add = (high || inst.opcode == Opcode::S_ADD_U32) && inst.srcs[1] == operand;
        match operand {
            Operand::Block(block) if inst.opcode.info().format == Format::Sopp => {
                let words = (*blocks.get(block as usize)? as i64 - (offset as i64 + 4)) / 4;
                self.bytes[offset..][..2].copy_from_slice(&i16::try_from(words).ok()?.to_le_bytes());
            }
            Operand::Block(block) if is_add => {
                site.write_distance(&mut self.bytes, *blocks.get(block as usize)? as i64)
            }
            Operand::DataDistance { index, high: half } if is_add && half == high && (index as usize) < data_count => {
                self.data_uses.push(DataUse { site, index: index as usize });
            }
            _ => return None,
        }
        Some(())
    }

    /// Completes `bytes`, which were this code's. `place` gives a variable's address, counted from their start.
    pub fn resolve_data(&self, bytes: &mut [u8], place: impl Fn(usize) -> i64) {
        self.data_uses.iter().for_each(|data_use| data_use.site.write_distance(bytes, place(data_use.index)));
    }
}

impl Site {
    /// Of the literal of an addition after `s_getpc_b64`.
    pub fn literal(self) -> usize {
        self.offset + 4
    }

    fn write_distance(self, bytes: &mut [u8], destination: i64) {
        let distance = destination - self.origin as i64;
        let half = if self.high { distance >> 32 } else { distance };
        bytes[self.literal()..][..4].copy_from_slice(&(half as u32).to_le_bytes());
    }
}

pub(crate) enum Issue<'a> {
    Single(&'a Inst),
    Dual(Dual),
}

/// The instructions, with those that issue together as one.
#[inline]
pub(crate) fn issues<'a>(insts: &'a [Inst], target: &Target) -> impl Iterator<Item = Issue<'a>> {
    let mut rest = insts.iter();
    std::iter::from_fn(move || {
        let first = rest.next()?;
        let dual = if first.form == Form::Dual {
            rest.next().and_then(|second| Dual::new(first, second, target))
        } else {
            None
        };
        Some(dual.map_or(Issue::Single(first), Issue::Dual))
    })
}

/// The operand, if any, whose value depends on where things land.
#[inline]
pub(crate) fn reference(inst: &Inst) -> Option<Operand> {
    inst.srcs[..3].iter().copied().find(|source| matches!(source, Operand::Block(_) | Operand::DataDistance { .. }))
}
