//! Each node as a function from an index to a value. An index is always within its array.

use smallvec::SmallVec;
use wavesmith_ir::{Emit, Flags, IntCond, Op as IrOp, Value};

use super::Emitter;
use super::code::Values;
use super::index::{Coordinate, Index};
use crate::graph::{Combiner, NodeId, Op, Term, View};
use crate::program::Padding;
use crate::{Element, scalar};

impl Emitter<'_> {
    /// Computes a root of this kernel, at the index that has the same place in row-major order.
    pub fn define(&mut self, root: NodeId, index: &[Coordinate]) -> Value {
        let index = self.regroup(index, &self.graph[root].shape.dims);
        self.compute(root, &index)
    }

    /// The same for any other node.
    pub fn element_at(&mut self, node: NodeId, index: &[Coordinate]) -> Value {
        let index = self.regroup(index, &self.graph[node].shape.dims);
        self.element(node, &index)
    }

    /// A chain of elementwise nodes may be of any length, so it is walked without recursion.
    fn element(&mut self, wanted: NodeId, index: &[Coordinate]) -> Value {
        let key = self.indices.get(index).copied().unwrap_or_else(|| {
            self.indices.insert(index.to_vec(), self.indices.len());
            self.indices.len() - 1
        });
        let mut waiting: SmallVec<[NodeId; 16]> = smallvec::smallvec![wanted];
        let mut value = Value::NONE;
        while let Some(&id) = waiting.last() {
            let (node, is_root) = (&self.graph[id], self.fusion.is_root[id]);
            let known = |id: NodeId| self.held.get(&id).copied().or_else(|| self.elements.get((id, key)));
            value = match (known(id), &node.op) {
                (Some(value), _) => value,
                (None, &Op::Map(function)) if !is_root => {
                    let args: Values = node.operands.iter().map_while(|&operand| known(operand)).collect();
                    if let Some(&missing) = node.operands.get(args.len()) {
                        waiting.push(missing);
                        continue;
                    }
                    self.pos = node.pos;
                    let value = scalar::apply(self, function, self.graph.element(node.operands[args.len() - 1]), &args);
                    self.elements.insert((id, key), value);
                    value
                }
                (None, _) => {
                    let value = if is_root { self.read(id, index) } else { self.compute(id, index) };
                    self.elements.insert((id, key), value);
                    value
                }
            };
            waiting.pop();
        }
        value
    }

    fn read(&mut self, root: NodeId, index: &[Coordinate]) -> Value {
        let address = self.address(root, index);
        self.load(address, self.graph.element(root), Flags::READ_ONLY)
    }

    fn compute(&mut self, id: NodeId, index: &[Coordinate]) -> Value {
        let node = &self.graph[id];
        let operands = &node.operands[..];
        self.pos = node.pos;
        match &node.op {
            &Op::Splat(bits) => self.constant(node.shape.element.ty(), bits),
            &Op::Iota(axis) => self.value_of(index[axis]),
            &Op::Map(function) => {
                let args: Values = operands.iter().map(|&operand| self.element(operand, index)).collect();
                self.pos = node.pos;
                scalar::apply(self, function, self.graph.element(operands[args.len() - 1]), &args)
            }
            Op::View(view) => self.viewed(operands[0], view, &[], index),
            Op::Gather(view, shifts) => {
                let shift = |(&start, &(axis, limit))| (axis, self.start(start, index, limit));
                let shifts: SmallVec<[_; 2]> = operands[1..].iter().zip(shifts).map(shift).collect();
                self.viewed(operands[0], view, &shifts, index)
            }
            Op::Pad(padding) => self.padded(operands[0], operands[1], padding, index),
            &Op::Concatenate(axis) => self.piece(operands, axis, 0, index),
            Op::Update => self.updated(operands[0], operands[1], &operands[2..], index),
            &Op::Result(number) => self.outcomes[&operands[0]][number],
            // A reshape, or a fresh copy. Other roots are read, or have kernels of their own.
            _ => self.element_at(operands[0], index),
        }
    }

    fn viewed(&mut self, array: NodeId, view: &View, shifts: &[(usize, Value)], index: &[Coordinate]) -> Value {
        let dims = &self.graph[array].shape.dims;
        let coordinate = |(axis, &size): (usize, &i64)| {
            let strides = view.strides.iter().zip(index);
            let terms = strides.filter(|(stride, it)| stride.axis == axis && stride.step != 0 && it.size > 1);
            if let Some((_, &whole)) = terms.clone().find(|(stride, it)| stride.step == 1 && it.size == size) {
                return whole;
            }
            let mut sum = shifts.iter().find(|it| it.0 == axis).map(|it| it.1);
            for (stride, &coordinate) in terms {
                let value = self.value_of(coordinate);
                let term = if stride.step == 1 { value } else { self.apply_int(IrOp::Mul, value, stride.step) };
                sum = Some(sum.map_or(term, |sum| self.apply(IrOp::Add, &[sum, term])));
            }
            let sum = sum.unwrap_or_else(|| self.number(0));
            Coordinate::new(self.plus(sum, view.origin[axis]), size)
        };
        let inner: Index = dims.iter().enumerate().map(coordinate).collect();
        self.element(array, &inner)
    }

    /// An integer of any type, as an `i32` from zero to `limit`.
    fn start(&mut self, node: NodeId, index: &[Coordinate], limit: i64) -> Value {
        let (value, element) = (self.element(node, index), self.graph.element(node));
        let value = if element.is_signed() { self.apply_int(IrOp::SMax, value, 0) } else { value };
        let wide = if element.bits() == 64 { Element::U64 } else { Element::U32 };
        let value = scalar::convert(self, value, element, wide);
        let clamped = self.apply_int(IrOp::UMin, value, limit);
        scalar::convert(self, clamped, wide, Element::U32)
    }

    /// The array is read even where the filler is chosen, at an index that it has, so that there is no branch.
    fn padded(&mut self, array: NodeId, filler: NodeId, padding: &[Padding], index: &[Coordinate]) -> Value {
        let (mut inner, mut is_inside) = (Index::from_slice(index), None);
        for (axis, &padding) in padding.iter().enumerate().filter(|(_, it)| **it != Padding::default()) {
            let (size, outer) = (self.graph[array].shape.dims[axis], self.value_of(index[axis]));
            let (shifted, period) = (self.plus(outer, -i64::from(padding.low)), i64::from(padding.interior) + 1);
            let bound = if padding.low > 0 || padding.high > 0 { i64::MAX } else { 0 };
            let (spread, is_within) = self.confine(shifted, bound, padding.span(size));
            (inner[axis], is_inside) = (spread, self.both(is_inside, is_within));
            if period > 1 {
                let spread = self.value_of(spread);
                let (gap, zero) = (self.apply_int(IrOp::URem, spread, period), self.number(0));
                let is_on_element = self.icmp(IntCond::Eq, gap, zero);
                is_inside = self.both(is_inside, Some(is_on_element));
                inner[axis] = Coordinate::new(self.apply_int(IrOp::UDiv, spread, period), size);
            }
        }
        let (value, filler) = (self.element(array, &inner), self.element(filler, &[]));
        is_inside.map_or(value, |is_inside| self.select(is_inside, value, filler))
    }

    /// Finds by halving which of the pieces, whose first starts at `offset`, holds the element.
    fn piece(&mut self, pieces: &[NodeId], axis: usize, offset: i64, index: &[Coordinate]) -> Value {
        let (graph, place) = (self.graph, self.value_of(index[axis]));
        let length = |&piece: &NodeId| graph[piece].shape.dims[axis];
        if let [only] = pieces {
            let mut inner = Index::from_slice(index);
            inner[axis] = Coordinate::new(self.plus(place, -offset), length(only));
            return self.element(*only, &inner);
        }
        let (first, second) = pieces.split_at(pieces.len() / 2);
        let middle = offset + first.iter().map(length).sum::<i64>();
        let is_in_first = self.is_below(place, middle);
        self.either(is_in_first, |emitter, is_in_first| match is_in_first {
            true => emitter.piece(first, axis, offset, index),
            false => emitter.piece(second, axis, middle, index),
        })
    }

    fn updated(&mut self, array: NodeId, update: NodeId, starts: &[NodeId], index: &[Coordinate]) -> Value {
        let (mut inner, mut is_inside, graph) = (Index::from_slice(index), None, self.graph);
        for (axis, &size) in graph[update].shape.dims.iter().enumerate().filter(|&(at, &size)| size < index[at].size) {
            let (start, outer) = (self.start(starts[axis], &[], index[axis].size - size), self.value_of(index[axis]));
            let shifted = self.apply(IrOp::Sub, &[outer, start]);
            let (coordinate, is_within) = self.confine(shifted, i64::MAX, size);
            (inner[axis], is_inside) = (coordinate, self.both(is_inside, is_within));
        }
        let (new, old) = (self.element(update, &inner), self.element(array, index));
        is_inside.map_or(new, |is_inside| self.select(is_inside, new, old))
    }

    /// Applies a combiner to two sets of values.
    pub fn combine(&mut self, combiner: &Combiner, first: &[Value], second: &[Value]) -> Values {
        combiner.evaluate(|term, element, args| match *term {
            Term::Argument(index) => first.get(index).copied().unwrap_or_else(|| second[index - first.len()]),
            Term::Constant(bits) => self.constant(element.ty(), bits),
            Term::Apply(function, _) => scalar::apply(self, function, element, args),
        })
    }
}
