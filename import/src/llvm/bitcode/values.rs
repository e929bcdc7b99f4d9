//! A function's values and blocks, by number.

use wavesmith_ir::Block;

use super::Reader;
use super::stream::Fields;
use crate::error::Result;
use crate::lower::{Operand, TypeId};

#[derive(Clone, Copy)]
pub enum Local {
    /// Or a constant, which is made anew at each use.
    Unknown,
    Value(Operand),
    /// Used, but not yet defined.
    Awaited(Operand),
}

/// An operand that has been taken from its record, but not looked up.
#[derive(Clone, Copy)]
pub struct Use {
    pub id: u64,
    /// Only that of a value defined further on is written.
    pub ty: Option<u64>,
}

impl Reader<'_, '_> {
    /// The number of the value that an operand counts back to. For a later value, the count has wrapped in 32 bits.
    #[inline]
    pub(super) fn absolute(&self, distance: u64) -> u64 {
        (self.next_value as u32).wrapping_sub(distance as u32).into()
    }

    /// Takes an operand whose type doesn't follow from the instruction.
    #[inline]
    pub(super) fn take_use(&self, fields: &mut Fields) -> Result<Use> {
        let id = self.absolute(fields.next()?);
        Ok(Use { id, ty: if id < self.next_value { None } else { Some(fields.next()?) } })
    }

    #[inline]
    pub(super) fn used(&mut self, Use { id, ty }: Use) -> Result<Operand> {
        match (self.local(id), ty) {
            (Some(&mut Local::Value(value)), _) => Ok(value),
            (_, Some(ty)) => self.value_type(ty).and_then(|ty| self.value(id, ty)),
            (_, None) => self.constant(id),
        }
    }

    #[inline]
    pub(super) fn typed_operand(&mut self, fields: &mut Fields) -> Result<Operand> {
        self.used(self.take_use(fields)?)
    }

    #[inline]
    pub(super) fn operand(&mut self, fields: &mut Fields, ty: TypeId) -> Result<Operand> {
        self.value(self.absolute(fields.next()?), ty)
    }

    #[inline]
    pub(super) fn value(&mut self, id: u64, ty: TypeId) -> Result<Operand> {
        let value = match self.local(id).copied() {
            Some(Local::Value(value)) => value,
            _ if id < self.first_local || self.scope.constant(id, self.pos()).is_some() => self.constant(id)?,
            _ => self.awaited_value(id, ty)?,
        };
        self.unit.lowering.check_type(value.ty, ty).map(|()| value)
    }

    /// Gives the next number its value.
    #[inline]
    pub(super) fn define(&mut self, value: Operand) -> Result<()> {
        self.next_value += 1;
        match self.local(self.next_value - 1).map(|local| std::mem::replace(local, Local::Value(value))) {
            Some(Local::Unknown) => Ok(()),
            Some(Local::Awaited(placeholder)) => {
                self.awaited -= 1;
                self.unit.lowering.define_placeholder(placeholder, value)
            }
            _ => Err(self.damaged("a value is defined twice")),
        }
    }

    #[inline]
    pub(super) fn block(&mut self, number: u64) -> Result<Block> {
        match self.known.blocks.get_mut(number as usize) {
            Some(block) if *block != Block::NONE => Ok(*block),
            Some(block) => {
                *block = self.unit.lowering.new_block();
                Ok(*block)
            }
            None => Err(self.damaged("an unknown block")),
        }
    }

    #[inline]
    fn local(&mut self, id: u64) -> Option<&mut Local> {
        self.known.locals.get_mut(usize::try_from(id.wrapping_sub(self.first_local)).ok()?)
    }

    #[inline(never)]
    fn awaited_value(&mut self, id: u64, ty: TypeId) -> Result<Operand> {
        let placeholder = match self.local(id) {
            Some(&mut Local::Awaited(placeholder)) => placeholder,
            Some(_) => {
                let placeholder = self.unit.lowering.placeholder(ty);
                self.known.locals[(id - self.first_local) as usize] = Local::Awaited(placeholder);
                self.awaited += 1;
                placeholder
            }
            None => return Err(self.damaged("an unknown value")),
        };
        self.unit.lowering.use_placeholder();
        self.unit.lowering.check_size().map(|()| placeholder)
    }
}
