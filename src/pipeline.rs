//! The stages, in order.

use std::fmt::Display;

use wavesmith_ir::{Function, GlobalKind, Module};
use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{self as isa, Program};
use wavesmith_isel::amd::{DataTable, Request};
use wavesmith_isel::{amd, ptx};
use wavesmith_opt::{Optimizer, Remark, Snapshots, Stopwatch};
use wavesmith_regalloc::Allocator;
use wavesmith_sched::Scheduler;

use crate::{Bundle, Code, Compiled, Error, Math, MathSearch, Options, Target, math};

/// Summed over the blocks. The later stages take time and memory in proportion.
const MOST_LIVE_WORDS: usize = 1 << 24;

/// The buffers of every stage. Keep one for each thread: later compiles reuse its memory, and give the same bytes.
#[derive(Default)]
pub struct Context {
    math: math::Resolver,
    optimizer: Optimizer,
    amd_selector: amd::Selector,
    ptx_selector: ptx::Selector,
    liveness: Liveness,
    scheduler: Scheduler,
    allocator: Allocator,
}

impl Context {
    /// The passes that leave code to look at, in the order that they first run.
    pub const PASSES: [&str; 12] = [
        "inline",
        "promote",
        "simplify flow",
        "loops",
        "unroll",
        "expand math",
        "merge and sink",
        "select",
        "schedule",
        "allocate",
        "insert waits",
        "resolve hazards",
    ];

    /// Once it is started, each pass of a compile takes a lap.
    pub fn stopwatch(&mut self) -> &mut Stopwatch {
        &mut self.optimizer.stopwatch
    }

    /// Collects the code after the passes that it is told to watch.
    pub fn snapshots(&mut self) -> &mut Snapshots {
        &mut self.optimizer.snapshots
    }

    fn passed(&mut self, pass: &'static str, code: &dyn Display) {
        self.stopwatch().lap(pass);
        if self.snapshots().watches(pass) {
            self.snapshots().add(pass, code);
        }
    }

    /// Where [`Math::Vendor`] looks for the vendors' libraries; by default, nowhere. Each file is read when it is
    /// first needed, and kept until the search changes.
    pub fn set_math_search(&mut self, search: &MathSearch) {
        self.math.set_search(search);
    }

    /// Verifies a module, and gives the stubs that it calls their bodies. The interpreter can then run it. Under
    /// [`Math::Extern`], the stubs of the target's vendor stay declarations.
    pub fn resolve(&mut self, mut module: Module, options: &Options) -> Result<Module, Error> {
        wavesmith_ir::verify(&module)?;
        self.stopwatch().lap("verify");
        let options = &Options { target: with_demanded_waves(options.target, &module.functions), ..*options };
        self.math.resolve(&mut module, options)?;
        self.stopwatch().lap("resolve math");
        Ok(module)
    }

    /// Resolves and optimises a module. What is left are its kernels or, if it has none, its public functions, with
    /// every call inlined. The declarations that they still call come after them.
    pub fn optimize(&mut self, module: Module, options: &Options) -> Result<(Module, Vec<Remark>), Error> {
        let module = self.resolve(module, options)?;
        let (Options { opt_level: level, remarks, check, .. }, vendor) = (*options, options.target.vendor());
        Ok(self.optimizer.optimize(module, &wavesmith_opt::Options { level, vendor, remarks, check })?)
    }

    /// As a compile does it. Code for either size of wave folds once the size is known.
    pub(crate) fn optimize_for_waves(
        &mut self,
        mut module: Module,
        options: &Options,
    ) -> Result<(Module, Vec<Remark>), Error> {
        let lanes = with_demanded_waves(options.target, &module.functions).wave_size();
        for kernel in module.functions.iter_mut().filter_map(|function| function.kernel.as_mut()) {
            kernel.wave_size.get_or_insert(lanes);
        }
        self.optimize(module, options)
    }

    /// Compiles every kernel of a module.
    pub fn compile(&mut self, module: Module, options: &Options) -> Result<Compiled, Error> {
        let (module, remarks) = self.optimize_for_waves(module, options)?;
        Ok(Compiled { code: self.generate(module, options)?, remarks, is_relocatable: options.math == Math::Extern })
    }

    /// Compiles every kernel for each of `targets`, which stand in for `options.target`. Each gets the code of
    /// [`Self::compile`], and the remarks are those of the first.
    pub fn compile_bundle(
        &mut self,
        module: Module,
        targets: &[isa::Target],
        options: &Options,
    ) -> Result<Bundle, Error> {
        Bundle::check_targets(targets)?;
        if options.math == Math::Extern {
            return Err(Error::RelocatableBundle);
        }
        let (mut codes, mut first_remarks) = (Vec::with_capacity(targets.len()), None);
        let mut by_wave_size: [Option<Module>; 2] = [None, None];
        for &target in targets {
            let options = &Options { target: Target::Amd(target), ..*options };
            let lanes = with_demanded_waves(options.target, &module.functions).wave_size();
            let optimized = match &mut by_wave_size[usize::from(lanes == 64)] {
                // A vendor's library differs with the target.
                Some(known) if options.math == Math::Builtin => known.clone(),
                place => {
                    let (optimized, remarks) = self.optimize_for_waves(module.clone(), options)?;
                    first_remarks.get_or_insert(remarks);
                    place.insert(optimized).clone()
                }
            };
            codes.push(self.generate(optimized, options)?);
        }
        Ok(Bundle { codes, remarks: first_remarks.ok_or(Error::NoTarget)? })
    }

    fn generate(&mut self, Module { mut functions, mut globals }: Module, options: &Options) -> Result<Code, Error> {
        if functions.first().is_none_or(|first| first.kernel.is_none() && options.math != Math::Extern) {
            return Err(Error::NoKernel);
        }
        let target = with_demanded_waves(options.target, &functions);
        functions.iter().try_for_each(|kernel| check_wave_size(kernel, target))?;
        wavesmith_isel::pad_for_narrow_atomics(&functions, &mut globals);
        if options.math == Math::Extern {
            // Their symbols could clash with those of the other files that are linked.
            globals.iter_mut().filter(|it| it.kind == GlobalKind::Internal).for_each(|it| it.name.clear());
        }
        Ok(match target {
            Target::Amd(target) => {
                let (mut data, version) = (DataTable::new(&functions), options.code_object_version);
                let request = Request { globals: &globals, target: &target, version, wants_scratch: false };
                let compile = |kernel| self.compile_for_amd(kernel, &mut data, request, options.check);
                let programs =
                    functions.iter_mut().filter(|it| !it.is_declaration()).map(compile).collect::<Result<_, _>>()?;
                Code::Amd { programs, data: data.into_data(&globals), target, version }
            }
            Target::Nvidia(target) => {
                let module = self.ptx_selector.select(&mut functions, &globals, &target, options.ptx_version)?;
                self.passed("select", &module.text);
                Code::Nvidia { module, target }
            }
        })
    }

    fn compile_for_amd(
        &mut self,
        kernel: &mut Function,
        data: &mut DataTable,
        request: Request,
        check: bool,
    ) -> Result<Program, Error> {
        let target = request.target;
        let mut program = self.amd_selector.select(kernel, data, request)?;
        self.passed("select", &program.display(target));
        if !self.liveness.compute_within(&program, MOST_LIVE_WORDS) {
            return Err(Error::TooManyLiveWords { kernel: kernel.pos, limit: MOST_LIVE_WORDS });
        }
        self.stopwatch().lap("liveness");
        self.scheduler.schedule(&mut program, &self.liveness, target);
        self.passed("schedule", &program.display(target));
        let allocation = self.allocator.allocate(&mut program, &self.liveness, target, check);
        self.passed("allocate", &program.display(target));
        match allocation {
            // Scratch memory changes which registers the inputs arrive in, so selection starts over.
            Err(wavesmith_regalloc::Error::NeedsScratch) if !request.wants_scratch => {
                return self.compile_for_amd(kernel, data, Request { wants_scratch: true, ..request }, check);
            }
            result => result.map_err(|cause| Error::Allocate { kernel: kernel.pos, cause })?,
        }
        self.scheduler.insert_waits(&mut program, target);
        self.passed("insert waits", &program.display(target));
        self.scheduler.compact(&mut program, target);
        self.scheduler.resolve_hazards(&mut program, target);
        self.scheduler.add_hints(&mut program, target);
        self.passed("resolve hazards", &program.display(target));
        wavesmith_emit::relax_branches(&mut program, target);
        self.stopwatch().lap("emit");
        Ok(program)
    }
}

/// The first kernel that needs a certain wave size decides for all, if the GPU has that size.
fn with_demanded_waves(target: Target, functions: &[Function]) -> Target {
    let demand = functions.iter().find_map(|function| function.kernel.as_ref()?.wave_size);
    demand.and_then(|lanes| target.with_wave_size(lanes)).unwrap_or(target)
}

fn check_wave_size(function: &Function, target: Target) -> Result<(), Error> {
    match function.kernel.as_ref().and_then(|kernel| kernel.wave_size) {
        Some(lanes) if lanes != target.wave_size() => {
            Err(Error::WaveSize { kernel: function.pos, name: function.name.clone(), lanes, target })
        }
        _ => Ok(()),
    }
}
