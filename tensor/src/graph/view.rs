//! The nodes that only move elements.

use smallvec::SmallVec;

use super::{Graph, NodeId, Nodes, Op};
use crate::program::Padding;
use crate::shape::product;
use crate::{Dims, Shape};

/// How far along which of the operand's axes one step along a result's axis goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stride {
    pub axis: usize,
    /// Zero repeats the operand.
    pub step: i64,
}

impl Stride {
    pub const NONE: Self = Self { axis: 0, step: 0 };

    pub fn along(axis: usize) -> Self {
        Self { axis, step: 1 }
    }
}

/// Broadcasts, transposes, slices, reversals and sliding windows are all views.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// The operand's index of the first element.
    pub origin: Dims,
    /// One for each of the result's axes.
    pub strides: SmallVec<[Stride; 4]>,
}

impl View {
    /// One that starts at the first element of an operand of this rank.
    pub fn new(rank: usize, strides: impl IntoIterator<Item = Stride>) -> Self {
        Self { origin: smallvec::smallvec![0; rank], strides: strides.into_iter().collect() }
    }

    pub fn identity(rank: usize) -> Self {
        Self::new(rank, (0..rank).map(Stride::along))
    }

    /// The elements that the leading axes, and the trailing axes, have in all as far as they are the operand's own.
    pub fn kept_ends(&self, dims: &[i64], operand: &[i64]) -> [i64; 2] {
        let own = self.strides.iter().copied().zip(dims).filter(|&(_, &size)| size != 1);
        let theirs = (0..operand.len()).map(|axis| (Stride::along(axis), &operand[axis])).filter(|it| *it.1 != 1);
        [
            product(own.clone().zip(theirs.clone()).take_while(|(a, b)| a == b).map(|(own, _)| own.1)),
            product(own.rev().zip(theirs.rev()).take_while(|(a, b)| a == b).map(|(own, _)| own.1)),
        ]
    }

    fn after(&self, inner: &Self) -> Self {
        let mut origin = inner.origin.clone();
        for (start, stride) in self.origin.iter().zip(&inner.strides).filter(|(_, stride)| stride.step != 0) {
            origin[stride.axis] += start * stride.step;
        }
        let through = |outer: &Stride| match inner.strides.get(outer.axis) {
            Some(inner) if outer.step * inner.step != 0 => Stride { axis: inner.axis, step: outer.step * inner.step },
            _ => Stride::NONE,
        };
        Self { origin, strides: self.strides.iter().map(through).collect() }
    }
}

impl Graph {
    /// The view stays within the operand.
    pub fn view(&mut self, mut node: NodeId, mut view: View, dims: &[i64]) -> NodeId {
        let shape = Shape::new(self.element(node), dims);
        if shape.count() == 0 {
            // Its origin and steps may be of any size.
            return self.add(Op::Splat(0), &[], shape);
        }
        view.strides.iter_mut().zip(dims).filter(|it| *it.1 == 1).for_each(|(stride, _)| *stride = Stride::NONE);
        if let Op::View(inner) = &self[node].op {
            (view, node) = (view.after(inner), self[node].operands[0]);
        }
        let (count, operand) = (shape.count(), &self[node].shape.dims);
        match &self[node].op {
            &Op::Splat(bits) => self.add(Op::Splat(bits), &[], shape),
            Op::Table(bytes) if count == 1 => {
                let place = view.origin.iter().zip(operand).fold(0, |place, (index, size)| place * size + index);
                let bits = shape.element.bits_in(&bytes[place as usize * shape.element.bytes()..]);
                self.add(Op::Splat(bits), &[], shape)
            }
            _ if operand[..] == *dims && view.kept_ends(dims, dims)[0] == count => node,
            _ => self.add(Op::View(view), &[node], shape),
        }
    }

    /// Each start has the result's shape. It comes with the axis that it shifts the view along, and its greatest effect.
    pub fn gather(&mut self, node: NodeId, mut view: View, dims: &[i64], starts: &[(NodeId, usize, i64)]) -> NodeId {
        let (mut operands, mut shifts): (Nodes, SmallVec<_>) = (smallvec::smallvec![node], SmallVec::new());
        for &(start, axis, limit) in starts.iter().filter(|&&(.., limit)| limit > 0) {
            let element = self.element(start);
            match self.splat_bits(start) {
                Some(bits) if element.is_signed() => view.origin[axis] += element.ty().signed(bits).clamp(0, limit),
                Some(bits) => view.origin[axis] += bits.min(limit as u64) as i64,
                None => {
                    operands.push(start);
                    shifts.push((axis, limit));
                }
            }
        }
        match shifts.is_empty() || self.splat_bits(node).is_some() {
            true => self.view(node, view, dims),
            false => self.add(Op::Gather(view, shifts), &operands, Shape::new(self.element(node), dims)),
        }
    }

    /// `axes` has the result's axis for each of the operand's, which has the same size or one element.
    pub fn broadcast(&mut self, node: NodeId, axes: &[usize], dims: &[i64]) -> NodeId {
        let mut view = View::new(axes.len(), dims.iter().map(|_| Stride::NONE));
        for (from, &to) in axes.iter().enumerate().filter(|&(from, _)| self[node].shape.dims[from] != 1) {
            view.strides[to] = Stride::along(from);
        }
        self.view(node, view, dims)
    }

    /// Gives a scalar the shape of `like`, and leaves any other array as it is.
    pub fn spread(&mut self, node: NodeId, like: NodeId) -> NodeId {
        if self[node].shape.dims.is_empty() { self.broadcast(node, &[], &self.dims(like)) } else { node }
    }

    /// `order` has the operand's axis for each of the result's. It may leave out axes of one element.
    pub fn transpose(&mut self, node: NodeId, order: &[usize]) -> NodeId {
        let from = self.dims(node);
        let dims: Dims = order.iter().map(|&axis| from[axis]).collect();
        self.view(node, View::new(from.len(), order.iter().copied().map(Stride::along)), &dims)
    }

    /// `count` elements along one axis.
    pub fn slice(&mut self, node: NodeId, axis: usize, start: i64, count: i64) -> NodeId {
        let mut dims = self.dims(node);
        let mut view = View::identity(dims.len());
        (view.origin[axis], dims[axis]) = (start, count);
        self.view(node, view, &dims)
    }

    pub fn reverse(&mut self, node: NodeId, axes: &[usize]) -> NodeId {
        let dims = self.dims(node);
        let mut view = View::identity(dims.len());
        for &axis in axes {
            (view.origin[axis], view.strides[axis].step) = (dims[axis] - 1, -1);
        }
        self.view(node, view, &dims)
    }

    pub fn reshape(&mut self, mut node: NodeId, dims: &[i64]) -> NodeId {
        if self[node].op == Op::Reshape {
            node = self[node].operands[0];
        }
        let from = self.dims(node);
        let mut long_axes = (0..from.len()).filter(|&axis| from[axis] != 1);
        let strides = dims.iter().map(|&size| match size {
            1 => Some(Stride::NONE),
            _ => long_axes.next().filter(|&axis| from[axis] == size).map(Stride::along),
        });
        match (strides.collect::<Option<SmallVec<[_; 4]>>>(), self.splat_bits(node)) {
            (_, Some(bits)) => self.add(Op::Splat(bits), &[], Shape::new(self.element(node), dims)),
            (Some(strides), _) => self.view(node, View::new(from.len(), strides), dims),
            _ => self.add(Op::Reshape, &[node], Shape::new(self.element(node), dims)),
        }
    }

    pub fn pad(&mut self, node: NodeId, filler: NodeId, padding: &[Padding]) -> NodeId {
        let dims: Dims = self[node].shape.dims.iter().zip(padding).map(|(&size, it)| it.applied_to(size)).collect();
        match () {
            () if self.count(node) == 0 => self.broadcast(filler, &[], &dims),
            () if padding.iter().all(|it| *it == Padding::default()) => node,
            () => self.add(Op::Pad(padding.to_vec()), &[node, filler], Shape::new(self.element(node), &dims)),
        }
    }

    pub fn pad_axis(&mut self, node: NodeId, filler: NodeId, axis: usize, low: i64, high: i64) -> NodeId {
        let mut padding = vec![Padding::default(); self[node].shape.dims.len()];
        (padding[axis].low, padding[axis].high) = (low as i32, high as i32);
        self.pad(node, filler, &padding)
    }

    /// Whether neighbours along an axis are likely to be neighbours in memory.
    pub fn is_minor(&self, node: NodeId, axis: usize) -> bool {
        let (dims, axis) = match &self[node].op {
            Op::View(view) if view.strides[axis].step == 0 => return false,
            Op::View(view) => (&self[self[node].operands[0]].shape.dims, view.strides[axis].axis),
            _ => (&self[node].shape.dims, axis),
        };
        dims[axis] > 1 && product(&dims[axis + 1..]) == 1
    }
}

impl Padding {
    /// From the first element to the last, once they are spread out.
    pub(crate) fn span(self, size: i64) -> i64 {
        size + (size - 1).max(0) * i64::from(self.interior)
    }

    pub(crate) fn applied_to(self, size: i64) -> i64 {
        self.span(size) + i64::from(self.low) + i64::from(self.high)
    }
}
