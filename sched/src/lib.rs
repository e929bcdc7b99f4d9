//! Scheduling, wait counters and hazards for wavesmith.
//!
//! [`Scheduler::schedule`] runs before allocation. Registers are free until one more would cost a resident wave, so
//! it first finds the most waves that the kernel can have, sinking instructions toward their uses in the blocks that
//! stand in the way. It then spends the registers that this occupancy leaves on latency: it walks each block with a
//! clock, pulls loads and their address arithmetic up from a bounded window, and fills the stalls that remain with
//! independent work. Whatever has no reason to move keeps its order, and a block with no loads and low pressure
//! never gets a dependence graph.
//!
//! After allocation, [`Scheduler::insert_waits`] follows the pending accesses along the wave's paths, and
//! [`Scheduler::resolve_hazards`] adds the wait states that the hardware doesn't keep by itself. That comes last,
//! because moving or removing any instruction can expose a hazard.

mod hazards;
mod order;
mod waits;

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Inst, Operand, Program, Props, Reg, Target, Timing};

/// How many registers the hardware's source numbering has room for.
const REGISTER_COUNT: usize = 512;

/// The buffers of the three passes. One value serves any number of programs.
#[derive(Debug, Default)]
pub struct Scheduler {
    order: order::Order,
    waits: waits::Waits,
    hazards: hazards::Hazards,
}

impl Scheduler {
    /// Reorders the instructions within each block, before allocation. The program's `liveness` stays right.
    pub fn schedule(&mut self, program: &mut Program, liveness: &Liveness, target: &Target) {
        self.order.run(program, liveness, target);
    }

    /// Adds the `s_waitcnt` instructions that an allocated program needs, and drops those that wait for nothing.
    pub fn insert_waits(&mut self, program: &mut Program, target: &Target) {
        self.waits.run(program, target);
    }

    /// Adds the `s_nop` instructions that a program needs once all its other instructions are in place.
    pub fn resolve_hazards(&mut self, program: &mut Program, target: &Target) {
        self.hazards.run(program, target);
    }
}

#[inline]
fn register(operand: &Operand) -> Option<Reg> {
    match operand {
        Operand::Reg(reg) => Some(*reg),
        _ => None,
    }
}

#[inline]
fn writes_memory(inst: &Inst) -> bool {
    inst.opcode.info().has(Props::STORE | Props::ATOMIC)
}

/// How long an instruction keeps the wave from issuing the next, counted in plain vector instructions.
#[inline]
fn issue_time(inst: &Inst) -> u32 {
    match inst.opcode.info().timing {
        Timing::Lds | Timing::VectorMemory => 1 + u32::from(inst.defs[0].size().max(inst.srcs[1].size())),
        Timing::ScalarMemory => 1,
        timing => timing.latency(),
    }
}
