//! Orders the copies that pass values back to a loop's header.
//!
//! Where one parameter takes the value of another, as in a delay line, it should do so before that other one gets
//! its own new value. Otherwise the old value needs a register of its own, and one more move.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use wavesmith_isa::{Inst, Opcode, Operand, Program, Temp};

/// How far along a chain of parameters the order is worked out.
const MAX_CHAIN: usize = 64;

fn copied_temps(inst: &Inst) -> Option<(Temp, Temp)> {
    match (inst.opcode, inst.defs[0], inst.srcs[0]) {
        (Opcode::COPY, Operand::Temp(to), Operand::Temp(from)) => Some((to, from)),
        _ => None,
    }
}

#[derive(Debug, Default)]
pub struct Rotator {
    /// For each word that the header copies to, the word that it copies from.
    origins: FxHashMap<u32, u32>,
    /// For each word that the run writes, the word that should be written after it.
    precedes: FxHashMap<u32, u32>,
    written: FxHashSet<usize>,
}

impl Rotator {
    pub fn order_copies(&mut self, program: &mut Program) {
        for latch in 0..program.blocks.len() {
            let successors = &program.blocks[latch].wave_successors;
            let Some(&header) = successors.iter().find(|&&successor| successor as usize <= latch) else { continue };
            self.origins.clear();
            let received = program.blocks[header as usize].insts.iter().filter_map(copied_temps);
            self.origins.extend(received.map(|(to, from)| (to.word, from.word)));
            let is_copy = |inst: &Inst| inst.opcode == Opcode::COPY && matches!(inst.defs[0], Operand::Temp(_));
            for run in program.blocks[latch].insts.chunk_by_mut(|one, next| is_copy(one) && is_copy(next)) {
                if run.len() > 1 {
                    self.order_run(run);
                }
            }
        }
    }

    fn order_run(&mut self, run: &mut [Inst]) {
        self.precedes.clear();
        for (to, from) in run.iter().filter_map(copied_temps) {
            if let Some(&origin) = self.origins.get(&from.word).filter(|&&origin| origin != to.word) {
                self.precedes.insert(to.word, origin);
            }
        }
        if !self.precedes.is_empty() && self.is_parallel(run) {
            let chain_length = |first| {
                let chain = std::iter::successors(Some(first), |word| self.precedes.get(word).copied());
                chain.take(MAX_CHAIN).count()
            };
            run.sort_by_cached_key(|inst| Reverse(copied_temps(inst).map_or(0, |(to, _)| chain_length(to.word))));
        }
    }

    /// Whether no copy reads or writes what another writes.
    fn is_parallel(&mut self, run: &[Inst]) -> bool {
        let words = |operand| if let Operand::Temp(temp) = operand { temp.words() } else { 0..0 };
        self.written.clear();
        run.iter().flat_map(|inst| words(inst.defs[0])).all(|word| self.written.insert(word))
            && !run.iter().flat_map(|inst| words(inst.srcs[0])).any(|word| self.written.contains(&word))
    }
}
