//! Puts registers in the place of temporaries, and moves in the place of copies.

use wavesmith_isa::{
    Class, Features, Inst, KernelInfo, Opcode, Operand, OperandType, Program, Props, Reg, Target, Temps, edit,
};

use crate::contents::Contents;

/// A block's instructions, with the new ones taking the places of those that have been read.
#[derive(Debug, Default)]
struct Code {
    insts: Vec<Inst>,
    read: usize,
    written: usize,
    /// The new instructions that found no such place, each with the position that it goes before.
    overflow: Vec<(usize, Inst)>,
}

impl Code {
    #[inline]
    fn next(&mut self) -> Option<Inst> {
        self.insts.get(self.read).copied().inspect(|_| self.read += 1)
    }

    #[inline]
    fn push(&mut self, inst: Inst) {
        if self.written < self.read {
            self.insts[self.written] = inst;
            self.written += 1;
        } else {
            self.overflow.push((self.written, inst));
        }
    }

    fn last_mut(&mut self) -> Option<&mut Inst> {
        match self.overflow.last_mut() {
            Some((position, inst)) if *position == self.written => Some(inst),
            _ => self.insts[..self.written].last_mut(),
        }
    }

    fn finish(&mut self) -> Vec<Inst> {
        self.insts.truncate(self.written);
        edit::insert_all(&mut self.insts, &self.overflow);
        self.overflow.clear();
        (self.read, self.written) = (0, 0);
        std::mem::take(&mut self.insts)
    }
}

#[derive(Debug, Default)]
pub struct Lowerer {
    code: Code,
    added: Vec<bool>,
    contents: Contents,
    /// Whether one instruction moves two VGPRs.
    moves_pairs: bool,
}

impl Lowerer {
    /// `added` tells of each instruction whether allocation added it, both before and after.
    pub fn lower(&mut self, program: &mut Program, target: &Target, registers: &[u16], added: &mut Vec<bool>) {
        let info = &mut program.info;
        (info.sgprs, info.vgprs) = info.inputs.filled_registers(target);
        (info.agprs, info.uses_vcc) = (0, false);
        self.moves_pairs = target.has(Features::CDNA3);
        self.added.clear();
        self.contents.reset(&program.blocks);
        let mut were_added = added.iter();
        for (index, block) in program.blocks.iter_mut().enumerate() {
            self.contents.enter_block(index);
            self.code.insts = std::mem::take(&mut block.insts);
            while let Some(inst) = &mut self.code.next()
                && let Some(&was_added) = were_added.next()
            {
                if inst.opcode != Opcode::UNDEF {
                    inst.defs.iter_mut().for_each(|result| replace(result, registers, target, &mut program.info));
                    inst.srcs.iter_mut().for_each(|source| replace(source, registers, target, &mut program.info));
                    program.info.uses_vcc |= inst.opcode.info().has(Props::READS_VCC);
                    self.add_inst(inst, was_added, target);
                }
            }
            block.insts = self.code.finish();
        }
        std::mem::swap(added, &mut self.added);
        program.temps = Temps::default();
    }

    #[inline]
    fn add_inst(&mut self, inst: &mut Inst, was_added: bool, target: &Target) {
        match (inst.opcode, inst.defs[0]) {
            (Opcode::COPY, Operand::Reg(to)) if to.overlaps(Reg::EXEC) => {
                inst.opcode = if to.size == 1 { Opcode::S_MOV_B32 } else { Opcode::S_MOV_B64 };
            }
            (Opcode::COPY, Operand::Reg(to)) => return self.add_copy(to, inst.srcs[0], was_added),
            (Opcode::CALL, _) => self.contents.forget(),
            _ => inst.fit_form(target),
        }
        for result in inst.defs {
            if let Operand::Reg(reg) = result {
                self.contents.write(reg);
            }
        }
        if inst.opcode.info().has(Props::WRITES_EXEC) {
            self.contents.write(Reg::EXEC);
        }
        self.push(*inst, was_added);
    }

    #[inline]
    fn push(&mut self, inst: Inst, added: bool) {
        self.code.push(inst);
        self.added.push(added);
    }

    fn add_copy(&mut self, to: Reg, from: Operand, was_added: bool) {
        let Operand::Reg(from) = from else { return self.add_move(to, from, was_added) };
        if to == from {
            return;
        }
        // The words go in the order that reads each before it is overwritten.
        let backward = to.index > from.index && to.overlaps(from);
        for step in 0..u16::from(to.size) {
            let offset = if backward { u16::from(to.size) - 1 - step } else { step };
            let [to, from] = [to, from].map(|reg| Reg { index: reg.index + offset, size: 1 });
            self.add_move(to, from.into(), was_added);
        }
    }

    fn add_move(&mut self, to: Reg, from: Operand, was_added: bool) {
        // A spill's own moves all stay, so that each spill can be understood by itself.
        if !self.contents.copy(to, from) && !was_added {
            return;
        }
        let opcode = if to.class() == Class::Vgpr { Opcode::V_MOV_B32 } else { Opcode::S_MOV_B32 };
        let inst = Inst::new(opcode, &[to.into()], &[from]);
        if let (Some(last), Some(true)) = (self.code.last_mut(), self.added.last())
            && (opcode == Opcode::S_MOV_B32 || self.moves_pairs)
            && let Some(pair) = paired(last, &inst).or_else(|| paired(&inst, last))
        {
            *last = pair;
        } else {
            self.push(inst, true);
        }
    }
}

/// One move that does the work of two moves into the halves of an aligned pair.
fn paired(low: &Inst, high: &Inst) -> Option<Inst> {
    let opcode = match (low.opcode, high.opcode) {
        (Opcode::S_MOV_B32, Opcode::S_MOV_B32) => Opcode::S_MOV_B64,
        (Opcode::V_MOV_B32, Opcode::V_MOV_B32) => Opcode::V_MOV_B64,
        _ => return None,
    };
    let pair = |low, high| match (low, high) {
        (Operand::Reg(Reg { index, .. }), Operand::Reg(high)) if index % 2 == 0 && high.index == index + 1 => {
            Some(Operand::Reg(Reg { index, size: 2 }))
        }
        _ => None,
    };
    let constant = || {
        let [low, high] = [low, high].map(|inst| inst.srcs[0].constant_bits(OperandType::I32));
        Operand::constant(low? | high? << 32, OperandType::I64)
    };
    let to = pair(low.defs[0], high.defs[0])?;
    let from = pair(low.srcs[0], high.srcs[0]).or_else(constant)?;
    Some(Inst::new(opcode, &[to], &[from]))
}

/// Puts in the registers of a temporary, and counts those in use.
#[inline(always)]
fn replace(operand: &mut Operand, registers: &[u16], target: &Target, info: &mut KernelInfo) {
    let reg = match *operand {
        Operand::Temp(temp) => Reg { index: registers[temp.word as usize], size: temp.size },
        Operand::Reg(reg) => reg,
        _ => return,
    };
    *operand = reg.into();
    let end = reg.indices().end as u32;
    if reg.index >= Reg::FIRST_AGPR {
        info.agprs = info.agprs.max(end - u32::from(Reg::FIRST_AGPR));
    } else if reg.class() == Class::Vgpr {
        info.vgprs = info.vgprs.max(end - u32::from(Reg::FIRST_VGPR));
    } else if end <= target.max_sgprs() {
        info.sgprs = info.sgprs.max(end);
    } else {
        info.uses_vcc |= reg.overlaps(Reg::VCC);
    }
}
