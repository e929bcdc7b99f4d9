//! A kernel's instructions, each decoded when a wave first reaches it.

use smallvec::SmallVec;
use wavesmith_isa::{Features, Generation, Inst, Opcode, Operand, Props, Reg, Target};

use super::budget::Budget;
use super::load::{Image, Kernel};
use super::memory::Access;
use super::step::Stop;
use super::waits::{Queue, Wait};
use super::wave::{SCALAR_REGISTERS, Wave};
use super::{clock, hazards, memory, scalar, vector};
use crate::FaultKind;

/// The messages that `s_sendmsg` may send.
const INTERRUPT: i32 = 1;
const RELEASE_VGPRS: i32 = 3;

#[derive(Clone, Copy)]
pub enum Action {
    /// It needs nothing but the wave, and can't fail.
    Simple(fn(&mut Wave, &Inst)),
    Vector(vector::Operation),
    /// A vector operation on one value, with its result in an SGPR or SCC.
    Uniform(vector::Operation),
    ScalarLoad,
    InvalidateScalarCache,
    Access(Access),
    SetMode,
    Wait(Wait),
    Barrier,
    Trap,
}

impl Action {
    const NOTHING: Self = Self::Simple(|_, _| {});

    fn of(inst: &Inst, target: &Target) -> Option<Self> {
        let (info, mnemonic) = (inst.opcode.info(), inst.opcode.mnemonic());
        if let Some(wait) = Wait::of(inst, target) {
            return Some(Self::Wait(wait));
        }
        let has_floats = info.defs[0].is_float() || info.srcs[0].is_float();
        Some(match inst.opcode {
            Opcode::S_BARRIER => Self::Barrier,
            Opcode::S_BARRIER_WAIT if inst.imm == -1 => Self::Barrier,
            // It may do nothing there, so the code must go on to interrupt the queue or halt.
            Opcode::S_TRAP if target.has(Features::TRAP_BUG) => Self::NOTHING,
            Opcode::S_TRAP | Opcode::S_SETHALT => Self::Trap,
            Opcode::S_SENDMSG if inst.imm == INTERRUPT => Self::Trap,
            Opcode::S_SENDMSG if inst.imm == RELEASE_VGPRS && target.generation >= Generation::Gfx11 => Self::NOTHING,
            Opcode::S_SETREG_B32 | Opcode::S_SETREG_IMM32_B32 if scalar::names_mode(inst) => Self::SetMode,
            Opcode::S_ROUND_MODE | Opcode::S_DENORM_MODE => Self::SetMode,
            Opcode::S_DCACHE_INV | Opcode::S_DCACHE_INV_VOL => Self::InvalidateScalarCache,
            Opcode::V_NOP | Opcode::S_GL1_INV => Self::NOTHING,
            // There is one copy of memory, so caches need no care.
            _ if info.format.is_vmem() && info.has(Props::SIDE_EFFECT) => Self::NOTHING,
            _ if mnemonic.starts_with("s_load_") => Self::ScalarLoad,
            _ if has_floats && (info.format.is_salu() || info.has(Props::SCALAR_RESULT)) => {
                Self::Uniform(vector::operation(inst.opcode)?)
            }
            _ if mnemonic.starts_with("s_") => Self::Simple(scalar::operation(inst, target)?),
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
    /// The other half of a dual issue.
    pub partner: Option<Box<(Inst, vector::Operation)>>,
    pub size: u32,
    pub cycles: u32,
    pub action: Action,
    pub queues: &'static [Queue],
    pub is_transcendental: bool,
    /// EXEC as the lane mask is left out, and so is a result of which a part is kept.
    pub reads: SmallVec<[Reg; 6]>,
    pub writes: SmallVec<[Reg; 6]>,
}

impl Decoded {
    /// It takes one instruction, or the two halves of a dual issue.
    pub fn new(insts: &[Inst], size: u32, kernel: &Kernel, budget: &mut Budget) -> Result<Self, Stop> {
        let (inst, target) = (insts[0], &kernel.target);
        let unsupported = || Stop::Unsupported(format!("the instruction `{}`", inst.display(target)));
        let (mut reads, mut writes) = (SmallVec::new(), SmallVec::new());
        for inst in insts {
            let info = inst.opcode.info();
            let implied = |props, reg: Reg| if info.has(props) { reg.into() } else { Operand::None };
            let accumulates = info.has(Props::READS_RESULT) && (info.format.has_forms() || info.format.is_salu());
            reads.extend(registers(&inst.srcs));
            reads.extend(registers(&[implied(Props::READS_VCC, target.vcc()), implied(Props::READS_M0, Reg::M0)]));
            reads.extend(registers(&inst.defs[..accumulates.into()]));
            writes.extend(registers(&[inst.defs[0], inst.defs[1], implied(Props::WRITES_EXEC, target.exec())]));
        }
        for &register in reads.iter().chain(&writes) {
            budget.admit(register)?;
        }
        // gfx11 keeps M0 in a register of the trap handler while it traps, and gfx12 has the group's ids there.
        let is_missing = |reg: &Reg| {
            (Reg::ttmp(0).index..Reg::M0.index).contains(&reg.index) && target.generation < Generation::Gfx11
        };
        let is_constant = |reg: &Reg| reg.index < Reg::FIRST_VGPR && reg.indices().end > SCALAR_REGISTERS;
        if reads.iter().chain(&writes).any(is_missing) || writes.iter().any(is_constant) {
            return Err(unsupported());
        }
        hazards::check_alone(&inst, target, kernel.descriptor.vgprs)?;
        let partner =
            |&half: &Inst| vector::operation(half.opcode).map(|it| Box::new((half, it))).ok_or_else(unsupported);
        Ok(Self {
            inst,
            partner: insts.get(1).map(partner).transpose()?,
            size,
            cycles: clock::issue_cycles(&inst),
            action: Action::of(&inst, target).ok_or_else(unsupported)?,
            queues: Queue::of(&inst, target),
            is_transcendental: hazards::is_transcendental(inst.opcode),
            reads,
            writes,
        })
    }
}

fn registers(operands: &[Operand]) -> impl Iterator<Item = Reg> {
    operands.iter().filter_map(|operand| match *operand {
        Operand::Reg(reg) if reg != Reg::NULL => Some(reg),
        _ => None,
    })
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
    pub fn fetch(&mut self, pc: u64, kernel: &Kernel, budget: &mut Budget) -> Result<&Decoded, Stop> {
        let offset = pc.wrapping_sub(self.address) as usize;
        let Some(place) = self.places.get_mut(offset / 4).filter(|_| offset.is_multiple_of(4)) else {
            return Err(FaultKind::IllegalInstruction("the program counter left the code".into()).into());
        };
        if *place == 0 {
            let (issue, size) = wavesmith_isa::decode(&self.bytes[offset..], &kernel.target)
                .map_err(|error| FaultKind::IllegalInstruction(error.to_string()))?;
            self.decoded.push(Decoded::new(issue.insts(), size as u32, kernel, budget)?);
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
