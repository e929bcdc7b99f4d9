//! What decorations say of an id or of a struct's member. One that isn't known to be harmless is refused.

use rspirv::spirv::{
    BuiltIn, Decoration, FPFastMathMode, FPRoundingMode, FunctionParameterAttribute as Attribute, LinkageType,
    Op as Opcode,
};
use wavesmith_ir::Pos;

use super::Reader;
use super::ids::Id;
use super::stream::Instruction;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Default)]
pub struct Decorations {
    pub spec_id: Option<u32>,
    pub array_stride: Option<u32>,
    pub matrix_stride: Option<u32>,
    pub offset: Option<u32>,
    pub alignment: Option<u32>,
    pub set: u32,
    pub binding: Option<u32>,
    pub built_in: Option<BuiltIn>,
    pub rounding: Option<FPRoundingMode>,
    pub fast_math: Option<FPFastMathMode>,
    /// The decoration that gives its name, if it is defined in another module.
    pub import: Option<Pos>,
    pub is_block: bool,
    pub is_row_major: bool,
    pub is_packed: bool,
    /// Or coherent: other work-items' writes must show.
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub is_by_value: bool,
    pub saturates: bool,
    pub forbids_contraction: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
}

impl Decorations {
    /// `instruction` is at the decoration's number. A refusal is blamed on `user`.
    fn add(&mut self, instruction: &mut Instruction, user: Pos) -> Result<()> {
        use Decoration::*;
        let refuse = |what: String| Err(Error::unsupported(user, what));
        match instruction.enumerant("decoration", Decoration::from_u32)? {
            SpecId => self.spec_id = Some(instruction.word()?),
            ArrayStride => self.array_stride = Some(instruction.word()?),
            MatrixStride => self.matrix_stride = Some(instruction.word()?),
            Offset => self.offset = Some(instruction.word()?),
            Alignment => self.alignment = alignment(instruction)?,
            DescriptorSet => self.set = instruction.word()?,
            Binding => self.binding = Some(instruction.word()?),
            Decoration::BuiltIn => self.built_in = Some(instruction.enumerant("built-in", self::BuiltIn::from_u32)?),
            Decoration::FPRoundingMode => {
                self.rounding = Some(instruction.enumerant("rounding mode", self::FPRoundingMode::from_u32)?);
            }
            Decoration::FPFastMathMode => {
                self.fast_math = Some(self::FPFastMathMode::from_bits_retain(instruction.word()?));
            }
            LinkageAttributes => {
                instruction.string()?;
                let is_import = instruction.enumerant("linkage", LinkageType::from_u32)? == LinkageType::Import;
                self.import = is_import.then_some(instruction.pos);
            }
            FuncParamAttr => match instruction.enumerant("parameter attribute", Attribute::from_u32)? {
                Attribute::ByVal => self.is_by_value = true,
                Attribute::NoAlias => self.is_restrict = true,
                _ => {}
            },
            Block => self.is_block = true,
            RowMajor => self.is_row_major = true,
            CPacked => self.is_packed = true,
            Volatile | Coherent => self.is_volatile = true,
            Restrict => self.is_restrict = true,
            SaturatedConversion => self.saturates = true,
            NoContraction => self.forbids_contraction = true,
            NoSignedWrap => self.no_signed_wrap = true,
            NoUnsignedWrap => self.no_unsigned_wrap = true,
            // Defaults, promises, hints and names.
            BufferBlock | ColMajor | GLSLShared | GLSLPacked | Aliased | AliasedPointer | RestrictPointer
            | Constant | NonWritable | NonReadable | RelaxedPrecision | Uniform | UniformId | NonUniform
            | MaxByteOffset | MaxByteOffsetId | Flat | Invariant | CounterBuffer | UserSemantic | UserTypeGOOGLE => {}
            other => return refuse(format!("the decoration `{other:?}`")),
        }
        Ok(())
    }
}

/// Only the lowest bit counts, as clang extends the sign of an alignment of 128.
#[inline]
pub fn alignment(instruction: &mut Instruction) -> Result<Option<u32>> {
    instruction.word().map(|bytes| 1_u32.checked_shl(bytes.trailing_zeros()))
}

impl Reader<'_> {
    pub(super) fn decorations(&self, id: Id) -> Result<Decorations> {
        self.decorations_with_members(id, &mut [])
    }

    pub(super) fn decorations_with_members(&self, id: Id, members: &mut [Decorations]) -> Result<Decorations> {
        let mut own = Decorations::default();
        for pos in self.ids.annotations(id) {
            let mut instruction = self.stream.at(pos)?;
            instruction.word()?;
            match instruction.opcode {
                Opcode::MemberDecorate | Opcode::MemberDecorateString => {
                    if let Some(member) = members.get_mut(instruction.word()? as usize) {
                        member.add(&mut instruction, self.lowering.pos)?;
                    }
                }
                Opcode::ExecutionMode | Opcode::ExecutionModeId => {}
                _ => own.add(&mut instruction, self.lowering.pos)?,
            }
        }
        Ok(own)
    }

    /// The name in the decoration that `Decorations::import` points to.
    pub(super) fn imported_name(&self, decoration: Pos) -> Result<String> {
        let mut instruction = self.stream.at(decoration)?;
        instruction.words::<2>()?;
        instruction.string()
    }
}
