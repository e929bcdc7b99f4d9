//! Conversions between types.

use wavesmith_ir::{Inst, Op, Type, Value, float};
use wavesmith_isa::Opcode::*;

use crate::amd::arithmetic::Logic;
use crate::amd::selection::Selection;
use crate::amd::word::{Fill, Location, Pair, Source, Word};

impl Selection<'_> {
    pub fn convert(&mut self, value: Value) -> Option<Location> {
        let inst = &self.function.insts[value];
        let operand = inst.args[0];
        let (from, to) = (self.function.ty(operand), inst.ty);
        let signed = matches!(inst.op, Op::SExt | Op::SToF | Op::FToS);
        let fill = if signed { Fill::Sign } else { Fill::Zeros };
        Some(match inst.op {
            Op::Bitcast => self.location(operand),
            _ if from == Type::I1 => Location { fill, ..self.widen_mask(operand, to, signed).into() },
            Op::Trunc if to == Type::I1 => {
                let word = self.word(operand);
                self.lowest_bit(word)
            }
            Op::Trunc => Location { fill: Fill::Any, ..self.location(operand) },
            Op::ZExt | Op::SExt => {
                let low = self.extended(operand, signed);
                let high = if signed && to == Type::I64 { self.sign_word(operand, low) } else { Word::ZERO };
                Location { fill, ..[low, high].into() }
            }
            Op::UToF | Op::SToF if from != Type::I64 => self.integer_to_float(inst, signed).into(),
            Op::FToU | Op::FToS if to != Type::I64 => self.float_to_integer(value, signed),
            Op::FExt | Op::FTrunc if (from, to) != (Type::F64, Type::F16) => {
                let single = self.as_single(operand);
                self.single_to(to, single).into()
            }
            _ => return None,
        })
    }

    fn widen_mask(&mut self, condition: Value, to: Type, signed: bool) -> Pair {
        let one: i64 = if signed { -1 } else { 1 };
        let bits = if to.is_float() { float::from_f64(to, one as f64) } else { one as u64 };
        let halves = if to == Type::F64 { 2 } else { 1 };
        let pair = self.choose(condition, Word::constant_pair(bits), [Word::ZERO; 2], halves);
        if to == Type::I64 && signed { [pair[0]; 2] } else { pair }
    }

    pub fn lowest_bit(&mut self, word: Word) -> Location {
        let bit = self.code.logic(Logic::And, word, Word::Const(1));
        if bit.is_vector() {
            return self.code.compute(V_CMP_NE_U32, &[Word::ZERO.into(), bit.into()]).into();
        }
        self.code.salu_to(S_CMP_LG_U32, Default::default(), &[bit.into(), Word::ZERO.into()]);
        self.mask_of_scc()
    }

    /// A float as `f32`, rounded if it was wider.
    fn as_single(&mut self, value: Value) -> Source {
        let source = self.float_source(value);
        match self.function.ty(value) {
            Type::F16 => self.code.compute(V_CVT_F32_F16, &[source]).into(),
            Type::F32 => source,
            _ => self.code.compute(V_CVT_F32_F64, &[source]).into(),
        }
    }

    fn single_to(&mut self, to: Type, single: Source) -> Pair {
        match to {
            Type::F16 => self.code.compute(V_CVT_F16_F32, &[single]),
            Type::F32 => single.words,
            _ => self.code.compute(V_CVT_F64_F32, &[single]),
        }
    }

    fn integer_to_float(&mut self, inst: &Inst, signed: bool) -> Pair {
        let operand = inst.args[0];
        let (opcode, word) = if inst.ty != Type::F64 && !signed && self.function.ty(operand) == Type::I8 {
            let Location { words, shift, .. } = self.location(operand);
            ([V_CVT_F32_UBYTE0, V_CVT_F32_UBYTE1, V_CVT_F32_UBYTE2, V_CVT_F32_UBYTE3][usize::from(shift / 8)], words[0])
        } else {
            let opcodes =
                if inst.ty == Type::F64 { [V_CVT_F64_U32, V_CVT_F64_I32] } else { [V_CVT_F32_U32, V_CVT_F32_I32] };
            (opcodes[usize::from(signed)], self.extended(operand, signed))
        };
        let converted = self.compute_float(opcode, &[word.into()]);
        // An integer that `f32` rounds is infinite in `f16` either way.
        if inst.ty == Type::F16 { self.single_to(Type::F16, converted.into()) } else { converted }
    }

    /// The hardware saturates to 32 bits. Narrower results come here only where the cases beyond them are open.
    fn float_to_integer(&mut self, value: Value, signed: bool) -> Location {
        let Inst { ty, args: [operand, ..], .. } = self.function.insts[value];
        let (opcodes, source) = match self.function.ty(operand) {
            Type::F64 => ([V_CVT_U32_F64, V_CVT_I32_F64], self.float_source(operand)),
            _ => ([V_CVT_U32_F32, V_CVT_I32_F32], self.as_single(operand)),
        };
        let mut word = self.compute_float(opcodes[usize::from(signed)], &[source])[0];
        // What follows is mostly the rest of a division, and addresses: better on the scalar unit.
        if self.uniformity.is_uniform(value) {
            word = self.code.scalar(word);
        }
        if ty == Type::I1 { self.lowest_bit(word) } else { word.into() }
    }
}
