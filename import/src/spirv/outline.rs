//! The first pass: where each id is defined and decorated, and which functions each function calls.

use std::ops::Range;

use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op as Opcode,
    SourceLanguage, StorageClass,
};
use wavesmith_ir::Pos;

use super::calls::Progress;
use super::extended::InstructionSet;
use super::ids::{Id, Ids, Meaning};
use super::stream::{FIRST_INSTRUCTION, Instruction, Stream};
use crate::error::{Error, Result};
use crate::limits;

/// Later versions allow workgroups at the grid's edge to be smaller. OpenCL's specification writes 1.2 as 0x10200 and
/// 2.0 as 0x20000, and LLVM as 102000 and 200000.
const OPENCL_C_1: Range<u32> = 0x1_0000..0x2_0000;

pub struct Definition {
    pub id: Id,
    /// From `OpFunction` up to `OpFunctionEnd`.
    pub span: Range<Pos>,
    /// Its range of `Outline::calls`.
    pub calls: Range<usize>,
    pub has_body: bool,
    pub progress: Progress,
}

#[derive(Default)]
pub struct Outline {
    /// Whether the module is for Vulkan rather than OpenCL.
    pub is_shader: bool,
    pub forbids_contraction: bool,
    /// Whether all its sources are in OpenCL C 1.x, if it names any.
    pub has_whole_groups: Option<bool>,
    /// Whether anything is decorated `Coherent` or `Volatile`.
    pub has_coherent_memory: bool,
    /// Whether a shader's variable outside functions has an initial value.
    pub initializes_variables: bool,
    pub entry_points: Vec<Pos>,
    pub functions: Vec<Definition>,
    pub calls: Vec<(Id, Pos)>,
    /// The variables that become a shader's arguments.
    pub resources: Vec<Id>,
    pub specializable: Vec<Id>,
    /// What is decorated as the built-in `WorkgroupSize`.
    pub group_size: Option<Id>,
    has_memory_model: bool,
    other_stage: Option<(ExecutionModel, Pos)>,
}

impl Outline {
    pub fn read(stream: Stream, ids: &mut Ids) -> Result<Self> {
        let (mut outline, mut pos) = (Self::default(), FIRST_INSTRUCTION);
        while pos < stream.end() {
            let mut instruction = stream.at(pos)?;
            pos = instruction.next;
            match instruction.opcode {
                Opcode::Function => pos = outline.function(stream, &mut instruction, ids)?,
                _ => outline.note(&mut instruction, ids)?,
            }
        }
        match outline.other_stage {
            _ if !outline.has_memory_model => Err(Error::invalid(Pos(0), "the module has no `OpMemoryModel`")),
            _ if !outline.entry_points.is_empty() => Ok(outline),
            Some((model, pos)) => Err(Error::unsupported(pos, format!("the execution model `{model:?}`"))),
            None => Err(Error::invalid(Pos(0), "the module has no entry point")),
        }
    }

    fn note(&mut self, instruction: &mut Instruction, ids: &mut Ids) -> Result<()> {
        use Opcode::*;
        let pos = instruction.pos;
        match instruction.opcode {
            Nop
            | SourceContinued
            | SourceExtension
            | MemberName
            | Line
            | NoLine
            | ModuleProcessed
            | Extension
            | TypeForwardPointer
            | ExtInst
            | ExtInstWithForwardRefsKHR => {}
            // A capability only allows other things, which are judged where a kernel reaches them.
            Opcode::Capability => _ = instruction.enumerant("capability", self::Capability::from_u32)?,
            Opcode::MemoryModel => self.memory_model(instruction)?,
            Source => {
                let [language, version] = instruction.words()?;
                *self.has_whole_groups.get_or_insert(true) &=
                    language == SourceLanguage::OpenCL_C as u32 && OPENCL_C_1.contains(&version);
            }
            EntryPoint => match instruction.enumerant("execution model", ExecutionModel::from_u32)? {
                ExecutionModel::Kernel | ExecutionModel::GLCompute => self.entry_points.push(pos),
                other => self.other_stage = Some((other, pos)),
            },
            Opcode::ExecutionMode | ExecutionModeId => {
                use self::ExecutionMode::{ContractionOff, FPFastMathDefault};
                let [function, mode] = instruction.words()?;
                self.forbids_contraction |= mode == ContractionOff as u32 || mode == FPFastMathDefault as u32;
                ids.annotate(function, pos)?;
            }
            ExtInstImport => {
                let (id, name) = (instruction.word()?, instruction.string()?);
                ids.declare(id, Meaning::Set(InstructionSet::named(&name)), pos)?;
            }
            Name => ids.entry(instruction.word()?, pos)?.name = pos,
            Decorate | DecorateId | DecorateString | MemberDecorate | MemberDecorateString => {
                self.decoration(instruction, ids)?;
            }
            GroupDecorate => {
                let group: Vec<Pos> = ids.annotations(instruction.word()?).take(limits::NESTING as usize + 1).collect();
                Error::check_limit(pos, group.len() as u64, limits::NESTING, "decorations in one group")?;
                while let Some(target) = instruction.optional() {
                    group.iter().try_for_each(|&decoration| ids.annotate(target, decoration))?;
                }
            }
            TypeStructContinuedINTEL | ConstantCompositeContinuedINTEL | SpecConstantCompositeContinuedINTEL => {
                return Err(instruction.unsupported());
            }
            opcode if opcode.is_type() || matches!(opcode, String | DecorationGroup) => {
                ids.declare(instruction.word()?, Meaning::Unread, pos)?;
            }
            opcode if opcode.is_constant() || matches!(opcode, Variable | Undef) => {
                let [_, id] = instruction.words()?;
                ids.declare(id, Meaning::Unread, pos)?;
                if matches!(opcode, SpecConstant | SpecConstantTrue | SpecConstantFalse) {
                    self.specializable.push(id);
                } else if opcode == Variable {
                    self.resources.extend(is_resource(instruction.word()?).then_some(id));
                    self.initializes_variables |= self.is_shader && instruction.remaining() > 0;
                }
            }
            AsmTargetINTEL | AsmINTEL => return Err(Error::unsupported(pos, "inline assembly")),
            _ => return Err(instruction.unsupported()),
        }
        Ok(())
    }

    fn memory_model(&mut self, instruction: &mut Instruction) -> Result<()> {
        use AddressingModel::*;
        let addressing = instruction.enumerant("addressing model", AddressingModel::from_u32)?;
        let model = instruction.enumerant("memory model", MemoryModel::from_u32)?;
        (self.has_memory_model, self.is_shader) = (true, model != MemoryModel::OpenCL);
        let what = match (addressing, self.is_shader) {
            (Physical64, false) | (Logical | PhysicalStorageBuffer64, true) => return Ok(()),
            (Physical32, _) => "the addressing model `Physical32` (compile for spirv64, not spirv32)".to_owned(),
            _ => format!("the addressing model `{addressing:?}` with the memory model `{model:?}`"),
        };
        Err(Error::unsupported(instruction.pos, what))
    }

    fn decoration(&mut self, instruction: &mut Instruction, ids: &mut Ids) -> Result<()> {
        let target = instruction.word()?;
        if matches!(instruction.opcode, Opcode::MemberDecorate | Opcode::MemberDecorateString) {
            instruction.word()?;
        }
        match Decoration::from_u32(instruction.word()?) {
            Some(Decoration::Coherent | Decoration::Volatile) => self.has_coherent_memory = true,
            Some(Decoration::BuiltIn) if instruction.word()? == BuiltIn::WorkgroupSize as u32 => {
                self.group_size = Some(target);
            }
            _ => {}
        }
        ids.annotate(target, instruction.pos)
    }

    /// Gives the place after the function.
    fn function(&mut self, stream: Stream, header: &mut Instruction, ids: &mut Ids) -> Result<Pos> {
        const CALL: u32 = Opcode::FunctionCall as u32;
        const END: u32 = Opcode::FunctionEnd as u32;
        const LABEL: u32 = Opcode::Label as u32;
        let [_, id] = header.words()?;
        ids.declare(id, Meaning::Function(self.functions.len() as u32), header.pos)?;
        let (first_call, mut pos, mut has_body) = (self.calls.len(), header.next, false);
        while pos < stream.end() {
            let (opcode, operands, next) = stream.split(pos)?;
            match (opcode, operands) {
                (LABEL, _) => has_body = true,
                (CALL, &[_, _, callee, ..]) => self.calls.push((u32::from_le_bytes(callee), pos)),
                (END, _) => {
                    let (span, calls) = (header.pos..pos, first_call..self.calls.len());
                    self.functions.push(Definition { id, span, calls, has_body, progress: Progress::Unread });
                    return Ok(next);
                }
                _ => {}
            }
            pos = next;
        }
        Err(header.invalid("has no `OpFunctionEnd`"))
    }
}

pub fn is_buffer(class: u32) -> bool {
    class == StorageClass::Uniform as u32 || class == StorageClass::StorageBuffer as u32
}

fn is_resource(class: u32) -> bool {
    is_buffer(class) || class == StorageClass::PushConstant as u32
}
