//! Blocks, branches and calls; the start and end of a function.

mod phis;
mod placeholders;
mod structured;
mod switch;

use wavesmith_ir::analysis::Cfg;
use wavesmith_ir::{Block, Edge, FuncId, Function, Pos, Terminator, UnrollHint, Value};

use super::{Lowering, Operand, Parts, TypeId};
use crate::error::{Error, Result};
use phis::Incoming;

#[derive(Default)]
pub(super) struct Flow {
    /// The source block that each block is a piece of.
    sources: Vec<Block>,
    /// Lent to the open block, so that each block allocates once, at its final size.
    buffer: Vec<Value>,
    /// Instructions for the start of the entry block.
    hoisted: Vec<Value>,
    incoming: Vec<Incoming>,
    /// By placeholder: the value that it stands for.
    definitions: Vec<Value>,
    placeholders: Vec<Value>,
    /// Whether anything but a phi may have used a placeholder.
    placeholders_spread: bool,
    hinted_latches: Vec<(Block, UnrollHint)>,
    /// The blocks other than the entry that allocate private memory.
    pub allocating: Vec<(Block, Pos)>,
}

impl Flow {
    #[inline]
    pub fn incoming_count(&self) -> usize {
        self.incoming.len()
    }
}

impl Lowering {
    /// Opens the entry block of a function that will have about this many source instructions.
    pub fn begin_function(&mut self, pos: Pos, instructions: usize) {
        self.pos = pos;
        self.function = Function {
            pos,
            insts: Vec::with_capacity(instructions),
            positions: Vec::with_capacity(instructions),
            pool: Vec::with_capacity(instructions / 2),
            blocks: Vec::with_capacity(instructions / 8),
            ..Function::default()
        };
        let entry = self.new_block();
        self.open(entry);
    }

    /// Every block must have its terminator, and every placeholder its definition.
    pub fn finish_function(&mut self, result: TypeId) -> Result<Function> {
        self.function.blocks[Block::ENTRY].insts.splice(0..0, self.flow.hoisted.drain(..));
        self.replace_placeholders();
        self.pass_block_arguments()?;
        self.place_hints();
        self.check_allocations()?;
        self.function.results = self.types.part_types(result).to_vec();
        self.finished_values += self.function.insts.len() + self.function.pool.len() + self.parts.len();
        self.parts.clear();
        self.flow.sources.clear();
        Ok(std::mem::take(&mut self.function))
    }

    /// Makes a source block, to be opened later.
    #[inline]
    pub fn new_block(&mut self) -> Block {
        let block = self.function.add_block(self.pos);
        self.flow.sources.push(block);
        block
    }

    #[inline]
    pub fn open(&mut self, block: Block) {
        self.block = block;
        let data = &mut self.function.blocks[block];
        data.pos = self.pos;
        std::mem::swap(&mut data.insts, &mut self.flow.buffer);
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.block != Block::NONE
    }

    #[inline]
    pub fn terminate(&mut self, terminator: Terminator) {
        self.builder().terminate(terminator);
        let insts = &mut self.function.blocks[self.block].insts;
        self.flow.buffer = std::mem::replace(insts, insts.to_vec());
        self.flow.buffer.clear();
        self.block = Block::NONE;
    }

    #[inline]
    pub fn jump(&mut self, target: Block) {
        self.terminate(Terminator::Jump(Edge::to(target)));
    }

    #[inline]
    pub fn branch(&mut self, condition: Operand, targets: [Block; 2]) -> Result<()> {
        self.check_type(condition.ty, TypeId::BOOL)?;
        self.terminate(Terminator::Branch(self.part(condition, 0), targets.map(Edge::to)));
        Ok(())
    }

    /// Marks the loop that the open block's terminator will close.
    pub fn hint_loop(&mut self, hint: UnrollHint) {
        self.flow.hinted_latches.push((self.block, hint));
    }

    /// Marks the loop that the open source block heads.
    pub fn hint_header(&mut self, hint: UnrollHint) {
        let header = self.source_block();
        self.function.blocks[header].hint = hint;
    }

    pub fn ret(&mut self, value: Operand) {
        let parts: Parts = self.parts(value).collect();
        let list = self.function.add_list(&parts);
        self.terminate(Terminator::Return(list));
    }

    /// Stops the launch. What follows in the source block is never reached.
    pub(super) fn trap(&mut self) {
        let rest = self.new_piece();
        self.terminate(Terminator::Trap);
        self.open(rest);
    }

    pub fn call(&mut self, callee: FuncId, arguments: impl Iterator<Item = Operand>, result: TypeId) -> Operand {
        let mut args = Parts::new();
        arguments.for_each(|argument| args.extend(self.parts(argument)));
        let results = self.types.part_types(result);
        let first = self.builder().call(callee, &args, &results);
        let parts: Parts = (0..results.len()).map(|n| first.result(n)).collect();
        self.assemble(result, &parts)
    }

    #[inline]
    pub fn source_block(&self) -> Block {
        self.flow.sources[self.block]
    }

    /// Makes another block within the open source block.
    fn new_piece(&mut self) -> Block {
        self.flow.sources.push(self.source_block());
        self.function.add_block(self.pos)
    }

    /// For a function in which no allocation is used once its loop has gone round.
    pub fn allow_allocations_in_loops(&mut self) {
        self.flow.allocating.clear();
    }

    /// One slot serves for an allocation that runs at most once. A cycle through a block must come back across it.
    fn check_allocations(&mut self) -> Result<()> {
        if self.flow.allocating.is_empty() {
            return Ok(());
        }
        let (function, cfg) = (&self.function, Cfg::new(&self.function));
        // For each rank, the earliest that an edge from there or later goes to.
        let mut earliest = vec![u32::MAX; cfg.order().len() + 1];
        for (rank, &block) in cfg.order().iter().enumerate().rev() {
            let targets = function.blocks[block].terminator.successors().map(|target| cfg.rank(target));
            earliest[rank] = targets.fold(earliest[rank + 1], u32::min);
        }
        let repeats = |&(block, _): &(Block, Pos)| {
            earliest.get(cfg.rank(block) as usize).is_some_and(|&back| back <= cfg.rank(block))
        };
        let first = self.flow.allocating.drain(..).find(repeats);
        first.map_or(Ok(()), |(_, pos)| Err(Error::unsupported(pos, "an `alloca` in a loop")))
    }

    /// A latch may also leave its loop, even for the header of an outer one: its own is the latest that it goes back to.
    fn place_hints(&mut self) {
        let mut cfg = None;
        for (latch, hint) in self.flow.hinted_latches.drain(..) {
            let header = match self.function.blocks[latch].terminator {
                Terminator::Jump(edge) => Some(edge.target),
                branch => {
                    let cfg = cfg.get_or_insert_with(|| Cfg::new(&self.function));
                    let earlier = branch.successors().filter(|&target| cfg.rank(target) <= cfg.rank(latch));
                    earlier.max_by_key(|&target| cfg.rank(target))
                }
            };
            if let Some(header) = header {
                self.function.blocks[header].hint = hint;
            }
        }
    }
}
