//! The integer functions.

use wavesmith_ir::{Emit, IntCond, Op, Type, Value};
use wavesmith_libm_device::integer;

use crate::error::Result;
use crate::lower::{Class, Lowering, Operand, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerFn {
    Unary(Op),
    Absolute,
    Distance,
    Saturating(Op),
    Mean {
        rounds_up: bool,
    },
    Min,
    Max,
    Clamp,
    MultiplyHigh,
    MultiplyHighAdd,
    SaturatingMultiplyAdd,
    Multiply24,
    Multiply24Add,
    Rotate,
    /// `(high, low)`
    Join,
}

impl Lowering {
    pub(super) fn integer_builtin(
        &mut self,
        function: IntegerFn,
        signed: bool,
        arguments: &[Operand],
        result: TypeId,
    ) -> Result<Operand> {
        use {Class::Integer, IntegerFn::*};
        let [min, max, high] = if signed { [Op::SMin, Op::SMax, Op::SMulHi] } else { [Op::UMin, Op::UMax, Op::UMulHi] };
        match function {
            Unary(op) => self.lanewise(Integer, arguments, result, |this, [a]| this.apply(op, &[a])),
            Absolute => {
                self.lanewise(Integer, arguments, result, |this, [a]| if signed { this.absolute(a) } else { a })
            }
            Distance => {
                self.lanewise(Integer, arguments, result, |this, [a, b]| integer::distance(this, signed, [a, b]))
            }
            Saturating(op) => {
                self.lanewise(Integer, arguments, result, |this, [a, b]| this.saturating(op, signed, a, b))
            }
            Mean { rounds_up } => {
                self.lanewise(Integer, arguments, result, |this, pair| integer::average(this, signed, rounds_up, pair))
            }
            Min => self.lanewise(Integer, arguments, result, |this, [a, b]| this.apply(min, &[a, b])),
            Max => self.lanewise(Integer, arguments, result, |this, [a, b]| this.apply(max, &[a, b])),
            Clamp => self.lanewise(Integer, arguments, result, |this, [value, least, greatest]| {
                let raised = this.apply(max, &[value, least]);
                this.apply(min, &[raised, greatest])
            }),
            MultiplyHigh => self.lanewise(Integer, arguments, result, |this, [a, b]| this.apply(high, &[a, b])),
            MultiplyHighAdd => self.lanewise(Integer, arguments, result, |this, [a, b, c]| {
                let product = this.apply(high, &[a, b]);
                this.apply(Op::Add, &[product, c])
            }),
            SaturatingMultiplyAdd => {
                self.lanewise(Integer, arguments, result, |this, args| this.saturating_multiply_add(signed, args))
            }
            Multiply24 | Multiply24Add if self.types[result].part != Type::I32 => Err(self.expected("`i32`", result)),
            Multiply24 => {
                self.lanewise(Integer, arguments, result, |this, pair| integer::multiply_24(this, signed, pair))
            }
            Multiply24Add => self.lanewise(Integer, arguments, result, |this, [a, b, c]| {
                let product = integer::multiply_24(this, signed, [a, b]);
                this.apply(Op::Add, &[product, c])
            }),
            Rotate => self.lanewise(Integer, arguments, result, |this, [a, n]| this.apply(Op::FShl, &[a, a, n])),
            Join => {
                let (halves, wide) = (self.exactly::<2>(arguments)?, self.lane_type(result, Integer)?);
                let half = Type::int(wide.bits() / 2).ok_or_else(|| self.expected("two bytes or more", result))?;
                halves.iter().try_for_each(|&operand| self.check_lanes(operand, result, half))?;
                Ok(self.map(result, halves, |this, [high, low]| this.repack(&[low, high], wide)[0]))
            }
        }
    }

    /// Works at twice the width. The result fits if its high half only extends the low one.
    fn saturating_multiply_add(&mut self, signed: bool, [left, right, addend]: [Value; 3]) -> Value {
        let ty = self.ty(left);
        let product = self.apply(Op::Mul, &[left, right]);
        let high = self.apply(if signed { Op::SMulHi } else { Op::UMulHi }, &[left, right]);
        let (low, carries) = self.with_overflow(Op::Add, false, product, addend);
        let terms = [self.resize(carries, ty, false), self.extension(addend, signed)];
        let high = terms.into_iter().fold(high, |sum, term| self.apply(Op::Add, &[sum, term]));
        let (extension, sign) = (self.extension(low, signed), self.extension(high, signed));
        let bound = self.apply_int(Op::Xor, sign, (ty.mask() >> u32::from(signed)) as i64);
        let fits = self.icmp(IntCond::Eq, high, extension);
        self.select(fits, low, bound)
    }
}
