//! Extended instruction sets, and `OpenCL.std` among them.

use rspirv::spirv::{FPRoundingMode, GlslStd450Op, OpenclStd100Op};
use smallvec::SmallVec;
use wavesmith_ir::Flags;

use super::Reader;
use super::conversions::direction;
use super::ids::{Id, Meaning};
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{OpenCl, Operand, TypeId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    OpenCl,
    Glsl,
    /// Its instructions mean nothing to the program.
    Debug,
    Printf,
    Other,
}

impl InstructionSet {
    pub fn named(name: &str) -> Self {
        match name {
            "OpenCL.std" => Self::OpenCl,
            "GLSL.std.450" => Self::Glsl,
            "NonSemantic.DebugPrintf" => Self::Printf,
            "DebugInfo" | "OpenCL.DebugInfo.100" | "SPIRV.debug" => Self::Debug,
            _ if name.starts_with("NonSemantic.") => Self::Debug,
            _ => Self::Other,
        }
    }
}

impl Reader<'_> {
    pub(super) fn is_debug_set(&self, set: Id) -> bool {
        matches!(self.ids.meaning(set), Meaning::Set(InstructionSet::Debug))
    }

    /// `instruction` is at the set.
    pub(super) fn extended(&mut self, ty: TypeId, flags: Flags, instruction: &mut Instruction) -> Result<Operand> {
        let set = instruction.word()?;
        match self.ids.meaning(set) {
            Meaning::Set(InstructionSet::OpenCl) => {
                let function = instruction.enumerant("instruction of OpenCL.std", OpenclStd100Op::from_u32)?;
                self.opencl(function, ty, flags, instruction)
            }
            Meaning::Set(InstructionSet::Glsl) => {
                let function = instruction.enumerant("instruction of GLSL.std.450", GlslStd450Op::from_u32)?;
                self.glsl(function, ty, flags, instruction)
            }
            Meaning::Set(InstructionSet::Debug) => Ok(Operand::VOID),
            Meaning::Set(InstructionSet::Printf) => Err(self.unsupported("`printf`")),
            Meaning::Set(InstructionSet::Other) => {
                let mut import = self.definition(set)?;
                import.word()?;
                Err(self.unsupported(format!("the instruction set `{}`", import.string()?)))
            }
            _ => Err(self.not_a("set of instructions", set)),
        }
    }

    /// Calls a function of OpenCL C.
    pub(super) fn built_in(&mut self, name: &str, arguments: &[Operand], ty: TypeId, flags: Flags) -> Result<Operand> {
        let function = OpenCl::named(name, true).ok_or_else(|| self.unsupported(format!("`{name}`")))?;
        self.lowering.opencl(function, arguments, ty, flags)
    }

    fn opencl(
        &mut self,
        op: OpenclStd100Op,
        ty: TypeId,
        flags: Flags,
        instruction: &mut Instruction,
    ) -> Result<Operand> {
        use OpenclStd100Op::*;
        let function = *self.opencl_functions.entry(op).or_insert_with(|| OpenCl::extended(&format!("{op:?}")));
        let mut function = function.ok_or_else(|| self.unsupported(format!("`{op:?}`")))?;
        let is_rounded = matches!(op, vstore_half_r | vstore_halfn_r | vstorea_halfn_r);
        let literals = usize::from(is_rounded || matches!(op, vloadn | vload_halfn | vloada_halfn));
        let mut arguments = SmallVec::<[Operand; 4]>::new();
        while instruction.remaining() > literals {
            arguments.push(self.next(instruction)?);
        }
        if is_rounded {
            function = function.rounded(direction(instruction.enumerant("rounding mode", FPRoundingMode::from_u32)?));
        }
        self.lowering.opencl(function, &arguments, ty, flags)
    }
}
