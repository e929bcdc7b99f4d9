//! The instructions that don't fit the pattern of one vector result from the same lane of each source.

use std::array::from_fn;

use wavesmith_isa::{Inst, Opcode, Operand, OperandType};

use super::write_lanes;
use crate::amd::lane::{LANES, Lanes, active};
use crate::amd::wave::{Wave, join, vgpr_number};

pub fn cross_lane(opcode: Opcode) -> Option<fn(&mut Wave, &Inst)> {
    Some(match opcode {
        Opcode::V_READLANE_B32 => |wave, inst| read_lane(wave, inst, wave.source(inst, 1)),
        Opcode::V_READFIRSTLANE_B32 => |wave, inst| read_lane(wave, inst, wave.exec().trailing_zeros()),
        Opcode::V_WRITELANE_B32 => |wave, inst| {
            let lane = wave.source::<u32>(inst, 1) % wave.target.wave_size;
            write(wave, inst.defs[0], &[wave.source(inst, 0); LANES], 1 << lane);
        },
        Opcode::V_SWAP_B32 => |wave, inst| {
            let [first, second] = inst.defs.map(|register| words(wave, register));
            write(wave, inst.defs[0], &second, wave.exec());
            write(wave, inst.defs[1], &first, wave.exec());
        },
        Opcode::V_SWAP_B16 => swap_halves,
        Opcode::V_PERMLANE16_B32 => |wave, inst| permute_rows(wave, inst, 0),
        Opcode::V_PERMLANEX16_B32 => |wave, inst| permute_rows(wave, inst, 16),
        Opcode::V_PERMLANE64_B32 => |wave, inst| {
            let (source, mask) = (words(wave, inst.srcs[0]), if wave.lanes() == LANES { wave.exec() } else { 0 });
            write(wave, inst.defs[0], &from_fn(|lane| source[lane ^ 32]), mask);
        },
        _ => return None,
    })
}

fn words(wave: &Wave, operand: Operand) -> Lanes<u32> {
    wave.words(operand, OperandType::I32, 0)
}

fn read_lane(wave: &mut Wave, inst: &Inst, lane: u32) {
    wave.set_sgpr(inst.defs[0], words(wave, inst.srcs[0])[lane as usize % wave.lanes()].into());
}

fn write(wave: &mut Wave, register: Operand, words: &Lanes<u32>, mask: u64) {
    if let Some(number) = vgpr_number(register) {
        write_lanes(&mut wave.vgprs[number], words, mask);
    }
}

fn swap_halves(wave: &mut Wave, inst: &Inst) {
    let shifts = [3, 0].map(|bit| 16 * (inst.modifiers.op_sel >> bit & 1));
    let halves = [0, 1].map(|index| words(wave, inst.defs[index]).map(|word| word >> shifts[index] & 0xffff));
    for (index, shift) in shifts.into_iter().enumerate() {
        let old = words(wave, inst.defs[index]);
        let new = from_fn(|lane| old[lane] & !(0xffff << shift) | halves[1 - index][lane] << shift);
        write(wave, inst.defs[index], &new, wave.exec());
    }
}

/// Each lane reads its own row of 16 or, with `other_row` 16, the one beside it.
fn permute_rows(wave: &mut Wave, inst: &Inst, other_row: usize) {
    let (source, exec) = (words(wave, inst.srcs[0]), wave.exec());
    let selects = join(wave.source(inst, 1), wave.source(inst, 2));
    let [fetches_inactive, writes_zeros] = [1, 2].map(|bit| inst.modifiers.op_sel & bit != 0);
    let mut result = words(wave, inst.defs[0]);
    for lane in active(exec) {
        let from = (lane & !15 ^ other_row) + (selects >> (lane % 16 * 4) & 15) as usize;
        if fetches_inactive || exec >> from & 1 != 0 {
            result[lane] = source[from];
        } else if writes_zeros {
            result[lane] = 0;
        }
    }
    write(wave, inst.defs[0], &result, exec);
}
