//! Each expansion against the IR's own evaluator.

mod floats;
mod harness;
mod integers;
mod nvidia;
