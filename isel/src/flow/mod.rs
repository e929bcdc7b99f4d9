//! From the control flow that lanes follow to the one that the wave follows.
//!
//! The wave visits blocks in one fixed order. Lanes that branch to a later block wait for it in a mask, and the
//! wave always goes on to the first block that lanes may be waiting for. That handles any reducible graph
//! without restructuring it, and leaves uniform branches as plain jumps.

mod layout;
mod plan;
mod uniformity;

pub(crate) use layout::{END, Layout};
pub(crate) use plan::Plan;
pub(crate) use uniformity::Uniformity;

/// For each block of an optimised kernel, whether the lanes of a wave may leave it by different edges.
pub fn divergent_branches(kernel: &wavesmith_ir::Function) -> Vec<bool> {
    let (mut kernel, mut layout, mut uniformity) = (kernel.clone(), Layout::default(), Uniformity::default());
    layout.compute(&kernel);
    uniformity.compute(&mut kernel, &layout);
    kernel.block_ids().map(|block| uniformity.branch_diverges(block)).collect()
}
