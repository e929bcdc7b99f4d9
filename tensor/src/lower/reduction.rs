//! Reductions over whole axes.

use std::rc::Rc;

use super::{Lowering, Result, distinct_axes, require, same_shape, sizes};
use crate::fusion::{Axis, Spread};
use crate::graph::{Combiner, Graph, NodeId, Nodes, Op};
use crate::program::{Axes, ComputationId};
use crate::shape::product;
use crate::{Element, Function, Shape};

/// The elements in each part of a reduction that is done in two rounds.
const PART: i64 = 4096;

/// What a reduction takes beside its arrays.
#[derive(Clone)]
pub struct Fold {
    pub initial: Nodes,
    pub combiner: Rc<Combiner>,
}

impl Fold {
    pub fn sum(graph: &mut Graph, element: Element) -> Self {
        let initial = smallvec::smallvec![graph.scalar(element, 0)];
        Self { initial, combiner: Graph::simple_combiner(Function::Add, element) }
    }

    pub fn may_repeat(&self, graph: &Graph) -> bool {
        self.combiner.may_repeat(graph.splat_bits(self.initial[0]))
    }
}

impl Lowering<'_> {
    /// Checks arrays and their initial values, and has `reduce` work on them in the type that they accumulate in.
    pub(super) fn with_fold(
        &mut self,
        operands: &[NodeId],
        computation: ComputationId,
        reduce: impl FnOnce(&mut Self, &[NodeId], &Fold) -> Result<Nodes>,
    ) -> Result<Nodes> {
        require(operands.len().is_multiple_of(2), "each operand needs an initial value")?;
        let (arrays, initial) = operands.split_at(operands.len() / 2);
        self.elements(arrays)?;
        // StableHLO lets a reducer take wider types than its operands have.
        let parameters = self.computation(computation)?.parameters.iter().take(arrays.len());
        let elements: Vec<Element> = parameters.map(|&it| Ok(self.shape(it)?.element)).collect::<Result<_>>()?;
        require(elements.len() == arrays.len(), "the reducer has too few parameters")?;
        for (&array, &initial) in arrays.iter().zip(initial) {
            same_shape(&self.graph[initial].shape, &Shape::new(self.graph.element(array), &[]), "initial value")?;
        }
        let (mut combiner, mut accumulated) =
            (self.combiner(computation, &elements.repeat(2), &elements)?, elements.clone());
        if let (Some(function), [Element::F16 | Element::BF16]) = (combiner.simple(), &elements[..]) {
            (combiner, accumulated[0]) = (Graph::simple_combiner(function, Element::F32), Element::F32);
        }
        let convert = |graph: &mut Graph, nodes: &[NodeId], to: &[Element]| -> Nodes {
            nodes.iter().zip(to).map(|(&node, &to)| graph.convert(node, to)).collect()
        };
        let [arrays, initial] = [arrays, initial].map(|nodes| convert(&mut self.graph, nodes, &accumulated));
        let results = reduce(self, &arrays, &Fold { initial, combiner })?;
        Ok(convert(&mut self.graph, &results, &elements))
    }

    pub(super) fn reduce(&mut self, operands: &[NodeId], axes: &[usize], combiner: ComputationId) -> Result<Nodes> {
        self.with_fold(operands, combiner, |lowering, arrays, fold| {
            distinct_axes(axes, lowering.graph.dims(arrays[0]).len())?;
            Ok(reduce(&mut lowering.graph, arrays, axes, fold))
        })
    }
}

pub fn reduce(graph: &mut Graph, arrays: &[NodeId], axes: &[usize], fold: &Fold) -> Nodes {
    let dims = graph.dims(arrays[0]);
    let (reduced, kept): (Axes, Axes) = (0..dims.len()).partition(|axis| axes.contains(axis));
    let (result_dims, length) = (sizes(&dims, &kept), product(&sizes(&dims, &reduced)));
    if length <= 1 || product(&result_dims) == 0 {
        let mut operands: Nodes = fold.initial.iter().map(|&it| graph.broadcast(it, &[], &result_dims)).collect();
        if length != 1 {
            return operands;
        }
        operands.extend(arrays.iter().map(|&array| graph.reshape(array, &result_dims)));
        return graph.map(&fold.combiner, &operands);
    }
    // The reduced axes must be neighbours. If they have to move, the last axis stays last.
    let mut order: Axes = (0..dims.len()).filter(|&axis| dims[axis] > 1).collect();
    let is_reduced = |axis: &usize| reduced.contains(axis);
    if order.windows(2).filter(|pair| !is_reduced(&pair[0]) && is_reduced(&pair[1])).count()
        + usize::from(is_reduced(&order[0]))
        > 1
    {
        let ends_reduced = order.last().is_some_and(is_reduced);
        order.sort_by_key(|axis| is_reduced(axis) == ends_reduced);
    }
    let start = order.iter().take_while(|axis| !is_reduced(axis)).count();
    let axes = start..start + order.iter().filter(|axis| is_reduced(axis)).count();
    let mut operands: Nodes = arrays.iter().map(|&array| graph.transpose(array, &order)).collect();
    let axis = Axis::of(&sizes(&dims, &order), axes.clone());
    if Spread::of(axis).leaves_device_idle(axis) && fold.may_repeat(graph) {
        let total = reduce_in_parts(graph, operands[0], axis, fold);
        return smallvec::smallvec![graph.reshape(total, &result_dims)];
    }
    operands.extend_from_slice(&fold.initial);
    let shapes: Vec<Shape> = arrays.iter().map(|&array| Shape::new(graph.element(array), &result_dims)).collect();
    let node = graph.add(Op::Reduce { axes, combiner: fold.combiner.clone() }, &operands, shapes[0].clone());
    shapes.into_iter().enumerate().map(|(index, shape)| graph.add(Op::Result(index), &[node], shape)).collect()
}

fn reduce_in_parts(graph: &mut Graph, array: NodeId, Axis { outer, length, inner }: Axis, fold: &Fold) -> NodeId {
    let part = if inner == 1 { PART } else { PART / 16 };
    let parts = (length + part - 1) / part;
    let flat = graph.reshape(array, &[outer, length, inner]);
    let padded = graph.pad_axis(flat, fold.initial[0], 1, 0, parts * part - length);
    let parted = graph.reshape(padded, &[outer, parts, part, inner]);
    let partial = reduce(graph, &[parted], &[2], fold);
    reduce(graph, &partial, &[1], fold)[0]
}
