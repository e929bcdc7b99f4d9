//! LLVM bitcode as records. It is written back without abbreviations, which are left to libFuzzer's own mutations.

#[allow(dead_code)]
#[path = "../../../../import/src/llvm/bitcode/stream.rs"]
mod stream;

use stream::{BlockInfo, Entry, Span};

use super::records::Record;

/// Records of this block stand for the start of a block, whose id is their code, and for its end.
const BRACKETS: u32 = u32::MAX;
const END: u32 = u32::MAX;
const BLOCK_INFO: u32 = 0;
/// The names of operand bundles and of kinds of metadata, and a linker's symbols. The reader skips them.
const LEFT_OUT: [u32; 3] = [21, 22, 25];
/// By block and code: the strings of metadata, and the names of symbols.
const WITH_BLOBS: [(u32, u32); 2] = [(15, 35), (23, 1)];
const DEPTH_LIMIT: u32 = 8;
const ENTRY_WIDTH: u32 = 8;

pub fn split(bytes: &[u8]) -> Option<Vec<Record>> {
    let (mut records, mut info) = (Vec::new(), BlockInfo::default());
    for span in stream::top_blocks(bytes).ok()? {
        split_block(bytes, span.ok()?, 0, &mut info, &mut records)?;
    }
    Some(records)
}

fn split_block(bytes: &[u8], span: Span, depth: u32, info: &mut BlockInfo, records: &mut Vec<Record>) -> Option<()> {
    if span.id == BLOCK_INFO {
        *info = BlockInfo::read(bytes, span).ok()?;
    }
    if span.id == BLOCK_INFO || LEFT_OUT.contains(&span.id) || depth == DEPTH_LIMIT {
        return Some(());
    }
    let (mut block, mut operands, mut entries) = (info.open(bytes, span), Vec::new(), Vec::new());
    while let Some(entry) = block.next(&mut operands).ok()? {
        entries.push((entry, std::mem::take(&mut operands)));
    }
    records.push(Record { block: BRACKETS, code: span.id, ..Record::default() });
    for (entry, mut operands) in entries {
        match entry {
            Entry::Block(inner) => split_block(bytes, inner, depth + 1, info, records)?,
            Entry::Record(code) => {
                let mut blob = None;
                if WITH_BLOBS.contains(&(span.id, code)) {
                    let (end, start) = (operands.pop()?, operands.pop()?);
                    blob = Some(bytes.get(start as usize..end as usize)?.to_vec());
                }
                records.push(Record { block: span.id, code, operands, blob });
            }
        }
    }
    records.push(Record { block: BRACKETS, code: END, ..Record::default() });
    Some(())
}

pub fn join(records: &[Record]) -> Vec<u8> {
    let mut writer = Writer { bytes: b"BC\xc0\xde".to_vec(), ..Writer::default() };
    for record in records {
        match record {
            Record { block: BRACKETS, code: END, .. } => writer.end_block(),
            Record { block: BRACKETS, code, .. } => writer.start_block(*code),
            Record { blob: Some(blob), .. } => writer.with_blob(record, blob),
            Record { code, operands, .. } => {
                writer.entry(3);
                let numbers = [u64::from(*code), operands.len() as u64].into_iter().chain(operands.iter().copied());
                numbers.for_each(|number| writer.variable(number, 6));
            }
        }
    }
    writer.bytes
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    /// The bits that don't fill a word yet.
    pending: u64,
    pending_count: u32,
    /// For each open block, where its contents start, and how many abbreviations it has.
    open: Vec<(usize, u64)>,
}

impl Writer {
    fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= (value & ((1 << width) - 1)) << self.pending_count;
        self.pending_count += width;
        if self.pending_count >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            (self.pending, self.pending_count) = (self.pending >> 32, self.pending_count - 32);
        }
    }

    fn variable(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_count) % 32);
    }

    fn entry(&mut self, id: u64) {
        self.fixed(id, if self.open.is_empty() { 2 } else { ENTRY_WIDTH });
    }

    fn start_block(&mut self, id: u32) {
        self.entry(1);
        self.variable(id.into(), 8);
        self.variable(ENTRY_WIDTH.into(), 4);
        self.align();
        self.fixed(0, 32);
        self.open.push((self.bytes.len(), 0));
    }

    fn end_block(&mut self) {
        self.entry(0);
        self.align();
        if let Some((start, _)) = self.open.pop() {
            let words = (self.bytes.len() - start) as u32 / 4;
            self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        }
    }

    /// Only an abbreviation can give a record a blob. This one has the code and the operands as literals.
    fn with_blob(&mut self, record: &Record, blob: &[u8]) {
        const BLOB_FIELD: u64 = 5 << 1;
        let Some((_, abbreviations)) = self.open.last_mut() else { return };
        *abbreviations += 1;
        let id = 3 + *abbreviations;
        self.entry(2);
        self.variable(record.operands.len() as u64 + 2, 5);
        for &literal in [record.code.into()].iter().chain(&record.operands) {
            self.fixed(1, 1);
            self.variable(literal, 8);
        }
        self.fixed(BLOB_FIELD, 4);
        self.entry(id);
        self.variable(blob.len() as u64, 6);
        self.align();
        blob.iter().for_each(|&byte| self.fixed(byte.into(), 8));
        self.align();
    }
}
