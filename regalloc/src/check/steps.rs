//! Lines the output up with the input, and reduces both to their effects on words.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use wavesmith_isa::{
    Class, Features, Form, Inputs, Inst, Modifiers, Opcode, Operand, OperandType, Program, Reg, Target,
};

use super::equations::{Equation, Place, Symbol};
use super::{Fault, Problem};
use crate::register_limit;

/// In the order of the code.
pub enum Step {
    Read(Equation),
    Write(SmallVec<[(Symbol, Place); 2]>),
    Undefine(Symbol),
    Copy(SmallVec<[(Symbol, Symbol); 2]>),
    Move(SmallVec<[(Place, Place); 2]>),
}

struct Pairing<'a> {
    input: &'a Program,
    output: &'a Program,
    target: &'a Target,
    /// The VGPRs that spills use lane by lane. Nothing else may name them.
    lane_vgprs: FxHashSet<u16>,
    steps: Vec<Step>,
    reader: (u32, u32),
    /// Since the input last changed EXEC: whether it had a VGPR operand, and whether the output added a vector move.
    uses_lanes: bool,
    moves_lanes: bool,
    has_spilled: bool,
}

/// The steps of each block.
pub fn pair_up(input: &Program, output: &Program, added: &[bool], target: &Target) -> Result<Vec<Vec<Step>>, Fault> {
    let insts = || output.blocks.iter().flat_map(|block| &block.insts);
    if input.blocks.len() != output.blocks.len() || insts().count() != added.len() {
        return Err(Fault { block: 0, problem: Problem::Mismatch });
    }
    let lane_vgpr = |(inst, &added): (&Inst, _)| match (added, inst.opcode, inst.defs[0], inst.srcs[0]) {
        (true, Opcode::V_WRITELANE_B32, Operand::Reg(vgpr), _) => Some(vgpr.index),
        _ => None,
    };
    let mut pairing = Pairing {
        input,
        output,
        target,
        lane_vgprs: insts().zip(added).filter_map(lane_vgpr).collect(),
        steps: Vec::new(),
        reader: (0, 0),
        uses_lanes: false,
        moves_lanes: false,
        has_spilled: false,
    };
    let (mut blocks, mut rest) = (Vec::new(), added);
    for (block, (before, after)) in (0..).zip(input.blocks.iter().zip(&output.blocks)) {
        let (added, later) = rest.split_at(after.insts.len());
        rest = later;
        pairing.reader = (block, 0);
        pairing.pair_block(&before.insts, &after.insts, added).map_err(|problem| Fault { block, problem })?;
        blocks.push(std::mem::take(&mut pairing.steps));
    }
    Ok(blocks)
}

fn require(holds: bool, problem: Problem) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(problem) }
}

fn all_writes(inst: &Inst) -> impl Iterator<Item = Operand> {
    inst.writes().chain(inst.implied_writes().map(Operand::Reg))
}

fn writes_to(inst: &Inst, reg: Reg) -> bool {
    all_writes(inst).any(|result| matches!(result, Operand::Reg(result) if result.overlaps(reg)))
}

/// The words of a constant operand.
fn constant_words(operand: Operand, size: u8) -> impl Iterator<Item = u32> {
    let bits = operand.constant_bits(if size == 2 { OperandType::I64 } else { OperandType::I32 });
    bits.into_iter().flat_map(|bits| [bits as u32, (bits >> 32) as u32]).take(size.into())
}

fn symbols(operand: Operand, size: u8) -> SmallVec<[Symbol; 4]> {
    match operand {
        Operand::Temp(temp) => temp.words().map(|word| Symbol::Word(word as u32, temp.class)).collect(),
        Operand::Reg(reg) => reg.indices().map(|index| Symbol::Register(index as u16)).collect(),
        _ => constant_words(operand, size).map(Symbol::Constant).collect(),
    }
}

fn places(operand: Operand, size: u8) -> SmallVec<[Place; 4]> {
    match operand {
        Operand::Reg(reg) => reg.indices().map(|index| Place::Register(index as u16)).collect(),
        _ => constant_words(operand, size).map(Place::Constant).collect(),
    }
}

impl Pairing<'_> {
    fn pair_block(&mut self, before: &[Inst], after: &[Inst], added: &[bool]) -> Result<(), Problem> {
        // A copy to EXEC changes what later copies mean, so it counts as a real instruction.
        let is_pseudo =
            |inst: &&Inst| matches!(inst.opcode, Opcode::COPY | Opcode::UNDEF) && !writes_to(inst, Reg::EXEC);
        let mut before = before.iter().peekable();
        for (index, (inst, &is_added)) in after.iter().zip(added).enumerate() {
            self.reader.1 = index as u32;
            self.check_registers(inst, is_added)?;
            if is_added {
                self.add_move(inst, &after[..index])?;
            } else {
                while let Some(pseudo) = before.next_if(is_pseudo) {
                    self.add_pseudo(pseudo);
                }
                self.add_pair(before.next().ok_or(Problem::Mismatch)?, inst)?;
            }
        }
        while let Some(pseudo) = before.next_if(is_pseudo) {
            self.add_pseudo(pseudo);
        }
        require(before.next().is_none(), Problem::Mismatch)?;
        self.read_unmoved(Reg::EXEC);
        if self.input.info.inputs.contains(Inputs::SCRATCH) {
            self.read_unmoved(Inputs::SCRATCH_DESCRIPTOR);
        }
        self.end_lane_mask()
    }

    fn check_registers(&self, inst: &Inst, is_added: bool) -> Result<(), Problem> {
        let info = &self.output.info;
        let is_spill = is_added && !matches!(inst.opcode, Opcode::V_MOV_B32 | Opcode::V_MOV_B64);
        let is_sound = |operand: &Operand| match *operand {
            Operand::Temp(_) => false,
            Operand::Reg(reg) if reg.index >= Reg::FIRST_AGPR => {
                is_added && u32::from(reg.index - Reg::FIRST_AGPR) < info.agprs
            }
            Operand::Reg(reg) if reg.index == Reg::NULL.index => true,
            Operand::Reg(reg) if reg.class() == Class::Vgpr => {
                reg.indices().end <= usize::from(Reg::FIRST_VGPR) + info.vgprs as usize
                    && (reg.size == 1 || reg.index % 2 == 0 || !self.target.has(Features::CDNA2))
                    && (is_spill || reg.indices().all(|index| !self.lane_vgprs.contains(&(index as u16))))
            }
            Operand::Reg(reg) if reg.overlaps(Reg::VCC) => info.uses_vcc,
            Operand::Reg(reg) => {
                let is_counted = reg.indices().end <= info.sgprs as usize || reg.index > Reg::VCC.index;
                is_counted && reg.index % u16::from(reg.size).next_power_of_two().min(4) == 0
            }
            _ => true,
        };
        let overlaps_result = |source: &Operand| matches!((source, inst.defs[0]), (Operand::Reg(source), Operand::Reg(result)) if source.overlaps(result));
        let clobbers = self.target.clobbers_early(inst.opcode) && inst.srcs.iter().any(overlaps_result);
        let fits = info.vgprs <= register_limit(Class::Vgpr, self.input, self.target)
            && info.sgprs <= register_limit(Class::Sgpr, self.input, self.target);
        require(fits && !clobbers && inst.defs.iter().chain(&inst.srcs).all(is_sound), Problem::BadRegister)
    }

    fn add_pseudo(&mut self, inst: &Inst) {
        let size = inst.defs[0].size();
        self.uses_lanes |= inst.defs[0].class() == Some(Class::Vgpr);
        let results = symbols(inst.defs[0], size).into_iter();
        if inst.opcode == Opcode::UNDEF {
            self.steps.extend(results.map(Step::Undefine));
        } else {
            self.steps.push(Step::Copy(results.zip(symbols(inst.srcs[0], size)).collect()));
        }
    }

    fn add_pair(&mut self, before: &Inst, after: &Inst) -> Result<(), Problem> {
        let before = &matched(before, after, self.target).ok_or(Problem::Mismatch)?;
        let words = |(before, after): (Operand, Operand)| symbols(before, 0).into_iter().zip(places(after, 0));
        for (symbol, place) in before.reads().zip(after.reads()).flat_map(words) {
            self.steps.push(Step::Read(Equation { symbol, place, reader: self.reader }));
        }
        before.implied_reads().for_each(|reg| self.read_unmoved(reg));
        if before.opcode == Opcode::CALL {
            let lost = crate::frames::clobbers(self.input, self.target).map(Operand::Reg);
            self.steps.push(Step::Write(lost.flat_map(|reg| words((reg, reg))).collect()));
        }
        self.steps.push(Step::Write(all_writes(before).zip(all_writes(after)).flat_map(words).collect()));
        self.uses_lanes |= before.reads().chain(before.writes()).any(|operand| operand.class() == Some(Class::Vgpr));
        require(!(self.has_spilled && writes_to(after, Inputs::SCRATCH_DESCRIPTOR)), Problem::BadAddition)?;
        if writes_to(before, Reg::EXEC) { self.end_lane_mask() } else { Ok(()) }
    }

    fn end_lane_mask(&mut self) -> Result<(), Problem> {
        let (uses, moves) = (std::mem::take(&mut self.uses_lanes), std::mem::take(&mut self.moves_lanes));
        require(uses || !moves, Problem::WrongLanes)
    }

    fn read(&mut self, symbol: Symbol, index: usize) {
        self.steps.push(Step::Read(Equation { symbol, place: Place::Register(index as u16), reader: self.reader }));
    }

    fn read_unmoved(&mut self, reg: Reg) {
        reg.indices().for_each(|index| self.read(Symbol::Register(index as u16), index));
    }

    fn add_move(&mut self, inst: &Inst, earlier: &[Inst]) -> Result<(), Problem> {
        require(inst.form == Form::Plain && inst.modifiers == Modifiers::default(), Problem::BadAddition)?;
        let lane = |vgpr: Reg| {
            let lane = inst.srcs[1].constant_bits(OperandType::I32).filter(|&lane| lane < self.target.wave_size.into());
            lane.map(|lane| Place::Lane { vgpr: vgpr.index, lane: lane as u32 }).ok_or(Problem::BadAddition)
        };
        let pairs = match (inst.opcode, inst.defs[0], inst.srcs[0]) {
            (
                Opcode::S_MOV_B32
                | Opcode::S_MOV_B64
                | Opcode::V_MOV_B32
                | Opcode::V_MOV_B64
                | Opcode::V_ACCVGPR_READ_B32
                | Opcode::V_ACCVGPR_WRITE_B32,
                Operand::Reg(to),
                from,
            ) => {
                if to.class() == Class::Vgpr {
                    self.moves_lanes = true;
                    self.read_unmoved(Reg::EXEC);
                }
                places(to.into(), 0).into_iter().zip(places(from, to.size)).collect()
            }
            (Opcode::V_WRITELANE_B32, Operand::Reg(vgpr), from) => {
                [lane(vgpr)?].into_iter().zip(places(from, 1)).collect()
            }
            (Opcode::V_READLANE_B32, Operand::Reg(to), Operand::Reg(vgpr)) => {
                smallvec![(Place::Register(to.index), lane(vgpr)?)]
            }
            (Opcode::BUFFER_LOAD_DWORD | Opcode::SCRATCH_LOAD_DWORD, Operand::Reg(data), Operand::None) => {
                smallvec![self.add_access(inst, data, earlier)?]
            }
            (Opcode::BUFFER_STORE_DWORD | Opcode::SCRATCH_STORE_DWORD, Operand::None, Operand::None) => {
                let Operand::Reg(data) = inst.srcs[1] else { return Err(Problem::BadAddition) };
                let (register, memory) = self.add_access(inst, data, earlier)?;
                smallvec![(memory, register)]
            }
            _ => return Err(Problem::BadAddition),
        };
        self.steps.push(Step::Move(pairs));
        Ok(())
    }

    /// Adds what a spill to memory needs of EXEC. Returns the place in a register and the place in memory.
    fn add_access(&mut self, inst: &Inst, data: Reg, earlier: &[Inst]) -> Result<(Place, Place), Problem> {
        let is_buffer = !self.target.has(Features::ARCHITECTED_SCRATCH);
        let far = match (inst.srcs[if is_buffer { 3 } else { 2 }], earlier.last()) {
            (far @ Operand::Reg(_), Some(last)) if last.opcode == Opcode::S_MOV_B32 && last.defs[0] == far => {
                last.srcs[0]
            }
            (Operand::None, _) => Operand::ZERO,
            (far, _) => far,
        };
        let far = far.constant_bits(OperandType::I32).ok_or(Problem::BadAddition)? as u32;
        let offset = (far / if is_buffer { self.target.wave_size } else { 1 }).wrapping_add_signed(inst.imm);
        let is_slot = (self.input.info.scratch_bytes..self.output.info.scratch_bytes).contains(&offset)
            && offset.is_multiple_of(4);
        let has_descriptor =
            self.input.info.inputs.contains(Inputs::SCRATCH) && inst.srcs[2] == Inputs::SCRATCH_DESCRIPTOR.into();
        require(is_slot && has_descriptor == is_buffer, Problem::BadAddition)?;
        if is_buffer {
            self.has_spilled = true;
            self.read_unmoved(Inputs::SCRATCH_DESCRIPTOR);
        }
        if self.lane_vgprs.contains(&data.index) {
            self.target.exec().indices().zip([1, 0]).for_each(|(index, bits)| self.read(Symbol::Constant(bits), index));
            Ok((Place::Lane { vgpr: data.index, lane: 0 }, Place::FirstLaneMemory(offset)))
        } else {
            self.moves_lanes = true;
            self.read_unmoved(Reg::EXEC);
            Ok((Place::Register(data.index), Place::Memory(offset)))
        }
    }
}

/// The input's instruction, with its sources in the output's order, if the two differ only in their registers.
fn matched(before: &Inst, after: &Inst, target: &Target) -> Option<Inst> {
    let mut before = *before;
    if before.opcode == Opcode::COPY {
        before.opcode = if before.defs[0].size() == 1 { Opcode::S_MOV_B32 } else { Opcode::S_MOV_B64 };
    }
    // The short encoding may call for exchanged sources, which shows in their classes.
    let classes = |inst: &Inst| inst.srcs.map(Operand::class);
    if classes(&before) != classes(after) && !before.swap_sources() {
        return None;
    }
    let mut expected = before;
    for (expected, &found) in
        expected.defs.iter_mut().chain(&mut expected.srcs).zip(after.defs.iter().chain(&after.srcs))
    {
        if matches!(*expected, Operand::Temp(temp) if Some(temp.class) == found.class() && temp.size == found.size()) {
            *expected = found;
        }
    }
    expected.fit_form(target);
    (expected == *after).then_some(before)
}
