//! The emulator, on hand-written machine code.

mod faults;
mod floats;
mod harness;
mod loading;
mod values;
