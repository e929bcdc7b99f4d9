//! Entry points, and their execution modes.

use rspirv::spirv::{ExecutionMode, ExecutionModel, Op as Opcode};
use wavesmith_ir::{Argument, Emit, Function, Kernel, Pos, Space, Type};

use super::Reader;
use super::ids::Id;
use crate::error::{Error, Result};
use crate::lower::{Operand, ParameterAttributes, TypeId};

impl Reader<'_> {
    pub(super) fn entry_points(&mut self) -> Result<()> {
        let mut is_entry = vec![false; self.outline.functions.len()];
        for pos in std::mem::take(&mut self.outline.entry_points) {
            let mut instruction = self.stream.at(pos)?;
            let ([model, id], name) = (instruction.words()?, instruction.string()?);
            let index = self.function_index(id, pos)?;
            if (model == ExecutionModel::GLCompute as u32) != self.outline.is_shader {
                return Err(instruction.invalid("has an execution model that does not fit the memory model"));
            } else if !self.outline.functions[index].has_body {
                return Err(instruction.invalid("names a function without a body"));
            } else if std::mem::replace(&mut is_entry[index], true) {
                return Err(Error::unsupported(pos, "a second entry point for one function"));
            }
            self.read_callees(index)?;
            let mut kernel = Kernel {
                arguments: Vec::new(),
                group_size: None,
                max_group_size: Kernel::GROUP_SIZE_LIMIT,
                states_largest_size: false,
                whole_groups: self.outline.is_shader || self.outline.has_whole_groups == Some(true),
                wave_size: None,
            };
            let function = self.function(index, Some(&mut kernel))?;
            self.add_function(Function { name, kernel: Some(kernel), ..function });
        }
        Ok(())
    }

    /// Call with the kernel's entry block open, as a size may have to be computed.
    pub(super) fn execution_modes(&mut self, function: Id, kernel: &mut Kernel) -> Result<()> {
        let start = self.lowering.pos;
        for pos in self.ids.annotations(function).collect::<Vec<Pos>>() {
            self.lowering.pos = pos;
            self.execution_mode(pos, kernel)?;
        }
        self.lowering.pos = start;
        if let Some(size) = self.outline.group_size.filter(|&id| !self.is(id, Opcode::Variable)) {
            let size = self.value(size)?;
            let extents = self.lowering.parts(size).map(|part| self.lowering.function().constant(part).map(extent));
            let extents = extents.collect::<Option<Vec<u32>>>().and_then(|extents| extents.try_into().ok());
            kernel.group_size = Some(extents.ok_or_else(|| self.invalid("`WorkgroupSize` is not three constants"))?);
        }
        if let Some(size) = kernel.group_size {
            kernel.max_group_size = size.into_iter().fold(1, u32::saturating_mul);
        }
        Ok(())
    }

    fn execution_mode(&mut self, pos: Pos, kernel: &mut Kernel) -> Result<()> {
        use ExecutionMode::*;
        let mut instruction = self.stream.at(pos)?;
        if !matches!(instruction.opcode, Opcode::ExecutionMode | Opcode::ExecutionModeId) {
            return Ok(());
        }
        instruction.word()?;
        match instruction.enumerant("execution mode", ExecutionMode::from_u32)? {
            LocalSize => kernel.group_size = Some(instruction.words()?),
            LocalSizeId => {
                let [x, y, z] = instruction.words()?.map(|id| self.number(id).map(extent));
                kernel.group_size = Some([x?, y?, z?]);
            }
            SubgroupSize => match instruction.word()? {
                lanes @ (32 | 64) => kernel.wave_size = Some(lanes),
                lanes => return Err(self.unsupported(format!("a `SubgroupSize` of {lanes}"))),
            },
            // The first pass has noted these.
            ContractionOff | FPFastMathDefault => {}
            // Hints, and what holds anyway.
            LocalSizeHint
            | LocalSizeHintId
            | VecTypeHint
            | DenormPreserve
            | SignedZeroInfNanPreserve
            | RoundingModeRTE
            | SubgroupUniformControlFlowKHR
            | MaximallyReconvergesKHR
            | Shader64BitIndexingEXT => {}
            mode => return Err(self.unsupported(format!("the execution mode `{mode:?}`"))),
        }
        Ok(())
    }

    /// A parameter of an OpenCL kernel.
    pub(super) fn kernel_parameter(
        &mut self,
        [ty, id]: [Id; 2],
        mut attributes: ParameterAttributes,
        kernel: &mut Kernel,
    ) -> Result<Operand> {
        if self.outline.is_shader {
            return Err(self.invalid("a shader's entry point cannot have parameters"));
        }
        let declared = self.ty(ty)?;
        if declared.value == TypeId::of(Type::Ptr(Space::Shared)) {
            // The type may only be that of the first use, and not the one in the source.
            attributes.align = attributes.align.or(Some(16));
        }
        let (value, kind) = match declared.value {
            pointer if pointer == TypeId::GENERIC || attributes.by_value.is_some() => {
                self.lowering.generic_kernel_parameter(None, attributes)?
            }
            scalar if scalar.scalar().is_some() => self.lowering.kernel_parameter(scalar, attributes)?,
            _ => self.lowering.kernel_parameter(declared.memory, attributes)?,
        };
        kernel.arguments.push(Argument { name: self.name(id)?, kind });
        self.lowering.retype(value, declared.value)
    }
}

fn extent(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}
