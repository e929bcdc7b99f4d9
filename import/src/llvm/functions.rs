//! The start and end of a function, and its parameters.

use wavesmith_ir::{Argument, ArgumentKind, Emit, Function, IntCond, Linkage, Pos, Space, Type};

use super::Unit;
use super::dialect::Dialect;
use super::unit::{Job, Role};
use crate::error::{Error, Result};
use crate::lower::{Operand, ParameterAttributes, TypeId};

const SHARED: Type = Type::Ptr(Space::Shared);

impl Unit<'_> {
    /// Starts a function that has about this many instructions.
    pub fn begin_function(&mut self, job: Job, name: &str, pos: Pos, instructions: usize) {
        self.lowering.begin_function(pos, instructions);
        // libdevice relies on this, in `pow` for one.
        self.lowering.saturates_like_ptx =
            self.is_nvptx() && (name.starts_with("__nv_") || name.starts_with("__internal_"));
        self.kernel = (job.role == Role::Kernel).then(|| self.new_kernel(name));
        self.parameter_alignments =
            self.annotations.get_mut(name.as_bytes()).map(|it| std::mem::take(&mut it.alignments)).unwrap_or_default();
    }

    /// The alignment that a kernel's typed pointer has if it states none.
    pub fn implied_alignment(&self, pointee: Result<TypeId>) -> Option<u32> {
        pointee.ok().map(|pointee| self.lowering.types[pointee].align)
    }

    /// Only a kernel needs `name`, and `widened`: the space of a pointer that the layout widens.
    pub fn parameter(
        &mut self,
        ty: TypeId,
        widened: Option<Space>,
        attributes: ParameterAttributes,
        name: String,
    ) -> Result<Operand> {
        let value = if let Some(number) = self.kernel.as_ref().map(|kernel| kernel.arguments.len() + 1) {
            self.lowering.types.check_sized(ty, self.lowering.pos)?;
            let (mut value, mut kind) = if ty == TypeId::GENERIC {
                self.lowering.generic_kernel_parameter(widened, attributes)?
            } else {
                self.lowering.kernel_parameter(ty, attributes)?
            };
            if self.is_nvptx() {
                let stated = attributes.stack_align.or_else(|| self.parameter_alignments.get(&number).copied());
                kind = realigned(kind, stated, self.lowering.pos)?;
            }
            if self.dialect != Dialect::Amd && ty == TypeId::of(SHARED) {
                value = self.with_zero_for_null(value);
            }
            if let Some(kernel) = &mut self.kernel {
                kernel.arguments.push(Argument { name, kind });
            }
            value
        } else {
            self.lowering.parameter(ty, attributes)?
        };
        self.lowering.check_size().map(|()| value)
    }

    /// A launch gives all ones for no shared memory, but only AMD's front ends take that for null.
    fn with_zero_for_null(&mut self, pointer: Operand) -> Operand {
        let lowering = &mut self.lowering;
        let [ones, zero] = [Space::Shared.null(), 0].map(|bits| lowering.constant(SHARED, bits));
        let pointer = lowering.part(pointer, 0);
        let is_null = lowering.icmp(IntCond::Eq, pointer, ones);
        Operand::scalar(SHARED, lowering.select(is_null, zero, pointer))
    }

    pub fn finish_function(&mut self, job: Job, name: String, result: TypeId) -> Result<()> {
        let linkage = if job.role == Role::Public { Linkage::Public } else { Linkage::Internal };
        let kernel = self.finish_kernel();
        let function = Function { name, kernel, linkage, ..self.lowering.finish_function(result)? };
        let called = &self.module.functions[job.id];
        if called.is_declaration()
            && !(called.results == function.results && called.param_types().eq(function.param_types()))
        {
            return Err(signature_mismatch(called.pos));
        }
        let denormal_mode = std::mem::take(&mut self.denormal_mode);
        if denormal_mode.flushes() {
            self.flushing.insert(job.id, denormal_mode);
        }
        self.waves.finish_function(job.id, std::mem::take(&mut self.lowering.assumes_wave_size));
        self.module.functions[job.id] = function;
        Ok(())
    }
}

/// For NVIDIA, `alignstack` places an argument that is passed as bytes.
fn realigned(kind: ArgumentKind, stated: Option<u32>, pos: Pos) -> Result<ArgumentKind> {
    match (kind, stated) {
        (ArgumentKind::Bytes { size, align: own }, Some(align)) if align >= own => {
            Ok(ArgumentKind::Bytes { size, align })
        }
        (ArgumentKind::Bytes { .. }, Some(_)) => {
            Err(Error::unsupported(pos, "an `alignstack` below the parameter's own alignment"))
        }
        _ => Ok(kind),
    }
}

#[cold]
pub fn signature_mismatch(pos: Pos) -> Error {
    Error::invalid(pos, "the types in this call differ from those in the function's definition or in another call")
}

#[cold]
pub fn unsupported_attribute(name: &[u8], pos: Pos) -> Error {
    Error::unsupported(pos, format!("the attribute `{}`", name.escape_ascii()))
}
