//! The parameters of functions and kernels.

use wavesmith_ir::{ArgumentKind, Block, Emit, Flags, Space, Type};

use super::{Argument, Lowering, Operand, Transfer, TypeId};
use crate::error::Result;

#[derive(Clone, Copy, Debug, Default)]
pub struct ParameterAttributes {
    pub align: Option<u32>,
    /// Of the parameter itself, among a kernel's arguments.
    pub stack_align: Option<u32>,
    pub no_alias: bool,
    /// The pointer is to a value of this type, which for a kernel lies among its arguments.
    pub by_reference: Option<TypeId>,
    /// The function gets a pointer to its own copy of a value of this type.
    pub by_value: Option<TypeId>,
}

impl Lowering {
    pub fn parameter(&mut self, ty: TypeId, attributes: ParameterAttributes) -> Result<Operand> {
        let parameter = self.entry_parameter(ty);
        let Some(copied) = attributes.by_value else { return Ok(parameter) };
        let Some(pointer @ Type::Ptr(Space::Private | Space::Generic)) = ty.scalar() else {
            return Err(self.unsupported("a `byval` parameter outside private memory"));
        };
        let copy = self.private_copy(parameter, copied, attributes.align)?;
        Ok(self.pointer_as(copy, pointer))
    }

    /// A generic pointer from the host is to global memory, unless it is `declared` otherwise or is to a copy.
    pub fn generic_kernel_parameter(
        &mut self,
        declared: Option<Space>,
        attributes: ParameterAttributes,
    ) -> Result<(Operand, ArgumentKind)> {
        let (pointer, kind) = if let Some(copied) = attributes.by_value {
            let align = attributes.align.max(Some(self.types[copied].align));
            let by_reference = ParameterAttributes { align, by_reference: Some(copied), ..Default::default() };
            let (bytes, kind) = self.kernel_parameter(TypeId::of(Type::Ptr(Space::Constant)), by_reference)?;
            (self.private_copy(bytes, copied, align)?, kind)
        } else {
            self.kernel_parameter(TypeId::of(Type::Ptr(declared.unwrap_or(Space::Global))), attributes)?
        };
        Ok((self.pointer_as(pointer, Type::Ptr(Space::Generic)), kind))
    }

    fn private_copy(&mut self, parameter: Operand, copied: TypeId, align: Option<u32>) -> Result<Operand> {
        self.types.check_sized(copied, self.pos)?;
        let align = Some(align.unwrap_or(self.types[copied].align));
        let copy = self.allocate(copied, None, align)?;
        let length = Operand::scalar(Type::I32, self.constant(Type::I32, self.types[copied].size.into()));
        self.transfer(
            Transfer::Copy,
            [copy, parameter, length].map(|value| Argument { value, align }),
            Flags::empty(),
        )?;
        Ok(copy)
    }

    pub fn kernel_parameter(&mut self, ty: TypeId, attributes: ParameterAttributes) -> Result<(Operand, ArgumentKind)> {
        let constant_pointer = TypeId::of(Type::Ptr(Space::Constant));
        if attributes.by_value.is_some() {
            return Err(self.invalid("a kernel cannot have a `byval` parameter"));
        }
        if let Some(pointee) = attributes.by_reference {
            self.check_type(ty, constant_pointer)?;
            let (size, align) = (self.types[pointee].size, attributes.align.unwrap_or(self.types[pointee].align));
            return Ok((self.entry_parameter(ty), ArgumentKind::Bytes { size, align }));
        }
        let kind = match ty.scalar() {
            Some(Type::Ptr(Space::Private)) => return Err(self.unsupported("a kernel parameter in private memory")),
            Some(Type::Ptr(Space::Shared)) => ArgumentKind::Shared { align: attributes.align.unwrap_or(1) },
            Some(Type::Ptr(_)) => ArgumentKind::Buffer { no_alias: attributes.no_alias },
            Some(Type::I1) => {
                let byte = self.function.add_param(Block::ENTRY, Type::I8);
                return Ok((Operand::scalar(Type::I1, self.resize(byte, Type::I1, false)), ArgumentKind::Scalar));
            }
            Some(_) => ArgumentKind::Scalar,
            None => {
                let bytes = self.entry_parameter(constant_pointer);
                let kind = ArgumentKind::Bytes { size: self.types[ty].size, align: self.types[ty].align };
                return Ok((self.load(ty, bytes, None, Flags::empty())?, kind));
            }
        };
        Ok((self.entry_parameter(ty), kind))
    }

    fn entry_parameter(&mut self, ty: TypeId) -> Operand {
        self.build(ty, |this, part| this.function.add_param(Block::ENTRY, part))
    }
}
