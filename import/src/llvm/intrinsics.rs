//! The names of LLVM's intrinsics.

use wavesmith_ir::{Axis, GlobalId, MathFn, Op, Query};

use super::nvvm::names::{self, Tally};
use crate::lower::{Class, Intrinsic, OpenCl, Transfer, WaveOp};

#[derive(Clone, Copy)]
pub enum Builtin {
    Intrinsic(Intrinsic),
    /// A call that only informs an optimiser or a debugger.
    Hint,
    /// A question about the target or the options.
    Reflect,
    Tally(Tally),
    OpenCl(OpenCl),
}

impl Builtin {
    /// `name` follows `llvm.`, and may end in the types of an overload.
    pub fn named(mut name: &[u8]) -> Option<Self> {
        while let Some(dot) = name.iter().rposition(|&byte| byte == b'.').filter(|&dot| is_type(&name[dot + 1..])) {
            name = &name[..dot];
        }
        let name = str::from_utf8(name).ok()?;
        if is_hint(name) {
            return Some(Self::Hint);
        }
        if let Some(name) = name.strip_prefix("nvvm.") {
            return names::builtin(name);
        }
        name.strip_prefix("amdgcn.").map_or_else(|| general(name), amdgcn).map(Self::Intrinsic)
    }
}

/// `i32`, `p5`, `v4f16` and the like.
fn is_type(suffix: &[u8]) -> bool {
    matches!(suffix, [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..] | b"bf16")
}

fn is_hint(name: &str) -> bool {
    matches!(name, "lifetime.start" | "lifetime.end" | "assume" | "experimental.noalias.scope.decl" | "donothing")
        || matches!(name, "dbg.declare" | "dbg.value" | "dbg.assign" | "dbg.label" | "sideeffect" | "prefetch")
        || matches!(name, "amdgcn.sched.barrier" | "amdgcn.sched.group.barrier" | "amdgcn.iglp.opt" | "amdgcn.s.sleep")
}

fn general(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match name {
        "fma" | "fmuladd" => Float(Op::Fma, 3),
        "sqrt" => Float(Op::Sqrt, 1),
        "fabs" => Float(Op::FAbs, 1),
        "copysign" => Float(Op::CopySign, 2),
        "minnum" | "minimumnum" => Float(Op::FMin, 2),
        "maxnum" | "maximumnum" => Float(Op::FMax, 2),
        "minimum" => Float(Op::FMinimum, 2),
        "maximum" => Float(Op::FMaximum, 2),
        "floor" => Float(Op::Floor, 1),
        "ceil" => Float(Op::Ceil, 1),
        "trunc" => Float(Op::RoundToZero, 1),
        "rint" | "nearbyint" | "roundeven" => Float(Op::RoundEven, 1),
        "round" => Float(Op::Round, 1),
        "lround" | "llround" => RoundToInteger(Op::Round),
        "lrint" | "llrint" => RoundToInteger(Op::RoundEven),
        "canonicalize" => Float(Op::Canonicalize, 1),
        "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "pow" | "sin" | "cos" | "tan" | "asin" | "acos"
        | "atan" | "atan2" | "sinh" | "cosh" | "tanh" => {
            let function = MathFn::from_name(name)?;
            Float(Op::Math(function), function.arity() as u8)
        }
        "sincos" => FloatPair(Op::Math(MathFn::Sin), Op::Math(MathFn::Cos)),
        "sincospi" => FloatPair(Op::Math(MathFn::Sinpi), Op::Math(MathFn::Cospi)),
        "modf" => FloatPair(Op::Math(MathFn::Modf), Op::RoundToZero),
        "convert.from.fp16" => FromHalfBits,
        "powi" => Power,
        "ldexp" => Ldexp,
        "frexp" => Frexp,
        "is.fpclass" => FloatClass,
        "fptosi.sat" => SaturatingCast { signed: true },
        "fptoui.sat" => SaturatingCast { signed: false },

        "umin" => Integer(Op::UMin, 2),
        "umax" => Integer(Op::UMax, 2),
        "smin" => Integer(Op::SMin, 2),
        "smax" => Integer(Op::SMax, 2),
        "abs" => Absolute,
        "ucmp" => ThreeWay { signed: false },
        "scmp" => ThreeWay { signed: true },
        "ctpop" => Integer(Op::Popcount, 1),
        "bitreverse" => Integer(Op::BitReverse, 1),
        "bswap" => SwapBytes,
        "ctlz" => CountZeros(Op::Clz),
        "cttz" => CountZeros(Op::Ctz),
        "fshl" => Integer(Op::FShl, 3),
        "fshr" => Integer(Op::FShr, 3),
        "uadd.sat" => Saturating { op: Op::Add, signed: false },
        "sadd.sat" => Saturating { op: Op::Add, signed: true },
        "usub.sat" => Saturating { op: Op::Sub, signed: false },
        "ssub.sat" => Saturating { op: Op::Sub, signed: true },
        "ushl.sat" => Saturating { op: Op::Shl, signed: false },
        "sshl.sat" => Saturating { op: Op::Shl, signed: true },
        "uadd.with.overflow" => WithOverflow { op: Op::Add, signed: false },
        "sadd.with.overflow" => WithOverflow { op: Op::Add, signed: true },
        "usub.with.overflow" => WithOverflow { op: Op::Sub, signed: false },
        "ssub.with.overflow" => WithOverflow { op: Op::Sub, signed: true },
        "umul.with.overflow" => WithOverflow { op: Op::Mul, signed: false },
        "smul.with.overflow" => WithOverflow { op: Op::Mul, signed: true },

        "memcpy" | "memcpy.inline" => Transfer(self::Transfer::Copy),
        "memmove" => Transfer(self::Transfer::Move),
        "memset" | "memset.inline" => Transfer(self::Transfer::Fill),
        "expect" | "expect.with.probability" => Identity,
        "trap" => Trap,
        _ => return reduction(name.strip_prefix("vector.reduce.")?),
    })
}

fn reduction(name: &str) -> Option<Intrinsic> {
    let op = match name {
        "add" => Op::Add,
        "mul" => Op::Mul,
        "and" => Op::And,
        "or" => Op::Or,
        "xor" => Op::Xor,
        "umin" => Op::UMin,
        "umax" => Op::UMax,
        "smin" => Op::SMin,
        "smax" => Op::SMax,
        "fadd" => Op::FAdd,
        "fmul" => Op::FMul,
        "fmin" => Op::FMin,
        "fmax" => Op::FMax,
        "fminimum" => Op::FMinimum,
        "fmaximum" => Op::FMaximum,
        _ => return None,
    };
    Some(Intrinsic::Reduce(op, if name.starts_with('f') { Class::Float } else { Class::Integer }))
}

fn amdgcn(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match name {
        "workitem.id.x" => Query(self::Query::LocalId(Axis::X)),
        "workitem.id.y" => Query(self::Query::LocalId(Axis::Y)),
        "workitem.id.z" => Query(self::Query::LocalId(Axis::Z)),
        "workgroup.id.x" => Query(self::Query::GroupId(Axis::X)),
        "workgroup.id.y" => Query(self::Query::GroupId(Axis::Y)),
        "workgroup.id.z" => Query(self::Query::GroupId(Axis::Z)),
        "wavefrontsize" => Query(self::Query::WaveSize),
        "dispatch.ptr" => Query(self::Query::DispatchPacket),
        "implicitarg.ptr" => Query(self::Query::HiddenArguments),
        "s.barrier" => Barrier,
        "wave.barrier" => WaveBarrier,
        "rcp" => Float(Op::RcpApprox, 1),
        "rsq" => Float(Op::RsqApprox, 1),
        "sqrt" => Float(Op::SqrtApprox, 1),
        "exp2" => Float(Op::Exp2Approx, 1),
        "log" => Float(Op::Log2Approx, 1),
        "sin" => SineOfTurns { is_cosine: false },
        "cos" => SineOfTurns { is_cosine: true },
        "trig.preop" => TwoOverPi(GlobalId::NONE),
        "fmed3" => Float(Op::FMed3, 3),
        "frexp.mant" => Float(Op::FrexpMant, 1),
        "frexp.exp" => FrexpExponent,
        "class" => FloatClass,
        "ubfe" => BitField { signed: false },
        "sbfe" => BitField { signed: true },
        "ballot" => Wave(WaveOp::Ballot),
        "readfirstlane" => Wave(WaveOp::FirstLane),
        "readlane" => Wave(WaveOp::ReadLane),
        "ds.bpermute" => Wave(WaveOp::Permute),
        "ds.swizzle" => Wave(WaveOp::Swizzle),
        "update.dpp" | "mov.dpp" => Wave(WaveOp::ParallelMove),
        "permlanex16" => Wave(WaveOp::AcrossRows),
        "mbcnt.lo" => Wave(WaveOp::CountBelow { high: false }),
        "mbcnt.hi" => Wave(WaveOp::CountBelow { high: true }),
        _ => return None,
    })
}
