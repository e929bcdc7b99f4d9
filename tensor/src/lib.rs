//! Programs on whole arrays, as XLA defines them, into kernels and a plan for launching those.
//!
//! `lower` checks a [`Program`] and rewrites it as a `graph` of a few primitives. `fusion` decides which values reach
//! memory, and which kernel computes each. `emit` writes the kernels. `docs/tensors.md` is the manual.

mod emit;
mod error;
mod function;
mod fusion;
mod graph;
pub mod limits;
mod lower;
pub mod plan;
pub mod program;
mod scalar;
mod shape;

use wavesmith_ir::Module;

pub use error::{Error, ErrorKind};
pub use function::{Comparison, Function};
pub use plan::Plan;
pub use program::Program;
pub use shape::{Dims, Element, Shape};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// `minimum` and `maximum` of floats may ignore an operand that is NaN.
    pub fast_min_max: bool,
}

/// The kernels suit every target, and waves of 32 lanes as well as 64.
pub fn compile(program: &Program, options: Options) -> Result<(Module, Plan), Error> {
    let graph = lower::lower(program, options)?;
    let fusion = fusion::fuse(&graph)?;
    Ok(emit::emit(&graph, &fusion))
}
