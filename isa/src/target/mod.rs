//! What differs between GPUs.

mod limits;
mod processors;

use std::fmt;
use std::str::FromStr;

pub use processors::Features;

use crate::{Class, Format, Opcode, OperandType, Props, Reg, Temp};

/// A family of encodings. CDNA is `Gfx9` with more [`Features`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

impl Generation {
    /// In the order of the instruction table's columns.
    pub const ALL: &[Self] = &[Self::Gfx8, Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12];

    /// From gfx10 on.
    #[inline]
    pub const fn is_rdna(self) -> bool {
        self as u8 >= Self::Gfx10 as u8
    }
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

/// It parses from, and prints as, a target id such as `gfx900` or `gfx90a:sramecc+:xnack-`. The wave size is no part
/// of an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub name: &'static str,
    pub generation: Generation,
    pub wave_size: u32,
    /// `None` if the code must run with XNACK either on or off, or if the processor has none.
    pub xnack: Option<bool>,
    /// Likewise.
    pub sramecc: Option<bool>,
    features: Features,
    /// The processor's number in an ELF header.
    machine: u8,
    /// Its place in [`Self::ALL`].
    index: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error("target `{name}` is not supported")]
    Processor { name: String },
    #[error("{processor} has no feature `{feature}`; it takes {takes}")]
    Feature { processor: &'static str, feature: String, takes: &'static str },
    #[error("the target id sets `{feature}` twice")]
    Repeated { feature: &'static str },
    #[error("{processor} has no waves of {size} lanes")]
    WaveSize { processor: &'static str, size: u32 },
}

impl Target {
    /// Whether it has all of these.
    #[inline]
    pub const fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Its bit in a set of processors.
    #[inline]
    pub(crate) const fn bit(&self) -> u32 {
        1 << self.index
    }

    /// RDNA runs waves of 32 or 64 lanes, and the others of 64.
    pub fn with_wave_size(self, size: u32) -> Result<Self, TargetError> {
        match size == 64 || (size == 32 && self.generation.is_rdna()) {
            true => Ok(Self { wave_size: size, ..self }),
            false => Err(TargetError::WaveSize { processor: self.name, size }),
        }
    }

    /// The name of the architecture.
    pub const fn family(&self) -> &'static str {
        match self.generation {
            Generation::Gfx8 => "GCN 3",
            Generation::Gfx9 if self.has(Features::CDNA3) => "CDNA 3",
            Generation::Gfx9 if self.has(Features::CDNA2) => "CDNA 2",
            Generation::Gfx9 if self.has(Features::AGPRS) => "CDNA 1",
            Generation::Gfx9 => "GCN 5",
            Generation::Gfx10 if self.has(Features::RDNA1) => "RDNA 1",
            Generation::Gfx10 => "RDNA 2",
            Generation::Gfx11 if self.has(Features::SCALAR_FLOATS) => "RDNA 3.5",
            Generation::Gfx11 => "RDNA 3",
            Generation::Gfx12 => "RDNA 4",
        }
    }

    /// The number of SGPRs in a lane mask.
    #[inline]
    pub const fn mask_size(&self) -> u8 {
        (self.wave_size / 32) as u8
    }

    /// The number of registers in an operand.
    #[inline]
    pub const fn size_of(&self, operand_type: OperandType) -> u8 {
        if matches!(operand_type, OperandType::Mask) { self.mask_size() } else { operand_type.size() }
    }

    /// `vcc`, or `vcc_lo` in wave32.
    #[inline]
    pub const fn vcc(&self) -> Reg {
        Reg { size: self.mask_size(), ..Reg::VCC }
    }

    /// `exec`, or `exec_lo` in wave32.
    #[inline]
    pub const fn exec(&self) -> Reg {
        Reg { size: self.mask_size(), ..Reg::EXEC }
    }

    /// Whether the hardware may run memory instructions again after a page fault.
    #[inline]
    pub fn may_replay(&self) -> bool {
        self.has(Features::XNACK) && self.xnack != Some(false)
    }

    /// What the number of a tuple's first register must be a multiple of.
    #[inline]
    pub const fn alignment(&self, tuple: Temp) -> u32 {
        match (tuple.class, tuple.size) {
            (_, 0 | 1) => 1,
            (Class::Vgpr, _) => 1 + self.has(Features::CDNA2) as u32,
            (_, 2) => 2,
            _ => 4,
        }
    }

    /// Whether an instruction's result may not overlap a source. A wide scalar load may have written some of its
    /// words when a page fault makes it start again.
    #[inline]
    pub fn clobbers_early(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        info.has(Props::EARLY_CLOBBER)
            || (info.format == Format::Smem && info.defs[0].size() > 1 && self.may_replay())
            || (self.has(Features::MAD_64_OVERLAP_BUG)
                && matches!(opcode, Opcode::V_MAD_U64_U32 | Opcode::V_MAD_I64_I32))
    }

    /// Whether an instruction's first source may not be the last of a wave's VGPRs. The first word of a pair never is.
    #[inline]
    pub const fn misreads_last_vgpr(&self, opcode: Opcode) -> bool {
        self.has(Features::SHIFT_COUNT_BUG)
            && matches!(opcode, Opcode::V_LSHLREV_B64 | Opcode::V_LSHRREV_B64 | Opcode::V_ASHRREV_I64)
    }

    /// Whether a `d16` load leaves the other half of its register as it was. With SRAMECC it writes zeros there.
    pub fn d16_loads_keep_other_half(&self) -> bool {
        !self.has(Features::SRAMECC) || self.sramecc == Some(false)
    }

    /// Whether a vector instruction with a 16-bit result makes the register's high half zero. Otherwise it keeps it.
    #[inline]
    pub fn zeroes_high_half(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        match self.generation {
            Generation::Gfx8 => true,
            Generation::Gfx9 if matches!(opcode, Opcode::V_MAC_F16 | Opcode::V_MADAK_F16 | Opcode::V_MADMK_F16) => {
                false
            }
            Generation::Gfx9 => !info.has(Props::OP_SEL) && info.format != Format::Vop3p,
            _ => false,
        }
    }

    pub const fn elf_flags(&self) -> u32 {
        const fn setting(is_supported: bool, value: Option<bool>) -> u32 {
            match value {
                None => is_supported as u32,
                Some(on) => 2 + on as u32,
            }
        }
        self.machine as u32
            | setting(self.has(Features::XNACK), self.xnack) << 8
            | setting(self.has(Features::SRAMECC), self.sramecc) << 10
    }

    /// It has the processor's usual wave size; a kernel's descriptor says which it uses.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        let target = *Self::ALL.iter().find(|target| target.machine == flags as u8)?;
        let setting =
            |feature, shift: u32| (target.has(feature) && flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0);
        let target = Self { xnack: setting(Features::XNACK, 8), sramecc: setting(Features::SRAMECC, 10), ..target };
        (target.elf_flags() == flags).then_some(target)
    }

    fn set_feature(&mut self, text: &str) -> Result<(), TargetError> {
        let (has_xnack, has_sramecc) = (self.has(Features::XNACK), self.has(Features::SRAMECC));
        let (feature, setting) = match text {
            "xnack+" | "xnack-" if has_xnack => ("xnack", &mut self.xnack),
            "sramecc+" | "sramecc-" if has_sramecc => ("sramecc", &mut self.sramecc),
            _ => {
                let takes = match (has_xnack, has_sramecc) {
                    (_, true) => "`sramecc+` or `sramecc-`, and `xnack+` or `xnack-`",
                    (true, _) => "one of `xnack+` and `xnack-`",
                    _ => "none",
                };
                return Err(TargetError::Feature { processor: self.name, feature: text.to_owned(), takes });
            }
        };
        setting.replace(text.ends_with('+')).map_or(Ok(()), |_| Err(TargetError::Repeated { feature }))
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::GFX900
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(id: &str) -> Result<Self, TargetError> {
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or(id);
        let target = Self::ALL.iter().find(|target| target.name == name);
        let mut target = *target.ok_or_else(|| TargetError::Processor { name: name.to_owned() })?;
        parts.try_for_each(|feature| target.set_feature(feature))?;
        Ok(target)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)?;
        for (feature, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            setting.map_or(Ok(()), |on| write!(f, ":{feature}{}", if on { '+' } else { '-' }))?;
        }
        Ok(())
    }
}
