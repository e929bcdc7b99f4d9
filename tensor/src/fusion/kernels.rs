//! Groups roots into kernels.
//!
//! A root joins a kernel if all that it needs of the kernel's other roots is the value that its own work-item holds:
//! that of its line, or of its element of a dot. So a softmax is one kernel, and a dot takes its bias along.

use rustc_hash::FxHashMap;

use super::roots::{MOST_INPUTS, MOST_WEIGHT, Root};
use super::{Axis, Spread, Tiling};
use crate::graph::{Graph, NodeId, Op, Scope};

/// Of all the copies of the code that follows a dot.
const MOST_TILED_WEIGHT: i64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Reductions along lines, values for each line, and arrays like the first reduction's operand, which has this axis.
    Lines(Spread, Axis),
    /// A dot, and values for each of its elements.
    Tiles(Tiling),
    Scatter,
    /// Not a kernel but a place in the plan.
    Loop(Scope),
}

pub struct Kernel {
    pub work: Work,
    pub scope: Scope,
    /// In the order of the graph.
    pub roots: Vec<NodeId>,
    weight: u32,
    buffers: usize,
}

/// Also tells of each node whether it must be stored.
pub fn group(graph: &Graph, roots: &[Option<Root>]) -> (Vec<Kernel>, Vec<bool>) {
    let mut grouping = Grouping { graph, kernels: Vec::new(), homes: vec![None; roots.len()] };
    let mut is_stored = vec![false; roots.len()];
    graph.results.iter().for_each(|&result| is_stored[result] = true);
    let mut latest: FxHashMap<(Spread, Scope), usize> = FxHashMap::default();
    for (id, root) in roots.iter().enumerate().filter_map(|(id, root)| Some((id, root.as_ref()?))) {
        let node = &graph[id];
        let lines = |axis| Work::Lines(Spread::of(axis), axis);
        let work = match &node.op {
            Op::Parameter(_) | Op::Table(_) | Op::State(_) | Op::Argument(_) => continue,
            Op::Reduce { axes, .. } => lines(Axis::of(&graph[node.operands[0]].shape.dims, axes.clone())),
            Op::Dot { .. } => Work::Tiles(Tiling::of(&node.shape.dims)),
            Op::Scatter { .. } => Work::Scatter,
            &Op::Loop(scope) => Work::Loop(scope),
            _ => lines(Axis::flat(node.shape.count())),
        };
        let last_needed = root.inputs.iter().filter_map(|&(input, _)| grouping.homes[input]).max();
        let home = match work {
            _ if matches!(node.op, Op::Result(_)) => last_needed,
            Work::Lines(spread, axis) => {
                let sibling = latest.get(&(spread, node.scope)).copied().filter(|&it| Some(it) > last_needed);
                last_needed.into_iter().chain(sibling).find(|&kernel| grouping.may_join(kernel, id, root, spread, axis))
            }
            _ => None,
        };
        let home = home.unwrap_or_else(|| {
            if let Work::Lines(spread, _) = work {
                latest.insert((spread, node.scope), grouping.kernels.len());
            }
            grouping.kernels.push(Kernel { work, scope: node.scope, roots: Vec::new(), weight: 0, buffers: 0 });
            grouping.kernels.len() - 1
        });
        let kernel = &mut grouping.kernels[home];
        kernel.roots.push(id);
        kernel.weight += root.weight;
        kernel.buffers += 1;
        for &(input, _) in root.inputs.iter().filter(|&&(input, _)| grouping.homes[input] != Some(home)) {
            is_stored[input] = true;
            kernel.buffers += 1;
        }
        grouping.homes[id] = Some(home);
    }
    (grouping.kernels, is_stored)
}

struct Grouping<'a> {
    graph: &'a Graph,
    kernels: Vec<Kernel>,
    /// The kernel of each root.
    homes: Vec<Option<usize>>,
}

impl Grouping<'_> {
    /// `spread` and `axis` are those that the root would have alone. It needs nothing of later kernels.
    fn may_join(&self, home: usize, id: NodeId, root: &Root, spread: Spread, axis: Axis) -> bool {
        let (kernel, count, reduces) = (&self.kernels[home], self.graph.count(id), axis.length > 1);
        let weight = kernel.weight + root.weight;
        let axis = match kernel.work {
            Work::Lines(theirs, _) if reduces => (spread == theirs).then_some(axis),
            Work::Lines(theirs, _) if count == theirs.lines => Some(axis),
            Work::Lines(theirs, wide) => {
                (count == wide.lines() * wide.length && theirs.can_write(wide)).then_some(wide)
            }
            Work::Tiles(Tiling([m, n])) if !reduces && count == self.graph.count(kernel.roots[0]) => {
                (m * n == 1 || i64::from(weight) * m * n <= MOST_TILED_WEIGHT).then_some(axis)
            }
            _ => None,
        };
        let is_held = |axis: Axis, &(input, [outer, inner]): &(NodeId, [i64; 2])| {
            self.graph.count(input) == axis.lines() && outer % axis.outer == 0 && inner % axis.inner == 0
        };
        let mut inside = root.inputs.iter().filter(|&&(input, _)| self.homes[input] == Some(home));
        kernel.scope == self.graph[id].scope
            && weight <= MOST_WEIGHT
            && kernel.buffers + root.inputs.len() <= MOST_INPUTS
            && axis.is_some_and(|axis| inside.all(|input| is_held(axis, input)))
    }
}
