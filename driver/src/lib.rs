//! Runs a kernel on a real GPU, through the vendor's driver library, which is loaded at run time.
//!
//! This is the only crate of wavesmith with `unsafe` code. Each call follows `cuda.h` of CUDA 12.9 or
//! `hip_runtime_api.h` of HIP 5.2. The tests run it against a mock library; it has not met hardware.

#![allow(unsafe_code)]

mod cuda;
mod error;
mod hip;
mod launcher;
mod library;

pub use cuda::Cuda;
pub use error::Error;
pub use hip::Hip;
