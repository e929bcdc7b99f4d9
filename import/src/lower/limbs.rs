//! Arithmetic on integers of widths that the IR lacks.
//!
//! An operand is extended to *limbs*, lowest first: one word if it fits, and else 64 bits each.

use wavesmith_ir::{Emit, IntCond, Op, Type, Value};

use super::{Cast, Class, Lowering, Operand, Parts, Shape, TypeId};
use crate::error::Result;

impl Lowering {
    /// The width of an integer, or of a vector's lanes, if the IR lacks it.
    #[inline]
    pub fn odd_width(&self, ty: TypeId) -> Option<u32> {
        if ty.scalar().is_some() {
            return None;
        }
        match self.types[self.types.element(ty)].shape {
            Shape::Odd { bits } => Some(bits),
            _ => None,
        }
    }

    /// An integer of an odd width as one of the IR, if it has at most 64 bits. Any other value stays as it is.
    #[inline]
    pub fn widened(&mut self, operand: Operand, signed: bool) -> Operand {
        if operand.ty.scalar().is_some() || !matches!(self.types[operand.ty].shape, Shape::Odd { bits: ..64 }) {
            return operand;
        }
        let limb = self.limbs(operand, signed)[0];
        Operand::scalar(self.ty(limb), limb)
    }

    pub(super) fn odd_binary(&mut self, op: Op, left: Operand, right: Operand) -> Result<Operand> {
        if matches!(op, Op::SMulHi | Op::UMulHi) {
            return Err(self.unsupported("the high half of a product of this width"));
        }
        let signed = matches!(op, Op::SDiv | Op::SRem | Op::AShr | Op::SMin | Op::SMax);
        self.each_lane(left.ty, [left, right], |this, [left, right]| {
            let (left, right) = (this.limbs(left, signed), this.limbs(right, signed));
            Ok(match op {
                _ if left.len() == 1 || matches!(op, Op::And | Op::Or | Op::Xor) => {
                    left.iter().zip(&right).map(|(&left, &right)| this.apply(op, &[left, right])).collect()
                }
                Op::Add | Op::Sub => this.carry_chain(op, &left, &right),
                Op::Mul => this.multiply_limbs(&left, &right),
                Op::Shl | Op::LShr | Op::AShr => this.shift_limbs(op, left, right[0]),
                Op::UMin | Op::SMin | Op::UMax | Op::SMax => {
                    let less = this.compare_limbs(if signed { IntCond::SLt } else { IntCond::ULt }, &left, &right);
                    let is_minimum = matches!(op, Op::UMin | Op::SMin);
                    let (if_less, otherwise) = if is_minimum { (&left, &right) } else { (&right, &left) };
                    this.select_limbs(less, if_less, otherwise)
                }
                _ => this.divide_limbs(op, &left, &right),
            })
        })
    }

    pub(super) fn odd_compare(&mut self, cond: IntCond, left: Operand, right: Operand) -> Result<Operand> {
        let ty = self.types.shaped_like(left.ty, Type::I1, self.pos)?;
        self.each_lane(ty, [left, right], |this, operands| {
            let [left, right] = operands.map(|operand| this.limbs(operand, cond.is_signed()));
            Ok(Parts::from_elem(this.compare_limbs(cond, &left, &right), 1))
        })
    }

    pub(super) fn odd_popcount(&mut self, operand: Operand) -> Result<Operand> {
        self.each_lane(operand.ty, [operand], |this, [operand]| {
            let limbs = this.limbs(operand, false);
            let zero = this.constant(this.ty(limbs[0]), 0);
            let mut total = Parts::from_elem(zero, limbs.len());
            for limb in limbs {
                let count = this.apply(Op::Popcount, &[limb]);
                total[0] = this.apply(Op::Add, &[total[0], count]);
            }
            Ok(total)
        })
    }

    pub(super) fn odd_absolute(&mut self, operand: Operand) -> Result<Operand> {
        let zero = self.build(operand.ty, |this, part| this.constant(part, 0));
        let negated = self.odd_binary(Op::Sub, zero, operand)?;
        self.odd_binary(Op::SMax, operand, negated)
    }

    /// A cast from or to an odd width.
    pub(super) fn odd_cast(&mut self, cast: Cast, operand: Operand, ty: TypeId) -> Result<Operand> {
        let invalid = |this: &Self| this.invalid_cast(operand.ty, ty);
        if self.types.lanes(operand.ty) != self.types.lanes(ty) {
            return Err(invalid(self));
        }
        let element = self.types.element(ty);
        let (from, to) = (self.types.bits(self.types.element(operand.ty)), self.types.bits(element));
        self.each_lane(ty, [operand], |this, [lane]| match cast {
            Cast::Trunc | Cast::ZExt | Cast::SExt => {
                for ty in [lane.ty, element] {
                    this.odd_width(ty).map_or_else(|| this.lane_type(ty, Class::Integer).map(drop), |_| Ok(()))?;
                }
                if from == to || (cast == Cast::Trunc) != (to < from) {
                    return Err(invalid(this));
                }
                Ok(this.limbs_for(lane, to, cast == Cast::SExt))
            }
            Cast::IntToFloat { signed } if from > 64 && this.odd_width(lane.ty).is_some() => {
                let (limbs, float) = (this.limbs(lane, signed), this.lane_type(element, Class::Float)?);
                Ok(Parts::from_elem(this.limbs_to_float(&limbs, signed, float), 1))
            }
            Cast::FloatToInt { signed, saturates } if saturates || to > 64 => {
                this.lane_type(lane.ty, Class::Float)?;
                Ok(this.float_to_limbs(this.part(lane, 0), to, signed, saturates))
            }
            Cast::IntToFloat { .. } | Cast::IntToPointer if this.odd_width(element).is_none() => {
                let integer = this.widened(lane, cast == Cast::IntToFloat { signed: true });
                this.odd_width(integer.ty).map_or(Ok(()), |_| Err(this.wrong_class(integer.ty, Class::Integer)))?;
                this.cast(cast, integer, element).map(|result| this.parts(result).collect())
            }
            Cast::FloatToInt { saturates: false, .. } | Cast::PointerToInt if to < 64 && lane.ty.scalar().is_some() => {
                this.cast(cast, lane, TypeId::of(limb_type(to))).map(|result| this.parts(result).collect())
            }
            _ => Err(this.unsupported(format!("a cast to {}", this.describe_cast(operand.ty, ty)))),
        })
    }

    /// A value of type `ty`, each lane of which is the low bits of what `make` gives.
    pub(super) fn each_lane<const N: usize>(
        &mut self,
        ty: TypeId,
        operands: [Operand; N],
        mut make: impl FnMut(&mut Self, [Operand; N]) -> Result<Parts>,
    ) -> Result<Operand> {
        let (layout, mut parts) = (self.types[self.types.element(ty)], Parts::new());
        for index in 0..self.types.lanes(ty).unwrap_or(1) {
            let lanes = operands.map(|whole| match self.types.lanes(whole.ty) {
                Some(_) => self.lane(whole, self.types.element(whole.ty), index),
                None => whole,
            });
            let limbs = make(self, lanes)?;
            self.check_size()?;
            if self.ty(limbs[0]) == layout.part {
                parts.extend_from_slice(&limbs);
                continue;
            }
            let per_limb = self.ty(limbs[0]).bits() / layout.part.bits();
            for part in 0..layout.parts {
                let (limb, shift) = (limbs[(part / per_limb) as usize], part % per_limb * layout.part.bits());
                parts.push(self.piece(limb, shift, layout.part));
            }
        }
        Ok(self.assemble(ty, &parts))
    }

    pub(super) fn limbs(&mut self, integer: Operand, signed: bool) -> Parts {
        self.limbs_for(integer, self.types.bits(integer.ty), signed)
    }

    /// An integer of any width, cut or extended to the limbs that hold `bits` bits.
    pub(super) fn limbs_for(&mut self, integer: Operand, bits: u32, signed: bool) -> Parts {
        let (ty, own_bits) = (limb_type(bits), self.types.bits(integer.ty));
        let parts: Parts = self.parts(integer).collect();
        let (mut limbs, count) = (self.repack(&parts, ty), bits.div_ceil(ty.bits()) as usize);
        let (top, spare) = (limbs.len() - 1, ty.bits() * limbs.len() as u32 - own_bits);
        if spare > 0 && signed {
            let raised = self.apply_int(Op::Shl, limbs[top], spare.into());
            limbs[top] = self.apply_int(Op::AShr, raised, spare.into());
        } else if spare > 0 {
            limbs[top] = self.masked(limbs[top], ty.mask() >> spare);
        }
        if count > limbs.len() {
            let fill = self.extension(limbs[top], signed);
            limbs.resize(count, fill);
        }
        limbs.truncate(count);
        limbs
    }

    fn masked(&mut self, value: Value, mask: u64) -> Value {
        match self.function.constant(value) {
            Some(bits) => self.constant(self.ty(value), bits & mask),
            None => self.apply_int(Op::And, value, mask as i64),
        }
    }

    pub(super) fn carry_chain(&mut self, op: Op, left: &[Value], right: &[Value]) -> Parts {
        let mut carry = self.int(Type::I64, 0);
        let step = |(&left, &right): (&Value, &Value)| {
            let (partial, first) = self.with_overflow(op, false, left, right);
            let (limb, second) = self.with_overflow(op, false, partial, carry);
            let either = self.apply(Op::Or, &[first, second]);
            carry = self.resize(either, Type::I64, false);
            limb
        };
        left.iter().zip(right).map(step).collect()
    }

    fn multiply_limbs(&mut self, left: &[Value], right: &[Value]) -> Parts {
        let zero = self.int(Type::I64, 0);
        let mut total = Parts::from_elem(zero, left.len());
        for (place, &factor) in right.iter().enumerate() {
            for (op, start) in [(Op::Mul, place), (Op::UMulHi, place + 1)] {
                let row: Parts =
                    left[..left.len() - start].iter().map(|&limb| self.apply(op, &[limb, factor])).collect();
                let sum = self.carry_chain(Op::Add, &total[start..], &row);
                total[start..].copy_from_slice(&sum);
            }
        }
        total
    }

    /// Moves whole limbs by each high bit of the count in turn, and then the bits that remain.
    pub(super) fn shift_limbs(&mut self, op: Op, mut limbs: Parts, count: Value) -> Parts {
        let (zero, fill) = (self.int(Type::I64, 0), self.extension(limbs[limbs.len() - 1], op == Op::AShr));
        if op == Op::Shl {
            limbs.reverse();
        }
        let from = |limbs: &Parts, index: usize| limbs.get(index).copied().unwrap_or(fill);
        for distance in (0..limbs.len().next_power_of_two().ilog2()).map(|power| 1 << power) {
            let bit = self.masked(count, 64 * distance as u64);
            let moves = self.icmp(IntCond::Ne, bit, zero);
            let moved: Parts = (0..limbs.len()).map(|index| from(&limbs, index + distance)).collect();
            limbs = self.select_limbs(moves, &moved, &limbs);
        }
        let shift = |index: usize| match op {
            Op::Shl => self.apply(Op::FShl, &[limbs[index], from(&limbs, index + 1), count]),
            _ => self.apply(Op::FShr, &[from(&limbs, index + 1), limbs[index], count]),
        };
        let mut shifted: Parts = (0..limbs.len()).map(shift).collect();
        if op == Op::Shl {
            shifted.reverse();
        }
        shifted
    }

    /// The highest limbs that differ decide. Only the top one has a sign.
    pub(super) fn compare_limbs(&mut self, cond: IntCond, left: &[Value], right: &[Value]) -> Value {
        let unsigned = match cond {
            IntCond::SLt => IntCond::ULt,
            IntCond::SLe => IntCond::ULe,
            IntCond::SGt => IntCond::UGt,
            IntCond::SGe => IntCond::UGe,
            other => other,
        };
        let at = |this: &mut Self, index: usize| {
            this.icmp(if index + 1 == left.len() { cond } else { unsigned }, left[index], right[index])
        };
        let lowest = at(self, 0);
        (1..left.len()).fold(lowest, |below, index| {
            let (is_tied, here) = (self.icmp(IntCond::Eq, left[index], right[index]), at(self, index));
            self.select(is_tied, below, here)
        })
    }

    pub(super) fn select_limbs(&mut self, condition: Value, if_true: &[Value], if_false: &[Value]) -> Parts {
        if_true.iter().zip(if_false).map(|(&if_true, &if_false)| self.select(condition, if_true, if_false)).collect()
    }
}

pub(super) fn limb_type(bits: u32) -> Type {
    if bits <= 32 { Type::I32 } else { Type::I64 }
}
