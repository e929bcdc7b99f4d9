//! Sums of the products of two words' bytes or halves, as one instruction.

use smallvec::SmallVec;
use wavesmith_ir::{Inst, Op, Type, Value};
use wavesmith_isa::Class;
use wavesmith_isa::Opcode::*;

use crate::amd::selection::Selection;
use crate::amd::word::{Source, Word, all_scalar};

/// Some bits of a word, extended to 32.
#[derive(Clone, Copy, PartialEq)]
struct Field {
    word: Word,
    start: u32,
    width: u32,
    signed: bool,
}

impl Selection<'_> {
    pub fn dot_product(&mut self, sum: &Inst) -> Option<Word> {
        let (mut products, mut link) = (SmallVec::<[[Field; 2]; 4]>::new(), *sum);
        let is_whole = |products: &[[Field; 2]]| products.len() as u32 * products[0][0].width == 32;
        let addend = loop {
            let [left, right, _] = Some(link.args).filter(|_| link.op == Op::Add && link.ty == Type::I32)?;
            let term = |[term, rest]: [Value; 2]| Some((self.product_of_fields(term)?, rest));
            let (product, rest) = term([right, left]).or_else(|| term([left, right]))?;
            products.push(product);
            if is_whole(&products) {
                break Some(rest);
            } else if let Some(last) = self.product_of_fields(rest) {
                products.push(last);
                is_whole(&products).then_some(())?;
                break None;
            }
            link = *self.foldable(rest)?;
        };
        let [first, second] = products[0];
        let is_alike = |&[left, right]: &[Field; 2]| {
            let expected = [first, second].map(|field| Field {
                start: left.start,
                signed: first.signed,
                width: first.width,
                ..field
            });
            expected == [left, right] || expected == [right, left]
        };
        let starts = products.iter().fold(0_u32, |starts, product| starts | 1 << product[0].start);
        if !products.iter().all(is_alike)
            || starts.count_ones() as usize != products.len()
            || all_scalar(&[first.word, second.word])
        {
            return None;
        }
        let opcodes: &[_] = match (first.width, first.signed) {
            (8, false) => &[V_DOT4_U32_U8],
            (8, true) => &[V_DOT4_I32_IU8, V_DOT4_I32_I8],
            (_, false) => &[V_DOT2_U32_U16],
            (_, true) => &[V_DOT2_I32_I16],
        };
        let opcode = *opcodes.iter().find(|&&opcode| self.target.has_opcode(opcode))?;
        let sources =
            [first.word, second.word, addend.map_or(Word::ZERO, |addend| self.word(addend))].map(Source::from);
        let result = self.code.temp(Class::Vgpr, 1);
        let mut inst = self.code.legal_valu(opcode, &[result.into()], &sources);
        inst.modifiers.op_sel_hi = if first.width == 16 { 0b111 } else { 0 };
        // There these bits say which factors are signed.
        inst.modifiers.neg = if opcode == V_DOT4_I32_IU8 { 0b11 } else { 0 };
        self.code.push(inst);
        Some(result.into())
    }

    #[inline]
    fn product_of_fields(&self, value: Value) -> Option<[Field; 2]> {
        let product = self.foldable(value).filter(|inst| inst.op == Op::Mul)?;
        Some([self.as_field(product.args[0])?, self.as_field(product.args[1])?])
    }

    fn as_field(&self, value: Value) -> Option<Field> {
        let Inst { op, args: [inner, operand, _], .. } = self.function.insts[value];
        let shifted = |value: Value, op: Op| {
            let inst = self.function.insts[value];
            let count = (inst.op == op && inst.ty == Type::I32).then(|| self.function.constant(inst.args[1])).flatten();
            count.map_or((value, 0), |count| (inst.args[0], count as u32 % 32))
        };
        let ((whole, start), width) = match op {
            Op::ZExt | Op::SExt if self.function.op(inner) == Op::Trunc => {
                (shifted(self.function.insts[inner].args[0], Op::LShr), self.function.ty(inner).bits())
            }
            Op::ZExt | Op::SExt => ((inner, 0), self.function.ty(inner).bits()),
            Op::And => (
                shifted(inner, Op::LShr),
                self.function.constant(operand).filter(|mask| [0xff, 0xffff].contains(mask))?.count_ones(),
            ),
            Op::LShr | Op::AShr => {
                let (count, (whole, raised)) = (self.function.constant(operand)? as u32 % 32, shifted(inner, Op::Shl));
                ((whole, count.checked_sub(raised)?), 32 - count)
            }
            _ => return None,
        };
        let location = self.location(whole);
        let field = Field {
            word: location.words[0],
            start: start + u32::from(location.shift),
            width,
            signed: matches!(op, Op::SExt | Op::AShr),
        };
        (matches!(width, 8 | 16) && field.start.is_multiple_of(width) && field.word.temp().is_some()).then_some(field)
    }
}
