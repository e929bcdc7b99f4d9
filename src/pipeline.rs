//! The stages, in order.

use wavesmith_ir::{Function, Module};
use wavesmith_isa::{CodeObjectVersion, Data, Program, Target};
use wavesmith_isel::{DataTable, Request, Selector};
use wavesmith_opt::{Optimizer, Remark};
use wavesmith_regalloc::Allocator;
use wavesmith_sched::Scheduler;

use crate::{Error, Options};

/// The buffers of every stage. Keep one for each thread: later compiles reuse its memory, and give the same bytes.
#[derive(Default)]
pub struct Context {
    optimizer: Optimizer,
    selector: Selector,
    scheduler: Scheduler,
    allocator: Allocator,
}

impl Context {
    /// Verifies and optimises a module. What is left are its kernels, with every call inlined.
    pub fn optimize(&mut self, module: Module, options: &Options) -> Result<(Module, Vec<Remark>), Error> {
        wavesmith_ir::verify(&module)?;
        let Options { opt_level: level, remarks, check, .. } = *options;
        Ok(self.optimizer.optimize(module, &wavesmith_opt::Options { level, remarks, check })?)
    }

    /// Compiles every kernel of a module.
    pub fn compile(&mut self, module: Module, options: &Options) -> Result<Compiled, Error> {
        let (Module { mut functions, globals }, remarks) = self.optimize(module, options)?;
        if functions.is_empty() {
            return Err(Error::NoKernel);
        }
        let (target, version) = (options.target, options.code_object_version);
        let request = Request { globals: &globals, target: &target, version, wants_scratch: false };
        let mut data = DataTable::default();
        let programs = functions.iter_mut().map(|kernel| self.compile_kernel(kernel, &mut data, request, options.check));
        let programs = programs.collect::<Result<_, _>>()?;
        Ok(Compiled { programs, remarks, data: data.into_data(), target, version })
    }

    fn compile_kernel(
        &mut self,
        kernel: &mut Function,
        data: &mut DataTable,
        request: Request,
        check: bool,
    ) -> Result<Program, Error> {
        let target = request.target;
        let mut program = self.selector.select(kernel, data, request)?;
        self.scheduler.schedule(&mut program, target);
        match self.allocator.allocate(&mut program, target, check) {
            // Scratch memory changes which registers the inputs arrive in, so selection starts over.
            Err(wavesmith_regalloc::Error::NeedsScratch) if !request.wants_scratch => {
                return self.compile_kernel(kernel, data, Request { wants_scratch: true, ..request }, check);
            }
            result => result.map_err(|cause| Error::Allocate { kernel: kernel.pos, cause })?,
        }
        self.scheduler.insert_waits(&mut program, target);
        self.scheduler.resolve_hazards(&mut program, target);
        wavesmith_emit::relax_branches(&mut program, target);
        Ok(program)
    }
}

/// A module's kernels as machine code, ready to be written in either form.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// One for each kernel, in the module's order.
    pub programs: Vec<Program>,
    pub remarks: Vec<Remark>,
    data: Vec<Data>,
    target: Target,
    version: CodeObjectVersion,
}

impl Compiled {
    /// A code object that the HSA runtime loads as it is.
    pub fn object(&self) -> Result<Vec<u8>, Error> {
        Ok(wavesmith_emit::code_object(&self.programs, &self.data, &self.target, self.version)?)
    }

    /// Text that `llvm-mc` assembles to the same code.
    pub fn assembly(&self) -> Result<String, Error> {
        Ok(wavesmith_emit::assembly(&self.programs, &self.data, &self.target, self.version)?)
    }
}
