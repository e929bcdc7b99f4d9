//! The limits that refuse a kernel, before the passes whose cost grows faster than its size run out of time or memory.

use wavesmith_ir::{Function, MAX_LOCAL_BYTES};

use crate::shape::Shape;
use crate::{Error, ErrorKind};

/// The most instructions, parameters and blocks that a kernel may have with every call inlined.
pub const INLINED_SIZE_LIMIT: u64 = 2_000_000;
/// The same for all of a module's kernels together.
pub const MODULE_SIZE_LIMIT: u64 = 20_000_000;
/// The deepest nest of loops. Some passes take time in proportion to the depth.
pub const LOOP_DEPTH_LIMIT: u32 = 4096;
/// The sum of the depths of all instructions, parameters and blocks.
pub const LOOP_WEIGHT_LIMIT: u64 = 100_000_000;
/// The most values in one copy of a kernel, dead ones included.
pub const VALUE_LIMIT: usize = 8_000_000;
/// The most arguments on edges, and the most steps that finding their places may take in one pass.
pub const JOIN_LIMIT: usize = 30_000_000;

/// The limit that the function at hand has passed.
#[derive(Clone, Copy)]
pub enum Excess {
    Depth,
    Weight,
    Values,
    Joins,
    PrivateBytes(u64),
}

impl Excess {
    pub fn of(self, function: &Function) -> Error {
        let (pos, function) = (function.pos, function.name.clone());
        let kind = match self {
            Self::Depth => ErrorKind::TooDeep { function },
            Self::Weight => ErrorKind::TooNested { function },
            Self::Values => ErrorKind::TooManyValues { function },
            Self::Joins => ErrorKind::TooManyJoins { function },
            Self::PrivateBytes(needed) => ErrorKind::TooMuchMemory { function, needed },
        };
        Error { pos, kind }
    }
}

/// What has been spent of `JOIN_LIMIT`.
#[derive(Clone, Copy, Default)]
pub struct JoinBudget(usize);

impl JoinBudget {
    #[inline]
    pub fn spend(&mut self, amount: usize) -> Result<(), Excess> {
        self.0 += amount;
        if self.0 > JOIN_LIMIT { Err(Excess::Joins) } else { Ok(()) }
    }
}

#[inline]
pub fn check_size(function: &Function) -> Result<(), Excess> {
    if function.insts.len() > VALUE_LIMIT {
        return Err(Excess::Values);
    }
    // The pool also holds the operands of stores.
    if function.pool.len() > JOIN_LIMIT + 2 * VALUE_LIMIT { Err(Excess::Joins) } else { Ok(()) }
}

/// Inlining adds up the slots of functions that each kept to the limit. Those that became values don't count.
pub fn check_private_memory(function: &Function) -> Result<(), Excess> {
    let needed = function.private_bytes();
    if needed > MAX_LOCAL_BYTES.into() { Err(Excess::PrivateBytes(needed)) } else { Ok(()) }
}

pub fn check_loops(function: &Function, shape: &Shape) -> Result<(), Excess> {
    let mut weight = 0;
    for id in shape.loop_ids() {
        let blocks = shape.own_blocks(id).map(|block| &function.blocks[block]);
        let depth = shape.loops.all()[id].depth;
        weight += u64::from(depth) * blocks.map(|data| 1 + data.params.len() + data.insts.len()).sum::<usize>() as u64;
        check_nest(depth, weight)?;
    }
    Ok(())
}

pub fn check_nest(depth: u32, weight: u64) -> Result<(), Excess> {
    if depth > LOOP_DEPTH_LIMIT {
        return Err(Excess::Depth);
    }
    if weight > LOOP_WEIGHT_LIMIT { Err(Excess::Weight) } else { Ok(()) }
}
