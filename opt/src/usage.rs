//! Removes dead instructions and parameters, and records where each live value is defined and how often it is used.

use wavesmith_ir::{Block, Function, Inst, Op, Terminator, Value, refill};

use crate::shape::Shape;

#[derive(Default)]
pub struct Usage {
    counts: Vec<u32>,
    /// `Block::NONE` for values that stand in no block.
    pub homes: Vec<Block>,
    /// For a parameter, its place among those of its block.
    param_places: Vec<u32>,
    work: Vec<Value>,
}

impl Usage {
    /// The uses of an instruction with several results count the live ones among the further results, too.
    #[inline]
    pub fn count(&self, value: Value) -> u32 {
        self.counts.get(value.index()).copied().unwrap_or(0)
    }

    #[inline]
    pub fn home(&self, value: Value) -> Block {
        self.homes.get(value.index()).copied().unwrap_or(Block::NONE)
    }

    pub fn set_home(&mut self, function: &Function, inst: Value, block: Block) {
        self.homes.resize(function.insts.len(), Block::NONE);
        function.results(inst).for_each(|result| self.homes[result] = block);
    }

    pub fn param_place(&self, param: Value) -> usize {
        self.param_places[param] as usize
    }

    pub fn remove_dead(&mut self, function: &mut Function, shape: &Shape) {
        refill(&mut self.counts, function.insts.len(), 0);
        refill(&mut self.homes, function.insts.len(), Block::NONE);
        self.param_places.resize(function.insts.len(), 0);
        for &block in shape.order().iter().rev() {
            self.mark_block(function, shape, block);
        }
        for &block in shape.order() {
            self.sweep_edges(function, block);
        }
        for &block in shape.order() {
            let data = &mut function.blocks[block];
            data.insts.retain(|&value| self.counts[value] > 0 || function.insts[value].has_effect());
            if block != Block::ENTRY {
                data.params.retain(|&mut param| self.counts[param] > 0);
                (0..).zip(&data.params).for_each(|(place, &param)| self.param_places[param] = place);
            }
        }
    }

    /// Users come before their operands, but for loops' parameters. A value that has a home has been passed, so if it
    /// comes to life after all, it goes through `work`.
    fn mark_block(&mut self, function: &Function, shape: &Shape, block: Block) {
        let data = &function.blocks[block];
        match data.terminator {
            Terminator::Branch(condition, _) => self.mark(condition),
            Terminator::Return(list) => function.list(list).iter().for_each(|&arg| self.mark(arg)),
            _ => {}
        }
        for &value in data.insts.iter().rev() {
            let inst = &function.insts[value];
            if inst.op.is_pure() {
                self.homes[value] = block;
                if self.counts[value] > 0 {
                    self.mark_operands(inst);
                }
            } else {
                self.mark_impure(function, value, block);
            }
        }
        for (place, &param) in (0..).zip(&data.params) {
            (self.homes[param], self.param_places[param]) = (block, place);
            self.work.extend((self.counts[param] > 0).then_some(param));
        }
        self.propagate(function, shape);
    }

    fn mark_impure(&mut self, function: &Function, value: Value, block: Block) {
        for extra in function.results(value).skip(1) {
            self.homes[extra] = block;
            self.counts[value] += u32::from(self.counts[extra] > 0);
        }
        self.homes[value] = block;
        if self.counts[value] > 0 || function.insts[value].has_effect() {
            function.args(value).iter().for_each(|&arg| self.mark(arg));
        }
    }

    #[inline]
    fn mark_operands(&mut self, inst: &Inst) {
        for arg in inst.args {
            if arg != Value::NONE {
                self.mark(arg);
            }
        }
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        self.counts[value] += 1;
        if self.homes[value] != Block::NONE && self.counts[value] == 1 {
            self.work.push(value);
        }
    }

    fn propagate(&mut self, function: &Function, shape: &Shape) {
        while let Some(value) = self.work.pop() {
            let inst = &function.insts[value];
            match inst.op {
                Op::Param => {
                    let (block, place) = (self.homes[value], self.param_place(value));
                    for &source in shape.cfg.predecessors(block) {
                        for edge in
                            function.blocks[source].terminator.edges().iter().filter(|edge| edge.target == block)
                        {
                            self.mark(function.list(edge.args)[place]);
                        }
                    }
                }
                Op::Extra(_) => self.mark(function.definer(value)),
                _ if inst.has_effect() => {}
                _ => self.mark_operands(inst),
            }
        }
    }

    fn sweep_edges(&self, function: &mut Function, block: Block) {
        let mut terminator = function.blocks[block].terminator;
        for edge in terminator.edges_mut() {
            let args = &mut function.pool[edge.args.range()];
            let mut kept = 0;
            for (place, &param) in function.blocks[edge.target].params.iter().enumerate() {
                args[kept] = args[place];
                kept += usize::from(self.counts[param] > 0);
            }
            edge.args.len = kept as u32;
        }
        function.blocks[block].terminator = terminator;
    }
}
