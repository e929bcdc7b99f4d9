//! Computations on scalars, such as a reduction takes.

use std::collections::BTreeSet;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Graph, NodeId, Nodes, Op};
use crate::{Element, ErrorKind, Function, Shape};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Combiner {
    pub terms: Vec<(Term, Element)>,
    /// Indices of terms.
    pub results: Nodes,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Argument(usize),
    Constant(u64),
    /// To earlier terms.
    Apply(Function, Nodes),
}

impl Combiner {
    /// The one function that it applies to its two arguments, if that is commutative and associative.
    pub fn simple(&self) -> Option<Function> {
        use Function::*;
        match (&self.terms[..], &self.results[..]) {
            ([(Term::Argument(_), _), (Term::Argument(_), _), (Term::Apply(function, operands), _)], [2])
                if matches!(operands[..], [0, 1] | [1, 0]) =>
            {
                matches!(function, Add | Multiply | Maximum | Minimum | FastMaximum | FastMinimum | And | Or | Xor)
                    .then_some(*function)
            }
            _ => None,
        }
    }

    /// Whether a reduction may take in its initial value any number of times. `bits` are known for a constant.
    pub fn may_repeat(&self, bits: Option<u64>) -> bool {
        match self.simple() {
            None => false,
            Some(Function::Add | Function::Xor) => bits == Some(0),
            Some(Function::Multiply) => bits == Some(self.terms[0].1.encode(1.0)),
            Some(_) => true,
        }
    }

    /// Computes each term, from its type and its operands' values, and gives the results.
    pub fn evaluate<T: Copy>(&self, mut compute: impl FnMut(&Term, Element, &[T]) -> T) -> SmallVec<[T; 3]> {
        let mut values: SmallVec<[T; 16]> = SmallVec::new();
        for (term, element) in &self.terms {
            values.push(match term {
                Term::Apply(_, operands) => {
                    let args: SmallVec<[T; 3]> = operands.iter().map(|&operand| values[operand]).collect();
                    compute(term, self.terms[operands[operands.len() - 1]].1, &args)
                }
                _ => compute(term, *element, &[]),
            });
        }
        self.results.iter().map(|&result| values[result]).collect()
    }
}

impl Graph {
    /// Scalars to build a combiner from.
    pub fn arguments(&mut self, elements: &[Element]) -> Nodes {
        elements
            .iter()
            .map(|&element| self.add(Op::Argument(self.nodes.len()), &[], Shape::new(element, &[])))
            .collect()
    }

    /// The way from `arguments` to `results`.
    pub fn combiner(&self, arguments: &[NodeId], results: &[NodeId]) -> Result<Rc<Combiner>, ErrorKind> {
        let unmoved = |mut node: NodeId| {
            while matches!(self[node].op, Op::View(_) | Op::Reshape) {
                node = self[node].operands[0];
            }
            node
        };
        let mut waiting: BTreeSet<NodeId> = results.iter().map(|&result| unmoved(result)).collect();
        let mut reached = Vec::new();
        while let Some(node) = waiting.pop_last() {
            reached.push(node);
            waiting.extend(self[node].operands.iter().map(|&operand| unmoved(operand)));
        }
        reached.reverse();
        let indices =
            |nodes: &[NodeId]| nodes.iter().map(|&node| reached.partition_point(|&it| it < unmoved(node))).collect();
        let term = |&node: &NodeId| match self[node].op {
            Op::Argument(_) => arguments.binary_search(&node).ok().map(Term::Argument),
            Op::Splat(bits) => Some(Term::Constant(bits)),
            Op::Map(function) => Some(Term::Apply(function, indices(&self[node].operands))),
            _ => None,
        };
        let terms = reached.iter().map(|node| Some((term(node)?, self.element(*node)))).collect::<Option<_>>();
        let beyond = ErrorKind::Unsupported("a reducer or comparator that is not elementwise on its own arguments");
        Ok(Rc::new(Combiner { terms: terms.ok_or(beyond)?, results: indices(results) }))
    }

    pub fn simple_combiner(function: Function, element: Element) -> Rc<Combiner> {
        let terms = [Term::Argument(0), Term::Argument(1), Term::Apply(function, smallvec::smallvec![0, 1])];
        Rc::new(Combiner { terms: terms.map(|term| (term, element)).into(), results: smallvec::smallvec![2] })
    }

    /// Applies a combiner to each element of arrays of one shape.
    pub fn map(&mut self, combiner: &Combiner, arguments: &[NodeId]) -> Nodes {
        let dims = self.dims(arguments[0]);
        combiner.evaluate(|term, element, operands| match *term {
            Term::Argument(index) => arguments[index],
            Term::Constant(bits) => self.add(Op::Splat(bits), &[], Shape::new(element, &dims)),
            Term::Apply(function, _) => self.apply(function, operands),
        })
    }
}
