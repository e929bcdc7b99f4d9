//! The names of the built-in functions, in OpenCL C and in `OpenCL.std`.

use wavesmith_ir::{AtomicOp, Direction, Flags, FloatCond, MathFn, Op, Ordering, Scope, Space};
use wavesmith_libm_device::classes;

use super::{
    FloatFn, Function, Geometric, GroupFn, IntegerFn, MemoryFn, OpenCl, Relational, Synchronization, TypeId, WorkItem,
};

impl OpenCl {
    /// By its name in OpenCL C. `signed` is of the first argument's integers.
    pub fn named(name: &str, signed: bool) -> Option<Self> {
        let (stem, direction) = rounding(name);
        let function = match name.split_once('_') {
            Some(("convert", _)) => stem.strip_prefix("convert_").and_then(conversion),
            _ if name.starts_with("vload") || name.starts_with("vstore") => vector_access(stem),
            _ if name.contains("_image") || name == "translate_sampler_initializer" => image(name),
            _ if name.ends_with("_barrier") => other(name),
            _ if let Some(rest) = name.strip_prefix("work_group_") => {
                GroupFn::named(rest, signed).map(|function| Function::Workgroup(function, None))
            }
            _ if let Some(rest) = name.strip_prefix("sub_group_") => {
                GroupFn::named(rest, signed).map(Function::SubGroup)
            }
            _ if let Some(rest) = name.strip_prefix("get_sub_group_").filter(|rest| rest.ends_with("_mask")) => {
                GroupFn::named(rest, signed).map(Function::SubGroup)
            }
            Some(("get", "fence")) => Some(Function::Memory(MemoryFn::FenceOf)),
            Some(("get", question)) => work_item(question).map(Function::WorkItem),
            Some(("atomic" | "atom", operation)) => atomic(operation, signed).map(Function::Synchronization),
            Some(("native", function)) => quick(function),
            // A product with the reciprocal is zero for the largest divisors.
            Some(("half", "divide")) => Some(Function::Float(FloatFn::Plain(Op::FDiv, 2), Flags::RELAXED)),
            Some(("half", function @ ("recip" | "sqrt" | "rsqrt" | "exp" | "exp2" | "exp10"))) => quick(function),
            // The hardware's approximations of the others miss even these wide bounds.
            Some(("half", function)) => quick(function).and(float(function).map(plain_float)),
            Some(("fast", function)) => geometric(function).map(|it| Function::Geometric(it, Flags::APPROX)),
            _ => (other(name).or_else(|| float(name).map(plain_float)))
                .or_else(|| integer(name).map(Function::Integer))
                .or_else(|| geometric(name).map(|it| Function::Geometric(it, Flags::empty())))
                .or_else(|| relational(name).map(Function::Relational)),
        }?;
        let is_to_integer = || !["half", "float", "double"].iter().any(|float| name.contains(float));
        let truncates = matches!(function, Function::Convert { .. }) && stem == name && is_to_integer();
        let direction = if truncates { Some(Direction::Zero) } else { direction };
        Some(Self { function, signed, direction, element: (TypeId::VOID, 0) })
    }

    /// By its name in `OpenCL.std`. The call has no literal operands: a count of lanes comes from the result's type.
    pub fn extended(name: &str) -> Option<Self> {
        let (name, signed) = match name.split_once('_') {
            Some((sign @ ("s" | "u"), name)) => (name, sign == "s"),
            _ => (name, false),
        };
        let name = match name {
            "fclamp" => "clamp",
            "fmax_common" => "max",
            "fmin_common" => "min",
            _ if name.starts_with('v') => name.trim_end_matches("_r").trim_end_matches('n'),
            _ => name,
        };
        Self::named(name, signed)
    }
}

fn rounding(name: &str) -> (&str, Option<Direction>) {
    match name.rsplit_once('_') {
        Some((stem, "rte")) => (stem, None),
        Some((stem, "rtz")) => (stem, Some(Direction::Zero)),
        Some((stem, "rtp")) => (stem, Some(Direction::Up)),
        Some((stem, "rtn")) => (stem, Some(Direction::Down)),
        _ => (name, None),
    }
}

fn without_lanes(name: &str) -> &str {
    ["2", "3", "4", "8", "16"].iter().find_map(|lanes| name.strip_suffix(lanes)).unwrap_or(name)
}

fn conversion(target: &str) -> Option<Function> {
    let (target, saturates) = target.strip_suffix("_sat").map_or((target, false), |target| (target, true));
    let to_signed = match without_lanes(target) {
        "char" | "short" | "int" | "long" | "half" | "float" | "double" => true,
        "uchar" | "ushort" | "uint" | "ulong" => false,
        _ => return None,
    };
    Some(Function::Convert { to_signed, saturates })
}

fn vector_access(name: &str) -> Option<Function> {
    Some(Function::Memory(match without_lanes(name) {
        "vload" => MemoryFn::Load,
        "vload_half" => MemoryFn::LoadHalves { aligned: false },
        "vloada_half" => MemoryFn::LoadHalves { aligned: true },
        "vstore" => MemoryFn::Store,
        "vstore_half" => MemoryFn::StoreHalves { aligned: false },
        "vstorea_half" => MemoryFn::StoreHalves { aligned: true },
        _ => return None,
    }))
}

fn image(name: &str) -> Option<Function> {
    let starts = ["read_image", "write_image", "get_image_", "translate_sampler"];
    starts.iter().any(|start| name.starts_with(start)).then_some(Function::Image)
}

fn work_item(name: &str) -> Option<WorkItem> {
    use WorkItem::*;
    Some(match name {
        "work_dim" => Dimensions,
        "global_id" => GlobalId,
        "global_size" => GlobalSize,
        "global_offset" => GlobalOffset,
        "local_id" => LocalId,
        "local_size" => LocalSize,
        "enqueued_local_size" => EnqueuedSize,
        "group_id" => GroupId,
        "num_groups" => GroupCount,
        "global_linear_id" => GlobalLinearId,
        "local_linear_id" => LocalLinearId,
        "sub_group_id" => WaveId,
        "sub_group_local_id" => LaneId,
        "sub_group_size" => LanesInWave,
        "max_sub_group_size" => WaveSize,
        "num_sub_groups" => WaveCount,
        "enqueued_num_sub_groups" => EnqueuedWaveCount,
        _ => return None,
    })
}

fn atomic(name: &str, signed: bool) -> Option<Synchronization> {
    use Synchronization::*;
    let update = |name| {
        Some(match (name, signed) {
            ("add", _) => AtomicOp::Add,
            ("sub", _) => AtomicOp::Sub,
            ("and", _) => AtomicOp::And,
            ("or", _) => AtomicOp::Or,
            ("xor", _) => AtomicOp::Xor,
            ("min", true) => AtomicOp::SMin,
            ("min", false) => AtomicOp::UMin,
            ("max", true) => AtomicOp::SMax,
            ("max", false) => AtomicOp::UMax,
            _ => return None,
        })
    };
    Some(match name.strip_suffix("_explicit").unwrap_or(name) {
        "xchg" => Relaxed(AtomicOp::Swap),
        "cmpxchg" => Relaxed(AtomicOp::CompareSwap),
        "inc" => Step(AtomicOp::Add),
        "dec" => Step(AtomicOp::Sub),
        "init" => Relaxed(AtomicOp::Store),
        "load" => Ordered(AtomicOp::Load),
        "store" => Ordered(AtomicOp::Store),
        "exchange" => Ordered(AtomicOp::Swap),
        "compare_exchange_strong" | "compare_exchange_weak" => CompareExchange,
        "flag_test_and_set" => Flag(true),
        "flag_clear" => Flag(false),
        "work_item_fence" => OrderedFence,
        name if let Some(operation) = name.strip_prefix("fetch_") => Ordered(update(operation)?),
        name => Relaxed(update(name)?),
    })
}

fn other(name: &str) -> Option<Function> {
    use Function::{Either, Memory, Synchronization as Sync};
    Some(match name {
        "min" => Either(FloatFn::Plain(Op::FMin, 2), IntegerFn::Min),
        "max" => Either(FloatFn::Plain(Op::FMax, 2), IntegerFn::Max),
        "clamp" => Either(FloatFn::Clamp, IntegerFn::Clamp),
        "barrier" | "work_group_barrier" => Sync(Synchronization::Barrier(Scope::Workgroup)),
        "wait_group_events" => Sync(Synchronization::Wait),
        "sub_group_barrier" => Sync(Synchronization::Barrier(Scope::Wave)),
        "mem_fence" => Sync(Synchronization::Fence(Ordering::AcqRel)),
        "read_mem_fence" => Sync(Synchronization::Fence(Ordering::Acquire)),
        "write_mem_fence" => Sync(Synchronization::Fence(Ordering::Release)),
        "async_work_group_copy" | "async_work_group_strided_copy" => Memory(MemoryFn::Copy),
        "prefetch" => Memory(MemoryFn::Prefetch),
        "to_global" => Memory(MemoryFn::To(Space::Global)),
        "to_local" => Memory(MemoryFn::To(Space::Shared)),
        "to_private" => Memory(MemoryFn::To(Space::Private)),
        _ => return None,
    })
}

fn plain_float(function: FloatFn) -> Function {
    Function::Float(function, Flags::empty())
}

fn quick(name: &str) -> Option<Function> {
    let function = match name {
        "divide" => FloatFn::Plain(Op::FDiv, 2),
        "recip" => FloatFn::Reciprocal,
        "cos" | "sin" | "tan" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "powr" | "sqrt" | "rsqrt" => {
            float(name)?
        }
        _ => return None,
    };
    Some(Function::Float(function, Flags::APPROX))
}

fn float(name: &str) -> Option<FloatFn> {
    use FloatFn::*;
    Some(match name {
        "ceil" => Plain(Op::Ceil, 1),
        "floor" => Plain(Op::Floor, 1),
        "trunc" => Plain(Op::RoundToZero, 1),
        "rint" => Plain(Op::RoundEven, 1),
        "round" => Plain(Op::Round, 1),
        "fabs" => Plain(Op::FAbs, 1),
        "sqrt" => Plain(Op::Sqrt, 1),
        "copysign" => Plain(Op::CopySign, 2),
        "fmin" => Plain(Op::FMin, 2),
        "fmax" => Plain(Op::FMax, 2),
        "fma" | "mad" => Plain(Op::Fma, 3),
        "ldexp" => WithInteger(Op::Ldexp),
        "pown" => WithInteger(Op::Math(MathFn::Pown)),
        "rootn" => WithInteger(Op::Math(MathFn::Rootn)),
        "ilogb" => Exponent,
        "nan" => Nan,
        "fract" => Both(Op::Math(MathFn::Fract), Op::Floor),
        "modf" => Both(Op::Math(MathFn::Modf), Op::RoundToZero),
        "frexp" => Both(Op::FrexpMant, Op::FrexpExp),
        "sincos" => Both(Op::Math(MathFn::Sin), Op::Math(MathFn::Cos)),
        "lgamma_r" => Both(Op::Math(MathFn::Lgamma), Op::Math(MathFn::LgammaSign)),
        "remquo" => Both(Op::Math(MathFn::Remainder), Op::Math(MathFn::Remquo)),
        "degrees" => Degrees,
        "radians" => Radians,
        "mix" => Mix,
        "step" => Step,
        "smoothstep" => SmoothStep,
        "sign" => Sign,
        _ => {
            let function = MathFn::from_name(name).filter(|function| !function.gives_int())?;
            Plain(Op::Math(function), function.arity() as u8)
        }
    })
}

fn integer(name: &str) -> Option<IntegerFn> {
    use IntegerFn::*;
    Some(match name {
        "abs" => Absolute,
        "abs_diff" => Distance,
        "add_sat" => Saturating(Op::Add),
        "sub_sat" => Saturating(Op::Sub),
        "hadd" => Mean { rounds_up: false },
        "rhadd" => Mean { rounds_up: true },
        "clz" => Unary(Op::Clz),
        "ctz" => Unary(Op::Ctz),
        "popcount" => Unary(Op::Popcount),
        "bit_reverse" => Unary(Op::BitReverse),
        "mul_hi" => MultiplyHigh,
        "mad_hi" => MultiplyHighAdd,
        "mad_sat" => SaturatingMultiplyAdd,
        "mul24" => Multiply24,
        "mad24" => Multiply24Add,
        "rotate" => Rotate,
        "upsample" => Join,
        _ => return None,
    })
}

fn geometric(name: &str) -> Option<Geometric> {
    Some(match name {
        "dot" => Geometric::Dot,
        "cross" => Geometric::Cross,
        "length" => Geometric::Length,
        "distance" => Geometric::Distance,
        "normalize" => Geometric::Normalize,
        _ => return None,
    })
}

fn relational(name: &str) -> Option<Relational> {
    use Relational::*;
    let [less, equal, greater] = [FloatCond::LESS, FloatCond::EQUAL, FloatCond::GREATER];
    Some(match name {
        "isequal" => Compare(equal),
        "isnotequal" => Compare(equal.negated()),
        "isgreater" => Compare(greater),
        "isgreaterequal" => Compare(greater | equal),
        "isless" => Compare(less),
        "islessequal" => Compare(less | equal),
        "islessgreater" => Compare(less | greater),
        "isordered" => Compare(FloatCond::UNORDERED.negated()),
        "isunordered" => Compare(FloatCond::UNORDERED),
        "isnan" => Classify(classes::NAN),
        "isinf" => Classify(classes::INFINITE),
        "isfinite" => Classify(classes::FINITE),
        "isnormal" => Classify(classes::NORMAL),
        "signbit" => SignBit,
        "any" => TopBits(Op::Or),
        "all" => TopBits(Op::And),
        "select" => Select,
        "bitselect" => BitSelect,
        "shuffle" | "shuffle2" => Shuffle,
        _ => return None,
    })
}
