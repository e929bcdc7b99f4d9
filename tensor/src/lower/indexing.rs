//! Operations whose indices are computed. A slice that would stick out is moved inside, or else not scattered.

use std::rc::Rc;

use wavesmith_ir::{AtomicOp, Op as IrOp};

use super::{Lowering, Result, distinct_axes, require, same_shape, sizes, wrong_count};
use crate::graph::{Combiner, NodeId, Nodes, Op, Stride, Term, View};
use crate::program::{Axes, ComputationId, Indexing};
use crate::shape::product;
use crate::{Comparison, Dims, Element, Function, Shape};

/// Longer runs of updates that may collide are applied atomically where that is possible, and so in any order.
const LONGEST_ORDERED_ROW: i64 = 512;

/// The slices that a gather reads, or a scatter writes, as `Graph::gather` takes them.
struct Slices {
    view: View,
    dims: Dims,
    starts: Vec<(NodeId, usize, i64)>,
}

impl Lowering<'_> {
    /// One scalar for each axis. Older HLO has them in one vector.
    fn starts(&mut self, starts: &[NodeId], array: &[i64], slice: &[i64]) -> Result<Nodes> {
        let fits = array.len() == slice.len() && array.iter().zip(slice).all(|(whole, part)| part <= whole);
        require(fits, "the slice doesn't fit in the operand")?;
        let starts: Nodes = match *starts {
            [vector] if self.graph.dims(vector)[..] == [array.len() as i64] => {
                let at = |index| View { origin: smallvec::smallvec![index], strides: Default::default() };
                (0..array.len() as i64).map(|index| self.graph.view(vector, at(index), &[])).collect()
            }
            _ => starts.into(),
        };
        let is_index = |&start: &NodeId| self.graph.element(start).is_integer() && self.graph.dims(start).is_empty();
        require(
            starts.len() == array.len() && starts.iter().all(is_index),
            "each dimension needs an integer to start at",
        )?;
        Ok(starts)
    }

    pub(super) fn dynamic_slice(&mut self, array: NodeId, starts: &[NodeId], dims: &[i64]) -> Result<NodeId> {
        let whole = self.graph.dims(array);
        let starts = self.starts(starts, &whole, dims)?.into_iter().enumerate();
        let shift =
            |(axis, start): (usize, _)| (self.graph.broadcast(start, &[], dims), axis, whole[axis] - dims[axis]);
        let shifts: Vec<_> = starts.map(shift).collect();
        Ok(self.graph.gather(array, View::identity(dims.len()), dims, &shifts))
    }

    pub(super) fn update(&mut self, array: NodeId, update: NodeId, starts: &[NodeId]) -> Result<NodeId> {
        require(self.graph.element(array) == self.graph.element(update), "the update has another type")?;
        let starts = self.starts(starts, &self.graph.dims(array), &self.graph.dims(update))?;
        Ok(match self.graph.count(update) {
            0 => array,
            count if count == self.graph.count(array) => update,
            _ => self.graph.add_like(Op::Update, &[&[array, update], &starts[..]].concat()),
        })
    }

    pub(super) fn gather(
        &mut self,
        array: NodeId,
        indices: NodeId,
        indexing: &Indexing,
        slice: &[i64],
    ) -> Result<NodeId> {
        let whole = self.graph.dims(array);
        let fits =
            whole.len() == slice.len() && whole.iter().zip(slice).all(|(whole, part)| (0..=*whole).contains(part));
        require(fits, "the slices don't fit in the operand")?;
        let Slices { view, dims, starts } = self.slices(&whole, indices, indexing, slice)?;
        Ok(self.graph.gather(array, view, &dims, &starts))
    }

    fn slices(&mut self, whole: &[i64], indices: NodeId, indexing: &Indexing, slice: &[i64]) -> Result<Slices> {
        let Indexing { window_axes, collapsed_axes, indexed_axes, batch_axes, vector_axis } = indexing;
        let mut index_dims = self.graph.dims(indices);
        if *vector_axis == index_dims.len() {
            index_dims.push(1);
        }
        let indices = self.graph.reshape(indices, &index_dims);
        require(self.graph.element(indices).is_integer(), "the indices are not integers")?;
        let listing_axes = distinct_axes(&[*vector_axis], index_dims.len())?;
        let dropped_axes = [&collapsed_axes[..], &batch_axes[0]].concat();
        let sliced_axes = distinct_axes(&dropped_axes, whole.len())?;
        let list_axes = distinct_axes(window_axes, sliced_axes.len() + listing_axes.len())?;
        distinct_axes(&[&indexed_axes[..], &batch_axes[0]].concat(), whole.len())?;
        distinct_axes(&[&[*vector_axis], &batch_axes[1][..]].concat(), index_dims.len())?;
        require(index_dims[*vector_axis] == indexed_axes.len() as i64, "an index has the wrong length")?;
        require(window_axes.len() == sliced_axes.len(), "the slices have another number of dimensions")?;
        require(dropped_axes.iter().all(|&axis| slice[axis] <= 1), "a dimension that is dropped has several elements")?;
        require(sizes(whole, &batch_axes[0]) == sizes(&index_dims, &batch_axes[1]), "the batch dimensions differ")?;

        let mut dims: Dims = smallvec::smallvec![0; window_axes.len() + list_axes.len()];
        let [mut view, mut index_view] =
            [whole.len(), index_dims.len()].map(|rank| View::new(rank, dims.iter().map(|_| Stride::NONE)));
        for (&axis, &from) in window_axes.iter().zip(&sliced_axes) {
            (dims[axis], view.strides[axis]) = (slice[from], Stride::along(from));
        }
        for (&axis, &from) in list_axes.iter().zip(&listing_axes) {
            (dims[axis], index_view.strides[axis]) = (index_dims[from], Stride::along(from));
            if let Some(pair) = batch_axes[1].iter().position(|&batch| batch == from) {
                view.strides[axis] = Stride::along(batch_axes[0][pair]);
            }
        }
        Shape::new(Element::S32, &dims).check()?;
        let start = |(number, &axis): (usize, &usize)| {
            index_view.origin[*vector_axis] = number as i64;
            (self.graph.view(indices, index_view.clone(), &dims), axis, whole[axis] - slice[axis].max(1))
        };
        let starts = indexed_axes.iter().enumerate().map(start).collect();
        Ok(Slices { view, dims, starts })
    }

    pub(super) fn scatter(
        &mut self,
        operands: &[NodeId],
        indexing: &Indexing,
        is_unique: bool,
        combiner: ComputationId,
    ) -> Result<Nodes> {
        let (arrays, rest) = operands.split_at(operands.len() / 2);
        let (indices, updates) = match rest {
            [indices, updates @ ..] if updates.len() == arrays.len() => (*indices, updates),
            _ => return Err(wrong_count(operands)),
        };
        let elements = self.elements(arrays)?;
        require(self.elements(updates)? == elements, "the updates have another type")?;
        let combiner = self.combiner(combiner, &elements.repeat(2), &elements)?;
        let (whole, update_dims) = (self.graph.dims(arrays[0]), self.graph.dims(updates[0]));
        if product(&whole) == 0 || product(&update_dims) == 0 {
            return Ok(arrays.into());
        }
        let list_axes = distinct_axes(&indexing.window_axes, update_dims.len())?;
        let sliced_axes =
            distinct_axes(&[&indexing.collapsed_axes[..], &indexing.batch_axes[0]].concat(), whole.len())?;
        let mut slice: Dims = smallvec::smallvec![1; whole.len()];
        for (&axis, &from) in sliced_axes.iter().zip(&indexing.window_axes) {
            slice[axis] = update_dims[from];
            require(slice[axis] <= whole[axis], "the updates don't fit in the operand")?;
        }
        let Slices { view, dims, starts } = self.slices(&whole, indices, indexing, &slice)?;
        same_shape(&self.graph[updates[0]].shape, &Shape::new(elements[0], &dims), "update")?;

        let is_shifted = |axis| starts.iter().any(|&(_, shifted, limit)| shifted == axis && limit > 0);
        let mut colliding: Axes = list_axes.into_iter().filter(|&axis| view.strides[axis].step == 0).collect();
        if is_unique || product(&sizes(&dims, &colliding)) == 1 {
            colliding.clear();
        } else {
            colliding.extend(indexing.window_axes.iter().copied().filter(|&axis| is_shifted(view.strides[axis].axis)));
        }
        let graph = &mut self.graph;
        let all_places = graph.places(&whole);
        let mut places = graph.gather(all_places, view, &dims, &starts);
        let nowhere = graph.fill(places, -1);
        for (start, _, limit) in starts {
            // A negative start becomes a large one.
            let start =
                graph.convert(start, if graph.element(start).bits() > 32 { Element::U64 } else { Element::U32 });
            let fits = graph.compare(Comparison::LessOrEqual, start, limit);
            places = graph.select(fits, places, nowhere);
        }
        self.scatter_to(arrays, places, updates, &colliding, combiner)
    }

    /// `places` has the shape of the updates. Two are equal only if their indices differ in `colliding` axes alone.
    pub(super) fn scatter_to(
        &mut self,
        arrays: &[NodeId],
        places: NodeId,
        updates: &[NodeId],
        colliding: &[usize],
        combiner: Rc<Combiner>,
    ) -> Result<Nodes> {
        let dims = self.graph.dims(places);
        let row = product(&sizes(&dims, colliding));
        let atomic = atomic_form(&combiner).filter(|_| row > LONGEST_ORDERED_ROW);
        let (row, colliding) = if atomic.is_some() { (1, &[][..]) } else { (row, colliding) };
        let order = [&distinct_axes(colliding, dims.len())?[..], colliding].concat();
        let mut operands: Nodes = arrays.iter().map(|&array| self.graph.fresh(array)).collect();
        operands.extend([places].iter().chain(updates).map(|&it| self.graph.transpose(it, &order)));
        let scatter = self.graph.add_like(Op::Scatter { row, atomic, combiner }, &operands);
        Ok(self.graph.changed_in_place(scatter, arrays.len()))
    }
}

fn atomic_form(combiner: &Combiner) -> Option<AtomicOp> {
    let (result, element) = match combiner.results[..] {
        [result] if combiner.terms[result].1.bits() >= 32 => &combiner.terms[result],
        _ => return None,
    };
    if *result == Term::Argument(1) {
        return Some(AtomicOp::Store);
    }
    Some(match Function::instruction(combiner.simple()?, *element)? {
        IrOp::Add => AtomicOp::Add,
        IrOp::FAdd => AtomicOp::FAdd,
        IrOp::SMin => AtomicOp::SMin,
        IrOp::SMax => AtomicOp::SMax,
        IrOp::UMin => AtomicOp::UMin,
        IrOp::UMax => AtomicOp::UMax,
        _ => return None,
    })
}
