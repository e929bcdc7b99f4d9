//! A simple model of time. It ranks two versions of a kernel; it does not predict the hardware.

use wavesmith_isa::{Inst, Opcode, Timing};

/// A SIMD is 16 lanes wide, so a wave issues at most every fourth cycle.
const ISSUE: u32 = 4;
pub const TAKEN_BRANCH: u64 = 16;
pub const SCALAR_LATENCY: u64 = 64;
pub const LDS_LATENCY: u64 = 64;
pub const VECTOR_LATENCY: u64 = 320;

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub now: u64,
    /// The part of `now` that was spent waiting.
    pub stalled: u64,
}

impl Clock {
    pub fn stall_until(&mut self, time: u64) {
        self.stalled += time.saturating_sub(self.now);
        self.now = self.now.max(time);
    }
}

pub fn issue_cycles(inst: &Inst) -> u32 {
    let slots = match inst.opcode.info().timing {
        Timing::VectorHalf => 2,
        Timing::VectorQuarter => 4,
        Timing::VectorDouble => 16,
        // One slot for the address, and one for each word of data.
        Timing::Lds | Timing::VectorMemory => 1 + u32::from(inst.defs[0].size().max(inst.srcs[1].size())),
        _ if inst.opcode == Opcode::S_NOP => super::hazards::wait_states(inst),
        // They only tell the hardware how to issue what follows.
        _ if matches!(inst.opcode, Opcode::S_DELAY_ALU | Opcode::S_CLAUSE) => 0,
        _ => 1,
    };
    ISSUE * slots
}
