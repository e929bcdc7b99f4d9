//! The meaning of each pure operation, on bits. The constant folder and the interpreter share it.

use std::cmp::Ordering;

use crate::float::{from_f64, to_f64};
use crate::{Direction, Flags, FloatCond, Inst, IntCond, Op, Space, Type};

/// The bits of a pure operation's result. `operand_ty` is the first operand's type, and `args` are zero-extended.
///
/// Gives `None` if the result is open, or doesn't follow from the operands, and for `Op::Math`, which the math library
/// evaluates. Where only part of a result is open, this is one of the results allowed: a NaN is `quiet_nan`, and an
/// approximation is as near as can be.
pub fn eval(inst: &Inst, operand_ty: Type, args: [u64; 3]) -> Option<u64> {
    let [a, b, c] = args;
    let bits = match inst.op {
        Op::Const(bits) => bits,
        Op::Copy | Op::Bitcast | Op::ZExt | Op::Trunc => a,
        Op::SExt => operand_ty.signed(a) as u64,
        Op::Select => {
            let chosen = if a != 0 { b } else { c };
            if inst.flags.contains(Flags::NO_NAN) && is_nan(inst.ty, chosen) {
                return None;
            }
            chosen
        }
        Op::SpaceCast => cast_pointer(operand_ty.space()?, inst.ty.space()?, a)?,
        Op::PtrAdd => a.wrapping_add(b),
        Op::ICmp(cond) => u64::from(compare_ints(cond, operand_ty, a, b)),
        Op::UToF => int_to_float(inst.ty, i128::from(a)),
        Op::SToF => int_to_float(inst.ty, i128::from(operand_ty.signed(a))),
        _ if operand_ty.is_float() => float_op(inst, operand_ty, args)?,
        _ if inst.ty.is_int() => int_op(inst, args)?,
        _ => return None,
    };
    Some(bits & inst.ty.mask())
}

/// The positive quiet NaN with no payload.
pub const fn quiet_nan(ty: Type) -> u64 {
    infinity(ty) | quiet_bit(ty)
}

/// The bit that tells a quiet NaN from a signalling one.
pub const fn quiet_bit(ty: Type) -> u64 {
    match ty {
        Type::F16 => 1 << 9,
        Type::F32 => 1 << 22,
        _ => 1 << 51,
    }
}

pub const fn infinity(ty: Type) -> u64 {
    ty.mask() >> 1 & !(2 * quiet_bit(ty) - 1)
}

pub const fn is_nan(ty: Type, bits: u64) -> bool {
    ty.is_float() && bits & !ty.sign_bit() > infinity(ty)
}

pub const fn is_signalling(ty: Type, bits: u64) -> bool {
    is_nan(ty, bits) && bits & quiet_bit(ty) == 0
}

pub fn compare_ints(cond: IntCond, ty: Type, a: u64, b: u64) -> bool {
    let order = if cond.is_signed() { ty.signed(a).cmp(&ty.signed(b)) } else { a.cmp(&b) };
    match cond {
        IntCond::Eq => order.is_eq(),
        IntCond::Ne => order.is_ne(),
        IntCond::ULt | IntCond::SLt => order.is_lt(),
        IntCond::ULe | IntCond::SLe => order.is_le(),
        IntCond::UGt | IntCond::SGt => order.is_gt(),
        IntCond::UGe | IntCond::SGe => order.is_ge(),
    }
}

fn cast_pointer(from: Space, to: Space, address: u64) -> Option<u64> {
    match from {
        _ if address == from.null() => Some(to.null()),
        Space::Generic => (Space::of_generic(address).aperture() == to.aperture()).then_some(address),
        _ => Some(from.aperture().wrapping_add_signed(Type::Ptr(from).signed(address))),
    }
}

fn int_op(inst: &Inst, [a, b, c]: [u64; 3]) -> Option<u64> {
    let ty = inst.ty;
    let width = ty.bits();
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let count = |count: u64| count as u32 & (width - 1);
    let pair = || u128::from(a) << width | u128::from(b);
    if !inst.flags.is_empty() && breaks_promise(inst, a, b) {
        return None;
    }
    Some(match inst.op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UMulHi => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SMulHi => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        Op::UDiv | Op::SDiv if b == 0 => u64::MAX,
        Op::URem | Op::SRem if b == 0 => a,
        Op::UDiv => a / b,
        Op::URem => a % b,
        Op::SDiv => signed_a.wrapping_div(signed_b) as u64,
        Op::SRem => signed_a.wrapping_rem(signed_b) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count(b),
        Op::LShr => a >> count(b),
        Op::AShr => (signed_a >> count(b)) as u64,
        Op::FShl => (pair() << count(c) >> width) as u64,
        Op::FShr => (pair() >> count(c)) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::Clz => u64::from((a & ty.mask()).leading_zeros() - (64 - width)),
        Op::Ctz => u64::from(a.trailing_zeros().min(width)),
        Op::Popcount => u64::from(a.count_ones()),
        Op::BitReverse => a.reverse_bits() >> (64 - width),
        _ => return None,
    })
}

/// Whether the operands are among the cases that an integer operation's flags leave open.
fn breaks_promise(inst: &Inst, a: u64, b: u64) -> bool {
    let ty = inst.ty;
    let is_edge_case = match inst.op {
        Op::UDiv | Op::URem => b == 0,
        Op::SDiv | Op::SRem => b == 0 || (a == ty.sign_bit() && b == ty.mask()),
        Op::Shl | Op::LShr | Op::AShr => b >= u64::from(ty.bits()),
        Op::Clz | Op::Ctz => a == 0,
        _ => false,
    };
    let leaves_range = |a: i128, b: i128, signed: bool| {
        let exact = match inst.op {
            Op::Add => Some(a + b),
            Op::Sub => Some(a - b),
            Op::Mul => a.checked_mul(b),
            Op::Shl => a.checked_mul(1 << (b as u32 & (ty.bits() - 1))),
            _ => Some(0),
        };
        exact.is_none_or(|exact| !int_range(ty, signed).contains(&exact))
    };
    (inst.flags.contains(Flags::OPEN) && is_edge_case)
        || (inst.flags.contains(Flags::NUW) && leaves_range(a.into(), b.into(), false))
        || (inst.flags.contains(Flags::NSW) && leaves_range(ty.signed(a).into(), ty.signed(b).into(), true))
}

fn int_range(ty: Type, signed: bool) -> std::ops::RangeInclusive<i128> {
    let least = if signed { -i128::from(ty.sign_bit()) } else { 0 };
    least..=least + i128::from(ty.mask())
}

fn int_to_float(ty: Type, value: i128) -> u64 {
    // An integer that `f64` has to round is far too large for `f16`, so only `f32` could be rounded twice.
    if ty == Type::F32 { u64::from((value as f32).to_bits()) } else { from_f64(ty, value as f64) }
}

fn float_op(inst: &Inst, ty: Type, args: [u64; 3]) -> Option<u64> {
    let [a, b, _] = args;
    let count = match inst.op {
        Op::Fma | Op::FmaToward(_) | Op::FMed3 => 3,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::CopySign | Op::FCmp(_) => 2,
        Op::FMin | Op::FMax | Op::FMinimum | Op::FMaximum => 2,
        _ => 1,
    };
    let floats = args.map(|bits| to_f64(ty, bits));
    let [x, y, _] = floats;
    let bits = match inst.op {
        Op::FNeg => a ^ ty.sign_bit(),
        Op::FAbs => a & !ty.sign_bit(),
        Op::CopySign => a & !ty.sign_bit() | b & ty.sign_bit(),
        Op::FCmp(cond) => u64::from(cond.intersects(outcome(x, y))),
        Op::FClass(classes) => u64::from(classes >> class(ty, a) & 1),
        Op::FrexpExp => (if x.is_finite() { libm::frexp(x).1 } else { 0 }) as u64,
        Op::FToU | Op::FToS => float_to_int(inst, x)?,
        Op::FMed3 if args.iter().any(|&bits| is_signalling(ty, bits)) => return None,
        Op::Ldexp => round(ty, libm::scalbn(x, b as i32)),
        // Rounding to `f64` first could land on a tie of `f32`. The narrower `f16` leaves room to spare.
        Op::Fma if ty == Type::F32 => round(ty, libm::fmaf(x as f32, y as f32, floats[2] as f32).into()),
        Op::FmaToward(direction) => round(ty, fma_toward(direction, floats).into()),
        Op::RcpApprox | Op::RsqApprox | Op::SqrtApprox | Op::Exp2Approx | Op::Log2Approx if ty == Type::F32 => {
            flush(ty, round(ty, arithmetic(inst.op, [to_f64(ty, flush(ty, a)), 0.0, 0.0])?))
        }
        op => round(inst.ty, arithmetic(op, floats)?),
    };
    let meets_nan = || is_nan(inst.ty, bits) || floats[..count].iter().any(|float| float.is_nan());
    (!(inst.flags.contains(Flags::NO_NAN) && meets_nan())).then_some(bits)
}

/// The product of two `f32` is exact in `f64`, and so is the error of a sum there.
fn fma_toward(direction: Direction, [x, y, z]: [f64; 3]) -> f32 {
    if direction == Direction::Down {
        return -fma_toward(Direction::Up, [-x, y, -z]);
    }
    let (large, small) = if (x * y).abs() >= z.abs() { (x * y, z) } else { (z, x * y) };
    let sum = large + small;
    let nearest = sum as f32;
    let shortfall = (sum - f64::from(nearest)) + (small - (sum - large));
    match direction {
        Direction::Zero if sum > 0.0 && shortfall < 0.0 => nearest.next_down(),
        Direction::Zero if sum > 0.0 => nearest,
        _ if shortfall > 0.0 => nearest.next_up(),
        _ => nearest,
    }
}

/// `f64` has more than twice the digits of the narrower types, so rounding these results again does no harm.
fn arithmetic(op: Op, [x, y, z]: [f64; 3]) -> Option<f64> {
    Some(match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::Fma => libm::fma(x, y, z),
        Op::Sqrt | Op::SqrtApprox => x.sqrt(),
        Op::FMinimum | Op::FMaximum if x.is_nan() || y.is_nan() => f64::NAN,
        Op::FMin | Op::FMinimum => least(x, y),
        Op::FMax | Op::FMaximum => greatest(x, y),
        Op::FMed3 if x.is_nan() || y.is_nan() || z.is_nan() => least(least(x, y), z),
        Op::FMed3 => greatest(least(x, y), least(greatest(x, y), z)),
        Op::Floor => x.floor(),
        Op::Ceil => x.ceil(),
        Op::RoundToZero => x.trunc(),
        Op::RoundEven => x.round_ties_even(),
        Op::Round => x.round(),
        Op::FrexpMant => libm::frexp(x).0,
        Op::Canonicalize | Op::FExt | Op::FTrunc => x,
        Op::RcpApprox => 1.0 / x,
        Op::RsqApprox => 1.0 / x.sqrt(),
        Op::Exp2Approx => libm::exp2(x),
        Op::Log2Approx => libm::log2(x),
        _ => return None,
    })
}

fn round(ty: Type, value: f64) -> u64 {
    if value.is_nan() { quiet_nan(ty) } else { from_f64(ty, value) }
}

/// Turns a denormal into the zero of its sign.
fn flush(ty: Type, bits: u64) -> u64 {
    if bits & infinity(ty) == 0 { bits & ty.sign_bit() } else { bits }
}

fn least(x: f64, y: f64) -> f64 {
    if y.is_nan() || (!x.is_nan() && x.total_cmp(&y).is_le()) { x } else { y }
}

fn greatest(x: f64, y: f64) -> f64 {
    -least(-x, -y)
}

fn outcome(x: f64, y: f64) -> FloatCond {
    match x.partial_cmp(&y) {
        Some(Ordering::Less) => FloatCond::LESS,
        Some(Ordering::Equal) => FloatCond::EQUAL,
        Some(Ordering::Greater) => FloatCond::GREATER,
        None => FloatCond::UNORDERED,
    }
}

/// The number of the bit in `Op::FClass` that stands for this value.
fn class(ty: Type, bits: u64) -> u32 {
    if is_nan(ty, bits) {
        return u32::from(!is_signalling(ty, bits));
    }
    let magnitude = bits & !ty.sign_bit();
    let rank = u32::from(magnitude != 0) + u32::from(bits & infinity(ty) != 0) + u32::from(magnitude == infinity(ty));
    if magnitude == bits { 6 + rank } else { 5 - rank }
}

fn float_to_int(inst: &Inst, x: f64) -> Option<u64> {
    let range = int_range(inst.ty, inst.op == Op::FToS);
    let whole = x as i128;
    let is_open = inst.flags.contains(Flags::OPEN) && (x.is_nan() || !range.contains(&whole));
    (!is_open).then(|| whole.clamp(*range.start(), *range.end()) as u64)
}
