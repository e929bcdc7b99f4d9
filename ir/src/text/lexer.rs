//! Tokens, read on demand.

use std::borrow::Cow;

use super::error::fail;
use super::{ErrorKind, Parsed};
use crate::Pos;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// `%name` or `%"name"`
    Local,
    /// `@name` or `@"name"`
    Item,
    Number,
    String,
    /// Punctuation, a stray character, or a string that isn't closed.
    Mark,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub pos: Pos,
    pub starts_line: bool,
}

impl<'s> Token<'s> {
    /// The name of a value or an item, or the text of a string.
    #[inline]
    pub fn name(&self) -> Parsed<Cow<'s, str>> {
        if !self.text.ends_with('"') {
            return Ok(Cow::Borrowed(&self.text[1..]));
        }
        String::from_utf8(self.unquote()?).map(Cow::Owned).or_else(|_| fail(self.pos, ErrorKind::NameNotText))
    }

    pub fn unquote(&self) -> Parsed<Vec<u8>> {
        let start = if self.kind == Kind::String { 1 } else { 2 };
        let mut rest = &self.text.as_bytes()[start..self.text.len() - 1];
        let mut bytes = Vec::with_capacity(rest.len());
        let digit = |digit: u8| char::from(digit).to_digit(16).unwrap_or(0) as u8;
        loop {
            let (byte, length) = match *rest {
                [] => return Ok(bytes),
                [b'\\', byte @ (b'\\' | b'"'), ..] => (byte, 2),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', b'x', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                    (digit(high) << 4 | digit(low), 4)
                }
                [b'\\', ..] => {
                    return fail(Pos(self.pos.0 + (self.text.len() - 1 - rest.len()) as u32), ErrorKind::BadEscape);
                }
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }
}

/// Whether a byte can stand in a word or in a name without quotes.
#[inline]
pub(super) fn is_name_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

#[derive(Clone)]
pub(super) struct Lexer<'s> {
    source: &'s str,
    /// Where the token before `token` ends.
    previous_end: usize,
    /// The next token to be taken.
    pub token: Token<'s>,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s str) -> Self {
        let token = Token { kind: Kind::End, text: "", pos: Pos(0), starts_line: true };
        let mut lexer = Self { source, previous_end: 0, token };
        lexer.scan(source.len() - source.trim_start_matches('\u{feff}').len());
        lexer
    }

    #[inline]
    pub fn take(&mut self) -> Token<'s> {
        let token = self.token;
        self.scan(token.pos.0 as usize + token.text.len());
        token
    }

    /// Takes the word or mark if it comes next.
    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.token.text == text;
        if found {
            self.take();
        }
        found
    }

    /// Takes the next word, if `read` knows it.
    #[inline]
    pub fn eat_word<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let value = if self.token.kind == Kind::Word { read(self.token.text)? } else { return None };
        self.take();
        Some(value)
    }

    #[inline]
    pub fn word<T>(&mut self, expected: &'static str, read: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        self.eat_word(read).map_or_else(|| self.unexpected(expected), Ok)
    }

    #[inline]
    pub fn take_kind(&mut self, kind: Kind, expected: &'static str) -> Parsed<Token<'s>> {
        if self.token.kind == kind { Ok(self.take()) } else { self.unexpected(expected) }
    }

    /// Takes a word or mark, which is given between backquotes.
    #[inline]
    pub fn expect(&mut self, quoted: &'static str) -> Parsed {
        if self.eat(&quoted[1..quoted.len() - 1]) { Ok(()) } else { self.unexpected(quoted) }
    }

    /// Reads items and commas up to a closing mark, which is given between backquotes.
    pub fn list(&mut self, close: &'static str, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        while !self.eat(&close[1..2]) {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn at_line_end(&self) -> bool {
        self.token.starts_line || self.token.kind == Kind::End || self.token.text == "}"
    }

    #[cold]
    pub fn unexpected<T>(&self, expected: &'static str) -> Parsed<T> {
        let found = match self.token.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::Mark if self.token.text.contains('"') => "a string that isn't closed".to_owned(),
            _ => format!("`{}`", self.token.text.chars().take(60).flat_map(visible).collect::<String>()),
        };
        fail(self.token.pos, ErrorKind::Expected { expected, found })
    }

    /// Fails at the end of the previous line, unless this token continues it.
    #[inline]
    pub fn expect_more(&self, expected: &'static str) -> Parsed {
        if !self.token.starts_line {
            return Ok(());
        }
        fail(Pos(self.previous_end as u32), ErrorKind::Expected { expected, found: "the end of the line".to_owned() })
    }

    /// Moves past the next `}`, or to the end, faster than by tokens.
    pub fn skip_body(&mut self) {
        let bytes = self.source.as_bytes();
        let mut at = self.token.pos.0 as usize;
        loop {
            at = self.skip_while(at, |byte| !matches!(byte, b'}' | b'"' | b'/'));
            at = match bytes[at..] {
                [] => return self.scan(at),
                [b'}', ..] => return self.scan(at + 1),
                [b'"', ..] => self.string(at, Kind::String).1,
                [b'/', b'/', ..] => self.skip_while(at, |byte| !matches!(byte, b'\n' | b'\r')),
                _ => at + 1,
            };
        }
    }

    #[inline]
    fn skip_while(&self, mut at: usize, skips: impl Fn(u8) -> bool) -> usize {
        while self.source.as_bytes().get(at).is_some_and(|&byte| skips(byte)) {
            at += 1;
        }
        at
    }

    fn scan(&mut self, mut at: usize) {
        let bytes = self.source.as_bytes();
        let mut starts_line = false;
        self.previous_end = at;
        let (kind, end) = loop {
            match bytes[at..] {
                [b' ' | b'\t', ..] => at += 1,
                [b'\n' | b'\r', ..] => (at, starts_line) = (at + 1, true),
                [b'/', b'/', ..] => at = self.skip_while(at, |byte| !matches!(byte, b'\n' | b'\r')),
                [b'%', ..] => break self.name(at + 1, Kind::Local),
                [b'@', ..] => break self.name(at + 1, Kind::Item),
                [b'"', ..] => break self.string(at, Kind::String),
                [b'-', b'>', ..] => break (Kind::Mark, at + 2),
                [b'0'..=b'9' | b'-', ..] => break (Kind::Number, self.number_end(at + 1)),
                [byte, ..] if is_name_byte(byte) => break (Kind::Word, self.skip_while(at, is_name_byte)),
                [_, ..] => break (Kind::Mark, at + 1),
                [] => break (Kind::End, at),
            }
        };
        self.token = Token { kind, text: &self.source[at..end], pos: Pos(at as u32), starts_line };
    }

    #[inline]
    fn name(&self, start: usize, kind: Kind) -> (Kind, usize) {
        match self.skip_while(start, is_name_byte) {
            end if end > start => (kind, end),
            _ if self.source.as_bytes().get(start) == Some(&b'"') => self.string(start, kind),
            _ => (Kind::Mark, start),
        }
    }

    fn string(&self, quote: usize, kind: Kind) -> (Kind, usize) {
        let mut at = quote + 1;
        loop {
            match self.source.as_bytes()[at..] {
                [b'"', ..] => return (kind, at + 1),
                [] | [b'\n', ..] => return (Kind::Mark, at),
                [b'\\', b'\\' | b'"', ..] => at += 2,
                _ => at += 1,
            }
        }
    }

    fn number_end(&self, start: usize) -> usize {
        let end = self.skip_while(start, is_name_byte);
        match self.source.as_bytes()[end - 1..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => self.skip_while(end + 1, is_name_byte),
            _ => end,
        }
    }
}

/// Keeps control characters out of messages.
fn visible(character: char) -> Vec<char> {
    if character.is_control() { character.escape_default().collect() } else { vec![character] }
}
