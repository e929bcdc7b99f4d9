//! The elementwise functions, and the types that they take.

use wavesmith_ir::{MathFn, Op};

use crate::Element;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    MultiplyHigh,
    Divide,
    Remainder,
    Power,
    /// NaN if either operand is.
    Maximum,
    Minimum,
    /// These two ignore an operand that is NaN.
    FastMaximum,
    FastMinimum,
    And,
    Or,
    Xor,
    Not,
    ShiftLeft,
    ShiftRightLogical,
    ShiftRightArithmetic,
    Popcount,
    LeadingZeros,
    Negate,
    Abs,
    Sign,
    Square,
    Floor,
    Ceil,
    /// Ties away from zero.
    Round,
    RoundEven,
    Sqrt,
    IsFinite,
    Logistic,
    Digamma,
    /// `(order, x)`
    Polygamma,
    /// Hurwitz's.
    Zeta,
    BesselI1e,
    /// One on floats alone.
    Math(MathFn),
    Compare(Comparison),
    /// Of floats by sign and bits: -NaN < -inf < -0 < +0 < inf < NaN.
    CompareTotally(Comparison),
    /// The same, but the zeros are equal, and every NaN is the one above inf.
    CompareWeakly(Comparison),
    Select,
    Convert(Element),
    /// Between types of one width.
    Bitcast(Element),
    ReducePrecision {
        exponent_bits: u32,
        mantissa_bits: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Function {
    pub(crate) fn arity(self) -> usize {
        use Function::*;
        match self {
            Select => 3,
            Add | Subtract | Multiply | MultiplyHigh | Divide | Remainder | Power | Maximum | Minimum => 2,
            FastMaximum | FastMinimum | And | Or | Xor | ShiftLeft | ShiftRightLogical | ShiftRightArithmetic => 2,
            Polygamma | Zeta | Compare(_) | CompareTotally(_) | CompareWeakly(_) => 2,
            Math(function) => function.arity(),
            _ => 1,
        }
    }

    /// Whether the operands, but for the condition of a `Select`, may have this type.
    pub(crate) fn takes(self, operand: Element) -> bool {
        use Function::*;
        match self {
            Add | Multiply | Maximum | Minimum | Select | Convert(_) => true,
            Compare(_) | CompareTotally(_) | CompareWeakly(_) => true,
            Subtract | Divide | Remainder | Power | Negate | Abs | Sign | Square => operand != Element::Pred,
            And | Or | Xor | Not => !operand.is_float(),
            ShiftLeft | ShiftRightLogical | ShiftRightArithmetic => operand.is_integer(),
            MultiplyHigh | Popcount | LeadingZeros => operand.is_integer(),
            Bitcast(to) => to.bits() == operand.bits(),
            Math(function) => operand.is_float() && !function.takes_int() && !function.gives_int(),
            ReducePrecision { exponent_bits, .. } => operand.is_float() && exponent_bits > 0,
            _ => operand.is_float(),
        }
    }

    /// `operand` is the type of the last.
    pub(crate) fn result(self, operand: Element) -> Element {
        match self {
            Self::Compare(_) | Self::CompareTotally(_) | Self::CompareWeakly(_) | Self::IsFinite => Element::Pred,
            Self::Convert(to) | Self::Bitcast(to) => to,
            _ => operand,
        }
    }

    /// Roughly, in simple instructions.
    pub(crate) fn cost(self) -> u32 {
        match self {
            Self::Divide | Self::Remainder | Self::Sqrt | Self::ReducePrecision { .. } => 8,
            Self::Math(MathFn::Exp | MathFn::Log | MathFn::Rsqrt) => 8,
            Self::Power | Self::Logistic | Self::Math(_) => 24,
            Self::Digamma | Self::Polygamma | Self::Zeta | Self::BesselI1e => 200,
            _ => 1,
        }
    }

    /// The one operation of the IR that computes it on this type, if there is one.
    pub(crate) fn instruction(self, operand: Element) -> Option<Op> {
        use Function::*;
        let by_sign = |signed, unsigned| if operand.is_signed() { signed } else { unsigned };
        Some(match self {
            _ if operand.is_float() => return self.float_instruction(),
            Add | Maximum if operand == Element::Pred => Op::Or,
            Multiply | Minimum if operand == Element::Pred => Op::And,
            Add => Op::Add,
            Subtract => Op::Sub,
            Multiply => Op::Mul,
            MultiplyHigh => by_sign(Op::SMulHi, Op::UMulHi),
            // The IR divides by zero, and the least number by -1, as XLA does.
            Divide => by_sign(Op::SDiv, Op::UDiv),
            Remainder => by_sign(Op::SRem, Op::URem),
            Maximum => by_sign(Op::SMax, Op::UMax),
            Minimum => by_sign(Op::SMin, Op::UMin),
            And => Op::And,
            Or => Op::Or,
            Xor => Op::Xor,
            Popcount => Op::Popcount,
            LeadingZeros => Op::Clz,
            _ => return None,
        })
    }

    fn float_instruction(self) -> Option<Op> {
        use Function::*;
        Some(match self {
            Add => Op::FAdd,
            Subtract => Op::FSub,
            Multiply => Op::FMul,
            Divide => Op::FDiv,
            Remainder => Op::Math(MathFn::Fmod),
            Power => Op::Math(MathFn::Pow),
            Maximum => Op::FMaximum,
            Minimum => Op::FMinimum,
            FastMaximum => Op::FMax,
            FastMinimum => Op::FMin,
            Negate => Op::FNeg,
            Abs => Op::FAbs,
            Floor => Op::Floor,
            Ceil => Op::Ceil,
            Round => Op::Round,
            RoundEven => Op::RoundEven,
            Sqrt => Op::Sqrt,
            Math(function) => Op::Math(function),
            _ => return None,
        })
    }
}
