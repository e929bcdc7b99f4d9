//! Constants as operands, and back.

use crate::{Operand, OperandType};

const ZERO: u8 = 128;
const SIXTY_FOUR: u8 = 192;
const MINUS_ONE: u8 = 193;
const MINUS_SIXTEEN: u8 = 208;
pub(crate) const FIRST_FLOAT: u8 = 240;

/// The inline floats, at each width: ±0.5, ±1, ±2, ±4 and 1/(2π).
const HALVES: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const SINGLES: [u64; 9] = [
    0x3f00_0000,
    0xbf00_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x4000_0000,
    0xc000_0000,
    0x4080_0000,
    0xc080_0000,
    0x3e22_f983,
];
const DOUBLES: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc4_5f30_6dc9_c882,
];

impl OperandType {
    const fn bit_count(self) -> u32 {
        match self {
            Self::I16 | Self::F16 => 16,
            Self::PackedF32 => 32,
            _ if self.size() >= 2 => 64,
            _ => 32,
        }
    }

    const fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.bit_count())
    }

    /// 16-bit integer operands see the low half of the single-precision value.
    const fn inline_floats(self) -> &'static [u64; 9] {
        match self {
            Self::F16 | Self::PackedF16 => &HALVES,
            _ if self.bit_count() == 64 => &DOUBLES,
            _ => &SINGLES,
        }
    }
}

impl Operand {
    pub const ZERO: Self = Self::Inline(ZERO);

    /// The operand that an instruction reads as `bits`: inline if possible, else a literal if one is exact.
    /// Bits beyond the type's width are ignored. A packed constant is the whole word, before `op_sel` picks halves.
    #[inline]
    pub fn constant(bits: u64, operand_type: OperandType) -> Option<Self> {
        let bits = operand_type.truncate(bits);
        let unused = 64 - operand_type.bit_count();
        match (bits << unused) as i64 >> unused {
            value @ 0..=64 => return Some(Self::Inline(ZERO + value as u8)),
            value @ -16..0 => return Some(Self::Inline(SIXTY_FOUR + -value as u8)),
            _ => {}
        }
        if let Some(index) = operand_type.inline_floats().iter().position(|&float| float == bits) {
            return Some(Self::Inline(FIRST_FLOAT + index as u8));
        }
        match operand_type {
            OperandType::F64 => (bits as u32 == 0).then_some(Self::Literal((bits >> 32) as u32)),
            // Only what both extensions agree on, so that the operand stays right in any 64-bit instruction.
            _ if unused == 0 => (bits < 1 << 31).then_some(Self::Literal(bits as u32)),
            _ => Some(Self::Literal(bits as u32)),
        }
    }

    /// A constant for any 32-bit operand, integer or float.
    #[inline]
    pub fn word(bits: u32) -> Self {
        Self::constant(bits.into(), OperandType::I32).unwrap_or(Self::Literal(bits))
    }

    /// The bits that an instruction reads from a constant, zero-extended from the type's width.
    #[inline]
    pub fn constant_bits(self, operand_type: OperandType) -> Option<u64> {
        let bits = match self {
            Self::Inline(number @ ZERO..=SIXTY_FOUR) => u64::from(number - ZERO),
            Self::Inline(number @ MINUS_ONE..=MINUS_SIXTEEN) => u64::from(number - SIXTY_FOUR).wrapping_neg(),
            Self::Inline(number) => *operand_type.inline_floats().get(usize::from(number.checked_sub(FIRST_FLOAT)?))?,
            Self::Literal(bits) => match operand_type {
                OperandType::F64 => u64::from(bits) << 32,
                OperandType::Signed64 => bits as i32 as u64,
                _ => bits.into(),
            },
            _ => return None,
        };
        Some(operand_type.truncate(bits))
    }

    /// Whether it takes a word of its own after the instruction.
    #[inline]
    pub const fn is_literal(self) -> bool {
        matches!(self, Self::Literal(_) | Self::DataDistance { .. })
    }
}
