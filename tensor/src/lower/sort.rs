//! Sorting, which is always stable.

use std::rc::Rc;

use super::comparator::is_order;
use super::reduction::{Fold, reduce};
use super::{Lowering, Result, check_work, distinct_axes, require, wrong_count};
use crate::graph::{Combiner, Graph, NodeId, Nodes, Stride, Term, View};
use crate::program::ComputationId;
use crate::shape::product;
use crate::{Comparison, Element, Function, Shape};

/// Up to this length each element is compared with every other, in few kernels. Longer rows take a network.
const LONGEST_RANKED: i64 = 2048;

impl Lowering<'_> {
    pub(super) fn sort(&mut self, arrays: &[NodeId], axis: i32, comparator: ComputationId) -> Result<Nodes> {
        let pairs: Vec<Element> = self.elements(arrays)?.into_iter().flat_map(|element| [element; 2]).collect();
        let rank = self.graph.dims(arrays[0]).len();
        let axis = (i64::from(axis) + if axis < 0 { rank as i64 } else { 0 }) as usize;
        distinct_axes(&[axis], rank)?;
        let comparator = self.combiner(comparator, &pairs, &[Element::Pred])?;
        let order = self.sorted_order(arrays, axis, &comparator)?;
        Ok(arrays.iter().map(|&array| take(&mut self.graph, array, axis, order)).collect())
    }

    pub(super) fn top_k(&mut self, operands: &[NodeId], largest: bool, result: &Shape) -> Result<Nodes> {
        let &[array] = operands else { return Err(wrong_count(operands)) };
        let (dims, k) = (self.graph.dims(array), result.dims.last().copied().unwrap_or(0));
        require(dims.last().is_some_and(|&length| k <= length), "the operand has fewer than `k` elements")?;
        let comparison = Function::CompareTotally(if largest { Comparison::Greater } else { Comparison::Less });
        let (comparator, axis) = (comparing(&mut self.graph, comparison, array)?, dims.len() - 1);
        let order = self.sorted_order(&[array], axis, &comparator)?;
        let indices = self.graph.slice(order, axis, 0, k);
        Ok(smallvec::smallvec![take(&mut self.graph, array, axis, indices), indices])
    }

    /// For each place, the index along the axis of the element that belongs there.
    fn sorted_order(&mut self, arrays: &[NodeId], axis: usize, comparator: &Combiner) -> Result<NodeId> {
        let dims = self.graph.dims(arrays[0]);
        let flat = [product(&dims[..axis]), dims[axis], product(&dims[axis + 1..])];
        let mut keys: Nodes = arrays.iter().map(|&array| self.graph.reshape(array, &flat)).collect();
        keys.push(self.graph.iota(&flat, 1));
        let order = match flat[1] {
            _ if product(&flat) == 0 => keys[arrays.len()],
            ..=LONGEST_RANKED => self.order_by_ranks(&keys, flat, comparator)?,
            _ => self.order_by_network(&keys, flat, comparator)?,
        };
        Ok(self.graph.reshape(order, &dims))
    }

    /// An element's place is its rank.
    fn order_by_ranks(&mut self, keys: &[NodeId], flat: [i64; 3], comparator: &Combiner) -> Result<NodeId> {
        let (graph, indices) = (&mut self.graph, keys[keys.len() - 1]);
        let mut ranks = rank(graph, keys, flat, comparator);
        if !is_order(comparator) {
            // Elements may have the same rank, and would then overwrite each other.
            let less = comparing(graph, Function::Compare(Comparison::Less), ranks)?;
            ranks = rank(graph, &[ranks, indices], flat, &less);
        }
        let all_places = graph.places(&flat);
        let places = take(graph, all_places, 1, ranks);
        let replace = Combiner { terms: vec![(Term::Argument(1), Element::S32)], results: smallvec::smallvec![0] };
        Ok(self.scatter_to(&[indices], places, &[indices], &[], Rc::new(replace))?[0])
    }

    /// A bitonic network, in which every exchange puts the lesser element first. So padding stays at the end.
    fn order_by_network(&mut self, keys: &[NodeId], flat: [i64; 3], comparator: &Combiner) -> Result<NodeId> {
        let (graph, [outer, length, inner]) = (&mut self.graph, flat);
        let dims = [outer, (length as u64).next_power_of_two() as i64, inner];
        Shape::new(Element::S32, &dims).check()?;
        let (places, last) = (graph.iota(&dims, 1), keys.len() - 1);
        let padded = |&key: &NodeId| {
            let filler = graph.scalar(graph.element(key), 0);
            graph.pad_axis(key, filler, 1, 0, dims[1] - length)
        };
        let mut keys: Nodes = keys.iter().map(padded).collect();
        let merge = |level: u32| std::iter::once((2 << level) - 1).chain((0..level).rev().map(|bit| 1 << bit));
        let masks: Vec<i64> = (0..dims[1].ilog2()).flat_map(merge).collect();
        check_work((graph.nodes.len() + masks.len() * 2 * (comparator.terms.len() + keys.len())) as i64)?;
        for mask in masks {
            let partners = graph.apply_number(Function::Xor, places, mask);
            let others: Nodes = keys.iter().map(|&key| take(graph, key, 1, partners)).collect();
            let is_before = precedes(graph, comparator, &others, &keys);
            let is_first = graph.apply(Function::Compare(Comparison::Less), &[places, partners]);
            let is_misplaced = graph.apply(Function::Compare(Comparison::Equal), &[is_before, is_first]);
            let later = graph.apply(Function::Maximum, &[places, partners]);
            let is_real = graph.compare(Comparison::Less, later, length);
            let swaps = graph.apply(Function::And, &[is_misplaced, is_real]);
            keys = others.iter().zip(&keys).map(|(&other, &own)| graph.select(swaps, other, own)).collect();
        }
        Ok(graph.slice(keys[last], 1, 0, length))
    }
}

/// The comparator that is one function of this array's elements.
fn comparing(graph: &mut Graph, comparison: Function, array: NodeId) -> Result<Rc<Combiner>> {
    let pair = graph.arguments(&[graph.element(array); 2]);
    let is_before = graph.apply(comparison, &pair);
    graph.combiner(&pair, &[is_before])
}

/// For each element, the number of those that come before it.
fn rank(graph: &mut Graph, keys: &[NodeId], [outer, length, inner]: [i64; 3], comparator: &Combiner) -> NodeId {
    let [others, own] = [[1, 0, 3], [1, 2, 3]].map(|axes| {
        keys.iter().map(|&key| graph.broadcast(key, &axes, &[length, outer, length, inner])).collect::<Nodes>()
    });
    let is_before = precedes(graph, comparator, &others, &own);
    let (counted, fold) = (graph.convert(is_before, Element::S32), Fold::sum(graph, Element::S32));
    reduce(graph, &[counted], &[0], &fold)[0]
}

/// Whether the first elements come before the second. The last key is the index, which settles ties.
fn precedes(graph: &mut Graph, comparator: &Combiner, first: &[NodeId], second: &[NodeId]) -> NodeId {
    let last = first.len() - 1;
    let [is_less, is_greater] = [(first, second), (second, first)].map(|(left, right)| {
        graph.map(comparator, &(0..last).flat_map(|key| [left[key], right[key]]).collect::<Nodes>())[0]
    });
    let is_earlier = graph.apply(Function::Compare(Comparison::Less), &[first[last], second[last]]);
    // Only one answer of the comparator counts for a pair, so even one like `<=` gives an order.
    let stays = graph.apply(Function::Not, &[is_greater]);
    graph.select(is_earlier, stays, is_less)
}

/// The elements at these indices along one axis.
fn take(graph: &mut Graph, array: NodeId, axis: usize, indices: NodeId) -> NodeId {
    let whole = graph.dims(array);
    let mut view = View::identity(whole.len());
    view.strides[axis] = Stride::NONE;
    graph.gather(array, view, &graph.dims(indices), &[(indices, axis, whole[axis] - 1)])
}
