//! Pieces of syntax that the dialects of kernels share.

use crate::error::Result;
use crate::mlir::syntax::{Attribute, DYNAMIC, Operation, Parser, Type, TypeId, TypeList, Values};

impl<'a> Parser<'a> {
    pub(super) fn index_type(&mut self) -> TypeId {
        self.types.intern(Type::Index, "index")
    }

    pub(super) fn bool_type(&mut self) -> TypeId {
        self.types.intern(Type::Integer(1), "i1")
    }

    pub(super) fn add_operand(&mut self, operation: &mut Operation<'a>) -> Result<()> {
        self.operand().map(|operand| operation.operands.push(operand))
    }

    /// `[%i, %j]`, if that stands here.
    pub(super) fn indices(&mut self, operation: &mut Operation<'a>) -> Result<()> {
        if self.cursor.peek() == b'[' {
            operation.operands.extend(self.list::<_, Values>("[", "]", Self::operand)?);
        }
        Ok(())
    }

    /// `[%i, 4]`. The numbers go into the attribute, with a mark in the place of each operand.
    pub(super) fn mixed_indices(&mut self, operation: &mut Operation<'a>, name: &'a str) -> Result<()> {
        let numbers = self.list("[", "]", |parser| match parser.at_value() {
            true => parser.add_operand(operation).map(|()| DYNAMIC),
            false => parser.cursor.integer(),
        })?;
        operation.set(name, Attribute::Integers(numbers));
        Ok(())
    }

    /// `{attributes} : type`
    pub(super) fn attributes_and_type(&mut self, operation: &mut Operation<'a>) -> Result<TypeId> {
        self.attributes(operation)?;
        self.cursor.expect(":")?;
        self.ty()
    }

    /// `{attributes} : type WORD type`. Gives both types.
    pub(super) fn two_types(&mut self, operation: &mut Operation<'a>, word: &str) -> Result<[TypeId; 2]> {
        let first = self.attributes_and_type(operation)?;
        self.cursor.expect(word)?;
        Ok([first, self.ty()?])
    }

    /// `-> types`, if that stands here.
    pub(super) fn arrow_types(&mut self) -> Result<TypeList> {
        if self.cursor.eat("->") { self.result_types() } else { Ok(TypeList::new()) }
    }
}
