//! The text form, which `docs/ir.md` defines.

mod body;
mod error;
mod instruction;
mod items;
mod lexer;
mod literal;
pub(crate) mod names;
mod print;

pub use error::{Error, ErrorKind};
pub use print::{print, print_blocks, print_function};

use crate::{Module, Pos};

/// The newest version of the text form. Every earlier one is still read.
pub const VERSION: u32 = 1;
pub const MAX_SOURCE_BYTES: usize = 1 << 30;
/// In a module. They take no text, so a short one could stand for very many values.
const MAX_UNNAMED_RESULTS: usize = 1 << 24;

type Parsed<T = ()> = Result<T, Box<Error>>;

/// Reads a module, exactly as written. It may still be one that `verify` rejects.
pub fn parse(source: &str) -> Result<Module, Error> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(Error { pos: Pos(0), kind: ErrorKind::SourceTooLarge });
    }
    items::parse_module(source).map_err(|error| *error)
}
