//! A program with its setting, and the strategy that makes and shrinks them.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use crate::generate::generate;
use crate::setting::Setting;

/// A way to make a program simpler: some lines, and the text to put in their place. Edits nest, but never cross.
pub struct Edit {
    pub lines: Range<usize>,
    pub text: String,
}

#[derive(Clone)]
pub struct Case {
    pub setting: Setting,
    lines: Rc<Vec<String>>,
    /// Inner edits come before the edits around them.
    edits: Rc<Vec<Edit>>,
    applied: Vec<usize>,
}

impl Case {
    pub fn new(setting: Setting, lines: Vec<String>, edits: Vec<Edit>) -> Self {
        Self { setting, lines: lines.into(), edits: edits.into(), applied: Vec::new() }
    }

    pub fn source(&self) -> String {
        let mut lines: Vec<&str> = self.lines.iter().map(String::as_str).collect();
        for edit in self.applied.iter().map(|&number| &self.edits[number]) {
            lines[edit.lines.clone()].fill("");
            lines[edit.lines.start] = &edit.text;
        }
        lines.join("\n")
    }

    fn is_superseded(&self, number: usize) -> bool {
        let covers =
            |other: usize| other >= number && self.edits[other].lines.contains(&self.edits[number].lines.start);
        self.applied.iter().any(|&other| covers(other))
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the program of seed {}", self.setting.seed)
    }
}

/// The programs of the seeds that another strategy gives.
#[derive(Debug)]
pub struct Programs<S>(pub S);

impl<S: Strategy<Value = u64>> Strategy for Programs<S> {
    type Tree = Shrinker;
    type Value = Case;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let case = generate(self.0.new_tree(runner)?.current());
        Ok(Shrinker { untried: case.edits.len(), case, is_trying: false, has_shrunk: false })
    }
}

/// Tries each edit, from the last and outermost on, in rounds until one brings nothing.
pub struct Shrinker {
    case: Case,
    untried: usize,
    /// Whether the last of the applied edits awaits its verdict.
    is_trying: bool,
    has_shrunk: bool,
}

impl Shrinker {
    fn try_next(&mut self) -> bool {
        let next = (0..self.untried).rfind(|&number| !self.case.is_superseded(number));
        if next.is_none() && std::mem::take(&mut self.has_shrunk) {
            self.untried = self.case.edits.len();
            return self.try_next();
        }
        (self.untried, self.is_trying) = (next.unwrap_or(0), next.is_some());
        self.case.applied.extend(next);
        self.is_trying
    }
}

impl ValueTree for Shrinker {
    type Value = Case;

    fn current(&self) -> Case {
        self.case.clone()
    }

    fn simplify(&mut self) -> bool {
        self.has_shrunk |= self.is_trying;
        self.try_next()
    }

    fn complicate(&mut self) -> bool {
        self.is_trying && self.case.applied.pop().is_some() && self.try_next()
    }
}
