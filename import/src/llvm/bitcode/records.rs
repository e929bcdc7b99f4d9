//! Records that are kept, to be interpreted when something needs them.

use wavesmith_ir::Pos;

use super::stream::{Block, Entry, Fields};
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Record {
    pub code: u32,
    /// The type of a constant, or the place of any other record.
    pub note: u32,
    start: usize,
    end: usize,
}

#[derive(Default)]
pub struct Records {
    pub list: Vec<Record>,
    pub operands: Vec<u64>,
}

impl Records {
    pub fn clear(&mut self) {
        self.list.clear();
        self.operands.clear();
    }

    /// Reads the next entry. A record's operands stay until the call after this one, unless `keep` comes between.
    #[inline]
    pub fn read(&mut self, block: &mut Block) -> Result<Option<Entry>> {
        self.operands.truncate(self.kept());
        block.next(&mut self.operands)
    }

    /// The operands of the record just read.
    pub fn latest(&self, pos: Pos) -> Fields<'_> {
        Fields { rest: &self.operands[self.kept()..], pos }
    }

    #[inline]
    pub fn keep(&mut self, code: u32, note: u32) {
        self.list.push(Record { code, note, start: self.kept(), end: self.operands.len() });
    }

    /// Keeps each record of a block whose code is wanted.
    pub fn extend(&mut self, mut block: Block, is_wanted: impl Fn(u32) -> bool) -> Result<()> {
        while let Some(entry) = self.read(&mut block)? {
            if let Entry::Record(code) = entry
                && is_wanted(code)
            {
                self.keep(code, block.pos.0);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn get(&self, index: u64) -> Option<&Record> {
        self.list.get(usize::try_from(index).ok()?)
    }

    /// `pos` gets the blame for what they lack.
    #[inline]
    pub fn fields(&self, record: &Record, pos: Pos) -> Fields<'_> {
        Fields { rest: &self.operands[record.start..record.end], pos }
    }

    #[inline]
    fn kept(&self) -> usize {
        self.list.last().map_or(0, |record| record.end)
    }
}

/// Signed numbers have their sign in the lowest bit. A negative zero stands for the least number.
#[inline]
pub fn signed(number: u64) -> i64 {
    match number {
        1 => i64::MIN,
        _ if number & 1 == 0 => (number >> 1) as i64,
        _ => -((number >> 1) as i64),
    }
}
