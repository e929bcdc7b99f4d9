//! The dominator tree of the function being built, and the folder's place in it.

use wavesmith_ir::analysis::Tree;
use wavesmith_ir::{Block, refill};

/// A move follows the tree for no more steps than this, so that going to and fro in a deep one stays cheap.
const REACH: usize = 64;

#[derive(Default)]
pub struct Place {
    pub tree: Tree,
    /// The dominators of the current block from the depth `start` on, down to itself.
    path: Vec<Block>,
    start: u32,
}

impl Place {
    /// Leaves only the entry block.
    pub fn reset(&mut self) {
        self.tree.reset(1);
        refill(&mut self.path, 1, Block::ENTRY);
        self.start = 0;
    }

    pub fn move_to(&mut self, block: Block) {
        let depth = self.tree.depth(block);
        let upward = std::iter::successors(Some(block), |&below| self.tree.parent(below));
        if !upward.clone().take(REACH).any(|above| self.on_path(self.tree.depth(above)) == Some(above)) {
            self.path.clear();
            self.start = depth.saturating_sub(REACH as u32);
        }
        self.path.resize((depth - self.start) as usize + 1, Block::NONE);
        for (step, above) in self.path.iter_mut().rev().zip(upward) {
            if std::mem::replace(step, above) == above {
                break;
            }
        }
    }

    /// Whether `block` dominates the current one. `Block::NONE` does not.
    #[inline]
    pub fn is_below(&self, block: Block) -> bool {
        block != Block::NONE && {
            let depth = self.tree.depth(block);
            self.on_path(depth).map_or_else(|| depth < self.start && self.is_far_below(block), |above| above == block)
        }
    }

    #[cold]
    fn is_far_below(&self, block: Block) -> bool {
        block == Block::ENTRY || self.tree.ancestor_at(self.path[0], self.tree.depth(block)) == block
    }

    #[inline]
    fn on_path(&self, depth: u32) -> Option<Block> {
        self.path.get(depth.wrapping_sub(self.start) as usize).copied()
    }
}
