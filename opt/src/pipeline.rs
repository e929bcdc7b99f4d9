//! The order of the passes.

use wavesmith_ir::{FuncId, Function, Global, Module, Op, Space};

use crate::alias::Aliases;
use crate::branches::{Branches, Outcome};
use crate::calls::{self, CallGraph};
use crate::contract::Contractor;
use crate::copy::{self, Source, Step};
use crate::fold::{Folder, Mode, Workspace, add_table_of_turns};
use crate::generic::{self, Resolver};
use crate::hoist::{Appetite, Hoister};
use crate::indexed::Indexer;
use crate::merge::Merger;
use crate::promote::Promoter;
use crate::repair::Repair;
use crate::shape::Shape;
use crate::sink::Sinker;
use crate::ssa::Ssa;
use crate::strength::Reducer;
use crate::unroll::{GROWTH_LIMIT, TripCount, Unroller};
use crate::usage::Usage;
use crate::{Error, ErrorKind, OptLevel, Options, Remark, Snapshots, Stopwatch, finish, irreducible, rotate, thread};

/// A step that can expose more work for itself runs at most this often.
const ROUND_LIMIT: usize = 4;
/// How deep a nest of loops may be whose counts each depend on the loops around.
const UNROLL_ROUND_LIMIT: usize = 8;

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
        self.calls.compute(&module)?;
        self.function_steps.resize_with(self.function_steps.len().max(module.functions.len()), Vec::new);
        for (index, function) in module.functions.iter_mut().enumerate() {
            if self.calls.is_reached(FuncId::new(index)) {
                self.prepare(function, index, options.level)?;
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
            self.inline(&module, id);
            self.check_depth(&module.functions[id])?;
            self.passed("inline");
            if is_optimized {
                self.improve(&module.globals, options.remarks.then_some(&mut remarks));
            } else {
                self.resolve_generic_pointers(&module.globals);
            }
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

    /// What is done once for a function, however often it is called.
    fn prepare(&mut self, function: &mut Function, index: usize, level: OptLevel) -> Result<(), Error> {
        self.shape.compute(function);
        self.check_depth(function)?;
        if self.shape.loops.is_irreducible() {
            irreducible::make_reducible(function, &self.shape.cfg);
            self.shape.compute(function);
        }
        if level == OptLevel::O2 {
            self.promoter.run(function, &self.shape, &mut self.ssa);
        }
        copy::write_steps(&self.shape, &mut self.function_steps[index]);
        Ok(())
    }

    /// Of the loops in `shape`.
    fn check_depth(&self, function: &Function) -> Result<(), Error> {
        match self.shape.loops.all().iter().any(|it| it.depth > crate::LOOP_DEPTH_LIMIT) {
            true => Err(Error { pos: function.pos, kind: ErrorKind::TooDeep { function: function.name.clone() } }),
            false => Ok(()),
        }
    }

    fn improve(&mut self, globals: &[Global], remarks: Option<&mut Vec<Remark>>) {
        self.promote(globals);
        if self.resolve_generic_pointers(globals) {
            self.promote(globals);
        }
        self.passed("promote");
        self.simplify_flow(globals);
        self.passed("simplify flow");
        if self.shape.has_loops() {
            self.improve_loops(globals, remarks);
        } else {
            self.promote_indexed();
        }
        self.passed("loops");
        self.mode.expand = true;
        self.copy(globals);
        if self.workspace.has_expanded {
            self.is_untidy |= self.hoist(Appetite::OnlyDear);
        }
        // Selections between addresses have only now been resolved.
        self.promote(globals);
        self.passed("expand math");
        self.settle(globals);
        self.passed("simplify flow");
        self.arrange();
    }

    /// Whether there were any.
    fn resolve_generic_pointers(&mut self, globals: &[Global]) -> bool {
        generic::has_generic_pointers(&self.kernel, &self.usage) && {
            self.resolver.run(&mut self.kernel, &self.shape);
            self.shape.compute(&self.kernel);
            self.workspace.forget();
            self.copy(globals);
            true
        }
    }

    fn improve_loops(&mut self, globals: &[Global], remarks: Option<&mut Vec<Remark>>) {
        rotate::rotate_loops(&mut self.kernel, &self.shape, &mut self.repair);
        self.repair.finish(&mut self.kernel, &mut self.shape, &mut self.ssa);
        self.copy(globals);
        self.passed("loops");
        let unrolled = self.unroll(globals, remarks);
        self.passed("unroll");
        self.promote_indexed();
        if self.shape.has_loops() {
            self.hoist(Appetite::All);
            self.reducer.run(&mut self.kernel, &self.shape, &self.usage);
        }
        if unrolled {
            self.simplify_flow(globals);
        } else {
            self.flatten_branches();
        }
    }

    fn promote_indexed(&mut self) {
        if self.indexer.run(&mut self.kernel, &self.shape) {
            self.promoter.run(&mut self.kernel, &self.shape, &mut self.ssa);
            self.remove_dead();
        }
    }

    /// Whether anything moved.
    fn hoist(&mut self, appetite: Appetite) -> bool {
        self.shape.has_loops() && {
            self.aliases.compute(&self.kernel, &self.shape);
            self.hoister.run(&mut self.kernel, &self.shape, &mut self.usage, &self.aliases, appetite)
        }
    }

    /// What one slot held may, once folded, be an offset into another.
    fn promote(&mut self, globals: &[Global]) {
        for _ in 0..ROUND_LIMIT {
            if !self.promoter.run(&mut self.kernel, &self.shape, &mut self.ssa) {
                break;
            }
            self.remove_dead();
            self.is_untidy = true;
            if !self.kernel.slots.is_empty() {
                self.copy(globals);
            }
        }
    }

    fn simplify_flow(&mut self, globals: &[Global]) {
        if self.shape.order().len() == 1 {
            return;
        }
        for _ in 0..ROUND_LIMIT {
            thread::thread_jumps(&mut self.kernel, &self.shape, &mut self.repair);
            if !self.repair.finish(&mut self.kernel, &mut self.shape, &mut self.ssa) {
                break;
            }
            self.copy(globals);
        }
        self.flatten_branches();
    }

    /// Whether any loop was unrolled. Each round can make the counts of further loops known.
    fn unroll(&mut self, globals: &[Global], mut remarks: Option<&mut Vec<Remark>>) -> bool {
        let (mut allowance, mut rounds) = (GROWTH_LIMIT, 0);
        loop {
            let unrolls = self.unroller.choose(&self.kernel, &self.shape, &self.usage, &mut allowance);
            remarks.iter_mut().for_each(|remarks| remarks.extend(self.unroller.remarks()));
            if !unrolls {
                return rounds > 0;
            }
            let has_other_exits = |(id, trips): (usize, &Option<TripCount>)| {
                trips.is_some_and(|trips| trips.has_other_exits(&self.kernel, &self.shape, id))
            };
            let closed: Vec<bool> = self.unroller.chosen.iter().enumerate().map(has_other_exits).collect();
            if closed.contains(&true) {
                self.repair.close_loops(&mut self.kernel, &self.shape, &self.usage, &mut self.ssa, &closed);
            }
            self.copy(globals);
            self.promote(globals);
            rounds += 1;
            if rounds == UNROLL_ROUND_LIMIT {
                allowance = 0;
            }
        }
    }

    /// Brings the control flow into its final form.
    fn settle(&mut self, globals: &[Global]) {
        for _ in 0..ROUND_LIMIT {
            self.flatten_branches();
            if !self.is_untidy {
                break;
            }
            self.copy(globals);
        }
    }

    /// The passes whose work a copy would undo.
    fn arrange(&mut self) {
        let Self { kernel, shape, usage, aliases, .. } = self;
        aliases.compute(kernel, shape);
        aliases.mark_unwritten(kernel, shape);
        if self.contractor.run(kernel, shape, usage) | self.merger.run(kernel, shape, aliases) {
            usage.remove_dead(kernel, shape);
        }
        self.sinker.run(kernel, shape, usage);
    }

    fn flatten_branches(&mut self) {
        let outcome = self.branches.run(&mut self.kernel, &self.shape, &self.usage);
        self.is_untidy |= outcome == Outcome::Converted;
        if outcome != Outcome::Unchanged {
            self.shape.compute(&self.kernel);
        }
        if outcome == Outcome::Shortened {
            self.usage.remove_dead(&mut self.kernel, &self.shape);
        }
    }

    fn inline(&mut self, module: &Module, kernel: FuncId) {
        let function = &module.functions[kernel];
        self.kernel.kernel.clone_from(&function.kernel);
        self.workspace.function.kernel.clone_from(&function.kernel);
        let source =
            Source { functions: &module.functions, steps: &self.function_steps, kernel, aliases: None, unrolled: &[] };
        self.workspace.forget();
        let out = Folder::new(&mut self.workspace, &module.globals, self.mode, function);
        self.is_untidy = copy::copy(source, out, &mut self.tables);
        self.adopt_copy();
    }

    /// Also unrolls the loops that the unroller has chosen. Needs `shape`, but not `usage`.
    fn copy(&mut self, globals: &[Global]) {
        copy::write_steps(&self.shape, &mut self.kernel_steps);
        self.aliases.compute(&self.kernel, &self.shape);
        let source = Source {
            functions: std::slice::from_ref(&self.kernel),
            steps: std::slice::from_ref(&self.kernel_steps),
            kernel: FuncId(0),
            aliases: Some(&self.aliases),
            unrolled: &self.unroller.chosen,
        };
        let out = Folder::new(&mut self.workspace, globals, self.mode, &self.kernel);
        self.is_untidy = copy::copy(source, out, &mut self.tables);
        self.unroller.chosen.clear();
        self.adopt_copy();
    }

    fn adopt_copy(&mut self) {
        std::mem::swap(&mut self.kernel, &mut self.workspace.function);
        self.shape.compute(&self.kernel);
        self.remove_dead();
    }

    fn remove_dead(&mut self) {
        self.usage.remove_dead(&mut self.kernel, &self.shape);
        finish::drop_unused_slots(&mut self.kernel, |slot| self.usage.count(slot) > 0);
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
