//! The syntax of global variables and their initial values.

use wavesmith_ir::{GlobalId, Pos, Space};

use super::Reader;
use super::attributes::{is_discardable, is_linkage};
use super::calls::aliased;
use super::instructions::Opcode;
use super::outline::Symbol;
use super::scanner::{decode_name, unescape};
use crate::error::Result;
use crate::llvm::runtime::is_rust;
use crate::llvm::variables::{MANAGED_SUFFIX, Variable};
use crate::lower::{Operand, TypeId};

/// A variable whose definition has been read up to its initial value.
#[derive(Clone, Copy)]
pub struct Uninitialized {
    id: GlobalId,
    ty: TypeId,
    value: Pos,
}

impl Reader<'_> {
    /// The address that the `@` here names.
    pub(super) fn global_address(&mut self) -> Result<Operand> {
        let pos = self.scanner.pos();
        let name = self.scanner.name()?;
        let (id, declared) = match self.outline.symbols.get(name) {
            Some(&Symbol::Variable(id, declared)) => (id, declared),
            Some(&Symbol::UnreadVariable(definition)) => {
                if let Some(target) = aliased(self.scanner.at(definition))? {
                    return self.nested(|this| this.visit(target.pos(), Self::aliased_address));
                }
                let is_outermost = self.uninitialized.is_empty();
                let (id, declared) = self.visit(definition, Self::variable_definition)?;
                self.outline.symbols.insert(name, Symbol::Variable(id, declared));
                self.managed_value(name)?;
                if is_outermost {
                    self.initial_values()?;
                }
                (id, declared)
            }
            None if !is_rust(name) => return Err(self.scanner.at(pos).undefined()),
            Some(Symbol::Function(_)) | None => return self.unit.function_address(&unescape(name), pos),
        };
        Ok(self.unit.variable_address(id, declared))
    }

    fn managed_value(&mut self, pointer: &[u8]) -> Result<()> {
        let name = [pointer, MANAGED_SUFFIX.as_bytes()].concat();
        if let Some((&name, &Symbol::UnreadVariable(definition))) = self.outline.symbols.get_key_value(&name[..])
            && aliased(self.scanner.at(definition))?.is_none()
        {
            let (id, declared) = self.visit(definition, Self::variable_definition)?;
            self.outline.symbols.insert(name, Symbol::Variable(id, declared));
        }
        Ok(())
    }

    fn aliased_address(&mut self) -> Result<Operand> {
        match self.scanner.choice(Opcode::named) {
            Some(opcode) => self.constant_expression(opcode),
            None => self.global_address(),
        }
    }

    fn variable_definition(&mut self) -> Result<(GlobalId, Space)> {
        let pos = self.scanner.pos();
        let name = decode_name(self.scanner.name()?, pos)?;
        self.scanner.expect(b'=')?;
        let (mut declared, mut is_external, mut is_set_by_host) = (Space::Generic, false, false);
        let (mut is_exported, mut is_copy) = (true, false);
        loop {
            let here = self.scanner;
            match self.scanner.word() {
                word @ (b"global" | b"constant") => {
                    is_set_by_host |= is_exported && word == b"global";
                    // Only a constant can stand in for its original.
                    is_external |= is_copy && word == b"global";
                    break;
                }
                b"addrspace" => declared = self.address_space(here.pos())?,
                b"external" | b"extern_weak" => is_external = true,
                b"available_externally" => (is_exported, is_copy) = (false, true),
                b"externally_initialized" => is_set_by_host = true,
                b"ifunc" | b"thread_local" => return Err(here.unsupported("a variable marked")),
                word if is_linkage(word) => is_exported &= !is_discardable(word),
                _ => return Err(here.expected("`global` or `constant`")),
            }
        }
        let ty = self.ty()?;
        let id = self.unit.add_variable(Variable { name, pos, declared, ty, is_external, is_set_by_host })?;
        if (is_external && !is_copy) || self.scanner.eat_keyword(b"undef") || self.scanner.eat_keyword(b"poison") {
            self.variable_alignment(id)?;
        } else {
            self.unit.check_initializable(id, self.scanner.pos())?;
            self.uninitialized.push(Uninitialized { id, ty, value: self.scanner.pos() });
        }
        Ok((id, declared))
    }

    /// Variables may name one another in long chains, so they are read in turn and not within one another.
    fn initial_values(&mut self) -> Result<()> {
        let mut done = 0;
        while let Some(&Uninitialized { id, ty, value }) = self.uninitialized.get(done) {
            self.visit(value, |this| this.initializer(id, ty, 0).and_then(|()| this.variable_alignment(id)))?;
            done += 1;
        }
        self.uninitialized.clear();
        Ok(())
    }

    fn variable_alignment(&mut self, id: GlobalId) -> Result<()> {
        while self.scanner.eat(b',') && self.scanner.peek() != b'!' {
            match self.scanner.word() {
                b"align" => self.unit.module.globals[id].align = self.alignment()?,
                _ if matches!(self.scanner.peek(), b'(' | b'"') => self.scanner.skip()?,
                _ => {}
            }
        }
        Ok(())
    }

    fn initializer(&mut self, id: GlobalId, ty: TypeId, offset: u32) -> Result<()> {
        let pos = self.scanner.pos();
        if let Some(scalar) = ty.scalar()
            && let Some(bits) = self.literal(scalar)?
        {
            return self.unit.initialize_scalar(id, offset, scalar, bits, pos);
        }
        let is_blank = |word: &[u8]| matches!(word, b"zeroinitializer" | b"undef" | b"poison").then_some(());
        if self.scanner.choice(is_blank).is_some() {
            return Ok(());
        }
        if let Some(bytes) = self.byte_constant(ty)? {
            return self.unit.initialize(id, offset, &bytes, pos);
        }
        if self.scanner.peek() == b'@' || Opcode::named(self.scanner.peek_word()).is_some() {
            self.unit.lowering.types.check_value(ty, pos)?;
            let value = self.constant(ty)?;
            return self.unit.initialize_with(id, offset, value, pos);
        }
        self.unit.check_initial_members(ty, pos)?;
        self.nested(|this| this.members(ty, |this, member| this.initializer(id, member.ty, offset + member.offset)))
    }
}
