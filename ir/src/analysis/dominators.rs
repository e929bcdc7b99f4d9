//! The dominator tree, in one pass unless a cycle has several entries.

use super::{Cfg, Tree};
use crate::{Block, refill};

/// A subtree takes the preorder numbers `first..first + size`.
#[derive(Clone, Copy, Debug)]
struct Node {
    first: u32,
    size: u32,
    next_free: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Dominators {
    tree: Tree,
    nodes: Vec<Node>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut dominators = Self::default();
        dominators.compute(cfg);
        dominators
    }

    pub fn compute(&mut self, cfg: &Cfg) {
        let Some((_, rest)) = cfg.order().split_first() else { return };
        // The edges that go back change nothing if each closes a natural loop.
        self.tree.reset(cfg.block_count());
        for &block in rest {
            let earlier = cfg.predecessors(block).iter().copied().take_while(|&from| cfg.rank(from) < cfg.rank(block));
            let parent = earlier.reduce(|first, second| self.tree.common(first, second));
            self.tree.attach(block, parent.unwrap_or(Block::ENTRY));
        }
        self.number(cfg, rest);
        let is_settled = |&block: &Block| {
            let mut back = cfg.predecessors(block).iter().rev().take_while(|&&from| cfg.rank(from) >= cfg.rank(block));
            back.all(|&from| self.dominates(block, from))
        };
        if !rest.iter().all(is_settled) {
            self.grow_by_semidominators(cfg);
            self.number(cfg, rest);
        }
    }

    /// The method for any graph, Georgiadis's semi-NCA. Blocks go by the order of their discovery.
    fn grow_by_semidominators(&mut self, cfg: &Cfg) {
        let (found, mut numbers) = (cfg.discoveries(), vec![0; cfg.block_count()]);
        (1..).zip(found).for_each(|(number, &(block, _))| numbers[block] = number);
        let mut links: Vec<usize> = std::iter::once(0).chain(found.iter().map(|&(_, from)| numbers[from])).collect();
        // The least semidominator from each block up to its link.
        let mut least: Vec<usize> = (0..links.len()).collect();
        let (mut semidominators, mut path) = (least.clone(), Vec::new());
        for &(block, _) in found.iter().rev() {
            let number = numbers[block];
            for source in cfg.predecessors(block).iter().map(|&source| numbers[source]) {
                let upward = std::iter::successors(Some(source), |&below| Some(links[below]));
                path.extend(upward.take_while(|&below| links[below] > number));
                for below in path.drain(..).rev() {
                    (least[below], links[below]) = (least[below].min(least[links[below]]), links[links[below]]);
                }
                least[number] = least[number].min(least[source]);
            }
            semidominators[number] = least[number];
        }
        for (&(block, from), &semidominator) in found.iter().zip(&semidominators[1..]) {
            self.tree.attach(block, self.tree.nearest(from, |above| numbers[above] <= semidominator));
        }
    }

    fn number(&mut self, cfg: &Cfg, rest: &[Block]) {
        refill(&mut self.nodes, cfg.block_count(), Node { first: u32::MAX, size: 0, next_free: 0 });
        for &block in cfg.order().iter().rev() {
            self.nodes[block].size += 1;
            if let Some(parent) = self.parent(block) {
                self.nodes[parent].size += self.nodes[block].size;
            }
        }
        self.nodes[Block::ENTRY] = Node { first: 0, next_free: 1, ..self.nodes[Block::ENTRY] };
        for &block in rest {
            let (parent, size) = (self.parent(block).unwrap_or(Block::ENTRY), self.nodes[block].size);
            let first = self.nodes[parent].next_free;
            self.nodes[parent].next_free += size;
            self.nodes[block] = Node { first, size, next_free: first + 1 };
        }
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.tree.parent(block)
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

    /// The nearest dominator of a block that passes a test. All further ones must pass it too.
    #[inline]
    pub fn nearest(&self, block: Block, passes: impl Fn(Block) -> bool) -> Block {
        self.tree.nearest(block, passes)
    }

    /// The nearest block that dominates both.
    pub fn common(&self, first: Block, second: Block) -> Block {
        self.nearest(first, |above| self.dominates(above, second))
    }
}
