//! Indices, in a form that lets a reshape and its undoing cancel without any division.

use smallvec::SmallVec;
use wavesmith_ir::{Emit, Flags, IntCond, Op, Type, Value};

use super::Emitter;

/// The number `base / divisor % size`, which indexes an axis of that size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Coordinate {
    base: Value,
    /// The base is less than this.
    bound: i64,
    divisor: i64,
    pub size: i64,
}

pub type Index = SmallVec<[Coordinate; 4]>;

impl Coordinate {
    pub const ZERO: Self = Self { base: Value::NONE, bound: 1, divisor: 1, size: 1 };

    /// Of an `i32` that is less than `size`.
    pub fn new(value: Value, size: i64) -> Self {
        if size == 1 { Self::ZERO } else { Self { base: value, bound: size, divisor: 1, size } }
    }

    /// Its quotient and its remainder by a divisor of its size.
    pub fn split(self, low: i64) -> [Self; 2] {
        let parts = [Self { divisor: self.divisor * low, size: self.size / low, ..self }, Self { size: low, ..self }];
        parts.map(|part| if part.size == 1 { Self::ZERO } else { part })
    }
}

impl Emitter<'_> {
    pub fn number(&mut self, value: i64) -> Value {
        self.int(Type::I32, value)
    }

    pub fn plus(&mut self, value: Value, amount: i64) -> Value {
        if amount == 0 { value } else { self.apply_int(Op::Add, value, amount) }
    }

    /// `high * factor + low`, which is neither negative nor too large.
    pub fn scale_and_add(&mut self, high: Value, factor: i64, low: Value) -> Value {
        let (flags, constant) = (Flags::NUW, self.number(factor));
        let scaled = if factor == 1 { high } else { self.apply_with(Op::Mul, flags, &[high, constant]) };
        match [scaled, low].map(|value| self.function.constant(value)) {
            [Some(0), _] => low,
            [_, Some(0)] => scaled,
            _ => self.apply_with(Op::Add, flags, &[scaled, low]),
        }
    }

    /// Unsigned, so a negative value is not below.
    pub fn is_below(&mut self, value: Value, limit: i64) -> Value {
        let limit = self.number(limit);
        self.icmp(IntCond::ULt, value, limit)
    }

    /// Of a value that is less than `bound`: the nearest index into an axis, and whether it is that, unless it must be.
    pub fn confine(&mut self, value: Value, bound: i64, size: i64) -> (Coordinate, Option<Value>) {
        if bound <= size {
            return (Coordinate::new(value, size), None);
        }
        (Coordinate::new(self.apply_int(Op::UMin, value, size - 1), size), Some(self.is_below(value, size)))
    }

    pub fn value_of(&mut self, Coordinate { base, bound, divisor, size }: Coordinate) -> Value {
        if size == 1 {
            return self.number(0);
        }
        let quotient = if divisor == 1 { base } else { self.apply_int(Op::UDiv, base, divisor) };
        if bound <= divisor * size { quotient } else { self.apply_int(Op::URem, quotient, size) }
    }

    fn merge(&mut self, high: Coordinate, low: Coordinate) -> Coordinate {
        match () {
            () if high.size == 1 => low,
            () if low.size == 1 => high,
            () if high.base == low.base && high.divisor == low.divisor * low.size => {
                Coordinate { size: high.size * low.size, ..low }
            }
            () => {
                let [high_value, low_value] = [high, low].map(|part| self.value_of(part));
                Coordinate::new(self.scale_and_add(high_value, low.size, low_value), high.size * low.size)
            }
        }
    }

    /// The index of the same place in row-major order, in an array of as many elements.
    pub fn regroup(&mut self, index: &[Coordinate], dims: &[i64]) -> Index {
        let (mut unused, mut rest) = (index.iter().rev(), Coordinate::ZERO);
        let mut regrouped: Index = smallvec::smallvec![Coordinate::ZERO; dims.len()];
        for (coordinate, &size) in regrouped.iter_mut().zip(dims).rev() {
            while rest.size % size != 0
                && let Some(&higher) = unused.next()
            {
                rest = self.merge(higher, rest);
            }
            [rest, *coordinate] = rest.split(size);
        }
        regrouped
    }

    /// The place in row-major order.
    pub fn flatten(&mut self, index: &[Coordinate]) -> Coordinate {
        // Runs that come of one number go back to it, before anything is multiplied.
        let mut runs = Index::new();
        for &low in index.iter().filter(|it| it.size > 1) {
            match runs.last_mut() {
                Some(high) if high.base == low.base => *high = self.merge(*high, low),
                _ => runs.push(low),
            }
        }
        runs.into_iter().fold(Coordinate::ZERO, |high, low| self.merge(high, low))
    }
}
