//! PTX's float instructions, with their roundings and their flushing of denormals.

use smallvec::SmallVec;
use wavesmith_ir::{Direction, Emit, Flags, FloatCond, Op, Type, Value};
use wavesmith_libm_device::{directed, rounded, sine};

use crate::error::Result;
use crate::lower::{Class, Denormals, Lowering, Operand, Parts, TypeId, denormals};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatOp {
    pub kind: FloatKind,
    /// `None` is to nearest.
    pub direction: Option<Direction>,
    /// Denormal operands and results become zeros.
    pub flushes: bool,
    /// The result is clamped to between 0 and 1, and NaN becomes 0.
    pub saturates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatKind {
    /// One operation on this many floats.
    Plain(Op, u8, Flags),
    Unchanged,
    Reciprocal(Flags),
    /// A product with the hardware's reciprocal.
    QuickDivide,
    /// `RcpApprox`, `RsqApprox`, `Exp2Approx` or `Log2Approx`, with no more accuracy than NVIDIA's hardware has.
    Hardware(Op),
    Sine,
    Cosine,
    ToInteger {
        signed: bool,
    },
    FromInteger {
        signed: bool,
    },
    /// From `double` to `float`.
    Narrow,
    /// From `float` to the bits of a `half`.
    ToHalfBits,
}

impl Lowering {
    pub(super) fn nvvm_float(&mut self, op: FloatOp, operands: &[Operand], result: TypeId) -> Result<Operand> {
        let count = match op.kind {
            FloatKind::Plain(_, count, _) => count,
            FloatKind::QuickDivide => 2,
            _ => 1,
        };
        if operands.len() != usize::from(count) {
            return Err(self.wrong_argument_count());
        }
        let (ty, to) = self.nvvm_float_types(op.kind, operands, result)?;
        let mut parts = Parts::new();
        for lane in 0..self.types[ty].parts as usize {
            let mut args: SmallVec<[Value; 3]> = operands.iter().map(|&operand| self.part(operand, lane)).collect();
            args.iter_mut().for_each(|arg| *arg = self.flush(op, *arg));
            let value = match op.direction {
                Some(direction) => self.directed(op.kind, direction, &args, to),
                None => self.nearest(op, &args, to),
            };
            let value = value.ok_or_else(|| self.unsupported(self.describe_float(op, operands[0].ty)))?;
            let value = self.flush(op, value);
            parts.push(if op.saturates { rounded::saturate(self, value) } else { value });
        }
        Ok(self.assemble(ty, &parts))
    }

    /// The types of the result and of its lanes.
    fn nvvm_float_types(&mut self, kind: FloatKind, operands: &[Operand], claimed: TypeId) -> Result<(TypeId, Type)> {
        let source = operands[0].ty;
        operands.iter().try_for_each(|operand| self.check_type(operand.ty, source))?;
        let class = if matches!(kind, FloatKind::FromInteger { .. }) { Class::Integer } else { Class::Float };
        let lane = self.lane_type(source, class)?;
        let (from, to) = match kind {
            FloatKind::ToInteger { .. } if self.types[claimed].part == Type::I64 => (lane, Type::I64),
            FloatKind::ToInteger { .. } => (lane, Type::I32),
            FloatKind::FromInteger { .. } => (lane, self.lane_type(claimed, Class::Float)?),
            FloatKind::Narrow => (Type::F64, Type::F32),
            FloatKind::ToHalfBits => (Type::F32, Type::I16),
            FloatKind::QuickDivide | FloatKind::Sine | FloatKind::Cosine => (Type::F32, Type::F32),
            _ => (lane, lane),
        };
        self.check_type(TypeId::of(lane), TypeId::of(from))?;
        Ok((self.types.shaped_like(source, to, self.pos)?, to))
    }

    fn describe_float(&self, op: FloatOp, ty: TypeId) -> String {
        let what = match op.direction {
            Some(Direction::Zero) => "rounding this operation toward zero",
            Some(Direction::Down) => "rounding this operation down",
            Some(Direction::Up) => "rounding this operation up",
            None => "this approximation",
        };
        format!("{what} on `{}`", self.types.describe(ty))
    }

    fn nearest(&mut self, op: FloatOp, args: &[Value], to: Type) -> Option<Value> {
        let first = args[0];
        Some(match op.kind {
            FloatKind::Plain(op, _, flags) => self.apply_with(op, flags, args),
            FloatKind::Unchanged => first,
            FloatKind::Reciprocal(flags) => {
                let one = self.float(to, 1.0);
                self.apply_with(Op::FDiv, flags, &[one, first])
            }
            FloatKind::Hardware(approximation) => return self.approximate(approximation, op.flushes, first),
            FloatKind::QuickDivide => {
                let is_tiny = denormals::is_tiny(self, args[1]);
                let [dividend, divisor] = [first, args[1]].map(|value| self.scale_if(is_tiny, value));
                let reciprocal = self.apply(Op::RcpApprox, &[divisor]);
                self.apply(Op::FMul, &[dividend, reciprocal])
            }
            FloatKind::Sine => sine::sine(self, first),
            FloatKind::Cosine => sine::cosine(self, first),
            FloatKind::ToInteger { signed } => rounded::to_integer(self, Some(Op::RoundEven), signed, first, to),
            FloatKind::FromInteger { signed } => self.convert(if signed { Op::SToF } else { Op::UToF }, to, first),
            FloatKind::Narrow => self.convert(Op::FTrunc, to, first),
            FloatKind::ToHalfBits => {
                let half = self.convert(Op::FTrunc, Type::F16, first);
                self.reinterpret(half, to)
            }
        })
    }

    fn directed(&mut self, kind: FloatKind, direction: Direction, args: &[Value], to: Type) -> Option<Value> {
        Some(match kind {
            FloatKind::Plain(op, ..) => rounded::arithmetic(self, op, Some(direction), args)?,
            FloatKind::Reciprocal(_) => {
                let one = self.float(to, 1.0);
                rounded::arithmetic(self, Op::FDiv, Some(direction), &[one, args[0]])?
            }
            FloatKind::ToInteger { signed } => {
                rounded::to_integer(self, rounded::to_whole(Some(direction)), signed, args[0], to)
            }
            FloatKind::FromInteger { signed } => directed::from_integer(self, direction, signed, args[0], to),
            FloatKind::Narrow => directed::narrow(self, direction, args[0], to),
            _ => return None,
        })
    }

    /// The IR's approximations flush denormals, so for the forms that don't, a tiny operand is scaled up first.
    fn approximate(&mut self, op: Op, flushes: bool, value: Value) -> Option<Value> {
        let ty = self.ty(value);
        let raw = |this: &mut Self, value| this.apply_with(op, Flags::APPROX, &[value]);
        let (undo, amount, neutral) = match (op, ty) {
            (Op::RcpApprox | Op::RsqApprox, Type::F64) | (_, Type::F32) if flushes => return Some(raw(self, value)),
            (Op::RsqApprox, Type::F32) => (Op::FMul, 4096.0, 1.0),
            (Op::Log2Approx, Type::F32) => (Op::FSub, 24.0, 0.0),
            (Op::Exp2Approx, Type::F16) if !flushes => return Some(raw(self, value)),
            // A denormal result is the square of a normal one.
            (Op::Exp2Approx, Type::F32) => {
                let [least, half] = [-126.0, 0.5].map(|number| self.float(ty, number));
                let (is_low, halved) = (self.fcmp(FloatCond::LESS, value, least), self.apply(Op::FMul, &[value, half]));
                let operand = self.select(is_low, halved, value);
                let power = raw(self, operand);
                let square = self.apply(Op::FMul, &[power, power]);
                return Some(self.select(is_low, square, power));
            }
            (Op::RsqApprox, Type::F64) => {
                let (one, root) = (self.float(ty, 1.0), self.apply(Op::Sqrt, &[value]));
                return Some(self.apply(Op::FDiv, &[one, root]));
            }
            _ => return None,
        };
        let is_tiny = denormals::is_tiny(self, value);
        let [amount, neutral] = [amount, neutral].map(|number| self.float(ty, number));
        let operand = self.scale_if(is_tiny, value);
        let (result, correction) = (raw(self, operand), self.select(is_tiny, amount, neutral));
        Some(self.apply(undo, &[result, correction]))
    }

    /// By 2²⁴, which makes any denormal `f32` normal.
    fn scale_if(&mut self, condition: Value, value: Value) -> Value {
        let scale = self.float(Type::F32, 16_777_216.0);
        let scaled = self.apply(Op::FMul, &[value, scale]);
        self.select(condition, scaled, value)
    }

    fn flush(&mut self, op: FloatOp, value: Value) -> Value {
        if !op.flushes || !matches!(self.ty(value), Type::F16 | Type::F32) || matches!(op.kind, FloatKind::Hardware(_))
        {
            return value;
        }
        denormals::flush(self, value, Denormals::SignedZero)
    }
}
