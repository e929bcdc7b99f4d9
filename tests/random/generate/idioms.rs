//! Statements in the shapes that compilers look for, which single operations would seldom form by chance.

use wavesmith::ir::{Space, Type};

use super::{Generator, Value};

impl Generator {
    pub(super) fn idiom(&mut self) {
        let ty = self.number_type();
        let [a, b, c] = [self.variable(ty), self.operand(ty), self.operand(ty)];
        let [zero, one] = [0, 1].map(|number| self.int(ty, number));
        let [low, high] = if self.dice.percent(40) { [zero, one] } else { [(); 2].map(|()| self.random_constant(ty)) };
        let family = if ty.is_float() { "f" } else { self.dice.pick(&["u", "s"]) };
        let mut extreme = || format!("{family}{}", self.dice.pick(&["min", "max"]));
        let [inner, outer] = [extreme(), extreme()];
        let result = match self.dice.below(8) {
            0 => self.nest(&outer, &inner, [a, low, high]),
            1 => self.nest(&outer, &inner, [a, b, c]),
            2 => {
                let args = [self.compare_these(a, b), a, b];
                self.apply("select", &args)
            }
            3 => {
                let negated = if ty.is_float() { self.apply("fneg", &[a]) } else { self.apply("sub", &[zero, a]) };
                let args = [self.compare_these(a, zero), negated, a];
                self.apply("select", &args)
            }
            _ if ty.is_float() => {
                let [outer, inner] = [(); 2].map(|()| self.dice.pick(&["fadd", "fsub", "fmul", "fdiv"]));
                let last = self.dice.pick(&[a, c, high, one]);
                self.nest(outer, inner, [a, b, last])
            }
            4 => self.int_idiom(family, [a, b, c]),
            _ => {
                let ops = ["add", "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"];
                let [outer, inner] = [(); 2].map(|()| self.dice.pick(&ops));
                let args =
                    self.dice.pick(&[[a, b, c], [a, low, high], [a, low, low], [a, b, a], [a, b, b], [low, a, c]]);
                self.nest(outer, inner, args)
            }
        };
        self.keep(result);
    }

    pub(super) fn nest(&mut self, outer: &str, inner: &str, [a, b, c]: [Value; 3]) -> Value {
        let first = self.apply(inner, &[a, b]);
        let args = if self.dice.percent(75) { [first, c] } else { [c, first] };
        self.apply(outer, &args)
    }

    fn int_idiom(&mut self, family: &str, [a, b, c]: [Value; 3]) -> Value {
        let width = i64::from(a.ty.bits());
        let (op, parts) = match self.dice.below(6) {
            0 => ("xor", ["div", "rem"].map(|op| self.apply(&format!("{family}{op}"), &[a, b]))),
            1 => {
                let inverse = self.apply_int("xor", c, -1);
                ("or", [self.apply("and", &[a, c]), self.apply("and", &[b, inverse])])
            }
            2 => {
                let (count, other) = (self.dice.between(1, width - 1), self.dice.pick(&[a, b]));
                ("or", [self.apply_int("shl", a, count), self.apply_int("lshr", other, width - count)])
            }
            4 => {
                let changes = self.apply("xor", &[a, b]);
                (self.dice.pick(&["xor", "xor", "or"]), [self.apply("and", &[changes, c]), b])
            }
            3 => {
                let sum = self.apply("add", &[a, b]);
                let carry = self.op("icmp ult", Type::I1, &[sum, a]);
                (self.dice.pick(&["add", "sub"]), [c, self.resize(carry, a.ty, family == "s")])
            }
            _ => {
                // Operands around the widths at which a narrower multiplication or division will do.
                let shift = if family == "s" { "ashr" } else { "lshr" };
                let counts =
                    [(); 2].map(|()| (width - self.dice.pick(&[7, 8, 16, 20, 21, 23, 24, 25, 31, 32, 33])).max(0));
                let op = self.dice.pick(&["mul", "mul", "umulhi", "smulhi", "udiv", "sdiv", "urem", "srem"]);
                (op, [self.apply_int(shift, a, counts[0]), self.apply_int(shift, b, counts[1])])
            }
        };
        self.apply(op, &parts)
    }

    /// The distance between two values or between fields of them, at times added to a third.
    pub(super) fn distance_idiom(&mut self) {
        let ty = if self.dice.percent(70) { Type::I32 } else { self.int_type() };
        let [a, b] = [(); 2].map(|()| self.field(ty));
        let family = self.dice.pick(&["u", "s"]);
        let mut result = if self.dice.percent(50) {
            let ends = ["max", "min"].map(|op| self.apply(&format!("{family}{op}"), &[a, b]));
            self.apply("sub", &ends)
        } else {
            let (difference, zero) = (self.apply("sub", &[a, b]), self.int(ty, 0));
            let operands = self.dice.pick(&[[zero, difference], [b, a]]);
            let opposite = self.apply("sub", &operands);
            self.apply(&format!("{family}max"), &[difference, opposite])
        };
        if self.dice.percent(50) {
            let args = [result, self.operand(ty)];
            result = self.apply("add", &args);
        }
        self.keep(result);
    }

    /// Both words of a full product plus a word, as long multiplication takes them.
    pub(super) fn long_product(&mut self) {
        let signed = self.dice.percent(30);
        let words = [self.variable(Type::I32), self.operand(Type::I32), self.operand(Type::I32)];
        let [a, b, c] = words.map(|word| self.resize(word, Type::I64, signed));
        let sum = if self.dice.percent(70) { self.nest("add", "mul", [a, b, c]) } else { self.apply("mul", &[a, b]) };
        for wide in [self.apply_int("lshr", sum, 32), sum] {
            let word = self.resize(wide, Type::I32, false);
            self.keep(word);
        }
    }

    /// A sum of products of two words' bytes or halves, at times with a term that doesn't belong.
    pub(super) fn dot_product(&mut self) {
        let (narrow, signed) = (self.dice.pick(&[Type::I8, Type::I8, Type::I16]), self.dice.percent(50));
        let (words, width) = ([self.variable(Type::I32), self.variable(Type::I32)], i64::from(narrow.bits()));
        let mut sum = self.dice.percent(70).then(|| self.operand(Type::I32));
        for start in (0..32).step_by(width as usize) {
            let mut factors = words.map(|word| {
                let start = if self.dice.percent(3) { (start + 8) % (40 - width) } else { start };
                let signed = signed != self.dice.percent(3);
                if self.dice.percent(50) {
                    let raised = self.apply_int("shl", word, 32 - width - start);
                    return self.apply_int(if signed { "ashr" } else { "lshr" }, raised, 32 - width);
                }
                let lowered = self.apply_int("lshr", word, start);
                let part = self.resize(lowered, narrow, false);
                self.resize(part, Type::I32, signed)
            });
            factors.rotate_left(self.dice.below(2));
            let product = self.apply("mul", &factors);
            sum = Some(sum.map_or(product, |sum| self.apply("add", &[sum, product])));
        }
        sum.into_iter().for_each(|sum| self.keep(sum));
    }

    /// Reads one of many values by an index, and then replaces it, as for an array in registers.
    pub(super) fn indexed_choice(&mut self) {
        let (ty, count) = (self.number_type(), self.dice.pick(&[4, 32, 32]));
        let (index, elements) = (self.index(Type::I32, count), self.load_input(ty, 4));
        let mut chosen = self.operand(ty);
        let mut masks = Vec::new();
        for number in 0..count {
            let constant = self.int(Type::I32, number as i64);
            masks.push(self.op("icmp eq", Type::I1, &[index, constant]));
            chosen = self.apply("select", &[masks[number], elements[number % 4], chosen]);
        }
        self.keep(chosen);
        for (number, mask) in masks.into_iter().enumerate().rev() {
            chosen = self.apply("select", &[mask, elements[(number + 1) % 4], chosen]);
        }
        self.keep(chosen);
    }

    /// The bytes of a word as floats, as for a pixel.
    pub(super) fn unpacked_bytes(&mut self) {
        let (ty, word) = (self.float_type(), self.variable(Type::I32));
        let mut bytes = self.load_input(Type::I8, 4);
        for (start, byte) in (0..).step_by(8).zip(&mut bytes) {
            if self.dice.percent(50) {
                let shifted = self.apply_int("lshr", word, start);
                *byte = self.resize(shifted, Type::I8, false);
            }
            let float = self.resize(*byte, ty, false);
            self.keep(float);
        }
    }

    /// A value, or a byte or half of one.
    pub(super) fn field(&mut self, ty: Type) -> Value {
        let (whole, start) = (self.variable(ty), 8 * self.dice.between(0, i64::from(ty.bytes()) - 1));
        let (narrow, signed) = (self.dice.pick(&[Type::I8, Type::I16, ty]), self.dice.percent(30));
        let shifted = self.apply_int("lshr", whole, start);
        let part = self.resize(shifted, narrow, false);
        self.resize(part, ty, signed)
    }

    /// A division by a power of two or a small number, and often a test of its result.
    pub(super) fn division_idiom(&mut self) {
        let ty = self.int_type();
        let (mut dividend, count) = (self.dressed(ty), self.dice.between(0, i64::from(ty.bits()) - 1));
        if self.dice.percent(30) {
            let zeros = count + self.dice.between(-1, 1);
            dividend = self.apply_int("shl", dividend, zeros);
        }
        let divisor = match self.dice.below(4) {
            0 => {
                let args = [self.int(ty, 1), self.variable(ty)];
                self.apply("shl", &args)
            }
            1 => self.small(ty),
            _ => self.constant(ty, 1 << count),
        };
        let op = self.dice.pick(&["udiv", "urem", "sdiv", "srem"]);
        let mut result = self.apply(op, &[dividend, divisor]);
        if self.dice.percent(40) {
            let bound = self.dice.pick(&[0, 0, 0, 1, -1]);
            let bound = self.int(ty, bound);
            result = self.compare_these(result, bound);
        }
        self.keep(result);
    }

    /// The same operations on each element of a short vector, at times around a loop.
    pub(super) fn vector_operation(&mut self) {
        let ty =
            if self.dice.percent(65) { self.dice.pick(&[Type::F16, Type::F16, Type::F32]) } else { self.number_type() };
        let count = self.dice.pick(&[2, 2, 3, 4]);
        let mut vector = self.load_input(ty, count);
        if self.dice.percent(40) {
            vector = self.repeat(&vector, 4, Self::vector_steps);
        } else {
            vector = self.vector_steps(vector);
        }
        if self.dice.percent(70) {
            self.observe_together(&vector);
            vector.truncate(self.dice.below(count));
        }
        vector.into_iter().for_each(|element| self.keep(element));
    }

    fn vector_steps(&mut self, mut vector: Vec<Value>) -> Vec<Value> {
        let (ty, count) = (vector[0].ty, vector.len());
        for _ in 0..=self.dice.below(3) {
            let float_ops = ["fadd", "fsub", "fmul", "fma", "fmin", "fmax"];
            let op =
                self.dice.pick(if ty.is_float() { &float_ops } else { &["add", "sub", "mul", "and", "umin", "shl"] });
            let mut operands = vec![vector];
            for _ in 0..if op == "fma" { 2 } else { 1 } {
                operands.push(match self.dice.below(5) {
                    0 => vec![self.dressed(ty); count],
                    1 => (0..count).map(|_| self.dressed(ty)).collect(),
                    2 => operands[0].iter().rev().copied().collect(),
                    _ => self.load_input(ty, count),
                });
            }
            let element = |index: usize| operands.iter().map(|operand| operand[index]).collect::<Vec<_>>();
            vector = (0..count).map(|index| self.apply(op, &element(index))).collect();
        }
        vector
    }

    /// A wide value that is put together from a defined and an undefined half, of which only the first is read.
    pub(super) fn undefined_operand(&mut self) {
        let (half, whole) = self.dice.pick(&[(Type::I8, Type::I16), (Type::I16, Type::I32), (Type::I32, Type::I64)]);
        let (known, width) = (self.operand(half), i64::from(half.bits()));
        let is_high = self.dice.percent(50);
        let packed = if self.dice.percent(50) {
            let mut halves = [known, self.op(&format!("const {half} undef"), half, &[])];
            halves.rotate_left(is_high.into());
            let [low, high] = halves.map(|part| self.convert("zext", whole, part));
            let high = self.apply_int("shl", high, width);
            self.apply("or", &[low, high])
        } else {
            let cell = self.op(&format!("private {whole}"), Type::Ptr(Space::Private), &[]);
            self.line(format!("store {cell}, {known}, offset {}", i64::from(is_high) * width / 8));
            self.op(&format!("load {whole}"), whole, &[cell]).divergent()
        };
        let moved = self.apply_int("lshr", packed, i64::from(is_high) * width);
        let result = self.convert("trunc", half, moved);
        self.keep(result);
    }
}
