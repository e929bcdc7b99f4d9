//! The readers for LLVM IR. `docs/llvm-ir.md` says what is read and what is refused.
//!
//! `text` and `bitcode` know only their syntax. What names, attributes and metadata mean is settled in the other
//! modules here, as methods of `Unit`.

pub mod bitcode;
mod callees;
mod dialect;
mod functions;
mod instructions;
mod intrinsics;
mod kernels;
mod layout;
mod metadata;
mod nvvm;
mod runtime;
mod text;
mod unit;
mod variables;
mod waves;

pub use text::read;
use unit::Unit;
