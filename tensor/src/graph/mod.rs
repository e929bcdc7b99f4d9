//! A program as a graph of a few primitives, with no calls. Equal nodes are one node, and constants fold.
//!
//! The methods that add nodes check nothing: `lower` has done that.

mod combiner;
mod view;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_ir::{AtomicOp, Pos};

use crate::program::Padding;
use crate::scalar::Folder;
use crate::{Comparison, Dims, Element, Function, Shape};
pub use combiner::{Combiner, Term};
pub use view::{Stride, View};

/// Operands come before their users.
pub type NodeId = usize;
pub type Nodes = SmallVec<[NodeId; 3]>;

/// The innermost `Loop` that a node is computed in, named by a number that is greater for inner ones. Zero is none.
pub type Scope = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Parameter(usize),
    /// A scalar that a combiner takes, while the combiner is being built.
    Argument(usize),
    /// Within a `Loop`, the present value of what starts as this `Fresh` node.
    State(NodeId),
    /// The bits of every element.
    Splat(u64),
    Table(Arc<[u8]>),
    /// Each element is its index along this axis.
    Iota(usize),
    Map(Function),
    View(View),
    /// A view of the first operand that each further one shifts along an axis, by from zero up to a limit.
    Gather(View, SmallVec<[(usize, i64); 2]>),
    Reshape,
    /// `(array, scalar)`
    Pad(Vec<Padding>),
    Concatenate(usize),
    /// `(array, update, starts...)`
    Update,
    /// Its operand, in a buffer of its own. The number keeps it apart from others.
    Fresh(usize),

    // These have no value of their own, but that of each `Result`.
    /// `(arrays..., initial scalars...)`
    Reduce {
        axes: Range<usize>,
        combiner: Rc<Combiner>,
    },
    /// `[batch, m, k]` times `[batch, n, k]`, and for each whether `k` runs along memory.
    Dot {
        is_k_minor: [bool; 2],
    },
    /// `(fresh arrays..., places, updates...)`. Changes the arrays where they lie, at each place that isn't negative.
    /// The updates are rows of this length. Those in a row apply in order; rows don't collide, unless it is atomic.
    Scatter {
        row: i64,
        atomic: Option<AtomicOp>,
        combiner: Rc<Combiner>,
    },
    /// `(fresh initial states..., fresh next states...)`. Repeats while the first state holds.
    Loop(Scope),
    Result(usize),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub operands: Nodes,
    pub shape: Shape,
    pub pos: Pos,
    pub scope: Scope,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub parameters: Vec<Shape>,
    /// Each has a buffer of its own, or is empty.
    pub results: Vec<NodeId>,
    /// Of the operation being lowered.
    pub pos: Pos,
    pub scope: Scope,
    known: FxHashMap<(Op, Nodes, Shape), NodeId>,
    folder: Folder,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    pub fn dims(&self, node: NodeId) -> Dims {
        self[node].shape.dims.clone()
    }

    pub fn element(&self, node: NodeId) -> Element {
        self[node].shape.element
    }

    pub fn count(&self, node: NodeId) -> i64 {
        self[node].shape.count()
    }

    pub fn splat_bits(&self, node: NodeId) -> Option<u64> {
        if let Op::Splat(bits) = self[node].op { Some(bits) } else { None }
    }

    /// The node whose buffer holds this one's value.
    pub fn owner(&self, node: NodeId) -> NodeId {
        match self[node].op {
            Op::State(initial) => initial,
            Op::Result(index) => match &self[self[node].operands[0]] {
                Node { op: Op::Scatter { .. } | Op::Loop(_), operands, .. } => operands[index],
                _ => node,
            },
            _ => node,
        }
    }

    /// An empty array is always a `Splat`, so no other node is ever empty.
    pub fn add(&mut self, op: Op, operands: &[NodeId], shape: Shape) -> NodeId {
        let (op, operands) = if shape.count() == 0 { (Op::Splat(0), &[][..]) } else { (op, operands) };
        let scope = match op {
            Op::State(_) | Op::Fresh(_) | Op::Loop(_) => self.scope,
            _ => operands.iter().map(|&operand| self[operand].scope).max().unwrap_or(0),
        };
        let Self { nodes, known, pos, .. } = self;
        *known.entry((op, Nodes::from_slice(operands), shape)).or_insert_with_key(|key| {
            let (op, operands, shape) = key.clone();
            nodes.push(Node { op, operands, shape, pos: *pos, scope });
            nodes.len() - 1
        })
    }

    /// One whose shape is that of the first operand.
    pub fn add_like(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        self.add(op, operands, self[operands[0]].shape.clone())
    }

    pub fn fresh(&mut self, node: NodeId) -> NodeId {
        self.add_like(Op::Fresh(self.nodes.len()), &[node])
    }

    /// The results of a node that changes its first operands where they lie.
    pub fn changed_in_place(&mut self, node: NodeId, count: usize) -> Nodes {
        let result = |index| self.add(Op::Result(index), &[node], self[self[node].operands[index]].shape.clone());
        (0..count).map(result).collect()
    }

    /// An array like `like`, full of a number.
    pub fn fill(&mut self, like: NodeId, value: i64) -> NodeId {
        let shape = self[like].shape.clone();
        self.add(Op::Splat(shape.element.encode(value as f64)), &[], shape)
    }

    pub fn scalar(&mut self, element: Element, value: i64) -> NodeId {
        self.add(Op::Splat(element.encode(value as f64)), &[], Shape::new(element, &[]))
    }

    pub fn iota(&mut self, dims: &[i64], axis: usize) -> NodeId {
        self.add(Op::Iota(axis), &[], Shape::new(Element::S32, dims))
    }

    /// Each element is its place in row-major order.
    pub fn places(&mut self, dims: &[i64]) -> NodeId {
        let flat = self.iota(&[crate::shape::product(dims)], 0);
        self.reshape(flat, dims)
    }

    /// The operands have one shape.
    pub fn apply(&mut self, function: Function, operands: &[NodeId]) -> NodeId {
        let last = operands[operands.len() - 1];
        let shape = Shape { element: function.result(self.element(last)), dims: self.dims(last) };
        match function {
            Function::Convert(to) | Function::Bitcast(to) if to == self.element(last) => return last,
            // So that what may be stored is the array, and not its many windows.
            Function::Convert(_)
                if let Op::View(view) = &self[last].op
                    && self.count(self[last].operands[0]) < shape.count() =>
            {
                let (view, converted) = (view.clone(), self.apply(function, &[self[last].operands[0]]));
                return self.view(converted, view, &shape.dims);
            }
            Function::Select if let Some(bits) = self.splat_bits(operands[0]) => return operands[2 - bits as usize],
            _ => {}
        }
        let constant = |&operand: &NodeId| Some((self.element(operand), self.splat_bits(operand)?));
        let constants: Option<SmallVec<[_; 3]>> = operands.iter().map(constant).collect();
        match constants.and_then(|constants| self.folder.apply(function, &constants)) {
            Some(bits) => self.add(Op::Splat(bits), &[], shape),
            None => self.add(Op::Map(function), operands, shape),
        }
    }

    /// With a number as the second operand.
    pub fn apply_number(&mut self, function: Function, left: NodeId, right: i64) -> NodeId {
        let right = self.fill(left, right);
        self.apply(function, &[left, right])
    }

    pub fn compare(&mut self, comparison: Comparison, left: NodeId, right: i64) -> NodeId {
        self.apply_number(Function::Compare(comparison), left, right)
    }

    pub fn convert(&mut self, node: NodeId, to: Element) -> NodeId {
        self.apply(Function::Convert(to), &[node])
    }

    pub fn select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> NodeId {
        self.apply(Function::Select, &[condition, if_true, if_false])
    }
}
