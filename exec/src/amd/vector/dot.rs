//! Dot products of the parts of two words, added to a third.

use super::{Alu, Operation};
use crate::amd::lane::{Float, Half, Integer, Lane, Lanes, flushed};

pub fn single(name: &str) -> Option<Operation> {
    Some(match name {
        "dot2_f32_f16" | "dot2c_f32_f16" => floats,
        "dot2_i32_i16" | "dot2c_i32_i16" => |alu| integers::<i32>(alu, 16, 0b11),
        "dot4_i32_i8" | "dot4c_i32_i8" => |alu| integers::<i32>(alu, 8, 0b11),
        "dot8_i32_i4" | "dot8c_i32_i4" => |alu| integers::<i32>(alu, 4, 0b11),
        "dot2_u32_u16" => |alu| integers::<u32>(alu, 16, 0),
        "dot4_u32_u8" => |alu| integers::<u32>(alu, 8, 0),
        "dot8_u32_u4" => |alu| integers::<u32>(alu, 4, 0),
        "dot4_i32_iu8" => |alu| integers::<i32>(alu, 8, alu.inst.modifiers.neg),
        "dot8_i32_iu4" => |alu| integers::<i32>(alu, 4, alu.inst.modifiers.neg),
        _ => return None,
    })
}

/// The first two sources, each with its halves where `op_sel` and `op_sel_hi` put them.
fn factors(alu: &Alu) -> [Lanes<u32>; 2] {
    let (info, modifiers) = (alu.inst.opcode.info(), alu.inst.modifiers);
    let selects_halves = info.srcs[0].is_packed() && !info.format.has_forms();
    [0, 1].map(|slot| {
        let half = |word: u32, mask: u8| word.extract(16 * u32::from(mask >> slot & 1), 16);
        let select = |word| half(word, modifiers.op_sel) | half(word, modifiers.op_sel_hi) << 16;
        let words = alu.wave.words(alu.inst.srcs[slot], info.srcs[slot], 0);
        if selects_halves { words.map(select) } else { words }
    })
}

/// `signed` has a bit for each factor.
fn integers<T: Integer>(alu: &mut Alu, width: u32, signed: u8) {
    let (factors, addends) = (factors(alu), alu.read::<T>(2));
    let part = |slot: usize, lane: usize, first| match signed >> slot & 1 {
        0 => factors[slot][lane].extract(first, width).exact(),
        _ => (factors[slot][lane] as i32).extract(first, width).exact(),
    };
    let products = |lane| (0..32).step_by(width as usize).map(move |first| part(0, lane, first) * part(1, lane, first));
    alu.write_exact::<T>(|lane| addends[lane].exact() + products(lane).sum::<i128>());
}

/// It flushes denormals of `f32` whatever the mode.
fn floats(alu: &mut Alu) {
    let (factors, negated) = (factors(alu), [alu.modifiers.neg, alu.modifiers.abs]);
    let addends = alu.read::<f32>(2);
    let part = |slot: usize, lane: usize, half: usize| {
        let sign = u64::from(negated[half] >> slot & 1) << 15;
        Half::from_bits(u64::from(factors[slot][lane] >> (16 * half)) ^ sign).wide() as f32
    };
    alu.write(|lane| {
        flushed((0..2).fold(flushed(addends[lane]), |sum, half| sum + part(0, lane, half) * part(1, lane, half)))
    });
}
