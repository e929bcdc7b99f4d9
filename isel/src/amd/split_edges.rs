//! Gives the edges that carry many values a block of their own.
//!
//! A branch sets the parameters of both its targets before it goes either way. Where those are many, the copies for
//! the way not taken waste time, and registers too while the old values live on.

use wavesmith_ir::{Edge, Function, Terminator};

use crate::flow::Layout;

const MANY_ARGUMENTS: u32 = 8;

/// Tells whether it changed anything.
pub(crate) fn split_crowded_edges(function: &mut Function, layout: &Layout) -> bool {
    let block_count = function.blocks.len();
    for &block in layout.order() {
        let Terminator::Branch(condition, mut edges) = function.blocks[block].terminator else { continue };
        for edge in &mut edges {
            if edge.args.len >= MANY_ARGUMENTS && layout.place(edge.target) > layout.place(block) {
                let middle = function.add_block(function.blocks[block].end_pos);
                function.blocks[middle].terminator = Terminator::Jump(std::mem::replace(edge, Edge::to(middle)));
            }
        }
        function.blocks[block].terminator = Terminator::Branch(condition, edges);
    }
    function.blocks.len() > block_count
}
