//! The counters that each generation has, and the instructions that wait for them.

use wavesmith_isa::Opcode::*;
use wavesmith_isa::{Features, Generation, Inst, Props, Switches, Target, Waitcnt};

use super::counter::NO_WAIT;
use crate::bare;

/// Vector memory.
pub const VM: usize = 0;
/// LDS and scalar memory.
pub const LGKM: usize = 1;
/// From gfx10, it takes the accesses without a result from `VM`.
const VS: usize = 2;
/// On gfx12, it takes scalar memory from `LGKM`.
pub const KM: usize = 3;

pub type Counts = [u8; 4];
pub const NOTHING: Counts = [NO_WAIT; 4];

#[derive(Debug, Default)]
pub struct Family {
    /// How many of the counters it has.
    pub count: usize,
    pub stores: usize,
    pub scalar: usize,
    pub loads_write_in_order: bool,
    drains_at_barrier: bool,
}

impl Family {
    pub fn of(target: &Target) -> Self {
        let (count, stores, scalar) = match target.generation {
            Generation::Gfx8 | Generation::Gfx9 => (2, VM, LGKM),
            Generation::Gfx10 | Generation::Gfx11 => (3, VS, LGKM),
            Generation::Gfx12 => (4, VS, KM),
        };
        let drains_at_barrier = !target.generation.is_rdna() && !target.has(Features::CDNA2);
        // The flat loads of gfx8 make no such promise either.
        let loads_write_in_order = !matches!(target.generation, Generation::Gfx8 | Generation::Gfx12);
        Self { count, stores, scalar, loads_write_in_order, drains_at_barrier }
    }

    /// Whether every access must be complete first.
    #[inline(always)]
    pub fn drains_before(&self, inst: &Inst) -> bool {
        match inst.has(Switches::SCOPE_SYS) {
            true => inst.opcode.info().has(Props::STORE),
            false if inst.opcode == S_BARRIER => self.drains_at_barrier,
            false => matches!(inst.opcode, S_SWAPPC_B64 | S_SETPC_B64),
        }
    }
}

pub fn spell(mut counts: Counts, target: &Target, mut add: impl FnMut(Inst)) {
    let is_asked = |count: u8| count != NO_WAIT;
    if target.generation < Generation::Gfx12 {
        if is_asked(counts[VM]) || is_asked(counts[LGKM]) {
            add(bare(S_WAITCNT, Waitcnt { vm: counts[VM], exp: NO_WAIT, lgkm: counts[LGKM] }.pack(target)));
        }
        if is_asked(counts[VS]) {
            add(bare(S_WAITCNT_VSCNT, counts[VS].into()));
        }
        return;
    }
    for (which, opcode) in [(VM, S_WAIT_LOADCNT_DSCNT), (VS, S_WAIT_STORECNT_DSCNT)] {
        if is_asked(counts[which]) && is_asked(counts[LGKM]) {
            add(bare(opcode, i32::from(counts[which]) << 8 | i32::from(counts[LGKM])));
            (counts[which], counts[LGKM]) = (NO_WAIT, NO_WAIT);
        }
    }
    let alone = [S_WAIT_LOADCNT, S_WAIT_DSCNT, S_WAIT_STORECNT, S_WAIT_KMCNT].into_iter().zip(counts);
    alone.filter(|&(_, count)| is_asked(count)).for_each(|(opcode, count)| add(bare(opcode, count.into())));
}
