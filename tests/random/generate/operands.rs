//! Finds or makes the operands that a statement needs.

use wavesmith::ir::{Type, float};

use super::{FLOATS, Generator, INTS, Region, SPACES, Value};

/// Defines a value as a constant that keeps what is known of it.
pub fn stand_in_constant(value: &Value) -> String {
    format!("{value} = const {} {}\n", value.ty, value.range.map_or(1, |(least, most)| 1.clamp(least, most)))
}

impl Generator {
    pub(super) fn int_type(&mut self) -> Type {
        self.dice.pick(&self.ints)
    }

    pub(super) fn float_type(&mut self) -> Type {
        self.dice.pick(&self.floats)
    }

    pub(super) fn number_type(&mut self) -> Type {
        if self.dice.percent(65) { self.int_type() } else { self.float_type() }
    }

    /// A number's type, or `i1`.
    pub(super) fn scalar_type(&mut self) -> Type {
        if self.dice.percent(15) { Type::I1 } else { self.number_type() }
    }

    pub(super) fn any_type(&mut self) -> Type {
        let space = self.dice.pick(&SPACES);
        if self.dice.percent(12) { Type::Ptr(space) } else { self.scalar_type() }
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let value = Value { settled: true, ..self.fresh(ty, true) };
        self.line(format!("{value} = const {ty} {:#x}", bits & ty.mask()));
        value
    }

    pub(super) fn int(&mut self, ty: Type, number: i64) -> Value {
        let bits = if ty.is_float() { float::from_f64(ty, number as f64) } else { number as u64 };
        self.constant(ty, bits).within(number, number)
    }

    pub(super) fn random_constant(&mut self, ty: Type) -> Value {
        let bits = self.dice.bits(ty);
        self.constant(ty, bits)
    }

    /// A value in scope that fits, with a liking for new ones.
    pub(super) fn find(&mut self, fits: impl Fn(&Value) -> bool) -> Option<Value> {
        let usable = |value: &&Value| fits(value) && (value.uniform || !self.wants_uniform);
        let reach = self.dice.pick(&[1, 2, 4, usize::MAX]);
        let candidates: Vec<_> = self.scope.iter().rev().filter(usable).take(reach).copied().collect();
        (!candidates.is_empty()).then(|| self.dice.pick(&candidates))
    }

    /// Any value of a type but a constant. A pointer has at least `Region::LEAST`.
    pub(super) fn variable(&mut self, ty: Type) -> Value {
        let is_whole = |region: Region| {
            region.size >= Region::LEAST.size && region.align >= Region::LEAST.align && region.has_dynamic_offsets
        };
        let wanted_uniform = self.wants_uniform;
        self.wants_uniform &= ty.space().is_none();
        let found = self.find(|value| value.ty == ty && is_whole(value.region));
        self.wants_uniform = wanted_uniform;
        match (found, ty) {
            (Some(value), _) if self.dice.percent(88) => value,
            (_, Type::Ptr(space)) => self.base_pointer(space),
            (_, Type::I1) => self.compare(),
            _ => self.load_input(ty, 1)[0],
        }
    }

    pub(super) fn operand(&mut self, ty: Type) -> Value {
        let constant_percent = if ty == Type::I1 { 8 } else { 22 };
        if ty.space().is_none() && self.dice.percent(constant_percent) {
            self.random_constant(ty)
        } else {
            self.variable(ty)
        }
    }

    /// An operand, often under one of the small operations that instructions absorb or that reveal its bits.
    pub(super) fn dressed(&mut self, ty: Type) -> Value {
        if self.dice.percent(65) {
            return self.operand(ty);
        }
        let family: &[Type] = if ty.is_float() { &FLOATS } else { &[Type::I1, Type::I8, Type::I16, Type::I32] };
        let narrower = self.dice.pick(family);
        if narrower.bits() < ty.bits() && self.dice.percent(35) {
            let extension = if ty.is_float() { "fext" } else { self.dice.pick(&["zext", "sext"]) };
            let narrow = self.variable(narrower);
            return self.convert(extension, ty, narrow);
        }
        let value = if self.dice.percent(20) { self.dressed(ty) } else { self.variable(ty) };
        if ty.is_float() {
            let modifier = self.dice.pick(&["fneg", "fabs"]);
            return Value { settled: value.settled, ..self.apply(modifier, &[value]) };
        }
        let (width, any_count) = (i64::from(ty.bits()), self.dice.between(0, 63));
        let count = self.dice.pick(&[1, 2, 8, 16, 24, 32, 40, width - 1, any_count, any_count]) % width;
        match self.dice.below(8) {
            _ if ty == Type::I1 => self.apply_int("xor", value, 1),
            0 | 1 => self.apply_int("and", value, ((1u64 << count) - 1) as i64),
            2 => self.apply_int("lshr", value, count),
            3 => self.apply_int("ashr", value, count),
            4 => self.apply_int("shl", value, count),
            5 => self.apply_int("xor", value, -1),
            6 => {
                let zero = self.int(ty, 0);
                self.apply("sub", &[zero, value])
            }
            _ => {
                let (op, constant) = (self.dice.pick(&["add", "mul", "or", "and"]), self.random_constant(ty));
                self.apply(op, &[value, constant])
            }
        }
    }

    /// The same value, but with a number in place of a NaN whose bits may be open.
    pub(super) fn settle(&mut self, value: Value) -> Value {
        if value.settled || value.range.is_some() {
            return value;
        }
        let (is_nan, number) = (self.op("fcmp uno", Type::I1, &[value, value]), self.int(value.ty, 3));
        Value { settled: true, ..self.apply("select", &[is_nan, number, value]) }
    }

    /// A whole number of at most 100 in size, which the compiler often can't know.
    pub(super) fn small(&mut self, ty: Type) -> Value {
        let is_small = |value: &Value| value.range.is_some_and(|(least, most)| -100 <= least && most <= 100);
        match self.find(|value| value.ty == ty && is_small(value)) {
            Some(value) if self.dice.percent(70) => value,
            _ if self.dice.percent(25) => {
                let number = self.dice.between(-4, 9);
                self.int(ty, number)
            }
            _ => {
                let byte = self.load_small();
                Value { range: byte.range, ..self.resize(byte, ty, true) }
            }
        }
    }

    /// Converts an integer to any number's type.
    pub(super) fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let op = match value.ty.bits().cmp(&to.bits()) {
            _ if to.is_float() => ["utof", "stof"][usize::from(signed)],
            std::cmp::Ordering::Less => ["zext", "sext"][usize::from(signed)],
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => "trunc",
        };
        self.convert(op, to, value)
    }

    /// A number from 0 to below `count`. Loop counters that fit are taken as they are.
    pub(super) fn index(&mut self, ty: Type, count: usize) -> Value {
        let most = count as i64 - 1;
        let fits = |value: &Value| value.range.is_some_and(|range| 0 <= range.0 && range.1 <= most);
        if let Some(value) =
            self.find(|value| INTS.contains(&value.ty) && fits(value)).filter(|_| self.dice.percent(75))
        {
            let signed = self.dice.percent(50);
            return Value { range: value.range, ..self.resize(value, ty, signed) };
        }
        let from = if ty.bits() > 32 && self.dice.percent(30) { ty } else { Type::I32 };
        let value = self.variable(from);
        let reduced = match self.dice.below(8) {
            0 => self.apply_int("urem", value, most + 1),
            1 => self.apply_int("umin", value, most),
            _ => self.apply_int("and", value, (1 << count.ilog2()) - 1),
        };
        let signed = self.dice.percent(50);
        self.resize(reduced, ty, signed).within(0, most)
    }

    /// A condition that is often true and often false.
    pub(super) fn condition(&mut self) -> Value {
        match self.dice.below(10) {
            0..=2 => self.operand(Type::I1),
            3 | 4 => self.compare(),
            5 => {
                let (op, args) = (self.dice.pick(&["and", "or", "xor"]), [self.compare(), self.dressed(Type::I1)]);
                self.apply(op, &args)
            }
            6 if !self.wants_uniform => {
                // Whole waves, or all but one lane, take the same side.
                let item = self.op("copy %item", Type::I32, &[]).divergent();
                let (test, edge) =
                    (self.dice.pick(&["icmp ult", "icmp uge", "icmp eq"]), self.dice.pick(&[0, 1, 32, 64]));
                let edge = self.int(Type::I32, edge);
                self.op(test, Type::I1, &[item, edge])
            }
            _ => self.unknown_condition(),
        }
    }

    /// One that the compiler can't work out.
    pub(super) fn unknown_condition(&mut self) -> Value {
        let byte = self.load_small();
        let (least, most) = byte.range.unwrap();
        let edge = self.dice.between(least + 1, most);
        let edge = self.int(Type::I8, edge);
        self.op("icmp slt", Type::I1, &[byte, edge])
    }
}
