//! From gfx11, a vector instruction may keep an old copy of an SGPR that it has read.

use wavesmith_isa::{Depctr, Format, Operand, OperandType, Props, Reg};

use super::{forbid, sgpr_set};
use crate::FaultKind;
use crate::amd::code::Decoded;

/// The numbered SGPRs and VCC.
const AFFECTED: u128 = (1 << 108) - 1;
const VCC: u128 = 3 << Reg::VCC.index;
const EVEN: u128 = u128::MAX / 3;

#[derive(Default)]
pub struct ScalarReuse {
    /// The SGPRs that may have such a copy.
    copied: u128,
    /// Those among them that have since been written, by each unit, with no wait.
    scalar_wrote: u128,
    vector_wrote: u128,
}

impl ScalarReuse {
    pub fn wait(&mut self, waited: Depctr) {
        let when = |counter, set: u128| if waited.contains(counter) { set } else { 0 };
        self.scalar_wrote &= !when(Depctr::SA_SDST, u128::MAX);
        self.vector_wrote &= !(when(Depctr::VA_VCC, VCC) | when(Depctr::VA_SDST, !VCC));
    }

    /// gfx12: any read makes a copy of the whole pair.
    pub fn advance(&mut self, decoded: &Decoded) -> Result<(), FaultKind> {
        let format = decoded.inst.opcode.info().format;
        let [reads, writes] = [&decoded.reads, &decoded.writes].map(|registers| sgpr_set(registers) & AFFECTED);
        // As in LLVM, only the last write of either half of VCC counts.
        let written_vcc = if writes & VCC == 0 { 0 } else { VCC };
        match format {
            Format::Smem | Format::Mubuf => (self.scalar_wrote, self.vector_wrote) = (0, 0),
            _ if format == Format::Ds || format.is_vmem() => {}
            _ if format.is_valu() => {
                self.check_read(reads)?;
                forbid(reads & self.vector_wrote != 0, "a vector read of an SGPR, a vector write, then a vector read")?;
                self.copied |= ((reads | reads >> 1) & EVEN) * 3;
                self.vector_wrote |= writes & self.copied;
                self.scalar_wrote &= !written_vcc;
            }
            _ => {
                self.check_read(reads)?;
                // The scalar unit waits for vector writes by itself.
                let parts = [VCC, !VCC].into_iter().filter(|part| reads & part != 0);
                parts.for_each(|part| self.vector_wrote &= !part);
                // LLVM leaves the return address of a call unguarded.
                self.scalar_wrote |=
                    if decoded.inst.opcode.info().has(Props::BRANCH) { 0 } else { writes & self.copied };
                self.vector_wrote &= !written_vcc;
            }
        }
        Ok(())
    }

    /// gfx11 in wave64: only a read as a lane mask makes a copy, which the next read of a scalar replaces.
    pub fn advance_masks(&mut self, decoded: &Decoded) -> Result<(), FaultKind> {
        let (inst, info) = (&decoded.inst, decoded.inst.opcode.info());
        let [reads, writes] = [&decoded.reads, &decoded.writes].map(|registers| sgpr_set(registers) & AFFECTED);
        if info.format.is_valu() || info.format.is_salu() {
            self.check_read(reads)?;
        }
        if info.format.is_salu() {
            self.scalar_wrote |= writes & self.copied;
        } else if info.format.is_valu()
            && (info.has(Props::READS_VCC) || inst.srcs.iter().any(|it| it.uses_constant_bus()))
        {
            self.copied = match inst.srcs[2] {
                _ if info.has(Props::READS_VCC) => VCC,
                Operand::Reg(mask) if info.srcs[2] == OperandType::Mask => sgpr_set(&[mask]),
                _ => 0,
            };
        }
        self.copied &= !writes;
        Ok(())
    }

    fn check_read(&self, reads: u128) -> Result<(), FaultKind> {
        forbid(reads & self.scalar_wrote != 0, "a vector read of an SGPR, a scalar write, then a read")
    }
}
