//! How a kernel's values are used.

use wavesmith_ir::{Block, Function, Op, Space, Type, Value};

use crate::{Error, ErrorKind};

/// Counts the uses of each value in these blocks.
pub(crate) fn count(function: &Function, blocks: &[Block], counts: &mut Vec<u32>) {
    counts.clear();
    counts.resize(function.insts.len(), 0);
    for &block in blocks {
        let args = function.blocks[block].insts.iter().flat_map(|&inst| function.args(inst)).copied();
        args.chain(function.terminator_args(block)).for_each(|arg| counts[arg] += 1);
    }
}

/// A pointer without the constants that were added to it last, and their sum.
pub(crate) fn split_constant(function: &Function, mut pointer: Value) -> (Value, i64) {
    let mut sum = 0_i64;
    // The optimiser leaves no chains, and without it they need not be followed far.
    for _ in 0..4 {
        let inst = &function.insts[pointer];
        let Some(offset) = (inst.op == Op::PtrAdd).then(|| function.signed_constant(inst.args[1])).flatten() else {
            break;
        };
        (pointer, sum) = (inst.args[0], sum.wrapping_add(offset));
    }
    (pointer, sum)
}

/// For a kernel with a dynamic variable. The runtime would put such a parameter's bytes in the same place.
pub(crate) fn check_no_shared_parameter(kernel: &Function) -> Result<(), Error> {
    let has_one = kernel.param_types().any(|ty| ty == Type::Ptr(Space::Shared));
    if has_one { Err(Error { pos: kernel.pos, kind: ErrorKind::TwoDynamicSizes }) } else { Ok(()) }
}
