//! Integer operations on two words.

use wavesmith_ir::{Inst, IntCond, Op, Value};
use wavesmith_isa::Features;
use wavesmith_isa::Opcode::*;

use super::integer::logic_of;
use crate::amd::arithmetic::{Logic, Shift};
use crate::amd::selection::Selection;
use crate::amd::word::{Pair, Word, all_scalar};

/// A 64-bit value as the full product of two words.
#[derive(Clone, Copy)]
struct Product {
    factors: [Word; 2],
    signed: bool,
}

impl Selection<'_> {
    pub fn wide_integer(&mut self, inst: &Inst) -> Option<Pair> {
        let [left, right, _] = inst.args;
        let first = self.pair(left);
        Some(match inst.op {
            Op::Add | Op::PtrAdd => self.add_wide(left, right),
            Op::Sub => {
                let second = self.pair(right);
                self.code.sub_wide(first, second)
            }
            Op::Mul => self.multiply_wide(inst),
            Op::And | Op::Or | Op::Xor => {
                let second = self.pair(right);
                [0, 1].map(|half| self.code.logic(logic_of(inst.op), first[half], second[half]))
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift_wide(inst),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => self.min_max_wide(inst),
            Op::Clz | Op::Ctz => {
                let [near, far] = if inst.op == Op::Clz { [first[1], first[0]] } else { first };
                let [near, far] = [near, far].map(|word| self.find_one(inst.op, word));
                let far = self.code.logic(Logic::Or, far, Word::Const(32));
                let found = self.code.either(S_MIN_U32, V_MIN_U32, [near, far]);
                [self.limit_count(found, inst), Word::ZERO]
            }
            Op::Popcount if all_scalar(&first) => self.code.compute(S_BCNT1_I32_B64, &[first.into()]),
            Op::Popcount => [first.iter().fold(Word::ZERO, |sum, &word| self.population(word, sum)), Word::ZERO],
            Op::BitReverse => [first[1], first[0]].map(|word| self.code.either(S_BREV_B32, V_BFREV_B32, [word])),
            _ => return None,
        })
    }

    /// An address is mostly a base plus a scaled index, which is one multiply-add where the plain way takes five.
    fn add_wide(&mut self, left: Value, right: Value) -> Pair {
        for (term, addend) in [(right, left), (left, right)] {
            let addend = self.pair(addend);
            let is_vector = !all_scalar(&self.pair(term));
            if let Some(Product { factors, signed }) = self.as_term(term, all_scalar(&addend)).filter(|_| is_vector) {
                return self.code.multiply_add(factors[0], factors[1], signed, addend);
            }
            let Inst { op, args: [index, count, _], .. } = self.function.insts[term];
            if self.target.has(Features::CDNA3)
                && op == Op::Shl
                && is_vector
                && let Some(count @ 1..=4) = self.function.constant(count)
            {
                let index = self.pair(index);
                return self
                    .code
                    .compute(V_LSHL_ADD_U64, &[index.into(), Word::Const(count as u32).into(), addend.into()]);
            }
        }
        let (left, right) = (self.pair(left), self.pair(right));
        self.code.add_wide(left, right)
    }

    fn as_term(&mut self, value: Value, addend_is_scalar: bool) -> Option<Product> {
        let inst = self.function.insts[value];
        // Folding an invariant product into a loop would repeat its slow multiplication.
        let home = self.uniformity.home(value);
        let is_near = !inst.op.is_floating() && self.layout.loops.depth(home) >= self.layout.loops.depth(self.block);
        if let Some(product) = self.as_product(&inst).filter(|_| is_near || addend_is_scalar) {
            return Some(product);
        }
        let signed = [false, true].into_iter().find(|&signed| addend_is_scalar && self.fits(value, 32, signed))?;
        Some(Product { factors: [self.word(value), Word::Const(1)], signed })
    }

    fn as_product(&mut self, inst: &Inst) -> Option<Product> {
        let [left, right, _] = inst.args;
        let fits = |value: Value, signed: bool| self.fits(value, 32, signed);
        let (signed, factor) = match inst.op {
            Op::Mul => {
                let signed = [false, true].into_iter().find(|&signed| fits(left, signed) && fits(right, signed))?;
                (signed, self.word(right))
            }
            Op::Shl => {
                let count = self.function.constant(right).filter(|&count| count < 31)?;
                ([false, true].into_iter().find(|&signed| fits(left, signed))?, Word::Const(1 << count))
            }
            _ => return None,
        };
        Some(Product { factors: [self.word(left), factor], signed })
    }

    fn multiply_wide(&mut self, inst: &Inst) -> Pair {
        if let Some(Product { factors, signed }) = self.as_product(inst) {
            return self.code.multiply_add(factors[0], factors[1], signed, [Word::ZERO; 2]);
        }
        let (left, right) = (self.pair(inst.args[0]), self.pair(inst.args[1]));
        if self.code.is_one_scalar_operation(left, right) {
            return self.code.compute(S_MUL_U64, &[left.into(), right.into()]);
        }
        let [low, high] = self.code.multiply_add(left[0], right[0], false, [Word::ZERO; 2]);
        let terms = [high, self.code.mul(left[0], right[1]), self.code.mul(left[1], right[0])];
        if terms.iter().all(|term| term.is_vector()) {
            return [low, self.code.word(V_ADD3_U32, terms)];
        }
        let cross = self.code.add(terms[1], terms[2]);
        [low, self.code.add(high, cross)]
    }

    fn shift_wide(&mut self, inst: &Inst) -> Pair {
        let (pair, count) = (self.pair(inst.args[0]), self.shift_count(inst.args[1], 64));
        let shift = match inst.op {
            Op::Shl => Shift::Left,
            Op::LShr => Shift::Right,
            _ => Shift::SignedRight,
        };
        self.code.shift_wide(shift, pair, count)
    }

    fn min_max_wide(&mut self, inst: &Inst) -> Pair {
        let cond = match inst.op {
            Op::UMin => IntCond::ULt,
            Op::UMax => IntCond::UGt,
            Op::SMin => IntCond::SLt,
            _ => IntCond::SGt,
        };
        let [left, right, _] = inst.args;
        let mask = self.compare_integers(cond, left, right);
        let (left, right) = (self.pair(left), self.pair(right));
        if all_scalar(&left) && all_scalar(&right) {
            self.test_mask(mask);
            return self.code.compute(S_CSELECT_B64, &[left.into(), right.into()]);
        }
        [0, 1].map(|half| self.pick(mask, left[half].into(), right[half].into()))
    }
}
