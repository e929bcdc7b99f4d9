//! Loops of one block, in the shapes that unrolling, strength reduction and the uniformity analysis look for.

use wavesmith::ir::{Space, Type};

use super::control::MAX_REPEATS;
use super::{Generator, SPACES, Value, commas};

impl Generator {
    /// Starts a loop that carries some values. Gives its label, and its parameters.
    fn open_loop(&mut self, first: &[Value]) -> (String, Vec<Value>) {
        let params: Vec<_> = first.iter().map(|value| self.fresh(value.ty, false)).collect();
        let (label, first) = (format!("repeat{}", params[0].id), self.uses(first));
        let declared = commas(params.iter().map(|param| format!("{param}: {}", param.ty)));
        let hint = self.dice.weighted(&[(6, ""), (1, " unroll"), (3, " no_unroll")]);
        self.line(format!("jump {label}({first})\n{label}({declared}){hint}:"));
        (label, params)
    }

    fn close_loop(&mut self, label: &str, goes_on: Value, next: &[Value]) {
        self.line(format!("branch {goes_on}, {label}({}), {label}.done\n{label}.done:", commas(next)));
    }

    /// A loop that passes some values through `step` from one to `most` times.
    pub(super) fn repeat(
        &mut self,
        first: &[Value],
        most: usize,
        step: fn(&mut Self, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let trips = self.index(Type::I32, most);
        let (label, params) = self.open_loop(&[&[trips], first].concat());
        let (next, less) = (step(self, params[1..].to_vec()), self.apply_int("sub", params[0], 1));
        let goes_on = self.op(&format!("icmp sge {less}, 0"), Type::I1, &[]);
        self.close_loop(&label, goes_on, &[&[less], &next[..]].concat());
        next.into_iter().map(Value::divergent).collect()
    }

    /// Each value takes its neighbour's place, so one that differs between lanes reaches the others only in time.
    pub(super) fn rotating_loop(&mut self) {
        if self.place.repeats > 4 {
            return;
        }
        let (ty, count) = (self.scalar_type(), self.dice.pick(&[2, 3, 5, 12]));
        let ty = if self.dice.percent(25) { Type::Ptr(self.dice.pick(&SPACES[1..])) } else { ty };
        let first: Vec<_> = (0..count).map(|_| self.operand(ty)).collect();
        let last = self.repeat(&first, count + 4, |this, mut values| {
            values.rotate_left(1);
            if this.dice.percent(70) {
                this.wants_uniform = false;
                let (old, condition) = (values.pop().unwrap(), this.condition());
                let args = [condition, old, this.operand(old.ty)];
                values.push(this.apply("select", &args));
            }
            values
        });
        last.into_iter().take(3).for_each(|value| self.keep(value));
    }

    /// Sums up values and addresses that are linear in a counter, which may be narrower than they are and may wrap.
    pub(super) fn affine_loop(&mut self) {
        let is_long = self.place.repeats == 1 && self.group_size < 8 && self.dice.percent(5);
        let trips = if is_long { self.dice.pick(&[300, 1100]) } else { self.dice.pick(&[2, 3, 4, 7, 12]) };
        if self.place.repeats * trips as usize > MAX_REPEATS && !is_long {
            return;
        }
        self.cost += self.place.repeats * trips as usize;
        let ty =
            if is_long { Type::I32 } else { self.dice.pick(&[Type::I32, Type::I32, Type::I64, Type::I16, Type::I8]) };
        let (stride, may_wrap) = (self.dice.pick(&[1, 1, 2, -1]), self.dice.percent(40));
        let start = match may_wrap {
            true if self.dice.percent(50) => self.operand(ty),
            true => {
                let edge = self.dice.pick(&[0, ty.sign_bit()]);
                self.constant(ty, edge.wrapping_add_signed(-2 * stride))
            }
            false => self.small(ty),
        };
        let flags = if may_wrap { "" } else { " nsw" };
        let length = if self.dice.percent(50) { self.int(ty, trips - 1) } else { self.index(ty, trips as usize) };
        let length = self.apply_int("add", length, 1);
        let length = self.apply_int("mul", length, stride);
        let end = self.apply(&format!("add{flags}"), &[start, length]);
        let sum = self.operand(Type::I64);

        let (label, params) = self.open_loop(&[start, sum]);
        let (count, mut sum) = (params[0], params[1]);
        for _ in 0..=self.dice.below(3) {
            let term = if may_wrap || is_long || self.dice.percent(50) {
                self.linear(count)
            } else {
                self.strided_load(count)
            };
            let term = self.resize(term, Type::I64, false);
            let scaled = self.apply_int("mul", sum, 3);
            sum = self.apply("xor", &[scaled, term]);
        }
        let mut next = self.apply_int(&format!("add{flags}"), count, stride);
        let test = if may_wrap { "ne" } else { self.dice.pick(&["ne", if stride > 0 { "slt" } else { "sgt" }]) };
        let goes_on = self.op(&format!("icmp {test}"), Type::I1, &[next, end]);
        if self.dice.percent(15) {
            next = self.apply("select", &[goes_on, next, start]);
        }
        self.close_loop(&label, goes_on, &[next, sum]);
        self.keep(sum.divergent());
        self.keep(next.divergent());
    }

    fn linear(&mut self, count: Value) -> Value {
        let mut value = count;
        for _ in 0..=self.dice.below(4) {
            let (to, signed) = (self.dice.pick(&[Type::I32, Type::I64]), self.dice.percent(50));
            value = match self.dice.pick(&["add", "sub", "mul", "mul", "shl", "", ""]) {
                "" => self.resize(value, to, signed),
                op => {
                    let mut args = [value, self.operand(value.ty)];
                    args.rotate_left(usize::from(op != "shl" && self.dice.percent(30)));
                    self.apply(op, &args)
                }
            };
        }
        value
    }

    /// Reads the input at a multiple of a count, which lies between -125 and 125.
    fn strided_load(&mut self, count: Value) -> Value {
        let ty = self.dice.pick(&[Type::I32, Type::I64]);
        let (mut index, is_biased) = (self.resize(count, ty, true), self.dice.percent(50));
        let (flags, scale) = (if is_biased { "nsw nuw" } else { "nsw" }, self.dice.pick(&[4, 4, 8, 12]));
        if is_biased {
            index = self.apply_int("add nsw", index, 128);
        }
        let bytes = self.apply_int(&format!("mul {flags}"), index, scale);
        let bytes = self.resize(bytes, Type::I64, !is_biased);
        let base = self.dice.pick(&["%in", "%varied"]);
        let middle = self.op(&format!("ptradd {base}, 2048"), Type::Ptr(Space::Global), &[]);
        let pointer = self.op("ptradd", middle.ty, &[middle, bytes]);
        self.convert("load", Type::I32, pointer)
    }
}
