//! A value or a byte, with what the IR leaves unsettled about it.

use wavesmith_ir::Type;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        /// It comes of a broken promise, so not even the bits that an operation would clear can be trusted.
        const BROKEN = 1 << 0;
        /// Another right run may have other bits here, but the program can go on with these.
        const APPROXIMATE = 1 << 1;
        /// It comes of a rounded product, which an addition may take unrounded.
        const FUSABLE = 1 << 2;
        /// Its bits are those of a NaN, or of a part of one, whatever the open ones are.
        const NAN = 1 << 3;
        /// The launch has stored to this byte.
        const WRITTEN = 1 << 4;
        /// A load has promised that the launch never stores to this byte.
        const READ_ONLY = 1 << 5;
        /// The marks that pass from operands to results, and through memory.
        const INHERITED = Self::BROKEN.bits() | Self::APPROXIMATE.bits() | Self::FUSABLE.bits();
    }
}

/// Stands in for open bits, so that a program that depends on them doesn't look right by luck.
const FILLER: u64 = 0xa5a5_a5a5_a5a5_a5a5;

/// One work-item's copy of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub bits: u64,
    /// The bits that could be anything.
    pub open: u64,
    pub marks: Marks,
}

impl Cell {
    #[inline]
    pub const fn exact(bits: u64) -> Self {
        Self { bits, open: 0, marks: Marks::empty() }
    }

    pub const fn open(ty: Type) -> Self {
        Self { bits: FILLER & ty.mask(), open: ty.mask(), marks: Marks::empty() }
    }

    pub const fn broken(ty: Type) -> Self {
        Self { marks: Marks::BROKEN, ..Self::open(ty) }
    }

    #[inline]
    pub fn marked(self, marks: Marks) -> Self {
        Self { marks: self.marks | marks & Marks::INHERITED, ..self }
    }

    #[inline]
    pub fn read(bytes: &[u8], doubts: &[Doubt]) -> Self {
        let marks = doubts.iter().fold(Marks::empty(), |marks, doubt| marks | doubt.marks);
        let is_nan = doubts.iter().all(|doubt| doubt.marks.contains(Marks::NAN));
        let kept = if is_nan { Marks::INHERITED | Marks::NAN } else { Marks::INHERITED };
        let open = little_endian(doubts.iter().map(|doubt| doubt.open));
        Self { bits: little_endian(bytes.iter().copied()), open, marks: marks & kept }
    }

    #[inline]
    pub fn write(self, bytes: &mut [u8], doubts: &mut [Doubt]) {
        for (index, (byte, doubt)) in bytes.iter_mut().zip(doubts).enumerate() {
            *byte = (self.bits >> (8 * index)) as u8;
            *doubt = Doubt { open: (self.open >> (8 * index)) as u8, marks: self.marks | Marks::WRITTEN };
        }
    }
}

/// What the IR leaves unsettled about a byte of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Doubt {
    open: u8,
    marks: Marks,
}

impl Doubt {
    /// A byte of shared or private memory, before any store.
    pub(super) const UNSET: (u8, Self) = (FILLER as u8, Self { open: 0xff, marks: Marks::empty() });

    /// The bits that could be anything. In a NaN, those are the sign and the payload.
    pub fn open_bits(self) -> u8 {
        self.open
    }

    /// Whether the byte comes of an approximation, a possible fusion, or a `copy` of an open value.
    pub fn is_approximate(self) -> bool {
        self.marks.contains(Marks::APPROXIMATE)
    }

    /// The bits on which all right runs agree.
    pub fn settled_bits(self) -> u8 {
        if self.is_approximate() { 0 } else { !self.open }
    }

    pub(super) fn promise_read_only(&mut self) {
        self.marks |= Marks::READ_ONLY;
    }

    pub(super) fn is_read_only(self) -> bool {
        self.marks.contains(Marks::READ_ONLY)
    }

    pub fn is_written(self) -> bool {
        self.marks.contains(Marks::WRITTEN)
    }
}

#[inline]
pub fn little_endian(bytes: impl DoubleEndedIterator<Item = u8>) -> u64 {
    bytes.rfold(0, |bits, byte| bits << 8 | u64::from(byte))
}
