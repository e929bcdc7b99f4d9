//! Arithmetic on the pieces of a word.

use wavesmith_ir::{Emit, IntCond, Op, Type, Value};

use crate::error::Result;
use crate::lower::{Cast, Lowering, Operand, TypeId};

impl Lowering {
    /// The product, as type `to`, of the low 24 bits of two words.
    pub(in crate::lower) fn multiply_24(&mut self, signed: bool, factors: [Operand; 2], to: Type) -> Result<Value> {
        let factors = self.words(factors)?.map(|word| {
            let factor = self.field_of(word, 0, 24, signed);
            self.resize(factor, to, signed)
        });
        Ok(self.apply(Op::Mul, &factors))
    }

    /// The products of the pieces of two words, plus a third word. Each comes with whether it is signed.
    pub(in crate::lower) fn dot_product(
        &mut self,
        operands: [(Operand, bool); 3],
        bits: u32,
        saturates: bool,
    ) -> Result<Value> {
        let [a, b, c] = operands.map(|(word, _)| self.cast(Cast::Bits, word, TypeId::of(Type::I32)));
        let ([a, b, c], signed) = (self.words([a?, b?, c?])?, operands[2].1);
        let ty = if saturates { Type::I64 } else { Type::I32 };
        let mut sum = self.resize(c, ty, signed);
        for start in (0..32).step_by(bits as usize) {
            let factors = [(a, operands[0].1), (b, operands[1].1)].map(|(word, signed)| {
                let piece = self.field_of(word, start, bits, signed);
                self.resize(piece, ty, signed)
            });
            let product = self.apply(Op::Mul, &factors);
            sum = self.apply(Op::Add, &[sum, product]);
        }
        if saturates {
            sum = self.apply_int(Op::SMin, sum, if signed { i32::MAX.into() } else { u32::MAX.into() });
            sum = self.apply_int(Op::SMax, sum, i32::MIN.into());
        }
        Ok(self.resize(sum, Type::I32, false))
    }

    /// With `skips_zeros`, a piece of the second word that is zero counts for nothing.
    pub(super) fn sum_of_distances(&mut self, words: [Value; 2], bits: u32, skips_zeros: bool) -> Value {
        let zero = self.int(Type::I32, 0);
        (0..32).step_by(bits as usize).fold(zero, |sum, start| {
            let pieces = words.map(|word| self.field_of(word, start, bits, false));
            let difference = self.apply(Op::Sub, &pieces);
            let mut distance = self.absolute(difference);
            if skips_zeros {
                let is_zero = self.icmp(IntCond::Eq, pieces[1], zero);
                distance = self.select(is_zero, zero, distance);
            }
            self.apply(Op::Add, &[sum, distance])
        })
    }

    /// The lowest bit of each byte of `roundings` says whether that byte's half rounds up.
    pub(super) fn average_bytes(&mut self, [a, b, roundings]: [Value; 3]) -> Value {
        let (common, differing) = (self.apply(Op::And, &[a, b]), self.apply(Op::Xor, &[a, b]));
        let (halved, rounded) = (self.apply_int(Op::LShr, differing, 1), self.apply(Op::And, &[differing, roundings]));
        let rest = [self.apply_int(Op::And, halved, 0x7f7f_7f7f), self.apply_int(Op::And, rounded, 0x0101_0101)];
        let rest = self.apply(Op::Add, &rest);
        self.apply(Op::Add, &[common, rest])
    }

    /// Selectors 0 to 7 name a byte, 8 to 11 the sign of an odd byte, 12 zeros, and the rest ones.
    pub(super) fn select_bytes(&mut self, [high, low, selectors]: [Value; 3]) -> Value {
        let [zero, ones, four, eight, twelve] = [0, 0xff, 4, 8, 12].map(|number| self.int(Type::I32, number));
        (0..32).step_by(8).fold(zero, |whole, start| {
            let selector = self.field_of(selectors, start, 8, false);
            let (is_plain, doubled) = (self.icmp(IntCond::ULt, selector, eight), self.apply_int(Op::Shl, selector, 1));
            let odd = self.apply_int(Op::Sub, doubled, 15);
            let index = self.select(is_plain, selector, odd);
            let (is_low, distance) = (self.icmp(IntCond::ULt, index, four), self.apply_int(Op::Shl, index, 3));
            let word = self.select(is_low, low, high);
            let shifted = self.apply(Op::LShr, &[word, distance]);
            let sign = self.field_of(shifted, 7, 1, true);
            let taken = self.select(is_plain, shifted, sign);
            let [is_taken, is_zero] = [IntCond::ULt, IntCond::Eq].map(|cond| self.icmp(cond, selector, twelve));
            let filled = self.select(is_zero, zero, ones);
            let chosen = self.select(is_taken, taken, filled);
            let byte = self.field_of(chosen, 0, 8, false);
            let placed = self.apply_int(Op::Shl, byte, start.into());
            self.apply(Op::Or, &[whole, placed])
        })
    }

    fn field_of(&mut self, word: Value, start: u32, bits: u32, signed: bool) -> Value {
        let raised = self.apply_int(Op::Shl, word, (32 - start - bits).into());
        self.apply_int(if signed { Op::AShr } else { Op::LShr }, raised, (32 - bits).into())
    }
}
