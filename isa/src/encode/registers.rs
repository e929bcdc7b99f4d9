//! Which registers a target has, and the bits that choose among their files.

use crate::layout::memory::{LAYOUTS, SCRATCH_WITHOUT_REGISTERS};
use crate::layout::{Kinds, Layout};
use crate::{Features, Generation, Illegal, Inst, Operand, Reg, Target};

/// Its kind and its number in the encoding. No kind at all if the registers do not exist or are misaligned.
#[inline(always)]
pub(super) fn register(reg: Reg, size: u8, target: &Target) -> (Kinds, u32) {
    let (first, end) = (reg.indices().start, reg.indices().end);
    let (kind, is_valid) = match first {
        256.. if end <= 512 => (Kinds::VGPR, size == 1 || first % 2 == 0 || !target.has(Features::CDNA2)),
        ..102 if end <= 102 => (Kinds::SGPR, is_aligned(reg)),
        106 => (Kinds::SGPR, size <= 2),
        _ => return rare_register(reg, size, target),
    };
    (if is_valid && reg.size == size { kind } else { Kinds::empty() }, reg.index.into())
}

#[inline(always)]
fn is_aligned(reg: Reg) -> bool {
    reg.index & if reg.size > 2 { 3 } else { u16::from(reg.size).wrapping_sub(1) } == 0
}

#[cold]
fn rare_register(reg: Reg, size: u8, target: &Target) -> (Kinds, u32) {
    let (generation, end) = (target.generation, reg.indices().end);
    let (kind, is_valid) = match reg.index {
        512.. => (Kinds::AGPR, end <= 768 && (size == 1 || reg.index.is_multiple_of(2))),
        ..=105 if generation.is_rdna() => (Kinds::SGPR, is_aligned(reg) && end <= 106),
        102 | 103 | 107 => (Kinds::SGPR, is_aligned(reg) && size <= 2),
        104 | 105 => (Kinds::SGPR, is_aligned(reg) && size <= 2 && target.has(Features::XNACK)),
        108..124 => (Kinds::SGPR, is_aligned(reg) && end <= 124 && generation != Generation::Gfx8),
        124 => (Kinds::M0, size == 1),
        125 => (Kinds::NULL, generation.is_rdna() && size <= 2),
        126 | 127 => (Kinds::EXEC, is_aligned(reg)),
        235..=238 => (Kinds::READ_ONLY, size <= 2 && generation != Generation::Gfx8),
        251 | 252 => (Kinds::READ_ONLY, size <= 2 && generation < Generation::Gfx11),
        253 => (Kinds::READ_ONLY, size <= 2),
        _ => (Kinds::empty(), false),
    };
    let number = if kind == Kinds::AGPR { reg.index - 256 } else { target.exchange_m0_and_null(reg.index) };
    (if is_valid && (reg.size == size || kind == Kinds::NULL) { kind } else { Kinds::empty() }, number.into())
}

impl Target {
    /// Turns a [`Reg`]'s index into its number in the encoding, and back.
    pub(crate) fn exchange_m0_and_null(&self, number: u16) -> u16 {
        number ^ u16::from(number | 1 == Reg::NULL.index && self.generation >= Generation::Gfx11)
    }
}

/// One bit makes all the data of a memory instruction AGPRs.
pub(super) fn pack_accumulators(inst: &Inst, layout: &Layout, target: &Target) -> Result<u128, Illegal> {
    if inst.opcode.info().format.is_valu() {
        return Ok(0);
    }
    let is_vgpr = |operand| matches!(operand, Operand::Reg(Reg { index: 256..512, .. }));
    match [inst.defs[0], inst.srcs[1], inst.srcs[2]].into_iter().any(is_vgpr) || !target.has(Features::CDNA2) {
        true => Err(if inst.defs[0] == Operand::None { Illegal::Source(1) } else { Illegal::Result(0) }),
        false => Ok(layout.accumulator.put(1)),
    }
}

/// A scratch address is a VGPR or an SGPR. With architected scratch it may be both, and from gfx1030 neither.
pub(super) fn pack_scratch_mode(inst: &Inst, target: &Target) -> Result<u128, Illegal> {
    let [has_vgpr, has_sgpr] = [0, 2].map(|index| inst.srcs[index] != Operand::None);
    if target.has(Features::ARCHITECTED_SCRATCH) {
        Ok(if has_vgpr { LAYOUTS[target.generation as usize].scratch_has_vgpr } else { 0 })
    } else if has_vgpr != has_sgpr {
        Ok(0)
    } else if !has_vgpr && target.generation == Generation::Gfx10 && !target.has(Features::RDNA1) {
        Ok(SCRATCH_WITHOUT_REGISTERS)
    } else {
        Err(Illegal::Source(0))
    }
}
