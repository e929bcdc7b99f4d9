//! The arithmetic that takes more than one operation for each lane.

use rspirv::spirv::Op as Opcode;
use wavesmith_ir::{Emit, Flags, FloatCond, IntCond, Op, Type};
use wavesmith_libm_device::classes;

use super::Reader;
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{Argument, Cast, Intrinsic, Operand, TypeId};

impl Reader<'_> {
    pub(super) fn arithmetic(&mut self, ty: TypeId, flags: Flags, instruction: &mut Instruction) -> Result<Operand> {
        use Opcode::*;
        let (operands, opcode) = (self.rest(instruction)?, instruction.opcode);
        match (opcode, &*operands) {
            (SNegate, &[value]) => {
                let zero = self.splat(value.ty, 0);
                self.integer(Op::Sub, zero, value)
            }
            (FNegate, &[value]) => self.lowering.float_op(Op::FNeg, flags, [value]),
            (SMod, &[dividend, divisor]) => self.modulo(dividend, divisor),
            (FRem, &[dividend, divisor]) => self.lowering.remainder(dividend, divisor),
            (FMod, &[dividend, divisor]) => self.float_modulo(dividend, divisor, flags),
            (FmaKHR, &[a, b, c]) => self.lowering.float_op(Op::Fma, flags, [a, b, c]),
            (QuantizeToF16, &[value]) => self.quantize(value),
            (Dot, _) if !self.outline.is_shader => self.built_in("dot", &operands, ty, flags),
            (VectorTimesScalar | MatrixTimesScalar, &[value, factor]) => self.lowering.scaled(value, factor, flags),
            (Dot | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | OuterProduct, &[left, right]) => {
                let factors = [(left, matches!(opcode, Dot | VectorTimesMatrix)), (right, opcode == OuterProduct)];
                self.lowering.matrix_product(factors, ty, flags)
            }
            _ => Err(instruction.invalid("has the wrong number of operands")),
        }
    }

    /// These bits in each lane.
    pub(super) fn splat(&mut self, ty: TypeId, bits: u64) -> Operand {
        self.lowering.build(ty, |out, lane| out.constant(lane, bits))
    }

    /// This number in each lane of floats.
    pub(super) fn floats(&mut self, ty: TypeId, number: f64) -> Operand {
        self.lowering.build(ty, |out, lane| if lane.is_float() { out.float(lane, number) } else { out.undef(lane) })
    }

    #[inline]
    pub(super) fn integer(&mut self, op: Op, left: Operand, right: Operand) -> Result<Operand> {
        self.lowering.integer_binary(op, Flags::empty(), left, right)
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Operand], ty: TypeId) -> Result<Operand> {
        let arguments = operands.iter().map(|&value| Argument { value, align: None });
        self.lowering.intrinsic(intrinsic, &arguments.collect::<smallvec::SmallVec<[_; 3]>>(), ty, Flags::empty())
    }

    pub(super) fn classify(&mut self, value: Operand, classes: u16) -> Result<Operand> {
        let classes = self.splat(TypeId::of(Type::I32), classes.into());
        let ty = self.lowering.types.shaped_like(value.ty, Type::I1, self.lowering.pos)?;
        self.intrinsic(Intrinsic::FloatClass, &[value, classes], ty)
    }

    /// The remainder with the divisor's sign.
    fn modulo(&mut self, dividend: Operand, divisor: Operand) -> Result<Operand> {
        let (rest, zero) = (self.integer(Op::SRem, dividend, divisor)?, self.splat(dividend.ty, 0));
        let signs = self.integer(Op::Xor, rest, divisor)?;
        let differs = self.lowering.compare_integers(IntCond::SLt, signs, zero)?;
        let is_left = self.lowering.compare_integers(IntCond::Ne, rest, zero)?;
        let (is_wrong, moved) = (self.integer(Op::And, differs, is_left)?, self.integer(Op::Add, rest, divisor)?);
        self.lowering.choose(is_wrong, moved, rest)
    }

    fn float_modulo(&mut self, dividend: Operand, divisor: Operand, flags: Flags) -> Result<Operand> {
        let out = &mut self.lowering;
        if self.outline.is_shader {
            // Vulkan defines it so. A relaxed quotient could fall short of a whole number that it should reach.
            let quotient = out.float_op(Op::FDiv, Flags::empty(), [dividend, divisor])?;
            let whole = out.float_op(Op::Floor, flags, [quotient])?;
            let multiple = out.float_op(Op::FMul, flags, [divisor, whole])?;
            return out.float_op(Op::FSub, flags, [dividend, multiple]);
        }
        let rest = out.remainder(dividend, divisor)?;
        let signed = out.float_op(Op::CopySign, flags, [rest, divisor])?;
        let is_wrong = out.compare_floats(FloatCond::LESS | FloatCond::GREATER, flags, rest, signed)?;
        let moved = out.float_op(Op::FAdd, flags, [rest, divisor])?;
        out.choose(is_wrong, moved, signed)
    }

    /// To the nearest half, or to zero where that is denormal.
    fn quantize(&mut self, value: Operand) -> Result<Operand> {
        let halves = self.lowering.types.shaped_like(value.ty, Type::F16, self.lowering.pos)?;
        let (narrow, zero) = (self.lowering.cast(Cast::FloatTrunc, value, halves)?, self.splat(halves, 0));
        let is_denormal = self.classify(narrow, classes::DENORMAL)?;
        let zero = self.lowering.float_op(Op::CopySign, Flags::empty(), [zero, narrow])?;
        let flushed = self.lowering.choose(is_denormal, zero, narrow)?;
        self.lowering.cast(Cast::FloatExt, flushed, value.ty)
    }
}
