//! Rules for integer comparisons, and what branches have decided about conditions.

use wavesmith_ir::{Emit, Flags, Inst, IntCond, Op, Query, Type, Value};

use super::Folder;

/// How far a branch's outcome is followed into the parts of its condition.
const ASSUMPTION_DEPTH: u32 = 4;

/// The outcome for all numbers in two ranges, if they agree.
fn compare_ranges(cond: IntCond, (low, high): (i128, i128), (other_low, other_high): (i128, i128)) -> Option<bool> {
    use IntCond::*;
    let (always, never) = match cond {
        Eq => (low == other_high && high == other_low, high < other_low || other_high < low),
        ULt | SLt => (high < other_low, low >= other_high),
        ULe | SLe => (high <= other_low, low > other_high),
        _ => return compare_ranges(cond.negated(), (low, high), (other_low, other_high)).map(|truth| !truth),
    };
    (always || never).then_some(always)
}

const fn unsigned(cond: IntCond) -> IntCond {
    match cond {
        IntCond::SLt => IntCond::ULt,
        IntCond::SLe => IntCond::ULe,
        IntCond::SGt => IntCond::UGt,
        IntCond::SGe => IntCond::UGe,
        _ => cond,
    }
}

const fn is_equality(cond: IntCond) -> bool {
    matches!(cond, IntCond::Eq | IntCond::Ne)
}

/// The outcome of comparing `x + left` with `x + right`, given the promises that both sums make.
pub fn compare_offsets(cond: IntCond, ty: Type, left: u64, right: u64, flags: Flags) -> Option<bool> {
    let number = |bits: u64| if cond.is_signed() { i128::from(ty.signed(bits)) } else { i128::from(bits) };
    let is_exact = is_equality(cond) || flags.contains(if cond.is_signed() { Flags::NSW } else { Flags::NUW });
    let (left, right) = (number(left), number(right));
    compare_ranges(cond, (left, left), (right, right)).filter(|_| is_exact || left == right)
}

impl Folder<'_> {
    pub(super) fn simplify_compare(&mut self, cond: IntCond, left: Value, right: Value) -> Option<Value> {
        if let Some(truth) = self.decide_compare(cond, left, right) {
            return Some(self.boolean(truth));
        }
        if let Some(narrow) = self.compare_narrower(cond, left, right) {
            return Some(narrow);
        }
        let bound = self.known(right)?;
        let inst = self.inst(left);
        let [first, second, third] = inst.args;
        match inst.op {
            Op::Select if self.known(second).or(self.known(third)).is_some() => {
                let (if_true, if_false) =
                    (self.decide_compare(cond, second, right), self.decide_compare(cond, third, right));
                if_true.or(if_false)?;
                let [if_true, if_false] = [second, third].map(|arm| self.icmp(cond, arm, right));
                Some(self.select(first, if_true, if_false))
            }
            Op::ZExt | Op::SExt if self.ty(first) == Type::I1 => {
                let [if_true, if_false] = [true, false].map(|truth| {
                    let bit = self.boolean(truth);
                    let number = self.convert(inst.op, inst.ty, bit);
                    self.icmp(cond, number, right)
                });
                Some(self.select(first, if_true, if_false))
            }
            Op::Sub | Op::Xor if bound == 0 && is_equality(cond) => Some(self.icmp(cond, first, second)),
            Op::SRem if bound == 0 && is_equality(cond) => {
                let divisor = self.known(second).filter(|divisor| divisor.is_power_of_two())?;
                let low = self.apply_bits(Op::And, Flags::empty(), first, divisor - 1);
                Some(self.icmp(cond, low, right))
            }
            Op::Add => self.compare_sum(cond, &inst, bound),
            _ => None,
        }
    }

    fn decide_compare(&self, cond: IntCond, left: Value, right: Value) -> Option<bool> {
        let ((left_base, left_step), (right_base, right_step)) = (self.split_sum(left), self.split_sum(right));
        if left_base == right_base {
            let promises = |sum: Value| if sum == left_base { Flags::all() } else { self.flags(sum) };
            return compare_offsets(cond, self.ty(left), left_step, right_step, promises(left) & promises(right));
        }
        match (self.op(left), self.op(right), cond) {
            (Op::Query(Query::GroupId(axis)), Op::Query(Query::GroupCount(other)), IntCond::ULt)
            | (Op::Query(Query::GroupCount(axis)), Op::Query(Query::GroupId(other)), IntCond::UGt)
                if axis == other && self.function().kernel.as_ref().is_some_and(|kernel| kernel.whole_groups) =>
            {
                Some(true)
            }
            (_, Op::Const(bits), _) if is_equality(cond) && bits & !self.bits(left).maybe != 0 => {
                Some(cond == IntCond::Ne)
            }
            _ => compare_ranges(cond, self.range(left, cond.is_signed()), self.range(right, cond.is_signed())),
        }
    }

    /// Compares 64-bit values in 32 bits, where both fit.
    fn compare_narrower(&mut self, cond: IntCond, left: Value, right: Value) -> Option<Value> {
        if self.ty(left) != Type::I64 {
            return None;
        }
        let bits = [self.bits(left), self.bits(right)];
        let cond = if bits.iter().all(|bits| bits.signed_width(Type::I64) <= 32) {
            cond
        } else {
            bits.iter().all(|bits| bits.unsigned_width() <= 32).then_some(unsigned(cond))?
        };
        let [left, right] = [left, right].map(|value| self.convert(Op::Trunc, Type::I32, value));
        Some(self.icmp(cond, left, right))
    }

    /// Moves the constant of `x + step` to the other side. A counter's next value is left alone: testing the old one
    /// would keep both alive.
    fn compare_sum(&mut self, cond: IntCond, sum: &Inst, bound: u64) -> Option<Value> {
        let (ty, base, step) = (sum.ty, sum.args[0], self.known(sum.args[1])?);
        let moved = bound.wrapping_sub(step);
        let is_exact = if cond.is_signed() {
            sum.flags.contains(Flags::NSW) && ty.signed(bound).checked_sub(ty.signed(step)) == Some(ty.signed(moved))
        } else {
            is_equality(cond) || sum.flags.contains(Flags::NUW) && bound >= step
        };
        (is_exact && self.op(base) != Op::Param).then(|| {
            let moved = self.constant(ty, moved);
            self.icmp(cond, base, moved)
        })
    }

    fn opposite(&self, condition: Value) -> Option<Inst> {
        let inst = self.inst(condition);
        match inst.op {
            Op::ICmp(cond) => Some(Inst { op: Op::ICmp(cond.negated()), ..inst }),
            Op::FCmp(cond) => Some(Inst { op: Op::FCmp(cond.negated()), ..inst }),
            _ => None,
        }
    }

    /// The negation of a comparison, as a comparison.
    pub(super) fn invert(&mut self, condition: Value) -> Option<Value> {
        self.opposite(condition).map(|inst| self.emit(inst))
    }

    /// What `condition` negates, if it is a negation.
    pub fn negation_of(&self, condition: Value) -> Option<Value> {
        self.with_constant(condition, Op::Xor).filter(|&(_, mask)| mask == 1).map(|(negated, _)| negated)
    }

    pub(super) fn combine_conditions(&mut self, inst: &Inst) -> Option<Value> {
        let [left, right, _] = inst.args;
        for (decided, other) in [(left, right), (right, left)] {
            if let Some(truth) = self.assumed(decided) {
                let truth = self.boolean(truth);
                return Some(self.apply(inst.op, &[other, truth]));
            }
        }
        if inst.op == Op::Xor {
            return None;
        }
        let is_opposite = self.opposite(left).is_some_and(|opposite| opposite == self.inst(right));
        if is_opposite || self.negation_of(right) == Some(left) {
            return Some(self.boolean(inst.op == Op::Or));
        }
        if self.operands(right, inst.op).is_some_and(|args| args.contains(&left)) {
            return Some(right);
        }
        let is_or = inst.op == Op::Or;
        self.check_range(left, right, is_or).or_else(|| self.check_range(right, left, is_or))
    }

    /// `x >= low && x < high` as one unsigned comparison, or the negation of both if `is_negated`.
    fn check_range(&mut self, lower: Value, upper: Value, is_negated: bool) -> Option<Value> {
        let test = |value: Value| match self.inst(value) {
            Inst { op: Op::ICmp(cond), args, .. } => {
                Some((if is_negated { cond.negated() } else { cond }, args[0], args[1]))
            }
            _ => None,
        };
        let ((lower_cond, value, low), (upper_cond, first, second)) = (test(lower)?, test(upper)?);
        let (upper_cond, high) = if first == value { (upper_cond, second) } else { (upper_cond.swapped(), first) };
        let low = self.function().signed_constant(low)?;
        let low = match lower_cond {
            IntCond::SGe => low,
            IntCond::SGt => low.checked_add(1)?,
            _ => return None,
        };
        // Any other bound might be open just where the lower test fails.
        let is_plain = self.known(high).is_some() || low == 0 && matches!(self.op(high), Op::Query(_));
        let is_upper = (first == value || second == value) && matches!(upper_cond, IntCond::SLt | IntCond::SLe);
        if !(is_upper && is_plain && self.ty(value).is_int() && self.range(high, true).0 >= low.into()) {
            return None;
        }
        let [value, high] = [value, high].map(|number| self.apply_int(Op::Add, number, low.wrapping_neg()));
        let cond = unsigned(upper_cond);
        Some(self.icmp(if is_negated { cond.negated() } else { cond }, value, high))
    }

    /// Records that `condition` is `truth` wherever the current block dominates.
    pub fn assume(&mut self, condition: Value, truth: bool) {
        self.assume_parts(condition, truth, ASSUMPTION_DEPTH);
    }

    fn assume_parts(&mut self, condition: Value, truth: bool, depth: u32) {
        if self.assumed(condition).is_none() {
            let facts = &mut self.work.facts[condition];
            (facts.decided_in, facts.truth) = (self.block, truth);
        }
        if let Some([left, right, _]) =
            self.operands(condition, if truth { Op::And } else { Op::Or }).filter(|_| depth > 0)
        {
            self.assume_parts(left, truth, depth - 1);
            self.assume_parts(right, truth, depth - 1);
        }
    }

    #[inline]
    fn assumed(&self, condition: Value) -> Option<bool> {
        let facts = &self.work.facts[condition];
        self.is_above(facts.decided_in).then_some(facts.truth)
    }

    /// The value that a condition is known to have here.
    pub fn decided(&self, condition: Value) -> Option<bool> {
        match self.op(condition) {
            Op::Const(bits) => Some(bits != 0),
            Op::Undef => Some(false),
            _ if !self.mode.simplify => None,
            _ => self.assumed(condition).or_else(|| Some(!self.assumed(self.lookup(self.opposite(condition)?)?)?)),
        }
    }
}
