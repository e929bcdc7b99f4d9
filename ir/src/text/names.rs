//! The words of the text form. Stored files depend on them: a word may be added, but never changed.

use std::fmt;

use crate::{AtomicOp, Axis, Direction, Flags, IntCond, MathFn, Op, Ordering, Query, Scope, Space, Type};

/// Defines a function from words to values, and its inverse.
macro_rules! words {
    ($read:ident, $write:ident, $ty:ty, { $($word:literal => [$($value:tt)*],)* } $($rest:pat => $other:expr),*) => {
        #[inline]
        pub(crate) fn $read(word: &str) -> Option<$ty> {
            match word {
                $($word => Some($($value)*),)*
                _ => None,
            }
        }

        pub(crate) fn $write(value: $ty) -> &'static str {
            match value {
                $($($value)* => $word,)*
                $($rest => $other,)*
            }
        }
    };
}

words!(read_type, type_name, Type, {
    "i1" => [Type::I1], "i8" => [Type::I8], "i16" => [Type::I16], "i32" => [Type::I32], "i64" => [Type::I64],
    "f16" => [Type::F16], "f32" => [Type::F32], "f64" => [Type::F64],
    "ptr.global" => [Type::Ptr(Space::Global)], "ptr.constant" => [Type::Ptr(Space::Constant)],
    "ptr.shared" => [Type::Ptr(Space::Shared)], "ptr.private" => [Type::Ptr(Space::Private)],
    "ptr.generic" => [Type::Ptr(Space::Generic)],
} Type::Void => "void");

words!(read_space, space_name, Space, {
    "global" => [Space::Global], "constant" => [Space::Constant], "shared" => [Space::Shared],
    "private" => [Space::Private], "generic" => [Space::Generic],
});

words!(read_fixed_op, mnemonic, Op, {
    "add" => [Op::Add], "sub" => [Op::Sub], "mul" => [Op::Mul], "umulhi" => [Op::UMulHi], "smulhi" => [Op::SMulHi],
    "udiv" => [Op::UDiv], "sdiv" => [Op::SDiv], "urem" => [Op::URem], "srem" => [Op::SRem],
    "and" => [Op::And], "or" => [Op::Or], "xor" => [Op::Xor],
    "shl" => [Op::Shl], "lshr" => [Op::LShr], "ashr" => [Op::AShr], "fshl" => [Op::FShl], "fshr" => [Op::FShr],
    "umin" => [Op::UMin], "umax" => [Op::UMax], "smin" => [Op::SMin], "smax" => [Op::SMax],
    "clz" => [Op::Clz], "ctz" => [Op::Ctz], "popcount" => [Op::Popcount], "bitreverse" => [Op::BitReverse],
    "fadd" => [Op::FAdd], "fsub" => [Op::FSub], "fmul" => [Op::FMul], "fdiv" => [Op::FDiv], "fma" => [Op::Fma],
    "sqrt" => [Op::Sqrt], "fneg" => [Op::FNeg], "fabs" => [Op::FAbs], "copysign" => [Op::CopySign],
    "fmin" => [Op::FMin], "fmax" => [Op::FMax], "fminimum" => [Op::FMinimum], "fmaximum" => [Op::FMaximum],
    "fmed3" => [Op::FMed3], "floor" => [Op::Floor], "ceil" => [Op::Ceil], "round_to_zero" => [Op::RoundToZero],
    "round_even" => [Op::RoundEven], "round" => [Op::Round], "ldexp" => [Op::Ldexp],
    "frexp_mant" => [Op::FrexpMant], "frexp_exp" => [Op::FrexpExp], "canonicalize" => [Op::Canonicalize],
    "rcp_approx" => [Op::RcpApprox], "rsq_approx" => [Op::RsqApprox], "sqrt_approx" => [Op::SqrtApprox],
    "exp2_approx" => [Op::Exp2Approx], "log2_approx" => [Op::Log2Approx],
    "zext" => [Op::ZExt], "sext" => [Op::SExt], "trunc" => [Op::Trunc], "fext" => [Op::FExt],
    "ftrunc" => [Op::FTrunc], "utof" => [Op::UToF], "stof" => [Op::SToF], "ftou" => [Op::FToU],
    "ftos" => [Op::FToS], "bitcast" => [Op::Bitcast], "space_cast" => [Op::SpaceCast],
    "fma.zero" => [Op::FmaToward(Direction::Zero)], "fma.down" => [Op::FmaToward(Direction::Down)],
    "fma.up" => [Op::FmaToward(Direction::Up)],
    "select" => [Op::Select], "copy" => [Op::Copy], "ptradd" => [Op::PtrAdd], "barrier" => [Op::Barrier],
    "shuffle" => [Op::Shuffle], "ballot" => [Op::Ballot], "first_lane" => [Op::FirstLane],
    "local_id.x" => [Op::Query(Query::LocalId(Axis::X))],
    "local_id.y" => [Op::Query(Query::LocalId(Axis::Y))],
    "local_id.z" => [Op::Query(Query::LocalId(Axis::Z))],
    "group_id.x" => [Op::Query(Query::GroupId(Axis::X))],
    "group_id.y" => [Op::Query(Query::GroupId(Axis::Y))],
    "group_id.z" => [Op::Query(Query::GroupId(Axis::Z))],
    "group_size.x" => [Op::Query(Query::GroupSize(Axis::X))],
    "group_size.y" => [Op::Query(Query::GroupSize(Axis::Y))],
    "group_size.z" => [Op::Query(Query::GroupSize(Axis::Z))],
    "group_count.x" => [Op::Query(Query::GroupCount(Axis::X))],
    "group_count.y" => [Op::Query(Query::GroupCount(Axis::Y))],
    "group_count.z" => [Op::Query(Query::GroupCount(Axis::Z))],
    "lane_id" => [Op::Query(Query::LaneId)], "wave_size" => [Op::Query(Query::WaveSize)],
    "dispatch_packet" => [Op::Query(Query::DispatchPacket)],
    "hidden_arguments" => [Op::Query(Query::HiddenArguments)],
}
    Op::Const(_) | Op::Undef => "const", Op::Global(_) => "global", Op::Slot(_) => "private",
    Op::Param => "parameter", Op::Extra(_) => "result",
    Op::ICmp(_) => "icmp", Op::FCmp(_) => "fcmp", Op::FClass(_) => "fclass",
    Op::Load(_) => "load", Op::Store(_) => "store", Op::Atomic(_) => "atomic", Op::Fence(..) => "fence",
    Op::Call(_) => "call", Op::Math(function) => function.name()
);

#[inline]
pub(crate) fn read_simple_op(word: &str) -> Option<Op> {
    read_fixed_op(word).or_else(|| MathFn::from_name(word).map(Op::Math))
}

words!(read_int_cond, int_cond_name, IntCond, {
    "eq" => [IntCond::Eq], "ne" => [IntCond::Ne],
    "ult" => [IntCond::ULt], "ule" => [IntCond::ULe], "ugt" => [IntCond::UGt], "uge" => [IntCond::UGe],
    "slt" => [IntCond::SLt], "sle" => [IntCond::SLe], "sgt" => [IntCond::SGt], "sge" => [IntCond::SGe],
});

words!(read_atomic_op, atomic_op_name, AtomicOp, {
    "load" => [AtomicOp::Load], "store" => [AtomicOp::Store], "swap" => [AtomicOp::Swap],
    "compare_swap" => [AtomicOp::CompareSwap], "add" => [AtomicOp::Add], "sub" => [AtomicOp::Sub],
    "and" => [AtomicOp::And], "or" => [AtomicOp::Or], "xor" => [AtomicOp::Xor],
    "umin" => [AtomicOp::UMin], "umax" => [AtomicOp::UMax], "smin" => [AtomicOp::SMin], "smax" => [AtomicOp::SMax],
    "inc" => [AtomicOp::Inc], "dec" => [AtomicOp::Dec],
    "fadd" => [AtomicOp::FAdd], "fmin" => [AtomicOp::FMin], "fmax" => [AtomicOp::FMax],
});

words!(read_ordering, ordering_name, Ordering, {
    "relaxed" => [Ordering::Relaxed], "acquire" => [Ordering::Acquire], "release" => [Ordering::Release],
    "acq_rel" => [Ordering::AcqRel], "seq_cst" => [Ordering::SeqCst],
});

words!(read_scope, scope_name, Scope, {
    "wave" => [Scope::Wave], "workgroup" => [Scope::Workgroup], "device" => [Scope::Device],
    "system" => [Scope::System],
});

words!(read_flag, flag_name, Flags, {
    "open" => [Flags::OPEN], "nsw" => [Flags::NSW], "nuw" => [Flags::NUW], "contract" => [Flags::CONTRACT],
    "no_nan" => [Flags::NO_NAN], "no_signed_zero" => [Flags::NO_SIGNED_ZERO], "relaxed" => [Flags::RELAXED],
    "approx" => [Flags::APPROX], "volatile" => [Flags::VOLATILE], "unwritten" => [Flags::UNWRITTEN],
    "read_only" => [Flags::READ_ONLY],
} _ => "unknown");

/// In the order of `FloatCond`'s bits.
pub(crate) const FLOAT_CONDS: [&str; 16] =
    ["false", "olt", "oeq", "ole", "ogt", "one", "oge", "ord", "uno", "ult", "ueq", "ule", "ugt", "une", "uge", "true"];

/// One for each bit of `Op::FClass`.
pub(crate) const FLOAT_CLASSES: [&str; 10] = [
    "snan",
    "qnan",
    "neg_inf",
    "neg_normal",
    "neg_denormal",
    "neg_zero",
    "pos_zero",
    "pos_denormal",
    "pos_normal",
    "pos_inf",
];

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(type_name(*self))
    }
}

impl fmt::Display for Space {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(space_name(*self))
    }
}

impl Op {
    /// The operation's first word in the text form.
    pub fn mnemonic(self) -> &'static str {
        mnemonic(self)
    }
}
