//! Tests of floats, and choices among lanes and bits.

use wavesmith_ir::{Emit, FloatCond, IntCond, Op, Type, Value};

use crate::error::Result;
use crate::lower::{Class, Lowering, Operand, Parts, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relational {
    Compare(FloatCond),
    Classify(u16),
    SignBit,
    /// Combines the top bit of each lane.
    TopBits(Op),
    Select,
    BitSelect,
    /// One or two vectors, and a mask.
    Shuffle,
}

impl Lowering {
    pub(super) fn relational(
        &mut self,
        function: Relational,
        arguments: &[Operand],
        result: TypeId,
    ) -> Result<Operand> {
        match function {
            Relational::Compare(cond) => self.test_floats(arguments, result, |this, [a, b]| this.fcmp(cond, a, b)),
            Relational::Classify(classes) => {
                self.test_floats(arguments, result, |this, [a]| this.convert(Op::FClass(classes), Type::I1, a))
            }
            Relational::SignBit => self.test_floats(arguments, result, |this, [a]| this.top_bit(a)),
            Relational::TopBits(op) => {
                let ([vector], ty) = (self.exactly(arguments)?, self.lane_type(result, Class::Integer)?);
                self.number_lane(vector.ty, Class::Integer)?;
                let lanes: Parts = self.parts(vector).collect();
                let combined = lanes[1..].iter().fold(lanes[0], |all, &lane| self.apply(op, &[all, lane]));
                let bit = self.top_bit(combined);
                Ok(Operand::scalar(ty, self.resize(bit, ty, false)))
            }
            Relational::Select => {
                let [if_false, if_true, condition] = self.exactly(arguments)?;
                let lane = self.number_lane(condition.ty, Class::Integer)?;
                let (booleans, zero) = (self.types.shaped_like(condition.ty, Type::I1, self.pos)?, self.int(lane, 0));
                let cond = if booleans == TypeId::BOOL { IntCond::Ne } else { IntCond::SLt };
                let condition = self.map(booleans, [condition], |this, [lane]| this.icmp(cond, lane, zero));
                self.choose(condition, if_true, if_false)
            }
            Relational::BitSelect => {
                let class = if self.types[result].part.is_float() { Class::Float } else { Class::Integer };
                self.lanewise(class, arguments, result, |this, lanes: [Value; 3]| {
                    let ty = this.ty(lanes[0]);
                    let [if_clear, if_set, mask] = lanes.map(|lane| this.reinterpret(lane, ty.as_int()));
                    let inverse = this.apply_int(Op::Xor, mask, -1);
                    let halves = [[if_clear, inverse], [if_set, mask]].map(|pair| this.apply(Op::And, &pair));
                    let bits = this.apply(Op::Or, &halves);
                    this.reinterpret(bits, ty)
                })
            }
            Relational::Shuffle => self.shuffle_by_mask(arguments),
        }
    }

    /// True is 1 in a scalar and all ones in a vector.
    fn test_floats<const N: usize>(
        &mut self,
        arguments: &[Operand],
        result: TypeId,
        mut test: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Result<Operand> {
        let operands: [Operand; N] = self.exactly(arguments)?;
        let (float, truth) = (self.lane_type(operands[0].ty, Class::Float)?, self.lane_type(result, Class::Integer)?);
        operands.iter().try_for_each(|&operand| self.check_lanes(operand, result, float))?;
        Ok(self.map(result, operands, |this, values| {
            let holds = test(this, values);
            this.resize(holds, truth, result.scalar().is_none())
        }))
    }

    fn top_bit(&mut self, value: Value) -> Value {
        let ty = self.ty(value).as_int();
        let (bits, zero) = (self.reinterpret(value, ty), self.int(ty, 0));
        self.icmp(IntCond::SLt, bits, zero)
    }

    fn shuffle_by_mask(&mut self, arguments: &[Operand]) -> Result<Operand> {
        let (&[first, mask] | &[first, _, mask]) = arguments else { return Err(self.no_such_overload()) };
        let sources = &arguments[..arguments.len() - 1];
        sources.iter().try_for_each(|source| self.check_type(source.ty, first.ty))?;
        let (element, lanes) = self.vector_shape(first.ty)?;
        let (Some(lane), 2 | 4 | 8 | 16) = (element.scalar(), lanes) else {
            return Err(self.expected("a vector of 2, 4, 8 or 16 numbers", first.ty));
        };
        let index_type = self.number_lane(mask.ty, Class::Integer)?;
        let (ty, zero) = (self.types.shaped_like(mask.ty, lane, self.pos)?, self.int(index_type, 0));
        let all: Parts = sources.iter().flat_map(|&source| self.parts(source)).collect();
        Ok(self.map(ty, [mask], |this, [index]| {
            if let Some(index) = this.function.constant(index) {
                return all[index as usize % all.len()];
            }
            // Each bit of the index halves the candidates.
            let mut candidates = all.clone();
            for bit in 0..all.len().ilog2() {
                let bit = this.apply_int(Op::And, index, 1 << bit);
                let is_set = this.icmp(IntCond::Ne, bit, zero);
                candidates = candidates.chunks(2).map(|pair| this.select(is_set, pair[1], pair[0])).collect();
            }
            candidates[0]
        }))
    }
}
