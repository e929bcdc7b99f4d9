//! Statements that each set off one rule of the optimiser or of selection, or just miss it.

use wavesmith::ir::Type;

use super::{Generator, Value};

impl Generator {
    pub(super) fn rule(&mut self) {
        let rules: [fn(&mut Self) -> Value; _] = [
            Self::range_check,
            Self::widened_float_operation,
            Self::selected_difference,
            Self::shift_pair,
            Self::scaled_sum,
            Self::absorbed_condition,
            Self::repacked_word,
            Self::shared_factor,
            Self::extreme_of_three,
            Self::clamp,
        ];
        let result = self.dice.pick(&rules)(self);
        self.keep(result);
    }

    fn range_check(&mut self) -> Value {
        let ty = self.int_type();
        let value = if self.dice.percent(70) { self.small(ty) } else { self.variable(ty) };
        let [low, length] = [self.dice.pick(&[0, 0, -1, -5, 3]), self.dice.between(-1, 9)];
        let high = if self.dice.percent(60) { self.int(ty, low + length) } else { self.index(ty, 8) };
        let (low, is_outside) = (self.int(ty, low), self.dice.percent(40));
        let mut sides = [["sge", "sgt"], ["slt", "sle"]];
        sides.rotate_left(is_outside.into());
        let tests = [(sides[0], low), (sides[1], high)].map(|(conds, bound)| {
            let cond = self.dice.pick(&conds);
            self.op(&format!("icmp {cond}"), Type::I1, &[value, bound])
        });
        self.apply(if is_outside { "or" } else { "and" }, &tests)
    }

    fn widened_float_operation(&mut self) -> Value {
        let (narrow, wide) = self.dice.pick(&[(Type::F16, Type::F32), (Type::F32, Type::F64)]);
        let (op, count) = match self.dice.percent(70) {
            true => self.dice.pick(&[("fadd", 2), ("fsub", 2), ("fmul", 2), ("fdiv", 2), ("fmin", 2), ("fma", 3)]),
            false => (self.dice.pick(&["fneg", "fabs", "floor", "ceil", "round_to_zero", "round_even", "sqrt"]), 1),
        };
        let operand = |_| match self.dice.percent(85) {
            true => {
                let value = self.dressed(narrow);
                self.convert("fext", wide, value)
            }
            false => self.operand(wide),
        };
        let args: Vec<_> = (0..count).map(operand).collect();
        let result = self.apply(op, &args);
        if self.dice.percent(80) { self.convert("ftrunc", narrow, result) } else { result }
    }

    fn selected_difference(&mut self) -> Value {
        let ty = self.int_type();
        let [a, b] = [self.variable(ty), self.field(ty)];
        let args = [self.compare_these(a, b), self.apply("sub", &[b, a]), self.apply("sub", &[a, b])];
        self.apply("select", &args)
    }

    fn shift_pair(&mut self) -> Value {
        let ty = self.dice.pick(&[Type::I64, Type::I64, Type::I32, Type::I16]);
        let (value, half) = (self.dressed(ty), i64::from(ty.bits()) / 2);
        let counts = [(); 2].map(|()| half + self.dice.pick(&[0, 0, 0, -1, -3, 1, -half / 2, half / 2]));
        let raised = self.apply_int("shl", value, counts[0]);
        let op = self.dice.pick(&["ashr", "lshr"]);
        self.apply_int(op, raised, counts[1])
    }

    fn scaled_sum(&mut self) -> Value {
        let (ty, count) = (self.dice.pick(&[Type::I64, Type::I32]), self.dice.between(1, 5));
        let args = [self.variable(ty), self.int(ty, count), self.operand(ty)];
        self.nest("add", "shl", args)
    }

    fn absorbed_condition(&mut self) -> Value {
        let [a, b] = [self.condition(), self.condition()];
        let [outer, inner] = [(); 2].map(|()| self.dice.pick(&["and", "or", "xor"]));
        let opposite = self.apply_int("xor", a, 1);
        let last = self.dice.pick(&[a, b, opposite]);
        self.nest(outer, inner, [a, b, last])
    }

    /// Stores the bytes or halves of a word side by side, mostly in their order.
    fn repacked_word(&mut self) -> Value {
        let (word, narrow) = (self.variable(Type::I32), self.dice.pick(&[Type::I8, Type::I8, Type::I16]));
        let part = |start| {
            let lowered = self.apply_int("lshr", word, start);
            if self.dice.percent(90) { self.resize(lowered, narrow, false) } else { self.operand(narrow) }
        };
        let mut parts: Vec<_> = (0..32).step_by(narrow.bits() as usize).map(part).collect();
        parts.rotate_left(self.dice.pick(&[0, 0, 1]));
        self.observe_together(&parts);
        parts[1]
    }

    fn shared_factor(&mut self) -> Value {
        let ty = self.int_type();
        let (factor, op) = (self.operand(ty), self.dice.pick(&["mul", "shl", "and", "lshr"]));
        let terms = [(); 2].map(|()| {
            let args = [self.variable(ty), factor];
            self.apply(op, &args)
        });
        let op = self.dice.pick(&["add", "sub", "or", "xor"]);
        self.apply(op, &terms)
    }

    fn clamp(&mut self) -> Value {
        let (low, length) = (self.dice.between(-20, 70), self.dice.pick(&[-1, 0, 9, 255, 70_000]));
        let [value, low, high] =
            [self.variable(Type::I32), self.int(Type::I32, low), self.int(Type::I32, low + length)];
        let [min, max] = self.dice.pick(&[["umin", "umax"], ["smin", "smax"]]);
        if self.dice.percent(50) {
            self.nest(min, max, [value, low, high])
        } else {
            self.nest(max, min, [value, high, low])
        }
    }

    fn extreme_of_three(&mut self) -> Value {
        let ty = self.number_type();
        let op = match ty.is_float() {
            true => self.dice.pick(&["fmin", "fmax", "fminimum", "fmaximum"]),
            false => self.dice.pick(&["umin", "umax", "smin", "smax", "xor", "or", "add"]),
        };
        let args = [(); 3].map(|()| self.dressed(ty));
        self.nest(op, op, args)
    }
}
