//! Turns a loop that tests at the top into a test and a loop that tests at the bottom.

use wavesmith_ir::{Block, BlockData, Function};

use crate::cost;
use crate::repair::{Repair, retarget};
use crate::shape::Shape;

/// The greatest cost of a header that is duplicated. Invariant parts count: they are hoisted only later.
const HEADER_LIMIT: u32 = 24;

/// Leaves twins for `repair` to finish.
pub fn rotate_loops(function: &mut Function, shape: &Shape, repair: &mut Repair) {
    for id in shape.loop_ids() {
        let header = shape.header(id);
        let exits =
            |block: Block| function.blocks[block].terminator.successors().any(|target| !shape.contains(id, target));
        let mut insts = function.blocks[header].insts.iter().map(|&value| &function.insts[value]);
        let is_small = insts.clone().map(|inst| cost::of(function, inst)).sum::<u32>() <= HEADER_LIMIT;
        if exits(header) && !exits(shape.latch(id)) && is_small && !insts.any(|inst| inst.op.is_convergent()) {
            let guard = repair.duplicate(function, header);
            retarget(function, shape.preheader(id), header, guard);
            let (new_header, BlockData { hint, pos, .. }) = (shape.body(id)[1], &function.blocks[header]);
            (function.blocks[new_header].hint, function.blocks[new_header].pos) = (*hint, *pos);
        }
    }
}
