//! Moving past text without reading it.

use memchr::{memchr2, memrchr};

use super::{BRACKET, Scanner, is};
use crate::error::{Error, Result};

impl Scanner<'_> {
    /// Skips one token, or from an opening bracket to the one that closes it.
    pub fn skip(&mut self) -> Result<()> {
        match self.peek() {
            _ if self.is_done() => return Err(self.expected("more text")),
            b'(' | b'[' | b'{' => self.skip_brackets()?,
            b'"' => _ = self.string()?,
            _ => self.advance(self.peek_word().len().max(1)),
        }
        Ok(())
    }

    /// Skips to the first token on a later line, unless brackets or punctuation show that the statement goes on there.
    pub fn skip_statement(&mut self) -> Result<()> {
        loop {
            let goes_on = matches!(self.peek(), b',' | b'=');
            self.skip()?;
            if self.is_done() || (!goes_on && self.starts_line() && !b"{[(<>,#".contains(&self.peek())) {
                return Ok(());
            }
        }
    }

    /// Skips a statement whose last token is a closing brace, which as a rule ends its line.
    pub fn skip_braced_statement(&mut self) -> Result<()> {
        let line = self.line();
        if line.last() != Some(&b'}') {
            return self.skip_statement();
        }
        self.advance(line.len());
        Ok(())
    }

    /// Skips from a function's opening brace to the one that closes it, looking only at lines that have a brace.
    pub fn skip_body(&mut self) -> Result<()> {
        let unclosed = |start| Error::invalid(start, "this function's body never ends");
        let (start, mut depth) = (self.pos(), 0_u32);
        loop {
            let brace = self.at + memchr2(b'{', b'}', self.rest()).ok_or_else(|| unclosed(start))?;
            self.at += memrchr(b'\n', &self.text[self.at..brace]).unwrap_or(0);
            while self.at <= brace {
                match self.peek() {
                    b'{' => depth += 1,
                    b'}' => depth = depth.saturating_sub(1),
                    b'"' => {
                        self.string()?;
                        continue;
                    }
                    _ => {}
                }
                if depth == 0 {
                    self.advance(1);
                    return Ok(());
                }
                self.step();
            }
        }
    }

    /// Whether only blanks stand before the cursor on its line.
    pub fn starts_line(&self) -> bool {
        self.text[..self.at]
            .iter()
            .rfind(|byte| !matches!(byte, b' ' | b'\t'))
            .is_none_or(|byte| matches!(byte, b'\n' | b'\r'))
    }

    fn skip_brackets(&mut self) -> Result<()> {
        let (start, mut depth) = (self.pos(), 0_u32);
        while let Some(distance) = self.rest().iter().position(|&byte| is(BRACKET, byte)) {
            self.at += distance;
            match self.peek() {
                b'"' => _ = self.string()?,
                b';' => self.skip_blanks(),
                bracket => {
                    depth = if matches!(bracket, b'(' | b'[' | b'{') { depth + 1 } else { depth - 1 };
                    if depth == 0 {
                        self.advance(1);
                        return Ok(());
                    }
                    self.at += 1;
                }
            }
        }
        Err(Error::invalid(start, "this bracket is never closed"))
    }

    /// Moves past one byte, or past blanks and comments.
    fn step(&mut self) {
        let before = self.at;
        self.skip_blanks();
        self.at += usize::from(self.at == before);
    }
}
