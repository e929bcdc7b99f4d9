//! Counts over the programs that passed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use wavesmith::isa::Opcode;
use wavesmith::{Code, Target};

use crate::targets;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// By the family's name, and then by the target's.
    runs: BTreeMap<&'static str, BTreeMap<String, usize>>,
    /// The 32-bit words of the buffers that the programs stored to.
    written_words: usize,
    /// Those of them that were compared in every bit.
    compared_words: usize,
    kernels_with_scratch: usize,
    /// How often each opcode was emitted.
    opcode_counts: Vec<usize>,
    /// The seeds on which LLVM has no opinion.
    pub llc_crashes: Vec<u64>,
}

impl Tally {
    pub fn add_run(&mut self, target: Target, [written, compared]: [usize; 2]) {
        *self.runs.entry(target.family()).or_default().entry(targets::name_without_features(target)).or_default() += 1;
        self.written_words += written;
        self.compared_words += compared;
    }

    pub fn add_code(&mut self, code: &Code) {
        let Code::Amd { programs, .. } = code else { return };
        self.kernels_with_scratch += programs.iter().filter(|program| program.info.scratch_bytes > 0).count();
        self.opcode_counts.resize(Opcode::ALL.len(), 0);
        for inst in programs.iter().flat_map(|program| &program.blocks).flat_map(|block| &block.insts) {
            self.opcode_counts[inst.opcode as usize] += 1;
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (family, runs) in other.runs {
            for (name, count) in runs {
                *self.runs.entry(family).or_default().entry(name).or_default() += count;
            }
        }
        self.written_words += other.written_words;
        self.compared_words += other.compared_words;
        self.llc_crashes.extend(other.llc_crashes);
        self.kernels_with_scratch += other.kernels_with_scratch;
        self.opcode_counts.resize(Opcode::ALL.len(), 0);
        self.opcode_counts.iter_mut().zip(other.opcode_counts).for_each(|(count, more)| *count += more);
        self
    }

    fn run_count(&self) -> usize {
        self.runs.values().flat_map(BTreeMap::values).sum()
    }

    /// Results that are open, approximate or missing must stay few.
    pub fn assert_enough_compared(&self) {
        assert!(self.written_words > 0 && 100 * self.compared_words >= 95 * self.written_words, "{self}");
        assert!(50 * self.llc_crashes.len() <= self.run_count(), "{self}");
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let emitted = Opcode::ALL.iter().zip(&self.opcode_counts).filter(|(_, count)| **count > 0);
        let emitted: BTreeSet<_> = emitted.map(|(opcode, _)| format!("{opcode:?}")).collect();
        writeln!(out, "Opcodes: {}", Vec::from_iter(emitted).join(" "))?;
        for (family, runs) in &self.runs {
            let each = crate::generate::commas(runs.iter().map(|(name, count)| format!("{name} {count}")));
            writeln!(out, "{family:>9} {:7}: {each}", runs.values().sum::<usize>())?;
        }
        let Self { written_words, compared_words, kernels_with_scratch, .. } = self;
        if !self.llc_crashes.is_empty() {
            writeln!(out, "llc crashed on the seeds {:?}.", self.llc_crashes)?;
        }
        let total = self.run_count();
        writeln!(out, "{total} runs agree, on {compared_words} whole words of the {written_words} stored.")?;
        write!(out, "{kernels_with_scratch} compiled kernels use scratch memory.")
    }
}
