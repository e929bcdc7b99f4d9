//! Moves a computation down to the block that dominates all its uses, so that paths without a use skip it.

use wavesmith_ir::{Block, Function, Op, Value, refill};

use crate::lists::Lists;
use crate::shape::Shape;
use crate::usage::Usage;

/// A value stays if moving it would keep more than this many others alive in its place.
const INPUT_LIMIT: u8 = 3;

#[derive(Default)]
pub struct Sinker {
    /// For each value, how many values feed it and the operations that only it uses.
    inputs: Vec<u8>,
    /// For each value, the nearest block that dominates the uses seen so far.
    needed_in: Vec<Block>,
    arrivals: Lists<Value>,
}

impl Sinker {
    pub fn run(&mut self, function: &mut Function, shape: &Shape, usage: &Usage) {
        if shape.order().len() == 1 {
            return;
        }
        self.count_inputs(function, shape, usage);
        refill(&mut self.needed_in, function.insts.len(), Block::NONE);
        self.arrivals.reset(function.blocks.len());
        for &block in shape.order().iter().rev() {
            function.terminator_args(block).for_each(|arg| self.need(shape, arg, block));
            let mut insts = std::mem::take(&mut function.blocks[block].insts);
            for value in insts.iter_mut().rev() {
                let target = self.target(function, shape, *value, block);
                function.args(*value).iter().for_each(|&arg| self.need(shape, arg, target));
                if target != block {
                    self.arrivals.push(target.index(), std::mem::replace(value, Value::NONE));
                }
            }
            insts.retain(|&value| value != Value::NONE);
            function.blocks[block].insts = insts;
        }
        for &block in shape.order() {
            function.blocks[block].insts.splice(0..0, self.arrivals.iter(block.index()));
        }
    }

    fn count_inputs(&mut self, function: &Function, shape: &Shape, usage: &Usage) {
        refill(&mut self.inputs, function.insts.len(), 0);
        for &value in shape.order().iter().flat_map(|&block| &function.blocks[block].insts) {
            let weight = |&arg: &Value| match function.op(arg) {
                Op::Param => u8::from(usage.home(arg) != Block::ENTRY),
                op if op.is_pure() && usage.count(arg) == 1 && !matches!(op, Op::Extra(_)) => self.inputs[arg],
                op => u8::from(!op.is_floating()),
            };
            self.inputs[value] = function.args(value).iter().map(weight).fold(0, u8::saturating_add);
        }
    }

    #[inline]
    fn need(&mut self, shape: &Shape, value: Value, block: Block) {
        let needed = &mut self.needed_in[value];
        let is_above = *needed == Block::NONE || shape.dominators.dominates(block, *needed);
        *needed = if is_above { block } else { shape.dominators.common(*needed, block) };
    }

    /// Never another loop: not one further in, and not beyond an exit, where lanes come from different iterations.
    #[inline]
    fn target(&self, function: &Function, shape: &Shape, value: Value, home: Block) -> Block {
        let (op, mut target) = (function.op(value), self.needed_in[value]);
        if target == Block::NONE || !op.is_pure() || matches!(op, Op::Query(_)) || self.inputs[value] > INPUT_LIMIT {
            return home;
        }
        let own = shape.loops.innermost(home);
        if let Some(id) = own {
            target = shape
                .dominators
                .nearest(target, |above| shape.contains(id, above) || shape.place(above) <= shape.place(home));
        }
        while let Some(inner) = shape.loops.innermost(target).filter(|&inner| Some(inner) != own) {
            target = shape.preheader(inner);
        }
        target
    }
}
