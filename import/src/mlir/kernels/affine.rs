//! Affine maps, and the pure operations on them.

use wavesmith_ir::{Direction, Op};

use super::values::{INDEX, wrong_operands};
use super::{Operands, Reader, one};
use crate::error::{Error, Result};
use crate::limits;
use crate::lower::Operand;
use crate::mlir::syntax::{Attribute, Cursor, Operation};

/// The rest of a map's text, and what its dimensions and symbols stand for.
struct Expression<'a> {
    cursor: Cursor<'a>,
    names: rustc_hash::FxHashMap<&'a str, Operand>,
}

impl Reader<'_> {
    pub(super) fn affine(&mut self, operation: &Operation, name: &str) -> Result<Operands> {
        let op = match name {
            "apply" | "min" => Op::SMin,
            "max" => Op::SMax,
            _ => return Err(operation.unsupported()),
        };
        let results = self.apply_map(operation, "map", &self.all_values(&operation.operands)?)?;
        let (&first, rest) = results.split_first().ok_or_else(|| operation.invalid("needs a map with a result"))?;
        rest.iter().try_fold(first, |best, &next| self.combine(op, best, next)).map(one)
    }

    pub(super) fn apply_map(&mut self, operation: &Operation, attribute: &str, inputs: &[Operand]) -> Result<Operands> {
        let pos = operation.required(attribute, |attribute| match *attribute {
            Attribute::Opaque { name: "affine_map", pos, .. } => Some(pos),
            _ => None,
        })?;
        let (mut cursor, mut names) = (self.document.cursor.at(pos), Vec::new());
        while !cursor.eat("->") {
            match cursor.peek() {
                b'(' | b')' | b'[' | b']' | b',' => cursor.advance(1),
                _ => names.push(cursor.word("a dimension or a symbol")?),
            }
        }
        if names.len() != inputs.len() {
            return Err(wrong_operands(operation));
        }
        cursor.expect("(")?;
        let mut text = Expression { cursor, names: names.into_iter().zip(inputs.iter().copied()).collect() };
        let mut results = Operands::new();
        while text.cursor.next_item(")", results.is_empty())? {
            results.push(self.sum(&mut text, 0)?);
        }
        Ok(results)
    }

    fn sum(&mut self, text: &mut Expression, depth: u64) -> Result<Operand> {
        let mut sum = self.product(text, depth)?;
        while let sign @ (b'+' | b'-') = text.cursor.peek() {
            text.cursor.advance(1);
            let term = self.product(text, depth)?;
            sum = self.combine(if sign == b'+' { Op::Add } else { Op::Sub }, sum, term)?;
        }
        Ok(sum)
    }

    fn product(&mut self, text: &mut Expression, depth: u64) -> Result<Operand> {
        let mut left = self.factor(text, depth)?;
        while let Some(op) = ["*", "floordiv", "ceildiv", "mod"].into_iter().find(|op| text.cursor.eat(op)) {
            let right = self.factor(text, depth)?;
            left = match op {
                "*" => self.combine(Op::Mul, left, right)?,
                "ceildiv" => self.divide(left, right, true, Direction::Up)?,
                "floordiv" => self.divide(left, right, true, Direction::Down)?,
                _ => {
                    let quotient = self.divide(left, right, true, Direction::Down)?;
                    let whole = self.combine(Op::Mul, quotient, right)?;
                    self.combine(Op::Sub, left, whole)?
                }
            };
        }
        self.lowering.check_size().map(|()| left)
    }

    fn factor(&mut self, text: &mut Expression, depth: u64) -> Result<Operand> {
        let start = text.cursor;
        Error::check_limit(start.pos(), depth, limits::NESTING, "levels of nesting")?;
        if text.cursor.eat("(") {
            let inside = self.sum(text, depth + 1)?;
            text.cursor.expect(")").map(|()| inside)
        } else if text.cursor.eat("-") {
            let (zero, value) = (self.integer(INDEX, 0)?, self.factor(text, depth + 1)?);
            self.combine(Op::Sub, zero, value)
        } else if start.peek().is_ascii_digit() {
            self.integer(INDEX, text.cursor.integer()?.into())
        } else {
            text.names.get(text.cursor.word("a term")?).copied().ok_or_else(|| start.undefined())
        }
    }
}
