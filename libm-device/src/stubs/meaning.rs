//! What a stub computes, and from what.

use wavesmith_ir::{MathFn, Op, Type};

use crate::Vendor;
use crate::work_item::WorkItem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Float(Op),
    /// The same with `Flags::APPROX`.
    Quick(Op),
    QuickReciprocal,
    /// Rounded in the direction that the name gives.
    Rounded(Op),
    RoundedReciprocal,
    NearestRsqrt,
    /// The first is returned, and the second is stored.
    TwoResults(Op, Op),
    BothStored {
        functions: [MathFn; 2],
        quick: bool,
    },
    /// The root of a sum of squares.
    Length {
        operands: u8,
        reciprocal: bool,
    },
    /// The next float.
    Neighbour {
        upward: bool,
    },
    /// Only the vendors' libraries have these, which take their order first.
    Bessel,
    ScaleByFloat,
    /// Clamps to between 0 and 1.
    Saturate,
    Nan,
    Test(u16),
    SignBit,
    /// From 0 to 4: NaN, infinite, zero, denormal, normal.
    Classify,

    ToInteger {
        signed: bool,
        to: Type,
    },
    RoundToLong,
    FromInteger {
        signed: bool,
        from: Type,
    },
    Narrow {
        from: Type,
        to: Type,
    },
    ToHalfBits,
    FromHalfBits,
    ToBits,
    FromBits,
    WordOfDouble(u8),
    /// The high word comes first.
    DoubleOfWords,

    Integer(Op),
    /// NVIDIA's gives an `i32` for any width.
    Count(Op),
    /// The place of the lowest one, from 1.
    FirstOne,
    Absolute,
    Multiply24 {
        signed: bool,
    },
    AddDistance {
        signed: bool,
    },
    Average {
        signed: bool,
        upward: bool,
    },
    PermuteBytes,

    WorkItem(WorkItem),
    /// The number of active lanes below.
    ActiveLane,
    Vote {
        all: bool,
    },
}

/// A scalar signature, but for its pointers.
pub struct Shape {
    pub operands: Vec<Type>,
    /// What each of the pointers after the operands points to.
    pub stored: Vec<Type>,
    pub result: Type,
}

impl Meaning {
    /// Whether it has no float. AMD keeps those in ockl rather than ocml.
    pub fn is_integral(self) -> bool {
        use Meaning::*;
        matches!(self, Integer(_) | Count(_) | FirstOne | Absolute | Multiply24 { .. } | AddDistance { .. })
            || matches!(self, Average { .. } | PermuteBytes | WorkItem(_) | ActiveLane | Vote { .. })
    }

    /// `ty` is the type that the name gives.
    pub fn shape(self, vendor: Vendor, ty: Type) -> Shape {
        use Meaning::*;
        use Type::{I1, I16, I32, I64, Void};
        let plain = |operands: &[Type], result| Shape { operands: operands.to_vec(), stored: Vec::new(), result };
        match self {
            Float(op) | Quick(op) | Rounded(op) | Integer(op) => plain(&operand_types(op, ty), result_type(op, ty)),
            TwoResults(first, second) => {
                Shape { stored: vec![result_type(second, ty)], ..plain(&operand_types(first, ty), ty) }
            }
            BothStored { .. } => Shape { stored: vec![ty; 2], ..plain(&[ty], Void) },
            QuickReciprocal | RoundedReciprocal | NearestRsqrt | Neighbour { .. } | Saturate | Absolute => {
                plain(&[ty], ty)
            }
            Length { operands, .. } => plain(&vec![ty; operands.into()], ty),
            Bessel => plain(&[I32, ty], ty),
            ScaleByFloat | Multiply24 { .. } | Average { .. } => plain(&[ty; 2], ty),
            AddDistance { .. } | PermuteBytes => plain(&[ty; 3], ty),
            // It points to a string, which gives only the payload.
            Nan if vendor == Vendor::Nvidia => Shape { stored: vec![Void], ..plain(&[], ty) },
            Nan | FromBits => plain(&[ty.as_int()], ty),
            Test(_) | SignBit | Classify | WordOfDouble(_) | FirstOne => plain(&[ty], I32),
            Count(_) => plain(&[ty], if vendor == Vendor::Nvidia { I32 } else { ty }),
            ToInteger { to, .. } => plain(&[ty], to),
            RoundToLong => plain(&[ty], I64),
            FromInteger { from, .. } => plain(&[from], ty),
            Narrow { from, to } => plain(&[from], to),
            ToHalfBits => plain(&[ty], I16),
            FromHalfBits => plain(&[I16], ty),
            ToBits => plain(&[ty], ty.as_int()),
            DoubleOfWords => plain(&[I32; 2], ty),
            WorkItem(item) if item.takes_axis() => plain(&[I32], I64),
            WorkItem(self::WorkItem::Dimensions | self::WorkItem::LaneId) | ActiveLane => plain(&[], I32),
            WorkItem(_) => plain(&[], I64),
            Vote { .. } => plain(&[I32], I1),
        }
    }
}

fn operand_types(op: Op, ty: Type) -> Vec<Type> {
    use Op::*;
    match op {
        Math(function) => (0..function.arity()).map(|index| function.operand_type(index, ty)).collect(),
        Ldexp => vec![ty, Type::I32],
        Fma => vec![ty; 3],
        FAdd | FSub | FMul | FDiv | CopySign | FMin | FMax | SMin | SMax | UMin | UMax | SMulHi | UMulHi => vec![ty; 2],
        _ => vec![ty],
    }
}

pub fn result_type(op: Op, ty: Type) -> Type {
    match op {
        Op::Math(function) => function.result_type(ty),
        Op::FrexpExp => Type::I32,
        _ => ty,
    }
}
