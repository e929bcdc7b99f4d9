//! A loaded kernel and the functions that it calls, with every name resolved.

use smallvec::SmallVec;

use super::form::Form;

pub struct Program<'a> {
    pub text: &'a str,
    /// Before sm_70, a warp has one program counter, so its threads meet only at one and the same instruction.
    pub is_lockstep: bool,
    pub forms: Vec<Form>,
    /// The kernel is the first.
    pub functions: Vec<Function>,
}

#[derive(Default)]
pub struct Function {
    pub instructions: Vec<Instruction>,
    /// Every operand is a slot of the function's frame.
    pub slots: Vec<Slot>,
    /// For each slot, the bits that it has.
    pub masks: Vec<u64>,
    /// The size and alignment of each variable in local memory: results, then parameters, then the rest.
    pub variables: Vec<(u32, u32)>,
    pub calls: Vec<Call>,
    /// The targets of each `.branchtargets`.
    pub tables: Vec<Vec<u32>>,
}

/// What a slot holds at the start of a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Register,
    Constant(u64),
    Special(Special),
    /// The address of one of the function's variables, plus an offset.
    Variable(u32, u64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Special {
    ThreadId(usize),
    GroupId(usize),
    LaneId,
    WarpId,
    /// The lanes that are below the thread's, equal to it, and above it.
    LaneMask([bool; 3]),
}

#[derive(Clone, Default)]
pub struct Instruction {
    pub form: u32,
    /// The instruction runs unless this slot equals `skip_on`.
    pub guard: u32,
    pub skip_on: u8,
    pub results: SmallVec<[u32; 4]>,
    /// An access has its address first. Slot 0, which holds zero, fills the rest.
    pub sources: [u32; 5],
    /// An access's offset, a branch's target, or the number of a call or a table.
    pub detail: u64,
    /// Where it starts in the text.
    pub at: usize,
}

pub struct Call {
    pub callee: usize,
    /// The caller's variables that take the results and hold the arguments.
    pub results: Vec<usize>,
    pub arguments: Vec<usize>,
}
