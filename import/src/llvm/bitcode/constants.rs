//! The records of literals and of aggregates of constants.

use wavesmith_ir::{Emit, Type};

use super::Reader;
use super::codes::constant;
use super::records::signed;
use super::tables::Constant;
use crate::error::Result;
use crate::lower::types::Member;
use crate::lower::{Operand, Parts, Shape, TypeId};

impl Constant<'_> {
    /// The bits of a literal of up to 64 bits. An integer's sign is extended.
    #[inline]
    pub fn bits(&self) -> Option<u64> {
        match (self.code, self.fields.rest) {
            (constant::NULL, _) => Some(0),
            (constant::INTEGER, &[number]) => Some(signed(number) as u64),
            (constant::FLOAT, &[bits]) => Some(bits),
            _ => None,
        }
    }
}

impl<'r> Reader<'r, '_> {
    /// A constant, or the address of a variable.
    pub(super) fn constant(&mut self, id: u64) -> Result<Operand> {
        let Some(constant) = self.scope.constant(id, self.pos()) else { return self.global_address(id) };
        let ty = self.value_type(constant.ty)?;
        if let Some((scalar, bits)) = ty.scalar().zip(constant.bits()) {
            return Ok(Operand::scalar(scalar, self.unit.lowering.constant(scalar, bits)));
        }
        let value = self.other_constant(constant, ty)?;
        self.unit.lowering.check_size()?;
        self.unit.lowering.check_type(value.ty, ty).map(|()| value)
    }

    /// The bytes, lowest first, of an integer of an odd width or of a list of scalars, if the constant is one.
    pub(super) fn byte_constant(&mut self, constant: Constant, ty: TypeId) -> Result<Option<Vec<u8>>> {
        let (types, numbers) = (&self.unit.lowering.types, constant.fields.rest);
        // From LLVM 19 on, a scalar literal may fill a vector.
        let (element, copies) = (types.element(ty), types.lanes(ty).unwrap_or(1) as usize);
        let bytes = match (constant.code, types[ty].shape) {
            (constant::INTEGER | constant::WIDE_INTEGER | constant::FLOAT, _) if types[ty].part != Type::Void => {
                let word =
                    |&number: &u64| if constant.code == constant::FLOAT { number } else { signed(number) as u64 };
                let is_negative = constant.code == constant::INTEGER && numbers.iter().any(|number| number & 1 != 0);
                let mut bytes: Vec<u8> = numbers.iter().take(16).map(word).flat_map(u64::to_le_bytes).collect();
                bytes.resize(types.bits(element).div_ceil(8) as usize, if is_negative { 0xff } else { 0 });
                bytes.repeat(copies)
            }
            (constant::DATA | constant::STRING | constant::C_STRING, Shape::Array { .. } | Shape::Vector { .. }) => {
                let count = numbers.len() as u64 + u64::from(constant.code == constant::C_STRING);
                let last = types.member(ty, count.wrapping_sub(1)).filter(|_| types.member(ty, count).is_none());
                let scalar = last.filter(|last| last.ty.scalar().is_some() || last.ty == TypeId::BFLOAT);
                let scalar = scalar.map(|last| types[last.ty].part).filter(|&scalar| scalar != Type::I1);
                let width = scalar.ok_or_else(|| self.damaged("a list doesn't fit its type"))?.bytes() as usize;
                let mut bytes = Vec::with_capacity(count as usize * width);
                numbers.iter().for_each(|number| bytes.extend_from_slice(&number.to_le_bytes()[..width]));
                bytes.resize(count as usize * width, 0);
                bytes
            }
            _ => return Ok(None),
        };
        self.visit_constants(bytes.len() / 8).map(|()| Some(bytes))
    }

    /// Has `read` read the value of each member of a vector, array or struct constant.
    pub(super) fn members(
        &mut self,
        constant: Constant<'r>,
        ty: TypeId,
        mut read: impl FnMut(&mut Self, Member, u64) -> Result<()>,
    ) -> Result<()> {
        let ids = constant.fields.rest;
        self.visit_constants(ids.len())?;
        if self.unit.lowering.types.member(ty, ids.len() as u64).is_some() {
            return Err(self.damaged("a list doesn't fit its type"));
        }
        self.nested(|this| {
            (0..).zip(ids).try_for_each(|(index, &id)| match this.unit.lowering.types.member(ty, index) {
                // Any number of these fit in no memory.
                Some(member) if this.unit.lowering.types[member.ty].size == 0 => Ok(()),
                Some(member) => read(this, member, id),
                None => Err(this.damaged("a list doesn't fit its type")),
            })
        })
    }

    #[inline(never)]
    fn other_constant(&mut self, constant: Constant<'r>, ty: TypeId) -> Result<Operand> {
        if let Some(bytes) = self.byte_constant(constant, ty)? {
            return Ok(self.unit.constant_from_bytes(ty, &bytes));
        }
        match constant.code {
            constant::NULL => Ok(self.unit.lowering.build(ty, |lowering, part| lowering.constant(part, 0))),
            constant::UNDEF | constant::POISON => Ok(self.unit.lowering.build(ty, Emit::undef)),
            constant::AGGREGATE
                if !matches!(self.unit.lowering.types[ty].shape, Shape::Scalar | Shape::BFloat | Shape::Odd { .. }) =>
            {
                let mut parts = Parts::new();
                self.members(constant, ty, |this, member, id| {
                    let value = this.constant(id)?;
                    parts.extend(this.unit.lowering.parts(value));
                    this.unit.lowering.check_type(value.ty, member.ty)
                })?;
                Ok(self.unit.lowering.assemble(ty, &parts))
            }
            _ => self.nested(|this| this.expression(constant)),
        }
    }
}
