//! Restores SSA form after blocks have been duplicated, and gives the values that leave a loop parameters to leave by.

use std::collections::BTreeSet;

use smallvec::SmallVec;
use wavesmith_ir::analysis::LoopId;
use wavesmith_ir::{Block, Function, Inst, Value, refill};

use crate::limits::Excess;
use crate::shape::Shape;
use crate::ssa::{Ssa, Variable};
use crate::usage::Usage;

#[derive(Default)]
pub struct Repair {
    /// A value with several definitions, one of them, and its block.
    definitions: Vec<(Value, Value, Block)>,
    /// For each value, the variable that it assigns.
    variables: Vec<Option<Variable>>,
    /// For each value, the outermost loop at whose exits it has parameters.
    closed_up_to: Vec<Option<LoopId>>,
}

impl Repair {
    /// Adds a twin of a block that nothing enters yet. It uses the original values until `finish` has run.
    pub fn duplicate(&mut self, function: &mut Function, block: Block) -> Block {
        let twin = function.add_block(function.blocks[block].pos);
        for index in 0..function.blocks[block].params.len() {
            let param = function.blocks[block].params[index];
            let copy = function.add_param(twin, function.ty(param));
            self.definitions.extend([(param, param, block), (param, copy, twin)]);
        }
        for index in 0..function.blocks[block].insts.len() {
            let value = function.blocks[block].insts[index];
            let mut inst = function.insts[value];
            if inst.op.has_list() {
                let args = SmallVec::<[Value; 8]>::from_slice(function.args(value));
                inst = Inst::with_list(inst.op, inst.ty, function.add_list(&args)).with_flags(inst.flags);
            }
            let (results, pos) = (function.results(value), function.positions[value]);
            let copy = function.add_value(inst, pos);
            function.blocks[twin].insts.push(copy);
            for (index, result) in results.enumerate() {
                if index > 0 {
                    function.add_value(function.insts[result], pos);
                }
                self.definitions.extend([(result, result, block), (result, copy.result(index), twin)]);
            }
        }
        let mut terminator = function.blocks[block].terminator;
        for edge in terminator.edges_mut() {
            let start = function.pool.len() as u32;
            function.pool.extend_from_within(edge.args.range());
            edge.args.start = start;
        }
        function.blocks[twin].terminator = terminator;
        function.blocks[twin].end_pos = function.blocks[block].end_pos;
        twin
    }

    /// Brings `shape` up to date and joins the twins' values with the originals. False if there are no twins.
    pub fn finish(&mut self, function: &mut Function, shape: &mut Shape, ssa: &mut Ssa) -> Result<bool, Excess> {
        if function.blocks.len() == shape.cfg.block_count() {
            return Ok(false);
        }
        shape.compute(function);
        ssa.clear();
        refill(&mut self.variables, function.insts.len(), None);
        for (original, value, block) in
            self.definitions.drain(..).filter(|&(_, _, block)| shape.cfg.is_reachable(block))
        {
            let variable =
                *self.variables[original].get_or_insert_with(|| ssa.add_variable(function.ty(original), block));
            self.variables[value] = Some(variable);
            ssa.widen_scope(variable, block, shape);
            ssa.add_assignment(variable, block);
        }
        self.rename(function, shape, ssa)?;
        Ok(true)
    }

    /// Makes each value that is used beyond one of the chosen loops pass through parameters of the exits' targets.
    pub fn close_loops(
        &mut self,
        function: &mut Function,
        shape: &Shape,
        usage: &Usage,
        ssa: &mut Ssa,
        is_chosen: &[bool],
    ) -> Result<(), Excess> {
        ssa.clear();
        refill(&mut self.variables, function.insts.len(), None);
        refill(&mut self.closed_up_to, function.insts.len(), None);
        let targets = |id: LoopId| shape.exits(function, id).map(|(_, target)| target).collect();
        let exits: Vec<BTreeSet<Block>> =
            shape.loop_ids().map(|id| if is_chosen[id] { targets(id) } else { BTreeSet::new() }).collect();
        for &block in shape.order() {
            let operands = function.blocks[block].insts.iter().flat_map(|&value| function.args(value).iter().copied());
            for value in
                operands.chain(function.terminator_args(block)).filter(|&value| usage.home(value) != Block::NONE)
            {
                let home = usage.home(value);
                for id in shape.loops.around(home).take_while(|&id| !shape.contains(id, block)) {
                    if exits[id].is_empty() || self.closed_up_to[value] >= Some(id) {
                        continue;
                    }
                    self.closed_up_to[value] = Some(id);
                    let variable =
                        *self.variables[value].get_or_insert_with(|| ssa.add_variable(function.ty(value), home));
                    exits[id].iter().try_for_each(|&target| ssa.require_param(variable, target))?;
                }
            }
        }
        self.rename(function, shape, ssa)
    }

    fn rename(&self, function: &mut Function, shape: &Shape, ssa: &mut Ssa) -> Result<(), Excess> {
        ssa.place_params(function, shape)?;
        let variable = |value: Value| self.variables.get(value.index()).copied().flatten();
        let mut args = SmallVec::<[Value; 8]>::new();
        while let Some(block) = ssa.next_block(function, shape) {
            for &param in &function.blocks[block].params {
                variable(param).into_iter().for_each(|variable| ssa.set(variable, param));
            }
            for index in 0..function.blocks[block].insts.len() {
                let value = function.blocks[block].insts[index];
                for place in 0..function.args(value).len() {
                    if let Some(variable) = variable(function.args(value)[place]) {
                        function.args_mut(value)[place] = ssa.get(function, variable);
                    }
                }
                for result in function.results(value) {
                    variable(result).into_iter().for_each(|variable| ssa.set(variable, result));
                }
            }
            args.extend(function.terminator_args(block));
            for arg in &mut args {
                *arg = variable(*arg).map_or(*arg, |variable| ssa.get(function, variable));
            }
            let mut renamed = args.drain(..);
            function.map_terminator_args(block, |arg| renamed.next().unwrap_or(arg));
        }
        Ok(())
    }
}

/// Sends the edges from `source` to `old` to `new` instead.
pub fn retarget(function: &mut Function, source: Block, old: Block, new: Block) {
    let edges = function.blocks[source].terminator.edges_mut();
    edges.iter_mut().filter(|edge| edge.target == old).for_each(|edge| edge.target = new);
}
