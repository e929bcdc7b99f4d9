//! The SSA IR of wavesmith, with its builder, text form, verifier and analyses.
//!
//! `docs/ir.md` defines the language.

pub mod analysis;
mod builder;
pub mod eval;
pub mod float;
mod function;
mod ids;
pub mod launch;
mod math;
mod module;
mod op;
mod signature;
pub mod text;
mod types;
mod verify;

pub use builder::{Builder, Emit};
pub use eval::eval;
pub use function::{BlockData, Edge, Function, Inst, Linkage, List, SlotData, Terminator, UnrollHint};
pub use ids::{Block, FuncId, GlobalId, Pos, Slot, Value, refill};
pub use math::MathFn;
pub use module::{Argument, ArgumentKind, Global, GlobalKind, InitialAddress, Kernel, Module};
pub use op::{Access, Atomic, AtomicOp, Axis, Direction, Flags, FloatCond, IntCond, Op, Ordering, Query, Scope};
pub use signature::Class;
pub use types::{Space, Type};
pub use verify::{MAX_ALIGN, MAX_GLOBAL_BYTES, MAX_LOCAL_BYTES, VerifyError, VerifyErrorKind, verify};
