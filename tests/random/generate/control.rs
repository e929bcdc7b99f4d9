//! Statements with blocks of their own.

use wavesmith::ir::Type;

use super::{Generator, Place, Value, commas};

const MAX_DEPTH: usize = 4;
pub const MAX_REPEATS: usize = 60;

/// A block that edges enter.
pub struct Label {
    params: Vec<Value>,
    /// The values that dominate every edge so far.
    scope: Option<Vec<Value>>,
    /// Whether some of a workgroup may leave for it while the others go on.
    takes_divergent_edges: bool,
}

/// A loop's counter: it starts at `first`, and goes on by `step` while it passes `test` against `limit`.
struct Counter {
    first: Value,
    step: (String, i64),
    test: &'static str,
    limit: Value,
    range: (i64, i64),
}

impl Generator {
    pub(super) fn random_params(&mut self, most: usize, may_be_uniform: bool) -> Vec<Value> {
        let param = |generator: &mut Self| {
            let ty = generator.any_type();
            let uniform = may_be_uniform && ty.space().is_none() && generator.dice.percent(generator.uniform_percent);
            generator.fresh(ty, uniform)
        };
        let most = if self.dice.percent(3) { 4 * most } else { most };
        (0..self.dice.below(most + 1)).map(|_| param(self)).collect()
    }

    fn add_label(&mut self, params: Vec<Value>, takes_divergent_edges: bool) -> usize {
        self.labels.push(Label { params, scope: None, takes_divergent_edges });
        self.labels.len() - 1
    }

    fn plain_label(&mut self) -> usize {
        self.add_label(Vec::new(), true)
    }

    /// New parameters of the same kinds.
    fn twins(&mut self, params: &[Value]) -> Vec<Value> {
        params.iter().map(|param| self.fresh(param.ty, param.uniform)).collect()
    }

    pub(super) fn arguments(&mut self, params: &[Value]) -> Vec<Value> {
        let argument = |param: &Value| {
            self.wants_uniform = param.uniform;
            self.operand(param.ty)
        };
        params.iter().map(argument).collect()
    }

    /// The text of an edge. Arguments after the given ones are chosen at random.
    fn edge(&mut self, label: usize, given: &[Value]) -> String {
        let rest = self.labels[label].params[given.len()..].to_vec();
        let args = [given, &self.arguments(&rest)].concat();
        let scope = self.labels[label].scope.get_or_insert_with(|| self.scope.clone());
        scope.truncate(scope.iter().zip(&self.scope).take_while(|(old, new)| old.id == new.id).count());
        // A counter is within its range only on the paths that passed its test.
        scope
            .iter_mut()
            .zip(&self.scope)
            .filter(|(old, new)| old.range != new.range)
            .for_each(|(old, _)| old.range = None);
        format!("b{label}({})", self.uses(&args))
    }

    fn branch(&mut self, condition: Value, if_true: &str, if_false: &str) {
        let is_inverted = self.dice.percent(15);
        let condition = if is_inverted { self.apply_int("xor", condition, 1) } else { condition };
        let (condition, [first, second]) =
            (self.uses(&[condition]), if is_inverted { [if_false, if_true] } else { [if_true, if_false] });
        self.line(format!("branch {condition}, {first}, {second}"));
    }

    fn begin(&mut self, label: usize, hint: &str) {
        let Label { params, scope, .. } = &self.labels[label];
        let (params, scope) = (params.clone(), scope.clone().unwrap());
        self.line(format!("b{label}({}){hint}:", commas(params.iter().map(|param| format!("{param}: {}", param.ty)))));
        self.scope = scope;
        params.into_iter().for_each(|param| self.keep(param));
    }

    /// Some statements and a jump. Gives nothing to the scope.
    fn arm(&mut self, most_statements: usize, target: usize) {
        let (first, count) = (self.scope.len(), self.dice.below(most_statements + 1));
        self.sequence(count);
        let edge = self.edge(target, &[]);
        self.observe_unused(first);
        self.line(format!("jump {edge}"));
    }

    /// Runs `write` one level deeper. It ends by beginning the block where its paths meet.
    fn nested(&mut self, is_uniform: bool, write: impl FnOnce(&mut Self)) {
        let (outer, exit_count, first) = (self.place, self.exits.len(), self.scope.len());
        self.place = Place { converged: outer.converged && is_uniform, depth: outer.depth + 1, ..outer };
        write(self);
        self.place = outer;
        self.exits.truncate(exit_count);
        self.scope[first..].iter_mut().for_each(|value| value.uniform &= is_uniform);
    }

    pub(super) fn conditional(&mut self) {
        if self.place.depth >= MAX_DEPTH {
            return;
        }
        let condition = self.condition();
        let is_uniform = condition.uniform && self.dice.percent(80);
        self.nested(is_uniform, |this| {
            let params = this.random_params(3, is_uniform);
            let join = this.add_label(params, !is_uniform);
            this.exits.extend(this.dice.percent(40).then_some(join));
            let sides = [90, 55].map(|chance| this.dice.percent(chance).then(|| this.plain_label()));
            let [first, second] = sides.map(|side| this.edge(side.unwrap_or(join), &[]));
            this.branch(condition, &first, &second);
            for side in sides.into_iter().flatten() {
                this.begin(side, "");
                this.arm(5, join);
            }
            this.begin(join, "");
        });
    }

    /// A break, a continue, an early return, or a jump to the end of a conditional.
    pub(super) fn exit(&mut self) {
        let mut condition = self.condition();
        if self.has_wave_operations {
            // An exit that is always taken would move the blocks before it out of their loop, where other lanes meet.
            let args = [condition, self.unknown_condition()];
            condition = self.apply("xor", &args);
        }
        let is_uniform = condition.uniform && self.place.converged;
        let is_open = |&label: &usize| is_uniform || !self.has_barriers || self.labels[label].takes_divergent_edges;
        let exits: Vec<_> = self.exits.iter().copied().filter(is_open).collect();
        // The first is the function's end, which would leave too little to run if it were chosen often.
        let skipped = usize::from(exits.first() == self.exits.first() && self.dice.percent(80));
        if exits.len() <= skipped {
            return;
        }
        let (target, next) = (self.dice.pick(&exits[skipped..]), self.plain_label());
        let side = self.dice.percent(50).then(|| self.plain_label());
        let [leaving, staying] = [side.unwrap_or(target), next].map(|label| self.edge(label, &[]));
        self.branch(condition, &leaving, &staying);
        if let Some(side) = side {
            self.begin(side, "");
            let outer = self.place;
            self.place = Place { converged: false, depth: MAX_DEPTH, ..outer };
            let exits = std::mem::take(&mut self.exits);
            self.arm(2, target);
            (self.place, self.exits) = (outer, exits);
        }
        self.begin(next, "");
    }

    /// A branch that is never taken, to a block that must never run.
    pub(super) fn dead_end(&mut self) {
        let args = [self.load_small(), self.int(Type::I8, 101)];
        let never = self.op("icmp sgt", Type::I1, &args);
        let [end, next] = [self.plain_label(), self.plain_label()];
        let [ending, staying] = [end, next].map(|label| self.edge(label, &[]));
        self.branch(never, &ending, &staying);
        self.begin(end, "");
        let terminator = self.dice.pick(&["trap", "unreachable"]);
        self.line(terminator.to_owned());
        if self.dice.percent(30) {
            self.line(format!("b{end}.unreachable:\njump {staying}"));
        }
        self.begin(next, "");
    }

    /// One that takes at most `trips` values, and one more if it is tested only after the first pass.
    fn counter(&mut self, trips: i64) -> Counter {
        let ty = if self.dice.percent(70) { Type::I32 } else { self.int_type() };
        let (stride, power) = (self.dice.pick(&[1, 1, 1, 2, 3]), 1 << trips.min(5));
        let up_to = |this: &mut Self, most: i64| match this.dice.percent(55) {
            true => {
                let number = this.dice.pick(&[most, most, most / 2, most - 1, 0]);
                this.int(ty, number)
            }
            false => this.index(ty, most as usize + 1),
        };
        let no_wrap = format!("{}{}", self.dice.maybe(60, "nsw"), self.dice.maybe(30, "nuw"));
        let below = self.dice.pick(&["slt", "ult"]);
        let (first, step, test, limit, range) = match self.dice.below(8) {
            0 => {
                let step = self.dice.pick(&[("lshr", 1), ("ashr", 1), ("udiv", 2), ("sdiv", 2), ("sdiv open", 2)]);
                let test = self.dice.pick(&["sgt", "ugt", "ne"]);
                (up_to(self, power / 2), (step.0.to_owned(), step.1), test, self.int(ty, 0), (0, power / 2))
            }
            1 => {
                let (op, by) = self.dice.pick(&[("shl", 1), ("mul", 2)]);
                (self.int(ty, 1), (format!("{op}{no_wrap}"), by), below, up_to(self, power), (1, power))
            }
            2 => {
                let (op, by) = self.dice.pick(&[("sub", stride), ("add", -stride), ("add nsw", -stride)]);
                let (test, limit) = self.dice.pick(&[("sgt", 0), ("sge", 1), ("sgt", -1)]);
                let most = (trips - 1) * stride;
                (up_to(self, most), (op.to_owned(), by), test, self.int(ty, limit), (0, most))
            }
            3 => {
                let limit = up_to(self, trips - 1);
                let limit = self.apply_int("add", limit, 1);
                (self.int(ty, 0), (format!("add{no_wrap}"), 1), "ne", limit, (0, trips - 1))
            }
            4 => {
                let (most, test) = ((trips - 1) * stride, self.dice.pick(&["sle", "ule"]));
                (up_to(self, most), (format!("add{no_wrap}"), stride), test, up_to(self, most), (0, most))
            }
            _ => {
                let range = (0, trips * stride - 1);
                (self.int(ty, 0), (format!("add{no_wrap}"), stride), below, up_to(self, trips * stride), range)
            }
        };
        Counter { first, step, test, limit, range }
    }

    pub(super) fn counted_loop(&mut self) {
        let trips = self.dice.pick(&[2, 3, 3, 4, 4, 5, 8, 16]).min(MAX_REPEATS / self.place.repeats);
        if self.place.depth >= MAX_DEPTH || trips < 2 {
            return;
        }
        let counter = self.counter(trips as i64);
        let is_uniform = counter.first.uniform && counter.limit.uniform && self.dice.percent(70);
        self.nested(is_uniform, |this| {
            this.place.repeats *= trips;
            this.loop_blocks(&counter, is_uniform);
        });
    }

    fn loop_blocks(&mut self, counter: &Counter, is_uniform: bool) {
        let count = self.fresh(counter.first.ty, counter.first.uniform);
        let (carried, results) = (self.random_params(4, true), self.random_params(2, is_uniform));
        let passed_on = self.twins(&carried);
        let header = self.add_label([&[count], &carried[..]].concat(), false);
        let (latch, done) = (self.add_label(passed_on.clone(), !is_uniform), self.add_label(results, !is_uniform));
        let test = format!("icmp {}", counter.test);
        let tests_first = self.dice.percent(60);

        let entry = self.edge(header, &[counter.first]);
        self.line(format!("jump {entry}"));
        let hint = self.dice.pick(&["", "", "", " unroll", " no_unroll"]);
        self.begin(header, hint);
        let (first, early_count) = (self.scope.len() - carried.len() - 1, self.dice.pick(&[0, 0, 0, 2]));
        self.sequence(early_count);
        if tests_first {
            let (mut goes_on, body) = (self.op(&test, Type::I1, &[count, counter.limit]), self.plain_label());
            if !is_uniform && self.dice.percent(25) {
                let (other, no) = (self.unknown_condition(), self.int(Type::I1, 0));
                let (op, count) = self.dice.pick(&[("and", 2), ("select", 3)]);
                goes_on = self.apply(op, &[goes_on, other, no][..count]);
            }
            let [staying, leaving] = [body, done].map(|label| self.edge(label, &[]));
            self.branch(goes_on, &staying, &leaving);
            self.begin(body, "");
        }
        self.scope[first].range = Some(counter.range);
        self.exits.extend([latch, done]);
        self.arm(7, latch);

        self.begin(latch, "");
        let next = self.apply_int(&counter.step.0, count, counter.step.1);
        let back = self.edge(header, &[&[next], &passed_on[..]].concat());
        if tests_first {
            self.line(format!("jump {back}"));
        } else {
            let goes_on = self.op(&test, Type::I1, &[next, counter.limit]);
            let leaving = self.edge(done, &[]);
            self.branch(goes_on, &back, &leaving);
        }
        self.begin(done, "");
    }

    /// Blocks that jump among themselves until their fuel runs out, with two ways in.
    pub(super) fn irreducible_cycle(&mut self) {
        const FUEL: usize = 4;
        // For AMD, LLVM 22 at times leaves a value of such a cycle stale.
        if self.place.depth >= MAX_DEPTH || self.place.repeats * FUEL > MAX_REPEATS || self.is_portable {
            return;
        }
        let (fuel, condition) = (self.index(Type::I32, FUEL), self.condition());
        self.nested(false, |this| {
            this.place = Place { has_defined_lanes: false, repeats: this.place.repeats * FUEL, ..this.place };
            let member = |this: &mut Self| {
                let params = [vec![this.fresh(Type::I32, false)], this.random_params(2, false)].concat();
                this.add_label(params, true)
            };
            let members: Vec<_> = (0..this.dice.pick(&[2, 2, 3, 4])).map(|_| member(this)).collect();
            let results = this.random_params(2, false);
            let done = this.add_label(results, true);
            this.exits.push(done);
            let [first, second] = [members[0], members[1]].map(|label| this.edge(label, &[fuel]));
            this.branch(condition, &first, &second);
            let outer_scope = this.scope.clone();
            for (index, &label) in members.iter().enumerate() {
                this.labels[label].scope = Some(outer_scope.clone());
                let successors = [members[(index + 1) % members.len()], this.dice.pick(&members)];
                this.cycle_member(label, successors, done);
            }
            this.begin(done, "");
        });
    }

    fn cycle_member(&mut self, label: usize, successors: [usize; 2], done: usize) {
        let (fuel, tail, onward) = (self.labels[label].params[0], self.plain_label(), self.plain_label());
        self.begin(label, "");
        self.arm(3, tail);
        self.begin(tail, "");
        let zero = self.int(Type::I32, 0);
        let has_fuel = self.op("icmp ne", Type::I1, &[fuel, zero]);
        let [staying, leaving] = [onward, done].map(|label| self.edge(label, &[]));
        self.branch(has_fuel, &staying, &leaving);
        self.begin(onward, "");
        let (less, condition) = (self.apply_int("sub", fuel, 1), self.condition());
        let [first, second] = successors.map(|label| self.edge(label, &[less]));
        self.branch(condition, &first, &second);
    }

    /// The statements of a function or a kernel, up to its `}`.
    pub(super) fn body(&mut self, params: &[Value], results: &[Type], statement_count: usize) {
        let results: Vec<_> = results.iter().map(|&ty| self.fresh(ty, false)).collect();
        let end = self.add_label(results.clone(), !self.place.converged);
        (self.scope, self.exits, self.budget, self.cost) = (params.to_vec(), vec![end], statement_count, 0);
        self.sequence(statement_count);
        let edge = self.edge(end, &[]);
        self.observe_unused(0);
        self.line(format!("jump {edge}"));
        self.begin(end, "");
        self.line(format!("return {}\n}}", commas(results)));
    }
}
