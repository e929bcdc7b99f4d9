//! Where each encoding keeps its fields. The encoder, the decoder and the legality check all read these.

pub(crate) mod alu;
mod choice;
pub(crate) mod memory;

pub(crate) use choice::Common;

/// Adjacent bits of an instruction, counted over all of its words.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    shift: u32,
    pub width: u32,
}

pub(crate) const fn field(shift: u32, width: u32) -> Field {
    Field { shift, width }
}

impl Field {
    const ABSENT: Self = field(0, 0);

    #[inline(always)]
    pub const fn put(self, value: u32) -> u128 {
        (value as u128 & ((1 << self.width) - 1)) << self.shift
    }

    #[inline(always)]
    pub const fn get(self, bits: u128) -> u32 {
        (bits >> self.shift & ((1 << self.width) - 1)) as u32
    }

    pub const fn get_signed(self, bits: u128) -> i32 {
        ((self.get(bits) as i64) << (32 - self.width)) as i32 >> (32 - self.width)
    }
}

bitflags::bitflags! {
    /// Kinds of operand.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Kinds: u16 {
        const VGPR = 1 << 0;
        /// Numbered SGPRs, VCC and the other registers that a scalar load may write.
        const SGPR = 1 << 1;
        const M0 = 1 << 2;
        const EXEC = 1 << 3;
        /// SCC, the apertures and the like.
        const READ_ONLY = 1 << 4;
        const INLINE = 1 << 5;
        const LITERAL = 1 << 6;
        const NONE = 1 << 7;
        const NULL = 1 << 8;
        const AGPR = 1 << 9;
    }
}

const WRITABLE: Kinds = Kinds::SGPR.union(Kinds::M0).union(Kinds::EXEC).union(Kinds::NULL);
const SCALAR: Kinds = WRITABLE.union(Kinds::READ_ONLY).union(Kinds::INLINE);

/// The place of one operand.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub field: Field,
    pub accepts: Kinds,
    /// The low bits of the register's number that the field leaves out.
    pub scale: u32,
    /// In SDWA, the bit that says that the field holds no VGPR.
    pub scalar_flag: Field,
    /// The field's value when there is no operand.
    pub none: u32,
}

const fn slot(shift: u32, width: u32, accepts: Kinds) -> Slot {
    Slot { field: field(shift, width), accepts, scale: 0, scalar_flag: Field::ABSENT, none: 0 }
}

const fn vgpr(shift: u32) -> Slot {
    slot(shift, 8, Kinds::VGPR)
}

const fn sgpr(shift: u32) -> Slot {
    slot(shift, 7, WRITABLE)
}

const UNUSED: Slot = slot(0, 0, Kinds::empty());

/// For each bit of a modifier, its place in the instruction, or 0 if it has none.
pub(crate) type Places = [u8; 8];

const fn places(listed: &[u8]) -> Places {
    let mut all = [0; 8];
    all.split_at_mut(listed.len()).0.copy_from_slice(listed);
    all
}

/// In the order of [`crate::Modifiers::masks`].
const fn modifiers([neg, abs, op_sel, op_sel_hi, omod, switches]: [&[u8]; 6]) -> [Places; 6] {
    [places(neg), places(abs), places(op_sel), places(op_sel_hi), places(omod), places(switches)]
}

/// Which rules apply. Knowing that from the layout lets the encoder drop the others while it is compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rules {
    /// The operands have the sizes in the table.
    Scalar,
    Vector,
    /// It has no result if it writes EXEC on RDNA.
    Compare,
    /// The switches and the base decide some sizes.
    Memory,
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub rules: Rules,
    /// The bits that every instruction of this encoding has set.
    pub fixed: u128,
    /// Those that differ from gfx10 on.
    pub rdna_flips: u32,
    /// The bits for features that [`crate::Inst`] cannot describe, such as GDS.
    pub unsupported: u128,
    /// Without a literal, which follows them.
    pub words: u32,
    pub opcode: Field,
    pub defs: [Slot; 2],
    pub srcs: [Slot; 4],
    pub imm: Field,
    /// The bit that makes the data of a memory instruction AGPRs.
    pub accumulator: Field,
    pub modifiers: [Places; 6],
}

const fn short(fixed: u128, opcode: Field, defs: [Slot; 2], [first, second, third]: [Slot; 3]) -> Layout {
    Layout {
        rules: Rules::Scalar,
        fixed,
        rdna_flips: 0,
        unsupported: 0,
        words: 1,
        opcode,
        defs,
        srcs: [first, second, third, UNUSED],
        imm: Field::ABSENT,
        accumulator: Field::ABSENT,
        modifiers: [[0; 8]; 6],
    }
}

const fn vector(layout: Layout) -> Layout {
    Layout { rules: Rules::Vector, ..layout }
}

const fn long(fixed: u128, opcode: Field, defs: [Slot; 2], srcs: [Slot; 3]) -> Layout {
    Layout { words: 2, ..short(fixed, opcode, defs, srcs) }
}
