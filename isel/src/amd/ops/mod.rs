//! The instructions for each kind of operation.

mod address;
mod arguments;
mod atomic;
mod compare;
mod convert;
mod float;
mod half;
mod integer;
mod lanes;
mod mask;
mod memory;
mod triples;
mod wide_integer;

pub(crate) use half::{Unpaired, half_of};
pub(crate) use mask::Lanes;
