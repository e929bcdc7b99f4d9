//! Readers that turn other compilers' formats into the IR of wavesmith.
//!
//! A reader knows only its format's syntax. It hands each instruction to `lower`, which lays out types, splits vectors
//! and aggregates into scalars, and expands intrinsics.

mod error;
pub mod limits;
pub mod llvm;
mod lower;
mod waves;

pub use error::{Error, ErrorKind};
