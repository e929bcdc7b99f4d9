//! A kernel's instructions, each decoded when a wave first reaches it.

use smallvec::SmallVec;
use wavesmith_isa::{Inst, Opcode, Operand, Props, Reg, Target};

use super::budget::Budget;
use super::load::Image;
use super::memory::Access;
use super::step::Stop;
use super::waits::Queue;
use super::wave::{SCALAR_REGISTERS, Wave};
use super::{clock, memory, scalar, vector};
use crate::FaultKind;

#[derive(Clone, Copy)]
pub enum Action {
    /// It needs nothing but the wave, and can't fail.
    Simple(fn(&mut Wave, &Inst)),
    Vector(vector::Operation),
    ScalarLoad,
    InvalidateScalarCache,
    Access(Access),
    SetMode,
    Wait,
    Barrier,
    Trap,
}

impl Action {
    fn of(inst: &Inst) -> Option<Self> {
        let info = inst.opcode.info();
        Some(match inst.opcode {
            Opcode::S_WAITCNT => Self::Wait,
            Opcode::S_BARRIER => Self::Barrier,
            Opcode::S_TRAP => Self::Trap,
            Opcode::S_SETREG_B32 | Opcode::S_SETREG_IMM32_B32 if scalar::names_mode(inst) => Self::SetMode,
            Opcode::S_DCACHE_INV | Opcode::S_DCACHE_INV_VOL => Self::InvalidateScalarCache,
            Opcode::V_NOP | Opcode::BUFFER_WBINVL1 | Opcode::BUFFER_WBINVL1_VOL => Self::Simple(|_, _| {}),
            _ if inst.opcode.mnemonic().starts_with("s_load_") => Self::ScalarLoad,
            _ if inst.opcode.mnemonic().starts_with("s_") => Self::Simple(scalar::operation(inst)?),
            _ => match vector::cross_lane(inst.opcode).or_else(|| memory::permutation(inst)) {
                Some(operation) => Self::Simple(operation),
                None if info.format.is_valu() => Self::Vector(vector::operation(inst.opcode)?),
                None => Self::Access(Access::of(inst)?),
            },
        })
    }
}

pub struct Decoded {
    pub inst: Inst,
    pub size: u32,
    pub cycles: u32,
    pub action: Action,
    pub queue: Option<Queue>,
    /// EXEC as the lane mask is left out, and so is a result that is also read.
    pub reads: SmallVec<[Reg; 6]>,
    pub writes: SmallVec<[Reg; 6]>,
}

impl Decoded {
    pub fn new(inst: Inst, size: u32, budget: &mut Budget) -> Result<Self, Stop> {
        let info = inst.opcode.info();
        let unsupported = || Stop::Unsupported(format!("the instruction `{inst}`"));
        let implied_reads = [(Props::READS_VCC, Reg::VCC), (Props::READS_M0, Reg::M0)];
        let registers = |operands: &[Operand], implied: &[(Props, Reg)]| {
            let named = operands.iter().filter_map(|operand| match operand {
                Operand::Reg(reg) => Some(*reg),
                _ => None,
            });
            let implied = implied.iter().filter(|(props, _)| info.has(*props)).map(|&(_, reg)| reg);
            named.chain(implied).collect::<SmallVec<[Reg; 6]>>()
        };
        let reads = registers(&inst.srcs, &implied_reads);
        let writes = registers(&inst.defs, &[(Props::WRITES_EXEC, Reg::EXEC)]);
        for &register in reads.iter().chain(&writes) {
            budget.admit(register)?;
        }
        let is_missing = |reg: &Reg| reg.index < Reg::FIRST_VGPR && !Wave::has_scalar_source(reg.index);
        let is_constant = |reg: &Reg| reg.index < Reg::FIRST_VGPR && reg.indices().end > SCALAR_REGISTERS;
        if reads.iter().chain(&writes).any(is_missing) || writes.iter().any(is_constant) {
            return Err(unsupported());
        }
        let action = Action::of(&inst).ok_or_else(unsupported)?;
        Ok(Self {
            inst,
            size,
            cycles: clock::issue_cycles(&inst),
            action,
            queue: Queue::of(inst.opcode),
            reads,
            writes,
        })
    }
}

pub struct Code<'a> {
    address: u64,
    bytes: &'a [u8],
    /// For each word of code, one more than the index of the instruction that starts there, or zero.
    places: Vec<u32>,
    decoded: Vec<Decoded>,
}

impl<'a> Code<'a> {
    pub fn new(image: &'a Image, entry: u64) -> Self {
        let (start, bytes) = image.code_around(entry);
        Self { address: image.address + start, bytes, places: vec![0; bytes.len() / 4], decoded: Vec::new() }
    }

    #[inline]
    pub fn fetch(&mut self, pc: u64, target: &Target, budget: &mut Budget) -> Result<&Decoded, Stop> {
        let offset = pc.wrapping_sub(self.address) as usize;
        let Some(place) = self.places.get_mut(offset / 4).filter(|_| offset.is_multiple_of(4)) else {
            return Err(FaultKind::IllegalInstruction("the program counter left the code".into()).into());
        };
        if *place == 0 {
            let (inst, size) = wavesmith_isa::decode(&self.bytes[offset..], target)
                .map_err(|error| FaultKind::IllegalInstruction(error.to_string()))?;
            let &[inst] = inst.insts() else { return Err(Stop::Unsupported("dual issue".into())) };
            self.decoded.push(Decoded::new(inst, size as u32, budget)?);
            *place = self.decoded.len() as u32;
        }
        Ok(&self.decoded[*place as usize - 1])
    }

    /// The text of the instruction at an address.
    pub fn text(&self, pc: u64, target: &Target) -> Option<String> {
        let bytes = self.bytes.get(pc.wrapping_sub(self.address) as usize..)?;
        Some(wavesmith_isa::decode(bytes, target).ok()?.0.display(target).to_string())
    }
}
