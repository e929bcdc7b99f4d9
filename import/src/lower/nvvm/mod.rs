//! NVIDIA's intrinsics, as operations that every target has.

mod float;
mod lanes;

use wavesmith_ir::{Atomic, AtomicOp, Emit, Flags, GlobalId, Inst, IntCond, Op, Ordering, Scope, Space, Type, Value};
use wavesmith_libm_device::integer;

pub use float::{FloatKind, FloatOp};
pub use lanes::{LaneOp, ShuffleMode, Vote};

use super::{Cast, Class, Lowering, Operand, TypeId};
use crate::error::Result;

const WORD: TypeId = TypeId::of(Type::I32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NvvmOp {
    Float(FloatOp),
    Lanes(LaneOp),
    /// Orders the workgroup's accesses, too. It may be given a number.
    Barrier,
    Fence(Ordering, Scope),
    Atomic(AtomicOp, Scope),
    /// `(pointer, alignment)`, from global memory that the launch doesn't write.
    LoadReadOnly,
    /// `(low, high, selectors)`: four of the eight bytes, or their signs.
    PermuteBytes,
    /// `(a, b, c)`: the distance between `a` and `b`, plus `c`.
    AddDistance {
        signed: bool,
    },
    /// The low word of the product of two 24-bit numbers.
    Multiply24 {
        signed: bool,
    },
    /// `Clz` or `Popcount`, as a word.
    Count(Op),
    /// `(value, count)`, with `FShl` or `FShr`.
    Rotate(Op),
    /// `FShl` or `FShr`, by at most the width.
    ClampedFunnel(Op),
    /// `(a, b, c)`: the products of the bytes of `a` and `b`, plus `c`.
    Dot {
        signed: [bool; 2],
    },
    /// The word of a `double` that starts at this bit.
    WordOfDouble(u8),
    /// `(low, high)`
    DoubleOfWords,
}

impl Lowering {
    pub fn nvvm(&mut self, op: NvvmOp, operands: &[Operand], result: TypeId) -> Result<Operand> {
        match (op, operands) {
            (NvvmOp::Float(op), _) => self.nvvm_float(op, operands, result),
            (NvvmOp::Lanes(op), _) => self.nvvm_lanes(op, operands, result),
            (NvvmOp::Barrier, [] | [_]) => {
                self.ordered_barrier(Scope::Workgroup);
                Ok(Operand::VOID)
            }
            (NvvmOp::Fence(ordering, scope), []) => {
                self.fence(ordering, scope);
                Ok(Operand::VOID)
            }
            (NvvmOp::Atomic(op, scope), [pointer, values @ ..])
                if values.len() == 1 + usize::from(op == AtomicOp::CompareSwap) =>
            {
                let atomic = Atomic { op, ordering: Ordering::Relaxed, scope };
                let old = self.atomic(atomic, values[0].ty, *pointer, values, None, Flags::APPROX)?;
                Ok(self.assemble(values[0].ty, &[self.part(old, 0)]))
            }
            (NvvmOp::LoadReadOnly, &[pointer, align]) => {
                self.types.check_value(result, self.pos)?;
                let align = Some(self.immediate(align)? as u32).filter(|align| align.is_power_of_two());
                let pointer = self.cast(Cast::AddressSpace, pointer, TypeId::of(Type::Ptr(Space::Global)))?;
                self.load(result, pointer, align, Flags::UNWRITTEN | Flags::READ_ONLY)
            }
            (NvvmOp::PermuteBytes, &[low, high, selectors]) => {
                let words = self.words([low, high, selectors])?;
                Ok(Operand::scalar(Type::I32, integer::permute_bytes(self, words)))
            }
            (NvvmOp::AddDistance { signed }, &[a, b, c]) => self.on_integers([a, b, c], |this, [a, b, c]| {
                let distance = integer::distance(this, signed, [a, b]);
                this.apply(Op::Add, &[distance, c])
            }),
            (NvvmOp::Multiply24 { signed }, &[a, b]) => {
                self.multiply_24(signed, [a, b], Type::I32).map(|product| Operand::scalar(Type::I32, product))
            }
            (NvvmOp::Count(op), &[a]) => {
                let count = self.on_integers([a], |this, values| this.apply(op, &values))?;
                let count = self.integer_value(count)?;
                Ok(Operand::scalar(Type::I32, self.resize(count, Type::I32, false)))
            }
            (NvvmOp::Rotate(op), &[a, count]) => {
                let (count, lane) = (self.integer_value(count)?, self.lane_type(a.ty, Class::Integer)?);
                let count = self.resize(count, lane, false);
                self.on_integers([a], |this, [a]| this.apply(op, &[a, a, count]))
            }
            (NvvmOp::ClampedFunnel(op), &[high, low, count]) => {
                let ([high, low, count], width) = (self.words([high, low, count])?, self.int(Type::I32, 32));
                let (fits, shifted) = (self.icmp(IntCond::ULt, count, width), self.apply(op, &[high, low, count]));
                Ok(Operand::scalar(Type::I32, self.select(fits, shifted, if op == Op::FShl { low } else { high })))
            }
            (NvvmOp::Dot { signed: [first, second] }, &[a, b, c]) => {
                let sum = self.dot_product([(a, first), (b, second), (c, false)], 8, false)?;
                Ok(Operand::scalar(Type::I32, sum))
            }
            (NvvmOp::WordOfDouble(first_bit), &[double]) => {
                self.check_type(double.ty, TypeId::of(Type::F64))?;
                let bits = self.reinterpret(self.part(double, 0), Type::I64);
                Ok(Operand::scalar(Type::I32, self.piece(bits, first_bit.into(), Type::I32)))
            }
            (NvvmOp::DoubleOfWords, &[low, high]) => {
                let words = self.words([low, high])?;
                Ok(Operand::scalar(Type::F64, self.repack(&words, Type::F64)[0]))
            }
            _ => Err(self.wrong_argument_count()),
        }
    }

    /// A barrier that also counts the work-items for which a condition holds, in a shared word that only it uses.
    pub fn count_at_barrier(&mut self, counter: GlobalId, condition: Value) -> Value {
        let pointer = self.emit(Inst::new(Op::Global(counter), Type::Ptr(Space::Shared), &[]));
        let (zero, vote) = (self.int(Type::I32, 0), self.resize(condition, Type::I32, false));
        let mut step = |op, ty, operands: &[Value]| {
            let atomic = Atomic { op, ordering: Ordering::Relaxed, scope: Scope::Workgroup };
            let old = self.emit(Inst::new(Op::Atomic(atomic), ty, operands));
            self.ordered_barrier(Scope::Workgroup);
            old
        };
        step(AtomicOp::Store, Type::Void, &[pointer, zero]);
        step(AtomicOp::Add, Type::I32, &[pointer, vote]);
        step(AtomicOp::Load, Type::I32, &[pointer])
    }

    pub(super) fn words<const N: usize>(&self, operands: [Operand; N]) -> Result<[Value; N]> {
        operands.iter().try_for_each(|operand| self.check_type(operand.ty, WORD))?;
        Ok(operands.map(|operand| self.part(operand, 0)))
    }
}
