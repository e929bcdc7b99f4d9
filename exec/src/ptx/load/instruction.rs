//! Matches an instruction's operands to its form.

use smallvec::SmallVec;

use super::body::Body;
use super::operand::{self, Group, Operand};
use super::scope::{LabelUse, Symbol};
use crate::ptx::form::{Action, Shape};
use crate::ptx::lexer::{Lexer, Result};
use crate::ptx::module::Variable;
use crate::ptx::program::{Call, Instruction};
use crate::ptx::types::StateSpace;

impl<'a> Body<'a, '_, '_> {
    /// Completes and adds an instruction that has only its guard. `start` stands at its name, and `lexer` after that.
    pub fn instruction(
        &mut self,
        mut instruction: Instruction,
        start: &Lexer<'a>,
        lexer: &mut Lexer<'a>,
    ) -> Result<()> {
        let first_operand = *lexer;
        let is_call = start.token.split('.').next() == Some("call");
        let groups = if is_call || lexer.token == ";" { Ok(SmallVec::new()) } else { lexer.list(operand::group) };
        let groups: Result<SmallVec<[Group; 5]>> = groups;
        let shape: Shape = [0, 1].map(|index| groups.iter().flatten().nth(index).map_or(0, |group| group.len()));
        // An unknown instruction is named, even if its operands are past understanding too.
        let form = self.loader.form(start.token, shape);
        instruction.form = form.ok_or_else(|| start.unsupported(format!("the instruction `{}`", start.token)))?;
        let mut operands: SmallVec<[Operand; 6]> = groups?.into_iter().flatten().collect();
        match (&self.loader.forms[instruction.form as usize].action, &operands[..]) {
            (Action::Call, _) => instruction.detail = self.call(lexer)? as u64,
            (Action::Branch, [Operand::Name(_, 0)]) => {
                self.scope.label_uses.push((first_operand, LabelUse::Branch(self.function.instructions.len())));
                operands.pop();
            }
            (Action::BranchIndexed, &[_, Operand::Name(name, 0)]) => match self.look_up(name) {
                Some(Symbol::Table(table)) => (instruction.detail, _) = (table as u64, operands.pop()),
                _ => return Err(start.error(format!("`{name}` is not a list of `.branchtargets`"))),
            },
            (Action::Branch | Action::BranchIndexed, _) => return Err(first_operand.expected("a label")),
            _ => {}
        }
        self.resolve(&mut instruction, &operands, start)?;
        self.function.instructions.push(instruction);
        Ok(())
    }

    fn resolve(&mut self, instruction: &mut Instruction, operands: &[Operand<'a>], start: &Lexer) -> Result<()> {
        let form = &self.loader.forms[instruction.form as usize];
        let (result_types, source_types) = (form.results.clone(), form.sources.clone());
        let (space, is_relaxed, [takes_carry, gives_carry]) = (form.space(), form.is_relaxed, form.carries);
        let count = result_types.len() + usize::from(space.is_some()) + source_types.len();
        if operands.len() != count {
            return Err(start.unsupported(format!("`{}` with {} operands", start.token, operands.len())));
        }
        let (results, rest) = operands.split_at(result_types.len());
        let (address, sources) = rest.split_at(usize::from(space.is_some()));
        for (&operand, ty) in results.iter().zip(result_types) {
            instruction.results.push(self.result(operand, ty, is_relaxed, start)?);
        }
        instruction.results.extend(gives_carry.then_some(self.carry));
        if let Some((space, &address)) = space.zip(address.first()) {
            let Operand::Address(name, offset) = address else { return Err(start.error("an address needs brackets")) };
            instruction.sources[0] = name.map_or(Ok(0), |name| self.base(name, space, start))?;
            instruction.detail = offset;
        }
        for (index, (&operand, ty)) in sources.iter().zip(source_types).enumerate() {
            instruction.sources[address.len() + index] = self.source(operand, ty, is_relaxed, start)?;
        }
        if takes_carry {
            instruction.sources[sources.len()] = self.carry;
        }
        Ok(())
    }

    /// Reads the operands of a call, and gives its number.
    fn call(&mut self, lexer: &mut Lexer<'a>) -> Result<usize> {
        let results = lexer.parenthesised(|lexer| self.call_variable(lexer))?;
        lexer.eat(",");
        let name = lexer.name()?;
        let callee = self.loader.module.functions.get(name);
        let callee = callee.ok_or_else(|| lexer.unsupported(format!("calling `{name}`, which has no body here")))?;
        lexer.eat(",");
        let arguments = lexer.parenthesised(|lexer| self.call_variable(lexer))?;
        let fits = |given: &[usize], declared: &[Variable]| {
            given.iter().map(|&number| Some(self.function.variables[number].0)).eq(declared.iter().map(|it| it.size))
        };
        if !fits(&results, &callee.results) || !fits(&arguments, &callee.parameters) {
            return Err(lexer.error(format!("the call does not match the parameters of `{name}`")));
        }
        self.function.calls.push(Call { callee: self.loader.function_number(name), results, arguments });
        Ok(self.function.calls.len() - 1)
    }

    fn call_variable(&mut self, lexer: &mut Lexer<'a>) -> Result<usize> {
        match self.look_up(lexer.name()?) {
            Some(Symbol::Framed(StateSpace::Parameter, number)) => Ok(number as usize),
            _ => Err(lexer.unsupported("passing anything but `.param` variables in a call")),
        }
    }
}
