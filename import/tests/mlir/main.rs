//! The reader for MLIR text.

mod syntax;
