//! Division, float conversions and intrinsics on integers of widths that the IR lacks. `limbs` has the basics.

use wavesmith_ir::{Emit, Flags, FloatCond, IntCond, Op, Type, Value};

use super::limbs::limb_type;
use super::{Cast, Intrinsic, Lowering, Operand, Parts, TypeId};
use crate::error::Result;

impl Lowering {
    /// A loop with one step for each bit, on two limbs or more.
    pub(super) fn divide_limbs(&mut self, op: Op, dividend: &[Value], divisor: &[Value]) -> Parts {
        let (count, signed) = (dividend.len(), matches!(op, Op::SDiv | Op::SRem));
        let [(dividend, dividend_sign), (divisor, divisor_sign)] =
            [dividend, divisor].map(|it| self.magnitude(it, signed));
        let [zero, one, steps] = [0, 1, 64 * count as i64].map(|number| self.int(Type::I64, number));
        // The dividend moves up into the remainder, and the quotient follows it.
        let start: Parts = dividend.into_iter().chain(std::iter::repeat_n(zero, count)).chain([steps]).collect();
        let goes_on = |this: &mut Self, state: &[Value]| this.icmp(IntCond::Ne, state[2 * count], zero);
        let end = self.repeat_parts(&start, goes_on, |this, state| {
            let lower = |index: usize| index.checked_sub(1).map_or(zero, |below| state[below]);
            let mut next: Parts =
                (0..2 * count).map(|index| this.apply(Op::FShl, &[state[index], lower(index), one])).collect();
            let causes = [
                this.icmp(IntCond::SLt, state[2 * count - 1], zero),
                this.compare_limbs(IntCond::UGe, &next[count..], &divisor),
            ];
            let (fits, reduced) = (this.apply(Op::Or, &causes), this.carry_chain(Op::Sub, &next[count..], &divisor));
            let (rest, digit) =
                (this.select_limbs(fits, &reduced, &next[count..]), this.resize(fits, Type::I64, false));
            next[count..].copy_from_slice(&rest);
            next[0] = this.apply(Op::Or, &[next[0], digit]);
            next.push(this.apply(Op::Sub, &[state[2 * count], one]));
            next
        });
        match op {
            Op::UDiv => end[..count].into(),
            Op::URem => end[count..2 * count].into(),
            Op::SRem => self.negated_if(dividend_sign, &end[count..2 * count]),
            _ => {
                let differ = self.apply(Op::Xor, &[dividend_sign, divisor_sign]);
                self.negated_if(differ, &end[..count])
            }
        }
    }

    /// Converts the 64 bits from the highest one down, with an odd last bit for any that follow.
    pub(super) fn limbs_to_float(&mut self, limbs: &[Value], signed: bool, to: Type) -> Value {
        let ((limbs, is_negative), zero) = (self.magnitude(limbs, signed), self.int(Type::I64, 0));
        // The highest limb in use, the next, all the bits below those, and the first one's weight.
        let (mut found, mut below) = (Parts::from_slice(&[limbs[0], zero, zero, zero]), zero);
        for (index, pair) in (1..).zip(limbs.windows(2)) {
            let (is_used, weight) = (self.icmp(IntCond::Ne, pair[1], zero), self.int(Type::I64, 64 * index));
            found = self.select_limbs(is_used, &[pair[1], pair[0], below, weight], &found);
            below = self.apply(Op::Or, &[below, pair[0]]);
        }
        let spare = self.apply(Op::Clz, &[found[0]]);
        let (top, rest) = (self.apply(Op::FShl, &[found[0], found[1], spare]), self.apply(Op::Shl, &[found[1], spare]));
        let rest = self.apply(Op::Or, &[rest, found[2]]);
        let sticky = self.apply_int(Op::UMin, rest, 1);
        let (top, exponent) = (self.apply(Op::Or, &[top, sticky]), self.apply(Op::Sub, &[found[3], spare]));
        // Whatever `f32` has to round is infinite in `f16`.
        let digits = self.convert(Op::UToF, if to == Type::F16 { Type::F32 } else { to }, top);
        let exponent = self.resize(exponent, Type::I32, true);
        let size = self.apply(Op::Ldexp, &[digits, exponent]);
        let negated = self.apply(Op::FNeg, &[size]);
        let value = self.select(is_negative, negated, size);
        self.resize_float(value, to, None)
    }

    /// Takes the limbs off from the top, each exactly. NaN gives zero.
    pub(super) fn float_to_limbs(&mut self, value: Value, bits: u32, signed: bool, saturates: bool) -> Parts {
        let (ty, value) = (limb_type(bits), self.resize_float(value, Type::F64, None));
        let mut limbs = Parts::from_elem(Value::NONE, bits.div_ceil(ty.bits()) as usize);
        let mut rest = if signed { self.apply(Op::FAbs, &[value]) } else { value };
        for (index, limb) in limbs.iter_mut().enumerate().rev() {
            let weight = 2_f64.powi(64 * index as i32);
            let [down, up] = [1.0 / weight, -weight].map(|factor| self.float(Type::F64, factor));
            let scaled = self.apply(Op::FMul, &[rest, down]);
            *limb = self.convert(Op::FToU, ty, scaled);
            let taken = self.convert(Op::UToF, Type::F64, *limb);
            rest = self.apply(Op::Fma, &[taken, up, rest]);
        }
        let beyond = 2_f64.powi(bits as i32 - i32::from(signed));
        let [zero, high, low] = [0.0, beyond, -beyond].map(|bound| self.float(Type::F64, bound));
        if signed {
            let is_negative = self.fcmp(FloatCond::LESS, value, zero);
            limbs = self.negated_if(is_negative, &limbs);
        }
        let ends = [(FloatCond::GREATER, high, 0), (FloatCond::LESS, low, u64::MAX)];
        for (cond, bound, inversion) in ends.into_iter().take(usize::from(saturates) << u32::from(signed)) {
            let ones_in = |index: u32| (bits - u32::from(signed)).saturating_sub(64 * index).min(64);
            let greatest = (0..limbs.len() as u32).map(|index| u64::MAX.unbounded_shr(64 - ones_in(index)));
            let extreme: Parts = greatest.map(|limb| self.constant(ty, limb ^ inversion)).collect();
            let is_beyond = self.fcmp(cond | FloatCond::EQUAL, value, bound);
            limbs = self.select_limbs(is_beyond, &extreme, &limbs);
        }
        limbs
    }

    /// Gives nothing for an intrinsic that has no form of its own for such integers.
    #[cold]
    pub(super) fn odd_intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Operand]) -> Result<Option<Operand>> {
        use Intrinsic::*;
        Ok(Some(match (intrinsic, operands) {
            (Integer(Op::Popcount, _), &[a]) => self.odd_popcount(a)?,
            (Absolute, &[a, _]) => self.odd_absolute(a)?,
            (CountZeros(op), &[a, _]) => self.each_lane(a.ty, [a], |this, [a]| Ok(this.count_zeros(op, a)))?,
            (Integer(Op::BitReverse, _), &[a]) => self.reversed(a, |this, limb| this.apply(Op::BitReverse, &[limb]))?,
            (SwapBytes, &[a]) => self.reversed(a, Self::swap_bytes)?,
            (Integer(op @ (Op::FShl | Op::FShr), _), &[high, low, count]) => {
                self.odd_funnel_shift(op, high, low, count)?
            }
            (WithOverflow { op, signed }, &[a, b]) => {
                let (wrapped, overflowed, _) = self.checked(op, signed, a, b)?;
                self.pair(wrapped, overflowed)?
            }
            (Saturating { op, signed }, &[a, b]) => {
                let (wrapped, overflowed, is_negative) = self.checked(op, signed, a, b)?;
                let [zero, shift, ones] = [0, signed.into(), -1].map(|number| self.odd_constant(a.ty, number));
                let greatest = self.odd_binary(Op::LShr, ones?, shift?)?;
                let least = if signed { self.complement(greatest)? } else { zero? };
                let bound = self.choose(is_negative, least, greatest)?;
                self.choose(overflowed, bound, wrapped)?
            }
            _ => return Ok(None),
        }))
    }

    /// The absolute value, and whether the number was negative.
    fn magnitude(&mut self, limbs: &[Value], signed: bool) -> (Parts, Value) {
        if !signed {
            return (limbs.into(), self.constant(Type::I1, 0));
        }
        let zero = self.int(Type::I64, 0);
        let is_negative = self.icmp(IntCond::SLt, limbs[limbs.len() - 1], zero);
        (self.negated_if(is_negative, limbs), is_negative)
    }

    fn negated_if(&mut self, condition: Value, limbs: &[Value]) -> Parts {
        let zeros = Parts::from_elem(self.constant(self.ty(limbs[0]), 0), limbs.len());
        let negated = match limbs {
            &[only] => Parts::from_elem(self.apply(Op::Sub, &[zeros[0], only]), 1),
            _ => self.carry_chain(Op::Sub, &zeros, limbs),
        };
        self.select_limbs(condition, &negated, limbs)
    }

    /// The same number in each lane.
    fn odd_constant(&mut self, ty: TypeId, number: i32) -> Result<Operand> {
        let (word, bits) = (Operand::scalar(Type::I32, self.int(Type::I32, number.into())), self.lane_bits(ty));
        self.each_lane(ty, [word], |this, [word]| Ok(this.limbs_for(word, bits, true)))
    }

    fn lane_bits(&self, ty: TypeId) -> u32 {
        self.types.bits(self.types.element(ty))
    }

    fn complement(&mut self, value: Operand) -> Result<Operand> {
        let ones = self.odd_constant(value.ty, -1)?;
        self.odd_binary(Op::Xor, value, ones)
    }

    fn count_zeros(&mut self, op: Op, integer: Operand) -> Parts {
        let (bits, mut limbs) = (self.types.bits(integer.ty), self.limbs(integer, false));
        let (ty, count) = (self.ty(limbs[0]), limbs.len());
        if op == Op::Ctz {
            limbs.reverse();
        }
        // Each limb that is not zero overrules those before it.
        let zero = self.constant(ty, 0);
        let total = limbs.into_iter().fold(zero, |before, limb| {
            let (own, is_zero) = (self.apply(op, &[limb]), self.icmp(IntCond::Eq, limb, zero));
            let beyond = self.select(is_zero, before, zero);
            self.apply(Op::Add, &[own, beyond])
        });
        let mut result = Parts::from_elem(zero, count);
        result[0] = match op {
            Op::Ctz => self.apply_int(Op::UMin, total, bits.into()),
            _ => self.apply_int(Op::Sub, total, (ty.bits() * count as u32 - bits).into()),
        };
        result
    }

    /// Reverses the limbs, and each of them with `reverse`.
    fn reversed(&mut self, integers: Operand, reverse: fn(&mut Self, Value) -> Value) -> Result<Operand> {
        self.each_lane(integers.ty, [integers], |this, [integer]| {
            let limbs: Parts = this.limbs(integer, false).into_iter().rev().map(|limb| reverse(this, limb)).collect();
            let ty = this.ty(limbs[0]);
            let spare = this.constant(ty, (ty.bits() * limbs.len() as u32 - this.types.bits(integer.ty)).into());
            Ok(match *limbs {
                [only] => Parts::from_elem(this.apply(Op::LShr, &[only, spare]), 1),
                _ => this.shift_limbs(Op::LShr, limbs, spare),
            })
        })
    }

    /// The lesser operand moves in two steps, so that neither is by the whole width.
    fn odd_funnel_shift(&mut self, op: Op, high: Operand, low: Operand, count: Operand) -> Result<Operand> {
        [low, count].iter().try_for_each(|operand| self.check_type(operand.ty, high.ty))?;
        let bits = self.lane_bits(high.ty) as i32;
        let [one, last, width] = [1, bits - 1, bits].map(|number| self.odd_constant(high.ty, number));
        let (one, last) = (one?, last?);
        let count = match bits.count_ones() {
            1 => self.odd_binary(Op::And, count, last)?,
            _ => self.odd_binary(Op::URem, count, width?)?,
        };
        let rest = self.odd_binary(Op::Sub, last, count)?;
        let (main, way, lesser, back) =
            if op == Op::FShl { (high, Op::Shl, low, Op::LShr) } else { (low, Op::LShr, high, Op::Shl) };
        let (main, lesser) = (self.odd_binary(way, main, count)?, self.odd_binary(back, lesser, one)?);
        let lesser = self.odd_binary(back, lesser, rest)?;
        self.odd_binary(Op::Or, main, lesser)
    }

    /// Works at a width that holds the true result. Gives the wrapped one, whether it differs, and the true one's sign.
    fn checked(&mut self, op: Op, signed: bool, left: Operand, right: Operand) -> Result<(Operand, Operand, Operand)> {
        self.check_type(right.ty, left.ty)?;
        let bits = self.lane_bits(left.ty) * if matches!(op, Op::Add | Op::Sub) { 1 } else { 2 };
        let mut wide = self.types.integer((bits + 2).next_multiple_of(64).into(), self.pos)?;
        if let Some(lanes) = self.types.lanes(left.ty) {
            wide = self.types.vector(wide, lanes.into(), self.pos)?;
        }
        let extension = if signed { Cast::SExt } else { Cast::ZExt };
        let [wide_left, wide_right] = [left, right].map(|operand| self.cast(extension, operand, wide));
        let exact = self.integer_binary(op, Flags::empty(), wide_left?, wide_right?)?;
        let wrapped = self.cast(Cast::Trunc, exact, left.ty)?;
        let (restored, zero) =
            (self.cast(extension, wrapped, wide)?, self.build(wide, |this, part| this.constant(part, 0)));
        let overflowed = self.compare_integers(IntCond::Ne, exact, restored)?;
        Ok((wrapped, overflowed, self.compare_integers(IntCond::SLt, exact, zero)?))
    }
}
