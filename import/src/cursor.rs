//! The tokens of MLIR and HLO text. Between calls the cursor rests on the first byte of a token.

use memchr::{memchr2, memmem};
use wavesmith_ir::Pos;

use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// May be part of a keyword.
const WORD: u8 = 1;
/// May be part of a value's or a block's name.
const NAME: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'$' | b'.' | b'_' | 0x80.. => WORD | NAME,
            b'-' => NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// Of the token before.
    last_end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        Error::check_limit(Pos(0), text.len() as u64, limits::INPUT_BYTES, "bytes of input")?;
        let mut cursor = Self { text, at: 0, last_end: 0 };
        cursor.advance(if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 });
        Ok(cursor)
    }

    /// Another cursor, on the token at `pos`.
    pub fn at(self, pos: Pos) -> Self {
        Self { at: pos.0 as usize, last_end: pos.0 as usize, ..self }
    }

    #[inline]
    pub fn pos(&self) -> Pos {
        Pos(self.at as u32)
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    #[inline]
    fn bytes(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The tokens passed since `start`.
    pub fn since(&self, start: Pos) -> &'a str {
        self.text.get(start.0 as usize..self.last_end).unwrap_or_default()
    }

    /// Whether nothing parts this token from the one before.
    pub fn is_adjacent(&self) -> bool {
        self.at == self.last_end
    }

    /// Whether a line ends between the token before and this one.
    pub fn starts_line(&self) -> bool {
        self.text.get(self.last_end..self.at).is_some_and(|gap| gap.contains(['\n', '\r']))
    }

    /// Moves past a token of this length, and the blanks and comments after it.
    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        self.last_end = self.at;
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                b'/' if self.skip_comment() => {}
                _ => return,
            }
        }
    }

    fn skip_comment(&mut self) -> bool {
        let rest = self.bytes();
        self.at += match rest {
            [_, b'/', ..] => memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
            [_, b'*', inside @ ..] => memmem::find(inside, b"*/").map_or(rest.len(), |end| end + 4),
            _ => return false,
        };
        true
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a str {
        let token = self.text.get(self.at..self.at + length).unwrap_or_default();
        self.advance(length);
        token
    }

    /// Takes punctuation, such as `,` or `->`.
    #[inline]
    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.bytes().starts_with(punctuation.as_bytes());
        if found {
            self.advance(punctuation.len());
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_token(punctuation)) }
    }

    #[inline]
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let after = self.bytes().strip_prefix(keyword.as_bytes());
        let found = after.is_some_and(|after| after.first().is_none_or(|&next| CLASSES[usize::from(next)] & WORD == 0));
        if found {
            self.advance(keyword.len());
        }
        found
    }

    pub fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected_token(keyword)) }
    }

    #[inline]
    fn run(&self, class: u8) -> usize {
        let rest = self.bytes();
        rest.iter().position(|&byte| CLASSES[usize::from(byte)] & class == 0).unwrap_or(rest.len())
    }

    /// The keyword here, which may be empty.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        self.rest().get(..self.run(WORD)).unwrap_or_default()
    }

    /// A keyword. `what` names it in the message if there is none.
    #[inline]
    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        match self.run(WORD) {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    /// The same, but it may hold `-`.
    #[inline]
    pub fn name(&mut self, what: &str) -> Result<&'a str> {
        match self.run(NAME) {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    /// The text of a literal: `-12`, `0xFF`, `2.5e-3`, `true`, `-inf`.
    pub fn literal(&mut self) -> Result<&'a str> {
        let rest = self.bytes();
        let is_part = |at: usize| match rest[at] {
            b'-' | b'+' => at == 0 || matches!(rest[at - 1], b'e' | b'E'),
            byte => byte.is_ascii_alphanumeric() || byte == b'.',
        };
        match (0..rest.len()).find(|&at| !is_part(at)).unwrap_or(rest.len()) {
            0 => Err(self.expected("a number")),
            length => Ok(self.take(length)),
        }
    }

    /// Decimal digits with an optional `-`. A letter may follow, as in `4x8`.
    #[inline]
    pub fn integer(&mut self) -> Result<i64> {
        let rest = self.bytes();
        let sign = usize::from(self.peek() == b'-');
        let length = sign + rest[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = self.rest().get(..length).and_then(|digits| digits.parse().ok());
        number.inspect(|_| self.advance(length)).ok_or_else(|| self.expected("an integer of at most 64 bits"))
    }

    /// Integers between commas, within the two brackets.
    pub fn integers(&mut self, open: &str, close: &str) -> Result<Vec<i64>> {
        self.expect(open)?;
        let mut numbers = Vec::new();
        while self.next_item(close, numbers.is_empty())? {
            numbers.push(self.integer()?);
        }
        Ok(numbers)
    }

    /// Takes the comma before an item of a list, or else the closing bracket.
    #[inline]
    pub fn next_item(&mut self, close: &str, is_first: bool) -> Result<bool> {
        match self.eat(close) {
            true => Ok(false),
            false if is_first || self.eat(",") => Ok(true),
            false => Err(self.expected(&format!("`,` or `{close}`"))),
        }
    }

    /// The text between quotes, with escapes as written.
    pub fn string(&mut self) -> Result<&'a str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (rest, mut end) = (self.bytes(), 1);
        while let Some(distance) = memchr2(b'"', b'\\', rest.get(end..).unwrap_or_default()) {
            end += distance;
            if rest[end] == b'"' {
                return Ok(&self.take(end + 1)[1..end]);
            }
            end += 2;
        }
        Err(Error::invalid(self.pos(), "this string never ends"))
    }

    /// Skips from an opening `(`, `[`, `{` or `<` to the bracket that closes it, and gives the text between.
    pub fn bracketed(&mut self) -> Result<&'a str> {
        let (start, open) = (self.at, self.peek());
        let close = match open {
            b'(' => b')',
            b'[' | b'{' | b'<' => open + 2,
            _ => return Err(self.expected("an opening bracket")),
        };
        let mut depth = 0_u32;
        while let Some(distance) = self.bytes().iter().position(|&byte| [open, close, b'"', b'/'].contains(&byte)) {
            self.at += distance;
            match self.peek() {
                b'"' => _ = self.string()?,
                b'/' => self.at += usize::from(!self.skip_comment()),
                // An arrow.
                b'>' if self.text.as_bytes()[self.at - 1] == b'-' => self.at += 1,
                bracket => {
                    depth = if bracket == open { depth + 1 } else { depth - 1 };
                    if depth == 0 {
                        let inside = &self.text[start + 1..self.at];
                        self.advance(1);
                        return Ok(inside);
                    }
                    self.at += 1;
                }
            }
        }
        Err(Error::invalid(Pos(start as u32), "this bracket is never closed"))
    }

    /// Skips a word, a string, a mark, or brackets with all that they hold.
    pub fn skip(&mut self) -> Result<()> {
        match self.peek() {
            _ if self.is_done() => return Err(self.expected("more text")),
            b'(' | b'[' | b'{' => _ = self.bracketed()?,
            b'"' => _ = self.string()?,
            _ => self.advance(self.run(NAME).max(1)),
        }
        Ok(())
    }

    /// The token here, for a message.
    pub fn token(&self) -> String {
        let sigil = usize::from(b"%@!#^".contains(&self.peek()));
        let length = sigil + Self { at: self.at + sigil, ..*self }.run(NAME);
        let rest = self.rest();
        rest[..rest.floor_char_boundary(length.clamp(1, 200))].replace(char::is_control, "\u{fffd}")
    }

    #[cold]
    pub fn expected(&self, expected: &str) -> Error {
        let found = if self.is_done() { "the end of the file".to_owned() } else { format!("`{}`", self.token()) };
        Error::new(self.pos(), ErrorKind::Expected { expected: expected.to_owned(), found })
    }

    #[cold]
    fn expected_token(&self, token: &str) -> Error {
        self.expected(&format!("`{token}`"))
    }

    #[cold]
    pub fn undefined(&self) -> Error {
        Error::undefined(self.pos(), self.token())
    }

    #[cold]
    pub fn redefined(&self) -> Error {
        Error::redefined(self.pos(), self.token())
    }
}
