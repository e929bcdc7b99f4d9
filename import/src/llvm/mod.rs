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
mod outline;
mod scanner;
mod terminators;
mod types;

use wavesmith_ir::{Module, Pos};

use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::lower::{Lowering, TypeId, types::check_nesting};
use scanner::Scanner;

/// Reads a module's kernels, and the functions and variables that they reach. The result is not yet verified.
pub fn read(text: &str) -> Result<Module> {
    Error::check_limit(Pos(0), text.len() as u64, limits::INPUT_BYTES, "bytes of input")?;
    let mut scanner = Scanner::new(text);
    let outline = outline::Outline::read(&mut scanner)?;
    if outline.kernels.is_empty() {
        return Err(Error::new(Pos(0), ErrorKind::NoKernel));
    }
    let queue = outline.kernels.iter().map(|&definition| functions::Queued { definition, first_call: None }).collect();
    let mut reader = Reader {
        scanner,
        outline,
        lowering: Lowering::default(),
        locals: locals::Locals::default(),
        module: Module::default(),
        queue,
        signatures: Vec::new(),
        depth: 0,
        initialized_bytes: 0,
        has_narrow_waves: false,
    };
    while let Some(&next) = reader.queue.get(reader.module.functions.len()) {
        let function = reader.function(next)?;
        reader.module.functions.push(function);
    }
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
