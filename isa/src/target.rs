//! What differs between GPUs.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx9,
}

impl Generation {
    /// In the order of the instruction table's columns.
    pub const ALL: &[Self] = &[Self::Gfx9];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum CodeObjectVersion {
    V4,
    #[default]
    V5,
    V6,
}

impl CodeObjectVersion {
    pub const fn number(self) -> u8 {
        self as u8 + 4
    }

    pub fn from_number(number: u8) -> Option<Self> {
        [Self::V4, Self::V5, Self::V6].into_iter().find(|version| version.number() == number)
    }
}

/// It parses from, and prints as, a target id such as `gfx900` or `gfx900:xnack-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub name: &'static str,
    pub generation: Generation,
    pub wave_size: u32,
    /// `None` if the code must run with XNACK either on or off.
    pub xnack: Option<bool>,
    /// The processor's number in an ELF header.
    machine: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error("target `{name}` is not supported; the supported targets are: {}", supported_names())]
    Processor { name: String },
    #[error("{processor} has no feature `{feature}`; it takes one of `xnack+` and `xnack-`")]
    Feature { processor: &'static str, feature: String },
}

fn supported_names() -> String {
    Target::ALL.iter().map(|target| target.name).collect::<Vec<_>>().join(", ")
}

const SIMDS_PER_UNIT: u32 = 4;
/// The most SGPRs, reserved ones included, that allow 10, 9 and 8 waves.
const SGPR_STEPS: [u32; 3] = [80, 88, 100];

impl Target {
    pub const GFX900: Self =
        Self { name: "gfx900", generation: Generation::Gfx9, wave_size: 64, xnack: None, machine: 0x2c };
    pub const ALL: &[Self] = &[Self::GFX900];

    pub const fn max_vgprs(&self) -> u32 {
        256
    }

    /// The numbered SGPRs, which leaves out VCC and the like.
    pub const fn max_sgprs(&self) -> u32 {
        102
    }

    pub const fn vgpr_granule(&self) -> u32 {
        4
    }

    pub const fn max_waves(&self) -> u32 {
        10
    }

    pub const fn max_group_size(&self) -> u32 {
        1024
    }

    pub const fn max_lds_bytes(&self) -> u32 {
        64 << 10
    }

    /// For each work-item. A wave's scratch size is a 13-bit count of kibibytes.
    pub const fn max_scratch_bytes(&self) -> u32 {
        ((1 << 13) - 1) * 1024 / self.wave_size
    }

    /// How many different SGPRs and literals a VALU instruction may read.
    pub const fn constant_bus_limit(&self) -> usize {
        1
    }

    /// Whether the hardware may run memory instructions again after a page fault.
    pub fn may_replay(&self) -> bool {
        self.xnack != Some(false)
    }

    /// The SGPRs that a kernel takes beyond its numbered ones.
    pub fn reserved_sgprs(&self, uses_vcc: bool) -> u32 {
        if self.may_replay() { 4 } else { 2 * u32::from(uses_vcc) }
    }

    /// The offsets that a memory instruction of this format holds.
    #[inline]
    pub const fn offset_range(&self, format: Format) -> RangeInclusive<i32> {
        match format {
            Format::Smem => -(1 << 20)..=(1 << 20) - 1,
            Format::Global => -4096..=4095,
            Format::Flat | Format::Mubuf => 0..=4095,
            Format::Ds => 0..=0xffff,
            _ => 0..=0,
        }
    }

    /// The occupancy of a kernel with this many VGPRs, numbered SGPRs, bytes of LDS and work-items in a group.
    pub fn waves_per_simd(&self, vgprs: u32, sgprs: u32, lds_bytes: u32, group_size: u32) -> u32 {
        let by_vgprs = self.max_vgprs() / vgprs.clamp(1, self.max_vgprs()).next_multiple_of(self.vgpr_granule());
        let sgprs = sgprs.saturating_add(self.reserved_sgprs(true));
        let by_sgprs = self.max_waves() - SGPR_STEPS.iter().filter(|&&step| sgprs > step).count() as u32;
        let groups = self.max_lds_bytes() / lds_bytes.clamp(1, self.max_lds_bytes());
        let by_lds = groups.saturating_mul(group_size.max(1).div_ceil(self.wave_size)).div_ceil(SIMDS_PER_UNIT);
        by_vgprs.min(by_sgprs).min(by_lds)
    }

    /// The waves that each SIMD must hold for one group of this size to start at all.
    pub fn least_waves(&self, group_size: u32) -> u32 {
        group_size.max(1).div_ceil(self.wave_size * SIMDS_PER_UNIT)
    }

    /// The most VGPRs that allow this many waves on a SIMD.
    pub fn vgpr_budget(&self, waves: u32) -> u32 {
        self.max_vgprs() / waves.clamp(1, self.max_waves()) / self.vgpr_granule() * self.vgpr_granule()
    }

    /// The most numbered SGPRs that allow this many waves on a SIMD.
    pub fn sgpr_budget(&self, waves: u32) -> u32 {
        let step = SGPR_STEPS.get(self.max_waves().saturating_sub(waves) as usize);
        step.map_or(self.max_sgprs(), |step| step - self.reserved_sgprs(true))
    }

    pub const fn elf_flags(&self) -> u32 {
        self.machine
            | match self.xnack {
                None => 0x100,
                Some(false) => 0x200,
                Some(true) => 0x300,
            }
    }

    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        let variants = |&target: &Self| [None, Some(false), Some(true)].map(|xnack| Self { xnack, ..target });
        Self::ALL.iter().flat_map(variants).find(|target| target.elf_flags() == flags)
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(id: &str) -> Result<Self, TargetError> {
        let (name, feature) = id.split_once(':').map_or((id, None), |(name, feature)| (name, Some(feature)));
        let target = Self::ALL.iter().find(|target| target.name == name);
        let target = *target.ok_or_else(|| TargetError::Processor { name: name.to_owned() })?;
        let xnack = match feature {
            None => None,
            Some("xnack+") => Some(true),
            Some("xnack-") => Some(false),
            Some(other) => return Err(TargetError::Feature { processor: target.name, feature: other.to_owned() }),
        };
        Ok(Self { xnack, ..target })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let feature = self.xnack.map_or("", |on| if on { ":xnack+" } else { ":xnack-" });
        write!(f, "{}{feature}", self.name)
    }
}
