//! Natural loops and their nesting. A cycle with several entries is no loop here.

use super::{Cfg, Dominators};
use crate::{Block, refill};

/// An index into `Loops::all`.
pub type LoopId = usize;

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// It and the loops within take the preorder numbers `first..first + size`.
    first: u32,
    size: u32,
    next_free: u32,
    /// While loops are found, one around it or else itself.
    link: LoopId,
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
        refill(&mut self.innermost, cfg.block_count(), None);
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
        self.number();
    }

    fn number(&mut self) {
        let mut outside = 0;
        for id in (0..self.loops.len()).rev() {
            let Loop { parent, size, .. } = self.loops[id];
            let depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
            let next_free = parent.map_or(&mut outside, |parent| &mut self.loops[parent].next_free);
            let first = std::mem::replace(next_free, *next_free + size);
            self.loops[id] = Loop { depth, first, next_free: first + 1, ..self.loops[id] };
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
        let Loop { first, size, .. } = self.loops[id];
        self.innermost(block).is_some_and(|inner| self.loops[inner].first.wrapping_sub(first) < size)
    }

    /// Whether some cycle has more than one entry.
    pub fn is_irreducible(&self) -> bool {
        self.irreducible
    }

    /// Of those found so far. It halves the way for the next search.
    fn outermost(&mut self, mut id: LoopId) -> LoopId {
        while self.loops[id].link != id {
            self.loops[id].link = self.loops[self.loops[id].link].link;
            id = self.loops[id].link;
        }
        id
    }

    /// Walks back from the latches on the stack.
    fn collect_body(&mut self, cfg: &Cfg, header: Block) {
        let id = self.loops.len();
        self.loops.push(Loop { header, parent: None, depth: 0, first: 0, size: 1, next_free: 0, link: id });
        self.innermost[header] = Some(id);
        while let Some(block) = self.stack.pop() {
            match self.innermost(block).map(|inner| self.outermost(inner)) {
                None => {
                    self.innermost[block] = Some(id);
                    self.stack.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    (self.loops[inner].parent, self.loops[inner].link) = (Some(id), id);
                    self.loops[id].size += self.loops[inner].size;
                    self.stack.extend(cfg.predecessors(self.loops[inner].header));
                }
                Some(_) => {}
            }
        }
    }
}
