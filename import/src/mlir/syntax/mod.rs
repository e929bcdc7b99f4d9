//! The parser that all dialects share.

mod attributes;
mod operations;
mod tree;
mod types;
mod values;

use rustc_hash::FxHashMap;
use wavesmith_ir::Pos;

pub use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::limits;
pub use attributes::Attribute;
pub use tree::{Block, Document, Operation, Region, ValueData, ValueId, Values};
pub use types::{DYNAMIC, Extent, Layout, MemorySpace, Type, TypeId, TypeList, Types};
pub use values::{Argument, Binding};

/// Parses a file. No tree is deeper than `limits::NESTING`, so a walk may recurse.
pub fn parse(text: &str) -> Result<Document<'_>> {
    let mut parser = Parser {
        cursor: Cursor::new(text)?,
        types: Types::default(),
        scopes: values::Scopes::default(),
        labels: operations::Labels::default(),
        type_aliases: FxHashMap::default(),
        attribute_aliases: FxHashMap::default(),
        alias_bytes: 0,
        depth: 0,
        is_on_host: has_gpu_module(text),
    };
    let mut operations = Vec::new();
    while !parser.cursor.is_done() {
        match parser.cursor.peek() {
            b'#' | b'!' => parser.alias()?,
            // The file's metadata and resources.
            b'{' if parser.cursor.rest().starts_with("{-#") => _ = parser.cursor.bracketed()?,
            _ => operations.push(parser.operation()?),
        }
    }
    if let Some(branch) = operations.iter().find(|operation| !operation.successors.is_empty()) {
        return Err(branch.invalid("stands outside any function"));
    }
    parser.check_all_defined()?;
    Ok(Document { cursor: parser.cursor, operations, values: parser.scopes.values, types: parser.types })
}

fn has_gpu_module(text: &str) -> bool {
    text.contains("gpu.module")
        && text.split(['\n', '\r']).any(|line| line.split("//").next().is_some_and(|it| it.contains("gpu.module")))
}

/// A dialect's custom syntax is written with its methods, and with those of its `cursor`.
pub struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub types: Types<'a>,
    /// Outside the `gpu.module`s of a file that has some. Functions there may use any dialect, and are skipped.
    pub is_on_host: bool,
    scopes: values::Scopes<'a>,
    labels: operations::Labels<'a>,
    type_aliases: FxHashMap<&'a str, TypeId>,
    /// Where each is defined. It is read again at each use.
    attribute_aliases: FxHashMap<&'a str, Pos>,
    alias_bytes: u64,
    depth: u64,
}

impl Parser<'_> {
    /// Items between commas, within the two brackets.
    pub fn list<T, C: Default + Extend<T>>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        self.cursor.expect(open)?;
        let (mut items, mut is_first) = (C::default(), true);
        while self.cursor.next_item(close, std::mem::take(&mut is_first))? {
            items.extend(Some(item(self)?));
        }
        Ok(items)
    }

    /// Every recursion of the parser goes through here, which bounds it.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        Error::check_limit(self.cursor.pos(), self.depth, limits::NESTING, "levels of nesting")?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// `#name = attribute` or `!name = type`
    fn alias(&mut self) -> Result<()> {
        let start = self.cursor;
        self.cursor.advance(1);
        let name = self.cursor.word("an alias's name")?;
        self.cursor.expect("=")?;
        let is_new = if start.peek() == b'!' {
            let ty = self.ty()?;
            self.type_aliases.insert(name, ty).is_none()
        } else {
            let definition = self.cursor.pos();
            self.attribute()?;
            self.attribute_aliases.insert(name, definition).is_none()
        };
        if is_new { Ok(()) } else { Err(start.redefined()) }
    }
}
