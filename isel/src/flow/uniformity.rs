//! Which values and branches are the same in every active lane of a wave.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use wavesmith_ir::analysis::LoopId;
use wavesmith_ir::{Block, Function, Inst, Op, Pos, Query, Space, Terminator, Type, Value, refill};

use super::Layout;
use super::layout::END;

/// Divergence can creep round a loop by one parameter a pass. After this many, all such parameters give in.
const PATIENT_PASSES: u32 = 8;
/// Thousands of branches to one far join each walk the blocks before it. After this many steps, and this many more
/// for each block, every join and loop gives in.
const PATIENT_STEPS: [usize; 2] = [1 << 18, 32];

#[derive(Clone, Copy, Debug, Default)]
struct BlockFacts {
    branch_diverges: bool,
    /// Lanes may arrive by different edges, or at different times.
    is_join: bool,
}

/// An optimistic fixed point over data, divergent joins, and loops that lanes leave at different times.
#[derive(Debug, Default)]
pub(crate) struct Uniformity {
    divergent: Vec<bool>,
    /// The block that defines each value, or `NONE`.
    homes: Vec<Block>,
    blocks: Vec<BlockFacts>,
    divergent_loops: Vec<bool>,
    has_divergent_loop: bool,
    /// The places that paths from one divergent branch have come to, each with the block where its path began.
    frontier: BTreeMap<u32, Block>,
    /// What is left of `PATIENT_STEPS`, until all has given in.
    steps_left: Option<usize>,
    copies: Vec<Value>,
    changed: bool,
}

impl Uniformity {
    /// Also gives each value that is used beyond a divergent loop a `Copy`, which holds each lane's last value.
    pub fn compute(&mut self, function: &mut Function, layout: &Layout) {
        self.reset(function, layout);
        for pass in 0.. {
            self.changed = false;
            for &block in layout.order() {
                if pass == PATIENT_PASSES && layout.loops.headed_by(block).is_some() {
                    function.blocks[block].params.iter().for_each(|&param| self.mark(param));
                }
                self.visit(function, layout, block);
            }
            if !self.changed {
                break;
            }
        }
        if self.has_divergent_loop {
            self.copy_escaping_values(function, layout);
        }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.divergent[value]
    }

    /// The block that defines a value. For a `Copy` made here, that is where it stands.
    pub fn home(&self, value: Value) -> Block {
        self.homes[value]
    }

    pub fn branch_diverges(&self, block: Block) -> bool {
        self.blocks[block].branch_diverges
    }

    pub fn is_join(&self, block: Block) -> bool {
        self.blocks[block].is_join
    }

    /// Whether lanes may leave the loop at different times.
    pub fn loop_diverges(&self, id: LoopId) -> bool {
        self.divergent_loops[id]
    }

    /// Whether a `Copy` was made here, to outlive a loop.
    pub fn is_escape(&self, copy: Value) -> bool {
        self.has_divergent_loop && copy.index() >= self.copies.len()
    }

    fn reset(&mut self, function: &Function, layout: &Layout) {
        refill(&mut self.divergent, function.insts.len(), false);
        refill(&mut self.homes, function.insts.len(), Block::NONE);
        refill(&mut self.blocks, function.blocks.len(), BlockFacts::default());
        refill(&mut self.divergent_loops, layout.loops.all().len(), false);
        // Only a kernel's parameters are the same in all lanes.
        function.params().iter().for_each(|&param| self.divergent[param] = function.kernel.is_none());
        self.has_divergent_loop = false;
        self.steps_left = Some(PATIENT_STEPS[0] + PATIENT_STEPS[1] * layout.order().len());
        for &block in layout.order() {
            let data = &function.blocks[block];
            let results = data.insts.iter().flat_map(|&inst| function.results(inst));
            results.chain(data.params.iter().copied()).for_each(|value| self.homes[value] = block);
        }
    }

    fn mark(&mut self, value: Value) {
        self.changed |= !std::mem::replace(&mut self.divergent[value], true);
    }

    fn escapes(&self, layout: &Layout, value: Value, user: Block) -> bool {
        let home = self.homes[value];
        self.has_divergent_loop
            && home != user
            && home != Block::NONE
            && layout.loops_left(home, user).any(|id| self.divergent_loops[id])
    }

    fn varies(&self, layout: &Layout, value: Value, user: Block) -> bool {
        self.divergent[value] || self.escapes(layout, value, user)
    }

    /// Only what flows backward sets `changed`: all else is seen later in the same pass.
    fn visit(&mut self, function: &Function, layout: &Layout, block: Block) {
        let data = &function.blocks[block];
        if self.blocks[block].is_join {
            data.params.iter().for_each(|&param| self.divergent[param] = true);
        }
        for &value in &data.insts {
            if !self.divergent[value] && self.result_varies(function, layout, value, block) {
                function.results(value).for_each(|result| self.divergent[result] = true);
            }
        }
        for edge in data.terminator.edges() {
            let goes_back = layout.place(edge.target) <= layout.place(block);
            for (&param, &arg) in function.blocks[edge.target].params.iter().zip(function.list(edge.args)) {
                if !self.divergent[param] && self.varies(layout, arg, block) {
                    self.divergent[param] = true;
                    self.changed |= goes_back;
                }
            }
        }
        if let Terminator::Branch(condition, edges) = data.terminator
            && !self.blocks[block].branch_diverges
            && self.varies(layout, condition, block)
        {
            self.blocks[block].branch_diverges = true;
            self.spread_branch(function, layout, block, edges.map(|edge| edge.target));
        }
    }

    fn result_varies(&self, function: &Function, layout: &Layout, value: Value, block: Block) -> bool {
        let varies = |&arg: &Value| self.varies(layout, arg, block);
        let args = function.args(value);
        match function.op(value) {
            Op::Query(query) => matches!(query, Query::LocalId(_) | Query::LaneId),
            Op::Atomic(_) | Op::Call(_) => true,
            Op::Load(_) if function.ty(args[0]) == Type::Ptr(Space::Private) => true,
            Op::Ballot | Op::FirstLane | Op::Store(_) => false,
            Op::Shuffle => args.iter().all(varies),
            _ => args.iter().any(varies),
        }
    }

    /// Finds the joins of a divergent branch. If lanes can leave its loop before they meet again, the loop's
    /// exits are in turn a divergent branch of the loop around it.
    fn spread_branch(&mut self, function: &Function, layout: &Layout, block: Block, targets: [Block; 2]) {
        match self.steps_left {
            None => return,
            Some(0) => return self.give_in(function, layout),
            Some(_) => {}
        }
        let mut scope = layout.loops.innermost(block);
        let mut leaves = self.find_joins(function, layout, scope, targets.into_iter());
        while let Some(id) = scope.filter(|&id| leaves && !self.divergent_loops[id]) {
            (self.divergent_loops[id], self.has_divergent_loop, self.changed) = (true, true, true);
            layout.exits(function, id).for_each(|exit| self.blocks[exit].is_join = true);
            scope = layout.loops.all()[id].parent;
            leaves = self.find_joins(function, layout, scope, layout.exits(function, id));
        }
    }

    fn give_in(&mut self, function: &Function, layout: &Layout) {
        (self.steps_left, self.changed) = (None, true);
        self.divergent_loops.fill(true);
        self.has_divergent_loop = !self.divergent_loops.is_empty();
        for &block in layout.order() {
            for target in function.blocks[block].terminator.successors() {
                let has_several_ways = layout.cfg.predecessors(target).len() > 1;
                self.blocks[target].is_join |= layout.loops_left(block, target).next().is_some()
                    || (has_several_ways && layout.loops.headed_by(target).is_none());
            }
        }
    }

    /// Follows the paths from `starts` until one is left. Tells whether any left `scope` before then.
    fn find_joins(
        &mut self,
        function: &Function,
        layout: &Layout,
        scope: Option<LoopId>,
        starts: impl Iterator<Item = Block>,
    ) -> bool {
        self.frontier.clear();
        let mut leaves = false;
        for start in starts {
            leaves |= self.arrive(layout, scope, start, start);
        }
        while self.frontier.len() > 1 {
            let Some((place, origin)) = self.frontier.pop_first() else { break };
            self.steps_left = self.steps_left.map(|steps| steps.saturating_sub(1));
            for target in function.blocks[layout.block_at(place)].terminator.successors() {
                if layout.place(target) > place {
                    leaves |= self.arrive(layout, scope, target, origin);
                }
            }
        }
        leaves
    }

    /// Tells whether `block` is outside `scope`.
    fn arrive(&mut self, layout: &Layout, scope: Option<LoopId>, block: Block, origin: Block) -> bool {
        if scope.is_some_and(|id| !layout.loops.contains(id, block)) {
            return true;
        }
        match self.frontier.entry(layout.place(block)) {
            Entry::Vacant(entry) if *entry.key() != END => drop(entry.insert(origin)),
            Entry::Occupied(mut entry) if *entry.get() != origin => {
                entry.insert(block);
                self.blocks[block].is_join = true;
            }
            _ => {}
        }
        false
    }

    fn copy_escaping_values(&mut self, function: &mut Function, layout: &Layout) {
        refill(&mut self.copies, function.insts.len(), Value::NONE);
        let mut made = Vec::new();
        for &block in layout.order() {
            let mut replace = |value: Value| {
                if !self.escapes(layout, value, block) {
                    return value;
                }
                if self.copies[value] == Value::NONE {
                    self.copies[value] = Value::new(self.copies.len() + made.len());
                    made.push(value);
                }
                self.copies[value]
            };
            for index in 0..function.blocks[block].insts.len() {
                let inst = function.blocks[block].insts[index];
                function.args_mut(inst).iter_mut().for_each(|arg| *arg = replace(*arg));
            }
            function.map_terminator_args(block, replace);
        }
        for value in made {
            let copy = function.add_value(Inst::new(Op::Copy, function.ty(value), &[value]), Pos::default());
            function.blocks[self.homes[value]].insts.push(copy);
            self.homes.push(self.homes[value]);
            self.divergent.push(true);
        }
    }
}
