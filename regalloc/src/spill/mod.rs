//! Takes words of one class out of registers until the pressure meets an aim.
//!
//! The unit is a home word with all that was coalesced into it, so copies among those vanish. It is stored after
//! its writes and loaded before its reads, and between accesses in a block it stays in a register if there is room.

mod choose;
mod rewrite;
mod storage;

use wavesmith_isa::{Class, Inputs, Inst, Opcode, Operand, Program, Target};

use crate::Error;
use crate::ranges::Ranges;

/// The live ranges of a program, after coalescing.
#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    pub ranges: &'a Ranges,
    pub homes: &'a [u32],
}

impl Analysis<'_> {
    /// The homes of the words of an operand, if it is a temporary of this class.
    fn homes_of(&self, operand: Operand, class: Class) -> &[u32] {
        match operand {
            Operand::Temp(temp) if temp.class == class => &self.homes[temp.words()],
            _ => &[],
        }
    }

    fn is_identity(&self, inst: &Inst) -> bool {
        matches!((inst.opcode, inst.defs[0], inst.srcs[0]), (Opcode::COPY, Operand::Temp(to), Operand::Temp(from))
            if self.homes.get(to.word as usize) == self.homes.get(from.word as usize))
    }
}

/// `added` tells of each instruction whether allocation added it, both before and after.
pub fn spill(
    program: &mut Program,
    target: &Target,
    analysis: Analysis,
    class: Class,
    aim: u32,
    added: &mut Vec<bool>,
) -> Result<(), Error> {
    let choice = choose::choose(program, analysis, class, aim);
    let storage = storage::Storage::lay_out(program, target, analysis.ranges, class, &choice.victims)?;
    rewrite::rewrite(program, analysis, class, &storage, choice.room, added);
    Ok(())
}

/// Moves the instructions that finish the scratch descriptor to the very start, ahead of any spill.
pub fn hoist_scratch_setup(program: &mut Program) {
    let is_setup = |inst: &Inst| {
        matches!(inst.defs[0], Operand::Reg(reg) if reg.overlaps(Inputs::SCRATCH_DESCRIPTOR))
            && !inst.srcs.iter().any(|source| matches!(source, Operand::Temp(_)))
    };
    if let Some(entry) = program.blocks.first_mut().filter(|_| program.info.inputs.contains(Inputs::SCRATCH)) {
        let mut hoisted = 0;
        for index in 0..entry.insts.len() {
            if is_setup(&entry.insts[index]) {
                entry.insts[hoisted..=index].rotate_right(1);
                hoisted += 1;
            }
        }
    }
}
