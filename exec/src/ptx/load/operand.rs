//! Operands: as they are written, and the slots that they become.

use smallvec::SmallVec;

use super::body::Body;
use super::scope::Symbol;
use crate::ptx::WARP_SIZE;
use crate::ptx::lexer::{Lexer, Literal, Result};
use crate::ptx::memory::aperture;
use crate::ptx::program::{Instruction, Slot, Special};
use crate::ptx::types::{Scalar, StateSpace};

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// With the offset that is added to it.
    Name(&'a str, u64),
    Negated(&'a str),
    Literal(Literal),
    /// In brackets: a name, an offset, or both.
    Address(Option<&'a str>, u64),
}

/// An operand, a vector in braces, or a pair such as `p|q`.
pub type Group<'a> = SmallVec<[Operand<'a>; 2]>;

pub fn group<'a>(lexer: &mut Lexer<'a>) -> Result<Group<'a>> {
    if lexer.eat("{") {
        let elements = lexer.list(operand)?;
        return lexer.expect("}").map(|()| elements);
    }
    let mut group = Group::from_elem(operand(lexer)?, 1);
    if lexer.eat("|") {
        group.push(operand(lexer)?);
    }
    Ok(group)
}

fn operand<'a>(lexer: &mut Lexer<'a>) -> Result<Operand<'a>> {
    if lexer.eat("[") {
        let address = match lexer.is_name() {
            true => Operand::Address(Some(lexer.advance()), lexer.offset()?),
            false => Operand::Address(None, lexer.literal()?.bits(Scalar::U64).ok_or_else(|| lexer.expected("`]`"))?),
        };
        return lexer.expect("]").map(|()| address);
    }
    Ok(match lexer.eat("!") {
        true => Operand::Negated(lexer.name()?),
        false if lexer.is_name() => Operand::Name(lexer.advance(), lexer.offset()?),
        false => Operand::Literal(lexer.literal()?),
    })
}

impl<'a> Body<'a, '_, '_> {
    pub fn result(&mut self, operand: Operand<'a>, ty: Scalar, is_relaxed: bool, lexer: &Lexer) -> Result<u32> {
        match operand {
            Operand::Name("_", 0) => Ok(self.register(ty)),
            Operand::Name(name, 0) => self.named_register(name, ty, is_relaxed, lexer),
            _ => Err(lexer.error("a result must be a register")),
        }
    }

    pub fn source(&mut self, operand: Operand<'a>, ty: Scalar, is_relaxed: bool, lexer: &Lexer) -> Result<u32> {
        let slot = match operand {
            Operand::Literal(literal) => {
                Slot::Constant(literal.bits(ty).ok_or_else(|| lexer.error("a number has the wrong type"))?)
            }
            Operand::Name(name, offset) => match (self.look_up(name), offset) {
                (Some(Symbol::Register(slot)), 0) => return self.of_width(slot, name, ty, is_relaxed, lexer),
                (None, 0) if let Some(slot) = self.special(name) => slot,
                (symbol, _) => self.variable(symbol, name, |_| offset, lexer)?.1,
            },
            Operand::Negated(name) if ty == Scalar::PREDICATE => return self.negation(name, lexer),
            _ => return Err(lexer.error("an operand has the wrong kind")),
        };
        Ok(self.fixed(slot, ty.bits))
    }

    /// The slot of the base of an access to `space`.
    pub fn base(&mut self, name: &'a str, space: StateSpace, lexer: &Lexer) -> Result<u32> {
        let symbol = self.look_up(name);
        if let Some(Symbol::Register(slot)) = symbol {
            let least =
                if matches!(space, StateSpace::Generic | StateSpace::Global) { Scalar::U64 } else { Scalar::U32 };
            return self.of_width(slot, name, least, true, lexer);
        }
        let is_generic = space == StateSpace::Generic;
        match self.variable(symbol, name, |own| if is_generic { aperture(own) } else { 0 }, lexer)? {
            (own, slot) if own == space || is_generic => Ok(self.fixed(slot, 64)),
            (own, _) => Err(lexer.error(format!("`{name}` is in {}, not in {}", own.name(), space.name()))),
        }
    }

    pub fn named_register(&mut self, name: &'a str, ty: Scalar, is_relaxed: bool, lexer: &Lexer) -> Result<u32> {
        match self.look_up(name) {
            Some(Symbol::Register(slot)) => self.of_width(slot, name, ty, is_relaxed, lexer),
            _ => Err(lexer.error(format!("`{name}` is not a declared register"))),
        }
    }

    fn of_width(&self, slot: u32, name: &str, ty: Scalar, is_relaxed: bool, lexer: &Lexer) -> Result<u32> {
        match self.function.masks[slot as usize].trailing_ones() {
            bits if bits == ty.bits || (is_relaxed && bits > ty.bits) => Ok(slot),
            bits => {
                Err(lexer.error(format!("`{name}` has {bits} bits, but `{}` needs {} there", lexer.token, ty.bits)))
            }
        }
    }

    /// A variable's space, and its address plus an offset that may depend on the space.
    fn variable(
        &mut self,
        symbol: Option<Symbol>,
        name: &'a str,
        offset: impl Fn(StateSpace) -> u64,
        lexer: &Lexer,
    ) -> Result<(StateSpace, Slot)> {
        let (space, address) = match symbol {
            Some(Symbol::Framed(space, number)) => return Ok((space, Slot::Variable(number, offset(space)))),
            Some(Symbol::Placed(space, address)) => (space, address),
            Some(_) => return Err(lexer.error(format!("`{name}` has no address"))),
            None => self.loader.module_variable(name, lexer)?,
        };
        Ok((space, Slot::Constant(address.wrapping_add(offset(space)))))
    }

    /// Puts a `not` before the instruction, and gives the slot of its result.
    fn negation(&mut self, name: &'a str, lexer: &Lexer) -> Result<u32> {
        let sources = [self.named_register(name, Scalar::PREDICATE, false, lexer)?, 0, 0, 0, 0];
        let (form, result) =
            (self.loader.form("not.pred", [1; 2]).unwrap_or_default(), self.register(Scalar::PREDICATE));
        let results = SmallVec::from_elem(result, 1);
        let not = Instruction { form, skip_on: 1, results, sources, at: lexer.at, ..Instruction::default() };
        self.function.instructions.push(not);
        Ok(result)
    }

    fn special(&self, name: &str) -> Option<Slot> {
        let launch = self.loader.launch;
        let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
        let axis = ["x", "y", "z"].iter().position(|&axis| axis == suffix);
        let special = match (stem, axis) {
            ("%ntid", Some(axis)) => return Some(Slot::Constant(launch.block[axis].into())),
            ("%nctaid", Some(axis)) => return Some(Slot::Constant(launch.grid[axis].into())),
            ("%tid", Some(axis)) => Special::ThreadId(axis),
            ("%ctaid", Some(axis)) => Special::GroupId(axis),
            _ => match name {
                "WARP_SZ" => return Some(Slot::Constant(WARP_SIZE as u64)),
                "%dynamic_smem_size" => return Some(Slot::Constant(self.loader.packed.shared_bytes.into())),
                "%laneid" => Special::LaneId,
                "%warpid" => Special::WarpId,
                "%lanemask_lt" => Special::LaneMask([true, false, false]),
                "%lanemask_le" => Special::LaneMask([true, true, false]),
                "%lanemask_eq" => Special::LaneMask([false, true, false]),
                "%lanemask_ge" => Special::LaneMask([false, true, true]),
                "%lanemask_gt" => Special::LaneMask([false, false, true]),
                _ => return None,
            },
        };
        Some(Slot::Special(special))
    }
}
