//! Operations that move elements by a fixed rule.

use super::{Lowering, Result, distinct_axes, inverse, require, same_shape, sizes};
use crate::graph::{NodeId, Nodes, Op, View};
use crate::program::Padding;
use crate::shape::product;
use crate::{Dims, ErrorKind, Shape, limits};

/// Each may be a buffer, and a kernel takes only so many.
const MOST_PIECES: usize = 64;

impl Lowering<'_> {
    pub(super) fn broadcast(&mut self, array: NodeId, axes: &[usize], dims: &[i64]) -> Result<NodeId> {
        distinct_axes(axes, dims.len())?;
        let from = self.graph.dims(array);
        let fits = from.len() == axes.len() && from.iter().zip(axes).all(|(&size, &to)| size == 1 || size == dims[to]);
        require(fits, "the operand's dimensions are not those listed of the result")?;
        Ok(self.graph.broadcast(array, axes, dims))
    }

    pub(super) fn reshape(&mut self, array: NodeId, dims: &[i64]) -> Result<NodeId> {
        require(self.graph.count(array) == product(dims), "the result has another number of elements")?;
        Ok(self.graph.reshape(array, dims))
    }

    pub(super) fn transpose(&mut self, array: NodeId, order: &[usize]) -> Result<NodeId> {
        inverse(order, self.graph.dims(array).len())?;
        Ok(self.graph.transpose(array, order))
    }

    pub(super) fn reinterpret(
        &mut self,
        array: NodeId,
        from: &[usize],
        to: &[usize],
        result: &Shape,
    ) -> Result<NodeId> {
        let (order, mut stored) = (inverse(to, result.dims.len())?, self.transpose(array, from)?);
        let parts = (result.element.bytes() / self.graph.element(array).bytes()) as i64;
        if parts > 1 {
            stored = self.reshape(stored, &[result.count(), parts])?;
        }
        let converted = self.bitcast(stored, result.element)?;
        let reshaped = self.reshape(converted, &sizes(&result.dims, to))?;
        Ok(self.graph.transpose(reshaped, &order))
    }

    pub(super) fn slice(&mut self, array: NodeId, ranges: &[[i32; 3]]) -> Result<NodeId> {
        let mut dims = self.graph.dims(array);
        require(ranges.len() == dims.len(), "the slice needs a range for each dimension")?;
        let mut view = View::identity(dims.len());
        for (axis, range) in ranges.iter().enumerate() {
            let [start, limit, stride] = range.map(i64::from);
            require(0 <= start && start <= limit && limit <= dims[axis] && stride > 0, "the slice is out of range")?;
            (view.origin[axis], view.strides[axis].step) = (start, stride);
            dims[axis] = (limit - start + stride - 1) / stride;
        }
        Ok(self.graph.view(array, view, &dims))
    }

    pub(super) fn pad(&mut self, array: NodeId, filler: NodeId, padding: &[Padding]) -> Result<NodeId> {
        let Shape { element, dims } = &self.graph[array].shape;
        same_shape(&self.graph[filler].shape, &Shape::new(*element, &[]), "padding value")?;
        require(padding.len() == dims.len(), "each dimension needs its padding")?;
        let mut padded = Dims::new();
        for (&size, padding) in dims.iter().zip(padding) {
            require(padding.interior >= 0, "padding between elements can't be negative")?;
            ErrorKind::check_limit(padding.span(size), limits::ELEMENTS, "elements in an array")?;
            padded.push(padding.applied_to(size));
        }
        Shape::new(*element, &padded).check()?;
        Ok(self.graph.pad(array, filler, padding))
    }

    pub(super) fn concatenate(&mut self, arrays: &[NodeId], axis: usize) -> Result<NodeId> {
        let mut shape = self.graph[arrays[0]].shape.clone();
        distinct_axes(&[axis], shape.dims.len())?;
        let mut length = 0;
        for &array in arrays {
            shape.dims[axis] = self.graph[array].shape.dims.get(axis).copied().unwrap_or(0);
            same_shape(&self.graph[array].shape, &shape, "operand")?;
            length += shape.dims[axis];
        }
        shape.dims[axis] = length;
        shape.check()?;
        let mut pieces: Nodes = arrays.iter().copied().filter(|&array| self.graph.count(array) > 0).collect();
        while pieces.len() > MOST_PIECES {
            let stored = |run: &[NodeId]| self.concatenate(run, axis).map(|joined| self.graph.fresh(joined));
            pieces = pieces.chunks(MOST_PIECES).map(stored).collect::<Result<_>>()?;
        }
        Ok(if let [only] = pieces[..] { only } else { self.graph.add(Op::Concatenate(axis), &pieces, shape) })
    }
}
