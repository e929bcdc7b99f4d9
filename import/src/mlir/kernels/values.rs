//! MLIR's types and SSA values, as those of the builder.

use wavesmith_ir::{Emit, Flags, Op, Space, Type, Value};

use super::{Operands, Reader};
use crate::error::{Error, Result};
use crate::lower::{Cast, Class, Operand, Parts, TypeId, class_of};
use crate::mlir::syntax::{self, Attribute, DYNAMIC, MemorySpace, Operation, ValueId};

pub const INDEX: TypeId = TypeId::of(Type::I64);
const RANK_LIMIT: u64 = 32;

impl<'a> Reader<'a> {
    /// A memref is MLIR's descriptor: two pointers, the offset, the sizes and the strides.
    pub(super) fn ty(&mut self, id: syntax::TypeId) -> Result<TypeId> {
        if let Some(known) = self.types[id.0 as usize] {
            return Ok(known);
        }
        let (pos, document) = (self.lowering.pos, self.document);
        let unsupported = || Error::unsupported(pos, format!("the type `{}`", document.types.text(id)));
        let ty = match &document[id] {
            &syntax::Type::Integer(bits) => self.lowering.types.integer(bits.into(), pos)?,
            syntax::Type::Index => INDEX,
            syntax::Type::F16 => TypeId::of(Type::F16),
            syntax::Type::BF16 => TypeId::BFLOAT,
            syntax::Type::F32 => TypeId::of(Type::F32),
            syntax::Type::F64 => TypeId::of(Type::F64),
            syntax::Type::Vector { shape, element } => {
                // Aliases could nest vectors to any depth.
                let is_nested = matches!(document[*element], syntax::Type::Vector { .. });
                let (&[Some(lanes)], false) = (&shape[..], is_nested) else { return Err(unsupported()) };
                let element = self.ty(*element)?;
                self.lowering.types.vector(element, lanes as u64, pos)?
            }
            syntax::Type::MemRef { shape, layout, space, .. } if !matches!(layout, syntax::Layout::Map(_)) => {
                Error::check_limit(pos, shape.len() as u64, RANK_LIMIT, "dimensions in a memref")?;
                let pointer = TypeId::of(Type::Ptr(space_of(*space).ok_or_else(unsupported)?));
                let fields = Vec::from_iter([pointer; 2].into_iter().chain(vec![INDEX; 1 + 2 * shape.len()]));
                self.lowering.types.structure(&fields, false, pos)?
            }
            _ => return Err(unsupported()),
        };
        self.lowering.types.check_value(ty, pos)?;
        self.types[id.0 as usize] = Some(ty);
        Ok(ty)
    }

    pub(super) fn type_of(&mut self, value: ValueId) -> Result<TypeId> {
        self.ty(self.document.ty(value))
    }

    pub(super) fn result_type(&mut self, operation: &Operation) -> Result<TypeId> {
        self.type_of(first_result(operation)?)
    }

    /// For values that may outlive a trip of a loop. An `alloca` has the same memory on every trip.
    pub(super) fn keep(&mut self, ids: &[ValueId]) {
        let is_memref = |&id: &ValueId| matches!(self.document[self.document.ty(id)], syntax::Type::MemRef { .. });
        self.keeps_memrefs |= ids.iter().any(is_memref);
    }

    pub(super) fn value(&self, id: ValueId) -> Result<Operand> {
        match self.values[id.index()] {
            Some((function, operand)) if function == self.module.functions.len() => Ok(operand),
            _ => {
                let name = self.document.cursor.at(self.document.values[id.index()].pos).token();
                Err(Error::invalid(self.lowering.pos, format!("`{name}` is used where it is not yet defined")))
            }
        }
    }

    pub(super) fn all_values(&self, ids: &[ValueId]) -> Result<Operands> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub(super) fn operands<const N: usize>(&self, operation: &Operation) -> Result<[Operand; N]> {
        self.all_values(&operation.operands)?[..].try_into().map_err(|_| wrong_operands(operation))
    }

    /// Checks that values have the types that the text gives them, and keeps them under their names.
    pub(super) fn bind(&mut self, operation: &Operation, ids: &[ValueId], values: &[Operand]) -> Result<()> {
        if ids.len() != values.len() {
            return Err(operation.invalid(&format!("has {} values where {} are needed", values.len(), ids.len())));
        }
        for (&id, &value) in ids.iter().zip(values) {
            let stated = self.type_of(id)?;
            self.lowering.check_type(value.ty, stated)?;
            self.values[id.index()] = Some((self.module.functions.len(), value));
        }
        Ok(())
    }

    pub(super) fn index(&self, id: ValueId) -> Result<Value> {
        let value = self.value(id)?;
        self.lowering.check_type(value.ty, INDEX).map(|()| self.lowering.part(value, 0))
    }

    /// A list of numbers, in which each mark stands for the next of `operands`.
    pub(super) fn mixed_indices(
        &mut self,
        operation: &Operation,
        attribute: &str,
        operands: &mut std::slice::Iter<ValueId>,
    ) -> Result<Vec<Value>> {
        let index = |number| match number {
            DYNAMIC => self.index(*operands.next().ok_or_else(|| wrong_operands(operation))?),
            _ => Ok(self.lowering.int(Type::I64, number)),
        };
        operation.required(attribute, Attribute::integers)?.into_iter().map(index).collect()
    }

    /// Of a scalar, or of each lane of a vector.
    pub(super) fn splat(&mut self, scalar: Operand, ty: TypeId) -> Result<Operand> {
        self.lowering.check_type(scalar.ty, self.lowering.types.element(ty))?;
        let lanes = self.lowering.types.lanes(ty).unwrap_or(1);
        let parts: Parts = (0..lanes).flat_map(|_| self.lowering.parts(scalar)).collect();
        self.lowering.construct(ty, &parts)
    }

    /// An integer, or a vector of it, of any width.
    pub(super) fn integer(&mut self, ty: TypeId, number: i128) -> Result<Operand> {
        if number < i64::MIN.into() {
            let (zero, magnitude) = (self.integer(ty, 0)?, self.integer(ty, -number)?);
            return self.combine(Op::Sub, zero, magnitude);
        }
        let wide = index_operand(self.lowering.int(Type::I64, number as i64));
        let scalar = self.resize(wide, self.lowering.types.element(ty), number < 0)?;
        self.splat(scalar, ty)
    }

    pub(super) fn resize(&mut self, value: Operand, ty: TypeId, signed: bool) -> Result<Operand> {
        let [from, to] = [value.ty, ty].map(|ty| self.lowering.types.bits(self.lowering.types.element(ty)));
        match from.cmp(&to) {
            std::cmp::Ordering::Less => self.lowering.cast(if signed { Cast::SExt } else { Cast::ZExt }, value, ty),
            std::cmp::Ordering::Equal => Ok(value),
            std::cmp::Ordering::Greater => self.lowering.cast(Cast::Trunc, value, ty),
        }
    }

    /// An operation on two integers or two floats, with no promises.
    pub(super) fn combine(&mut self, op: Op, left: Operand, right: Operand) -> Result<Operand> {
        match class_of(op) == Class::Float {
            true => self.lowering.float_op(op, Flags::empty(), [left, right]),
            false => self.lowering.integer_binary(op, Flags::empty(), left, right),
        }
    }
}

pub fn index_operand(value: Value) -> Operand {
    Operand::scalar(Type::I64, value)
}

pub fn first_result(operation: &Operation) -> Result<ValueId> {
    operation.results.first().copied().ok_or_else(|| operation.invalid("needs a result"))
}

pub fn wrong_operands(operation: &Operation) -> Error {
    operation.invalid("has the wrong number of operands")
}

pub fn space_of(space: MemorySpace) -> Option<Space> {
    Some(match space {
        MemorySpace::Number(0) => Space::Generic,
        MemorySpace::Number(1) | MemorySpace::Named("global") => Space::Global,
        MemorySpace::Number(3) | MemorySpace::Named("workgroup") => Space::Shared,
        MemorySpace::Number(4) | MemorySpace::Named("constant") => Space::Constant,
        MemorySpace::Number(5) | MemorySpace::Named("private") => Space::Private,
        _ => return None,
    })
}
