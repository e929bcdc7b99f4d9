//! Messages about places in a source.

use std::fmt;
use std::ops::Range;

use wavesmith_ir::Pos;

use crate::Source;

/// It prints as `file:line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Diagnostic {
    pub file: String,
    pub place: Option<Place>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The line, or the part of a very long one that surrounds the place.
    pub text: String,
    /// The bytes of `text` that hold the word at the place.
    pub word: Range<usize>,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(Place { line, column, .. }) => write!(f, "{}:{line}:{column}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

/// How many bytes of a line are kept on each side of a place.
const REACH: usize = 4096;

/// Finds the lines of positions that ascend, in one pass over the source.
pub(crate) struct Locator<'a> {
    source: &'a Source<'a>,
    passed: usize,
    line_start: usize,
    line: usize,
    column: usize,
}

impl<'a> Locator<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        let passed = if source.bytes.starts_with("\u{feff}".as_bytes()) { '\u{feff}'.len_utf8() } else { 0 };
        Self { source, passed, line_start: passed, line: 1, column: 1 }
    }

    pub fn diagnostic(&mut self, pos: Option<Pos>, message: impl fmt::Display) -> Diagnostic {
        let (place, message) = match pos.and_then(|pos| self.source.binary_place(pos)) {
            Some(place) => (None, format!("{place}: {message}")),
            None => (pos.and_then(|pos| self.place(pos)), message.to_string()),
        };
        Diagnostic { file: self.source.name.to_owned(), place, message }
    }

    fn place(&mut self, pos: Pos) -> Option<Place> {
        // An error at the very end is shown after the last token, rather than on an empty line.
        let bytes = Some(self.source.bytes.trim_ascii_end()).filter(|bytes| bytes.len() > self.line_start)?;
        let at = (pos.0 as usize).clamp(self.passed, bytes.len());
        for index in self.passed..at {
            match bytes[index] {
                b'\r' if bytes.get(index + 1) == Some(&b'\n') => {}
                b'\n' | b'\r' => (self.line, self.column, self.line_start) = (self.line + 1, 1, index + 1),
                0x80..0xc0 => {}
                _ => self.column += 1,
            }
        }
        self.passed = at;
        let rest = bytes[at..].iter().take(REACH).take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
        let lead = String::from_utf8_lossy(&bytes[self.line_start.max(at.saturating_sub(REACH))..at]);
        let rest = String::from_utf8_lossy(&bytes[at..at + rest]);
        let length = rest.find(|c: char| c.is_whitespace() || ",()".contains(c)).unwrap_or(rest.len());
        let word = lead.len()..lead.len() + length;
        Some(Place { line: self.line, column: self.column, text: lead.into_owned() + &rest, word })
    }
}
