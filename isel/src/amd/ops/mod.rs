//! The instructions for each kind of operation.

mod address;
mod arguments;
mod atomic;
mod compare;
mod convert;
mod dot;
mod float;
mod half;
mod integer;
mod lanes;
mod mask;
mod memory;
mod ordering;
mod packed;
mod scalar_float;
mod triples;
mod wide_integer;

pub(crate) use half::half_of;
pub(crate) use mask::Lanes;
pub(crate) use packed::Unpaired;
