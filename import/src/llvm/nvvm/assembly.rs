//! Inline PTX that only computes, in a straight line: float arithmetic, chains of carries, and moves.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_ir::{Emit, Flags, Op, Type, Value};

use super::names;
use crate::error::{Error, Result};
use crate::llvm::Unit;
use crate::llvm::callees::Call;
use crate::lower::nvvm::NvvmOp;
use crate::lower::{Lowering, Operand, Parts, TypeId};

/// The longest text of one piece, in bytes.
const LENGTH_LIMIT: u64 = 1 << 16;

impl Unit<'_> {
    pub(in crate::llvm) fn inline_ptx(&mut self, constraints: &[u8], call: &Call) -> Result<Operand> {
        let Call { pos, arguments, result, .. } = *call;
        let text = String::from_utf8_lossy(call.name);
        Error::check_limit(pos, text.len() as u64, LENGTH_LIMIT, "bytes in one piece of inline PTX")?;
        let constraints = constraints.split(|&byte| byte == b',');
        let is_plain = |constraint: &[u8]| matches!(constraint, [] | [b'=', ..] | [b'a'..=b'z']);
        let outputs = self.lowering.types.part_types(result);
        let output_count = constraints.clone().filter(|constraint| constraint.starts_with(b"=")).count();
        if output_count != outputs.len() || !constraints.clone().all(is_plain) {
            return Err(Error::unsupported(pos, "inline PTX with tied operands or clobbers"));
        }

        let inputs: Parts = arguments.iter().flat_map(|argument| self.lowering.parts(argument.value)).collect();
        let names: Vec<String> = (0..outputs.len() + inputs.len()).map(|number| format!("${number}")).collect();
        let registers = names[outputs.len()..].iter().map(String::as_str).zip(inputs).collect();
        let mut piece = Piece { out: &mut self.lowering, registers, carry: None };
        let refusal = |what: &str| Error::unsupported(pos, format!("the inline PTX `{}`", what.escape_debug()));
        for statement in text.split(';').map(|statement| statement.trim_start_matches(is_padding).trim_end()) {
            piece.statement(statement).ok_or_else(|| refusal(statement))?;
        }
        let parts: Option<Parts> = outputs.iter().zip(&names).map(|(&ty, name)| piece.read(name, ty)).collect();
        Ok(self.lowering.assemble(result, &parts.ok_or_else(|| refusal(&text))?))
    }
}

/// Braces round statements only limit the scope of names.
fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '{' | '}')
}

/// Its methods give `None` for whatever isn't supported.
struct Piece<'a> {
    out: &'a mut Lowering,
    registers: FxHashMap<&'a str, Value>,
    carry: Option<Value>,
}

impl<'a> Piece<'a> {
    fn statement(&mut self, statement: &'a str) -> Option<()> {
        let Some((opcode, operands)) = statement.split_once(char::is_whitespace) else {
            return statement.is_empty().then_some(());
        };
        if opcode == ".reg" {
            // A second register of one name would hide the first until its scope ends.
            let mut names = operands.split([' ', '\t', ',']);
            return names.all(|name| !self.registers.contains_key(name)).then_some(());
        }
        let unpacks = operands.trim_start().starts_with('{');
        let operands: SmallVec<[&str; 4]> = operands.split(',').map(|name| name.trim_matches(is_padding)).collect();
        let (name, ty) = opcode.rsplit_once('.')?;
        let (target, sources) = operands.split_first()?;
        let value = match (name, ty, sources) {
            ("mov", "b64", &[high, source]) if unpacks => {
                let bits = self.read(source, Type::I64)?;
                self.registers.insert(high, self.out.piece(bits, 32, Type::I32));
                self.out.piece(bits, 0, Type::I32)
            }
            ("mov", "b64", &[low, high]) => {
                let words = [self.read(low, Type::I32)?, self.read(high, Type::I32)?];
                self.out.repack(&words, Type::I64)[0]
            }
            ("mov", "b32" | "u32" | "s32", &[source]) => self.read(source, Type::I32)?,
            (_, "f32", _) => self.float(name, Type::F32, sources)?,
            (_, "f64", _) => self.float(name, Type::F64, sources)?,
            (_, "u32", _) => {
                let words: Option<Parts> = sources.iter().map(|source| self.read(source, Type::I32)).collect();
                self.integer(name, &words?)?
            }
            _ => return None,
        };
        self.registers.insert(target, value);
        Some(())
    }

    fn read(&mut self, operand: &str, ty: Type) -> Option<Value> {
        let value = if let Some(register) = operand.strip_prefix('%') {
            let value = self.out.intrinsic(names::special_register(register)?, &[], TypeId::of(ty), Flags::empty());
            self.out.part(value.ok()?, 0)
        } else if let Ok(number) = operand.parse::<i32>() {
            // A leading zero would make it octal.
            (ty.is_int() && number.to_string() == operand).then(|| self.out.int(ty, number.into()))?
        } else {
            *self.registers.get(operand)?
        };
        (self.out.ty(value).bits() == ty.bits()).then(|| self.out.reinterpret(value, ty))
    }

    fn float(&mut self, name: &str, ty: Type, sources: &[&str]) -> Option<Value> {
        let op = NvvmOp::Float(names::float_operation(name)?);
        let operands = sources.iter().map(|source| Some(Operand::scalar(ty, self.read(source, ty)?)));
        let operands: SmallVec<[Operand; 3]> = operands.collect::<Option<_>>()?;
        let result = self.out.nvvm(op, &operands, TypeId::of(ty)).ok()?;
        Some(self.out.part(result, 0))
    }

    fn integer(&mut self, name: &str, words: &[Value]) -> Option<Value> {
        let (name, sets_carry) = name.strip_suffix(".cc").map_or((name, false), |name| (name, true));
        let (base, half) = name.split_once('.').unwrap_or((name, ""));
        let multiply = if half == "hi" { Op::UMulHi } else { Op::Mul };
        let (op, left, right) = match (base, half, words) {
            ("bfind", "shiftamt", &[word]) => return Some(self.out.shift_to_top(word)),
            ("mul", "lo" | "hi", &[a, b]) => return Some(self.out.apply(multiply, &[a, b])),
            ("add" | "addc", "", &[a, b]) => (Op::Add, a, b),
            ("sub" | "subc", "", &[a, b]) => (Op::Sub, a, b),
            ("mad" | "madc", "lo" | "hi", &[a, b, c]) => (Op::Add, self.out.apply(multiply, &[a, b]), c),
            _ => return None,
        };
        let [left, right] = [left, right].map(|word| self.out.resize(word, Type::I64, false));
        let mut wide = self.out.apply(op, &[left, right]);
        if base.ends_with('c') {
            wide = self.out.apply(op, &[wide, self.carry?]);
        }
        if sets_carry {
            let high = self.out.apply_int(Op::LShr, wide, 32);
            self.carry = Some(self.out.apply_int(Op::And, high, 1));
        }
        Some(self.out.resize(wide, Type::I32, false))
    }
}
