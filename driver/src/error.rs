//! Why a GPU could not be reached, or a launch on it did not finish.

use wavesmith_exec::Rejection;

/// Each `vendor` is "CUDA" or "HIP".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("there is no {vendor} driver: {cause}")]
    NoDriver { vendor: &'static str, cause: String },
    #[error("the {vendor} driver finds no device")]
    NoDevice { vendor: &'static str },
    #[error("the {vendor} driver is too old: {cause}")]
    TooOld { vendor: &'static str, cause: String },
    #[error("the device is {device}, and wavesmith has no target for that")]
    NoTarget { device: String },
    #[error("the PTX is for sm_{needed}, but the device is only sm_{device}")]
    DeviceTooOld { needed: u32, device: u32 },
    #[error("the {vendor} driver refuses the code ({name}){}{log}", if .log.is_empty() { "" } else { ": " })]
    Refused { vendor: &'static str, name: String, log: String },
    #[error("HIP can give shared memory to only one argument, and that can't be null")]
    SharedArguments,
    #[error("the kernel faulted on the GPU ({name})")]
    Fault { name: String },
    #[error("`{call}` failed ({name})")]
    Call { call: &'static str, status: i32, name: String },
    #[error(transparent)]
    Rejected(#[from] Rejection),
}
