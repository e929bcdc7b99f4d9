//! Integer operations whose result is one word.

use wavesmith_ir::{Flags, Inst, Op, Type, Value};
use wavesmith_isa::Features;
use wavesmith_isa::Opcode::{self, *};

use crate::amd::arithmetic::{Logic, Shift};
use crate::amd::selection::Selection;
use crate::amd::word::{Fill, Location, Word, all_scalar};
use crate::patterns;

impl Selection<'_> {
    pub fn integer(&mut self, inst: &Inst) -> Option<Location> {
        let [left, right, third] = inst.args;
        if inst.op == Op::Add
            && self.target.has(Features::DOT)
            && let Some(sum) = self.dot_product(inst)
        {
            return Some(sum.into());
        }
        let idiom = self.count_condition(inst).or_else(|| self.absolute(inst)).or_else(|| self.triple(inst));
        if let Some(word) = idiom.or_else(|| self.fused(inst)).or_else(|| self.narrowed_product(inst)) {
            return Some(word.into());
        }
        let word = match inst.op {
            Op::Add | Op::PtrAdd | Op::Sub | Op::And | Op::Or | Op::Xor => {
                let (left, right) = (self.word(left), self.word(right));
                match inst.op {
                    Op::Add | Op::PtrAdd => self.code.add(left, right),
                    Op::Sub => self.code.sub(left, right),
                    op => self.code.logic(logic_of(op), left, right),
                }
            }
            Op::Mul => self.multiply(left, right),
            Op::UMulHi | Op::SMulHi => self.multiply_high(inst),
            Op::Shl | Op::LShr | Op::AShr => return Some(self.shift(inst)),
            Op::FShl | Op::FShr if inst.ty == Type::I32 => {
                let words = [left, right, third].map(|arg| self.word(arg));
                self.funnel_shift(inst.op == Op::FShl, words)
            }
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => return Some(self.min_max(inst)),
            Op::Clz | Op::Ctz | Op::Popcount | Op::BitReverse => self.count_bits(inst),
            _ => return None,
        };
        Some(word.into())
    }

    /// A slow product, or its sum with another word, that has been computed to 64 bits already.
    fn narrowed_product(&mut self, inst: &Inst) -> Option<Word> {
        let [left, right, _] = inst.args;
        let is_product = |value: Value| self.function.op(value) == Op::Mul;
        let (product, addend) = match inst.op {
            _ if inst.ty != Type::I32 => return None,
            Op::Mul => (*inst, None),
            Op::Add if is_product(left) => (self.function.insts[left], Some(right)),
            Op::Add if is_product(right) => (self.function.insts[right], Some(left)),
            _ => return None,
        };
        let factors = Some([product.args[0], product.args[1]]).filter(|&factors| !self.fit_24_bits(factors, true))?;
        let [left, right] = factors.map(|factor| self.word(factor));
        let addend = addend.map_or(Word::ZERO, |addend| self.word(addend));
        self.code.low_word_of_product(left, right, addend)
    }

    /// Adds or subtracts a condition as a carry.
    fn count_condition(&mut self, inst: &Inst) -> Option<Word> {
        let [left, right, _] = inst.args;
        let (other, widened) = match inst.op {
            Op::Add if self.widened_condition(left).is_some() => (right, left),
            Op::Add | Op::Sub => (left, right),
            _ => return None,
        };
        let condition = self.widened_condition(widened)?;
        let adds = (inst.op == Op::Add) == (self.function.op(widened) == Op::ZExt);
        let (mask, other) = (self.location(condition), self.word(other));
        // With the mask inverted, step all the way and let the carry undo it.
        let (adds, step) = if mask.inverted { (!adds, Word::ONES) } else { (adds, Word::ZERO) };
        if self.uniformity.is_uniform(condition) && !other.is_vector() {
            self.test(condition);
            return Some(self.code.word(if adds { S_ADDC_U32 } else { S_SUBB_U32 }, [other, step]));
        }
        let opcode = if adds { V_ADDC_CO_U32 } else { V_SUBB_CO_U32 };
        Some(self.code.compute(opcode, &[other.into(), step.into(), mask.words.into()])[0])
    }

    fn widened_condition(&self, value: Value) -> Option<Value> {
        let Inst { op, args: [condition, ..], .. } = self.function.insts[value];
        let is_widened = matches!(op, Op::ZExt | Op::SExt) && self.function.ty(condition) == Type::I1;
        (is_widened && self.use_counts[value] == 1).then_some(condition)
    }

    fn absolute(&mut self, inst: &Inst) -> Option<Word> {
        let word = self.word(patterns::absolute_operand(self.function, inst)?);
        (!word.is_vector()).then(|| self.code.word(S_ABS_I32, [word]))
    }

    /// One vector instruction for this operation and the one that feeds it.
    fn fused(&mut self, inst: &Inst) -> Option<Word> {
        let op = if inst.op == Op::PtrAdd { Op::Add } else { inst.op };
        if inst.ty.bits() != 32 || !(op.is_commutative() || matches!(op, Op::Shl | Op::AShr)) {
            return None;
        }
        let [left, right, _] = inst.args;
        self.fuse(op, left, right).or_else(|| if op.is_commutative() { self.fuse(op, right, left) } else { None })
    }

    fn fuse(&mut self, op: Op, feeder: Value, other: Value) -> Option<Word> {
        let inner = *self.foldable(feeder)?;
        let [first, second, _] = inner.args;
        let opcode = match (op, inner.op) {
            (Op::Add, Op::Mul) if self.fit_24_bits([first, second], false) => V_MAD_U32_U24,
            (Op::Add, Op::Mul) if self.fit_24_bits([first, second], true) => V_MAD_I32_I24,
            (Op::Add, Op::Shl) => V_LSHL_ADD_U32,
            (Op::Add, Op::Add | Op::PtrAdd) => V_ADD3_U32,
            (Op::Add, Op::Xor) => V_XAD_U32,
            (Op::Shl, Op::Add) => V_ADD_LSHL_U32,
            (Op::Or, Op::Shl) => V_LSHL_OR_B32,
            (Op::Or, Op::And) => V_AND_OR_B32,
            (Op::Or, Op::Or) => V_OR3_B32,
            (Op::Xor, Op::Xor) => V_XOR3_B32,
            (Op::UMin, Op::UMin) => V_MIN3_U32,
            (Op::UMax, Op::UMax) => V_MAX3_U32,
            (Op::SMin, Op::SMin) => V_MIN3_I32,
            (Op::SMax, Op::SMax) => V_MAX3_I32,
            (Op::And, Op::LShr) | (Op::AShr, Op::Shl) => return self.bit_field(op, &inner, other),
            _ => return None,
        };
        if !self.word(feeder).is_vector() {
            return None;
        }
        let [first, second] =
            [first, second].map(|arg| if inner.op == Op::Mul { self.low_24_bits(arg) } else { self.word(arg) });
        let words = [first, second, self.word(other)];
        if self.target.has_opcode(opcode) && self.code.fit_one_instruction(&words) {
            return Some(self.code.word(opcode, words));
        }
        if opcode != V_ADD3_U32 || words[2].is_vector() || (first.is_vector() && second.is_vector()) {
            return None;
        }
        // Two of the terms are scalar, and the scalar unit can add those.
        let (vector, scalar) = if first.is_vector() { (first, second) } else { (second, first) };
        let scalar = self.code.add(scalar, words[2]);
        Some(self.code.add(vector, scalar))
    }

    fn bit_field(&mut self, op: Op, inner: &Inst, other: Value) -> Option<Word> {
        let (count, other) =
            (self.function.constant(inner.args[1])? as u32 % 32, self.function.constant(other)? as u32);
        let (start, width) = match op {
            Op::And if other.wrapping_add(1).is_power_of_two() => (count, other.count_ones().min(32 - count)),
            Op::AShr => ((other % 32).checked_sub(count)?, 32 - other % 32),
            _ => return None,
        };
        let word = self.word(inner.args[0]);
        (width > 0).then(|| self.code.field(word, start, width, op == Op::AShr))
    }

    /// A word whose low 24 bits are those of a value: it need not have been cut to them.
    fn low_24_bits(&mut self, value: Value) -> Word {
        let constant_of = |value: Value, op: Op| {
            let inst = &self.function.insts[value];
            let constant = (inst.op == op && inst.ty == Type::I32).then(|| self.function.constant(inst.args[1]))??;
            Some((inst.args[0], constant))
        };
        let masked = constant_of(value, Op::And).filter(|&(_, mask)| !mask & 0xff_ffff == 0);
        let raised = constant_of(value, Op::AShr).or_else(|| constant_of(value, Op::LShr)).filter(|&(_, by)| by == 8);
        let extended = raised.and_then(|(raised, _)| constant_of(raised, Op::Shl)).filter(|&(_, by)| by == 8);
        self.word(masked.or(extended).map_or(value, |(whole, _)| whole))
    }

    pub fn fit_24_bits(&self, values: [Value; 2], signed: bool) -> bool {
        values.iter().all(|&value| self.fits(value, 24, signed))
    }

    /// Whether a value is its low `width` bits, extended.
    pub fn fits(&self, value: Value, width: u32, signed: bool) -> bool {
        patterns::fits(self.bits(value), self.function.ty(value), width, signed)
    }

    fn multiply(&mut self, left: Value, right: Value) -> Word {
        let words = [self.word(left), self.word(right)];
        if !all_scalar(&words) {
            for (signed, opcode) in [(false, V_MUL_U32_U24), (true, V_MUL_I32_I24)] {
                if self.fit_24_bits([left, right], signed) {
                    let words = [self.low_24_bits(left), self.low_24_bits(right)];
                    return self.code.word(opcode, words);
                }
            }
        }
        self.code.mul(words[0], words[1])
    }

    fn multiply_high(&mut self, inst: &Inst) -> Word {
        let (signed, operands) = (inst.op == Op::SMulHi, [inst.args[0], inst.args[1]]);
        let words = operands.map(|arg| self.extended(arg, signed));
        if inst.ty.bits() < 32 {
            let product = self.code.either(S_MUL_I32, V_MUL_I32_I24, words);
            return self.code.shift_by(Shift::Right, product, inst.ty.bits());
        }
        let (scalar, vector) = match (signed, self.fit_24_bits(operands, signed)) {
            (false, false) => (S_MUL_HI_U32, V_MUL_HI_U32),
            (false, true) => (S_MUL_HI_U32, V_MUL_HI_U32_U24),
            (true, false) => (S_MUL_HI_I32, V_MUL_HI_I32),
            (true, true) => (S_MUL_HI_I32, V_MUL_HI_I32_I24),
        };
        self.code.either(scalar, vector, words)
    }

    /// A shift count without the mask that the hardware applies anyway.
    pub fn shift_count(&mut self, count: Value, width: u32) -> Word {
        let Inst { op, args: [inner, mask, _], .. } = self.function.insts[count];
        let keeps_all = |mask: u64| !mask & u64::from(width - 1) == 0;
        self.word(if op == Op::And && self.function.constant(mask).is_some_and(keeps_all) { inner } else { count })
    }

    fn shift(&mut self, inst: &Inst) -> Location {
        let ([value, count, _], width) = (inst.args, inst.ty.bits());
        let count = match self.word(count) {
            Word::Const(count) => Word::Const(count % width),
            _ if width >= 32 => self.shift_count(count, width),
            count if inst.flags.contains(Flags::OPEN) => count,
            count => self.code.logic(Logic::And, count, Word::Const(width - 1)),
        };
        let (shift, word, fill) = match inst.op {
            Op::Shl => (Shift::Left, self.word(value), Fill::Any),
            Op::LShr => (Shift::Right, self.extended(value, false), Fill::Zeros),
            _ => (Shift::SignedRight, self.extended(value, true), Fill::Sign),
        };
        Location::filled(self.code.shift(shift, word, count), fill)
    }

    fn funnel_shift(&mut self, is_left: bool, [high, low, count]: [Word; 3]) -> Word {
        if all_scalar(&[high, low, count]) {
            let count = match count {
                Word::Const(count) => Word::Const(count % 32),
                _ => self.code.logic(Logic::And, count, Word::Const(31)),
            };
            let shift = if is_left { Shift::Left } else { Shift::Right };
            return self.code.shift_wide(shift, [low, high], count)[usize::from(is_left)];
        }
        match count {
            Word::Const(count) if count % 32 == 0 && is_left => high,
            Word::Const(count) => {
                let count = if is_left { 32 - count % 32 } else { count % 32 };
                self.code.word(V_ALIGNBIT_B32, [high, low, Word::Const(count)])
            }
            _ if is_left => {
                // Right by one, then by 31 - count, which a count of zero allows.
                let low = self.code.word(V_ALIGNBIT_B32, [high, low, Word::Const(1)]);
                let high = self.code.shift_by(Shift::Right, high, 1);
                let count = self.code.logic(Logic::Xor, count, Word::ONES);
                self.code.word(V_ALIGNBIT_B32, [high, low, count])
            }
            _ => self.code.word(V_ALIGNBIT_B32, [high, low, count]),
        }
    }

    fn min_max(&mut self, inst: &Inst) -> Location {
        let (scalar, vector, signed) = match inst.op {
            Op::UMin => (S_MIN_U32, V_MIN_U32, false),
            Op::UMax => (S_MAX_U32, V_MAX_U32, false),
            Op::SMin => (S_MIN_I32, V_MIN_I32, true),
            _ => (S_MAX_I32, V_MAX_I32, true),
        };
        let words = [inst.args[0], inst.args[1]].map(|arg| self.extended(arg, signed));
        Location::filled(self.code.either(scalar, vector, words), if signed { Fill::Sign } else { Fill::Zeros })
    }

    fn count_bits(&mut self, inst: &Inst) -> Word {
        let (value, width) = (inst.args[0], inst.ty.bits());
        let word =
            if matches!(inst.op, Op::Ctz | Op::Popcount) { self.extended(value, false) } else { self.word(value) };
        // With the value at the top of its word, leading zeros count, and bits reverse, as in a whole word.
        let at_top = matches!(inst.op, Op::Clz | Op::BitReverse);
        let word = self.code.shift_by(Shift::Left, word, if at_top { 32 - width } else { 0 });
        match inst.op {
            Op::Popcount => self.population(word, Word::ZERO),
            Op::BitReverse => self.code.either(S_BREV_B32, V_BFREV_B32, [word]),
            op => {
                let found = self.find_one(op, word);
                self.limit_count(found, inst)
            }
        }
    }

    /// The zeros before the first one, or all ones if there is none.
    pub fn find_one(&mut self, op: Op, word: Word) -> Word {
        let (scalar, vector): (Opcode, Opcode) =
            if op == Op::Clz { (S_FLBIT_I32_B32, V_FFBH_U32) } else { (S_FF1_I32_B32, V_FFBL_B32) };
        self.code.either(scalar, vector, [word])
    }

    pub fn limit_count(&mut self, found: Word, inst: &Inst) -> Word {
        match inst.flags.contains(Flags::OPEN) {
            true => found,
            false => self.code.either(S_MIN_U32, V_MIN_U32, [found, Word::Const(inst.ty.bits())]),
        }
    }

    /// The number of ones in `word`, plus `addend`.
    pub fn population(&mut self, word: Word, addend: Word) -> Word {
        if word.is_vector() {
            return self.code.word(V_BCNT_U32_B32, [word, addend]);
        }
        let count = self.code.word(S_BCNT1_I32_B32, [word]);
        self.code.add(count, addend)
    }
}

pub(super) fn logic_of(op: Op) -> Logic {
    match op {
        Op::And => Logic::And,
        Op::Or => Logic::Or,
        _ => Logic::Xor,
    }
}
