//! The records of calls.

use wavesmith_ir::Flags;

use super::codes::constant;
use super::instructions::fast_math_flags;
use super::outline::SymbolKind;
use super::stream::Fields;
use super::tables::Constant;
use super::types::FunctionType;
use super::{Meaning, Reader};
use crate::error::{Error, Result};
use crate::llvm::callees::{Arguments, Call, Callee, variadic_call};
use crate::llvm::metadata::Metadata;
use crate::llvm::unit::quote;
use crate::lower::{Argument, Operand};

const HAS_TYPE: u64 = 1 << 15;
const HAS_FLAGS: u64 = 1 << 17;

/// What comes before the callee.
pub struct Head<'a> {
    attributes: u64,
    flags: Flags,
    pub ty: FunctionType<'a>,
}

impl<'r> Reader<'r, '_> {
    #[inline]
    pub(super) fn call_head(&self, fields: &mut Fields) -> Result<Head<'r>> {
        let [attributes, convention] = fields.array()?;
        let flags = if convention & HAS_FLAGS != 0 { fast_math_flags(fields.next()?) } else { Flags::empty() };
        if convention & HAS_TYPE == 0 {
            return Err(Error::unsupported(self.pos(), "bitcode older than LLVM 3.8"));
        }
        Ok(Head { attributes, flags, ty: self.function_type(fields.next()?)? })
    }

    pub(super) fn call(&mut self, fields: &mut Fields, index: usize) -> Result<Operand> {
        let (pos, head) = (self.pos(), self.call_head(fields)?);
        let (id, result) = (self.scope.uncast(self.take_use(fields)?.id), self.result_type(head.ty.result)?);
        let call = Call { name: b"", pos, arguments: &[], result, flags: head.flags, accuracy: Default::default() };
        let Some(symbol) = self.outline.symbol(id) else {
            let (text, constraints) = self.assembly(id)?;
            let arguments = self.arguments(fields, &head, index)?;
            return self.unit.assembly(&constraints, &Call { name: &text, arguments: &arguments, ..call });
        };
        let name = self.outline.name(symbol);
        if head.ty.is_variadic {
            return Err(variadic_call(name, pos));
        }
        let mut callee = match (self.known.symbols[id as usize], symbol.kind) {
            (Meaning::Function(callee), _) => callee,
            (_, SymbolKind::Function { body: Some(_), .. }) => Callee::Unread(id as u32),
            (_, SymbolKind::Function { .. }) => self.unit.external_callee(name, pos)?,
            _ => return Err(Error::unsupported(pos, format!("a call to the variable {}", quote(name)))),
        };
        let mut arguments = Arguments::new();
        if !callee.ignores_arguments() {
            arguments = self.arguments(fields, &head, index)?;
            if matches!(callee, Callee::Builtin(_)) {
                self.align_arguments(&mut arguments, head.attributes);
            }
        }
        let accuracy = self.scope.accuracy(self.body.attachments(index))?;
        let value = self.unit.call(&mut callee, &Call { name, arguments: &arguments, accuracy, ..call });
        self.known.symbols[id as usize] = Meaning::Function(callee);
        value
    }

    #[inline]
    fn arguments(&mut self, fields: &mut Fields, head: &Head, index: usize) -> Result<Arguments> {
        if self.body.has_bundle(index) {
            return Err(Error::unsupported(self.pos(), "an operand bundle"));
        }
        let mut arguments = Arguments::new();
        for &ty in head.ty.parameters {
            let ty = self.value_type(ty)?;
            arguments.push(Argument { value: self.operand(fields, ty)?, align: None });
        }
        Ok(arguments)
    }

    /// Only built-in functions heed the alignments of their arguments.
    fn align_arguments(&self, arguments: &mut [Argument], attributes: u64) {
        for group in self.outline.attributes.list(attributes, arguments.len()) {
            if let Some(argument) = arguments.get_mut(group.subject.wrapping_sub(1) as usize) {
                argument.align = group.align;
            }
        }
    }

    /// The text and the constraints of a callee that is no symbol.
    fn assembly(&mut self, id: u64) -> Result<(Vec<u8>, Vec<u8>)> {
        let (mut fields, skipped) = match self.scope.constant(id, self.pos()) {
            Some(Constant { code: constant::ASSEMBLY_3 | constant::ASSEMBLY_13, fields, .. }) => (fields, 1),
            Some(Constant { code: constant::ASSEMBLY, fields, .. }) => (fields, 2),
            _ => return Err(Error::unsupported(self.pos(), "an indirect call")),
        };
        self.visit_constants(fields.rest.len())?;
        fields.take(skipped)?;
        let mut string = || {
            let length = fields.next()?;
            fields.take(length).map(|rest| Fields { rest, ..fields }.text().collect())
        };
        Ok((string()?, string()?))
    }
}
