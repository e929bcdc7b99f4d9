//! AMD's intrinsics that take several of the operations that every target has.

mod buffer;
mod packed;

use wavesmith_ir::{
    Atomic, AtomicOp, Direction, Emit, Flags, FloatCond, IntCond, Op, Ordering, Scope, Type, Value, float,
};

pub use buffer::BufferOp;

use super::{Class, Lowering, Operand, TypeId};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AmdOp {
    /// `(high, low, bytes)`
    AlignBytes,
    /// `(high, low, selectors)`
    PermuteBytes,
    /// `(a, b, c)`: the distances between the pieces of `a` and `b`, shifted left, plus `c`.
    AddDistances {
        bits: u8,
        shift: u8,
        skips_zeros: bool,
    },
    /// `(a, b, roundings)`, byte by byte.
    Average,
    /// The bits from 32 on if `is_high`, of the product of two 24-bit numbers.
    Multiply24 {
        signed: bool,
        is_high: bool,
    },
    /// `(a, b, c, whether it saturates)`. Without a fixed `signed`, each factor follows whether it is signed.
    Dot {
        bits: u8,
        signed: Option<bool>,
    },
    /// How many bits at the top are alike, or -1 if all are.
    CountSignBits,
    /// What lies above the floor, but never 1.
    Fraction,
    /// Two floats as halves, rounded toward zero.
    PackHalves,
    /// `(pointer, value)`, and perhaps `(ordering, scope, whether it is volatile)`.
    Atomic(AtomicOp),
    /// Whatever its operands are.
    Fence(Ordering, Scope),
    Buffer(BufferOp),
}

impl Lowering {
    pub(super) fn amdgcn(&mut self, op: AmdOp, operands: &[Operand], result: TypeId) -> Result<Operand> {
        let value = match (op, operands) {
            (AmdOp::AlignBytes, &[high, low, bytes]) => {
                let [high, low, bytes] = self.words([high, low, bytes])?;
                let count = self.apply_int(Op::Shl, bytes, 3);
                self.apply(Op::FShr, &[high, low, count])
            }
            (AmdOp::PermuteBytes, &[a, b, c]) => self.words([a, b, c]).map(|words| self.select_bytes(words))?,
            (AmdOp::AddDistances { bits, shift, skips_zeros }, &[a, b, c]) => {
                let [a, b, c] = self.words([a, b, c])?;
                let distances = self.sum_of_distances([a, b], bits.into(), skips_zeros);
                let shifted = self.apply_int(Op::Shl, distances, shift.into());
                self.apply(Op::Add, &[shifted, c])
            }
            (AmdOp::Average, &[a, b, c]) => self.words([a, b, c]).map(|words| self.average_bytes(words))?,
            (AmdOp::Multiply24 { signed, is_high }, &[a, b]) => {
                let to = if result == TypeId::of(Type::I64) { Type::I64 } else { Type::I32 };
                let product = self.multiply_24(signed, [a, b], if is_high { Type::I64 } else { to })?;
                if is_high { self.piece(product, 32, Type::I32) } else { product }
            }
            (AmdOp::Dot { bits, signed: Some(signed) }, &[a, b, c, saturates]) => {
                self.dot_product([(a, signed), (b, signed), (c, signed)], bits.into(), self.immediate(saturates)? != 0)?
            }
            (AmdOp::Dot { bits, signed: None }, &[a_is_signed, a, b_is_signed, b, c, saturates]) => {
                let factors =
                    [(a, self.immediate(a_is_signed)? != 0), (b, self.immediate(b_is_signed)? != 0), (c, true)];
                self.dot_product(factors, bits.into(), self.immediate(saturates)? != 0)?
            }
            (AmdOp::CountSignBits, &[a]) => {
                let [word] = self.words([a])?;
                let sign = self.sign_mask(word);
                let magnitude = self.apply(Op::Xor, &[word, sign]);
                self.shift_to_top(magnitude)
            }
            (AmdOp::Fraction, &[a]) => {
                let lane = self.lane_type(a.ty, Class::Float)?;
                return Ok(self.map(a.ty, [a], |this, [value]| this.fraction_below_one(value, lane)));
            }
            (AmdOp::PackHalves, &[a, b]) => {
                [a, b].iter().try_for_each(|float| self.check_type(float.ty, TypeId::of(Type::F32)))?;
                let halves =
                    [a, b].map(|float| self.resize_float(self.part(float, 0), Type::F16, Some(Direction::Zero)));
                let ty = self.types.vector(TypeId::of(Type::F16), 2, self.pos)?;
                return Ok(self.assemble(ty, &halves));
            }
            (AmdOp::Atomic(op), &[pointer, value, ref options @ ..]) => {
                const MONOTONIC: u64 = 2;
                let option = |index: usize| options.get(index).and_then(|&option| self.constant_of(option));
                let ordering = if option(0) == Some(MONOTONIC) { Ordering::Relaxed } else { Ordering::SeqCst };
                let flags = if option(2) == Some(1) { Flags::VOLATILE } else { Flags::empty() };
                let atomic = Atomic { op, ordering, scope: Scope::Device };
                return self.atomic(atomic, value.ty, pointer, &[value], None, flags);
            }
            (AmdOp::Fence(ordering, scope), _) => {
                self.fence(ordering, scope);
                return Ok(Operand::VOID);
            }
            (AmdOp::Buffer(op), _) => return self.buffer(op, operands, result),
            _ => return Err(self.wrong_argument_count()),
        };
        Ok(Operand::scalar(self.ty(value), value))
    }

    /// The count of a word's leading zeros, or all ones for zero.
    pub fn shift_to_top(&mut self, word: Value) -> Value {
        let [zero, ones] = [0, -1].map(|number| self.int(Type::I32, number));
        let (is_zero, count) = (self.icmp(IntCond::Eq, word, zero), self.apply_with(Op::Clz, Flags::OPEN, &[word]));
        self.select(is_zero, ones, count)
    }

    /// Just below a whole number, the difference rounds up to 1.
    fn fraction_below_one(&mut self, value: Value, ty: Type) -> Value {
        let (floor, one) = (self.apply(Op::Floor, &[value]), self.float(ty, 1.0));
        let (difference, below_one) =
            (self.apply(Op::FSub, &[value, floor]), self.constant(ty, float::from_f64(ty, 1.0) - 1));
        let is_one = self.fcmp(FloatCond::EQUAL, difference, one);
        self.select(is_one, below_one, difference)
    }
}
