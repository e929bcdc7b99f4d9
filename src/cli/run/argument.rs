//! A kernel's arguments, as they are written on the command line.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::exec::{Rejection, check_host_memory};
use crate::import::literal::hex_bytes;
use crate::ir::{Type, float};

use super::array::{Array, SIZE_LIMIT};

#[derive(Clone, Debug, PartialEq)]
pub enum Written {
    Bytes(Vec<u8>),
    In(PathBuf),
    Out {
        path: PathBuf,
        element: Element,
        length: u64,
    },
    /// One whose type and shape a plan gives.
    Result(PathBuf),
    InOut(PathBuf, PathBuf),
    Shared(u32),
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Signed(Type),
    Unsigned(Type),
    Float(Type),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("expected TYPE:VALUE, bytes:HEX, in:FILE, out:FILE[:TYPE:LENGTH], inout:FILE:FILE, shared:BYTES or null")]
    Form,
    #[error("`{0}` is not one of the types i8, i16, i32, i64, u8, u16, u32, u64, f16, f32 and f64")]
    Type(String),
    #[error("`{0}` is not a number that fits here")]
    Number(String),
    #[error("expected two hexadecimal digits for each byte")]
    Hex,
    #[error("a buffer may have at most {SIZE_LIMIT} bytes")]
    Size,
}

impl Written {
    /// Where the buffer is read from, unless it is updated there on purpose.
    pub fn kept_input(&self) -> Option<&Path> {
        match self {
            Self::In(path) => Some(path),
            Self::InOut(path, saved) if path.canonicalize().ok() != saved.canonicalize().ok() => Some(path),
            _ => None,
        }
    }

    /// Where the buffer is saved.
    pub fn output(&self) -> Option<&Path> {
        match self {
            Self::Out { path, .. } | Self::Result(path) | Self::InOut(_, path) => Some(path),
            _ => None,
        }
    }
}

impl FromStr for Written {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let path = |text: &str| if text.is_empty() { Err(Error::Form) } else { Ok(PathBuf::from(text)) };
        match text.split_once(':') {
            None if text == "null" => Ok(Self::Null),
            None => Err(Error::Form),
            Some(("bytes", digits)) => hex_bytes(digits).map(Self::Bytes).ok_or(Error::Hex),
            Some(("shared", size)) => Ok(Self::Shared(number(size)?)),
            Some(("in", file)) => Ok(Self::In(path(file)?)),
            Some(("inout", files)) => {
                // A colon that follows the extension is the separator, whatever other colons the names hold.
                let colon = files.find(".npy:").map(|at| at + ".npy".len()).or(files.find(':')).ok_or(Error::Form)?;
                Ok(Self::InOut(path(&files[..colon])?, path(&files[colon + 1..])?))
            }
            Some(("out", file)) if !file.contains(':') || file.ends_with(".npy") => Ok(Self::Result(path(file)?)),
            Some(("out", rest)) => {
                let (rest, length) = rest.rsplit_once(':').ok_or(Error::Form)?;
                let (file, element) = rest.rsplit_once(':').ok_or(Error::Form)?;
                let (element, length): (Element, u64) = (element.parse()?, number(length)?);
                if length > SIZE_LIMIT / u64::from(element.ty().bytes()) {
                    return Err(Error::Size);
                }
                Ok(Self::Out { path: path(file)?, element, length })
            }
            Some((element, value)) => element.parse::<Element>()?.bytes_of(value).map(Self::Bytes),
        }
    }
}

fn number<T: FromStr>(text: &str) -> Result<T, Error> {
    text.parse().map_err(|_| Error::Number(text.to_owned()))
}

impl FromStr for Element {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let integer = |bits: &str| bits.parse().ok().filter(|&bits| bits >= 8).and_then(Type::int);
        let element = match name.split_at_checked(1) {
            Some(("i", bits)) => integer(bits).map(Self::Signed),
            Some(("u", bits)) => integer(bits).map(Self::Unsigned),
            Some(("f", "16")) => Some(Self::Float(Type::F16)),
            Some(("f", "32")) => Some(Self::Float(Type::F32)),
            Some(("f", "64")) => Some(Self::Float(Type::F64)),
            _ => None,
        };
        element.ok_or_else(|| Error::Type(name.to_owned()))
    }
}

impl Element {
    fn ty(self) -> Type {
        let (Self::Signed(ty) | Self::Unsigned(ty) | Self::Float(ty)) = self;
        ty
    }

    fn bytes_of(self, text: &str) -> Result<Vec<u8>, Error> {
        let bits = match (self, text.strip_prefix("0x")) {
            (Self::Float(Type::F32), _) => Some(number::<f32>(text)?.to_bits().into()),
            (Self::Float(ty), _) => Some(float::from_f64(ty, number(text)?)),
            (_, Some(digits)) => u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= self.ty().mask()),
            (Self::Unsigned(ty), None) => Some(number(text)?).filter(|&bits| bits <= ty.mask()),
            (Self::Signed(ty), None) => {
                Some(number::<i64>(text)? as u64).filter(|&bits| ty.signed(bits) == bits as i64)
            }
        };
        // Only a word stands for an infinity.
        let is_numeral = text.contains(|letter: char| letter.is_ascii_digit());
        let overflows = |bits| matches!(self, Self::Float(ty) if is_numeral && float::to_f64(ty, bits).is_infinite());
        let bits = bits.filter(|&bits| !overflows(bits)).ok_or_else(|| Error::Number(text.to_owned()))?;
        Ok(bits.to_le_bytes()[..self.ty().bytes() as usize].to_vec())
    }

    pub fn zeros(self, length: u64) -> Result<Array, Rejection> {
        let kind = match self {
            Self::Signed(_) => 'i',
            Self::Unsigned(_) => 'u',
            Self::Float(_) => 'f',
        };
        let bytes = self.ty().bytes();
        let size = length * u64::from(bytes);
        check_host_memory(size).map(|()| Array::new(&format!("<{kind}{bytes}"), &[length], vec![0; size as usize]))
    }
}
