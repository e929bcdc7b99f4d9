//! The records of constant expressions. Their operands have absolute numbers, some with a type before them.

use wavesmith_ir::{Flags, Op};

use super::Reader;
use super::attributes::skip_range;
use super::codes::constant;
use super::memory::address_flags;
use super::stream::Fields;
use super::tables::Constant;
use crate::error::{Error, Result};
use crate::lower::Operand;

impl Reader<'_, '_> {
    pub(super) fn expression(&mut self, Constant { code, ty, mut fields }: Constant) -> Result<Operand> {
        // Expressions share their operands too. Each costs far more than a literal.
        self.visit_constants(16 * fields.rest.len())?;
        match (code, fields.rest) {
            (constant::CAST, &[opcode, _, value]) => {
                self.constant(value).and_then(|value| self.cast(opcode, value, ty))
            }
            (constant::BINARY, &[opcode, left, right, ref flags @ ..]) => {
                let operands = self.constants([left, right])?;
                self.binary(opcode, flags.first().copied().unwrap_or(0), Default::default(), operands)
            }
            (constant::UNARY, &[_, value, ..]) => {
                self.constants([value]).and_then(|value| self.unit.lowering.float_op(Op::FNeg, Flags::empty(), value))
            }
            (constant::COMPARE, &[_, left, right, predicate]) => {
                let operands = self.constants([left, right])?;
                self.unit.lowering.compare_by_number(predicate, Flags::empty(), operands)
            }
            (constant::SELECT, &[condition, if_true, if_false]) => {
                let [condition, if_true, if_false] = self.constants([condition, if_true, if_false])?;
                self.unit.lowering.choose(condition, if_true, if_false)
            }
            (constant::EXTRACT_LANE, &[_, vector, _, index]) => {
                let [vector, index] = self.constants([vector, index])?;
                self.unit.lowering.extract_lane(vector, index)
            }
            (constant::INSERT_LANE, &[vector, value, _, index]) => {
                let [vector, value, index] = self.constants([vector, value, index])?;
                self.unit.lowering.insert_lane(vector, value, index)
            }
            (constant::SHUFFLE | constant::RESIZING_SHUFFLE, &[.., first, second, mask]) => {
                let [first, second, mask] = self.constants([first, second, mask])?;
                self.unit.lowering.shuffle(first, second, mask)
            }
            (constant::PLAIN_ADDRESS | constant::INBOUNDS_ADDRESS, &[element, ref rest @ ..]) => {
                self.constant_address(element, (code == constant::INBOUNDS_ADDRESS).into(), Fields { rest, ..fields })
            }
            (constant::ADDRESS | constant::INRANGE_ADDRESS | constant::INRANGE_INDEX_ADDRESS, _) => {
                let [element, bits] = fields.array()?;
                if code == constant::INRANGE_ADDRESS {
                    fields.next().and_then(|width| skip_range(&mut fields, width))?;
                }
                self.constant_address(
                    element,
                    if code == constant::INRANGE_INDEX_ADDRESS { bits & 1 } else { bits },
                    fields,
                )
            }
            _ => Err(Error::unsupported(self.pos(), format!("the constant with the code {code}"))),
        }
    }

    fn constants<const N: usize>(&mut self, ids: [u64; N]) -> Result<[Operand; N]> {
        let mut values = [Operand::VOID; N];
        for (value, id) in values.iter_mut().zip(ids) {
            *value = self.constant(id)?;
        }
        Ok(values)
    }

    fn constant_address(&mut self, element: u64, bits: u64, mut fields: Fields) -> Result<Operand> {
        let (element, [_, base]) = (self.ty(element)?, fields.array()?);
        let base = self.constant(base)?;
        let mut address = self.unit.lowering.begin_address(base, element, address_flags(bits))?;
        while !fields.rest.is_empty() {
            let index = self.constant(fields.array::<2>()?[1])?;
            self.unit.lowering.index_address(&mut address, index)?;
        }
        Ok(self.unit.lowering.finish_address(address))
    }
}
