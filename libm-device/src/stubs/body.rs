//! Gives a declared stub its body.

use wavesmith_ir::{
    Access, Block, Builder, Emit, Flags, FloatCond, FuncId, Function, Inst, IntCond, Linkage, MathFn, Op, Query, Space,
    Type, Value,
};

use super::Stub;
use super::meaning::{Meaning, result_type};
use crate::classes::{DENORMAL, FINITE, INFINITE, NORMAL, ZERO};
use crate::{Steps, Vendor, directed, integer, rounded};

/// The result, if any, and what goes to each pointer.
type Outcome = (Option<Value>, Vec<Value>);

impl Stub {
    /// Computes it with operations of the IR. The declaration has the stub's types, and the stub `is_built_in`.
    pub(crate) fn define(self, declaration: &mut Function) {
        self.write_body(declaration, |out, operands| self.compute(out, operands));
    }

    /// Calls `callee`, the library's function on single values, which takes its pointers in `space`.
    pub(crate) fn define_as_call(self, declaration: &mut Function, callee: FuncId, space: Space) {
        let (stored, results, pointer) = (self.shape().stored, self.scalar().results(), Type::Ptr(space));
        self.write_body(declaration, |out, operands| {
            let (mut arguments, mut slots) = (operands.to_vec(), Vec::new());
            for &ty in &stored {
                let slot = out.function.add_slot(ty.bytes(), ty.bytes());
                let slot = out.emit(Inst::new(Op::Slot(slot), Type::Ptr(Space::Private), &[]));
                arguments.push(if out.ty(slot) == pointer { slot } else { out.convert(Op::SpaceCast, pointer, slot) });
                slots.push((ty, slot));
            }
            let result = out.call(callee, &arguments, &results);
            let load =
                |(ty, slot): (Type, Value)| out.load(ty, slot, Access::single(ty.bytes() as u16), Flags::empty());
            (results.first().map(|_| result), slots.into_iter().map(load).collect())
        });
    }

    fn write_body(self, declaration: &mut Function, mut lane_body: impl FnMut(&mut Builder, &[Value]) -> Outcome) {
        declaration.linkage = Linkage::Internal;
        let (params, lanes) = (declaration.params().to_vec(), usize::from(self.lanes));
        let (operands, pointers) = params.split_at(params.len() - self.shape().stored.len());
        let mut out = Builder::new(declaration, Block::ENTRY);
        let mut results = Vec::new();
        for lane in 0..lanes {
            let operands: Vec<Value> = operands.iter().skip(lane).step_by(lanes).copied().collect();
            let (mut result, stored) = lane_body(&mut out, &operands);
            if let Some(truth) = result.as_mut().filter(|_| self.gives_masks()) {
                let mask = out.negate(*truth);
                *truth = out.convert(Op::Trunc, Type::I16, mask);
            }
            results.extend(result);
            for (&pointer, value) in pointers.iter().zip(stored) {
                let bytes = out.ty(value).bytes() as u16;
                let access = Access { offset: lane as i32 * i32::from(bytes), ..Access::single(bytes) };
                out.store(pointer, &[value], access, Flags::empty());
            }
        }
        out.ret(&results);
    }

    fn compute(self, out: &mut Builder, operands: &[Value]) -> Outcome {
        let mut apply = |op, flags| out.emit(Inst::new(op, result_type(op, self.ty), operands).with_flags(flags));
        match self.row.meaning {
            Meaning::TwoResults(first, second) => {
                (Some(apply(first, Flags::empty())), vec![apply(second, Flags::empty())])
            }
            Meaning::BothStored { functions, quick } => {
                let flags = if quick { Flags::APPROX } else { Flags::empty() };
                (None, functions.map(|function| apply(Op::Math(function), flags)).to_vec())
            }
            meaning if meaning.is_integral() => (self.on_integers(out, operands), Vec::new()),
            _ => (self.on_floats(out, operands), Vec::new()),
        }
    }

    fn on_floats(self, out: &mut Builder, operands: &[Value]) -> Option<Value> {
        use Meaning::*;
        let (ty, direction, plain) = (self.ty, self.direction(), Flags::empty());
        let first = operands.first().copied().unwrap_or(Value::NONE);
        let test = |out: &mut Builder, classes| out.convert(Op::FClass(classes), Type::I1, first);
        Some(match self.row.meaning {
            // For NaN, the vendors chose different ends.
            Float(Op::Math(MathFn::Ilogb)) if self.vendor == Vendor::Nvidia => {
                let (exponent, least) = (out.math(MathFn::Ilogb, plain, operands), out.int(Type::I32, i32::MIN.into()));
                let is_nan = out.fcmp(FloatCond::UNORDERED, first, first);
                out.select(is_nan, least, exponent)
            }
            Float(op) => out.emit(Inst::new(op, result_type(op, ty), operands)),
            Quick(op) => out.apply_with(op, Flags::APPROX, operands),
            QuickReciprocal => {
                let one = out.float(ty, 1.0);
                out.apply_with(Op::FDiv, Flags::APPROX, &[one, first])
            }
            Rounded(op) => rounded::arithmetic(out, op, direction, operands)?,
            RoundedReciprocal => {
                let one = out.float(ty, 1.0);
                rounded::arithmetic(out, Op::FDiv, direction, &[one, first])?
            }
            NearestRsqrt => {
                let (wide, one) = (out.convert(Op::FExt, Type::F64, first), out.float(Type::F64, 1.0));
                let root = out.apply(Op::Sqrt, &[wide]);
                let reciprocal = out.apply(Op::FDiv, &[one, root]);
                out.convert(Op::FTrunc, ty, reciprocal)
            }
            Length { reciprocal, .. } => length(out, operands, reciprocal),
            Neighbour { upward } => {
                let end = out.float(ty, if upward { f64::INFINITY } else { f64::NEG_INFINITY });
                out.math(MathFn::Nextafter, plain, &[first, end])
            }
            ScaleByFloat => scale_by_float(out, first, operands[1]),
            Saturate => rounded::saturate(out, first),
            Nan => out.float(ty, f64::NAN),
            Test(classes) => {
                let holds = test(out, classes);
                out.convert(Op::ZExt, Type::I32, holds)
            }
            SignBit => {
                let bits = out.convert(Op::Bitcast, ty.as_int(), first);
                let sign = out.shift(Op::LShr, bits, ty.bits() - 1);
                out.resize(sign, Type::I32, false)
            }
            Classify => {
                (1..).zip([INFINITE, ZERO, DENORMAL, NORMAL]).fold(out.int(Type::I32, 0), |rest, (n, class)| {
                    let (holds, number) = (test(out, class), out.int(Type::I32, n));
                    out.select(holds, number, rest)
                })
            }
            ToInteger { signed, to } => rounded::to_integer(out, rounded::to_whole(direction), signed, first, to),
            RoundToLong => rounded::to_integer(out, Some(Op::Round), true, first, Type::I64),
            FromInteger { signed, .. } => match direction {
                Some(direction) => directed::from_integer(out, direction, signed, first, ty),
                None => out.convert(if signed { Op::SToF } else { Op::UToF }, ty, first),
            },
            Narrow { to, .. } => match direction {
                Some(direction) => directed::narrow(out, direction, first, to),
                None => out.convert(Op::FTrunc, to, first),
            },
            ToHalfBits => {
                let half = out.convert(Op::FTrunc, Type::F16, first);
                out.convert(Op::Bitcast, Type::I16, half)
            }
            FromHalfBits => {
                let half = out.convert(Op::Bitcast, Type::F16, first);
                out.convert(Op::FExt, ty, half)
            }
            ToBits => out.convert(Op::Bitcast, ty.as_int(), first),
            FromBits => out.convert(Op::Bitcast, ty, first),
            WordOfDouble(index) => {
                let bits = out.convert(Op::Bitcast, Type::I64, first);
                out.split(bits)[usize::from(index)]
            }
            DoubleOfWords => {
                let bits = out.join([operands[1], first]);
                out.convert(Op::Bitcast, ty, bits)
            }
            _ => return None,
        })
    }

    fn on_integers(self, out: &mut Builder, operands: &[Value]) -> Option<Value> {
        use Meaning::*;
        let is_zero = |out: &mut Builder, value| {
            let zero = out.int(out.ty(value), 0);
            out.icmp(IntCond::Eq, value, zero)
        };
        Some(match (self.row.meaning, operands) {
            (Integer(op), _) => out.apply(op, operands),
            (Count(op), _) => {
                let count = out.apply(op, operands);
                out.resize(count, self.shape().result, false)
            }
            (FirstOne, &[value]) => {
                let (zeros, has_none) = (out.apply(Op::Ctz, operands), is_zero(out, value));
                let (place, zero) = (out.apply_int(Op::Add, zeros, 1), out.int(self.ty, 0));
                let place = out.select(has_none, zero, place);
                out.resize(place, Type::I32, false)
            }
            (Absolute, &[value]) => {
                let negated = out.negate(value);
                out.apply(Op::SMax, &[value, negated])
            }
            (Multiply24 { signed }, &[a, b]) => integer::multiply_24(out, signed, [a, b]),
            (AddDistance { signed }, &[a, b, c]) => {
                let distance = integer::distance(out, signed, [a, b]);
                out.apply(Op::Add, &[distance, c])
            }
            (Average { signed, upward }, &[a, b]) => integer::average(out, signed, upward, [a, b]),
            (PermuteBytes, &[low, high, selectors]) => {
                let selectors = out.apply_int(Op::And, selectors, 0x7777);
                integer::permute_bytes(out, [low, high, selectors])
            }
            (WorkItem(item), _) => item.answer(out, operands.first().copied(), self.shape().result),
            (ActiveLane, _) => {
                let (always, lane, all) = (out.int(Type::I1, 1), out.query(Query::LaneId), out.int(Type::I64, -1));
                let (active, lane) = (out.convert(Op::Ballot, Type::I64, always), out.resize(lane, Type::I64, false));
                let from_here = out.apply(Op::Shl, &[all, lane]);
                let below = out.apply(Op::Xor, &[from_here, all]);
                let active_below = out.apply(Op::And, &[active, below]);
                let count = out.apply(Op::Popcount, &[active_below]);
                out.resize(count, Type::I32, false)
            }
            (Vote { all }, &[value]) => {
                let (zero, none) = (out.int(Type::I32, 0), out.int(Type::I64, 0));
                let cond = if all { IntCond::Eq } else { IntCond::Ne };
                let decides = out.icmp(cond, value, zero);
                let deciders = out.convert(Op::Ballot, Type::I64, decides);
                out.icmp(cond, deciders, none)
            }
            _ => return None,
        })
    }
}

fn length(out: &mut Builder, operands: &[Value], reciprocal: bool) -> Value {
    let mut side = |sides: &[Value]| match sides {
        &[only] => only,
        _ => out.math(MathFn::Hypot, Flags::empty(), sides),
    };
    let sides = [side(&operands[..2]), side(&operands[2..])];
    out.math(if reciprocal { MathFn::Rhypot } else { MathFn::Hypot }, Flags::empty(), &sides)
}

fn scale_by_float(out: &mut Builder, value: Value, exponent: Value) -> Value {
    let whole = out.apply(Op::RoundEven, &[exponent]);
    let whole = out.convert(Op::FToS, Type::I32, whole);
    let scaled = out.apply(Op::Ldexp, &[value, whole]);
    let is_finite = out.convert(Op::FClass(FINITE), Type::I1, exponent);
    // An exponent of infinity is a factor of infinity, and its negative one of zero.
    let zero = out.float(out.ty(value), 0.0);
    let factor = out.apply(Op::FMaximum, &[exponent, zero]);
    let product = out.apply(Op::FMul, &[value, factor]);
    out.select(is_finite, scaled, product)
}
