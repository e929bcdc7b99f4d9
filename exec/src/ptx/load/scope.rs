//! The names that a function declares, in nested blocks.

use rustc_hash::FxHashMap;

use crate::ptx::lexer::{Lexer, Result};
use crate::ptx::program::Function;
use crate::ptx::types::{Scalar, StateSpace};

#[derive(Clone, Copy)]
pub enum Symbol {
    /// A register, by its slot.
    Register(u32),
    /// A variable of the frame, by its number.
    Framed(StateSpace, u32),
    /// A variable at a fixed address.
    Placed(StateSpace, u64),
    Table(usize),
}

/// Where the target of a label goes, once it is known.
#[derive(Clone, Copy)]
pub enum LabelUse {
    Branch(usize),
    /// A table, and the place in it.
    Table(usize, usize),
}

#[derive(Default)]
pub struct Scope<'a> {
    pub symbols: FxHashMap<&'a str, Symbol>,
    /// Declarations such as `%r<9>`, by their stem. Each register becomes a symbol when it is first used.
    pub ranges: FxHashMap<&'a str, (Scalar, u32)>,
    pub labels: FxHashMap<&'a str, u32>,
    /// Each lexer stands at the label's name.
    pub label_uses: Vec<(Lexer<'a>, LabelUse)>,
}

impl<'a> Scope<'a> {
    /// The type of a register that a range declares.
    pub fn in_range(&self, name: &str) -> Option<Scalar> {
        let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let (&(ty, count), number) = self.ranges.get(stem).zip(name[stem.len()..].parse::<u32>().ok())?;
        (number < count).then_some(ty)
    }

    /// Fills in the uses of its labels, and leaves the other uses to the block around it.
    pub fn close(self, function: &mut Function, mut outer: Option<&mut Self>) -> Result<()> {
        for (lexer, place) in self.label_uses {
            match (self.labels.get(lexer.token), place, &mut outer) {
                (Some(&target), LabelUse::Branch(index), _) => function.instructions[index].detail = target.into(),
                (Some(&target), LabelUse::Table(table, index), _) => function.tables[table][index] = target,
                (None, _, Some(outer)) => outer.label_uses.push((lexer, place)),
                (None, _, None) => return Err(lexer.error(format!("there is no label `{}`", lexer.token))),
            }
        }
        Ok(())
    }
}
