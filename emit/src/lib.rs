//! Assembly text and ELF code objects for wavesmith. `docs/code-objects.md` describes what they hold.

mod assembly;
mod bundle;
mod code;
mod descriptor;
mod elf;
mod error;
mod fat_binary;
mod metadata;
mod module;
mod relax;
mod relocatable;

pub use assembly::assembly;
pub use bundle::{BUNDLE_MAGIC, bundled_objects, check_bundle_targets, offload_bundle};
pub use elf::code_object;
pub use error::{Error, KernelError};
pub use fat_binary::ptx_object;
pub use relax::relax_branches;
pub use relocatable::relocatable_object;
