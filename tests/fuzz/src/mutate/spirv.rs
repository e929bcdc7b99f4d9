//! SPIR-V as records. The header is one too, in a block of its own.

use super::records::Record;

const HEADER_WORDS: usize = 5;
const HEADER: u32 = 0;
const DECLARATIONS: u32 = 1;
const FUNCTIONS: u32 = 2;
const OP_FUNCTION: u32 = 54;

pub fn split(bytes: &[u8]) -> Option<Vec<Record>> {
    let words: Vec<u64> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into()).collect();
    let (header, mut rest) = words.split_at_checked(HEADER_WORDS)?;
    let mut records = vec![Record { block: HEADER, operands: header.to_vec(), ..Record::default() }];
    let mut block = DECLARATIONS;
    while let Some(&first) = rest.first() {
        let (code, operands) = (first as u32 & 0xffff, rest.split_off(..first as usize >> 16)?.get(1..)?.to_vec());
        block = if code == OP_FUNCTION { FUNCTIONS } else { block };
        records.push(Record { block, code, operands, blob: None });
    }
    Some(records)
}

pub fn join(records: &[Record]) -> Vec<u8> {
    let mut words = Vec::new();
    for Record { block, code, operands, .. } in records {
        words.extend((*block != HEADER).then_some((operands.len() as u32 + 1) << 16 | code & 0xffff));
        words.extend(operands.iter().map(|&operand| operand as u32));
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
