//! Dots and convolutions, which are both sums of products.

use smallvec::SmallVec;

use super::reduction::{Fold, reduce};
use super::{Lowering, Result, distinct_axes, inverse, require, sizes};
use crate::graph::{NodeId, Op, Stride, View};
use crate::program::{Axes, Convolution, WindowAxis};
use crate::shape::product;
use crate::{Dims, Element, Function, Shape};

/// With fewer rows, columns or terms, most of a tile would be padding.
const LEAST_TILED: i64 = 8;

/// An axis of the result, or one that is summed over: its size, and which axis of each operand it is.
#[derive(Clone, Copy)]
struct Label {
    size: i64,
    axes: [Option<usize>; 2],
}

type Labels = SmallVec<[Label; 8]>;

fn dims_of(labels: &[Label]) -> Dims {
    labels.iter().map(|label| label.size).collect()
}

impl Lowering<'_> {
    pub(super) fn dot(
        &mut self,
        operands: [NodeId; 2],
        batch: &[Axes; 2],
        contracting: &[Axes; 2],
        element: Element,
    ) -> Result<NodeId> {
        let dims = operands.map(|operand| self.graph.dims(operand));
        let free = |side: usize| distinct_axes(&[&batch[side][..], &contracting[side]].concat(), dims[side].len());
        let free = [free(0)?, free(1)?];
        let paired = |[left, right]: &[Axes; 2]| -> Result<Labels> {
            require(sizes(&dims[0], left) == sizes(&dims[1], right), "the operands' paired dimensions differ")?;
            Ok(left.iter().zip(right).map(|(&a, &b)| Label { size: dims[0][a], axes: [Some(a), Some(b)] }).collect())
        };
        let (mut kept, summed) = (paired(batch)?, paired(contracting)?);
        kept.extend(free[0].iter().map(|&axis| Label { size: dims[0][axis], axes: [Some(axis), None] }));
        kept.extend(free[1].iter().map(|&axis| Label { size: dims[1][axis], axes: [None, Some(axis)] }));
        self.contract(operands, &kept, &summed, element)
    }

    /// A dot of the filter with a view of the input's windows.
    pub(super) fn convolution(
        &mut self,
        input: NodeId,
        filter: NodeId,
        how: &Convolution,
        to: Element,
    ) -> Result<NodeId> {
        let ([input_axes, filter_axes, result_axes], rank) = (&how.axes, how.window.len() + 2);
        let (input_dims, filter_dims) = (self.graph.dims(input), self.graph.dims(filter));
        require(input_dims.len() == rank && filter_dims.len() == rank, "an operand doesn't have the window's rank")?;
        how.axes.iter().try_for_each(|axes| inverse(axes, rank).map(drop))?;
        let (feature_groups, batch_groups) = (i64::from(how.feature_groups), i64::from(how.batch_groups));
        require(feature_groups.min(batch_groups) == 1, "only one of the group counts may differ from 1")?;
        let groups = feature_groups * batch_groups;
        let [batch, features] = [0, 1].map(|role| input_dims[input_axes[role]]);
        let [outputs, inputs] = [0, 1].map(|role| filter_dims[filter_axes[role]]);
        let divides = batch % batch_groups == 0 && outputs % groups == 0 && features == inputs * feature_groups;
        require(divides, "the features or the batch don't match the filter and its groups")?;

        let mut window = vec![WindowAxis::default(); rank];
        for (spatial, &axis) in how.window.iter().enumerate() {
            window[input_axes[2 + spatial]] = WindowAxis { size: filter_dims[filter_axes[2 + spatial]] as i32, ..axis };
        }
        let zero = self.graph.scalar(self.graph.element(input), 0);
        let windows = self.windows(input, zero, &window)?;
        let grouped = rank + input_axes[usize::from(batch_groups == 1)];
        let operands = [self.split_off(windows, grouped, groups), self.split_off(filter, filter_axes[0], groups)];
        let dims = operands.map(|operand| self.graph.dims(operand));
        let of_input = |axis: usize, other| Label { size: dims[0][axis], axes: [Some(axis), other] };

        let (mut kept, mut result_dims) = (Labels::new(), Dims::new());
        for role in inverse(result_axes, rank)? {
            if role == 1 {
                kept.push(of_input(2 * rank, Some(rank)));
                kept.push(Label { size: outputs / groups, axes: [None, Some(filter_axes[0])] });
            } else {
                kept.push(of_input(rank + input_axes[role], None));
            }
            result_dims.push(if role == 1 { outputs } else { kept[kept.len() - 1].size });
        }
        let mut roles: Axes = (1..rank).collect();
        roles.sort_by_key(|&role| input_axes[role]);
        let term =
            |&role: &usize| of_input(input_axes[role] + if role == 1 { rank } else { 0 }, Some(filter_axes[role]));
        let result = self.contract(operands, &kept, &roles.iter().map(term).collect::<Labels>(), to)?;
        Ok(self.graph.reshape(result, &result_dims))
    }

    /// Cuts an axis into equal runs, which lie along a new last axis.
    fn split_off(&mut self, array: NodeId, axis: usize, runs: i64) -> NodeId {
        let mut dims = self.graph.dims(array);
        let mut view = View::identity(dims.len());
        dims[axis] /= runs;
        view.strides.push(Stride { axis, step: dims[axis] });
        dims.push(runs);
        self.graph.view(array, view, &dims)
    }

    /// Sums in 32 bits or more, and rounds once to `to`.
    fn contract(&mut self, operands: [NodeId; 2], kept: &[Label], summed: &[Label], to: Element) -> Result<NodeId> {
        let result_dims = dims_of(kept);
        Shape::new(to, &result_dims).check()?;
        let graph = &mut self.graph;
        let elements = [graph.element(operands[0]), graph.element(operands[1]), to];
        let element = match elements.iter().any(|it| it.is_float()) {
            true if elements.contains(&Element::F64) => Element::F64,
            true => Element::F32,
            false if to.bits() == 64 => Element::S64,
            false => Element::S32,
        };
        let is_k_minor = [0, 1].map(|side| {
            summed.iter().any(|label| label.axes[side].is_some_and(|axis| graph.is_minor(operands[side], axis)))
        });
        let larger = usize::from(graph.count(operands[1]) > graph.count(operands[0]));
        let mut arrange = |side: usize, labels: &[Label]| {
            let strides = labels.iter().map(|label| label.axes[side].map_or(Stride::NONE, Stride::along));
            let view = View::new(graph.dims(operands[side]).len(), strides);
            let arranged = graph.view(operands[side], view, &dims_of(labels));
            graph.convert(arranged, element)
        };
        let kinds = [[true, true], [true, false], [false, true]];
        let places = kinds
            .map(|kind| (0..kept.len()).filter(|&it| kept[it].axes.map(|it| it.is_some()) == kind).collect::<Axes>());
        let [batch, rows, columns] =
            places.each_ref().map(|places| places.iter().map(|&it| kept[it]).collect::<Labels>());
        let [b, m, n, k] = [&batch, &rows, &columns, summed].map(|labels| product(&dims_of(labels)));
        let sums = if m.min(n).min(k) >= LEAST_TILED && b > 0 {
            let [left, right] =
                [(0, &rows), (1, &columns)].map(|(side, own)| arrange(side, &[&batch, &own[..], summed].concat()));
            let matrices = [graph.reshape(left, &[b, m, k]), graph.reshape(right, &[b, n, k])];
            let dot = graph.add(Op::Dot { is_k_minor }, &matrices, Shape::new(element, &[b, m, n]));
            let (sums, order) = (graph.add_like(Op::Result(0), &[dot]), places.concat());
            let sums = graph.reshape(sums, &sizes(&result_dims, &order));
            graph.transpose(sums, &inverse(&order, order.len())?)
        } else {
            // Neighbouring work-items should read neighbouring elements of the larger operand.
            let is_along_rows = is_k_minor[larger] && k > 4 * LEAST_TILED;
            let (labels, first) =
                if is_along_rows { ([kept, summed].concat(), kept.len()) } else { ([summed, kept].concat(), 0) };
            let factors = [0, 1].map(|side| arrange(side, &labels));
            let (products, fold) = (graph.apply(Function::Multiply, &factors), Fold::sum(graph, element));
            reduce(graph, &[products], &(first..first + summed.len()).collect::<Axes>(), &fold)[0]
        };
        Ok(graph.convert(sums, to))
    }
}
