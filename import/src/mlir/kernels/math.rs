//! `math`. Its library functions become the IR's, and so the vendor's stubs under `--math vendor` or `extern`.

use smallvec::{SmallVec, smallvec};
use wavesmith_ir::{Flags, MathFn, Op, Type};

use wavesmith_libm_device::classes::{FINITE, INFINITE, NAN, NORMAL};

use super::{Operands, Reader, arithmetic, one};
use crate::error::{Error, Result};
use crate::lower::{Argument, Cast, Intrinsic, OpenCl, Operand, TypeId};
use crate::mlir::syntax::Operation;

impl Reader<'_> {
    pub(super) fn math(&mut self, operation: &Operation, name: &str) -> Result<Operands> {
        let (mut operands, flags) = (self.all_values(&operation.operands)?, arithmetic::flags(operation));
        let (intrinsic, setting) = match (name, &operands[..]) {
            ("sincos", &[angle]) => {
                let mut apply = |function| self.lowering.float_op(Op::Math(function), flags, [angle]);
                return Ok(smallvec![apply(MathFn::Sin)?, apply(MathFn::Cos)?]);
            }
            ("clampf", &[value, least, most]) => {
                let below = self.combine(Op::FMinimum, value, most)?;
                return self.combine(Op::FMaximum, below, least).map(one);
            }
            ("fpowi", &[base, exponent]) => return self.whole_power(operation, base, exponent).map(one),
            ("absi", _) => (Intrinsic::Absolute, Some((Type::I1, 0))),
            ("ctlz", _) => (Intrinsic::CountZeros(Op::Clz), Some((Type::I1, 0))),
            ("cttz", _) => (Intrinsic::CountZeros(Op::Ctz), Some((Type::I1, 0))),
            ("ctpop", _) => (Intrinsic::Integer(Op::Popcount, 1), None),

            ("isnan", _) => (Intrinsic::FloatClass, Some((Type::I32, NAN))),
            ("isinf", _) => (Intrinsic::FloatClass, Some((Type::I32, INFINITE))),
            ("isnormal", _) => (Intrinsic::FloatClass, Some((Type::I32, NORMAL))),
            ("isfinite", _) => (Intrinsic::FloatClass, Some((Type::I32, FINITE))),
            _ => (on_floats(name).ok_or_else(|| operation.unsupported())?, None),
        };
        if let Some((ty, number)) = setting {
            operands.push(self.integer(TypeId::of(ty), number.into())?);
        }
        self.intrinsic(operation, intrinsic, &operands, flags).map(one)
    }

    /// Each lane has an exponent of its own.
    fn whole_power(&mut self, operation: &Operation, base: Operand, exponent: Operand) -> Result<Operand> {
        let flags = arithmetic::flags(operation);
        if self.lowering.constant_of(exponent).is_some() {
            return self.intrinsic(operation, Intrinsic::Power, &[base, exponent], flags);
        }
        if self.lowering.is_bfloat(base.ty) {
            let wide = self.lowering.types.shaped_like(base.ty, Type::F32, operation.pos)?;
            let promoted = self.lowering.cast(Cast::FloatExt, base, wide)?;
            let power = self.whole_power(operation, promoted, exponent)?;
            return self.lowering.cast(Cast::FloatTrunc, power, base.ty);
        }
        let types = &mut self.lowering.types;
        if types.bits(types.element(exponent.ty)) > 32 {
            return Err(Error::unsupported(operation.pos, "`math.fpowi` with an exponent of more than 32 bits"));
        }
        let words = types.shaped_like(base.ty, Type::I32, operation.pos)?;
        let exponent = self.resize(exponent, words, true)?;
        let power = OpenCl::named("pown", true).ok_or_else(|| operation.unsupported())?;
        self.lowering.opencl(power, &[base, exponent], base.ty, flags)
    }

    fn intrinsic(
        &mut self,
        operation: &Operation,
        intrinsic: Intrinsic,
        operands: &[Operand],
        flags: Flags,
    ) -> Result<Operand> {
        let arguments: SmallVec<[_; 4]> = operands.iter().map(|&value| Argument { value, align: None }).collect();
        let ty = self.result_type(operation)?;
        self.lowering.intrinsic(intrinsic, &arguments, ty, flags)
    }
}

fn on_floats(name: &str) -> Option<Intrinsic> {
    let (op, arity) = match name {
        "absf" => (Op::FAbs, 1),
        "ceil" => (Op::Ceil, 1),
        "floor" => (Op::Floor, 1),
        "round" => (Op::Round, 1),
        "roundeven" => (Op::RoundEven, 1),
        "trunc" => (Op::RoundToZero, 1),
        "sqrt" => (Op::Sqrt, 1),
        "copysign" => (Op::CopySign, 2),
        "fma" => (Op::Fma, 3),
        "powf" => (Op::Math(MathFn::Pow), 2),
        "atan2" => (Op::Math(MathFn::Atan2), 2),
        "exp" | "exp2" | "expm1" | "log" | "log2" | "log10" | "log1p" | "rsqrt" | "cbrt" | "erf" | "erfc" | "sin"
        | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh" | "atanh" => {
            (Op::Math(MathFn::from_name(name)?), 1)
        }
        _ => return None,
    };
    Some(Intrinsic::Float(op, arity))
}
