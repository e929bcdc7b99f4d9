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
mod limits;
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

use wavesmith_ir::{MAX_LOCAL_BYTES, Pos, VerifyError};

pub use limits::{INLINED_SIZE_LIMIT, LOOP_DEPTH_LIMIT, MODULE_SIZE_LIMIT};
use limits::{JOIN_LIMIT, LOOP_WEIGHT_LIMIT, VALUE_LIMIT};
pub use pipeline::Optimizer;
pub use snapshots::Snapshots;
pub use stopwatch::Stopwatch;
pub use unroll::{Decision, Gain, Remark};
pub use wavesmith_libm_device::Vendor;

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
    #[error("`{function}` has more than {LOOP_WEIGHT_LIMIT} instructions, each counted once for every loop around it")]
    TooNested { function: String },
    #[error("`{function}` grows to more than {VALUE_LIMIT} values while it is optimised")]
    TooManyValues { function: String },
    #[error("`{function}` has more than {JOIN_LIMIT} pairs of a branch or a value with a place where paths meet")]
    TooManyJoins { function: String },
    #[error("the public function `{function}` takes or gives a generic pointer, which is not supported")]
    GenericInterface { function: String },
    #[error("`{function}` needs {needed} bytes of private memory with its calls, but the limit is {MAX_LOCAL_BYTES}")]
    TooMuchMemory { function: String, needed: u64 },
    #[error("internal error: the optimiser's result is not valid: {0}")]
    Invalid(VerifyError),
}
