//! Calls to functions of other modules, and functions that other modules call.
//!
//! Parameters and results have the forms that NVIDIA's compiler gives them, since `nvlink` compares prototypes.

use std::fmt::{self, Write};

use wavesmith_ir::{FuncId, Function, Space, Type, Value};
use wavesmith_isa::ptx::escape_name;

use super::kernel::{Selection, memory_suffix};
use super::text::{Class, Operand, Term};
use crate::ErrorKind;

const RESULT: Operand = Operand::Symbol('r', 0);

/// The type that a value has between functions.
fn passed_as(ty: Type) -> Type {
    match ty {
        Type::Ptr(_) => Type::I64,
        Type::I1 | Type::I8 | Type::I16 => Type::I32,
        _ => ty,
    }
}

fn field_size(ty: &Type) -> u32 {
    if ty.space().is_some() { 8 } else { ty.bytes() }
}

/// Several results make a struct.
fn offsets(types: &[Type]) -> impl Iterator<Item = u32> + '_ {
    types.iter().scan(0_u32, |end, ty| {
        let size = field_size(ty);
        *end = end.next_multiple_of(size) + size;
        Some(*end - size)
    })
}

/// A `.param` variable that holds these values.
fn parameter(types: &[Type], letter: char, number: usize) -> impl fmt::Display {
    fmt::from_fn(move |out| match *types {
        [only] if only != Type::F16 => write!(out, ".param .b{} ${letter}{number}", passed_as(only).bits()),
        _ => {
            let align = types.iter().map(field_size).max().unwrap_or(1);
            let end = offsets(types).zip(types).last().map_or(0, |(offset, ty)| offset + field_size(ty));
            write!(out, ".param .align {align} .b8 ${letter}{number}[{}]", end.next_multiple_of(align))
        }
    })
}

pub(super) fn write_prototype(function: &Function, output: &mut String) {
    output.push_str(if function.is_declaration() { "\n.extern .func " } else { "\n.visible .func " });
    if !function.results.is_empty() {
        _ = write!(output, "({}) ", parameter(&function.results, 'r', 0));
    }
    _ = write!(output, "{}(", escape_name(&function.name));
    for (number, ty) in function.param_types().enumerate() {
        _ = write!(output, "{}{}", if number == 0 { "" } else { ", " }, parameter(&[ty], 'p', number));
    }
    output.push_str(if function.is_declaration() { ");\n" } else { ")\n" });
}

impl Selection<'_> {
    /// The callee has at most one result, and takes generic pointers.
    pub fn call(&mut self, value: Value, callee: FuncId) -> Option<Operand> {
        let (function, result) = (self.function, self.function.ty(value));
        if function.results(value).count() > 1 {
            return None;
        }
        let args = function.args(value);
        let operands: Vec<Operand> = args.iter().map(|&arg| self.argument(arg)).collect();
        self.text.line("{");
        for (number, (&arg, operand)) in args.iter().zip(operands).enumerate() {
            let (ty, symbol) = (function.ty(arg), Operand::Symbol('q', number as u32));
            self.text.directive(&parameter(&[ty], 'q', number).to_string());
            self.store_parameter(passed_as(ty), Term::Address(symbol, 0), operand);
        }
        let arguments: Vec<String> = (0..args.len()).map(|number| format!("$q{number}")).collect();
        let target = format!("{}, ({})", self.symbols[callee.index()], arguments.join(", "));
        let operand = if result == Type::Void {
            self.text.effect(&["call ", &target], &[]);
            Operand::None
        } else {
            self.text.directive(&parameter(&[result], 's', 0).to_string());
            self.text.effect(&["call ($s0), ", &target], &[]);
            self.arriving(result, Operand::Symbol('s', 0))
        };
        self.text.line("}");
        Some(operand)
    }

    pub fn read_function_parameters(&mut self) -> Result<(), ErrorKind> {
        ErrorKind::check_results(&self.function.results)?;
        for (number, &param) in (0..).zip(self.function.params()) {
            self.operands[param] = self.arriving(self.function.ty(param), Operand::Symbol('p', number));
        }
        Ok(())
    }

    pub fn store_results(&mut self, values: &[Value]) {
        for (&value, offset) in values.iter().zip(offsets(&self.function.results)) {
            let (ty, operand) = (self.function.ty(value), self.leaving(value));
            let stored = if ty == Type::I1 && values.len() > 1 { Type::I8 } else { passed_as(ty) };
            self.store_parameter(stored, Term::Address(RESULT, offset as i32), operand);
        }
    }

    fn store_parameter(&mut self, ty: Type, place: Term, operand: Operand) {
        self.text.effect(&["st.param", memory_suffix(ty)], &[place, operand.into()]);
    }

    fn argument(&mut self, value: Value) -> Operand {
        let operand = self.leaving(value);
        match self.function.ty(value).space() {
            Some(Space::Private) => self.text.compute(Class::Double, &["cvta.local.u64"], &[operand]),
            Some(Space::Shared) => self.text.compute(Class::Double, &["cvta.shared.u64"], &[operand]),
            _ => operand,
        }
    }

    fn leaving(&mut self, value: Value) -> Operand {
        let (ty, operand) = (self.function.ty(value), self.register(value));
        match ty {
            Type::I1 => {
                self.text.compute(Class::Word, &["selp.b32"], &[Operand::Integer(1), Operand::Integer(0), operand])
            }
            Type::I8 | Type::I16 => {
                self.text.compute(Class::Word, &["and.b32"], &[operand, Operand::Integer(ty.mask() as i64)])
            }
            Type::Ptr(Space::Shared | Space::Private) => self.text.compute(Class::Double, &["cvt.u64.u32"], &[operand]),
            _ => operand,
        }
    }

    fn arriving(&mut self, ty: Type, symbol: Operand) -> Operand {
        let operand = self.read_parameter(passed_as(ty), symbol, 0);
        match ty {
            Type::I1 => self.lowest_bit(operand),
            Type::Ptr(Space::Shared | Space::Private) => self.text.compute(Class::Word, &["cvt.u32.u64"], &[operand]),
            _ => operand,
        }
    }
}
