//! Instruction selection for wavesmith.
//!
//! It takes a kernel as the optimiser leaves it: with no calls, with its math expanded, and with reducible
//! control flow whose loops have one preheader and one latch each. It gives machine IR with virtual registers
//! and explicit lane masks.

mod abi;
mod arithmetic;
mod code;
mod dead_code;
mod flow;
mod lds_pairs;
mod ops;
mod prepare;
mod selection;
mod variables;
mod word;

pub use variables::DataTable;
use wavesmith_ir::analysis::KnownBits;
use wavesmith_ir::{Block, Function, Global, Op, Pos, Type};
use wavesmith_isa::{CodeObjectVersion, Program, Target};

use crate::abi::Abi;
use crate::code::Code;
use crate::dead_code::DeadCode;
use crate::flow::{Layout, Plan, Steering, Uniformity};
use crate::selection::Selection;
use crate::word::{Location, Word};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    pub pos: Pos,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error("`{}` is not supported for `{ty}` on this target", op.mnemonic())]
    Operation { op: Op, ty: Type },
    #[error("the kernel needs {needed} bytes of {what}, and the target allows {limit}")]
    TooLarge { what: &'static str, needed: u64, limit: u64 },
    #[error("the hidden argument at offset {offset} is not supported")]
    HiddenArgument { offset: i64 },
    #[error("code object version 4 allows the hidden arguments to be read only at constant offsets; use version 5")]
    HiddenAddressInVersion4,
    #[error("only a kernel can be compiled")]
    NotAKernel,
}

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
    layout: Layout,
    uniformity: Uniformity,
    plan: Plan,
    known: KnownBits,
    use_counts: Vec<u32>,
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
        prepare::expand_float_atomics(function);
        let computed_hidden =
            if version == CodeObjectVersion::V4 { prepare::compute_hidden_words(function) } else { Vec::new() };
        self.analyse(function);

        let at_kernel = |kind| Error { pos: function.pos, kind };
        let kernel = function.kernel.as_ref().ok_or_else(|| at_kernel(ErrorKind::NotAKernel))?;
        let mut abi = Abi::new(function, kernel, target, version, &mut self.code)?;
        abi.variables = variables::assign_places(function, &self.use_counts, globals, data, target, &mut abi.info)?;
        abi.uses_scratch = wants_scratch || abi.info.scratch_bytes > 0;
        abi.computed_hidden = computed_hidden;
        let mut selection = Selection {
            function,
            target,
            layout: &self.layout,
            uniformity: &self.uniformity,
            plan: &self.plan,
            known: &self.known,
            use_counts: &self.use_counts,
            abi: &mut abi,
            code: &mut self.code,
            steering: &mut self.steering,
            locations: &mut self.locations,
            block: Block::ENTRY,
            unpaired: Vec::new(),
        };
        selection.select_kernel()?;

        self.dead_code.remove(&mut self.code.program);
        self.code.program.info = abi.finish(&mut self.code, &self.dead_code).map_err(at_kernel)?;
        lds_pairs::pair_lds_accesses(&mut self.code.program);
        flow::remove_short_skips(&mut self.code.program, &self.steering.needs_lanes);
        Ok(std::mem::take(&mut self.code.program))
    }

    fn analyse(&mut self, function: &mut Function) {
        self.layout.compute(function);
        self.uniformity.compute(function, &self.layout);
        self.plan.compute(function, &self.layout, &self.uniformity);
        self.known.compute(function, &self.layout.cfg);
        self.use_counts.clear();
        self.use_counts.resize(function.insts.len(), 0);
        for &block in self.layout.order() {
            let args = function.blocks[block].insts.iter().flat_map(|&inst| function.args(inst)).copied();
            args.chain(function.terminator_args(block)).for_each(|arg| self.use_counts[arg] += 1);
        }
        self.locations.clear();
        self.locations.resize(function.insts.len(), Word::ZERO.into());
        self.steering.reset(&self.layout, &self.plan, function.insts.len());
        self.code.reset();
    }
}
