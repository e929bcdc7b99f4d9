//! Which layout an instruction takes, and how large its operands are.

use super::Layout;
use super::alu::*;
use super::memory::{LAYOUTS, MUBUF_SCOPED, SMEM_BOTH, SMEM_REGISTER};
use crate::{Features, Form, Format, Generation, Inst, Opcode, Operand, OperandType, Props, Switches, Target};

/// The layouts that most instructions take. The table holds one for each generation and form.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Common {
    Not,
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3Carry,
    Vop3Compare,
    Smem,
    Ds,
    Global,
}

const fn has_vop3(format: Format, props: Props) -> bool {
    matches!(format, Format::Vop3) || (format.has_forms() && !props.contains(Props::NO_VOP3))
}

impl Common {
    /// In the plain form and in the VOP3 form.
    pub const fn of(format: Format, props: Props, has_carry: bool) -> [Self; 2] {
        let is_usual = !props.intersects(Props::BRANCH.union(Props::READS_M0).union(Props::SIDE_EFFECT))
            && !props.contains(Props::TAKES_LITERAL);
        let long = match format {
            _ if !has_vop3(format, props) || props.intersects(Props::IGNORES_EXEC.union(Props::WRITES_EXEC)) => {
                Self::Not
            }
            Format::Vopc => Self::Vop3Compare,
            _ if has_carry => Self::Vop3Carry,
            _ if is_usual && !props.contains(Props::READS_RESULT) => Self::Vop3,
            _ => Self::Not,
        };
        let plain = match format {
            Format::Sopp if props.intersects(Props::BRANCH) => Self::Sopp,
            _ if !is_usual => Self::Not,
            Format::Sop1 => Self::Sop1,
            Format::Sop2 => Self::Sop2,
            Format::Sopk => Self::Sopk,
            Format::Sopc => Self::Sopc,
            Format::Vop1 if !props.contains(Props::NO_VOP3) => Self::Vop1,
            Format::Vop2 => Self::Vop2,
            Format::Vopc => Self::Vopc,
            Format::Vop3 => long,
            Format::Smem => Self::Smem,
            Format::Ds => Self::Ds,
            Format::Global => Self::Global,
            _ => Self::Not,
        };
        [plain, long]
    }
}

/// Gives each caller's closure a function of its own, in which its values stay in registers.
#[inline(never)]
fn apart<R>(action: impl FnOnce() -> R) -> R {
    action()
}

#[inline(never)]
fn general<R>(layout: Option<&'static Layout>, action: impl FnOnce(&'static Layout) -> R) -> Option<R> {
    layout.map(action)
}

impl Inst {
    /// Calls `action` with the instruction's layout, if it has one. Each call is inlined, which lets the compiler
    /// specialise the action for each common layout.
    #[inline(always)]
    pub(crate) fn with_layout<R>(&self, target: &Target, action: impl FnOnce(&'static Layout) -> R) -> Option<R> {
        /// The same in each generation, with its own layout as a constant.
        macro_rules! in_generation {
            ($layout:ident) => {
                match target.generation {
                    Generation::Gfx9 => apart(|| action(&LAYOUTS[Generation::Gfx9 as usize].$layout)),
                    Generation::Gfx11 => apart(|| action(&LAYOUTS[Generation::Gfx11 as usize].$layout)),
                    generation => return general(Some(&LAYOUTS[generation as usize].$layout), action),
                }
            };
        }
        let [plain, long] = self.opcode.info().common[target.generation as usize];
        let common = match self.form {
            Form::Plain => plain,
            Form::Vop3 => long,
            _ => Common::Not,
        };
        Some(match common {
            Common::Sop1 => apart(|| action(&SOP1)),
            Common::Sop2 => apart(|| action(&SOP2)),
            Common::Sopk => apart(|| action(&SOPK)),
            Common::Sopc => apart(|| action(&SOPC)),
            Common::Sopp => apart(|| action(&SOPP)),
            Common::Vop1 => apart(|| action(&VOP1)),
            Common::Vop2 => apart(|| action(&VOP2)),
            Common::Vopc => apart(|| action(&VOPC)),
            Common::Vop3 => apart(|| action(&VOP3)),
            Common::Vop3Carry => apart(|| action(&VOP3_CARRY)),
            Common::Vop3Compare => apart(|| action(&VOP3_COMPARE)),
            Common::Not if self.opcode == Opcode::S_WAITCNT && self.form == Form::Plain => apart(|| action(&SOPP)),
            Common::Smem if self.srcs[1] == Operand::None => in_generation!(smem),
            Common::Ds => in_generation!(ds),
            Common::Global => in_generation!(global),
            Common::Smem | Common::Not => return general(self.uncommon_layout(target), action),
        })
    }

    fn uncommon_layout(&self, target: &Target) -> Option<&'static Layout> {
        let format = target.format_of(self.opcode);
        match self.form {
            Form::Plain => self.rare_layout(target, format == Format::Vop3),
            Form::Vop3 if has_vop3(format, self.opcode.info().props) => self.rare_layout(target, true),
            Form::Vop3 | Form::Dual => None,
            Form::Sdwa(_) | Form::Dpp(_) | Form::Dpp8(_) => self.extended_layout(target),
        }
    }

    fn rare_layout(&self, target: &Target, is_vop3: bool) -> Option<&'static Layout> {
        use Opcode::*;
        let (info, generation) = (self.opcode.info(), target.generation);
        let memory = &LAYOUTS[generation as usize];
        Some(match (info.format, self.opcode) {
            (Format::Smem, _) if !info.has(Props::LOAD) => &memory.smem_bare,
            (Format::Smem, _) if generation.is_rdna() || self.srcs[1] == Operand::None => &memory.smem,
            (Format::Smem, _) if self.imm == 0 || generation == Generation::Gfx8 => &SMEM_REGISTER,
            (Format::Smem, _) => &SMEM_BOTH,
            (Format::Ds, _) => &memory.ds,
            (Format::Flat, _) => &memory.flat,
            (Format::Scratch, _) => &memory.scratch,
            (Format::Global, _) if info.has(Props::SIDE_EFFECT) => &memory.global_bare,
            (Format::Global, _) => &memory.global,
            (_, BUFFER_WBL2 | BUFFER_INV) if target.has(Features::CDNA3) => &MUBUF_SCOPED,
            (Format::Mubuf, _) if info.has(Props::SIDE_EFFECT) => &memory.mubuf_bare,
            (Format::Mubuf, _) => &memory.mubuf,

            (_, S_SETREG_IMM32_B32) => &SOPK_LITERAL,
            (_, S_WAITCNT_VSCNT) if generation == Generation::Gfx10 => &SOPK_NULL_GFX10,
            (_, S_WAITCNT_VSCNT) => &SOPK_NULL_GFX11,
            (_, S_SET_GPR_IDX_ON) => &SOPC_INDEX_MODE,
            (_, S_SET_GPR_IDX_MODE) => &SOPP_INDEX_MODE,
            (_, S_ENDPGM | S_BARRIER | S_SET_GPR_IDX_OFF | S_CODE_END) => &SOPP_BARE,
            (_, S_MOVRELD_B32 | S_MOVRELD_B64 | S_SET_GPR_IDX_IDX) => &SOP1,
            (_, S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64) => &SOP1_MESSAGE,
            (_, S_BARRIER_SIGNAL) => &SOP1_BARRIER,
            (Format::Sop1, _) => &SOP1_REGISTER,
            (_, S_FMAMK_F32) => &SOP2_FMAMK,
            (Format::Sop2, _) => &SOP2,
            (Format::Sopk, _) => &SOPK,
            (Format::Sopp, _) => &SOPP,

            (_, V_READLANE_B32) => &READ_LANE,
            (_, V_WRITELANE_B32) => &WRITE_LANE,
            (_, V_PERMLANE16_B32 | V_PERMLANEX16_B32) => &PERMUTE_LANES,
            (_, V_MOVRELS_B32 | V_MOVRELSD_B32) if is_vop3 => &VOP3_FROM_VGPR,
            (Format::Vop3, _) if info.has(Props::SCALAR_RESULT) => &VOP3_SCALAR,
            (Format::Vopc, _) if generation.is_rdna() => &VOP3_COMPARE_EXEC,
            (Format::Vopc, _) => &VOP3_COMPARE,
            _ if is_vop3 => &VOP3,
            (_, V_NOP | V_MOVRELD_B32) => &VOP1,
            (_, V_MOVRELS_B32 | V_MOVRELSD_B32 | V_PERMLANE64_B32) => &VOP1_FROM_VGPR,
            (_, V_READFIRSTLANE_B32) => &READ_FIRST_LANE,
            (_, V_SWAP_B32 | V_SWAP_B16) => &SWAP,
            (_, V_ACCVGPR_MOV_B32) => &AGPR_MOVE,
            (_, V_MADMK_F32 | V_MADMK_F16 | V_FMAMK_F32 | V_FMAMK_F16) => &MADMK,
            (Format::Vop2, _) => &MADAK,
            (_, V_ACCVGPR_READ_B32) => &AGPR_READ,
            (_, V_ACCVGPR_WRITE_B32) => &AGPR_WRITE,
            (Format::Vop3p, _) if info.srcs[0] == OperandType::I32 => &VOP3P_WORDS,
            (Format::Vop3p, _) if info.srcs[2] == OperandType::None => &VOP3P_BINARY,
            (Format::Vop3p, _) => &VOP3P,
            _ => return None,
        })
    }

    fn extended_layout(&self, target: &Target) -> Option<&'static Layout> {
        let (info, format, generation) = (self.opcode.info(), target.format_of(self.opcode), target.generation);
        if !matches!(self.form, Form::Sdwa(_)) {
            return self.dpp_layout(target, !self.dpp_is_short(target));
        }
        let is_mac = matches!(self.opcode, Opcode::V_MAC_F32 | Opcode::V_MAC_F16);
        let has_sdwa = info.has(Props::SDWA) || (is_mac && generation == Generation::Gfx8);
        Some(match format {
            _ if !has_sdwa || generation >= Generation::Gfx11 => return None,
            Format::Vop1 => &const { sdwa(VOP1) },
            Format::Vop2 => &const { sdwa(VOP2) },
            Format::Vopc if self.masks_are_vcc(target) => &VOPC_SDWA,
            Format::Vopc if generation != Generation::Gfx8 => &VOPC_SDWA_SGPRS,
            _ => return None,
        })
    }

    /// From gfx11, DPP also extends comparisons and the VOP3 encoding.
    pub(crate) fn dpp_layout(&self, target: &Target, is_long: bool) -> Option<&'static Layout> {
        let (info, format, generation) = (self.opcode.info(), target.format_of(self.opcode), target.generation);
        let is_dpp8 = matches!(self.form, Form::Dpp8(_));
        let has_dpp = match generation >= Generation::Gfx11 {
            true => info.has(Props::DPP) || self.opcode.gains_dpp(),
            false => info.has(Props::DPP) && !is_long && (!is_dpp8 || generation.is_rdna()),
        };
        Some(match (format, is_long) {
            _ if !has_dpp => return None,
            (Format::Vop1, false) if is_dpp8 => &const { dpp8(VOP1) },
            (Format::Vop2, false) if is_dpp8 => &const { dpp8(VOP2) },
            (Format::Vopc, false) if is_dpp8 => &const { dpp8(VOPC) },
            (Format::Vop1, false) => &const { dpp(VOP1) },
            (Format::Vop2, false) => &const { dpp(VOP2) },
            (Format::Vopc, false) => &const { dpp(VOPC) },
            (Format::Vopc, _) if info.has(Props::WRITES_EXEC) => &const { dpp8(VOP3_COMPARE_EXEC) },
            (Format::Vopc, _) => &const { dpp8(VOP3_COMPARE) },
            _ if info.defs[1] == OperandType::Mask => &const { dpp8(VOP3_CARRY) },
            _ => &const { dpp8(VOP3) },
        })
    }

    /// The number of registers in `defs[index]`, which is 0 if there must be none.
    #[inline(always)]
    pub fn def_size(&self, index: usize, target: &Target) -> u8 {
        let info = self.opcode.info();
        let is_silent = info.has(Props::ATOMIC | Props::WRITES_EXEC)
            && match info.format {
                Format::Vopc => target.generation.is_rdna(),
                format => format.is_vmem() && !self.has(Switches::GLC),
            };
        if is_silent { 0 } else { target.size_of(info.defs[index]) }
    }

    /// The number of registers in `srcs[index]`, which is 0 if there must be none.
    #[inline(always)]
    pub(crate) fn src_size(&self, index: usize, target: &Target) -> u8 {
        let info = self.opcode.info();
        match (index, info.format) {
            (0, Format::Global) if self.srcs[2] != Operand::None => 1,
            (0, Format::Mubuf) => u8::from(self.has(Switches::OFFEN)) + u8::from(self.has(Switches::IDXEN)),
            (2, _) => target.size_of(info.srcs[index]),
            _ => info.srcs[index].size(),
        }
    }
}

impl Opcode {
    /// Whether it takes DPP from gfx11 on, though it had none before.
    fn gains_dpp(self) -> bool {
        let info = self.info();
        let is_narrow = info.defs.iter().chain(&info.srcs).all(|&it| it.size() <= 1 || it == OperandType::Mask);
        let is_special = info.has(Props::IGNORES_EXEC | Props::READS_VCC | Props::READS_RESULT)
            || matches!(self, Self::V_MUL_LO_U32 | Self::V_MUL_HI_U32 | Self::V_MUL_HI_I32)
            || matches!(self, Self::V_DIV_SCALE_F32 | Self::V_DIV_FIXUP_F32);
        matches!(info.format, Format::Vopc | Format::Vop3) && is_narrow && !is_special
    }
}
