//! How much of each resource a target has, and how many waves that allows.

use std::ops::RangeInclusive;

use super::{Features, Generation, Target};
use crate::Format;

/// In a compute unit or, on RDNA, in the pair of them that runs a workgroup.
const SIMDS_PER_UNIT: u32 = 4;
/// Before gfx10: the most SGPRs, reserved ones included, that allow 10, 9 and 8 waves.
const SGPR_STEPS: [u32; 3] = [80, 88, 100];
const WAVES_AT_FIRST_STEP: u32 = 10;

const fn signed(bits: u32) -> RangeInclusive<i32> {
    -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
}

const fn unsigned(bits: u32) -> RangeInclusive<i32> {
    0..=(1 << bits) - 1
}

impl Target {
    /// The VGPRs that an instruction can name. AGPRs are as many again.
    pub const fn max_vgprs(&self) -> u32 {
        256
    }

    /// The numbered SGPRs, which leaves out VCC and the like.
    #[inline]
    pub const fn max_sgprs(&self) -> u32 {
        if self.generation.is_rdna() { 106 } else { 102 }
    }

    /// The VGPRs that all waves on a SIMD share. With `CDNA2`, their AGPRs come out of it too.
    pub const fn vgpr_file(&self) -> u32 {
        match self.generation {
            Generation::Gfx8 | Generation::Gfx9 => 256 << self.has(Features::CDNA2) as u32,
            _ if self.has(Features::LARGE_VGPR_FILE) => 1536 * 32 / self.wave_size,
            _ => 1024 * 32 / self.wave_size,
        }
    }

    /// A wave's share of the file is a multiple of this.
    pub const fn vgpr_granule(&self) -> u32 {
        if self.has(Features::RDNA1) { self.vgpr_file() / 128 } else { self.vgpr_file() / 64 }
    }

    /// The unit in which the descriptor counts VGPRs.
    pub const fn descriptor_vgpr_granule(&self) -> u32 {
        if self.wave_size == 32 || self.has(Features::CDNA2) { 8 } else { 4 }
    }

    pub const fn max_waves(&self) -> u32 {
        match self.generation {
            _ if self.has(Features::CDNA2) => 8,
            _ if self.has(Features::RDNA1) => 20,
            Generation::Gfx8 | Generation::Gfx9 => 10,
            _ => 16,
        }
    }

    pub const fn max_group_size(&self) -> u32 {
        1024
    }

    /// For one workgroup.
    pub const fn max_lds_bytes(&self) -> u32 {
        64 << 10
    }

    /// For each work-item. The hardware holds a wave's scratch size as a count of granules.
    pub const fn max_scratch_bytes(&self) -> u32 {
        let (count_bits, granule) = match self.generation {
            Generation::Gfx12 => (18, 256),
            Generation::Gfx11 => (15, 256),
            _ => (13, 1024),
        };
        ((1 << count_bits) - 1) * granule / self.wave_size
    }

    /// How many different SGPRs and literals a VALU instruction may read. A 64-bit shift reads only one.
    #[inline]
    pub const fn constant_bus_limit(&self) -> usize {
        if self.generation.is_rdna() { 2 } else { 1 }
    }

    /// The SGPRs that a kernel takes beyond its numbered ones, unless it sets `flat_scratch` up itself.
    pub fn reserved_sgprs(&self, uses_vcc: bool) -> u32 {
        match self.generation {
            Generation::Gfx9 if self.has(Features::ARCHITECTED_SCRATCH) => 6,
            Generation::Gfx9 if self.may_replay() => 4,
            _ => 2 * u32::from(uses_vcc),
        }
    }

    /// The offsets that a memory instruction of this format holds.
    #[inline]
    pub const fn offset_range(&self, format: Format) -> RangeInclusive<i32> {
        use Generation::{Gfx8, Gfx10, Gfx12};
        match (format, self.generation) {
            (Format::Ds, _) => unsigned(16),
            (Format::Mubuf, Gfx12) => unsigned(23),
            (Format::Mubuf, _) => unsigned(12),
            (Format::Smem | Format::Global | Format::Scratch | Format::Flat, Gfx12) => signed(24),
            (Format::Smem, Gfx8) => unsigned(20),
            (Format::Smem, _) => signed(21),
            (_, Gfx8) => 0..=0,
            (Format::Global | Format::Scratch, Gfx10) => signed(12),
            (Format::Global | Format::Scratch, _) => signed(13),
            // The field is there, but the hardware ignores it.
            (Format::Flat, _) if self.has(Features::RDNA1) => 0..=0,
            (Format::Flat, Gfx10) => unsigned(11),
            (Format::Flat, _) => unsigned(12),
            _ => 0..=0,
        }
    }

    /// The occupancy of a kernel with this many VGPRs, numbered SGPRs, bytes of LDS and work-items in a group.
    pub fn waves_per_simd(&self, vgprs: u32, sgprs: u32, lds_bytes: u32, group_size: u32) -> u32 {
        let by_vgprs = self.vgpr_file() / vgprs.clamp(1, self.vgpr_file()).next_multiple_of(self.vgpr_granule());
        let sgprs = sgprs.saturating_add(self.reserved_sgprs(true));
        let by_sgprs = match self.generation.is_rdna() {
            true => u32::MAX,
            false => WAVES_AT_FIRST_STEP - SGPR_STEPS.iter().filter(|&&step| sgprs > step).count() as u32,
        };
        let unit_lds = self.max_lds_bytes() << u32::from(self.generation.is_rdna());
        let groups = unit_lds / lds_bytes.clamp(1, self.max_lds_bytes());
        let by_lds = groups.saturating_mul(group_size.max(1).div_ceil(self.wave_size)).div_ceil(SIMDS_PER_UNIT);
        by_vgprs.min(by_sgprs).min(by_lds).min(self.max_waves())
    }

    /// The waves that each SIMD must hold for one group of this size to start at all.
    pub fn least_waves(&self, group_size: u32) -> u32 {
        group_size.max(1).div_ceil(self.wave_size * SIMDS_PER_UNIT)
    }

    /// The most VGPRs that allow this many waves on a SIMD.
    pub fn vgpr_budget(&self, waves: u32) -> u32 {
        let share = self.vgpr_file() / waves.clamp(1, self.max_waves());
        (share / self.vgpr_granule() * self.vgpr_granule()).min(self.max_vgprs())
    }

    /// The most numbered SGPRs that allow this many waves on a SIMD.
    pub fn sgpr_budget(&self, waves: u32) -> u32 {
        let step = SGPR_STEPS.get(WAVES_AT_FIRST_STEP.saturating_sub(waves.min(self.max_waves())) as usize);
        step.filter(|_| !self.generation.is_rdna()).map_or(self.max_sgprs(), |step| step - self.reserved_sgprs(true))
    }
}
