//! Numbers and dense arrays, as values and as the contents of globals.

use wavesmith_ir::{Emit, Type, float};

use super::Reader;
use crate::error::{Error, Result};
use crate::literal;
use crate::lower::{Operand, Parts, TypeId};
use crate::mlir::syntax::{Attribute, Operation};

impl Reader<'_> {
    pub(super) fn constant(&mut self, operation: &Operation) -> Result<Operand> {
        let (ty, value) = (self.result_type(operation)?, operation.required("value", Some)?);
        if let (Some(_), &Attribute::Number { text, .. }) = (self.lowering.odd_width(ty), value) {
            return self.integer(ty, literal::integer(text).ok_or_else(|| misfit(operation, text))?);
        }
        let (element, lanes) = (self.lowering.types.element(ty), self.lowering.types.lanes(ty).unwrap_or(1));
        let (bits, part) =
            (self.elements(operation, value, element, lanes as usize)?, self.lowering.types[element].part);
        let parts: Parts =
            bits.iter().cycle().take(lanes as usize).map(|&it| self.lowering.constant(part, it)).collect();
        self.lowering.construct(ty, &parts)
    }

    /// The bits of `count` numbers, or of one that stands for them all.
    pub(super) fn elements(
        &self,
        operation: &Operation,
        value: &Attribute,
        ty: TypeId,
        count: usize,
    ) -> Result<Vec<u64>> {
        let Some(scalar) = ty.scalar().or((ty == TypeId::BFLOAT).then_some(Type::I16)) else {
            return Err(Error::unsupported(
                operation.pos,
                format!("a constant of `{}`", self.lowering.types.describe(ty)),
            ));
        };
        let number = |text| {
            let bits = match ty {
                TypeId::BFLOAT => literal::float_bits(text, 16, float::bfloat_from_f64),
                _ if scalar.is_float() => literal::float_bits(text, scalar.bits(), |it| float::from_f64(scalar, it)),
                _ => literal::integer_bits(text, scalar.bits()),
            };
            bits.ok_or_else(|| misfit(operation, text))
        };
        let mut bits = Vec::new();
        match *value {
            Attribute::Bool(value) if scalar == Type::I1 => bits.push(value.into()),
            Attribute::Number { text, .. } => bits.push(number(text)?),
            Attribute::Integers(ref numbers) => bits.extend(numbers.iter().map(|&it| it as u64 & scalar.mask())),
            Attribute::Dense { body, .. } => {
                let mut cursor = self.document.cursor.at(body);
                while cursor.peek() != b'>' {
                    match cursor.peek() {
                        b'[' | b']' | b',' => cursor.advance(1),
                        b'"' => {
                            bits =
                                from_hex(cursor.string()?, scalar, count).ok_or_else(|| misfit(operation, "0x..."))?
                        }
                        _ => bits.push(number(cursor.literal()?)?),
                    }
                }
            }
            _ => return Err(Error::unsupported(operation.pos, "a constant that is neither a number nor `dense`")),
        }
        match bits.len() == count || bits.len() == 1 {
            true => Ok(bits),
            false => Err(operation.invalid(&format!("has {} numbers for {count} elements", bits.len()))),
        }
    }
}

fn from_hex(text: &str, ty: Type, count: usize) -> Option<Vec<u64>> {
    let (bytes, width) = (literal::dense_bytes(text, ty == Type::I1, count)?, ty.bytes() as usize);
    let element = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) & ty.mask();
    bytes.len().is_multiple_of(width).then(|| bytes.chunks(width).map(element).collect())
}

fn misfit(operation: &Operation, text: &str) -> Error {
    operation.invalid(&format!("has `{text}`, which is not a number of its type"))
}
