//! Where spilled words are kept, and the instructions that take them there and back.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wavesmith_isa::{Class, Features, Format, Inputs, Inst, Opcode, Operand, Program, Reg, Target, Temp, Temps};

use super::choose::Victim;
use crate::ranges::Ranges;
use crate::{Error, register_limit};

const WORD_BYTES: u32 = 4;
/// At most one VGPR in this many holds spilled SGPRs. The SGPRs beyond those go to memory.
const LANE_SHARE: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Constant(Operand),
    Lane {
        vgpr: Temp,
        lane: u32,
    },
    /// A VGPR, in an accumulation register.
    Accumulator(Reg),
    /// A VGPR, at this offset in each lane's scratch memory.
    Memory(u32),
    /// An SGPR, at this offset in the first lane's scratch memory. It passes through that lane of `ferry`.
    FirstLaneMemory {
        offset: u32,
        ferry: Temp,
    },
}

pub struct Storage {
    /// By home word.
    places: Vec<Option<Place>>,
    lane_vgprs: Vec<Temp>,
    ferry: Option<Temp>,
    pub target: Target,
}

impl Storage {
    pub fn new(target: &Target, word_count: usize) -> Self {
        Self { places: vec![None; word_count], lane_vgprs: Vec::new(), ferry: None, target: *target }
    }

    /// The VGPRs that spilled SGPRs take.
    pub fn vgpr_count(&self) -> usize {
        self.lane_vgprs.len() + usize::from(self.ferry.is_some())
    }

    pub fn lay_out(
        &mut self,
        program: &mut Program,
        ranges: &Ranges,
        class: Class,
        victims: &[Victim],
    ) -> Result<(), Error> {
        for victim in victims {
            self.places[victim.home as usize] = victim.constant.map(Place::Constant);
        }
        let (slots, slot_count) = number_slots(victims, ranges);
        let lanes = self.target.wave_size;
        let mut register_slots = slot_count.min(spare_agprs(program, &self.target));
        if class == Class::Sgpr {
            register_slots = slot_count.min(register_limit(Class::Vgpr, program, &self.target) / LANE_SHARE * lanes);
            self.lane_vgprs = (0..register_slots.div_ceil(lanes)).map(|_| program.temps.add(Class::Vgpr, 1)).collect();
            self.ferry = (slot_count > register_slots).then(|| program.temps.add(Class::Vgpr, 1));
        }
        let base = reserve_scratch(program, &self.target, slot_count - register_slots)?;
        for (home, slot) in slots {
            let offset = slot.checked_sub(register_slots).map(|slot| base + slot * WORD_BYTES);
            self.places[home as usize] = Some(match (offset, class, self.ferry) {
                (None, Class::Vgpr, _) => Place::Accumulator(Reg::agpr(slot as u16, 1)),
                (None, ..) => Place::Lane { vgpr: self.lane_vgprs[(slot / lanes) as usize], lane: slot % lanes },
                (Some(offset), Class::Sgpr, Some(ferry)) => Place::FirstLaneMemory { offset, ferry },
                (Some(offset), ..) => Place::Memory(offset),
            });
        }
        Ok(())
    }

    pub fn place(&self, home: u32) -> Option<Place> {
        self.places[home as usize]
    }

    /// A lane write keeps the ferry's register from being shared, even if no store to memory remains.
    pub fn prologue(&self) -> Vec<Inst> {
        let claim = |ferry: Temp| Inst::new(Opcode::V_WRITELANE_B32, &[ferry.into()], &[Operand::ZERO, Operand::ZERO]);
        self.ferry.map(claim).into_iter().collect()
    }

    /// None of these instructions changes SCC.
    pub fn store(&self, place: Place, from: Temp, temps: &mut Temps, code: &mut Vec<Inst>) {
        let write_lane =
            |vgpr: Temp, lane| Inst::new(Opcode::V_WRITELANE_B32, &[vgpr.into()], &[from.into(), Operand::word(lane)]);
        match place {
            Place::Constant(_) => {}
            Place::Lane { vgpr, lane } => code.push(write_lane(vgpr, lane)),
            Place::Accumulator(agpr) => {
                code.push(Inst::new(Opcode::V_ACCVGPR_WRITE_B32, &[agpr.into()], &[from.into()]))
            }
            Place::Memory(offset) => self.access(Direction::Store, from, offset, temps, code),
            Place::FirstLaneMemory { offset, ferry } => {
                code.push(write_lane(ferry, 0));
                self.access_first_lane(Direction::Store, ferry, offset, temps, code);
            }
        }
    }

    pub fn load(&self, place: Place, to: Temp, temps: &mut Temps, code: &mut Vec<Inst>) {
        let read_lane =
            |vgpr: Temp, lane| Inst::new(Opcode::V_READLANE_B32, &[to.into()], &[vgpr.into(), Operand::word(lane)]);
        match place {
            Place::Constant(constant) => code.push(Inst::new(Opcode::COPY, &[to.into()], &[constant])),
            Place::Lane { vgpr, lane } => code.push(read_lane(vgpr, lane)),
            Place::Accumulator(agpr) => code.push(Inst::new(Opcode::V_ACCVGPR_READ_B32, &[to.into()], &[agpr.into()])),
            Place::Memory(offset) => self.access(Direction::Load, to, offset, temps, code),
            Place::FirstLaneMemory { offset, ferry } => {
                self.access_first_lane(Direction::Load, ferry, offset, temps, code);
                code.push(read_lane(ferry, 0));
            }
        }
    }

    fn access_first_lane(
        &self,
        direction: Direction,
        data: Temp,
        offset: u32,
        temps: &mut Temps,
        code: &mut Vec<Inst>,
    ) {
        let (exec, saved) = (self.target.exec().into(), temps.add(Class::Sgpr, self.target.mask_size()).into());
        code.push(Inst::new(Opcode::COPY, &[saved], &[exec]));
        code.push(Inst::new(self.target.mask_opcode(Opcode::S_MOV_B64), &[exec], &[Operand::word(1)]));
        self.access(direction, data, offset, temps, code);
        code.push(Inst::new(Opcode::COPY, &[exec], &[saved]));
    }

    fn access(&self, direction: Direction, data: Temp, offset: u32, temps: &mut Temps, code: &mut Vec<Inst>) {
        let has_descriptor = !self.target.has(Features::ARCHITECTED_SCRATCH);
        let format = if has_descriptor { Format::Mubuf } else { Format::Scratch };
        let near = offset % (self.target.offset_range(format).end() + 1) as u32;
        let far = (near < offset).then(|| temps.add(Class::Sgpr, 1).into());
        if let Some(far) = far {
            // A buffer's scalar offset is added after the lanes are interleaved, so it counts the bytes of the whole wave.
            let scale = if has_descriptor { self.target.wave_size } else { 1 };
            code.push(Inst::new(Opcode::COPY, &[far], &[Operand::word((offset - near) * scale)]));
        }
        let ([buffer, scratch], result, stored) = match direction {
            Direction::Load => ([Opcode::BUFFER_LOAD_DWORD, Opcode::SCRATCH_LOAD_DWORD], data.into(), Operand::None),
            Direction::Store => ([Opcode::BUFFER_STORE_DWORD, Opcode::SCRATCH_STORE_DWORD], Operand::None, data.into()),
        };
        let inst = match has_descriptor {
            true => Inst::new(
                buffer,
                &[result],
                &[Operand::None, stored, Inputs::SCRATCH_DESCRIPTOR.into(), far.unwrap_or(Operand::ZERO)],
            ),
            false => Inst::new(scratch, &[result], &[Operand::None, stored, far.unwrap_or_default()]),
        };
        code.push(inst.with_imm(near as i32));
    }
}

#[derive(Clone, Copy)]
enum Direction {
    Load,
    Store,
}

/// How many accumulation registers a wave can have beside all its VGPRs, if a whole workgroup is to fit.
fn spare_agprs(program: &Program, target: &Target) -> u32 {
    let vgprs = register_limit(Class::Vgpr, program, target);
    match target.has(Features::CDNA2) {
        // Functions don't preserve them for each other.
        _ if program.info.is_function || program.info.makes_calls => 0,
        true => (target.vgpr_file() / target.least_waves(program.info.max_group_size)).saturating_sub(vgprs) & !7,
        false => vgprs * u32::from(target.has(Features::AGPRS)),
    }
}

/// Gives each victim that is no constant the lowest slot that is free from its first position to its last.
/// Returns the pairs of home and slot, and the number of slots.
fn number_slots(victims: &[Victim], ranges: &Ranges) -> (Vec<(u32, u32)>, u32) {
    let span = |victim: &Victim| {
        let range = &ranges.words[victim.home as usize];
        Some((range.first()?.start, range.last()?.end, victim.home))
    };
    let mut spans: Vec<_> = victims.iter().filter(|victim| victim.constant.is_none()).filter_map(span).collect();
    spans.sort_unstable();
    let (mut slots, mut count) = (Vec::new(), 0);
    let (mut taken, mut free) = (BinaryHeap::<Reverse<(u32, u32)>>::new(), BinaryHeap::new());
    for (start, end, home) in spans {
        while let Some(&Reverse((_, slot))) = taken.peek().filter(|Reverse((end, _))| *end <= start) {
            taken.pop();
            free.push(Reverse(slot));
        }
        let Reverse(slot) = free.pop().unwrap_or(Reverse(count));
        count = count.max(slot + 1);
        taken.push(Reverse((end, slot)));
        slots.push((home, slot));
    }
    (slots, count)
}

/// Returns the offset of the first new word.
fn reserve_scratch(program: &mut Program, target: &Target, words: u32) -> Result<u32, Error> {
    if words == 0 {
        return Ok(0);
    }
    if !program.info.inputs.contains(Inputs::SCRATCH) && !target.has(Features::ARCHITECTED_SCRATCH) {
        return Err(Error::NeedsScratch);
    }
    let base = program.info.scratch_bytes.div_ceil(WORD_BYTES).saturating_mul(WORD_BYTES);
    let (needed, limit) = (base.saturating_add(words.saturating_mul(WORD_BYTES)), target.max_scratch_bytes());
    if needed > limit {
        return Err(Error::ScratchFull { needed, limit });
    }
    program.info.scratch_bytes = needed;
    Ok(base)
}
