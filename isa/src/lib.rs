//! AMD GPU targets, their instructions and the machine IR of wavesmith.

mod inst;
mod operand;
mod program;
mod table;
mod target;

pub use inst::{Dpp, Form, Inst, Memory, Modifiers, Sdwa, Select, Switches};
pub use operand::{Class, Operand, Reg, Temp};
pub use program::{Argument, ArgumentKind, Block, Data, Hidden, Inputs, KernelInfo, Program, Temps};
pub use table::Opcode;
pub use target::{CodeObjectVersion, Generation, Target};
