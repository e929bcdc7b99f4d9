//! The container: blocks of records of numbers, packed into bits.

use smallvec::SmallVec;
use wavesmith_ir::Pos;

use crate::error::{Error, Result};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: u32 = 0x0b17_c0de;
const WIDEST_FIELD: u64 = 32;
/// Literals take no bits, so without a bound a short record could stand for very many numbers. LLVM uses about 20.
const MOST_FIELDS: u64 = 64;
/// No block of a higher id is read, so none needs its abbreviations.
const BLOCK_IDS: usize = 32;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// Where a block's contents lie.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub id: u32,
    /// Of the number that starts each entry, in bits.
    width: u32,
    pub start: u32,
    pub end: u32,
}

pub enum Entry {
    /// With its code.
    Record(u32),
    /// The cursor has moved past it.
    Block(Span),
}

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    /// Of the field after it, which is the last.
    Array,
    /// Gives two numbers: where its bytes start in the file, and where they end.
    Blob,
}

type Abbreviation = SmallVec<[Field; 6]>;

/// The abbreviations that each kind of block starts with.
#[derive(Default)]
pub struct BlockInfo([Vec<Abbreviation>; BLOCK_IDS]);

impl BlockInfo {
    pub fn read(bytes: &[u8], span: Span) -> Result<Self> {
        const SET_BLOCK_ID: u32 = 1;
        let mut info = Self::default();
        let (mut block, mut operands, mut id) = (Block::new(bytes, span), Vec::new(), u64::MAX);
        loop {
            let entry = block.next(&mut operands)?;
            let defined = block.own.drain(..);
            if let Some(abbreviations) = usize::try_from(id).ok().and_then(|id| info.0.get_mut(id)) {
                abbreviations.extend(defined);
            }
            match (entry, operands.drain(..).next()) {
                (None, _) => return Ok(info),
                (Some(Entry::Record(SET_BLOCK_ID)), Some(next)) => id = next,
                _ => {}
            }
        }
    }

    pub fn open<'a>(&'a self, bytes: &'a [u8], span: Span) -> Block<'a> {
        Block { inherited: self.0.get(span.id as usize).map_or(&[], Vec::as_slice), ..Block::new(bytes, span) }
    }
}

/// The blocks at the top of a file, which may have a wrapper.
pub fn top_blocks(bytes: &[u8]) -> Result<impl Iterator<Item = Result<Span>>> {
    let word = |index: usize| bytes.as_chunks().0.get(index).map(|&word| u32::from_le_bytes(word) as usize);
    let (start, end) = match (word(0), word(2), word(3)) {
        (Some(magic), Some(start), Some(size)) if magic == WRAPPER_MAGIC as usize => {
            (start, start.saturating_add(size))
        }
        _ => (0, bytes.len()),
    };
    if !start.is_multiple_of(4) || !bytes.get(start..end).is_some_and(|stream| stream.starts_with(MAGIC)) {
        return Err(Error::invalid(Pos(0), "the file is not LLVM bitcode"));
    }
    let mut bits = Bits { bytes, at: (start + MAGIC.len()) as u64 * 8 };
    // Padding may follow the last block.
    Ok(std::iter::from_fn(move || (bits.at < end as u64 * 8 && bits.fixed(2) == 1).then(|| bits.block(end as u64 * 8))))
}

#[cold]
pub fn damaged(pos: Pos, what: &str) -> Error {
    Error::invalid(pos, format!("the bitcode is damaged: {what}"))
}

/// A cursor within one block.
pub struct Block<'a> {
    bits: Bits<'a>,
    width: u32,
    end: u64,
    inherited: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    /// Of the latest entry.
    pub pos: Pos,
}

impl<'a> Block<'a> {
    /// For a kind of block that inherits no abbreviations.
    pub fn new(bytes: &'a [u8], span: Span) -> Self {
        let bits = Bits { bytes, at: u64::from(span.start) * 8 };
        Self { bits, width: span.width, end: u64::from(span.end) * 8, inherited: &[], own: Vec::new(), pos: Pos(0) }
    }

    /// Appends a record's operands. Gives `None` at the block's end.
    #[inline]
    pub fn next(&mut self, operands: &mut Vec<u64>) -> Result<Option<Entry>> {
        let mut bits = self.bits;
        let entry = loop {
            self.pos = bits.pos();
            match bits.fixed(self.width) {
                0 => break None,
                1 => break Some(Entry::Block(bits.block(self.end)?)),
                2 => self.own.push(bits.abbreviation()?),
                3 => {
                    let (code, count) = (bits.variable(6), bits.count(6, self.end)?);
                    bits = bits.unabbreviated(count, operands);
                    break Some(Entry::Record(code as u32));
                }
                id => {
                    let index = id as usize - 4;
                    let known = self.inherited.get(index).or_else(|| self.own.get(index - self.inherited.len()));
                    let fields = known.ok_or_else(|| damaged(self.pos, "an unknown abbreviation"))?;
                    break Some(Entry::Record(bits.abbreviated(fields, self.end, operands)?));
                }
            }
        };
        self.bits = bits;
        // A real file spends several bits on each operand.
        if bits.at > self.end || operands.len() / 8 > bits.bytes.len() {
            return Err(damaged(self.pos, "a record is too long for its block"));
        }
        Ok(entry)
    }

    /// Has `read` read each record, with its code. Inner blocks are skipped.
    #[inline]
    pub fn for_each(mut self, mut read: impl FnMut(u32, Fields) -> Result<()>) -> Result<()> {
        let mut operands = Vec::with_capacity(64);
        while let Some(entry) = self.next(&mut operands)? {
            if let Entry::Record(code) = entry {
                read(code, Fields { rest: &operands, pos: self.pos })?;
            }
            operands.clear();
        }
        Ok(())
    }
}

/// The operands of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub rest: &'a [u64],
    pub pos: Pos,
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.array().map(|[only]| only)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(|| self.too_short())?;
        self.rest = rest;
        Ok(*taken)
    }

    pub fn take(&mut self, count: u64) -> Result<&'a [u64]> {
        usize::try_from(count).ok().and_then(|count| self.rest.split_off(..count)).ok_or_else(|| self.too_short())
    }

    /// An operand that older versions lack, or that is left out where it is zero.
    #[inline]
    pub fn optional(&mut self) -> u64 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    /// All that remains, as bytes.
    pub fn text(&self) -> impl Iterator<Item = u8> + use<'a> {
        self.rest.iter().map(|&byte| byte as u8)
    }

    pub fn blob<'b>(&mut self, bytes: &'b [u8]) -> Result<&'b [u8]> {
        let [start, end] = self.array()?;
        bytes.get(start as usize..end as usize).ok_or_else(|| self.too_short())
    }

    #[cold]
    fn too_short(&self) -> Error {
        damaged(self.pos, "a record is too short")
    }
}

/// Beyond the end it reads zeros, which end every number and block.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub at: u64,
}

impl Bits<'_> {
    #[inline(always)]
    fn pos(&self) -> Pos {
        Pos((self.at / 8) as u32)
    }

    /// At least 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.pos().0 as usize;
        let word = self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk);
        word.map_or_else(|| last_word(self.bytes, start), |&word| u64::from_le_bytes(word)) >> (self.at % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & !(u64::MAX << width);
        self.at += u64::from(width);
        value
    }

    /// A number in chunks, whose top bit says whether another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let (word, more) = (self.peek(), 1 << (width - 1));
        let (mut value, mut shift) = (word & (more - 1), width - 1);
        self.at += u64::from(width);
        let mut goes_on = word & more != 0;
        while goes_on {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)).wrapping_shl(shift);
            (shift, goes_on) = (shift.wrapping_add(width - 1), chunk & more != 0);
        }
        value
    }

    /// Appends numbers in chunks of 6 bits, and gives the cursor after them. They are most of a small file, and
    /// nearly all have one chunk or two.
    #[inline]
    fn unabbreviated(mut self, count: usize, operands: &mut Vec<u64>) -> Self {
        let start = operands.len();
        operands.resize(start + count, 0);
        for operand in &mut operands[start..] {
            let word = self.peek();
            if word & 1 << 5 == 0 {
                (*operand, self.at) = (word & 31, self.at + 6);
            } else if word & 1 << 11 == 0 {
                (*operand, self.at) = (word & 31 | word >> 1 & 31 << 5, self.at + 12);
            } else {
                *operand = self.variable(6);
            }
        }
        self
    }

    /// The number of items that follow, each of at least `width` bits.
    #[inline(always)]
    fn count(&mut self, width: u64, end: u64) -> Result<usize> {
        let count = self.variable(6);
        if count.saturating_mul(width) > end.saturating_sub(self.at) {
            return Err(damaged(self.pos(), "a record is too long for its block"));
        }
        Ok(count as usize)
    }

    fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }

    /// Reads a block's header, and skips its contents.
    fn block(&mut self, limit: u64) -> Result<Span> {
        let (pos, id, width) = (self.pos(), self.variable(8), self.variable(4));
        self.align();
        let (words, start) = (self.fixed(32), self.pos().0);
        self.at += words * 32;
        if self.at > limit || !(2..=WIDEST_FIELD).contains(&width) {
            return Err(damaged(pos, "a block is cut short or malformed"));
        }
        Ok(Span { id: id.try_into().unwrap_or(u32::MAX), width: width as u32, start, end: self.pos().0 })
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let (pos, count) = (self.pos(), self.variable(5));
        let fields: Option<Abbreviation> = (0..count.min(MOST_FIELDS)).map(|_| self.field_kind()).collect();
        let is_scalar = |field: &Field| !matches!(field, Field::Array | Field::Blob);
        let is_valid = |fields: &Abbreviation| match fields.as_slice() {
            [scalars @ .., Field::Array, Field::Fixed(_) | Field::Variable(_) | Field::Char6]
            | [scalars @ .., Field::Blob]
            | scalars => !scalars.is_empty() && scalars.iter().all(is_scalar) && count <= MOST_FIELDS,
        };
        fields.filter(is_valid).ok_or_else(|| damaged(pos, "a malformed abbreviation"))
    }

    fn field_kind(&mut self) -> Option<Field> {
        if self.fixed(1) == 1 {
            return Some(Field::Literal(self.variable(8)));
        }
        match self.fixed(3) {
            encoding @ (1 | 2) => match self.variable(5) {
                0 => Some(Field::Literal(0)),
                width @ ..=WIDEST_FIELD if encoding == 1 => Some(Field::Fixed(width as u32)),
                width @ 2..=WIDEST_FIELD => Some(Field::Variable(width as u32)),
                _ => None,
            },
            3 => Some(Field::Array),
            4 => Some(Field::Char6),
            5 => Some(Field::Blob),
            _ => None,
        }
    }

    /// Gives the record's code.
    #[inline(always)]
    fn abbreviated(&mut self, fields: &[Field], end: u64, operands: &mut Vec<u64>) -> Result<u32> {
        let code = self.scalar(fields[0]);
        for &field in &fields[1..] {
            match field {
                Field::Array => {
                    let (count, element) = (self.count(1, end)?, fields[fields.len() - 1]);
                    operands.extend((0..count).map(|_| self.scalar(element)));
                    break;
                }
                Field::Blob => {
                    let length = self.count(8, end)? as u64;
                    self.align();
                    operands.extend([self.at / 8, self.at / 8 + length]);
                    self.at += length * 8;
                    self.align();
                }
                _ => operands.push(self.scalar(field)),
            }
        }
        Ok(code as u32)
    }

    #[inline(always)]
    fn scalar(&mut self, field: Field) -> u64 {
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            _ => CHAR6[self.fixed(6) as usize % 64].into(),
        }
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
