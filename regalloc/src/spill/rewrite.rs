//! Replaces each access to a spilled word by one to a new, short-lived temporary.
//!
//! An operand of several words gets a new tuple, tied to its surroundings by copies that coalescing removes again.

use std::ops::Range;

use smallvec::SmallVec;
use wavesmith_isa::{Block, Class, Inst, Opcode, Operand, Reg, Temp, Temps, edit};

use super::Analysis;
use super::storage::{Place, Storage};

/// What the current block has done with a spilled word.
#[derive(Clone, Copy, Default)]
struct State {
    /// The temporary that held it at its latest access, and the position after that.
    held: Option<(Temp, u32)>,
    /// The store after its latest write, as an index into `Rewriter::stores`.
    store: Option<usize>,
}

/// A spilled word's home, and where it is kept.
type Spilled = (u32, Place);

/// A store stays only if a load follows, or the word lives on after the block.
struct Store {
    code: Range<usize>,
    is_needed: bool,
}

/// The registers in which spilled words may stay between accesses.
struct Room {
    /// By position.
    spare: Vec<i32>,
    /// No word stays in a register from before this position.
    horizon: u32,
}

impl Room {
    /// Changes the number of spare registers in a stretch, and notes where none is left.
    fn take(&mut self, start: u32, end: u32, count: i32) {
        let stretch = &mut self.spare[start.min(end) as usize..end as usize];
        stretch.iter_mut().for_each(|spare| *spare -= count);
        if let Some(full) = stretch.iter().rposition(|&spare| spare <= 0) {
            self.horizon = self.horizon.max(start + full as u32 + 1);
        }
    }
}

struct Rewriter<'a> {
    analysis: Analysis<'a>,
    storage: &'a Storage,
    temps: &'a mut Temps,
    /// By class.
    rooms: [Room; 2],
    states: Vec<State>,
    stores: Vec<Store>,
    /// The first of `stores` that is in this block.
    first_store: usize,
    code: Vec<Inst>,
    /// The indices in `code` of the instructions that allocation did not add.
    originals: Vec<usize>,
    position: u32,
}

pub fn rewrite(
    blocks: &[Block],
    temps: &mut Temps,
    analysis: Analysis,
    storage: &Storage,
    rooms: [Vec<i32>; 2],
    added: &mut Vec<bool>,
) -> Vec<Block> {
    let mut rewriter = Rewriter {
        analysis,
        storage,
        temps,
        rooms: rooms.map(|spare| Room { spare, horizon: 0 }),
        states: vec![State::default(); analysis.homes.len()],
        stores: Vec::new(),
        first_store: 0,
        code: storage.prologue(),
        originals: Vec::new(),
        position: 0,
    };
    added.clear();
    let rewritten = blocks.iter().enumerate().map(|(index, block)| {
        rewriter.rewrite_block(&block.insts);
        for &word in analysis.liveness.live_out(index) {
            rewriter.keep_store(analysis.homes[word as usize]);
        }
        Block {
            insts: rewriter.finish_block(added),
            lane_successors: block.lane_successors.clone(),
            wave_successors: block.wave_successors.clone(),
            loop_depth: block.loop_depth,
        }
    });
    rewritten.collect()
}

fn copy(to: impl Into<Operand>, from: impl Into<Operand>) -> Inst {
    Inst::new(Opcode::COPY, &[to.into()], &[from.into()])
}

impl Rewriter<'_> {
    fn rewrite_block(&mut self, mut insts: &[Inst]) {
        let is_distance = |source: &Operand| matches!(source, Operand::DataDistance { .. });
        self.rooms.iter_mut().for_each(|room| room.horizon = self.position + 1);
        while let [inst, rest @ ..] = insts {
            insts = match rest {
                [low, high, rest @ ..] if inst.opcode == Opcode::S_GETPC_B64 && low.srcs.iter().any(is_distance) => {
                    self.rewrite_address([*inst, *low, *high]);
                    rest
                }
                _ => {
                    self.rewrite_inst(*inst, true);
                    rest
                }
            };
        }
    }

    /// Nothing may come between the three instructions that find a variable's address, so they get a pair of their own.
    fn rewrite_address(&mut self, [mut get_pc, low, high]: [Inst; 3]) {
        let pair = self.temps.add(Class::Sgpr, 2);
        let pc = std::mem::replace(&mut get_pc.defs[0], pair.into());
        self.push(get_pc, true);
        for (half, mut add) in [(pair.part(0, 1), low), (pair.part(1, 1), high)] {
            add.defs[0] = half.into();
            add.srcs = add.srcs.map(|source| if source.class().is_some() { half.into() } else { source });
            self.push(add, true);
        }
        self.rewrite_inst(Inst::new(Opcode::UNDEF, &[pc], &[]), false);
        self.rewrite_inst(copy(low.defs[0], pair.part(0, 1)), false);
        self.rewrite_inst(copy(high.defs[0], pair.part(1, 1)), false);
    }

    fn rewrite_inst(&mut self, inst: Inst, is_original: bool) {
        let spilled_result = self.spilled_word(inst.defs[0]);
        match (inst.opcode, inst.defs[0], spilled_result) {
            (Opcode::UNDEF, Operand::Temp(temp), Some(_)) => self.undefine(temp),
            (Opcode::COPY, _, Some(Place::Constant(_))) if inst.defs[0].size() == 1 => {}
            (Opcode::COPY, Operand::Temp(to), Some(_)) if self.analysis.is_identity(&inst) => {
                if let Operand::Temp(from) = inst.srcs[0] {
                    for (index, _) in self.words(to).into_iter().filter(|(_, spilled)| spilled.is_none()) {
                        self.code.push(copy(to.part(index, 1), from.part(index, 1)));
                    }
                }
            }
            _ => self.replace_operands(inst, is_original),
        }
        // A load fills only the lanes that were on at the time.
        let is_exec = |result| matches!(result, Operand::Reg(reg) if reg.overlaps(Reg::EXEC));
        if inst.writes().chain(inst.implied_writes().map(Operand::Reg)).any(is_exec) {
            self.rooms[Class::Vgpr as usize].horizon = self.position + 3;
        }
        self.rooms.iter_mut().for_each(|room| room.take(self.position, self.position + 2, 0));
        self.position += 2;
    }

    /// The place of an operand's first spilled word.
    fn spilled_word(&self, operand: Operand) -> Option<Place> {
        self.analysis.homes_of(operand).iter().find_map(|&home| self.storage.place(home))
    }

    /// The index of each word of a temporary, with its home and place if it is spilled.
    fn words(&self, temp: Temp) -> SmallVec<[(u8, Option<Spilled>); 4]> {
        let spilled = |&home: &u32| Some((home, self.storage.place(home)?));
        (0..temp.size).zip(self.analysis.homes[temp.words()].iter().map(spilled)).collect()
    }

    fn undefine(&mut self, temp: Temp) {
        for (index, spilled) in self.words(temp) {
            match spilled {
                Some((home, _)) => self.states[home as usize] = State::default(),
                None => self.code.push(Inst::new(Opcode::UNDEF, &[temp.part(index, 1).into()], &[])),
            }
        }
    }

    fn replace_operands(&mut self, inst: Inst, is_original: bool) {
        // An operand that is named twice stays one operand, which the limit on scalar sources relies on.
        let mut filled = SmallVec::<[(Operand, Temp); 4]>::new();
        let stand_in =
            |filled: &[(Operand, Temp)], operand| filled.iter().find(|pair| pair.0 == operand).map(|pair| pair.1);
        for operand in inst.reads() {
            if let (Operand::Temp(temp), Some(_), None) =
                (operand, self.spilled_word(operand), stand_in(&filled, operand))
            {
                let is_at_risk = operand == inst.srcs[0] && self.storage.target.misreads_last_vgpr(inst.opcode);
                let tuple = self.temps.add(temp.class, if is_at_risk { 2 } else { temp.size });
                let fresh = tuple.part(0, temp.size);
                self.fill(temp, fresh);
                filled.push((operand, fresh));
            }
        }
        let mut new =
            Inst { srcs: inst.srcs.map(|source| stand_in(&filled, source).map_or(source, Operand::Temp)), ..inst };
        let mut results = SmallVec::<[(Temp, Temp); 2]>::new();
        for result in &mut new.defs {
            if let (Operand::Temp(temp), Some(_)) = (*result, self.spilled_word(*result)) {
                let fresh = stand_in(&filled, *result).unwrap_or_else(|| self.temps.add(temp.class, temp.size));
                results.push((temp, fresh));
                *result = fresh.into();
            }
        }
        self.push(new, is_original);
        results.into_iter().for_each(|(temp, fresh)| self.drain(temp, fresh));
    }

    /// Gathers the words of `temp` in a new tuple.
    fn fill(&mut self, temp: Temp, fresh: Temp) {
        for (index, spilled) in self.words(temp) {
            let word = fresh.part(index, 1);
            let Some((home, place)) = spilled else {
                self.code.push(copy(word, temp.part(index, 1)));
                continue;
            };
            let room = &mut self.rooms[temp.class as usize];
            match self.states[home as usize].held.filter(|&(_, since)| since >= room.horizon) {
                Some((held, since)) => {
                    room.take(since, self.position, 1);
                    self.code.push(copy(word, held));
                }
                None => {
                    self.keep_store(home);
                    self.storage.load(place, word, self.temps, &mut self.code);
                }
            }
            self.states[home as usize].held = Some((word, self.position + 1));
        }
    }

    /// Hands the words of a new tuple on to those of `temp`.
    fn drain(&mut self, temp: Temp, fresh: Temp) {
        for (index, spilled) in self.words(temp) {
            let word = fresh.part(index, 1);
            let Some((home, place)) = spilled else {
                self.code.push(copy(temp.part(index, 1), word));
                continue;
            };
            let start = self.code.len();
            self.storage.store(place, word, self.temps, &mut self.code);
            self.states[home as usize] =
                State { held: Some((word, self.position + 2)), store: Some(self.stores.len()) };
            self.stores.push(Store { code: start..self.code.len(), is_needed: false });
        }
    }

    fn keep_store(&mut self, home: u32) {
        if let Some(store) = self.states[home as usize].store {
            self.stores[store].is_needed = true;
        }
    }

    fn push(&mut self, inst: Inst, is_original: bool) {
        if is_original {
            self.originals.push(self.code.len());
        }
        self.code.push(inst);
    }

    fn finish_block(&mut self, added: &mut Vec<bool>) -> Vec<Inst> {
        let unneeded = self.stores[self.first_store..].iter().filter(|store| !store.is_needed);
        let mut dropped = unneeded.flat_map(|store| store.code.clone()).peekable();
        let mut originals = self.originals.drain(..).peekable();
        let mut index = 0;
        self.code.retain(|_| {
            let is_kept = dropped.next_if_eq(&index).is_none();
            if is_kept {
                added.push(originals.next_if_eq(&index).is_none());
            }
            index += 1;
            is_kept
        });
        self.first_store = self.stores.len();
        edit::hand_over(&mut self.code)
    }
}
