//! The choice between the short and the long encoding of a vector instruction.

use crate::{Class, Form, Format, Inst, Modifiers, Operand, OperandType, Reg, Target};

impl Inst {
    /// Exchanges the first two sources, with their modifiers, if an opcode then gives the same result.
    #[inline]
    pub fn swap_sources(&mut self) -> bool {
        let swap_bits = |mask: &mut u8| *mask = *mask & !3 | (*mask & 1) << 1 | *mask >> 1 & 1;
        let Some(opcode) = self.opcode.swapped() else { return false };
        match &mut self.form {
            Form::Dpp(_) => return false,
            Form::Sdwa(sdwa) => {
                sdwa.srcs.swap(0, 1);
                swap_bits(&mut sdwa.sext);
            }
            Form::Plain | Form::Vop3 => {}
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
    pub fn fit_form(&mut self, _target: &Target) {
        let info = self.opcode.info();
        if !info.format.has_forms() || !matches!(self.form, Form::Plain | Form::Vop3) {
            return;
        }
        let is_vgpr = |operand: Operand| operand.class() == Some(Class::Vgpr);
        let fits = self.modifiers == Modifiers::default()
            && self.masks_are_vcc()
            && (info.format == Format::Vop1 || is_vgpr(self.srcs[1]) || (is_vgpr(self.srcs[0]) && self.swap_sources()));
        self.form = if fits || info.has(crate::Props::NO_VOP3) { Form::Plain } else { Form::Vop3 };
    }

    /// The short encodings have no field for a lane mask.
    #[inline]
    pub(crate) fn masks_are_vcc(&self) -> bool {
        let info = self.opcode.info();
        [(info.defs[0], self.defs[0]), (info.defs[1], self.defs[1]), (info.srcs[2], self.srcs[2])]
            .iter()
            .all(|&(operand_type, operand)| operand_type != OperandType::Mask || operand == Reg::VCC.into())
    }

    /// Whether it takes the 64-bit VOP3 encoding, by its opcode or by its form.
    #[inline]
    pub fn is_vop3(&self) -> bool {
        self.form == Form::Vop3 || self.opcode.info().format == Format::Vop3
    }

    /// The length of its encoding in bytes.
    #[inline]
    pub fn byte_count(&self) -> usize {
        let long = match self.opcode.info().format {
            Format::Pseudo => return 0,
            Format::Sop2 => matches!(self.srcs[1], Operand::Block(_)),
            Format::Sop1 | Format::Sopk | Format::Sopc | Format::Sopp => false,
            Format::Vop1 | Format::Vop2 | Format::Vopc => !matches!(self.form, Form::Plain),
            _ => true,
        };
        if long || self.srcs[..3].iter().any(|source| source.is_literal()) { 8 } else { 4 }
    }
}
