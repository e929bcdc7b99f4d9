//! Atomics that a target lacks, as loops round a compare-and-swap.

use wavesmith_ir::{Atomic, AtomicOp, Block, Builder, Emit, Function, Inst, IntCond, Op, Ordering, Space, Type, Value};

/// Only float operations, `Inc` and `Dec` may be missing.
pub(crate) fn expand_missing(function: &mut Function, has: impl Fn(AtomicOp, Type, Space) -> bool) {
    for block in function.block_ids() {
        // From the end, so that each split moves only what no earlier split has moved.
        for index in (0..function.blocks[block].insts.len()).rev() {
            let inst = function.insts[function.blocks[block].insts[index]];
            if let Op::Atomic(atomic) = inst.op
                && function.ty(inst.args[0]).space().is_some_and(|space| !has(atomic.op, inst.ty, space))
            {
                retry_until_swapped(function, block, index, atomic);
            }
        }
    }
}

fn update(builder: &mut Builder, op: AtomicOp, old: Value, operand: Value) -> Value {
    let zero = builder.constant(builder.ty(old), 0);
    match op {
        AtomicOp::Inc => {
            let (wraps, next) = (builder.icmp(IntCond::UGe, old, operand), builder.apply_int(Op::Add, old, 1));
            builder.select(wraps, zero, next)
        }
        // From zero, the subtraction wraps to more than any operand.
        AtomicOp::Dec => {
            let next = builder.apply_int(Op::Sub, old, 1);
            builder.apply(Op::UMin, &[next, operand])
        }
        AtomicOp::FMin => builder.apply(Op::FMin, &[old, operand]),
        AtomicOp::FMax => builder.apply(Op::FMax, &[old, operand]),
        _ => builder.apply(Op::FAdd, &[old, operand]),
    }
}

fn retry_until_swapped(function: &mut Function, block: Block, index: usize, atomic: Atomic) {
    let value = function.blocks[block].insts[index];
    let (Inst { ty, args: [pointer, operand, _], .. }, pos) = (function.insts[value], function.positions[value]);
    let (attempt, done) = (function.add_block(pos), function.add_block(pos));
    function.blocks[done].insts = function.blocks[block].insts.split_off(index);
    function.blocks[done].terminator = function.blocks[block].terminator;
    let expected = function.add_param(attempt, ty.as_int());

    let mut builder = Builder { function, block, pos };
    let load = Atomic { op: AtomicOp::Load, ordering: Ordering::Relaxed, ..atomic };
    let first = builder.emit(Inst::new(Op::Atomic(load), ty.as_int(), &[pointer]));
    builder.jump(attempt, &[first]);

    builder.block = attempt;
    let old = builder.convert(Op::Bitcast, ty, expected);
    let new = update(&mut builder, atomic.op, old, operand);
    let new = builder.convert(Op::Bitcast, ty.as_int(), new);
    let swap = Atomic { op: AtomicOp::CompareSwap, ..atomic };
    let found = builder.emit(Inst::new(Op::Atomic(swap), ty.as_int(), &[pointer, expected, new]));
    let missed = builder.icmp(IntCond::Ne, found, expected);
    builder.branch(missed, (attempt, &[found]), (done, &[]));
    function.insts[value] = Inst::new(Op::Bitcast, ty, &[found]);
}
