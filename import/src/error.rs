//! Why input was refused, and where.

use wavesmith_ir::Pos;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Boxed, so that the readers' results fit in registers.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.1)]
pub struct Error(Box<(Pos, ErrorKind)>);

impl Error {
    #[cold]
    pub(crate) fn new(pos: Pos, kind: ErrorKind) -> Self {
        Self(Box::new((pos, kind)))
    }

    #[cold]
    pub(crate) fn unsupported(pos: Pos, what: impl Into<String>) -> Self {
        Self::new(pos, ErrorKind::Unsupported(what.into()))
    }

    #[cold]
    pub(crate) fn invalid(pos: Pos, why: impl Into<String>) -> Self {
        Self::new(pos, ErrorKind::Invalid(why.into()))
    }

    #[cold]
    pub(crate) fn undefined(pos: Pos, name: String) -> Self {
        Self::new(pos, ErrorKind::Undefined(name))
    }

    #[cold]
    pub(crate) fn redefined(pos: Pos, name: String) -> Self {
        Self::new(pos, ErrorKind::Redefined(name))
    }

    #[inline]
    pub(crate) fn check_limit(pos: Pos, amount: u64, limit: u64, what: &'static str) -> Result<()> {
        if amount <= limit { Ok(()) } else { Err(Self::new(pos, ErrorKind::Limit { what, limit })) }
    }

    /// The same error in a library's function, which its user asked for at `pos`.
    #[cold]
    pub(crate) fn in_library(self, pos: Pos, function: String) -> Self {
        Self::new(pos, ErrorKind::InLibrary { function, cause: Box::new(self.0.1) })
    }

    pub fn pos(&self) -> Pos {
        self.0.0
    }

    pub fn kind(&self) -> &ErrorKind {
        &self.0.1
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    #[error("expected {expected}, found {found}")]
    Expected { expected: String, found: String },
    #[error("`{0}` is not defined in this module")]
    Undefined(String),
    #[error("`{0}` is defined twice")]
    Redefined(String),
    /// Input that breaks its format's rules.
    #[error("{0}")]
    Invalid(String),
    /// Valid input that wavesmith cannot compile.
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("more than {limit} {what}")]
    Limit { what: &'static str, limit: u64 },
    #[error("the module defines no kernel (no `amdgpu_kernel` or `ptx_kernel` function)")]
    NoKernel,
    #[error("in the library's function {function}: {cause}")]
    InLibrary { function: String, cause: Box<ErrorKind> },
}
