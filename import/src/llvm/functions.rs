//! The start and end of a function, and its parameters.

use wavesmith_ir::{Argument, Function, Linkage, Pos, Space};

use super::Unit;
use super::unit::{Job, Role};
use crate::error::{Error, Result};
use crate::lower::{Operand, ParameterAttributes, TypeId};

impl Unit<'_> {
    /// Starts a function that has about this many instructions.
    pub fn begin_function(&mut self, job: Job, name: &str, pos: Pos, instructions: usize) {
        self.lowering.begin_function(pos, instructions);
        // libdevice relies on this, in `pow` for one.
        self.lowering.saturates_like_ptx =
            self.is_nvptx() && (name.starts_with("__nv_") || name.starts_with("__internal_"));
        self.kernel = (job.role == Role::Kernel).then(|| self.new_kernel(name));
    }

    /// The alignment that a kernel's typed pointer has if it states none.
    pub fn implied_alignment(&self, pointee: Result<TypeId>) -> Option<u32> {
        pointee.ok().map(|pointee| self.lowering.types[pointee].align)
    }

    /// Only a kernel needs `name`, and `widened`: the space of a pointer that the dialect widens.
    pub fn parameter(
        &mut self,
        ty: TypeId,
        widened: Option<Space>,
        attributes: ParameterAttributes,
        name: String,
    ) -> Result<Operand> {
        let value = if let Some(kernel) = &mut self.kernel {
            let (value, kind) = if ty == TypeId::GENERIC {
                self.lowering.generic_kernel_parameter(widened, attributes)?
            } else {
                self.lowering.kernel_parameter(ty, attributes)?
            };
            kernel.arguments.push(Argument { name, kind });
            value
        } else {
            self.lowering.parameter(ty, attributes)?
        };
        self.lowering.check_size().map(|()| value)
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

#[cold]
pub fn signature_mismatch(pos: Pos) -> Error {
    Error::invalid(pos, "the types in this call differ from those in the function's definition or in another call")
}

#[cold]
pub fn unsupported_attribute(name: &[u8], pos: Pos) -> Error {
    Error::unsupported(pos, format!("the attribute `{}`", name.escape_ascii()))
}
