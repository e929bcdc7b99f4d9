//! The syntax of LLVM IR text.
//!
//! A first pass only notes where each definition starts.

mod attributes;
mod calls;
mod constants;
mod functions;
mod globals;
mod instructions;
mod locals;
mod memory;
mod metadata;
mod outline;
mod pointers;
mod scanner;
mod terminators;
mod types;

use wavesmith_ir::{Module, Pos};

use super::Unit;
use super::callees::Callee;
use super::unit::Role;
use crate::error::{Error, Result};
use crate::limits;
use crate::lower::types::check_nesting;
use outline::{Outline, Symbol};
use scanner::{Scanner, unescape};

/// Reads a module's kernels, and the functions and variables that they reach. The result is not yet verified.
pub fn read(text: &str) -> Result<Module> {
    Error::check_limit(Pos(0), text.len() as u64, limits::INPUT_BYTES, "bytes of input")?;
    let (mut scanner, mut module) = (Scanner::new(text), Module::default());
    let outline = Outline::read(&mut scanner)?;
    let unit = Unit::new(&mut module, outline.dialect, outline.layout);
    let mut reader = Reader { scanner, outline, unit, locals: Default::default(), depth: 0, uninitialized: Vec::new() };
    reader.queue_roots()?;
    while let Some(job) = reader.unit.queue.pop_front() {
        reader.function(job)?;
    }
    reader.unit.finish()?;
    Ok(module)
}

struct Reader<'a> {
    scanner: Scanner<'a>,
    outline: Outline<'a>,
    unit: Unit<'a>,
    locals: locals::Locals<'a>,
    /// Of the types and constants being read.
    depth: u64,
    /// The variable whose initial value is being read, and those that such values have named.
    uninitialized: Vec<globals::Uninitialized>,
}

impl Reader<'_> {
    fn queue_roots(&mut self) -> Result<()> {
        let nodes = self.outline.nodes(self.scanner);
        self.outline.lists.iter().try_for_each(|&(list, node)| self.unit.read_list(list, &nodes, node))?;
        for (number, definition) in (0..).zip(&self.outline.definitions) {
            if definition.is_kernel || self.unit.is_annotated_kernel(&unescape(definition.name)) {
                self.unit.enqueue(number, Role::Kernel);
            }
        }
        if self.unit.queue.is_empty() {
            for (number, definition) in (0..).zip(&self.outline.definitions).filter(|entry| entry.1.is_exported) {
                let callee = Callee::Function(self.unit.enqueue(number, Role::Public));
                self.outline.symbols.insert(definition.name, Symbol::Function(callee));
            }
        }
        self.unit.check_roots()
    }

    /// Every recursion of the reader goes through here, which bounds it.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        check_nesting(self.depth + 1, self.scanner.pos())?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads a definition elsewhere in the text, and comes back.
    fn visit<T>(&mut self, pos: Pos, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let here = self.scanner;
        self.scanner = here.at(pos);
        let result = read(self);
        self.scanner = here;
        result
    }

    /// Reads items between commas, and then the closing bracket.
    #[inline]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.scanner.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.scanner.eat(b',') {
                return self.scanner.expect(close);
            }
        }
    }
}
