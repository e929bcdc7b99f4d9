//! Where each encoding keeps its fields. The encoder, the decoder and the legality check all read these.

use crate::{Form, Format, Inst, Opcode, OperandType, Props, Switches};

/// Adjacent bits of an instruction, counted over both of its words.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    shift: u32,
    pub width: u32,
}

const fn field(shift: u32, width: u32) -> Field {
    Field { shift, width }
}

impl Field {
    const ABSENT: Self = field(0, 0);

    #[inline(always)]
    pub const fn put(self, value: u32) -> u64 {
        (value as u64 & ((1 << self.width) - 1)) << self.shift
    }

    #[inline(always)]
    pub const fn get(self, bits: u64) -> u32 {
        (bits >> self.shift & ((1 << self.width) - 1)) as u32
    }

    pub const fn get_signed(self, bits: u64) -> i32 {
        ((self.get(bits) as i64) << (32 - self.width)) as i32 >> (32 - self.width)
    }
}

bitflags::bitflags! {
    /// Kinds of operand.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Kinds: u8 {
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
    }
}

const WRITABLE: Kinds = Kinds::SGPR.union(Kinds::M0).union(Kinds::EXEC);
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

const fn scalar_source(shift: u32) -> Slot {
    slot(shift, 8, SCALAR.union(Kinds::LITERAL))
}

const fn vop3_source(index: u32) -> Slot {
    slot(32 + 9 * index, 9, SCALAR.union(Kinds::VGPR))
}

const fn sdwa_source(shift: u32, flag: u32) -> Slot {
    Slot { scalar_flag: field(flag, 1), ..slot(shift, 8, SCALAR.union(Kinds::VGPR)) }
}

const UNUSED: Slot = slot(0, 0, Kinds::empty());
/// A lane mask with no field, which is VCC.
const IMPLIED: Slot = slot(0, 0, Kinds::SGPR);
const LITERAL: Slot = slot(0, 0, Kinds::LITERAL);
const FIRST_SOURCE: Slot = slot(0, 9, SCALAR.union(Kinds::VGPR).union(Kinds::LITERAL));

/// For each bit of a modifier, its place in the instruction, or 0 if it has none.
pub(crate) type Places = &'static [u8];

pub(crate) struct Layout {
    /// The bits that every instruction of this encoding has set.
    pub fixed: u64,
    /// The bits for features that [`Inst`] cannot describe, such as GDS.
    pub unsupported: u64,
    /// Whether it has two words without a literal.
    pub long: bool,
    pub opcode: Field,
    pub defs: [Slot; 2],
    pub srcs: [Slot; 4],
    pub imm: Field,
    /// In the order of [`crate::Modifiers::masks`].
    pub modifiers: [Places; 6],
}

const fn short(fixed: u64, opcode: Field, defs: [Slot; 2], [first, second, third]: [Slot; 3]) -> Layout {
    let srcs = [first, second, third, UNUSED];
    Layout { fixed, unsupported: 0, long: false, opcode, defs, srcs, imm: Field::ABSENT, modifiers: [&[]; 6] }
}

const fn long(fixed: u64, opcode: Field, defs: [Slot; 2], srcs: [Slot; 3]) -> Layout {
    Layout { long: true, ..short(fixed, opcode, defs, srcs) }
}

const fn switches(places: Places) -> [Places; 6] {
    [&[], &[], &[], &[], &[], places]
}

pub(crate) const SOP1: Layout = short(0xbe80_0000, field(8, 8), [sgpr(16), UNUSED], [scalar_source(0), UNUSED, UNUSED]);
const SOP1_REGISTER: Layout = Layout { srcs: [sgpr(0), UNUSED, UNUSED, UNUSED], ..SOP1 };
pub(crate) const SOP2: Layout =
    short(0x8000_0000, field(23, 7), [sgpr(16), UNUSED], [scalar_source(0), scalar_source(8), UNUSED]);
pub(crate) const SOPK: Layout =
    Layout { imm: field(0, 16), ..short(0xb000_0000, field(23, 5), [sgpr(16), UNUSED], [sgpr(16), UNUSED, UNUSED]) };
const SOPK_LITERAL: Layout = Layout { srcs: [LITERAL, UNUSED, UNUSED, UNUSED], ..SOPK };
pub(crate) const SOPC: Layout = Layout { fixed: 0xbf00_0000, opcode: field(16, 7), ..SOP2 };
const SOPC_INDEX_MODE: Layout = Layout { imm: field(8, 4), ..SOPC };
const SOPP_BARE: Layout = short(0xbf80_0000, field(16, 7), [UNUSED; 2], [UNUSED; 3]);
const SOPP_INDEX_MODE: Layout = Layout { imm: field(0, 4), ..SOPP_BARE };
pub(crate) const SOPP: Layout = Layout { imm: field(0, 16), ..SOPP_BARE };

pub(crate) const SMEM_BARE: Layout = long(0xc000_0000, field(18, 8), [slot(6, 7, Kinds::SGPR), UNUSED], [UNUSED; 3]);
const SMEM_BASE: Slot = Slot { scale: 1, ..slot(0, 6, Kinds::SGPR) };
const SMEM_REGISTER: Layout =
    Layout { srcs: [SMEM_BASE, sgpr(32), UNUSED, UNUSED], modifiers: switches(&[0, 16]), ..SMEM_BARE };
const SMEM_IMMEDIATE: Layout = Layout {
    fixed: SMEM_BARE.fixed | SMEM_HAS_IMMEDIATE,
    srcs: [SMEM_BASE, slot(0, 0, Kinds::NONE), UNUSED, UNUSED],
    imm: field(32, 21),
    ..SMEM_REGISTER
};
const SMEM_BOTH: Layout = Layout {
    fixed: SMEM_IMMEDIATE.fixed | SMEM_HAS_BOTH,
    srcs: [SMEM_BASE, sgpr(57), UNUSED, UNUSED],
    ..SMEM_IMMEDIATE
};
pub(crate) const SMEM_HAS_IMMEDIATE: u64 = 1 << 17;
pub(crate) const SMEM_HAS_BOTH: u64 = 1 << 14;

pub(crate) const VOP1: Layout = short(0x7e00_0000, field(9, 8), [vgpr(17), UNUSED], [FIRST_SOURCE, UNUSED, UNUSED]);
const VGPR_SOURCE: Slot = slot(0, 9, Kinds::VGPR);
const LANE_READ_RESULT: Kinds = Kinds::SGPR.union(Kinds::EXEC);
const READ_FIRST_LANE: Layout =
    Layout { defs: [slot(17, 8, LANE_READ_RESULT), UNUSED], srcs: [VGPR_SOURCE, UNUSED, UNUSED, UNUSED], ..VOP1 };
const SWAP: Layout = Layout { defs: [vgpr(17), VGPR_SOURCE], srcs: [VGPR_SOURCE, vgpr(17), UNUSED, UNUSED], ..VOP1 };
pub(crate) const VOP2: Layout = short(0, field(25, 6), [vgpr(17), IMPLIED], [FIRST_SOURCE, vgpr(9), IMPLIED]);
const MADAK: Layout = Layout { srcs: [FIRST_SOURCE, vgpr(9), LITERAL, UNUSED], ..VOP2 };
const MADMK: Layout = Layout { srcs: [FIRST_SOURCE, LITERAL, vgpr(9), UNUSED], ..VOP2 };
pub(crate) const VOPC: Layout = Layout { fixed: 0x7c00_0000, opcode: field(17, 8), defs: [IMPLIED, UNUSED], ..VOP2 };

pub(crate) const VOP3: Layout = Layout {
    modifiers: [&[61, 62, 63], &[8, 9, 10], &[11, 12, 13, 14], &[], &[59, 60], &[15]],
    ..long(0xd000_0000, field(16, 10), [vgpr(0), UNUSED], [vop3_source(0), vop3_source(1), vop3_source(2)])
};
const VOP3_COMPARE: Layout = Layout { defs: [slot(0, 8, WRITABLE), UNUSED], ..VOP3 };
const VOP3_CARRY: Layout =
    Layout { defs: [vgpr(0), sgpr(8)], modifiers: [&[61, 62, 63], &[], &[], &[], &[59, 60], &[15]], ..VOP3 };
const LANE: Slot = slot(41, 9, SCALAR);
const READ_LANE: Layout = Layout {
    defs: [slot(0, 8, LANE_READ_RESULT), UNUSED],
    srcs: [slot(32, 9, Kinds::VGPR), LANE, UNUSED, UNUSED],
    ..VOP3
};
const WRITE_LANE: Layout = Layout { srcs: [slot(32, 9, SCALAR), LANE, UNUSED, UNUSED], ..VOP3 };
pub(crate) const VOP3P: Layout = Layout {
    fixed: 0xd380_0000,
    opcode: field(16, 7),
    modifiers: [&[61, 62, 63], &[8, 9, 10], &[11, 12, 13], &[59, 60, 14], &[], &[15]],
    ..VOP3
};
/// The absent third source has its `op_sel_hi` bit set.
const VOP3P_BINARY: Layout =
    Layout { fixed: VOP3P.fixed | 1 << 14, modifiers: [&[61, 62], &[8, 9], &[11, 12], &[59, 60], &[], &[15]], ..VOP3P };

/// The source numbers that announce a second word.
pub(crate) const SDWA_MARK: u32 = 249;
pub(crate) const DPP_MARK: u32 = 250;
pub(crate) const LITERAL_MARK: u32 = 255;

const fn sdwa(plain: Layout) -> Layout {
    Layout {
        fixed: plain.fixed | SDWA_MARK as u64,
        long: true,
        srcs: [sdwa_source(32, 55), sdwa_source(9, 63), IMPLIED, UNUSED],
        modifiers: [&[52, 60], &[53, 61], &[], &[], &[46, 47], &[45]],
        ..plain
    }
}

const fn dpp(plain: Layout) -> Layout {
    Layout {
        fixed: plain.fixed | DPP_MARK as u64,
        long: true,
        srcs: [vgpr(32), vgpr(9), IMPLIED, UNUSED],
        modifiers: [&[52, 54], &[53, 55], &[], &[], &[], &[]],
        ..plain
    }
}

const VOPC_SDWA: Layout = Layout { modifiers: [&[52, 60], &[53, 61], &[], &[], &[], &[]], ..sdwa(VOPC) };
const VOPC_SDWA_SGPRS: Layout =
    Layout { fixed: VOPC_SDWA.fixed | SDWA_HAS_SGPRS, defs: [sgpr(40), UNUSED], ..VOPC_SDWA };
pub(crate) const SDWA_HAS_SGPRS: u64 = 1 << 47;
pub(crate) const SDWA_RESULT: Field = field(40, 3);
pub(crate) const SDWA_UNUSED: Field = field(43, 2);
pub(crate) const SDWA_SELECTS: [Field; 2] = [field(48, 3), field(56, 3)];
pub(crate) const SDWA_SIGN_EXTENSIONS: Places = &[51, 59];
pub(crate) const DPP_CONTROL: Field = field(40, 9);
pub(crate) const DPP_BOUND_CONTROL: Field = field(51, 1);
pub(crate) const DPP_BANK_MASK: Field = field(56, 4);
pub(crate) const DPP_ROW_MASK: Field = field(60, 4);

pub(crate) const DS: Layout = Layout {
    unsupported: 1 << 16,
    imm: field(0, 16),
    ..long(0xd800_0000, field(17, 8), [vgpr(56), UNUSED], [vgpr(32), vgpr(40), vgpr(48)])
};
pub(crate) const FLAT: Layout = Layout {
    unsupported: 1 << 13 | 1 << 55,
    imm: field(0, 13),
    modifiers: switches(&[0, 16, 17]),
    ..long(0xdc00_0000, field(18, 7), [vgpr(56), UNUSED], [vgpr(32), vgpr(40), UNUSED])
};
pub(crate) const FLAT_SEGMENT: Field = field(14, 2);
const GLOBAL_BASE: Slot = Slot { none: 0x7f, ..slot(48, 7, Kinds::SGPR.union(Kinds::NONE)) };
pub(crate) const GLOBAL: Layout =
    Layout { fixed: FLAT.fixed | FLAT_SEGMENT.put(2), srcs: [vgpr(32), vgpr(40), GLOBAL_BASE, UNUSED], ..FLAT };
pub(crate) const MUBUF_BARE: Layout = long(0xe000_0000, field(18, 7), [vgpr(40), UNUSED], [UNUSED; 3]);
const MUBUF: Layout = Layout {
    unsupported: 1 << 16 | 1 << 55,
    srcs: [vgpr(32), vgpr(40), Slot { scale: 2, ..slot(48, 5, Kinds::SGPR) }, slot(56, 8, SCALAR)],
    imm: field(0, 12),
    modifiers: switches(&[0, 14, 17, 12, 13]),
    ..MUBUF_BARE
};

/// What the VOP3 form adds to an opcode's number.
#[inline(always)]
pub(crate) const fn vop3_base(format: Format) -> u16 {
    match format {
        Format::Vop2 => 0x100,
        Format::Vop1 => 0x140,
        _ => 0,
    }
}

impl Inst {
    /// Calls `action` with the instruction's layout, if it has one. Each call is inlined, which lets the compiler
    /// specialise the action for each layout.
    #[inline(always)]
    pub(crate) fn with_layout<R>(&self, action: impl FnOnce(&'static Layout) -> R) -> Option<R> {
        let info = self.opcode.info();
        let is_bare = info.srcs[0] == OperandType::None;
        let is_vop3 = match self.form {
            Form::Plain => info.format == Format::Vop3,
            Form::Vop3 => info.format == Format::Vop3 || (info.format.has_forms() && !info.has(Props::NO_VOP3)),
            Form::Sdwa(_) | Form::Dpp(_) => return self.extended_layout().map(action),
        };
        Some(match info.format {
            Format::Vopc if is_vop3 => action(&VOP3_COMPARE),
            _ if is_vop3 && info.defs[1] == OperandType::Mask => action(&VOP3_CARRY),
            _ if is_vop3 && !info.has(Props::IGNORES_EXEC) => action(&VOP3),
            _ if self.form == Form::Vop3 && !is_vop3 => return None,
            Format::Sop1 if !info.has(Props::BRANCH.union(Props::READS_M0)) => action(&SOP1),
            Format::Sop2 => action(&SOP2),
            Format::Sopk if !info.has(Props::TAKES_LITERAL) => action(&SOPK),
            Format::Sopc if !info.has(Props::SIDE_EFFECT) => action(&SOPC),
            Format::Sopp if self.opcode == Opcode::S_WAITCNT || info.has(Props::BRANCH) => action(&SOPP),
            Format::Smem if !is_bare && self.srcs[1] == crate::Operand::None => action(&SMEM_IMMEDIATE),
            Format::Vop1 if !info.has(Props::NO_VOP3) => action(&VOP1),
            Format::Vop2 if !info.has(Props::NO_VOP3) => action(&VOP2),
            Format::Vopc => action(&VOPC),
            Format::Ds => action(&DS),
            Format::Global => action(&GLOBAL),
            _ => action(self.rare_layout()?),
        })
    }

    fn rare_layout(&self) -> Option<&'static Layout> {
        let info = self.opcode.info();
        Some(match (info.format, self.opcode) {
            (_, Opcode::S_SETREG_IMM32_B32) => &SOPK_LITERAL,
            (_, Opcode::S_SET_GPR_IDX_ON) => &SOPC_INDEX_MODE,
            (_, Opcode::S_SET_GPR_IDX_MODE) => &SOPP_INDEX_MODE,
            (_, Opcode::S_ENDPGM | Opcode::S_BARRIER | Opcode::S_SET_GPR_IDX_OFF) => &SOPP_BARE,
            (_, Opcode::V_NOP) => &VOP1,
            (_, Opcode::V_READFIRSTLANE_B32) => &READ_FIRST_LANE,
            (_, Opcode::V_SWAP_B32) => &SWAP,
            (_, Opcode::V_MADAK_F32 | Opcode::V_MADAK_F16) => &MADAK,
            (_, Opcode::V_MADMK_F32 | Opcode::V_MADMK_F16) => &MADMK,
            (_, Opcode::V_READLANE_B32) => &READ_LANE,
            (_, Opcode::V_WRITELANE_B32) => &WRITE_LANE,
            (_, Opcode::S_MOVRELD_B32 | Opcode::S_MOVRELD_B64) => &SOP1,
            (Format::Sop1, _) => &SOP1_REGISTER,
            (Format::Sopp, _) => &SOPP,
            (Format::Smem, _) if !info.has(Props::LOAD) => &SMEM_BARE,
            (Format::Smem, _) if self.imm == 0 => &SMEM_REGISTER,
            (Format::Smem, _) => &SMEM_BOTH,
            (Format::Vop3p, _) if info.srcs[2] == OperandType::None => &VOP3P_BINARY,
            (Format::Vop3p, _) => &VOP3P,
            (Format::Flat, _) => &FLAT,
            (Format::Mubuf, _) if info.has(Props::SIDE_EFFECT) => &MUBUF_BARE,
            (Format::Mubuf, _) => &MUBUF,
            _ => return None,
        })
    }

    fn extended_layout(&self) -> Option<&'static Layout> {
        let info = self.opcode.info();
        Some(match (self.form, info.format) {
            (Form::Sdwa(_), _) if !info.has(Props::SDWA) => return None,
            (Form::Dpp(_), _) if !info.has(Props::DPP) => return None,
            (Form::Dpp(_), Format::Vop1) => &const { dpp(VOP1) },
            (Form::Dpp(_), _) => &const { dpp(VOP2) },
            (_, Format::Vop1) => &const { sdwa(VOP1) },
            (_, Format::Vop2) => &const { sdwa(VOP2) },
            _ if self.masks_are_vcc() => &VOPC_SDWA,
            _ => &VOPC_SDWA_SGPRS,
        })
    }

    /// The number of registers in `defs[index]`, which is 0 if there must be none.
    #[inline(always)]
    pub(crate) fn def_size(&self, index: usize) -> u8 {
        let info = self.opcode.info();
        let is_silent = info.has(Props::ATOMIC) && info.format.is_vmem() && !self.has(Switches::GLC);
        if is_silent { 0 } else { info.defs[index].size() }
    }

    /// The number of registers in `srcs[index]`, which is 0 if there must be none.
    #[inline(always)]
    pub(crate) fn src_size(&self, index: usize) -> u8 {
        let info = self.opcode.info();
        match (index, info.format) {
            (0, Format::Global) if self.srcs[2] != crate::Operand::None => 1,
            (0, Format::Mubuf) => u8::from(self.has(Switches::OFFEN)) + u8::from(self.has(Switches::IDXEN)),
            _ => info.srcs[index].size(),
        }
    }
}
