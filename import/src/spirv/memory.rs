//! Access chains, loads, stores and copies.

use rspirv::spirv::{MemoryAccess, Op as Opcode, StorageClass};
use wavesmith_ir::{Emit, Flags, Space, Type};

use super::Reader;
use super::decorations::alignment;
use super::ids::{Id, Meaning};
use super::stream::Instruction;
use super::types::Declared;
use crate::error::Result;
use crate::lower::{Argument, Operand, Shape, Transfer, TypeId};

const GLOBAL: TypeId = TypeId::of(Type::Ptr(Space::Global));

#[derive(Clone, Copy)]
pub struct Pointer {
    pub address: Operand,
    pub ty: Id,
    /// The layout of what it points to.
    pub memory: TypeId,
    pub align: u32,
    /// Of its accesses.
    pub flags: Flags,
    /// Whether a struct around the memory gives it a layout that the pointer's type doesn't tell.
    pub is_relaid: bool,
}

impl Pointer {
    pub fn is_constant(&self) -> bool {
        self.address.ty == TypeId::of(Type::Ptr(Space::Constant))
    }

    /// Applies the memory operands that `instruction` is at, if it has any.
    #[inline]
    fn with_operands(mut self, instruction: &mut Instruction) -> Result<Self> {
        let access = MemoryAccess::from_bits_retain(instruction.optional().unwrap_or(0));
        if access.contains(MemoryAccess::ALIGNED) {
            self.align = alignment(instruction)?.unwrap_or(self.align);
        }
        let shares = access & (MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE);
        if access.contains(MemoryAccess::VOLATILE) || !shares.is_empty() && self.address.ty == GLOBAL {
            self.flags = Flags::VOLATILE;
        }
        if access.bits() > (MemoryAccess::VOLATILE | MemoryAccess::ALIGNED).bits() {
            if !MemoryAccess::all().contains(access) {
                return Err(instruction.invalid("has an unknown memory operand"));
            }
            let lists = MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK;
            (shares | access & lists).iter().try_for_each(|_| instruction.word().map(drop))?;
        }
        Ok(self)
    }

    fn argument(self) -> Argument {
        Argument { value: self.address, align: Some(self.align) }
    }
}

impl Reader<'_> {
    pub(super) fn variable_pointer(
        &mut self,
        address: Operand,
        ty: Id,
        align: u32,
        is_volatile: bool,
    ) -> Result<Pointer> {
        let pointee = self.pointee(ty)?;
        // Other work-items' writes to shared memory always show.
        let is_coherent = pointee.is_volatile && address.ty != TypeId::of(Type::Ptr(Space::Shared));
        let flags = if is_volatile || is_coherent { Flags::VOLATILE } else { Flags::empty() };
        Ok(Pointer { address, ty, memory: pointee.memory, align, flags, is_relaid: false })
    }

    #[inline]
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        match self.meaning(id)? {
            Meaning::Pointer(pointer) => Ok(pointer),
            Meaning::Value(address, ty) => self.plain_pointer(address, ty),
            Meaning::Input(input) => {
                self.settle_input(id, input).and_then(|address| self.plain_pointer(address, input.ty))
            }
            _ => Err(self.not_a("pointer to data", id)),
        }
    }

    /// One of unknown origin.
    #[inline]
    pub(super) fn plain_pointer(&mut self, address: Operand, ty: Id) -> Result<Pointer> {
        let Declared { memory, scalar_align, is_volatile, .. } = self.pointee(ty)?;
        let mut pointer =
            Pointer { address, ty, memory, align: scalar_align.into(), flags: Flags::empty(), is_relaid: false };
        if !self.outline.is_shader {
            pointer.align = self.lowering.types[memory].align;
        } else if is_volatile || self.outline.has_coherent_memory && address.ty == GLOBAL {
            pointer.flags = Flags::VOLATILE;
        }
        Ok(pointer)
    }

    pub(super) fn access_chain(&mut self, id: Id, ty: Id, instruction: &mut Instruction) -> Result<Meaning> {
        let base = instruction.word()?;
        let steps_first = matches!(instruction.opcode, Opcode::PtrAccessChain | Opcode::InBoundsPtrAccessChain);
        let mut pointer = match self.meaning(base)? {
            Meaning::Input(input) if !steps_first && let Some(lane) = self.input_lane(input, ty, instruction)? => {
                return Ok(Meaning::Input(lane));
            }
            Meaning::Buffers(buffers) if !steps_first => self.one_buffer(id, base, buffers, instruction)?,
            _ => self.pointer(base)?,
        };
        let (mut stepped, mut is_unsigned) = (pointer.memory, false);
        if self.outline.is_shader && steps_first {
            stepped = self.element_of(pointer)?;
        } else if self.outline.is_shader && pointer.address.ty == GLOBAL {
            // No element of a bound buffer has a negative index, and unsigned offsets take fewer instructions.
            is_unsigned = self.definition(pointer.ty)?.words::<2>()?[1] != StorageClass::PhysicalStorageBuffer as u32;
        }
        let may_leave = instruction.opcode == Opcode::PtrAccessChain;
        let flags = if may_leave { Flags::empty() } else { Flags::NSW };
        let mut address = self.lowering.begin_address(pointer.address, stepped, flags)?;
        if !steps_first {
            address.skip_first_index();
        }
        let (mut steps, mut is_inside) = (pointer.align, !steps_first);
        while instruction.remaining() > 0 {
            let (mut index, outer) = (self.next(instruction)?, address.selected());
            let constant = self.lowering.constant_of(index);
            if is_unsigned && constant.is_none() {
                index = self.resized(index, TypeId::of(Type::I64), false)?;
            }
            self.lowering.index_address(&mut address, index)?;
            let types = &self.lowering.types;
            steps |= match (types[outer].shape, constant) {
                (Shape::Struct { .. }, Some(field)) if is_inside => {
                    types.member(outer, field).map_or(1, |it| it.offset)
                }
                _ => types[address.selected()].size.wrapping_mul(constant.unwrap_or(1) as u32),
            };
            is_inside = true;
        }
        let (walked, usual) = (address.selected(), self.pointee(ty)?.memory);
        pointer.is_relaid = !self.lowering.types.lie_alike(walked, usual);
        // An OpenCL pointer's type alone says what is accessed.
        pointer.is_relaid &= self.outline.is_shader;
        pointer.memory = if pointer.is_relaid { walked } else { usual };
        (pointer.ty, pointer.align) = (ty, 1 << steps.trailing_zeros());
        pointer.address = self.lowering.finish_address(address);
        Ok(Meaning::Pointer(pointer))
    }

    /// What a pointer steps over, which its type may give a stride.
    pub(super) fn element_of(&mut self, pointer: Pointer) -> Result<TypeId> {
        match self.decorations(pointer.ty)?.array_stride {
            Some(stride) => self.lowering.types.with_size(pointer.memory, stride, self.lowering.pos),
            None => Ok(pointer.memory),
        }
    }

    /// Applies a chain's first index to an array of buffers.
    fn one_buffer(&mut self, id: Id, array: Id, buffers: Pointer, instruction: &mut Instruction) -> Result<Pointer> {
        let index = self.next(instruction)?;
        if instruction.remaining() == 0 {
            self.body.buffer_of.insert(id, (array, index));
        }
        let block = self.lowering.types.member(buffers.memory, 0).ok_or_else(|| self.not_a("buffer", array))?;
        Ok(Pointer { address: self.lowering.extract_lane(buffers.address, index)?, memory: block.ty, ..buffers })
    }

    #[inline]
    pub(super) fn load(&mut self, type_id: Id, ty: TypeId, instruction: &mut Instruction) -> Result<Meaning> {
        let source = instruction.word()?;
        if let Meaning::Input(input) = self.meaning(source)? {
            return self.load_input(input, type_id, ty);
        }
        let pointer = self.pointer(source)?.with_operands(instruction)?;
        self.load_from(pointer, ty).map(|value| Meaning::Value(value, type_id))
    }

    #[inline]
    fn load_from(&mut self, pointer: Pointer, ty: TypeId) -> Result<Operand> {
        self.lowering.types.check_value(pointer.memory, self.lowering.pos)?;
        let stored = self.lowering.load(pointer.memory, pointer.address, Some(pointer.align), pointer.flags)?;
        self.lowering.retype(stored, ty)
    }

    #[inline]
    pub(super) fn store(&mut self, instruction: &mut Instruction) -> Result<()> {
        let [target, value] = instruction.words()?;
        if self.is_table(target) {
            return Ok(());
        }
        let (pointer, value) = (self.pointer(target)?.with_operands(instruction)?, self.value(value)?);
        self.store_to(pointer, value)
    }

    #[inline]
    pub(super) fn store_to(&mut self, pointer: Pointer, value: Operand) -> Result<()> {
        let stored = self.lowering.retype(value, pointer.memory)?;
        self.lowering.store(stored, pointer.address, Some(pointer.align), pointer.flags & Flags::VOLATILE)
    }

    pub(super) fn copy_memory(&mut self, instruction: &mut Instruction) -> Result<()> {
        let [target, source] = instruction.words()?;
        let (target, source) = (self.pointer(target)?, self.pointer(source)?);
        let length = (instruction.opcode == Opcode::CopyMemorySized).then(|| self.next(instruction)).transpose()?;
        // The first memory operands hold for the source too, unless it has its own. But clang gives only the target's
        // alignment, so that of the source's type limits it.
        let mut first_operands = self.stream.at(instruction.pos)?;
        while first_operands.remaining() > instruction.remaining() {
            first_operands.word()?;
        }
        let accessed = target.with_operands(instruction)?;
        let source = match instruction.remaining() {
            0 if first_operands.remaining() > 0 => {
                Pointer { align: source.align.min(accessed.align), ..source.with_operands(&mut first_operands)? }
            }
            _ => source.with_operands(instruction)?,
        };
        let length = match length {
            Some(length) => length,
            // A copy of bytes would also write the gaps, in which other members may lie.
            None if self.outline.is_shader && (source.memory != target.memory || accessed.address.ty == GLOBAL) => {
                let ty = self.pointee(source.ty)?.value;
                let value = self.load_from(source, ty)?;
                return self.store_to(accessed, value);
            }
            None => {
                let size = self.lowering.types[source.memory].size;
                Operand::scalar(Type::I32, self.lowering.constant(Type::I32, size.into()))
            }
        };
        let arguments = [accessed.argument(), source.argument(), Argument { value: length, align: None }];
        self.lowering.transfer(Transfer::Copy, arguments, (accessed.flags | source.flags) & Flags::VOLATILE)
    }
}
