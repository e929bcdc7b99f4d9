//! The bits of modifiers, SDWA, DPP and register halves.

use crate::layout::alu::*;
use crate::layout::{Layout, Places};
use crate::{Dpp, Features, Form, Format, Generation, Illegal, Inst, Modifiers, Opcode, Operand, OperandType, Props};
use crate::{Reg, Sdwa, Select, Switches, Target, syntax};

/// Fails if a set bit has no place.
fn scatter(mask: u8, places: &Places) -> Option<u64> {
    let (mut rest, mut bits) = (mask, 0_u64);
    while rest != 0 {
        bits |= 1 << Some(places[rest.trailing_zeros() as usize]).filter(|&place| place != 0)?;
        rest &= rest - 1;
    }
    Some(bits)
}

impl Inst {
    /// The bits of `op_sel` that the target accepts.
    fn selectable(&self, target: &Target) -> u8 {
        let info = self.opcode.info();
        let sources = (1 << self.opcode.source_count()) - 1;
        match self.opcode {
            Opcode::V_PERMLANE16_B32 | Opcode::V_PERMLANEX16_B32 => 0b11,
            _ if info.format == Format::Vop3p => {
                if info.defs[0].is_packed() || info.srcs[0] == OperandType::F32 {
                    sources
                } else {
                    0
                }
            }
            _ if target.generation >= Generation::Gfx11 => self.opcode.halves(),
            _ if target.generation == Generation::Gfx8 || !info.has(Props::OP_SEL) => 0,
            _ => sources | 0b1000,
        }
    }
}

pub(super) fn pack_modifiers(inst: &Inst, layout: &Layout, target: &Target) -> Option<u64> {
    let info = inst.opcode.info();
    let is_sdwa = matches!(inst.form, Form::Sdwa(_));
    let sources = (1 << inst.opcode.source_count()) - 1;
    let mut modifiers = Modifiers { op_sel_hi: inst.modifiers.op_sel_hi & (sources | !0b111), ..inst.modifiers };
    let is_dot = info.srcs[0].is_packed() && !info.defs[0].is_packed();
    let scales_in_sdwa = info.defs[0].is_float() && target.generation != Generation::Gfx8;
    let is_accepted = (modifiers.neg | modifiers.abs) & !inst.opcode.modifiable_sources() == 0
        && (modifiers.op_sel == 0 || modifiers.op_sel & !inst.selectable(target) == 0)
        && (!is_dot || modifiers.op_sel_hi == sources || !target.has(Features::CDNA3))
        && (modifiers.omod == 0 || (info.has(Props::OMOD) && (!is_sdwa || scales_in_sdwa)))
        && (!inst.has(Switches::CLAMP) || inst.takes_clamp(target) || is_sdwa)
        && (info.format.is_valu() || accepts_cache_policy(inst, target));
    if info.has(Props::HALVES) && layout.modifiers[2][0] == 0 && target.generation >= Generation::Gfx11 {
        // The halves go in the registers' numbers.
        modifiers.op_sel = 0;
    }
    let mut masks = modifiers.masks().into_iter().zip(&layout.modifiers);
    masks.try_fold(0, |bits, (mask, places)| Some(bits | scatter(mask, places)?)).filter(|_| is_accepted)
}

impl Inst {
    fn takes_clamp(&self, target: &Target) -> bool {
        self.opcode.info().has(Props::CLAMP)
            && !(target.generation != Generation::Gfx9
                && matches!(self.opcode, Opcode::V_ALIGNBIT_B32 | Opcode::V_ALIGNBYTE_B32))
    }
}

fn accepts_cache_policy(inst: &Inst, target: &Target) -> bool {
    let is_cdna3 = target.has(Features::CDNA3);
    match (target.generation, inst.opcode) {
        (Generation::Gfx12, _) => syntax::temporal_hint(inst).is_some(),
        // The first of these atomics give nothing back.
        (_, Opcode::GLOBAL_ATOMIC_ADD_F32 | Opcode::GLOBAL_ATOMIC_PK_ADD_F16)
            if inst.has(Switches::GLC) && target.has(Features::AGPRS) && !target.has(Features::CDNA2) =>
        {
            false
        }
        _ if inst.has(Switches::DLC) && inst.opcode.info().has(Props::ATOMIC) => false,
        _ => is_cdna3 || !inst.has(Switches::SC1),
    }
}

/// From gfx11, the top bit of a 16-bit operand's VGPR number picks its half in the short encodings.
pub(super) fn pack_halves(inst: &Inst, layout: &Layout) -> Result<u64, Illegal> {
    let sources = (0..3).map(|index| (index, inst.srcs[index], layout.srcs[index], Illegal::Source(index as u8)));
    let operands = sources.chain([(3, inst.defs[0], layout.defs[0], Illegal::Result(0))]);
    let mut bits = 0;
    for (bit, operand, slot, error) in operands.filter(|operand| inst.opcode.halves() >> operand.0 & 1 != 0) {
        let is_high = inst.modifiers.op_sel >> bit & 1 != 0;
        match operand {
            Operand::Reg(Reg { index: 256..384, .. }) => bits |= slot.field.put(u32::from(is_high) << 7),
            Operand::Reg(Reg { index: 384.., .. }) => return Err(error),
            _ if is_high => return Err(Illegal::Modifier),
            _ => {}
        }
    }
    Ok(bits as u64)
}

pub(super) fn pack_sdwa(inst: &Inst, sdwa: Sdwa, target: &Target) -> Option<u128> {
    let info = inst.opcode.info();
    let source_count = inst.opcode.source_count().min(2);
    let extensible = ((1 << source_count) - 1) & !inst.opcode.modifiable_sources();
    let mut bits = u128::from(scatter(sdwa.sext, &SDWA_SIGN_EXTENSIONS)?);
    for (field, select) in SDWA_SELECTS.into_iter().zip(sdwa.srcs).take(source_count) {
        bits |= field.put(select as u32);
    }
    let is_compare = info.format == Format::Vopc;
    if !is_compare {
        bits |= SDWA_RESULT.put(sdwa.dst as u32) | SDWA_UNUSED.put(sdwa.dst_unused.into());
    }
    let reads_only_vgprs = inst.srcs[..source_count].iter().all(|source| source.class() == Some(crate::Class::Vgpr));
    let is_accepted = sdwa.sext & !extensible == 0
        && sdwa.dst_unused <= 2
        && (sdwa.dst == Select::Dword || !(is_compare || info.has(Props::READS_RESULT)))
        && (reads_only_vgprs || target.generation != Generation::Gfx8);
    is_accepted.then_some(bits)
}

/// The mark in the place of the first source, and the last word.
pub(super) fn pack_dpp(form: Form, layout: &Layout, target: &Target) -> Option<u128> {
    let (mark, word) = match form {
        Form::Dpp(dpp) => (DPP_MARK, dpp_word(dpp, target)?),
        Form::Dpp8(dpp) if dpp.fetch_inactive => (DPP8_INACTIVE_MARK, DPP8_LANES.put(dpp.selects())),
        Form::Dpp8(dpp) => (DPP8_MARK, DPP8_LANES.put(dpp.selects())),
        _ => return None,
    };
    Some(u128::from(mark) << (32 * (layout.words - 2)) | word << (32 * (layout.words - 1)))
}

fn dpp_word(dpp: Dpp, target: &Target) -> Option<u128> {
    let bits = DPP_CONTROL.put(dpp.control.into())
        | DPP_FETCH_INACTIVE.put(dpp.fetch_inactive.into())
        | DPP_BOUND_CONTROL.put(dpp.bound_control.into())
        | DPP_BANK_MASK.put(dpp.bank_mask.into())
        | DPP_ROW_MASK.put(dpp.row_mask.into());
    let is_known = dpp.control <= 0xff || syntax::dpp_controls(target).any(|(control, ..)| control == dpp.control);
    (is_known && dpp.bank_mask | dpp.row_mask < 16 && (!dpp.fetch_inactive || target.generation.is_rdna()))
        .then_some(bits)
}
