//! Takes a module through the optimiser, kernel by kernel.

mod passes;

use wavesmith_ir::{FuncId, Function, Global, Module, Op, Space};

use crate::alias::Aliases;
use crate::branches::Branches;
use crate::calls::{self, CallGraph};
use crate::contract::Contractor;
use crate::copy::{self, Step};
use crate::fold::{Mode, Workspace, add_table_of_turns};
use crate::generic::Resolver;
use crate::hoist::Hoister;
use crate::indexed::Indexer;
use crate::merge::Merger;
use crate::promote::Promoter;
use crate::repair::Repair;
use crate::shape::Shape;
use crate::sink::Sinker;
use crate::ssa::Ssa;
use crate::strength::Reducer;
use crate::unroll::Unroller;
use crate::usage::Usage;
use crate::{Error, ErrorKind, OptLevel, Options, Remark, Snapshots, Stopwatch, finish, limits};

/// Optimises modules, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Optimizer {
    pub stopwatch: Stopwatch,
    pub snapshots: Snapshots,
    /// The kernel at hand after each watched pass, until it can be printed with its module.
    watched: Vec<(&'static str, Function)>,
    /// The kernel at hand. Between passes, `shape` and `usage` describe it.
    kernel: Function,
    shape: Shape,
    usage: Usage,
    /// Whether copying the kernel again would tidy it further.
    is_untidy: bool,
    mode: Mode,
    calls: CallGraph,
    /// For each function of the module.
    function_steps: Vec<Vec<Step>>,
    kernel_steps: Vec<Step>,
    workspace: Workspace,
    tables: copy::Tables,
    ssa: Ssa,
    promoter: Promoter,
    resolver: Resolver,
    aliases: Aliases,
    branches: Branches,
    repair: Repair,
    unroller: Unroller,
    indexer: Indexer,
    hoister: Hoister,
    reducer: Reducer,
    contractor: Contractor,
    merger: Merger,
    sinker: Sinker,
}

impl Optimizer {
    /// Takes a module that has passed the verifier. The result holds its roots, in order, then the declarations
    /// that they still call, and its globals. A declared function may only write through its pointer arguments.
    pub fn optimize(&mut self, mut module: Module, options: &Options) -> Result<(Module, Vec<Remark>), Error> {
        self.watched.clear();
        self.calls.compute(&module)?;
        self.function_steps.resize_with(self.function_steps.len().max(module.functions.len()), Vec::new);
        for (index, function) in module.functions.iter_mut().enumerate() {
            if self.calls.is_reached(FuncId::new(index)) {
                self.prepare(function, index, options.level).map_err(|excess| excess.of(function))?;
            }
        }
        if options.level == OptLevel::O2 {
            module.globals.iter_mut().for_each(align_for_wide_accesses);
        }
        self.stopwatch.lap("promote");
        let table_of_turns = self.calls.needs_table_of_turns.then(|| add_table_of_turns(&mut module));
        let mut remarks = Vec::new();
        let mut kernels = Vec::new();
        for id in module.roots() {
            let is_optimized = options.level == OptLevel::O2;
            self.mode = Mode { simplify: is_optimized, expand: !is_optimized, vendor: options.vendor, table_of_turns };
            self.run_passes(&module, id, options.remarks.then_some(&mut remarks))
                .and_then(|()| limits::check_private_memory(&self.kernel))
                .map_err(|excess| excess.of(&module.functions[id]))?;
            kernels.push(self.finish(&module.functions[id]));
            self.passed("merge and sink");
            self.print_snapshots(&module, id);
        }
        let reads = |table| kernels.iter().any(|kernel| kernel.insts.iter().any(|inst| inst.op == Op::Global(table)));
        if table_of_turns.is_some_and(|table| !reads(table)) {
            module.globals.pop();
        }
        calls::keep_declarations(&mut kernels, &mut module.functions);
        module.functions = kernels;
        // The copies of a loop mostly meet the same fate.
        remarks.sort_unstable();
        remarks.dedup();
        if options.check {
            wavesmith_ir::verify(&module).map_err(|error| Error { pos: error.pos, kind: ErrorKind::Invalid(error) })?;
        }
        Ok((module, remarks))
    }

    #[inline]
    fn passed(&mut self, pass: &'static str) {
        self.stopwatch.lap(pass);
        if self.snapshots.watches(pass) {
            let mut kernel = self.kernel.clone();
            finish::renumber_blocks(&mut kernel, &self.shape);
            self.watched.push((pass, kernel));
        }
    }

    fn print_snapshots(&mut self, module: &Module, kernel: FuncId) {
        for (pass, function) in self.watched.drain(..) {
            let function = Function { name: module.functions[kernel].name.clone(), ..function };
            self.snapshots.add(pass, wavesmith_ir::text::print_function(module, &function));
        }
    }

    fn finish(&mut self, original: &Function) -> Function {
        let (name, results) = (original.name.clone(), original.results.clone());
        let mut kernel = Function { name, linkage: original.linkage, results, ..self.kernel.clone() };
        finish::renumber_blocks(&mut kernel, &self.shape);
        kernel
    }
}

/// A wide access to shared memory needs an aligned address. This alignment divides the size, so it adds no padding
/// where the best aligned variables come first.
fn align_for_wide_accesses(global: &mut Global) {
    if global.space == Space::Shared {
        global.align = global.align.max(1 << (global.size | 16).trailing_zeros());
    }
}
