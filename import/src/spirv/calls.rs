//! The order in which functions are read, and calls.
//!
//! A shader's buffers and private variables belong to its kernel, and reach other functions as further parameters. A
//! function is read before its callers, so they know which it needs.

use smallvec::SmallVec;
use wavesmith_ir::{Flags, FuncId, Function, Pos, Space};

use super::Reader;
use super::ids::{Id, Meaning};
use super::stream::Instruction;
use crate::error::{Error, Result};
use crate::lower::{OpenCl, Operand, ParameterAttributes, TypeId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Capture {
    /// Its address.
    Variable(Id),
    /// A buffer's bytes.
    Size(Id),
}

#[derive(Clone)]
pub enum Progress {
    Unread,
    /// The functions that it calls are being read.
    Waiting,
    Read(FuncId, Vec<(Capture, TypeId)>),
    BuiltIn(OpenCl),
}

impl Reader<'_> {
    pub(super) fn function_index(&self, id: Id, pos: Pos) -> Result<usize> {
        match self.ids.meaning(id) {
            Meaning::Function(index) => Ok(index as usize),
            _ => Err(Error::invalid(pos, format!("%{id} is not a function"))),
        }
    }

    /// Reads all the functions that this one reaches.
    pub(super) fn read_callees(&mut self, root: usize) -> Result<()> {
        let mut path = SmallVec::<[_; 8]>::new();
        path.push((root, self.outline.functions[root].calls.clone()));
        while let Some((caller, calls)) = path.last_mut() {
            let (caller, Some(call)) = (*caller, calls.next()) else {
                if let Some((callee, _)) = path.pop().filter(|_| !path.is_empty()) {
                    self.outline.functions[callee].progress = self.callee(callee)?;
                }
                continue;
            };
            let (id, pos) = self.outline.calls[call];
            let callee = self.function_index(id, pos)?;
            let definition = &mut self.outline.functions[callee];
            match definition.progress {
                Progress::Unread if callee != caller => {
                    definition.progress = Progress::Waiting;
                    path.push((callee, definition.calls.clone()));
                }
                Progress::Unread | Progress::Waiting => {
                    return Err(Error::unsupported(pos, format!("recursion, through `{}`,", self.name_or_number(id)?)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn callee(&mut self, index: usize) -> Result<Progress> {
        let definition = &self.outline.functions[index];
        let (id, has_body) = (definition.id, definition.has_body);
        self.lowering.pos = definition.span.start;
        let name = self.decorations(id)?.import.map_or_else(|| self.name_or_number(id), |it| self.imported_name(it))?;
        if let Some(built_in) = OpenCl::mangled(name.as_bytes()).filter(|_| !has_body) {
            return Ok(Progress::BuiltIn(built_in.with_scratch(&mut self.module.globals, self.lowering.pos)));
        }
        let mut function = Function { name, ..self.function(index, None)? };
        if !has_body {
            let params: Vec<_> = function.param_types().collect();
            function = Function::declaration(function.name, function.pos, &params, &function.results);
        }
        let captures = self.body.captures.iter().map(|&capture| (capture, self.body.captured[&capture].ty)).collect();
        Ok(Progress::Read(self.add_function(function), captures))
    }

    /// `instruction` is at the callee.
    pub(super) fn call(&mut self, result: TypeId, flags: Flags, instruction: &mut Instruction) -> Result<Operand> {
        let callee = self.function_index(instruction.word()?, instruction.pos)?;
        let mut arguments = self.rest(instruction)?;
        match self.outline.functions[callee].progress.clone() {
            Progress::BuiltIn(function) => self.lowering.opencl(function, &arguments, result, flags),
            Progress::Read(callee, captures) => {
                for (capture, ty) in captures {
                    arguments.push(self.capture(capture, ty)?);
                }
                Ok(self.lowering.call(callee, arguments.into_iter(), result))
            }
            Progress::Unread | Progress::Waiting => Err(self.unsupported("recursion")),
        }
    }

    /// Something of the kernel's, in the function being read.
    pub(super) fn capture(&mut self, capture: Capture, ty: TypeId) -> Result<Operand> {
        if let Some(&known) = self.body.captured.get(&capture) {
            return Ok(known);
        }
        let value = match (capture, ty.scalar().and_then(|pointer| pointer.space())) {
            _ if !self.body.is_kernel => self.lowering.parameter(ty, ParameterAttributes::default())?,
            _ if let Some(argument) = self.own_resource(capture, ty)? => argument,
            (Capture::Variable(id), Some(space @ (Space::Private | Space::Shared))) => self.own_variable(id, space)?,
            _ => return Err(self.invalid("a variable is no argument of this kernel")),
        };
        self.body.captures.push(capture);
        self.body.captured.insert(capture, value);
        Ok(value)
    }
}
