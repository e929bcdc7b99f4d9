//! The integer instructions that gfx8 lacks, made of those that it has.

use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Reg};

use crate::amd::arithmetic::{Logic, Shift};
use crate::amd::code::Code;
use crate::amd::word::{Source, Word};

impl Code {
    pub fn substitute(&mut self, opcode: Opcode, sources: &[Source]) -> Word {
        let word = |index: usize| sources[index].words[0];
        match opcode {
            S_MUL_HI_U32 | S_MUL_HI_I32 => {
                let product = self.compute(if opcode == S_MUL_HI_U32 { V_MUL_HI_U32 } else { V_MUL_HI_I32 }, sources);
                self.scalar(product[0])
            }
            V_LSHL_ADD_U32 | V_LSHL_OR_B32 => {
                let shifted = self.shift(Shift::Left, word(0), word(1));
                if opcode == V_LSHL_ADD_U32 {
                    self.add(shifted, word(2))
                } else {
                    self.logic(Logic::Or, shifted, word(2))
                }
            }
            V_ADD3_U32 => {
                let sum = self.add(word(0), word(1));
                self.add(sum, word(2))
            }
            // Every addition has a carry, and only with VCC for it can there be a literal.
            V_ADD_U32 | V_SUB_U32 => {
                let (result, opcode) =
                    (self.temp(Class::Vgpr, 1), if opcode == V_ADD_U32 { V_ADD_CO_U32 } else { V_SUB_CO_U32 });
                self.valu_to(opcode, &[result.into(), Reg::VCC.into()], sources);
                result.into()
            }
            // Encoding will refuse it by name.
            _ => {
                let result = self.temp(Class::Vgpr, 1);
                self.valu_to(opcode, &[result.into()], sources);
                result.into()
            }
        }
    }
}
