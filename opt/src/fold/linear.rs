//! Addresses as exact sums of terms.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Emit, Flags, Inst, Op, Query, Type, Value};

use super::Folder;

/// How far into an expression its parts are followed.
pub const DEPTH_LIMIT: u32 = 8;
const TERM_LIMIT: usize = 12;
/// How far into an expression uniform values are recognised.
const UNIFORM_DEPTH: u32 = 3;

/// How a part of an address gets the address's width.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Widening {
    None,
    Signed,
    Unsigned,
}

impl Widening {
    /// What an operation must promise for the widening to distribute over it.
    pub const fn promise(self) -> Flags {
        match self {
            Self::None => Flags::empty(),
            Self::Signed => Flags::NSW,
            Self::Unsigned => Flags::NUW,
        }
    }

    pub const fn of_constant(self, ty: Type, bits: u64) -> i64 {
        if let Self::Unsigned = self { bits as i64 } else { ty.signed(bits) }
    }

    /// The widening that applies to the operand of an extension, if the two make one.
    pub const fn through(self, extension: Op) -> Option<Self> {
        match (self, extension) {
            (_, Op::ZExt) => Some(Self::Unsigned),
            (Self::None | Self::Signed, Op::SExt) => Some(Self::Signed),
            _ => None,
        }
    }

    pub fn apply(self, out: &mut impl Emit, to: Type, value: Value) -> Value {
        if out.ty(value) == to {
            return value;
        }
        out.convert(if self == Self::Signed { Op::SExt } else { Op::ZExt }, to, value)
    }
}

pub type Widened = (Value, Widening);

/// The product of a value, perhaps a uniform value, and a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    pub value: Widened,
    pub times: Option<Widened>,
    pub factor: i64,
}

#[derive(Default)]
pub struct Sum {
    pub terms: SmallVec<[Term; TERM_LIMIT]>,
    pub constant: i64,
}

impl Sum {
    pub fn add(&mut self, term: Term) {
        match self.terms.iter_mut().find(|old| (old.value, old.times) == (term.value, term.times)) {
            Some(old) => old.factor = old.factor.wrapping_add(term.factor),
            None => self.terms.push(term),
        }
    }

    /// Puts the terms in one order, without those that have cancelled.
    pub fn normalize(&mut self) {
        self.terms.retain(|term| term.factor != 0);
        self.terms.sort_unstable();
    }
}

impl Folder<'_> {
    pub(super) fn sum_of(&self, pointer: Value) -> Sum {
        let mut sum = Sum::default();
        self.add_terms(&mut sum, Term { value: (pointer, Widening::None), times: None, factor: 1 }, DEPTH_LIMIT);
        sum.normalize();
        sum
    }

    /// An `Or` of values with no bit in common is a sum that can't wrap.
    pub(super) fn as_sum(&self, value: Value) -> Inst {
        let inst = self.inst(value);
        match inst.op {
            Op::Or if self.bits(inst.args[0]).maybe & self.bits(inst.args[1]).maybe == 0 => {
                Inst { op: Op::Add, flags: Flags::NSW | Flags::NUW, ..inst }
            }
            _ => inst,
        }
    }

    /// Whether a value is plainly the same for a whole workgroup. Only the choice of code depends on the answer.
    pub(super) fn is_uniform(&self, value: Value) -> bool {
        self.is_uniform_within(value, UNIFORM_DEPTH)
    }

    fn is_uniform_within(&self, value: Value, depth: u32) -> bool {
        match self.op(value) {
            Op::Param => self.work.facts[value].home == Block::ENTRY,
            Op::Query(query) => !matches!(query, Query::LocalId(_) | Query::LaneId),
            op => {
                let args = self.function().args(value);
                op.is_pure() && args.iter().all(|&arg| depth > 0 && self.is_uniform_within(arg, depth - 1))
            }
        }
    }

    /// Both extensions of a natural number are the same.
    fn canonical(&self, (value, widening): Widened) -> Widened {
        (value, if self.is_natural(value) { Widening::None } else { widening })
    }

    fn add_terms(&self, sum: &mut Sum, term: Term, depth: u32) {
        let ((value, widening), factor) = (term.value, term.factor);
        let inst = self.as_sum(value);
        let [left, right, _] = inst.args;
        // A natural result that can't overflow as a signed number may have parts that are not natural.
        let is_signed = widening == Widening::Unsigned && self.is_natural(value) && inst.flags.contains(Flags::NSW);
        let widening = if is_signed { Widening::Signed } else { widening };
        let can_split = depth > 0 && sum.terms.len() < TERM_LIMIT;
        let distributes = can_split && inst.flags.contains(widening.promise());
        let part = |value: Value, by: i64| Term { value: (value, widening), factor: factor.wrapping_mul(by), ..term };
        match inst.op {
            Op::Const(bits) if inst.ty.is_int() => {
                let factor = factor.wrapping_mul(widening.of_constant(inst.ty, bits));
                match term.times {
                    Some(value) => sum.add(Term { value, times: None, factor }),
                    None => sum.constant = sum.constant.wrapping_add(factor),
                }
            }
            Op::Add | Op::PtrAdd | Op::Sub if distributes => {
                self.add_terms(sum, part(left, 1), depth - 1);
                self.add_terms(sum, part(right, if inst.op == Op::Sub { -1 } else { 1 }), depth - 1);
            }
            Op::Mul | Op::Shl if distributes && let Some((base, by)) = self.as_multiple(value) => {
                self.add_terms(sum, part(base, widening.of_constant(inst.ty, by)), depth - 1);
            }
            Op::Mul if distributes && term.times.is_none() && (self.is_uniform(left) || self.is_uniform(right)) => {
                let (stride, index) = if self.is_uniform(left) { (left, right) } else { (right, left) };
                let times = Some(self.canonical((stride, widening)));
                self.add_terms(sum, Term { times, ..part(index, 1) }, depth - 1);
            }
            op if can_split && let Some(inner) = widening.through(op) => {
                self.add_terms(sum, Term { value: (left, inner), ..term }, depth - 1);
            }
            _ => sum.add(Term { value: self.canonical((value, widening)), ..term }),
        }
    }
}
