//! Checks each operation of a program, and rewrites it as primitives.

mod comparator;
mod contraction;
mod control;
mod elementwise;
mod indexing;
mod movement;
mod reduction;
mod sort;
mod window;

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::graph::{Combiner, Graph, NodeId, Nodes, Op};
use crate::program::{ArrayId, Axes, ComputationId, Instruction, Operation};
use crate::{Dims, Element, Error, ErrorKind, Options, Program, Shape, limits};

/// The graph's position tells where a failure lies.
type Result<T> = std::result::Result<T, ErrorKind>;

fn require(holds: bool, complaint: &str) -> Result<()> {
    ErrorKind::require(holds, complaint)
}

pub fn lower(program: &Program, options: Options) -> std::result::Result<Graph, Error> {
    let values = vec![None; program.shapes.len()];
    let mut lowering = Lowering { program, options, graph: Graph::default(), values, depth: 0, work: 0, guard: None };
    match lowering.entry() {
        Ok(()) => Ok(lowering.graph),
        Err(kind) => Err(Error { pos: lowering.graph.pos, kind }),
    }
}

struct Lowering<'a> {
    program: &'a Program,
    options: Options,
    graph: Graph,
    /// By `ArrayId`, from the latest run of its computation.
    values: Vec<Option<NodeId>>,
    depth: i64,
    work: i64,
    /// Within a conditional, whether this branch is the one taken.
    guard: Option<NodeId>,
}

impl<'a> Lowering<'a> {
    fn entry(&mut self) -> Result<()> {
        let entry = self.computation(self.program.entry)?;
        self.graph.pos = entry.pos;
        let mut parameters = Nodes::new();
        for (index, &array) in entry.parameters.iter().enumerate() {
            let shape = self.shape(array)?;
            self.graph.parameters.push(shape.clone());
            parameters.push(self.graph.add(Op::Parameter(index), &[], shape.clone()));
        }
        let mut taken = FxHashSet::default();
        for result in self.call(self.program.entry, &parameters)? {
            let node = &self.graph[result];
            let has_buffer_elsewhere = match node.op {
                Op::Parameter(_) | Op::Table(_) | Op::Splat(_) => true,
                Op::Result(_) => matches!(self.graph[node.operands[0]].op, Op::Loop(_)),
                _ => false,
            };
            let result = if has_buffer_elsewhere || !taken.insert(result) { self.graph.fresh(result) } else { result };
            self.graph.results.push(result);
        }
        Ok(())
    }

    fn computation(&self, id: ComputationId) -> Result<&'a crate::program::Computation> {
        self.program.computations.get(id).ok_or_else(|| ErrorKind::Invalid("a computation is missing".to_owned()))
    }

    fn shape(&self, array: ArrayId) -> Result<&'a Shape> {
        let shape =
            self.program.shapes.get(array).ok_or_else(|| ErrorKind::Invalid("a shape is missing".to_owned()))?;
        shape.check().map(|()| shape)
    }

    fn nodes(&self, arrays: &[ArrayId]) -> Result<Nodes> {
        let nodes = arrays.iter().map(|&array| *self.values.get(array)?).collect::<Option<_>>();
        nodes.ok_or_else(|| ErrorKind::Invalid("a value is used before it is defined".to_owned()))
    }

    /// Gives arrays their values. `what` they are is for the message if the shapes differ.
    fn bind(&mut self, arrays: &[ArrayId], nodes: &[NodeId], what: &str) -> Result<()> {
        if arrays.len() != nodes.len() {
            return Err(ErrorKind::Invalid(format!(
                "there are {} {what}s, but {} are declared",
                nodes.len(),
                arrays.len()
            )));
        }
        for (&array, &node) in arrays.iter().zip(nodes) {
            same_shape(&self.graph[node].shape, self.shape(array)?, what)?;
            self.values[array] = Some(node);
        }
        Ok(())
    }

    fn call(&mut self, id: ComputationId, arguments: &[NodeId]) -> Result<Nodes> {
        let (computation, caller) = (self.computation(id)?, self.graph.pos);
        self.depth += 1;
        ErrorKind::check_limit(self.depth, limits::NESTING, "levels of computations within computations")?;
        self.bind(&computation.parameters, arguments, "argument")?;
        self.work += computation.results.len() as i64;
        for instruction in &computation.instructions {
            self.graph.pos = instruction.pos;
            self.work += 1 + instruction.operands.len() as i64;
            check_work(self.work.max(self.graph.nodes.len() as i64))?;
            let results = self.instruction(instruction)?;
            self.bind(&instruction.results, &results, "result")?;
        }
        let results = self.nodes(&computation.results)?;
        (self.graph.pos, self.depth) = (caller, self.depth - 1);
        Ok(results)
    }

    /// A computation from scalars of these types to scalars of those.
    fn combiner(&mut self, id: ComputationId, from: &[Element], to: &[Element]) -> Result<Rc<Combiner>> {
        let arguments = self.graph.arguments(from);
        let results = self.call(id, &arguments)?;
        require(results.len() == to.len(), "the computation has the wrong number of results")?;
        for (&result, &element) in results.iter().zip(to) {
            same_shape(&self.graph[result].shape, &Shape::new(element, &[]), "computation's result")?;
        }
        self.graph.combiner(&arguments, &results)
    }

    /// The types of arrays that must have the same dimensions, of which there must be one or more.
    fn elements(&self, arrays: &[NodeId]) -> Result<Vec<Element>> {
        require(!arrays.is_empty(), "an operand is missing")?;
        let dims = &self.graph[arrays[0]].shape.dims;
        require(arrays.iter().all(|&it| self.graph[it].shape.dims == *dims), "the operands' dimensions differ")?;
        Ok(arrays.iter().map(|&array| self.graph.element(array)).collect())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<Nodes> {
        let operands = &self.nodes(&instruction.operands)?[..];
        let first_result = || match instruction.results.first() {
            Some(&array) => self.shape(array),
            None => Err(ErrorKind::Invalid("the operation needs a result".to_owned())),
        };
        match &instruction.operation {
            Operation::Identity => Ok(operands.into()),
            &Operation::Call(callee) => self.call(callee, operands),
            Operation::Case(branches) => self.case(operands, branches),
            &Operation::While { condition, body } => self.repeat(operands, condition, body),
            Operation::Reduce { axes, combiner } => self.reduce(operands, axes, *combiner),
            Operation::ReduceWindow { window, combiner } => self.reduce_window(operands, window, *combiner),
            Operation::Scatter { indexing, is_unique, combiner } => {
                self.scatter(operands, indexing, *is_unique, *combiner)
            }
            &Operation::Sort { axis, comparator } => self.sort(operands, axis, comparator),
            &Operation::TopK { largest } => self.top_k(operands, largest, first_result()?),
            operation => Ok(smallvec::smallvec![self.single(operation, operands, first_result()?)?]),
        }
    }

    /// An operation with one result, which is declared to have this shape.
    fn single(&mut self, operation: &Operation, operands: &[NodeId], result: &Shape) -> Result<NodeId> {
        match (operation, operands) {
            (Operation::Constant(bytes), []) => self.constant(bytes, result),
            (&Operation::Iota(axis), []) => {
                distinct_axes(&[axis], result.dims.len())?;
                let iota = self.graph.iota(&result.dims, axis);
                Ok(self.graph.convert(iota, result.element))
            }
            (&Operation::Elementwise(function), _) => self.elementwise(function, operands),
            (Operation::Clamp, &[low, array, high]) => self.clamp(low, array, high),
            (Operation::Convert, &[array]) => Ok(self.graph.convert(array, result.element)),
            (Operation::BitcastConvert, &[array]) => self.bitcast(array, result.element),
            (&Operation::Map(computation), _) => {
                let combiner = self.combiner(computation, &self.elements(operands)?, &[result.element])?;
                Ok(self.graph.map(&combiner, operands)[0])
            }
            (Operation::Broadcast(axes), &[array]) => self.broadcast(array, axes, &result.dims),
            (Operation::Reshape, &[array]) => self.reshape(array, &result.dims),
            (Operation::Transpose(order), &[array]) => self.transpose(array, order),
            (Operation::Reinterpret { from, to }, &[array]) => self.reinterpret(array, from, to, result),
            (Operation::Reverse(axes), &[array]) => {
                distinct_axes(axes, self.graph.dims(array).len()).map(|_| self.graph.reverse(array, axes))
            }
            (Operation::Slice(ranges), &[array]) => self.slice(array, ranges),
            (Operation::Pad(padding), &[array, filler]) => self.pad(array, filler, padding),
            (&Operation::Concatenate(axis), [_, ..]) => self.concatenate(operands, axis),
            (Operation::DynamicSlice, [array, starts @ ..]) => self.dynamic_slice(*array, starts, &result.dims),
            (Operation::DynamicUpdateSlice, [array, update, starts @ ..]) => self.update(*array, *update, starts),
            (Operation::Gather { indexing, slice_sizes }, &[array, indices]) => {
                self.gather(array, indices, indexing, &slice_sizes.iter().map(|&size| size.into()).collect::<Dims>())
            }
            (Operation::SelectAndScatter { window, select, scatter }, &[array, source, initial]) => {
                self.select_and_scatter([array, source, initial], window, *select, *scatter)
            }
            (Operation::Dot { batch, contracting }, &[left, right]) => {
                self.dot([left, right], batch, contracting, result.element)
            }
            (Operation::Convolution(convolution), &[input, filter]) => {
                self.convolution(input, filter, convolution, result.element)
            }
            _ => Err(wrong_count(operands)),
        }
    }
}

fn check_work(size: i64) -> Result<()> {
    ErrorKind::check_limit(size, limits::OPERATIONS, "operations and operands, with every call inlined")
}

fn wrong_count(operands: &[NodeId]) -> ErrorKind {
    ErrorKind::Invalid(format!("the operation doesn't take {} operands", operands.len()))
}

fn same_shape(found: &Shape, expected: &Shape, what: &str) -> Result<()> {
    if found == expected { Ok(()) } else { Err(ErrorKind::Invalid(format!("the {what} is {found}, not {expected}"))) }
}

/// Checks a list of axes, and gives those that it leaves out.
fn distinct_axes(axes: &[usize], rank: usize) -> Result<Axes> {
    let others: Axes = (0..rank).filter(|axis| !axes.contains(axis)).collect();
    require(others.len() + axes.len() == rank, "a dimension's number is repeated or out of range").map(|()| others)
}

/// Checks that `order` lists every axis once, and gives the place of each in it.
fn inverse(order: &[usize], rank: usize) -> Result<Axes> {
    require(distinct_axes(order, rank)?.is_empty(), "a dimension is not listed")?;
    let mut places: Axes = (0..rank).collect();
    places.sort_by_key(|&place| order[place]);
    Ok(places)
}

fn sizes(dims: &[i64], axes: &[usize]) -> Dims {
    axes.iter().map(|&axis| dims[axis]).collect()
}
