//! A file that is opened once, and from which functions are then linked into other modules.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use wavesmith_ir::{FuncId, GlobalId, Module, Type};

use super::outline::{Outline, SymbolKind};
use super::{Environment, Meaning, Session};
use crate::error::Result;
use crate::llvm::callees::Callee;
use crate::llvm::unit::{Job, Role, quote};

const ABI_VERSION: &str = "__oclc_ABI_version";

/// A module of bitcode whose functions have not been read.
pub struct Library {
    bytes: Vec<u8>,
    outline: Outline,
    /// The symbols that other modules can name, by the hashes of their names. After a clash, the next hash is tried.
    index: FxHashMap<u64, u32>,
}

impl std::fmt::Debug for Library {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Library").field("bytes", &self.bytes.len()).finish_non_exhaustive()
    }
}

impl Library {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let outline = Outline::read(&bytes)?;
        let mut index = FxHashMap::with_capacity_and_hasher(outline.symbols.len(), FxBuildHasher);
        for (id, symbol) in (0..).zip(&outline.symbols).filter(|(_, symbol)| !symbol.is_internal()) {
            if let Err(free) = find(&outline, &index, outline.name(symbol)) {
                index.insert(free, id);
            }
        }
        Ok(Self { bytes, outline, index })
    }

    /// Whether it has the body of a function with this name.
    pub fn defines(&self, name: &str) -> bool {
        self.definition(name).is_some()
    }

    /// The scalar types of the parameters and results of a function that it defines.
    pub fn signature(&self, name: &str) -> Option<(Vec<Type>, Vec<Type>)> {
        let (symbol, mut module) = (&self.outline.symbols[self.definition(name)? as usize], Module::default());
        let mut session = Session::new(&self.bytes, &self.outline, &mut module).ok()?;
        let mut reader = session.reader(None);
        let ty = reader.function_type(symbol.ty).ok()?;
        let mut scalars = |types: &[u64]| {
            let parts = |&ty| reader.result_type(ty).ok().map(|ty| reader.unit.lowering.types.part_types(ty));
            types.iter().map(parts).collect::<Option<Vec<_>>>().map(|parts| parts.into_iter().flatten().collect())
        };
        scalars(ty.parameters).zip(scalars(&[ty.result]))
    }

    /// Gives a body to each declaration of `module` that the library defines, and adds all that those reach. What the
    /// library only declares becomes a declaration. Functions and variables that the module already has are shared.
    ///
    /// Gives whether anything was added. All new code, and any error, has the place of a declaration that led to it.
    /// After an error, the module is good for nothing.
    pub fn link(&self, module: &mut Module, environment: &Environment) -> Result<bool> {
        if !module.functions.iter().any(|function| function.is_declaration() && self.defines(&function.name)) {
            return Ok(false);
        }
        let mut session = Session::new(&self.bytes, &self.outline, module)?;
        session.unit.environment = Some(*environment);
        // Such a library reads the hidden arguments in whichever layout it is told.
        if self.symbol(ABI_VERSION).is_some() {
            session.unit.flags.code_object_version = (environment.constant)(ABI_VERSION);
        }
        self.share_symbols(&mut session);
        while let Some(job) = session.unit.queue.pop_front() {
            let pos = session.unit.module.functions[job.id].pos;
            let name = || quote(self.outline.name(&self.outline.symbols[job.definition as usize]));
            session.function(job, Some(pos)).map_err(|error| error.in_library(pos, name()))?;
        }
        session.unit.finish()?;
        Ok(true)
    }

    fn share_symbols(&self, Session { unit, known, .. }: &mut Session) {
        for (index, function) in unit.module.functions.iter().enumerate().filter(|entry| entry.1.kernel.is_none()) {
            let (id, definition) = (FuncId::new(index), self.definition(&function.name));
            if let Some(definition) = definition.filter(|_| function.is_declaration()) {
                unit.queue.push_back(Job { id, definition, role: Role::Callee });
            }
            if let Some(symbol) = definition.or_else(|| self.symbol(&function.name)) {
                known.symbols[symbol as usize] = Meaning::Function(Callee::Function(id));
            }
        }
        for (index, global) in unit.module.globals.iter().enumerate() {
            if let Some(symbol) = self.symbol(&global.name)
                && let SymbolKind::Variable { space, .. } = self.outline.symbols[symbol as usize].kind
                && let Some(declared) = unit.dialect.space(space).filter(|&declared| declared == global.space)
            {
                known.symbols[symbol as usize] = Meaning::Variable(GlobalId::new(index), declared);
            }
        }
    }

    fn symbol(&self, name: &str) -> Option<u32> {
        find(&self.outline, &self.index, name.as_bytes()).ok()
    }

    /// The function with a body that this name, or an alias of this name, stands for.
    fn definition(&self, name: &str) -> Option<u32> {
        let id = self.outline.scope().uncast(self.symbol(name)?.into());
        self.outline.symbol(id)?.body().map(|_| id as u32)
    }
}

/// The symbol with this name, or else the key that it would have.
fn find(outline: &Outline, index: &FxHashMap<u64, u32>, name: &[u8]) -> std::result::Result<u32, u64> {
    let mut key = FxBuildHasher.hash_one(name);
    while let Some(&id) = index.get(&key) {
        if outline.name(&outline.symbols[id as usize]) == name {
            return Ok(id);
        }
        key = key.wrapping_add(1);
    }
    Err(key)
}
