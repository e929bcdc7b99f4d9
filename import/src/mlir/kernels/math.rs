//! `math`. Its library functions become the IR's, and so the vendor's stubs under `--math vendor` or `extern`.

use smallvec::{SmallVec, smallvec};
use wavesmith_ir::{Flags, MathFn, Op, Type};

use super::{Operands, Reader, arithmetic, one};
use crate::error::Result;
use crate::lower::{Argument, Intrinsic, Operand, TypeId};
use crate::mlir::syntax::Operation;

/// Sets of the classes that `fclass` tells apart.
const NAN: i128 = 0b00_0000_0011;
const INFINITE: i128 = 0b10_0000_0100;
const NORMAL: i128 = 0b01_0000_1000;
const FINITE: i128 = 0b01_1111_1000;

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
            ("absi", _) => (Intrinsic::Absolute, Some((Type::I1, 0))),
            ("ctlz", _) => (Intrinsic::CountZeros(Op::Clz), Some((Type::I1, 0))),
            ("cttz", _) => (Intrinsic::CountZeros(Op::Ctz), Some((Type::I1, 0))),
            ("ctpop", _) => (Intrinsic::Integer(Op::Popcount, 1), None),
            ("fpowi", _) => (Intrinsic::Power, None),
            ("isnan", _) => (Intrinsic::FloatClass, Some((Type::I32, NAN))),
            ("isinf", _) => (Intrinsic::FloatClass, Some((Type::I32, INFINITE))),
            ("isnormal", _) => (Intrinsic::FloatClass, Some((Type::I32, NORMAL))),
            ("isfinite", _) => (Intrinsic::FloatClass, Some((Type::I32, FINITE))),
            _ => (on_floats(name).ok_or_else(|| operation.unsupported())?, None),
        };
        if let Some((ty, number)) = setting {
            operands.push(self.integer(TypeId::of(ty), number)?);
        }
        self.intrinsic(operation, intrinsic, &operands, flags).map(one)
    }

    pub(super) fn intrinsic(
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
