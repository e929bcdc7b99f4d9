//! Constants, and operations on each element.

use std::sync::Arc;

use super::{Lowering, Result, require, same_shape, wrong_count};
use crate::graph::{NodeId, Nodes, Op};
use crate::program::Axes;
use crate::{Element, ErrorKind, Function, Shape};

impl Lowering<'_> {
    pub(super) fn constant(&mut self, bytes: &Arc<[u8]>, shape: &Shape) -> Result<NodeId> {
        let size = shape.element.bytes();
        require(bytes.len() == size || bytes.len() as u64 == shape.bytes(), "the constant doesn't fit its shape")?;
        ErrorKind::check_limit(bytes.len() as i64, wavesmith_ir::MAX_GLOBAL_BYTES.into(), "bytes in a constant")?;
        self.work += bytes.len() as i64 >> 10;
        let is_splat = bytes.chunks(size).all(|element| element == &bytes[..size]);
        let op = if is_splat { Op::Splat(shape.element.bits_in(bytes)) } else { Op::Table(bytes.clone()) };
        Ok(self.graph.add(op, &[], shape.clone()))
    }

    pub(super) fn elementwise(&mut self, function: Function, operands: &[NodeId]) -> Result<NodeId> {
        if operands.len() != function.arity() {
            return Err(wrong_count(operands));
        }
        let (mut operands, last) = (Nodes::from_slice(operands), operands[operands.len() - 1]);
        let shape = self.graph[last].shape.clone();
        let is_select = function == Function::Select;
        if is_select {
            operands[0] = self.graph.spread(operands[0], last);
            same_shape(&self.graph[operands[0]].shape, &Shape::new(Element::Pred, &shape.dims), "condition")?;
        }
        operands[is_select.into()..].iter().try_for_each(|&it| same_shape(&self.graph[it].shape, &shape, "operand"))?;
        if !function.takes(shape.element) {
            return Err(ErrorKind::Invalid(format!("the operation doesn't take {}", shape.element.name())));
        }
        let is_fast = self.options.fast_min_max && shape.element.is_float();
        let function = match function {
            Function::Maximum if is_fast => Function::FastMaximum,
            Function::Minimum if is_fast => Function::FastMinimum,
            other => other,
        };
        Ok(self.graph.apply(function, &operands))
    }

    pub(super) fn clamp(&mut self, low: NodeId, array: NodeId, high: NodeId) -> Result<NodeId> {
        let [low, high] = [low, high].map(|bound| self.graph.spread(bound, array));
        let raised = self.elementwise(Function::Maximum, &[low, array])?;
        self.elementwise(Function::Minimum, &[raised, high])
    }

    /// The parts of a wider element lie along a last axis, the lowest first.
    pub(super) fn bitcast(&mut self, array: NodeId, to: Element) -> Result<NodeId> {
        let (from, mut dims) = (self.graph.element(array), self.graph.dims(array));
        let graph = &mut self.graph;
        let (Some(from_bits), Some(to_bits)) =
            (Element::integer(from.bits(), false), Element::integer(to.bits(), false))
        else {
            return require(from == to, "a `pred` has no bits to reinterpret").map(|()| array);
        };
        if from_bits == to_bits {
            return Ok(graph.apply(Function::Bitcast(to), &[array]));
        }
        let bits = graph.apply(Function::Bitcast(from_bits), &[array]);
        let regrouped = if from.bits() > to.bits() {
            let axes: Axes = (0..dims.len()).collect();
            dims.push((from.bits() / to.bits()).into());
            let (repeated, part) = (graph.broadcast(bits, &axes, &dims), graph.iota(&dims, axes.len()));
            let shift = graph.apply_number(Function::Multiply, part, to.bits().into());
            let shift = graph.convert(shift, from_bits);
            let shifted = graph.apply(Function::ShiftRightLogical, &[repeated, shift]);
            graph.convert(shifted, to_bits)
        } else {
            let parts = i64::from(to.bits() / from.bits());
            require(dims.pop() == Some(parts), "the last dimension doesn't hold one element of the result")?;
            let mut whole = graph.add(Op::Splat(0), &[], Shape::new(to_bits, &dims));
            for index in 0..parts {
                let part = graph.slice(bits, dims.len(), index, 1);
                let part = graph.reshape(part, &dims);
                let part = graph.convert(part, to_bits);
                let part = graph.apply_number(Function::ShiftLeft, part, index * i64::from(from.bits()));
                whole = graph.apply(Function::Or, &[whole, part]);
            }
            whole
        };
        Ok(graph.apply(Function::Bitcast(to), &[regrouped]))
    }
}
