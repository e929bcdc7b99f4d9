//! What the unroller decided for a loop, and why.

use std::fmt::{self, Display, Formatter};

use wavesmith_ir::Pos;

use super::TRIP_LIMIT;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    /// Of the loop's header.
    pub pos: Pos,
    pub decision: Decision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    /// `size` estimates the machine instructions of all iterations together.
    Unrolled {
        iterations: u32,
        size: u64,
        gain: Gain,
    },
    OverBudget {
        iterations: u32,
        size: u64,
        gain: Gain,
    },
    /// The kernel has used up its allowance of growth.
    KernelTooLarge {
        iterations: u32,
    },
    TooManyIterations,
    RunTimeCount,
    /// By `UnrollHint::Never`.
    Forbidden,
}

/// The best reason to unroll a loop. It sets the budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gain {
    LoopOverhead,
    SharedOffsets,
    PrivateArray,
    Requested,
}

impl Gain {
    /// The greatest size that a loop may have when unrolled.
    pub const fn budget(self) -> u64 {
        match self {
            Self::LoopOverhead => 300,
            Self::SharedOffsets => 1000,
            Self::PrivateArray => 3000,
            Self::Requested => 16_000,
        }
    }
}

impl Display for Gain {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let purpose = match self {
            Self::LoopOverhead => "saving the loop's overhead",
            Self::SharedOffsets => "fixing offsets into shared memory",
            Self::PrivateArray => "moving a private array into registers",
            Self::Requested => "a loop with an unroll hint",
        };
        write!(formatter, "the budget of {} for {purpose}", self.budget())
    }
}

impl Display for Remark {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let count = |iterations: u32| format!("{iterations} iteration{}", if iterations == 1 { "" } else { "s" });
        match self.decision {
            Decision::Unrolled { iterations, size, gain } => {
                write!(formatter, "loop unrolled: {}, of size {size} in all, within {gain}", count(iterations))
            }
            Decision::OverBudget { iterations, size, gain } => {
                write!(formatter, "loop not unrolled: {}, of size {size} in all, over {gain}", count(iterations))
            }
            Decision::KernelTooLarge { iterations } => {
                write!(formatter, "loop not unrolled: {}, but the kernel may grow no further", count(iterations))
            }
            Decision::TooManyIterations => write!(formatter, "loop not unrolled: more than {TRIP_LIMIT} iterations"),
            Decision::RunTimeCount => {
                write!(formatter, "loop not unrolled: its trip count is not known at compile time")
            }
            Decision::Forbidden => write!(formatter, "loop not unrolled: a hint forbids it"),
        }
    }
}
