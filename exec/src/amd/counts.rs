//! What a launch did.

/// Totals over all waves. An instruction counts once for each wave that runs it, however many lanes are active.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub waves: u64,
    pub instructions: u64,
    /// Vector arithmetic.
    pub vector_instructions: u64,
    pub scalar_loads: u64,
    /// Flat accesses count as global.
    pub global_loads: u64,
    pub global_stores: u64,
    pub global_atomics: u64,
    pub lds_accesses: u64,
    pub scratch_accesses: u64,
    /// An estimate of the time spent issuing instructions, which is what counts when other waves hide every stall.
    pub issue_cycles: u64,
    /// The same with the stalls at waits, as if nothing hid them.
    pub cycles: u64,
}

impl Counts {
    /// Each count with its field's name.
    pub fn named(&self) -> [(&'static str, u64); 11] {
        [
            ("waves", self.waves),
            ("instructions", self.instructions),
            ("vector_instructions", self.vector_instructions),
            ("scalar_loads", self.scalar_loads),
            ("global_loads", self.global_loads),
            ("global_stores", self.global_stores),
            ("global_atomics", self.global_atomics),
            ("lds_accesses", self.lds_accesses),
            ("scratch_accesses", self.scratch_accesses),
            ("issue_cycles", self.issue_cycles),
            ("cycles", self.cycles),
        ]
    }
}
