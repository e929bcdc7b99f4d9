//! Conversions between types.

use wavesmith_ir::{Flags, Inst, Op, Type, float};

use super::float::float_suffix;
use super::integer::register_suffix;
use super::kernel::{Selection, move_suffix};
use super::text::{Class, Operand};

impl Selection<'_> {
    pub fn convert(&mut self, inst: &Inst) -> Operand {
        let value = inst.args[0];
        let (from, to) = (self.function.ty(value), inst.ty);
        let signed = matches!(inst.op, Op::SExt | Op::SToF | Op::FToS);
        match inst.op {
            Op::Bitcast => {
                let operand = self.register(value);
                self.reinterpret(operand, from, to)
            }
            _ if from == Type::I1 => {
                let one: i64 = if signed { -1 } else { 1 };
                let one = if to.is_float() { float::from_f64(to, one as f64) } else { one as u64 & to.mask() };
                let sources = [self.constant(to, one), self.constant(to, 0), self.operand(value)];
                self.text.compute(Class::of(to), &["selp", move_suffix(to)], &sources)
            }
            Op::Trunc => {
                let word = self.low_word(value);
                if to == Type::I1 { self.lowest_bit(word) } else { word }
            }
            Op::ZExt | Op::SExt if to != Type::I64 => self.extended(value, signed),
            Op::ZExt | Op::SExt | Op::UToF | Op::SToF => {
                let name =
                    if to.is_float() { ["cvt.rn", float_suffix(to)] } else { ["cvt", register_suffix(to, signed)] };
                let operand = self.extended(value, signed);
                self.text.compute(Class::of(to), &[name[0], name[1], register_suffix(from, signed)], &[operand])
            }
            Op::FExt => self.arithmetic_operand(value, to),
            Op::FTrunc => {
                let operand = self.arithmetic_operand(value, from);
                self.resize_float(operand, from, to)
            }
            _ => self.float_to_integer(inst, signed),
        }
    }

    /// The same bits as another type of the same width.
    pub fn reinterpret(&mut self, operand: Operand, from: Type, to: Type) -> Operand {
        match (Class::of(from), Class::of(to)) {
            (Class::Half, Class::Word) => self.text.compute(Class::Word, &["cvt.u32.u16"], &[operand]),
            (Class::Word, Class::Half) => self.text.compute(Class::Half, &["cvt.u16.u32"], &[operand]),
            _ => operand,
        }
    }

    pub fn lowest_bit(&mut self, word: Operand) -> Operand {
        let bit = self.with_constant("and.b32", word, 1);
        self.text.compute(Class::Predicate, &["setp.ne.b32"], &[bit, Operand::Integer(0)])
    }

    /// Narrow results come here only where the cases beyond them are open.
    fn float_to_integer(&mut self, inst: &Inst, signed: bool) -> Operand {
        let from = if self.function.ty(inst.args[0]) == Type::F64 { Type::F64 } else { Type::F32 };
        let operand = self.arithmetic_operand(inst.args[0], from);
        let class = if inst.ty == Type::I64 { Class::Double } else { Class::Word };
        let result =
            self.text.compute(class, &["cvt.rzi", register_suffix(inst.ty, signed), float_suffix(from)], &[operand]);
        if inst.ty == Type::I1 {
            return self.lowest_bit(result);
        }
        // A NaN gives zero only where both types are narrower than 64 bits.
        if inst.flags.contains(Flags::OPEN) || (from, class) == (Type::F32, Class::Word) {
            return result;
        }
        let is_nan = self.text.compute(Class::Predicate, &["setp.nan", float_suffix(from)], &[operand, operand]);
        self.text.compute(class, &["selp", class.suffix()], &[Operand::Integer(0), result, is_nan])
    }
}
