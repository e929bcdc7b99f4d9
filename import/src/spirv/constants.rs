//! Constants, with the operations on specialisation constants, as values of the function being read.

use rspirv::spirv::Op as Opcode;
use wavesmith_ir::{Emit, Type};

use super::Reader;
use super::ids::{Id, Meaning};
use super::operations::Operation;
use super::stream::{Instruction, name_of};
use crate::error::Result;
use crate::lower::{Lowering, Operand};

impl Reader<'_> {
    /// Reads an id that is defined outside functions. What doesn't fold to a constant goes to the entry block.
    #[inline(never)]
    pub(super) fn read_constant(&mut self, id: Id) -> Result<Meaning> {
        let mut instruction = self.definition(id)?;
        if !(instruction.opcode.is_constant() || matches!(instruction.opcode, Opcode::Undef | Opcode::Variable)) {
            return Err(self.not_a("value", id));
        }
        let [ty, _] = instruction.words()?;
        let meaning = match self.scalar_bits(id, ty, &mut instruction)? {
            Some((scalar, bits)) => Meaning::Value(Operand::scalar(scalar, self.lowering.constant(scalar, bits)), ty),
            None => self.hoisted(|this| this.other_constant(id, ty, &mut instruction))?,
        };
        self.ids.settle(id, meaning);
        Ok(meaning)
    }

    /// Makes something that the whole function can use.
    pub(super) fn hoisted<T>(&mut self, make: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mark = self.lowering.mark();
        let made = self.nested(make)?;
        if !self.lowering.hoist(mark) {
            return Err(self.unsupported("a constant that takes branches to compute"));
        }
        self.lowering.check_size().map(|()| made)
    }

    /// The type and bits of a number or truth value. `instruction` is past its result.
    pub(super) fn scalar_bits(&mut self, id: Id, ty: Id, instruction: &mut Instruction) -> Result<Option<(Type, u64)>> {
        use Opcode::*;
        let truth = match instruction.opcode {
            Constant | SpecConstant => None,
            ConstantTrue | SpecConstantTrue => Some(1),
            ConstantFalse | SpecConstantFalse => Some(0),
            _ => return Ok(None),
        };
        let scalar = self.value_type(ty)?.scalar();
        let scalar = scalar.filter(|&it| it.space().is_none() && (it == Type::I1) == truth.is_some());
        let scalar = scalar.ok_or_else(|| instruction.invalid("has the wrong kind of type"))?;
        let default = truth.map_or_else(|| instruction.literal(scalar.bits()), Ok)?;
        Ok(Some((scalar, self.specialized_bits(id, scalar)?.unwrap_or(default))))
    }

    fn other_constant(&mut self, id: Id, type_id: Id, instruction: &mut Instruction) -> Result<Meaning> {
        use Opcode::*;
        if instruction.opcode == Variable {
            return self.module_variable(id, type_id, instruction);
        }
        let ty = self.value_type(type_id)?;
        let value = match instruction.opcode {
            Undef => self.lowering.build(ty, Lowering::undef),
            ConstantNull => {
                self.lowering.build(ty, |out, part| out.constant(part, part.space().map_or(0, |it| it.null())))
            }
            ConstantComposite | SpecConstantComposite => self.construct(ty, instruction)?,
            ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT => self.replicate(ty, instruction)?,
            SpecConstantOp => {
                instruction.opcode = instruction.enumerant("opcode", Opcode::from_u32)?;
                return match Operation::of(instruction.opcode) {
                    Some(operation) if operation.is_pure() => self.operation(operation, id, type_id, instruction),
                    _ => Err(self.unsupported(format!("`{}` in a constant", name_of(instruction.opcode)))),
                };
            }
            opcode => return Err(self.unsupported(format!("the constant `{}`", name_of(opcode)))),
        };
        Ok(Meaning::Value(value, type_id))
    }
}
