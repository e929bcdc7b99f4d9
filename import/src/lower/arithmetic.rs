//! Arithmetic, comparisons, selects and conversions, lane by lane.

use wavesmith_ir::{Emit, Flags, FloatCond, Inst, IntCond, Op, Space, Type, Value};

use super::{Class, Lowering, Operand, TypeId};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    FloatTrunc,
    FloatExt,
    IntToFloat {
        signed: bool,
    },
    /// Unless it saturates, a value out of range gives an open result.
    FloatToInt {
        signed: bool,
        saturates: bool,
    },
    PointerToInt,
    IntToPointer,
    AddressSpace,
    Bits,
}

impl Lowering {
    /// `flags` are the source's promises. Division by zero and oversized shifts give open values.
    #[inline]
    pub fn integer_binary(&mut self, op: Op, flags: Flags, left: Operand, right: Operand) -> Result<Operand> {
        self.check_type(right.ty, left.ty)?;
        if self.odd_width(left.ty).is_some() {
            return self.odd_binary(op, left, right);
        }
        self.lane_type(left.ty, Class::Integer)?;
        if self.saturates_like_ptx && matches!(op, Op::Shl | Op::LShr | Op::AShr) {
            return self.on_integers([left, right], |this, [value, count]| this.clamped_shift(op, flags, value, count));
        }
        let has_edge_cases = matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::Shl | Op::LShr | Op::AShr);
        let flags = if has_edge_cases { flags | Flags::OPEN } else { flags };
        Ok(self.map(left.ty, [left, right], |this, [left, right]| this.integer_op(op, flags, left, right)))
    }

    /// Applies `op` to floats of one type.
    #[inline]
    pub fn float_op<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Operand; N]) -> Result<Operand> {
        let ty = operands[0].ty;
        operands.iter().try_for_each(|operand| self.check_type(operand.ty, ty))?;
        if self.is_bfloat(ty) {
            return Ok(self.bfloat_op(op, flags, operands));
        }
        let lane = self.lane_type(ty, Class::Float)?;
        let flags = flags & float_flags_of(op, lane);
        Ok(self.map(ty, operands, |this, values| this.emit(Inst::new(op, lane, &values).with_flags(flags))))
    }

    #[inline]
    pub fn compare_integers(&mut self, cond: IntCond, left: Operand, right: Operand) -> Result<Operand> {
        self.check_type(right.ty, left.ty)?;
        if self.odd_width(left.ty).is_some() {
            return self.odd_compare(cond, left, right);
        }
        if self.types[left.ty].part.space().is_none() {
            self.lane_type(left.ty, Class::Integer)?;
        }
        let ty = self.types.shaped_like(left.ty, Type::I1, self.pos)?;
        Ok(self.map(ty, [left, right], |this, [left, right]| this.compare(cond, left, right)))
    }

    pub fn compare_floats(&mut self, cond: FloatCond, flags: Flags, left: Operand, right: Operand) -> Result<Operand> {
        self.check_type(right.ty, left.ty)?;
        let (left, right) = (self.promoted(left)?, self.promoted(right)?);
        self.lane_type(left.ty, Class::Float)?;
        let ty = self.types.shaped_like(left.ty, Type::I1, self.pos)?;
        Ok(self.map(ty, [left, right], |this, values| {
            if cond.is_empty() || cond.is_all() {
                return this.constant(Type::I1, cond.is_all().into());
            }
            this.emit(Inst::new(Op::FCmp(cond), Type::I1, &values).with_flags(flags & Flags::NO_NAN))
        }))
    }

    /// Compares with the predicate that has this number in LLVM.
    pub fn compare_by_number(&mut self, predicate: u64, flags: Flags, [left, right]: [Operand; 2]) -> Result<Operand> {
        use IntCond::*;
        if predicate < 16 {
            let outcomes = [FloatCond::EQUAL, FloatCond::GREATER, FloatCond::LESS, FloatCond::UNORDERED];
            let holding = (0..).zip(outcomes).filter(|(bit, _)| predicate >> bit & 1 != 0);
            return self.compare_floats(holding.map(|(_, outcome)| outcome).collect(), flags, left, right);
        }
        match [Eq, Ne, UGt, UGe, ULt, ULe, SGt, SGe, SLt, SLe].get(predicate.wrapping_sub(32) as usize) {
            Some(&cond) => self.compare_integers(cond, left, right),
            None => Err(self.invalid(format!("no comparison has the number {predicate}"))),
        }
    }

    pub fn choose(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Result<Operand> {
        self.check_type(if_false.ty, if_true.ty)?;
        if condition.ty != TypeId::BOOL {
            let conditions = self.types.shaped_like(if_true.ty, Type::I1, self.pos)?;
            self.check_type(condition.ty, conditions)?;
        }
        let parts_per_lane = self.types[self.types.element(if_true.ty)].parts as usize;
        let mut index = 0;
        Ok(self.map(if_true.ty, [if_true, if_false], |this, [if_true, if_false]| {
            let condition = this.part(condition, index / parts_per_lane);
            index += 1;
            if if_true == if_false { if_true } else { this.select(condition, if_true, if_false) }
        }))
    }

    pub fn freeze(&mut self, operand: Operand) -> Operand {
        self.map(operand.ty, [operand], |this, [value]| match this.function.op(value) {
            Op::Undef => this.constant(this.ty(value), 0),
            op if op.is_floating() => value,
            _ => this.apply(Op::Copy, &[value]),
        })
    }

    pub fn cast(&mut self, cast: Cast, operand: Operand, ty: TypeId) -> Result<Operand> {
        let (source, target) = match cast {
            Cast::Bits => return self.bitcast(operand, ty),
            _ if self.is_bfloat(operand.ty) || self.is_bfloat(ty) => return self.bfloat_cast(cast, operand, ty),
            _ if self.odd_width(operand.ty).or(self.odd_width(ty)).is_some() => {
                return self.odd_cast(cast, operand, ty);
            }
            Cast::Trunc | Cast::ZExt | Cast::SExt => (Class::Integer, Class::Integer),
            Cast::FloatTrunc | Cast::FloatExt => (Class::Float, Class::Float),
            Cast::IntToFloat { .. } => (Class::Integer, Class::Float),
            Cast::FloatToInt { .. } => (Class::Float, Class::Integer),
            Cast::PointerToInt => (Class::Pointer, Class::Integer),
            Cast::IntToPointer => (Class::Integer, Class::Pointer),
            Cast::AddressSpace => (Class::Pointer, Class::Pointer),
        };
        let (from, to) = (self.lane_type(operand.ty, source)?, self.lane_type(ty, target)?);
        let widths_fit = match cast {
            Cast::Trunc | Cast::FloatTrunc => to.bits() < from.bits(),
            Cast::ZExt | Cast::SExt | Cast::FloatExt => to.bits() > from.bits(),
            _ => true,
        };
        if !widths_fit || self.types.lanes(operand.ty) != self.types.lanes(ty) {
            return Err(self.invalid_cast(operand.ty, ty));
        }
        let is_device_memory = |pointer| matches!(pointer, Type::Ptr(Space::Global | Space::Constant));
        let is_generic = [from, to].contains(&Type::Ptr(Space::Generic));
        if cast == Cast::AddressSpace && !(is_generic || is_device_memory(from) && is_device_memory(to)) {
            return Err(self.unsupported(format!("a cast to {}", self.describe_cast(operand.ty, ty))));
        }
        Ok(self.map(ty, [operand], |this, [value]| this.cast_lane(cast, value, to)))
    }

    pub(super) fn invalid_cast(&self, from: TypeId, to: TypeId) -> Error {
        self.invalid(format!("this cast cannot {}", self.describe_cast(from, to)))
    }

    pub(super) fn describe_cast(&self, from: TypeId, to: TypeId) -> String {
        format!("turn `{}` into `{}`", self.types.describe(from), self.types.describe(to))
    }

    #[inline]
    fn cast_lane(&mut self, cast: Cast, value: Value, to: Type) -> Value {
        match cast {
            Cast::Trunc | Cast::ZExt | Cast::SExt => self.resize(value, to, cast == Cast::SExt),
            Cast::FloatTrunc => self.convert(Op::FTrunc, to, value),
            Cast::FloatExt => self.convert(Op::FExt, to, value),
            Cast::IntToFloat { signed } => self.convert(if signed { Op::SToF } else { Op::UToF }, to, value),
            Cast::FloatToInt { signed, saturates } => self.float_to_int(value, to, signed, saturates),
            Cast::AddressSpace
                if (self.ty(value) == Type::Ptr(Space::Generic)) != (to == Type::Ptr(Space::Generic)) =>
            {
                self.convert(Op::SpaceCast, to, value)
            }
            Cast::AddressSpace => self.reinterpret(value, to),
            Cast::PointerToInt | Cast::IntToPointer | Cast::Bits => {
                let bits = self.reinterpret(value, self.ty(value).as_int());
                let bits = self.resize(bits, to.as_int(), false);
                self.reinterpret(bits, to)
            }
        }
    }

    fn float_to_int(&mut self, value: Value, to: Type, signed: bool, saturates: bool) -> Value {
        if to == Type::I1 {
            let (cond, edge) = if signed { (FloatCond::LESS, -1.0) } else { (FloatCond::GREATER, 1.0) };
            let edge = self.float(self.ty(value), edge);
            return self.fcmp(cond | FloatCond::EQUAL, value, edge);
        }
        if self.saturates_like_ptx && !saturates {
            return wavesmith_libm_device::rounded::to_integer(self, None, signed, value, to);
        }
        let flags = if saturates { Flags::empty() } else { Flags::OPEN };
        self.emit(Inst::new(if signed { Op::FToS } else { Op::FToU }, to, &[value]).with_flags(flags))
    }

    /// An integer operation on two scalars, which may be `i1`.
    #[inline]
    pub(super) fn integer_op(&mut self, op: Op, flags: Flags, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        if ty != Type::I1 {
            return self.emit(Inst::new(op, ty, &[left, right]).with_flags(flags));
        }
        match op {
            Op::Xor | Op::Add | Op::Sub => self.apply(Op::Xor, &[left, right]),
            Op::And | Op::Mul | Op::UMin | Op::SMax => self.apply(Op::And, &[left, right]),
            Op::Or | Op::UMax | Op::SMin => self.apply(Op::Or, &[left, right]),
            Op::URem | Op::SRem => self.constant(Type::I1, 0),
            // The only defined divisor is 1, and the only defined shift count is 0.
            _ => left,
        }
    }

    /// Compares two scalars, which may be `i1`.
    #[inline]
    pub fn compare(&mut self, cond: IntCond, left: Value, right: Value) -> Value {
        if self.ty(left) != Type::I1 {
            return self.icmp(cond, left, right);
        }
        let not = |this: &mut Self, value| this.apply_int(Op::Xor, value, 1);
        let (op, left, right) = match cond {
            IntCond::Ne => (Op::Xor, left, right),
            IntCond::Eq => (Op::Xor, not(self, left), right),
            IntCond::ULt | IntCond::SGt => (Op::And, not(self, left), right),
            IntCond::ULe | IntCond::SGe => (Op::Or, not(self, left), right),
            IntCond::UGt | IntCond::SLt => (Op::And, left, not(self, right)),
            IntCond::UGe | IntCond::SLe => (Op::Or, left, not(self, right)),
        };
        self.apply(op, &[left, right])
    }

    /// Cuts or extends an integer.
    #[inline]
    pub fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let Inst { op, ty: from, args, .. } = self.function.insts[value];
        match op {
            _ if from == to => value,
            Op::Const(bits) => self.constant(to, if signed { from.signed(bits) as u64 } else { bits }),
            Op::ZExt | Op::SExt if self.ty(args[0]) == to => args[0],
            _ if to.bits() < from.bits() => self.convert(Op::Trunc, to, value),
            _ => self.convert(if signed { Op::SExt } else { Op::ZExt }, to, value),
        }
    }

    /// The same bits as another type of their width.
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        let Inst { op, ty: from, args, .. } = self.function.insts[value];
        match op {
            _ if from == to => value,
            Op::Const(bits) => self.constant(to, bits),
            Op::Undef => self.undef(to),
            Op::Bitcast if self.ty(args[0]) == to => args[0],
            Op::Bitcast => self.convert(Op::Bitcast, to, args[0]),
            _ => self.convert(Op::Bitcast, to, value),
        }
    }
}

/// The permissions that mean something on an operation.
#[inline]
pub(super) fn float_flags_of(op: Op, lane: Type) -> Flags {
    let common = Flags::NO_NAN | Flags::NO_SIGNED_ZERO;
    match op {
        Op::FAdd | Op::FSub | Op::FMul | Op::Fma => common | Flags::CONTRACT,
        Op::FDiv | Op::Sqrt if lane == Type::F32 => common | Flags::APPROX | Flags::RELAXED,
        Op::FDiv | Op::Sqrt | Op::Math(_) => common | Flags::APPROX,
        _ => common,
    }
}
