//! Takes words out of registers until the pressure meets an aim.
//!
//! The unit is a home word with all that was coalesced into it, so copies among those vanish. It is stored after
//! its writes and loaded before its reads, and between accesses in a block it stays in a register if there is room.

mod choose;
mod rewrite;
mod storage;

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Class, Inputs, Inst, Opcode, Operand, Program, Target};

use crate::Error;
use crate::ranges::Ranges;
use choose::Candidates;
use storage::Storage;

/// The live ranges of a program, after coalescing.
#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    pub liveness: &'a Liveness,
    pub ranges: &'a Ranges,
    pub homes: &'a [u32],
}

impl Analysis<'_> {
    /// The homes of the words of an operand, if it is a temporary of the analysed program.
    fn homes_of(&self, operand: Operand) -> &[u32] {
        match operand {
            Operand::Temp(temp) => self.homes.get(temp.words()).unwrap_or_default(),
            _ => &[],
        }
    }

    fn is_identity(&self, inst: &Inst) -> bool {
        matches!((inst.opcode, inst.defs[0], inst.srcs[0]), (Opcode::COPY, Operand::Temp(to), Operand::Temp(from))
            if self.homes.get(to.word as usize) == self.homes.get(from.word as usize))
    }
}

/// Makes spilled versions of one program.
pub struct Spiller<'a> {
    original: &'a Program,
    target: &'a Target,
    analysis: Analysis<'a>,
    /// By class.
    candidates: [Candidates; 2],
}

impl<'a> Spiller<'a> {
    pub fn new(original: &'a Program, target: &'a Target, analysis: Analysis<'a>) -> Self {
        Self { original, target, analysis, candidates: Candidates::find(original, analysis) }
    }

    /// Spills each class that has an aim. Sets `added` to tell of each instruction whether it is new.
    pub fn spill(&self, aims: [Option<u32>; 2], added: &mut Vec<bool>) -> Result<Program, Error> {
        let mut program =
            Program { blocks: Vec::new(), temps: self.original.temps.clone(), info: self.original.info.clone() };
        let mut storage = Storage::new(self.target, self.analysis.homes.len());
        // SGPRs go first, because they spill into VGPRs.
        let [sgpr_room, vgpr_room] = [Class::Sgpr, Class::Vgpr].map(|class| {
            let aim = aims[class as usize].map_or(i32::MAX, |aim| aim as i32 - storage.vgpr_count() as i32);
            let choice = self.candidates[class as usize].choose(aim);
            storage.lay_out(&mut program, self.analysis.ranges, class, &choice.victims).map(|()| choice.room)
        });
        let rooms = [sgpr_room?, vgpr_room?];
        program.blocks =
            rewrite::rewrite(&self.original.blocks, &mut program.temps, self.analysis, &storage, rooms, added);
        Ok(program)
    }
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
