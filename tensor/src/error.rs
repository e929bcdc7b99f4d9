//! Why a program was refused, and where.

use wavesmith_ir::Pos;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    pub pos: Pos,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A program that breaks XLA's rules.
    #[error("{0}")]
    Invalid(String),
    #[error("{0} is not supported")]
    Unsupported(&'static str),
    #[error("more than {limit} {what}")]
    Limit { what: &'static str, limit: i64 },
}

impl ErrorKind {
    pub(crate) fn check_limit(amount: i64, limit: i64, what: &'static str) -> Result<(), Self> {
        if amount <= limit { Ok(()) } else { Err(Self::Limit { what, limit }) }
    }

    pub(crate) fn require(holds: bool, complaint: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Invalid(complaint.to_owned())) }
    }
}
