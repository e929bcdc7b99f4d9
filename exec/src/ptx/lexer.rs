//! Splits PTX into tokens, and reads its literals.

use wavesmith_ir::{Type, float};

use super::types::{Kind, Scalar};
use crate::Rejection;

pub type Result<T> = std::result::Result<T, Rejection>;

/// A place in the text. A token is a word, a directive, a string or one other character; at the end it is empty.
#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    pub text: &'a str,
    pub token: &'a str,
    /// Where `token` starts.
    pub at: usize,
}

#[derive(Clone, Copy)]
pub enum Literal {
    Integer(u64),
    Float(Type, u64),
}

impl Literal {
    /// The bits of the literal as an operand of this type, if it can be one.
    pub fn bits(self, ty: Scalar) -> Option<u64> {
        match (self, ty.kind) {
            (Self::Integer(number), Kind::Predicate) => Some((number != 0).into()),
            (Self::Integer(number), Kind::Bits | Kind::Signed | Kind::Unsigned) => Some(number & ty.mask()),
            (Self::Float(own, bits), Kind::Bits | Kind::Float) if own.bits() == ty.bits => Some(bits),
            (Self::Float(own, bits), Kind::Float) => Some(float::from_f64(ty.float(), float::to_f64(own, bits))),
            _ => None,
        }
    }
}

pub fn line_number(text: &str, at: usize) -> usize {
    1 + text[..at].matches('\n').count()
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lexer = Self { text, token: "", at: 0 };
        lexer.seek(text.len() - text.trim_start_matches('\u{feff}').len());
        lexer
    }

    fn seek(&mut self, at: usize) {
        let mut rest = self.text[at..].trim_ascii_start();
        while let Some(closer) = [("//", "\n"), ("/*", "*/")].iter().find(|(opener, _)| rest.starts_with(opener)) {
            rest = rest[2..].split_once(closer.1).map_or("", |(_, after)| after).trim_ascii_start();
        }
        (self.at, self.token) = (self.text.len() - rest.len(), &rest[..token_length(rest)]);
    }

    /// Gives the token and moves past it.
    pub fn advance(&mut self) -> &'a str {
        let token = self.token;
        self.seek(self.at + token.len());
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.token == token && !self.advance().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn skip_line(&mut self) {
        self.seek(self.text[self.at..].find('\n').map_or(self.text.len(), |length| self.at + length));
    }

    /// Moves past the next `closer` that is outside any braces.
    pub fn skip_past(&mut self, closer: &str) -> Result<()> {
        let mut depth = 0usize;
        while depth > 0 || !self.eat(closer) {
            match self.advance() {
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                "" => return Err(self.expected(&format!("`{closer}`"))),
                _ => {}
            }
        }
        Ok(())
    }

    /// One or more items with commas between them.
    pub fn list<T, L: Default + Extend<T>>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<L> {
        let mut items = L::default();
        loop {
            items.extend([item(self)?]);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    /// A list in parentheses, which may be empty or absent.
    pub fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.eat("(") || self.eat(")") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")").map(|()| items)
    }

    pub fn is_name(&self) -> bool {
        self.token.starts_with(|first: char| first.is_ascii_alphabetic() || matches!(first, '_' | '$' | '%'))
    }

    pub fn name(&mut self) -> Result<&'a str> {
        if self.is_name() { Ok(self.advance()) } else { Err(self.expected("a name")) }
    }

    pub fn literal(&mut self) -> Result<Literal> {
        let is_negative = self.eat("-");
        let literal = match literal(self.token).ok_or_else(|| self.expected("a number"))? {
            Literal::Integer(number) if is_negative => Literal::Integer(number.wrapping_neg()),
            Literal::Float(ty, bits) if is_negative => Literal::Float(ty, bits ^ ty.sign_bit()),
            literal => literal,
        };
        self.advance();
        Ok(literal)
    }

    pub fn count(&mut self) -> Result<u32> {
        match literal(self.token) {
            Some(Literal::Integer(number)) if number <= u32::MAX.into() => {
                self.advance();
                Ok(number as u32)
            }
            _ => Err(self.expected("a number below 2^32")),
        }
    }

    /// What is added to a name, if anything.
    pub fn offset(&mut self) -> Result<u64> {
        if !self.eat("+") && self.token != "-" {
            return Ok(0);
        }
        self.literal()?.bits(Scalar::U64).ok_or_else(|| self.error("an offset must be an integer"))
    }

    pub fn expected(&self, what: &str) -> Rejection {
        match self.token {
            "" => self.error(format!("expected {what}, but the file ends")),
            token => self.error(format!("expected {what}, found `{}`", &token[..token.floor_char_boundary(60)])),
        }
    }

    pub fn unsupported(&self, what: impl std::fmt::Display) -> Rejection {
        self.error(format!("the emulator does not support {what}"))
    }

    #[cold]
    pub fn error(&self, cause: impl Into<String>) -> Rejection {
        Rejection::Ptx { line: line_number(self.text, self.at), cause: cause.into() }
    }
}

fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%');
    let Some(&first) = bytes.first() else { return 0 };
    if first == b'"' {
        return text[1..].find(['"', '\n']).map_or(text.len(), |length| length + 2);
    }
    if !is_word(first) && first != b'.' {
        return text.ceil_char_boundary(1);
    }
    let mut length = 1;
    loop {
        length += match bytes[length..] {
            [byte, ..] if is_word(byte) => 1,
            [b'.', ..] if first != b'.' => 1,
            [b':', b':', ..] => 2,
            [b'+' | b'-', ..] if first.is_ascii_digit() && is_before_exponent(&text[..length]) => 1,
            _ => return length,
        };
    }
}

fn is_before_exponent(number: &str) -> bool {
    number.strip_suffix(['e', 'E']).is_some_and(|digits| digits.bytes().all(|it| it.is_ascii_digit() || it == b'.'))
}

fn literal(token: &str) -> Option<Literal> {
    let integer = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    match token.split_at_checked(2) {
        _ if !token.starts_with(|first: char| first.is_ascii_digit()) => None,
        Some(("0f" | "0F", digits)) if digits.len() == 8 => Some(Literal::Float(Type::F32, integer(digits, 16)?)),
        Some(("0d" | "0D", digits)) if digits.len() == 16 => Some(Literal::Float(Type::F64, integer(digits, 16)?)),
        Some(("0x" | "0X", digits)) => integer(digits, 16).map(Literal::Integer),
        Some(("0b" | "0B", digits)) => integer(digits, 2).map(Literal::Integer),
        _ if token.contains(['.', 'e', 'E']) => Some(Literal::Float(Type::F64, token.parse::<f64>().ok()?.to_bits())),
        _ => integer(token, if token.starts_with('0') { 8 } else { 10 }).map(Literal::Integer),
    }
}
