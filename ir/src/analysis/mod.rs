//! Facts about a function. Each table keeps its memory, so it can be computed again cheaply.

mod bits;
mod cfg;
mod dominators;
mod loops;
mod tree;

pub use bits::{Bits, KnownBits};
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use loops::{Loop, LoopId, Loops};
pub use tree::Tree;
