//! Removes the instructions whose results nothing reads.

use wavesmith_isa::{Format, Inst, Memory, Operand, Program, Props, Reg};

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
    pub fn remove(&mut self, program: &mut Program) {
        self.reads.clear();
        self.reads.resize(program.temps.word_count(), 0);
        for inst in program.blocks.iter().flat_map(|block| &block.insts) {
            self.count(inst, 1);
        }
        for block in program.blocks.iter_mut().rev() {
            let (mut live, mut first_kept) = (LiveFlags::default(), block.insts.len());
            for index in (0..block.insts.len()).rev() {
                let inst = &block.insts[index];
                if self.is_needed(inst, &live) {
                    live.step_back(inst);
                    first_kept -= 1;
                    block.insts.copy_within(index..=index, first_kept);
                } else {
                    self.count(inst, -1);
                }
            }
            block.insts.drain(..first_kept);
        }
    }

    pub fn is_read(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Temp(temp) if self.reads[temp.words()].iter().any(|&count| count > 0))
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
            Operand::Reg(reg) => reg != Reg::VCC || live.vcc,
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
        let (info, vcc) = (inst.opcode.info(), Operand::Reg(Reg::VCC));
        self.scc = info.has(Props::READS_SCC) || (self.scc && !info.has(Props::WRITES_SCC));
        self.vcc = info.has(Props::READS_VCC) || inst.srcs[2] == vcc || (self.vcc && inst.defs[1] != vcc);
    }
}
