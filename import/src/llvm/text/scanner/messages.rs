//! Errors about the token under the cursor.

use super::Scanner;
use crate::error::{Error, ErrorKind};

impl Scanner<'_> {
    /// The token here, for a message.
    pub fn token(&self) -> String {
        let mut end = Self { at: self.at + usize::from(b"%@!#".contains(&self.peek())), ..*self };
        let length = match end.peek() {
            b'"' => end.string().map_or(1, |inside| inside.len() + 2) + usize::from(self.peek() != b'"'),
            _ => end.at - self.at + end.peek_word().len(),
        };
        let text = String::from_utf8_lossy(&self.rest()[..self.rest().len().min(length.clamp(4, 200))]);
        if length == 0 { text.chars().take(1).collect() } else { text[..text.floor_char_boundary(length)].to_owned() }
    }

    #[cold]
    pub fn expected(&self, expected: &str) -> Error {
        let found = match self.is_done() {
            true => "the end of the file".to_owned(),
            false => format!("`{}`", self.token().replace(char::is_control, "\u{fffd}")),
        };
        Error::new(self.pos(), ErrorKind::Expected { expected: expected.to_owned(), found })
    }

    #[cold]
    pub fn undefined(&self) -> Error {
        Error::undefined(self.pos(), self.token())
    }

    #[cold]
    pub fn redefined(&self) -> Error {
        Error::redefined(self.pos(), self.token())
    }

    /// Refuses the token here, which is a `what`.
    #[cold]
    pub fn unsupported(&self, what: &str) -> Error {
        Error::unsupported(self.pos(), format!("{what} `{}`", self.token()))
    }

    #[cold]
    pub(super) fn expected_text(&self, text: &[u8]) -> Error {
        self.expected(&format!("`{}`", text.escape_ascii()))
    }
}
