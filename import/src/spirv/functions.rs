//! A function's parameters and body.

use std::ops::Range;

use rspirv::spirv::Op as Opcode;
use rustc_hash::FxHashMap;
use wavesmith_ir::{Block, FuncId, Function, Kernel, Op, Pos, Terminator};

use super::Reader;
use super::calls::Capture;
use super::control::LateEntry;
use super::ids::{Id, Meaning};
use super::operations::Operation;
use super::stream::Instruction;
use crate::error::{Error, Result};
use crate::lower::{Operand, ParameterAttributes, TypeId, keep_in_loops};

/// A module has about this many bytes for each value, which sizes the tables.
const BYTES_PER_VALUE: u32 = 14;

#[derive(Default)]
pub struct Body {
    pub span: Range<Pos>,
    pub is_kernel: bool,
    /// In the order of their parameters.
    pub captures: Vec<Capture>,
    pub captured: FxHashMap<Capture, Operand>,
    /// A kernel's variables that need their initial value: the address, the type and the constant.
    pub uninitialized: Vec<(Operand, TypeId, Id)>,
    /// By a pointer to one of an array of buffers: the array and the index.
    pub buffer_of: FxHashMap<Id, (Id, Operand)>,
    /// By variable, its constant. They are looked for once a function has an array.
    pub tables: Option<FxHashMap<Id, Id>>,
    pub late_entries: Vec<LateEntry>,
    pub awaited_labels: usize,
    /// The header and the merge block of each loop.
    pub loops: Vec<(Block, Block)>,
    /// By `FuncId`, whether a function's results depend on which lanes run it together. It outlasts the body.
    uses_lanes: Vec<bool>,
}

impl Reader<'_> {
    /// The function has no name yet.
    pub(super) fn function(&mut self, index: usize, mut kernel: Option<&mut Kernel>) -> Result<Function> {
        let (span, has_body) = (self.outline.functions[index].span.clone(), self.outline.functions[index].has_body);
        let uses_lanes = std::mem::take(&mut self.body.uses_lanes);
        self.body = Body { span: span.clone(), is_kernel: kernel.is_some(), uses_lanes, ..Body::default() };
        self.ids.begin_function();
        self.lowering.begin_function(span.start, ((span.end.0 - span.start.0) / BYTES_PER_VALUE) as usize);

        let mut header = self.stream.at(span.start)?;
        let [result, id] = header.words()?;
        let result = self.result_type(result)?;
        if let Some(kernel) = &mut kernel {
            self.decorations(id)?;
            self.execution_modes(id, kernel)?;
            if self.outline.is_shader {
                kernel.arguments = self.shader_arguments()?;
            }
        }
        let mut pos = header.next;
        while pos < span.end {
            let mut instruction = self.stream.at(pos)?;
            (self.lowering.pos, pos) = (pos, instruction.next);
            match instruction.opcode {
                Opcode::FunctionParameter => self.parameter(&mut instruction, kernel.as_deref_mut())?,
                Opcode::Label => {
                    self.blocks(instruction.word()?, pos, result)?;
                    break;
                }
                _ => self.outside_blocks(&mut instruction)?,
            }
        }
        if !has_body {
            self.lowering.terminate(Terminator::Unreachable);
        }
        self.lowering.finish_function(result)
    }

    /// `void`, or a type that values can have.
    pub(super) fn result_type(&mut self, id: Id) -> Result<TypeId> {
        if self.ty(id)?.value == TypeId::VOID { Ok(TypeId::VOID) } else { self.value_type(id) }
    }

    pub(super) fn add_function(&mut self, mut function: Function) -> FuncId {
        if self.outline.is_shader {
            let callees = &self.body.uses_lanes;
            let uses_lanes = |op: Op| match op {
                Op::Call(callee) => callees[callee],
                _ => op.is_convergent() && op != Op::Barrier,
            };
            let has_any = function.insts.iter().any(|inst| uses_lanes(inst.op));
            if has_any && !self.body.loops.is_empty() {
                keep_in_loops(&mut function, &self.body.loops, uses_lanes);
            }
            self.body.uses_lanes.push(has_any);
        }
        self.module.functions.push(function);
        FuncId::new(self.module.functions.len() - 1)
    }

    fn parameter(&mut self, instruction: &mut Instruction, kernel: Option<&mut Kernel>) -> Result<()> {
        let [type_id, id] = instruction.words()?;
        let (ty, decorations) = (self.value_type(type_id)?, self.decorations(id)?);
        let by_value = if decorations.is_by_value { Some(self.pointee(type_id)?.memory) } else { None };
        let (align, no_alias) = (decorations.alignment, decorations.is_restrict);
        let attributes = ParameterAttributes { align, no_alias, by_value, ..Default::default() };
        let value = match kernel {
            Some(kernel) => self.kernel_parameter([type_id, id], attributes, kernel)?,
            None => self.lowering.parameter(ty, attributes)?,
        };
        self.lowering.check_size()?;
        let meaning = match self.ty(type_id)?.pointee {
            // OpenCL's producers also mark each volatile access.
            1.. if decorations.is_volatile && self.outline.is_shader => {
                Meaning::Pointer(self.variable_pointer(value, type_id, 1, true)?)
            }
            _ => Meaning::Value(value, type_id),
        };
        self.ids.define(id, meaning, instruction.pos)
    }

    /// Reads from after the first label to the function's end.
    fn blocks(&mut self, first_label: Id, mut pos: Pos, result: TypeId) -> Result<()> {
        // Which variables a kernel must initialise is known only at its end.
        let prologue = (self.body.is_kernel && self.outline.initializes_variables).then(|| {
            let blocks = [(); 2].map(|()| self.lowering.new_block());
            self.lowering.jump(blocks[0]);
            self.lowering.open(blocks[1]);
            blocks
        });
        self.ids.define(first_label, Meaning::Label(self.lowering.source_block()), self.lowering.pos)?;
        while pos < self.body.span.end {
            let mut instruction = self.stream.at(pos)?;
            (self.lowering.pos, pos) = (pos, instruction.next);
            if self.lowering.is_open() {
                self.instruction(&mut instruction, result)?;
                self.lowering.check_size()?;
            } else if instruction.opcode == Opcode::Label {
                self.begin_block(instruction.word()?)?;
            } else {
                self.outside_blocks(&mut instruction)?;
            }
        }
        if self.lowering.is_open() || self.body.awaited_labels > 0 {
            return Err(Error::invalid(pos, "a block of this function has no end, or is named but missing"));
        }
        self.add_late_entries()?;
        if let Some([prologue, first]) = prologue {
            self.lowering.pos = self.body.span.start;
            self.lowering.open(prologue);
            self.initialize_variables()?;
            self.lowering.jump(first);
        }
        Ok(())
    }

    fn outside_blocks(&self, instruction: &mut Instruction) -> Result<()> {
        let is_debug = match instruction.opcode {
            Opcode::ExtInst => self.is_debug_set(instruction.words::<3>()?[2]),
            opcode => matches!(opcode, Opcode::Line | Opcode::NoLine | Opcode::Nop),
        };
        if is_debug { Ok(()) } else { Err(instruction.invalid("stands outside any block")) }
    }

    #[inline]
    fn instruction(&mut self, instruction: &mut Instruction, result: TypeId) -> Result<()> {
        use Opcode::*;
        if let Some(operation) = Operation::of(instruction.opcode) {
            let [ty, id] = instruction.words()?;
            let meaning = self.operation(operation, id, ty, instruction)?;
            return self.ids.define(id, meaning, instruction.pos);
        }
        match instruction.opcode {
            Line | NoLine | Nop | SelectionMerge | LifetimeStart | LifetimeStop | AssumeTrueKHR => Ok(()),
            Variable => self.function_variable(instruction),
            Store => self.store(instruction),
            CopyMemory | CopyMemorySized => self.copy_memory(instruction),
            AtomicStore | AtomicFlagClear => self.atomic_store(instruction),
            ControlBarrier | MemoryBarrier | GroupWaitEvents => self.barrier(instruction),
            Label => Err(instruction.invalid("starts a block before the last one has ended")),
            _ => self.control(instruction, result),
        }
    }
}
