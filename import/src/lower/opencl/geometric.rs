//! The geometric functions.

use wavesmith_ir::{Emit, Flags, FloatCond, MathFn, Op, Type, Value};

use crate::error::Result;
use crate::lower::{Class, Lowering, Operand, Parts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometric {
    Dot,
    Cross,
    Length,
    Distance,
    Normalize,
}

impl Lowering {
    /// Under `APPROX`, squares may overflow or vanish.
    pub(super) fn geometric(&mut self, function: Geometric, arguments: &[Operand], flags: Flags) -> Result<Operand> {
        let ty = arguments.first().ok_or_else(|| self.no_such_overload())?.ty;
        let lane = self.lane_type(ty, Class::Float)?;
        arguments.iter().try_for_each(|argument| self.check_type(argument.ty, ty))?;
        // In `f32`, no square of a half leaves the range.
        let working = if lane == Type::F16 { Type::F32 } else { lane };
        let scales = working == lane && !flags.contains(Flags::APPROX);
        let mut vectors = [Parts::new(), Parts::new()];
        for (vector, &argument) in vectors.iter_mut().zip(arguments) {
            vector.extend(self.parts(argument));
            vector.iter_mut().for_each(|part| *part = self.resize_float(*part, working, None));
        }
        let [left, right] = &vectors;
        let mut parts = match (function, arguments.len()) {
            (Geometric::Dot, 2) => Parts::from_elem(self.dot(left, right), 1),
            (Geometric::Cross, 2) if matches!(left.len(), 3 | 4) => self.cross(left, right),
            (Geometric::Cross, 2) => return Err(self.expected("a vector of 3 or 4 floats", ty)),
            (Geometric::Length, 1) => Parts::from_elem(self.length(left, scales, flags), 1),
            (Geometric::Distance, 2) => {
                let between: Parts = left.iter().zip(right).map(|(&a, &b)| self.apply(Op::FSub, &[a, b])).collect();
                Parts::from_elem(self.length(&between, scales, flags), 1)
            }
            (Geometric::Normalize, 1) => self.normalize(left, flags),
            _ => return Err(self.no_such_overload()),
        };
        parts.iter_mut().for_each(|part| *part = self.resize_float(*part, lane, None));
        let is_vector = matches!(function, Geometric::Cross | Geometric::Normalize);
        Ok(if is_vector { self.assemble(ty, &parts) } else { Operand::scalar(lane, parts[0]) })
    }

    fn dot(&mut self, left: &[Value], right: &[Value]) -> Value {
        let first = self.apply(Op::FMul, &[left[0], right[0]]);
        left.iter().zip(right).skip(1).fold(first, |sum, (&a, &b)| self.apply(Op::Fma, &[a, b, sum]))
    }

    fn cross(&mut self, left: &[Value], right: &[Value]) -> Parts {
        let mut parts = Parts::from_elem(self.like(left[0], 0.0), left.len());
        for (part, (next, last)) in parts.iter_mut().zip([(1, 2), (2, 0), (0, 1)]) {
            let subtrahend = self.apply(Op::FMul, &[left[last], right[next]]);
            let negated = self.apply(Op::FNeg, &[subtrahend]);
            *part = self.apply(Op::Fma, &[left[next], right[last], negated]);
        }
        parts
    }

    fn length(&mut self, vector: &[Value], scales: bool, flags: Flags) -> Value {
        if let [only] = *vector {
            return self.apply(Op::FAbs, &[only]);
        }
        if !scales {
            let square = self.dot(vector, vector);
            return self.on_floats(Op::Sqrt, flags, &[square]);
        }
        let largest = self.largest(vector);
        let [scale, undo] = self.safe_scale(largest);
        let scaled = self.stretched(vector, scale);
        let length = self.length(&scaled, false, flags);
        self.apply(Op::FMul, &[length, undo])
    }

    /// A vector of zeros stays as it is. In one with infinities, they count as ones and the rest as zeros.
    fn normalize(&mut self, vector: &[Value], flags: Flags) -> Parts {
        let [zero, one, infinity] = [0.0, 1.0, f64::INFINITY].map(|number| self.like(vector[0], number));
        let mut vector = Parts::from_slice(vector);
        if !flags.contains(Flags::APPROX) {
            let largest = self.largest(&vector);
            let ([scale, _], has_infinity) = (self.safe_scale(largest), self.fcmp(FloatCond::EQUAL, largest, infinity));
            let scale = self.select(has_infinity, zero, scale);
            for part in &mut vector {
                let (size, unit) = (self.apply(Op::FAbs, &[*part]), self.apply(Op::CopySign, &[one, *part]));
                let (is_infinite, scaled) =
                    (self.fcmp(FloatCond::EQUAL, size, infinity), self.apply(Op::FMul, &[*part, scale]));
                *part = self.select(is_infinite, unit, scaled);
            }
        }
        let square = self.dot(&vector, &vector);
        let (is_zero, inverse) =
            (self.fcmp(FloatCond::EQUAL, square, zero), self.math(MathFn::Rsqrt, flags, &[square]));
        let factor = self.select(is_zero, one, inverse);
        self.stretched(&vector, factor)
    }

    fn largest(&mut self, vector: &[Value]) -> Value {
        let sizes: Parts = vector.iter().map(|&part| self.apply(Op::FAbs, &[part])).collect();
        sizes[1..].iter().fold(sizes[0], |largest, &size| self.apply(Op::FMax, &[largest, size]))
    }

    /// A power of two after which the squares of numbers up to `largest` neither overflow nor vanish, and its inverse.
    fn safe_scale(&mut self, largest: Value) -> [Value; 2] {
        // Large numbers shrink no more than they must, as a small one beside them would lose its bits.
        let (rise, top) = if self.ty(largest) == Type::F64 { (600, 510) } else { (100, 62) };
        let [one, high, low] = [0, top, -rise / 2].map(|power| self.like(largest, 2_f64.powi(power)));
        let (is_low, is_high) =
            (self.fcmp(FloatCond::LESS, largest, low), self.fcmp(FloatCond::GREATER, largest, high));
        [1, -1].map(|sign| {
            let [if_low, if_high] = [rise, -top - 3].map(|power| self.like(largest, 2_f64.powi(sign * power)));
            let otherwise = self.select(is_high, if_high, one);
            self.select(is_low, if_low, otherwise)
        })
    }

    fn stretched(&mut self, vector: &[Value], factor: Value) -> Parts {
        vector.iter().map(|&part| self.apply(Op::FMul, &[part, factor])).collect()
    }
}
