//! `setp` and `set`.

use std::cmp::Ordering;

use wavesmith_ir::float::from_f64;

use super::rounding::Format;
use super::{Action, Form, Qualifiers, Shape};
use crate::ptx::types::{Kind, Scalar};

/// The outcomes of a comparison. A condition is the set of those for which it holds.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

#[derive(Clone, Copy)]
struct Comparison {
    ty: Scalar,
    format: Format,
    condition: u8,
    /// Joins the outcome with a third operand.
    combine: Option<fn(bool, bool) -> bool>,
}

impl Comparison {
    fn decode(ty: Scalar, qualifiers: &mut Qualifiers) -> Option<Self> {
        let format = if ty.is_float() { Format::flushing(ty.float(), qualifiers) } else { Format::plain(ty.float()) };
        let combine = qualifiers.find(|word| match word {
            "and" => Some((|a, b| a & b) as fn(bool, bool) -> bool),
            "or" => Some(|a, b| a | b),
            "xor" => Some(|a, b| a ^ b),
            _ => None,
        });
        let condition = qualifiers.find(|word| condition(word, ty))?;
        (ty.bits >= 16).then_some(Self { ty, format, condition, combine })
    }

    fn sources(self) -> Vec<Scalar> {
        [self.ty; 2].into_iter().chain(self.combine.map(|_| Scalar::PREDICATE)).collect()
    }

    #[inline]
    fn holds(self, a: u64, b: u64) -> bool {
        let order = match self.ty.is_float() {
            true => self.format.read(a).partial_cmp(&self.format.read(b)),
            false => Some(self.ty.number(a).cmp(&self.ty.number(b))),
        };
        let outcome = match order {
            Some(Ordering::Less) => LESS,
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            None => UNORDERED,
        };
        self.condition & outcome != 0
    }

    #[inline]
    fn combined(self, outcome: bool, other: u64) -> bool {
        self.combine.map_or(outcome, |combine| combine(outcome, other != 0))
    }
}

fn condition(word: &str, ty: Scalar) -> Option<u8> {
    let ordered = |word| match (word, ty.kind) {
        ("eq", _) => Some(EQUAL),
        ("ne", _) => Some(LESS | GREATER),
        (_, Kind::Bits) => None,
        ("lt", _) | ("lo", Kind::Unsigned) => Some(LESS),
        ("le", _) | ("ls", Kind::Unsigned) => Some(LESS | EQUAL),
        ("gt", _) | ("hi", Kind::Unsigned) => Some(GREATER),
        ("ge", _) | ("hs", Kind::Unsigned) => Some(GREATER | EQUAL),
        _ => None,
    };
    match (word, word.strip_suffix('u')) {
        _ if !ty.is_float() => ordered(word),
        ("num", _) => Some(LESS | EQUAL | GREATER),
        ("nan", _) => Some(UNORDERED),
        (_, Some(stem)) => Some(ordered(stem)? | UNORDERED),
        (_, None) => ordered(word),
    }
}

/// A second result is for the opposite outcome, or for the high one of a pair.
pub fn set_predicate(ty: Scalar, [results, _]: Shape, qualifiers: &mut Qualifiers) -> Option<Form> {
    let comparison = Comparison::decode(ty, qualifiers)?;
    let function = move |[a, b, c, _]: [u64; 4]| {
        let first = comparison.holds(a, b);
        let second = if ty.kind == Kind::HalfPair { comparison.holds(a >> 16, b >> 16) } else { !first };
        u128::from(comparison.combined(first, c)) | u128::from(comparison.combined(second, c)) << 1
    };
    let results = [Scalar::PREDICATE; 2].get(..results.max(1))?;
    Some(Form::new(Action::Compute(Box::new(function), 1), results, &comparison.sources()))
}

pub fn set(result: Scalar, ty: Scalar, qualifiers: &mut Qualifiers) -> Option<Form> {
    let is_pair = result.kind == Kind::HalfPair || ty.kind == Kind::HalfPair;
    let comparison = Comparison::decode(ty, qualifiers).filter(|_| !is_pair)?;
    let truth = if result.is_float() { from_f64(result.float(), 1.0) } else { u64::MAX };
    Some(Form::pure(result, &comparison.sources(), move |[a, b, c, _]| {
        if comparison.combined(comparison.holds(a, b), c) { truth } else { 0 }
    }))
}
