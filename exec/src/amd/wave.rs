//! The state of one wave.

use wavesmith_ir::Type;
use wavesmith_isa::{Inst, Operand, OperandType, Reg, Target};

use super::clock::Clock;
use super::hazards::Hazards;
use super::lane::{LANES, Lane, Lanes, field};
use super::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::waits::Waits;
use crate::Noise;

pub const FLAT_SCRATCH: Reg = Reg::sgpr(102, 2);
pub const XNACK_MASK: Reg = Reg::sgpr(104, 2);
pub const VCC_ZERO: u16 = 251;
pub const EXEC_ZERO: u16 = 252;
const SHARED_BASE: u16 = 235;
const SHARED_LIMIT: u16 = 236;
const PRIVATE_BASE: u16 = 237;
const PRIVATE_LIMIT: u16 = 238;
/// The source numbers below this are registers that hold what was written to them.
pub const SCALAR_REGISTERS: usize = 128;
/// SGPRs, VGPRs and AGPRs together, by their indices.
pub const SOURCE_NUMBERS: usize = 768;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    AtBarrier,
    Ended,
}

/// The mode register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode(pub u32);

impl Mode {
    pub const INDEXES_VGPRS: u32 = 1 << 27;
    /// Both denormal modes, the DX10 clamp, the IEEE mode and indexing. The rest, rounding included, must stay zero.
    const SUPPORTED: u32 = 0x3f0 | Self::INDEXES_VGPRS;

    pub fn is_supported(self) -> bool {
        self.0 & !Self::SUPPORTED == 0
    }

    fn denormals(self, ty: Type) -> u32 {
        field(self.0, if ty == Type::F32 { 4 } else { 6 }, 2)
    }

    pub fn flushes_inputs(self, ty: Type) -> bool {
        self.denormals(ty) & 1 == 0
    }

    pub fn flushes_results(self, ty: Type) -> bool {
        self.denormals(ty) & 2 == 0
    }

    pub fn clamps_nan(self) -> bool {
        self.0 & 1 << 8 != 0
    }

    pub fn is_ieee(self) -> bool {
        self.0 & 1 << 9 != 0
    }
}

pub struct Wave {
    pub target: Target,
    pub status: Status,
    /// The address of the next instruction.
    pub pc: u64,
    pub steps: u64,
    pub sgprs: [u32; SCALAR_REGISTERS],
    pub scc: bool,
    /// Any AGPRs follow from 256.
    pub vgprs: Vec<Lanes<u32>>,
    pub mode: Mode,
    /// Each lane's private memory in turn.
    pub scratch: Vec<u8>,
    /// Where the hardware would have that memory.
    pub scratch_address: u64,
    /// On gfx10, where `flat_scratch` is no SGPR.
    pub flat_scratch: [u32; 2],
    /// On gfx12: whether it has signalled the barrier and not yet waited for it.
    pub has_signalled: bool,
    pub waits: Waits,
    pub hazards: Hazards,
    pub clock: Clock,
}

impl Wave {
    pub fn new(target: Target, vgprs: u32, scratch_bytes: u32, scratch_address: u64) -> Self {
        Self {
            target,
            status: Status::Ended,
            pc: 0,
            steps: 0,
            sgprs: [0; SCALAR_REGISTERS],
            scc: false,
            vgprs: vec![[0; LANES]; vgprs as usize],
            mode: Mode::default(),
            scratch: vec![0; (scratch_bytes * target.wave_size) as usize],
            scratch_address,
            flat_scratch: [0; 2],
            has_signalled: false,
            waits: Waits::default(),
            hazards: Hazards::new(&target),
            clock: Clock::default(),
        }
    }

    /// Makes it a new wave, with noise in every register and in scratch.
    pub fn restart(&mut self, pc: u64, mode: Mode, noise: &mut Noise) {
        (self.status, self.pc, self.steps, self.mode) = (Status::Running, pc, 0, mode);
        (self.waits, self.clock, self.flat_scratch, self.has_signalled) = Default::default();
        self.hazards = Hazards::new(&self.target);
        for words in [&mut self.sgprs, self.vgprs.as_flattened_mut()] {
            words.as_chunks_mut().0.fill_with(|| split(noise.word()));
        }
        self.sgprs[usize::from(Reg::NULL.index)] = 0;
        self.scc = noise.word() & 1 != 0;
        noise.fill(&mut self.scratch);
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.sgpr(self.target.exec())
    }

    #[inline]
    pub fn vcc(&self) -> u64 {
        self.sgpr(self.target.vcc())
    }

    #[inline]
    pub fn lanes(&self) -> usize {
        self.target.wave_size as usize
    }

    /// One or two SGPRs, or a source that the hardware computes.
    #[inline]
    pub fn sgpr(&self, reg: Reg) -> u64 {
        let index = usize::from(reg.index);
        match reg.index {
            _ if index < SCALAR_REGISTERS && reg.size == 1 => self.sgprs[index].into(),
            _ if index < SCALAR_REGISTERS - 1 => join(self.sgprs[index], self.sgprs[index + 1]),
            _ => self.computed_source(reg.index),
        }
    }

    fn computed_source(&self, number: u16) -> u64 {
        match number {
            SHARED_BASE => SHARED_APERTURE,
            SHARED_LIMIT => SHARED_APERTURE | u64::from(u32::MAX),
            PRIVATE_BASE => PRIVATE_APERTURE,
            PRIVATE_LIMIT => PRIVATE_APERTURE | u64::from(u32::MAX),
            VCC_ZERO => (self.vcc() == 0).into(),
            EXEC_ZERO => (self.exec() == 0).into(),
            _ => self.scc.into(),
        }
    }

    /// Writes one or two SGPRs.
    #[inline]
    pub fn set_sgpr(&mut self, reg: impl Into<Operand>, value: u64) {
        if let Operand::Reg(reg) = reg.into()
            && reg != Reg::NULL
        {
            self.sgprs[reg.indices()].iter_mut().zip(split(value)).for_each(|(sgpr, word)| *sgpr = word);
        }
    }

    /// An operand that is the same in all lanes. An absent one is zero.
    #[inline]
    pub fn uniform(&self, operand: Operand, operand_type: OperandType) -> u64 {
        match operand {
            Operand::Reg(reg) => self.sgpr(reg),
            _ => operand.constant_bits(operand_type).unwrap_or(0),
        }
    }

    /// A source that is the same in all lanes.
    #[inline]
    pub fn source<T: Lane>(&self, inst: &Inst, slot: usize) -> T {
        T::from_bits(self.uniform(inst.srcs[slot], inst.opcode.info().srcs[slot]))
    }

    /// One word of an operand, in each lane.
    #[inline]
    pub fn words(&self, operand: Operand, operand_type: OperandType, word: usize) -> Lanes<u32> {
        match vgpr_number(operand) {
            Some(number) => self.vgprs[number + word],
            None => [split(self.uniform(operand, operand_type))[word]; LANES],
        }
    }
}

#[inline]
pub fn vgpr_number(operand: Operand) -> Option<usize> {
    match operand {
        Operand::Reg(reg) => reg.index.checked_sub(Reg::FIRST_VGPR).map(usize::from),
        _ => None,
    }
}

#[inline]
pub fn split(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

#[inline]
pub fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// How a message names the register with this source number.
pub fn register_name(number: usize, target: &Target) -> String {
    Reg { index: number as u16, size: 1 }.display(target).to_string()
}
