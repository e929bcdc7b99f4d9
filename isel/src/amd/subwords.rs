//! Lets an instruction read a byte or a half of a register by itself, in place of an extraction before it.

use smallvec::SmallVec;
use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Form, Generation, Inst, Operand, OperandType, Props, Sdwa, Select, Target};

/// How far the readers may be. The whole word stays live that much longer.
const WINDOW: usize = 24;

/// What an extraction gives.
#[derive(Clone, Copy)]
pub(crate) struct Subword {
    result: Operand,
    whole: Operand,
    select: Select,
    signed: bool,
}

impl Subword {
    #[inline]
    pub fn extracted_by(inst: &Inst) -> Option<Self> {
        let [first, second, third, _] = &inst.srcs;
        let number = |operand: &Operand| operand.constant_bits(OperandType::I32);
        let low_ones = |mask: &Operand| number(mask).map(|mask| mask + 1).filter(|end| end.is_power_of_two());
        let (whole, start, width) = match inst.opcode {
            V_BFE_U32 | V_BFE_I32 => (first, number(second)?, number(third)?),
            V_LSHRREV_B32 | V_ASHRREV_I32 => (second, number(first)?, 32_u64.checked_sub(number(first)?)?),
            V_AND_B32 => (first, 0, low_ones(second)?.ilog2().into()),
            _ => return None,
        };
        let select = match (start, width) {
            (0 | 8 | 16 | 24, 8) => Select::ALL[start as usize / 8],
            (0, 16) => Select::Word0,
            (16, 16) => Select::Word1,
            _ => return None,
        };
        let signed = matches!(inst.opcode, V_BFE_I32 | V_ASHRREV_I32);
        let is_plain = inst.form == Form::Plain && whole.class() == Some(Class::Vgpr);
        is_plain.then_some(Self { result: inst.defs[0], whole: *whole, select, signed })
    }

    /// Changes all `count` readers among the instructions after the extraction, or none, and tells which.
    /// The whole word is the same there: only the variables of edges are written twice, and only copies read those.
    pub fn fold_into_readers(self, count: usize, later: &mut [Inst], target: &Target) -> bool {
        let readers = later.iter_mut().take(WINDOW).filter(|inst| inst.srcs.contains(&self.result)).take(count);
        let changes: SmallVec<[_; 2]> = readers
            .map_while(|reader| {
                let folded = self.as_store_data(reader, target).or_else(|| self.as_sdwa_source(reader, target))?;
                Some((reader, folded))
            })
            .collect();
        // A reader that names it twice leaves the count short.
        let are_all = changes.len() == count;
        if are_all {
            changes.into_iter().for_each(|(reader, folded)| *reader = folded);
        }
        are_all
    }

    fn as_store_data(self, store: &Inst, target: &Target) -> Option<Inst> {
        let (from_high_half, is_byte) = high_half_store(store.opcode).filter(|_| store.srcs[1] == self.result)?;
        let mut folded = *store;
        folded.srcs[1] = self.whole;
        match (self.select, is_byte) {
            (Select::Word0, _) | (Select::Byte0, true) => {}
            (Select::Word1, _) | (Select::Byte2, true) if target.has_opcode(from_high_half) => {
                folded.opcode = from_high_half
            }
            _ => return None,
        }
        Some(folded)
    }

    fn as_sdwa_source(self, reader: &Inst, target: &Target) -> Option<Inst> {
        let info = Some(reader.opcode.info()).filter(|_| target.generation < Generation::Gfx11)?;
        let index = reader.srcs[..2].iter().position(|&source| source == self.result)?;
        let mut sdwa = match reader.form {
            _ if !info.has(Props::SDWA) || info.srcs[index] != OperandType::I32 => return None,
            // The form has no field for a carry or a selector, and VCC can't be promised before allocation.
            _ if info.srcs[2] == OperandType::Mask || info.defs[1] == OperandType::Mask => return None,
            // LLVM never puts a constant there, and its checks of our code refuse one.
            _ if reader.srcs.iter().any(|source| matches!(source, Operand::Inline(_))) => return None,
            Form::Plain => Sdwa { dst: Select::Dword, dst_unused: 0, srcs: [Select::Dword; 2], sext: 0 },
            Form::Sdwa(sdwa) if sdwa.srcs[index] == Select::Dword => sdwa,
            _ => return None,
        };
        sdwa.srcs[index] = self.select;
        sdwa.sext |= u8::from(self.signed) << index;
        let mut folded = Inst { form: Form::Sdwa(sdwa), ..*reader };
        folded.srcs[index] = self.whole;
        folded.check(target).is_ok().then_some(folded)
    }
}

/// For a narrow store: its form that takes the data from bit 16 on, and whether it writes one byte.
fn high_half_store(opcode: Opcode) -> Option<(Opcode, bool)> {
    Some(match opcode {
        GLOBAL_STORE_BYTE => (GLOBAL_STORE_BYTE_D16_HI, true),
        GLOBAL_STORE_SHORT => (GLOBAL_STORE_SHORT_D16_HI, false),
        FLAT_STORE_BYTE => (FLAT_STORE_BYTE_D16_HI, true),
        FLAT_STORE_SHORT => (FLAT_STORE_SHORT_D16_HI, false),
        SCRATCH_STORE_BYTE => (SCRATCH_STORE_BYTE_D16_HI, true),
        SCRATCH_STORE_SHORT => (SCRATCH_STORE_SHORT_D16_HI, false),
        DS_WRITE_B8 => (DS_WRITE_B8_D16_HI, true),
        DS_WRITE_B16 => (DS_WRITE_B16_D16_HI, false),
        BUFFER_STORE_BYTE => (BUFFER_STORE_BYTE_D16_HI, true),
        BUFFER_STORE_SHORT => (BUFFER_STORE_SHORT_D16_HI, false),
        _ => return None,
    })
}
