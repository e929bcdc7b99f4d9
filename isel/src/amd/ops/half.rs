//! Two `f16` values in one word, and one instruction for both.

use wavesmith_ir::{Op, Type, Value};
use wavesmith_isa::Class;
use wavesmith_isa::Opcode::{self, *};

use crate::amd::selection::Selection;
use crate::amd::word::{Location, Source, Word};

/// How many operations wait for a partner at most.
const WINDOW: usize = 8;

/// An operation that was selected alone. Its instruction is dead if a partner comes before its first user.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unpaired {
    value: Value,
    opcode: Opcode,
    sources: [Source; 3],
}

pub(crate) fn half_of(word: Word, is_high: bool) -> Location {
    Location { shift: if is_high { 16 } else { 0 }, ..word.into() }
}

impl Selection<'_> {
    /// Does an operation together with an earlier one whose operands are in the same words, if there is one.
    pub fn pair_halves(&mut self, value: Value, sources: [Source; 3]) -> Option<Location> {
        let (opcode, count) = match self.function.op(value) {
            _ if self.function.ty(value) != Type::F16 || sources.iter().any(|source| source.abs) => return None,
            Op::FAdd | Op::FSub => (V_PK_ADD_F16, 2),
            Op::FMul => (V_PK_MUL_F16, 2),
            Op::Fma => (V_PK_FMA_F16, 3),
            _ => return None,
        };
        let mut own = Unpaired { value, opcode, sources };
        own.sources[1].neg ^= self.function.op(value) == Op::FSub;
        let words = sources.map(|source| source.words);
        let fits = |other: &Unpaired| other.opcode == opcode && other.sources.map(|source| source.words) == words;
        let Some(index) = self.unpaired.iter().rposition(fits) else {
            self.unpaired.drain(..self.unpaired.len().saturating_sub(WINDOW - 1));
            self.unpaired.push(own);
            return None;
        };
        let earlier = self.unpaired.remove(index);
        let result = self.code.temp(Class::Vgpr, 1);
        let mut inst = self.code.legal_valu(opcode, &[result.into()], &words.map(Source::from)[..count]);
        let bits = |half: &Unpaired, bit: fn(&Source) -> bool| {
            (0..count).map(|index| u8::from(bit(&half.sources[index])) << index).sum()
        };
        let modifiers = &mut inst.modifiers;
        (modifiers.op_sel, modifiers.op_sel_hi) = (bits(&earlier, |s| s.high), bits(&own, |s| s.high));
        (modifiers.neg, modifiers.abs) = (bits(&earlier, |s| s.neg), bits(&own, |s| s.neg));
        self.code.push(inst);
        self.define(earlier.value, half_of(result.into(), false));
        Some(half_of(result.into(), true))
    }

    /// A word that holds two 16-bit values.
    pub fn pack_halves(&mut self, low: Value, high: Value) -> Word {
        let [first, second] = [low, high].map(|value| self.location(value));
        if first.words[0] == second.words[0] && (first.shift, second.shift) == (0, 16) {
            return first.words[0];
        }
        if first.words[0].is_vector() && second.words[0].is_vector() {
            // The selector names a byte for each of the result's, from 0 in the second operand and 4 in the first.
            let bytes = |location: Location, start: u32| 0x0100 + 0x0101 * (start + u32::from(location.shift / 8));
            let selector = Word::Const(bytes(first, 0) | bytes(second, 4) << 16);
            return self.code.word(V_PERM_B32, [second.words[0], first.words[0], selector]);
        }
        let (low, high) = (self.extended(low, false), self.word(high));
        self.code.shift_or(high, 16, low)
    }

    /// The places of the parameters that share a word: `f16` ones, two by two, where there are enough to be a vector.
    pub fn half_partners(&self, params: &[Value]) -> Vec<(usize, usize)> {
        let is_half =
            |&index: &usize| self.function.ty(params[index]) == Type::F16 && self.use_counts[params[index]] > 0;
        let halves: Vec<usize> = (0..params.len()).filter(is_half).collect();
        if halves.len() < 4 { Vec::new() } else { halves.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect() }
    }
}
