//! The choice between the short and the long encoding of a vector instruction.

use crate::{Class, Form, Format, Generation, Inst, Modifiers, Operand, OperandType, Props, Reg, Target};

impl Inst {
    /// Exchanges the first two sources, with their modifiers, if an opcode then gives the same result.
    #[inline]
    pub fn swap_sources(&mut self) -> bool {
        let swap_bits = |mask: &mut u8| *mask = *mask & !3 | (*mask & 1) << 1 | *mask >> 1 & 1;
        let Some(opcode) = self.opcode.swapped() else { return false };
        match &mut self.form {
            Form::Dpp(_) | Form::Dpp8(_) => return false,
            Form::Sdwa(sdwa) => {
                sdwa.srcs.swap(0, 1);
                swap_bits(&mut sdwa.sext);
            }
            Form::Plain | Form::Vop3 | Form::Dual => {}
        }
        self.opcode = opcode;
        self.srcs.swap(0, 1);
        let Modifiers { neg, abs, op_sel, op_sel_hi, .. } = &mut self.modifiers;
        [neg, abs, op_sel, op_sel_hi].into_iter().for_each(swap_bits);
        true
    }

    /// After allocation: picks the 32-bit encoding if it fits, exchanging sources if that helps, and otherwise
    /// `Form::Vop3`. Instructions with one encoding, or in SDWA or DPP form, stay as they are.
    #[inline]
    pub fn fit_form(&mut self, target: &Target) {
        let format = target.format_of(self.opcode);
        if !format.has_forms() || !matches!(self.form, Form::Plain | Form::Vop3) {
            return;
        }
        let is_vgpr = |operand: Operand| operand.class() == Some(Class::Vgpr);
        let fits = self.modifiers == Modifiers::default()
            && self.masks_are_vcc(target)
            && self.halves_are_low(target)
            && (format == Format::Vop1 || is_vgpr(self.srcs[1]) || (is_vgpr(self.srcs[0]) && self.swap_sources()));
        self.form = if fits || self.opcode.info().has(Props::NO_VOP3) { Form::Plain } else { Form::Vop3 };
    }

    /// The short encodings have no field for a lane mask.
    #[inline]
    pub(crate) fn masks_are_vcc(&self, target: &Target) -> bool {
        let info = self.opcode.info();
        let is_absent = info.has(Props::WRITES_EXEC) && target.generation.is_rdna();
        is_absent
            || [(info.defs[0], self.defs[0]), (info.defs[1], self.defs[1]), (info.srcs[2], self.srcs[2])]
                .iter()
                .all(|&(operand_type, operand)| operand_type != OperandType::Mask || operand == target.vcc().into())
    }

    /// From gfx11, the short encodings reach 16-bit operands only in the first 128 VGPRs.
    #[inline]
    fn halves_are_low(&self, target: &Target) -> bool {
        let is_low = |(bit, operand): (usize, &Operand)| {
            !matches!(operand, Operand::Reg(Reg { index: 384.., .. })) || self.opcode.halves() >> bit & 1 == 0
        };
        target.generation < Generation::Gfx11 || self.srcs[..3].iter().chain(&self.defs[..1]).enumerate().all(is_low)
    }

    /// Whether an instruction with either kind of DPP fits in two words.
    pub(crate) fn dpp_is_short(&self, target: &Target) -> bool {
        let Modifiers { neg, abs, op_sel, .. } = self.modifiers;
        let room = Modifiers { op_sel, ..Modifiers::default() };
        let room = if matches!(self.form, Form::Dpp(_)) { Modifiers { neg, abs, ..room } } else { room };
        let fits = self.modifiers == room && self.masks_are_vcc(target) && self.halves_are_low(target);
        target.format_of(self.opcode).has_forms() && (fits || target.generation < Generation::Gfx11)
    }

    /// Whether it takes the VOP3 encoding, by its opcode or by its form.
    #[inline]
    pub fn is_vop3(&self, target: &Target) -> bool {
        match self.form {
            Form::Dpp(_) | Form::Dpp8(_) => !self.dpp_is_short(target),
            form => form == Form::Vop3 || target.format_of(self.opcode) == Format::Vop3,
        }
    }

    /// The length of its encoding in bytes. The halves of a [`crate::Dual`] count as if they were apart, which is
    /// right unless both have the literal.
    #[inline]
    pub fn byte_count(&self, target: &Target) -> usize {
        let words = match (target.format_of(self.opcode), self.form) {
            (Format::Pseudo, _) => return 0,
            (Format::Sop2, _) if matches!(self.srcs[1], Operand::Block(_)) => return 8,
            (Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp, _) => 1,
            (Format::Vop1 | Format::Vop2 | Format::Vopc, Form::Plain | Form::Dual) => 1,
            (_, Form::Dpp(_) | Form::Dpp8(_)) if !self.dpp_is_short(target) => 3,
            (format, _) if format.is_vmem() && target.generation == Generation::Gfx12 => 3,
            _ => 2,
        };
        4 * (words + usize::from(self.srcs[..3].iter().any(|source| source.is_literal())))
    }
}
