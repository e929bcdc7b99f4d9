//! The emulator, on hand-written machine code.

mod families;
mod faults;
mod floats;
mod harness;
mod loading;
mod random_bytes;
mod values;
