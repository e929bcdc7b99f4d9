//! One instruction for two float operations: on the halves of words, or on the words of pairs.

use wavesmith_ir::{Op, Type, Value};
use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Features, Generation, Inst, Operand, Temp};

use super::half_of;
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

/// How two `f32` operands come into one pair of registers.
#[derive(Clone, Copy, PartialEq)]
enum Pairing {
    Inline(Operand),
    /// Both are within this pair.
    Within(Temp),
    /// They are one word, which stands alone.
    Same,
    /// They are accumulators, which may as well be adjacent.
    Gathered,
}

impl Selection<'_> {
    /// Does an operation together with an earlier one whose operands lie beside its own, if there is one.
    pub fn pair_up(&mut self, value: Value, sources: [Source; 3]) -> Option<Location> {
        let is_in_pair = |source: &Source| source.words[0].is_vector() && self.pair_around(source.words[0]).is_some();
        let is_half = match self.function.ty(value) {
            Type::F16 if self.target.generation != Generation::Gfx8 => true,
            Type::F32 if self.target.has(Features::CDNA2) && sources.iter().any(is_in_pair) => false,
            _ => return None,
        };
        let (opcodes, count) = match self.function.op(value) {
            _ if sources.iter().any(|source| source.abs) => return None,
            Op::FAdd | Op::FSub => ([V_PK_ADD_F32, V_PK_ADD_F16], 2),
            Op::FMul => ([V_PK_MUL_F32, V_PK_MUL_F16], 2),
            Op::Fma => ([V_PK_FMA_F32, V_PK_FMA_F16], 3),
            _ => return None,
        };
        let mut own = Unpaired { value, opcode: opcodes[usize::from(is_half)], sources };
        own.sources[1].neg ^= self.function.op(value) == Op::FSub;
        let words = sources.map(|source| source.words);
        let fits = |other: &Unpaired| match is_half {
            _ if other.opcode != own.opcode => false,
            true => other.sources.map(|source| source.words) == words,
            false => self.share_a_pair(other, &own) && self.pairings([other, &own], count).is_some(),
        };
        let Some(index) = self.unpaired.iter().rposition(fits) else {
            self.unpaired.drain(..self.unpaired.len().saturating_sub(WINDOW - 1));
            self.unpaired.push(own);
            return None;
        };
        let mut earlier = self.unpaired.remove(index);
        let result = self.code.temp(Class::Vgpr, if is_half { 1 } else { 2 });
        let (mut inst, [low, high]) = if is_half {
            let inst = self.code.legal_valu(own.opcode, &[result.into()], &words.map(Source::from)[..count]);
            (inst, [false, true].map(|is_high| half_of(result.into(), is_high)))
        } else {
            let operands = self.paired_operands([&mut earlier, &mut own], count)?;
            (Inst::new(own.opcode, &[result.into()], &operands), Word::pair(result).map(Location::from))
        };
        let bits = |half: &Unpaired, bit: fn(&Source) -> bool| {
            (0..count).map(|index| u8::from(bit(&half.sources[index])) << index).sum()
        };
        let modifiers = &mut inst.modifiers;
        (modifiers.op_sel, modifiers.op_sel_hi) = (bits(&earlier, |s| s.high), bits(&own, |s| s.high));
        (modifiers.neg, modifiers.abs) = (bits(&earlier, |s| s.neg), bits(&own, |s| s.neg));
        self.code.push(inst);
        self.define(earlier.value, low);
        Some(high)
    }

    /// Whether some operand is two VGPRs that are adjacent already.
    fn share_a_pair(&self, first: &Unpaired, second: &Unpaired) -> bool {
        first.sources.iter().zip(&second.sources).any(|(first, second)| match (first.words[0], second.words[0]) {
            (Word::Temp(one), Word::Temp(other)) if one.class == Class::Vgpr && one.word.abs_diff(other.word) == 1 => {
                self.pair_around(one.into()).is_some_and(|pair| pair.words().contains(&(other.word as usize)))
            }
            _ => false,
        })
    }

    /// Gives nothing unless pairing needs no moves.
    fn pairings(&self, both: [&Unpaired; 2], count: usize) -> Option<[Pairing; 3]> {
        let (mut pairings, mut on_bus) = ([Pairing::Same; 3], None);
        for (index, pairing) in pairings.iter_mut().enumerate().take(count) {
            let [first, second] = both.map(|one| one.sources[index].words[0]);
            let is_accumulator = |one: &Unpaired| {
                let arg = self.function.insts[one.value].args[index];
                self.function.op(arg) == Op::Param
                    && self.use_counts[arg] <= 2
                    && one.sources[index].words[0].is_vector()
            };
            *pairing = match (first, self.pair_around(first)) {
                (Word::Const(_), _) => {
                    Some(first.operand()).filter(|it| first == second && !it.is_literal()).map(Pairing::Inline)?
                }
                (_, Some(pair)) if self.pair_around(second) == Some(pair) => Pairing::Within(pair),
                _ if first == second => Pairing::Same,
                (_, None) if both.into_iter().all(is_accumulator) && self.pair_around(second).is_none() => {
                    Pairing::Gathered
                }
                _ => return None,
            };
            if first.temp().is_some() && !first.is_vector() && on_bus.replace(index).is_some() {
                return None;
            }
        }
        Some(pairings)
    }

    fn pair_around(&self, word: Word) -> Option<Temp> {
        let word = word.temp()?;
        let tuple = self.code.program.temps.tuple(word.word as usize);
        let first = (word.word - tuple.word) as u8 & !1;
        (first + 2 <= tuple.size).then(|| tuple.part(first, 2))
    }

    /// Also marks the sources that are the second word of their operand.
    fn paired_operands(&mut self, [low, high]: [&mut Unpaired; 2], count: usize) -> Option<[Operand; 3]> {
        let (pairings, mut operands) = (self.pairings([low, high], count)?, [Operand::None; 3]);
        for index in 0..count {
            let (first, second) = (&mut low.sources[index], &mut high.sources[index]);
            let word = first.words[0];
            operands[index] = match pairings[index] {
                Pairing::Inline(constant) => constant,
                Pairing::Within(pair) => {
                    [first, second].into_iter().for_each(|source| source.high = source.words[0] == Word::of(pair, 1));
                    pair.into()
                }
                Pairing::Gathered => {
                    second.high = true;
                    self.code.registers(Class::Vgpr, &[word, second.words[0]]).into()
                }
                Pairing::Same => {
                    let class = word.temp()?.class;
                    let [alone, _] = self.code.reuse((UNDEF, [word; 3]), |code| {
                        let pair = code.temp(class, 2);
                        code.copy(pair.part(0, 1), &[word]);
                        code.emit(UNDEF, &[pair.part(1, 1).into()], &[]);
                        Word::pair(pair)
                    });
                    self.pair_around(alone)?.into()
                }
            };
        }
        Some(operands)
    }
}
