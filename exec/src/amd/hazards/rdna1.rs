//! The errata of gfx101x.

use wavesmith_isa::{Depctr, Format, Opcode, Operand, Props, Reg, Target, Waitcnt};

use super::{forbid, sgpr_set};
use crate::FaultKind;
use crate::amd::code::Decoded;

#[derive(Default)]
pub struct Rdna1 {
    /// The SGPRs that vector memory or LDS instructions may still have to read.
    vector_memory_reads: u128,
    /// The same for scalar loads.
    scalar_memory_reads: u128,
    /// Whether something other than vector arithmetic may still have to read EXEC.
    exec_is_read: bool,
    /// Whether the last access was to LDS, and whether a branch has followed it.
    last_access: Option<(bool, bool)>,
}

impl Rdna1 {
    pub fn advance(&mut self, decoded: &Decoded, waited: Depctr, target: &Target) -> Result<(), FaultKind> {
        let (inst, info) = (&decoded.inst, decoded.inst.opcode.info());
        let (writes, exec) = (sgpr_set(&decoded.writes), sgpr_set(&[Reg::EXEC]));
        let reads = sgpr_set(&decoded.reads) | if info.reads_exec() { exec } else { 0 };
        if info.format.is_valu() {
            forbid(writes & self.scalar_memory_reads != 0, "a scalar load reads an SGPR, then a vector write of it")?;
            forbid(writes & exec != 0 && self.exec_is_read, "a scalar or memory read of EXEC, then a vector write")?;
            self.vector_memory_reads = 0;
            self.exec_is_read &= writes == 0 && !inst.defs.contains(&Reg::NULL.into());
            return Ok(());
        }
        if let Operand::Reg(result) = inst.defs[0] {
            let is_read = sgpr_set(&[result]) & self.vector_memory_reads != 0;
            forbid(is_read, "vector memory or LDS reads an SGPR, then a scalar write of it")?;
        }
        match info.format {
            Format::Smem => self.scalar_memory_reads |= reads,
            format if format == Format::Ds || format.is_vmem() => self.vector_memory_reads |= reads,
            format if format.is_salu() && inst.opcode != Opcode::S_WAITCNT_VSCNT => self.scalar_memory_reads = 0,
            _ => {}
        }
        let is_wait = inst.opcode == Opcode::S_WAITCNT;
        if is_wait && Waitcnt::unpack(inst.imm, target).lgkm == 0 {
            self.scalar_memory_reads = 0;
        }
        if (is_wait && inst.imm == 0) || waited.contains(Depctr::VM_VSRC) {
            self.vector_memory_reads = 0;
        }
        self.exec_is_read = (self.exec_is_read || reads & exec != 0) && !waited.contains(Depctr::SA_SDST);
        self.alternate_accesses(decoded)
    }

    fn alternate_accesses(&mut self, decoded: &Decoded) -> Result<(), FaultKind> {
        let (inst, info) = (&decoded.inst, decoded.inst.opcode.info());
        match info.format {
            Format::Ds | Format::Global | Format::Scratch | Format::Mubuf => {
                let is_lds = info.format == Format::Ds;
                let before = self.last_access.replace((is_lds, false));
                return forbid(before == Some((!is_lds, true)), "LDS and vector memory on the two sides of a branch");
            }
            Format::Sopp if info.has(Props::BRANCH) => self.last_access = self.last_access.map(|(lds, _)| (lds, true)),
            // No compiler follows this erratum through a call.
            Format::Sop1 if info.has(Props::BRANCH) => self.last_access = None,
            _ if inst.opcode == Opcode::S_WAITCNT_VSCNT && inst.imm == 0 => self.last_access = None,
            _ => {}
        }
        Ok(())
    }
}
