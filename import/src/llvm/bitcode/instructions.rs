//! The opcodes, and the records of the instructions that only compute.

use wavesmith_ir::{Flags, Op, Terminator};

use super::Reader;
use super::codes::inst;
use super::records::signed;
use super::stream::Fields;
use crate::error::{Error, Result};
use crate::llvm::instructions::FAST;
use crate::llvm::metadata::{Accuracy, Metadata};
use crate::lower::{Cast, Operand, TypeId};

impl Reader<'_, '_> {
    /// `result` is what the function returns.
    #[inline]
    pub(super) fn instruction(
        &mut self,
        code: u32,
        mut fields: Fields,
        index: usize,
        result: TypeId,
    ) -> Result<Operand> {
        let (fields, void) = (&mut fields, |()| Operand::VOID);
        match code {
            inst::LOAD | inst::ATOMIC_LOAD => self.load(fields, code == inst::ATOMIC_LOAD, index),
            inst::STORE | inst::ATOMIC_STORE => self.store(fields, code == inst::ATOMIC_STORE),
            inst::ALLOCATE => self.allocate(fields),
            inst::ADDRESS => self.address(fields),
            inst::UPDATE | inst::OLD_UPDATE => self.update(fields, code == inst::UPDATE, index),
            inst::COMPARE_SWAP => self.compare_swap(fields),
            inst::FENCE => self.fence(fields).map(void),
            inst::CALL => self.call(fields, index),
            inst::PHI => self.phi(fields),
            inst::BRANCH => self.branch(fields, index).map(void),
            inst::SWITCH => self.switch(fields).map(void),
            inst::RETURN => self.ret(fields, result).map(void),
            inst::UNREACHABLE => {
                self.unit.lowering.terminate(Terminator::Unreachable);
                Ok(Operand::VOID)
            }
            inst::BINARY => {
                let (operands, opcode) = (self.operand_pair(fields)?, fields.next()?);
                let accuracy = match opcode {
                    DIVIDE => self.scope.accuracy(self.body.attachments(index))?,
                    _ => Accuracy::default(),
                };
                self.binary(opcode, fields.optional(), accuracy, operands)
            }
            inst::UNARY => {
                let (value, _) = (self.typed_operand(fields)?, fields.next()?);
                self.unit.lowering.float_op(Op::FNeg, fast_math_flags(fields.optional()), [value])
            }
            inst::CAST => {
                let (value, [to, opcode]) = (self.typed_operand(fields)?, fields.array()?);
                self.cast(opcode, value, to)
            }
            inst::COMPARE => {
                let (operands, predicate) = (self.operand_pair(fields)?, fields.next()?);
                self.unit.lowering.compare_by_number(predicate, fast_math_flags(fields.optional()), operands)
            }
            inst::SELECT => {
                let (if_true, if_false) = (self.take_use(fields)?, self.absolute(fields.next()?));
                let (condition, if_true) = (self.typed_operand(fields)?, self.used(if_true)?);
                let if_false = self.value(if_false, if_true.ty)?;
                self.unit.lowering.choose(condition, if_true, if_false)
            }
            inst::FREEZE => self.typed_operand(fields).map(|value| self.unit.lowering.freeze(value)),
            _ => self.rare_instruction(code, fields),
        }
    }

    /// Integers and floats share their opcodes.
    #[inline]
    pub(super) fn binary(
        &mut self,
        opcode: u64,
        bits: u64,
        accuracy: Accuracy,
        operands: [Operand; 2],
    ) -> Result<Operand> {
        let (lowering, [left, right]) = (&mut self.unit.lowering, operands);
        if lowering.types[left.ty].part.is_float() || lowering.is_bfloat(left.ty) {
            let op = match opcode {
                0 => Op::FAdd,
                1 => Op::FSub,
                2 => Op::FMul,
                DIVIDE => Op::FDiv,
                6 => return lowering.remainder(left, right),
                _ => return Err(self.damaged("an unknown operation on floats")),
            };
            return lowering.float_op(op, fast_math_flags(bits) | accuracy.flags(op), operands);
        }
        let wrapping = flag(bits, 0, Flags::NUW) | flag(bits, 1, Flags::NSW);
        let (op, flags) = match opcode {
            0 => (Op::Add, wrapping),
            1 => (Op::Sub, wrapping),
            2 => (Op::Mul, wrapping),
            3 => (Op::UDiv, Flags::empty()),
            DIVIDE => (Op::SDiv, Flags::empty()),
            5 => (Op::URem, Flags::empty()),
            6 => (Op::SRem, Flags::empty()),
            7 => (Op::Shl, wrapping),
            8 => (Op::LShr, Flags::empty()),
            9 => (Op::AShr, Flags::empty()),
            10 => (Op::And, Flags::empty()),
            11 => (Op::Or, Flags::empty()),
            12 => (Op::Xor, Flags::empty()),
            _ => return Err(self.damaged("an unknown operation on integers")),
        };
        lowering.integer_binary(op, flags, left, right)
    }

    #[inline]
    pub(super) fn cast(&mut self, opcode: u64, value: Operand, to: u64) -> Result<Operand> {
        let cast = match opcode {
            0 => Cast::Trunc,
            1 => Cast::ZExt,
            2 => Cast::SExt,
            3 | 4 => Cast::FloatToInt { signed: opcode == 4, saturates: false },
            5 | 6 => Cast::IntToFloat { signed: opcode == 6 },
            7 => Cast::FloatTrunc,
            8 => Cast::FloatExt,
            9 | 13 => Cast::PointerToInt,
            10 => Cast::IntToPointer,
            BITCAST => Cast::Bits,
            12 => Cast::AddressSpace,
            _ => return Err(self.damaged("an unknown cast")),
        };
        let ty = self.value_type(to)?;
        let widened = if cast == Cast::IntToPointer { self.widened_space(to) } else { None };
        match self.depth {
            0 => self.unit.cast(cast, value, ty, widened),
            _ => self.unit.cast_constant(cast, value, ty, widened),
        }
    }

    #[inline]
    fn operand_pair(&mut self, fields: &mut Fields) -> Result<[Operand; 2]> {
        let left = self.typed_operand(fields)?;
        Ok([left, self.operand(fields, left.ty)?])
    }

    fn rare_instruction(&mut self, code: u32, fields: &mut Fields) -> Result<Operand> {
        let name = match code {
            inst::EXTRACT_LANE => {
                let (vector, index) = (self.typed_operand(fields)?, self.typed_operand(fields)?);
                return self.unit.lowering.extract_lane(vector, index);
            }
            inst::INSERT_LANE => {
                let vector = self.typed_operand(fields)?;
                let value = self.operand(fields, self.unit.lowering.types.element(vector.ty))?;
                let index = self.typed_operand(fields)?;
                return self.unit.lowering.insert_lane(vector, value, index);
            }
            inst::SHUFFLE => {
                let ([first, second], mask) = (self.operand_pair(fields)?, self.typed_operand(fields)?);
                return self.unit.lowering.shuffle(first, second, mask);
            }
            inst::EXTRACT_MEMBER => {
                let aggregate = self.typed_operand(fields)?;
                return self.unit.lowering.extract_member(aggregate, fields.rest);
            }
            inst::INSERT_MEMBER => {
                let (aggregate, value) = (self.typed_operand(fields)?, self.typed_operand(fields)?);
                return self.unit.lowering.insert_member(aggregate, value, fields.rest);
            }
            inst::INVOKE => "`invoke`".to_owned(),
            inst::VA_ARG => "`va_arg`".to_owned(),
            inst::INDIRECT_BRANCH => "`indirectbr`".to_owned(),
            inst::RESUME => "`resume`".to_owned(),
            inst::LANDING_PAD => "`landingpad`".to_owned(),
            inst::CALL_BRANCH => "`callbr`".to_owned(),
            _ => format!("with the code {code}"),
        };
        Err(Error::unsupported(self.pos(), format!("the instruction {name}")))
    }

    /// Flags may follow the pairs of a value and a block.
    fn phi(&mut self, fields: &mut Fields) -> Result<Operand> {
        let ty = self.value_type(fields.next()?)?;
        let phi = self.unit.lowering.phi(ty)?;
        for &[distance, from] in fields.rest.as_chunks().0 {
            let mark = self.unit.lowering.mark();
            let (value, from) = (self.value(self.absolute(signed(distance) as u64), ty)?, self.block(from)?);
            self.unit.lowering.add_incoming(phi, from, value, mark)?;
        }
        Ok(phi)
    }
}

/// `sdiv` or `fdiv`.
const DIVIDE: u64 = 4;
pub const BITCAST: u64 = 11;

/// The lowest bit is the `fast` of LLVM 5 and earlier.
#[inline]
pub fn fast_math_flags(bits: u64) -> Flags {
    let singles = flag(bits, 1, Flags::NO_NAN) | flag(bits, 3, Flags::NO_SIGNED_ZERO) | flag(bits, 5, Flags::CONTRACT);
    singles | flag(bits, 6, Flags::APPROX) | flag(bits, 0, FAST)
}

#[inline]
pub fn flag(bits: u64, bit: u32, flags: Flags) -> Flags {
    if bits >> bit & 1 != 0 { flags } else { Flags::empty() }
}
