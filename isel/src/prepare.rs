//! Rewrites, in the IR, what the target lacks but other operations can make up for.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{
    Access, Atomic, AtomicOp, Block, Builder, Emit, Flags, Function, Inst, IntCond, Op, Ordering, Query, Space, Type,
    Value,
};

use crate::abi::{DIMENSIONS, GROUP_COUNTS, GROUP_SIZES, KNOWN_HIDDEN_BYTES, REMAINDERS};

// Offsets in the dispatch packet.
const PACKET_SETUP: i32 = 2;
const PACKET_GROUP_SIZES: i32 = 4;
const PACKET_GRID_SIZES: i32 = 12;

/// Turns the float atomics that have no instruction into loops round a compare-and-swap.
pub(crate) fn expand_float_atomics(function: &mut Function) {
    for block in function.block_ids() {
        // From the end, so that each split moves only what no earlier split has moved.
        for index in (0..function.blocks[block].insts.len()).rev() {
            let inst = function.insts[function.blocks[block].insts[index]];
            let Op::Atomic(atomic) = inst.op else { continue };
            let op = match atomic.op {
                AtomicOp::FAdd if inst.ty == Type::F32 && function.ty(inst.args[0]) == Type::Ptr(Space::Shared) => {
                    continue;
                }
                AtomicOp::FAdd => Op::FAdd,
                AtomicOp::FMin => Op::FMin,
                AtomicOp::FMax => Op::FMax,
                _ => continue,
            };
            retry_until_swapped(function, block, index, atomic, op);
        }
    }
}

fn retry_until_swapped(function: &mut Function, block: Block, index: usize, atomic: Atomic, op: Op) {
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
    let new = builder.apply(op, &[old, operand]);
    let new = builder.convert(Op::Bitcast, ty.as_int(), new);
    let swap = Atomic { op: AtomicOp::CompareSwap, ..atomic };
    let found = builder.emit(Inst::new(Op::Atomic(swap), ty.as_int(), &[pointer, expected, new]));
    let missed = builder.icmp(IntCond::Ne, found, expected);
    builder.branch(missed, (attempt, &[found]), (done, &[]));
    function.insts[value] = Inst::new(Op::Bitcast, ty, &[found]);
}

/// Computes, from the dispatch packet, the words of the hidden arguments that code object version 4 lacks.
/// Those that the kernel doesn't read go later, as dead code.
pub(crate) fn compute_hidden_words(function: &mut Function) -> Vec<Value> {
    let reads_hidden =
        |inst: &Inst| matches!(inst.op, Op::Query(Query::HiddenArguments | Query::GroupSize(_) | Query::GroupCount(_)));
    if !function.insts.iter().any(reads_hidden) {
        return Vec::new();
    }
    let body = std::mem::take(&mut function.blocks[Block::ENTRY].insts);
    let mut builder = Builder::new(function, Block::ENTRY);
    let packet = builder.query(Query::DispatchPacket);
    let mut words = vec![builder.int(Type::I32, 0); KNOWN_HIDDEN_BYTES as usize / 4];
    let mut set = |builder: &mut Builder, offset: u32, field: Value| {
        let (word, field) = (offset as usize / 4, builder.apply_int(Op::Shl, field, i64::from(8 * (offset % 4))));
        words[word] = builder.apply(Op::Or, &[words[word], field]);
    };
    for axis in 0..3 {
        let size = packet_field(&mut builder, packet, Type::I16, PACKET_GROUP_SIZES + 2 * axis as i32);
        let grid = packet_field(&mut builder, packet, Type::I32, PACKET_GRID_SIZES + 4 * axis as i32);
        let division = Inst::new(Op::UDiv, Type::I32, &[grid, size]).with_flags(Flags::OPEN);
        let count = wavesmith_libm_device::expand(&mut builder, &division, |_| Bits::unknown(Type::I32));
        let count = count.unwrap_or_else(|| builder.emit(division));
        let covered = builder.apply(Op::Mul, &[count, size]);
        let remainder = builder.apply(Op::Sub, &[grid, covered]);
        set(&mut builder, GROUP_COUNTS + 4 * axis, count);
        set(&mut builder, GROUP_SIZES + 2 * axis, size);
        set(&mut builder, REMAINDERS + 2 * axis, remainder);
    }
    let setup = packet_field(&mut builder, packet, Type::I16, PACKET_SETUP);
    let dimensions = builder.apply_int(Op::And, setup, 3);
    set(&mut builder, DIMENSIONS, dimensions);
    function.blocks[Block::ENTRY].insts.extend(body);
    words
}

fn packet_field(builder: &mut Builder, packet: Value, ty: Type, offset: i32) -> Value {
    let field = builder.load(ty, packet, Access { offset, ..Access::single(ty.bytes() as u16) }, Flags::empty());
    if ty == Type::I32 { field } else { builder.convert(Op::ZExt, Type::I32, field) }
}
