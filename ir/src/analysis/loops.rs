//! Natural loops and their nesting. A cycle with several entries is no loop here.

use super::{Cfg, Dominators};
use crate::Block;

/// An index into `Loops::all`.
pub type LoopId = usize;

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
    irreducible: bool,
    stack: Vec<Block>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Self::default();
        loops.compute(cfg, dominators);
        loops
    }

    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.loops.clear();
        self.innermost.clear();
        self.innermost.resize(cfg.block_count(), None);
        self.irreducible = false;
        for &header in cfg.order().iter().rev() {
            for &from in cfg.predecessors(header).iter().filter(|&&from| cfg.rank(from) >= cfg.rank(header)) {
                if dominators.dominates(header, from) {
                    self.stack.push(from);
                } else {
                    self.irreducible = true;
                }
            }
            if !self.stack.is_empty() {
                self.collect_body(cfg, header);
            }
        }
        for id in (0..self.loops.len()).rev() {
            self.loops[id].depth = self.loops[id].parent.map_or(1, |parent| self.loops[parent].depth + 1);
        }
    }

    /// Inner loops come before the loops around them.
    #[inline]
    pub fn all(&self) -> &[Loop] {
        &self.loops
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops around a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost(block), |&id| self.loops[id].parent)
    }

    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<LoopId> {
        self.innermost(block).filter(|&id| self.loops[id].header == block)
    }

    #[inline]
    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).find(|&around| around >= id) == Some(id)
    }

    /// Whether some cycle has more than one entry.
    pub fn is_irreducible(&self) -> bool {
        self.irreducible
    }

    /// Walks back from the latches on the stack.
    fn collect_body(&mut self, cfg: &Cfg, header: Block) {
        let id = self.loops.len();
        self.loops.push(Loop { header, parent: None, depth: 0 });
        self.innermost[header] = Some(id);
        while let Some(block) = self.stack.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    self.stack.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = Some(id);
                    self.stack.extend(cfg.predecessors(self.loops[inner].header));
                }
                Some(_) => {}
            }
        }
    }
}
