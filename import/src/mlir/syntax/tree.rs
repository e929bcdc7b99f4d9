//! What a file of MLIR says, whichever form it was written in.

use smallvec::SmallVec;
use wavesmith_ir::Pos;

use super::{Attribute, Type, TypeId, Types};
use crate::cursor::Cursor;
use crate::error::{Error, Result};

/// An SSA value. Ids are dense over the whole file, so a side table is a vector of `Document::values.len()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueId(pub u32);

impl ValueId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Values = SmallVec<[ValueId; 4]>;

#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    pub ty: TypeId,
    /// Of its name, where it is defined.
    pub pos: Pos,
}

/// Every name that is used is defined, but the parser doesn't check that definitions dominate uses.
#[derive(Debug)]
pub struct Document<'a> {
    /// For reading the bodies of attributes, with `Cursor::at`.
    pub cursor: Cursor<'a>,
    pub operations: Vec<Operation<'a>>,
    pub values: Vec<ValueData>,
    pub types: Types<'a>,
}

#[derive(Debug, Default)]
pub struct Operation<'a> {
    /// With its dialect: `func.return`, even where the text says `return`.
    pub name: &'a str,
    /// Of the name.
    pub pos: Pos,
    pub operands: Values,
    pub results: Values,
    /// Properties and attributes alike.
    pub attributes: Vec<(&'a str, Attribute<'a>)>,
    pub regions: Vec<Region<'a>>,
    /// Indices into the blocks of the region that holds the operation. Their arguments are among the operands.
    pub successors: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Region<'a> {
    /// In the order of the text, so the entry is first. A declaration's region has none.
    pub blocks: Vec<Block<'a>>,
}

#[derive(Debug, Default)]
pub struct Block<'a> {
    pub pos: Pos,
    pub arguments: Values,
    pub operations: Vec<Operation<'a>>,
}

impl<'a> Operation<'a> {
    pub fn dialect(&self) -> &'a str {
        self.name.split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// Without its dialect.
    pub fn short_name(&self) -> &'a str {
        self.name.split_once('.').map_or(self.name, |(_, name)| name)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute<'a>> {
        self.attributes.iter().find(|(key, _)| *key == name).map(|(_, attribute)| attribute)
    }

    /// An attribute that must be there, in the form that `view` takes: `required("callee", Attribute::symbol)`.
    pub fn required<'s, T>(&'s self, name: &str, view: impl FnOnce(&'s Attribute<'a>) -> Option<T>) -> Result<T> {
        self.optional(name, view)?.ok_or_else(|| self.invalid(&format!("needs the attribute `{name}`")))
    }

    /// The same for one that may be absent.
    pub fn optional<'s, T>(
        &'s self,
        name: &str,
        view: impl FnOnce(&'s Attribute<'a>) -> Option<T>,
    ) -> Result<Option<T>> {
        let malformed = || self.invalid(&format!("has the wrong kind of value for `{name}`"));
        self.attribute(name).map(|attribute| view(attribute).ok_or_else(malformed)).transpose()
    }

    pub fn set(&mut self, name: &'a str, attribute: Attribute<'a>) {
        self.attributes.push((name, attribute));
    }

    /// The operations in the first block of the first region.
    pub fn body(&self) -> &[Operation<'a>] {
        self.regions.first().and_then(|region| region.blocks.first()).map_or(&[], |block| &block.operations)
    }

    /// `complaint` goes on from the operation's name.
    #[cold]
    pub fn invalid(&self, complaint: &str) -> Error {
        Error::invalid(self.pos, format!("`{}` {complaint}", self.name))
    }

    #[cold]
    pub fn unsupported(&self) -> Error {
        Error::unsupported(self.pos, format!("the operation `{}`", self.name))
    }
}

impl<'a> Document<'a> {
    pub fn ty(&self, value: ValueId) -> TypeId {
        self.values[value.index()].ty
    }

    /// The operations at the top, inside any `module`s that hold them all.
    pub fn module_body(&self) -> &[Operation<'a>] {
        let mut operations = self.operations.as_slice();
        while let [module @ Operation { name: "builtin.module", .. }] = operations {
            operations = module.body();
        }
        operations
    }

    /// The parameter and result types of a function of any dialect.
    pub fn signature(&self, function: &Operation<'a>) -> Result<(&[TypeId], &[TypeId])> {
        function.required("function_type", |attribute| match &self[attribute.ty()?] {
            Type::Function { inputs, results } => Some((inputs.as_slice(), results.as_slice())),
            _ => None,
        })
    }
}

impl<'a> std::ops::Index<TypeId> for Document<'a> {
    type Output = Type<'a>;

    fn index(&self, id: TypeId) -> &Type<'a> {
        &self.types[id]
    }
}
