//! Statements of pure operations.

use wavesmith::ir::{Space, Type};

use super::{FLOATS, Generator, INTS, Value};
use crate::setting::APPROXIMATE_PLACES;

#[rustfmt::skip]
const INT_OPS: [(usize, (&str, usize)); 25] = [
    (8, ("add", 2)), (5, ("sub", 2)), (5, ("mul", 2)), (1, ("umulhi", 2)), (1, ("smulhi", 2)),
    (1, ("udiv", 2)), (1, ("sdiv", 2)), (1, ("urem", 2)), (1, ("srem", 2)),
    (4, ("and", 2)), (4, ("or", 2)), (4, ("xor", 2)),
    (3, ("shl", 2)), (3, ("lshr", 2)), (3, ("ashr", 2)), (1, ("fshl", 3)), (1, ("fshr", 3)),
    (1, ("umin", 2)), (1, ("umax", 2)), (1, ("smin", 2)), (1, ("smax", 2)),
    (1, ("clz", 1)), (1, ("ctz", 1)), (1, ("popcount", 1)), (1, ("bitreverse", 1)),
];
#[rustfmt::skip]
const FLOAT_OPS: [(usize, (&str, usize)); 27] = [
    (6, ("fadd", 2)), (4, ("fsub", 2)), (6, ("fmul", 2)), (2, ("fdiv", 2)), (4, ("fma", 3)), (1, ("sqrt", 1)),
    (1, ("fneg", 1)), (1, ("fabs", 1)), (1, ("copysign", 2)), (2, ("fmin", 2)), (2, ("fmax", 2)),
    (1, ("fminimum", 2)), (1, ("fmaximum", 2)), (1, ("fmed3", 3)), (1, ("floor", 1)), (1, ("ceil", 1)),
    (1, ("round_to_zero", 1)), (1, ("round_even", 1)), (1, ("round", 1)), (1, ("ldexp", 1)),
    (1, ("frexp_mant", 1)), (1, ("frexp_exp", 1)), (1, ("canonicalize", 1)), (1, ("copy", 1)),
    (1, ("fma.zero", 3)), (1, ("fma.down", 3)), (1, ("fma.up", 3)),
];
const INT_CONDS: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
pub const FLOAT_CONDS: [&str; 16] =
    ["false", "olt", "oeq", "ole", "ogt", "one", "oge", "ord", "uno", "ult", "ueq", "ule", "ugt", "une", "uge", "true"];
#[rustfmt::skip]
const CLASSES: [&str; 10] = [
    "snan", "qnan", "neg_inf", "neg_normal", "neg_denormal", "neg_zero",
    "pos_zero", "pos_denormal", "pos_normal", "pos_inf",
];

impl Generator {
    pub(super) fn dressed_operands(&mut self, ty: Type, count: usize) -> Vec<Value> {
        (0..count).map(|_| self.dressed(ty)).collect()
    }

    pub(super) fn int_operation(&mut self) {
        let (ty, (op, count)) = (self.int_type(), self.dice.weighted(&INT_OPS));
        let mut args = self.dressed_operands(ty, count);
        let width = i64::from(ty.bits());
        let is_shift = op.contains("sh");
        if is_shift && self.dice.percent(50) {
            let constant = self.dice.between(0, width);
            args[count - 1] = self.int(ty, constant);
        }
        let result = match op {
            _ if self.dice.percent(60) => self.apply(op, &args),
            "shl" | "lshr" | "ashr" => {
                args[1] = self.apply_int("and", args[1], width - 1);
                self.apply(&format!("{op} open"), &args)
            }
            "udiv" | "urem" | "sdiv" | "srem" => self.open_division(op, args[0], args[1]),
            "clz" | "ctz" => {
                let (open, zero) = (self.apply(&format!("{op} open"), &args), self.int(ty, 0));
                let (is_zero, otherwise) =
                    (self.op("icmp eq", Type::I1, &[args[0], zero]), self.dice.pick(&[width, -1]));
                let otherwise = self.int(ty, otherwise);
                self.apply("select", &[is_zero, otherwise, open])
            }
            _ => self.apply(op, &args),
        };
        self.keep(result);
    }

    /// Its open results are computed, but not used.
    fn open_division(&mut self, op: &str, dividend: Value, divisor: Value) -> Value {
        let open = self.apply(&format!("{op} open"), &[dividend, divisor]);
        let (next, one) = (self.apply_int("add", divisor, 1), self.int(divisor.ty, 1));
        let is_safe = self.op("icmp ugt", Type::I1, &[next, one]);
        self.apply("select", &[is_safe, open, dividend])
    }

    pub(super) fn float_operation(&mut self) {
        let (op, count) = self.dice.weighted(&FLOAT_OPS);
        let op = if self.is_portable && op.starts_with("fma.") { "fma" } else { op };
        let ty = if op == "fmed3" || op.starts_with("fma.") { Type::F32 } else { self.float_type() };
        let mut args = self.dressed_operands(ty, count);
        match op {
            "copysign" | "copy" => args[count - 1] = self.settle(args[count - 1]),
            "fmed3" => args = args.into_iter().map(|arg| self.apply("canonicalize", &[arg])).collect(),
            "ldexp" => args.push(if self.dice.percent(60) { self.small(Type::I32) } else { self.operand(Type::I32) }),
            _ => {}
        }
        let result = if op == "frexp_exp" {
            self.op(op, Type::I32, &args)
        } else if op == "fmed3" || (op != "copy" && self.dice.percent(8)) {
            if op == "copysign" {
                // Under a promise, the open bits of a NaN would leave the whole result open.
                args[0] = self.settle(args[0]);
            }
            // Adding +0 gives every zero one sign.
            let flag = self.dice.maybe(80, "no_signed_zero");
            let (unsigned, zero) = (self.op(&format!("{op}{flag}"), ty, &args), self.int(ty, 0));
            self.apply("fadd", &[unsigned, zero])
        } else {
            self.op(op, ty, &args)
        };
        self.keep(result);
    }

    /// A chain of operations on small whole numbers, with every flag that those allow.
    pub(super) fn bounded_operation(&mut self) {
        let ty = self.number_type();
        let mut left = self.small(ty);
        for _ in 0..=self.dice.below(3) {
            let right = self.small(ty);
            let args = if self.dice.percent(50) { [left, right] } else { [right, left] };
            left = self.bounded_step(args).unwrap_or(left);
        }
        let (to, (least, most)) = (self.number_type(), left.range.unwrap());
        let signed = least < 0 || self.dice.percent(50);
        let result = match (ty.is_float(), to.is_float()) {
            _ if !holds(to, least, most) => left,
            (false, _) => self.resize(left, to, signed),
            (true, false) => self.convert(if signed { "ftos open" } else { "ftou open" }, to, left),
            (true, true) => {
                let (cond, other) = (self.dice.pick(&FLOAT_CONDS), self.small(ty));
                let condition = self.op(&format!("fcmp {cond} no_nan"), Type::I1, &[left, other]);
                let chosen = self.apply("select no_nan", &[condition, left, other]);
                return self.keep(chosen);
            }
        };
        self.keep(result.within(least, most));
    }

    fn bounded_step(&mut self, [left, right]: [Value; 2]) -> Option<Value> {
        let (ty, (a, b), (c, d)) = (left.ty, left.range?, right.range?);
        let (op, corners) = match self.dice.below(8) {
            0..=2 => ("add", [a + c, b + d, a + c, b + d]),
            3 => ("sub", [a - d, b - c, a - d, b - c]),
            4 if ty.is_float() => (self.dice.pick(&["min", "max", "minimum", "maximum"]), [a, b, c, d]),
            4 | 5 if ty.is_int() && c >= 0 && d < 8 => ("shl", [a << c, a << d, b << c, b << d]),
            _ => ("mul", [a * c, a * d, b * c, b * d]),
        };
        let (least, most) = (corners.into_iter().min()?, corners.into_iter().max()?);
        let words = if ty.is_float() {
            format!("f{op}{}{}", self.dice.maybe(75, "contract"), self.dice.maybe(50, "no_nan"))
        } else {
            let unsigned_percent = if a.min(c).min(least) >= 0 { 60 } else { 0 };
            format!("{op}{}{}", self.dice.maybe(80, "nsw"), self.dice.maybe(unsigned_percent, "nuw"))
        };
        holds(ty, least, most).then(|| self.apply(&words, &[left, right]).within(least, most))
    }

    /// Its result goes to a buffer that is compared within the error bounds.
    pub(super) fn approximate_operation(&mut self) {
        let for_all = ["rcp_approx", "rsq_approx", "sqrt_approx", "sqrt relaxed", "fdiv relaxed", "sqrt", "fdiv"];
        let for_narrow = ["exp2_approx", "log2_approx", "exp", "exp2", "exp10", "log", "log2", "log10"];
        let ty = self.float_type();
        let op = if ty != Type::F64 && self.dice.percent(55) {
            self.dice.pick(&for_narrow[..if self.is_portable { 2 } else { for_narrow.len() }])
        } else {
            self.dice.pick(&for_all)
        };
        let count = if op.starts_with("fdiv") { 2 } else { 1 };
        let result = if matches!(op, "sqrt" | "fdiv") || !op.contains(['_', ' ']) && self.dice.percent(30) {
            // The flag states no bound, but the hardware does well on a half and three quarters. The exception is
            // NVIDIA's logarithm, whose error is absolute from a half to two.
            let [least, step] = if op.starts_with("log") { [4.5, 13.5] } else { [0.5, 0.25] };
            let mut harmless = || {
                let bit = self.index(Type::I32, 2);
                let [least, step] = [least, step].map(|number| self.op(&format!("const {ty} {number}"), ty, &[]));
                let bit = self.convert("utof", ty, bit);
                let rise = self.apply("fmul", &[bit, step]);
                self.apply("fadd", &[rise, least])
            };
            let args: Vec<_> = (0..count).map(|_| harmless()).collect();
            self.apply(&format!("{op} approx"), &args)
        } else {
            let args = self.dressed_operands(ty, count);
            self.apply(op, &args)
        };
        self.observe_approximate(result, 0);
    }

    /// Stores to the first of the `APPROXIMATE_PLACES` from `first` on that has the value's type.
    pub(super) fn observe_approximate(&mut self, result: Value, first: usize) {
        let place = first + APPROXIMATE_PLACES[first..].iter().position(|place| place.0 == result.ty).unwrap();
        self.line(format!("store %near, {result}, offset {}", 8 * place));
    }

    pub(super) fn conversion(&mut self) {
        let (from, to) = (self.scalar_type(), self.scalar_type());
        let (value, signed) = (self.dressed(from), self.dice.percent(50));
        let twin = INTS.into_iter().chain(FLOATS).find(|&twin| twin != from && twin.bits() == from.bits());
        let result = match (from.is_float(), to.is_float(), twin) {
            (_, _, Some(twin)) if from == to || self.dice.percent(15) => {
                let value = self.settle(value);
                Value { settled: true, ..self.convert("bitcast", twin, value) }
            }
            _ if from == to => self.apply("copy", &[value]),
            (false, ..) => self.resize(value, to, signed),
            (true, true, _) if (from, to) == (Type::F64, Type::F16) => {
                // This is compiled to operations on bits, through which the interpreter can't follow an open NaN.
                let value = self.settle(value);
                self.convert("ftrunc", to, value)
            }
            (true, true, _) => self.convert(if from.bits() < to.bits() { "fext" } else { "ftrunc" }, to, value),
            (true, false, _) => {
                let to = if to == Type::I1 { self.dice.pick(&INTS) } else { to };
                self.float_to_int(value, to, signed)
            }
        };
        self.keep(result);
    }

    fn float_to_int(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let op = if signed { "ftos" } else { "ftou" };
        if self.dice.percent(50) {
            return self.convert(op, to, value);
        }
        let bits = (to.bits() - u32::from(signed)).min(if value.ty == Type::F16 { 15 } else { 64 });
        let limit = self.op(&format!("const {} 0x1p{bits}", value.ty), value.ty, &[]);
        let floor = if signed { self.apply("fneg", &[limit]) } else { self.int(value.ty, -1) };
        let bounds = [self.op("fcmp olt", Type::I1, &[value, limit]), self.op("fcmp ogt", Type::I1, &[value, floor])];
        let fits = self.apply("and", &bounds);
        let args = [fits, self.convert(&format!("{op} open"), to, value), self.operand(to)];
        self.apply("select", &args)
    }

    pub(super) fn compare(&mut self) -> Value {
        let ty = self.number_type();
        if ty.is_float() && self.dice.percent(20) {
            let value = self.dressed(ty);
            let classes: Vec<_> = CLASSES.into_iter().filter(|_| self.dice.percent(40)).collect();
            let tells_nans_apart = classes.contains(&"snan") != classes.contains(&"qnan");
            let value = if tells_nans_apart { self.settle(value) } else { value };
            return self.op(&format!("fclass [{}]", classes.join(", ")), Type::I1, &[value]);
        }
        let args = self.dressed_operands(ty, 2);
        self.compare_these(args[0], args[1])
    }

    pub(super) fn compare_these(&mut self, left: Value, right: Value) -> Value {
        let (op, conds) = if left.ty.is_float() { ("fcmp", &FLOAT_CONDS[..]) } else { ("icmp", &INT_CONDS[..]) };
        let cond = self.dice.pick(conds);
        self.op(&format!("{op} {cond}"), Type::I1, &[left, right])
    }

    pub(super) fn comparison(&mut self) {
        let condition = self.condition();
        if !self.scope.contains(&condition) {
            self.keep(condition);
        }
    }

    pub(super) fn selection(&mut self) {
        let ty = self.scalar_type();
        let (condition, mut arms) = (self.condition(), self.dressed_operands(ty, 2));
        if self.dice.percent(8) {
            let open = self.op(&format!("const {ty} undef"), ty, &[]);
            arms[0] = self.apply("select", &[condition, arms[0], open]);
        }
        let result = self.apply("select", &[condition, arms[0], arms[1]]);
        self.keep(result);
    }

    pub(super) fn query(&mut self) {
        let (axis, constant) = (self.dice.below(3), Type::Ptr(Space::Constant));
        let name = ["x", "y", "z"][axis];
        let result = match self.dice.below(9) {
            0 | 1 => self.op(&format!("local_id.{name}"), Type::I32, &[]).divergent(),
            2 => self.op("lane_id", Type::I32, &[]).divergent().within(0, 63),
            3 => self.op("wave_size", Type::I32, &[]).within(32, 64),
            4 if !self.is_portable => {
                let packet = self.op("dispatch_packet", constant, &[]);
                let (ty, start) = self.dice.pick(&[(Type::I16, 4), (Type::I32, 12), (Type::I16, 12), (Type::I8, 5)]);
                let (packet, offset) = match self.dice.below(4) {
                    0 => (self.advance(packet, 3, ty.bytes() as usize), start),
                    _ => (packet, start + axis * ty.bytes() as usize),
                };
                Value { uniform: packet.uniform, ..self.op(&format!("load {ty} {packet}, offset {offset}"), ty, &[]) }
            }
            5 if self.has_hidden_arguments && !self.is_portable => {
                let hidden = self.op("hidden_arguments", constant, &[]);
                let fields = [(Type::I32, 0), (Type::I16, 12), (Type::I16, 18), (Type::I64, 40)];
                let fields = fields.map(|(ty, start)| (ty, start + axis * ty.bytes() as usize));
                let (ty, offset) = self.dice.pick(&fields);
                self.op(&format!("load {ty} {hidden}, offset {offset}"), ty, &[])
            }
            6 => {
                let pairs = [["group_id", "group_count"], ["local_id", "group_size"]];
                let mut args = self.dice.pick(&pairs).map(|fact| self.op(&format!("{fact}.{name}"), Type::I32, &[]));
                args.rotate_left(self.dice.below(2));
                self.compare_these(args[0], args[1]).divergent()
            }
            _ => {
                let fact = self.dice.pick(&["group_id", "group_size", "group_count"]);
                self.op(&format!("{fact}.{name}"), Type::I32, &[])
            }
        };
        self.keep(result);
    }
}

/// Whether a type holds every whole number in a range, with room for the next step not to overflow here.
fn holds(ty: Type, least: i64, most: i64) -> bool {
    let limit = match ty {
        Type::I8 => 127,
        Type::F16 => 2048,
        Type::I16 => 32767,
        _ => 1 << 24,
    };
    -limit <= least && most <= limit
}
