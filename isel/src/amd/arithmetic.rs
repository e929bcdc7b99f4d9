//! Integer arithmetic on words: scalar where every operand is, and folded where constants allow.

use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Features, Generation, OperandType};

use crate::amd::code::Code;
use crate::amd::word::{Pair, Source, Word, all_scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    Left,
    Right,
    SignedRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Logic {
    And,
    Or,
    Xor,
}

impl Code {
    /// The scalar opcode if it can be used, else the vector one.
    pub fn either<const N: usize>(&mut self, scalar: Opcode, vector: Opcode, words: [Word; N]) -> Word {
        self.word(if all_scalar(&words) { scalar } else { vector }, words)
    }

    pub fn add(&mut self, left: Word, right: Word) -> Word {
        match (left, right) {
            (Word::Const(left), Word::Const(right)) => Word::Const(left.wrapping_add(right)),
            (Word::ZERO, other) | (other, Word::ZERO) => other,
            _ => self.either(S_ADD_I32, V_ADD_U32, [left, right]),
        }
    }

    pub fn sub(&mut self, left: Word, right: Word) -> Word {
        if right == Word::ZERO { left } else { self.either(S_SUB_I32, V_SUB_U32, [left, right]) }
    }

    pub fn mul(&mut self, left: Word, right: Word) -> Word {
        match (left, right) {
            (Word::ZERO, _) | (_, Word::ZERO) => Word::ZERO,
            (Word::Const(factor), other) | (other, Word::Const(factor)) if factor.is_power_of_two() => {
                self.shift_by(Shift::Left, other, factor.trailing_zeros())
            }
            (Word::Const(factor), other) | (other, Word::Const(factor)) if other.is_vector() => {
                self.mul_by_shifts(other, factor).unwrap_or_else(|| self.word(V_MUL_LO_U32, [left, right]))
            }
            _ => self.either(S_MUL_I32, V_MUL_LO_U32, [left, right]),
        }
    }

    /// A vector multiplication takes as long as four other instructions, so one or two of those are better.
    fn mul_by_shifts(&mut self, word: Word, factor: u32) -> Option<Word> {
        let mut times = |power: u32| power.is_power_of_two().then(|| self.mul(word, Word::Const(power)));
        if factor.count_ones() == 2 {
            let low = times(1 << factor.trailing_zeros())?;
            Some(self.word(V_LSHL_ADD_U32, [word, Word::Const(factor.ilog2()), low]))
        } else if let Some(opposite) = times(factor.wrapping_neg()) {
            Some(self.sub(Word::ZERO, opposite))
        } else if let Some(more) = times(factor.wrapping_add(1)) {
            Some(self.sub(more, word))
        } else {
            let less = times(1_u32.wrapping_sub(factor))?;
            Some(self.sub(word, less))
        }
    }

    pub fn logic(&mut self, logic: Logic, left: Word, right: Word) -> Word {
        let (left, right) = if left.temp().is_none() { (right, left) } else { (left, right) };
        match (logic, right) {
            (Logic::And, Word::ZERO) | (Logic::Or, Word::ONES) => right,
            (Logic::And, Word::ONES) | (Logic::Or | Logic::Xor, Word::ZERO) => left,
            (Logic::And, _) => self.either(S_AND_B32, V_AND_B32, [left, right]),
            (Logic::Or, _) => self.either(S_OR_B32, V_OR_B32, [left, right]),
            (Logic::Xor, _) => self.either(S_XOR_B32, V_XOR_B32, [left, right]),
        }
    }

    /// The count is taken modulo 32.
    pub fn shift(&mut self, shift: Shift, word: Word, count: Word) -> Word {
        match (word, count) {
            (Word::ZERO, _) | (_, Word::ZERO) => word,
            (Word::Const(bits), Word::Const(count)) => Word::Const(match shift {
                Shift::Left => bits.wrapping_shl(count),
                Shift::Right => bits.wrapping_shr(count),
                Shift::SignedRight => (bits as i32).wrapping_shr(count) as u32,
            }),
            _ if all_scalar(&[word, count]) => {
                self.word([S_LSHL_B32, S_LSHR_B32, S_ASHR_I32][shift as usize], [word, count])
            }
            _ => self.word([V_LSHLREV_B32, V_LSHRREV_B32, V_ASHRREV_I32][shift as usize], [count, word]),
        }
    }

    pub fn shift_by(&mut self, shift: Shift, word: Word, count: u32) -> Word {
        self.shift(shift, word, Word::Const(count))
    }

    /// `high << count | low`
    pub fn shift_or(&mut self, high: Word, count: u32, low: Word) -> Word {
        match (high, low) {
            (Word::Const(high), Word::Const(low)) => Word::Const(high << count | low),
            _ if high.is_vector() && low != Word::ZERO => self.word(V_LSHL_OR_B32, [high, Word::Const(count), low]),
            _ => {
                let high = self.shift_by(Shift::Left, high, count);
                self.logic(Logic::Or, high, low)
            }
        }
    }

    /// The `width` bits from bit `start` on, extended to a word.
    pub fn field(&mut self, word: Word, start: u32, width: u32, signed: bool) -> Word {
        let right = if signed { Shift::SignedRight } else { Shift::Right };
        if start + width == 32 {
            return self.shift_by(right, word, start);
        }
        if word.temp().is_none() {
            let top = self.shift_by(Shift::Left, word, 32 - start - width);
            return self.shift_by(right, top, 32 - width);
        }
        let (scalar, vector) = if signed { (S_BFE_I32, V_BFE_I32) } else { (S_BFE_U32, V_BFE_U32) };
        let operands = [word, Word::Const(start), Word::Const(width)];
        let make = |code: &mut Self| match word.is_vector() {
            true => code.word(vector, operands),
            false => code.word(scalar, [word, Word::Const(width << 16 | start)]),
        };
        self.reuse((vector, operands), |code| [make(code), Word::ZERO])[0]
    }

    pub fn add_wide(&mut self, left: Pair, right: Pair) -> Pair {
        match (left, right) {
            ([Word::ZERO, high], other) | (other, [Word::ZERO, high]) => [other[0], self.add(other[1], high)],
            // A carry would cost two wait states there.
            _ if self.target.has(Features::CDNA3) && !all_scalar([left, right].as_flattened()) => {
                self.compute(V_LSHL_ADD_U64, &[left.into(), Word::ZERO.into(), right.into()])
            }
            _ if self.is_one_scalar_operation(left, right) => self.compute(S_ADD_U64, &[left.into(), right.into()]),
            _ => self.with_carry([S_ADD_U32, S_ADDC_U32], [V_ADD_CO_U32, V_ADDC_CO_U32], left, right),
        }
    }

    pub fn sub_wide(&mut self, left: Pair, right: Pair) -> Pair {
        match right {
            [Word::ZERO, high] => [left[0], self.sub(left[1], high)],
            _ if self.is_one_scalar_operation(left, right) => self.compute(S_SUB_U64, &[left.into(), right.into()]),
            _ => self.with_carry([S_SUB_U32, S_SUBB_U32], [V_SUB_CO_U32, V_SUBB_CO_U32], left, right),
        }
    }

    /// Whether the scalar unit has 64-bit arithmetic, and can read both operands as they are.
    pub fn is_one_scalar_operation(&self, left: Pair, right: Pair) -> bool {
        let is_ready = |pair: Pair| {
            all_scalar(&pair)
                && (self.adjacent(&pair).is_some() || Source::from(pair).constant(OperandType::I64).is_some())
        };
        self.target.generation >= Generation::Gfx12 && is_ready(left) && is_ready(right)
    }

    fn with_carry(&mut self, scalar: [Opcode; 2], vector: [Opcode; 2], left: Pair, right: Pair) -> Pair {
        let is_scalar = all_scalar(&left) && all_scalar(&right);
        let result = self.temp(if is_scalar { Class::Sgpr } else { Class::Vgpr }, 2);
        let sources = |half: usize| [left[half].into(), right[half].into()];
        let def = |half: usize| result.part(half as u8, 1).into();
        if is_scalar {
            (0..2).for_each(|half| self.salu_to(scalar[half], def(half), &sources(half)));
        } else {
            let halves = [0, 1]
                .map(|half| self.legal_valu(vector[half], &[def(half), self.target.vcc().into()], &sources(half)));
            halves.into_iter().for_each(|inst| self.push(inst));
        }
        Word::pair(result)
    }

    /// The full product of two words, plus `addend`.
    pub fn multiply_add(&mut self, left: Word, right: Word, signed: bool, addend: Pair) -> Pair {
        let sum = self.new_multiply_add(left, right, signed, addend);
        self.offer((V_MAD_U64_U32, [left, right, addend[0]]), sum);
        sum
    }

    /// `left * right + addend`, if that is at hand as the low word of a full product.
    pub fn low_word_of_product(&mut self, left: Word, right: Word, addend: Word) -> Option<Word> {
        self.recall((V_MAD_U64_U32, [left, right, addend])).map(|sum| sum[0])
    }

    fn new_multiply_add(&mut self, left: Word, right: Word, signed: bool, addend: Pair) -> Pair {
        if all_scalar(&[left, right]) && (all_scalar(&addend) || self.target.generation != Generation::Gfx8) {
            let low = self.mul(left, right);
            let high = self.word(if signed { S_MUL_HI_I32 } else { S_MUL_HI_U32 }, [left, right]);
            return self.add_wide([low, high], addend);
        }
        self.compute(if signed { V_MAD_I64_I32 } else { V_MAD_U64_U32 }, &[left.into(), right.into(), addend.into()])
    }

    /// The count is taken modulo 64.
    pub fn shift_wide(&mut self, shift: Shift, pair: Pair, count: Word) -> Pair {
        let [low, high] = pair;
        match count {
            Word::Const(count) if count % 64 == 0 => pair,
            Word::Const(count) if count % 64 >= 32 => match shift {
                Shift::Left => [Word::ZERO, self.shift_by(shift, low, count % 32)],
                Shift::Right => [self.shift_by(shift, high, count % 32), Word::ZERO],
                Shift::SignedRight => [count % 32, 31].map(|count| self.shift_by(shift, high, count)),
            },
            Word::Const(count) if high == Word::ZERO => match shift {
                Shift::Left => {
                    [self.shift_by(shift, low, count % 32), self.shift_by(Shift::Right, low, 32 - count % 32)]
                }
                _ => [self.shift_by(Shift::Right, low, count % 32), Word::ZERO],
            },
            _ if all_scalar(&[low, high, count]) => {
                self.compute([S_LSHL_B64, S_LSHR_B64, S_ASHR_I64][shift as usize], &[pair.into(), count.into()])
            }
            _ => {
                let opcode = [V_LSHLREV_B64, V_LSHRREV_B64, V_ASHRREV_I64][shift as usize];
                let count = self.wide_shift_count(opcode, count, all_scalar(&pair));
                self.compute(opcode, &[count.into(), pair.into()])
            }
        }
    }

    /// Keeps a count out of the last of a wave's VGPRs, where it would be misread there.
    fn wide_shift_count(&mut self, opcode: Opcode, count: Word, bus_is_taken: bool) -> Word {
        let needs_vgpr = || count.is_vector() || (bus_is_taken && Source::from(count).needs_bus(OperandType::I32));
        if !(self.target.misreads_last_vgpr(opcode) && needs_vgpr()) {
            return count;
        }
        let first = self.temp(Class::Vgpr, 2).part(0, 1);
        self.copy(first, &[count]);
        first.into()
    }
}
