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
    order: Vec<u32>,
    states: Vec<State>,
    /// The pressure after the nodes in `order`, and the highest so far.
    pressure: Pressure,
    peak: Pressure,
    stack: Vec<u32>,
    /// The nodes between two pinned ones, in the order of their turns.
    turns: Vec<u32>,
}

impl Sinker {
    /// Gives another order of a block's nodes, unless its peak turns out `hopeless`. `start` is the pressure before
    /// them, and `cost` weighs the classes of register.
    pub fn run(
        &mut self,
        graph: &mut Graph,
        laziness: Laziness,
        start: Pressure,
        cost: impl Fn(Pressure) -> i32,
        hopeless: impl Fn(Pressure) -> bool,
    ) -> Option<&[u32]> {
        let count = graph.nodes.len() as u32;
        self.order.clear();
        self.states.clear();
        self.states.resize(graph.nodes.len(), State::default());
        (self.pressure, self.peak) = (start, start);
        let mut turns = std::mem::take(&mut self.turns);
        let mut first = 0;
        while first < count && !hopeless(self.peak) {
            let pinned = (first..count).find(|&node| graph.nodes[node as usize].kind == Kind::Pinned);
            let end = pinned.unwrap_or(count);
            turns.clear();
            turns.extend(first..end);
            if laziness == Laziness::InStep {
                self.measure_heights(graph, first..end);
                turns.sort_by_key(|&node| Reverse(self.state(node).height));
            }
            let first_round = turns.iter().map(|&node| (node, true));
            for (node, may_wait) in first_round.chain((first..end).chain(pinned).map(|node| (node, false))) {
                if !(self.state(node).is_placed || may_wait && self.can_wait(graph, node, laziness, &cost)) {
                    self.place(graph, node);
                    if hopeless(self.peak) {
                        break;
                    }
                }
            }
            first = end + 1;
        }
        self.turns = turns;
        self.order.iter().for_each(|&node| graph.take_back(node));
        (!hopeless(self.peak)).then_some(&self.order)
    }

    #[inline]
    fn state(&self, node: u32) -> State {
        self.states[node as usize]
    }

    /// Constraints add no height, so that a row of stores doesn't stagger the chains that lead to them.
    fn measure_heights(&mut self, graph: &Graph, nodes: Range<u32>) {
        for node in nodes.rev() {
            let height = self.state(node).height;
            let sources = graph.sources(node).map(|source| (source, height + 1));
            for (other, least) in sources.chain(graph.constraints(node).map(|earlier| (earlier, height))) {
                let state = &mut self.states[other as usize];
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
        self.states[node as usize] = State { depth, is_loaded, ..State::default() };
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
            let state = &mut self.states[node as usize];
            if std::mem::replace(&mut state.is_expanded, true) {
                stack.pop();
                if !std::mem::replace(&mut state.is_placed, true) {
                    self.pressure += graph.place(node);
                    self.peak = self.peak.max(self.pressure);
                    self.order.push(node);
                }
                continue;
            }
            let below = stack.len();
            let mut need = |other: u32| stack.extend((!self.state(other).is_placed).then_some(other));
            graph.sources(node).for_each(&mut need);
            graph.constraints(node).for_each(need);
            stack[below..].sort_unstable_by_key(|&other| (self.state(other).depth, Reverse(other)));
        }
        self.stack = stack;
    }
}
