//! PTX's fundamental types and state spaces.

use wavesmith_ir::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float,
    /// Two `f16` in 32 bits.
    HalfPair,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    pub bits: u32,
}

impl Scalar {
    pub const PREDICATE: Self = Self { kind: Kind::Predicate, bits: 1 };
    pub const U32: Self = Self { kind: Kind::Unsigned, bits: 32 };
    pub const U64: Self = Self { kind: Kind::Unsigned, bits: 64 };

    /// From a name with no dot.
    pub fn named(name: &str) -> Option<Self> {
        let (kind, bits) = match name.split_at_checked(1)? {
            ("p", "red") => return Some(Self::PREDICATE),
            ("f", "16x2") => (Kind::HalfPair, "32"),
            ("f", bits) if bits != "8" => (Kind::Float, bits),
            ("b", bits) => (Kind::Bits, bits),
            ("u", bits) => (Kind::Unsigned, bits),
            ("s", bits) => (Kind::Signed, bits),
            _ => return None,
        };
        Some(Self { kind, bits: bits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))? })
    }

    pub fn bytes(self) -> u32 {
        self.bits.div_ceil(8)
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::HalfPair)
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    /// The type of each float that a value holds.
    pub fn float(self) -> Type {
        match (self.kind, self.bits) {
            (Kind::HalfPair, _) | (_, 16) => Type::F16,
            (_, 32) => Type::F32,
            _ => Type::F64,
        }
    }

    /// The low bits as a number: negative only if the type is signed.
    #[inline]
    pub fn number(self, bits: u64) -> i128 {
        let spare = 64 - self.bits;
        if self.is_signed() { ((bits << spare) as i64 >> spare).into() } else { (bits & self.mask()).into() }
    }

    /// The nearest number that the type holds.
    pub fn saturate(self, number: i128) -> i128 {
        let least = if self.is_signed() { -1 << (self.bits - 1) } else { 0 };
        number.clamp(least, least + i128::from(self.mask()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateSpace {
    Generic,
    Global,
    Shared,
    Constant,
    Parameter,
    Local,
}

impl StateSpace {
    /// From a name with no dot.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "shared" | "shared::cta" => Self::Shared,
            "const" => Self::Constant,
            "param" | "param::entry" | "param::func" => Self::Parameter,
            "local" => Self::Local,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Generic => "generic",
            Self::Global => ".global",
            Self::Shared => ".shared",
            Self::Constant => ".const",
            Self::Parameter => ".param",
            Self::Local => ".local",
        }
    }
}
