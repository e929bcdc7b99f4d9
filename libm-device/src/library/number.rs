//! Values whose operators emit instructions.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use wavesmith_ir::{Flags, FloatCond, Inst, IntCond, Op, Type, Value};

use super::Flow;
use crate::Vendor;

/// That of a function's result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Half,
    Single,
    Double,
}

impl Precision {
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::F16 => Self::Half,
            Type::F32 => Self::Single,
            _ => Self::Double,
        }
    }
}

/// The body that is being emitted.
pub struct Code<'a> {
    out: RefCell<&'a mut dyn Flow>,
    pub vendor: Vendor,
    pub precision: Precision,
    pub is_fast: bool,
}

impl<'a> Code<'a> {
    pub fn new(out: &'a mut dyn Flow, vendor: Vendor, precision: Precision, is_fast: bool) -> Self {
        Self { out: RefCell::new(out), vendor, precision, is_fast }
    }

    pub fn number(&'a self, value: Value) -> Num<'a> {
        Num { value, ty: self.out.borrow().ty(value), code: self }
    }
}

/// A real number, as a sum of ever smaller `f64`.
pub struct Constant(pub [f64; 3]);

/// A polynomial for each precision, lowest term first, in the distance from a centre. It holds up to an end.
pub struct Series<const N: usize> {
    pub counts: [usize; 3],
    pub centres: [f64; 3],
    pub ends: [f64; 3],
    pub terms: [f64; N],
}

/// A float, an integer or a condition.
#[derive(Clone, Copy)]
pub struct Num<'a> {
    pub value: Value,
    pub ty: Type,
    pub code: &'a Code<'a>,
}

/// A [`Num`], or a literal that takes the type of the other operand.
pub trait Operand<'a>: Copy {
    fn beside(self, other: Num<'a>) -> Num<'a>;
}

impl<'a> Operand<'a> for Num<'a> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Num<'a>) -> Num<'a> {
        Num { value: other.with(|out| out.float(other.ty, self)), ..other }
    }
}

impl<'a> Operand<'a> for i32 {
    fn beside(self, other: Num<'a>) -> Num<'a> {
        Num { value: other.with(|out| out.int(other.ty, self.into())), ..other }
    }
}

impl<'a> Num<'a> {
    pub fn with<T>(self, action: impl FnOnce(&mut dyn Flow) -> T) -> T {
        action(*self.code.out.borrow_mut())
    }

    /// An operation whose first operand this is.
    #[inline(never)]
    pub fn emit(self, op: Op, ty: Type, flags: Flags, [second, third]: [Value; 2]) -> Self {
        let inst = Inst { op, ty, flags, args: [self.value, second, third] };
        Self { value: self.with(|out| out.emit(inst)), ty, code: self.code }
    }

    pub fn convert(self, op: Op, ty: Type) -> Self {
        self.emit(op, ty, Flags::empty(), [Value::NONE; 2])
    }

    pub fn unary(self, op: Op) -> Self {
        self.convert(op, self.ty)
    }

    pub fn binary(self, op: Op, other: impl Operand<'a>) -> Self {
        self.emit(op, self.ty, Flags::empty(), [other.beside(self).value, Value::NONE])
    }

    fn arithmetic(self, on_floats: Op, on_ints: Op, other: impl Operand<'a>) -> Self {
        self.binary(if self.ty.is_float() { on_floats } else { on_ints }, other)
    }

    /// Integers are signed.
    fn compare(self, floats: FloatCond, ints: IntCond, other: impl Operand<'a>) -> Self {
        let op = if self.ty.is_float() { Op::FCmp(floats) } else { Op::ICmp(ints) };
        self.emit(op, Type::I1, Flags::empty(), [other.beside(self).value, Value::NONE])
    }

    /// A constant of this type.
    pub fn like(self, literal: impl Operand<'a>) -> Self {
        literal.beside(self)
    }

    /// An `i32` constant.
    pub fn word(self, literal: i32) -> Self {
        Self { ty: Type::I32, ..self }.like(literal)
    }

    /// The nearest float of another type, or the same number as an integer.
    pub fn to(self, ty: Type) -> Self {
        let op = match (self.ty.is_float(), ty.is_float()) {
            _ if self.ty == ty => return self,
            (true, true) if self.ty.bits() < ty.bits() => Op::FExt,
            (true, true) => Op::FTrunc,
            (true, false) => Op::FToS,
            (false, true) => Op::SToF,
            (false, false) if self.ty.bits() < ty.bits() => Op::ZExt,
            (false, false) => Op::Trunc,
        };
        self.convert(op, ty)
    }

    pub fn bits(self) -> Self {
        self.convert(Op::Bitcast, self.ty.as_int())
    }

    pub fn fma(self, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Self {
        self.emit(Op::Fma, self.ty, Flags::empty(), [factor.beside(self).value, addend.beside(self).value])
    }

    /// `other` where the condition holds, and else this.
    pub fn unless(self, condition: Self, other: impl Operand<'a>) -> Self {
        condition.emit(Op::Select, self.ty, Flags::empty(), [other.beside(self).value, self.value])
    }

    pub fn abs(self) -> Self {
        self.unary(Op::FAbs)
    }

    pub fn round(self) -> Self {
        self.unary(Op::RoundEven)
    }

    pub fn floor(self) -> Self {
        self.unary(Op::Floor)
    }

    pub fn trunc(self) -> Self {
        self.unary(Op::RoundToZero)
    }

    pub fn copysign(self, sign: Self) -> Self {
        self.binary(Op::CopySign, sign)
    }

    pub fn min(self, other: impl Operand<'a>) -> Self {
        self.arithmetic(Op::FMin, Op::SMin, other)
    }

    pub fn max(self, other: impl Operand<'a>) -> Self {
        self.arithmetic(Op::FMax, Op::SMax, other)
    }

    pub fn eq(self, other: impl Operand<'a>) -> Self {
        self.compare(FloatCond::EQUAL, IntCond::Eq, other)
    }

    pub fn lt(self, other: impl Operand<'a>) -> Self {
        self.compare(FloatCond::LESS, IntCond::SLt, other)
    }

    pub fn le(self, other: impl Operand<'a>) -> Self {
        self.compare(FloatCond::LESS | FloatCond::EQUAL, IntCond::SLe, other)
    }

    pub fn gt(self, other: impl Operand<'a>) -> Self {
        self.compare(FloatCond::GREATER, IntCond::SGt, other)
    }

    pub fn ge(self, other: impl Operand<'a>) -> Self {
        self.compare(FloatCond::GREATER | FloatCond::EQUAL, IntCond::SGe, other)
    }

    /// Whether either is NaN.
    pub fn unordered(self, other: Self) -> Self {
        self.emit(Op::FCmp(FloatCond::UNORDERED), Type::I1, Flags::empty(), [other.value, Value::NONE])
    }
}

macro_rules! operators {
    ($($name:ident $method:ident: $on_floats:ident $on_ints:ident,)*) => {$(
        impl<'a, T: Operand<'a>> $name<T> for Num<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.arithmetic(Op::$on_floats, Op::$on_ints, other)
            }
        }
    )*};
}

operators! {
    Add add: FAdd Add,
    Sub sub: FSub Sub,
    Mul mul: FMul Mul,
    Div div: FDiv SDiv,
    BitAnd bitand: And And,
    BitOr bitor: Or Or,
    BitXor bitxor: Xor Xor,
    Shl shl: Shl Shl,
    Shr shr: AShr AShr,
}

impl<'a> Sub<Num<'a>> for f64 {
    type Output = Num<'a>;

    fn sub(self, other: Num<'a>) -> Num<'a> {
        other.like(self) - other
    }
}

impl Neg for Num<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.ty.is_float() { self.unary(Op::FNeg) } else { self.like(0) - self }
    }
}

impl Not for Num<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.binary(Op::Xor, -1)
    }
}
