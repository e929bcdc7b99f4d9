//! The syntax of types.

use smallvec::SmallVec;
use wavesmith_ir::{Pos, Space, Type};

use super::Reader;
use super::outline::NamedType;
use super::pointers::skip_base_type;
use crate::error::{Error, ErrorKind, Result};
use crate::llvm::dialect::named_type;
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

    /// What follows `addrspace`.
    #[inline]
    pub(super) fn address_space(&mut self, pos: Pos) -> Result<Space> {
        self.space_number().and_then(|number| self.unit.dialect.known_space(number, pos))
    }

    #[inline]
    fn space_number(&mut self) -> Result<u64> {
        self.scanner.expect(b'(')?;
        let number = self.scanner.number()?;
        self.scanner.expect(b')').map(|()| number)
    }

    /// Most types, as LLVM prints them, are told by their first bytes.
    #[inline(always)]
    fn common_type(&mut self) -> Option<TypeId> {
        let text: &[u8; 16] = self.scanner.window()?;
        // After the type's own space, these bytes may start the rest of a typed pointer.
        let ends = |next: u8| !matches!(next, b'a' | b'*' | b'(');
        let (ty, length) = match *text {
            [b'i', b'3', b'2', b' ' | b',', next, ..] if ends(next) => (const { TypeId::of(Type::I32) }, 3),
            [b'i', b'6', b'4', b' ' | b',', next, ..] if ends(next) => (const { TypeId::of(Type::I64) }, 3),
            [b'i', b'1', b' ', next, ..] if ends(next) => (TypeId::BOOL, 2),
            [prefix @ .., digit, b')'] if prefix == *b"ptr addrspace(" => {
                let space = self.unit.dialect.space(digit.wrapping_sub(b'0').into())?;
                (TypeId::of(self.unit.layout.pointer(space)), 16)
            }
            [b'p', b't', b'r', b' ', b'%' | b'n', ..] => (TypeId::GENERIC, 3),
            [b'f', b'l', b'o', b'a', b't', b' ' | b',' | b'>', next, ..] if ends(next) => {
                (const { TypeId::of(Type::F32) }, 5)
            }
            _ => return None,
        };
        self.scanner.advance(length);
        Some(ty)
    }

    fn other_value_type(&mut self) -> Result<TypeId> {
        let pos = self.scanner.pos();
        let ty = self.other_type()?;
        self.unit.lowering.types.check_value(ty, pos).map(|()| ty)
    }

    /// What a typed pointer points to doesn't matter. It may be opaque, unsupported, or the type being read.
    fn other_type(&mut self) -> Result<TypeId> {
        let start = self.scanner;
        if start.peek() == b'%' {
            self.scanner.name()?;
            if let Some(pointer) = self.typed_pointer(start.pos())? {
                return Ok(pointer);
            }
            self.scanner = start;
            return self.named_type();
        }
        let ty = self.base_type();
        if let Err(error) = &ty {
            self.scanner = start;
            if matches!(error.kind(), ErrorKind::Expected { .. }) || skip_base_type(&mut self.scanner).is_err() {
                return ty;
            }
        }
        self.typed_pointer(start.pos())?.map_or(ty, Ok)
    }

    /// A type without the stars of typed pointers.
    pub(super) fn base_type(&mut self) -> Result<TypeId> {
        match self.scanner.peek() {
            b'<' | b'[' | b'{' => self.nested(Self::bracketed_type),
            b'%' => self.named_type(),
            _ => self.simple_type(),
        }
    }

    fn simple_type(&mut self) -> Result<TypeId> {
        let (start, pos) = (self.scanner, self.scanner.pos());
        Ok(TypeId::of(match self.scanner.word() {
            b"ptr" if self.scanner.eat_keyword(b"addrspace") => {
                return self.space_number().and_then(|number| self.unit.pointer_type(number, pos));
            }
            b"ptr" => Type::Ptr(Space::Generic),
            word if let Some(bits) = word.strip_prefix(b"i").and_then(decimal) => {
                return self.unit.lowering.types.integer(bits, pos);
            }
            word => return named_type(word, pos)?.ok_or_else(|| start.expected("a type")),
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
            return self.unit.lowering.types.structure(&fields, is_packed, pos);
        }
        if self.scanner.eat_keyword(b"vscale") {
            return Err(Error::unsupported(pos, "a scalable vector"));
        }
        let count = self.scanner.number()?;
        self.scanner.expect_keyword(b"x")?;
        let element = self.ty()?;
        if open == b'<' {
            self.scanner.expect(b'>')?;
            self.unit.lowering.types.vector(element, count, pos)
        } else {
            self.scanner.expect(b']')?;
            self.unit.lowering.types.array(element, count, pos)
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
