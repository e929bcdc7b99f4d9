//! The order of the passes.

use wavesmith_ir::{FuncId, Function, Global, Module};

use crate::alias::Aliases;
use crate::branches::Branches;
use crate::calls::CallGraph;
use crate::copy::{self, Source, Step};
use crate::fold::{Folder, Mode, Workspace};
use crate::promote::Promoter;
use crate::shape::Shape;
use crate::ssa::Ssa;
use crate::unroll::TripCount;
use crate::usage::Usage;
use crate::{Error, ErrorKind, OptLevel, Options, Remark, finish, irreducible};

/// A step that can expose more work for itself runs at most this often.
const ROUND_LIMIT: usize = 4;

/// Optimises modules, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Optimizer {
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
    aliases: Aliases,
    branches: Branches,
}

impl Optimizer {
    /// Takes a module that has passed the verifier. The result holds only its kernels, in order, and its globals.
    pub fn optimize(&mut self, mut module: Module, options: &Options) -> Result<(Module, Vec<Remark>), Error> {
        self.calls.compute(&module)?;
        self.function_steps.resize_with(self.function_steps.len().max(module.functions.len()), Vec::new);
        for (index, function) in module.functions.iter_mut().enumerate() {
            if self.calls.is_reached(FuncId::new(index)) {
                self.prepare(function, index, options.level);
            }
        }
        let remarks = Vec::new();
        let mut kernels = Vec::new();
        for id in module.kernels() {
            let is_optimized = options.level == OptLevel::O2;
            self.mode = Mode { simplify: is_optimized, expand: !is_optimized };
            self.inline(&module, id);
            if is_optimized {
                self.improve(&module.globals);
            }
            kernels.push(self.finish(&module.functions[id]));
        }
        module.functions = kernels;
        if options.check {
            wavesmith_ir::verify(&module).map_err(|error| Error { pos: error.pos, kind: ErrorKind::Invalid(error) })?;
        }
        Ok((module, remarks))
    }

    /// What is done once for a function, however often it is called.
    fn prepare(&mut self, function: &mut Function, index: usize, level: OptLevel) {
        self.shape.compute(function);
        if self.shape.loops.is_irreducible() {
            irreducible::make_reducible(function, &self.shape.cfg);
            self.shape.compute(function);
        }
        if level == OptLevel::O2 {
            self.promoter.run(function, &self.shape, &mut self.ssa);
        }
        copy::write_steps(&self.shape, &mut self.function_steps[index]);
    }

    fn improve(&mut self, globals: &[Global]) {
        self.promote(globals);
        self.flatten_branches();
        self.mode.expand = true;
        self.copy(globals, &[]);
        for _ in 0..ROUND_LIMIT {
            self.flatten_branches();
            if !self.is_untidy {
                break;
            }
            self.copy(globals, &[]);
        }
        self.branches.run(&mut self.kernel, &self.shape, &self.usage, false);
        self.shape.compute(&self.kernel);
        self.aliases.compute(&self.kernel, &self.shape);
        self.aliases.mark_unwritten(&mut self.kernel, &self.shape);
    }

    fn promote(&mut self, globals: &[Global]) {
        for _ in 0..ROUND_LIMIT {
            if !self.promoter.run(&mut self.kernel, &self.shape, &mut self.ssa) {
                break;
            }
            self.copy(globals, &[]);
        }
    }

    fn flatten_branches(&mut self) {
        self.is_untidy |= self.branches.run(&mut self.kernel, &self.shape, &self.usage, true);
        self.shape.compute(&self.kernel);
    }

    fn inline(&mut self, module: &Module, kernel: FuncId) {
        let function = &module.functions[kernel];
        self.kernel.kernel.clone_from(&function.kernel);
        self.workspace.function.kernel.clone_from(&function.kernel);
        let source =
            Source { functions: &module.functions, steps: &self.function_steps, kernel, aliases: None, unrolled: &[] };
        let out = Folder::new(&mut self.workspace, &module.globals, self.mode, function);
        self.is_untidy = copy::copy(source, out, &mut self.tables);
        self.adopt_copy();
    }

    /// Needs `shape`, but not `usage`.
    fn copy(&mut self, globals: &[Global], unrolled: &[Option<TripCount>]) {
        copy::write_steps(&self.shape, &mut self.kernel_steps);
        self.aliases.compute(&self.kernel, &self.shape);
        let source = Source {
            functions: std::slice::from_ref(&self.kernel),
            steps: std::slice::from_ref(&self.kernel_steps),
            kernel: FuncId(0),
            aliases: Some(&self.aliases),
            unrolled,
        };
        let out = Folder::new(&mut self.workspace, globals, self.mode, &self.kernel);
        self.is_untidy = copy::copy(source, out, &mut self.tables);
        self.adopt_copy();
    }

    fn adopt_copy(&mut self) {
        std::mem::swap(&mut self.kernel, &mut self.workspace.function);
        self.shape.compute(&self.kernel);
        self.usage.remove_dead(&mut self.kernel, &self.shape);
        finish::drop_unused_slots(&mut self.kernel, |slot| self.usage.count(slot) > 0);
    }

    fn finish(&mut self, original: &Function) -> Function {
        let mut kernel = Function { name: original.name.clone(), ..self.kernel.clone() };
        finish::renumber_blocks(&mut kernel, &self.shape);
        kernel
    }
}
