//! The syntax of types.

use smallvec::SmallVec;
use wavesmith_ir::{Pos, Space, Type};

use super::Reader;
use super::outline::NamedType;
use crate::error::{Error, Result};
use crate::lower::TypeId;

impl Reader<'_> {
    /// Any type, of any size.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        self.common_type().map_or_else(|| self.other_type(), Ok)
    }

    /// The type of a value.
    #[inline]
    pub(super) fn value_type(&mut self) -> Result<TypeId> {
        if let Some(ty) = self.common_type() {
            return Ok(ty);
        }
        let pos = self.scanner.pos();
        let ty = self.other_type()?;
        self.lowering.types.check_value(ty, pos).map(|()| ty)
    }

    /// The type of a value, or `void`.
    #[inline]
    pub(super) fn result_type(&mut self) -> Result<TypeId> {
        if self.scanner.eat_keyword(b"void") { Ok(TypeId::VOID) } else { self.value_type() }
    }

    /// The number in brackets after `addrspace`.
    #[inline]
    pub(super) fn address_space(&mut self, pos: Pos) -> Result<Space> {
        self.scanner.expect(b'(')?;
        let number = self.scanner.number()?;
        self.scanner.expect(b')')?;
        space_of(number).ok_or_else(|| unsupported_space(number, pos))
    }

    #[inline]
    fn common_type(&mut self) -> Option<TypeId> {
        let scanner = &mut self.scanner;
        let scalar = if scanner.eat_keyword(b"i32") {
            Type::I32
        } else if let Some(&[prefix @ .., digit, b')']) = scanner.rest().first_chunk::<16>().as_ref().copied()
            && prefix == *b"ptr addrspace("
        {
            let space = space_of(digit.wrapping_sub(b'0').into())?;
            scanner.advance(16);
            Type::Ptr(space)
        } else if scanner.eat_keyword(b"i64") {
            Type::I64
        } else if scanner.eat_keyword(b"float") {
            Type::F32
        } else if scanner.eat_keyword(b"i1") {
            Type::I1
        } else {
            return None;
        };
        Some(TypeId::of(scalar))
    }

    fn other_type(&mut self) -> Result<TypeId> {
        let pos = self.scanner.pos();
        match self.scanner.peek() {
            b'<' | b'[' | b'{' => self.nested(Self::bracketed_type),
            b'%' => self.named_type(),
            _ => self.simple_type(pos),
        }
    }

    fn simple_type(&mut self, pos: Pos) -> Result<TypeId> {
        let start = self.scanner;
        Ok(TypeId::of(match self.scanner.word() {
            b"void" => Type::Void,
            b"half" => Type::F16,
            b"double" => Type::F64,
            b"ptr" if self.scanner.eat_keyword(b"addrspace") => Type::Ptr(self.address_space(pos)?),
            b"ptr" => return Err(unsupported_space(0, pos)),
            b"bfloat" | b"fp128" | b"x86_fp80" | b"ppc_fp128" | b"x86_amx" | b"token" | b"metadata" | b"target" => {
                return Err(start.unsupported("the type"));
            }
            word => {
                let bits = word.strip_prefix(b"i").and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
                return self.lowering.types.integer(bits.ok_or_else(|| start.expected("a type"))?, pos);
            }
        }))
    }

    fn bracketed_type(&mut self) -> Result<TypeId> {
        let (pos, open) = (self.scanner.pos(), self.scanner.peek());
        self.scanner.advance(1);
        let is_packed = open == b'<' && self.scanner.eat(b'{');
        if open == b'{' || is_packed {
            let mut fields = SmallVec::<[TypeId; 8]>::new();
            self.list(b'}', |this| this.ty().map(|field| fields.push(field)))?;
            if is_packed {
                self.scanner.expect(b'>')?;
            }
            return self.lowering.types.structure(&fields, is_packed, pos);
        }
        if self.scanner.eat_keyword(b"vscale") {
            return Err(Error::unsupported(pos, "a scalable vector"));
        }
        let count = self.scanner.number()?;
        self.scanner.expect_keyword(b"x")?;
        let element = self.ty()?;
        if open == b'<' {
            self.scanner.expect(b'>')?;
            self.lowering.types.vector(element, count, pos)
        } else {
            self.scanner.expect(b']')?;
            self.lowering.types.array(element, count, pos)
        }
    }

    fn named_type(&mut self) -> Result<TypeId> {
        let start = self.scanner;
        let name = self.scanner.name()?;
        match *self.outline.types.get(name).ok_or_else(|| start.undefined())? {
            NamedType::Read(ty) => Ok(ty),
            NamedType::Unread(pos) if start.at(pos).peek_word() == b"opaque" => {
                Err(start.unsupported("the opaque type"))
            }
            NamedType::Unread(pos) => {
                // Its brackets count as the level of nesting.
                let is_bracketed = matches!(start.at(pos).peek(), b'<' | b'[' | b'{');
                let ty = self.visit(pos, |this| if is_bracketed { this.ty() } else { this.nested(Self::ty) })?;
                self.outline.types.insert(name, NamedType::Read(ty));
                Ok(ty)
            }
        }
    }
}

#[inline]
fn space_of(number: u64) -> Option<Space> {
    match number {
        1 => Some(Space::Global),
        3 => Some(Space::Shared),
        4 => Some(Space::Constant),
        5 => Some(Space::Private),
        _ => None,
    }
}

#[cold]
pub fn unsupported_space(number: u64, pos: Pos) -> Error {
    match number {
        0 => Error::unsupported(pos, "the generic address space (a `ptr` without `addrspace`)"),
        _ => Error::unsupported(pos, format!("address space {number}")),
    }
}
