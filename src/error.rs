//! Why a module could not be compiled.

use wavesmith_ir::{Pos, VerifyError};

use crate::Target;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Verify(#[from] VerifyError),
    #[error("the module has no kernel")]
    NoKernel,
    #[error("kernel `{name}` needs waves of {lanes} lanes, but those of {target} have {}", target.wave_size())]
    WaveSize { kernel: Pos, name: String, lanes: u32, target: Target },
    #[error(transparent)]
    Optimize(#[from] wavesmith_opt::Error),
    #[error(transparent)]
    Select(#[from] wavesmith_isel::Error),
    #[error("the words that are live in the blocks of this kernel add up to more than {limit}, which is the limit")]
    TooManyLiveWords { kernel: Pos, limit: usize },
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
            Self::WaveSize { kernel, .. } | Self::TooManyLiveWords { kernel, .. } | Self::Allocate { kernel, .. } => {
                Some(*kernel)
            }
            Self::NoKernel | Self::Emit(_) => None,
        }
    }
}
