//! The math functions and the common functions.

use std::f64::consts::PI;

use smallvec::SmallVec;
use wavesmith_ir::eval::{infinity, quiet_bit};
use wavesmith_ir::{Emit, Flags, FloatCond, Inst, MathFn, Op, Type, Value};

use crate::error::Result;
use crate::lower::arithmetic::float_flags_of;
use crate::lower::{Class, Lowering, Operand, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatFn {
    /// One operation on this many floats.
    Plain(Op, u8),
    /// One operation on a float and an `int`.
    WithInteger(Op),
    /// Gives the first operation's result, and stores the second's through the last argument.
    Both(Op, Op),
    Exponent,
    Nan,
    Reciprocal,
    Clamp,
    Degrees,
    Radians,
    Mix,
    Step,
    SmoothStep,
    Sign,
}

impl Lowering {
    pub(super) fn float_builtin(
        &mut self,
        function: FloatFn,
        arguments: &[Operand],
        result: TypeId,
        flags: Flags,
    ) -> Result<Operand> {
        use {Class::Float, FloatFn::*};
        match function {
            Plain(op, 1) => self.lanewise::<1>(Float, arguments, result, |this, args| this.on_floats(op, flags, &args)),
            Plain(op, 2) => self.lanewise::<2>(Float, arguments, result, |this, args| this.on_floats(op, flags, &args)),
            Plain(op, _) => self.lanewise::<3>(Float, arguments, result, |this, args| this.on_floats(op, flags, &args)),
            WithInteger(op) => {
                let [value, integer] = self.exactly(arguments)?;
                self.lane_type(value.ty, Float)?;
                self.check_lanes(integer, value.ty, Type::I32)?;
                Ok(self.map(value.ty, [value, integer], |this, args| this.on_floats(op, flags, &args)))
            }
            Both(first, second) => {
                let count = if first == Op::Math(MathFn::Remainder) { 2 } else { 1 };
                let (&pointer, floats) =
                    arguments.split_last().filter(|it| it.1.len() == count).ok_or_else(|| self.no_such_overload())?;
                let stored = self.float_lanes(second, flags, floats)?;
                self.store(stored, pointer, Some(self.types[stored.ty].part.bytes()), Flags::empty())?;
                self.float_lanes(first, flags, floats)
            }
            Exponent => self.float_lanes(Op::Math(MathFn::Ilogb), flags, &self.exactly::<1>(arguments)?),
            Nan => {
                let ([code], ty) = (self.exactly(arguments)?, self.lane_type(result, Float)?);
                self.check_lanes(code, result, ty.as_int())?;
                Ok(self.map(result, [code], |this, [code]| {
                    let payload = this.apply_int(Op::And, code, quiet_bit(ty) as i64 - 1);
                    let bits = this.apply_int(Op::Or, payload, (infinity(ty) | quiet_bit(ty)) as i64);
                    this.reinterpret(bits, ty)
                }))
            }
            Reciprocal => self.lanewise(Float, arguments, result, |this, [value]| {
                let one = this.like(value, 1.0);
                this.on_floats(Op::FDiv, flags, &[one, value])
            }),
            Clamp => self.lanewise(Float, arguments, result, |this, args| this.clamp(flags, args)),
            Degrees | Radians => self.lanewise(Float, arguments, result, |this, [angle]| {
                let factor = this.like(angle, if function == Degrees { 180.0 / PI } else { PI / 180.0 });
                this.on_floats(Op::FMul, flags, &[angle, factor])
            }),
            Mix => self.lanewise(Float, arguments, result, |this, [from, to, share]| {
                let span = this.apply(Op::FSub, &[to, from]);
                this.apply(Op::Fma, &[span, share, from])
            }),
            Step => self.lanewise(Float, arguments, result, |this, [edge, value]| {
                let [zero, one] = [0.0, 1.0].map(|number| this.like(value, number));
                let is_below = this.fcmp(FloatCond::LESS, value, edge);
                this.select(is_below, zero, one)
            }),
            SmoothStep => self.lanewise(Float, arguments, result, Self::smooth_step),
            Sign => self.lanewise(Float, arguments, result, |this, [value]| {
                let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|number| this.like(value, number));
                let cases = [(FloatCond::EQUAL, value), (FloatCond::GREATER, one), (FloatCond::LESS, minus_one)];
                cases.into_iter().fold(zero, |otherwise, (cond, sign)| {
                    let holds = this.fcmp(cond, value, zero);
                    this.select(holds, sign, otherwise)
                })
            }),
        }
    }

    /// A constant with the type of `value`.
    pub(super) fn like(&mut self, value: Value, number: f64) -> Value {
        self.float(self.ty(value), number)
    }

    pub(in crate::lower) fn on_floats(&mut self, op: Op, flags: Flags, args: &[Value]) -> Value {
        let lane = self.ty(args[0]);
        self.emit(Inst::new(op, result_lane(op, lane), args).with_flags(flags & float_flags_of(op, lane)))
    }

    /// An operation on one or two floats of one type, whose result may be an `int`.
    fn float_lanes(&mut self, op: Op, flags: Flags, floats: &[Operand]) -> Result<Operand> {
        let (like, mut index) = (floats[0].ty, 0);
        floats.iter().try_for_each(|float| self.check_type(float.ty, like))?;
        let lane = result_lane(op, self.lane_type(like, Class::Float)?);
        let ty = self.types.shaped_like(like, lane, self.pos)?;
        Ok(self.build(ty, |this, _| {
            let args: SmallVec<[Value; 2]> = floats.iter().map(|&float| this.part(float, index)).collect();
            index += 1;
            this.on_floats(op, flags, &args)
        }))
    }

    fn clamp(&mut self, flags: Flags, [value, least, greatest]: [Value; 3]) -> Value {
        let raised = self.on_floats(Op::FMax, flags, &[value, least]);
        self.on_floats(Op::FMin, flags, &[raised, greatest])
    }

    fn smooth_step(&mut self, [start, end, value]: [Value; 3]) -> Value {
        let [zero, one, minus_two, three] = [0.0, 1.0, -2.0, 3.0].map(|number| self.like(value, number));
        let distances = [value, end].map(|point| self.apply(Op::FSub, &[point, start]));
        let share = self.apply(Op::FDiv, &distances);
        let share = self.clamp(Flags::empty(), [share, zero, one]);
        let factors = [self.apply(Op::FMul, &[share, share]), self.apply(Op::Fma, &[share, minus_two, three])];
        self.apply(Op::FMul, &factors)
    }
}

fn result_lane(op: Op, float: Type) -> Type {
    match op {
        Op::FrexpExp => Type::I32,
        Op::Math(function) => function.result_type(float),
        _ => float,
    }
}
