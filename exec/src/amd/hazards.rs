//! The dependences that gfx9 leaves to software, checked along the path that a wave takes.

use smallvec::SmallVec;
use wavesmith_isa::{Class, Form, Format, Inst, Opcode, Operand, Reg};

use super::code::Decoded;
use super::waits::numbers;
use super::wave::{EXEC_ZERO, SOURCE_NUMBERS, VCC_ZERO, register_name};
use crate::FaultKind;

/// Later than any rule reaches back from time zero.
const START: u64 = 8;
/// How many instructions back a store at the head of a clause still counts.
const NEAR: u64 = 5;

/// Time is counted in wait states. An event's time is that of the instruction after it.
pub struct Hazards {
    now: u64,
    /// For each register.
    vector_wrote: [u64; SOURCE_NUMBERS],
    scalar_wrote_m0: u64,
    set_mode: u64,
    /// The data of the last store of more than 64 bits.
    wide_store: Option<(Reg, u64)>,
    clause: Clause,
}

impl Default for Hazards {
    fn default() -> Self {
        Self {
            now: START,
            vector_wrote: [0; SOURCE_NUMBERS],
            scalar_wrote_m0: 0,
            set_mode: 0,
            wide_store: None,
            clause: Clause::default(),
        }
    }
}

pub fn wait_states(inst: &Inst) -> u32 {
    // Only three bits of the count are certain to be read on every gfx9.
    if inst.opcode == Opcode::S_NOP { (inst.imm as u32 & 7) + 1 } else { 1 }
}

impl Hazards {
    /// Checks an instruction against those before it, then notes what it does.
    #[inline]
    pub fn advance(&mut self, decoded: &Decoded, may_replay: bool) -> Result<(), FaultKind> {
        let format = decoded.inst.opcode.info().format;
        if format.is_valu() {
            self.check_vector(decoded)?;
        } else if format.is_vmem() {
            for &register in decoded.reads.iter().filter(|register| register.class() == Class::Sgpr) {
                self.after_vector_write(register, 5, "a vector write of an SGPR, then vector memory that reads it")?;
            }
        } else {
            self.check_scalar(&decoded.inst)?;
        }
        if may_replay {
            self.clause.extend(decoded, format, self.now)?;
        }
        self.now += u64::from(wait_states(&decoded.inst));
        self.record(decoded, format);
        Ok(())
    }

    #[inline]
    fn require(&self, event: u64, needed: u32, rule: &'static str) -> Result<(), FaultKind> {
        match self.now - event {
            found if found < needed.into() => Err(FaultKind::Hazard { rule, needed, found: found as u32 }),
            _ => Ok(()),
        }
    }

    fn after_vector_write(&self, register: Reg, needed: u32, rule: &'static str) -> Result<(), FaultKind> {
        register.indices().try_for_each(|number| self.require(self.vector_wrote[number], needed, rule))
    }

    fn check_vector(&self, decoded: &Decoded) -> Result<(), FaultKind> {
        let inst = &decoded.inst;
        match (inst.opcode, inst.srcs[1]) {
            (Opcode::V_READLANE_B32 | Opcode::V_WRITELANE_B32, Operand::Reg(select)) => {
                self.after_vector_write(select, 4, "a vector write of an SGPR, then its use to select a lane")?;
            }
            (Opcode::V_DIV_FMAS_F32 | Opcode::V_DIV_FMAS_F64, _) => {
                self.after_vector_write(Reg::VCC, 4, "a vector write of VCC, then v_div_fmas")?;
            }
            _ => {}
        }
        let is_dpp = matches!(inst.form, Form::Dpp(_));
        if is_dpp {
            self.after_vector_write(Reg::EXEC, 5, "a vector write of EXEC, then DPP")?;
        }
        for &register in &decoded.reads {
            match register.index {
                VCC_ZERO => self.after_vector_write(Reg::VCC, 5, "a vector write of VCC, then VCCZ as data")?,
                EXEC_ZERO => self.after_vector_write(Reg::EXEC, 5, "a vector write of EXEC, then EXECZ as data")?,
                Reg::FIRST_VGPR.. if is_dpp => {
                    self.after_vector_write(register, 2, "a write of a VGPR, then DPP that reads it")?;
                }
                _ => {}
            }
        }
        match self.wide_store {
            Some((data, time)) if decoded.writes.iter().any(|written| written.overlaps(data)) => {
                self.require(time, 1, "a store of over 64 bits, then a vector write of its data")
            }
            _ => Ok(()),
        }
    }

    fn check_scalar(&self, inst: &Inst) -> Result<(), FaultKind> {
        match inst.opcode {
            Opcode::S_MOVRELS_B32 | Opcode::S_MOVRELS_B64 | Opcode::S_MOVRELD_B32 | Opcode::S_MOVRELD_B64 => {
                self.require(self.scalar_wrote_m0, 1, "a scalar write of M0, then s_movrel")
            }
            Opcode::S_GETREG_B32 | Opcode::S_SETREG_B32 | Opcode::S_SETREG_IMM32_B32
                if super::scalar::names_mode(inst) =>
            {
                self.require(self.set_mode, 2, "s_setreg, then s_getreg or s_setreg of that register")
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn record(&mut self, decoded: &Decoded, format: Format) {
        let inst = &decoded.inst;
        if format.is_valu() {
            for number in numbers(&decoded.writes) {
                self.vector_wrote[number] = self.now;
            }
        } else if format.is_vmem() {
            // A buffer store with its offset in an SGPR reads its data in time.
            let is_early = format == Format::Mubuf && inst.srcs[3].class().is_some();
            if let (Operand::Reg(data @ Reg { size: 3.., .. }), false) = (inst.srcs[1], is_early) {
                self.wide_store = Some((data, self.now));
            }
        } else if matches!(inst.opcode, Opcode::S_SETREG_B32 | Opcode::S_SETREG_IMM32_B32) {
            self.set_mode = self.now;
        } else if format.is_salu() && decoded.writes.contains(&Reg::M0) {
            self.scalar_wrote_m0 = self.now;
        }
    }
}

/// A run of adjacent scalar or vector memory instructions. After a page fault, all of it may run again.
///
/// LLVM's code relies on two exceptions: a run's first load may overwrite anything, and the stores before that load
/// count only while they are near.
#[derive(Default)]
struct Clause {
    /// `None` outside a run.
    is_scalar: Option<bool>,
    /// What the stores before the first load read, and when.
    early_reads: SmallVec<[(Reg, u64); 16]>,
    reads: [u64; SOURCE_NUMBERS / 64],
    writes: [u64; SOURCE_NUMBERS / 64],
}

impl Clause {
    #[inline]
    fn extend(&mut self, decoded: &Decoded, format: Format, now: u64) -> Result<(), FaultKind> {
        let is_scalar = (format == Format::Smem || format.is_vmem()).then_some(format == Format::Smem);
        let continues = std::mem::replace(&mut self.is_scalar, is_scalar) == is_scalar;
        if is_scalar.is_none() {
            return Ok(());
        }
        if !continues {
            *self = Self { is_scalar, ..Self::default() };
        }
        self.early_reads.retain(|&mut (_, time)| now - time <= NEAR);
        let follows_load = self.writes.iter().any(|&word| word != 0);
        if !follows_load && decoded.writes.is_empty() {
            self.early_reads.extend(decoded.reads.iter().map(|&register| (register, now)));
            return Ok(());
        }
        insert(&mut self.reads, numbers(&decoded.reads));
        insert(&mut self.writes, numbers(&decoded.writes));
        let mut reads = self.reads;
        insert(&mut reads, self.early_reads.iter().flat_map(|(register, _)| register.indices()));
        let overlaps = reads.into_iter().zip(self.writes).map(|(reads, writes)| reads & writes);
        match overlaps.enumerate().find(|&(_, overlap)| follows_load && overlap != 0) {
            Some((word, overlap)) => {
                let register = register_name(word * 64 + overlap.trailing_zeros() as usize);
                Err(FaultKind::ClauseOverlap { register })
            }
            None => Ok(()),
        }
    }
}

fn insert(set: &mut [u64], numbers: impl Iterator<Item = usize>) {
    numbers.for_each(|number| set[number / 64] |= 1 << (number % 64));
}
