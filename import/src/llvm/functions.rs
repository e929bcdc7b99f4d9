//! A function's header, and the blocks of its body.

use smallvec::SmallVec;
use wavesmith_ir::{Argument, Function, Kernel, Pos};

use super::Reader;
use super::instructions::Opcode;
use super::outline::Definition;
use super::scanner::{Name, decode_name};
use crate::error::{Error, Result};
use crate::lower::TypeId;

/// Unoptimised text has about this many bytes for each value, which sizes the tables.
const BYTES_PER_VALUE: u32 = 44;

#[derive(Clone, Copy)]
pub struct Queued {
    pub definition: Definition,
    /// Kernels have none.
    pub first_call: Option<FirstCall>,
}

/// The call that all others, and the definition, must agree with.
#[derive(Clone, Copy)]
pub struct FirstCall {
    pub pos: Pos,
    /// Its range of `Reader::signatures`.
    pub signature: (usize, usize),
}

/// The result type, then the types of the parameters.
pub type Signature = SmallVec<[TypeId; 16]>;

impl<'a> Reader<'a> {
    pub(super) fn function(&mut self, queued: Queued) -> Result<Function> {
        let Definition { header, body, end } = queued.definition;
        self.scanner = self.scanner.at(header);
        self.function_prefix()?;
        let result = self.result_type()?;
        let pos = self.scanner.pos();
        if self.scanner.peek() != b'@' {
            return Err(self.scanner.expected("the function's name"));
        }
        let symbol = self.scanner.name()?;
        let name = decode_name(symbol, pos)?;
        self.lowering.begin_function(pos, ((end.0 - header.0) / BYTES_PER_VALUE) as usize);
        // libdevice relies on this, in `pow` for one.
        self.lowering.saturates_like_ptx =
            self.outline.is_nvptx && (name.starts_with("__nv_") || name.starts_with("__internal_"));
        self.locals.reset(end.0 - header.0);

        let mut signature = Signature::from_slice(&[result]);
        let mut kernel = queued.first_call.is_none().then(|| Kernel {
            arguments: Vec::new(),
            group_size: None,
            max_group_size: Kernel::GROUP_SIZE_LIMIT,
            whole_groups: self.outline.is_nvptx,
            wave_size: None,
        });
        self.scanner.expect(b'(')?;
        self.list(b')', |this| this.parameter(kernel.as_mut()).map(|ty| signature.push(ty)))?;
        if let Some(kernel) = &mut kernel {
            self.kernel_attributes(kernel, symbol)?;
        }
        if let Some(call) = queued.first_call {
            self.check_signature(call, &signature, call.pos)?;
        }
        self.scanner = self.scanner.at(body);
        self.body(result)?;
        Ok(Function { name, kernel, ..self.lowering.finish_function(result)? })
    }

    #[inline]
    pub(super) fn check_signature(&self, first_call: FirstCall, signature: &[TypeId], pos: Pos) -> Result<()> {
        if self.signatures[first_call.signature.0..first_call.signature.1] == *signature {
            return Ok(());
        }
        Err(Error::invalid(
            pos,
            "the types in this call differ from those in the function's definition or in another call",
        ))
    }

    fn parameter(&mut self, kernel: Option<&mut Kernel>) -> Result<TypeId> {
        self.lowering.pos = self.scanner.pos();
        if self.scanner.eat_keyword(b"...") {
            return Err(Error::unsupported(self.lowering.pos, "a variable number of arguments"));
        }
        let (at_type, ty) = (self.scanner, self.value_type()?);
        let attributes = self.parameter_attributes()?;
        let pos = self.scanner.pos();
        let name = if self.scanner.peek() == b'%' { Some(self.scanner.local_name()?) } else { None };
        let value = if let Some(kernel) = kernel {
            let (value, kind) = if ty == TypeId::GENERIC {
                self.lowering.generic_kernel_parameter(self.declared_space(at_type), attributes)?
            } else {
                self.lowering.kernel_parameter(ty, attributes)?
            };
            let name = if let Some(Name::Text(text)) = name { decode_name(text, pos)? } else { String::new() };
            kernel.arguments.push(Argument { name, kind });
            value
        } else {
            self.lowering.parameter(ty, attributes)?
        };
        self.lowering.check_size()?;
        self.define_value(name, value, pos).map(|()| ty)
    }

    fn body(&mut self, result: TypeId) -> Result<()> {
        self.scanner.expect(b'{')?;
        loop {
            self.label()?;
            while self.lowering.is_open() {
                self.statement(result)?;
                self.lowering.check_size()?;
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
        self.lowering.pos = start.pos();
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
        self.lowering.pos = pos;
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
            b"frem" | b"invoke" | b"callbr" | b"indirectbr" | b"resume" | b"landingpad" | b"va_arg"
            | b"catchswitch" | b"catchret" | b"cleanupret" | b"catchpad" | b"cleanuppad" => {
                self.scanner.unsupported("the instruction")
            }
            word if self.scanner.peek() == b'}' || self.scanner.peek_ahead(word.len()) == b':' => {
                self.scanner.expected("a `br`, `ret` or other instruction to end the block")
            }
            _ => self.scanner.expected("an instruction"),
        }
    }
}
