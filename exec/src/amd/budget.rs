//! Keeps a kernel within the registers that it declares.

use wavesmith_isa::{Reg, Target};

use super::load::Kernel;
use super::wave::{FLAT_SCRATCH, XNACK_MASK, register_name};
use crate::FaultKind;

/// The reserved SGPRs take the top of a wave's share, so each that is used leaves fewer numbered ones.
const RESERVED: [(Reg, u32); 3] = [(Reg::VCC, 2), (XNACK_MASK, 4), (FLAT_SCRATCH, 6)];

/// The counts are the note's, which the loader has checked against the descriptor's rounded ones.
pub struct Budget {
    target: Target,
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    /// What the instructions seen so far need.
    numbered: u32,
    reserved: u32,
}

impl Budget {
    pub fn new(kernel: &Kernel) -> Self {
        let Kernel { target, note, descriptor, .. } = kernel;
        let vgprs = note.vgprs.min(descriptor.plain_vgprs);
        let reserved = target.reserved_sgprs(false);
        Self { target: *target, vgprs, agprs: note.agprs, sgprs: note.sgprs, numbered: 0, reserved }
    }

    pub fn admit(&mut self, register: Reg) -> Result<(), FaultKind> {
        let end = register.indices().end as u32;
        let (first, end, count) = match register.index {
            Reg::FIRST_AGPR.. => (Reg::FIRST_AGPR, end, self.agprs),
            Reg::FIRST_VGPR.. => (Reg::FIRST_VGPR, end, self.vgprs),
            index => {
                if u32::from(index) < self.target.max_sgprs() {
                    self.numbered = self.numbered.max(end);
                } else {
                    let reserved = RESERVED.iter().filter(|(reserved, _)| reserved.overlaps(register));
                    self.reserved = reserved.fold(self.reserved, |most, &(_, count)| most.max(count));
                }
                (0, self.numbered, self.sgprs.saturating_sub(self.reserved))
            }
        };
        match end - u32::from(first) > count {
            true => {
                Err(FaultKind::RegisterBeyondCount { register: register_name(end as usize - 1, &self.target), count })
            }
            false => Ok(()),
        }
    }
}
