//! The intrinsic functions, and the instructions that each becomes.

use smallvec::SmallVec;
use wavesmith_ir::launch::GLOBAL_OFFSETS;
use wavesmith_ir::{Emit, Flags, GlobalId, IntCond, Op, Ordering, Query, Scope, Space, Type, Value};

use super::nvvm::NvvmOp;
use super::{AmdOp, Cast, Class, Lowering, Operand, Parts, Transfer, TypeId, WaveOp};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// One operation on this many floats of one type.
    Float(Op, u8),
    /// One operation on this many integers of one type.
    Integer(Op, u8),
    /// `Clz` or `Ctz`: `(value, whether zero gives an open result)`.
    CountZeros(Op),
    Absolute,
    SwapBytes,
    Saturating {
        op: Op,
        signed: bool,
    },
    WithOverflow {
        op: Op,
        signed: bool,
    },
    ThreeWay {
        signed: bool,
    },
    SaturatingCast {
        signed: bool,
    },
    /// Rounds with this operation, then converts to a signed integer.
    RoundToInteger(Op),
    /// Two operations on one float, whose results make a struct.
    FloatPair(Op, Op),
    /// The hardware's approximation.
    SineOfTurns {
        is_cosine: bool,
    },
    /// `(angle, segment)`, from the variable that `two_over_pi` makes.
    TwoOverPi(GlobalId),
    /// The hidden arguments of code object version 4, which start with the global offsets.
    OldHiddenArguments,
    FromHalfBits,
    /// `(value, first bit, width)`
    BitField {
        signed: bool,
    },
    /// To a whole exponent.
    Power,
    Ldexp,
    Frexp,
    FrexpExponent,
    FloatClass,
    /// Folds a vector's lanes in order. `FAdd` and `FMul` take a starting value first.
    Reduce(Op, Class),
    /// Gives its first argument.
    Identity,
    /// Gives its argument, which the optimiser must not look through.
    Opaque,
    /// Gives a value that nothing needs.
    Token,
    /// Converts its argument to the type of the call.
    Convert(Cast),
    ToHalfBits,
    IsConstant,
    /// `(pointer, whether the answer errs low, ...)`. The size is never known.
    ObjectSize,
    /// `(pointer, mask)`
    MaskPointer,
    /// Whether a generic pointer points into this space.
    PointsInto(Space),
    Amd(AmdOp),
    Transfer(Transfer),
    /// `(pointers, mask, what the other lanes get)`. Up to LLVM 21, an alignment follows the pointers.
    MaskedLoad,
    /// `(value, pointers, mask)`, and the same alignment.
    MaskedStore,
    /// As `memcmp`.
    CompareBytes,
    Query(Query),
    Wave(WaveOp),
    Nvvm(NvvmOp),
    Barrier,
    WaveBarrier,
    Trap,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub value: Operand,
    /// Promised of a pointer.
    pub align: Option<u32>,
}

impl Lowering {
    /// `result` is the type that the call claims to have, and `flags` are its floating-point permissions.
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Argument],
        result: TypeId,
        flags: Flags,
    ) -> Result<Operand> {
        let value = match (intrinsic, arguments) {
            (Intrinsic::Transfer(kind), &[target, source, length, is_volatile]) => {
                let flags = if self.immediate(is_volatile.value)? == 0 { Flags::empty() } else { Flags::VOLATILE };
                self.transfer(kind, [target, source, length], flags)?;
                Operand::VOID
            }
            (Intrinsic::MaskedLoad, &[pointers, ref align @ .., mask, otherwise]) => {
                self.masked_load(self.stated_alignment(pointers, align)?, mask.value, otherwise.value)?
            }
            (Intrinsic::MaskedStore, &[value, pointers, ref align @ .., mask]) => {
                self.masked_store(self.stated_alignment(pointers, align)?, mask.value, value.value)?;
                Operand::VOID
            }
            (Intrinsic::Nvvm(op), []) => self.nvvm(op, &[], result)?,
            (Intrinsic::Amd(op), []) => self.amdgcn(op, &[], result)?,
            (_, []) | (Intrinsic::Trap, _) => self.nullary(intrinsic)?,
            _ => {
                let operands: SmallVec<[Operand; 4]> = arguments.iter().map(|argument| argument.value).collect();
                self.on_values(intrinsic, &operands, result, flags)?
            }
        };
        self.check_type(result, value.ty)?;
        Ok(value)
    }

    fn nullary(&mut self, intrinsic: Intrinsic) -> Result<Operand> {
        match intrinsic {
            Intrinsic::Query(query) => {
                let value = self.query(query);
                return Ok(Operand::scalar(self.ty(value), value));
            }
            Intrinsic::OldHiddenArguments => {
                let hidden = self.query(Query::HiddenArguments);
                return Ok(Operand::scalar(self.ty(hidden), self.apply_int(Op::PtrAdd, hidden, GLOBAL_OFFSETS.into())));
            }
            // LLVM moves no access across the barrier, and sources rely on that in the place of fences.
            Intrinsic::Barrier => self.ordered_barrier(Scope::Workgroup),
            // A wave's lanes run together, so all that remains is to keep accesses on their side of it.
            Intrinsic::WaveBarrier => self.fence(Ordering::AcqRel, Scope::Wave),
            Intrinsic::Trap => self.trap(),
            _ => return Err(self.wrong_argument_count()),
        }
        Ok(Operand::VOID)
    }

    fn on_values(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[Operand],
        result: TypeId,
        flags: Flags,
    ) -> Result<Operand> {
        use Intrinsic::*;
        if self.odd_width(operands[0].ty).is_some()
            && let Some(value) = self.odd_intrinsic(intrinsic, operands)?
        {
            return Ok(value);
        }
        match (intrinsic, operands) {
            (Ldexp | Power | FloatClass, &[a, b]) if self.is_bfloat(a.ty) => {
                let single = self.promoted(a)?;
                let value = self.on_values(intrinsic, &[single, b], result, flags)?;
                if intrinsic == FloatClass { Ok(value) } else { self.cast(Cast::FloatTrunc, value, a.ty) }
            }
            (Float(Op::FMed3, _), &[a, b, c]) if a.ty == TypeId::of(Type::F16) => {
                self.median_of_halves(flags, [a, b, c])
            }
            (Float(op, 1), &[a]) => self.float_op(op, flags, [a]),
            (Float(op, 2), &[a, b]) => self.float_op(op, flags, [a, b]),
            (Float(op, 3), &[a, b, c]) => self.float_op(op, flags, [a, b, c]),
            (Integer(op, 1), &[a]) => self.on_integers([a], |this, values| this.apply(op, &values)),
            (Integer(op, 2), &[a, b]) => self.integer_binary(op, Flags::empty(), a, b),
            (Integer(op, 3), &[a, b, c]) => self.on_integers([a, b, c], |this, values| this.apply(op, &values)),
            (CountZeros(op), &[a, is_open]) => {
                let flags = if self.immediate(is_open)? == 0 { Flags::empty() } else { Flags::OPEN };
                self.on_integers([a], |this, values| this.apply_with(op, flags, &values))
            }
            (Absolute, &[a] | &[a, _]) => self.on_integers([a], |this, [a]| this.absolute(a)),
            (SwapBytes, &[a]) if self.types[a.ty].part == Type::I8 => Err(self.expected("two bytes or more", a.ty)),
            (SwapBytes, &[a]) => self.on_integers([a], |this, [a]| this.swap_bytes(a)),
            (Saturating { op, signed }, &[a, b]) => {
                self.on_integers([a, b], |this, [a, b]| this.saturating(op, signed, a, b))
            }
            (WithOverflow { op, signed }, &[a, b]) => self.overflow_pair(op, signed, a, b),
            (ThreeWay { signed }, &[a, b]) => self.three_way(signed, a, b, result),
            (SaturatingCast { signed }, &[a]) => self.cast(Cast::FloatToInt { signed, saturates: true }, a, result),
            (RoundToInteger(op), &[a]) => {
                let rounded = self.float_op(op, flags, [a])?;
                let converted = self.cast(Cast::FloatToInt { signed: true, saturates: false }, rounded, result)?;
                // Out of range, the result is unspecified but not poison.
                Ok(self.freeze(converted))
            }
            (FloatPair(first, second), &[a]) => {
                let (first, second) = (self.float_op(first, flags, [a])?, self.float_op(second, flags, [a])?);
                self.pair(first, second)
            }
            (SineOfTurns { is_cosine }, &[a]) => self.sine_of_turns(is_cosine, a),
            (TwoOverPi(table), &[angle, segment]) => self.segment_of_two_over_pi(table, angle, segment),
            (FromHalfBits, &[a]) => {
                let half = self.cast(Cast::Bits, a, TypeId::of(Type::F16))?;
                self.cast(Cast::FloatExt, half, result)
            }
            (BitField { signed }, &[a, start, width]) => {
                self.on_integers([a, start, width], |this, values| this.bit_field(signed, values))
            }
            (Power, &[a, exponent]) => self.power(flags, a, exponent),
            (Ldexp, &[a, exponent]) => self.ldexp(a, exponent),
            (Frexp, &[a]) => {
                let fraction = self.float_op(Op::FrexpMant, Flags::empty(), [a])?;
                let exponent = self.frexp_exponent(a, self.member(result, 1)?.ty)?;
                self.pair(fraction, exponent)
            }
            (FrexpExponent, &[a]) => self.frexp_exponent(a, result),
            (FloatClass, &[a, classes]) => self.float_class(a, classes),
            (Reduce(op @ (Op::FAdd | Op::FMul), class), &[start, vector]) => {
                self.reduce(op, class, flags, Some(start), vector)
            }
            (Reduce(op, class), &[vector]) if !matches!(op, Op::FAdd | Op::FMul) => {
                self.reduce(op, class, flags, None, vector)
            }
            (Identity, &[a, ..]) => Ok(a),
            (CompareBytes, &[a, b, length]) => self.compare_bytes([a, b], length),
            (Opaque, &[a]) => Ok(self.freeze(a)),
            (Token, _) => Ok(self.build(result, Self::undef)),
            (Convert(cast), &[a]) => self.cast(cast, a, result),
            (ToHalfBits, &[a]) => {
                let half = self.cast(Cast::FloatTrunc, a, TypeId::of(Type::F16))?;
                self.cast(Cast::Bits, half, result)
            }
            (IsConstant, &[a]) => {
                Ok(Operand::scalar(Type::I1, self.constant(Type::I1, self.constant_of(a).is_some().into())))
            }
            (ObjectSize, &[_, errs_low, ..]) => {
                let (lane, size) = (self.lane_type(result, Class::Integer)?, self.immediate(errs_low)?.wrapping_sub(1));
                Ok(Operand::scalar(lane, self.constant(lane, size)))
            }
            (MaskPointer, &[pointer, mask]) => {
                // As a step back, which keeps the pointer's origin known.
                let (base, space) = self.pointer_value(pointer)?;
                let (address, mask) = (self.reinterpret(base, space.offset_type()), self.integer_value(mask)?);
                let mask = self.resize(mask, space.offset_type(), false);
                let masked = self.apply(Op::And, &[address, mask]);
                let step = self.apply(Op::Sub, &[masked, address]);
                Ok(Operand::scalar(Type::Ptr(space), self.apply(Op::PtrAdd, &[base, step])))
            }
            (PointsInto(space), &[pointer]) => self.points_into(pointer, space),
            (Amd(op), _) => self.amdgcn(op, operands, result),
            (Nvvm(op), _) => self.nvvm(op, operands, result),
            (Wave(op), _) => self.wave(op, operands, result),
            _ => Err(self.wrong_argument_count()),
        }
    }

    pub fn on_integers<const N: usize>(
        &mut self,
        operands: [Operand; N],
        make: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Result<Operand> {
        self.check_integers(&operands)?;
        Ok(self.map(operands[0].ty, operands, make))
    }

    fn check_integers(&self, operands: &[Operand]) -> Result<()> {
        let ty = operands[0].ty;
        if self.lane_type(ty, Class::Integer)? == Type::I1 {
            return Err(self.unsupported("this intrinsic on `i1`"));
        }
        operands.iter().try_for_each(|operand| self.check_type(operand.ty, ty))
    }

    /// The integer lanes of `claimed`, and the type that has one for each lane of `like`.
    fn integer_result(&mut self, like: Operand, claimed: TypeId) -> Result<(Type, TypeId)> {
        let lane = self.lane_type(claimed, Class::Integer)?;
        Ok((lane, self.types.shaped_like(like.ty, lane, self.pos)?))
    }

    /// -1, 0 or 1, of type `ty`, as `left` is less than, equal to or greater than `right`.
    fn three_way(&mut self, signed: bool, left: Operand, right: Operand, ty: TypeId) -> Result<Operand> {
        let less = if signed { IntCond::SLt } else { IntCond::ULt };
        let (is_less, is_greater) =
            (self.compare_integers(less, left, right)?, self.compare_integers(less, right, left)?);
        let otherwise = self.cast(Cast::ZExt, is_greater, ty)?;
        let minus_one = self.build(ty, |this, part| this.int(part, -1));
        self.choose(is_less, minus_one, otherwise)
    }

    fn overflow_pair(&mut self, op: Op, signed: bool, left: Operand, right: Operand) -> Result<Operand> {
        let mut overflows = Parts::new();
        let wrapped = self.on_integers([left, right], |this, [left, right]| {
            let (wrapped, overflowed) = this.with_overflow(op, signed, left, right);
            overflows.push(overflowed);
            wrapped
        })?;
        let booleans = self.types.shaped_like(left.ty, Type::I1, self.pos)?;
        let overflows = self.assemble(booleans, &overflows);
        self.pair(wrapped, overflows)
    }

    pub fn pair(&mut self, first: Operand, second: Operand) -> Result<Operand> {
        let ty = self.types.structure(&[first.ty, second.ty], false, self.pos)?;
        let parts: Parts = self.parts(first).chain(self.parts(second)).collect();
        Ok(self.assemble(ty, &parts))
    }

    fn ldexp(&mut self, value: Operand, exponent: Operand) -> Result<Operand> {
        self.lane_type(value.ty, Class::Float)?;
        let (exponent_lane, exponent_type) = self.integer_result(value, exponent.ty)?;
        self.check_type(exponent.ty, exponent_type)?;
        Ok(self.map(value.ty, [value, exponent], |this, [value, mut exponent]| {
            if exponent_lane == Type::I64 {
                exponent = this.apply_int(Op::SMin, exponent, i32::MAX.into());
                exponent = this.apply_int(Op::SMax, exponent, i32::MIN.into());
            }
            let exponent = this.resize(exponent, Type::I32, true);
            this.apply(Op::Ldexp, &[value, exponent])
        }))
    }

    fn frexp_exponent(&mut self, value: Operand, claimed: TypeId) -> Result<Operand> {
        self.lane_type(value.ty, Class::Float)?;
        let (lane, ty) = self.integer_result(value, claimed)?;
        Ok(self.map(ty, [value], |this, [value]| {
            let exponent = this.convert(Op::FrexpExp, Type::I32, value);
            this.resize(exponent, lane, true)
        }))
    }

    fn float_class(&mut self, value: Operand, classes: Operand) -> Result<Operand> {
        self.lane_type(value.ty, Class::Float)?;
        let test = Op::FClass(self.immediate(classes)? as u16 & 0x3ff);
        let ty = self.types.shaped_like(value.ty, Type::I1, self.pos)?;
        Ok(self.map(ty, [value], |this, [value]| this.convert(test, Type::I1, value)))
    }

    pub fn reduce(
        &mut self,
        op: Op,
        class: Class,
        flags: Flags,
        start: Option<Operand>,
        vector: Operand,
    ) -> Result<Operand> {
        let (element, lanes) = self.vector_shape(vector.ty)?;
        let mut total = start.unwrap_or_else(|| self.lane(vector, element, 0));
        for lane in u32::from(start.is_none())..lanes {
            let next = self.lane(vector, element, lane);
            total = match class {
                Class::Float => self.float_op(op, flags, [total, next])?,
                _ => self.integer_binary(op, Flags::empty(), total, next)?,
            };
        }
        Ok(total)
    }

    pub(super) fn immediate(&self, operand: Operand) -> Result<u64> {
        self.constant_of(operand).ok_or_else(|| self.unsupported("a variable as this intrinsic's last argument"))
    }

    pub fn wrong_argument_count(&self) -> Error {
        self.invalid("wrong number of arguments for this intrinsic")
    }
}
