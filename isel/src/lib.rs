//! Instruction selection for wavesmith.
//!
//! It takes kernels as the optimiser leaves them: with calls only to declarations, with their math expanded, and
//! with reducible control flow whose loops have one preheader and one latch each.

pub mod amd;
mod analyses;
mod atomics;
mod flow;
mod patterns;
pub mod ptx;
mod uses;

pub use flow::divergent_branches;
use wavesmith_ir::{Op, Pos, Type};
use wavesmith_isa::ptx::Version;

pub use atomics::pad_for_narrow_atomics;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    pub pos: Pos,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error("`{}` is not supported for `{ty}` on this target", op.mnemonic())]
    Operation { op: Op, ty: Type },
    #[error("the kernel needs {needed} bytes of {what}, and the target allows {limit}")]
    TooLarge { what: &'static str, needed: u64, limit: u64 },
    #[error("the lanes of a wave may be waiting at more than {limit} places at once, which is the limit")]
    TooManyPaths { limit: usize },
    #[error("the hidden argument at offset {offset} is not supported")]
    HiddenArgument { offset: i64 },
    #[error("code object version 4 allows the hidden arguments to be read only at constant offsets; use version 5")]
    HiddenAddressInVersion4,
    #[error("an NVIDIA launch has no number of dimensions to read")]
    Dimensions,
    #[error("{what} needs PTX version {needed}, and {asked} was asked for")]
    PtxVersion { what: &'static str, needed: Version, asked: Version },
    #[error("a kernel cannot have both a dynamic array and a parameter in shared memory")]
    TwoDynamicSizes,
    #[error("PTX cannot hold variables whose initial values point to one another in a circle")]
    CircularAddresses,
    #[error("a kernel's name may not be empty")]
    EmptyName,
    #[error("{0} is not supported in a public function")]
    InFunction(&'static str),
}

impl ErrorKind {
    /// A caller may rely on how a narrow integer is extended, which the IR doesn't say.
    fn check_results(types: &[Type]) -> Result<(), Self> {
        let is_narrow = types.iter().any(|ty| matches!(ty, Type::I8 | Type::I16));
        if is_narrow { Err(Self::InFunction("a result of 8 or 16 bits")) } else { Ok(()) }
    }
}
