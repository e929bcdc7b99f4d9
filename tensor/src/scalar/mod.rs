//! Each elementwise function as scalar instructions, with XLA's results at the edges.

mod convert;
mod series;
mod special;

use smallvec::SmallVec;
use wavesmith_ir::{Emit, Flags, FloatCond, Inst, IntCond, MathFn, Op, Pos, Type, Value};

use crate::{Comparison, Element, Function};
pub use convert::convert;

/// `operand` is the type of the last of `args`, which `function` takes.
pub fn apply(out: &mut impl Emit, function: Function, operand: Element, args: &[Value]) -> Value {
    use Function::*;
    let (first, ty) = (args[0], operand.ty());
    match function {
        Select => out.select(first, args[1], args[2]),
        Convert(to) => convert(out, first, operand, to),
        Bitcast(to) if to.ty() == ty => first,
        Bitcast(to) => out.convert(Op::Bitcast, to.ty(), first),
        CompareTotally(comparison) if operand.is_float() => {
            let keys = [first, args[1]].map(|value| total_order_key(out, value));
            compare(out, comparison, Element::S32, keys)
        }
        Math(MathFn::Nextafter) if operand == Element::BF16 => special::next_bfloat(out, first, args[1]),
        _ if operand == Element::BF16
            || (operand == Element::F16 && matches!(function, Logistic | Digamma | Polygamma | Zeta | BesselI1e)) =>
        {
            let wide: SmallVec<[Value; 2]> = args.iter().map(|&arg| convert(out, arg, operand, Element::F32)).collect();
            let result = apply(out, function, Element::F32, &wide);
            convert(out, result, function.result(Element::F32), function.result(operand))
        }
        _ if let Some(op) = function.instruction(operand) => out.apply(op, args),
        CompareWeakly(comparison) if operand.is_float() => {
            let keys = [first, args[1]].map(|value| weak_order_key(out, value));
            compare(out, comparison, Element::S32, keys)
        }
        Compare(comparison) | CompareTotally(comparison) | CompareWeakly(comparison) => {
            compare(out, comparison, operand, [first, args[1]])
        }
        Digamma => series::digamma(out, first),
        Polygamma => series::polygamma(out, first, args[1]),
        Zeta => series::zeta(out, first, args[1]),
        BesselI1e => series::bessel_i1e(out, first),
        ReducePrecision { exponent_bits, mantissa_bits } => {
            convert::reduce_precision(out, first, exponent_bits, mantissa_bits)
        }
        Square => apply(out, Multiply, operand, &[first, first]),
        _ if operand.is_float() => on_floats(out, function, first),
        _ => on_integers(out, function, operand, args),
    }
}

/// The sign, whether it is finite, or else the logistic function.
fn on_floats(out: &mut impl Emit, function: Function, x: Value) -> Value {
    let ty = out.ty(x);
    match function {
        Function::Sign => {
            let [zero, one] = [0.0, 1.0].map(|value| out.float(ty, value));
            let (is_signed, unit) =
                (out.fcmp(FloatCond::LESS | FloatCond::GREATER, x, zero), out.apply(Op::CopySign, &[one, x]));
            out.select(is_signed, unit, x)
        }
        Function::IsFinite => {
            let (magnitude, infinity) = (out.apply(Op::FAbs, &[x]), out.float(ty, f64::INFINITY));
            out.fcmp(FloatCond::LESS, magnitude, infinity)
        }
        _ => {
            let (negated, one) = (out.apply(Op::FNeg, &[x]), out.float(ty, 1.0));
            let power = out.math(MathFn::Exp, Flags::empty(), &[negated]);
            let sum = out.apply(Op::FAdd, &[one, power]);
            out.apply(Op::FDiv, &[one, sum])
        }
    }
}

fn on_integers(out: &mut impl Emit, function: Function, operand: Element, args: &[Value]) -> Value {
    let (x, ty) = (args[0], operand.ty());
    let (zero, top) = (out.int(ty, 0), i64::from(ty.bits()) - 1);
    match function {
        Function::Not => out.apply_int(Op::Xor, x, -1),
        Function::Negate => out.apply(Op::Sub, &[zero, x]),
        Function::Abs if operand.is_signed() => {
            let negated = out.apply(Op::Sub, &[zero, x]);
            out.apply(Op::SMax, &[x, negated])
        }
        Function::Abs => x,
        Function::Sign if operand.is_signed() => {
            let floored = out.apply_int(Op::SMax, x, -1);
            out.apply_int(Op::SMin, floored, 1)
        }
        Function::Sign => out.apply_int(Op::UMin, x, 1),
        Function::ShiftRightArithmetic => {
            let count = out.apply_int(Op::UMin, args[1], top);
            out.apply(Op::AShr, &[x, count])
        }
        Function::ShiftLeft | Function::ShiftRightLogical => {
            let shifted = out.apply(if function == Function::ShiftLeft { Op::Shl } else { Op::LShr }, args);
            let top = out.int(ty, top);
            let fits = out.icmp(IntCond::ULe, args[1], top);
            out.select(fits, shifted, zero)
        }
        _ => special::integer_power(out, x, args[1], operand.is_signed()),
    }
}

fn compare(out: &mut impl Emit, comparison: Comparison, operand: Element, mut args: [Value; 2]) -> Value {
    let (float, signed, unsigned) = match comparison {
        Comparison::Equal => (FloatCond::EQUAL, IntCond::Eq, IntCond::Eq),
        Comparison::Unequal => (FloatCond::EQUAL.negated(), IntCond::Ne, IntCond::Ne),
        Comparison::Less => (FloatCond::LESS, IntCond::SLt, IntCond::ULt),
        Comparison::LessOrEqual => (FloatCond::LESS | FloatCond::EQUAL, IntCond::SLe, IntCond::ULe),
        Comparison::Greater => (FloatCond::GREATER, IntCond::SGt, IntCond::UGt),
        Comparison::GreaterOrEqual => (FloatCond::GREATER | FloatCond::EQUAL, IntCond::SGe, IntCond::UGe),
    };
    if operand.is_float() {
        return out.fcmp(float, args[0], args[1]);
    }
    if operand == Element::Pred {
        args = args.map(|arg| out.convert(Op::ZExt, Type::I32, arg));
    }
    out.icmp(if operand.is_signed() { signed } else { unsigned }, args[0], args[1])
}

/// A signed integer that is ordered as the floats are. The copy settles the open bits of a NaN.
fn total_order_key(out: &mut impl Emit, float: Value) -> Value {
    let (ty, fixed) = (out.ty(float), out.apply(Op::Copy, &[float]));
    let bits = if ty.is_float() { out.convert(Op::Bitcast, ty.as_int(), fixed) } else { fixed };
    let sign = out.apply_int(Op::AShr, bits, i64::from(ty.bits()) - 1);
    let flips = out.apply_int(Op::LShr, sign, 1);
    out.apply(Op::Xor, &[bits, flips])
}

fn weak_order_key(out: &mut impl Emit, float: Value) -> Value {
    let (ty, zero) = (out.ty(float).as_int(), out.float(out.ty(float), 0.0));
    let mut key = total_order_key(out, float);
    for (cond, bits) in [(FloatCond::EQUAL, 0), (FloatCond::UNORDERED, ty.mask() >> 1)] {
        let (holds, common) = (out.fcmp(cond, float, zero), out.constant(ty, bits));
        key = out.select(holds, common, key);
    }
    key
}

/// The constant that `inst` gives, if its operands are constants.
pub fn fold(function: &wavesmith_ir::Function, inst: &Inst) -> Option<Inst> {
    let operands = inst.args.iter().filter(|&&arg| arg != Value::NONE);
    let mut args = [0; 3];
    for (bits, &operand) in args.iter_mut().zip(operands.clone()) {
        *bits = function.constant(operand)?;
    }
    let first = operands.copied().next().filter(|_| inst.op.is_pure())?;
    wavesmith_ir::eval(inst, function.ty(first), args).map(|bits| Inst::new(Op::Const(bits), inst.ty, &[]))
}

/// Applies functions to constants.
#[derive(Default)]
pub struct Folder(wavesmith_ir::Function);

impl Folder {
    pub fn apply(&mut self, function: Function, args: &[(Element, u64)]) -> Option<u64> {
        self.0.insts.clear();
        self.0.positions.clear();
        let values: SmallVec<[Value; 3]> =
            args.iter().map(|&(element, bits)| self.constant(element.ty(), bits)).collect();
        let result = apply(self, function, args.last()?.0, &values);
        self.0.constant(result)
    }
}

impl Emit for Folder {
    fn function(&self) -> &wavesmith_ir::Function {
        &self.0
    }

    fn emit(&mut self, inst: Inst) -> Value {
        self.0.add_value(fold(&self.0, &inst).unwrap_or(inst), Pos::default())
    }
}
