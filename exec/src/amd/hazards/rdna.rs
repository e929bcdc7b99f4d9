//! RDNA tracks dependences itself. What is left are errata, which a wait or some other instruction cures.

use wavesmith_isa::{Depctr, Features, Format, Generation, Opcode, Props, Reg, Target};

use super::rdna1::Rdna1;
use super::scalar_reuse::ScalarReuse;
use super::{forbid, vgprs};
use crate::FaultKind;
use crate::amd::code::Decoded;

/// A transcendental result is safe after this many vector instructions, or after two transcendental ones.
const TRANSCENDENTAL_DELAY: u64 = 6;
/// How many vector instructions back a write can still be forwarded in part.
const FORWARDED: usize = 8;

/// Time is counted in vector instructions. An event's time is that of the instruction after it.
#[derive(Default)]
pub struct Rdna {
    now: u64,
    /// The last two, while they may be unfinished.
    transcendentals: [Option<(Reg, u64)>; 2],
    /// The results of the last vector instructions, likewise, by their times.
    results: [Option<Reg>; FORWARDED],
    scalar_wrote_exec: u64,
    follows_cmpx: bool,
    /// How many instructions of an `s_clause` are to come, and the format of its first.
    clause: (u32, Option<Format>),
    rdna1: Rdna1,
    scalar_reuse: ScalarReuse,
}

impl Rdna {
    pub fn advance(&mut self, decoded: &Decoded, target: &Target) -> Result<(), FaultKind> {
        let (inst, format) = (&decoded.inst, decoded.inst.opcode.info().format);
        let waited = if inst.opcode == Opcode::S_WAITCNT_DEPCTR { Depctr::unpack(inst.imm) } else { Depctr::empty() };
        self.extend_clause(decoded)?;
        self.scalar_reuse.wait(waited);
        match target.generation {
            Generation::Gfx12 => self.scalar_reuse.advance(decoded)?,
            Generation::Gfx11 if target.wave_size == 64 => self.scalar_reuse.advance_masks(decoded)?,
            _ if target.has(Features::RDNA1) => self.rdna1.advance(decoded, waited, target)?,
            _ => {}
        }
        if format.is_valu() {
            self.check_vector(decoded, target)?;
            self.record_vector(decoded);
        } else if format.is_vmem() || format == Format::Ds || waited.contains(Depctr::VA_VDST) {
            (self.transcendentals, self.results) = Default::default();
        } else if decoded.writes.iter().any(|written| written.overlaps(Reg::EXEC)) {
            self.scalar_wrote_exec = self.now;
        }
        Ok(())
    }

    fn extend_clause(&mut self, decoded: &Decoded) -> Result<(), FaultKind> {
        let (inst, (left, first)) = (&decoded.inst, &mut self.clause);
        if *left > 0 {
            *left -= 1;
            let kind = match inst.opcode.info().format {
                Format::Global | Format::Scratch => Format::Mubuf,
                format => format,
            };
            let fits = inst.opcode == Opcode::S_NOP || (kind != Format::Sopp && *first.get_or_insert(kind) == kind);
            return forbid(!fits, "an `s_clause` covers instructions of different kinds");
        }
        if inst.opcode == Opcode::S_CLAUSE {
            self.clause = ((inst.imm as u32 & 63) + 1, None);
        }
        Ok(())
    }

    fn check_vector(&self, decoded: &Decoded, target: &Target) -> Result<(), FaultKind> {
        let reads = |result: Reg| vgprs(&decoded.reads).any(|source| source.overlaps(result));
        if self.follows_cmpx && (target.has(Features::RDNA1) || target.generation >= Generation::Gfx11) {
            forbid(decoded.inst.opcode.mnemonic().starts_with("v_permlane"), "v_cmpx, then v_permlane")?;
        }
        if target.has(Features::TRANSCENDENTAL_USE_BUG) {
            let is_early = |&(result, time): &(Reg, u64)| self.now - time < TRANSCENDENTAL_DELAY && reads(result);
            forbid(self.transcendentals.iter().flatten().any(is_early), "a transcendental result is read too soon")?;
        }
        if target.generation == Generation::Gfx11 && target.wave_size == 64 {
            forbid(
                self.forwards_in_part(decoded),
                "sources written on both sides of a write of EXEC are read too soon",
            )?;
        }
        Ok(())
    }

    fn forwards_in_part(&self, decoded: &Decoded) -> bool {
        let recent = || (self.now.saturating_sub(FORWARDED as u64) + 1..=self.now).rev();
        let last_write = |source: Reg| {
            recent().find(|&time| self.results[time as usize % FORWARDED].is_some_and(|result| result.overlaps(source)))
        };
        let times = || vgprs(&decoded.reads).filter_map(last_write);
        let before = times().filter(|&time| time <= self.scalar_wrote_exec).max();
        let after = times().filter(|&time| time > self.scalar_wrote_exec).max();
        before.zip(after).is_some_and(|(before, after)| after - before <= 3 && self.now - after <= 4)
    }

    fn record_vector(&mut self, decoded: &Decoded) {
        let result = vgprs(&decoded.writes).next();
        self.now += 1;
        self.results[self.now as usize % FORWARDED] = result;
        if decoded.is_transcendental {
            self.transcendentals = [result.map(|result| (result, self.now)), self.transcendentals[0]];
        }
        if decoded.inst.opcode != Opcode::V_NOP {
            self.follows_cmpx = decoded.inst.opcode.info().has(Props::WRITES_EXEC);
        }
    }
}
