//! The reference interpreter and the GPU emulator of wavesmith.

pub mod amd;
mod error;
mod group;
pub mod interp;
mod launch;
mod memory;
mod noise;
pub mod ptx;

pub use error::{Error, Fault, FaultKind, Rejection};
pub use launch::{Argument, Launch, Parameter, choose_kernel};
pub use memory::{Memory, check_host_memory};
pub use noise::Noise;
