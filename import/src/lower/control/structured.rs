//! Loops and conditions within what the source has as one instruction.

use wavesmith_ir::{Block, Edge, Emit, Flags, IntCond, Op, Terminator, Value};

use crate::error::Result;
use crate::lower::{Lowering, Parts};

impl Lowering {
    /// Runs `body` for each of `start`, `start + step`, ... below `end`, which the steps must not overshoot.
    pub(in crate::lower) fn counted_loop(
        &mut self,
        start: Value,
        end: Value,
        step: u32,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let goes_on = |this: &mut Self, counter| this.icmp(IntCond::ULt, counter, end);
        self.repeat_while(start, goes_on, |this, counter| {
            body(this, counter);
            let step = this.constant(this.ty(counter), step.into());
            this.apply_with(Op::Add, Flags::NUW, &[counter, step])
        });
    }

    /// Replaces a value by what `body` makes of it, for as long as it passes `test`. Gives the first that fails.
    pub(in crate::lower) fn repeat_while(
        &mut self,
        start: Value,
        test: impl FnOnce(&mut Self, Value) -> Value,
        body: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let body = |this: &mut Self, current: &[Value]| Parts::from_elem(body(this, current[0]), 1);
        self.repeat_parts(&[start], |this, current| test(this, current[0]), body)[0]
    }

    /// The same for several values.
    pub(in crate::lower) fn repeat_parts(
        &mut self,
        start: &[Value],
        test: impl FnOnce(&mut Self, &[Value]) -> Value,
        body: impl FnOnce(&mut Self, &[Value]) -> Parts,
    ) -> Parts {
        let [header, inside, after] = [(); 3].map(|()| self.new_piece());
        let current: Parts =
            start.iter().map(|&value| self.function.add_param(header, self.function.ty(value))).collect();
        self.jump_with(header, start);
        self.open(header);
        let goes_on = test(self, &current);
        self.terminate(Terminator::Branch(goes_on, [inside, after].map(Edge::to)));
        self.open(inside);
        let next = body(self, &current);
        self.jump_with(header, &next);
        self.open(after);
        current
    }

    /// Opens a loop that is tested at its end. Gives its header, and the value that goes round.
    pub(in crate::lower) fn begin_repeat(&mut self, start: Value) -> (Block, Value) {
        let header = self.new_piece();
        let current = self.function.add_param(header, self.function.ty(start));
        self.jump_with(header, &[start]);
        self.open(header);
        (header, current)
    }

    /// Closes such a loop.
    pub(in crate::lower) fn repeat_if(&mut self, condition: Value, header: Block, next: Value) {
        let (back, after) = (self.builder().edge(header, &[next]), self.new_piece());
        self.terminate(Terminator::Branch(condition, [back, Edge::to(after)]));
        self.open(after);
    }

    /// Runs `body` only where the condition fails.
    pub(in crate::lower) fn unless<T>(&mut self, condition: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        let [inside, after] = [(); 2].map(|()| self.new_piece());
        self.terminate(Terminator::Branch(condition, [after, inside].map(Edge::to)));
        self.open(inside);
        let outcome = body(self);
        self.jump(after);
        self.open(after);
        outcome
    }

    /// Gives what `body` makes where the condition holds, and `otherwise` elsewhere.
    pub(in crate::lower) fn only_if(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        body: impl FnOnce(&mut Self) -> Result<Parts>,
    ) -> Result<Parts> {
        let [inside, after] = [(); 2].map(|()| self.new_piece());
        let results = otherwise.iter().map(|&value| self.function.add_param(after, self.function.ty(value))).collect();
        let skipping = self.builder().edge(after, otherwise);
        self.terminate(Terminator::Branch(condition, [Edge::to(inside), skipping]));
        self.open(inside);
        let made = body(self)?;
        self.jump_with(after, &made);
        self.open(after);
        Ok(results)
    }

    fn jump_with(&mut self, target: Block, arguments: &[Value]) {
        let edge = self.builder().edge(target, arguments);
        self.terminate(Terminator::Jump(edge));
    }
}
