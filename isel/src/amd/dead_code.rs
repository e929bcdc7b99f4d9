//! Removes the instructions whose results nothing reads, and the extractions that their readers can do.

use wavesmith_isa::{Format, Inst, Memory, Operand, Program, Props, Reg, Target};

use crate::amd::subwords::Subword;

#[derive(Debug, Default)]
pub(crate) struct DeadCode {
    reads: Vec<u32>,
}

/// The two registers that carry a value from one instruction to a later one without a temporary.
#[derive(Default)]
struct LiveFlags {
    scc: bool,
    vcc: bool,
}

impl DeadCode {
    pub fn remove(&mut self, program: &mut Program, target: &Target) {
        self.reads.clear();
        self.reads.resize(program.temps.word_count(), 0);
        for inst in program.blocks.iter().flat_map(|block| &block.insts) {
            self.count(inst, 1);
        }
        for block in program.blocks.iter_mut().rev() {
            let (mut live, mut first_kept) = (LiveFlags::default(), block.insts.len());
            for index in (0..block.insts.len()).rev() {
                let (earlier, kept) = block.insts.split_at_mut(first_kept);
                let inst = &earlier[index];
                if !self.is_needed(inst, &live) {
                    self.count(inst, -1);
                } else if !self.fold_extraction(inst, kept, target) {
                    live.step_back(inst);
                    first_kept -= 1;
                    block.insts.copy_within(index..=index, first_kept);
                }
            }
            block.insts.drain(..first_kept);
        }
    }

    pub fn is_read(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Temp(temp) if self.reads[temp.words()].iter().any(|&count| count > 0))
    }

    #[inline]
    fn fold_extraction(&mut self, inst: &Inst, later: &mut [Inst], target: &Target) -> bool {
        let (Some(subword), Operand::Temp(result)) = (Subword::extracted_by(inst), inst.defs[0]) else { return false };
        let count = self.reads[result.word as usize];
        let is_folded = subword.fold_into_readers(count as usize, later, target);
        if is_folded {
            self.count(inst, count as i32 - 1);
        }
        is_folded
    }

    fn count(&mut self, inst: &Inst, change: i32) {
        for source in &inst.srcs {
            if let Operand::Temp(temp) = source {
                self.reads[temp.words()].iter_mut().for_each(|count| *count = count.wrapping_add_signed(change));
            }
        }
    }

    fn is_needed(&self, inst: &Inst, live: &LiveFlags) -> bool {
        let info = inst.opcode.info();
        let def_is_needed = |&def: &Operand| match def {
            Operand::Reg(reg) if reg.index == Reg::VCC.index => live.vcc,
            Operand::Reg(reg) => reg.index != Reg::NULL.index,
            _ => self.is_read(def),
        };
        inst.defs.iter().any(def_is_needed)
            || (live.scc && info.has(Props::WRITES_SCC))
            || info.has(Props::STORE | Props::ATOMIC | Props::SIDE_EFFECT | Props::WRITES_EXEC)
            || info.format == Format::Sopp
            || inst.memory.contains(Memory::ORDERED)
    }
}

impl LiveFlags {
    fn step_back(&mut self, inst: &Inst) {
        let (info, is_vcc) =
            (inst.opcode.info(), |operand| matches!(operand, Operand::Reg(reg) if reg.index == Reg::VCC.index));
        self.scc = info.has(Props::READS_SCC) || (self.scc && !info.has(Props::WRITES_SCC));
        self.vcc = info.has(Props::READS_VCC) || is_vcc(inst.srcs[2]) || (self.vcc && !is_vcc(inst.defs[1]));
    }
}
