//! Pure operations on cells. `wavesmith_ir::eval` gives the bits; this works out how far they can be trusted.

use smallvec::{SmallVec, smallvec};
use wavesmith_ir::eval::{infinity, is_nan, is_signalling, quiet_bit, quiet_nan};
use wavesmith_ir::{Flags, Inst, Op, Type, eval, float};
use wavesmith_libm_device::{Vendor, library};

use super::cell::{Cell, Marks};
use crate::Noise;

/// `operand_ty` is the first operand's type. Absent operands are an exact zero.
#[inline]
pub fn apply(inst: &Inst, operand_ty: Type, args: [Cell; 3]) -> Cell {
    let [a, b, c] = args;
    if inst.op == Op::Select {
        return select(inst, args);
    }
    let result = if a.open | b.open | c.open == 0 {
        on_settled(inst, operand_ty, [a.bits, b.bits, c.bits])
    } else if let Some(result) = despite_open(inst, args) {
        return result;
    } else {
        on_open(inst, operand_ty, args)
    };
    let marks = a.marks | b.marks | c.marks;
    if marks.is_empty() {
        return result;
    }
    let fuses = matches!(inst.op, Op::FAdd | Op::FSub) && inst.flags.contains(Flags::CONTRACT);
    match marks {
        _ if marks.contains(Marks::BROKEN) => Cell::broken(inst.ty),
        _ if fuses && marks.contains(Marks::FUSABLE) => result.marked(marks | Marks::APPROXIMATE),
        _ => result.marked(marks),
    }
}

fn select(inst: &Inst, [condition, if_true, if_false]: [Cell; 3]) -> Cell {
    let chosen = if condition.bits != 0 { if_true } else { if_false };
    let result = match chosen {
        _ if condition.open != 0 => Cell::broken(inst.ty),
        _ if inst.flags.is_empty() => chosen,
        _ if inst.flags.contains(Flags::NO_NAN) && could_be_nan(inst.ty, chosen) => Cell::broken(inst.ty),
        _ => with_open_zero_sign(inst, chosen),
    };
    result.marked(condition.marks)
}

fn is_surely_nan(ty: Type, cell: Cell) -> bool {
    is_nan(ty, cell.bits & !cell.open | u64::from(cell.marks.contains(Marks::NAN)))
}

fn could_be_nan(ty: Type, cell: Cell) -> bool {
    is_nan(ty, cell.bits | cell.open)
}

#[inline]
fn with_open_zero_sign(inst: &Inst, cell: Cell) -> Cell {
    let sign = inst.ty.sign_bit();
    let is_open =
        inst.flags.contains(Flags::NO_SIGNED_ZERO) && inst.ty.is_float() && cell.bits & !cell.open & !sign == 0;
    Cell { open: cell.open | if is_open { sign } else { 0 }, ..cell }
}

#[inline]
fn on_settled(inst: &Inst, operand_ty: Type, args: [u64; 3]) -> Cell {
    let ty = inst.ty;
    let Some(bits) = library::evaluate(Vendor::Amd, inst, operand_ty, args) else { return Cell::broken(ty) };
    let mut cell = Cell::exact(bits);
    if !ty.is_float() {
        return cell;
    }
    if is_nan(ty, bits) && !matches!(inst.op, Op::Copy | Op::Bitcast | Op::FNeg | Op::FAbs | Op::CopySign) {
        let may_signal = inst.op != Op::Canonicalize && args.iter().any(|&arg| is_signalling(operand_ty, arg));
        cell.open = ty.mask() & !if may_signal { infinity(ty) } else { quiet_nan(ty) };
        cell.marks = Marks::NAN;
    }
    if inst.op == Op::FMed3 && bits & !ty.sign_bit() == 0 && args.contains(&(bits ^ ty.sign_bit())) {
        cell.open = ty.sign_bit();
    }
    if error_bound(inst).is_some() {
        cell.marks |= Marks::APPROXIMATE;
    }
    if inst.op == Op::FMul && inst.flags.contains(Flags::CONTRACT) && !is_exact_product(ty, args, bits) {
        cell.marks |= Marks::FUSABLE;
    }
    with_open_zero_sign(inst, cell)
}

fn is_exact_product(ty: Type, [a, b, _]: [u64; 3], product: u64) -> bool {
    /// Below this, a product's error may be too small for `f64` to hold.
    const LEAST_CHECKED: f64 = 1e-290;
    let [x, y, product] = [a, b, product].map(|bits| float::to_f64(ty, bits));
    let is_special = x == 0.0 || y == 0.0 || !x.is_finite() || !y.is_finite();
    is_special || (product.abs() > LEAST_CHECKED && x.mul_add(y, -product) == 0.0)
}

/// How many representable numbers an approximate result may lie from the correctly rounded one.
#[inline]
fn error_bound(inst: &Inst) -> Option<u64> {
    let is_relaxed =
        || inst.flags.contains(Flags::APPROX) || inst.flags.contains(Flags::RELAXED) && inst.ty == Type::F32;
    match inst.op {
        Op::RcpApprox | Op::RsqApprox | Op::SqrtApprox if inst.ty == Type::F64 => Some(1 << 29),
        Op::RcpApprox | Op::RsqApprox | Op::SqrtApprox | Op::Exp2Approx | Op::Log2Approx => Some(1),
        Op::FDiv if is_relaxed() => Some(2),
        Op::Sqrt if is_relaxed() => Some(3),
        Op::Math(function) if !function.is_exact() => Some(3),
        _ => None,
    }
}

/// Moves an approximate operation's result by up to its error bound.
pub fn add_error(inst: &Inst, result: Cell, noise: &mut Noise) -> Cell {
    let Some(bound) = error_bound(inst) else { return result };
    let bits = result.bits.wrapping_add(noise.word() % (2 * bound + 1)).wrapping_sub(bound);
    let is_normal = |bits: u64| ![0, infinity(inst.ty)].contains(&(bits & infinity(inst.ty)));
    if is_normal(result.bits) && is_normal(bits) { Cell { bits, ..result } } else { result }
}

/// The cases that give a usable result whatever made an operand open.
fn despite_open(inst: &Inst, [a, b, _]: [Cell; 3]) -> Option<Cell> {
    let deciding = match inst.op {
        Op::Copy => return Some(Cell::exact(a.bits & !a.open).marked(Marks::APPROXIMATE)),
        Op::And => 0,
        Op::Or => inst.ty.mask(),
        _ => return None,
    };
    [a, b].into_iter().find(|cell| cell.open == 0 && cell.bits == deciding)
}

fn on_open(inst: &Inst, operand_ty: Type, args: [Cell; 3]) -> Cell {
    let [a, b, c] = args;
    let has_promise = inst.flags.intersects(Flags::NSW | Flags::NUW | Flags::NO_NAN | Flags::NO_SIGNED_ZERO);
    let moved = |args| eval(inst, operand_ty, args);
    let open = match inst.op {
        // LLVM packs the fields of a struct in these ways, unset ones too. No open bit can break the promise.
        Op::Add if (a.bits | a.open) & (b.bits | b.open) == 0 => Some(a.open | b.open),
        Op::Shl if b.open == 0 && top_is_settled(inst, a, b.bits) => Some(a.open << b.bits),
        _ if has_promise => None,
        Op::And => Some((a.open | b.open) & (a.bits | a.open) & (b.bits | b.open)),
        Op::Or => Some((a.open | b.open) & (!a.bits | a.open) & (!b.bits | b.open)),
        Op::Xor | Op::FNeg => Some(a.open | b.open),
        Op::Add | Op::Sub | Op::Mul | Op::PtrAdd => Some((a.open | b.open) | (a.open | b.open).wrapping_neg()),
        // These only move bits, so they move the open ones in the same way.
        Op::ZExt | Op::SExt | Op::Trunc | Op::Bitcast | Op::BitReverse | Op::FAbs | Op::CopySign => {
            moved([a.open, b.open, 0])
        }
        Op::Shl | Op::LShr | Op::AShr if b.open == 0 => moved([a.open, b.bits, 0]),
        Op::FShl | Op::FShr if c.open == 0 => moved([a.open, b.open, c.bits]),
        _ => None,
    };
    let stays_nan = matches!(inst.op, Op::Bitcast | Op::FNeg | Op::FAbs | Op::CopySign);
    match (open, eval(inst, operand_ty, args.map(|arg| arg.bits))) {
        (Some(open), Some(bits)) => Cell {
            bits,
            open: open & inst.ty.mask(),
            marks: if stays_nan { a.marks & Marks::NAN } else { Marks::empty() },
        },
        _ => on_each_possibility(inst, operand_ty, args).unwrap_or(Cell::broken(inst.ty)),
    }
}

/// Whether the bits that a left shift moves out are known, and under `nsw` the new sign too.
fn top_is_settled(inst: &Inst, value: Cell, count: u64) -> bool {
    let known = value.open.leading_zeros().saturating_sub(64 - inst.ty.bits());
    count < u64::from(inst.ty.bits()) && count + u64::from(inst.flags.contains(Flags::NSW)) <= u64::from(known)
}

/// Tries every case, where operands are open only as far as NaNs and the signs of zeros make them.
fn on_each_possibility(inst: &Inst, operand_ty: Type, args: [Cell; 3]) -> Option<Cell> {
    let takes_int = inst.op == Op::Ldexp || matches!(inst.op, Op::Math(function) if function.takes_int());
    let is_float = |index: usize| operand_ty.is_float() && (index == 0 || !takes_int);
    let obeys_nan =
        matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::FmaToward(_) | Op::FCmp(_));
    let is_decided = obeys_nan && args.iter().any(|&arg| is_surely_nan(operand_ty, arg));
    let [firsts, seconds, thirds] = [0, 1, 2].map(|index| match args[index] {
        Cell { bits, open: 0, .. } => Some(smallvec![bits]),
        // Beside a NaN, all that matters of an operand is that it could be a signalling one.
        cell if is_float(index) => {
            possibilities(operand_ty, cell).or_else(|| is_decided.then(|| smallvec![infinity(operand_ty) | 1]))
        }
        _ => None,
    });
    let (firsts, seconds, thirds) = (firsts?, seconds?, thirds?);
    let mut result = on_settled(inst, operand_ty, args.map(|arg| arg.bits));
    for &first in &firsts {
        for &second in &seconds {
            for &third in &thirds {
                let other = on_settled(inst, operand_ty, [first, second, third]);
                result.open |= other.open | (other.bits ^ result.bits);
                result.marks = result.marks & other.marks | (result.marks | other.marks) & Marks::INHERITED;
            }
        }
    }
    if matches!(inst.op, Op::FNeg | Op::FAbs | Op::CopySign) {
        result.open |= args[0].open & !inst.ty.sign_bit();
        result.marks |= args[0].marks & Marks::NAN;
    }
    (!result.marks.contains(Marks::BROKEN)).then_some(result)
}

/// One of each kind of float that a partly open cell may hold, if those are few.
fn possibilities(ty: Type, cell: Cell) -> Option<SmallVec<[u64; 4]>> {
    let sign = cell.open & ty.sign_bit();
    if cell.open == sign {
        return Some(smallvec![cell.bits, cell.bits ^ sign]);
    }
    let quiet = cell.open & quiet_bit(ty);
    is_surely_nan(ty, cell).then(|| [0, sign, quiet, sign | quiet].map(|flipped| (cell.bits | 1) ^ flipped).into())
}
