//! Before gfx10, some instructions need a number of wait states between them.

use wavesmith_isa::{Class, Features, Form, Format, Inst, Opcode, Operand, Props, Reg, Select, Target};

use super::{is_gfx908, vgprs, wait_states};
use crate::FaultKind;
use crate::amd::code::Decoded;
use crate::amd::waits::numbers;
use crate::amd::wave::{EXEC_ZERO, SOURCE_NUMBERS, VCC_ZERO};

/// Later than any rule reaches back from time zero.
const START: u64 = 8;

/// Time is counted in wait states. An event's time is that of the instruction after it.
pub struct Gcn {
    now: u64,
    /// For each register.
    vector_wrote: [u64; SOURCE_NUMBERS],
    /// What made each of those writes.
    writers: [Writer; SOURCE_NUMBERS],
    scalar_wrote_m0: u64,
    set_mode: u64,
    /// The data of the last two stores of more than 64 bits.
    wide_stores: [Option<(Reg, u64)>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    Plain,
    Transcendental,
    /// It wrote a part of the register, and not by its low half.
    Part,
    Dot(Opcode),
    AgprRead,
}

impl Writer {
    fn of(decoded: &Decoded) -> Self {
        let inst = &decoded.inst;
        match inst.form {
            Form::Sdwa(sdwa) if sdwa.dst != Select::Dword => Self::Part,
            _ if inst.modifiers.op_sel & 8 != 0 => Self::Part,
            _ if decoded.is_transcendental => Self::Transcendental,
            _ if inst.opcode == Opcode::V_ACCVGPR_READ_B32 => Self::AgprRead,
            _ if inst.opcode.mnemonic().starts_with("v_dot") => Self::Dot(inst.opcode),
            _ => Self::Plain,
        }
    }
}

impl Default for Gcn {
    fn default() -> Self {
        Self {
            now: START,
            vector_wrote: [0; SOURCE_NUMBERS],
            writers: [Writer::Plain; SOURCE_NUMBERS],
            scalar_wrote_m0: 0,
            set_mode: 0,
            wide_stores: [None; 2],
        }
    }
}

impl Gcn {
    #[inline]
    pub fn advance(&mut self, decoded: &Decoded, target: &Target) -> Result<(), FaultKind> {
        let format = decoded.inst.opcode.info().format;
        if format.is_valu() {
            self.check_vector(decoded, target)?;
        } else if format.is_vmem() {
            for &register in decoded.reads.iter().filter(|register| register.class() == Class::Sgpr) {
                self.after_vector_write(register, 5, "a vector write of an SGPR, then vector memory that reads it")?;
            }
        } else {
            self.check_scalar(&decoded.inst)?;
        }
        if target.has(Features::AGPRS) {
            self.check_cdna(decoded, target)?;
        }
        self.now += u64::from(wait_states(&decoded.inst));
        self.record(decoded, format, target);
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

    fn check_vector(&self, decoded: &Decoded, target: &Target) -> Result<(), FaultKind> {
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
        let mut stores = self.wide_stores.iter().flatten();
        let needed = 1 + u32::from(target.has(Features::CDNA3));
        match stores.find(|(data, _)| decoded.writes.iter().any(|written| written.overlaps(*data))) {
            Some(&(_, time)) => self.require(time, needed, "a store of over 64 bits, then a vector write of its data"),
            None => Ok(()),
        }
    }

    /// Like `after_vector_write`, for the VGPRs among these that some writers wrote.
    fn after_writer(
        &self,
        registers: &[Reg],
        matters: impl Fn(Writer) -> bool,
        needed: u32,
        rule: &'static str,
    ) -> Result<(), FaultKind> {
        let mut numbers = vgprs(registers).flat_map(Reg::indices).filter(|&number| matters(self.writers[number]));
        numbers.try_for_each(|number| self.require(self.vector_wrote[number], needed, rule))
    }

    fn check_cdna(&self, decoded: &Decoded, target: &Target) -> Result<(), FaultKind> {
        let (inst, reads) = (&decoded.inst, decoded.reads.as_slice());
        let is_vector = inst.opcode.info().format.is_valu();
        if is_gfx908(target) {
            return match inst.opcode {
                Opcode::V_ACCVGPR_WRITE_B32 => {
                    self.after_vector_write(Reg::EXEC, 4, "a vector write of EXEC, then v_accvgpr_write")?;
                    self.after_writer(decoded.writes.as_slice(), |_| true, 3, "a write of an AGPR, then another")?;
                    self.after_writer(reads, |_| true, 2, "a write of a VGPR, then v_accvgpr_write of it")
                }
                Opcode::V_ACCVGPR_READ_B32 => {
                    self.after_writer(reads, |_| true, 3, "a write of an AGPR, then its read")
                }
                _ if is_vector => Ok(()),
                _ => self.after_writer(
                    reads,
                    |it| it == Writer::AgprRead,
                    2,
                    "v_accvgpr_read, then memory that reads it",
                ),
            };
        }
        // A dot product may add to the result of the same opcode at once.
        let is_other_dot = |writer| matches!(writer, Writer::Dot(opcode) if opcode != inst.opcode);
        self.after_writer(reads, is_other_dot, 3, "a dot product, then a read of its result")?;
        if !is_vector {
            return Ok(());
        }
        let factors =
            inst.srcs[..2].iter().filter_map(|source| if let Operand::Reg(reg) = *source { Some(reg) } else { None });
        for factor in factors {
            self.after_writer(
                &[factor],
                |it| matches!(it, Writer::Dot(_)),
                3,
                "a dot product, then a read of its result",
            )?;
        }
        self.after_writer(&decoded.writes, is_other_dot, 3, "a dot product, then another write of its result")?;
        if target.has(Features::CDNA3) { self.check_cdna3(decoded) } else { Ok(()) }
    }

    fn check_cdna3(&self, decoded: &Decoded) -> Result<(), FaultKind> {
        let (inst, reads) = (&decoded.inst, decoded.reads.as_slice());
        if !decoded.is_transcendental {
            self.after_writer(reads, |it| it == Writer::Transcendental, 1, "a transcendental result, then its use")?;
        }
        for registers in [reads, &decoded.writes] {
            self.after_writer(registers, |it| it == Writer::Part, 1, "a write of part of a VGPR, then its use")?;
        }
        for &register in reads.iter().filter(|register| register.class() == Class::Sgpr) {
            self.after_vector_write(register, 2, "a vector write of an SGPR, then a vector read of it")?;
        }
        if inst.opcode.info().has(Props::SCALAR_RESULT) {
            self.after_writer(reads, |_| true, 1, "a write of a VGPR, then a read of one of its lanes")?;
        }
        match inst.opcode.info().has(Props::SCALAR_RESULT | Props::IGNORES_EXEC) {
            true => self.after_vector_write(Reg::EXEC, 4, "a vector write of EXEC, then a read or write of one lane"),
            false => Ok(()),
        }
    }

    fn check_scalar(&self, inst: &Inst) -> Result<(), FaultKind> {
        match inst.opcode {
            Opcode::S_MOVRELS_B32 | Opcode::S_MOVRELS_B64 | Opcode::S_MOVRELD_B32 | Opcode::S_MOVRELD_B64 => {
                self.require(self.scalar_wrote_m0, 1, "a scalar write of M0, then s_movrel")
            }
            Opcode::S_GETREG_B32 | Opcode::S_SETREG_B32 | Opcode::S_SETREG_IMM32_B32
                if crate::amd::scalar::names_mode(inst) =>
            {
                self.require(self.set_mode, 2, "s_setreg, then s_getreg or s_setreg of that register")
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn record(&mut self, decoded: &Decoded, format: Format, target: &Target) {
        let inst = &decoded.inst;
        if format.is_valu() {
            let writer = if target.has(Features::AGPRS) { Writer::of(decoded) } else { Writer::Plain };
            for number in numbers(&decoded.writes) {
                (self.vector_wrote[number], self.writers[number]) = (self.now, writer);
            }
        } else if format.is_vmem() {
            // A buffer store with its offset in an SGPR reads its data in time.
            let is_early = format == Format::Mubuf && inst.srcs[3].class().is_some();
            if let (Operand::Reg(data @ Reg { size: 3.., .. }), false) = (inst.srcs[1], is_early) {
                self.wide_stores = [Some((data, self.now)), self.wide_stores[0]];
            }
        } else if matches!(inst.opcode, Opcode::S_SETREG_B32 | Opcode::S_SETREG_IMM32_B32) {
            self.set_mode = self.now;
        } else if format.is_salu() && decoded.writes.contains(&Reg::M0) {
            self.scalar_wrote_m0 = self.now;
        }
    }
}
