//! Vector loads and stores, copies by a whole workgroup, and questions about generic pointers.

use wavesmith_ir::{Emit, Flags, IntCond, Op, Space, Type};

use super::OpenCl;
use crate::error::Result;
use crate::lower::{Argument, Cast, Class, Conversion, Lowering, Operand, Transfer, TypeId};

const LOCAL_MEM_FENCE: i64 = 1;
const GLOBAL_MEM_FENCE: i64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryFn {
    Load,
    Store,
    LoadHalves {
        aligned: bool,
    },
    StoreHalves {
        aligned: bool,
    },
    /// `(target, source, count, stride, event)`, with or without the stride.
    Copy,
    Prefetch,
    /// Gives null for a pointer into another space.
    To(Space),
    FenceOf,
}

impl Lowering {
    pub(super) fn memory_builtin(
        &mut self,
        function: MemoryFn,
        builtin: OpenCl,
        arguments: &[Operand],
        result: TypeId,
    ) -> Result<Operand> {
        match (function, arguments) {
            (MemoryFn::Load, &[index, pointer]) => self.load_vector(result, pointer, index, false),
            (MemoryFn::LoadHalves { aligned }, &[index, pointer]) => {
                let halves = self.types.shaped_like(result, Type::F16, self.pos)?;
                let halves = self.load_vector(halves, pointer, index, aligned)?;
                self.cast(Cast::FloatExt, halves, result)
            }
            (MemoryFn::Store, &[value, index, pointer]) => self.store_vector(value, pointer, index, false),
            (MemoryFn::StoreHalves { aligned }, &[value, index, pointer]) => {
                self.lane_type(value.ty, Class::Float)?;
                let halves = self.types.shaped_like(value.ty, Type::F16, self.pos)?;
                let conversion = Conversion { direction: builtin.direction, ..Conversion::default() };
                let halves = self.convert_number(conversion, value, halves)?;
                self.store_vector(halves, pointer, index, aligned)
            }
            (MemoryFn::Copy, &[target, source, count, ref stride @ .., event]) if stride.len() <= 1 => {
                self.copy_together(builtin.element, [target, source], count, stride.first().copied())?;
                Ok(event)
            }
            (MemoryFn::Prefetch, [_, _]) => Ok(Operand::VOID),
            (MemoryFn::To(space), &[pointer]) => {
                let (is_there, ty) = (self.points_into(pointer, space)?, Type::Ptr(space));
                let (cast, null) = (self.pointer_as(pointer, ty), self.constant(ty, space.null()));
                let chosen = self.choose(is_there, cast, Operand::scalar(ty, null))?;
                // In a module for NVIDIA, the small spaces' pointers are generic ones.
                Ok(if result == TypeId::GENERIC { self.pointer_as(chosen, Type::Ptr(Space::Generic)) } else { chosen })
            }
            (MemoryFn::FenceOf, &[pointer]) => {
                let is_shared = self.points_into(pointer, Space::Shared)?;
                let [local, global] = [LOCAL_MEM_FENCE, GLOBAL_MEM_FENCE]
                    .map(|flag| Operand::scalar(Type::I32, self.int(Type::I32, flag)));
                self.choose(is_shared, local, global)
            }
            _ => Err(self.no_such_overload()),
        }
    }

    fn load_vector(&mut self, ty: TypeId, pointer: Operand, index: Operand, aligned: bool) -> Result<Operand> {
        let (pointer, align) = self.vector_address(ty, pointer, index, aligned)?;
        self.load(ty, pointer, Some(align), Flags::empty())
    }

    fn store_vector(&mut self, value: Operand, pointer: Operand, index: Operand, aligned: bool) -> Result<Operand> {
        let (pointer, align) = self.vector_address(value.ty, pointer, index, aligned)?;
        self.store(value, pointer, Some(align), Flags::empty()).map(|()| Operand::VOID)
    }

    /// Also gives the alignment. Unless they are aligned, vectors of three have no gaps between them.
    fn vector_address(
        &mut self,
        ty: TypeId,
        pointer: Operand,
        index: Operand,
        aligned: bool,
    ) -> Result<(Operand, u32)> {
        let layout = self.types[ty];
        let lane = self.number_lane(ty, if layout.part.is_float() { Class::Float } else { Class::Integer })?;
        let packed = self.types.array(TypeId::of(lane), layout.parts.into(), self.pos)?;
        let pointer = self.element_address(pointer, if aligned { ty } else { packed }, index)?;
        // Programs pass plain arrays in the small spaces to the aligned forms, and get away with it elsewhere.
        let is_trusted = aligned && matches!(self.pointer_value(pointer)?.1, Space::Global | Space::Constant);
        Ok((pointer, if is_trusted { layout.align } else { lane.bytes() }))
    }

    fn element_address(&mut self, pointer: Operand, element: TypeId, index: Operand) -> Result<Operand> {
        let mut address = self.begin_address(pointer, element, Flags::empty())?;
        self.index_address(&mut address, index)?;
        Ok(self.finish_address(address))
    }

    /// The work-items take the elements in turn, and have copied them by the barrier that waits for the event.
    fn copy_together(
        &mut self,
        (part, parts): (TypeId, u8),
        ends: [Operand; 2],
        count: Operand,
        stride: Option<Operand>,
    ) -> Result<()> {
        self.types.check_value(part, self.pos)?;
        let element = self.types.array(part, parts.into(), self.pos)?;
        let size = self.types[element].size;
        let align = Some(self.types[part].align * u32::from(parts));
        let ty = self.number_lane(count.ty, Class::Integer)?;
        let count = self.integer_value(count)?;
        // The stride is of the end in device memory, whose pointer is global wherever the other's is generic.
        let strided_end = usize::from(!matches!(self.pointer_value(ends[0])?.1, Space::Global));
        let [first, step] = <[_; 2]>::from(self.place_in_group()).map(|number| self.resize(number, ty, false));
        let mut outcome = Ok(());
        let copy = |this: &mut Self, index: Operand| {
            let mut indices = [index; 2];
            if let Some(stride) = stride {
                indices[strided_end] = this.integer_binary(Op::Mul, Flags::empty(), index, stride)?;
            }
            let target = this.element_address(ends[0], element, indices[0])?;
            let source = this.element_address(ends[1], element, indices[1])?;
            let length = Operand::scalar(Type::I32, this.constant(Type::I32, size.into()));
            this.transfer(
                Transfer::Copy,
                [target, source, length].map(|value| Argument { value, align }),
                Flags::empty(),
            )
        };
        let goes_on = |this: &mut Self, index| this.icmp(IntCond::ULt, index, count);
        self.repeat_while(first, goes_on, |this, index| {
            outcome = copy(this, Operand::scalar(ty, index));
            this.apply(Op::Add, &[index, step])
        });
        outcome
    }
}
