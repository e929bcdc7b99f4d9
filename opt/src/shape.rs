//! The control flow of a function: dominators, loops, and an order of blocks that keeps each loop together.

use wavesmith_ir::analysis::{Cfg, Dominators, LoopId, Loops};
use wavesmith_ir::{Block, Function, List, refill};

/// The places that a loop's blocks take in the order.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
    next_free: u32,
}

#[derive(Default)]
pub struct Shape {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    order: Vec<Block>,
    places: Vec<u32>,
    spans: Vec<Span>,
}

impl Shape {
    pub fn compute(&mut self, function: &Function) {
        self.cfg.compute(function);
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg, &self.dominators);
        self.measure_loops();
        refill(&mut self.order, self.cfg.order().len(), Block::NONE);
        refill(&mut self.places, function.blocks.len(), u32::MAX);
        let outside = self.loops.all().len();
        for &block in self.cfg.order() {
            if let Some(id) = self.loops.headed_by(block) {
                let len = self.spans[id].len;
                let parent = &mut self.spans[self.loops.all()[id].parent.unwrap_or(outside)];
                let start = parent.next_free;
                parent.next_free += len;
                self.spans[id] = Span { start, len, next_free: start };
            }
            let span = &mut self.spans[self.loops.innermost(block).unwrap_or(outside)];
            self.order[span.next_free as usize] = block;
            self.places[block] = span.next_free;
            span.next_free += 1;
        }
    }

    fn measure_loops(&mut self) {
        refill(&mut self.spans, self.loops.all().len() + 1, Span::default());
        for id in self.cfg.order().iter().filter_map(|&block| self.loops.innermost(block)) {
            self.spans[id].len += 1;
        }
        for (id, inner) in self.loops.all().iter().enumerate() {
            if let Some(parent) = inner.parent {
                self.spans[parent].len += self.spans[id].len;
            }
        }
    }

    /// The reachable blocks. Only an edge to a loop's header goes backward.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    #[inline]
    pub fn place(&self, block: Block) -> u32 {
        self.places[block]
    }

    pub fn loop_ids(&self) -> std::ops::Range<LoopId> {
        0..self.loops.all().len()
    }

    pub fn has_loops(&self) -> bool {
        !self.loops.all().is_empty()
    }

    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.loops.headed_by(block).is_some()
    }

    pub fn header(&self, id: LoopId) -> Block {
        self.loops.all()[id].header
    }

    /// The loop's blocks with those of its inner loops, header first.
    pub fn body(&self, id: LoopId) -> &[Block] {
        let Span { start, len, .. } = self.spans[id];
        &self.order[start as usize..(start + len) as usize]
    }

    /// The loop's blocks that are in no inner loop.
    pub fn own_blocks(&self, id: LoopId) -> impl Iterator<Item = Block> + '_ {
        let mut rest = self.body(id);
        std::iter::from_fn(move || {
            while let Some(inner) = self.loops.innermost(*rest.first()?).filter(|&inner| inner != id) {
                rest = &rest[self.spans[inner].len as usize..];
            }
            rest.split_off_first().copied()
        })
    }

    /// `Block::NONE` is in no loop.
    #[inline]
    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        let span = self.spans[id];
        self.places.get(block.index()).is_some_and(|place| place.wrapping_sub(span.start) < span.len)
    }

    /// The blocks with an edge to the header from outside the loop, and those with one from inside.
    pub fn entries_and_latches(&self, id: LoopId) -> (&[Block], &[Block]) {
        let sources = self.cfg.predecessors(self.header(id));
        sources.split_at(sources.partition_point(|&source| !self.contains(id, source)))
    }

    /// For loops as the copier leaves them.
    pub fn preheader(&self, id: LoopId) -> Block {
        self.cfg.predecessors(self.header(id))[0]
    }

    /// For loops as the copier leaves them.
    pub fn latch(&self, id: LoopId) -> Block {
        self.cfg.predecessors(self.header(id))[1]
    }

    /// The edges that leave a loop, each as its source and its target.
    pub fn exits<'a>(&'a self, function: &'a Function, id: LoopId) -> impl Iterator<Item = (Block, Block)> + 'a {
        let edges = |&block: &Block| function.blocks[block].terminator.successors().map(move |target| (block, target));
        self.body(id).iter().flat_map(edges).filter(move |&(_, target)| !self.contains(id, target))
    }
}

/// The arguments of the first edge from `source` to `target`.
pub fn edge_args(function: &Function, source: Block, target: Block) -> List {
    let edges = function.blocks[source].terminator.edges();
    edges.iter().find(|edge| edge.target == target).map_or(List::EMPTY, |edge| edge.args)
}
