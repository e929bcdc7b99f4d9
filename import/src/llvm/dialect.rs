//! What a module's target says about its types.

use wavesmith_ir::{Pos, Space, Type};

use crate::error::{Error, Result};
use crate::lower::TypeId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Also that of a module without a triple.
    #[default]
    Amd,
    Nvptx,
    Spir,
}

impl Dialect {
    /// Other systems lay out a kernel's arguments differently.
    pub fn of_triple(triple: &[u8], pos: Pos) -> Result<Option<Self>> {
        let mut fields = triple.split(|&byte| byte == b'-');
        match (fields.next(), fields.nth(1)) {
            _ if triple.is_empty() => Ok(None),
            (Some(b"amdgcn"), Some(b"amdhsa")) => Ok(Some(Self::Amd)),
            (Some(b"nvptx64"), _) => Ok(Some(Self::Nvptx)),
            (Some(b"spir64" | b"spirv64"), None | Some(b"unknown")) => Ok(Some(Self::Spir)),
            _ => Err(Error::unsupported(pos, format!("the target triple `{}`", triple.escape_ascii()))),
        }
    }

    #[inline]
    pub fn space(self, number: u64) -> Option<Space> {
        match (number, self) {
            (0, _) | (4, Self::Spir) => Some(Space::Generic),
            (1, _) => Some(Space::Global),
            (3, _) => Some(Space::Shared),
            (2, Self::Spir) | (4, _) => Some(Space::Constant),
            (5, Self::Amd | Self::Nvptx) => Some(Space::Private),
            _ => None,
        }
    }

    #[inline]
    pub fn known_space(self, number: u64, pos: Pos) -> Result<Space> {
        self.space(number).ok_or_else(|| Error::unsupported(pos, format!("address space {number}")))
    }
}

/// A type whose name is one word, other than the integers and `ptr`.
#[inline]
pub fn named_type(name: &[u8], pos: Pos) -> Result<Option<TypeId>> {
    Ok(Some(TypeId::of(match name {
        b"void" => Type::Void,
        b"float" => Type::F32,
        b"half" => Type::F16,
        b"double" => Type::F64,
        b"bfloat" => return Ok(Some(TypeId::BFLOAT)),
        b"fp128" | b"x86_fp80" | b"ppc_fp128" | b"x86_amx" | b"token" | b"metadata" | b"target" => {
            return Err(Error::unsupported(pos, format!("the type `{}`", name.escape_ascii())));
        }
        _ => return Ok(None),
    })))
}
