//! The GPUs that code can be made for.

use std::fmt;
use std::str::FromStr;

use wavesmith_isa as isa;
use wavesmith_opt::Vendor;

/// It parses from, and prints as, a name such as `gfx900`, `gfx900:xnack-` or `sm_90`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Amd(isa::Target),
    Nvidia(isa::ptx::Target),
}

impl Target {
    pub const GFX900: Self = Self::Amd(isa::Target::GFX900);

    pub fn all() -> impl Iterator<Item = Self> {
        let amd = isa::Target::ALL.iter().copied().map(Self::Amd);
        amd.chain(isa::ptx::Target::ALL.iter().copied().map(Self::Nvidia))
    }

    pub(crate) const fn vendor(&self) -> Vendor {
        if matches!(self, Self::Amd(_)) { Vendor::Amd } else { Vendor::Nvidia }
    }

    /// RDNA runs waves of 32 lanes, or on request of 64. Every other GPU has one size.
    pub fn with_wave_size(self, lanes: u32) -> Option<Self> {
        match self {
            Self::Amd(target) => target.with_wave_size(lanes).ok().map(Self::Amd),
            Self::Nvidia(_) => (lanes == self.wave_size()).then_some(self),
        }
    }

    /// The name of the architecture, such as "RDNA 3" or "Hopper".
    pub const fn family(&self) -> &'static str {
        match self {
            Self::Amd(target) => target.family(),
            Self::Nvidia(target) => target.family(),
        }
    }

    /// Some of the products that it stands for.
    pub const fn products(&self) -> &'static str {
        match self {
            Self::Amd(target) => target.products(),
            Self::Nvidia(target) => target.products(),
        }
    }

    pub const fn wave_size(&self) -> u32 {
        match self {
            Self::Amd(target) => target.wave_size,
            Self::Nvidia(_) => isa::ptx::Target::WARP_SIZE,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error(
        "target `{name}` is not supported; the nearest are {} (`wavesmith targets` lists them all)",
        nearest_names(name)
    )]
    Unknown { name: String },
    #[error(transparent)]
    Feature(isa::TargetError),
}

/// The three with the fewest edits and, among equals, the longest common start.
fn nearest_names(name: &str) -> String {
    // No target's name is nearly this long, and the distance takes quadratic time.
    let name: String = name.chars().take(32).collect::<String>().to_lowercase();
    let mut names: Vec<String> = Target::all().map(|target| target.to_string()).collect();
    names.sort_by_cached_key(|known| {
        let common = known.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
        (strsim::osa_distance(known, &name), std::cmp::Reverse(common))
    });
    names[..3].join(", ")
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(id: &str) -> Result<Self, TargetError> {
        match (isa::ptx::Target::named(id), id.parse()) {
            (Some(target), _) => Ok(Self::Nvidia(target)),
            (_, Ok(target)) => Ok(Self::Amd(target)),
            (_, Err(isa::TargetError::Processor { name })) => Err(TargetError::Unknown { name }),
            (_, Err(error)) => Err(TargetError::Feature(error)),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Amd(target) => target.fmt(f),
            Self::Nvidia(target) => f.write_str(target.name),
        }
    }
}
