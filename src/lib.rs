//! A fast GPU compiler.
