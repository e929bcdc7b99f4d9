//! One LLVM module while it is read. Its roots come first, and with them whatever they name.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use wavesmith_ir::{FuncId, Function, GlobalId, Kernel, Module, Pos};

use super::dialect::Dialect;
use super::layout::DataLayout;
use super::metadata::ModuleFlags;
use super::nvvm::{self, Annotation};
use super::waves::Waves;
use crate::error::{Error, ErrorKind, Result};
use crate::lower::{DenormalMode, Lowering, flush_denormals};

/// What a library needs to know of the compilation that it is linked into.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    /// The value of a variable, of a function without parameters or of a question to `__nvvm_reflect`, by its name.
    pub constant: &'a dyn Fn(&str) -> Option<u64>,
    /// The lanes that AMD's wave operations are to have.
    pub wave_size: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Kernel,
    /// A root of a module without kernels.
    Public,
    Callee,
}

/// A function to be read.
#[derive(Clone, Copy)]
pub struct Job {
    pub id: FuncId,
    /// The reader's own number for it.
    pub definition: u32,
    pub role: Role,
}

pub struct Unit<'a> {
    pub lowering: Lowering,
    /// A function that is still to be read stands here as a declaration with the types and place of its first call.
    pub module: &'a mut Module,
    pub dialect: Dialect,
    pub layout: DataLayout,
    pub has_typed_pointers: bool,
    /// Up to version 10, clang took address zero in AMD's private memory for null.
    pub has_zero_private_null: bool,
    /// Only a library has one.
    pub environment: Option<Environment<'a>>,
    pub flags: ModuleFlags,
    pub annotations: FxHashMap<Vec<u8>, Annotation>,
    /// Of the function being read.
    pub kernel: Option<Kernel>,
    /// What annotations say in the place of `alignstack`, by the number of the parameter.
    pub parameter_alignments: FxHashMap<usize, u32>,
    pub denormal_mode: DenormalMode,
    /// The kernels that take denormal operands for zeros.
    pub flushing: FxHashMap<FuncId, DenormalMode>,
    pub waves: Waves,
    /// The answer to `__CUDA_ARCH`.
    pub architecture: u64,
    /// The shared variable that barriers count in.
    pub barrier_counter: Option<GlobalId>,
    pub queue: VecDeque<Job>,
}

impl<'a> Unit<'a> {
    pub fn new(module: &'a mut Module, dialect: Dialect, layout: DataLayout) -> Self {
        let mut lowering = Lowering::default();
        layout.apply(&mut lowering.types);
        Self {
            lowering,
            module,
            dialect,
            layout,
            has_typed_pointers: false,
            has_zero_private_null: false,
            environment: None,
            flags: ModuleFlags::default(),
            annotations: FxHashMap::default(),
            kernel: None,
            parameter_alignments: FxHashMap::default(),
            denormal_mode: DenormalMode::default(),
            flushing: FxHashMap::default(),
            waves: Waves::default(),
            architecture: nvvm::LEAST_ARCHITECTURE,
            barrier_counter: None,

            queue: VecDeque::new(),
        }
    }

    #[inline]
    pub fn is_nvptx(&self) -> bool {
        self.dialect == Dialect::Nvptx
    }

    pub fn enqueue(&mut self, definition: u32, role: Role) -> FuncId {
        let id = FuncId::new(self.module.functions.len());
        self.module.functions.push(Function::default());
        self.queue.push_back(Job { id, definition, role });
        id
    }

    /// Call once the roots are queued.
    pub fn check_roots(&self) -> Result<()> {
        if self.queue.is_empty() { Err(Error::new(Pos(0), ErrorKind::NoKernel)) } else { Ok(()) }
    }

    /// Call once the queue is empty.
    pub fn finish(mut self) -> Result<()> {
        self.finish_variables();
        let lanes = if self.is_nvptx() { Some(32) } else { self.environment.map(|environment| environment.wave_size) };
        self.waves.require_sizes(self.module, lanes);
        flush_denormals(self.module, &self.flushing)
    }
}

/// A function's or a variable's name, for a message.
pub fn quote(name: &[u8]) -> String {
    format!("`@{}`", String::from_utf8_lossy(name).replace(char::is_control, "\u{fffd}"))
}

pub fn utf8_name(name: Vec<u8>, pos: Pos) -> Result<String> {
    String::from_utf8(name).map_err(|_| Error::unsupported(pos, "a name that is not UTF-8"))
}
