//! What the verifier can find.

use super::{MAX_ALIGN, MAX_GLOBAL_BYTES, MAX_LOCAL_BYTES};
use crate::signature::Class;
use crate::{Access, Kernel, Pos, Space, Type};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in `{item}`: {kind}")]
pub struct VerifyError {
    pub pos: Pos,
    /// The name of the function or global.
    pub item: String,
    pub kind: VerifyErrorKind,
}

/// Operands are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyErrorKind {
    /// A fault that only a module built through the API can have.
    #[error("the module is malformed: {0}")]
    Malformed(&'static str),
    #[error("operand {operand} of `{user}` is not defined on every path that leads here")]
    NotDominated { user: &'static str, operand: usize },
    #[error("`{user}` needs {expected} operand(s) here, but has {found}")]
    OperandCount { user: &'static str, expected: usize, found: usize },
    #[error("operand {operand} of `{user}` is {found}, but must be {expected}")]
    OperandType { user: &'static str, operand: usize, expected: Type, found: Type },
    #[error("operand {operand} of `{user}` is {found}, but must be {expected}")]
    OperandClass { user: &'static str, operand: usize, expected: Class, found: Type },
    #[error("`{op}` takes {expected}, not {found}")]
    UnsupportedType { op: &'static str, expected: Class, found: Type },
    #[error("`{op}` gives {expected}, not {found}")]
    ResultType { op: &'static str, expected: Type, found: Type },
    #[error("`{op}` can't convert {from} to {to}")]
    Conversion { op: &'static str, from: Type, to: Type },
    #[error("this `{op}` can't have the flag `{flag}`")]
    Flag { op: &'static str, flag: &'static str },
    #[error("an atomic `{op}` can't have the ordering `{ordering}`")]
    Ordering { op: &'static str, ordering: &'static str },
    #[error("an access carries from 1 to {} values, not {count}", Access::MAX_COUNT)]
    AccessCount { count: usize },
    #[error("the alignment {align} is not a power of two up to {MAX_ALIGN}")]
    Alignment { align: u32 },
    #[error("{size} bytes is over the limit of {MAX_GLOBAL_BYTES} for a global")]
    GlobalTooLarge { size: u64 },
    #[error("{size} bytes of shared, private or argument memory is over the limit of {MAX_LOCAL_BYTES}")]
    LocalTooLarge { size: u64 },
    #[error("the initialiser has {found} bytes, but there is room for {size}")]
    InitialiserTooLong { size: u32, found: usize },
    #[error("shared memory can't have an initialiser")]
    SharedInitialiser,
    #[error("only one variable, in shared memory, can have the size that the launch gives")]
    DynamicVariable,
    #[error("a public variable needs a name, and can't be in shared memory")]
    PublicVariable,
    #[error("an address in an initialiser must be aligned to 8 bytes, and be of global or constant memory")]
    InitialAddress,
    #[error("a global can't be in {0} memory")]
    GlobalSpace(Space),
    #[error("no edge may enter the entry block")]
    EdgeToEntry,
    #[error("`{callee}` is a kernel, and can't be called")]
    CallToKernel { callee: String },
    #[error("the call to `{callee}` is recursive")]
    Recursion { callee: String },
    #[error("a kernel's name can't be empty or hold a zero byte")]
    KernelName,
    #[error("another kernel has the same name")]
    DuplicateKernel,
    #[error("the name of a declared or public function can't be empty or hold a zero byte")]
    SymbolName,
    #[error("another declaration, public item or kernel has the same name")]
    DuplicateSymbol,
    #[error("a kernel can't have results")]
    KernelResults,
    #[error("argument {argument} of the kernel can't be {found}")]
    KernelArgument { argument: usize, found: Type },
    #[error("a workgroup has from 1 to {} work-items, and no more than `max_group_size`", Kernel::GROUP_SIZE_LIMIT)]
    GroupSize,
    #[error("a wave has 32 or 64 lanes")]
    WaveSize,
}
