//! Arithmetic on `bfloat`, which is held as 16 bits and worked on as `f32`.
//!
//! An `f32` has more than twice the digits, so a sum, product, quotient or root comes out as if rounded once.

use wavesmith_ir::{Direction, Emit, Flags, IntCond, Op, Type, Value};
use wavesmith_libm_device::{bfloat, directed};

use super::{Cast, Class, Lowering, Operand, TypeId};
use crate::error::Result;

const SIGN: i64 = 0x8000;

impl Lowering {
    /// Alone or in a vector.
    #[inline]
    pub fn is_bfloat(&self, ty: TypeId) -> bool {
        ty.scalar().is_none() && self.types.element(ty) == TypeId::BFLOAT
    }

    /// `bfloat` as `float`. Any other value stays as it is.
    pub(super) fn promoted(&mut self, operand: Operand) -> Result<Operand> {
        if !self.is_bfloat(operand.ty) {
            return Ok(operand);
        }
        let ty = self.types.shaped_like(operand.ty, Type::F32, self.pos)?;
        Ok(self.map(ty, [operand], |this, [bits]| bfloat::widen(this, bits)))
    }

    #[cold]
    pub(super) fn bfloat_op<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Operand; N]) -> Operand {
        self.map(operands[0].ty, operands, |this, bits| match (op, bits.as_slice()) {
            (Op::FNeg, &[value]) => this.apply_int(Op::Xor, value, SIGN),
            (Op::FAbs, &[value]) => this.apply_int(Op::And, value, !SIGN),
            (Op::CopySign, &[size, sign]) => {
                let fields = [this.apply_int(Op::And, size, !SIGN), this.apply_int(Op::And, sign, SIGN)];
                this.apply(Op::Or, &fields)
            }
            (Op::Fma, &[left, right, addend]) => this.bfloat_fma([left, right, addend]),
            _ => {
                let singles = bits.map(|bits| bfloat::widen(this, bits));
                let result = this.on_floats(op, flags, &singles);
                bfloat::narrow(this, result)
            }
        })
    }

    /// The product is exact in `f64`. Of the sum's two neighbours, the odd one keeps a later tie from being false.
    fn bfloat_fma(&mut self, bits: [Value; 3]) -> Value {
        let [left, right, addend] = bits.map(|bits| {
            let single = bfloat::widen(self, bits);
            self.convert(Op::FExt, Type::F64, single)
        });
        let product = self.apply(Op::FMul, &[left, right]);
        let [below, above] = [Direction::Down, Direction::Up].map(|way| directed::add(self, way, [product, addend]));
        // The payload of a NaN is open, and must not decide.
        let fixed = self.apply(Op::Copy, &[below]);
        let (fixed, zero) = (self.reinterpret(fixed, Type::I64), self.int(Type::I64, 0));
        let last_bit = self.apply_int(Op::And, fixed, 1);
        let is_odd = self.icmp(IntCond::Ne, last_bit, zero);
        let sum = self.select(is_odd, below, above);
        bfloat::narrow(self, sum)
    }

    /// A cast from or to `bfloat`.
    #[cold]
    pub(super) fn bfloat_cast(&mut self, cast: Cast, operand: Operand, ty: TypeId) -> Result<Operand> {
        if self.is_bfloat(operand.ty) {
            let single = self.promoted(operand)?;
            return match cast {
                Cast::FloatExt if single.ty == ty => Ok(single),
                Cast::FloatExt | Cast::FloatToInt { .. } => self.cast(cast, single, ty),
                _ => Err(self.invalid_cast(operand.ty, ty)),
            };
        }
        let operand = self.widened(operand, cast == Cast::IntToFloat { signed: true });
        match cast {
            _ if self.types.lanes(operand.ty) != self.types.lanes(ty) => Err(self.invalid_cast(operand.ty, ty)),
            Cast::FloatTrunc => {
                self.lane_type(operand.ty, Class::Float)?;
                Ok(self.map(ty, [operand], |this, [value]| bfloat::narrow(this, value)))
            }
            Cast::IntToFloat { signed } => {
                self.lane_type(operand.ty, Class::Integer)?;
                Ok(self.map(ty, [operand], |this, [value]| bfloat::from_integer(this, value, signed)))
            }
            _ => Err(self.invalid_cast(operand.ty, ty)),
        }
    }
}
