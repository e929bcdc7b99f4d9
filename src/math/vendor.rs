//! Linking with the vendors' bitcode.

use std::path::{Path, PathBuf};

use wavesmith_import::llvm::bitcode::{Environment, Library};
use wavesmith_ir::{Module, Pos};
use wavesmith_libm_device::search::NotFound;
use wavesmith_libm_device::{Stub, resolve};

use crate::{Error, MathControls, MathSearch, Options, Target};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LibraryError {
    #[error(transparent)]
    NotFound(#[from] NotFound),
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: Box<dyn std::error::Error + Send + Sync> },
    #[error("in {}: {cause}", path.display())]
    Link { path: PathBuf, cause: wavesmith_import::Error },
    #[error("`{name}` is not in {}; `--math builtin` may have it", path.display())]
    Missing { call: Pos, name: String, path: PathBuf },
}

impl LibraryError {
    pub fn pos(&self) -> Option<Pos> {
        match self {
            Self::NotFound(_) | Self::Unreadable { .. } => None,
            Self::Link { cause, .. } => Some(cause.pos()),
            Self::Missing { call, .. } => Some(*call),
        }
    }
}

struct File {
    path: PathBuf,
    /// It is read when it is first needed.
    library: Option<Library>,
}

/// For each vendor, the files that were found.
#[derive(Default)]
pub struct Libraries([Vec<File>; 2]);

impl Libraries {
    pub fn link(&mut self, module: &mut Module, search: &MathSearch, options: &Options) -> Result<(), Error> {
        let vendor = options.target.vendor();
        resolve::call_stubs(module, vendor, vendor.stub_pointer_space())?;
        if resolve::reached_declarations(module).is_empty() {
            return Ok(());
        }
        resolve::hide_unreached_declarations(module);
        let files = &mut self.0[vendor as usize];
        if files.is_empty() {
            let paths = search.find(vendor).map_err(LibraryError::from)?;
            files.extend(paths.into_iter().map(|path| File { path, library: None }));
        }
        let of_kernels = module.functions.iter().find_map(|function| function.kernel.as_ref()?.wave_size);
        let wave_size = of_kernels.unwrap_or(options.target.wave_size());
        let environment = Environment { constant: &|name| control(name, options, wave_size), wave_size };
        // The files call each other. Starting over with the first leaves the later ones unread where that will do.
        let mut next = 0;
        while let Some(file) = files.get_mut(next).filter(|_| !resolve::reached_declarations(module).is_empty()) {
            next = if file.link(module, &environment)? && next > 0 { 0 } else { next + 1 };
        }
        check_complete(module, &files[0].path)?;
        Ok(wavesmith_ir::verify(module)?)
    }
}

impl File {
    /// Whether it gave the module anything.
    fn link(&mut self, module: &mut Module, environment: &Environment) -> Result<bool, LibraryError> {
        let library = match &self.library {
            Some(library) => library,
            None => {
                let open = || Ok(Library::open(std::fs::read(&self.path)?)?);
                self.library
                    .insert(open().map_err(|cause| LibraryError::Unreadable { path: self.path.clone(), cause })?)
            }
        };
        library.link(module, environment).map_err(|cause| LibraryError::Link { path: self.path.clone(), cause })
    }
}

fn check_complete(module: &Module, path: &Path) -> Result<(), Error> {
    resolve::check_defined(module, |name| Stub::named(name).is_some())?;
    match resolve::reached_declarations(module).first() {
        Some(&(id, call)) => {
            Err(LibraryError::Missing { call, name: module.functions[id].name.clone(), path: path.to_owned() }.into())
        }
        None => Ok(()),
    }
}

/// What ROCm keeps in its `oclc_*` files, and what libdevice asks `__nvvm_reflect`.
fn control(name: &str, options: &Options, wave_size: u32) -> Option<u64> {
    let MathControls { denormals_are_zero, finite_only, unsafe_math, approximate_sqrt } = options.math_controls;
    Some(match (name, options.target) {
        ("__oclc_daz_opt" | "__CUDA_FTZ", _) => denormals_are_zero.into(),
        ("__oclc_finite_only_opt", _) => finite_only.into(),
        ("__oclc_unsafe_math_opt", _) => unsafe_math.into(),
        ("__oclc_correctly_rounded_sqrt32" | "__CUDA_PREC_SQRT", _) => (!approximate_sqrt).into(),
        ("__CUDA_PREC_DIV", _) => 1,
        ("__oclc_wavefrontsize64", _) => (wave_size == 64).into(),
        ("__oclc_wavefrontsize_log2", _) => wave_size.ilog2().into(),
        ("__oclc_ABI_version", _) => 100 * u64::from(options.code_object_version.number()),
        ("__oclc_ISA_version", Target::Amd(target)) => isa_version(target.name)?,
        ("__CUDA_ARCH", Target::Nvidia(target)) => 10 * u64::from(target.number),
        _ => return None,
    })
}

/// A processor's name is `gfx`, the major version, and a hex digit each for the minor one and the stepping.
fn isa_version(name: &str) -> Option<u64> {
    let (major, rest) = name.strip_prefix("gfx")?.split_at_checked(name.len().checked_sub(5)?)?;
    let rest = u64::from_str_radix(rest, 16).ok()?;
    Some(1000 * major.parse::<u64>().ok()? + 100 * (rest >> 4) + (rest & 15))
}
