//! The layouts of scalar and vector arithmetic, which all generations share but for a few bits.

use super::{Field, Kinds, Layout, Places, Rules, SCALAR, Slot, UNUSED, WRITABLE};
use super::{field, long, modifiers, places, sgpr, short, slot, vector, vgpr};
use crate::{Format, Generation};

const fn scalar_source(shift: u32) -> Slot {
    slot(shift, 8, SCALAR.union(Kinds::LITERAL))
}

/// Only from gfx10 may a literal follow two words.
const fn vop3_source(index: u32) -> Slot {
    slot(32 + 9 * index, 9, SCALAR.union(Kinds::VGPR).union(Kinds::LITERAL))
}

const fn sdwa_source(shift: u32, flag: u32) -> Slot {
    Slot { scalar_flag: field(flag, 1), ..slot(shift, 8, SCALAR.union(Kinds::VGPR)) }
}

const fn only(slot: Slot) -> [Slot; 4] {
    [slot, UNUSED, UNUSED, UNUSED]
}

/// A lane mask with no field, which is VCC.
const IMPLIED: Slot = slot(0, 0, Kinds::SGPR);
const LITERAL: Slot = slot(0, 0, Kinds::LITERAL);
const FIRST_SOURCE: Slot = slot(0, 9, SCALAR.union(Kinds::VGPR).union(Kinds::LITERAL));

pub const SOP1: Layout = short(0xbe80_0000, field(8, 8), [sgpr(16), UNUSED], [scalar_source(0), UNUSED, UNUSED]);
pub const SOP1_REGISTER: Layout = Layout { srcs: only(slot(0, 7, WRITABLE.difference(Kinds::NULL))), ..SOP1 };
pub const SOP1_MESSAGE: Layout = Layout { imm: field(0, 8), ..SOP1 };
pub const SOP1_BARRIER: Layout = Layout { srcs: only(slot(0, 8, Kinds::INLINE.union(Kinds::M0))), ..SOP1 };
pub const SOP2: Layout =
    short(0x8000_0000, field(23, 7), [sgpr(16), UNUSED], [scalar_source(0), scalar_source(8), LITERAL]);
pub const SOP2_FMAMK: Layout = Layout { srcs: [scalar_source(0), LITERAL, scalar_source(8), UNUSED], ..SOP2 };
pub const SOPK: Layout =
    Layout { imm: field(0, 16), ..short(0xb000_0000, field(23, 5), [sgpr(16), UNUSED], [sgpr(16), UNUSED, UNUSED]) };
pub const SOPK_LITERAL: Layout = Layout { srcs: only(LITERAL), ..SOPK };
pub const SOPK_NULL_GFX10: Layout = Layout { fixed: SOPK.fixed | 125 << 16, unsupported: 2 << 16, ..SOPK };
pub const SOPK_NULL_GFX11: Layout = Layout { fixed: SOPK.fixed | 124 << 16, unsupported: 3 << 16, ..SOPK };
pub const SOPC: Layout = Layout { fixed: 0xbf00_0000, opcode: field(16, 7), ..SOP2 };
pub const SOPC_INDEX_MODE: Layout = Layout { imm: field(8, 4), ..SOPC };
pub const SOPP_BARE: Layout = short(0xbf80_0000, field(16, 7), [UNUSED; 2], [UNUSED; 3]);
pub const SOPP_INDEX_MODE: Layout = Layout { imm: field(0, 4), ..SOPP_BARE };
pub const SOPP: Layout = Layout { imm: field(0, 16), ..SOPP_BARE };

pub const VOP1: Layout = vector(short(0x7e00_0000, field(9, 8), [vgpr(17), UNUSED], [FIRST_SOURCE, UNUSED, UNUSED]));
const VGPR_SOURCE: Slot = slot(0, 9, Kinds::VGPR);
const LANE_READ_RESULT: Kinds = Kinds::SGPR.union(Kinds::EXEC);
pub const READ_FIRST_LANE: Layout =
    Layout { defs: [slot(17, 8, LANE_READ_RESULT), UNUSED], srcs: only(VGPR_SOURCE), ..VOP1 };
pub const VOP1_FROM_VGPR: Layout = Layout { srcs: only(VGPR_SOURCE), ..VOP1 };
pub const AGPR_MOVE: Layout =
    Layout { defs: [slot(17, 8, Kinds::AGPR), UNUSED], srcs: only(slot(0, 9, Kinds::AGPR)), ..VOP1 };
pub const SWAP: Layout =
    Layout { defs: [vgpr(17), VGPR_SOURCE], srcs: [VGPR_SOURCE, vgpr(17), UNUSED, UNUSED], ..VOP1 };
pub const VOP2: Layout = vector(short(0, field(25, 6), [vgpr(17), IMPLIED], [FIRST_SOURCE, vgpr(9), IMPLIED]));
pub const MADAK: Layout = Layout { srcs: [FIRST_SOURCE, vgpr(9), LITERAL, UNUSED], ..VOP2 };
pub const MADMK: Layout = Layout { srcs: [FIRST_SOURCE, LITERAL, vgpr(9), UNUSED], ..VOP2 };
pub const VOPC: Layout = Layout {
    rules: Rules::Compare,
    fixed: 0x7c00_0000,
    opcode: field(17, 8),
    defs: [IMPLIED, UNUSED],
    srcs: [FIRST_SOURCE, vgpr(9), UNUSED, UNUSED],
    ..VOP2
};

pub const VOP3: Layout = Layout {
    rules: Rules::Vector,
    rdna_flips: 1 << 26,
    modifiers: modifiers([&[61, 62, 63], &[8, 9, 10], &[11, 12, 13, 14], &[], &[59, 60], &[15]]),
    ..long(0xd000_0000, field(16, 10), [vgpr(0), UNUSED], [vop3_source(0), vop3_source(1), vop3_source(2)])
};
pub const VOP3_COMPARE: Layout = Layout { defs: [slot(0, 8, WRITABLE), UNUSED], ..VOP3 };
/// From gfx10, `v_cmpx` writes only EXEC.
pub const VOP3_COMPARE_EXEC: Layout = Layout { fixed: VOP3.fixed | 126, defs: [UNUSED; 2], ..VOP3 };
pub const VOP3_CARRY: Layout =
    Layout { defs: [vgpr(0), sgpr(8)], modifiers: modifiers([&[61, 62, 63], &[], &[], &[], &[59, 60], &[15]]), ..VOP3 };
const LANE: Slot = slot(41, 9, SCALAR);
pub const READ_LANE: Layout = Layout {
    defs: [slot(0, 8, LANE_READ_RESULT), UNUSED],
    srcs: [slot(32, 9, Kinds::VGPR), LANE, UNUSED, UNUSED],
    ..VOP3
};
const fn uniform_source(index: u32) -> Slot {
    slot(32 + 9 * index, 9, SCALAR.union(Kinds::LITERAL))
}
pub const WRITE_LANE: Layout = Layout { srcs: [uniform_source(0), LANE, UNUSED, UNUSED], ..VOP3 };
pub const PERMUTE_LANES: Layout =
    Layout { srcs: [slot(32, 9, Kinds::VGPR), uniform_source(1), uniform_source(2), UNUSED], ..VOP3 };
pub const VOP3_SCALAR: Layout =
    Layout { defs: [slot(0, 8, Kinds::SGPR), UNUSED], srcs: only(uniform_source(0)), ..VOP3 };
pub const VOP3_FROM_VGPR: Layout = Layout { srcs: only(slot(32, 9, Kinds::VGPR)), ..VOP3 };

pub const VOP3P: Layout = Layout {
    fixed: 0xd380_0000,
    rdna_flips: 0xd380_0000 ^ 0xcc00_0000,
    opcode: field(16, 7),
    modifiers: modifiers([&[61, 62, 63], &[8, 9, 10], &[11, 12, 13], &[59, 60, 14], &[], &[15]]),
    ..VOP3
};
/// The absent third source has its `op_sel_hi` bit set.
pub const VOP3P_BINARY: Layout = Layout {
    fixed: VOP3P.fixed | 1 << 14,
    modifiers: modifiers([&[61, 62], &[8, 9], &[11, 12], &[59, 60], &[], &[15]]),
    ..VOP3P
};
/// For whole words, which have all of `op_sel_hi` set.
pub const VOP3P_WORDS: Layout = Layout {
    fixed: VOP3P_BINARY.fixed | 3 << 59,
    modifiers: modifiers([&[61, 62], &[], &[], &[], &[], &[15]]),
    ..VOP3P
};
pub const AGPR_READ: Layout = Layout { srcs: only(slot(32, 9, Kinds::AGPR)), ..VOP3P_WORDS };
pub const AGPR_WRITE: Layout = Layout {
    defs: [slot(0, 8, Kinds::AGPR), UNUSED],
    srcs: only(slot(32, 9, Kinds::VGPR.union(Kinds::INLINE).union(Kinds::SGPR))),
    ..VOP3P_WORDS
};

/// The source numbers that announce another word.
pub const DPP8_MARK: u32 = 233;
pub const DPP8_INACTIVE_MARK: u32 = 234;
pub const SDWA_MARK: u32 = 249;
pub const DPP_MARK: u32 = 250;
pub const LITERAL_MARK: u32 = 255;

pub const fn sdwa(plain: Layout) -> Layout {
    Layout {
        fixed: plain.fixed | SDWA_MARK as u128,
        words: 2,
        srcs: [sdwa_source(32, 55), sdwa_source(9, 63), IMPLIED, UNUSED],
        modifiers: modifiers([&[52, 60], &[53, 61], &[], &[], &[46, 47], &[45]]),
        ..plain
    }
}

/// The first source moves to a last word, which also says where each lane reads it.
pub const fn dpp8(plain: Layout) -> Layout {
    let [_, second, third, _] = plain.srcs;
    let second = Slot { accepts: Kinds::VGPR, ..second };
    let third = Slot { accepts: third.accepts.difference(Kinds::LITERAL), ..third };
    Layout { words: plain.words + 1, srcs: [vgpr(32 * plain.words), second, third, UNUSED], ..plain }
}

/// The short forms have room for source modifiers in that word.
pub const fn dpp(plain: Layout) -> Layout {
    Layout { modifiers: modifiers([&[52, 54], &[53, 55], &[], &[], &[], &[]]), ..dpp8(plain) }
}

pub const VOPC_SDWA: Layout = Layout { modifiers: modifiers([&[52, 60], &[53, 61], &[], &[], &[], &[]]), ..sdwa(VOPC) };
pub const VOPC_SDWA_SGPRS: Layout =
    Layout { fixed: VOPC_SDWA.fixed | SDWA_HAS_SGPRS, defs: [sgpr(40), UNUSED], ..VOPC_SDWA };
pub const SDWA_HAS_SGPRS: u128 = 1 << 47;
pub const SDWA_RESULT: Field = field(40, 3);
pub const SDWA_UNUSED: Field = field(43, 2);
pub const SDWA_SELECTS: [Field; 2] = [field(48, 3), field(56, 3)];
pub const SDWA_SIGN_EXTENSIONS: Places = places(&[51, 59]);

/// These are counted within the last word.
pub const DPP_CONTROL: Field = field(8, 9);
pub const DPP_FETCH_INACTIVE: Field = field(18, 1);
pub const DPP_BOUND_CONTROL: Field = field(19, 1);
pub const DPP_BANK_MASK: Field = field(24, 4);
pub const DPP_ROW_MASK: Field = field(28, 4);
pub const DPP8_LANES: Field = field(8, 24);

/// What the VOP3 form adds to an opcode's number.
#[inline(always)]
pub const fn vop3_base(format: Format, generation: Generation) -> u16 {
    match format {
        Format::Vop2 => 0x100,
        Format::Vop1 if generation.is_rdna() => 0x180,
        Format::Vop1 => 0x140,
        _ => 0,
    }
}
