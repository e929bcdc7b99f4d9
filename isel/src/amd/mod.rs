//! Machine IR for AMD GPUs, with virtual registers and explicit lane masks.

mod abi;
mod arithmetic;
mod calls;
mod code;
mod dead_code;
mod edges;
mod lds_pairs;
mod operands;
mod ops;
mod selection;
mod shuffles;
mod skips;
mod split_edges;
mod substitutes;
mod subwords;
mod variables;
mod version4;
mod word;

pub use variables::DataTable;
use wavesmith_ir::{Atomic, AtomicOp, Block, Function, Global, Scope, Space, Type};
use wavesmith_isa::{CodeObjectVersion, Features, Generation, Program, Target};

use crate::amd::abi::Abi;
use crate::amd::code::Code;
use crate::amd::dead_code::DeadCode;
use crate::amd::edges::Steering;
use crate::amd::selection::Selection;
use crate::amd::word::{Location, Word};
use crate::analyses::Analyses;
use crate::{Error, atomics};

/// What a kernel is selected for.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub globals: &'a [Global],
    pub target: &'a Target,
    pub version: CodeObjectVersion,
    /// Set scratch memory up even if the kernel has no private variables, so that registers can spill.
    pub wants_scratch: bool,
}

/// Keeps its buffers from one kernel to the next.
#[derive(Debug, Default)]
pub struct Selector {
    analyses: Analyses,
    locations: Vec<Location>,
    steering: Steering,
    code: Code,
    dead_code: DeadCode,
}

impl Selector {
    /// Rewrites `function` a little on the way, but keeps its meaning.
    pub fn select(
        &mut self,
        function: &mut Function,
        data: &mut DataTable,
        request: Request,
    ) -> Result<Program, Error> {
        let Request { globals, target, version, wants_scratch } = request;
        atomics::expand_missing(function, |atomic, ty, space, _| has_atomic(atomic, ty, space, target));
        // A kernel that wants scratch has been here before.
        if target.wave_size == 64
            && matches!(target.generation, Generation::Gfx10 | Generation::Gfx11)
            && !wants_scratch
        {
            shuffles::reach_across_halves(function);
        }
        let computed_hidden =
            if version == CodeObjectVersion::V4 { version4::compute_hidden_words(function) } else { Vec::new() };
        self.analyse(function, target)?;

        let Analyses { layout, uniformity, plan, known, use_counts } = &self.analyses;
        let at_kernel = |kind| Error { pos: function.pos, kind };
        let any_launch = calls::ANY_LAUNCH;
        let kernel = function.kernel.as_ref().unwrap_or(&any_launch);
        let mut abi = Abi::new(function, kernel, target, version, &mut self.code)?;
        abi.variables = variables::assign_places(function, use_counts, globals, data, target, &mut abi.info)?;
        abi.uses_scratch = wants_scratch || abi.info.scratch_bytes > 0 || abi.info.is_function;
        abi.callees = data.callees();
        abi.computed_hidden = computed_hidden;
        let mut selection = Selection {
            function,
            target,
            layout,
            uniformity,
            plan,
            known,
            use_counts,
            abi: &mut abi,
            code: &mut self.code,
            steering: &mut self.steering,
            locations: &mut self.locations,
            block: Block::ENTRY,
            unpaired: Vec::new(),
            compared: None,
        };
        selection.select_kernel()?;

        self.dead_code.remove(&mut self.code.program, target);
        self.code.program.info = abi.finish(&mut self.code, &self.dead_code).map_err(at_kernel)?;
        lds_pairs::pair_lds_accesses(&mut self.code.program, target);
        skips::remove_short_skips(&mut self.code.program, &self.steering.needs_lanes);
        Ok(std::mem::take(&mut self.code.program))
    }

    fn analyse(&mut self, function: &mut Function, target: &Target) -> Result<(), Error> {
        let analyses = &mut self.analyses;
        analyses.layout.compute(function);
        if split_edges::split_crowded_edges(function, &analyses.layout) {
            analyses.layout.compute(function);
        }
        analyses.study_divergence(function)?;
        analyses.study_values(function);
        self.locations.clear();
        self.locations.resize(function.insts.len(), Word::ZERO.into());
        self.steering.reset(&analyses.layout, &analyses.plan, function.insts.len());
        self.code.reset(target);
        Ok(())
    }
}

/// At system scope the memory may be the host's, and PCI Express carries only integer additions and swaps. Before
/// gfx942, a float addition in device memory flushes denormals.
fn has_atomic(atomic: Atomic, ty: Type, space: Space, target: &Target) -> bool {
    match (atomic.op, space) {
        (AtomicOp::FAdd, Space::Shared) => ty == Type::F32 || target.has(Features::CDNA2),
        (AtomicOp::FAdd, _) => {
            let is_exact = target.has(Features::CDNA3) || (target.generation == Generation::Gfx12 && ty == Type::F32);
            is_exact && atomic.scope < Scope::System
        }
        (AtomicOp::FMin | AtomicOp::FMax, _) => false,
        (
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Swap | AtomicOp::CompareSwap | AtomicOp::Add | AtomicOp::Sub,
            _,
        ) => true,
        _ => space == Space::Shared || atomic.scope < Scope::System,
    }
}
