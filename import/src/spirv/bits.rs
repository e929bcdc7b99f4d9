//! Operations on bits and bit fields, arithmetic with two results, and dot products of integers.

use rspirv::spirv::Op as Opcode;
use wavesmith_ir::{Emit, Flags, IntCond, Op, Type, Value};

use super::Reader;
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{Cast, Class, Intrinsic, Lowering, Operand, TypeId};

impl Reader<'_> {
    pub(super) fn bit_operation(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        use Opcode::*;
        let opcode = instruction.opcode;
        if matches!(opcode, SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat) {
            return self.integer_dot(ty, instruction);
        }
        let operands = self.rest(instruction)?;
        match (opcode, &*operands) {
            (Not | LogicalNot, &[value]) => {
                let ones = self.splat(value.ty, u64::MAX);
                self.integer(Op::Xor, value, ones)
            }
            (Any | All, [_]) if ty == TypeId::BOOL && operands[0].ty == ty => Ok(operands[0]),
            (Any, [_]) => self.intrinsic(Intrinsic::Reduce(Op::Or, Class::Integer), &operands, ty),
            (All, [_]) => self.intrinsic(Intrinsic::Reduce(Op::And, Class::Integer), &operands, ty),
            (SignBitSet, [_]) => self.built_in("signbit", &operands, ty, Flags::empty()),
            (BitReverse, [_]) => self.intrinsic(Intrinsic::Integer(Op::BitReverse, 1), &operands, ty),
            (BitCount, &[value]) => {
                let count = self.intrinsic(Intrinsic::Integer(Op::Popcount, 1), &operands, value.ty)?;
                self.resized(count, ty, false)
            }
            (BitFieldInsert, &[base, field, offset, count]) => {
                let (offset, count) = (self.resized(offset, ty, false)?, self.resized(count, ty, false)?);
                self.lowering.on_integers([base, field, offset, count], |out, [base, field, offset, count]| {
                    let [ones, zero] = [-1, 0].map(|bits| out.int(out.ty(base), bits));
                    let mask = extract(out, false, [ones, zero, count]);
                    let [mask, field] = [mask, field].map(|bits| out.apply(Op::Shl, &[bits, offset]));
                    let changes = out.apply(Op::Xor, &[base, field]);
                    let changes = out.apply(Op::And, &[changes, mask]);
                    out.apply(Op::Xor, &[base, changes])
                })
            }
            (BitFieldSExtract | BitFieldUExtract, &[base, offset, count]) => {
                let (offset, count) = (self.resized(offset, ty, false)?, self.resized(count, ty, false)?);
                let signed = opcode == BitFieldSExtract;
                self.lowering.on_integers([base, offset, count], |out, values| extract(out, signed, values))
            }
            (IAddCarry | ISubBorrow, &[left, right]) => {
                let low = self.integer(if opcode == IAddCarry { Op::Add } else { Op::Sub }, left, right)?;
                let (lesser, greater) = if opcode == IAddCarry { (low, left) } else { (left, right) };
                let carries = self.lowering.compare_integers(IntCond::ULt, lesser, greater)?;
                let carries = self.resized(carries, left.ty, false)?;
                self.lowering.pair(low, carries)
            }
            (UMulExtended | SMulExtended, &[left, right]) => {
                let low = self.integer(Op::Mul, left, right)?;
                let high = self.integer(if opcode == UMulExtended { Op::UMulHi } else { Op::SMulHi }, left, right)?;
                self.lowering.pair(low, high)
            }
            _ => Err(instruction.invalid("has the wrong number of operands")),
        }
    }

    fn integer_dot(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        use Opcode::*;
        let opcode = instruction.opcode;
        let signs = [!matches!(opcode, UDot | UDotAccSat), matches!(opcode, SDot | SDotAccSat)];
        let mut factors = self.operands::<2>(instruction)?;
        for (factor, signed) in factors.iter_mut().zip(signs) {
            let (out, pos) = (&mut self.lowering, instruction.pos);
            // The only packed format is four bytes in a word.
            if factor.ty.scalar().is_some() {
                let bytes = out.types.vector(TypeId::of(Type::I8), 4, pos)?;
                *factor = out.cast(Cast::Bits, *factor, bytes)?;
            }
            let wide = out.types.shaped_like(factor.ty, out.types[ty].part, pos)?;
            *factor = self.resized(*factor, wide, signed)?;
        }
        let products = self.integer(Op::Mul, factors[0], factors[1])?;
        let sum = self.intrinsic(Intrinsic::Reduce(Op::Add, Class::Integer), &[products], ty)?;
        if matches!(opcode, SDot | UDot | SUDot) {
            return Ok(sum);
        }
        let accumulator = self.next(instruction)?;
        self.intrinsic(Intrinsic::Saturating { op: Op::Add, signed: signs[0] }, &[sum, accumulator], ty)
    }
}

/// The field may be empty, or as wide as the type.
fn extract(out: &mut Lowering, signed: bool, [base, offset, count]: [Value; 3]) -> Value {
    let zero = out.constant(out.ty(base), 0);
    let below = out.apply(Op::Sub, &[zero, count]);
    let above = out.apply(Op::Sub, &[below, offset]);
    let raised = out.apply(Op::Shl, &[base, above]);
    let field = out.apply(if signed { Op::AShr } else { Op::LShr }, &[raised, below]);
    let is_empty = out.icmp(IntCond::Eq, count, zero);
    out.select(is_empty, zero, field)
}
