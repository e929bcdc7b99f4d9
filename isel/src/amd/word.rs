//! Where the words of a value are.

use wavesmith_isa::{Class, Operand, OperandType, Temp};

/// 32 bits of a value. The words of a wider one need not be adjacent, or in one class, until an instruction
/// reads them together. That makes extending, truncating and shifting by 32 free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Const(u32),
    Temp(Temp),
}

/// The low and the high word. Values of one word leave the second zero.
pub(crate) type Pair = [Word; 2];

impl Word {
    pub const ZERO: Self = Self::Const(0);
    pub const ONES: Self = Self::Const(u32::MAX);

    #[inline]
    pub fn of(temp: Temp, index: u8) -> Self {
        Self::Temp(temp.part(index, 1))
    }

    #[inline]
    pub fn pair(temp: Temp) -> Pair {
        [Self::of(temp, 0), if temp.size > 1 { Self::of(temp, 1) } else { Self::ZERO }]
    }

    pub fn constant_pair(bits: u64) -> Pair {
        [Self::Const(bits as u32), Self::Const((bits >> 32) as u32)]
    }

    #[inline]
    pub fn temp(self) -> Option<Temp> {
        match self {
            Self::Temp(temp) => Some(temp),
            Self::Const(_) => None,
        }
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Temp(Temp { class: Class::Vgpr, .. }))
    }

    pub fn operand(self) -> Operand {
        match self {
            Self::Const(bits) => Operand::word(bits),
            Self::Temp(temp) => temp.into(),
        }
    }
}

impl From<Temp> for Word {
    fn from(temp: Temp) -> Self {
        Self::of(temp, 0)
    }
}

#[inline]
pub(crate) fn all_scalar(words: &[Word]) -> bool {
    !words.iter().any(|word| word.is_vector())
}

/// An operand of an instruction, with the float modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub words: Pair,
    pub neg: bool,
    pub abs: bool,
    /// A 16-bit operand is in the upper half of its word.
    pub high: bool,
}

impl Source {
    pub fn negated(self) -> Self {
        Self { neg: !self.neg, ..self }
    }

    /// If it is a 64-bit literal with modifiers, the constant that they make of it.
    #[inline]
    pub fn folded_double(&self) -> Option<Self> {
        let [Word::Const(0), Word::Const(high)] = self.words else { return None };
        let folded = high & !(u32::from(self.abs) << 31) ^ u32::from(self.neg) << 31;
        (!self.is_plain() && self.needs_bus(OperandType::F64)).then(|| [Word::ZERO, Word::Const(folded)].into())
    }

    pub fn is_plain(&self) -> bool {
        !(self.neg || self.abs || self.high)
    }

    /// The words that an operand of this type takes.
    #[inline]
    pub fn part(&self, operand_type: OperandType) -> &[Word] {
        &self.words[..usize::from(operand_type.size()).min(2)]
    }

    /// The inline constant or the literal that it is, if any.
    #[inline]
    pub fn constant(&self, operand_type: OperandType) -> Option<Operand> {
        match *self.part(operand_type) {
            [Word::Const(bits)] => Operand::constant(bits.into(), operand_type),
            [Word::Const(low), Word::Const(high)] => {
                Operand::constant(u64::from(low) | u64::from(high) << 32, operand_type)
            }
            _ => None,
        }
    }

    /// Whether it is neither in VGPRs nor an inline constant.
    #[inline]
    pub fn needs_bus(&self, operand_type: OperandType) -> bool {
        all_scalar(self.part(operand_type)) && !matches!(self.constant(operand_type), Some(Operand::Inline(_)))
    }
}

impl From<Pair> for Source {
    fn from(words: Pair) -> Self {
        Self { words, neg: false, abs: false, high: false }
    }
}

impl From<Word> for Source {
    fn from(word: Word) -> Self {
        [word, Word::ZERO].into()
    }
}

/// What a register holds above a value that doesn't fill it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fill {
    Any,
    Zeros,
    /// Copies of the sign. For a lane mask: the same bit in inactive lanes too.
    Sign,
}

/// Where a value is. An `i1` is a lane mask, whose bits for inactive lanes mean nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub words: Pair,
    /// The bit of its word at which a narrow value starts.
    pub shift: u8,
    pub fill: Fill,
    /// The lane mask has ones where the value is false.
    pub inverted: bool,
    /// The lane mask is one of too many to keep, so a selection compares again.
    pub is_fleeting: bool,
}

impl Location {
    pub fn filled(word: Word, fill: Fill) -> Self {
        Self { fill, ..word.into() }
    }

    pub fn inverse(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }
}

impl From<Pair> for Location {
    fn from(words: Pair) -> Self {
        Self { words, shift: 0, fill: Fill::Any, inverted: false, is_fleeting: false }
    }
}

impl From<Word> for Location {
    fn from(word: Word) -> Self {
        [word, Word::ZERO].into()
    }
}
