//! The names of SSA values: their scopes, their uses, and uses that come before the definition.

use rustc_hash::FxHashMap;
use wavesmith_ir::Pos;

use super::{Parser, TypeId, ValueData, ValueId, Values};
use crate::error::{Error, Result};

/// `%name#index`
type Key<'a> = (&'a str, u32);

/// The type of a value that has been used but not yet defined.
const UNKNOWN: TypeId = TypeId(u32::MAX);

/// A `%name` about to be defined.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub name: &'a str,
    pub pos: Pos,
}

/// An argument of a block that is yet to be read.
pub type Argument<'a> = (Binding<'a>, TypeId);

#[derive(Default)]
pub(super) struct Scopes<'a> {
    pub values: Vec<ValueData>,
    visible: FxHashMap<Key<'a>, ValueId>,
    /// Each name of the open regions, with the value that it hides.
    defined: Vec<(Key<'a>, Option<ValueId>)>,
    /// Used but not yet defined. Until then, a value's position is that of its first use.
    awaited: FxHashMap<Key<'a>, ValueId>,
    /// Where the innermost open region starts, or its arguments.
    start: Pos,
}

impl<'a> Parser<'a> {
    pub fn at_value(&self) -> bool {
        self.cursor.peek() == b'%'
    }

    pub fn binding(&mut self) -> Result<Binding<'a>> {
        let pos = self.cursor.pos();
        if !self.cursor.eat("%") {
            return Err(self.cursor.expected("a value"));
        }
        Ok(Binding { name: self.cursor.name("a value's name")?, pos })
    }

    /// `%name: type`, with any attributes and location after it skipped.
    pub fn argument(&mut self) -> Result<Argument<'a>> {
        let binding = self.binding()?;
        self.cursor.expect(":")?;
        Ok((binding, self.annotated_type()?))
    }

    /// A type, with any attributes and location after it skipped.
    pub fn annotated_type(&mut self) -> Result<TypeId> {
        let ty = self.ty()?;
        if self.cursor.peek() == b'{' {
            self.cursor.bracketed()?;
        }
        self.location()?;
        Ok(ty)
    }

    /// `%name` or `%name#2`
    pub fn operand(&mut self) -> Result<ValueId> {
        let Binding { name, pos } = self.binding()?;
        let has_index = self.cursor.is_adjacent() && self.cursor.eat("#");
        let key = (name, if has_index { self.count()? } else { 0 });
        let Scopes { values, visible, awaited, .. } = &mut self.scopes;
        Ok(match visible.get(&key) {
            Some(&value) => value,
            None => *awaited.entry(key).or_insert_with(|| {
                values.push(ValueData { ty: UNKNOWN, pos });
                ValueId(values.len() as u32 - 1)
            }),
        })
    }

    /// Any number of operands between commas. A comma that no value follows is left.
    pub fn operands(&mut self) -> Result<Values> {
        let mut operands = Values::new();
        let mut ahead = self.cursor;
        while (operands.is_empty() || ahead.eat(",")) && ahead.peek() == b'%' {
            self.cursor = ahead;
            operands.push(self.operand()?);
            ahead = self.cursor;
        }
        Ok(operands)
    }

    /// Checks the types that the text states for an operation's operands. `pos` is the operation's.
    pub fn check_types(&mut self, pos: Pos, operands: &[ValueId], types: &[TypeId]) -> Result<()> {
        if operands.len() != types.len() {
            return Err(Error::invalid(pos, format!("{} operands have {} types", operands.len(), types.len())));
        }
        operands.iter().zip(types).try_for_each(|(&operand, &ty)| self.check_type(pos, operand, ty))
    }

    pub fn check_type(&mut self, pos: Pos, value: ValueId, stated: TypeId) -> Result<()> {
        let data = &mut self.scopes.values[value.index()];
        if data.ty == UNKNOWN {
            data.ty = stated;
        } else if data.ty != stated {
            let (name, known, stated) =
                (self.cursor.at(data.pos).token(), self.types.text(data.ty), self.types.text(stated));
            return Err(Error::invalid(pos, format!("`{name}` is `{stated}` here but `{known}` elsewhere")));
        }
        Ok(())
    }

    /// A value that has no name.
    pub fn new_value(&mut self, ty: TypeId, pos: Pos) -> ValueId {
        self.scopes.values.push(ValueData { ty, pos });
        ValueId(self.scopes.values.len() as u32 - 1)
    }

    pub(super) fn count(&mut self) -> Result<u32> {
        let start = self.cursor;
        self.cursor.integer()?.try_into().map_err(|_| start.expected("a count"))
    }

    pub(super) fn define(&mut self, Binding { name, pos }: Binding<'a>, index: u32, ty: TypeId) -> Result<ValueId> {
        let key = (name, index);
        let value = match self.scopes.awaited.remove(&key) {
            Some(value) => {
                let first_use = self.scopes.values[value.index()].pos;
                if first_use < self.scopes.start {
                    return Err(self.cursor.at(first_use).undefined());
                }
                self.check_type(pos, value, ty)?;
                self.scopes.values[value.index()].pos = pos;
                value
            }
            None => self.new_value(ty, pos),
        };
        let hidden = self.scopes.visible.insert(key, value);
        if hidden.is_some_and(|hidden| self.scopes.values[hidden.index()].pos >= self.scopes.start) {
            return Err(self.cursor.at(pos).redefined());
        }
        self.scopes.defined.push((key, hidden));
        Ok(value)
    }

    /// Forgets the names that `read` defines. They all stand at `start` or later.
    pub(super) fn scoped<T>(&mut self, start: Pos, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (outer_start, outer_count) = (std::mem::replace(&mut self.scopes.start, start), self.scopes.defined.len());
        let result = self.nested(read)?;
        for (key, hidden) in self.scopes.defined.drain(outer_count..).rev() {
            match hidden {
                Some(value) => self.scopes.visible.insert(key, value),
                None => self.scopes.visible.remove(&key),
            };
        }
        self.scopes.start = outer_start;
        Ok(result)
    }

    pub(super) fn check_all_defined(&self) -> Result<()> {
        let first_use = self.scopes.awaited.values().map(|value| self.scopes.values[value.index()].pos).min();
        first_use.map_or(Ok(()), |pos| Err(self.cursor.at(pos).undefined()))
    }
}
