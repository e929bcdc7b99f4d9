//! Rules for conversions.

use wavesmith_ir::{Emit, Flags, Inst, Op, Type, Value};

use super::Folder;
use crate::promote::reinterpret;

/// A truncation is pushed through a 64-bit expression no deeper than this.
const NARROWING_DEPTH: u32 = 7;

impl Folder<'_> {
    pub(super) fn simplify_conversion(&mut self, inst: &Inst) -> Option<Value> {
        let (to, value) = (inst.ty, inst.args[0]);
        let inner = self.inst(value);
        let source = inner.args[0];
        match (inst.op, inner.op) {
            _ if inner.ty == to => Some(value),
            (Op::Bitcast, Op::Bitcast) => Some(reinterpret(self, source, to)),
            (Op::ZExt, Op::ZExt) | (Op::SExt, Op::SExt | Op::ZExt) | (Op::FExt, Op::FExt) => {
                Some(self.convert(inner.op, to, source))
            }
            (Op::SExt, _) if self.is_natural(value) => Some(self.convert(Op::ZExt, to, value)),
            (Op::ZExt, Op::Trunc) if self.bits(source).maybe <= inner.ty.mask() => {
                self.resize_unless_split(Op::ZExt, to, source)
            }
            (Op::SExt, Op::Trunc) if self.bits(source).signed_width(self.ty(source)) <= inner.ty.bits() => {
                self.resize_unless_split(Op::SExt, to, source)
            }
            (Op::ZExt, Op::Trunc) if self.ty(source) == to && to != Type::I64 => {
                Some(self.apply_bits(Op::And, Flags::empty(), source, inner.ty.mask()))
            }
            (Op::Trunc, Op::ZExt | Op::SExt | Op::Trunc) => Some(self.resize(inner.op, to, source)),
            (Op::Trunc, _) if inner.ty == Type::I64 && self.depth < NARROWING_DEPTH => {
                self.truncate_operation(to, &inner)
            }
            (Op::SToF, _) if self.is_natural(value) => Some(self.convert(Op::UToF, to, value)),
            (Op::UToF, Op::ZExt) | (Op::SToF, Op::SExt) if inner.ty == Type::I64 => {
                let word = self.resize(inner.op, Type::I32, source);
                Some(self.convert(inst.op, to, word))
            }
            (Op::FTrunc, _) => self.round_operation(to, &inner),
            _ => None,
        }
    }

    /// Truncates, or extends by `extension`, if the type is another.
    fn resize(&mut self, extension: Op, to: Type, value: Value) -> Value {
        match self.ty(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.convert(extension, to, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.convert(Op::Trunc, to, value),
        }
    }

    /// An extension from 32 to 64 bits is left in view: the back end makes use of it.
    fn resize_unless_split(&mut self, extension: Op, to: Type, value: Value) -> Option<Value> {
        (to != Type::I64 || self.ty(value) != Type::I64).then(|| self.resize(extension, to, value))
    }

    /// The low bits of a 64-bit operation, from the low words of its operands.
    fn truncate_operation(&mut self, to: Type, wide: &Inst) -> Option<Value> {
        let [first, second, third] = wide.args;
        let low = |folder: &mut Self, value: Value| folder.convert(Op::Trunc, Type::I32, value);
        let word = match wide.op {
            Op::Shl if self.known(second)? >= 32 => self.constant(Type::I32, 0),
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl => {
                let args = [low(self, first), low(self, second)];
                self.apply(wide.op, &args)
            }
            Op::Select if self.known(second).or(self.known(third)).is_some() => {
                let (if_true, if_false) = (low(self, second), low(self, third));
                self.select(first, if_true, if_false)
            }
            _ => return None,
        };
        Some(self.resize(Op::ZExt, to, word))
    }

    /// A value of type `to` that is exactly `value`.
    pub(super) fn narrow_float(&mut self, value: Value, to: Type) -> Option<Value> {
        use wavesmith_ir::float::{from_f64, to_f64};
        if let Some(bits) = self.known(value) {
            let number = to_f64(self.ty(value), bits);
            return (to_f64(to, from_f64(to, number)) == number).then(|| self.float(to, number));
        }
        self.operands(value, Op::FExt).map(|args| args[0]).filter(|&source| self.ty(source) == to)
    }

    /// With over twice the digits, rounding one basic operation twice is the same as rounding it once.
    fn round_operation(&mut self, to: Type, wide: &Inst) -> Option<Value> {
        let [first, second, _] = wide.args;
        let flags = wide.flags - Flags::RELAXED - Flags::APPROX;
        match wide.op {
            Op::FExt if self.ty(first) == to => Some(first),
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => {
                let args = [self.narrow_float(first, to)?, self.narrow_float(second, to)?];
                Some(self.apply_with(wide.op, flags, &args))
            }
            Op::FNeg | Op::FAbs | Op::Floor | Op::Ceil | Op::RoundToZero | Op::RoundEven => {
                let narrow = self.narrow_float(first, to)?;
                Some(self.apply(wide.op, &[narrow]))
            }
            _ => None,
        }
    }
}
