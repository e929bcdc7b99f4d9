//! What can be wrong with a text.

use super::{MAX_SOURCE_BYTES, MAX_UNNAMED_RESULTS, Parsed, VERSION};
use crate::{Access, Class, Pos, Type};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    pub pos: Pos,
    pub kind: ErrorKind,
}

/// Names are as written, with their `%` or `@`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error("expected {expected}, found {found}")]
    Expected { expected: &'static str, found: String },
    #[error("`{0}` is not an operation")]
    UnknownOperation(String),
    #[error("`{0}` is not defined")]
    Undefined(String),
    #[error("there is no block named `{0}`")]
    UndefinedBlock(String),
    #[error("`{name}` is defined twice")]
    Redefinition { name: String, first: Pos },
    #[error("`{name}` is not {expected}")]
    WrongItem { name: String, expected: &'static str },
    #[error("`{operand}` is {found}, but must be {expected}")]
    TypeMismatch { operand: String, expected: Type, found: Type },
    #[error("`{op}` takes {expected}, not {found}")]
    UnsupportedType { op: &'static str, expected: Class, found: Type },
    #[error("the type of `{0}` can't be inferred here: write it before the first operand")]
    UnknownType(&'static str),
    #[error("the type of `{0}` can't be inferred here: write it before the constant")]
    UntypedConstant(String),
    #[error("`{text}` is not a constant of type {ty}")]
    BadConstant { text: String, ty: Type },
    #[error("`{text}` is out of range for {what}")]
    OutOfRange { text: String, what: &'static str },
    #[error("`{user}` takes {expected} operand(s), but has {found}")]
    OperandCount { user: String, expected: usize, found: usize },
    #[error("`{op}` has {expected} result(s) here, not {found}")]
    ResultCount { op: &'static str, expected: usize, found: usize },
    #[error("an access carries from 1 to {} values, not {found}", Access::MAX_COUNT)]
    AccessCount { found: usize },
    #[error("the block must end with `jump`, `branch`, `return`, `trap` or `unreachable`")]
    MissingTerminator,
    #[error("a string's escapes are \\\\, \\\", \\n, \\t and \\x with two hex digits")]
    BadEscape,
    #[error("a name must be UTF-8")]
    NameNotText,
    #[error("the file needs version {0} of the text form, but this compiler reads up to {VERSION}")]
    Version(u32),
    #[error("the text is over the limit of {MAX_SOURCE_BYTES} bytes")]
    SourceTooLarge,
    #[error("the calls leave more than {MAX_UNNAMED_RESULTS} results without names, which is the limit")]
    TooManyResults,
}

#[cold]
pub(super) fn fail<T>(pos: Pos, kind: ErrorKind) -> Parsed<T> {
    Err(Box::new(Error { pos, kind }))
}
