//! The dominator tree, by the iterative method of Cooper, Harvey and Kennedy.

use super::Cfg;
use crate::Block;

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    /// The subtree takes the preorder numbers `first..first + size`.
    first: u32,
    size: u32,
    next_free: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<Node>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut dominators = Self::default();
        dominators.compute(cfg);
        dominators
    }

    pub fn compute(&mut self, cfg: &Cfg) {
        self.nodes.clear();
        self.nodes.resize(cfg.block_count(), Node { parent: Block::NONE, first: u32::MAX, size: 0, next_free: 0 });
        let Some((&entry, rest)) = cfg.order().split_first() else { return };
        // The first round ignores the edges that go back, which change nothing if each closes a natural loop.
        // Another round would climb from every latch to its header, in time quadratic in the nesting.
        self.refine(cfg, entry, rest);
        self.number(cfg, entry, rest);
        let is_settled = |&block: &Block| {
            let mut back = cfg.predecessors(block).iter().rev().take_while(|&&from| cfg.rank(from) >= cfg.rank(block));
            back.all(|&from| self.dominates(block, from))
        };
        if !rest.iter().all(is_settled) {
            while self.refine(cfg, entry, rest) {}
            self.nodes.iter_mut().for_each(|node| node.size = 0);
            self.number(cfg, entry, rest);
        }
    }

    fn number(&mut self, cfg: &Cfg, entry: Block, rest: &[Block]) {
        for &block in cfg.order().iter().rev() {
            self.nodes[block].size += 1;
            if let Some(parent) = self.parent(block) {
                self.nodes[parent].size += self.nodes[block].size;
            }
        }
        self.nodes[entry] = Node { first: 0, next_free: 1, ..self.nodes[entry] };
        for &block in rest {
            let Node { parent, size, .. } = self.nodes[block];
            let first = self.nodes[parent].next_free;
            self.nodes[parent].next_free += size;
            self.nodes[block] = Node { parent, first, size, next_free: first + 1 };
        }
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        Some(self.nodes[block].parent).filter(|&parent| parent != Block::NONE)
    }

    /// A reachable block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = &self.nodes[above];
        self.nodes[below].first.wrapping_sub(above.first) < above.size
    }

    /// The block's place in a preorder walk of the tree, with siblings in reverse postorder.
    #[inline]
    pub fn preorder(&self, block: Block) -> u32 {
        self.nodes[block].first
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            let Some(parent) = self.parent(first) else { break };
            first = parent;
        }
        first
    }

    fn refine(&mut self, cfg: &Cfg, entry: Block, rest: &[Block]) -> bool {
        let mut changed = false;
        for &block in rest {
            // Latest first: the meeting point then only climbs, so a join of many edges takes linear time.
            let known = cfg.predecessors(block).iter().rev().copied();
            let known = known.filter(|&from| from == entry || self.nodes[from].parent != Block::NONE);
            let parent = known.reduce(|first, second| self.meet(cfg, first, second)).unwrap_or(entry);
            changed |= std::mem::replace(&mut self.nodes[block].parent, parent) != parent;
        }
        changed
    }

    fn meet(&self, cfg: &Cfg, mut first: Block, mut second: Block) -> Block {
        while first != second {
            if cfg.rank(first) > cfg.rank(second) {
                first = self.nodes[first].parent;
            } else {
                second = self.nodes[second].parent;
            }
        }
        first
    }
}
