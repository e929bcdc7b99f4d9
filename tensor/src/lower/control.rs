//! Conditionals and loops.

use super::{Lowering, Result, require, same_shape, wrong_count};
use crate::graph::{NodeId, Nodes, Op};
use crate::program::ComputationId;
use crate::{Comparison, Element, Function, Shape};

/// A loop is unrolled if constants show that it ends within this many rounds and this much work.
const MOST_UNROLLED_ROUNDS: usize = 8;
const MOST_UNROLLED_WORK: i64 = 8192;

impl Lowering<'_> {
    /// No operation can fault, so every branch is computed and the results are selected.
    pub(super) fn case(&mut self, operands: &[NodeId], branches: &[ComputationId]) -> Result<Nodes> {
        let Some((&chooser, mut arguments)) = operands.split_first() else { return Err(wrong_count(operands)) };
        let Shape { element, dims } = self.graph[chooser].shape.clone();
        let chooses = element == Element::S32 || (element == Element::Pred && branches.len() == 2);
        require(
            chooses && dims.is_empty() && !branches.is_empty(),
            "the first operand can't choose among the branches",
        )?;
        let graph = &mut self.graph;
        let chooser = if element == Element::Pred { graph.apply(Function::Not, &[chooser]) } else { chooser };
        // An index that is out of range chooses the last.
        let unsigned = graph.convert(chooser, Element::U32);
        let index = graph.apply_number(Function::Minimum, unsigned, branches.len() as i64 - 1);
        let (outer_guard, mut chosen) = (self.guard, Nodes::new());
        for (number, &branch) in branches.iter().enumerate() {
            let count = self.computation(branch)?.parameters.len();
            let (own, rest) = arguments.split_at_checked(count).ok_or_else(|| wrong_count(operands))?;
            let is_taken = self.graph.compare(Comparison::Equal, index, number as i64);
            self.guard = Some(self.guarded(is_taken));
            let results = self.call(branch, own)?;
            (self.guard, arguments) = (outer_guard, rest);
            if number == 0 {
                chosen = results;
                continue;
            }
            self.same_shapes(&results, &chosen, "branch's result")?;
            for (chosen, result) in chosen.iter_mut().zip(results) {
                *chosen = self.elementwise(Function::Select, &[is_taken, result, *chosen])?;
            }
        }
        Ok(chosen)
    }

    /// A loop in a branch that isn't taken might never end, so it doesn't start.
    fn guarded(&mut self, condition: NodeId) -> NodeId {
        self.guard.map_or(condition, |guard| self.graph.apply(Function::And, &[guard, condition]))
    }

    fn same_shapes(&self, found: &[NodeId], expected: &[NodeId], what: &str) -> Result<()> {
        require(found.len() == expected.len(), "the computation has the wrong number of results")?;
        found.iter().zip(expected).try_for_each(|(&a, &b)| same_shape(&self.graph[a].shape, &self.graph[b].shape, what))
    }

    fn goes_on(&mut self, condition: ComputationId, state: &[NodeId]) -> Result<NodeId> {
        let (results, flag) = (self.call(condition, state)?, self.graph.scalar(Element::Pred, 0));
        self.same_shapes(&results, &[flag], "condition").map(|()| results[0])
    }

    fn round(&mut self, body: ComputationId, state: &[NodeId]) -> Result<Nodes> {
        let next = self.call(body, state)?;
        self.same_shapes(&next, state, "body's result").map(|()| next)
    }

    pub(super) fn repeat(
        &mut self,
        initial: &[NodeId],
        condition: ComputationId,
        body: ComputationId,
    ) -> Result<Nodes> {
        let (mut state, work) = (Nodes::from_slice(initial), self.work);
        for round in 0.. {
            let goes_on = self.goes_on(condition, &state)?;
            match self.graph.splat_bits(goes_on) {
                Some(0) => return Ok(state),
                Some(_) if round < MOST_UNROLLED_ROUNDS && self.work - work < MOST_UNROLLED_WORK => {}
                _ => break,
            }
            state = self.round(body, &state)?;
        }
        self.rolled(initial, condition, body)
    }

    /// A loop that the plan runs.
    fn rolled(&mut self, initial: &[NodeId], condition: ComputationId, body: ComputationId) -> Result<Nodes> {
        let starts = self.goes_on(condition, initial)?;
        let flag = self.guarded(starts);
        let mut firsts: Nodes = smallvec::smallvec![self.graph.fresh(flag)];
        let buffers: Nodes = initial.iter().map(|&value| self.graph.fresh(value)).collect();
        let (outer, scope) = (self.graph.scope, self.graph.nodes.len());
        self.graph.scope = scope;
        let state: Nodes =
            buffers.iter().map(|&it| self.graph.add(Op::State(it), &[], self.graph[it].shape.clone())).collect();
        let next = self.round(body, &state)?;
        let goes_on = self.goes_on(condition, &next)?;
        let mut nexts: Nodes = smallvec::smallvec![self.graph.fresh(goes_on)];
        let (changing, fixed): (Vec<usize>, Vec<usize>) = (0..state.len()).partition(|&it| next[it] != state[it]);
        firsts.extend(changing.iter().map(|&index| buffers[index]));
        nexts.extend(changing.iter().map(|&index| self.graph.fresh(next[index])));
        self.graph.scope = outer;
        // What the body hands on unchanged is read from where it lies.
        for index in fixed.into_iter().filter(|&index| state[index] != initial[index]) {
            let node = &mut self.graph.nodes[state[index]];
            (node.op, node.operands) = (Op::Reshape, smallvec::smallvec![initial[index]]);
        }
        let node = self.graph.add_like(Op::Loop(scope), &[firsts.as_slice(), &nexts].concat());
        let mut results = Nodes::from_slice(initial);
        changing
            .iter()
            .zip(&self.graph.changed_in_place(node, firsts.len())[1..])
            .for_each(|(&at, &it)| results[at] = it);
        Ok(results)
    }
}
