//! Conversions of numbers and of pointers.

use rspirv::spirv::{FPRoundingMode, Op as Opcode};
use wavesmith_ir::{Direction, Emit, Flags, IntCond, Op, Space, Type};

use super::Reader;
use super::operations::Manner;
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{Cast, Conversion, Operand, TypeId};

const ADDRESS: TypeId = TypeId::of(Type::I64);
/// From OpenCL C's flags for a fence to SPIR-V's memory semantics.
const FENCE_TO_SEMANTICS: i64 = 8;

pub fn direction(mode: FPRoundingMode) -> Option<Direction> {
    match mode {
        FPRoundingMode::RTE => None,
        FPRoundingMode::RTZ => Some(Direction::Zero),
        FPRoundingMode::RTP => Some(Direction::Up),
        FPRoundingMode::RTN => Some(Direction::Down),
    }
}

impl Reader<'_> {
    pub(super) fn convert(
        &mut self,
        [from_signed, to_signed]: [bool; 2],
        ty: TypeId,
        manner: Manner,
        instruction: &mut Instruction,
    ) -> Result<Operand> {
        use Opcode::*;
        let (value, opcode) = (self.next(instruction)?, instruction.opcode);
        let floats = [
            matches!(opcode, FConvert | ConvertFToU | ConvertFToS),
            matches!(opcode, FConvert | ConvertUToF | ConvertSToF),
        ];
        if [value.ty, ty].map(|ty| self.lowering.types[ty].part.is_float()) != floats {
            return Err(instruction.invalid("has the wrong kind of operand or result"));
        }
        let default = if floats == [true, false] { FPRoundingMode::RTZ } else { FPRoundingMode::RTE };
        let saturates = manner.saturates || from_signed != to_signed;
        let direction = direction(manner.rounding.unwrap_or(default));
        self.lowering.convert_number(Conversion { from_signed, to_signed, saturates, direction }, value, ty)
    }

    /// Integers with the width of `ty`'s. A scalar fills all its lanes.
    pub(super) fn resized(&mut self, value: Operand, ty: TypeId, signed: bool) -> Result<Operand> {
        let out = &mut self.lowering;
        let (from, to) = (out.types[value.ty], out.types[ty]);
        if !from.part.is_int() || !to.part.is_int() || value.ty.scalar().is_none() && from.parts != to.parts {
            return Err(out.mismatch(out.pos, value.ty, ty));
        }
        Ok(out.map(ty, [value], |out, [lane]| out.resize(lane, to.part, signed)))
    }

    pub(super) fn cast(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        use Opcode::*;
        if matches!(instruction.opcode, PtrDiff | SizeOf) {
            return self.measure(ty, instruction);
        }
        let value = self.next(instruction)?;
        let is_pointer = |ty: TypeId| matches!(ty.scalar(), Some(Type::Ptr(_)));
        match (instruction.opcode, is_pointer(value.ty), is_pointer(ty)) {
            (Bitcast, ..) if value.ty == ty => Ok(value),
            (Bitcast, true, false) => self.address_of(value).and_then(|bits| self.lowering.cast(Cast::Bits, bits, ty)),
            (Bitcast, false, true) => {
                self.lowering.cast(Cast::Bits, value, ADDRESS).and_then(|it| self.pointer_at(it, ty))
            }
            (Bitcast, false, false) => self.lowering.cast(Cast::Bits, value, ty),
            (ConvertPtrToU, true, false) => self.address_of(value).and_then(|bits| self.resized(bits, ty, false)),
            (ConvertUToPtr, false, true) => self.resized(value, ADDRESS, false).and_then(|it| self.pointer_at(it, ty)),
            (Bitcast | PtrCastToGeneric | GenericCastToPtr, true, true) => {
                self.lowering.cast(Cast::AddressSpace, value, ty)
            }
            (GenericCastToPtrExplicit, true, true) => {
                let name = match ty.scalar() {
                    Some(Type::Ptr(Space::Shared)) => "to_local",
                    Some(Type::Ptr(Space::Private)) => "to_private",
                    _ => "to_global",
                };
                self.built_in(name, &[value], ty, Flags::empty())
            }
            (GenericPtrMemSemantics, true, false) => {
                let flags = self.built_in("get_fence", &[value], ty, Flags::empty())?;
                Ok(self.lowering.map(ty, [flags], |out, [flags]| out.apply_int(Op::Shl, flags, FENCE_TO_SEMANTICS)))
            }
            _ => Err(instruction.invalid("has the wrong kind of operand or result")),
        }
    }

    /// Every pointer has 64 bits, and null is zero, as it is for a generic one.
    fn address_of(&mut self, pointer: Operand) -> Result<Operand> {
        let is_narrow = self.lowering.types.bits(pointer.ty) < 64;
        let wide = if is_narrow { self.lowering.cast(Cast::AddressSpace, pointer, TypeId::GENERIC)? } else { pointer };
        self.lowering.cast(Cast::PointerToInt, wide, ADDRESS)
    }

    fn pointer_at(&mut self, address: Operand, ty: TypeId) -> Result<Operand> {
        let out = &mut self.lowering;
        let pointer = out.cast(Cast::IntToPointer, address, ty)?;
        let Some(narrow @ Type::Ptr(space @ (Space::Shared | Space::Private))) = ty.scalar() else {
            return Ok(pointer);
        };
        let [zero, null] =
            [(Type::I64, 0), (narrow, space.null())].map(|(ty, bits)| Operand::scalar(ty, out.constant(ty, bits)));
        let is_null = out.compare_integers(IntCond::Eq, address, zero)?;
        out.choose(is_null, null, pointer)
    }

    /// The size of what a pointer points to, or how many of those lie between two pointers.
    fn measure(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        let pointer = self.pointer(instruction.word()?)?;
        let element = self.element_of(pointer)?;
        let mut result = self.splat(ADDRESS, self.lowering.types[element].size.into());
        if instruction.opcode == Opcode::PtrDiff {
            let start = self.next(instruction)?;
            let [end, start] = [self.address_of(pointer.address)?, self.address_of(start)?];
            let bytes = self.lowering.integer_binary(Op::Sub, Flags::empty(), end, start)?;
            result = self.lowering.integer_binary(Op::SDiv, Flags::empty(), bytes, result)?;
        }
        self.resized(result, ty, true)
    }
}
