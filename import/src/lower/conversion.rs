//! Conversions between numbers with a chosen rounding, and with or without saturation.

use wavesmith_ir::{Direction, Emit, Flags, Inst, Op, Type, Value};
use wavesmith_libm_device::directed;

use super::{Class, Lowering, Operand, TypeId};
use crate::error::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conversion {
    pub from_signed: bool,
    pub to_signed: bool,
    /// Without this, a float beyond an integer type's range gives an unspecified number, and an integer wraps.
    pub saturates: bool,
    /// `None` is to nearest even.
    pub direction: Option<Direction>,
}

impl Lowering {
    pub fn convert_number(&mut self, conversion: Conversion, value: Operand, ty: TypeId) -> Result<Operand> {
        let [from, to] = [value.ty, ty].map(|ty| {
            let lane =
                self.lane_type(ty, if self.types[ty].part.is_float() { Class::Float } else { Class::Integer })?;
            if lane == Type::I1 { Err(self.expected("a number", ty)) } else { Ok(lane) }
        });
        let (from, to, Conversion { from_signed, direction, .. }) = (from?, to?, conversion);
        if self.types.lanes(value.ty) != self.types.lanes(ty) {
            return Err(self.invalid(format!("this conversion cannot {}", self.describe_cast(value.ty, ty))));
        }
        Ok(self.map(ty, [value], |this, [value]| match (from.is_float(), to.is_float(), direction) {
            (true, true, _) => this.resize_float(value, to, direction),
            (true, false, _) => this.rounded_to_integer(conversion, value, to),
            (false, true, Some(direction)) => directed::from_integer(this, direction, from_signed, value, to),
            (false, true, None) => this.convert(if from_signed { Op::SToF } else { Op::UToF }, to, value),
            (false, false, _) => {
                let value = if conversion.saturates { this.clamp_to_range(conversion, value, to) } else { value };
                this.resize(value, to, from_signed)
            }
        }))
    }

    /// Widens or narrows a float, if it has another type.
    pub(super) fn resize_float(&mut self, value: Value, to: Type, direction: Option<Direction>) -> Value {
        match direction {
            _ if self.ty(value) == to => value,
            _ if self.ty(value).bits() < to.bits() => self.convert(Op::FExt, to, value),
            Some(direction) => directed::narrow(self, direction, value, to),
            None => self.convert(Op::FTrunc, to, value),
        }
    }

    fn rounded_to_integer(&mut self, conversion: Conversion, value: Value, to: Type) -> Value {
        let whole = match conversion.direction {
            None => self.apply(Op::RoundEven, &[value]),
            Some(Direction::Down) => self.apply(Op::Floor, &[value]),
            Some(Direction::Up) => self.apply(Op::Ceil, &[value]),
            Some(Direction::Zero) => value,
        };
        let op = if conversion.to_signed { Op::FToS } else { Op::FToU };
        if conversion.saturates {
            return self.convert(op, to, whole);
        }
        // Only to a word does the hardware saturate at no cost.
        if to == Type::I64 {
            let open = self.emit(Inst::new(op, to, &[whole]).with_flags(Flags::OPEN));
            return self.apply(Op::Copy, &[open]);
        }
        let word = self.convert(op, Type::I32, whole);
        self.resize(word, to, false)
    }

    fn clamp_to_range(&mut self, conversion: Conversion, mut value: Value, to: Type) -> Value {
        let range = |ty: Type, signed: bool| {
            let greatest = i128::from(ty.mask() >> u32::from(signed));
            (if signed { !greatest } else { 0 }, greatest)
        };
        let (own, (least, greatest)) = (range(self.ty(value), conversion.from_signed), range(to, conversion.to_signed));
        if own.0 < least {
            value = self.apply_int(Op::SMax, value, least as i64);
        }
        if own.1 > greatest {
            value = self.apply_int(if conversion.from_signed { Op::SMin } else { Op::UMin }, value, greatest as i64);
        }
        value
    }
}
