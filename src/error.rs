//! Why a module could not be read or compiled.

use wavesmith_ir::{Pos, VerifyError};

use crate::{Language, Target};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the name's extension is none of ir, ll, bc, spv, hlo and mlir, and the contents show no language")]
    UnknownLanguage,
    #[error("this build of wavesmith has no reader for `.{}` files", .0.extension())]
    NoReader(Language),
    #[error("only SPIR-V has specialisation constants")]
    NotSpecializable,
    #[error("the file is not UTF-8 text")]
    NotText(Pos),
    #[error(transparent)]
    Parse(#[from] wavesmith_ir::text::Error),
    #[cfg(feature = "import")]
    #[error(transparent)]
    Import(#[from] wavesmith_import::Error),
    #[cfg(feature = "import")]
    #[error(transparent)]
    Tensor(#[from] wavesmith_tensor::Error),
    #[error(transparent)]
    Verify(#[from] VerifyError),
    #[error(transparent)]
    Resolve(#[from] wavesmith_libm_device::resolve::Error),
    #[cfg(feature = "import")]
    #[error(transparent)]
    Library(#[from] crate::LibraryError),
    #[error("a bundle holds linked code, so it can't leave math to a linker")]
    RelocatableBundle,
    #[error("the module has no kernel")]
    NoKernel,
    #[error("a bundle needs at least one target")]
    NoTarget,
    #[error("kernel `{name}` needs waves of {lanes} lanes, but {} {}", other_waves(*target, *lanes), target.wave_size())]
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
            Self::NotText(pos) => Some(*pos),
            Self::Parse(error) => Some(error.pos),
            #[cfg(feature = "import")]
            Self::Import(error) => Some(error.pos()),
            #[cfg(feature = "import")]
            Self::Tensor(error) => Some(error.pos),
            Self::Verify(error) => Some(error.pos),
            Self::RelocatableBundle => None,
            Self::Resolve(error) => Some(error.pos),
            #[cfg(feature = "import")]
            Self::Library(error) => error.pos(),
            Self::Optimize(error) => Some(error.pos),
            Self::Select(error) => Some(error.pos),
            Self::WaveSize { kernel, .. } | Self::TooManyLiveWords { kernel, .. } | Self::Allocate { kernel, .. } => {
                Some(*kernel)
            }
            Self::UnknownLanguage
            | Self::NotSpecializable
            | Self::NoReader(_)
            | Self::NoKernel
            | Self::NoTarget
            | Self::Emit(_) => None,
        }
    }
}

fn other_waves(target: Target, lanes: u32) -> String {
    match target.with_wave_size(lanes) {
        Some(_) => "a file's kernels share one size, and an earlier one needs".to_owned(),
        None => format!("those of {target} have"),
    }
}
