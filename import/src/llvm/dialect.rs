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

    /// The type that stands for a pointer into this space.
    #[inline]
    pub fn pointer(self, space: Space) -> Type {
        Type::Ptr(if self.widens(space) { Space::Generic } else { space })
    }

    /// Only AMD's pointers to shared and private memory have 32 bits. The others have 64, and their null is zero. So
    /// they are read as generic pointers, whose space the optimiser finds again.
    #[inline]
    pub fn widens(self, space: Space) -> bool {
        self != Self::Amd && space.null() != 0
    }
}

/// The target's layout replaces the module's. That can't work for another byte order, nor for the 32-bit address
/// space 0 with which AMD numbered its spaces differently before LLVM 7.
pub fn check_layout(layout: &[u8], pos: Pos) -> Result<()> {
    match layout.split(|&byte| byte == b'-').find(|part| *part == b"E" || part.starts_with(b"p:32:")) {
        Some(part) => Err(Error::unsupported(pos, format!("a data layout with `{}`", part.escape_ascii()))),
        None => Ok(()),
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
