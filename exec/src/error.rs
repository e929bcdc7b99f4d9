//! Why a launch did not finish.

use wavesmith_ir::{Pos, Space};

use crate::Parameter;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The file or the launch is wrong.
    #[error(transparent)]
    Rejected(#[from] Rejection),
    /// The kernel went wrong as it ran.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("the file has no kernel")]
    NoKernel,
    #[error("the file has no kernel named `{name}`; it has {}", .kernels.join(", "))]
    UnknownKernel { name: String, kernels: Vec<String> },
    #[error("the file has several kernels, so one must be chosen: {}", .kernels.join(", "))]
    SeveralKernels { kernels: Vec<String> },
    #[error("the kernel takes {expected} arguments, but {given} were given")]
    ArgumentCount { expected: usize, given: usize },
    /// `number` counts from 1.
    #[error("argument {number} must be {expected}")]
    ArgumentMismatch { number: usize, expected: Parameter },
    #[error("a launch has 1 to 3 dimensions, and along each from 1 to 2^32 - 1 work-items")]
    LaunchShape,
    #[error("a launch through CUDA or HIP has no global offset")]
    GlobalOffset,
    #[error("the workgroup has {given} work-items, but the kernel allows at most {limit}")]
    GroupTooLarge { given: u64, limit: u32 },
    #[error("the kernel needs a workgroup of {required:?}, not {given:?}")]
    GroupSize { required: [u32; 3], given: [u32; 3] },
    #[error("the launch needs {needed} bytes of {what}, but the limit is {limit}")]
    TooMuchMemory { what: &'static str, needed: u64, limit: u64 },
    #[error("the run needs {0} more bytes of memory, which the system refuses")]
    HostMemory(u64),
    #[error("the interpreter takes {limit} blocks, each counted for every loop around it, and `{function}` has more")]
    Nesting { function: String, limit: usize },
    #[error("the module is not valid: {0}")]
    Module(String),
    #[error("the code object would not load: {0}")]
    CodeObject(String),
    #[error("the code object's notes and symbols overlap, and cover more than {limit} times the file")]
    Overlap { limit: u64 },
    #[error("the emulator does not support {0}")]
    Unsupported(String),
    #[error("line {line} of the PTX: {cause}")]
    Ptx { line: usize, cause: String },
    #[error("the {what} is {given:?}, but NVIDIA GPUs allow at most {limits:?}")]
    AxisTooLong { what: &'static str, given: [u32; 3], limits: [u32; 3] },
    #[error("a parameter marked `.ptr .shared` needs an address that the CUDA driver does not give")]
    SharedPointer,
}

impl Rejection {
    /// Passes on a number of bytes that is within its limit.
    pub(crate) fn within(what: &'static str, needed: u64, limit: u32) -> Result<u32, Self> {
        match u32::try_from(needed) {
            Ok(needed) if needed <= limit => Ok(needed),
            _ => Err(Self::TooMuchMemory { what, needed, limit: limit.into() }),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind} (workgroup {group:?}, {place})")]
pub struct Fault {
    pub kind: FaultKind,
    pub group: [u32; 3],
    /// Who was running what, such as "work-item [3, 0, 0] in @k" or "wave 1 at k+0x40: s_trap 2".
    pub place: String,
    /// Where in the source, if that is known.
    pub pos: Option<Pos>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("an access of {size} bytes at {address:#x} in {} memory is out of bounds", name(*.space))]
    OutOfBounds { space: Space, address: u64, size: u32 },
    #[error("an access at {address:#x} in {} memory is not aligned to {align} bytes", name(*.space))]
    Misaligned { space: Space, address: u64, align: u32 },
    #[error("a store to read-only memory at {address:#x}")]
    ReadOnly { address: u64 },
    #[error("the kernel trapped")]
    Trap,
    #[error("a barrier is never met by the whole workgroup")]
    BarrierNeverMet,
    #[error("the step limit of {0} was reached")]
    StepLimit(u64),
    /// The program broke one of the IR's promises, in the way that the text says.
    #[error("{0}")]
    Undefined(String),

    #[error("{register} is read before the wait for its load")]
    ReadBeforeWait { register: String },
    #[error("{register} is overwritten before the wait for its load")]
    WriteBeforeWait { register: String },
    #[error("a hazard: {rule} needs {needed} wait states, but has {found}")]
    Hazard { rule: &'static str, needed: u32, found: u32 },
    #[error("a hazard: {rule}")]
    Erratum { rule: &'static str },
    #[error("{register} is both read and written in a run of memory instructions that XNACK may replay")]
    ClauseOverlap { register: String },
    #[error("{register} is beyond the {count} registers that the kernel declares")]
    RegisterBeyondCount { register: String, count: u32 },
    #[error("a scratch access has the negative base {base}")]
    NegativeScratchBase { base: i32 },
    #[error("a barrier is reached with memory accesses outstanding")]
    BarrierWithAccesses,
    #[error("a scalar load reads {address:#x}, which a vector store wrote: the scalar cache may hold the old bytes")]
    StaleScalarLoad { address: u64 },
    #[error("a store overwrites {address:#x} while a scalar load of it is outstanding")]
    StoreOverScalarLoad { address: u64 },
    #[error("an illegal instruction: {0}")]
    IllegalInstruction(String),

    #[error("a {used} access has the {owner} address {address:#x}")]
    WrongSpace { used: &'static str, owner: &'static str, address: u64 },
    #[error("{address:#x} is both written by the launch and read by `ld.global.nc`, which may see either value")]
    WrittenConstant { address: u64 },
    #[error("the member mask {mask:#010x} leaves out the thread that uses it")]
    NotAMember { mask: u32 },
    #[error("the threads in the member mask {mask:#010x} never meet")]
    MembersNeverMeet { mask: u32 },
    #[error("the calls overflow the stack")]
    StackOverflow,
}

fn name(space: Space) -> &'static str {
    match space {
        Space::Global => "global",
        Space::Constant => "constant",
        Space::Shared => "shared",
        Space::Private => "private",
        Space::Generic => "generic",
    }
}
