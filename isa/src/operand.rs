//! Registers, temporaries and constants.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Sgpr,
    Vgpr,
}

/// `size` adjacent registers, by the hardware's source numbering: SGPRs from 0, VGPRs from 256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    pub index: u16,
    pub size: u8,
}

impl Reg {
    pub const FIRST_VGPR: u16 = 256;
    /// The accumulation registers are numbered after the VGPRs, and are of their class.
    pub const FIRST_AGPR: u16 = 512;
    pub const VCC: Self = Self { index: 106, size: 2 };
    pub const M0: Self = Self { index: 124, size: 1 };
    /// From gfx10: it reads as zero and discards what is written. It stands for an operand of any size, since as a pair
    /// it would overlap EXEC. It and M0 have these numbers here on every target, though gfx11 exchanges them in the
    /// encoding.
    pub const NULL: Self = Self { index: 125, size: 1 };
    pub const EXEC: Self = Self { index: 126, size: 2 };
    pub const SCC: Self = Self { index: 253, size: 1 };

    pub const fn sgpr(number: u16, size: u8) -> Self {
        Self { index: number, size }
    }

    pub const fn vgpr(number: u16, size: u8) -> Self {
        Self { index: Self::FIRST_VGPR + number, size }
    }

    pub const fn agpr(number: u16, size: u8) -> Self {
        Self { index: Self::FIRST_AGPR + number, size }
    }

    /// The registers of the trap handler. gfx12 puts the ids of the workgroup in two of them.
    pub const fn ttmp(number: u16) -> Self {
        Self { index: 108 + number, size: 1 }
    }

    #[inline]
    pub const fn class(self) -> Class {
        if self.index >= Self::FIRST_VGPR { Class::Vgpr } else { Class::Sgpr }
    }

    #[inline]
    pub const fn indices(self) -> std::ops::Range<usize> {
        self.index as usize..self.index as usize + self.size as usize
    }

    #[inline]
    pub const fn overlaps(self, other: Self) -> bool {
        self.index < other.index + other.size as u16 && other.index < self.index + self.size as u16
    }
}

/// `size` adjacent words of one tuple of virtual registers. Each word has its own number and its own lifetime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Temp {
    pub word: u32,
    pub size: u8,
    pub class: Class,
}

impl Temp {
    #[inline]
    pub const fn words(self) -> std::ops::Range<usize> {
        self.word as usize..self.word as usize + self.size as usize
    }

    #[inline]
    pub const fn part(self, first: u8, size: u8) -> Self {
        Self { word: self.word + first as u32, size, class: self.class }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// An unused place, or `off` in an address.
    #[default]
    None,
    Temp(Temp),
    Reg(Reg),
    /// An inline constant by its source number: integers are 128 to 208, floats 240 to 248.
    Inline(u8),
    Literal(u32),
    /// A literal: one half of the distance to `Data` number `index`, from the end of the `s_getpc_b64` that starts
    /// the unbroken run `s_getpc_b64`, `s_add_u32` (low half), `s_addc_u32` (high half).
    DataDistance {
        index: u32,
        high: bool,
    },
    /// A branch target. In a far jump it is a literal: `s_add_u32` takes the low half of the distance to the block
    /// from the end of the `s_getpc_b64` before it, and `s_addc_u32` the high half.
    Block(u32),
}

impl Operand {
    #[inline]
    pub const fn class(self) -> Option<Class> {
        match self {
            Self::Temp(temp) => Some(temp.class),
            Self::Reg(reg) => Some(reg.class()),
            _ => None,
        }
    }

    /// The number of registers that it names.
    #[inline]
    pub const fn size(self) -> u8 {
        match self {
            Self::Temp(Temp { size, .. }) | Self::Reg(Reg { size, .. }) => size,
            _ => 0,
        }
    }
}

impl From<Temp> for Operand {
    fn from(temp: Temp) -> Self {
        Self::Temp(temp)
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}
