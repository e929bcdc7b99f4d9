//! Readers that turn other compilers' formats into the IR of wavesmith.
//!
//! A reader knows only its format's syntax. It hands each instruction to `lower`, which lays out types, splits vectors
//! and aggregates into scalars, and expands intrinsics.

mod cursor;
mod elements;
mod error;
pub mod hlo;
pub mod limits;
pub mod literal;
pub mod llvm;
mod lower;
pub mod mlir;
pub mod spirv;
mod waves;
mod xla;

pub use error::{Error, ErrorKind};
