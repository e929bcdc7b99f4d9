//! Turns variables that are assigned in several places into values and block parameters.
//!
//! Declare the variables and where they are assigned, call `place_params`, then visit the blocks that `next_block`
//! gives, with `get` and `set` in program order.

use wavesmith_ir::{Block, Function, Inst, List, Op, Type, Value, refill};

use crate::limits::{Excess, JoinBudget, check_size};
use crate::lists::Lists;
use crate::shape::Shape;

pub type Variable = u32;

#[derive(Clone, Copy)]
struct VariableData {
    ty: Type,
    /// The variable's value from before this block is never read, so only blocks below it need parameters.
    scope: Block,
    current: Value,
    /// What it reads as where nothing has been assigned, once that has been made.
    unassigned: Value,
}

#[derive(Clone, Copy)]
enum Site {
    Assignment(Block),
    Param(Block),
}

#[derive(Default)]
pub struct Ssa {
    variables: Vec<VariableData>,
    sites: Lists<Site>,
    frontiers: Lists<Block>,
    /// For each block, the last variable that got a parameter there.
    last_placed: Vec<Variable>,
    work: Vec<Block>,
    first_param: usize,
    /// The variable of each new parameter; they are numbered consecutively from `first_param`.
    param_variables: Vec<Variable>,
    /// The blocks still to visit, last in the dominator tree's preorder first.
    unvisited: Vec<Block>,
    /// The dominators of the block being visited, each with the length of `undo` on entry.
    path: Vec<(Block, usize)>,
    undo: Vec<(Variable, Value)>,
    budget: JoinBudget,
}

impl Ssa {
    pub fn clear(&mut self) {
        self.variables.clear();
        self.sites.reset(0);
        self.budget = JoinBudget::default();
    }

    pub fn add_variable(&mut self, ty: Type, scope: Block) -> Variable {
        self.variables.push(VariableData { ty, scope, current: Value::NONE, unassigned: Value::NONE });
        self.sites.add_keys(1) as Variable
    }

    /// Widens a variable's scope to take in `block`.
    pub fn widen_scope(&mut self, variable: Variable, block: Block, shape: &Shape) {
        let scope = &mut self.variables[variable as usize].scope;
        *scope = shape.dominators.common(*scope, block);
    }

    /// Gives up a variable's scope unless `block` is in it.
    #[inline]
    pub fn confine(&mut self, variable: Variable, block: Block, shape: &Shape) {
        let scope = &mut self.variables[variable as usize].scope;
        if !shape.dominators.dominates(*scope, block) {
            *scope = Block::ENTRY;
        }
    }

    #[inline]
    pub fn add_assignment(&mut self, variable: Variable, block: Block) {
        if !matches!(self.sites.newest(variable as usize), Some(Site::Assignment(last)) if last == block) {
            self.sites.push(variable as usize, Site::Assignment(block));
        }
    }

    /// Asks for a parameter even if only one value reaches the block.
    pub fn require_param(&mut self, variable: Variable, block: Block) -> Result<(), Excess> {
        self.sites.push(variable as usize, Site::Param(block));
        self.budget.spend(1)
    }

    pub fn place_params(&mut self, function: &mut Function, shape: &Shape) -> Result<(), Excess> {
        self.compute_frontiers(shape)?;
        refill(&mut self.last_placed, function.blocks.len(), Variable::MAX);
        self.first_param = function.insts.len();
        self.param_variables.clear();
        self.work.clear();
        for (variable, data) in (0..).zip(&self.variables) {
            let mut place = |block: Block, work: &mut Vec<Block>| {
                let is_in_scope = block != data.scope && shape.dominators.dominates(data.scope, block);
                if is_in_scope && std::mem::replace(&mut self.last_placed[block], variable) != variable {
                    function.add_param(block, data.ty);
                    self.param_variables.push(variable);
                    work.push(block);
                }
            };
            for site in self.sites.iter(variable as usize) {
                match site {
                    Site::Assignment(block) if block != data.scope => self.work.push(block),
                    Site::Assignment(_) => {}
                    Site::Param(block) => place(block, &mut self.work),
                }
            }
            while let Some(block) = self.work.pop() {
                self.budget.spend(shape.cfg.predecessors(block).len())?;
                for join in self.frontiers.iter(block.index()) {
                    self.budget.spend(1)?;
                    place(join, &mut self.work);
                }
            }
            check_size(function)?;
        }
        refill(&mut self.unvisited, shape.order().len(), Block::NONE);
        for &block in shape.order() {
            self.unvisited[shape.order().len() - 1 - shape.dominators.preorder(block) as usize] = block;
        }
        self.path.clear();
        self.undo.clear();
        Ok(())
    }

    fn compute_frontiers(&mut self, shape: &Shape) -> Result<(), Excess> {
        self.frontiers.reset(shape.cfg.block_count());
        for &join in shape.order() {
            let top = shape.dominators.parent(join);
            for &source in shape.cfg.predecessors(join) {
                let mut runner = Some(source);
                while let Some(block) = runner
                    && runner != top
                    && self.frontiers.newest(block.index()) != Some(join)
                {
                    self.budget.spend(1)?;
                    self.frontiers.push(block.index(), join);
                    runner = shape.dominators.parent(block);
                }
            }
        }
        Ok(())
    }

    /// Finishes the edges of the block before, and starts the next.
    pub fn next_block(&mut self, function: &mut Function, shape: &Shape) -> Option<Block> {
        if let Some(&(finished, _)) = self.path.last() {
            self.pass_variables(function, finished);
        }
        let block = self.unvisited.pop()?;
        while let Some((_, kept)) = self.path.pop_if(|&mut (above, _)| !shape.dominators.dominates(above, block)) {
            for (variable, old) in self.undo.drain(kept..).rev() {
                self.variables[variable as usize].current = old;
            }
        }
        self.path.push((block, self.undo.len()));
        for &param in &function.blocks[block].params {
            if let Some(index) = param.index().checked_sub(self.first_param) {
                self.set(self.param_variables[index], param);
            }
        }
        Some(block)
    }

    #[inline]
    pub fn get(&mut self, function: &mut Function, variable: Variable) -> Value {
        let data = &mut self.variables[variable as usize];
        if data.current != Value::NONE {
            return data.current;
        }
        if data.unassigned == Value::NONE {
            data.unassigned = function.add_value(Inst::new(Op::Undef, data.ty, &[]), function.pos);
        }
        data.unassigned
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.undo.push((variable, std::mem::replace(&mut self.variables[variable as usize].current, value)));
    }

    fn pass_variables(&mut self, function: &mut Function, block: Block) {
        for side in 0..function.blocks[block].terminator.edges().len() {
            let edge = function.blocks[block].terminator.edges()[side];
            let (old_count, count) = (edge.args.len as usize, function.blocks[edge.target].params.len());
            if old_count == count {
                continue;
            }
            let start = function.pool.len() as u32;
            function.pool.extend_from_within(edge.args.range());
            for index in old_count..count {
                let param = function.blocks[edge.target].params[index];
                let value = self.get(function, self.param_variables[param.index() - self.first_param]);
                function.pool.push(value);
            }
            function.blocks[block].terminator.edges_mut()[side].args = List { start, len: count as u32 };
        }
    }
}
