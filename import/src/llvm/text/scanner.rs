//! A cursor over the text. Between calls it rests on the first byte of a token.

mod messages;
mod skipping;

use std::borrow::Cow;

use memchr::{memchr, memchr2};
use wavesmith_ir::Pos;

use crate::error::{Error, Result};
use crate::llvm::unit::utf8_name;

const BLANK: u8 = 1;
const WORD: u8 = 2;
/// Brackets, and what can hide them: strings and comments.
const BRACKET: u8 = 4;
const SPACES: u64 = u64::from_le_bytes([b' '; 8]);

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\r' | b'\n' => BLANK,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_' => WORD,
            b'(' | b'[' | b'{' | b')' | b']' | b'}' | b'"' => BRACKET,
            b';' => BLANK | BRACKET,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

/// What follows a `%`, or stands before a label's colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Number(u32),
    Text(&'a [u8]),
}

#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let at = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        let mut scanner = Self { text: text.as_bytes(), at };
        scanner.skip_blanks();
        scanner
    }

    /// Another cursor, on the token at `pos`.
    #[inline]
    pub fn at(self, pos: Pos) -> Self {
        Self { at: pos.0 as usize, ..self }
    }

    #[inline(always)]
    pub fn pos(&self) -> Pos {
        Pos(self.at as u32)
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Zero at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.peek_ahead(0)
    }

    #[inline(always)]
    pub fn peek_ahead(&self, distance: usize) -> u8 {
        self.text.get(self.at + distance).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// The next bytes, unless the text ends among them.
    #[inline(always)]
    pub fn window<const N: usize>(&self) -> Option<&'a [u8; N]> {
        // A 32-bit start can't overflow, which leaves one bounds check.
        let start = self.pos().0 as usize;
        self.text.get(start..start + N)?.first_chunk()
    }

    /// Moves past a token of this length.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        match self.window() {
            Some(&[b' ', next]) if !is(BLANK, next) => self.at += 1,
            Some(&[next, _]) if !is(BLANK, next) => {}
            _ => self.skip_blanks(),
        }
    }

    /// A quick way past `prefix` and a number, where they are spaced as LLVM prints them.
    #[inline(always)]
    pub fn number_after<const N: usize>(&mut self, prefix: &[u8; N]) -> Option<u64> {
        let (number, length) = (self.window() == Some(prefix)).then(|| self.digits(N))??;
        self.advance(length);
        Some(number)
    }

    #[inline(always)]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_text(&[punctuation])) }
    }

    #[inline(always)]
    pub fn eat_keyword<const N: usize>(&mut self, keyword: &[u8; N]) -> bool {
        let found = self.window() == Some(keyword) && !is(WORD, self.peek_ahead(N));
        if found {
            self.advance(N);
        }
        found
    }

    #[inline(always)]
    pub fn expect_keyword<const N: usize>(&mut self, keyword: &[u8; N]) -> Result<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected_text(keyword)) }
    }

    /// The keyword, number or bare name here, which may be empty.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !is(WORD, byte)).unwrap_or(rest.len())]
    }

    #[inline(always)]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Takes the next word if `meaning` knows it.
    #[inline(always)]
    pub fn choice<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        meaning(word).inspect(|_| self.advance(word.len()))
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        self.short_number().ok_or_else(|| self.expected("a number"))
    }

    /// A whole word of up to 18 digits.
    #[inline(always)]
    pub fn short_number(&mut self) -> Option<u64> {
        let (number, length) = self.digits(0)?;
        self.advance(length);
        Some(number)
    }

    /// The name after the sigil here.
    #[inline(always)]
    pub fn local_name(&mut self) -> Result<Name<'a>> {
        self.name_after(1)
    }

    #[inline]
    pub fn label_name(&mut self) -> Result<Name<'a>> {
        self.name_after(0)
    }

    /// The name after the sigil here, without quotes and with escapes as written.
    #[inline]
    pub fn name(&mut self) -> Result<&'a [u8]> {
        self.at += 1;
        self.bare_name()
    }

    /// The text between quotes, with escapes as written.
    pub fn string(&mut self) -> Result<&'a [u8]> {
        let inside = self.rest().strip_prefix(b"\"").ok_or_else(|| self.expected("a string"))?;
        let length = memchr(b'"', inside).ok_or_else(|| Error::invalid(self.pos(), "this string never ends"))?;
        self.advance(length + 2);
        Ok(&inside[..length])
    }

    fn line(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())]
    }

    /// The value of the digits after `skipped` bytes, and where they end.
    #[inline(always)]
    fn digits(&self, skipped: usize) -> Option<(u64, usize)> {
        let digit = |byte: u8| u64::from(byte).wrapping_sub(b'0'.into());
        if let Some(&bytes) = (Self { at: self.at + skipped, ..*self }).window::<4>() {
            match bytes.map(digit) {
                [a @ 0..10, ..] if !is(WORD, bytes[1]) => return Some((a, skipped + 1)),
                [a @ 0..10, b @ 0..10, ..] if !is(WORD, bytes[2]) => return Some((10 * a + b, skipped + 2)),
                [a @ 0..10, b @ 0..10, c @ 0..10, _] if !is(WORD, bytes[3]) => {
                    return Some((100 * a + 10 * b + c, skipped + 3));
                }
                [a, ..] if a >= 10 => return None,
                _ => {}
            }
        }
        self.many_digits(skipped)
    }

    fn many_digits(&self, skipped: usize) -> Option<(u64, usize)> {
        let (mut number, mut end) = (0_u64, skipped);
        while let digit @ 0..10 = self.peek_ahead(end).wrapping_sub(b'0') {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        ((1..=18).contains(&(end - skipped)) && !is(WORD, self.peek_ahead(end))).then_some((number, end))
    }

    #[inline(always)]
    fn name_after(&mut self, skipped: usize) -> Result<Name<'a>> {
        if let Some((number, length)) = self.digits(skipped).filter(|&(number, _)| number < u32::MAX.into()) {
            self.advance(length);
            return Ok(Name::Number(number as u32));
        }
        self.at += skipped;
        self.bare_name().map(Name::Text)
    }

    fn bare_name(&mut self) -> Result<&'a [u8]> {
        match self.peek_word() {
            [] if self.peek() == b'"' => self.string(),
            [] => Err(self.expected("a name")),
            word => {
                self.advance(word.len());
                Ok(word)
            }
        }
    }

    fn skip_blanks(&mut self) {
        match self.window() {
            Some(&[b'\n', b' ', b' ', next]) if !is(BLANK, next) => self.at += 3,
            _ => self.skip_many_blanks(),
        }
    }

    #[inline(never)]
    fn skip_many_blanks(&mut self) {
        let mut ahead = *self;
        loop {
            ahead.at += match ahead.peek() {
                // Labels' comments are aligned with long runs of spaces.
                b' ' => ahead
                    .window()
                    .map_or(1, |&bytes| (u64::from_le_bytes(bytes) ^ SPACES).trailing_zeros() as usize / 8),
                b'\n' | b'\t' | b'\r' => 1,
                b';' => ahead.line().len(),
                _ => break,
            };
        }
        self.at = ahead.at;
    }
}

/// Replaces `\\` and `\xx` by the bytes that they stand for.
pub fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return Cow::Borrowed(text);
    }
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    let mut bytes = Vec::with_capacity(text.len());
    while let Some(backslash) = memchr(b'\\', text) {
        let (byte, length) = match text[backslash + 1..] {
            [b'\\', ..] => (b'\\', 2),
            [high, low, ..] => hex(high).zip(hex(low)).map_or((b'\\', 1), |(high, low)| (high << 4 | low, 3)),
            _ => (b'\\', 1),
        };
        bytes.extend_from_slice(&text[..backslash]);
        bytes.push(byte);
        text = &text[backslash + length..];
    }
    bytes.extend_from_slice(text);
    Cow::Owned(bytes)
}

pub fn decode_name(text: &[u8], pos: Pos) -> Result<String> {
    utf8_name(unescape(text).into_owned(), pos)
}
