//! The target-neutral optimiser of wavesmith. `docs/optimiser.md` describes its passes.

mod alias;
mod branches;
mod calls;
mod contract;
mod copy;
mod cost;
mod finish;
mod fold;
mod generic;
mod hoist;
mod indexed;
mod irreducible;
mod lists;
mod merge;
mod pipeline;
mod promote;
mod repair;
mod rotate;
mod shape;
mod sink;
mod snapshots;
mod ssa;
mod stopwatch;
mod strength;
mod thread;
mod unroll;
mod usage;

use wavesmith_ir::{Pos, VerifyError};

pub use pipeline::Optimizer;
pub use snapshots::Snapshots;
pub use stopwatch::Stopwatch;
pub use unroll::{Decision, Gain, Remark};
pub use wavesmith_libm_device::Vendor;

/// The most instructions, parameters and blocks that a kernel may have with every call inlined.
pub const INLINED_SIZE_LIMIT: u64 = 2_000_000;
/// The same for all of a module's kernels together.
pub const MODULE_SIZE_LIMIT: u64 = 20_000_000;
/// The deepest nest of loops. Some passes take time in proportion to the depth.
pub const LOOP_DEPTH_LIMIT: u32 = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OptLevel {
    /// Only what the back end needs: inlining, math expansion and regular control flow.
    O0,
    #[default]
    O2,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub level: OptLevel,
    /// Whose operations math expands into.
    pub vendor: Vendor,
    /// Report what is decided for each loop.
    pub remarks: bool,
    /// Verify the result.
    pub check: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    pub pos: Pos,
    pub kind: ErrorKind,
}

#[derive(Debug, thiserror::Error)]
pub enum ErrorKind {
    #[error("kernel `{kernel}` has more than {INLINED_SIZE_LIMIT} instructions once its calls are inlined")]
    TooLarge { kernel: String },
    #[error("the kernels have more than {MODULE_SIZE_LIMIT} instructions in all once their calls are inlined")]
    ModuleTooLarge,
    #[error("`{function}` has more than {LOOP_DEPTH_LIMIT} levels of loops within loops")]
    TooDeep { function: String },
    #[error("the public function `{function}` takes or gives a generic pointer, which is not supported")]
    GenericInterface { function: String },
    #[error("internal error: the optimiser's result is not valid: {0}")]
    Invalid(VerifyError),
}
