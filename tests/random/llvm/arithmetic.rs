//! The steps of the pure operations.

use wavesmith::ir::{Inst, Op, Type};

use super::Writer;
use crate::generate::FLOAT_CONDS;

impl Writer<'_> {
    /// `source` is the first operand's type.
    pub(super) fn arithmetic(&self, inst: &Inst, source: Type) -> String {
        let (name, ty) = (format!("{:?}", inst.op).to_lowercase(), inst.ty);
        let (width, int) = (ty.bits(), ty.as_int());
        let unary = |name: &str| format!("call $T @llvm.{name}($S $a)");
        let binary = |name: &str| format!("call $T @llvm.{name}($T $a, $T $b)");
        let cast = |name: &str| format!("{name} $S $a to $T");
        // NVIDIA's own instructions for these would lose a NaN's bits.
        let on_bits = |step: String| format!("%.a = bitcast $T $a to {int}; %.r = {step}; {}", self.hidden(ty));
        let (sign, magnitude) = (ty.sign_bit(), ty.mask() >> 1);
        match inst.op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => format!("{name} $T $a, $b"),
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => format!("{name} $T $a, $b"),
            Op::UMulHi | Op::SMulHi => {
                let (extend, wide) = (if inst.op == Op::UMulHi { "zext" } else { "sext" }, 2 * width);
                format!(
                    "%.a = {extend} $T $a to i{wide}; %.b = {extend} $T $b to i{wide}; %.p = mul i{wide} %.a, %.b;
                     %.high = lshr i{wide} %.p, {width}; trunc i{wide} %.high to $T"
                )
            }
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
                let by_zero = if name.ends_with("div") { "-1" } else { "$a" };
                let is_signed = name.starts_with('s');
                format!(
                    "%.zero = icmp eq $T $b, 0; %.least = icmp eq $T $a, {sign}; %.minus = icmp eq $T $b, -1;
                     %.both = and i1 %.least, %.minus; %.over = and i1 %.both, {is_signed};
                     %.edge = or i1 %.zero, %.over; %.b = select i1 %.edge, $T 1, $T $b; %.r = {name} $T $a, %.b;
                     select i1 %.zero, $T {by_zero}, $T %.r"
                )
            }
            Op::Shl | Op::LShr | Op::AShr => format!("%.n = and $T $b, {}; {name} $T $a, %.n", width - 1),
            Op::FShl | Op::FShr | Op::Fma => format!("call $T @llvm.{name}($T $a, $T $b, $T $c)"),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => binary(&name),
            // For AMD, LLVM 22 counts in 32 bits if a narrow count is chosen against -1.
            Op::Clz if width < 32 => format!("%.r = call $T @llvm.ctlz($T $a, i1 false); {}", self.hidden(ty)),
            Op::Clz => "call $T @llvm.ctlz($T $a, i1 false)".into(),
            Op::Ctz => "call $T @llvm.cttz($T $a, i1 false)".into(),
            Op::Popcount => unary("ctpop"),
            Op::ICmp(cond) => format!("icmp {} $S $a, $b", format!("{cond:?}").to_lowercase()),

            Op::FNeg if !self.is_amd() => on_bits(format!("xor {int} %.a, {sign}")),
            Op::FAbs if !self.is_amd() => on_bits(format!("and {int} %.a, {magnitude}")),
            Op::CopySign if !self.is_amd() => format!(
                "%.b = bitcast $T $b to {int}; %.sign = and {int} %.b, {sign}; %.whole = bitcast $T $a to {int};
                 %.size = and {int} %.whole, {magnitude}; %.r = or {int} %.size, %.sign; {}",
                self.hidden(ty)
            ),
            Op::FNeg => "fneg $T $a".into(),
            Op::BitReverse | Op::Sqrt | Op::FAbs | Op::Floor | Op::Ceil => unary(&name),
            Op::RoundEven | Op::Round | Op::Canonicalize => unary(&name),
            Op::RoundToZero => unary("trunc"),
            Op::CopySign => binary("copysign"),
            // LLVM 22 forgets to quiet the operands of `v_min3` and `v_max3`.
            Op::FMin | Op::FMax if self.is_amd() => format!(
                "%.a = call $T @llvm.canonicalize($T $a); %.b = call $T @llvm.canonicalize($T $b);
                 call $T @llvm.{}imumnum($T %.a, $T %.b)",
                &name[1..]
            ),
            Op::FMin | Op::FMax => binary(&format!("{}imumnum", &name[1..])),
            Op::FMinimum | Op::FMaximum => binary(&name[1..]),
            Op::FMed3 => "%.low = call $T @llvm.minimumnum($T $a, $T $b); %.high = call $T @llvm.maximumnum($T $a, $T $b);
                %.cut = call $T @llvm.minimumnum($T %.high, $T $c); %.mid = call $T @llvm.maximumnum($T %.low, $T %.cut);
                %.least = call $T @llvm.minimumnum($T %.low, $T $c); %.ab = fcmp uno $T $a, $b; %.c = fcmp uno $T $c, $c;
                %.nan = or i1 %.ab, %.c; select i1 %.nan, $T %.least, $T %.mid"
                .into(),
            Op::Ldexp => "call $T @llvm.ldexp($T $a, i32 $b)".into(),
            Op::FrexpMant => "%.both = call {$S, i32} @llvm.frexp($S $a); extractvalue {$S, i32} %.both, 0".into(),
            Op::FrexpExp => "%.both = call {$S, i32} @llvm.frexp($S $a); %.n = extractvalue {$S, i32} %.both, 1;
                %.finite = call i1 @llvm.is.fpclass($S $a, i32 504); select i1 %.finite, i32 %.n, i32 0"
                .into(),
            Op::FCmp(cond) => format!("fcmp {} $S $a, $b", FLOAT_CONDS[usize::from(cond.bits())]),
            Op::FClass(classes) => format!("call i1 @llvm.is.fpclass($S $a, i32 {classes})"),
            Op::RcpApprox | Op::RsqApprox | Op::SqrtApprox | Op::Exp2Approx | Op::Log2Approx => self.approximation(inst),

            Op::ZExt | Op::SExt | Op::Trunc => cast(&name),
            Op::FExt => cast("fpext"),
            Op::FTrunc => cast("fptrunc"),
            Op::UToF => cast("uitofp"),
            Op::SToF => cast("sitofp"),
            Op::FToU => unary("fptoui.sat"),
            Op::FToS => unary("fptosi.sat"),
            Op::Bitcast => format!("%.bits = {}; {}", to_bits(source, "$S $a"), from_bits(ty, "%.bits")),
            Op::SpaceCast if self.ty(source) == self.ty(ty) => cast("bitcast"),
            Op::SpaceCast => {
                let [from, to] = [source, ty].map(|ty| self.constant(ty, ty.space().unwrap().null()));
                format!("%.null = icmp eq $S $a, {from}; %.p = {}; select i1 %.null, $T {to}, $T %.p", cast("addrspacecast"))
            }
            Op::Select => "select i1 $a, $T $b, $T $c".into(),
            Op::Copy => "freeze $T $a".into(),
            Op::PtrAdd => format!("getelementptr i8, $T $a, {int} $b"),
            op => panic!("LLVM has nothing like {op:?}"),
        }
    }

    /// The steps that give a result from its bits in `%.r`, where none of LLVM's rules can look through them.
    fn hidden(&self, ty: Type) -> String {
        let (int, is_narrow) = (ty.as_int(), ty.bits() < 32);
        let (word, [widen, narrow]) = if is_narrow { (Type::I32, ["zext", "trunc"]) } else { (int, ["bitcast"; 2]) };
        let class = match word {
            _ if self.is_amd() => 'v',
            Type::I32 => 'r',
            _ => 'l',
        };
        format!(
            "%.word = {widen} {int} %.r to {word}; %.hidden = call {word} asm \"\", \"={class},0\"({word} %.word);
             %.back = {narrow} {word} %.hidden to {int}; bitcast {int} %.back to $T"
        )
    }

    fn approximation(&self, inst: &Inst) -> String {
        let [amd, nvidia] = match inst.op {
            Op::RcpApprox => ["rcp", "rcp.approx.ftz.f"],
            Op::RsqApprox => ["rsq", "rsqrt.approx.ftz.f"],
            Op::SqrtApprox => ["sqrt", "sqrt.approx.ftz.f"],
            Op::Exp2Approx => ["exp2", "ex2.approx.ftz"],
            _ => ["log", "lg2.approx.ftz.f"],
        };
        match (inst.ty, inst.op) {
            _ if self.is_amd() => format!("call $T @llvm.amdgcn.{amd}($T $a)"),
            (Type::F64, Op::RcpApprox) => "fdiv $T 1.0, $a".into(),
            (Type::F64, Op::RsqApprox) => "%.root = call $T @llvm.sqrt($T $a); fdiv $T 1.0, %.root".into(),
            (Type::F64, _) => "call $T @llvm.sqrt($T $a)".into(),
            (Type::F32, _) => format!("call $T @llvm.nvvm.{nvidia}($T $a)"),
            _ => format!(
                "%.a = fpext $T $a to float; %.r = call float @llvm.nvvm.{nvidia}(float %.a); fptrunc float %.r to $T"
            ),
        }
    }
}

/// The step that gives the integer with the bits of `typed`, which has type `ty`.
pub fn to_bits(ty: Type, typed: &str) -> String {
    format!("{} {typed} to {}", if ty.space().is_some() { "ptrtoint" } else { "bitcast" }, ty.as_int())
}

/// The step that gives a result of type `ty` from its bits.
pub fn from_bits(ty: Type, bits: &str) -> String {
    format!("{} {} {bits} to $T", if ty.space().is_some() { "inttoptr" } else { "bitcast" }, ty.as_int())
}
