//! The syntax of calls.

use super::Reader;
use super::attributes::{is_convention, is_linkage};
use super::outline::Symbol;
use super::scanner::{Scanner, unescape};
use crate::error::{Error, Result};
use crate::llvm::callees::{Arguments, Call, Callee, variadic_call};
use crate::llvm::metadata::Metadata;
use crate::lower::{Argument, Operand, TypeId};

impl<'a> Reader<'a> {
    pub(super) fn call(&mut self) -> Result<Operand> {
        let flags = self.fast_math_flags();
        let (result, is_variadic) = (self.call_result()?, self.parameter_types()?);
        let pos = self.scanner.pos();
        let call = Call { name: b"", pos, arguments: &[], result, flags, accuracy: Default::default() };
        if self.scanner.eat_keyword(b"asm") {
            return self.assembly(call);
        }
        let name = self.callee_name()?;
        if is_variadic {
            return Err(variadic_call(name, pos));
        }
        let (name, mut callee) = self.callee(name, self.scanner.at(pos))?;
        if callee.ignores_arguments() {
            self.skip_arguments_and_bundles()?;
            return self.unit.call(&mut callee, &call);
        }
        let (arguments, trailer) = (self.arguments()?, self.trailer()?);
        let call = Call { name, arguments: &arguments, accuracy: self.nodes().accuracy(trailer.attachments)?, ..call };
        if matches!(callee, Callee::Function(_) | Callee::Builtin(_)) {
            return self.unit.call(&mut callee, &call);
        }
        let value = self.unit.call(&mut callee, &Call { name: &unescape(name), ..call })?;
        self.outline.symbols.insert(name, Symbol::Function(callee));
        Ok(value)
    }

    /// Reads what follows `asm`.
    fn assembly(&mut self, call: Call) -> Result<Operand> {
        self.scanner.eat_keyword(b"sideeffect");
        let text = unescape(self.scanner.string()?);
        self.scanner.expect(b',')?;
        let (constraints, arguments, _) = (self.scanner.string()?, self.arguments()?, self.trailer()?);
        self.unit.assembly(constraints, &Call { name: &text, arguments: &arguments, ..call })
    }

    /// Also skips the attributes after them.
    #[inline]
    fn arguments(&mut self) -> Result<Arguments> {
        let mut arguments = Arguments::new();
        self.scanner.expect(b'(')?;
        self.list(b')', |this| this.argument().map(|argument| arguments.push(argument)))?;
        self.call_attributes()?;
        if self.scanner.peek() == b'[' {
            return Err(Error::unsupported(self.scanner.pos(), "an operand bundle"));
        }
        Ok(arguments)
    }

    #[inline]
    fn call_result(&mut self) -> Result<TypeId> {
        if self.scanner.eat_keyword(b"void") {
            return Ok(TypeId::VOID);
        }
        self.scanner.choice(|word| is_convention(word).then_some(()));
        self.parameter_attributes(None)?;
        self.result_type()
    }

    /// The parameters' types may be spelled out, but the arguments repeat them. Gives whether more may follow.
    #[inline]
    fn parameter_types(&mut self) -> Result<bool> {
        if !self.scanner.eat(b'(') {
            return Ok(false);
        }
        let mut is_variadic = false;
        while !self.scanner.eat(b')') {
            is_variadic = self.scanner.peek_word() == b"...";
            self.scanner.skip()?;
        }
        Ok(is_variadic)
    }

    /// With typed pointers, a function whose declared types differ from the call's is cast.
    #[inline]
    fn callee_name(&mut self) -> Result<&'a [u8]> {
        if self.scanner.peek() == b'@' {
            return self.scanner.name();
        }
        let (pos, mut inside) = (self.scanner.pos(), self.scanner);
        if inside.eat_keyword(b"bitcast") && inside.eat(b'(') {
            self.scanner.word();
            self.scanner.skip()?;
            while !matches!(inside.peek(), b'@' | b')') {
                inside.skip()?;
            }
            if inside.peek() == b'@' {
                return inside.name();
            }
        }
        Err(Error::unsupported(pos, "an indirect call"))
    }

    #[inline]
    fn argument(&mut self) -> Result<Argument> {
        let (at_type, ty) = (self.scanner.pos(), self.value_type()?);
        let attributes = self.parameter_attributes(Some(at_type))?;
        Ok(Argument { value: self.operand(ty)?, align: attributes.align })
    }

    fn skip_arguments_and_bundles(&mut self) -> Result<()> {
        if self.scanner.peek() != b'(' {
            return Err(self.scanner.expected("`(`"));
        }
        self.scanner.skip()?;
        self.call_attributes()?;
        if self.scanner.peek() == b'[' {
            self.scanner.skip()?;
        }
        self.trailer().map(|_| ())
    }

    /// Follows aliases, and gives the function's own name too.
    #[inline]
    fn callee(&mut self, name: &'a [u8], at_callee: Scanner<'a>) -> Result<(&'a [u8], Callee)> {
        match self.outline.symbols.get(name) {
            Some(&Symbol::Function(callee)) => Ok((name, callee)),
            Some(&Symbol::UnreadVariable(pos)) if let Some(target) = aliased(at_callee.at(pos))? => {
                self.nested(|this| {
                    let target = this.visit(target.pos(), Self::callee_name)?;
                    this.callee(target, at_callee)
                })
            }
            Some(_) => Err(at_callee.unsupported("a call to the variable")),
            None => {
                let callee = self.unit.external_callee(&unescape(name), at_callee.pos())?;
                self.outline.symbols.insert(name, Symbol::Function(callee));
                Ok((name, callee))
            }
        }
    }
}

/// The constant that a definition is an alias of, if it is one.
pub fn aliased(mut definition: Scanner) -> Result<Option<Scanner>> {
    definition.name()?;
    definition.expect(b'=')?;
    while definition.choice(|word| is_linkage(word).then_some(())).is_some() {}
    if !definition.eat_keyword(b"alias") {
        return Ok(None);
    }
    while !definition.eat(b',') {
        definition.skip()?;
    }
    // A name has its type before it, and an expression doesn't.
    let is_expression = |word: &[u8]| matches!(word, b"bitcast" | b"addrspacecast" | b"getelementptr" | b"inttoptr");
    while definition.peek() != b'@' && !is_expression(definition.peek_word()) {
        definition.skip()?;
    }
    Ok(Some(definition))
}
