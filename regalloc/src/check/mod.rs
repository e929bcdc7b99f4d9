//! Proves that allocation kept a program's meaning.
//!
//! The instructions that are not moves pair up one to one. Each read gives an equation: this word of the input
//! equals that place in the output. Equations travel backward, changed by the copies of the input and the moves of
//! the output, until they reach the write that makes them true. One about a VGPR follows the lane graph, and one
//! about an SGPR the wave graph. One about an undefined word is dropped. Nothing here uses the allocator's analyses.

mod equations;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use wavesmith_isa::{Class, Operand, Program, Target};

use equations::{Equation, Equations, Place, Symbol};
use steps::Step;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in block {block}, {problem}")]
pub struct Fault {
    pub block: u32,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("the instructions do not match those of the input")]
    Mismatch,
    #[error("a register is out of range, misaligned, or shared with a source that it may not overlap")]
    BadRegister,
    #[error("an added instruction is neither a move nor a sound spill")]
    BadAddition,
    #[error("a vector move runs under a lane mask that no vector instruction of the input had")]
    WrongLanes,
    #[error("the value written here is not where instruction {inst} of block {block} of the output reads it")]
    Lost { block: u32, inst: u32 },
}

/// `added` tells of each instruction of the output whether it is a move or a spill.
pub fn check(input: &Program, output: &Program, added: &[bool], target: &Target) -> Result<(), Fault> {
    let steps = steps::pair_up(input, output, added, target)?;
    let graphs = Graphs::new(input);
    let mut seen = FxHashSet::default();
    // Going from the last block to the first, only loops cause a second visit.
    let mut pending: BTreeMap<u32, Vec<Equation>> = (0..).zip(&steps).map(|(block, _)| (block, Vec::new())).collect();
    let mut visited = vec![false; steps.len()];
    while let Some((block, at_end)) = pending.pop_last() {
        let is_first_visit = !std::mem::replace(&mut visited[block as usize], true);
        let fault = |problem| Fault { block, problem };
        let mut equations = Equations::default();
        at_end.into_iter().try_for_each(|equation| equations.add(equation)).map_err(fault)?;
        for step in steps[block as usize].iter().rev() {
            match step {
                Step::Read(equation) if is_first_visit => equations.add(*equation),
                Step::Read(_) => Ok(()),
                Step::Write(pairs) => equations.write(pairs),
                Step::Undefine(symbol) => {
                    equations.undefine(*symbol);
                    Ok(())
                }
                Step::Copy(pairs) => equations.copy(pairs),
                Step::Move(pairs) => equations.relocate(pairs),
            }
            .map_err(fault)?;
        }
        for equation in equations.into_remaining() {
            for predecessor in graphs.predecessors(block, &equation).map_err(fault)? {
                if seen.insert((predecessor, equation.symbol, equation.place)) {
                    pending.entry(predecessor).or_default().push(equation);
                }
            }
        }
    }
    Ok(())
}

struct Graphs {
    /// By class, then by block.
    predecessors: [Vec<Vec<u32>>; 2],
    /// By word.
    first_writers: Vec<u32>,
}

impl Graphs {
    fn new(input: &Program) -> Self {
        let mut predecessors = [(); 2].map(|()| vec![Vec::new(); input.blocks.len()]);
        let mut first_writers = vec![u32::MAX; input.temps.word_count()];
        for (index, block) in (0..).zip(&input.blocks) {
            for (class, successors) in [(Class::Sgpr, &block.wave_successors), (Class::Vgpr, &block.lane_successors)] {
                successors.iter().for_each(|&successor| predecessors[class as usize][successor as usize].push(index));
            }
            for result in block.insts.iter().flat_map(|inst| inst.defs) {
                if let Operand::Temp(temp) = result {
                    first_writers[temp.words()].iter_mut().for_each(|first| *first = index.min(*first));
                }
            }
        }
        Self { predecessors, first_writers }
    }

    /// The blocks at whose end an equation must hold, for it to hold at the start of `block`.
    fn predecessors(&self, block: u32, equation: &Equation) -> Result<impl Iterator<Item = u32>, Problem> {
        let (class, first) = match (equation.symbol, equation.place) {
            (Symbol::Word(word, class), _) => (class, self.first_writers[word as usize]),
            // Each block checks for itself that it leaves physical registers as the input does.
            (Symbol::Register(expected), Place::Register(found)) if expected == found => (Class::Sgpr, u32::MAX),
            (Symbol::Register(_), _) => return Err(equation.failure()),
            (Symbol::Constant(_), _) if block == 0 => return Err(equation.failure()),
            (Symbol::Constant(_), place) => (place.class(), 0),
        };
        let all = self.predecessors[class as usize][block as usize].iter().copied();
        Ok(all.filter(move |&predecessor| predecessor >= first && block >= first))
    }
}
