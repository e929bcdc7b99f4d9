//! The values that a caller gives to specialisation constants.

use std::fmt;
use std::str::FromStr;

use wavesmith_ir::{Pos, Type, float};

use super::Reader;
use super::ids::Id;
use crate::error::{Error, Result};

/// It parses from `3=64`, `SCALE=0.5` or `FAST=true`.
#[derive(Clone, Debug, PartialEq)]
pub struct Specialization {
    pub constant: Constant,
    pub value: Scalar,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// Its `SpecId`, which is GLSL's `constant_id`.
    Id(u32),
    Name(String),
}

/// An integer also suits a float, and 0 and 1 suit a boolean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool(bool),
    Integer(i128),
    Float(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a constant's id or name, then `=`, then a number, `true` or `false`")]
pub struct InvalidSpecialization;

impl FromStr for Specialization {
    type Err = InvalidSpecialization;

    fn from_str(text: &str) -> std::result::Result<Self, InvalidSpecialization> {
        let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or(InvalidSpecialization)?;
        let (key, value) = (key.trim(), value.trim());
        let integer = match value.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => value.parse(),
        };
        let value = (integer.map(Scalar::Integer).ok())
            .or(value.parse().map(Scalar::Float).ok())
            .or(value.parse().map(Scalar::Bool).ok())
            .ok_or(InvalidSpecialization)?;
        Ok(Self { constant: key.parse().map_or_else(|_| Constant::Name(key.to_owned()), Constant::Id), value })
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

impl Scalar {
    /// An integer may lie in the signed or the unsigned range.
    fn bits(self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Self::Bool(truth), Type::I1) => Some(truth.into()),
            (Self::Integer(number), Type::I1) => (0..=1).contains(&number).then_some(number as u64),
            (Self::Integer(number), _) if ty.is_int() => {
                (-i128::from(ty.sign_bit())..=ty.mask().into()).contains(&number).then_some(number as u64)
            }
            (Self::Integer(number), _) if ty.is_float() => Self::Float(number as f64).bits(ty),
            (Self::Float(number), _) if ty.is_float() => {
                let [bits, infinity] = [number, f64::INFINITY.copysign(number)].map(|it| float::from_f64(ty, it));
                (bits != infinity || number.is_infinite()).then_some(bits)
            }
            _ => None,
        }
    }
}

impl Reader<'_> {
    /// The last value for a constant counts.
    pub(super) fn specialize(&mut self, given: &[Specialization]) -> Result<()> {
        if given.is_empty() {
            return Ok(());
        }
        let mut known = Vec::new();
        for &id in &self.outline.specializable {
            if let Some(number) = self.decorations(id)?.spec_id {
                known.push((id, number, self.name(id)?));
            }
        }
        for Specialization { constant, value } in given {
            let wanted = known.iter().find(|(_, number, name)| match constant {
                Constant::Id(wanted) => number == wanted,
                Constant::Name(wanted) => name == wanted,
            });
            let Some(&(_, wanted, _)) = wanted else { return Err(unknown(constant, &known)) };
            self.specialized.extend(known.iter().filter(|known| known.1 == wanted).map(|known| (known.0, *value)));
        }
        Ok(())
    }

    /// The bits that the caller gave for a constant, if any.
    pub(super) fn specialized_bits(&self, id: Id, ty: Type) -> Result<Option<u64>> {
        let Some(value) = self.specialized.get(&id) else { return Ok(None) };
        if let Some(bits) = value.bits(ty) {
            return Ok(Some(bits));
        }
        let number = self.decorations(id)?.spec_id.unwrap_or_default();
        let why = format!("the value given for the specialisation constant {number} does not fit its type, {ty}");
        Err(Error::invalid(Pos(0), why))
    }
}

fn unknown(constant: &Constant, known: &[(Id, u32, String)]) -> Error {
    let describe = |(_, number, name): &(Id, u32, String)| match name.as_str() {
        "" => number.to_string(),
        name => format!("{number} (`{name}`)"),
    };
    let known =
        if known.is_empty() { "none".to_owned() } else { known.iter().map(describe).collect::<Vec<_>>().join(", ") };
    Error::invalid(Pos(0), format!("the module has no specialisation constant `{constant}`; it has {known}"))
}
