//! The types of elements, and the shapes of arrays.

use std::fmt;

use smallvec::SmallVec;
use wavesmith_ir::{Type, float};

use crate::{ErrorKind, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// A byte in memory, which is zero for false.
    Pred,
    S8,
    S16,
    S32,
    S64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
}

impl Element {
    pub const ALL: [Self; 13] = {
        use Element::*;
        [Pred, S8, S16, S32, S64, U8, U16, U32, U64, F16, BF16, F32, F64]
    };

    /// As in HLO.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pred => "pred",
            Self::S8 => "s8",
            Self::S16 => "s16",
            Self::S32 => "s32",
            Self::S64 => "s64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|element| element.name() == name)
    }

    pub fn integer(bits: u32, is_signed: bool) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.is_integer() && it.bits() == bits && it.is_signed() == is_signed)
    }

    /// What holds one in a kernel. A `bf16` is kept as its bits.
    pub fn ty(self) -> Type {
        match self {
            Self::Pred => Type::I1,
            Self::S8 | Self::U8 => Type::I8,
            Self::S16 | Self::U16 | Self::BF16 => Type::I16,
            Self::S32 | Self::U32 => Type::I32,
            Self::S64 | Self::U64 => Type::I64,
            Self::F16 => Type::F16,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
        }
    }

    pub fn bits(self) -> u32 {
        self.ty().bits()
    }

    pub fn bytes(self) -> usize {
        self.ty().bytes() as usize
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Pred
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    /// The bits of the first element of an array in memory.
    pub fn bits_in(self, bytes: &[u8]) -> u64 {
        let bits = bytes.iter().take(self.bytes()).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        if self == Self::Pred { u64::from(bits != 0) } else { bits }
    }

    /// The bits of the float that is nearest to `value`, or of the integer that it is.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::BF16 => float::bfloat_from_f64(value),
            _ if self.is_float() => float::from_f64(self.ty(), value),
            _ => value as i64 as u64 & self.ty().mask(),
        }
    }
}

pub type Dims = SmallVec<[i64; 4]>;

/// An array's elements lie in memory in row-major order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub element: Element,
    pub dims: Dims,
}

impl Shape {
    pub fn new(element: Element, dims: &[i64]) -> Self {
        Self { element, dims: Dims::from_slice(dims) }
    }

    pub fn count(&self) -> i64 {
        product(&self.dims)
    }

    pub fn bytes(&self) -> u64 {
        (self.count() as u64).saturating_mul(self.element.bytes() as u64)
    }

    /// Checks it against the limits.
    pub fn check(&self) -> Result<(), ErrorKind> {
        ErrorKind::check_limit(self.dims.len() as i64, limits::RANK, "dimensions in an array")?;
        ErrorKind::require(self.dims.iter().all(|&size| size >= 0), "a dimension has a negative size")?;
        let count = product(self.dims.iter().filter(|&&size| size > 0));
        ErrorKind::check_limit(count, limits::ELEMENTS, "elements in an array")
    }
}

pub(crate) fn product<'a>(sizes: impl IntoIterator<Item = &'a i64>) -> i64 {
    sizes.into_iter().fold(1, |count, &size| count.saturating_mul(size))
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let dims: Vec<String> = self.dims.iter().map(i64::to_string).collect();
        write!(out, "{}[{}]", self.element.name(), dims.join(","))
    }
}
