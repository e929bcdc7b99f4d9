//! What each callee turns out to be.

use smallvec::SmallVec;
use wavesmith_ir::{Emit, Flags, FuncId, Function, GlobalId, Op, Pos, Query, Type};

use super::functions::signature_mismatch;
use super::intrinsics::Builtin;
use super::metadata::Accuracy;
use super::unit::{Role, quote, utf8_name};
use super::{Unit, runtime};
use crate::error::{Error, Result};
use crate::lower::{Argument, Intrinsic, OpenCl, Operand, TypeId, two_over_pi};

pub type Arguments = SmallVec<[Argument; 8]>;

/// The first two kinds change at the first call.
#[derive(Clone, Copy)]
pub enum Callee {
    /// With the reader's own number for the definition.
    Unread(u32),
    Undeclared,
    Function(FuncId),
    Builtin(Builtin),
    /// A setting that a library asks for.
    Constant(u64),
}

impl Callee {
    /// Whether a call's arguments are left unread. They may be metadata, or things that are refused elsewhere.
    #[inline]
    pub fn ignores_arguments(self) -> bool {
        matches!(self, Self::Builtin(Builtin::Hint | Builtin::Abort))
    }
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub name: &'a [u8],
    /// Of the callee's name.
    pub pos: Pos,
    pub arguments: &'a [Argument],
    pub result: TypeId,
    pub flags: Flags,
    pub accuracy: Accuracy,
}

impl Unit<'_> {
    /// What a function without a body stands for.
    pub fn external_callee(&mut self, name: &[u8], pos: Pos) -> Result<Callee> {
        if let Some(bits) = self.setting(name) {
            return Ok(Callee::Constant(bits));
        }
        let short_name = match name {
            b"__nvvm_reflect" | b"__nvvm_reflect_ocl" => b"nvvm.reflect",
            _ if let Some(short_name) = name.strip_prefix(b"llvm.") => short_name,
            _ if let Some(function) = OpenCl::mangled(name) => {
                return Ok(Callee::Builtin(Builtin::OpenCl(function.with_scratch(&mut self.module.globals, pos))));
            }
            _ => return Ok(runtime::builtin(name).map_or(Callee::Undeclared, Callee::Builtin)),
        };
        let refusal = |what| Error::unsupported(pos, format!("{what} {}", quote(name)));
        let mut builtin = Builtin::named(short_name).ok_or_else(|| refusal("the intrinsic"))?;
        if short_name.starts_with(if self.is_nvptx() { b"amdgcn." } else { b"nvvm." }) {
            return Err(refusal("in a module for another vendor,"));
        }
        match &mut builtin {
            // Version 5 is younger than the flag, and than the last release with typed pointers by default.
            Builtin::Intrinsic(hidden @ Intrinsic::Query(Query::HiddenArguments))
                if self.flags.code_object_version.map_or(self.has_typed_pointers, |version| version < 500) =>
            {
                *hidden = Intrinsic::OldHiddenArguments;
            }
            Builtin::Intrinsic(Intrinsic::TwoOverPi(table)) => {
                *table = GlobalId::new(self.module.globals.len());
                self.module.globals.push(two_over_pi(pos));
            }
            _ => {}
        }
        Ok(Callee::Builtin(builtin))
    }

    /// The value that a library is to take for this name.
    pub fn setting(&self, name: &[u8]) -> Option<u64> {
        (self.environment?.constant)(str::from_utf8(name).ok()?)
    }

    pub fn setting_value(&mut self, bits: u64, ty: TypeId) -> Result<Operand> {
        let scalar = ty.scalar().filter(|scalar| scalar.is_int());
        let scalar = scalar.ok_or_else(|| Error::invalid(self.lowering.pos, "a setting must be an integer"))?;
        Ok(Operand::scalar(scalar, self.lowering.constant(scalar, bits)))
    }

    #[inline]
    pub fn call(&mut self, callee: &mut Callee, call: &Call) -> Result<Operand> {
        let id = match *callee {
            Callee::Builtin(builtin) => return self.call_builtin(builtin, call),
            Callee::Constant(bits) => return self.setting_value(bits, call.result),
            Callee::Function(id) => id,
            Callee::Unread(definition) => self.enqueue(definition, Role::Callee),
            Callee::Undeclared if runtime::is_printf(call.name) => {
                return Err(Error::unsupported(call.pos, "`printf`"));
            }
            Callee::Undeclared => {
                let declaration = self.declaration(utf8_name(call.name.to_vec(), call.pos)?, call);
                self.module.functions.push(declaration);
                FuncId::new(self.module.functions.len() - 1)
            }
        };
        *callee = Callee::Function(id);
        self.check_call(id, call)?;
        Ok(self.lowering.call(id, call.arguments.iter().map(|argument| argument.value), call.result))
    }

    fn call_builtin(&mut self, builtin: Builtin, call: &Call) -> Result<Operand> {
        let Call { arguments, result, mut flags, .. } = *call;
        match builtin {
            Builtin::Hint => self.lowering.check_type(result, TypeId::VOID).map(|()| Operand::VOID),
            Builtin::Intrinsic(intrinsic) => {
                match intrinsic {
                    Intrinsic::Float(op, _) => flags |= call.accuracy.flags(op),
                    Intrinsic::Wave(op) => self.waves.note_operation(op, result),
                    _ => {}
                }
                self.lowering.intrinsic(intrinsic, arguments, result, flags)
            }
            Builtin::OpenCl(function) => {
                let operands: SmallVec<[Operand; 8]> = arguments.iter().map(|argument| argument.value).collect();
                // Of these functions, clang states an accuracy only for `sqrt`.
                self.lowering.opencl(function, &operands, result, flags | call.accuracy.flags(Op::Sqrt))
            }
            Builtin::Abort => self.lowering.intrinsic(Intrinsic::Trap, &[], result, flags),
            Builtin::Reflect => self.reflect(arguments, result),
            Builtin::Tally(tally) => self.tally(tally, arguments, result),
        }
    }

    /// The first call gives the types that all others, and the definition, must agree with.
    fn check_call(&mut self, id: FuncId, call: &Call) -> Result<()> {
        let (function, lowering) = (&self.module.functions[id], &self.lowering);
        if function.blocks.is_empty() {
            self.module.functions[id] = self.declaration(String::new(), call);
            return Ok(());
        }
        let agrees = function.param_types().eq(self.argument_types(call))
            && *function.results == *lowering.types.part_types(call.result);
        if agrees { Ok(()) } else { Err(signature_mismatch(call.pos)) }
    }

    fn declaration(&self, name: String, call: &Call) -> Function {
        let parameters: SmallVec<[Type; 16]> = self.argument_types(call).collect();
        Function::declaration(name, call.pos, &parameters, &self.lowering.types.part_types(call.result))
    }

    #[inline]
    fn argument_types(&self, call: &Call) -> impl Iterator<Item = Type> {
        let parts = call.arguments.iter().flat_map(|argument| self.lowering.parts(argument.value));
        parts.map(|part| self.lowering.ty(part))
    }

    /// A call of inline assembly, whose text is the call's name.
    pub fn assembly(&mut self, constraints: &[u8], call: &Call) -> Result<Operand> {
        if self.is_nvptx() {
            return self.inline_ptx(constraints, call);
        }
        // Assembly without instructions is how a source hides a value or memory from LLVM's optimiser.
        match (call.name, constraints, call.arguments) {
            (b"", b"=v,0", [only]) if only.value.ty == call.result => Ok(self.lowering.freeze(only.value)),
            (b"", b"" | b"~{memory}", []) => {
                self.lowering.intrinsic(Intrinsic::WaveBarrier, &[], call.result, Flags::empty())
            }
            _ => Err(Error::unsupported(call.pos, "inline assembly")),
        }
    }
}

#[cold]
pub fn variadic_call(name: &[u8], pos: Pos) -> Error {
    Error::unsupported(pos, format!("a call with a variable number of arguments, to {},", quote(name)))
}
