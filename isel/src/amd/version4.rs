//! What code object version 4 lacks.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::launch::{
    DIMENSIONS, GROUP_COUNTS, GROUP_SIZES, KNOWN_HIDDEN_BYTES, PACKET_GRID_SIZES, PACKET_GROUP_SIZES, PACKET_SETUP,
    REMAINDERS,
};
use wavesmith_ir::{Access, Block, Builder, Emit, Flags, Function, Inst, Op, Query, Type, Value};
use wavesmith_libm_device::Vendor;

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
        let size = packet_field(&mut builder, packet, Type::I16, PACKET_GROUP_SIZES + 2 * axis);
        let grid = packet_field(&mut builder, packet, Type::I32, PACKET_GRID_SIZES + 4 * axis);
        let division = Inst::new(Op::UDiv, Type::I32, &[grid, size]).with_flags(Flags::OPEN);
        let count = Vendor::Amd.expand(&mut builder, &division, |_| Bits::unknown(Type::I32));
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

fn packet_field(builder: &mut Builder, packet: Value, ty: Type, offset: u32) -> Value {
    let field =
        builder.load(ty, packet, Access { offset: offset as i32, ..Access::single(ty.bytes() as u16) }, Flags::empty());
    if ty == Type::I32 { field } else { builder.convert(Op::ZExt, Type::I32, field) }
}
