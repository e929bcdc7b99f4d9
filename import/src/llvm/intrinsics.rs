//! The names of LLVM's intrinsics.

use wavesmith_ir::{AtomicOp, Axis, GlobalId, MathFn, Op, Ordering, Query, Scope, Space};

use super::instructions::update_named;
use super::nvvm::names::{self, Tally};
use crate::lower::{AmdOp, BufferOp, Class, Intrinsic, OpenCl, Transfer, WaveOp};

#[derive(Clone, Copy)]
pub enum Builtin {
    Intrinsic(Intrinsic),
    /// A call that only informs an optimiser or a debugger.
    Hint,
    /// A trap, whose message is lost.
    Abort,
    /// A question about the target or the options.
    Reflect,
    Tally(Tally),
    OpenCl(OpenCl),
}

impl Builtin {
    /// `name` follows `llvm.`, and may end in the types of an overload.
    pub fn named(mut name: &[u8]) -> Option<Self> {
        // A typed pointer's type may hold the name of a struct, with dots in it.
        if let Some(dot) = name.windows(3).position(|start| matches!(start, [b'.', b'p', b'0'..=b'9'])) {
            name = &name[..dot];
        }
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

/// `i32`, `p5`, `v4f16` and the like. LLVM also takes other spellings. `f4e` is a mode of `nvvm.prmt`.
fn is_type(suffix: &[u8]) -> bool {
    suffix != b"f4e"
        && matches!(suffix, [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..] | b"bf16" | b"half" | b"float" | b"double")
}

fn is_hint(name: &str) -> bool {
    matches!(name, "lifetime.start" | "lifetime.end" | "assume" | "experimental.noalias.scope.decl" | "donothing")
        || matches!(name, "dbg.declare" | "dbg.value" | "dbg.assign" | "dbg.label" | "sideeffect" | "prefetch")
        || matches!(name, "amdgcn.sched.barrier" | "amdgcn.sched.group.barrier" | "amdgcn.iglp.opt" | "amdgcn.s.sleep")
        || matches!(name, "invariant.end" | "var.annotation" | "fake.use" | "pseudoprobe" | "dbg.addr")
        || matches!(name, "amdgcn.s.setprio" | "amdgcn.s.nop")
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
        "masked.load" | "masked.gather" => MaskedLoad,
        "masked.store" | "masked.scatter" => MaskedStore,
        "expect" | "expect.with.probability" => Identity,
        "launder.invariant.group" | "strip.invariant.group" | "ssa.copy" | "annotation" | "ptr.annotation" => Identity,
        "arithmetic.fence" => Opaque,
        "invariant.start" => Token,
        "convert.to.fp16" => ToHalfBits,
        "is.constant" => IsConstant,
        "objectsize" => ObjectSize,
        "ptrmask" => MaskPointer,
        "trap" | "ubsantrap" => Trap,
        // Up to LLVM 11. Their first versions for floats ignored the starting value at times.
        "experimental.vector.reduce.fadd" | "experimental.vector.reduce.fmul" => return None,
        _ if let Some(name) = name.strip_prefix("experimental.vector.reduce.") => {
            return reduction(name.strip_prefix("v2.").unwrap_or(name));
        }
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
        "permlane16" => Wave(WaveOp::WithinRow),
        "permlane64" => Wave(WaveOp::AcrossHalves),
        "icmp" | "fcmp" => Wave(WaveOp::Compare),
        "inverse.ballot" => Wave(WaveOp::InverseBallot),
        "writelane" => Wave(WaveOp::WriteLane),
        "ds.permute" => Wave(WaveOp::Send),
        _ if let Some(name) = name.strip_prefix("wave.reduce.") => Wave(WaveOp::Reduce(wave_reduction(name)?)),
        "ldexp" => Ldexp,
        "alignbit" => Integer(Op::FShr, 3),
        "is.shared" => PointsInto(Space::Shared),
        "is.private" => PointsInto(Space::Private),
        _ => Amd(expanded(name)?),
    })
}

/// Both vendors use these names.
pub fn wave_reduction(name: &str) -> Option<Op> {
    match name {
        "min" => Some(Op::SMin),
        "max" => Some(Op::SMax),
        _ if let Some(Intrinsic::Reduce(op, Class::Integer)) = reduction(name) => Some(op),
        _ => None,
    }
}

fn expanded(name: &str) -> Option<AmdOp> {
    use AmdOp::*;
    let distances = |bits, shift, skips_zeros| AddDistances { bits, shift, skips_zeros };
    Some(match name {
        "alignbyte" => AlignBytes,
        "perm" => PermuteBytes,
        "sad.u8" => distances(8, 0, false),
        "sad.hi.u8" => distances(8, 16, false),
        "sad.u16" => distances(16, 0, false),
        "msad.u8" => distances(8, 0, true),
        "lerp" => Average,
        // `.i24` looks like a type.
        "mul" | "mul.u24" => Multiply24 { signed: name == "mul", is_high: false },
        "mulhi" | "mulhi.u24" => Multiply24 { signed: name == "mulhi", is_high: true },
        "udot2" | "sdot2" => Dot { bits: 16, signed: Some(name == "sdot2") },
        "udot4" | "sdot4" => Dot { bits: 8, signed: Some(name == "sdot4") },
        "udot8" | "sdot8" => Dot { bits: 4, signed: Some(name == "sdot8") },
        "sudot4" => Dot { bits: 8, signed: None },
        "sudot8" => Dot { bits: 4, signed: None },
        "sffbh" => CountSignBits,
        "fract" => Fraction,
        "cvt.pkrtz" => PackHalves,
        "atomic.inc" => Atomic(AtomicOp::Inc),
        "atomic.dec" => Atomic(AtomicOp::Dec),
        "ds.fadd" | "global.atomic.fadd" | "flat.atomic.fadd" => Atomic(AtomicOp::FAdd),
        "ds.fmin" | "global.atomic.fmin" | "flat.atomic.fmin" => Atomic(AtomicOp::FMin),
        "ds.fmax" | "global.atomic.fmax" | "flat.atomic.fmax" => Atomic(AtomicOp::FMax),
        // Sources write these by hand where they mean a fence.
        "s.waitcnt" => Fence(Ordering::AcqRel, Scope::Workgroup),
        "buffer.wbinvl1" | "buffer.wbinvl1.vol" => Fence(Ordering::Acquire, Scope::Device),
        "make.buffer.rsrc" => Buffer(BufferOp::MakeResource),
        _ => Buffer(buffer_access(name.strip_prefix("raw.buffer.").or_else(|| name.strip_prefix("raw.ptr.buffer."))?)?),
    })
}

fn buffer_access(name: &str) -> Option<BufferOp> {
    Some(match name {
        "load" => BufferOp::Load,
        "store" => BufferOp::Store,
        _ => BufferOp::Atomic(match name.strip_prefix("atomic.")? {
            "swap" => AtomicOp::Swap,
            "cmpswap" => AtomicOp::CompareSwap,
            "smin" => AtomicOp::SMin,
            "smax" => AtomicOp::SMax,
            "inc" => AtomicOp::Inc,
            "dec" => AtomicOp::Dec,
            name @ ("add" | "sub" | "and" | "or" | "xor" | "umin" | "umax" | "fadd" | "fmin" | "fmax") => {
                update_named(name.as_bytes())?
            }
            _ => return None,
        }),
    })
}
