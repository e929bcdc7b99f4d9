//! A function's header, and the blocks of its body.

use super::Reader;
use super::instructions::Opcode;
use super::outline::Definition;
use super::scanner::{Name, decode_name};
use crate::error::{Error, Result};
use crate::llvm::unit::{Job, Role};
use crate::lower::TypeId;

/// Unoptimised text has about this many bytes for each value, which sizes the tables.
const BYTES_PER_VALUE: u32 = 44;

impl Reader<'_> {
    pub(super) fn function(&mut self, job: Job) -> Result<()> {
        let Definition { header, body, end, .. } = self.outline.definitions[job.definition as usize];
        self.scanner = self.scanner.at(header);
        self.function_prefix()?;
        let result = self.result_type()?;
        let pos = self.scanner.pos();
        if self.scanner.peek() != b'@' {
            return Err(self.scanner.expected("the function's name"));
        }
        let name = decode_name(self.scanner.name()?, pos)?;
        self.unit.begin_function(job, &name, pos, ((end.0 - header.0) / BYTES_PER_VALUE) as usize);
        self.locals.reset(end.0 - header.0);

        let is_kernel = job.role == Role::Kernel;
        self.scanner.expect(b'(')?;
        self.list(b')', |this| this.parameter(is_kernel))?;
        if is_kernel {
            self.kernel_attributes()?;
        }
        self.scanner = self.scanner.at(body);
        self.body(result)?;
        self.unit.finish_function(job, name, result)
    }

    fn parameter(&mut self, is_kernel: bool) -> Result<()> {
        self.unit.lowering.pos = self.scanner.pos();
        if self.scanner.eat_keyword(b"...") {
            return Err(Error::unsupported(self.unit.lowering.pos, "a variable number of arguments"));
        }
        let (at_type, ty) = (self.scanner.pos(), self.value_type()?);
        let mut attributes = self.parameter_attributes(Some(at_type))?;
        if is_kernel && self.unit.has_typed_pointers && attributes.align.is_none() {
            let pointee = self.visit(at_type, Self::pointee);
            attributes.align = self.unit.implied_alignment(pointee);
        }
        let pos = self.scanner.pos();
        let name = if self.scanner.peek() == b'%' { Some(self.scanner.local_name()?) } else { None };
        let (widened, text) = match name {
            _ if !is_kernel => (None, String::new()),
            Some(Name::Text(text)) => (self.widened_space(at_type), decode_name(text, pos)?),
            _ => (self.widened_space(at_type), String::new()),
        };
        let value = self.unit.parameter(ty, widened, attributes, text)?;
        self.define_value(name, value, pos)
    }

    fn body(&mut self, result: TypeId) -> Result<()> {
        self.scanner.expect(b'{')?;
        loop {
            self.label()?;
            while self.unit.lowering.is_open() {
                self.statement(result)?;
                self.unit.lowering.check_size()?;
            }
            while self.scanner.eat_keyword(b"uselistorder") {
                self.scanner.skip_braced_statement()?;
            }
            if self.scanner.eat(b'}') {
                return self.locals.first_undefined().map_or(Ok(()), |pos| Err(self.scanner.at(pos).undefined()));
            }
        }
    }

    /// Starts a block, whose label may be left out.
    fn label(&mut self) -> Result<()> {
        let start = self.scanner;
        self.unit.lowering.pos = start.pos();
        let name =
            if start.peek() == b'%' { None } else { self.scanner.label_name().ok().filter(|_| self.scanner.eat(b':')) };
        if name.is_none() {
            self.scanner = start;
        }
        self.define_block(name, start.pos())
    }

    #[inline]
    fn statement(&mut self, result: TypeId) -> Result<()> {
        let pos = self.scanner.pos();
        self.unit.lowering.pos = pos;
        let name = match self.scanner.peek() {
            b'%' => {
                let name = self.scanner.local_name()?;
                self.scanner.expect(b'=')?;
                Some(name)
            }
            b'#' if self.scanner.rest().starts_with(b"#dbg_") => {
                self.scanner.name()?;
                return self.scanner.skip();
            }
            _ => None,
        };
        let Some(opcode) = Opcode::read(&mut self.scanner) else { return Err(self.unknown_instruction()) };
        let value = self.instruction(opcode, result)?;
        match (value.ty, name) {
            (TypeId::VOID, None) => Ok(()),
            (TypeId::VOID, Some(_)) => Err(Error::invalid(pos, "this instruction has no result to name")),
            _ => self.define_value(name, value, pos),
        }
    }

    #[cold]
    fn unknown_instruction(&self) -> Error {
        match self.scanner.peek_word() {
            b"invoke" | b"callbr" | b"indirectbr" | b"resume" | b"landingpad" | b"va_arg" | b"catchswitch"
            | b"catchret" | b"cleanupret" | b"catchpad" | b"cleanuppad" => self.scanner.unsupported("the instruction"),
            word if self.scanner.peek() == b'}' || self.scanner.peek_ahead(word.len()) == b':' => {
                self.scanner.expected("a `br`, `ret` or other instruction to end the block")
            }
            _ => self.scanner.expected("an instruction"),
        }
    }
}
