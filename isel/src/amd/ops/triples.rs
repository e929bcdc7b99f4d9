//! Integer idioms of several operations that one vector instruction on three words computes.

use wavesmith_ir::{Inst, Op, Type, Value};
use wavesmith_isa::Opcode::{self, *};

use crate::amd::selection::Selection;
use crate::amd::word::{Word, all_scalar};

/// The two operands of a commutative operation, in both orders.
fn both_orders(inst: &Inst) -> [[Value; 2]; 2] {
    let [left, right, _] = inst.args;
    [[left, right], [right, left]]
}

impl Selection<'_> {
    #[inline]
    pub fn triple(&mut self, inst: &Inst) -> Option<Word> {
        let (opcode, operands) = match inst.op {
            _ if inst.ty != Type::I32 => return None,
            Op::Add => both_orders(inst).into_iter().find_map(|[term, addend]| {
                let [from, to] = self.distance(self.foldable(term)?)?;
                Some((V_SAD_U32, [Some(from), Some(to), Some(addend)]))
            })?,
            Op::Or | Op::Xor => (V_BFI_B32, self.bit_choice(inst)?.map(Some)),
            Op::SMin | Op::SMax | Op::UMin | Op::UMax if let Some((opcode, operands)) = self.clamp(inst) => {
                (opcode, operands.map(Some))
            }
            _ => self.distance(inst).map(|[from, to]| (V_SAD_U32, [Some(from), Some(to), None]))?,
        };
        let words = operands.map(|operand| operand.map_or(Word::ZERO, |operand| self.word(operand)));
        // Of a sum with one scalar distance, the scalar unit does the larger part.
        let deciding = if opcode == V_SAD_U32 { &words[..2] } else { &words[..] };
        (!all_scalar(deciding)).then(|| self.code.word(opcode, words))
    }

    /// The two values between which `inst` gives the distance, as unsigned numbers.
    #[inline]
    fn distance(&self, inst: &Inst) -> Option<[Value; 2]> {
        let insts = &self.function.insts;
        let are_natural = |pair: &[Value; 2]| pair.iter().all(|&value| self.bits(value).is_non_negative(Type::I32));
        match inst.op {
            Op::Sub => {
                let [larger, smaller] = [0, 1].map(|index| &insts[inst.args[index]]);
                let shared =
                    || Some([larger.args[0], larger.args[1]]).filter(|pair| both_orders(smaller).contains(pair));
                match (larger.op, smaller.op) {
                    (Op::UMax, Op::UMin) => shared(),
                    (Op::SMax, Op::SMin) => shared().filter(are_natural),
                    _ => None,
                }
            }
            Op::SMax => both_orders(inst).into_iter().find_map(|[one, other]| {
                let (difference, opposite) = (&insts[one], &insts[other]);
                let [from, to, _] = difference.args;
                let is_opposite = || {
                    opposite.args[..2] == [to, from]
                        || opposite.args[1] == one && self.function.constant(opposite.args[0]) == Some(0)
                };
                (difference.op == Op::Sub && opposite.op == Op::Sub && is_opposite())
                    .then_some([from, to])
                    .filter(are_natural)
            }),
            _ => None,
        }
    }

    /// A mask, the value whose bits go where it has ones, and the value for its zeros.
    fn bit_choice(&self, inst: &Inst) -> Option<[Value; 3]> {
        let operands = |value: Value, op: Op| self.foldable(value).filter(|inner| inner.op == op).map(both_orders);
        let inverts = |inverse: Value, mask: Value| {
            let Inst { op, args, .. } = self.function.insts[inverse];
            op == Op::Xor && args[0] == mask && self.function.constant(args[1]) == Some(u32::MAX.into())
        };
        both_orders(inst).into_iter().find_map(|[masked, rest]| {
            operands(masked, Op::And)?.into_iter().find_map(|[mask, kept]| {
                if let Some(others) = operands(rest, Op::And)
                    && let Some([_, other]) = others.into_iter().find(|&[inverse, _]| inverts(inverse, mask))
                {
                    return Some([mask, kept, other]);
                }
                // `((chosen ^ rest) & mask) ^ rest`
                let changes = operands(kept, Op::Xor).filter(|_| inst.op == Op::Xor)?;
                changes.into_iter().find(|pair| pair[1] == rest).map(|[chosen, _]| [mask, chosen, rest])
            })
        })
    }

    /// A value held between two constants is the median of the three.
    fn clamp(&self, inst: &Inst) -> Option<(Opcode, [Value; 3])> {
        let inner = self.foldable(inst.args[0])?;
        let [low, high] = match (inst.op, inner.op) {
            (Op::SMin, Op::SMax) | (Op::UMin, Op::UMax) => [inner.args[1], inst.args[1]],
            (Op::SMax, Op::SMin) | (Op::UMax, Op::UMin) => [inst.args[1], inner.args[1]],
            _ => return None,
        };
        let (least, most) = (self.function.constant(low)? as u32, self.function.constant(high)? as u32);
        let (opcode, in_order) = match inst.op {
            Op::SMin | Op::SMax => (V_MED3_I32, least as i32 <= most as i32),
            _ => (V_MED3_U32, least <= most),
        };
        in_order.then_some((opcode, [inner.args[0], low, high]))
    }
}
