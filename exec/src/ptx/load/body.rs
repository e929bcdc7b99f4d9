//! A function's blocks, declarations and labels.

use rustc_hash::FxHashMap;

use super::Loader;
use super::scope::{LabelUse, Scope, Symbol};
use crate::ptx::lexer::{Lexer, Result};
use crate::ptx::module::{self, Variable};
use crate::ptx::program::{Function, Instruction, Slot};
use crate::ptx::types::{Scalar, StateSpace};

const NESTING_LIMIT: usize = 64;

pub struct Body<'a, 'm, 'l> {
    pub loader: &'l mut Loader<'a, 'm>,
    pub function: Function,
    /// The innermost block, and those around it.
    pub scope: Scope<'a>,
    outer_scopes: Vec<Scope<'a>>,
    fixed_slots: FxHashMap<(Slot, u32), u32>,
    /// The slot of the carry flag.
    pub carry: u32,
}

impl<'a, 'm, 'l> Body<'a, 'm, 'l> {
    pub fn read(source: &module::Function<'a>, is_kernel: bool, loader: &'l mut Loader<'a, 'm>) -> Result<Function> {
        let (function, scope, outer_scopes, fixed_slots) = Default::default();
        let mut body = Self { loader, function, scope, outer_scopes, fixed_slots, carry: 0 };
        body.fixed(Slot::Constant(0), 64);
        body.carry = body.register(Scalar::PREDICATE);
        let lexer = &mut source.body.clone();
        if is_kernel {
            body.place_arguments(&source.parameters, lexer)?;
        } else {
            source.results.iter().chain(&source.parameters).try_for_each(|variable| body.declare(variable, lexer))?;
        }
        lexer.expect("{")?;
        while lexer.token != "}" || !body.outer_scopes.is_empty() {
            body.statement(lexer)?;
        }
        let form = body.loader.form("ret", [0; 2]).unwrap_or_default();
        body.function.instructions.push(Instruction { form, skip_on: 1, at: lexer.at, ..Instruction::default() });
        body.scope.close(&mut body.function, None)?;
        Ok(body.function)
    }

    fn place_arguments(&mut self, parameters: &[Variable<'a>], lexer: &Lexer) -> Result<()> {
        let packed = self.loader.packed;
        for (parameter, value) in parameters.iter().zip(&packed.values) {
            let (bank, size) = (&mut self.loader.memories.parameters, value.len() as u32);
            let address = bank.add(size, parameter.align);
            bank.bytes(address, size).into_iter().for_each(|bytes| bytes.copy_from_slice(value));
            self.define(parameter.name, Symbol::Placed(StateSpace::Parameter, address), lexer)?;
        }
        Ok(())
    }

    fn statement(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        match lexer.token {
            "{" if self.outer_scopes.len() == NESTING_LIMIT => {
                return Err(lexer.unsupported(format!("blocks nested more than {NESTING_LIMIT} deep")));
            }
            "{" => {
                lexer.advance();
                self.outer_scopes.push(std::mem::take(&mut self.scope));
            }
            "}" => {
                lexer.advance();
                let inner = std::mem::replace(&mut self.scope, self.outer_scopes.pop().unwrap_or_default());
                inner.close(&mut self.function, Some(&mut self.scope))?;
            }
            ".loc" => lexer.skip_line(),
            ".pragma" => lexer.skip_past(";")?,
            ".reg" => self.declare_registers(lexer)?,
            ".local" | ".param" | ".shared" => {
                self.declare(&Variable::parse(lexer)?, lexer)?;
                lexer.expect(";")?;
            }
            token if token.starts_with('.') => return Err(lexer.unsupported(format!("the directive `{token}` here"))),
            _ => self.label_or_instruction(lexer)?,
        }
        Ok(())
    }

    fn label_or_instruction(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let at = lexer.at;
        let guard = if lexer.eat("@") { Some((lexer.eat("!"), lexer.name()?)) } else { None };
        let (start, name) = (*lexer, lexer.name()?);
        if guard.is_some() || !lexer.eat(":") {
            let (is_negated, guard) = match guard {
                Some((is_negated, name)) => (is_negated, self.named_register(name, Scalar::PREDICATE, false, &start)?),
                None => (true, 0),
            };
            let instruction = Instruction { guard, skip_on: is_negated.into(), at, ..Instruction::default() };
            self.instruction(instruction, &start, lexer)?;
            return lexer.expect(";");
        }
        if lexer.eat(".branchtargets") {
            return self.declare_table(name, lexer);
        }
        match self.scope.labels.insert(name, self.function.instructions.len() as u32) {
            Some(_) => Err(start.error(format!("the label `{name}` is defined twice"))),
            None => Ok(()),
        }
    }

    fn declare_table(&mut self, name: &'a str, lexer: &mut Lexer<'a>) -> Result<()> {
        let table = self.function.tables.len();
        let labels: Vec<_> = lexer.list(|lexer| Ok((*lexer, lexer.name()?).0))?;
        self.function.tables.push(vec![0; labels.len()]);
        let uses = labels.into_iter().enumerate().map(|(index, label)| (label, LabelUse::Table(table, index)));
        self.scope.label_uses.extend(uses);
        self.define(name, Symbol::Table(table), lexer)?;
        lexer.expect(";")
    }

    fn declare_registers(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        lexer.advance();
        let ty = lexer.token.strip_prefix('.').and_then(Scalar::named);
        let ty = ty.ok_or_else(|| lexer.unsupported(format!("registers of the type `{}`", lexer.token)))?;
        lexer.advance();
        lexer.list::<(), ()>(|lexer| {
            let name = lexer.name()?;
            if lexer.eat("<") {
                self.scope.ranges.insert(name, (ty, lexer.count()?));
                return lexer.expect(">");
            }
            let symbol = Symbol::Register(self.register(ty));
            self.define(name, symbol, lexer)
        })?;
        lexer.expect(";")
    }

    fn declare(&mut self, variable: &Variable<'a>, lexer: &Lexer) -> Result<()> {
        let symbol = if variable.space == StateSpace::Shared {
            Symbol::Placed(variable.space, self.loader.place(variable, lexer)?)
        } else {
            self.function.variables.push((variable.size.unwrap_or(0), variable.align));
            Symbol::Framed(variable.space, self.function.variables.len() as u32 - 1)
        };
        self.define(variable.name, symbol, lexer)
    }

    fn define(&mut self, name: &'a str, symbol: Symbol, lexer: &Lexer) -> Result<()> {
        match self.scope.symbols.insert(name, symbol) {
            Some(_) => Err(lexer.error(format!("`{name}` is declared twice"))),
            None => Ok(()),
        }
    }

    /// What a name means in the function's own blocks.
    pub fn look_up(&mut self, name: &'a str) -> Option<Symbol> {
        for scope in [&mut self.scope].into_iter().chain(self.outer_scopes.iter_mut().rev()) {
            if let Some(&symbol) = scope.symbols.get(name) {
                return Some(symbol);
            }
            if let Some(ty) = scope.in_range(name) {
                let symbol = Symbol::Register(add_slot(&mut self.function, Slot::Register, ty.bits));
                scope.symbols.insert(name, symbol);
                return Some(symbol);
            }
        }
        None
    }

    pub fn register(&mut self, ty: Scalar) -> u32 {
        add_slot(&mut self.function, Slot::Register, ty.bits)
    }

    /// A slot that nothing writes.
    pub fn fixed(&mut self, slot: Slot, bits: u32) -> u32 {
        *self.fixed_slots.entry((slot, bits)).or_insert_with(|| add_slot(&mut self.function, slot, bits))
    }
}

fn add_slot(function: &mut Function, slot: Slot, bits: u32) -> u32 {
    function.slots.push(slot);
    function.masks.push(u64::MAX >> (64 - bits));
    function.slots.len() as u32 - 1
}
