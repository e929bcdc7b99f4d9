//! Shuffles in the 64-lane waves of gfx10 and gfx11, where `ds_bpermute_b32` reaches only a lane's own half.

use wavesmith_ir::{Block, Builder, Emit, Function, Inst, IntCond, Op, Query, Type};

/// Follows each shuffle with a loop that serves the lanes whose source is in the other half, one source at a time.
pub(crate) fn reach_across_halves(function: &mut Function) {
    for block in function.block_ids() {
        for index in (0..function.blocks[block].insts.len()).rev() {
            let inst = function.insts[function.blocks[block].insts[index]];
            if inst.op == Op::Shuffle && function.constant(inst.args[1]).is_none() {
                add_loop(function, block, index);
            }
        }
    }
}

fn add_loop(function: &mut Function, block: Block, index: usize) {
    let value = function.blocks[block].insts[index];
    let (shuffle @ Inst { ty, args: [shuffled, lane, _], .. }, pos) =
        (function.insts[value], function.positions[value]);
    let (round, done) = (function.add_block(pos), function.add_block(pos));
    function.blocks[done].insts = function.blocks[block].insts.split_off(index);
    function.blocks[done].terminator = function.blocks[block].terminator;
    let (result, unserved) = (function.add_param(round, ty), function.add_param(round, Type::I64));

    let mut builder = Builder { function, block, pos };
    let near = builder.emit(shuffle);
    let own = builder.query(Query::LaneId);
    let difference = builder.apply(Op::Xor, &[own, lane]);
    let (half, zero) = (builder.apply_int(Op::And, difference, 32), builder.int(Type::I32, 0));
    let is_far = builder.icmp(IntCond::Ne, half, zero);
    let far_lanes = builder.emit(Inst::new(Op::Ballot, Type::I64, &[is_far]));
    builder.jump(round, &[near, far_lanes]);

    // A shuffle from one lane for all is `v_readlane_b32`. With no lane to serve, one round does no harm.
    builder.block = round;
    let first = builder.apply(Op::Ctz, &[unserved]);
    let first = builder.convert(Op::Trunc, Type::I32, first);
    // All lanes agree on it, but uniformity may not see that of a loop's parameter.
    let first = builder.apply(Op::FirstLane, &[first]);
    let source = builder.emit(Inst::new(Op::Shuffle, Type::I32, &[lane, first]));
    let far = builder.emit(Inst::new(Op::Shuffle, ty, &[shuffled, source]));
    let is_served = builder.icmp(IntCond::Eq, source, lane);
    let result = builder.select(is_served, far, result);
    let served = builder.emit(Inst::new(Op::Ballot, Type::I64, &[is_served]));
    let others = builder.apply_int(Op::Xor, served, -1);
    let (unserved, none) = (builder.apply(Op::And, &[unserved, others]), builder.int(Type::I64, 0));
    let goes_on = builder.icmp(IntCond::Ne, unserved, none);
    builder.branch(goes_on, (round, &[result, unserved]), (done, &[]));
    function.insts[value] = Inst::new(Op::Copy, ty, &[result]);
}
