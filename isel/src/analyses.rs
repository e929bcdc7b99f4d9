//! What both back ends find out about a kernel before they select.

use wavesmith_ir::Function;
use wavesmith_ir::analysis::KnownBits;

use crate::flow::{Layout, Plan, Uniformity};
use crate::{Error, uses};

/// Keeps its buffers from one kernel to the next. All else is computed from the layout, so that comes first.
#[derive(Debug, Default)]
pub(crate) struct Analyses {
    pub layout: Layout,
    pub uniformity: Uniformity,
    pub plan: Plan,
    pub known: KnownBits,
    pub use_counts: Vec<u32>,
}

impl Analyses {
    /// Fills in the uniformity and the plan. This adds values, so it comes before `study_values`.
    pub fn study_divergence(&mut self, function: &mut Function) -> Result<(), Error> {
        self.uniformity.compute(function, &self.layout);
        self.plan.compute(function, &self.layout, &self.uniformity)
    }

    /// Fills in the known bits and the counts of uses.
    pub fn study_values(&mut self, function: &Function) {
        self.known.compute(function, &self.layout.cfg);
        uses::count(function, self.layout.order(), &mut self.use_counts);
    }
}
