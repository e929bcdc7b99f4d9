//! The equations that must hold at one point, and how going back over an instruction changes them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_isa::{Class, Reg};

use super::Problem;

/// A word of the input program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Word(u32, Class),
    Register(u16),
    Constant(u32),
}

/// A word of the output program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(u16),
    Lane {
        vgpr: u16,
        lane: u32,
    },
    Memory(u32),
    FirstLaneMemory(u32),
    Constant(u32),
    /// Something else was written over it, which is harmless only if the symbol is undefined.
    Overwritten,
}

impl Place {
    pub fn class(self) -> Class {
        match self {
            Self::Register(index) => Reg { index, size: 1 }.class(),
            Self::Memory(_) => Class::Vgpr,
            _ => Class::Sgpr,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Equation {
    pub symbol: Symbol,
    pub place: Place,
    /// The block and the instruction of the output that need it.
    pub reader: (u32, u32),
}

impl Equation {
    pub fn failure(&self) -> Problem {
        Problem::Lost { block: self.reader.0, inst: self.reader.1 }
    }
}

#[derive(Default)]
pub struct Equations {
    by_symbol: FxHashMap<Symbol, SmallVec<[Equation; 1]>>,
    /// It may list symbols that have since moved on.
    by_place: FxHashMap<Place, SmallVec<[Symbol; 2]>>,
}

impl Equations {
    pub fn add(&mut self, equation: Equation) -> Result<(), Problem> {
        match (equation.symbol, equation.place) {
            (Symbol::Constant(expected), Place::Constant(found)) if expected == found => {}
            (Symbol::Constant(_), Place::Constant(_) | Place::Overwritten) => return Err(equation.failure()),
            (symbol, place) => {
                let known = self.by_symbol.entry(symbol).or_default();
                if known.iter().all(|known| known.place != place) {
                    known.push(equation);
                    self.by_place.entry(place).or_default().push(symbol);
                }
            }
        }
        Ok(())
    }

    /// Both programs write new values: each symbol in the input, and its place in the output.
    pub fn write(&mut self, pairs: &[(Symbol, Place)]) -> Result<(), Problem> {
        for &(symbol, place) in pairs {
            if let Some(wrong) = self.take_symbol(symbol).iter().find(|equation| equation.place != place) {
                return Err(wrong.failure());
            }
        }
        pairs.iter().try_for_each(|&(_, place)| self.relocate(&[(place, Place::Overwritten)]))
    }

    pub fn undefine(&mut self, symbol: Symbol) {
        self.take_symbol(symbol);
    }

    /// The input sets the first of each pair to the second, all at once.
    pub fn copy(&mut self, pairs: &[(Symbol, Symbol)]) -> Result<(), Problem> {
        let mut changed = SmallVec::<[_; 4]>::new();
        for &(to, symbol) in pairs {
            changed.extend(self.take_symbol(to).into_iter().map(|equation| Equation { symbol, ..equation }));
        }
        changed.into_iter().try_for_each(|equation| self.add(equation))
    }

    /// The output sets the first of each pair to the second, all at once.
    pub fn relocate(&mut self, pairs: &[(Place, Place)]) -> Result<(), Problem> {
        let mut changed = SmallVec::<[_; 4]>::new();
        for &(to, place) in pairs {
            for symbol in self.by_place.remove(&to).unwrap_or_default() {
                if let Some(known) = self.by_symbol.get_mut(&symbol) {
                    let moved = known.iter().position(|equation| equation.place == to).map(|at| known.remove(at));
                    changed.extend(moved.map(|equation| Equation { place, ..equation }));
                }
            }
        }
        changed.into_iter().try_for_each(|equation| self.add(equation))
    }

    pub fn into_remaining(self) -> impl Iterator<Item = Equation> {
        self.by_symbol.into_values().flatten()
    }

    fn take_symbol(&mut self, symbol: Symbol) -> SmallVec<[Equation; 1]> {
        self.by_symbol.remove(&symbol).unwrap_or_default()
    }
}
