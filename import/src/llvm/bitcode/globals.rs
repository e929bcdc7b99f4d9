//! Global variables and their initial values.

use wavesmith_ir::{GlobalId, Space};

use super::codes::constant;
use super::memory::alignment;
use super::outline::{Symbol, SymbolKind};
use super::{Meaning, Reader};
use crate::error::{Error, Result};
use crate::llvm::unit::{quote, utf8_name};
use crate::llvm::variables::{MANAGED_SUFFIX, Variable};
use crate::lower::{Operand, TypeId};

/// A variable that lacks only its initial value.
#[derive(Clone, Copy)]
pub struct Uninitialized {
    id: GlobalId,
    ty: TypeId,
    value: u64,
}

impl Reader<'_, '_> {
    pub(super) fn global_address(&mut self, id: u64) -> Result<Operand> {
        let symbol = self.outline.symbol(id).ok_or_else(|| self.damaged("an unknown value"))?;
        let (global, declared) = match (self.known.symbols[id as usize], symbol.kind) {
            (Meaning::Variable(global, declared), _) => (global, declared),
            (_, SymbolKind::Function { .. }) => {
                return self.unit.function_address(self.outline.name(symbol), self.pos());
            }
            (_, SymbolKind::Alias(target)) => return self.nested(|this| this.constant(target)),
            _ => {
                let is_outermost = self.known.uninitialized.is_empty();
                let (global, declared) = self.variable(symbol)?;
                self.known.symbols[id as usize] = Meaning::Variable(global, declared);
                self.managed_value(symbol)?;
                if is_outermost {
                    self.initial_values()?;
                }
                (global, declared)
            }
        };
        Ok(self.unit.variable_address(global, declared))
    }

    fn managed_value(&mut self, pointer: &Symbol) -> Result<()> {
        let outline = self.outline;
        let values = self.known.managed_values.get_or_insert_with(|| {
            let variables =
                outline.symbols.iter().zip(0..).filter(|it| matches!(it.0.kind, SymbolKind::Variable { .. }));
            let stem = |symbol| outline.name(symbol).strip_suffix(MANAGED_SUFFIX.as_bytes());
            variables.filter_map(|(symbol, number)| Some((stem(symbol)?.to_vec(), number))).collect()
        });
        if let Some(&number) = values.get(outline.name(pointer))
            && !matches!(self.known.symbols[number], Meaning::Variable(..))
        {
            let (id, declared) = self.variable(&outline.symbols[number])?;
            self.known.symbols[number] = Meaning::Variable(id, declared);
        }
        Ok(())
    }

    fn variable(&mut self, symbol: &Symbol) -> Result<(GlobalId, Space)> {
        let (name, pos) = (self.outline.name(symbol), self.pos());
        let SymbolKind::Variable { space, value, align, is_thread_local, is_set_by_host } = symbol.kind else {
            return Err(Error::unsupported(pos, format!("the indirect function {}", quote(name))));
        };
        if is_thread_local {
            return Err(Error::unsupported(pos, format!("the `thread_local` variable {}", quote(name))));
        }
        let (declared, ty) = (self.unit.dialect.known_space(space, pos)?, self.ty(symbol.ty)?);
        let (name, is_external) = (utf8_name(name.to_vec(), pos)?, value.is_none());
        let id = self.unit.add_variable(Variable { name, pos, declared, ty, is_external, is_set_by_host })?;
        if let Some(align) = alignment(align) {
            self.unit.module.globals[id].align = align;
        }
        let code = |value| self.scope.constant(value, pos).map(|constant| constant.code);
        if let Some(value) = value.filter(|&value| !matches!(code(value), Some(constant::UNDEF | constant::POISON))) {
            self.unit.check_initializable(id, pos)?;
            self.known.uninitialized.push(Uninitialized { id, ty, value });
        }
        Ok((id, declared))
    }

    /// Variables may name one another in long chains, so they are read in turn and not within one another.
    fn initial_values(&mut self) -> Result<()> {
        let mut done = 0;
        while let Some(&Uninitialized { id, ty, value }) = self.known.uninitialized.get(done) {
            self.initializer(id, ty, 0, value)?;
            done += 1;
        }
        self.known.uninitialized.clear();
        Ok(())
    }

    fn initializer(&mut self, id: GlobalId, ty: TypeId, offset: u32, value: u64) -> Result<()> {
        let pos = self.pos();
        if let Some(constant) = self.scope.constant(value, pos) {
            let written = self.ty(constant.ty)?;
            self.unit.lowering.check_type(written, ty)?;
            if matches!(constant.code, constant::NULL | constant::UNDEF | constant::POISON) {
                return Ok(());
            }
            if let Some((scalar, bits)) = ty.scalar().zip(constant.bits()) {
                return self.unit.initialize_scalar(id, offset, scalar, bits & scalar.mask(), pos);
            }
            self.unit.check_initial_members(ty, pos)?;
            if let Some(bytes) = self.byte_constant(constant, ty)? {
                return self.unit.initialize(id, offset, &bytes, pos);
            }
            if constant.code == constant::AGGREGATE {
                return self.members(constant, ty, |this, member, value| {
                    this.initializer(id, member.ty, offset + member.offset, value)
                });
            }
        }
        let value = self.constant(value)?;
        self.unit.lowering.check_type(value.ty, ty)?;
        self.unit.initialize_with(id, offset, value, pos)
    }
}
