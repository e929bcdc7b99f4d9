//! A shader's arguments: its buffers, then its push constants, then the sizes of the buffers whose length it asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rspirv::spirv::{Op as Opcode, StorageClass};
use rustc_hash::FxHashMap;
use wavesmith_ir::{Argument, ArgumentKind, Block, Emit, Flags, FuncId, Module, Op, Space, Type, Value};

use super::Reader;
use super::calls::Capture;
use super::decorations::Decorations;
use super::ids::{Id, Meaning};
use super::outline::is_buffer;
use super::stream::Instruction;
use crate::error::{Error, Result};
use crate::limits;
use crate::lower::{Operand, ParameterAttributes, Parts, Shape, TypeId};

/// No buffer needs to be aligned to more.
pub const LARGEST_ALIGNMENT: u32 = 16;

/// The arguments of every kernel in a Vulkan module, in the order of the fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bindings {
    pub buffers: Vec<Binding>,
    /// The offsets of the push constants that are buffer references. Each takes a buffer.
    pub references: Vec<u32>,
    /// Where each other member lies in the one argument that holds the push constants. Without members there is none.
    pub push_constants: Vec<Range<u32>>,
    /// The indices of the buffers whose size in bytes follows, as a 64-bit integer each.
    pub sized: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// Its index in an array of buffers, and otherwise 0.
    pub element: u32,
}

impl Bindings {
    pub fn push_constant_bytes(&self) -> u32 {
        self.push_constants.iter().map(|member| member.end).max().unwrap_or(0)
    }
}

#[derive(Default)]
pub struct Resources {
    pub bindings: Bindings,
    /// Whether there are buffer references among the push constants.
    pub has_references: bool,
    /// All but the sizes.
    pub arguments: Vec<Argument>,
    /// By variable, its first argument.
    pub indices: FxHashMap<Id, usize>,
    /// The parameters that stand for sizes, by kernel and buffer.
    sizes: BTreeMap<(FuncId, usize), Value>,
}

impl Resources {
    /// Gives all kernels the same sizes, in the same order.
    pub fn finish(mut self, module: &mut Module) -> Bindings {
        let sized: BTreeSet<usize> = self.sizes.keys().map(|&(_, buffer)| buffer).collect();
        for (id, function) in module.functions.iter_mut().enumerate().filter(|(_, it)| it.kernel.is_some()) {
            function.blocks[Block::ENTRY].params.truncate(self.arguments.len());
            for &buffer in &sized {
                match self.sizes.get(&(FuncId::new(id), buffer)) {
                    Some(&param) => function.blocks[Block::ENTRY].params.push(param),
                    None => _ = function.add_param(Block::ENTRY, Type::I64),
                }
                let name = format!("{}.size", self.arguments[buffer].name);
                function.kernel.iter_mut().for_each(|kernel| {
                    kernel.arguments.push(Argument { name: name.clone(), kind: ArgumentKind::Scalar });
                });
            }
        }
        self.bindings.sized = sized.into_iter().collect();
        self.bindings
    }
}

impl Reader<'_> {
    /// Gives the kernel being read its parameters.
    pub(super) fn shader_arguments(&mut self) -> Result<Vec<Argument>> {
        if self.resources.indices.is_empty() {
            self.collect_resources()?;
        }
        for argument in &self.resources.arguments {
            let space =
                if matches!(argument.kind, ArgumentKind::Bytes { .. }) { Space::Constant } else { Space::Global };
            self.lowering.parameter(TypeId::of(Type::Ptr(space)), ParameterAttributes::default())?;
        }
        Ok(self.resources.arguments.clone())
    }

    fn collect_resources(&mut self) -> Result<()> {
        let (mut buffers, mut first_elements, mut blocks) = (BTreeMap::new(), Vec::new(), Vec::new());
        for id in self.outline.resources.clone() {
            let [ty, _, class] = self.definition(id)?.words()?;
            if class == StorageClass::PushConstant as u32 {
                blocks.push((id, self.pointee(ty)?.memory));
                continue;
            }
            let Decorations { set, binding, is_restrict, .. } = self.decorations(id)?;
            let (block, count) = self.buffer_shape(ty)?;
            let name = Some(self.name(id)?).filter(|name| !name.is_empty()).map_or_else(|| self.name(block), Ok)?;
            let binding =
                binding.ok_or_else(|| self.invalid(format!("the buffer `{name}` (%{id}) has no `Binding`")))?;
            let name = if name.is_empty() { format!("set{set}.binding{binding}") } else { name };
            for element in 0..count.unwrap_or(1) {
                let name = if count.is_some() { format!("{name}.{element}") } else { name.clone() };
                buffers.entry(Binding { set, binding, element }).or_insert((name, true)).1 &= is_restrict;
            }
            Error::check_limit(self.lowering.pos, buffers.len() as u64, limits::SHADER_BUFFERS, "buffers")?;
            first_elements.push((id, Binding { set, binding, element: 0 }));
        }
        let resources = &mut self.resources;
        for (binding, (name, no_alias)) in buffers {
            resources.bindings.buffers.push(binding);
            resources.arguments.push(Argument { name, kind: ArgumentKind::Buffer { no_alias } });
        }
        for (id, first) in first_elements {
            resources.indices.insert(id, resources.bindings.buffers.partition_point(|&binding| binding < first));
        }
        self.collect_push_constants(&blocks)
    }

    /// A buffer variable's block, and how many there are if it is an array. An unused block may hold any type.
    fn buffer_shape(&mut self, pointer: Id) -> Result<(Id, Option<u32>)> {
        let pointee = self.ty(pointer)?.pointee;
        let mut instruction = self.definition(pointee)?;
        match instruction.opcode {
            Opcode::TypeStruct => Ok((pointee, None)),
            Opcode::TypeArray => {
                let [_, block, length] = instruction.words()?;
                let length = self.number(length)?;
                Error::check_limit(self.lowering.pos, length, limits::SHADER_BUFFERS, "buffers")?;
                if length == 0 || !self.is(block, Opcode::TypeStruct) {
                    return Err(self.unsupported("an array of buffers that is empty or has several dimensions"));
                }
                Ok((block, Some(length as u32)))
            }
            _ => Err(self.unsupported("a buffer that is not a block or an array of blocks with a length")),
        }
    }

    pub(super) fn resource(&mut self, id: Id, ty: Id, class: StorageClass, own: &Decorations) -> Result<Meaning> {
        let pointee = self.pointee(ty)?;
        let align = self.lowering.types[pointee.memory].align.min(LARGEST_ALIGNMENT);
        let (scalar, count) = match class {
            StorageClass::PushConstant => (Type::Ptr(self.space_of(class)?), None),
            _ => (Type::Ptr(Space::Global), self.buffer_shape(ty)?.1),
        };
        let address = self.capture_each(Capture::Variable(id), scalar, count)?;
        let mut pointer = self.variable_pointer(address, ty, align, own.is_volatile)?;
        // A storage buffer of this class is a `BufferBlock`.
        pointer.flags.set(Flags::READ_ONLY, class == StorageClass::Uniform && pointee.is_block);
        Ok(if count.is_some() { Meaning::Buffers(pointer) } else { Meaning::Pointer(pointer) })
    }

    fn capture_each(&mut self, capture: Capture, scalar: Type, count: Option<u32>) -> Result<Operand> {
        let (types, one) = (&mut self.lowering.types, TypeId::of(scalar));
        let ty = count.map_or(Ok(one), |count| types.vector(one, count.into(), self.lowering.pos))?;
        self.capture(capture, ty)
    }

    /// In a kernel: the parameters for a variable, or for its sizes, if it is among the arguments.
    pub(super) fn own_resource(&mut self, capture: Capture, ty: TypeId) -> Result<Option<Operand>> {
        let (Capture::Variable(id) | Capture::Size(id)) = capture;
        let Some(&first) = self.resources.indices.get(&id) else { return Ok(None) };
        if ty == TypeId::of(Type::Ptr(Space::Private)) {
            return self.hoisted(|this| this.join_push_constants(id, first)).map(Some);
        }
        let mut parts = Parts::new();
        for index in first..first + self.lowering.types[ty].parts as usize {
            let key = (FuncId::new(self.module.functions.len()), index);
            parts.push(match (capture, self.resources.sizes.get(&key)) {
                (Capture::Variable(_), _) => self.argument(index).map(|argument| self.lowering.part(argument, 0))?,
                (Capture::Size(_), Some(&known)) => known,
                (Capture::Size(_), None) => {
                    let size = self.lowering.parameter(TypeId::of(Type::I64), ParameterAttributes::default())?;
                    *self.resources.sizes.entry(key).or_insert(self.lowering.part(size, 0))
                }
            });
        }
        self.lowering.construct(ty, &parts).map(Some)
    }

    pub(super) fn argument(&self, index: usize) -> Result<Operand> {
        let param = self.lowering.function().params().get(index).copied();
        let param = param.ok_or_else(|| self.invalid("a buffer or an empty block of push constants is misused"))?;
        Ok(Operand::scalar(self.lowering.ty(param), param))
    }

    /// `instruction` is at the pointer to the block.
    pub(super) fn array_length(&mut self, ty: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        let [block, index] = instruction.words()?;
        let pointer = self.pointer(block)?;
        let (variable, element) = self.body.buffer_of.get(&block).map_or((block, None), |it| (it.0, Some(it.1)));
        let declaration = self.is(variable, Opcode::Variable).then(|| self.definition(variable)?.words::<3>());
        let Some([variable_type, ..]) = declaration.transpose()?.filter(|it| is_buffer(it[2])) else {
            return Err(self.unsupported("the length of an array whose buffer is not named directly"));
        };
        let count = self.buffer_shape(variable_type)?.1;
        let sizes = self.capture_each(Capture::Size(variable), Type::I64, count)?;
        let out = &mut self.lowering;
        let size = element.map_or(Ok(sizes), |element| out.extract_lane(sizes, element))?;
        let array = out.types.member(pointer.memory, index.into()).map(|it| (it.offset, out.types[it.ty].shape));
        let Some((start, Shape::Array { element, length: 0 })) = array else {
            return Err(instruction.invalid("does not name a runtime array"));
        };
        let [start, stride] = [start, out.types[element].size].map(|bytes| out.constant(Type::I64, bytes.into()));
        let end = out.apply(Op::UMax, &[out.part(size, 0), start]);
        let bytes = out.apply(Op::Sub, &[end, start]);
        let length = Operand::scalar(Type::I64, out.apply(Op::UDiv, &[bytes, stride]));
        self.resized(length, ty, false)
    }
}
