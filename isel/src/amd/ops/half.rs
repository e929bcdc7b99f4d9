//! Two 16-bit values in one word.

use wavesmith_ir::{Type, Value};
use wavesmith_isa::Opcode::*;

use crate::amd::selection::Selection;
use crate::amd::word::{Location, Word};

pub(crate) fn half_of(word: Word, is_high: bool) -> Location {
    Location { shift: if is_high { 16 } else { 0 }, ..word.into() }
}

impl Selection<'_> {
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
        if halves.len() < 4 || !self.target.has_opcode(V_PK_ADD_F16) {
            Vec::new()
        } else {
            halves.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect()
        }
    }
}
