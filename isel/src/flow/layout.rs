//! The order of the blocks in the code.

use wavesmith_ir::analysis::{Cfg, Dominators, LoopId, Loops};
use wavesmith_ir::{Block, Function, List, Terminator, refill};

/// The place of every block that does nothing but return: one `s_endpgm` after all others stands for them.
pub(crate) const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Node {
    /// The immediate dominator or, if that is in a loop which the block is outside of, that loop's preheader.
    anchor: Block,
    place: u32,
    /// The number of blocks anchored here, directly or not, with this one.
    size: u32,
    /// The furthest place that an edge from those blocks goes to.
    reach: u32,
    gathers_all: bool,
}

/// A preorder walk of the anchor tree. Every edge but a loop's goes forward, and a loop's blocks are adjacent,
/// with the preheader just before and the latch last.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    order: Vec<Block>,
    nodes: Vec<Node>,
    scratch: Vec<u32>,
}

impl Layout {
    pub fn compute(&mut self, function: &Function) {
        self.cfg.compute(function);
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg, &self.dominators);
        self.nodes.clear();
        let unplaced = Node { anchor: Block::NONE, place: END, size: 0, reach: 0, gathers_all: false };
        self.nodes.resize(function.blocks.len(), unplaced);
        self.measure_subtrees(function);
        self.assign_places();
        self.find_gathering_blocks(function);
    }

    pub fn order(&self) -> &[Block] {
        &self.order
    }

    pub fn place(&self, block: Block) -> u32 {
        self.nodes[block].place
    }

    pub fn block_at(&self, place: u32) -> Block {
        self.order[place as usize]
    }

    /// The block dominates those from its own place up to this one. For a header, those are the loop.
    pub fn scope_end(&self, block: Block) -> u32 {
        self.nodes[block].place + self.nodes[block].size
    }

    /// The wave runs the anchor once before each visit to the block.
    pub fn anchor(&self, block: Block) -> Block {
        self.nodes[block].anchor
    }

    /// Whether every lane that runs the block's anchor comes to the block.
    pub fn gathers_all(&self, block: Block) -> bool {
        self.nodes[block].gathers_all
    }

    pub fn preheader(&self, id: LoopId) -> Block {
        self.cfg.predecessors(self.loops.all()[id].header)[0]
    }

    /// The loops around `from` that `to` is outside of, from the inside out.
    pub fn loops_left(&self, from: Block, to: Block) -> impl Iterator<Item = LoopId> + '_ {
        self.loops.around(from).take_while(move |&id| !self.loops.contains(id, to))
    }

    /// The targets of the edges that leave a loop, with repeats.
    pub fn exits<'a>(&'a self, function: &'a Function, id: LoopId) -> impl Iterator<Item = Block> + 'a {
        let header = self.loops.all()[id].header;
        let body = self.place(header)..self.scope_end(header);
        let blocks = self.order[body.start as usize..body.end as usize].iter();
        blocks
            .flat_map(|&block| function.blocks[block].terminator.successors())
            .filter(move |&target| !body.contains(&self.place(target)))
    }

    fn measure_subtrees(&mut self, function: &Function) {
        for &block in self.cfg.order().iter().rev() {
            let Some(parent) = self.dominators.parent(block) else {
                self.nodes[block].size += 1;
                continue;
            };
            let data = &function.blocks[block];
            let ends = matches!(data.terminator, Terminator::Return(List { len: 0, .. }) | Terminator::Unreachable);
            if data.insts.is_empty() && ends {
                continue;
            }
            let anchor = self.loops_left(parent, block).last().map_or(parent, |id| self.preheader(id));
            self.nodes[block].anchor = anchor;
            self.nodes[block].size += 1;
            self.nodes[anchor].size += self.nodes[block].size;
        }
    }

    fn assign_places(&mut self) {
        let next_free = &mut self.scratch;
        refill(next_free, self.nodes.len(), 1);
        refill(&mut self.order, self.nodes[Block::ENTRY].size as usize, Block::ENTRY);
        self.nodes[Block::ENTRY].place = 0;
        for &block in self.cfg.order() {
            let Node { anchor, size, .. } = self.nodes[block];
            if anchor != Block::NONE {
                let place = next_free[anchor];
                next_free[anchor] += size;
                next_free[block] = place + 1;
                self.nodes[block].place = place;
                self.order[place as usize] = block;
            }
        }
    }

    /// A block gathers all lanes if no edge between its anchor and itself goes past it.
    fn find_gathering_blocks(&mut self, function: &Function) {
        let reach_so_far = &mut self.scratch;
        for &block in &self.order {
            let terminator = &function.blocks[block].terminator;
            let reach = terminator.successors().map(|target| self.nodes[target].place).max().unwrap_or(END);
            (self.nodes[block].reach, reach_so_far[block]) = (reach, reach);
        }
        for &block in self.order[1..].iter().rev() {
            let Node { anchor, reach, .. } = self.nodes[block];
            self.nodes[anchor].reach = self.nodes[anchor].reach.max(reach);
        }
        for &block in &self.order[1..] {
            let Node { anchor, reach, place, .. } = self.nodes[block];
            self.nodes[block].gathers_all = reach_so_far[anchor] <= place;
            reach_so_far[anchor] = reach_so_far[anchor].max(reach);
        }
    }
}
