//! Tells the comparators that are sure to give an order.

use rustc_hash::FxHashMap;

use crate::Comparison::{Equal, Greater, Less, Unequal};
use crate::Function::{And, Compare, CompareTotally, CompareWeakly, Or};
use crate::graph::{Combiner, Term};

/// What a term computes from the elements that are compared.
#[derive(Clone, Copy)]
struct Key {
    /// The same for terms that differ only in which element they read.
    formula: usize,
    /// A bit for each of the two elements that it reads.
    sides: u8,
}

/// It knows a comparison of one key of each element, and `less or (equal and ...)` for several keys.
pub fn is_order(comparator: &Combiner) -> bool {
    let keys = keys(comparator);
    let binary = |term: usize| match &comparator.terms[term].0 {
        Term::Apply(function, operands) if let [left, right] = operands[..] => Some((*function, left, right)),
        _ => None,
    };
    let comparison = |term: usize| {
        let (function, left, right) = binary(term)?;
        let comparison = match function {
            Compare(_) if comparator.terms[left].1.is_float() => return None,
            Compare(comparison) | CompareTotally(comparison) | CompareWeakly(comparison) => comparison,
            _ => return None,
        };
        let (left, right) = (keys[left], keys[right]);
        let is_mirrored = left.formula == right.formula && matches!((left.sides, right.sides), (1, 2) | (2, 1));
        is_mirrored.then_some((comparison, (std::mem::discriminant(&function), left.formula)))
    };
    let mut term = comparator.results[0];
    while let Some((Or, first, tie)) = binary(term)
        && let Some((And, same, rest)) = binary(tie)
        && let Some((Less | Greater, key)) = comparison(first)
        && comparison(same) == Some((Equal, key))
    {
        term = rest;
    }
    comparison(term).is_some_and(|(comparison, _)| !matches!(comparison, Equal | Unequal))
}

/// By term. A comparator's arguments alternate between the two elements.
fn keys(comparator: &Combiner) -> Vec<Key> {
    let (mut formulas, mut keys) = (FxHashMap::default(), Vec::<Key>::new());
    for (term, element) in &comparator.terms {
        let (formula, sides) = match term {
            Term::Argument(index) => (Term::Argument(index / 2), 1 << (index % 2)),
            Term::Constant(bits) => (Term::Constant(*bits), 0),
            Term::Apply(function, operands) => (
                Term::Apply(*function, operands.iter().map(|&operand| keys[operand].formula).collect()),
                operands.iter().fold(0, |sides, &operand| sides | keys[operand].sides),
            ),
        };
        keys.push(Key { formula: *formulas.entry((formula, *element)).or_insert(keys.len()), sides });
    }
    keys
}
