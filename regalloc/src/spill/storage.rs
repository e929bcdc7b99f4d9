//! Where spilled words are kept, and the instructions that take them there and back.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wavesmith_isa::{Class, Format, Inputs, Inst, Opcode, Operand, Program, Reg, Target, Temp, Temps};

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
    target: Target,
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
        let mut lane_slots = 0;
        if class == Class::Sgpr {
            lane_slots = slot_count.min(register_limit(Class::Vgpr, program, &self.target) / LANE_SHARE * lanes);
            self.lane_vgprs = (0..lane_slots.div_ceil(lanes)).map(|_| program.temps.add(Class::Vgpr, 1)).collect();
            self.ferry = (slot_count > lane_slots).then(|| program.temps.add(Class::Vgpr, 1));
        }
        let base = reserve_scratch(program, &self.target, slot_count - lane_slots)?;
        for (home, slot) in slots {
            let offset = slot.checked_sub(lane_slots).map(|slot| base + slot * WORD_BYTES);
            self.places[home as usize] = Some(match (offset, class, self.ferry) {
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
            Place::Memory(offset) => self.access(Opcode::BUFFER_STORE_DWORD, from, offset, temps, code),
            Place::FirstLaneMemory { offset, ferry } => {
                code.push(write_lane(ferry, 0));
                self.access_first_lane(Opcode::BUFFER_STORE_DWORD, ferry, offset, temps, code);
            }
        }
    }

    pub fn load(&self, place: Place, to: Temp, temps: &mut Temps, code: &mut Vec<Inst>) {
        let read_lane =
            |vgpr: Temp, lane| Inst::new(Opcode::V_READLANE_B32, &[to.into()], &[vgpr.into(), Operand::word(lane)]);
        match place {
            Place::Constant(constant) => code.push(Inst::new(Opcode::COPY, &[to.into()], &[constant])),
            Place::Lane { vgpr, lane } => code.push(read_lane(vgpr, lane)),
            Place::Memory(offset) => self.access(Opcode::BUFFER_LOAD_DWORD, to, offset, temps, code),
            Place::FirstLaneMemory { offset, ferry } => {
                self.access_first_lane(Opcode::BUFFER_LOAD_DWORD, ferry, offset, temps, code);
                code.push(read_lane(ferry, 0));
            }
        }
    }

    fn access_first_lane(&self, opcode: Opcode, data: Temp, offset: u32, temps: &mut Temps, code: &mut Vec<Inst>) {
        let (exec, saved) = (Reg::EXEC.into(), temps.add(Class::Sgpr, Reg::EXEC.size).into());
        code.push(Inst::new(Opcode::COPY, &[saved], &[exec]));
        code.push(Inst::new(Opcode::S_MOV_B64, &[exec], &[Operand::word(1)]));
        self.access(opcode, data, offset, temps, code);
        code.push(Inst::new(Opcode::COPY, &[exec], &[saved]));
    }

    fn access(&self, opcode: Opcode, data: Temp, offset: u32, temps: &mut Temps, code: &mut Vec<Inst>) {
        let near = offset % (self.target.offset_range(Format::Mubuf).end() + 1) as u32;
        let mut far = Operand::ZERO;
        if near < offset {
            // The scalar offset is added after the lanes are interleaved, so it counts the bytes of the whole wave.
            far = temps.add(Class::Sgpr, 1).into();
            code.push(Inst::new(Opcode::COPY, &[far], &[Operand::word((offset - near) * self.target.wave_size)]));
        }
        let (result, stored) = if opcode == Opcode::BUFFER_LOAD_DWORD {
            (data.into(), Operand::None)
        } else {
            (Operand::None, data.into())
        };
        let sources = [Operand::None, stored, Inputs::SCRATCH_DESCRIPTOR.into(), far];
        code.push(Inst::new(opcode, &[result], &sources).with_imm(near as i32));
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
    if !program.info.inputs.contains(Inputs::SCRATCH) {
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
