//! Errors as the user sees them, and the exit status of each.

use std::fmt::Display;
use std::io::Write;

use annotate_snippets::{Group, Level, Renderer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Rejected = 1,
    Usage = 2,
    /// A kernel went wrong under `run`.
    Fault = 3,
    /// A fault in wavesmith itself: the status that a panic has.
    Internal = 101,
}

#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    /// Rendered, with colours.
    text: String,
}

impl Failure {
    pub fn new(status: Status, message: impl Display) -> Self {
        Self::from_group(status, Group::with_title(Level::ERROR.primary_title(message.to_string())))
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Status::Usage, message)
    }

    pub fn rejected(message: impl Display) -> Self {
        Self::new(Status::Rejected, message)
    }

    pub fn from_group(status: Status, group: Group) -> Self {
        Self { status, text: Renderer::styled().render(&[group]) + "\n" }
    }

    pub fn report(self) -> Status {
        tell(&self.text);
        self.status
    }
}

/// Writes to standard error, with colours only where they show. If that fails, there is nowhere left to say so.
pub fn tell(text: &str) {
    if !text.is_empty() {
        let _ = anstream::stderr().write_all(text.as_bytes());
    }
}
