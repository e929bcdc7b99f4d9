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
//! [`Scheduler::resolve_hazards`] adds the wait states that the hardware doesn't keep by itself. That comes late,
//! because moving or removing any instruction can expose a hazard. Only RDNA's hints follow it.

mod compact;
mod hazards;
mod hints;
mod order;
mod waits;

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Format, Inst, Memory, Opcode, Operand, Program, Props, Reg, Target, Timing};

/// How many registers the hardware's source numbering has room for.
const REGISTER_COUNT: usize = 512;

/// The buffers of the passes. One value serves any number of programs.
#[derive(Debug, Default)]
pub struct Scheduler {
    order: order::Order,
    waits: waits::Waits,
    hazards: hazards::Hazards,
    hints: hints::Hints,
}

impl Scheduler {
    /// Reorders the instructions within each block, before allocation. The program's `liveness` stays right.
    pub fn schedule(&mut self, program: &mut Program, liveness: &Liveness, target: &Target) {
        self.order.run(program, liveness, target);
    }

    /// Adds the waits that an allocated program needs, and drops those that wait for nothing.
    pub fn insert_waits(&mut self, program: &mut Program, target: &Target) {
        self.waits.run(program, target);
    }

    /// Shortens instructions and pairs them up, once the waits are in place.
    pub fn compact(&mut self, program: &mut Program, target: &Target) {
        compact::run(program, target);
    }

    /// Adds the no-ops and ALU waits that a program needs once all its other instructions are in place.
    pub fn resolve_hazards(&mut self, program: &mut Program, target: &Target) {
        self.hazards.run(program, target);
    }

    /// Adds what changes only the speed: clauses of loads, and the delays of dependent vector instructions.
    pub fn add_hints(&mut self, program: &mut Program, target: &Target) {
        self.hints.run(program, target);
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
fn bare(opcode: Opcode, imm: i32) -> Inst {
    Inst::new(opcode, &[], &[]).with_imm(imm)
}

/// Whether the unit for reciprocals, roots, logarithms and the like runs it.
#[inline]
fn is_transcendental(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        V_EXP_F32 | V_LOG_F32 | V_RCP_F32 | V_RCP_IFLAG_F32 | V_RSQ_F32 | V_SQRT_F32 | V_SIN_F32 | V_COS_F32
    ) || matches!(opcode, V_EXP_F16 | V_LOG_F16 | V_RCP_F16 | V_RSQ_F16 | V_SQRT_F16 | V_SIN_F16 | V_COS_F16)
        || matches!(opcode, V_RCP_F64 | V_RSQ_F64 | V_SQRT_F64)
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

#[inline]
fn may_reach_any_space(inst: &Inst) -> bool {
    inst.opcode.info().format == Format::Flat && !inst.memory.contains(Memory::DEVICE)
}

#[inline]
fn names(operands: &[Operand], reg: Reg) -> bool {
    operands.iter().filter_map(register).any(|other| other.overlaps(reg))
}
