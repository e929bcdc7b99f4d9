//! PTX text for NVIDIA GPUs.
//!
//! `ptxas` allocates and schedules, so the text follows the IR closely. What counts is what `ptxas` could not
//! recover: the space of each access, vectors, read-only loads, launch bounds, and which roundings may fuse.

mod calls;
mod control;
mod convert;
mod float;
mod integer;
mod kernel;
mod lanes;
mod launch;
mod memory;
mod shuffles;
mod sync;
mod text;
mod variables;

use wavesmith_ir::{AtomicOp, Flags, Function, Global, Space, Type};
use wavesmith_isa::ptx::{Target, Version, escape_name};

use self::kernel::Selection;
use self::text::{Operand, Text};
use crate::analyses::Analyses;
use crate::{Error, ErrorKind, atomics};

/// The first version with `shfl.sync`, `vote.sync` and `bar.warp.sync`.
const WARP_SYNC_VERSION: Version = Version::new(6, 0);

#[derive(Clone, Debug)]
pub struct Module {
    pub text: String,
    pub version: Version,
    pub kernels: Vec<KernelInfo>,
}

#[derive(Clone, Debug)]
pub struct KernelInfo {
    pub name: String,
    /// The name as the text has it.
    pub symbol: String,
    pub launch: wavesmith_ir::Kernel,
    pub parameter_types: Vec<Type>,
    pub instructions: usize,
    pub shared_bytes: u32,
    pub local_bytes: u32,
}

/// Keeps its buffers from one kernel to the next.
#[derive(Debug, Default)]
pub struct Selector {
    analyses: Analyses,
    operands: Vec<Operand>,
    variables: Vec<Operand>,
    text: Text,
}

impl Selector {
    /// `kernels` may also be public functions, and the declarations that are called.
    ///
    /// Without a `version`, the text asks for the least one that the target and the kernels need.
    pub fn select(
        &mut self,
        kernels: &mut [Function],
        globals: &[Global],
        target: &Target,
        version: Option<Version>,
    ) -> Result<Module, Error> {
        let (mut entries, mut infos, mut least) = (String::new(), Vec::new(), target.least_version);
        let mut used_globals = vec![false; globals.len()];
        let declarations = kernels.iter().filter(|function| function.is_declaration());
        declarations.for_each(|declaration| calls::write_prototype(declaration, &mut entries));
        let symbols: Vec<String> = kernels.iter().map(|function| escape_name(&function.name)).collect();
        for function in kernels.iter_mut().filter(|function| !function.is_declaration()) {
            let crosses_lanes = self.analyse(function, target);
            let (what, needed) = match crosses_lanes && WARP_SYNC_VERSION > target.least_version {
                true => ("an operation across a warp", WARP_SYNC_VERSION),
                false => (target.name, target.least_version),
            };
            if let Some(asked) = version.filter(|&asked| asked < needed) {
                return Err(Error { pos: function.pos, kind: ErrorKind::PtxVersion { what, needed, asked } });
            }
            least = least.max(needed);
            let lockstep = crosses_lanes && self.crosses_diverged_lanes(function);
            self.prepare_tables(function);
            let Self { analyses, operands, variables, text } = self;
            let selection =
                Selection::new(function, (globals, &symbols), target, analyses, (operands, variables, text));
            infos.extend(selection.write_kernel(lockstep, &mut used_globals, &mut entries)?);
        }
        let version = version.unwrap_or(least);
        let mut text = format!(".version {version}\n.target {}\n.address_size 64\n", target.name);
        variables::declare(&mut text, kernels, globals, &used_globals)?;
        Ok(Module { text: text + &entries, version, kernels: infos })
    }

    /// Tells whether any operation looks at other lanes.
    fn analyse(&mut self, function: &mut Function, target: &Target) -> bool {
        atomics::expand_missing(function, |atomic, ty, space, flags| match atomic.op {
            // In global memory, the `f32` instruction flushes denormals.
            AtomicOp::FAdd if ty == Type::F32 => space == Space::Shared || flags.contains(Flags::APPROX),
            AtomicOp::FAdd => target.has_scoped_atomics(),
            AtomicOp::Inc | AtomicOp::Dec => ty == Type::I32,
            _ => !matches!(atomic.op, AtomicOp::FMin | AtomicOp::FMax),
        });
        self.analyses.layout.compute(function);
        self.analyses.layout.order().iter().any(|&block| lanes::crosses_lanes(function, block))
    }

    fn crosses_diverged_lanes(&mut self, function: &mut Function) -> bool {
        if self.analyses.study_divergence(function).is_err() {
            return true;
        }
        let Analyses { layout, uniformity, plan, .. } = &self.analyses;
        // The plan counts on nobody waiting for lanes that have returned, which holds only if they have ended.
        if function.kernel.is_none() {
            return layout.order().iter().any(|&block| uniformity.branch_diverges(block));
        }
        let mut blocks = layout.order().iter().zip(&plan.steps);
        blocks.any(|(&block, step)| step.leaves_lanes_out && lanes::crosses_lanes(function, block))
    }

    fn prepare_tables(&mut self, function: &Function) {
        self.analyses.study_values(function);
        for table in [&mut self.operands, &mut self.variables] {
            table.clear();
            table.resize(function.insts.len(), Operand::None);
        }
        self.text.clear();
    }
}
