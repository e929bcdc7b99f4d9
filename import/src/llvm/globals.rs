//! Global variables and their initial values.

use wavesmith_ir::{Global, GlobalId, Space, Type};

use super::Reader;
use super::attributes::is_linkage;
use super::instructions::Opcode;
use super::outline::Symbol;
use super::scanner::decode_name;
use crate::error::{Error, Result};
use crate::limits;
use crate::lower::TypeId;

impl Reader<'_> {
    /// The variable that the `@` here names, and the address space that it is declared in.
    pub(super) fn variable(&mut self) -> Result<(GlobalId, Space)> {
        let start = self.scanner;
        let name = self.scanner.name()?;
        match *self.outline.symbols.get(name).ok_or_else(|| start.undefined())? {
            Symbol::Variable(id, space) => Ok((id, space)),
            Symbol::UnreadVariable(pos) => {
                let (global, space) = self.visit(pos, Self::variable_definition)?;
                let id = GlobalId::new(self.module.globals.len());
                self.module.globals.push(global);
                self.outline.symbols.insert(name, Symbol::Variable(id, space));
                Ok((id, space))
            }
            _ => Err(start.unsupported("a pointer to the function")),
        }
    }

    fn variable_definition(&mut self) -> Result<(Global, Space)> {
        let (start, pos) = (self.scanner, self.scanner.pos());
        let name = decode_name(self.scanner.name()?, pos)?;
        self.scanner.expect(b'=')?;
        let mut declared = Space::Generic;
        loop {
            let here = self.scanner;
            match self.scanner.word() {
                b"global" | b"constant" => break,
                b"addrspace" => declared = self.address_space(here.pos())?,
                b"external" | b"extern_weak" => return Err(start.unsupported("the external variable")),
                b"alias" | b"ifunc" | b"thread_local" | b"externally_initialized" => {
                    return Err(here.unsupported("a variable marked"));
                }
                word if is_linkage(word) => {}
                _ => return Err(here.expected("`global` or `constant`")),
            }
        }
        let space = if declared == Space::Generic { Space::Global } else { declared };
        let ty = self.ty()?;
        let mut init = Vec::new();
        if space == Space::Shared && !matches!(self.scanner.peek_word(), b"undef" | b"poison") {
            return Err(Error::unsupported(self.scanner.pos(), "an initial value for shared memory"));
        }
        self.initializer(ty, 0, &mut init)?;
        let layout = self.lowering.types[ty];
        let align = self.variable_alignment()?.unwrap_or(layout.align);
        Ok((Global { name, pos, space, size: layout.size, align, init }, declared))
    }

    fn variable_alignment(&mut self) -> Result<Option<u32>> {
        let mut align = None;
        while self.scanner.eat(b',') && self.scanner.peek() != b'!' {
            match self.scanner.word() {
                b"align" => align = Some(self.alignment()?),
                _ if matches!(self.scanner.peek(), b'(' | b'"') => self.scanner.skip()?,
                _ => {}
            }
        }
        Ok(align)
    }

    fn initializer(&mut self, ty: TypeId, offset: u32, init: &mut Vec<u8>) -> Result<()> {
        if let Some(scalar) = ty.scalar()
            && let Some(bits) = self.literal(scalar)?
        {
            return self.write(&bits.to_le_bytes()[..scalar.bytes() as usize], offset, init);
        }
        let is_blank = |word: &[u8]| matches!(word, b"zeroinitializer" | b"undef" | b"poison").then_some(());
        if self.scanner.choice(is_blank).is_some() {
            return Ok(());
        }
        if let Some(bytes) = self.byte_constant(ty)? {
            return self.write(&bytes, offset, init);
        }
        if self.scanner.peek() == b'@' || Opcode::named(self.scanner.peek_word()).is_some() {
            return Err(Error::unsupported(
                self.scanner.pos(),
                "an address or expression in a variable's initial value",
            ));
        }
        if ty != TypeId::BOOL && self.lowering.types[ty].part == Type::I1 {
            return Err(Error::unsupported(self.scanner.pos(), "a vector of `i1` in a variable's initial value"));
        }
        self.lowering.types.check_packed(ty, self.scanner.pos())?;
        self.nested(|this| this.members(ty, |this, member| this.initializer(member.ty, offset + member.offset, init)))
    }

    /// Members come in order, and zeros at the end are left out.
    fn write(&mut self, bytes: &[u8], offset: u32, init: &mut Vec<u8>) -> Result<()> {
        if bytes.iter().any(|&byte| byte != 0) {
            self.initialized_bytes += (offset as usize + bytes.len() - init.len()) as u64;
            let what = "bytes of initial values in one module";
            Error::check_limit(self.scanner.pos(), self.initialized_bytes, limits::INITIALIZED_BYTES, what)?;
            init.resize(offset as usize, 0);
            init.extend_from_slice(bytes);
        }
        Ok(())
    }
}
