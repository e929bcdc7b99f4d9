//! The header, and the instructions that follow it.

use std::borrow::Cow;

use rspirv::binary::Decoder;
use rspirv::spirv::{MAGIC_NUMBER, MAJOR_VERSION, MINOR_VERSION, Op as Opcode};
use wavesmith_ir::Pos;

use crate::error::{Error, Result};
use crate::limits;

const WORD: usize = 4;
pub const FIRST_INSTRUCTION: Pos = Pos(5 * WORD as u32);

/// Checks the header. The words of a big-endian module are turned round.
pub fn little_endian(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    Error::check_limit(Pos(0), bytes.len() as u64, limits::INPUT_BYTES, "bytes of input")?;
    let (words, rest) = bytes.as_chunks::<WORD>();
    let bytes = match words.first().map(|&magic| u32::from_le_bytes(magic)) {
        Some(MAGIC_NUMBER) => Cow::Borrowed(bytes),
        Some(magic) if magic.swap_bytes() == MAGIC_NUMBER => {
            words.iter().flat_map(|&word| u32::from_be_bytes(word).to_le_bytes()).collect()
        }
        _ => {
            let why = "the file does not start with SPIR-V's magic number; `spirv-as` turns SPIR-V text into a binary";
            return Err(Error::invalid(Pos(0), why));
        }
    };
    if bytes.len() < FIRST_INSTRUCTION.0 as usize || !rest.is_empty() {
        return Err(Error::invalid(Pos(0), "the file ends within its header or within a word"));
    }
    match (bytes[WORD + 2], bytes[WORD + 1]) {
        (MAJOR_VERSION, ..=MINOR_VERSION) => Ok(bytes),
        (major, minor) => Err(Error::unsupported(Pos(0), format!("SPIR-V {major}.{minor}"))),
    }
}

/// A module that `little_endian` gave.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    words: &'a [[u8; WORD]],
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { words: bytes.as_chunks().0 }
    }

    /// Every id is less.
    pub fn bound(self) -> u32 {
        self.words.get(3).map_or(0, |&word| u32::from_le_bytes(word))
    }

    pub fn end(self) -> Pos {
        Pos((self.words.len() * WORD) as u32)
    }

    /// The opcode at `pos`, the words after it, and the next instruction's place.
    #[inline]
    pub fn split(self, pos: Pos) -> Result<(u32, &'a [[u8; WORD]], Pos)> {
        let start = pos.0 as usize / WORD;
        let first = self.words.get(start).map_or(0, |&word| u32::from_le_bytes(word));
        let end = start + (first >> 16) as usize;
        match self.words.get(start + 1..end) {
            Some(operands) => Ok((first & 0xffff, operands, Pos((end * WORD) as u32))),
            None => Err(Error::invalid(pos, "an instruction has no words, or goes past the end of the file")),
        }
    }

    pub fn last_word(self, instruction: &Instruction) -> u32 {
        u32::from_le_bytes(self.words[instruction.next.0 as usize / WORD - 1])
    }

    #[inline]
    pub fn at(self, pos: Pos) -> Result<Instruction<'a>> {
        let (number, operands, next) = self.split(pos)?;
        let Some(opcode) = Opcode::from_u32(number) else {
            return Err(Error::unsupported(pos, format!("the unknown opcode {number}")));
        };
        // The decoder can panic past a limit of its own, so it gets none, and only this instruction's bytes.
        Ok(Instruction { opcode, pos, next, operands: Decoder::new(operands.as_flattened()) })
    }
}

/// Gives its operands one by one.
pub struct Instruction<'a> {
    pub opcode: Opcode,
    pub pos: Pos,
    pub next: Pos,
    operands: Decoder<'a>,
}

impl Instruction<'_> {
    /// The number of operands' words that are left.
    #[inline]
    pub fn remaining(&self) -> usize {
        ((self.next.0 - self.pos.0) as usize - self.operands.offset()) / WORD - 1
    }

    #[inline]
    pub fn optional(&mut self) -> Option<u32> {
        if self.remaining() == 0 { None } else { self.operands.word().ok() }
    }

    #[inline]
    pub fn word(&mut self) -> Result<u32> {
        self.optional().ok_or_else(|| self.invalid("has too few operands"))
    }

    #[inline]
    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut words = [0; N];
        for word in &mut words {
            *word = self.word()?;
        }
        Ok(words)
    }

    /// A number of this many bits, which takes one word or two.
    #[inline]
    pub fn literal(&mut self, bits: u32) -> Result<u64> {
        let low = u64::from(self.word()?);
        Ok(if bits > 32 { low | u64::from(self.word()?) << 32 } else { low & u64::MAX >> (64 - bits.max(1)) })
    }

    pub fn string(&mut self) -> Result<String> {
        self.operands.string().map_err(|_| self.invalid("has a string that is not UTF-8 or has no end"))
    }

    /// One of a kind of numbers, which `decode` knows.
    pub fn enumerant<T>(&mut self, kind: &str, decode: fn(u32) -> Option<T>) -> Result<T> {
        let number = self.word()?;
        decode(number).ok_or_else(|| Error::unsupported(self.pos, format!("the unknown {kind} {number}")))
    }

    #[cold]
    pub fn invalid(&self, fault: &str) -> Error {
        Error::invalid(self.pos, format!("`{}` {fault}", name_of(self.opcode)))
    }

    #[cold]
    pub fn unsupported(&self) -> Error {
        Error::unsupported(self.pos, format!("the instruction `{}`", name_of(self.opcode)))
    }
}

#[cold]
#[inline(never)]
pub fn name_of(opcode: Opcode) -> String {
    format!("Op{opcode:?}")
}
