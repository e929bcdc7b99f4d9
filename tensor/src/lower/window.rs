//! Operations over sliding windows.

use super::reduction::{Fold, reduce};
use super::{Lowering, Result, require, same_shape};
use crate::graph::{NodeId, Nodes, Stride, View};
use crate::program::{Axes, ComputationId, Padding, WindowAxis};
use crate::{Comparison, Dims, Element, Function, Shape};

/// A longer running total is made from those of blocks of this length.
const SCAN_BLOCK: i32 = 32;

impl Lowering<'_> {
    /// An array of twice the rank: first the place within a window, then the window's place.
    pub(super) fn windows(&mut self, array: NodeId, filler: NodeId, window: &[WindowAxis]) -> Result<NodeId> {
        let is_positive = |it: &WindowAxis| it.size >= 0 && it.stride.min(it.base_dilation).min(it.dilation) > 0;
        require(window.iter().all(is_positive), "a window's sizes, strides and dilations must be positive")?;
        let padding = |it: &WindowAxis| Padding { low: it.low, high: it.high, interior: it.base_dilation - 1 };
        let padded = self.pad(array, filler, &window.iter().map(padding).collect::<Vec<_>>())?;
        let (whole, rank) = (self.graph.dims(padded), window.len());
        let mut view = View::new(rank, (0..rank).chain(0..rank).map(Stride::along));
        let mut dims: Dims = window.iter().map(|it| it.size.into()).collect();
        Shape::new(Element::S32, &dims).check()?;
        for (axis, it) in window.iter().enumerate() {
            let reach = i64::from(it.size - 1).max(0) * i64::from(it.dilation);
            let room = whole[axis] - reach - i64::from(it.size.min(1));
            dims.push(if room < 0 { 0 } else { room / i64::from(it.stride) + 1 });
            (view.strides[axis].step, view.strides[rank + axis].step) = (it.dilation.into(), it.stride.into());
            if it.is_reversed {
                (view.origin[axis], view.strides[axis].step) = (reach, -i64::from(it.dilation));
            }
        }
        Ok(self.graph.view(padded, view, &dims))
    }

    pub(super) fn reduce_window(
        &mut self,
        operands: &[NodeId],
        window: &[WindowAxis],
        id: ComputationId,
    ) -> Result<Nodes> {
        self.with_fold(operands, id, |lowering, arrays, fold| lowering.fold_windows(arrays, window, fold))
    }

    fn fold_windows(&mut self, arrays: &[NodeId], window: &[WindowAxis], fold: &Fold) -> Result<Nodes> {
        let dims = self.graph.dims(arrays[0]);
        let mut moving = window.iter().enumerate().filter(|(_, it)| **it != WindowAxis::default());
        if let (Some((axis, &only)), None) = (moving.next(), moving.next())
            && let Some(is_backward) = [false, true].into_iter().find(|&back| only == running(only.size.max(1), back))
            && (dims.len(), dims.get(axis)) == (window.len(), Some(&only.size.into()))
            && only.size > 2 * SCAN_BLOCK
            && fold.may_repeat(&self.graph)
        {
            let backward = if is_backward { &[axis][..] } else { &[] };
            let array = self.graph.reverse(arrays[0], backward);
            let totals = self.scan(array, axis, fold)?;
            return Ok(smallvec::smallvec![self.graph.reverse(totals, backward)]);
        }
        let windows = arrays.iter().zip(&fold.initial).map(|(&array, &initial)| self.windows(array, initial, window));
        let windows: Nodes = windows.collect::<Result<_>>()?;
        Ok(reduce(&mut self.graph, &windows, &(0..window.len()).collect::<Axes>(), fold))
    }

    /// Running totals in linear work: those within each block, joined to those of the blocks before.
    fn scan(&mut self, array: NodeId, axis: usize, fold: &Fold) -> Result<NodeId> {
        let (dims, block, initial) = (self.graph.dims(array), i64::from(SCAN_BLOCK), fold.initial[0]);
        let (length, blocks) = (dims[axis], (dims[axis] + block - 1) / block);
        let padded = self.graph.pad_axis(array, initial, axis, 0, blocks * block - length);
        let blocked_dims = [&dims[..axis], &[blocks, block], &dims[axis + 1..]].concat();
        let along = |axis, size| {
            let mut window = vec![WindowAxis::default(); blocked_dims.len()];
            window[axis] = running(size, false);
            window
        };
        let blocked = self.graph.reshape(padded, &blocked_dims);
        let within = self.fold_windows(&[blocked], &along(axis + 1, SCAN_BLOCK), fold)?[0];
        let ends = self.graph.slice(within, axis + 1, block - 1, 1);
        let earlier = self.graph.pad_axis(ends, initial, axis, 1, -1);
        let before = self.fold_windows(&[earlier], &along(axis, blocks as i32), fold)?[0];
        let before = self.graph.broadcast(before, &(0..blocked_dims.len()).collect::<Axes>(), &blocked_dims);
        let totals = self.graph.map(&fold.combiner, &[before, within])[0];
        let totals = self.graph.reshape(totals, &self.graph.dims(padded));
        Ok(self.graph.slice(totals, axis, 0, length))
    }

    /// Finds the place that each window selects, and scatters to those.
    pub(super) fn select_and_scatter(
        &mut self,
        [array, source, initial]: [NodeId; 3],
        window: &[WindowAxis],
        select: ComputationId,
        scatter: ComputationId,
    ) -> Result<NodeId> {
        let (dims, element, to) = (self.graph.dims(array), self.graph.element(array), self.graph.element(source));
        same_shape(&self.graph[initial].shape, &Shape::new(to, &[]), "initial value")?;
        let select = self.combiner(select, &[element; 2], &[Element::Pred])?;
        let scatter = self.combiner(scatter, &[to; 2], &[to])?;

        let graph = &mut self.graph;
        let pairs = graph.arguments(&[element, Element::S32, element, Element::S32]);
        let is_preferred = graph.map(&select, &[pairs[0], pairs[2]])[0];
        let is_inside = graph.compare(Comparison::GreaterOrEqual, pairs[1], 0);
        let other_is_outside = graph.compare(Comparison::Less, pairs[3], 0);
        let wins = graph.apply(Function::And, &[is_inside, is_preferred]);
        let stays = graph.apply(Function::Or, &[wins, other_is_outside]);
        let chosen = [0, 1].map(|index| graph.select(stays, pairs[index], pairs[index + 2]));
        let none = smallvec::smallvec![graph.scalar(element, 0), graph.scalar(Element::S32, -1)];
        let (fold, places) = (Fold { initial: none, combiner: graph.combiner(&pairs, &chosen)? }, graph.places(&dims));
        let places = self.fold_windows(&[array, places], window, &fold)?[1];
        same_shape(&self.graph[source].shape, &Shape::new(to, &self.graph.dims(places)), "source")?;

        let result = self.graph.broadcast(initial, &[], &dims);
        if self.graph.count(source) == 0 || self.graph.count(result) == 0 {
            return Ok(result);
        }
        let overlaps = |it: &WindowAxis| i64::from(it.size - 1) * i64::from(it.dilation) >= it.stride.into();
        let colliding: Axes = (0..dims.len()).filter(|&axis| overlaps(&window[axis])).collect();
        Ok(self.scatter_to(&[result], places, &[source], &colliding, scatter)?[0])
    }
}

/// The window that makes running totals along an axis of this size.
fn running(size: i32, is_backward: bool) -> WindowAxis {
    let (low, high) = if is_backward { (0, size - 1) } else { (size - 1, 0) };
    WindowAxis { size, low, high, ..WindowAxis::default() }
}
