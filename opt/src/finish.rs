//! Hands over a finished kernel, without the blocks and slots that nothing uses any more.

use wavesmith_ir::{Block, Function, Op, Slot, Value};

use crate::shape::Shape;

/// Numbers the reachable blocks in the order of `shape`, and drops the rest.
pub fn renumber_blocks(function: &mut Function, shape: &Shape) {
    let take = |&block: &Block| {
        let mut data = std::mem::take(&mut function.blocks[block]);
        data.terminator.edges_mut().iter_mut().for_each(|edge| edge.target = Block(shape.place(edge.target)));
        data
    };
    function.blocks = shape.order().iter().map(take).collect();
}

pub fn drop_unused_slots(function: &mut Function, is_used: impl Fn(Value) -> bool) {
    let slots = std::mem::take(&mut function.slots);
    if slots.is_empty() {
        return;
    }
    // The folder makes just one value for each slot.
    for (index, inst) in function.insts.iter_mut().enumerate() {
        if let Op::Slot(slot) = inst.op {
            inst.op = Op::Undef;
            if is_used(Value::new(index)) {
                inst.op = Op::Slot(Slot::new(function.slots.len()));
                function.slots.push(slots[slot]);
            }
        }
    }
}
