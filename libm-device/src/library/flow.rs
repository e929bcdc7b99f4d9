//! Branches, loops and shared steps in a body.

use wavesmith_ir::{Block, Emit, Value};

use super::number::Num;

/// A branch whose sides are being emitted.
#[derive(Clone, Copy, Debug)]
pub struct Fork {
    pub condition: Value,
    /// The block that ends in the branch.
    pub from: Block,
    /// The last block of the side on which the condition holds.
    pub first_end: Block,
}

/// A step with branches in it that several functions have in common, and its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shared {
    Quadrant(Value),
    LongDivision(Value, Value),
}

/// A place that takes a body. The provided methods suit one that computes values as it goes: it runs both sides of a
/// branch, and a loop's body until no lane wants more.
pub trait Flow: Emit {
    /// The numbers of [`super::turns::row`], for an `i32` below [`super::turns::ROWS`].
    fn row_of_turns(&mut self, row: Value) -> [Value; 4];

    /// Ends the body of the loop at `header`, with the next `state`. Gives whether to go through the body again.
    fn close_loop(&mut self, header: Block, again: Value, state: &[Value]) -> bool;

    /// Starts the body of a loop, and replaces `state` by what it is in each iteration.
    fn open_loop(&mut self, _state: &mut [Value]) -> Block {
        Block::NONE
    }

    /// Starts the side of a branch on which the condition holds.
    fn fork(&mut self, condition: Value) -> Fork {
        Fork { condition, from: Block::NONE, first_end: Block::NONE }
    }

    fn switch_sides(&mut self, _fork: &mut Fork) {}

    /// Ends the second side, and replaces its results by those of whichever side ran.
    fn join(&mut self, fork: Fork, first: &[Value], second: &mut [Value]) {
        for (&first, second) in first.iter().zip(second) {
            *second = self.select(fork.condition, first, *second);
        }
    }

    /// What was remembered of a step, if it is available here.
    fn recall(&self, _step: Shared) -> Option<[Value; 2]> {
        None
    }

    fn remember(&mut self, _step: Shared, _results: [Value; 2]) {}
}

impl<'a> Num<'a> {
    /// Runs `first` where this condition holds, and else `second`.
    pub fn branch<const N: usize>(
        self,
        first: impl FnOnce() -> [Self; N],
        second: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        if let Some(truth) = self.with(|out| out.function().constant(self.value)) {
            return if truth != 0 { first() } else { second() };
        }
        let mut fork = self.with(|out| out.fork(self.value));
        let first = first().map(|result| result.value);
        self.with(|out| out.switch_sides(&mut fork));
        let mut results = second().map(|result| result.value);
        self.with(|out| Flow::join(out, fork, &first, &mut results));
        results.map(|value| self.code.number(value))
    }

    /// Applies `step` once, and then for as long as it asks. A step too many must do no harm.
    pub fn repeat<const N: usize>(self, start: [Self; N], step: impl Fn([Self; N]) -> ([Self; N], Self)) -> [Self; N] {
        let mut state = start.map(|part| part.value);
        let header = self.with(|out| out.open_loop(&mut state));
        loop {
            let (next, again) = step(state.map(|value| self.code.number(value)));
            state = next.map(|part| part.value);
            if !self.with(|out| out.close_loop(header, again.value, &state)) {
                return next;
            }
        }
    }

    /// Value numbering doesn't see through branches, so `sin` and `cos` of one angle need this to share their work.
    pub fn shared(self, step: Shared, compute: impl FnOnce() -> [Self; 2]) -> [Self; 2] {
        if let Some(results) = self.with(|out| out.recall(step)) {
            return results.map(|value| self.code.number(value));
        }
        let results = compute();
        self.with(|out| out.remember(step, results.map(|result| result.value)));
        results
    }
}
