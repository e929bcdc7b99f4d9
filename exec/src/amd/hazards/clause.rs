//! XNACK may run memory instructions again.

use smallvec::SmallVec;
use wavesmith_isa::{Format, Reg, Target};

use crate::FaultKind;
use crate::amd::code::Decoded;
use crate::amd::waits::numbers;
use crate::amd::wave::{SOURCE_NUMBERS, register_name};

/// How many instructions back a store at the head of a clause still counts.
const NEAR: u64 = 5;

/// A run of adjacent scalar or vector memory instructions. After a page fault, all of it may run again.
///
/// LLVM's code relies on two exceptions: a run's first load may overwrite anything, and the stores before that load
/// count only while they are near.
#[derive(Default)]
pub struct Replay {
    /// In instructions.
    now: u64,
    /// `None` outside a run.
    is_scalar: Option<bool>,
    /// What the stores before the first load read, and when.
    early_reads: SmallVec<[(Reg, u64); 16]>,
    reads: [u64; SOURCE_NUMBERS / 64],
    writes: [u64; SOURCE_NUMBERS / 64],
}

impl Replay {
    #[inline]
    pub fn extend(&mut self, decoded: &Decoded, target: &Target) -> Result<(), FaultKind> {
        let format = decoded.inst.opcode.info().format;
        // On RDNA, LLVM breaks only the scalar runs.
        let is_vector = format.is_vmem() && !target.generation.is_rdna();
        let is_scalar = (format == Format::Smem || is_vector).then_some(format == Format::Smem);
        let continues = std::mem::replace(&mut self.is_scalar, is_scalar) == is_scalar;
        if is_scalar.is_none() {
            return Ok(());
        }
        if !continues {
            *self = Self { is_scalar, ..Self::default() };
        }
        self.now += 1;
        let now = self.now;
        self.early_reads.retain(|&mut (_, time)| now - time <= NEAR);
        let follows_load = self.writes.iter().any(|&word| word != 0);
        if !follows_load && decoded.writes.is_empty() {
            self.early_reads.extend(decoded.reads.iter().map(|&register| (register, now)));
            return Ok(());
        }
        insert(&mut self.reads, numbers(&decoded.reads));
        insert(&mut self.writes, numbers(&decoded.writes));
        let mut reads = self.reads;
        insert(&mut reads, self.early_reads.iter().flat_map(|(register, _)| register.indices()));
        let overlaps = reads.into_iter().zip(self.writes).map(|(reads, writes)| reads & writes);
        match overlaps.enumerate().find(|&(_, overlap)| follows_load && overlap != 0) {
            Some((word, overlap)) => {
                let register = register_name(word * 64 + overlap.trailing_zeros() as usize, target);
                Err(FaultKind::ClauseOverlap { register })
            }
            None => Ok(()),
        }
    }
}

fn insert(set: &mut [u64], numbers: impl Iterator<Item = usize>) {
    numbers.for_each(|number| set[number / 64] |= 1 << (number % 64));
}
