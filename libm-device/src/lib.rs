//! Math for GPU kernels, written in the IR of wavesmith.
//!
//! Each operation that no GPU has as an instruction is written once here, as a short straight-line sequence of
//! operations that the back end does have. The sequences go through [`Emit`], so an optimiser folds, numbers and
//! hoists them like any other code. They are laid out for that: whatever depends on a divisor alone is computed from
//! the divisor alone, and a quotient and its remainder differ only in their last steps. `docs/math.md` gives the
//! error bounds, and what the sequences need of the hardware's approximations. The functions of `math.h` are in
//! [`library`].

pub mod bfloat;
pub mod classes;
mod convert;
pub mod directed;
mod divide;
mod divide_by_constant;
mod float;
pub mod integer;
pub mod library;
mod nvidia;
mod representation;
pub mod resolve;
pub mod rounded;
pub mod search;
pub mod sine;
mod stubs;
mod wide;
pub mod work_item;

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Emit, Flags, Inst, Op, Type, Value};

pub use float::multiply_by_reciprocal;
pub use stubs::Stub;

/// Whose GPUs the code is for, which decides what is native.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vendor {
    #[default]
    Amd,
    Nvidia,
}

impl Vendor {
    /// A quick filter: [`Self::expand`] replaces nothing else, but the operands have the last word.
    #[inline]
    pub fn may_expand(self, inst: &Inst) -> bool {
        is_common(inst) || (self == Self::Nvidia && nvidia::may_expand(inst))
    }

    /// Emits simpler operations that compute `inst`, and gives their result. Gives `None`, and emits nothing, if
    /// the instruction is for the back end to handle. For NVIDIA, what is emitted may need expanding in turn.
    /// A library function may branch, and is for [`library::expand`].
    ///
    /// `bits` is asked about the operands of `inst` only, and before anything is emitted.
    pub fn expand(self, out: &mut impl Emit, inst: &Inst, bits: impl Fn(Value) -> Bits) -> Option<Value> {
        match self {
            Self::Amd => expand_common(out, inst, bits),
            Self::Nvidia => nvidia::expand(out, inst, bits),
        }
    }
}

#[inline]
fn is_common(inst: &Inst) -> bool {
    match inst.op {
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => true,
        Op::FDiv | Op::FMinimum | Op::FMaximum | Op::Round | Op::FmaToward(_) | Op::UToF | Op::SToF => true,
        Op::UMulHi | Op::SMulHi => inst.ty == Type::I64,
        Op::FShl | Op::FShr => inst.ty != Type::I32,
        Op::Sqrt => inst.ty != Type::F16,
        Op::Math(_) => true,
        Op::FTrunc => inst.ty == Type::F16,
        Op::FToU | Op::FToS => inst.ty == Type::I64 || inst.ty != Type::I32 && !inst.flags.contains(Flags::OPEN),
        _ => false,
    }
}

fn expand_common(out: &mut impl Emit, inst: &Inst, bits: impl Fn(Value) -> Bits) -> Option<Value> {
    if !is_common(inst) {
        return None;
    }
    let [first, second, _] = inst.args;
    Some(match inst.op {
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => divide::expand(out, inst, bits(first), bits(second)),
        Op::UMulHi | Op::SMulHi => wide::multiply_high(out, inst.op == Op::SMulHi, first, second),
        Op::FShl | Op::FShr => wide::funnel_shift(out, inst),
        Op::FDiv => float::divide(out, inst)?,
        Op::Sqrt => float::square_root(out, first, inst.flags),
        Op::FMinimum => float::propagate_nan(out, Op::FMin, inst),
        Op::FMaximum => float::propagate_nan(out, Op::FMax, inst),
        Op::FmaToward(direction) => directed::fma(out, direction, inst.args),
        Op::Round => float::round(out, first),
        Op::UToF | Op::SToF if out.ty(first) == Type::I64 => convert::from_i64(out, inst, bits(first)),
        Op::FToU | Op::FToS if inst.ty == Type::I64 => convert::to_i64(out, inst),
        Op::FToU | Op::FToS => convert::to_narrow(out, inst),
        Op::FTrunc if out.ty(first) == Type::F64 => convert::f64_to_f16(out, first),
        _ => return None,
    })
}

/// Shorthands that the sequences share.
trait Steps: Emit {
    /// A float operation whose second operand is a constant.
    fn apply_float(&mut self, op: Op, left: Value, right: f64) -> Value {
        let right = self.float(self.ty(left), right);
        self.apply(op, &[left, right])
    }

    /// A shift that may be by zero.
    fn shift(&mut self, op: Op, value: Value, count: u32) -> Value {
        if count == 0 { value } else { self.apply_int(op, value, i64::from(count)) }
    }

    fn negate(&mut self, value: Value) -> Value {
        let zero = self.int(self.ty(value), 0);
        self.apply(Op::Sub, &[zero, value])
    }

    /// All ones if `value` is negative, else zero.
    fn sign_mask(&mut self, value: Value) -> Value {
        self.shift(Op::AShr, value, self.ty(value).bits() - 1)
    }

    /// Negates `value` where `sign_mask` is all ones.
    fn with_sign(&mut self, value: Value, sign_mask: Value) -> Value {
        let flipped = self.apply(Op::Xor, &[value, sign_mask]);
        self.apply(Op::Sub, &[flipped, sign_mask])
    }

    /// Truncates or extends an integer, if it has another type.
    fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        match self.ty(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.convert(if signed { Op::SExt } else { Op::ZExt }, to, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.convert(Op::Trunc, to, value),
        }
    }

    /// `minuend - left * right`, in integers.
    fn subtract_product(&mut self, minuend: Value, left: Value, right: Value) -> Value {
        let product = self.apply(Op::Mul, &[left, right]);
        self.apply(Op::Sub, &[minuend, product])
    }

    /// `minuend - left * right`, in floats, rounded once.
    fn residual(&mut self, minuend: Value, left: Value, right: Value) -> Value {
        let negated = self.apply(Op::FNeg, &[left]);
        self.apply(Op::Fma, &[negated, right, minuend])
    }

    /// The low and high words of an `i64`.
    fn split(&mut self, value: Value) -> [Value; 2] {
        let high = self.shift(Op::LShr, value, 32);
        [value, high].map(|word| self.convert(Op::Trunc, Type::I32, word))
    }

    fn join(&mut self, words: [Value; 2]) -> Value {
        let [low, high] = words.map(|word| self.convert(Op::ZExt, Type::I64, word));
        let high = self.shift(Op::Shl, high, 32);
        self.apply(Op::Or, &[high, low])
    }
}

impl<E: Emit + ?Sized> Steps for E {}

/// Two to the `exponent`, which is that of a normal `f64`.
const fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}
