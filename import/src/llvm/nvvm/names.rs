//! The names of NVIDIA's intrinsics. Those of the float operations are also those of PTX's instructions.

use wavesmith_ir::{AtomicOp, Axis, Direction, Flags, IntCond, MathFn, Op, Ordering, Query, Scope, Space};

use crate::llvm::intrinsics::{Builtin, wave_reduction};
use crate::lower::nvvm::{FloatKind, FloatOp, LaneOp, NvvmOp, ShuffleMode, Vote};
use crate::lower::{Cast, Intrinsic};

/// What a barrier makes of the work-items' conditions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tally {
    Count,
    All,
    Any,
}

/// `name` follows `llvm.nvvm.`, and has lost the types of an overload.
pub fn builtin(name: &str) -> Option<Builtin> {
    Some(match name {
        "reflect" => Builtin::Reflect,
        "barrier0.popc" | "barrier.cta.red.popc.aligned.all" => Builtin::Tally(Tally::Count),
        "barrier0.and" | "barrier.cta.red.and.aligned.all" => Builtin::Tally(Tally::All),
        "barrier0.or" | "barrier.cta.red.or.aligned.all" => Builtin::Tally(Tally::Any),
        "nanosleep" => Builtin::Hint,
        _ => Builtin::Intrinsic(match name.strip_prefix("read.ptx.sreg.") {
            Some(register) => special_register(register)?,
            None => common(name).or_else(|| operation(name).map(Intrinsic::Nvvm))?,
        }),
    })
}

/// Those that mean the same as one of LLVM's own, which has replaced many of them.
fn common(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match name.split_once('.').unwrap_or((name, "")) {
        ("mulhi", "s" | "i" | "ll") => Integer(Op::SMulHi, 2),
        ("mulhi", "us" | "ui" | "ull") => Integer(Op::UMulHi, 2),
        ("min", "s" | "i" | "ll") => Integer(Op::SMin, 2),
        ("min", "us" | "ui" | "ull") => Integer(Op::UMin, 2),
        ("max", "s" | "i" | "ll") => Integer(Op::SMax, 2),
        ("max", "us" | "ui" | "ull") => Integer(Op::UMax, 2),
        ("abs", "i" | "ll") => Absolute,
        ("brev32" | "brev64", "") => Integer(Op::BitReverse, 1),
        ("h2f", "") => FromHalfBits,
        ("tanh", "approx") => Float(Op::Math(MathFn::Tanh), 1),
        // `.f2i` and `.i2f` look like types.
        ("bitcast", "" | "d2ll" | "ll2d") => Convert(Cast::Bits),
        ("ptr", "gen.to.global" | "gen.to.shared" | "gen.to.local" | "gen.to.constant")
        | ("ptr", "global.to.gen" | "shared.to.gen" | "local.to.gen" | "constant.to.gen") => {
            Convert(Cast::AddressSpace)
        }
        ("isspacep", "global") => PointsInto(Space::Global),
        ("isspacep", "shared") => PointsInto(Space::Shared),
        ("isspacep", "local") => PointsInto(Space::Private),
        _ => return None,
    })
}

pub fn special_register(name: &str) -> Option<Intrinsic> {
    let op = match name {
        "laneid" => LaneOp::Id,
        "warpsize" => LaneOp::Count,
        "lanemask.eq" | "lanemask_eq" => LaneOp::Mask(IntCond::Eq),
        "lanemask.lt" | "lanemask_lt" => LaneOp::Mask(IntCond::ULt),
        "lanemask.le" | "lanemask_le" => LaneOp::Mask(IntCond::ULe),
        "lanemask.gt" | "lanemask_gt" => LaneOp::Mask(IntCond::UGt),
        "lanemask.ge" | "lanemask_ge" => LaneOp::Mask(IntCond::UGe),
        _ => return launch_register(name).map(Intrinsic::Query),
    };
    Some(Intrinsic::Nvvm(NvvmOp::Lanes(op)))
}

fn launch_register(name: &str) -> Option<Query> {
    let (register, axis) = name.split_once('.')?;
    let axis = Axis::ALL[["x", "y", "z"].iter().position(|&known| known == axis)?];
    Some(match register {
        "tid" => Query::LocalId(axis),
        "ntid" => Query::GroupSize(axis),
        "ctaid" => Query::GroupId(axis),
        "nctaid" => Query::GroupCount(axis),
        _ => return None,
    })
}

fn operation(name: &str) -> Option<NvvmOp> {
    use NvvmOp::*;
    Some(match name {
        "barrier0" | "barrier.n" | "bar.sync" | "barrier.cta.sync.aligned.all" => Barrier,
        "bar0" | "barrier.sync" | "barrier.cta.sync.all" => Barrier,
        "membar.cta" => Fence(Ordering::SeqCst, Scope::Workgroup),
        "membar.gl" => Fence(Ordering::SeqCst, Scope::Device),
        "membar.sys" => Fence(Ordering::SeqCst, Scope::System),
        "ldg.global.i" | "ldg.global.f" | "ldg.global.p" | "ldu.global.i" | "ldu.global.f" | "ldu.global.p" => {
            LoadReadOnly
        }
        "atomic.load.inc.32" => Atomic(AtomicOp::Inc, Scope::Device),
        "atomic.load.dec.32" => Atomic(AtomicOp::Dec, Scope::Device),
        "atomic.load.add" => Atomic(AtomicOp::FAdd, Scope::Device),
        "activemask" => Lanes(LaneOp::Active),
        "bar.warp.sync" => Lanes(LaneOp::Barrier),
        "shfl.sync.idx" | "shfl.idx" => Lanes(LaneOp::Shuffle(ShuffleMode::Index)),
        "shfl.sync.up" | "shfl.up" => Lanes(LaneOp::Shuffle(ShuffleMode::Up)),
        "shfl.sync.down" | "shfl.down" => Lanes(LaneOp::Shuffle(ShuffleMode::Down)),
        "shfl.sync.bfly" | "shfl.bfly" => Lanes(LaneOp::Shuffle(ShuffleMode::Butterfly)),
        "vote.ballot.sync" | "vote.ballot" => Lanes(LaneOp::Vote(Vote::Ballot)),
        "vote.all.sync" | "vote.all" => Lanes(LaneOp::Vote(Vote::All)),
        "vote.any.sync" | "vote.any" => Lanes(LaneOp::Vote(Vote::Any)),
        "vote.uni.sync" | "vote.uni" => Lanes(LaneOp::Vote(Vote::Uniform)),
        "match.any.sync" | "match.all.sync" => Lanes(LaneOp::Match),
        _ if let Some(name) = name.strip_prefix("redux.sync.") => Lanes(LaneOp::Reduce(wave_reduction(name)?)),
        "clz.i" | "clz.ll" => Count(Op::Clz),
        "popc.i" | "popc.ll" => Count(Op::Popcount),
        "rotate.b32" | "rotate.b64" => Rotate(Op::FShl),
        "rotate.right.b64" => Rotate(Op::FShr),
        "fshl.clamp" => ClampedFunnel(Op::FShl),
        "fshr.clamp" => ClampedFunnel(Op::FShr),
        "idp4a.s.s" | "idp4a.s.u" | "idp4a.u.s" | "idp4a.u.u" => {
            Dot { signed: [name.starts_with("idp4a.s"), name.ends_with('s')] }
        }
        "prmt" => PermuteBytes,
        "sad.s" | "sad.i" | "sad.ll" => AddDistance { signed: true },
        "sad.us" | "sad.ui" | "sad.ull" => AddDistance { signed: false },
        "mul24.i" => Multiply24 { signed: true },
        "mul24.ui" => Multiply24 { signed: false },
        "d2i.lo" => WordOfDouble(0),
        "d2i.hi" => WordOfDouble(32),
        // The `.i2d` of this name looks like a type.
        "lohi" => DoubleOfWords,
        _ => return name.strip_prefix("atomic.").map_or_else(|| float_operation(name).map(Float), scoped_atomic),
    })
}

fn scoped_atomic(name: &str) -> Option<NvvmOp> {
    let (operation, scope) = name.rsplit_once('.')?;
    let op = match operation {
        "add.gen.i" => AtomicOp::Add,
        "add.gen.f" => AtomicOp::FAdd,
        "exch.gen.i" => AtomicOp::Swap,
        "cas.gen.i" => AtomicOp::CompareSwap,
        "max.gen.i" => AtomicOp::SMax,
        "min.gen.i" => AtomicOp::SMin,
        "inc.gen.i" => AtomicOp::Inc,
        "dec.gen.i" => AtomicOp::Dec,
        "and.gen.i" => AtomicOp::And,
        "or.gen.i" => AtomicOp::Or,
        "xor.gen.i" => AtomicOp::Xor,
        _ => return None,
    };
    match scope {
        "cta" => Some(NvvmOp::Atomic(op, Scope::Workgroup)),
        "sys" => Some(NvvmOp::Atomic(op, Scope::System)),
        _ => None,
    }
}

/// A name and its modifiers, such as `fma.rm.ftz`.
pub fn float_operation(name: &str) -> Option<FloatOp> {
    let mut words = name.split('.');
    let (base, mut variant) = (words.next()?, "");
    let (mut direction, mut flushes, mut saturates) = (None, false, base == "saturate");
    for word in words {
        match word {
            "rn" | "f" | "d" => {}
            "rz" => direction = Some(Direction::Zero),
            "rm" => direction = Some(Direction::Down),
            "rp" => direction = Some(Direction::Up),
            "ftz" => flushes = true,
            "sat" => saturates = true,
            _ if variant.is_empty() => variant = word,
            _ => return None,
        }
    }
    let kind = float_kind(base, variant, flushes)?;
    let has_float_result = !matches!(kind, FloatKind::ToInteger { .. } | FloatKind::ToHalfBits);
    (has_float_result || !saturates).then_some(FloatOp { kind, direction, flushes, saturates })
}

fn float_kind(base: &str, variant: &str, flushes: bool) -> Option<FloatKind> {
    use FloatKind::*;
    let exact = |op, count| Plain(op, count, Flags::empty());
    Some(match (base, variant) {
        ("add", "") => exact(Op::FAdd, 2),
        ("sub", "") => exact(Op::FSub, 2),
        ("mul", "") => exact(Op::FMul, 2),
        ("fma", "") => exact(Op::Fma, 3),
        ("div", "") => exact(Op::FDiv, 2),
        ("sqrt", "") => exact(Op::Sqrt, 1),
        ("rcp", "") => Reciprocal(Flags::empty()),
        ("fabs" | "abs", "") => exact(Op::FAbs, 1),
        ("fmin" | "min", "") => exact(Op::FMin, 2),
        ("fmax" | "max", "") => exact(Op::FMax, 2),
        ("fmin", "nan") => exact(Op::FMinimum, 2),
        ("fmax", "nan") => exact(Op::FMaximum, 2),
        ("floor", "") => exact(Op::Floor, 1),
        ("ceil", "") => exact(Op::Ceil, 1),
        ("trunc", "") => exact(Op::RoundToZero, 1),
        ("round", "") => exact(Op::RoundEven, 1),
        ("saturate", "") => Unchanged,
        ("div", "full") => Plain(Op::FDiv, 2, Flags::RELAXED),
        ("div", "approx") => QuickDivide,
        ("sqrt", "approx") if flushes => Hardware(Op::SqrtApprox),
        ("sqrt", "approx") => Plain(Op::Sqrt, 1, Flags::RELAXED),
        ("rcp", "approx") if flushes => Hardware(Op::RcpApprox),
        ("rcp", "approx") => Reciprocal(Flags::RELAXED),
        ("ex2", "approx") => Hardware(Op::Exp2Approx),
        ("rsqrt", "approx") => Hardware(Op::RsqApprox),
        ("lg2", "approx") => Hardware(Op::Log2Approx),
        ("sin", "approx") => Sine,
        ("cos", "approx") => Cosine,
        ("f2i" | "f2ll" | "d2i" | "d2ll", "") => ToInteger { signed: true },
        ("f2ui" | "f2ull" | "d2ui" | "d2ull", "") => ToInteger { signed: false },
        ("i2f" | "i2d" | "ll2f" | "ll2d", "") => FromInteger { signed: true },
        ("ui2f" | "ui2d" | "ull2f" | "ull2d", "") => FromInteger { signed: false },
        ("d2f", "") => Narrow,
        ("f2h", "") => ToHalfBits,
        _ => return None,
    })
}
