//! The scalar types and address spaces.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Device memory.
    Global,
    /// Device memory that nothing writes during the launch.
    Constant,
    /// One copy for each workgroup.
    Shared,
    /// One copy for each work-item.
    Private,
    /// Any of the others, as the address tells. The optimiser leaves no such pointer.
    Generic,
}

impl Space {
    /// The integer type of addresses and offsets.
    #[inline]
    pub const fn offset_type(self) -> Type {
        match self {
            Self::Global | Self::Constant | Self::Generic => Type::I64,
            Self::Shared | Self::Private => Type::I32,
        }
    }

    /// The bits of the null pointer. Address zero is in use in the two small spaces.
    pub const fn null(self) -> u64 {
        match self {
            Self::Global | Self::Constant | Self::Generic => 0,
            Self::Shared | Self::Private => 0xffff_ffff,
        }
    }

    /// The generic address of address zero. An address in a small space is sign-extended and added to this, which
    /// leaves a top byte that no address in device memory has.
    pub const fn aperture(self) -> u64 {
        match self {
            Self::Global | Self::Constant | Self::Generic => 0,
            Self::Shared => 0x5080 << 48,
            Self::Private => 0x6080 << 48,
        }
    }

    /// The space that a generic address lies in. Constant memory counts as global.
    pub fn of_generic(address: u64) -> Self {
        let holds = |space: &Self| space.aperture() >> 56 == address >> 56;
        [Self::Shared, Self::Private].into_iter().find(holds).unwrap_or(Self::Global)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Of instructions that have no result.
    Void,
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Ptr(Space),
}

impl Type {
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 | Self::Ptr(Space::Shared | Space::Private) => 32,
            Self::I64 | Self::F64 | Self::Ptr(Space::Global | Space::Constant | Space::Generic) => 64,
        }
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self, Self::I1 | Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    #[inline]
    pub const fn space(self) -> Option<Space> {
        match self {
            Self::Ptr(space) => Some(space),
            _ => None,
        }
    }

    pub const fn int(bits: u32) -> Option<Self> {
        match bits {
            1 => Some(Self::I1),
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            _ => None,
        }
    }

    /// The integer type of the same width.
    pub const fn as_int(self) -> Self {
        match Self::int(self.bits()) {
            Some(int) => int,
            None => Self::Void,
        }
    }

    /// All ones in the bits that a value of this type has.
    #[inline]
    pub const fn mask(self) -> u64 {
        match self.bits() {
            64 => u64::MAX,
            bits => (1 << bits) - 1,
        }
    }

    #[inline]
    pub const fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// `bits` read as a signed number of this width.
    #[inline]
    pub const fn signed(self, bits: u64) -> i64 {
        let spare = (64 - self.bits()) % 64;
        (bits << spare) as i64 >> spare
    }
}
