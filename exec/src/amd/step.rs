//! Runs a wave, one checked instruction at a time.

use wavesmith_isa::{Features, Generation, Inst, Opcode, Operand, Reg};

use super::budget::Budget;
use super::clock::TAKEN_BRANCH;
use super::code::{Action, Code, Decoded};
use super::counts::Counts;
use super::lane::field;
use super::load::Kernel;
use super::memory::{self, Device};
use super::waits::Queue;
use super::wave::{Mode, Status, Wave};
use super::{scalar, vector};
use crate::{FaultKind, Launch};

/// A wave gives way after this many instructions, so that one that spins lets the others go on.
const TURN: u32 = 1 << 16;

/// Why a wave can't go on.
pub enum Stop {
    Fault(FaultKind),
    Unsupported(String),
}

impl From<FaultKind> for Stop {
    fn from(kind: FaultKind) -> Self {
        Self::Fault(kind)
    }
}

/// All that the waves of a launch share, but for the code.
pub struct Machine<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a Launch,
    pub device: Device<'a>,
    pub budget: Budget,
    pub counts: Counts,
}

impl Machine<'_> {
    /// After an error, the wave's `pc` is that of the instruction at fault.
    pub fn take_turn(&mut self, wave: &mut Wave, code: &mut Code) -> Result<(), Stop> {
        let turn = if self.launch.interleave { 1 } else { TURN };
        for _ in 0..turn {
            if wave.status != Status::Running {
                break;
            }
            if wave.steps == self.launch.step_limit {
                return Err(FaultKind::StepLimit(wave.steps).into());
            }
            wave.steps += 1;
            let pc = wave.pc;
            let decoded = code.fetch(pc, self.kernel, &mut self.budget)?;
            let outcome = match indexed(&decoded.inst, wave)? {
                Some(inst) => Decoded::new(&[inst], decoded.size, self.kernel, &mut self.budget)
                    .and_then(|it| self.step(wave, &it)),
                None => self.step(wave, decoded),
            };
            outcome.inspect_err(|_| wave.pc = pc)?;
        }
        Ok(())
    }

    fn step(&mut self, wave: &mut Wave, decoded: &Decoded) -> Result<(), Stop> {
        // gfx803 has nothing else for global memory, and code that knows its pointers counts such accesses in order.
        let is_global = decoded.queues == [Queue::Flat]
            && wave.target.generation == Generation::Gfx8
            && !memory::flat_reaches_lds(wave, &decoded.inst);
        let queues = if is_global { &[Queue::Vector] } else { decoded.queues };
        wave.waits.check(decoded, queues, &self.kernel.target)?;
        wave.hazards.advance(decoded, &self.kernel.target)?;
        let next = wave.pc + u64::from(decoded.size);
        wave.pc = next;
        wave.clock.now += u64::from(decoded.cycles);
        self.act(wave, decoded)?;
        wave.waits.issue(queues, &decoded.writes, wave.clock.now);
        if wave.pc != next {
            wave.clock.now += TAKEN_BRANCH;
        }
        Ok(())
    }

    fn act(&mut self, wave: &mut Wave, decoded: &Decoded) -> Result<(), Stop> {
        let inst = &decoded.inst;
        self.counts.vector_instructions += u64::from(inst.opcode.info().format.is_valu());
        match decoded.action {
            Action::Simple(operation) => operation(wave, inst),
            Action::Vector(operation) => match decoded.partner.as_deref() {
                Some((other, second)) => vector::execute_dual([(inst, operation), (other, *second)], wave, self.launch),
                None => vector::execute(operation, wave, inst, self.launch),
            },
            Action::Uniform(operation) => vector::execute_uniform(operation, wave, inst, self.launch),
            Action::ScalarLoad => {
                self.counts.scalar_loads += 1;
                self.device.scalar_load(wave, inst)?;
            }
            Action::InvalidateScalarCache => self.device.invalidate_scalar_cache(),
            Action::Access(access) => {
                access.count(inst, &mut self.counts);
                access.execute(&mut self.device, wave, inst)?;
            }
            Action::SetMode => {
                scalar::set_mode(wave, inst);
                check_mode(wave.mode)?;
            }
            Action::Wait(wait) => wave.waits.wait(wait, &mut wave.clock),
            Action::Barrier => {
                let drains_first = !wave.target.generation.is_rdna() && !wave.target.has(Features::CDNA2);
                if drains_first && !wave.waits.is_idle() {
                    return Err(FaultKind::BarrierWithAccesses.into());
                }
                if inst.opcode == Opcode::S_BARRIER_WAIT && !std::mem::take(&mut wave.has_signalled) {
                    return Err(FaultKind::BarrierNeverMet.into());
                }
                wave.status = Status::AtBarrier;
            }
            Action::Trap => return Err(FaultKind::Trap.into()),
        }
        Ok(())
    }
}

pub fn check_mode(mode: Mode) -> Result<(), Stop> {
    match mode.is_supported() {
        true => Ok(()),
        false => {
            Err(Stop::Unsupported(format!("the mode {:#x}: it rounds only to nearest, without exceptions", mode.0)))
        }
    }
}

/// If M0 moves some of an instruction's registers, the instruction that names them outright.
#[inline]
fn indexed(inst: &Inst, wave: &Wave) -> Result<Option<Inst>, FaultKind> {
    let m0 = wave.sgpr(Reg::M0) as u32;
    let (sgprs, vgprs) = (0..wave.target.max_sgprs() as u16, Reg::FIRST_VGPR..Reg::FIRST_AGPR);
    // A bit for each of three sources, then one for the result.
    let (moved, distance, registers) = match inst.opcode {
        Opcode::S_MOVRELS_B32 | Opcode::S_MOVRELS_B64 => (0b0001, m0, sgprs),
        Opcode::S_MOVRELD_B32 | Opcode::S_MOVRELD_B64 => (0b1000, m0, sgprs),
        Opcode::V_MOVRELS_B32 => (0b0001, m0, vgprs),
        Opcode::V_MOVRELD_B32 => (0b1000, m0, vgprs),
        Opcode::V_MOVRELSD_B32 => (0b1001, m0, vgprs),
        opcode if wave.mode.0 & Mode::INDEXES_VGPRS != 0 && opcode.info().format.is_valu() => {
            (field(m0, 12, 4), field(m0, 0, 8), vgprs)
        }
        _ => return Ok(None),
    };
    let mut inst = *inst;
    for (bit, operand) in inst.srcs[..3].iter_mut().chain(&mut inst.defs[..1]).enumerate() {
        if let Operand::Reg(reg) = operand
            && moved >> bit & 1 != 0
            && registers.contains(&reg.index)
        {
            if distance > u32::from(registers.end.saturating_sub(reg.index + u16::from(reg.size))) {
                return Err(FaultKind::Undefined(format!("the index {distance} in M0 leaves the register file")));
            }
            reg.index += distance as u16;
        }
    }
    Ok(Some(inst))
}
