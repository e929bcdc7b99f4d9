//! Making vectors, matrices, arrays and structs, and taking them apart.

use rspirv::spirv::Op as Opcode;
use wavesmith_ir::Emit;

use super::Reader;
use super::ids::Meaning;
use super::stream::Instruction;
use crate::error::{Error, Result};
use crate::limits;
use crate::lower::types::Member;
use crate::lower::{Operand, Parts, TypeId};

/// In a shuffle, it stands for a lane without a source.
const UNDEFINED_LANE: u32 = u32::MAX;

impl Reader<'_> {
    pub(super) fn composite(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        use Opcode::*;
        match instruction.opcode {
            CompositeConstruct => self.construct(ty, instruction),
            CompositeConstructReplicateEXT => self.replicate(ty, instruction),
            CompositeExtract => {
                let whole = instruction.word()?;
                if let (Meaning::Input(input), 1) = (self.ids.meaning(whole), instruction.remaining())
                    && !input.is_pointer
                {
                    return self.input(input.built_in, Some(instruction.word()?.min(u8::MAX.into()) as u8), ty);
                }
                let whole = self.value(whole)?;
                let member = self.member(whole.ty, instruction)?;
                Ok(self.lowering.view(whole, member))
            }
            CompositeInsert => {
                let [value, whole] = self.operands(instruction)?;
                let member = self.member(whole.ty, instruction)?;
                self.lowering.check_type(value.ty, member.ty)?;
                Ok(self.lowering.replace(whole, member, value))
            }
            VectorShuffle => self.shuffle(ty, instruction),
            VectorExtractDynamic => {
                let [vector, index] = self.operands(instruction)?;
                self.lowering.extract_lane(vector, index)
            }
            VectorInsertDynamic => {
                let [vector, value, index] = self.operands(instruction)?;
                self.lowering.insert_lane(vector, value, index)
            }
            Transpose => {
                let matrix = self.next(instruction)?;
                self.lowering.transpose(matrix, ty)
            }
            _ => {
                let value = self.next(instruction)?;
                self.lowering.retype(value, ty)
            }
        }
    }

    /// From the operands that are left.
    pub(super) fn construct(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        let mut parts = Parts::new();
        while instruction.remaining() > 0 {
            let constituent = self.next(instruction)?;
            parts.extend(self.lowering.parts(constituent));
            Error::check_limit(self.lowering.pos, parts.len() as u64, limits::VALUE_SCALARS, "scalars in one value")?;
        }
        self.lowering.construct(ty, &parts)
    }

    pub(super) fn replicate(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        let constituent = self.next(instruction)?;
        let once: Parts = self.lowering.parts(constituent).collect();
        let parts: Parts = once.into_iter().cycle().take(self.lowering.types[ty].parts as usize).collect();
        self.lowering.construct(ty, &parts)
    }

    /// Follows the indices that are left, of which there is at least one.
    #[inline]
    fn member(&self, ty: TypeId, instruction: &mut Instruction) -> Result<Member> {
        let mut member = self.lowering.member(ty, instruction.word()?.into())?;
        while let Some(index) = instruction.optional() {
            let inner = self.lowering.member(member.ty, index.into())?;
            member = Member { first_part: member.first_part + inner.first_part, ..inner };
        }
        Ok(member)
    }

    fn shuffle(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        let [first, second] = self.operands(instruction)?;
        let out = &mut self.lowering;
        let ((_, lanes), (_, more)) = (out.vector_shape(first.ty)?, out.vector_shape(second.ty)?);
        let mut parts = Parts::new();
        while let Some(lane) = instruction.optional() {
            parts.push(match lane {
                UNDEFINED_LANE => out.undef(out.types[first.ty].part),
                _ if lane < lanes => out.part(first, lane as usize),
                _ if lane < lanes + more => out.part(second, (lane - lanes) as usize),
                _ => return Err(instruction.invalid("names a lane that its operands lack")),
            });
        }
        out.construct(ty, &parts)
    }
}
