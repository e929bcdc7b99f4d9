//! The records of types, each of which is read when it is first needed.

use smallvec::SmallVec;
use wavesmith_ir::Space;

use super::Reader;
use super::codes::ty;
use super::stream::Fields;
use crate::error::{Error, Result};
use crate::llvm::dialect::named_type;
use crate::lower::TypeId;

/// With the file's numbers for types.
#[derive(Clone, Copy)]
pub struct FunctionType<'a> {
    pub is_variadic: bool,
    pub result: u64,
    pub parameters: &'a [u64],
}

impl<'r> Reader<'r, '_> {
    /// Any type, of any size.
    #[inline]
    pub(super) fn ty(&mut self, number: u64) -> Result<TypeId> {
        match self.known.types.get(number as usize) {
            Some(&Some(known)) => Ok(known),
            _ => self.new_type(number),
        }
    }

    #[inline]
    pub(super) fn value_type(&mut self, number: u64) -> Result<TypeId> {
        let ty = self.ty(number)?;
        self.unit.lowering.types.check_value(ty, self.pos()).map(|()| ty)
    }

    /// The type of a value, or `void`.
    #[inline]
    pub(super) fn result_type(&mut self, number: u64) -> Result<TypeId> {
        if self.ty(number)? == TypeId::VOID { Ok(TypeId::VOID) } else { self.value_type(number) }
    }

    #[inline]
    pub(super) fn function_type(&self, number: u64) -> Result<FunctionType<'r>> {
        match self.type_record(number)? {
            (ty::FUNCTION, Fields { rest: &[is_variadic, result, ref parameters @ ..], .. }) => {
                Ok(FunctionType { is_variadic: is_variadic != 0, result, parameters })
            }
            _ => Err(self.damaged("a function has the wrong kind of type")),
        }
    }

    pub(super) fn is_void(&self, number: u64) -> Result<bool> {
        self.type_record(number).map(|(code, _)| code == ty::VOID)
    }

    /// What a typed pointer points to.
    pub(super) fn pointee(&mut self, number: u64) -> Result<TypeId> {
        match self.type_record(number)? {
            (ty::TYPED_POINTER, mut fields) => self.ty(fields.next()?),
            _ => Err(self.damaged("`byval` lacks its type")),
        }
    }

    /// The space that a pointer type, or its vector's element, names, if the layout widens it.
    pub(super) fn widened_space(&self, number: u64) -> Option<Space> {
        let pointer = match self.type_record(number).ok()? {
            (ty::VECTOR, fields) => self.type_record(*fields.rest.get(1)?).ok()?,
            other => other,
        };
        self.unit.dialect.space(pointer_space(pointer)?).filter(|&space| self.unit.layout.widens(space))
    }

    #[inline]
    fn type_record(&self, number: u64) -> Result<(u32, Fields<'r>)> {
        let types = &self.outline.types;
        let record = types.get(number).ok_or_else(|| self.damaged("an unknown type"))?;
        Ok((record.code, types.fields(record, self.pos())))
    }

    #[inline(never)]
    fn new_type(&mut self, number: u64) -> Result<TypeId> {
        let (pos, (code, mut fields)) = (self.pos(), self.type_record(number)?);
        let ty = match code {
            ty::INTEGER => self.unit.lowering.types.integer(fields.next()?, pos)?,
            _ if let Some(space) = pointer_space((code, fields)) => self.unit.pointer_type(space, pos)?,
            ty::ARRAY | ty::VECTOR | ty::STRUCT | ty::NAMED_STRUCT => {
                self.nested(|this| this.composite(code, fields))?
            }
            ty::OPAQUE => return Err(Error::unsupported(pos, "an opaque type")),
            _ => named_type(name_of(code), pos)?.ok_or_else(|| self.damaged("a type that no value has"))?,
        };
        self.known.types[number as usize] = Some(ty);
        Ok(ty)
    }

    fn composite(&mut self, code: u32, mut fields: Fields) -> Result<TypeId> {
        let (pos, first) = (self.pos(), fields.next()?);
        if matches!(code, ty::STRUCT | ty::NAMED_STRUCT) {
            let members: Result<SmallVec<[TypeId; 8]>> = fields.rest.iter().map(|&member| self.ty(member)).collect();
            return self.unit.lowering.types.structure(&members?, first != 0, pos);
        }
        let element = self.ty(fields.next()?)?;
        match code {
            ty::ARRAY => self.unit.lowering.types.array(element, first, pos),
            _ if fields.optional() != 0 => Err(Error::unsupported(pos, "a scalable vector")),
            _ => self.unit.lowering.types.vector(element, first, pos),
        }
    }
}

fn pointer_space((code, fields): (u32, Fields)) -> Option<u64> {
    match code {
        ty::POINTER => fields.rest.first().copied(),
        ty::TYPED_POINTER => Some(fields.rest.get(1).copied().unwrap_or(0)),
        _ => None,
    }
}

fn name_of(code: u32) -> &'static [u8] {
    match code {
        ty::VOID => b"void",
        ty::HALF => b"half",
        ty::BFLOAT => b"bfloat",
        ty::FLOAT => b"float",
        ty::DOUBLE => b"double",
        ty::X86_FP80 => b"x86_fp80",
        ty::FP128 => b"fp128",
        ty::PPC_FP128 => b"ppc_fp128",
        ty::METADATA => b"metadata",
        ty::TOKEN => b"token",
        ty::TARGET => b"target",
        _ => b"",
    }
}
