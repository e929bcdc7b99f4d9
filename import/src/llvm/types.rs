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
    #[inline(always)]
    pub(super) fn value_type(&mut self) -> Result<TypeId> {
        self.common_type().map_or_else(|| self.other_value_type(), Ok)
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
        space_of(number).ok_or_else(|| Error::unsupported(pos, format!("address space {number}")))
    }

    /// The type that stands for a pointer into this space.
    #[inline]
    pub(super) fn pointer_type(&self, space: Space) -> Type {
        Type::Ptr(if self.outline.is_nvptx && space.null() != 0 { Space::Generic } else { space })
    }

    /// Most types, as LLVM prints them, are told by their first bytes.
    #[inline(always)]
    fn common_type(&mut self) -> Option<TypeId> {
        let text: &[u8; 16] = self.scanner.window()?;
        let (ty, length) = match *text {
            [b'i', b'3', b'2', b' ' | b',', ..] => (const { TypeId::of(Type::I32) }, 3),
            [b'i', b'6', b'4', b' ' | b',', ..] => (const { TypeId::of(Type::I64) }, 3),
            [b'i', b'1', b' ', ..] => (TypeId::BOOL, 2),
            [prefix @ .., digit, b')'] if prefix == *b"ptr addrspace(" => {
                (TypeId::of(self.pointer_type(space_of(digit.wrapping_sub(b'0').into())?)), 16)
            }
            [b'p', b't', b'r', b' ', b'%' | b'n', ..] => (TypeId::GENERIC, 3),
            [b'f', b'l', b'o', b'a', b't', b' ' | b',' | b'>', ..] => (const { TypeId::of(Type::F32) }, 5),
            _ => return None,
        };
        self.scanner.advance(length);
        Some(ty)
    }

    fn other_value_type(&mut self) -> Result<TypeId> {
        let pos = self.scanner.pos();
        let ty = self.other_type()?;
        self.lowering.types.check_value(ty, pos).map(|()| ty)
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
            b"float" => Type::F32,
            b"half" => Type::F16,
            b"double" => Type::F64,
            b"ptr" if self.scanner.eat_keyword(b"addrspace") => {
                self.address_space(pos).map(|space| self.pointer_type(space))?
            }
            b"ptr" => Type::Ptr(Space::Generic),
            b"bfloat" | b"fp128" | b"x86_fp80" | b"ppc_fp128" | b"x86_amx" | b"token" | b"metadata" | b"target" => {
                return Err(start.unsupported("the type"));
            }
            word => {
                let bits = word.strip_prefix(b"i").and_then(decimal);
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

fn decimal(digits: &[u8]) -> Option<u64> {
    let append = |number: u64, &digit: &u8| number.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into());
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}

#[inline]
pub fn space_of(number: u64) -> Option<Space> {
    match number {
        0 => Some(Space::Generic),
        1 => Some(Space::Global),
        3 => Some(Space::Shared),
        4 => Some(Space::Constant),
        5 => Some(Space::Private),
        _ => None,
    }
}
