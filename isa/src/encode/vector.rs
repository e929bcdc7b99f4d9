//! The rules that hold between the operands of a vector instruction.

use crate::{Class, Features, Format, Illegal, Inst, Opcode, Operand, OperandType, Props, Reg, Target};

#[inline(always)]
pub(super) fn check_vector_operands(inst: &Inst, scalars: usize, target: &Target) -> Result<(), Illegal> {
    let info = inst.opcode.info();
    if scalars + usize::from(info.has(Props::READS_VCC | Props::READS_M0)) > 1 && overloads_constant_bus(inst, target) {
        return Err(Illegal::ConstantBus);
    }
    if info.srcs[2] == OperandType::Mask && !matches!(inst.srcs[2], Operand::Reg(reg) if reg.class() == Class::Sgpr) {
        return Err(Illegal::Source(2));
    }
    if info.has(Props::EARLY_CLOBBER) || info.defs[1] != OperandType::None || info.format == Format::Vop3p {
        check_rare_operands(inst, target)?;
    }
    Ok(())
}

#[inline(never)]
fn check_rare_operands(inst: &Inst, target: &Target) -> Result<(), Illegal> {
    let overlaps =
        |source: &Operand| matches!((inst.defs[0], *source), (Operand::Reg(a), Operand::Reg(b)) if a.overlaps(b));
    match inst.opcode {
        Opcode::V_SWAP_B32 | Opcode::V_SWAP_B16 if inst.defs != [inst.srcs[1], inst.srcs[0]] => Err(Illegal::Source(1)),
        Opcode::V_ACCVGPR_WRITE_B32 if inst.srcs[0].class() == Some(Class::Sgpr) && !target.has(Features::CDNA2) => {
            Err(Illegal::Source(0))
        }
        _ if inst.opcode.info().has(Props::EARLY_CLOBBER) && inst.srcs.iter().any(overlaps) => Err(Illegal::Overlap),
        _ => Ok(()),
    }
}

#[inline(never)]
fn overloads_constant_bus(inst: &Inst, target: &Target) -> bool {
    let info = inst.opcode.info();
    let [first, second, third, _] = inst.srcs;
    let implied = match () {
        () if info.has(Props::READS_VCC) => target.vcc().into(),
        () if info.has(Props::READS_M0) => Reg::M0.into(),
        () => Operand::None,
    };
    let is_lane_in_m0 = inst.opcode == Opcode::V_WRITELANE_B32 && second == Reg::M0.into();
    let sources = [first, if is_lane_in_m0 { Operand::None } else { second }, third, implied];
    // A literal that is read at two widths takes the bus twice.
    let repeats = |index: usize| {
        let is_as_wide =
            |other: usize| !sources[index].is_literal() || info.srcs[other].size() == info.srcs[index].size();
        (0..index).any(|other| sources[other] == sources[index] && is_as_wide(other))
    };
    let uses = (0..sources.len()).filter(|&index| sources[index].uses_constant_bus() && !repeats(index)).count();
    uses > if inst.opcode.is_wide_shift() { 1 } else { target.constant_bus_limit() }
}

impl Operand {
    /// Whether it is a literal or a scalar register other than `null`.
    #[inline]
    pub fn uses_constant_bus(self) -> bool {
        match self {
            Self::Reg(reg) if reg.index == Reg::NULL.index => false,
            _ => self.is_literal() || self.class() == Some(Class::Sgpr),
        }
    }
}
