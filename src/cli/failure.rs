//! Errors as the user sees them, and the exit status of each.

use std::fmt::{self, Display};
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, Error, Place, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Rejected = 1,
    Usage = 2,
    /// A kernel went wrong under `run`.
    Fault = 3,
    /// A fault in wavesmith itself: the status that a panic has.
    Internal = 101,
}

/// It prints without colours.
#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    pub message: String,
    /// The file's name, and the place in it.
    pub place: Option<Box<(String, Place)>>,
}

impl Failure {
    pub fn new(status: Status, message: impl Display) -> Self {
        Self { status, message: message.to_string(), place: None }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Status::Usage, message)
    }

    pub fn rejected(message: impl Display) -> Self {
        Self::new(Status::Rejected, message)
    }

    pub fn of(status: Status, diagnostic: Diagnostic) -> Self {
        match diagnostic {
            Diagnostic { file, place: Some(place), message } => {
                Self { status, message, place: Some(Box::new((file, place))) }
            }
            _ => Self::new(status, diagnostic),
        }
    }

    pub fn in_source(source: &Source, error: impl Into<Error>) -> Self {
        Self::of(Status::Rejected, source.diagnose(&error.into()))
    }

    /// Even a fault in wavesmith stops only the work on the input that provokes it.
    pub fn catch<T>(name: &str, work: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        panic::catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|_| Err(Self::new(Status::Internal, format!("{name}: internal error in wavesmith"))))
    }

    pub(super) fn report(self) -> Status {
        tell(&(self.render(&Renderer::styled()) + "\n"));
        self.status
    }

    fn render(&self, renderer: &Renderer) -> String {
        let snippet = self.place.as_deref().map(|(file, place)| {
            let word = AnnotationKind::Primary.span(place.word.clone());
            Snippet::source(&place.text).path(file).line_start(place.line).annotation(word)
        });
        renderer.render(&[Group::with_title(Level::ERROR.primary_title(&self.message)).elements(snippet)])
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

/// Writes to standard error, with colours only where they show. If that fails, there is nowhere left to say so.
pub fn tell(text: &str) {
    if !text.is_empty() {
        let _ = anstream::stderr().write_all(text.as_bytes());
    }
}
