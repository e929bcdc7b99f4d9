//! Where math functions come from.

use wavesmith_ir::{Module, Space};
use wavesmith_libm_device::{Stub, resolve};

use crate::{Error, Options};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Math {
    /// wavesmith's own functions, which need no SDK.
    #[default]
    Builtin,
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

pub(crate) fn resolve(module: &mut Module, options: &Options) -> Result<(), Error> {
    match options.math {
        Math::Builtin => resolve::define_stubs(module)?,
        Math::Extern => {
            resolve::call_stubs(module, options.target.vendor(), Space::Private)?;
            resolve::check_defined(module, |name| Stub::named(name).is_some())?;
        }
    }
    Ok(())
}
