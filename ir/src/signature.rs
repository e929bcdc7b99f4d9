//! The types and flags that each operation takes. The verifier, the parser and the printer share this table.

use crate::{AtomicOp, Flags, Op, Query, Space, Type};

/// How the type of a result or an operand is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Absent,
    /// The instruction's main type: the one written in the text form.
    Main,
    Condition,
    Word,
    Exactly(Type),
    /// The offset type that goes with the main type, a pointer.
    Offset,
    /// Any type of a class.
    Any(Class),
}

impl Role {
    /// The one type that fits, if there is only one.
    #[inline]
    pub fn ty(self, main: Type) -> Option<Type> {
        match self {
            Self::Absent => Some(Type::Void),
            Self::Main => Some(main),
            Self::Condition => Some(Type::I1),
            Self::Word => Some(Type::I32),
            Self::Exactly(ty) => Some(ty),
            Self::Offset => main.space().map(Space::offset_type),
            Self::Any(_) => None,
        }
    }
}

/// A set of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Class {
    #[error("no type")]
    Nothing,
    #[error("a value")]
    Value,
    #[error("a value of 8 bits or more")]
    Storable,
    #[error("an integer")]
    Bits,
    #[error("an integer of 8 bits or more")]
    Int,
    #[error("a pointer or an integer of 8 bits or more")]
    IntOrPointer,
    #[error("a float")]
    Float,
    #[error("f16 or f32")]
    NarrowFloat,
    #[error("f32")]
    F32,
    #[error("a pointer")]
    Pointer,
    #[error("a pointer to global, shared or private memory")]
    WritablePointer,
    #[error("a pointer to global or shared memory")]
    AtomicPointer,
}

impl Class {
    #[inline]
    pub(crate) fn contains(self, ty: Type) -> bool {
        use Type::*;
        match self {
            Self::Nothing => matches!(ty, Void),
            Self::Value => !matches!(ty, Void),
            Self::Storable => !matches!(ty, Void | I1),
            Self::Bits => ty.is_int(),
            Self::Int => matches!(ty, I8 | I16 | I32 | I64),
            Self::IntOrPointer => matches!(ty, I8 | I16 | I32 | I64 | Ptr(_)),
            Self::Float => ty.is_float(),
            Self::NarrowFloat => matches!(ty, F16 | F32),
            Self::F32 => matches!(ty, F32),
            Self::Pointer => matches!(ty, Ptr(_)),
            Self::WritablePointer => matches!(ty, Ptr(Space::Global | Space::Shared | Space::Private | Space::Generic)),
            Self::AtomicPointer => matches!(ty, Ptr(Space::Global | Space::Shared | Space::Generic)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Signature {
    /// What the main type may be.
    pub main: Class,
    pub result: Role,
    /// A store repeats its second operand. A call's operands and results are those of the callee.
    pub operands: [Role; 3],
    pub flags: Flags,
}

pub(crate) const FLOAT_FLAGS: Flags =
    Flags::CONTRACT.union(Flags::NO_NAN).union(Flags::NO_SIGNED_ZERO).union(Flags::RELAXED).union(Flags::APPROX);

impl Signature {
    /// Gives `None` for the operations that stand in no block.
    #[inline]
    pub fn of(op: Op) -> Option<Self> {
        use Op::*;
        use Role::{Absent, Any, Condition, Exactly, Main, Offset, Word};
        let (plain, open, wraps, float) = (Flags::empty(), Flags::OPEN, Flags::NSW | Flags::NUW, FLOAT_FLAGS);
        let (none, one, two, three) = ([Absent; 3], [Main, Absent, Absent], [Main, Main, Absent], [Main; 3]);
        let from = |class| [Any(class), Absent, Absent];
        let (main, result, operands, flags) = match op {
            Const(_) | Undef | Global(_) | Slot(_) | Param | Extra(_) => return None,
            Add | Sub | Mul => (Class::Int, Main, two, wraps),
            UMulHi | SMulHi | UMin | UMax | SMin | SMax => (Class::Int, Main, two, plain),
            UDiv | SDiv | URem | SRem | LShr | AShr => (Class::Int, Main, two, open),
            And | Or | Xor => (Class::Bits, Main, two, plain),
            Shl => (Class::Int, Main, two, open | wraps),
            FShl | FShr => (Class::Int, Main, three, plain),
            Clz | Ctz => (Class::Int, Main, one, open),
            Popcount | BitReverse => (Class::Int, Main, one, plain),
            ICmp(_) => (Class::IntOrPointer, Condition, two, plain),
            FAdd | FSub | FMul | FDiv | CopySign | FMin | FMax | FMinimum | FMaximum => {
                (Class::Float, Main, two, float)
            }
            Fma => (Class::Float, Main, three, float),
            FMed3 | FmaToward(_) => (Class::F32, Main, three, float),
            Sqrt | FNeg | FAbs | Floor | Ceil | RoundToZero | RoundEven | Round | FrexpMant | Canonicalize
            | RcpApprox | RsqApprox | SqrtApprox => (Class::Float, Main, one, float),
            Math(function) => {
                let operands =
                    if function.takes_int() { [Main, Word, Absent] } else { [one, two][function.arity() - 1] };
                (Class::Float, if function.gives_int() { Word } else { Main }, operands, float)
            }
            Exp2Approx | Log2Approx => (Class::NarrowFloat, Main, one, float),
            Ldexp => (Class::Float, Main, [Main, Word, Absent], float),
            FrexpExp => (Class::Float, Word, one, float),
            FCmp(_) => (Class::Float, Condition, two, float),
            FClass(_) => (Class::Float, Condition, one, float),
            ZExt | SExt | Trunc => (Class::Bits, Main, from(Class::Bits), plain),
            FExt | FTrunc => (Class::Float, Main, from(Class::Float), float),
            UToF | SToF => (Class::Float, Main, from(Class::Bits), float),
            FToU | FToS => (Class::Int, Main, from(Class::Float), open | float),
            Bitcast => (Class::Value, Main, from(Class::Value), plain),
            SpaceCast => (Class::Pointer, Main, from(Class::Pointer), plain),
            Select => (Class::Value, Main, [Condition, Main, Main], float),
            Copy | FirstLane => (Class::Value, Main, one, plain),
            PtrAdd => (Class::Pointer, Main, [Main, Offset, Absent], plain),
            Load(_) => {
                (Class::Storable, Main, from(Class::Pointer), Flags::VOLATILE | Flags::UNWRITTEN | Flags::READ_ONLY)
            }
            Store(_) => (Class::Storable, Absent, [Any(Class::WritablePointer), Main, Absent], Flags::VOLATILE),
            Atomic(atomic) => return Some(Self::of_atomic(atomic.op)),
            Fence(..) | Barrier | Call(_) => (Class::Nothing, Absent, none, plain),
            Query(query) => (Class::Nothing, Exactly(query_type(query)), none, plain),
            Shuffle => (Class::Value, Main, [Main, Word, Absent], plain),
            Ballot => (Class::Nothing, Exactly(Type::I64), [Condition, Absent, Absent], plain),
        };
        Some(Self { main, result, operands, flags })
    }

    fn of_atomic(op: AtomicOp) -> Self {
        use Role::{Absent, Main};
        let (main, result, second, third) = match op {
            AtomicOp::Load => (Class::Storable, Main, Absent, Absent),
            AtomicOp::Store => (Class::Storable, Absent, Main, Absent),
            AtomicOp::Swap => (Class::Storable, Main, Main, Absent),
            AtomicOp::CompareSwap => (Class::Storable, Main, Main, Main),
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => (Class::Float, Main, Main, Absent),
            _ => (Class::Int, Main, Main, Absent),
        };
        let flags = if op == AtomicOp::FAdd { Flags::VOLATILE | Flags::APPROX } else { Flags::VOLATILE };
        Self { main, result, operands: [Role::Any(Class::AtomicPointer), second, third], flags }
    }

    /// The main type of an instruction with these types.
    #[inline]
    pub fn main_type(&self, result: Type, operands: [Type; 3]) -> Type {
        match (self.result, self.operands) {
            (Role::Main, _) => result,
            (_, [Role::Main, ..]) => operands[0],
            (_, [_, Role::Main, _]) => operands[1],
            _ => Type::Void,
        }
    }

    pub fn operand_count(&self) -> usize {
        self.operands.iter().filter(|role| !matches!(role, Role::Absent)).count()
    }
}

fn query_type(query: Query) -> Type {
    match query {
        Query::DispatchPacket | Query::HiddenArguments => Type::Ptr(Space::Constant),
        _ => Type::I32,
    }
}
