//! The syntax of calls, and what each callee turns out to be.

use smallvec::SmallVec;
use wavesmith_ir::{Flags, FuncId, GlobalId, Query};

use super::Reader;
use super::attributes::{is_convention, is_linkage};
use super::functions::{FirstCall, Queued, Signature};
use super::intrinsics::Builtin;
use super::outline::Symbol;
use super::scanner::Scanner;
use crate::error::{Error, Result};
use crate::lower::{Argument, Intrinsic, Operand, TypeId, two_over_pi};

type Arguments = SmallVec<[Argument; 8]>;

impl<'a> Reader<'a> {
    pub(super) fn call(&mut self) -> Result<Operand> {
        let mut flags = self.fast_math_flags();
        let result = self.call_result()?;
        let at_callee = self.scanner;
        let name = match at_callee.peek() {
            b'@' => self.scanner.name()?,
            _ if at_callee.peek_word() == b"asm" && self.outline.is_nvptx => return self.inline_ptx(result),
            _ if at_callee.peek_word() == b"asm" => return self.empty_assembly(result),
            _ => return Err(Error::unsupported(at_callee.pos(), "an indirect call")),
        };
        let symbol = match self.outline.symbols.get(name) {
            Some(&symbol) => symbol,
            None => self.resolve_builtin(name, at_callee)?,
        };
        if let Symbol::Builtin(Builtin::Hint) = symbol {
            self.lowering.check_type(result, TypeId::VOID)?;
            return self.skip_hint().map(|()| Operand::VOID);
        }
        let (arguments, trailer) = (self.arguments()?, self.trailer()?);
        match symbol {
            Symbol::Builtin(Builtin::Intrinsic(intrinsic)) => {
                if let Intrinsic::Float(op, _) = intrinsic {
                    flags |= self.accuracy_flags(op, trailer)?;
                }
                // For AMD, these stand for the hardware's approximation even without `afn`.
                if matches!(intrinsic, Intrinsic::QuickSine { .. }) && !self.outline.is_nvptx {
                    flags |= Flags::APPROX;
                }
                return self.lowering.intrinsic(intrinsic, &arguments, result, flags);
            }
            Symbol::Builtin(Builtin::Reflect) => return self.reflect(&arguments, result),
            Symbol::Builtin(Builtin::Tally(tally)) => return self.tally(tally, &arguments, result),
            _ => {}
        }
        let values = arguments.iter().map(|argument| argument.value);
        let signature: Signature = std::iter::once(result).chain(values.clone().map(|value| value.ty)).collect();
        let callee = self.callee(symbol, name, &signature, at_callee)?;
        Ok(self.lowering.call(callee, values, result))
    }

    /// Assembly without instructions is how a source hides a value or memory from LLVM's optimiser.
    fn empty_assembly(&mut self, result: TypeId) -> Result<Operand> {
        let refusal = Error::unsupported(self.scanner.pos(), "inline assembly");
        self.scanner.expect_keyword(b"asm")?;
        self.scanner.eat_keyword(b"sideeffect");
        if self.scanner.peek() != b'"' || !self.scanner.string()?.is_empty() {
            return Err(refusal);
        }
        self.scanner.expect(b',')?;
        let (constraints, arguments, _) = (self.scanner.string()?, self.arguments()?, self.trailer()?);
        match (constraints, arguments.as_slice()) {
            (b"=v,0", [only]) if only.value.ty == result => Ok(self.lowering.freeze(only.value)),
            (b"" | b"~{memory}", []) => self.lowering.intrinsic(Intrinsic::WaveBarrier, &[], result, Flags::empty()),
            _ => Err(refusal),
        }
    }

    /// Also skips the attributes after them.
    #[inline]
    pub(super) fn arguments(&mut self) -> Result<Arguments> {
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
        let result = if self.scanner.eat_keyword(b"void") {
            TypeId::VOID
        } else {
            self.scanner.choice(|word| is_convention(word).then_some(()));
            self.parameter_attributes()?;
            self.result_type()?
        };
        // The parameters' types may be spelled out, but the arguments repeat them.
        if self.scanner.peek() == b'(' {
            self.scanner.skip()?;
        }
        Ok(result)
    }

    #[inline]
    fn argument(&mut self) -> Result<Argument> {
        let (ty, attributes) = (self.value_type()?, self.parameter_attributes()?);
        Ok(Argument { value: self.operand(ty)?, align: attributes.align })
    }

    fn skip_hint(&mut self) -> Result<()> {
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

    /// Queues a function at its first call.
    fn callee(
        &mut self,
        symbol: Symbol,
        name: &'a [u8],
        signature: &[TypeId],
        at_callee: Scanner<'a>,
    ) -> Result<FuncId> {
        match symbol {
            Symbol::Function(id) => {
                let first_call = self.queue[id].first_call;
                first_call.map_or(Ok(()), |call| self.check_signature(call, signature, at_callee.pos())).map(|()| id)
            }
            Symbol::UnreadFunction(definition) => {
                let (id, start) = (FuncId::new(self.queue.len()), self.signatures.len());
                self.signatures.extend_from_slice(signature);
                let first_call = FirstCall { pos: at_callee.pos(), signature: (start, self.signatures.len()) };
                self.queue.push(Queued { definition, first_call: Some(first_call) });
                self.outline.symbols.insert(name, Symbol::Function(id));
                Ok(id)
            }
            Symbol::Kernel => Err(at_callee.unsupported("a call to the kernel")),
            Symbol::UnreadVariable(pos) if let Some(mut at_target) = aliased(at_callee.at(pos))? => {
                let (start, target) = (at_target, at_target.name()?);
                let symbol = *self.outline.symbols.get(target).ok_or_else(|| start.undefined())?;
                let id = self.nested(|this| this.callee(symbol, target, signature, at_callee))?;
                self.outline.symbols.insert(name, Symbol::Function(id));
                Ok(id)
            }
            _ => Err(at_callee.unsupported("a call to the variable")),
        }
    }

    fn resolve_builtin(&mut self, name: &'a [u8], at_callee: Scanner) -> Result<Symbol> {
        let short_name = match name {
            b"__nvvm_reflect" | b"__nvvm_reflect_ocl" => b"nvvm.reflect",
            _ => name.strip_prefix(b"llvm.").ok_or_else(|| at_callee.undefined())?,
        };
        let mut builtin = Builtin::named(short_name).ok_or_else(|| at_callee.unsupported("the intrinsic"))?;
        if short_name.starts_with(if self.outline.is_nvptx { b"amdgcn." } else { b"nvvm." }) {
            return Err(at_callee.unsupported("in a module for another vendor,"));
        }
        match &mut builtin {
            Builtin::Intrinsic(hidden @ Intrinsic::Query(Query::HiddenArguments))
                if self.module_flag(b"amdhsa_code_object_version")?.is_some_and(|version| version < 500) =>
            {
                *hidden = Intrinsic::OldHiddenArguments;
            }
            Builtin::Intrinsic(Intrinsic::TwoOverPi(table)) => {
                *table = GlobalId::new(self.module.globals.len());
                self.module.globals.push(two_over_pi(at_callee.pos()));
            }
            _ => {}
        }
        self.outline.symbols.insert(name, Symbol::Builtin(builtin));
        Ok(Symbol::Builtin(builtin))
    }
}

/// The place of the name that a definition is an alias of, if it is one.
fn aliased(mut definition: Scanner) -> Result<Option<Scanner>> {
    definition.name()?;
    definition.expect(b'=')?;
    while definition.choice(|word| is_linkage(word).then_some(())).is_some() {}
    if !definition.eat_keyword(b"alias") {
        return Ok(None);
    }
    while !definition.eat(b',') {
        definition.skip()?;
    }
    definition.expect_keyword(b"ptr")?;
    Ok((definition.peek() == b'@').then_some(definition))
}
