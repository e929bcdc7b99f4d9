//! Changes a list of records of numbers: the instructions of SPIR-V, or the records of bitcode.

use fastrand::Rng;

use super::{edge_number, pick, place};

#[derive(Clone, Default)]
pub struct Record {
    /// In bitcode, the kind of block that holds it.
    pub block: u32,
    pub code: u32,
    pub operands: Vec<u64>,
    pub blob: Option<Vec<u8>>,
}

pub fn change(mut records: Vec<Record>, donor: &[Record], random: &mut Rng) -> Option<Vec<Record>> {
    // Each kind of block is as likely as another, or the long lists of names would take most changes.
    let mut blocks: Vec<_> = records.iter().map(|record| record.block).collect();
    blocks.sort_unstable();
    blocks.dedup();
    let block = if random.bool() { records[place(records.len(), random)?].block } else { random.choice(blocks)? };
    let [at, other] = [(); 2].map(|()| pick((0..records.len()).filter(|&at| records[at].block == block), random));
    let (at, other) = at.zip(other)?;
    let neighbours = || donor.iter().filter(|record| record.block == block);
    let Record { code, operands, blob, .. } = &mut records[at];
    match random.u8(..16) {
        0 => drop(records.remove(at)),
        1 => records.swap(at, other),
        2 => records.insert(at, pick(neighbours(), random)?.clone()),
        3 => records[at] = pick(neighbours(), random)?.clone(),
        4 => *code = pick(neighbours().filter(|it| it.operands.len() == operands.len()), random)?.code,
        5 => *code = code.wrapping_add_signed(random.i32(-8..=8)),
        6 => drop(operands.remove(place(operands.len(), random)?)),
        7 => operands.push(random.choice(&*operands).copied().unwrap_or(0)),
        _ if let Some(blob) = blob => *random.choice(blob)? = random.u8(..128),
        choice => {
            let index = place(operands.len(), random)?;
            operands[index] = match choice {
                8 | 9 => edge_number(random),
                10 | 11 => operands[index].wrapping_add_signed(random.i64(-4..=4)),
                12 => operands[index] ^ 1 << random.u32(..8),
                13 => *pick(pick(neighbours(), random)?.operands.iter(), random)?,
                _ => *pick(neighbours().filter(|it| it.code == *code), random)?.operands.get(index)?,
            }
        }
    }
    Some(records)
}
