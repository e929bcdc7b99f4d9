//! GCN and CDNA: wait states between instructions.

use wavesmith_isa::{Block, Class, Features, Form, Format, Inst, Opcode, Operand, Program, Props, Reg, Target};

use super::cdna;
use super::replay::Clause;
use crate::{register, writes_memory};

#[derive(Debug, Default)]
pub struct WaitStates {
    /// Each edge of the wave's graph as `(to, from)`, sorted.
    edges: Vec<(u32, u32)>,
    /// Places to look back from: a block, how many of its instructions have run, and the wait states since then.
    paths: Vec<(usize, usize, u32)>,
    padded: Vec<Inst>,
}

impl WaitStates {
    pub fn run(&mut self, program: &mut Program, target: &Target) {
        self.edges.clear();
        for (from, block) in (0..).zip(&program.blocks) {
            self.edges.extend(block.wave_successors.iter().map(|&to| (to, from)));
        }
        self.edges.sort_unstable();
        let mut clause = Clause::default();
        for index in 0..program.blocks.len() {
            self.pad_block(&mut program.blocks, index, &mut clause, target);
        }
    }

    /// Most blocks need nothing, so the copy starts only at the first `s_nop`.
    fn pad_block(&mut self, blocks: &mut [Block], index: usize, clause: &mut Clause, target: &Target) {
        let mut padded = std::mem::take(&mut self.padded);
        padded.clear();
        let insts = &blocks[index].insts;
        let may_replay = target.may_replay();
        // What came before the block is unknown.
        let mut since_scalar_result = 0;
        let is_cdna = target.has(Features::AGPRS);
        let mut cdna_reach = cdna::LONGEST;
        for (position, inst) in insts.iter().enumerate() {
            let before = if padded.is_empty() { &insts[..position] } else { &padded[..] };
            let mut reach = reach(inst, before.last(), since_scalar_result);
            if is_cdna {
                reach = reach.max(cdna::reach(inst, cdna_reach));
                cdna_reach = cdna_reach.saturating_sub(1).max(cdna::shadow(inst, target));
            }
            let mut missing = if reach == 0 { 0 } else { self.missing(blocks, index, before, inst, reach, target) };
            since_scalar_result = if is_vector_with_scalar_result(inst) { 0 } else { since_scalar_result + 1 };
            if may_replay && clause.add(inst, missing > 0) {
                missing = 1;
            }
            if missing > 0 {
                if padded.is_empty() {
                    padded.extend_from_slice(&insts[..position]);
                }
                padded.push(Inst::new(Opcode::S_NOP, &[], &[]).with_imm(missing as i32 - 1));
            }
            if !padded.is_empty() {
                padded.push(*inst);
            }
        }
        if !padded.is_empty() {
            std::mem::swap(&mut blocks[index].insts, &mut padded);
        }
        self.padded = padded;
    }

    /// The wait states that `inst` lacks on its worst path. Later blocks count without their padding, which is safe.
    fn missing(
        &mut self,
        blocks: &[Block],
        index: usize,
        before: &[Inst],
        inst: &Inst,
        reach: u32,
        target: &Target,
    ) -> u32 {
        let mut missing = 0;
        let (mut block, mut insts, mut passed) = (index, before, 0);
        loop {
            for earlier in insts.iter().rev() {
                let on_cdna = if target.has(Features::AGPRS) { cdna::wait_states(earlier, inst, target) } else { 0 };
                missing = missing.max(wait_states(earlier, inst).max(on_cdna).saturating_sub(passed));
                passed += if earlier.opcode == Opcode::S_NOP { (earlier.imm as u32 & 7) + 1 } else { 1 };
                if passed >= reach {
                    break;
                }
            }
            if passed < reach {
                self.add_predecessors(blocks, block, passed);
            }
            let Some((from, length, since)) = self.paths.pop() else { return missing };
            (block, insts, passed) = (from, &blocks[from].insts[..length], since);
        }
    }

    fn add_predecessors(&mut self, blocks: &[Block], block: usize, passed: u32) {
        let first = self.edges.partition_point(|&(to, _)| (to as usize) < block);
        for &(to, from) in self.edges[first..].iter().take_while(|&&(to, _)| to as usize == block) {
            let insts = &blocks[from as usize].insts;
            // A taken branch skips the one after it.
            let closing = insts.iter().rev().take_while(|inst| inst.opcode.info().has(Props::BRANCH));
            let skipped = closing.enumerate().filter(|(_, inst)| inst.srcs[0] == Operand::Block(to)).last();
            if from + 1 == to || !insts.is_empty() {
                self.paths.push((from as usize, insts.len() - skipped.map_or(0, |(count, _)| count), passed));
            }
        }
    }
}

/// A quick upper bound on [`wait_states`] before `inst`. `since_scalar_result` instructions or more have followed
/// the last vector instruction that wrote a scalar register.
#[inline]
fn reach(inst: &Inst, previous: Option<&Inst>, since_scalar_result: u32) -> u32 {
    let info = inst.opcode.info();
    if info.format.is_valu() {
        if info.has(Props::READS_VCC | Props::IGNORES_EXEC) || matches!(inst.form, Form::Dpp(_)) {
            return 5;
        }
        u32::from(previous.is_none_or(|previous| previous.srcs[1].size() > 2))
    } else if info.format.is_vmem() {
        if since_scalar_result < 5 { 5 } else { 0 }
    } else if info.has(Props::SIDE_EFFECT | Props::READS_M0) && info.format != Format::Sopp {
        2
    } else {
        0
    }
}

#[inline]
pub fn is_vector_with_scalar_result(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    let is_scalar = |result: &Operand| register(result).is_some_and(|reg| reg.class() == Class::Sgpr);
    info.format.is_valu() && (inst.defs.iter().any(is_scalar) || info.has(Props::WRITES_EXEC))
}

/// The wait states that must lie between two instructions.
fn wait_states(earlier: &Inst, later: &Inst) -> u32 {
    let (first, second) = (earlier.opcode.info(), later.opcode.info());
    if !first.format.is_valu() && second.format.is_vmem() {
        return 0;
    }
    let written = || earlier.defs.iter().filter_map(register).chain(first.has(Props::WRITES_EXEC).then_some(Reg::EXEC));
    let writes = |reg: Reg| written().any(|written| written.overlaps(reg));
    let writes_source = |class: Class| {
        let sources = || later.reads().filter_map(|source| register(&source));
        written().any(|reg| reg.class() == class && sources().any(|source| source.overlaps(reg)))
    };
    let is_dpp = matches!(later.form, Form::Dpp(_));
    if first.format.is_valu() {
        let reads_vector_memory_operand = second.format.is_vmem() && writes_source(Class::Sgpr);
        if reads_vector_memory_operand || (is_dpp || second.format.is_vmem()) && writes(Reg::EXEC) {
            return 5;
        }
        let selects_lane = matches!(later.opcode, Opcode::V_READLANE_B32 | Opcode::V_WRITELANE_B32);
        let reads_vcc = second.format.is_valu() && second.has(Props::READS_VCC);
        if selects_lane && register(&later.srcs[1]).is_some_and(writes) || reads_vcc && writes(Reg::VCC) {
            return 4;
        }
    }
    if is_dpp && writes_source(Class::Vgpr) {
        return 2;
    }
    let overwrites = |data: Reg| later.defs.iter().filter_map(register).any(|result| result.overlaps(data));
    let overwrites_data = second.format.is_valu() && wide_store_data(earlier).is_some_and(overwrites);
    u32::from(overwrites_data || second.has(Props::READS_M0) && first.format.is_salu() && writes(Reg::M0))
}

/// The data of a store that reads it too late to be safe from the next instruction.
pub fn wide_store_data(inst: &Inst) -> Option<Reg> {
    let has_offset_register = register(&inst.srcs[3]).is_some();
    let reads_late = inst.opcode.info().format.is_vmem() && writes_memory(inst) && !has_offset_register;
    register(&inst.srcs[1]).filter(|data| reads_late && data.size > 2)
}
