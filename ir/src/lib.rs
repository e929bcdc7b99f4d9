//! The SSA IR of wavesmith, with its builder, text form, verifier and analyses.
//!
//! `docs/ir.md` defines the language.

pub mod analysis;
mod builder;
pub mod float;
mod function;
mod ids;
mod module;
mod op;
mod types;

pub use builder::{Builder, Emit};
pub use function::{BlockData, Edge, Function, Inst, List, SlotData, Terminator, UnrollHint};
pub use ids::{Block, FuncId, GlobalId, Pos, Slot, Value};
pub use module::{Argument, ArgumentKind, Global, Kernel, Module};
pub use op::{Access, Atomic, AtomicOp, Axis, Flags, FloatCond, IntCond, MathFn, Op, Ordering, Query, Scope};
pub use types::{Space, Type};
