//! The order and the predecessors of the reachable blocks.

use crate::{Block, Function, refill};

const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub struct Cfg {
    order: Vec<Block>,
    rank: Vec<u32>,
    discoveries: Vec<(Block, Block)>,
    predecessor_starts: Vec<u32>,
    predecessors: Vec<Block>,
    stack: Vec<(Block, u32)>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let mut cfg = Self::default();
        cfg.compute(function);
        cfg
    }

    pub fn compute(&mut self, function: &Function) {
        self.compute_order(function);
        self.compute_predecessors(function);
    }

    /// Reverse postorder. Where there is a choice, a branch's first target comes first.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The blocks but the entry in the preorder of the search, each with the block that it was found from.
    pub(super) fn discoveries(&self) -> &[(Block, Block)] {
        &self.discoveries
    }

    /// The block's place in `order`.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    /// The source of each edge from a reachable block, in `order`.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let starts = &self.predecessor_starts;
        &self.predecessors[starts[block.index()] as usize..starts[block.index() + 1] as usize]
    }

    /// The number of blocks in the function, reachable or not.
    pub fn block_count(&self) -> usize {
        self.rank.len()
    }

    fn compute_order(&mut self, function: &Function) {
        self.order.clear();
        self.discoveries.clear();
        refill(&mut self.rank, function.blocks.len(), UNREACHED);
        if function.blocks.is_empty() {
            return;
        }
        self.rank[Block::ENTRY] = 0;
        self.stack.push((Block::ENTRY, 0));
        while let Some((block, visited)) = self.stack.last_mut() {
            let Some(edge) = function.blocks[*block].terminator.edges().iter().nth_back(*visited as usize) else {
                self.order.push(*block);
                self.stack.pop();
                continue;
            };
            *visited += 1;
            if self.rank[edge.target] == UNREACHED {
                self.rank[edge.target] = 0;
                self.discoveries.push((edge.target, *block));
                self.stack.push((edge.target, 0));
            }
        }
        self.order.reverse();
        for (rank, &block) in (0..).zip(&self.order) {
            self.rank[block] = rank;
        }
    }

    fn compute_predecessors(&mut self, function: &Function) {
        let starts = &mut self.predecessor_starts;
        refill(starts, function.blocks.len() + 1, 0);
        for &block in &self.order {
            function.blocks[block].terminator.successors().for_each(|target| starts[target] += 1);
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }
        refill(&mut self.predecessors, total as usize, Block::NONE);
        for &block in self.order.iter().rev() {
            for target in function.blocks[block].terminator.successors() {
                starts[target] -= 1;
                self.predecessors[starts[target] as usize] = block;
            }
        }
    }
}
