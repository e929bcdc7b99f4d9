//! Keeps a kernel within the registers that it declares.

use wavesmith_isa::{Class, Reg};

use super::load::Kernel;
use super::wave::{FLAT_SCRATCH, XNACK_MASK, register_name};
use crate::FaultKind;

/// The reserved SGPRs take the top of a wave's share, so each that is used leaves fewer numbered ones.
const RESERVED: [(Reg, u32); 3] = [(Reg::VCC, 2), (XNACK_MASK, 4), (FLAT_SCRATCH, 6)];

/// The counts are the note's, which the loader has checked against the descriptor's rounded ones.
pub struct Budget {
    vgprs: u32,
    sgprs: u32,
    /// What the instructions seen so far need.
    numbered: u32,
    reserved: u32,
}

impl Budget {
    pub fn new(kernel: &Kernel) -> Self {
        let reserved = if kernel.target.may_replay() { 4 } else { 0 };
        Self { vgprs: kernel.note.vgprs, sgprs: kernel.note.sgprs, numbered: 0, reserved }
    }

    pub fn admit(&mut self, register: Reg) -> Result<(), FaultKind> {
        let beyond =
            |end: usize, count| Err(FaultKind::RegisterBeyondCount { register: register_name(end - 1), count });
        let end = register.indices().end;
        if register.class() == Class::Vgpr {
            return if end - usize::from(Reg::FIRST_VGPR) > self.vgprs as usize {
                beyond(end, self.vgprs)
            } else {
                Ok(())
            };
        }
        if register.index < FLAT_SCRATCH.index {
            self.numbered = self.numbered.max(end as u32);
        }
        let reserved = RESERVED.iter().filter(|(reserved, _)| reserved.overlaps(register));
        self.reserved = reserved.fold(self.reserved, |most, &(_, count)| most.max(count));
        let count = self.sgprs.saturating_sub(self.reserved);
        if self.numbered > count { beyond(self.numbered as usize, count) } else { Ok(()) }
    }
}
