//! The reader for LLVM IR text. `docs/llvm-ir.md` says what is read and what is refused.
//!
//! A first pass only notes where each definition starts. Kernels are then read, and with them whatever they name.

mod attributes;
mod calls;
mod constants;
mod functions;
mod globals;
mod instructions;
mod intrinsics;
mod locals;
mod memory;
mod metadata;
mod nvvm;
mod outline;
mod scanner;
mod terminators;
mod types;

use rustc_hash::FxHashMap;
use wavesmith_ir::{FuncId, GlobalId, Module, Pos};

use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::lower::{Lowering, TypeId, types::check_nesting};
use scanner::Scanner;

/// Reads a module's kernels, and the functions and variables that they reach. The result is not yet verified.
pub fn read(text: &str) -> Result<Module> {
    Error::check_limit(Pos(0), text.len() as u64, limits::INPUT_BYTES, "bytes of input")?;
    let mut scanner = Scanner::new(text);
    let outline = outline::Outline::read(&mut scanner)?;
    let mut reader = Reader {
        scanner,
        outline,
        lowering: Lowering::default(),
        locals: locals::Locals::default(),
        module: Module::default(),
        queue: Vec::new(),
        signatures: Vec::new(),
        depth: 0,
        initialized_bytes: 0,
        has_narrow_waves: false,
        annotated_bounds: FxHashMap::default(),
        architecture: nvvm::LEAST_ARCHITECTURE,
        reflected_flush: None,
        barrier_counter: None,
    };
    reader.lowering.types.aligns_wide_integers = reader.outline.is_nvptx;
    reader.annotations()?;
    let queued = |&definition| functions::Queued { definition, first_call: None };
    reader.queue.extend(reader.outline.kernels.iter().map(queued));
    if reader.queue.is_empty() {
        return Err(Error::new(Pos(0), ErrorKind::NoKernel));
    }
    let mut assuming = Vec::new();
    while let Some(&next) = reader.queue.get(reader.module.functions.len()) {
        let function = reader.function(next)?;
        if std::mem::take(&mut reader.lowering.assumes_wave_size) {
            assuming.push(FuncId::new(reader.module.functions.len()));
        }
        reader.module.functions.push(function);
    }
    let lanes = if reader.outline.is_nvptx || reader.has_narrow_waves { 32 } else { 64 };
    crate::waves::require_size(&mut reader.module, assuming, lanes);
    Ok(reader.module)
}

struct Reader<'a> {
    scanner: Scanner<'a>,
    outline: outline::Outline<'a>,
    lowering: Lowering,
    locals: locals::Locals<'a>,
    module: Module,
    /// The functions reached so far, by `FuncId`.
    queue: Vec<functions::Queued>,
    /// The result and argument types of each function's first call.
    signatures: Vec<TypeId>,
    /// Of the types and constants being read.
    depth: u64,
    initialized_bytes: u64,
    /// Whether a kernel was compiled for waves of 32 lanes.
    has_narrow_waves: bool,
    annotated_bounds: FxHashMap<&'a [u8], nvvm::LaunchBounds>,
    /// The answers to `__CUDA_ARCH` and, once it has been asked, to `__CUDA_FTZ`.
    architecture: u64,
    reflected_flush: Option<u64>,
    /// The shared variable that barriers count in.
    barrier_counter: Option<GlobalId>,
}

impl Reader<'_> {
    /// Every recursion of the reader goes through here, which bounds it.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        check_nesting(self.depth, self.scanner.pos())?;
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
