//! Numbers and dense arrays, as values and as the contents of globals.

use wavesmith_ir::Emit;
use wavesmith_tensor::{Dims, Element, Shape};

use super::Reader;
use crate::error::{Error, Result};
use crate::lower::{Operand, Parts, TypeId};
use crate::mlir::syntax::{self, Attribute, Operation};
use crate::{elements, literal, xla};

impl Reader<'_> {
    pub(super) fn constant(&mut self, operation: &Operation) -> Result<Operand> {
        let (ty, value) = (self.result_type(operation)?, operation.required("value", Some)?);
        if let (Some(_), &Attribute::Number { text, .. }) = (self.lowering.odd_width(ty), value) {
            let refusal =
                || Error::unsupported(operation.pos, format!("`{text}`, which is not an integer of at most 64 bits,"));
            return self.integer(ty, literal::integer(text).ok_or_else(refusal)?);
        }
        let (element, lanes) = (self.lowering.types.element(ty), self.lowering.types.lanes(ty).unwrap_or(1));
        let (bits, part) =
            (self.numbers(operation, value, element, lanes as usize)?, self.lowering.types[element].part);
        let parts: Parts = bits.into_iter().map(|it| self.lowering.constant(part, it)).collect();
        self.lowering.construct(ty, &parts)
    }

    /// The bits of `count` numbers.
    pub(super) fn numbers(
        &self,
        operation: &Operation,
        value: &Attribute,
        ty: TypeId,
        count: usize,
    ) -> Result<Vec<u64>> {
        let (element, bytes) = (self.element(operation, ty)?, self.bytes(operation, value, ty, count)?);
        Ok(bytes.chunks(element.bytes()).map(|it| element.bits_in(it)).collect())
    }

    /// The same, as they lie in memory.
    pub(super) fn bytes(&self, operation: &Operation, value: &Attribute, ty: TypeId, count: usize) -> Result<Vec<u8>> {
        let element = self.element(operation, ty)?;
        let stored = |bits: u64| bits.to_le_bytes().into_iter().take(element.bytes());
        let bytes: Vec<u8> = match *value {
            Attribute::Bool(value) if element == Element::Pred => vec![value.into()],
            Attribute::Number { text, .. } => {
                stored(elements::number(text, element).ok_or_else(|| misfit(operation, text))?).collect()
            }
            Attribute::Integers(ref numbers) => {
                numbers.iter().flat_map(|&it| stored(it as u64 & element.ty().mask())).collect()
            }
            Attribute::Dense { body, ty } => {
                let dims = self.fixed_dims(ty).ok_or_else(|| self.needs_fixed_shape(operation, ty))?;
                elements::dense(self.document.cursor.at(body), &xla::checked(Shape { element, dims }, body)?)?
            }
            _ => return Err(Error::unsupported(operation.pos, "a constant that is neither a number nor `dense`")),
        };
        match bytes.len() / element.bytes() {
            given if given == count => Ok(bytes),
            1 => Ok(bytes.repeat(count)),
            given => Err(operation.invalid(&format!("has {given} numbers for {count} elements"))),
        }
    }

    fn element(&self, operation: &Operation, ty: TypeId) -> Result<Element> {
        let element = match ty.scalar() {
            Some(scalar) => Element::ALL.into_iter().find(|it| it.ty() == scalar),
            None => (ty == TypeId::BFLOAT).then_some(Element::BF16),
        };
        let refusal = || format!("a constant of `{}`", self.lowering.types.describe(ty));
        element.ok_or_else(|| Error::unsupported(operation.pos, refusal()))
    }

    fn fixed_dims(&self, ty: syntax::TypeId) -> Option<Dims> {
        use syntax::Type::*;
        let (Tensor { shape, .. } | Vector { shape, .. } | MemRef { shape, .. }) = &self.document[ty] else {
            return None;
        };
        shape.iter().copied().collect()
    }
}

fn misfit(operation: &Operation, text: &str) -> Error {
    operation.invalid(&format!("has `{text}`, which is not a number of its type"))
}
