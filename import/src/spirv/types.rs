//! Type declarations. Each gives a type for values, and one for memory that has the module's explicit layout.

use rspirv::spirv::{FPEncoding, Op as Opcode, StorageClass};
use smallvec::SmallVec;
use wavesmith_ir::{Space, Type};

use super::Reader;
use super::decorations::Decorations;
use super::ids::{Id, Meaning};
use super::stream::{Instruction, name_of};
use crate::error::Result;
use crate::lower::{Shape, TypeId};

#[derive(Clone, Copy)]
pub struct Declared {
    pub value: TypeId,
    /// It has the same scalars in the same order.
    pub memory: TypeId,
    /// Of a pointer, or 0. It is read later, as it may contain the pointer.
    pub pointee: Id,
    /// The size of its widest scalar, which is all the alignment that every Vulkan layout gives.
    pub scalar_align: u8,
    /// Whether some member is volatile or coherent.
    pub is_volatile: bool,
    /// Whether it is a struct decorated `Block`, or an array of them.
    pub is_block: bool,
}

impl Declared {
    fn scalar(ty: Type) -> Self {
        let (value, scalar_align) = (TypeId::of(ty), ty.bytes().max(1) as u8);
        Self { value, memory: value, pointee: 0, scalar_align, is_volatile: false, is_block: false }
    }
}

impl Reader<'_> {
    #[inline]
    pub(super) fn ty(&mut self, id: Id) -> Result<Declared> {
        match self.ids.meaning(id) {
            Meaning::Type(declared) => Ok(declared),
            _ => self.read_type(id),
        }
    }

    /// A type that values can have.
    #[inline]
    pub(super) fn value_type(&mut self, id: Id) -> Result<TypeId> {
        let ty = self.ty(id)?.value;
        self.lowering.types.check_value(ty, self.lowering.pos).map(|()| ty)
    }

    /// What a pointer type points to.
    #[inline]
    pub(super) fn pointee(&mut self, pointer: Id) -> Result<Declared> {
        match self.ty(pointer)?.pointee {
            0 => Err(self.not_a("pointer type", pointer)),
            pointee => self.ty(pointee),
        }
    }

    #[inline(never)]
    fn read_type(&mut self, id: Id) -> Result<Declared> {
        let mut instruction = self.definition(id)?;
        if !instruction.opcode.is_type() {
            return Err(self.not_a("type", id));
        }
        instruction.word()?;
        let declared = self.nested(|this| this.declaration(id, &mut instruction))?;
        self.ids.settle(id, Meaning::Type(declared));
        Ok(declared)
    }

    fn declaration(&mut self, id: Id, instruction: &mut Instruction) -> Result<Declared> {
        use Opcode::*;
        let pos = self.lowering.pos;
        let stride = if self.ids.is_annotated(id) { self.decorations(id)?.array_stride } else { None };
        Ok(match instruction.opcode {
            TypeVoid => Declared::scalar(Type::Void),
            TypeBool => Declared::scalar(Type::I1),
            // Copies are over when they return, so an event holds nothing.
            TypeEvent => Declared::scalar(Type::I64),
            TypeInt | TypeFloat => Declared::scalar(self.number_type(instruction)?),
            TypeVector => {
                let [element, lanes] = instruction.words()?;
                let element = self.ty(element)?;
                let types = &mut self.lowering.types;
                let value = types.vector(element.value, lanes.into(), pos)?;
                let memory = match element.value {
                    // Each lane needs an address of its own.
                    TypeId::BOOL => types.array(TypeId::BOOL, lanes.into(), pos)?,
                    lane if lane == element.memory => value,
                    _ => types.vector(element.memory, lanes.into(), pos)?,
                };
                Declared { value, memory, pointee: 0, ..element }
            }
            TypeMatrix | TypeArray | TypeRuntimeArray => {
                let element = self.ty(instruction.word()?)?;
                let length = match instruction.opcode {
                    TypeMatrix => instruction.word()?.into(),
                    TypeArray => self.number(instruction.word()?)?,
                    _ => 0,
                };
                let value = self.lowering.types.array(element.value, length, pos)?;
                Declared { value, memory: self.strided(element.memory, length, stride)?, pointee: 0, ..element }
            }
            TypeStruct => self.structure(id, instruction)?,
            TypeOpaque => {
                let empty = self.lowering.types.structure(&[], false, pos)?;
                Declared { value: empty, memory: empty, ..Declared::scalar(Type::I8) }
            }
            TypePointer => {
                let class = instruction.enumerant("storage class", StorageClass::from_u32)?;
                let pointer = Type::Ptr(self.space_of(class)?);
                // In OpenCL's memory every pointer takes 64 bits, and null is zero.
                let is_narrow = pointer.bits() < 64 && !self.outline.is_shader;
                let stored = Declared::scalar(if is_narrow { Type::Ptr(Space::Generic) } else { pointer });
                Declared { value: TypeId::of(pointer), pointee: instruction.word()?, ..stored }
            }
            opcode => {
                let kind = match opcode {
                    TypeImage | TypeSampledImage => "the image type",
                    TypeSampler => "the sampler type",
                    TypeFunction => "an indirect call, or another use of",
                    _ => "the type",
                };
                return Err(self.unsupported(format!("{kind} `{}`", name_of(opcode))));
            }
        })
    }

    fn number_type(&self, instruction: &mut Instruction) -> Result<Type> {
        match (instruction.opcode == Opcode::TypeFloat, instruction.word()?) {
            (true, _) if instruction.remaining() > 0 => {
                let encoding = instruction.enumerant("float encoding", FPEncoding::from_u32)?;
                Err(self.unsupported(format!("the float encoding `{encoding:?}`")))
            }
            (true, 16) => Ok(Type::F16),
            (true, 32) => Ok(Type::F32),
            (true, 64) => Ok(Type::F64),
            (false, bits @ 8..) if let Some(integer) = Type::int(bits) => Ok(integer),
            (_, bits) => Err(self.unsupported(format!("`{}` of {bits} bits", name_of(instruction.opcode)))),
        }
    }

    pub(super) fn space_of(&self, class: StorageClass) -> Result<Space> {
        use StorageClass::*;
        Ok(match (class, self.outline.is_shader) {
            (Function | Input, _) | (Private, true) => Space::Private,
            (PushConstant, true) if self.resources.has_references => Space::Private,
            (Workgroup, _) => Space::Shared,
            (UniformConstant, _) | (PushConstant, true) => Space::Constant,
            (CrossWorkgroup, false) | (Uniform | StorageBuffer | PhysicalStorageBuffer, true) => Space::Global,
            (Generic, false) => Space::Generic,
            (Image, _) => return Err(self.unsupported("a pointer into an image")),
            _ => return Err(self.unsupported(format!("the storage class `{class:?}`"))),
        })
    }

    fn strided(&mut self, element: TypeId, length: u64, stride: Option<u32>) -> Result<TypeId> {
        let (types, pos) = (&mut self.lowering.types, self.lowering.pos);
        let element = stride.map_or(Ok(element), |stride| types.with_size(element, stride, pos))?;
        types.array(element, length, pos)
    }

    fn structure(&mut self, id: Id, instruction: &mut Instruction) -> Result<Declared> {
        let mut members = vec![Decorations::default(); instruction.remaining()];
        let own = self.decorations_with_members(id, &mut members)?;
        let mut whole = Declared { is_block: own.is_block, ..Declared::scalar(Type::I8) };
        let [mut values, mut stored] = [(); 2].map(|()| SmallVec::<[TypeId; 8]>::new());
        for member in &members {
            let field = self.ty(instruction.word()?)?;
            whole.scalar_align = whole.scalar_align.max(field.scalar_align);
            whole.is_volatile |= field.is_volatile || member.is_volatile;
            values.push(field.value);
            stored.push(self.member_layout(field.memory, member)?);
        }
        let (types, pos) = (&mut self.lowering.types, self.lowering.pos);
        whole.value = types.structure(&values, own.is_packed, pos)?;
        let placed = stored.iter().zip(&members).map(|(&ty, member)| Some((ty, member.offset?)));
        whole.memory = match placed.collect::<Option<Vec<_>>>() {
            Some(placed) => types.structure_at(&placed, pos)?,
            None if members.iter().all(|member| member.offset.is_none()) => {
                types.structure(&stored, own.is_packed, pos)?
            }
            None => return Err(instruction.invalid("has an `Offset` for only some of its members")),
        };
        Ok(whole)
    }

    fn member_layout(&mut self, ty: TypeId, member: &Decorations) -> Result<TypeId> {
        let layout = self.lowering.types[ty];
        match member.matrix_stride {
            Some(stride) => self.matrix_layout(ty, stride, member.is_row_major),
            None if member.is_row_major => Err(self.invalid("a row-major matrix has no `MatrixStride`")),
            // A vector of three ends after its last lane.
            None if member.offset.is_some() && matches!(layout.shape, Shape::Vector { .. }) => {
                self.lowering.types.with_size(ty, layout.parts * layout.part.bytes(), self.lowering.pos)
            }
            None => Ok(ty),
        }
    }

    /// Of a matrix, or of arrays of them. It recurses no deeper than the type.
    fn matrix_layout(&mut self, ty: TypeId, stride: u32, is_row_major: bool) -> Result<TypeId> {
        let Shape::Array { element, length } = self.lowering.types[ty].shape else {
            return Err(self.invalid("a member with a `MatrixStride` is not a matrix"));
        };
        let inner = self.lowering.types[element];
        match inner.shape {
            Shape::Vector { element: scalar, lanes } if is_row_major => {
                let column = self.strided(scalar, lanes.into(), Some(stride))?;
                let (size, step) = (self.lowering.types[column].size, inner.part.bytes());
                let matrix = self.strided(column, length, Some(step))?;
                self.lowering.types.with_size(matrix, size, self.lowering.pos)
            }
            Shape::Vector { .. } => self.strided(element, length, Some(stride)),
            _ => {
                let matrices = self.matrix_layout(element, stride, is_row_major)?;
                self.strided(matrices, length, Some(inner.size))
            }
        }
    }
}
