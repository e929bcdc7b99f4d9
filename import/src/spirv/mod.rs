//! The reader for SPIR-V: OpenCL kernels and Vulkan compute shaders. `docs/spirv.md` says what is read and refused.
//!
//! A first pass only notes where each id is defined. Entry points are then read, after the functions that they call, and
//! a type, constant or variable is read at its first use. rspirv decodes the operands and names the numbers. Its loader
//! alone takes longer than all of this, and its grammar's tables would cost thousands of relocations at start-up.

mod arithmetic;
mod atomics;
mod bindings;
mod bits;
mod calls;
mod composites;
mod constants;
mod control;
mod conversions;
mod decorations;
mod extended;
mod functions;
mod glsl;
mod groups;
mod ids;
mod inputs;
mod kernels;
mod memory;
mod operations;
mod outline;
mod packing;
mod place;
mod push_constants;
mod specialization;
mod stream;
mod tables;
mod types;
mod variables;

use rspirv::spirv::OpenclStd100Op;
use rustc_hash::FxHashMap;
use wavesmith_ir::{GlobalId, Module};

pub use bindings::{Binding, Bindings};
pub use place::describe_place;
pub use specialization::{Constant, InvalidSpecialization, Scalar, Specialization};

use crate::error::Result;
use crate::lower::{Lowering, OpenCl, types::check_nesting};
use ids::{Id, Ids};
use stream::Stream;

/// Reads a module's compute entry points, and all that they reach. The result is not yet verified.
pub fn read(bytes: &[u8]) -> Result<Module> {
    read_specialized(bytes, &[]).map(|(module, _)| module)
}

/// The same, with values for specialisation constants. For Vulkan shaders, it also tells what their arguments are.
pub fn read_specialized(bytes: &[u8], constants: &[Specialization]) -> Result<(Module, Option<Bindings>)> {
    let bytes = stream::little_endian(bytes)?;
    let stream = Stream::new(&bytes);
    let mut ids = Ids::new(stream.bound(), bytes.len())?;
    let outline = outline::Outline::read(stream, &mut ids)?;
    let mut reader = Reader {
        stream,
        ids,
        outline,
        lowering: Lowering::default(),
        module: Module::default(),
        body: functions::Body::default(),
        resources: bindings::Resources::default(),
        specialized: FxHashMap::default(),
        globals: FxHashMap::default(),
        opencl_functions: FxHashMap::default(),
        scratch: None,
        written_constants: 0,
        depth: 0,
    };
    reader.specialize(constants)?;
    reader.resources.has_references = reader.has_pushed_references()?;
    reader.entry_points()?;
    let bindings = reader.outline.is_shader.then(|| reader.resources.finish(&mut reader.module));
    Ok((reader.module, bindings))
}

struct Reader<'a> {
    stream: Stream<'a>,
    ids: Ids,
    outline: outline::Outline,
    lowering: Lowering,
    module: Module,
    /// Of the function being read.
    body: functions::Body,
    resources: bindings::Resources,
    specialized: FxHashMap<Id, Scalar>,
    globals: FxHashMap<Id, GlobalId>,
    /// Those of `OpenCL.std` that have been looked up by their name.
    opencl_functions: FxHashMap<OpenclStd100Op, Option<OpenCl>>,
    /// The shared variable of operations across a workgroup.
    scratch: Option<GlobalId>,
    /// In all initial values, with each use counted.
    written_constants: u64,
    /// Of the types and constants being read.
    depth: u64,
}

impl Reader<'_> {
    /// Every recursion of the reader goes through here, which bounds it.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        check_nesting(self.depth, self.lowering.pos)?;
        let result = read(self);
        self.depth -= 1;
        result
    }
}
