//! Keeps the blocks of a structured loop within that loop, where it matters which lanes run them together.
//!
//! In the IR, a block that ends in a break runs after the loop, with the lanes of all iterations. In a structured source
//! it runs in its own iteration. An edge back to the header does that. It is taken when no lane is active, which the
//! optimiser doesn't know to be never.

use wavesmith_ir::analysis::{Cfg, Dominators, Loops};
use wavesmith_ir::{Block, Builder, Emit, Function, IntCond, Op, Terminator, Type, Value};

/// `constructs` has the header and the merge block of each loop.
pub fn keep_in_loops(function: &mut Function, constructs: &[(Block, Block)], uses_lanes: impl Fn(Op) -> bool) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let mut merges = vec![Block::NONE; function.blocks.len()];
    // A construct that never repeats is no loop.
    for &(header, merge) in constructs.iter().filter(|(header, _)| loops.headed_by(*header).is_some()) {
        merges[header] = merge;
    }

    // The header of the innermost construct around each block, not counting the one that it heads.
    let mut around = vec![Block::NONE; function.blocks.len()];
    for &block in cfg.order() {
        let Some(above) = dominators.parent(block) else { continue };
        let header = if merges[above] == Block::NONE { around[above] } else { above };
        around[block] = if header != Block::NONE && merges[header] == block { around[header] } else { header };
    }
    let mut must_stay = vec![false; function.blocks.len()];
    for &block in cfg.order().iter().rev() {
        let header = around[block];
        let insts = &function.blocks[block].insts;
        if header != Block::NONE && (must_stay[block] || insts.iter().any(|&inst| uses_lanes(function.op(inst)))) {
            must_stay[header] = true;
            if loops.headed_by(header).is_some_and(|id| !loops.contains(id, block)) {
                add_back_edge(function, block, header);
            }
        }
    }
}

fn add_back_edge(function: &mut Function, block: Block, header: Block) {
    let pos = function.blocks[block].end_pos;
    let rest = function.add_block(pos);
    function.blocks[rest].terminator = std::mem::replace(&mut function.blocks[block].terminator, Terminator::Trap);
    let unchanged: Vec<Value> = function.blocks[header].params.to_vec();
    let mut builder = Builder { function, block, pos };
    let (yes, none) = (builder.constant(Type::I1, 1), builder.constant(Type::I64, 0));
    let active = builder.convert(Op::Ballot, Type::I64, yes);
    let never = builder.icmp(IntCond::Eq, active, none);
    builder.branch(never, (header, &unchanged), (rest, &[]));
}
