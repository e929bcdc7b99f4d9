//! Statements in which work-items meet: atomics, exchanges across a barrier, and operations on a wave.

use wavesmith::ir::{Space, Type};

use super::{FLOATS, Generator, INTS, Value};
use crate::setting::ALL_COUNTERS_SIZE;

/// Those whose final result doesn't depend on their order, if a place sees only one of them.
const COMMUTING_OPS: [&str; 11] = ["add", "sub", "and", "or", "xor", "umin", "umax", "smin", "smax", "inc", "dec"];
/// The bytes for each of those: an `i64`, four `i32`, two `i16` and four `i8`.
const COUNTERS_SIZE: usize = ALL_COUNTERS_SIZE / COMMUTING_OPS.len();
const COUNTERS: [(usize, (Type, usize, usize)); 4] =
    [(3, (Type::I64, 0, 1)), (6, (Type::I32, 8, 4)), (1, (Type::I16, 24, 2)), (1, (Type::I8, 28, 4))];
/// From the widest to the narrowest.
const SCOPES: [&str; 4] = ["system", "device", "workgroup", "wave"];

impl Generator {
    fn atomic_words(&mut self, op: &str, scopes: &[&str]) -> String {
        let ordering = match (op, self.dice.pick(&["relaxed", "relaxed", "acquire", "release", "acq_rel", "seq_cst"])) {
            ("load", "release" | "acq_rel") | ("store", "acquire" | "acq_rel") => "relaxed",
            (_, ordering) => ordering,
        };
        format!("atomic {op} {ordering} {}{}", self.dice.pick(scopes), self.dice.maybe(5, "volatile"))
    }

    pub(super) fn atomic(&mut self) {
        match self.dice.below(8) {
            0 => {
                let ordering = self.dice.pick(&["acquire", "release", "acq_rel", "seq_cst"]);
                let scope = self.dice.pick(&SCOPES);
                self.line(format!("fence {ordering} {scope}"));
            }
            1..=3 => {
                let (kind, (ty, start, count)) = (self.dice.below(COMMUTING_OPS.len()), self.dice.weighted(&COUNTERS));
                let first = self.op(&format!("ptradd %counters, {}", kind * COUNTERS_SIZE + start), GLOBAL, &[]);
                let index = self.index(Type::I64, count);
                let pointer = self.element(first, index, ty);
                self.commuting_atomic(COMMUTING_OPS[kind], pointer, ty, &SCOPES[..2]);
            }
            _ => self.lone_atomic(),
        }
    }

    /// There are a thousand pairs of a target and a kind of atomic operation, which single ones would seldom reach.
    pub(super) fn atomic_burst(&mut self) {
        if self.place.repeats <= 4 {
            self.cost += 16 * self.place.repeats;
            (0..16).for_each(|_| self.removable(Self::lone_atomic));
        }
    }

    fn element(&mut self, base: Value, index: Value, ty: Type) -> Value {
        let index = self.resize(index, base.ty.as_int(), false);
        let bytes = self.apply_int("mul", index, ty.bytes().into());
        self.op("ptradd", base.ty, &[base, bytes])
    }

    fn commuting_atomic(&mut self, op: &str, pointer: Value, ty: Type, scopes: &[&str]) {
        let operand = if matches!(op, "inc" | "dec") { self.int(ty, 37) } else { self.operand(ty) };
        let (words, args) = (self.atomic_words(op, scopes), self.uses(&[pointer, operand]));
        self.line(format!("{words} {args}"));
    }

    /// Any atomic operation, on memory that no other work-item uses.
    fn lone_atomic(&mut self) {
        let is_float = self.dice.percent(25);
        let skipped = usize::from(self.dice.percent(60));
        let ty = self.dice.pick(if is_float { &FLOATS[skipped..] } else { &INTS[2 * skipped..] });
        let op = match self.dice.percent(40) {
            true => self.dice.pick(&["load", "store", "swap", "compare_swap"]),
            false if is_float => self.dice.pick(&["fadd", "fmin", "fmax"]),
            false => self.dice.pick(&COMMUTING_OPS),
        };
        // LLVM has no atomic operations on private memory, where a generic pointer may point.
        let space =
            self.dice.weighted(&[(3, Space::Global), (3, Space::Shared), ((!self.is_portable).into(), Space::Generic)]);
        let (base, index) = (self.variable(Type::Ptr(space)), self.index(Type::I32, 4));
        let mut args = vec![self.element(base, index, ty)];
        if op == "compare_swap" {
            let choices = [self.condition(), self.op(&format!("load {ty}"), ty, &args), self.settled_operand(ty)];
            args.push(self.apply("select", &choices));
        }
        // Sums of small whole numbers have no denormals to flush.
        let is_small_sum = op == "fadd" && self.dice.percent(50);
        if is_small_sum {
            let first = self.small(ty);
            self.line(format!("store {}, {first}", args[0]));
            args.push(self.small(ty));
        } else if op != "load" {
            args.push(self.settled_operand(ty));
        }
        let words = format!("{}{} {ty}", self.atomic_words(op, &SCOPES), if is_small_sum { " approx" } else { "" });
        if op == "store" || self.dice.percent(30) {
            let args = self.uses(&args);
            self.line(format!("{words} {args}"));
        } else {
            let old = self.op(&words, ty, &args).divergent();
            self.keep(old);
        }
        if op.starts_with('f') {
            // Other statements may read these bytes as an integer.
            let new = self.op(&format!("load {ty}"), ty, &args[..1]);
            let new = self.settle(new);
            self.line(format!("store {}, {new}", args[0]));
        }
    }

    fn barrier(&mut self) {
        self.line("fence release workgroup\nbarrier\nfence acquire workgroup".to_owned());
    }

    /// Each work-item writes a cell, and after a barrier reads another's.
    pub(super) fn exchange(&mut self) {
        if !self.place.converged {
            return;
        }
        let (ty, shared) = (self.number_type(), Type::Ptr(Space::Shared));
        let (name, pointer_ty) = self.dice.pick(&[("@cells", shared), ("%cells.shared", shared), ("%cells", GLOBAL)]);
        let cells = self.op(&format!("ptradd {name}, 0"), pointer_ty, &[]);
        let item = self.op("add %item, 0", Type::I32, &[]).divergent();
        let (mine, value) = (self.element(cells, item, ty), self.variable(ty));
        let args = self.uses(&[mine, value]);
        self.line(format!("store {args}"));
        self.barrier();
        if ty.is_int() && self.dice.percent(40) {
            let (op, index) = (self.dice.pick(&COMMUTING_OPS), self.index(Type::I32, self.group_size.min(5)));
            let pointer = self.element(cells, index, ty);
            self.commuting_atomic(op, pointer, ty, &SCOPES[..3]);
            self.barrier();
        }
        for _ in 0..=self.dice.below(2) {
            let index = self.index(Type::I32, self.group_size);
            let theirs = self.element(cells, index, ty);
            let read = self.op(&format!("load {ty}"), ty, &[theirs]);
            self.keep(read);
        }
        self.barrier();
    }

    pub(super) fn wave_operation(&mut self) {
        if !self.place.has_defined_lanes || self.is_portable && !self.place.converged {
            return;
        }
        let ty = self.scalar_type();
        let result = match self.dice.below(3) {
            0 => {
                let condition = self.condition();
                self.op("ballot", Type::I64, &[condition])
            }
            1 => {
                let value = self.operand(ty);
                self.apply("first_lane", &[value])
            }
            _ => return self.shuffle(ty),
        };
        // Waves differ, but without barriers nothing relies on a uniform value being the same in all of them.
        self.keep(Value { uniform: !self.has_barriers, ..result });
    }

    /// A lane at a fixed distance, at times only within a segment of the wave.
    fn nearby_lane(&mut self) -> Value {
        let own = self.dice.pick(&["lane_id", "lane_id", "local_id.x"]);
        let (own, op) =
            (self.op(own, Type::I32, &[]), self.dice.pick(&["xor", "add", "add", "sub", "sub", "and", "or"]));
        let distance = self.dice.pick(&[1, 2, 3, 4, 8, 15, 16, 31, 32]);
        let other = self.apply_int(op, own, distance);
        if !matches!(op, "add" | "sub") || self.dice.percent(40) {
            return other;
        }
        let last = self.dice.pick(&[1, 3, 7, 15, 31, 31, 63]);
        let (test, edge) = if op == "add" { ("icmp sle", last - distance) } else { ("icmp sge", distance) };
        let edge = edge + self.dice.weighted(&[(8, 0), (1, 1), (1, -1)]);
        let args = [self.apply_int("and", own, last), self.int(Type::I32, edge)];
        let is_within = self.op(test, Type::I1, &args);
        self.apply("select", &[is_within, other, own])
    }

    /// Falls back on the lane's own value where the source is not active.
    fn shuffle(&mut self, ty: Type) {
        let value = self.variable(ty);
        let source = if self.dice.percent(50) { self.nearby_lane() } else { self.operand(Type::I32) };
        let shuffled = self.op("shuffle", ty, &[value, source]);
        let wave_size = self.op("wave_size", Type::I32, &[]);
        let lane = self.apply("urem", &[source, wave_size]);
        let args = [self.op("ballot true", Type::I64, &[]), self.convert("zext", Type::I64, lane)];
        let shifted = self.apply("lshr", &args);
        let is_active = self.convert("trunc", Type::I1, shifted);
        let result = self.apply("select", &[is_active, shuffled, value]);
        self.keep(result.divergent());
    }
}

const GLOBAL: Type = Type::Ptr(Space::Global);
