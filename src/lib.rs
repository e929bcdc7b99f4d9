//! A fast GPU compiler: its own SSA IR or LLVM IR in, AMDGCN code objects or PTX out.
//!
//! ```
//! use wavesmith::{Context, Options, ir};
//!
//! let source = "
//!     kernel @fill(%out: ptr.global) {
//!         %id = local_id.x
//!         %index = zext i64 %id
//!         %offset = shl %index, 2
//!         %at = ptradd %out, %offset
//!         store %at, %id
//!         return
//!     }";
//! let compiled = Context::default().compile(ir::text::parse(source)?, &Options::default())?;
//! assert!(compiled.object()?.starts_with(b"\x7fELF"));
//! assert!(compiled.assembly()?.contains("global_store_dword"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compiled;
mod diagnostic;
mod error;
mod language;
mod math;
mod options;
mod pipeline;
mod source;
mod summary;
mod target;

pub use compiled::{Bundle, Code, Compiled};
pub use diagnostic::{Diagnostic, Place};
pub use error::Error;
pub use language::{Language, UnknownLanguage};
#[cfg(feature = "import")]
pub use math::LibraryError;
pub use math::{Math, MathControls};
pub use options::Options;
pub use pipeline::Context;
pub use source::{Input, ReadOptions, Source};
pub use summary::{ArgumentKind, ArgumentSummary, KernelSummary, Occupancy, Registers};
pub use target::{Target, TargetError};
#[cfg(feature = "driver")]
pub use wavesmith_driver as driver;
#[cfg(feature = "exec")]
pub use wavesmith_exec as exec;
#[cfg(feature = "import")]
pub use wavesmith_import as import;
pub use wavesmith_ir as ir;
pub use wavesmith_isa as isa;
pub use wavesmith_libm_device::Stub;
pub use wavesmith_libm_device::search::Search as MathSearch;
pub use wavesmith_opt::{OptLevel, Remark, Snapshots, Stopwatch};
