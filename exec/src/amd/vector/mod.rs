//! Vector arithmetic. An operation computes all lanes; this file picks it and writes the active lanes back.

mod alu;
mod compare;
mod convert;
mod division;
mod dot;
mod dpp;
mod float;
mod integer;
mod lanes;
mod transcendental;

pub use float::{maximum, minimum};
pub use lanes::cross_lane;

use wavesmith_isa::{Form, Format, Inst, Modifiers, Opcode, OperandType, Props, Sdwa, Target};

use super::lane::{Half, Integer, Lanes, active, split_type};
use super::wave::{Wave, vgpr_number};
use crate::Launch;
use alu::{Alu, part};

pub type Operation = fn(&mut Alu);

/// The mnemonic is the operation's name and then its type. A packed one is the plain one, once for each half.
pub fn operation(opcode: Opcode) -> Option<Operation> {
    let info = opcode.info();
    let name = opcode.mnemonic();
    let name = ["v_pk_", "v_s_", "v_", "s_"].iter().find_map(|prefix| name.strip_prefix(prefix))?;
    let (stem, ty) = split_type(name);
    if opcode == Opcode::V_PK_MOV_B32 {
        return Some(|alu| alu.result = [0, 1].map(|slot| alu.read::<u32>(slot)));
    }
    if matches!(info.format, Format::Vopc | Format::Sopc) {
        return compare::operation(stem.split_once('_')?.1, ty);
    }
    let generic = match ty {
        "b16" | "u16" => integer::generic::<u16>(stem),
        "i16" => integer::generic::<i16>(stem),
        "b32" | "u32" => integer::generic::<u32>(stem),
        "i32" => integer::generic::<i32>(stem),
        "b64" | "u64" => integer::generic::<u64>(stem),
        "i64" => integer::generic::<i64>(stem),
        "f16" => float::generic::<Half>(stem),
        "f32" => float::generic::<f32>(stem),
        "f64" => float::generic::<f64>(stem),
        _ => None,
    };
    generic
        .or_else(|| [integer::single, convert::single, float::single, dot::single].iter().find_map(|find| find(name)))
}

pub fn execute(operation: Operation, wave: &mut Wave, inst: &Inst, launch: &Launch) {
    let Alu { enabled, mut result, flags, .. } = compute(operation, wave, inst, launch);
    write_back(wave, inst, enabled, &mut result, flags);
}

/// Both halves read before either writes.
pub fn execute_dual(halves: [(&Inst, Operation); 2], wave: &mut Wave, launch: &Launch) {
    let results = halves.map(|(inst, operation)| compute(operation, wave, inst, launch).result);
    for ((inst, _), mut result) in halves.into_iter().zip(results) {
        write_back(wave, inst, wave.exec(), &mut result, 0);
    }
}

pub fn execute_uniform(operation: Operation, wave: &mut Wave, inst: &Inst, launch: &Launch) {
    let mut alu = Alu::new(wave, inst, launch);
    alu.lanes = 1;
    operation(&mut alu);
    let (result, holds) = (alu.result[0][0], alu.flags & 1 != 0);
    wave.set_sgpr(inst.defs[0], result.into());
    if inst.opcode.info().has(Props::WRITES_SCC) {
        wave.scc = holds;
    }
}

#[inline]
fn compute<'a>(operation: Operation, wave: &'a Wave, inst: &'a Inst, launch: &'a Launch) -> Alu<'a> {
    let info = inst.opcode.info();
    let mut alu = Alu::new(wave, inst, launch);
    match info.defs[0].is_packed() && info.format == Format::Vop3p && inst.opcode != Opcode::V_PK_MOV_B32 {
        _ if alu.enabled == 0 => {}
        true => packed(operation, &mut alu),
        false => operation(&mut alu),
    }
    alu
}

#[inline]
fn write_back(wave: &mut Wave, inst: &Inst, enabled: u64, result: &mut [Lanes<u32>; 2], flags: u64) {
    let info = inst.opcode.info();
    if let Some(number) = vgpr_number(inst.defs[0]) {
        merge_part(&mut result[0], &wave.vgprs[number], inst, &wave.target);
        for (register, words) in wave.vgprs[number..][..inst.defs[0].size().into()].iter_mut().zip(result) {
            write_lanes(register, words, enabled);
        }
    }
    if let Some(slot) = info.defs.iter().position(|&def| def == OperandType::Mask) {
        wave.set_sgpr(inst.defs[slot], flags & enabled);
    }
    if info.has(Props::WRITES_EXEC) {
        wave.set_sgpr(wave.target.exec(), flags & enabled);
    }
}

fn packed(operation: Operation, alu: &mut Alu) {
    let Modifiers { neg: neg_low, abs: neg_high, op_sel, op_sel_hi, .. } = alu.modifiers;
    alu.modifiers = Modifiers { neg: neg_high, abs: 0, op_sel: op_sel_hi, ..alu.modifiers };
    operation(alu);
    let high = alu.result[0];
    alu.modifiers = Modifiers { neg: neg_low, op_sel, ..alu.modifiers };
    operation(alu);
    match alu.inst.opcode.info().defs[0] {
        OperandType::PackedF32 => alu.result[1] = high,
        _ => alu.result[0].iter_mut().zip(high).for_each(|(low, high)| *low |= high << 16),
    }
}

/// Puts a result that is narrower than its register in its place.
#[inline]
fn merge_part(result: &mut Lanes<u32>, old: &Lanes<u32>, inst: &Inst, target: &Target) {
    const SIGN_EXTEND: u8 = 1;
    const PRESERVE: u8 = 2;
    let keeps_half = inst.opcode.info().defs[0].is_half() && !target.zeroes_high_half(inst.opcode);
    let ((first, width), rest) = match (inst.form, inst.opcode) {
        (Form::Sdwa(Sdwa { dst, dst_unused, .. }), _) => (part(dst), dst_unused),
        (_, Opcode::V_MAD_MIXHI_F16 | Opcode::V_FMA_MIXHI_F16) => ((16, 16), PRESERVE),
        _ if keeps_half => ((u32::from(inst.modifiers.op_sel & 8) * 2, 16), PRESERVE),
        _ => return,
    };
    let kept = if rest == PRESERVE { !u64::ones(width, first) as u32 } else { 0 };
    for (word, old) in result.iter_mut().zip(old) {
        let value = if rest == SIGN_EXTEND { (*word as i32).extract(0, width) as u32 } else { word.extract(0, width) };
        *word = value << first | old & kept;
    }
}

#[inline]
pub fn write_lanes(register: &mut Lanes<u32>, words: &Lanes<u32>, mask: u64) {
    if mask == u64::MAX {
        *register = *words;
    } else {
        active(mask).for_each(|lane| register[lane] = words[lane]);
    }
}
