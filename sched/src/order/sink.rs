//! Lower pressure, by putting instructions off until something needs them.

use std::cmp::Reverse;
use std::ops::Range;

use super::graph::{Graph, Kind};
use super::pressure::Pressure;

/// How much is put off. Each suits other code, so the caller measures what they give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Laziness {
    /// Loads and what leads to them or merely converts them. Arithmetic that combines loads keeps its order, which
    /// suits operands that are shared, as in a product of matrices.
    Operands,
    /// Whatever takes more registers than it frees.
    Growth,
    /// Like `Operands`, with all chains of arithmetic advancing in step. It suits chains that share their operands
    /// but were written one after another.
    InStep,
    /// Whatever has a result, which suits independent chains that were written interleaved.
    All,
}

#[derive(Clone, Copy, Debug, Default)]
struct State {
    is_placed: bool,
    is_expanded: bool,
    /// Whether it is a load or uses one, however indirectly.
    is_loaded: bool,
    /// The longest chain of nodes that were put off and lead to it.
    depth: u32,
    /// The longest chain of nodes that use it.
    height: u32,
}

#[derive(Debug, Default)]
pub struct Sinker {
    pub order: Vec<u32>,
    /// By node, from the block's first.
    states: Vec<State>,
    first: u32,
    stack: Vec<u32>,
    /// The nodes between two pinned ones, in the order of their turns.
    turns: Vec<u32>,
}

impl Sinker {
    /// Makes an order for a block's nodes. `cost` weighs the classes of register.
    pub fn run(&mut self, graph: &mut Graph, nodes: Range<u32>, laziness: Laziness, cost: impl Fn(Pressure) -> i32) {
        self.order.clear();
        self.states.clear();
        self.states.resize(nodes.len(), State::default());
        self.first = nodes.start;
        let mut turns = std::mem::take(&mut self.turns);
        let mut start = nodes.start;
        while start < nodes.end {
            let pinned = (start..nodes.end).find(|&node| graph.nodes[node as usize].kind == Kind::Pinned);
            let end = pinned.unwrap_or(nodes.end);
            turns.clear();
            turns.extend(start..end);
            if laziness == Laziness::InStep {
                self.measure_heights(graph, start..end);
                turns.sort_unstable_by_key(|&node| (Reverse(self.state(node).height), node));
            }
            for &node in &turns {
                if !self.can_wait(graph, node, laziness, &cost) {
                    self.place(graph, node);
                }
            }
            (start..end).chain(pinned).for_each(|node| self.place(graph, node));
            start = end + 1;
        }
        self.turns = turns;
        self.order.iter().for_each(|&node| graph.take_back(node));
    }

    #[inline]
    fn state(&self, node: u32) -> State {
        self.states[(node - self.first) as usize]
    }

    /// Constraints add no height, so that a row of stores doesn't stagger the chains that lead to them.
    fn measure_heights(&mut self, graph: &Graph, nodes: Range<u32>) {
        for node in nodes.rev() {
            let height = self.state(node).height;
            let sources = graph.sources(node).map(|source| (source, height + 1));
            for (other, least) in sources.chain(graph.constraints(node).map(|earlier| (earlier, height))) {
                let state = &mut self.states[(other - self.first) as usize];
                state.height = state.height.max(least);
            }
        }
    }

    fn can_wait(&mut self, graph: &Graph, node: u32, laziness: Laziness, cost: impl Fn(Pressure) -> i32) -> bool {
        let (kind, results) = (graph.nodes[node as usize].kind, graph.nodes[node as usize].results);
        let is_load = matches!(kind, Kind::Load(_));
        let (mut depth, mut loaded_source, mut combines_loads) = (0, None, false);
        for source in graph.sources(node) {
            let state = self.state(source);
            depth = depth.max(if state.is_placed { 0 } else { state.depth + 1 });
            if state.is_loaded {
                combines_loads |= *loaded_source.get_or_insert(source) != source;
            }
        }
        let is_loaded = is_load || loaded_source.is_some();
        self.states[(node - self.first) as usize] = State { depth, is_loaded, ..State::default() };
        let keeps_arithmetic = matches!(laziness, Laziness::Operands | Laziness::InStep);
        if results == Pressure::ZERO || keeps_arithmetic && combines_loads && !is_load {
            return false;
        }
        let freed = cost(graph.frees(node, |source| self.state(source).is_placed));
        laziness == Laziness::All || cost(results) > freed || depth > 0 && freed == 0
    }

    /// Places a node after all that it needs. The longest chain goes first, so that short ones don't wait for it.
    fn place(&mut self, graph: &mut Graph, root: u32) {
        let mut stack = std::mem::take(&mut self.stack);
        stack.push(root);
        while let Some(&node) = stack.last() {
            let state = &mut self.states[(node - self.first) as usize];
            if std::mem::replace(&mut state.is_expanded, true) {
                stack.pop();
                if !std::mem::replace(&mut state.is_placed, true) {
                    graph.place(node);
                    self.order.push(node);
                }
                continue;
            }
            let below = stack.len();
            stack.extend(
                graph.sources(node).chain(graph.constraints(node)).filter(|&other| !self.state(other).is_placed),
            );
            stack[below..].sort_unstable_by_key(|&other| (self.state(other).depth, Reverse(other)));
        }
        self.stack = stack;
    }
}
