//! From the control flow that lanes follow to the one that the wave follows.
//!
//! The wave visits blocks in one fixed order. Lanes that branch to a later block wait for it in a mask, and the
//! wave always goes on to the first block that lanes may be waiting for. That handles any reducible graph
//! without restructuring it, and leaves uniform branches as plain jumps.

mod edges;
mod layout;
mod plan;
mod skips;
mod uniformity;

pub(crate) use edges::Steering;
pub(crate) use layout::Layout;
pub(crate) use plan::Plan;
pub(crate) use skips::remove_short_skips;
pub(crate) use uniformity::Uniformity;
