//! The layouts of memory instructions, which every generation rearranges.

use super::{Field, Kinds, Layout, Places, Rules, SCALAR, Slot, UNUSED, field, long, modifiers, sgpr, slot};
use crate::Generation::{self, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};

/// One generation's layouts.
pub struct Layouts {
    pub smem: Layout,
    pub smem_bare: Layout,
    pub ds: Layout,
    pub flat: Layout,
    pub global: Layout,
    pub scratch: Layout,
    pub mubuf: Layout,
    pub mubuf_bare: Layout,
    /// Global cache control.
    pub global_bare: Layout,
    /// Tells flat, scratch and global apart, as 0, 1 and 2.
    pub segment: Field,
    /// The bit that says that a scratch access has a VGPR, on the processors that have such a bit.
    pub scratch_has_vgpr: u128,
}

const GFX9: Layouts = Layouts::of(Gfx9);
pub static LAYOUTS: [Layouts; Generation::ALL.len()] =
    [Layouts::of(Gfx8), GFX9, Layouts::of(Gfx10), Layouts::of(Gfx11), Layouts::of(Gfx12)];

/// The places of the switches, from `GLC` on.
const fn switches([glc, slc, offen, idxen, dlc, low_scope, high_scope]: [u8; 7]) -> [Places; 6] {
    modifiers([&[], &[], &[], &[], &[], &[0, glc, slc, offen, idxen, dlc, low_scope, high_scope]])
}

const fn address(shift: u32) -> Slot {
    slot(shift, 8, Kinds::VGPR)
}

const fn data(shift: u32) -> Slot {
    slot(shift, 8, Kinds::VGPR.union(Kinds::AGPR))
}

const fn optional(slot: Slot, none: u32) -> Slot {
    Slot { accepts: slot.accepts.difference(Kinds::NULL).union(Kinds::NONE), none, ..slot }
}

const SMEM_RESULT: [Slot; 2] = [slot(6, 7, Kinds::SGPR), UNUSED];
const SMEM_BASE: Slot = Slot { scale: 1, ..slot(0, 6, Kinds::SGPR) };
pub const SMEM_HAS_IMMEDIATE: u128 = 1 << 17;
pub const SMEM_HAS_BOTH: u128 = 1 << 14;
/// Before gfx10, the offset is an immediate, a register or, on gfx9, both.
pub const SMEM_REGISTER: Layout = Layout {
    fixed: GFX9.smem_bare.fixed,
    srcs: [SMEM_BASE, sgpr(32), UNUSED, UNUSED],
    imm: Field::ABSENT,
    ..GFX9.smem
};
pub const SMEM_BOTH: Layout =
    Layout { fixed: GFX9.smem.fixed | SMEM_HAS_BOTH, srcs: [SMEM_BASE, sgpr(57), UNUSED, UNUSED], ..GFX9.smem };
/// Cache control on gfx942.
pub const MUBUF_SCOPED: Layout = Layout { modifiers: switches([14, 0, 0, 0, 0, 15, 0]), ..GFX9.mubuf_bare };
/// On gfx10, what the scalar base of a scratch access holds if there is no VGPR either.
pub const SCRATCH_WITHOUT_REGISTERS: u128 = 0x7f << 48;

impl Layouts {
    const fn of(generation: Generation) -> Self {
        // What stands for an absent scalar base or offset.
        let none = match generation {
            Gfx8 | Gfx9 => 0x7f,
            Gfx10 => 0x7d,
            Gfx11 | Gfx12 => 0x7c,
        };
        let (smem_bare, smem) = smem(generation, none);
        let (segment, base, plain) = flat(generation);
        let [vaddr, vdata, ..] = plain.srcs;
        let base = optional(slot(base, 7, Kinds::SGPR), none);
        let no_base = if generation.is_rdna() { base.field.put(none) } else { 0 };
        let global = Layout { fixed: plain.fixed | segment.put(2), srcs: [vaddr, vdata, base, UNUSED], ..plain };
        let scratch_has_vgpr = match generation {
            Gfx8 | Gfx10 => 0,
            Gfx9 => 1 << 13,
            Gfx11 => 1 << 55,
            Gfx12 => 1 << 49,
        };
        let mubuf = mubuf(generation);
        Self {
            smem,
            smem_bare,
            ds: ds(generation),
            flat: Layout { fixed: plain.fixed | no_base, ..plain },
            global,
            scratch: Layout {
                fixed: plain.fixed | segment.put(1),
                unsupported: plain.unsupported & !scratch_has_vgpr,
                srcs: [optional(vaddr, 0), vdata, base, UNUSED],
                ..plain
            },
            mubuf,
            mubuf_bare: Layout { imm: Field::ABSENT, modifiers: switches([0; 7]), ..mubuf },
            global_bare: Layout {
                fixed: global.fixed | no_base,
                imm: Field::ABSENT,
                modifiers: switches([0, 0, 0, 0, 0, 50, 51]),
                ..global
            },
            segment,
            scratch_has_vgpr,
        }
    }
}

/// Without operands, and for loads.
const fn smem(generation: Generation, none: u32) -> (Layout, Layout) {
    let (fixed, opcode, imm, places) = match generation {
        Gfx8 => (0xc000_0000, field(18, 8), field(32, 20), [16, 0, 0, 0, 0, 0, 0]),
        Gfx9 => (0xc000_0000, field(18, 8), field(32, 21), [16, 0, 0, 0, 0, 0, 0]),
        Gfx10 => (0xf400_0000, field(18, 8), field(32, 21), [16, 0, 0, 0, 14, 0, 0]),
        Gfx11 => (0xf400_0000, field(18, 8), field(32, 21), [14, 0, 0, 0, 13, 0, 0]),
        Gfx12 => (0xf400_0000, field(13, 6), field(32, 24), [23, 24, 0, 0, 0, 21, 22]),
    };
    let bare = long(fixed, opcode, SMEM_RESULT, [UNUSED; 3]);
    let (fixed, offset) = match generation.is_rdna() {
        true => (fixed, optional(sgpr(57), none)),
        false => (fixed | SMEM_HAS_IMMEDIATE, slot(0, 0, Kinds::NONE)),
    };
    (bare, Layout { fixed, srcs: [SMEM_BASE, offset, UNUSED, UNUSED], imm, modifiers: switches(places), ..bare })
}

const fn ds(generation: Generation) -> Layout {
    let gds = if generation.is_rdna() { 17 } else { 16 };
    Layout {
        unsupported: 1 << gds,
        imm: field(0, 16),
        accumulator: if generation.is_rdna() { Field::ABSENT } else { field(25, 1) },
        ..long(0xd800_0000, field(gds + 1, 8), [data(56), UNUSED], [address(32), data(40), data(48)])
    }
}

/// The segment, the place of the scalar base, and what the three segments share.
const fn flat(generation: Generation) -> (Field, u32, Layout) {
    let plain = long(0xdc00_0000, field(18, 7), [data(56), UNUSED], [address(32), data(40), UNUSED]);
    let (segment, unsupported, imm, places) = match generation {
        Gfx8 => (Field::ABSENT, 1 << 55, Field::ABSENT, [16, 17, 0, 0, 0, 0, 0]),
        Gfx9 => (field(14, 2), 1 << 13, field(0, 13), [16, 17, 0, 0, 0, 25, 0]),
        Gfx10 => (field(14, 2), 1 << 13, field(0, 12), [16, 17, 0, 0, 12, 0, 0]),
        Gfx11 => (field(16, 2), 0, field(0, 13), [14, 15, 0, 0, 13, 0, 0]),
        Gfx12 => {
            let plain = long(0xec00_0000, field(14, 8), [data(32), UNUSED], [address(64), data(55), UNUSED]);
            let modifiers = switches([52, 53, 0, 0, 54, 50, 51]);
            return (
                field(24, 2),
                0,
                Layout { rules: Rules::Memory, words: 3, imm: field(72, 24), modifiers, ..plain },
            );
        }
    };
    let accumulator = if matches!(generation, Gfx9) { field(55, 1) } else { Field::ABSENT };
    (segment, 48, Layout { rules: Rules::Memory, unsupported, imm, accumulator, modifiers: switches(places), ..plain })
}

const fn mubuf(generation: Generation) -> Layout {
    let (unsupported, places) = match generation {
        Gfx8 => (1 << 16 | 1 << 55, [14, 17, 12, 13, 0, 0, 0]),
        Gfx9 => (1 << 16, [14, 17, 12, 13, 0, 15, 0]),
        Gfx10 => (1 << 16 | 1 << 55, [14, 54, 12, 13, 15, 0, 0]),
        Gfx11 => (1 << 53, [14, 12, 54, 55, 13, 0, 0]),
        Gfx12 => {
            let offset = slot(0, 7, Kinds::SGPR.union(Kinds::M0).union(Kinds::NULL));
            return Layout {
                rules: Rules::Memory,
                unsupported: 1 << 22,
                words: 3,
                srcs: [address(64), data(32), slot(41, 9, Kinds::SGPR), offset],
                imm: field(72, 24),
                modifiers: switches([52, 53, 62, 63, 54, 50, 51]),
                ..long(0xc400_0000 | 1 << 55, field(14, 8), [data(32), UNUSED], [UNUSED; 3])
            };
        }
    };
    Layout {
        rules: Rules::Memory,
        unsupported,
        srcs: [address(32), data(40), Slot { scale: 2, ..slot(48, 5, Kinds::SGPR) }, slot(56, 8, SCALAR)],
        imm: field(0, 12),
        accumulator: if matches!(generation, Gfx9) { field(55, 1) } else { Field::ABSENT },
        modifiers: switches(places),
        ..long(0xe000_0000, field(18, if generation.is_rdna() { 8 } else { 7 }), [data(40), UNUSED], [UNUSED; 3])
    }
}
