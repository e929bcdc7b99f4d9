//! Vector arithmetic. An operation computes all 64 lanes; this file picks it and writes the active lanes back.

mod alu;
mod compare;
mod convert;
mod division;
mod dpp;
mod float;
mod integer;
mod transcendental;

pub use float::{maximum, minimum};

use wavesmith_isa::{Form, Format, Inst, Modifiers, Opcode, Operand, OperandType, Props, Reg, Sdwa};

use super::lane::{Half, Integer, LANES, Lanes, active, split_type};
use super::wave::{Wave, vgpr_number};
use crate::Launch;
use alu::{Alu, part};

pub type Operation = fn(&mut Alu);

/// The mnemonic is the operation's name and then its type. A packed one is the plain one, once for each half.
pub fn operation(opcode: Opcode) -> Option<Operation> {
    let info = opcode.info();
    let name = opcode.mnemonic().strip_prefix("v_")?;
    let name = name.strip_prefix("pk_").unwrap_or(name);
    let (stem, ty) = split_type(name);
    if info.format == Format::Vopc {
        return compare::operation(stem.split_once('_')?.1, ty);
    }
    let generic = match ty {
        "b16" | "u16" => integer::generic::<u16>(stem),
        "i16" => integer::generic::<i16>(stem),
        "b32" | "u32" => integer::generic::<u32>(stem),
        "i32" => integer::generic::<i32>(stem),
        "b64" => integer::generic::<u64>(stem),
        "i64" => integer::generic::<i64>(stem),
        "f16" => float::generic::<Half>(stem),
        "f32" => float::generic::<f32>(stem),
        "f64" => float::generic::<f64>(stem),
        _ => None,
    };
    generic.or_else(|| integer::single(name)).or_else(|| convert::single(name)).or_else(|| float::single(name))
}

pub fn execute(operation: Operation, wave: &mut Wave, inst: &Inst, launch: &Launch) {
    let info = inst.opcode.info();
    let mut alu = Alu::new(wave, inst, launch);
    if alu.enabled != 0 {
        match info.defs[0] {
            OperandType::PackedI16 | OperandType::PackedF16 if info.format == Format::Vop3p => {
                packed(operation, &mut alu)
            }
            _ => operation(&mut alu),
        }
    }
    let Alu { enabled, mut result, flags, .. } = alu;

    if let Some(number) = vgpr_number(inst.defs[0]) {
        merge_part(&mut result[0], &wave.vgprs[number], inst);
        for (register, words) in wave.vgprs[number..][..inst.defs[0].size().into()].iter_mut().zip(&result) {
            write_lanes(register, words, enabled);
        }
    }
    if let Some(slot) = info.defs.iter().position(|&def| def == OperandType::Mask) {
        wave.set_sgpr(inst.defs[slot], flags & enabled);
    }
    if info.has(Props::WRITES_EXEC) {
        wave.set_sgpr(Reg::EXEC, flags & enabled);
    }
}

fn packed(operation: Operation, alu: &mut Alu) {
    let Modifiers { neg: neg_low, abs: neg_high, op_sel, op_sel_hi, .. } = alu.modifiers;
    alu.modifiers = Modifiers { neg: neg_high, abs: 0, op_sel: op_sel_hi, ..alu.modifiers };
    operation(alu);
    let high = alu.result[0];
    alu.modifiers = Modifiers { neg: neg_low, op_sel, ..alu.modifiers };
    operation(alu);
    alu.result[0].iter_mut().zip(high).for_each(|(low, high)| *low |= high << 16);
}

/// Puts a result that is narrower than its register in its place.
#[inline]
fn merge_part(result: &mut Lanes<u32>, old: &Lanes<u32>, inst: &Inst) {
    const SIGN_EXTEND: u8 = 1;
    const PRESERVE: u8 = 2;
    let info = inst.opcode.info();
    let is_half = matches!(info.defs[0], OperandType::I16 | OperandType::F16);
    let ((first, width), rest) = match (inst.form, inst.opcode) {
        (Form::Sdwa(Sdwa { dst, dst_unused, .. }), _) => (part(dst), dst_unused),
        (_, Opcode::V_MAD_MIXHI_F16) => ((16, 16), PRESERVE),
        (_, Opcode::V_MAD_MIXLO_F16 | Opcode::V_MAC_F16 | Opcode::V_MADAK_F16 | Opcode::V_MADMK_F16) => {
            ((0, 16), PRESERVE)
        }
        _ if is_half && info.has(Props::OP_SEL) => ((u32::from(inst.modifiers.op_sel & 8) * 2, 16), PRESERVE),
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

/// The instructions that don't fit the pattern of one vector result from the same lane of each source.
pub fn cross_lane(opcode: Opcode) -> Option<fn(&mut Wave, &Inst)> {
    fn read_lane(wave: &mut Wave, inst: &Inst, lane: u32) {
        let words = wave.words(inst.srcs[0], OperandType::I32, 0);
        wave.set_sgpr(inst.defs[0], words[lane as usize % LANES].into());
    }
    fn write(wave: &mut Wave, register: Operand, words: &Lanes<u32>, mask: u64) {
        if let Some(number) = vgpr_number(register) {
            write_lanes(&mut wave.vgprs[number], words, mask);
        }
    }
    Some(match opcode {
        Opcode::V_READLANE_B32 => |wave, inst| read_lane(wave, inst, wave.source(inst, 1)),
        Opcode::V_READFIRSTLANE_B32 => |wave, inst| read_lane(wave, inst, wave.exec().trailing_zeros()),
        Opcode::V_WRITELANE_B32 => |wave, inst| {
            write(wave, inst.defs[0], &[wave.source(inst, 0); LANES], 1_u64.shift_left(wave.source(inst, 1)));
        },
        Opcode::V_SWAP_B32 => |wave, inst| {
            let [first, second] = inst.defs.map(|register| wave.words(register, OperandType::I32, 0));
            write(wave, inst.defs[0], &second, wave.exec());
            write(wave, inst.defs[1], &first, wave.exec());
        },
        _ => return None,
    })
}
