//! Puts registers in the place of temporaries, and moves in the place of copies.

use wavesmith_isa::{
    Class, Inputs, Inst, KernelInfo, Opcode, Operand, OperandType, Program, Props, Reg, Target, Temps,
};

#[derive(Debug, Default)]
pub struct Lowerer {
    insts: Vec<Inst>,
    added: Vec<bool>,
}

impl Lowerer {
    /// `added` tells of each instruction whether allocation added it, both before and after.
    pub fn lower(&mut self, program: &mut Program, target: &Target, registers: &[u16], added: &mut Vec<bool>) {
        count_inputs(&mut program.info);
        self.added.clear();
        let mut were_added = added.iter();
        for block in &mut program.blocks {
            for (inst, &was_added) in block.insts.iter_mut().zip(&mut were_added) {
                for operand in inst.defs.iter_mut().chain(&mut inst.srcs) {
                    if let Operand::Temp(temp) = *operand {
                        *operand = Reg { index: registers[temp.word as usize], size: temp.size }.into();
                    }
                }
                match (inst.opcode, inst.defs[0]) {
                    (Opcode::UNDEF, _) => continue,
                    (Opcode::COPY, to) if to == inst.srcs[0] => continue,
                    (Opcode::COPY, Operand::Reg(to)) => self.add_copy(to, inst.srcs[0], was_added),
                    _ => {
                        inst.fit_form(target);
                        self.push(*inst, was_added);
                    }
                }
                count_registers(inst, target, &mut program.info);
            }
            block.insts.clear();
            block.insts.append(&mut self.insts);
        }
        std::mem::swap(added, &mut self.added);
        program.temps = Temps::default();
    }

    #[inline]
    fn push(&mut self, inst: Inst, added: bool) {
        self.insts.push(inst);
        self.added.push(added);
    }

    fn add_copy(&mut self, to: Reg, from: Operand, was_added: bool) {
        if to.overlaps(Reg::EXEC) {
            let opcode = if to.size == 1 { Opcode::S_MOV_B32 } else { Opcode::S_MOV_B64 };
            return self.push(Inst::new(opcode, &[to.into()], &[from]), was_added);
        }
        let Operand::Reg(from) = from else { return self.add_move(to, from) };
        // The words go in the order that reads each before it is overwritten.
        let backward = to.index > from.index && to.overlaps(from);
        for step in 0..u16::from(to.size) {
            let offset = if backward { u16::from(to.size) - 1 - step } else { step };
            let [to, from] = [to, from].map(|reg| Reg { index: reg.index + offset, size: 1 });
            self.add_move(to, from.into());
        }
    }

    fn add_move(&mut self, to: Reg, from: Operand) {
        let opcode = if to.class() == Class::Vgpr { Opcode::V_MOV_B32 } else { Opcode::S_MOV_B32 };
        let inst = Inst::new(opcode, &[to.into()], &[from]);
        if let (Some(last), Some(true)) = (self.insts.last_mut(), self.added.last())
            && let Some(pair) = paired(last, &inst).or_else(|| paired(&inst, last))
        {
            *last = pair;
        } else {
            self.push(inst, true);
        }
    }
}

/// One move that does the work of two scalar moves into the halves of an aligned pair.
fn paired(low: &Inst, high: &Inst) -> Option<Inst> {
    if low.opcode != Opcode::S_MOV_B32 || high.opcode != Opcode::S_MOV_B32 {
        return None;
    }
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
    Some(Inst::new(Opcode::S_MOV_B64, &[to], &[from]))
}

/// The hardware writes the inputs whether or not the code reads them.
fn count_inputs(info: &mut KernelInfo) {
    let inputs = info.inputs;
    info.sgprs = u32::from(inputs.sgpr_count()) + u32::from(inputs.contains(Inputs::SCRATCH));
    info.vgprs =
        if inputs.contains(Inputs::LOCAL_ID_Z) { 3 } else { 1 + u32::from(inputs.contains(Inputs::LOCAL_ID_Y)) };
    info.uses_vcc = false;
}

#[inline]
fn count_registers(inst: &Inst, target: &Target, info: &mut KernelInfo) {
    info.uses_vcc |= inst.opcode.info().has(Props::READS_VCC);
    for operand in inst.defs.iter().chain(&inst.srcs) {
        if let Operand::Reg(reg) = *operand {
            let end = reg.indices().end as u32;
            if reg.class() == Class::Vgpr {
                info.vgprs = info.vgprs.max(end - u32::from(Reg::FIRST_VGPR));
            } else if end <= target.max_sgprs() {
                info.sgprs = info.sgprs.max(end);
            } else {
                info.uses_vcc |= reg.overlaps(Reg::VCC);
            }
        }
    }
}
