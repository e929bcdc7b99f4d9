//! A tree of blocks that grows at its leaves, and is climbed in logarithmic time.

use crate::{Block, refill};

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    /// A further ancestor. The distances are 1, 1, 3, 1, 1, 3, 7 and so on, as in Myers's random-access stack.
    jump: Block,
    depth: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    nodes: Vec<Node>,
}

impl Tree {
    const ROOT: Node = Node { parent: Block::NONE, jump: Block::ENTRY, depth: 0 };

    /// Leaves this many blocks, all without a parent. The entry is the root.
    pub fn reset(&mut self, blocks: usize) {
        refill(&mut self.nodes, blocks, Self::ROOT);
    }

    /// `parent` must be in the tree already. `block` may be the one after the last.
    #[inline]
    pub fn attach(&mut self, block: Block, parent: Block) {
        let above = self.nodes[parent];
        let far = self.nodes[above.jump];
        let is_even = above.depth - far.depth == far.depth - self.depth(far.jump);
        let node = Node { parent, jump: if is_even { far.jump } else { parent }, depth: above.depth + 1 };
        match self.nodes.get_mut(block.index()) {
            Some(place) => *place = node,
            None => self.nodes.push(node),
        }
    }

    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        Some(self.nodes[block].parent).filter(|&parent| parent != Block::NONE)
    }

    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// The first block on the way up from `block` that passes a test. All further ones must pass it too.
    #[inline]
    pub fn nearest(&self, mut block: Block, passes: impl Fn(Block) -> bool) -> Block {
        while !passes(block)
            && let Some(parent) = self.parent(block)
        {
            let jump = self.nodes[block].jump;
            block = if passes(jump) { parent } else { jump };
        }
        block
    }

    #[inline]
    pub fn ancestor_at(&self, block: Block, depth: u32) -> Block {
        self.nearest(block, |above| self.depth(above) <= depth)
    }

    /// The nearest ancestor of both.
    pub fn common(&self, first: Block, second: Block) -> Block {
        let depth = self.depth(first).min(self.depth(second));
        let mut pair = [first, second].map(|block| self.ancestor_at(block, depth));
        while pair[0] != pair[1] {
            let [first, second] = pair.map(|block| self.nodes[block]);
            pair = if first.jump == second.jump { [first.parent, second.parent] } else { [first.jump, second.jump] };
        }
        pair[0]
    }
}
