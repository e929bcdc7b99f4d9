//! The dependences that the hardware leaves to software, checked along the path that a wave takes.

mod clause;
mod gcn;
mod rdna;
mod rdna1;
mod scalar_reuse;

use wavesmith_isa::{Class, Features, Format, Generation, Inst, Opcode, Operand, Props, Reg, Target};

use super::code::Decoded;
use crate::FaultKind;

pub struct Hazards {
    rules: Rules,
    replay: clause::Replay,
}

#[allow(clippy::large_enum_variant)]
enum Rules {
    Gcn(gcn::Gcn),
    Rdna(rdna::Rdna),
}

impl Hazards {
    pub fn new(target: &Target) -> Self {
        let rules = match target.generation.is_rdna() {
            true => Rules::Rdna(rdna::Rdna::default()),
            false => Rules::Gcn(gcn::Gcn::default()),
        };
        Self { rules, replay: clause::Replay::default() }
    }

    /// Checks an instruction against those before it, then notes what it does.
    #[inline]
    pub fn advance(&mut self, decoded: &Decoded, target: &Target) -> Result<(), FaultKind> {
        match &mut self.rules {
            Rules::Gcn(rules) => rules.advance(decoded, target)?,
            Rules::Rdna(rules) => rules.advance(decoded, target)?,
        }
        if target.may_replay() { self.replay.extend(decoded, target) } else { Ok(()) }
    }
}

pub fn wait_states(inst: &Inst) -> u32 {
    // Only three bits of the count are certain to be read on every processor.
    if inst.opcode == Opcode::S_NOP { (inst.imm as u32 & 7) + 1 } else { 1 }
}

/// The errata that one instruction meets alone. The wave has this many VGPRs.
pub fn check_alone(inst: &Inst, target: &Target, vgprs: u32) -> Result<(), FaultKind> {
    let overlaps_result = |source: &Operand| match (*source, inst.defs[0]) {
        (Operand::Reg(source), Operand::Reg(result)) => source.overlaps(result),
        _ => false,
    };
    match inst.opcode {
        Opcode::V_MAD_U64_U32 | Opcode::V_MAD_I64_I32 => forbid(
            target.has(Features::MAD_64_OVERLAP_BUG) && inst.srcs[..2].iter().any(overlaps_result),
            "the result of a 64-bit multiply-add overlaps a factor",
        ),
        Opcode::V_LSHLREV_B64 | Opcode::V_LSHRREV_B64 | Opcode::V_ASHRREV_I64 => forbid(
            target.has(Features::SHIFT_COUNT_BUG) && inst.srcs[0] == Reg::vgpr(vgprs as u16 - 1, 1).into(),
            "the count of a 64-bit shift is in the wave's last VGPR",
        ),
        opcode if opcode.info().has(Props::BRANCH) && opcode.info().format == Format::Sopp => {
            forbid(target.has(Features::RDNA1) && inst.imm == 0x3f, "a branch goes 0x3f words ahead")
        }
        _ => Ok(()),
    }
}

#[inline]
fn forbid(happens: bool, rule: &'static str) -> Result<(), FaultKind> {
    if happens { Err(FaultKind::Erratum { rule }) } else { Ok(()) }
}

/// A bit for each scalar register among these.
#[inline]
fn sgpr_set(registers: &[Reg]) -> u128 {
    let scalar = registers.iter().filter(|register| register.index < 128);
    scalar.fold(0, |set, register| set | ((1 << register.size) - 1) << register.index)
}

fn vgprs(registers: &[Reg]) -> impl Iterator<Item = Reg> {
    registers.iter().copied().filter(|register| register.class() == Class::Vgpr)
}

/// Whether the transcendental unit runs it.
pub fn is_transcendental(opcode: Opcode) -> bool {
    let stem = opcode.mnemonic().strip_prefix("v_").and_then(|name| name.split('_').next());
    matches!(stem, Some("exp" | "log" | "rcp" | "rsq" | "sqrt" | "sin" | "cos"))
}

fn is_gfx908(target: &Target) -> bool {
    target.generation == Generation::Gfx9 && target.has(Features::AGPRS) && !target.has(Features::CDNA2)
}
