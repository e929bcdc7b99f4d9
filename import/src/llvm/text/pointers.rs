//! The syntax of typed pointers, which LLVM wrote up to version 16: `float addrspace(1)*`, `void (i32)*`.

use wavesmith_ir::{Pos, Space};

use super::Reader;
use super::scanner::Scanner;
use crate::error::Result;
use crate::lower::TypeId;

impl Reader<'_> {
    /// Takes the stars after the type that started at `pos`, if it has any.
    #[inline]
    pub(super) fn typed_pointer(&mut self, pos: Pos) -> Result<Option<TypeId>> {
        let Some(number) = std::iter::from_fn(|| star(&mut self.scanner)).last() else { return Ok(None) };
        self.unit.has_typed_pointers = true;
        self.unit.pointer_type(number, pos).map(Some)
    }

    /// What the typed pointer here points to.
    pub(super) fn pointee(&mut self) -> Result<TypeId> {
        let mut ahead = self.scanner;
        skip_base_type(&mut ahead)?;
        match *std::iter::from_fn(|| star(&mut ahead)).collect::<Vec<_>>() {
            [] => Err(self.scanner.expected("a typed pointer")),
            [_] => self.base_type(),
            [.., inner, _] => self.unit.pointer_type(inner, self.scanner.pos()),
        }
    }

    /// The space that the pointer type at `pos`, or its vector's element, names, if the layout widens it.
    pub(super) fn widened_space(&self, pos: Pos) -> Option<Space> {
        let mut scanner = self.scanner.at(pos);
        let number = pointer_space(scanner).or_else(|| {
            (scanner.eat(b'<') && scanner.short_number().is_some() && scanner.eat_keyword(b"x"))
                .then(|| pointer_space(scanner))?
        })?;
        self.unit.dialect.space(number).filter(|&space| self.unit.layout.widens(space))
    }
}

/// Skips a type, but not the stars after it.
pub fn skip_base_type(scanner: &mut Scanner) -> Result<()> {
    match scanner.peek() {
        b'%' => scanner.name().map(|_| ()),
        b'<' => {
            while !scanner.eat(b'>') {
                scanner.skip()?;
            }
            Ok(())
        }
        _ => scanner.skip(),
    }
}

/// The address space that the pointer type here names.
fn pointer_space(mut scanner: Scanner) -> Option<u64> {
    if scanner.eat_keyword(b"ptr") {
        return space_number(&mut scanner);
    }
    skip_base_type(&mut scanner).ok()?;
    std::iter::from_fn(|| star(&mut scanner)).last()
}

/// Takes one star, with any parameters and address space before it, and gives that space.
#[inline]
fn star(scanner: &mut Scanner) -> Option<u64> {
    let mut ahead = *scanner;
    if ahead.peek() == b'(' {
        ahead.skip().ok()?;
    }
    let number = if ahead.peek() == b'a' { space_number(&mut ahead)? } else { 0 };
    ahead.eat(b'*').then(|| *scanner = ahead).map(|()| number)
}

fn space_number(scanner: &mut Scanner) -> Option<u64> {
    let number = (scanner.eat_keyword(b"addrspace") && scanner.eat(b'(')).then(|| scanner.short_number())??;
    scanner.eat(b')').then_some(number)
}
