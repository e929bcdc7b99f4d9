//! Where each lane of a memory instruction points.

use std::array::from_fn;

use wavesmith_ir::Space;
use wavesmith_isa::{Features, Format, Generation, Inst, Operand, OperandType, Switches};

use crate::FaultKind;
use crate::amd::lane::{Lanes, active};
use crate::amd::wave::{FLAT_SCRATCH, Wave, join, split};

/// Flat addresses with these high words mean LDS and scratch.
pub const SHARED_APERTURE: u64 = 0x2000 << 48;
pub const PRIVATE_APERTURE: u64 = 0x3000 << 48;
/// Just below a multiple of 4 GiB, so that adding a wave's offset carries.
pub const SCRATCH_ADDRESS: u64 = (1 << 32) - 1024;

/// What the runtime sets beside the base: swizzling by lane in elements of 4 bytes, and no limit.
const SWIZZLED: u32 = 1 << 31;
const RECORDS: u32 = u32::MAX;
const FORMAT: u32 = 0x00ea_4fac;

/// Where gfx803's scratch starts in the memory that backs its private aperture.
const APERTURE_OFFSET: u32 = 0x4_0000;

/// What a kernel gets in order to set `flat_scratch` up.
pub fn flat_scratch_start(generation: Generation, scratch_bytes: u32) -> [u32; 2] {
    if generation == Generation::Gfx8 { [APERTURE_OFFSET, scratch_bytes] } else { split(SCRATCH_ADDRESS) }
}

pub fn scratch_descriptor() -> [u32; 4] {
    let [low, high] = split(SCRATCH_ADDRESS);
    [low, high | SWIZZLED, RECORDS, FORMAT]
}

/// The space that an instruction reaches, and each lane's address there. A flat address counts as global.
pub fn addresses(wave: &Wave, inst: &Inst, offset: i32, is_cautious: bool) -> Result<(Space, Lanes<u64>), FaultKind> {
    let low = wave.words(inst.srcs[0], OperandType::I32, 0);
    let (format, offset) = (inst.opcode.info().format, i64::from(offset));
    Ok(match format {
        Format::Ds => (Space::Shared, low.map(|base| base.wrapping_add(offset as u32).into())),
        Format::Mubuf => {
            let frame = scratch_frame(wave, inst)?;
            if let Some(base) = active(wave.exec()).map(|lane| low[lane] as i32).find(|&base| base < 0 && is_cautious) {
                return Err(FaultKind::NegativeScratchBase { base });
            }
            (Space::Private, low.map(|base| frame.wrapping_add(base.wrapping_add(offset as u32).into())))
        }
        Format::Scratch => (Space::Private, scratch_addresses(wave, inst, low)?),
        _ if inst.srcs[0].size() == 1 => {
            let base = wave.source::<u64>(inst, 2).wrapping_add_signed(offset);
            (Space::Global, low.map(|index| base.wrapping_add(index.into())))
        }
        _ => {
            let high = wave.words(inst.srcs[0], OperandType::I64, 1);
            (Space::Global, from_fn(|lane| join(low[lane], high[lane]).wrapping_add_signed(offset)))
        }
    })
}

/// Before gfx12, the hardware takes both registers for unsigned.
fn scratch_addresses(wave: &Wave, inst: &Inst, indices: Lanes<u32>) -> Result<Lanes<u64>, FaultKind> {
    let (base, generation) = (wave.source::<i32>(inst, 2), wave.target.generation);
    let uniform = base.wrapping_add(inst.imm);
    for index in active(wave.exec()).map(|lane| indices[lane] as i32) {
        check_flat_scratch(wave)?;
        if generation < Generation::Gfx12 && index.min(base) < 0 {
            return Err(FaultKind::NegativeScratchBase { base: index.min(base) });
        }
        if generation == Generation::Gfx11 && inst.srcs[2] != Operand::None && (index & 3) + (uniform & 3) > 3 {
            return Err(FaultKind::Erratum { rule: "the two registers of a scratch address carry out of bit 1" });
        }
    }
    Ok(indices.map(|index| index.wrapping_add_signed(uniform).into()))
}

fn check_flat_scratch(wave: &Wave) -> Result<(), FaultKind> {
    let is_set_up = match wave.target.generation {
        _ if wave.target.has(Features::ARCHITECTED_SCRATCH) => true,
        Generation::Gfx8 => {
            let offset = (wave.scratch_address - SCRATCH_ADDRESS) as u32 + APERTURE_OFFSET;
            wave.sgpr(FLAT_SCRATCH) == join((wave.scratch.len() / wave.lanes()) as u32, offset >> 8)
        }
        Generation::Gfx9 => wave.sgpr(FLAT_SCRATCH) == wave.scratch_address,
        _ => wave.flat_scratch == split(wave.scratch_address),
    };
    if is_set_up {
        Ok(())
    } else {
        Err(FaultKind::Undefined("`flat_scratch` doesn't point to the wave's scratch".into()))
    }
}

/// How far into each lane's private memory the descriptor's base and the scalar offset point. They are not
/// swizzled, so they move by a byte of every lane for each byte of one.
fn scratch_frame(wave: &Wave, inst: &Inst) -> Result<u64, FaultKind> {
    if wave.exec() == 0 {
        return Ok(0);
    }
    let descriptor = match inst.srcs[2] {
        Operand::Reg(reg) => wave.sgprs.get(reg.indices()),
        _ => None,
    };
    let indexes = inst.modifiers.switches.contains(Switches::IDXEN);
    let base = match descriptor {
        Some(&[low, high, RECORDS, FORMAT]) if high & !0xffff == SWIZZLED && !indexes => join(low, high & 0xffff),
        _ => return Err(FaultKind::Undefined("a buffer access doesn't go through the scratch descriptor".into())),
    };
    let address = base + u64::from(wave.source::<u32>(inst, 3));
    let lanes = wave.target.wave_size;
    match address.checked_sub(wave.scratch_address) {
        Some(distance) if distance.is_multiple_of((4 * lanes).into()) => Ok(distance / u64::from(lanes)),
        Some(_) => Err(FaultKind::Misaligned { space: Space::Private, address, align: 4 * lanes }),
        None => Err(FaultKind::Undefined("the scratch descriptor lacks the wave's offset".into())),
    }
}

pub fn flat_reaches_lds(wave: &Wave, inst: &Inst) -> bool {
    let high = wave.words(inst.srcs[0], OperandType::I64, 1);
    active(wave.exec()).any(|lane| high[lane] == split(SHARED_APERTURE)[1])
}

/// The space that a flat address stands for, and the address there.
#[inline]
pub fn resolve_flat(wave: &Wave, address: u64) -> Result<(Space, u64), FaultKind> {
    let offset = address & u64::from(u32::MAX);
    match address - offset {
        SHARED_APERTURE => Ok((Space::Shared, offset)),
        PRIVATE_APERTURE => check_flat_scratch(wave).map(|()| (Space::Private, offset)),
        _ => Ok((Space::Global, address)),
    }
}
