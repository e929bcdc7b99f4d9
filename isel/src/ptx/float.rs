//! Floating-point operations and comparisons.

use smallvec::SmallVec;
use wavesmith_ir::{Direction, Flags, FloatCond, Inst, Op, Type, Value, float};

use super::kernel::Selection;
use super::text::{Class, Operand};

pub(super) fn float_suffix(ty: Type) -> &'static str {
    match ty {
        Type::F16 => ".f16",
        Type::F32 => ".f32",
        _ => ".f64",
    }
}

/// The instruction for an operation that is done in `ty`. Without a rounding mode, `ptxas` may fuse it.
fn instruction(inst: &Inst, ty: Type) -> Option<&'static str> {
    let (is_single, flags) = (ty == Type::F32, inst.flags);
    let may_fuse = flags.contains(Flags::CONTRACT) && ty == inst.ty;
    let is_relaxed = inst.ty == Type::F32 && flags.intersects(Flags::RELAXED | Flags::APPROX);
    Some(match inst.op {
        Op::FAdd => ["add.rn", "add"][usize::from(may_fuse)],
        Op::FSub => ["sub.rn", "sub"][usize::from(may_fuse)],
        Op::FMul => ["mul.rn", "mul"][usize::from(may_fuse)],
        Op::Fma => "fma.rn",
        Op::FmaToward(Direction::Zero) => "fma.rz",
        Op::FmaToward(Direction::Down) => "fma.rm",
        Op::FmaToward(Direction::Up) => "fma.rp",
        Op::RcpApprox if flags.contains(Flags::APPROX) => "rcp.approx.ftz",
        Op::RsqApprox if flags.contains(Flags::APPROX) => "rsqrt.approx.ftz",
        Op::FDiv if is_relaxed => ["div.full", "div.approx"][usize::from(flags.contains(Flags::APPROX))],
        Op::FDiv => "div.rn",
        Op::Sqrt => ["sqrt.rn", "sqrt.approx"][usize::from(is_relaxed)],
        Op::FMin => "min",
        Op::FMax => "max",
        Op::Floor => ["cvt.rmi.f64", "cvt.rmi.f32"][usize::from(is_single)],
        Op::Ceil => ["cvt.rpi.f64", "cvt.rpi.f32"][usize::from(is_single)],
        Op::RoundToZero => ["cvt.rzi.f64", "cvt.rzi.f32"][usize::from(is_single)],
        Op::RoundEven => ["cvt.rni.f64", "cvt.rni.f32"][usize::from(is_single)],
        Op::RcpApprox => ["rcp.rn", "rcp.approx.ftz"][usize::from(is_single)],
        Op::RsqApprox => ["rsqrt.approx", "rsqrt.approx.ftz"][usize::from(is_single)],
        Op::SqrtApprox => ["sqrt.rn", "sqrt.approx.ftz"][usize::from(is_single)],
        Op::Exp2Approx => "ex2.approx.ftz",
        Op::Log2Approx => "lg2.approx.ftz",
        _ => return None,
    })
}

impl Selection<'_> {
    pub fn float(&mut self, inst: &Inst) -> Option<Operand> {
        let ty = match inst.op {
            Op::FNeg | Op::FAbs | Op::CopySign => return Some(self.change_sign(inst)),
            _ if inst.ty != Type::F16 => inst.ty,
            Op::FAdd | Op::FSub | Op::FMul | Op::Fma if self.target.has_half_arithmetic() => Type::F16,
            // The wider result is exact, or so near that rounding it again changes nothing.
            Op::Fma => Type::F64,
            _ => Type::F32,
        };
        let args = inst.args.iter().filter(|&&arg| arg != Value::NONE);
        let mut sources: SmallVec<[Operand; 3]> = args.map(|&arg| self.arithmetic_operand(arg, ty)).collect();
        let name = match (inst.op, instruction(inst, ty)) {
            (Op::Canonicalize, _) => {
                sources.push(self.constant(ty, ty.sign_bit()));
                "add.rn"
            }
            (_, Some("div.rn")) if self.function.constant(inst.args[0]) == Some(float::from_f64(inst.ty, 1.0)) => {
                sources.remove(0);
                "rcp.rn"
            }
            (_, name) => name?,
        };
        let result = self.text.compute(Class::of(ty), &[name, float_suffix(ty)], &sources);
        Some(self.resize_float(result, ty, inst.ty))
    }

    /// A float as `ty`, for an instruction to which all NaNs are alike. `neg` and `abs` cost nothing there.
    pub fn arithmetic_operand(&mut self, value: Value, ty: Type) -> Operand {
        let Inst { op, ty: own, args: [inner, ..], .. } = self.function.insts[value];
        let name = match op {
            Op::FNeg if ty != Type::F16 => "neg",
            Op::FAbs if ty != Type::F16 => "abs",
            _ => {
                let operand = self.operand(value);
                return self.resize_float(operand, own, ty);
            }
        };
        let operand = self.operand(inner);
        let operand = self.resize_float(operand, own, ty);
        self.text.compute(Class::of(ty), &[name, float_suffix(ty)], &[operand])
    }

    pub fn resize_float(&mut self, operand: Operand, from: Type, to: Type) -> Operand {
        if from == to {
            return operand;
        }
        let name = if to.bits() < from.bits() { "cvt.rn" } else { "cvt" };
        self.text.compute(Class::of(to), &[name, float_suffix(to), float_suffix(from)], &[operand])
    }

    /// On the bits, because `neg` and `abs` may change a NaN.
    fn change_sign(&mut self, inst: &Inst) -> Operand {
        let (class, value) = (Class::of(inst.ty), self.register(inst.args[0]));
        let sign = inst.ty.signed(inst.ty.sign_bit());
        let logic = |selection: &mut Self, name: &str, sources: [Operand; 2]| {
            selection.text.compute(class, &[name, class.suffix()], &sources)
        };
        if inst.op == Op::FNeg {
            return logic(self, "xor", [value, Operand::Integer(sign)]);
        }
        let magnitude = logic(self, "and", [value, Operand::Integer(!sign)]);
        if inst.op == Op::FAbs {
            return magnitude;
        }
        let signed = self.register(inst.args[1]);
        let sign = logic(self, "and", [signed, Operand::Integer(sign)]);
        logic(self, "or", [magnitude, sign])
    }

    pub fn compare_floats(&mut self, cond: FloatCond, inst: &Inst) -> Operand {
        const NAMES: [&str; 14] =
            ["lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"];
        let Some(name) = NAMES.get(usize::from(cond.bits()).wrapping_sub(1)) else {
            return self.constant(Type::I1, cond.is_all().into());
        };
        let ty = if self.function.ty(inst.args[0]) == Type::F64 { Type::F64 } else { Type::F32 };
        let sources = [inst.args[0], inst.args[1]].map(|arg| self.arithmetic_operand(arg, ty));
        self.text.compute(Class::Predicate, &["setp.", name, float_suffix(ty)], &sources)
    }
}
