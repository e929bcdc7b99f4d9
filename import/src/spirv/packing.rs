//! The functions of `GLSL.std.450` that pack a vector into a word, and unpack one.

use rspirv::spirv::GlslStd450Op as Glsl;
use wavesmith_ir::{Flags, Op, Type};

use super::Reader;
use crate::error::Result;
use crate::lower::{Cast, Conversion, Operand, TypeId};

impl Reader<'_> {
    /// `None` for any other function.
    pub(super) fn packing(&mut self, function: Glsl, value: Operand, ty: TypeId) -> Result<Option<Operand>> {
        use Glsl::*;
        let (lane, signed) = match function {
            PackDouble2x32 | UnpackDouble2x32 => return self.lowering.cast(Cast::Bits, value, ty).map(Some),
            PackSnorm4x8 | UnpackSnorm4x8 => (Type::I8, true),
            PackUnorm4x8 | UnpackUnorm4x8 => (Type::I8, false),
            PackSnorm2x16 | UnpackSnorm2x16 => (Type::I16, true),
            PackUnorm2x16 | UnpackUnorm2x16 => (Type::I16, false),
            PackHalf2x16 | UnpackHalf2x16 => (Type::F16, true),
            _ => return Ok(None),
        };
        let narrow = self.lowering.types.vector(TypeId::of(lane), (32 / lane.bits()).into(), self.lowering.pos)?;
        let conversion = Conversion { from_signed: signed, to_signed: signed, ..Conversion::default() };
        let is_packing = ty.scalar().is_some();
        let floats = if is_packing { value.ty } else { ty };
        let [least, one, scale] = [if signed { -1.0 } else { 0.0 }, 1.0, (lane.mask() >> u32::from(signed)) as f64]
            .map(|number| self.floats(floats, number));
        let (out, exact) = (&mut self.lowering, Flags::empty());
        let mut value = value;
        if is_packing {
            if lane.is_int() {
                for (op, operand) in [(Op::FMax, least), (Op::FMin, one), (Op::FMul, scale)] {
                    value = out.float_op(op, exact, [value, operand])?;
                }
            }
            let lanes = out.convert_number(conversion, value, narrow)?;
            return out.cast(Cast::Bits, lanes, ty).map(Some);
        }
        let lanes = out.cast(Cast::Bits, value, narrow)?;
        value = out.convert_number(conversion, lanes, ty)?;
        if lane.is_int() {
            value = out.float_op(Op::FDiv, exact, [value, scale])?;
            value = if signed { out.float_op(Op::FMax, exact, [value, least])? } else { value };
        }
        Ok(Some(value))
    }
}
