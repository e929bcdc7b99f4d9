//! The LDS instructions that move data between lanes and touch no memory.

use std::array::from_fn;

use wavesmith_isa::{Generation, Inst, Opcode, OperandType};

use crate::amd::lane::{LANES, Lanes, active, field};
use crate::amd::vector::write_lanes;
use crate::amd::wave::{Wave, vgpr_number};

/// Swizzle patterns from here on rotate or transform, which no compiler emits.
const FIRST_UNSUPPORTED_PATTERN: i32 = 0xc000;

pub fn permutation(inst: &Inst) -> Option<fn(&mut Wave, &Inst)> {
    Some(match inst.opcode {
        Opcode::DS_BPERMUTE_B32 => |wave, inst| gather(wave, inst, 1, addressed_lanes(wave, inst)),
        Opcode::DS_SWIZZLE_B32 if inst.imm < FIRST_UNSUPPORTED_PATTERN => {
            |wave, inst| gather(wave, inst, 0, from_fn(|lane| swizzle(inst.imm as u32, lane as u32) as usize))
        }
        Opcode::DS_PERMUTE_B32 => |wave, inst| {
            let (targets, data) = (addressed_lanes(wave, inst), wave.words(inst.srcs[1], OperandType::I32, 0));
            let mut words = [0; LANES];
            active(wave.exec()).for_each(|lane| words[targets[lane]] = data[lane]);
            write(wave, inst, &words);
        },
        _ => return None,
    })
}

/// On gfx10 and gfx11, the two halves of a wave of 64 don't reach each other.
fn addressed_lanes(wave: &Wave, inst: &Inst) -> Lanes<usize> {
    let is_halved = matches!(wave.target.generation, Generation::Gfx10 | Generation::Gfx11);
    let (addresses, reach) = (wave.words(inst.srcs[0], OperandType::I32, 0), if is_halved { 32 } else { wave.lanes() });
    from_fn(|lane| lane - lane % reach + addresses[lane].wrapping_add_signed(inst.imm) as usize / 4 % reach)
}

/// A lane that is not active gives zero.
fn gather(wave: &mut Wave, inst: &Inst, slot: usize, sources: Lanes<usize>) {
    let (data, exec) = (wave.words(inst.srcs[slot], OperandType::I32, 0), wave.exec());
    write(wave, inst, &sources.map(|source| if exec >> source & 1 != 0 { data[source] } else { 0 }));
}

fn write(wave: &mut Wave, inst: &Inst, words: &Lanes<u32>) {
    let exec = wave.exec();
    if let Some(number) = vgpr_number(inst.defs[0]) {
        write_lanes(&mut wave.vgprs[number], words, exec);
    }
}

fn swizzle(pattern: u32, lane: u32) -> u32 {
    match field(pattern, 15, 1) {
        1 => lane & !3 | field(pattern, lane % 4 * 2, 2),
        _ => lane & 32 | (lane & field(pattern, 0, 5) | field(pattern, 5, 5)) ^ field(pattern, 10, 5),
    }
}
