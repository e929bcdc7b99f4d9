//! The syntax of LLVM bitcode, from version 3.8 on.
//!
//! Operands are taken in the order in which text has them, so that a module reads the same in either form. A place is
//! the offset of the byte in which a record starts.

mod attributes;
mod body;
mod calls;
mod codes;
mod constants;
mod expressions;
mod folding;
mod functions;
mod globals;
mod instructions;
mod library;
mod memory;
mod outline;
mod records;
mod stream;
mod tables;
mod terminators;
mod types;
mod values;

use rustc_hash::FxHashMap;
use wavesmith_ir::{Block, GlobalId, Module, Pos, Space};

pub use super::unit::Environment;
pub use library::Library;

use super::Unit;
use super::callees::Callee;
use super::unit::{Job, Role, quote};
use crate::error::{Error, Result};
use crate::limits;
use crate::lower::TypeId;
use crate::lower::types::check_nesting;
use body::Body;
use outline::{Outline, Symbol, SymbolKind};
use tables::Scope;

/// Reads a module's kernels, and the functions and variables that they reach. The result is not yet verified.
pub fn read(bytes: &[u8]) -> Result<Module> {
    let (outline, mut module) = (Outline::read(bytes)?, Module::default());
    let mut session = Session::new(bytes, &outline, &mut module)?;
    session.queue_roots()?;
    while let Some(job) = session.unit.queue.pop_front() {
        session.function(job, None)?;
    }
    session.unit.finish()?;
    Ok(module)
}

/// A place in a file, in words such as "in function `@k`". It opens the file anew.
pub fn describe_place(bytes: &[u8], pos: Pos) -> String {
    let function = Outline::read(bytes).ok().and_then(|outline| {
        let holds_pos = |symbol: &&Symbol| symbol.body().is_some_and(|body| (body.start..body.end).contains(&pos.0));
        outline.symbols.iter().find(holds_pos).map(|symbol| quote(outline.name(symbol)))
    });
    function.map_or_else(|| format!("byte {}", pos.0), |name| format!("in function {name}"))
}

/// What a symbol has turned out to be.
#[derive(Clone, Copy)]
enum Meaning {
    Unread,
    Variable(GlobalId, Space),
    Function(Callee),
}

/// One reading of a file.
struct Session<'a> {
    bytes: &'a [u8],
    outline: &'a Outline,
    unit: Unit<'a>,
    known: Known,
    body: Body,
}

/// What has been worked out so far.
#[derive(Default)]
struct Known {
    types: Vec<Option<TypeId>>,
    symbols: Vec<Meaning>,
    /// The values of the function being read, from its first parameter on.
    locals: Vec<values::Local>,
    /// `NONE` for a block that nothing has named yet.
    blocks: Vec<Block>,
    /// The numbers of the blocks that branches have gone to.
    targets: Vec<u64>,
    /// The variable whose initial value is being read, and those that such values have named.
    uninitialized: Vec<globals::Uninitialized>,
    /// For the name of each `__managed__` variable, the symbol that holds its value.
    managed_values: Option<FxHashMap<Vec<u8>, usize>>,
    /// Constants share their members, so a small file can stand for very many.
    constants_visited: u64,
}

/// Reads one function.
struct Reader<'r, 'a> {
    unit: &'r mut Unit<'a>,
    known: &'r mut Known,
    outline: &'r Outline,
    body: &'r Body,
    scope: Scope<'r>,
    /// A library's places mean nothing to its user, so all of them are that of the user's declaration.
    only_pos: Option<Pos>,
    first_local: u64,
    /// The number of the next result. Operands count back from it.
    next_value: u64,
    /// The number of values that have been used but not defined.
    awaited: usize,
    /// Of the types and constants being read.
    depth: u64,
}

impl<'a> Session<'a> {
    fn new(bytes: &'a [u8], outline: &'a Outline, module: &'a mut Module) -> Result<Self> {
        let mut unit = Unit::new(module, outline.dialect, outline.layout);
        unit.has_typed_pointers = outline.has_typed_pointers();
        outline.tables.lists().try_for_each(|(list, node)| unit.read_list(list, &outline.scope(), node))?;
        let (types, symbols) = (vec![None; outline.types.list.len()], vec![Meaning::Unread; outline.symbols.len()]);
        Ok(Self { bytes, outline, unit, known: Known { types, symbols, ..Known::default() }, body: Body::default() })
    }

    fn queue_roots(&mut self) -> Result<()> {
        let definitions = (0..).zip(&self.outline.symbols).filter(|(_, symbol)| symbol.body().is_some());
        for (id, symbol) in definitions.clone() {
            let is_kernel = matches!(symbol.kind, SymbolKind::Function { is_kernel: true, .. });
            if is_kernel || self.unit.is_annotated_kernel(self.outline.name(symbol)) {
                self.unit.enqueue(id, Role::Kernel);
            }
        }
        if self.unit.queue.is_empty() {
            for (id, _) in definitions.filter(|(_, symbol)| symbol.is_exported()) {
                let callee = Callee::Function(self.unit.enqueue(id, Role::Public));
                self.known.symbols[id as usize] = Meaning::Function(callee);
            }
        }
        self.unit.check_roots()
    }

    fn function(&mut self, job: Job, only_pos: Option<Pos>) -> Result<()> {
        let (bytes, symbol) = (self.bytes, &self.outline.symbols[job.definition as usize]);
        let span = symbol.body().unwrap_or_default();
        self.body.read(self.outline, bytes, span)?;
        self.reader(only_pos).function(job, symbol, Pos(span.start), bytes)
    }

    fn reader(&mut self, only_pos: Option<Pos>) -> Reader<'_, 'a> {
        let Self { outline, unit, known, body, .. } = self;
        let first_local = outline.first_local();
        let scope = Scope { local: Some(&body.tables), ..outline.scope() };
        Reader {
            unit,
            known,
            outline,
            body,
            scope,
            only_pos,
            first_local,
            next_value: first_local,
            awaited: 0,
            depth: 0,
        }
    }
}

impl Reader<'_, '_> {
    /// Of the instruction being read.
    #[inline]
    fn pos(&self) -> Pos {
        self.unit.lowering.pos
    }

    #[cold]
    fn damaged(&self, what: &str) -> Error {
        stream::damaged(self.pos(), what)
    }

    /// Every recursion of the reader goes through here, which bounds it.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        check_nesting(self.depth + 1, self.pos())?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn visit_constants(&mut self, count: usize) -> Result<()> {
        self.known.constants_visited += count as u64;
        let what = "members of constants in one module";
        Error::check_limit(self.pos(), self.known.constants_visited, limits::INITIALIZED_BYTES, what)
    }
}
