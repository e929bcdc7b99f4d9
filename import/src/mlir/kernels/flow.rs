//! Regions and their blocks: `scf`, `cf` and the terminators.

use wavesmith_ir::{Block, IntCond, Op, Terminator};

use super::values::wrong_operands;
use super::{Operands, Reader};
use crate::error::{Error, Result};
use crate::lower::{Operand, TypeId};
use crate::mlir::syntax::{self, Attribute, Operation, Region, ValueId};

/// A block that is yet to be opened, or a loop's header.
#[derive(Clone)]
pub struct Label {
    pub block: Block,
    pub parameters: Operands,
}

impl<'a> Reader<'a> {
    pub(super) fn label(&mut self, types: impl IntoIterator<Item = TypeId>) -> Label {
        let block = self.lowering.new_block();
        Label { block, parameters: types.into_iter().map(|ty| self.lowering.block_parameter(block, ty)).collect() }
    }

    fn label_for(&mut self, values: &[ValueId]) -> Result<Label> {
        let types: Vec<_> = values.iter().map(|&value| self.type_of(value)).collect::<Result<_>>()?;
        Ok(self.label(types))
    }

    pub(super) fn go_to(&mut self, operation: &Operation, label: &Label, arguments: &[Operand]) -> Result<()> {
        if arguments.len() != label.parameters.len() {
            let (given, needed) = (arguments.len(), label.parameters.len());
            return Err(operation.invalid(&format!("passes {given} values where {needed} are needed")));
        }
        for (&parameter, &argument) in label.parameters.iter().zip(arguments) {
            self.lowering.check_type(argument.ty, parameter.ty)?;
            self.lowering.add_incoming_to(label.block, parameter, self.lowering.source_block(), argument);
        }
        self.lowering.jump(label.block);
        Ok(())
    }

    /// Opens the block where the condition holds, and gives the other.
    pub(super) fn split(&mut self, condition: Operand) -> Result<Block> {
        let targets = [self.lowering.new_block(), self.lowering.new_block()];
        self.lowering.branch(condition, targets)?;
        self.lowering.open(targets[0]);
        Ok(targets[1])
    }

    /// Repeats while `test` holds, and gives the values that failed it.
    pub(super) fn repeat(
        &mut self,
        operation: &Operation,
        start: &[Operand],
        test: impl FnOnce(&mut Self, &[Operand]) -> Result<Operand>,
        body: impl FnOnce(&mut Self, &[Operand]) -> Result<Operands>,
    ) -> Result<Operands> {
        let header = self.label(start.iter().map(|value| value.ty));
        self.go_to(operation, &header, start)?;
        self.lowering.open(header.block);
        let goes_on = test(self, &header.parameters)?;
        let after = self.split(goes_on)?;
        let next = body(self, &header.parameters)?;
        self.go_to(operation, &header, &next)?;
        self.lowering.open(after);
        Ok(header.parameters)
    }

    /// Reads a region of at most one block in place, and gives the operands of its terminator.
    pub(super) fn inline(
        &mut self,
        owner: &'a Operation<'a>,
        region: usize,
        arguments: &[Operand],
    ) -> Result<Operands> {
        let block = match owner.regions.get(region).map(|region| &region.blocks[..]) {
            Some([]) => return Ok(Operands::new()),
            Some([block]) => block,
            _ => return Err(owner.invalid("needs regions of one block")),
        };
        self.bind(owner, &block.arguments, arguments)?;
        let yielded = match self.block_body(block)? {
            Some(last) if ends_region_of(owner, last) => self.all_values(&last.operands)?,
            Some(other) => return Err(misplaced(owner, other)),
            None => Operands::new(),
        };
        Ok(yielded)
    }

    /// Gives the terminator, if it is written.
    fn block_body(&mut self, block: &'a syntax::Block<'a>) -> Result<Option<&'a Operation<'a>>> {
        let last = block.operations.last().filter(|last| is_yield(last) || !last.successors.is_empty());
        let body = &block.operations[..block.operations.len() - usize::from(last.is_some())];
        body.iter().try_for_each(|operation| self.operation(operation))?;
        self.lowering.pos = last.map_or(self.lowering.pos, |last| last.pos);
        Ok(last)
    }

    /// Reads the blocks that the entry reaches, each after one that branches to it, and so after its dominators.
    /// Those that yield or return go to `exit`.
    pub(super) fn graph(&mut self, owner: &Operation, region: &'a Region<'a>, exit: &Label) -> Result<()> {
        let mut labels: Vec<Option<Label>> = vec![None; region.blocks.len()];
        let mut waiting = Vec::new();
        let mut block = region.blocks.first().ok_or_else(|| owner.invalid("needs a body"))?;
        loop {
            let last = self.block_body(block)?.ok_or_else(|| owner.invalid("has a block without a terminator"))?;
            if is_yield(last) && !ends_region_of(owner, last) {
                return Err(misplaced(owner, last));
            }
            let mut targets = Vec::new();
            for &successor in &last.successors {
                if successor == 0 {
                    return Err(last.invalid("cannot go to the entry block"));
                }
                let label = match labels[successor].take() {
                    Some(label) => label,
                    None => self.label_for(&region.blocks[successor].arguments).inspect(|_| waiting.push(successor))?,
                };
                targets.push(labels[successor].insert(label).clone());
            }
            self.terminator(last, if targets.is_empty() { std::slice::from_ref(exit) } else { &targets })?;
            let Some((next, Some(label))) = waiting.pop().map(|next| (next, &labels[next])) else { return Ok(()) };
            block = &region.blocks[next];
            self.keep(&block.arguments);
            self.lowering.open(label.block);
            self.bind(owner, &block.arguments, &label.parameters)?;
        }
    }

    fn terminator(&mut self, operation: &Operation, targets: &[Label]) -> Result<()> {
        let operands = self.all_values(&operation.operands)?;
        let (&selector, mut rest) = match (operation.name, targets) {
            ("cf.cond_br" | "cf.switch", _) => operands.split_first().ok_or_else(|| wrong_operands(operation))?,
            (name, [target]) if name == "cf.br" || is_yield(operation) => {
                return self.go_to(operation, target, &operands);
            }
            _ => return Err(operation.unsupported()),
        };
        // Two edges to one block may pass different values, so each gets a block of its own.
        let edges: Vec<_> = targets.iter().map(|_| self.lowering.new_block()).collect();
        match (operation.name, &edges[..]) {
            ("cf.cond_br", &[yes, no]) => self.lowering.branch(selector, [yes, no])?,
            ("cf.cond_br", _) => return Err(operation.invalid("needs two successors")),
            _ => self.switch(operation, "case_values", selector, &edges)?,
        }
        for (edge, target) in edges.into_iter().zip(targets) {
            let arguments = rest.split_off(..target.parameters.len()).ok_or_else(|| wrong_operands(operation))?;
            self.lowering.open(edge);
            self.go_to(operation, target, arguments)?;
        }
        if rest.is_empty() { Ok(()) } else { Err(wrong_operands(operation)) }
    }

    /// The first of `targets` is the default.
    fn switch(&mut self, operation: &Operation, attribute: &str, selector: Operand, targets: &[Block]) -> Result<()> {
        let (&default, targets) = targets.split_first().ok_or_else(|| operation.invalid("needs a default"))?;
        let none = Attribute::Integers(Vec::new());
        let values =
            self.numbers(operation, operation.attribute(attribute).unwrap_or(&none), selector.ty, targets.len())?;
        let mut cases: Vec<_> = values.into_iter().zip(targets.iter().copied()).collect();
        self.lowering.switch(selector, default, &mut cases)
    }

    /// The operations of `scf` and `cf` that end no block.
    pub(super) fn structure(&mut self, operation: &'a Operation<'a>) -> Result<Operands> {
        match operation.name {
            name @ ("scf.for" | "scf.while") => {
                self.keep(&operation.operands);
                if name == "scf.for" { self.for_loop(operation) } else { self.while_loop(operation) }
            }
            "scf.if" | "scf.index_switch" => self.choice(operation),
            "scf.execute_region" => {
                let (after, region) = (self.label_for(&operation.results)?, operation.regions.first());
                self.graph(operation, region.ok_or_else(|| operation.invalid("needs a body"))?, &after)?;
                self.lowering.open(after.block);
                Ok(after.parameters)
            }
            "cf.assert" => {
                let ([holds], [after, failure]) =
                    (self.operands(operation)?, [(); 2].map(|()| self.lowering.new_block()));
                self.lowering.branch(holds, [after, failure])?;
                self.lowering.open(failure);
                self.lowering.terminate(Terminator::Trap);
                self.lowering.open(after);
                Ok(Operands::new())
            }
            _ if is_yield(operation) || !operation.successors.is_empty() => {
                Err(operation.invalid("must end its block"))
            }
            _ => Err(operation.unsupported()),
        }
    }

    fn choice(&mut self, operation: &'a Operation<'a>) -> Result<Operands> {
        let ([selector], after) = (self.operands(operation)?, self.label_for(&operation.results)?);
        let arms: Vec<_> = operation.regions.iter().map(|_| self.lowering.new_block()).collect();
        match (operation.name, &arms[..]) {
            ("scf.if", &[yes, no]) => self.lowering.branch(selector, [yes, no])?,
            ("scf.if", _) => return Err(operation.invalid("needs two regions")),
            _ => self.switch(operation, "cases", selector, &arms)?,
        }
        for (region, arm) in arms.into_iter().enumerate() {
            self.lowering.open(arm);
            let results = self.inline(operation, region, &[])?;
            self.go_to(operation, &after, &results)?;
        }
        self.lowering.open(after.block);
        Ok(after.parameters)
    }

    fn for_loop(&mut self, operation: &'a Operation<'a>) -> Result<Operands> {
        let mut start = self.all_values(&operation.operands)?;
        let [_, end, step, ..] = start[..] else { return Err(wrong_operands(operation)) };
        start.drain(1..3);
        let below = if operation.attribute("unsignedCmp").is_some() { IntCond::ULt } else { IntCond::SLt };
        let test = |this: &mut Self, state: &[Operand]| this.lowering.compare_integers(below, state[0], end);
        let last = self.repeat(operation, &start, test, |this, state| {
            let mut next = this.inline(operation, 0, state)?;
            next.insert(0, this.combine(Op::Add, state[0], step)?);
            Ok(next)
        })?;
        Ok(last[1..].into())
    }

    fn while_loop(&mut self, operation: &'a Operation<'a>) -> Result<Operands> {
        let passed = std::cell::Cell::new(Operands::new());
        let test = |this: &mut Self, state: &[Operand]| {
            let values = this.inline(operation, 0, state)?;
            let (&condition, rest) = values.split_first().ok_or_else(|| operation.invalid("needs a condition"))?;
            passed.set(rest.into());
            Ok(condition)
        };
        let mut results = Operands::new();
        self.repeat(operation, &self.all_values(&operation.operands)?, test, |this, _| {
            results = passed.take();
            this.inline(operation, 1, &results)
        })?;
        Ok(results)
    }
}

/// Whether it leaves its region.
fn is_yield(operation: &Operation) -> bool {
    operation.name.ends_with("yield") || operation.name.ends_with(".return") || operation.name == "scf.condition"
}

/// No terminator leaves more than its own region, as a `return` inside an `scf.if` would have to.
fn ends_region_of(owner: &Operation, last: &Operation) -> bool {
    match last.name {
        "func.return" | "gpu.return" => owner.name.ends_with(".func"),
        "scf.condition" => owner.name == "scf.while",
        _ => is_yield(last) && last.dialect() == owner.dialect() && !owner.name.ends_with(".func"),
    }
}

fn misplaced(owner: &Operation, last: &Operation) -> Error {
    last.invalid(&format!("cannot end a region of `{}`", owner.name))
}
