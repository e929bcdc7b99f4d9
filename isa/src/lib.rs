//! AMD GPU targets, their instructions and the machine IR of wavesmith.

pub mod call;
mod constant;
mod decode;
mod dual;
pub mod edit;
mod encode;
mod form;
mod info;
mod inst;
mod layout;
pub mod liveness;
mod operand;
pub mod parse;
mod print;
mod program;
pub mod ptx;
mod row;
mod syntax;
mod table;
mod target;
mod waitcnt;

pub use decode::{DecodeError, Issue, decode};
pub use dual::Dual;
pub use encode::{Illegal, encode};
pub use info::{Format, Info, OperandType, Props, Timing};
pub use inst::{Dpp, Dpp8, Form, Inst, Memory, Modifiers, Sdwa, Select, Switches};
pub use operand::{Class, Operand, Reg, Temp};
pub use program::{Argument, ArgumentKind, Block, Data, DataAddress, Hidden, Inputs, KernelInfo, Program, Temps};
pub use table::Opcode;
pub use target::{CodeObjectVersion, Features, Generation, Target, TargetError};
pub use waitcnt::{Depctr, Waitcnt};
