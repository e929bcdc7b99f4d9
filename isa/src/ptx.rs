//! NVIDIA's targets, and the versions of PTX.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a PTX version is two digits with a dot between them, from 4.0 on")]
pub struct VersionError;

impl FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        match *text.as_bytes() {
            [major @ b'4'..=b'9', b'.', minor @ b'0'..=b'9'] => Ok(Self::new(major - b'0', minor - b'0')),
            _ => Err(VersionError),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// A compute capability. PTX for one also runs on later ones, unless it is specific.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub name: &'static str,
    /// 90 for `sm_90`.
    pub number: u32,
    /// The first version of PTX that knows the target.
    pub least_version: Version,
}

impl Target {
    pub const WARP_SIZE: u32 = 32;
    pub const MAX_STATIC_SHARED_BYTES: u32 = 48 << 10;
    pub const MAX_LOCAL_BYTES: u32 = 512 << 10;
    pub const MAX_PARAMETER_BYTES: u32 = 4096;

    /// From the oldest to the newest.
    pub const ALL: &[Self] = &[
        Self::new("sm_50", 50, 4, 0),
        Self::new("sm_52", 52, 4, 1),
        Self::new("sm_53", 53, 4, 2),
        Self::new("sm_60", 60, 5, 0),
        Self::new("sm_61", 61, 5, 0),
        Self::new("sm_62", 62, 5, 0),
        Self::new("sm_70", 70, 6, 0),
        Self::new("sm_72", 72, 6, 1),
        Self::new("sm_75", 75, 6, 3),
        Self::new("sm_80", 80, 7, 0),
        Self::new("sm_86", 86, 7, 1),
        Self::new("sm_87", 87, 7, 4),
        Self::new("sm_89", 89, 7, 8),
        Self::new("sm_90", 90, 7, 8),
        Self::new("sm_90a", 90, 8, 0),
        Self::new("sm_100", 100, 8, 6),
        Self::new("sm_101", 101, 8, 6),
        Self::new("sm_103", 103, 8, 8),
        Self::new("sm_120", 120, 8, 7),
    ];

    const fn new(name: &'static str, number: u32, major: u8, minor: u8) -> Self {
        Self { name, number, least_version: Version::new(major, minor) }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|target| target.name == name)
    }

    /// The name of the architecture.
    pub const fn family(&self) -> &'static str {
        match self.number {
            ..60 => "Maxwell",
            60..70 => "Pascal",
            70..75 => "Volta",
            75 => "Turing",
            76..89 => "Ampere",
            89 => "Ada",
            90..100 => "Hopper",
            100.. => "Blackwell",
        }
    }

    /// Some of the products that have this compute capability.
    pub const fn products(&self) -> &'static str {
        match self.number {
            50 => "GeForce GTX 750, Tesla M10",
            52 => "GeForce GTX 900, Tesla M40 and M60",
            53 => "Jetson TX1 and Nano",
            60 => "Tesla P100",
            61 => "GeForce GTX 10, Tesla P4 and P40",
            62 => "Jetson TX2",
            70 => "Tesla V100, Titan V",
            72 => "Jetson Xavier",
            75 => "GeForce GTX 16 and RTX 20, T4",
            80 => "A100, A30",
            86 => "GeForce RTX 30, A10, A40",
            87 => "Jetson Orin",
            89 => "GeForce RTX 40, L4, L40",
            90 => "H100, H200, GH200",
            100 => "B200, GB200",
            101 => "Jetson Thor",
            103 => "B300, GB300",
            120 => "GeForce RTX 50, RTX PRO 6000",
            _ => "",
        }
    }

    /// Whether its PTX runs on this compute capability alone.
    pub fn is_specific(&self) -> bool {
        self.name.ends_with('a')
    }

    pub const fn has_half_arithmetic(&self) -> bool {
        self.number >= 53
    }

    /// Scopes on atomics, and atomic addition of `f64`.
    pub const fn has_scoped_atomics(&self) -> bool {
        self.number >= 60
    }

    /// `fence`, and relaxed loads and stores.
    pub const fn has_memory_model(&self) -> bool {
        self.number >= 70
    }
}

/// A kernel's name as PTX allows it: each byte that may not stand there becomes `$` and two hex digits.
pub fn escape_name(name: &str) -> String {
    // The manual reserves the first two, and `ptxas` the others.
    let is_reserved = matches!(name, "_" | "WARP_SZ" | "A7" | "function_name" | "inlined_at")
        || name.starts_with(|first: char| first.is_ascii_digit());
    let mut escaped = String::with_capacity(name.len());
    for (index, byte) in name.bytes().enumerate() {
        if (byte.is_ascii_alphanumeric() || byte == b'_') && !(is_reserved && index == 0) {
            escaped.push(byte.into());
        } else {
            escaped += &format!("${byte:02x}");
        }
    }
    escaped
}
