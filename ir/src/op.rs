//! The operations. `docs/ir.md` gives their meaning in full.

use crate::{Emit, FuncId, GlobalId, MathFn, Slot, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // These six stand in no block's list of instructions.
    /// The bits of a constant, zero-extended.
    Const(u64),
    /// An open value: any bits.
    Undef,
    /// The address of a global.
    Global(GlobalId),
    /// The address of a piece of private memory.
    Slot(Slot),
    /// A block's parameter.
    Param,
    /// Result `n`, from 1, of the instruction that is `n` values earlier.
    Extra(u32),

    // Integers. Only `And`, `Or` and `Xor` take `i1`.
    Add,
    Sub,
    Mul,
    UMulHi,
    SMulHi,
    /// Division by zero gives all ones, unless `OPEN`.
    UDiv,
    /// Division by zero gives -1, and `MIN / -1` gives `MIN`, unless `OPEN`.
    SDiv,
    /// The remainder by zero is the dividend, unless `OPEN`.
    URem,
    /// The remainder by zero is the dividend, and `MIN % -1` is 0, unless `OPEN`.
    SRem,
    And,
    Or,
    Xor,
    /// Shift counts have the value's type and are taken modulo its width, unless `OPEN`.
    Shl,
    LShr,
    AShr,
    /// `(high, low, count)`: the high half of the pair after a left shift modulo the width.
    FShl,
    /// `(high, low, count)`: the low half of the pair after a right shift modulo the width.
    FShr,
    UMin,
    UMax,
    SMin,
    SMax,
    /// Zero gives the width, unless `OPEN`.
    Clz,
    Ctz,
    Popcount,
    BitReverse,
    /// Compares integers of 8 bits or more, or pointers.
    ICmp(IntCond),

    // Floating point: IEEE 754, to nearest even, with denormals. A NaN result's sign and payload are open.
    FAdd,
    FSub,
    FMul,
    FDiv,
    Fma,
    /// `Fma` on `f32`, rounded in a direction rather than to nearest.
    FmaToward(Direction),
    Sqrt,
    /// `FNeg`, `FAbs` and `CopySign` change only the sign bit, even of a NaN.
    FNeg,
    FAbs,
    CopySign,
    /// Ignores an operand that is NaN, quiet or not. -0 is less than +0.
    FMin,
    FMax,
    /// Gives NaN if an operand is NaN. -0 is less than +0.
    FMinimum,
    FMaximum,
    /// The median of three `f32`; with a NaN among them, their `FMin`. Open for a signalling NaN, and in
    /// the sign of a zero if both zeros are there.
    FMed3,
    Floor,
    Ceil,
    RoundToZero,
    RoundEven,
    /// To nearest, ties away from zero.
    Round,
    /// `(x, n: i32)`: x times two to the n.
    Ldexp,
    /// The fraction in [0.5, 1); zeros, infinities and NaN pass through.
    FrexpMant,
    /// The `i32` exponent that goes with `FrexpMant`; 0 for zeros, infinities and NaN.
    FrexpExp,
    /// Makes a signalling NaN quiet.
    Canonicalize,
    FCmp(FloatCond),
    /// Tests against a set of classes. From bit 0: signalling NaN, quiet NaN, -inf, -normal, -denormal, -0,
    /// +0, +denormal, +normal, +inf.
    FClass(u16),
    /// The hardware's approximations, each with an error bound. In `f32` they flush denormals, in and out.
    RcpApprox,
    RsqApprox,
    SqrtApprox,
    Exp2Approx,
    Log2Approx,
    /// A library function with an error bound.
    Math(MathFn),

    // Conversions, to the instruction's type.
    ZExt,
    SExt,
    Trunc,
    FExt,
    FTrunc,
    UToF,
    SToF,
    /// Rounds toward zero and saturates; NaN gives 0. Under `OPEN`, those cases are open.
    FToU,
    FToS,
    /// Between any two types of one width.
    Bitcast,
    /// A pointer to the same place, to or from the generic space. Null stays null.
    SpaceCast,

    /// `(condition, if true, if false)`
    Select,
    /// Its operand, made one fixed value if it was open. No fold looks through it.
    Copy,
    /// `(pointer, bytes)`. The offset has the space's offset type. Accesses stay within the pointer's object.
    PtrAdd,

    /// `(pointer)`: `count` adjacent values of the instruction's type.
    Load(Access),
    /// `(pointer, values...)`, in a list: `count` adjacent values of one type.
    Store(Access),
    /// `(pointer, operands...)`, on global or shared memory, naturally aligned.
    Atomic(Atomic),
    Fence(Ordering, Scope),
    /// Waits for the whole workgroup. It orders no memory: that takes fences.
    Barrier,
    /// Arguments in a list; the callee's results.
    Call(FuncId),

    Query(Query),
    /// `(value, lane: i32)`: the value in that lane, modulo the wave size. Open if that lane is not active.
    Shuffle,
    /// `(condition)`: an `i64` with a bit for each active lane where it holds.
    Ballot,
    /// The value in the lowest active lane.
    FirstLane,
}

impl Op {
    /// Whether the operands are in the function's pool rather than in the instruction.
    #[inline]
    pub const fn has_list(self) -> bool {
        matches!(self, Self::Store(_) | Self::Call(_))
    }

    /// Whether the value is available everywhere, without standing in a block.
    #[inline]
    pub const fn is_floating(self) -> bool {
        matches!(self, Self::Const(_) | Self::Undef | Self::Global(_) | Self::Slot(_))
    }

    /// Whether the result depends on which other lanes run it too, which pins it to its place in the control flow.
    #[inline]
    pub const fn is_convergent(self) -> bool {
        self.is_wave_wide() || matches!(self, Self::Barrier | Self::Call(_))
    }

    /// Whether the active lanes of a wave must run it together.
    #[inline]
    pub const fn is_wave_wide(self) -> bool {
        matches!(self, Self::Shuffle | Self::Ballot | Self::FirstLane)
            || matches!(self, Self::Fence(Ordering::AcqRel | Ordering::SeqCst, Scope::Wave))
    }

    /// Whether the result depends on the operands and the work-item alone. Such an operation never faults.
    #[inline]
    pub const fn is_pure(self) -> bool {
        !self.is_convergent() && !matches!(self, Self::Load(_) | Self::Store(_) | Self::Atomic(_) | Self::Fence(..))
    }

    /// Whether the first two operands may change places.
    #[inline]
    pub const fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | UMulHi | SMulHi | And | Or | Xor | UMin | UMax | SMin | SMax)
            || matches!(self, FAdd | FMul | Fma | FmaToward(_) | FMin | FMax | FMinimum | FMaximum)
    }
}

bitflags::bitflags! {
    /// Promises and permissions. Dropping any but `VOLATILE` is always right.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// The operation's edge cases give an open value.
        const OPEN = 1 << 0;
        /// On `Add`, `Sub`, `Mul` and `Shl`: signed overflow gives an open value.
        const NSW = 1 << 1;
        /// The same for unsigned overflow.
        const NUW = 1 << 2;
        /// A multiplication and an addition that both have this may fuse.
        const CONTRACT = 1 << 3;
        /// A NaN operand or result gives an open value.
        const NO_NAN = 1 << 4;
        /// The sign of a zero result is open.
        const NO_SIGNED_ZERO = 1 << 5;
        /// In `f32`, `FDiv` may err by 2.5 ULP and `Sqrt` by 3, as in OpenCL.
        const RELAXED = 1 << 6;
        /// `FDiv`, `Sqrt` and `Math` may use the hardware's approximations as they are.
        /// An atomic `FAdd` may take denormals for zeros.
        const APPROX = 1 << 7;
        /// The access is never removed, merged or moved past another volatile one.
        const VOLATILE = 1 << 8;
        /// On a global `Load`: nothing in the launch writes these bytes before the load.
        const UNWRITTEN = 1 << 9;
        /// On a global `Load`: nothing in the launch writes these bytes at all.
        const READ_ONLY = 1 << 10;
    }
}

/// The shape of a load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Bytes added to the pointer.
    pub offset: i32,
    /// A power of two that divides pointer plus offset.
    pub align: u16,
    /// From 1 to `MAX_COUNT` values, never of `i1`.
    pub count: u8,
}

impl Access {
    pub const MAX_COUNT: usize = 16;

    pub const fn single(align: u16) -> Self {
        Self { offset: 0, align, count: 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    pub op: AtomicOp,
    pub ordering: Ordering,
    pub scope: Scope,
}

/// Each gives the value that was in memory, but for `Store`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Load,
    Store,
    Swap,
    /// `(pointer, expected, new)`
    CompareSwap,
    Add,
    Sub,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    /// `old >= operand ? 0 : old + 1`
    Inc,
    /// `old == 0 || old > operand ? operand : old - 1`
    Dec,
    FAdd,
    FMin,
    FMax,
}

impl AtomicOp {
    /// The operation on the old value and the operand whose result is stored, where there is one.
    pub const fn arithmetic(self) -> Option<Op> {
        Some(match self {
            Self::Load | Self::Store | Self::Swap | Self::CompareSwap | Self::Inc | Self::Dec => return None,
            Self::Add => Op::Add,
            Self::Sub => Op::Sub,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::UMin => Op::UMin,
            Self::UMax => Op::UMax,
            Self::SMin => Op::SMin,
            Self::SMax => Op::SMax,
            Self::FAdd => Op::FAdd,
            Self::FMin => Op::FMin,
            Self::FMax => Op::FMax,
        })
    }

    /// Emits what is stored in the place of `old`.
    pub fn update(self, out: &mut impl Emit, old: Value, [operand, replacement]: [Value; 2]) -> Value {
        let ty = out.ty(old);
        match self {
            Self::Load => old,
            Self::CompareSwap => {
                let [found, expected] = [old, operand]
                    .map(|value| if ty.is_int() { value } else { out.convert(Op::Bitcast, ty.as_int(), value) });
                let is_expected = out.icmp(IntCond::Eq, found, expected);
                out.select(is_expected, replacement, old)
            }
            Self::Inc => {
                let (wraps, zero, next) =
                    (out.icmp(IntCond::UGe, old, operand), out.int(ty, 0), out.apply_int(Op::Add, old, 1));
                out.select(wraps, zero, next)
            }
            // From zero, the subtraction wraps to more than any operand.
            Self::Dec => {
                let previous = out.apply_int(Op::Sub, old, 1);
                out.apply(Op::UMin, &[previous, operand])
            }
            _ => self.arithmetic().map_or(operand, |op| out.apply(op, &[old, operand])),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    pub const fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub const fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }

    /// The weakest that is as strong as both.
    pub const fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::SeqCst, _) | (_, Self::SeqCst) => Self::SeqCst,
            (Self::Relaxed, only) | (only, Self::Relaxed) => only,
            (Self::Acquire, Self::Acquire) | (Self::Release, Self::Release) => self,
            _ => Self::AcqRel,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Wave,
    Workgroup,
    Device,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

/// Facts about the launch. All are `i32` but the last two, which point to constant memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    LocalId(Axis),
    GroupId(Axis),
    /// Work-items in a workgroup.
    GroupSize(Axis),
    /// Workgroups in the launch.
    GroupCount(Axis),
    LaneId,
    WaveSize,
    /// HSA's 64-byte dispatch packet.
    DispatchPacket,
    /// AMD's hidden arguments, laid out as in code object version 5.
    HiddenArguments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Zero,
    Down,
    Up,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCond {
    Eq,
    Ne,
    ULt,
    ULe,
    UGt,
    UGe,
    SLt,
    SLe,
    SGt,
    SGe,
}

impl IntCond {
    pub const fn negated(self) -> Self {
        use IntCond::*;
        [Ne, Eq, UGe, UGt, ULe, ULt, SGe, SGt, SLe, SLt][self as usize]
    }

    /// The same test with its operands exchanged.
    pub const fn swapped(self) -> Self {
        use IntCond::*;
        [Eq, Ne, UGt, UGe, ULt, ULe, SGt, SGe, SLt, SLe][self as usize]
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::SLt | Self::SLe | Self::SGt | Self::SGe)
    }
}

bitflags::bitflags! {
    /// The outcomes for which a float comparison holds.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatCond: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
        const UNORDERED = 8;
    }
}

impl FloatCond {
    pub const fn negated(self) -> Self {
        self.complement()
    }

    /// The same test with its operands exchanged.
    pub const fn swapped(self) -> Self {
        let bits = self.bits();
        Self::from_bits_retain(bits & 0b1010 | (bits & 1) << 2 | (bits & 4) >> 2)
    }
}
