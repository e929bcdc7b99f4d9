//! Lane masks: logic on them, selecting by them, and merging them lane by lane.

use wavesmith_ir::{Inst, Op, Type, Value};
use wavesmith_isa::Opcode::*;
use wavesmith_isa::{Operand, Temp};

use super::integer::logic_of;
use crate::amd::arithmetic::Logic;
use crate::amd::selection::Selection;
use crate::amd::word::{Fill, Location, Pair, Source, Word, all_scalar};

/// Some of the active lanes.
#[derive(Clone, Copy)]
pub(crate) enum Lanes {
    All,
    Where(Location),
}

fn truth(mask: Location) -> Option<bool> {
    mask.words[0].temp().is_none().then_some((mask.words[0] != Word::ZERO) != mask.inverted)
}

impl Selection<'_> {
    pub fn mask_logic(&mut self, inst: &Inst) -> Location {
        self.combine_masks(logic_of(inst.op), self.location(inst.args[0]), self.location(inst.args[1]))
    }

    fn combine_masks(&mut self, logic: Logic, left: Location, right: Location) -> Location {
        for (known, other) in [(right, left), (left, right)] {
            match (logic, truth(known)) {
                (_, None) => {}
                (Logic::And, Some(false)) | (Logic::Or, Some(true)) => return known,
                (Logic::Xor, Some(true)) => return other.inverse(),
                _ => return other,
            }
        }
        let (left, right) = if left.inverted { (right, left) } else { (left, right) };
        let (opcode, inverted) = match (logic, left.inverted, right.inverted) {
            (Logic::Xor, ..) => (S_XOR_B64, left.inverted != right.inverted),
            (Logic::And, false, false) | (Logic::Or, true, _) => (S_AND_B64, left.inverted),
            (Logic::Or, false, false) | (Logic::And, true, _) => (S_OR_B64, left.inverted),
            (Logic::And, false, true) => (S_ANDN2_B64, false),
            (Logic::Or, false, true) => (S_ORN2_B64, false),
        };
        let words = self.code.compute(self.target.mask_opcode(opcode), &[left.words.into(), right.words.into()]);
        let fill = if left.fill == right.fill { left.fill } else { Fill::Any };
        if fill == Fill::Sign {
            self.code.scc = Some(words[0]);
        }
        Location { fill, inverted, ..words.into() }
    }

    /// Makes SCC say whether a uniform mask has ones.
    pub fn test_mask(&mut self, mask: Location) {
        if self.code.scc != Some(mask.words[0]) {
            let dropped = self.code.mask();
            self.set_to_lanes(dropped.into(), Lanes::Where(Location { inverted: false, ..mask }));
            self.code.scc = Some(mask.words[0]);
        }
    }

    /// Sets `to` to ones for these lanes, and zeros for all others.
    pub fn set_to_lanes(&mut self, to: Operand, lanes: Lanes) {
        match lanes {
            Lanes::All => self.code.emit_on_masks(S_MOV_B64, to, &[self.code.exec()]),
            Lanes::Where(mask) => {
                let operand = self.code.mask_operand(mask.words.into());
                self.code.emit_on_masks(
                    if mask.inverted { S_ANDN2_B64 } else { S_AND_B64 },
                    to,
                    &[self.code.exec(), operand],
                );
            }
        }
    }

    pub fn add_lanes(&mut self, to: Temp, lanes: Lanes) {
        let added = match lanes {
            Lanes::Where(mask) if truth(mask) == Some(false) => return,
            Lanes::Where(mask) if truth(mask).is_none() => {
                let added = self.code.mask().into();
                self.set_to_lanes(added, lanes);
                added
            }
            _ => self.code.exec(),
        };
        self.code.emit_on_masks(S_OR_B64, to.into(), &[to.into(), added]);
    }

    /// Changes the bits of the active lanes only.
    pub fn merge_mask(&mut self, to: Temp, mask: Location) {
        if truth(mask) != Some(true) {
            self.code.emit_on_masks(S_ANDN2_B64, to.into(), &[to.into(), self.code.exec()]);
        }
        self.add_lanes(to, Lanes::Where(mask));
    }

    /// Changes every bit.
    pub fn copy_mask(&mut self, to: Temp, mask: Location) {
        if mask.inverted {
            self.code.salu_to(self.target.mask_opcode(S_NOT_B64), to.into(), &[mask.words.into()]);
        } else {
            self.code.copy(to, &mask.words[..to.size.into()]);
        }
    }

    /// One word of a choice made lane by lane.
    pub fn pick(&mut self, mask: Location, if_true: Source, if_false: Source) -> Word {
        if if_true == if_false && if_true == if_true.words.into() {
            return if_true.words[0];
        }
        let [clear, set] = if mask.inverted { [if_true, if_false] } else { [if_false, if_true] };
        self.code.compute(V_CNDMASK_B32, &[clear, set, mask.words.into()])[0]
    }

    /// A choice between values of `count` words.
    pub fn choose(&mut self, condition: Value, if_true: Pair, if_false: Pair, count: usize) -> Pair {
        let mask = self.choosing_mask(condition);
        if let Some(truth) = truth(mask) {
            return if truth { if_true } else { if_false };
        }
        let mut result = if_true;
        for half in (0..count).filter(|&half| if_true[half] != if_false[half]) {
            let words = [if_true[half], if_false[half]];
            result[half] = if self.uniformity.is_uniform(condition) && all_scalar(&words) {
                let inverted = self.test(condition);
                self.code.word(S_CSELECT_B32, if inverted { [words[1], words[0]] } else { words })
            } else {
                self.pick(mask, words[0].into(), words[1].into())
            };
        }
        result
    }

    pub fn select_value(&mut self, inst: &Inst) -> Location {
        let [condition, if_true, if_false] = inst.args;
        let mask = self.location(condition);
        if inst.ty == Type::I1 {
            return self.select_mask(mask, self.location(if_true), self.location(if_false));
        }
        let is_modified = |arm: Value| {
            matches!(self.function.op(arm), Op::FNeg | Op::FAbs) && self.location(arm).words[0].is_vector()
        };
        if inst.ty == Type::F32 && (is_modified(if_true) || is_modified(if_false)) {
            let (if_true, if_false) = (self.float_source(if_true), self.float_source(if_false));
            return self.pick(mask, if_true, if_false).into();
        }
        let (if_true, if_false) = (self.pair(if_true), self.pair(if_false));
        self.choose(condition, if_true, if_false, inst.ty.bits().div_ceil(32) as usize).into()
    }

    fn select_mask(&mut self, mask: Location, if_true: Location, if_false: Location) -> Location {
        match (truth(if_true), truth(if_false)) {
            (Some(true), _) => self.combine_masks(Logic::Or, mask, if_false),
            (_, Some(true)) => self.combine_masks(Logic::Or, mask.inverse(), if_true),
            _ => {
                let taken = self.combine_masks(Logic::And, mask, if_true);
                let other = self.combine_masks(Logic::And, mask.inverse(), if_false);
                self.combine_masks(Logic::Or, taken, other)
            }
        }
    }
}
