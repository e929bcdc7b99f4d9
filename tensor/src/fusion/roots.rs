//! Finds the roots: the nodes that are computed once, rather than by each of their users.
//!
//! A walk from the results notes each way in which a node's elements are asked for. A node that is asked for in
//! several ways, or again and again, is copied only if that is cheap. So code grows in proportion to the graph.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Dims;
use crate::graph::{Graph, NodeId, Op};

/// The most that a node, with all that it is computed from, may cost to be copied: without limit; when each
/// element is needed many times; and otherwise, over all further copies.
const TRIVIAL_COST: u32 = 3;
const REPEATED_COST: u32 = 8;
const COPIED_COST: u32 = 32;
/// A lone number would need a launch of its own, so every work-item may as well compute it.
const SCALAR_COST: u32 = 128;
const MOST_COPIES: usize = 4;
/// Of operations within operations that change the index, on which the emitter recurses.
const MOST_DEPTH: u32 = 48;
/// The nodes that one root may read, and the cost of its code. Beyond them it is cut.
pub const MOST_INPUTS: usize = 128;
pub const MOST_WEIGHT: u32 = 4096;

#[derive(Clone, Debug, Default)]
pub struct Root {
    /// The other roots that it reads, each with the `kept` of a way to it.
    pub inputs: Vec<(NodeId, [i64; 2])>,
    /// The cost of its code.
    pub weight: u32,
    /// The nodes that it reaches and that have not been fused into it.
    frontier: usize,
}

/// One way in which a node's elements are asked for.
#[derive(Clone, Copy)]
struct Demand {
    root: NodeId,
    /// Equal for demands that ask at equal indices.
    index: usize,
    /// Whether an element is asked for many times.
    repeats: bool,
    /// Take the root's array as `[a, _, b]`, where `a` and `b` divide these two, and the node's too. Then the index
    /// asked for has the first and last numbers of the root's.
    kept: [i64; 2],
    depth: u32,
}

/// By node. Parameters and tables are roots too, with nothing to compute.
pub fn find(graph: &Graph) -> Vec<Option<Root>> {
    let count = graph.nodes.len();
    let mut walk =
        Walk { graph, roots: vec![None; count], demands: vec![SmallVec::new(); count], indices: FxHashMap::default() };
    let (costs, mut is_result) = (costs(graph), vec![false; count]);
    graph.results.iter().filter(|&&node| graph.count(node) > 0).for_each(|&node| is_result[node] = true);
    for node in (0..count).rev() {
        let mut demands = std::mem::take(&mut walk.demands[node]);
        if demands.is_empty() && !is_result[node] {
            continue;
        }
        demands.sort_by_key(|demand| (demand.root, demand.index));
        let arrivals: SmallVec<[NodeId; 4]> = demands.iter().map(|demand| demand.root).collect();
        demands.dedup_by_key(|demand| (demand.root, demand.index));
        let is_fused = !is_result[node] && walk.may_fuse(node, costs[node], &demands);
        for same in arrivals.chunk_by(|a, b| a == b) {
            walk.root(same[0]).frontier -= same.len() - usize::from(!is_fused);
        }
        if !is_fused {
            demands.iter().for_each(|demand| walk.root(demand.root).inputs.push((node, demand.kept)));
            demands = smallvec::smallvec![Demand { root: node, index: 0, repeats: false, kept: [0; 2], depth: 0 }];
        }
        demands.iter().for_each(|&demand| walk.pass_on(node, demand));
    }
    walk.roots
}

struct Walk<'a> {
    graph: &'a Graph,
    roots: Vec<Option<Root>>,
    demands: Vec<SmallVec<[Demand; 1]>>,
    /// Numbers the indices that come of an index, an operation, one of its operands, and the two shapes.
    indices: FxHashMap<(usize, &'a Op, usize, [&'a Dims; 2]), usize>,
}

impl Walk<'_> {
    fn root(&mut self, node: NodeId) -> &mut Root {
        self.roots[node].get_or_insert_default()
    }

    fn may_fuse(&mut self, node: NodeId, cost: u32, demands: &[Demand]) -> bool {
        let (graph, copies) = (self.graph, demands.len());
        let is_crowded = |root: &Root| root.frontier > MOST_INPUTS || root.weight > MOST_WEIGHT;
        match graph[node].op {
            Op::Splat(_) | Op::Iota(_) => true,
            ref op if own_cost(op).is_none() => false,
            _ if demands.iter().any(|demand| demand.depth >= MOST_DEPTH) => false,
            Op::View(_) | Op::Reshape => true,
            _ if cost <= TRIVIAL_COST && graph[node].operands.len() == 1 => true,
            _ if demands.iter().any(|demand| is_crowded(self.root(demand.root))) => false,
            _ if copies > MOST_COPIES => cost <= TRIVIAL_COST,
            Op::Pad(_) => true,
            _ if graph.count(node) == 1 && cost <= SCALAR_COST => true,
            _ if demands.iter().any(|demand| demand.repeats) => cost <= REPEATED_COST,
            _ => cost.saturating_mul(copies as u32 - 1) <= COPIED_COST,
        }
    }

    fn pass_on(&mut self, id: NodeId, demand: Demand) {
        let (graph, node) = (self.graph, &self.graph[id]);
        let root = self.root(demand.root);
        root.weight += own_cost(&node.op).unwrap_or(1);
        root.frontier += node.operands.len();
        for (place, &operand) in node.operands.iter().enumerate() {
            let (dims, count) = ([&node.shape.dims, &graph[operand].shape.dims], graph.count(operand));
            let kept = match (&node.op, place) {
                (Op::Map(_) | Op::Fresh(_) | Op::Result(_), _) | (Op::Gather(..), 1..) | (Op::Update, 0) => None,
                (Op::Reduce { .. }, _) if !dims[1].is_empty() => None,
                (Op::Reshape, _) => Some([count; 2]),
                (Op::View(view) | Op::Gather(view, _), _) => Some(view.kept_ends(dims[0], dims[1])),
                _ => Some([1; 2]),
            };
            let passed = kept.map_or(demand, |kept| {
                // A piece is computed in a branch of its own, and a gather's index depends on more than is seen here.
                let is_apart = matches!(node.op, Op::Concatenate(_) | Op::Gather(..) | Op::Update);
                let key = (demand.index, &node.op, if is_apart { id << 8 | place } else { place }, dims);
                let next = self.indices.len() + 1;
                let repeats = match node.op {
                    Op::Dot { .. } => true,
                    Op::Concatenate(_) | Op::Reduce { .. } | Op::Scatter { .. } => false,
                    _ => node.shape.count() / 2 >= count,
                };
                Demand {
                    root: demand.root,
                    index: *self.indices.entry(key).or_insert(next),
                    repeats: demand.repeats || repeats,
                    kept: [0, 1].map(|end| common_divisor(demand.kept[end], kept[end])),
                    depth: demand.depth + 1,
                }
            });
            self.demands[operand].push(passed);
        }
    }
}

/// `None` for the nodes that are always roots.
fn own_cost(op: &Op) -> Option<u32> {
    match op {
        Op::Splat(_) | Op::View(_) | Op::Reshape => Some(0),
        Op::Iota(_) => Some(1),
        Op::Map(function) => Some(function.cost()),
        Op::Gather(..) | Op::Pad(_) | Op::Concatenate(_) | Op::Update => Some(2),
        _ => None,
    }
}

/// Of each node together with all that might be fused into it, where a load costs one.
fn costs(graph: &Graph) -> Vec<u32> {
    let mut costs: Vec<u32> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        let with_operands = |own: u32| node.operands.iter().fold(own, |sum, &it| sum.saturating_add(costs[it]));
        costs.push(own_cost(&node.op).map_or(1, with_operands));
    }
    costs
}

fn common_divisor(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
