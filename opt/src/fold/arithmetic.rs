//! Rules for sums, products, quotients, minima and maxima.

use wavesmith_ir::{Emit, Flags, Inst, Op, Type, Value};

use super::Folder;

pub const NO_WRAP: Flags = Flags::NSW.union(Flags::NUW);

impl Folder<'_> {
    /// Adds the promises that the operands' known bits prove.
    #[inline]
    pub(super) fn infer_no_wrap(&self, inst: &mut Inst) {
        if !matches!(inst.op, Op::Add | Op::Mul | Op::Shl) {
            return;
        }
        let (ty, left, right) = (inst.ty, self.bits(inst.args[0]), self.bits(inst.args[1]));
        let (largest, other) = (u128::from(left.maybe), u128::from(right.maybe));
        let (largest, signed_width) = match (inst.op, self.known(inst.args[1])) {
            (Op::Add, _) => (largest + other, left.signed_width(ty).max(right.signed_width(ty)) + 1),
            (Op::Mul, _) => (largest * other, left.signed_width(ty) + right.signed_width(ty)),
            (_, Some(count)) if count < u64::from(ty.bits()) => {
                (largest << count, left.signed_width(ty) + count as u32)
            }
            _ => return,
        };
        if signed_width <= ty.bits() || largest < u128::from(ty.sign_bit()) {
            inst.flags |= Flags::NSW;
        }
        let stays_natural = inst.flags.contains(Flags::NSW) && left.is_non_negative(ty) && right.is_non_negative(ty);
        if stays_natural || largest <= u128::from(ty.mask()) {
            inst.flags |= Flags::NUW;
        }
    }

    pub(super) fn simplify_arithmetic(&mut self, inst: &Inst) -> Option<Value> {
        let [left, right, _] = inst.args;
        let simpler = match (inst.op, self.known(right)) {
            (Op::Add, Some(step)) => self.add_constant(inst, step),
            (Op::Add, None) => self.cancel_in_sum(left, right).or_else(|| self.cancel_in_sum(right, left)),
            (Op::Sub, Some(step)) => {
                let kept = if step == inst.ty.sign_bit() { Flags::empty() } else { inst.flags & Flags::NSW };
                Some(self.apply_bits(Op::Add, kept, left, step.wrapping_neg()))
            }
            (Op::Sub, None) => self.cancel_in_difference(left, right),
            (Op::Mul, Some(factor)) => self.multiply_by_constant(left, factor, inst.flags),
            (Op::Mul, None) => None,
            (Op::UDiv | Op::SDiv | Op::URem | Op::SRem, _) => self.simplify_division(inst),
            _ => self.simplify_extremum(inst),
        };
        simpler.or_else(|| self.narrow(inst))
    }

    fn add_constant(&mut self, inst: &Inst, step: u64) -> Option<Value> {
        let (ty, left) = (inst.ty, inst.args[0]);
        if step == 0 {
            return Some(left);
        }
        if let Some((base, first)) = self.with_constant(left, Op::Add) {
            let sum = first.wrapping_add(step);
            let mut flags = inst.flags & self.flags(left);
            if ty.signed(first).checked_add(ty.signed(step)) != Some(ty.signed(sum)) {
                flags -= Flags::NSW;
            }
            return Some(self.apply_bits(Op::Add, flags, base, sum));
        }
        let [minuend, subtrahend, _] = self.operands(left, Op::Sub)?;
        let minuend = self.constant(ty, self.known(minuend)?.wrapping_add(step));
        Some(self.apply(Op::Sub, &[minuend, subtrahend]))
    }

    /// `(a - b) + b` and `(0 - b) + a`.
    fn cancel_in_sum(&mut self, term: Value, other: Value) -> Option<Value> {
        let [minuend, subtrahend, _] = self.operands(term, Op::Sub)?;
        if subtrahend == other {
            return Some(minuend);
        }
        (self.known(minuend) == Some(0)).then(|| self.apply(Op::Sub, &[other, subtrahend]))
    }

    fn cancel_in_difference(&mut self, left: Value, right: Value) -> Option<Value> {
        let ty = self.ty(left);
        let ((left_base, left_step), (right_base, right_step)) = (self.split_sum(left), self.split_sum(right));
        if left_base == right_base {
            return Some(self.constant(ty, left_step.wrapping_sub(right_step)));
        }
        if let Some(rest) = self.other_term(left, right) {
            return Some(rest);
        }
        if let Some(rest) = self.other_term(right, left) {
            return Some(self.negate(rest));
        }
        if let Some(minuend) = self.known(left).filter(|_| right_step != 0) {
            let minuend = self.constant(ty, minuend.wrapping_sub(right_step));
            return Some(self.apply(Op::Sub, &[minuend, right_base]));
        }
        let [minuend, subtrahend, _] = self.operands(right, Op::Sub)?;
        if minuend == left {
            return Some(subtrahend);
        }
        (self.known(minuend) == Some(0)).then(|| self.apply(Op::Add, &[left, subtrahend]))
    }

    /// `value` as something plus a constant, which may be zero.
    pub(super) fn split_sum(&self, value: Value) -> (Value, u64) {
        self.with_constant(value, Op::Add).unwrap_or((value, 0))
    }

    /// What `sum` adds to `term`.
    fn other_term(&self, sum: Value, term: Value) -> Option<Value> {
        let [first, second, _] = self.operands(sum, Op::Add)?;
        if first == term { Some(second) } else { (second == term).then_some(first) }
    }

    fn negate(&mut self, value: Value) -> Value {
        let zero = self.constant(self.ty(value), 0);
        self.apply(Op::Sub, &[zero, value])
    }

    /// The factor, if `value` is something times a constant, by way of a product or a shift.
    pub(super) fn as_multiple(&self, value: Value) -> Option<(Value, u64)> {
        let shifted =
            || self.with_constant(value, Op::Shl).filter(|&(_, count)| count < u64::from(self.ty(value).bits() - 1));
        self.with_constant(value, Op::Mul).or_else(|| shifted().map(|(base, count)| (base, 1 << count)))
    }

    /// `value` times `factor` as one operation, if `value` is a multiple itself.
    pub(super) fn join_factors(&mut self, value: Value, factor: u64, flags: Flags) -> Option<Value> {
        let (ty, (base, first)) = (self.ty(value), self.as_multiple(value)?);
        let product = first.wrapping_mul(factor);
        let mut flags = flags & self.flags(value) & NO_WRAP;
        if ty.signed(first).checked_mul(ty.signed(factor)) != Some(ty.signed(product)) {
            flags -= Flags::NSW;
        }
        Some(self.apply_bits(Op::Mul, flags, base, product))
    }

    fn multiply_by_constant(&mut self, value: Value, factor: u64, flags: Flags) -> Option<Value> {
        let ty = self.ty(value);
        if factor.is_power_of_two() {
            let kept = if factor == ty.sign_bit() { flags & Flags::NUW } else { flags & NO_WRAP };
            return Some(self.apply_bits(Op::Shl, kept, value, u64::from(factor.trailing_zeros())));
        }
        if factor == ty.mask() {
            return Some(self.negate(value));
        }
        self.join_factors(value, factor, flags)
    }

    fn simplify_division(&mut self, inst: &Inst) -> Option<Value> {
        let [dividend, divisor, _] = inst.args;
        let is_quotient = matches!(inst.op, Op::UDiv | Op::SDiv);
        let constant = self.known(divisor);
        if constant == Some(1) {
            return Some(if is_quotient { dividend } else { self.constant(inst.ty, 0) });
        }
        let is_signed = matches!(inst.op, Op::SDiv | Op::SRem);
        if is_signed && self.is_natural(dividend) && self.is_natural(divisor) {
            return Some(self.emit(Inst { op: if is_quotient { Op::UDiv } else { Op::URem }, ..*inst }));
        }
        let Some(divisor) = constant.filter(|&divisor| divisor != 0) else { return self.divide_by_shifted_one(inst) };
        let largest = self.bits(dividend).maybe;
        let is_exact = largest & (divisor - 1) == 0 && divisor != inst.ty.sign_bit();
        let count = u64::from(divisor.trailing_zeros());
        match inst.op {
            Op::URem if largest < divisor => Some(dividend),
            _ if !divisor.is_power_of_two() => None,
            Op::UDiv => Some(self.apply_bits(Op::LShr, Flags::empty(), dividend, count)),
            Op::URem => Some(self.apply_bits(Op::And, Flags::empty(), dividend, divisor - 1)),
            Op::SDiv if is_exact => Some(self.apply_bits(Op::AShr, Flags::empty(), dividend, count)),
            Op::SRem if is_exact => Some(self.constant(inst.ty, 0)),
            _ => None,
        }
    }

    /// An unsigned division by `1 << count`.
    fn divide_by_shifted_one(&mut self, inst: &Inst) -> Option<Value> {
        let [dividend, divisor, _] = inst.args;
        let [_, count, _] = self.operands(divisor, Op::Shl).filter(|args| self.known(args[0]) == Some(1))?;
        match inst.op {
            Op::UDiv => Some(self.apply(Op::LShr, &[dividend, count])),
            Op::URem => {
                let mask = self.apply_int(Op::Add, divisor, -1);
                Some(self.apply(Op::And, &[dividend, mask]))
            }
            _ => None,
        }
    }

    fn simplify_extremum(&mut self, inst: &Inst) -> Option<Value> {
        let [left, right, _] = inst.args;
        let is_signed = matches!(inst.op, Op::SMin | Op::SMax);
        let ((left_low, left_high), (right_low, right_high)) =
            (self.range(left, is_signed), self.range(right, is_signed));
        let is_minimum = matches!(inst.op, Op::UMin | Op::SMin);
        if left == right || left_high <= right_low {
            return Some(if is_minimum { left } else { right });
        }
        if right_high <= left_low {
            return Some(if is_minimum { right } else { left });
        }
        self.join_constants(inst)
    }

    /// `(x op a) op b` as `x op (a op b)`, for an associative operation and two constants.
    pub(super) fn join_constants(&mut self, inst: &Inst) -> Option<Value> {
        self.known(inst.args[1])?;
        let [base, first, _] = self.operands(inst.args[0], inst.op).filter(|args| self.known(args[1]).is_some())?;
        let joined = self.apply(inst.op, &[first, inst.args[1]]);
        Some(self.apply(inst.op, &[base, joined]))
    }

    /// The least and the greatest number that a value can be.
    pub(super) fn range(&self, value: Value, is_signed: bool) -> (i128, i128) {
        let (ty, bits) = (self.ty(value), self.bits(value));
        match self.known(value) {
            Some(bits) if is_signed => (ty.signed(bits).into(), ty.signed(bits).into()),
            Some(bits) => (bits.into(), bits.into()),
            None if !is_signed || bits.is_non_negative(ty) => (0, bits.maybe.into()),
            None => {
                let bound = 1 << (bits.signed_width(ty).max(1) - 1);
                (-bound, bound - 1)
            }
        }
    }

    /// Does a 64-bit operation in 32 bits, where its operands and its result are known to fit.
    pub(super) fn narrow(&mut self, inst: &Inst) -> Option<Value> {
        let [left, right, _] = inst.args;
        if inst.ty != Type::I64 {
            return None;
        }
        let (first, second) = (self.bits(left).maybe, self.bits(right).maybe);
        let largest = match inst.op {
            Op::Add => first.checked_add(second)?,
            Op::Mul => first.checked_mul(second)?,
            Op::Shl if second < 32 => first.checked_mul(1 << second)?,
            Op::LShr if second < 32 => first,
            Op::And => first & second,
            Op::Or | Op::Xor | Op::UMin | Op::UMax => first | second,
            Op::URem => first | second,
            Op::UDiv if inst.flags.contains(Flags::OPEN) => first | second,
            _ => return None,
        };
        if largest > Type::I32.mask() {
            return None;
        }
        let args = [left, right].map(|arg| self.convert(Op::Trunc, Type::I32, arg));
        let narrow = self.apply_with(inst.op, inst.flags & Flags::OPEN, &args);
        Some(self.convert(Op::ZExt, Type::I64, narrow))
    }
}
