//! Why a module could not be compiled.

use wavesmith_ir::{Pos, VerifyError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Verify(#[from] VerifyError),
    #[error("the module has no kernel")]
    NoKernel,
    #[error(transparent)]
    Optimize(#[from] wavesmith_opt::Error),
    #[error(transparent)]
    Select(#[from] wavesmith_isel::Error),
    #[error("{cause}")]
    Allocate { kernel: Pos, cause: wavesmith_regalloc::Error },
    #[error(transparent)]
    Emit(#[from] wavesmith_emit::Error),
}

impl Error {
    /// Where in the source the cause lies.
    pub fn pos(&self) -> Option<Pos> {
        match self {
            Self::Verify(error) => Some(error.pos),
            Self::Optimize(error) => Some(error.pos),
            Self::Select(error) => Some(error.pos),
            Self::Allocate { kernel, .. } => Some(*kernel),
            Self::NoKernel | Self::Emit(_) => None,
        }
    }
}
