//! The wait states that CDNA needs beyond GCN's. Selection writes EXEC only with scalar instructions.

use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Features, Form, Format, Inst, Props, Reg, Select, Target};

use super::states::{is_vector_with_scalar_result, wide_store_data};
use crate::{is_transcendental, names, register};

/// The most that [`wait_states`] gives.
pub const LONGEST: u32 = 3;

fn is_dot(opcode: Opcode) -> bool {
    matches!(opcode, V_DOT4_I32_I8 | V_DOT4_U32_U8 | V_DOT2_I32_I16 | V_DOT2_U32_U16)
}

fn moves_accumulator(opcode: Opcode) -> bool {
    matches!(opcode, V_ACCVGPR_READ_B32 | V_ACCVGPR_WRITE_B32)
}

/// LLVM also counts a packed instruction whose upper result comes from the upper part of its first source.
fn writes_part(inst: &Inst) -> bool {
    matches!(inst.form, Form::Sdwa(sdwa) if sdwa.dst != Select::Dword)
        || inst.modifiers.op_sel & 8 != 0
        || inst.modifiers.op_sel_hi & 1 != 0
}

/// A quick upper bound on the wait states after `inst`, but for those that [`reach`] knows by itself.
#[inline]
pub fn shadow(inst: &Inst, target: &Target) -> u32 {
    match inst.opcode {
        opcode if is_dot(opcode) => LONGEST,
        opcode if !target.has(Features::CDNA3) => LONGEST * u32::from(moves_accumulator(opcode)),
        _ if is_vector_with_scalar_result(inst) || inst.srcs[1].size() > 2 => 2,
        opcode => u32::from(is_transcendental(opcode) || writes_part(inst)),
    }
}

/// A quick upper bound on the wait states before `inst`, given what is left of the earlier shadows.
#[inline]
pub fn reach(inst: &Inst, shadow: u32) -> u32 {
    let info = inst.opcode.info();
    match inst.opcode {
        V_READFIRSTLANE_B32 | V_ACCVGPR_WRITE_B32 => LONGEST,
        _ if shadow > 0 && (info.format.is_valu() || info.reads_exec()) => LONGEST,
        _ => 0,
    }
}

pub fn wait_states(earlier: &Inst, later: &Inst, target: &Target) -> u32 {
    let (first, second) = (earlier.opcode.info(), later.opcode.info());
    let results = |class: Class| earlier.defs.iter().filter_map(register).filter(move |reg| reg.class() == class);
    let reads = |reg: Reg| names(&later.srcs, reg) || (later.reads_result() && names(&later.defs[..1], reg));
    let (is_vector, is_access) = (second.format.is_valu(), second.format.is_vmem() || second.format == Format::Ds);
    if !first.format.is_valu() {
        let overwrites = is_vector && wide_store_data(earlier).is_some_and(|data| names(&later.defs, data));
        return if overwrites && target.has(Features::CDNA3) { 2 } else { 0 };
    }
    let is_read = results(Class::Vgpr).any(reads);
    let is_written = || results(Class::Vgpr).any(|reg| names(&later.defs, reg));
    if !target.has(Features::CDNA2) {
        if earlier.opcode == V_ACCVGPR_WRITE_B32 && (is_read || is_written()) {
            return 3;
        }
        let needs_two = later.opcode == V_ACCVGPR_WRITE_B32 || (is_access && earlier.opcode == V_ACCVGPR_READ_B32);
        return if is_read && needs_two { 2 } else { u32::from(is_access && moves_accumulator(earlier.opcode)) };
    }
    if is_dot(earlier.opcode) {
        let only_accumulates =
            later.opcode == earlier.opcode && !results(Class::Vgpr).any(|reg| names(&later.srcs[..2], reg));
        if (is_vector || is_access) && !only_accumulates && (is_read || is_written()) {
            return 3;
        }
    }
    if !is_vector || !target.has(Features::CDNA3) {
        return 0;
    }
    if results(Class::Sgpr).any(|reg| reads(reg) || (second.has(Props::READS_VCC) && reg.overlaps(Reg::VCC))) {
        return 2;
    }
    let is_forwarded_late = (is_transcendental(earlier.opcode) && !is_transcendental(later.opcode))
        || matches!(later.opcode, V_READLANE_B32 | V_READFIRSTLANE_B32);
    u32::from((is_read && is_forwarded_late) || (writes_part(earlier) && (is_read || is_written())))
}
