//! Removes empty blocks, and turns short branches into selections.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Builder, Edge, Emit, Function, List, Op, Terminator, Value};

use crate::cost;
use crate::fold::identity;
use crate::shape::Shape;
use crate::usage::Usage;

/// The most work that may be done on a path that doesn't need it. A divergent branch takes about four instructions.
const SPECULATION_LIMIT: u32 = 6;
/// The most instructions of a block that is merged here to expose a further branch. The copier merges the rest.
const MERGE_LIMIT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Unchanged,
    /// Edges skip empty blocks.
    Shortened,
    /// There are new selections or blocks to merge, so the function should be copied.
    Converted,
}

#[derive(Default)]
pub struct Branches {
    /// The number of edges into each block.
    entries: Vec<u32>,
    /// For each block, whether its parameters have no use but to be passed on by its jump.
    only_passes: Vec<bool>,
}

struct Pass<'a> {
    function: &'a mut Function,
    shape: &'a Shape,
    usage: &'a Usage,
    entries: &'a mut Vec<u32>,
    only_passes: &'a Vec<bool>,
    outcome: Outcome,
}

impl Branches {
    /// The loops stay as they are, but `shape` and `usage` do not follow the other changes.
    pub fn run(&mut self, function: &mut Function, shape: &Shape, usage: &Usage) -> Outcome {
        self.entries.clear();
        self.entries.extend(function.block_ids().map(|block| shape.cfg.predecessors(block).len() as u32));
        self.only_passes.clear();
        self.only_passes.extend(function.block_ids().map(|block| {
            let is_param = |&arg: &Value| function.op(arg) == Op::Param && usage.home(arg) == block;
            let uses: u32 = function.blocks[block].params.iter().map(|&param| usage.count(param)).sum();
            let jumps = matches!(function.blocks[block].terminator, Terminator::Jump(_));
            uses == 0 || jumps && function.terminator_args(block).filter(is_param).count() == uses as usize
        }));
        let Self { entries, only_passes } = self;
        let mut pass = Pass { function, shape, usage, entries, only_passes, outcome: Outcome::Unchanged };
        for &block in shape.order().iter().rev() {
            while pass.entries[block] > 0 || block == Block::ENTRY {
                let skipped = pass.skip_empty_target(block, 0) | pass.skip_empty_target(block, 1);
                if !(pass.convert(block) || skipped) {
                    break;
                }
            }
        }
        pass.outcome
    }
}

impl Pass<'_> {
    fn terminator(&self, block: Block) -> Terminator {
        self.function.blocks[block].terminator
    }

    /// Sends an edge past a block that only jumps on.
    fn skip_empty_target(&mut self, block: Block, side: usize) -> bool {
        let mut terminator = self.terminator(block);
        let Some(&edge) = terminator.edges().get(side) else { return false };
        let empty = &self.function.blocks[edge.target];
        let Terminator::Jump(onward) = empty.terminator else { return false };
        if !empty.insts.is_empty()
            || self.shape.is_header(edge.target)
            || !self.may_enter(block, edge.target, onward.target)
        {
            return false;
        }
        let passed = self.function.list(onward.args);
        if !self.only_passes[edge.target] {
            return false;
        }
        let given = self.function.list(edge.args);
        let substitute = |&arg: &Value| {
            let is_own = self.function.op(arg) == Op::Param && self.usage.home(arg) == edge.target;
            if is_own { given[self.usage.param_place(arg)] } else { arg }
        };
        let args: SmallVec<[Value; 8]> = passed.iter().map(substitute).collect();
        terminator.edges_mut()[side] = Edge { target: onward.target, args: self.function.add_list(&args) };
        self.function.blocks[block].terminator = terminator;
        self.outcome = self.outcome.max(Outcome::Shortened);
        self.entries[edge.target] -= 1;
        self.entries[onward.target] += u32::from(self.entries[edge.target] > 0);
        true
    }

    /// Whether `block` may take the place of `empty` as a source of `target`: a loop keeps its preheader and one latch.
    fn may_enter(&self, block: Block, empty: Block, target: Block) -> bool {
        let Some(id) = self.shape.loops.headed_by(target) else { return true };
        let is_latch = self.shape.contains(id, empty);
        is_latch && self.entries[empty] == 1 && self.shape.loops.innermost(block) == Some(id)
    }

    fn convert(&mut self, block: Block) -> bool {
        let changed = match self.terminator(block) {
            Terminator::Jump(edge) => self.merge(block, edge),
            Terminator::Branch(condition, edges) => {
                self.flatten(block, condition, edges)
                    || (0..2).any(|side| self.join_conditions(block, condition, edges, side))
            }
            _ => false,
        };
        if changed {
            self.outcome = Outcome::Converted;
        }
        changed
    }

    /// The cost of running an edge's target on both sides of the branch, if that is possible.
    fn speculation_cost(&self, block: Block, edge: Edge) -> Option<u32> {
        let data = &self.function.blocks[edge.target];
        let is_in_same_loop = self.shape.loops.innermost(edge.target) == self.shape.loops.innermost(block);
        if self.entries[edge.target] != 1
            || !is_in_same_loop
            || self.shape.is_header(edge.target)
            || data.insts.len() > MERGE_LIMIT
        {
            return None;
        }
        let insts = data.insts.iter().map(|&value| &self.function.insts[value]);
        insts.map(|inst| inst.op.is_pure().then(|| cost::of(self.function, inst))).sum()
    }

    /// Moves the parameters and instructions of an edge's target to the end of `block`.
    fn absorb(&mut self, block: Block, edge: Edge) {
        let function = &mut *self.function;
        for (param, place) in
            std::mem::take(&mut function.blocks[edge.target].params).into_iter().zip(edge.args.range())
        {
            function.insts[param] = identity(function, function.pool[place]);
            function.blocks[block].insts.push(param);
        }
        if let Ok([into, from]) = function.blocks.get_disjoint_mut([block.index(), edge.target.index()]) {
            into.insts.append(&mut from.insts);
        }
        self.entries[edge.target] = 0;
    }

    fn merge(&mut self, block: Block, edge: Edge) -> bool {
        let target = &self.function.blocks[edge.target];
        if self.entries[edge.target] != 1 || self.shape.is_header(edge.target) || target.insts.len() > MERGE_LIMIT {
            if self.entries[edge.target] == 1 {
                self.outcome = Outcome::Converted;
            }
            return false;
        }
        let (terminator, end_pos) = (target.terminator, target.end_pos);
        self.absorb(block, edge);
        let data = &mut self.function.blocks[block];
        (data.terminator, data.end_pos) = (terminator, end_pos);
        true
    }

    /// Turns a diamond, a triangle or two edges to one block into a jump.
    fn flatten(&mut self, block: Block, condition: Value, edges: [Edge; 2]) -> bool {
        let through = edges.map(|edge| match self.terminator(edge.target) {
            Terminator::Jump(onward) => self.speculation_cost(block, edge).map(|cost| (onward, cost)),
            _ => None,
        });
        let routes = |side: usize| std::iter::once((edges[side], 0)).chain(through[side]);
        let mut pairs = routes(0).flat_map(|first| routes(1).map(move |second| [first, second]));
        let Some([first, second]) = pairs.find(|[first, second]| first.0.target == second.0.target) else {
            return false;
        };
        if first.1 + second.1 > SPECULATION_LIMIT {
            return false;
        }
        let target = first.0.target;
        edges.into_iter().filter(|edge| edge.target != target).for_each(|edge| self.absorb(block, edge));
        let args = self.select_args(block, condition, first.0.args, second.0.args);
        self.function.blocks[block].terminator = Terminator::Jump(Edge { target, args });
        self.entries[target] -= 1;
        true
    }

    /// Merges a branch with the one on its `side`, if their other edges have one target: `a && b`, or `a || b`.
    fn join_conditions(&mut self, block: Block, condition: Value, edges: [Edge; 2], side: usize) -> bool {
        let (inner, common) = (edges[side], edges[1 - side]);
        let Terminator::Branch(inner_condition, mut onward) = self.terminator(inner.target) else { return false };
        let Some(common_side) = onward.iter().position(|edge| edge.target == common.target) else { return false };
        let args = self.function.list(common.args).iter().zip(self.function.list(onward[common_side].args));
        let selections = args.filter(|(first, second)| first != second).count() as u32;
        if self.speculation_cost(block, inner).is_none_or(|cost| cost + selections > SPECULATION_LIMIT) {
            return false;
        }
        self.absorb(block, inner);
        let mut lists = [common.args; 2];
        lists[side] = onward[common_side].args;
        onward[common_side].args = self.select_args(block, condition, lists[0], lists[1]);
        let mut builder = self.builder(block);
        let outer = builder.apply_int(Op::Xor, condition, i64::from(side == common_side));
        let joined = builder.apply(if common_side == 1 { Op::And } else { Op::Or }, &[outer, inner_condition]);
        builder.terminate(Terminator::Branch(joined, onward));
        self.entries[common.target] -= 1;
        true
    }

    fn builder(&mut self, block: Block) -> Builder<'_> {
        Builder { pos: self.function.blocks[block].end_pos, function: self.function, block }
    }

    fn select_args(&mut self, block: Block, condition: Value, if_true: List, if_false: List) -> List {
        let mut builder = self.builder(block);
        for (first, second) in if_true.range().zip(if_false.range()) {
            let pair = (builder.function.pool[first], builder.function.pool[second]);
            if pair.0 != pair.1 {
                builder.function.pool[first] = builder.select(condition, pair.0, pair.1);
            }
        }
        if_true
    }
}
