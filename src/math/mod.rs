//! Where math functions come from.

#[cfg(feature = "import")]
mod vendor;

use wavesmith_ir::{Module, Space};
use wavesmith_libm_device::{Stub, resolve};

#[cfg(feature = "import")]
pub use vendor::LibraryError;

use crate::{Error, MathSearch, Options};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Math {
    /// wavesmith's own functions, which need no SDK.
    #[default]
    Builtin,
    /// Linked from the bitcode of ROCm or of CUDA, which [`crate::Context::set_math_search`] says where to find.
    #[cfg(feature = "import")]
    Vendor,
    /// Calls to undefined symbols, for `ld.lld` or `nvlink`. AMD's code is then a relocatable object.
    Extern,
}

/// Each allows a vendor's library to be faster and less exact. None changes any other code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MathControls {
    /// It may take `f32` denormals for zeros.
    pub denormals_are_zero: bool,
    /// ocml may assume that there are no infinities and no NaNs.
    pub finite_only: bool,
    /// ocml may trade accuracy for speed.
    pub unsafe_math: bool,
    /// The `f32` square root need not be correctly rounded.
    pub approximate_sqrt: bool,
}

/// Keeps the vendors' libraries from one compile to the next.
#[derive(Default)]
pub(crate) struct Resolver {
    search: MathSearch,
    #[cfg(feature = "import")]
    libraries: vendor::Libraries,
}

impl Resolver {
    pub fn set_search(&mut self, search: &MathSearch) {
        if self.search != *search {
            *self = Self::default();
            self.search.clone_from(search);
        }
    }

    pub fn resolve(&mut self, module: &mut Module, options: &Options) -> Result<(), Error> {
        match options.math {
            Math::Builtin => resolve::define_stubs(module)?,
            #[cfg(feature = "import")]
            Math::Vendor => self.libraries.link(module, &self.search, options)?,
            Math::Extern => {
                resolve::call_stubs(module, options.target.vendor(), Space::Private)?;
                resolve::check_defined(module, |name| Stub::named(name).is_some())?;
            }
        }
        Ok(())
    }
}
