//! Each expansion against the IR's own evaluator.

mod directed;
mod floats;
mod harness;
mod integers;
mod nvidia;
mod sine;
