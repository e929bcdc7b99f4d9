//! A fast GPU compiler: LLVM IR, SPIR-V, HLO, MLIR or its own SSA IR in, AMDGCN code objects or PTX out.
//!
//! A [`Source`] is read into a module, and a [`Context`] compiles that. Keep one context for each thread.
//!
//! ```
//! use wavesmith::{Context, Options, ReadOptions, Source};
//!
//! let text = "
//!     kernel @fill(%out: ptr.global) {
//!         %id = local_id.x
//!         %index = zext i64 %id
//!         %offset = shl %index, 2
//!         %at = ptradd %out, %offset
//!         store %at, %id
//!         return
//!     }";
//! let module = Source::new("fill.ir", text)?.read(&ReadOptions::default())?.module;
//! let options = Options { target: "gfx1100".parse()?, ..Options::default() };
//! let compiled = Context::default().compile(module, &options)?;
//! assert!(compiled.object()?.starts_with(b"\x7fELF"));
//! assert!(compiled.assembly()?.contains("global_store_b32"));
//! assert_eq!(compiled.code.kernels()[0].arguments[0].name, "out");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An [`Error`] holds a position, which the source turns into a [`Diagnostic`].
//!
//! ```
//! use wavesmith::{ReadOptions, Source};
//!
//! let source = Source::new("bad.ir", "kernel @k() {\n    jump nowhere\n}")?;
//! let error = source.read(&ReadOptions::default()).unwrap_err();
//! assert!(source.diagnose(&error).to_string().starts_with("bad.ir:2:10: "));
//! # Ok::<(), wavesmith::Error>(())
//! ```
//!
//! A front end can skip the text, and build the module.
//!
//! ```
//! use wavesmith::ir::{Access, Argument, ArgumentKind, Builder, Emit, Flags, Function, Kernel, List, Module};
//! use wavesmith::ir::{Pos, Space, Terminator, Type};
//! use wavesmith::{Context, Options};
//!
//! let out = Argument { name: "out".into(), kind: ArgumentKind::Buffer { no_alias: false } };
//! let kernel = Some(Kernel::new(vec![out], None));
//! let mut function = Function { name: "answer".into(), kernel, ..Function::default() };
//! let entry = function.add_block(Pos(0));
//! let out = function.add_param(entry, Type::Ptr(Space::Global));
//! let mut builder = Builder::new(&mut function, entry);
//! let answer = builder.int(Type::I32, 42);
//! builder.store(out, &[answer], Access::single(4), Flags::empty());
//! builder.terminate(Terminator::Return(List::default()));
//!
//! let module = Module { functions: vec![function], ..Module::default() };
//! let options = Options { target: "sm_90".parse()?, ..Options::default() };
//! assert!(Context::default().compile(module, &options)?.assembly()?.contains(".entry answer"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The features `import`, `exec` and `driver` hold the readers, the emulators and the GPU drivers. The default, `cli`,
//! has them all and the command.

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
#[cfg(all(feature = "exec", feature = "import"))]
mod plan;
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
#[cfg(all(feature = "exec", feature = "import"))]
pub use plan::{RunPlanError, run_plan};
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
#[cfg(feature = "import")]
pub use wavesmith_tensor as tensor;
