//! `arith` and `index`.

use smallvec::smallvec;
use wavesmith_ir::{Direction, Flags, FloatCond, IntCond, MathFn, Op};

use super::{Operands, Reader, case, one, unsupported_case};
use crate::error::Result;
use crate::lower::{Cast, Conversion, Operand, TypeId};
use crate::mlir::syntax::{Attribute, Operation};

const INTEGER_PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"];
const ROUNDINGS: [&str; 5] = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];

/// By the names of `arith`, `index`, the reductions and the atomic operations alike.
pub fn integer_op(name: &str) -> Option<Op> {
    Some(match name {
        "addi" | "add" => Op::Add,
        "subi" | "sub" => Op::Sub,
        "muli" | "mul" => Op::Mul,
        "divsi" | "divs" => Op::SDiv,
        "divui" | "divu" => Op::UDiv,
        "remsi" | "rems" => Op::SRem,
        "remui" | "remu" => Op::URem,
        "andi" | "and" => Op::And,
        "ori" | "or" => Op::Or,
        "xori" | "xor" => Op::Xor,
        "shli" | "shl" => Op::Shl,
        "shrsi" | "shrs" => Op::AShr,
        "shrui" | "shru" => Op::LShr,
        "maxsi" | "maxs" => Op::SMax,
        "maxui" | "maxu" => Op::UMax,
        "minsi" | "mins" => Op::SMin,
        "minui" | "minu" => Op::UMin,
        _ => return None,
    })
}

pub fn float_op(name: &str) -> Option<Op> {
    Some(match name {
        "addf" => Op::FAdd,
        "subf" => Op::FSub,
        "mulf" => Op::FMul,
        "divf" => Op::FDiv,
        "remf" => Op::Math(MathFn::Fmod),
        "maximumf" => Op::FMaximum,
        "minimumf" => Op::FMinimum,
        "maxnumf" => Op::FMax,
        "minnumf" => Op::FMin,
        _ => return None,
    })
}

/// What an operation's overflow and fast-math flags allow.
pub fn flags(operation: &Operation) -> Flags {
    let Some(Attribute::Opaque { body, .. }) = operation.attribute("fastmath").or(operation.attribute("overflowFlags"))
    else {
        return Flags::empty();
    };
    let flag = |word: &str| match word.trim() {
        "nsw" => Flags::NSW,
        "nuw" => Flags::NUW,
        "nnan" => Flags::NO_NAN,
        "nsz" => Flags::NO_SIGNED_ZERO,
        "contract" => Flags::CONTRACT,
        "afn" => Flags::APPROX,
        "fast" => Flags::NO_NAN | Flags::NO_SIGNED_ZERO | Flags::CONTRACT | Flags::APPROX,
        _ => Flags::empty(),
    };
    body.split(',').map(flag).collect()
}

fn integer_condition(predicate: &str) -> Option<IntCond> {
    use IntCond::*;
    let place = INTEGER_PREDICATES.iter().position(|&name| name == predicate)?;
    Some([Eq, Ne, SLt, SLe, SGt, SGe, ULt, ULe, UGt, UGe][place])
}

fn float_condition(predicate: &str) -> Option<FloatCond> {
    let (less, equal, greater) = (FloatCond::LESS, FloatCond::EQUAL, FloatCond::GREATER);
    let order = match predicate.get(1..)? {
        _ if predicate == "true" => return Some(FloatCond::all()),
        _ if predicate == "false" || predicate == "uno" => FloatCond::empty(),
        "eq" => equal,
        "gt" => greater,
        "ge" => greater | equal,
        "lt" => less,
        "le" => less | equal,
        "ne" => less | greater,
        _ => less | equal | greater,
    };
    let unordered = if predicate.starts_with('u') { FloatCond::UNORDERED } else { FloatCond::empty() };
    FLOAT_PREDICATES.contains(&predicate).then_some(order | unordered)
}

impl Reader<'_> {
    pub(super) fn arithmetic(&mut self, operation: &Operation, name: &str) -> Result<Operands> {
        let flags = flags(operation);
        Ok(one(match (name, &self.all_values(&operation.operands)?[..]) {
            ("constant" | "bool.constant", []) => self.constant(operation)?,
            ("sizeof", []) => self.integer(super::values::INDEX, 64)?,
            (_, &[a, b]) if let Some(op) = integer_op(name) => {
                let may_wrap = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl);
                self.lowering.integer_binary(
                    op,
                    flags & if may_wrap { Flags::NSW | Flags::NUW } else { Flags::empty() },
                    a,
                    b,
                )?
            }
            (_, &[a, b]) if let Some(op) = float_op(name) => self.lowering.float_op(op, flags, [a, b])?,
            ("negf", &[a]) => self.lowering.float_op(Op::FNeg, flags, [a])?,
            ("cmpi" | "cmp", &[a, b]) => {
                let predicate = case(operation, if name == "cmp" { "pred" } else { "predicate" }, &INTEGER_PREDICATES)?;
                let condition = integer_condition(predicate).ok_or_else(|| unsupported_case(operation, predicate))?;
                self.lowering.compare_integers(condition, a, b)?
            }
            ("cmpf", &[a, b]) => {
                let predicate = case(operation, "predicate", &FLOAT_PREDICATES)?;
                let condition = float_condition(predicate).ok_or_else(|| unsupported_case(operation, predicate))?;
                self.lowering.compare_floats(condition, flags, a, b)?
            }
            ("select", &[condition, a, b]) => self.lowering.choose(condition, a, b)?,
            ("ceildivsi" | "ceildivs", &[a, b]) => self.divide(a, b, true, Direction::Up)?,
            ("ceildivui" | "ceildivu", &[a, b]) => self.divide(a, b, false, Direction::Up)?,
            ("floordivsi" | "floordivs", &[a, b]) => self.divide(a, b, true, Direction::Down)?,
            ("addui_extended", &[a, b]) => {
                let sum = self.combine(Op::Add, a, b)?;
                return Ok(smallvec![sum, self.lowering.compare_integers(IntCond::ULt, sum, a)?]);
            }
            ("mulsi_extended" | "mului_extended", &[a, b]) => {
                return Ok(smallvec![self.combine(Op::Mul, a, b)?, self.high_half(a, b, name == "mulsi_extended")?]);
            }
            (_, &[a]) => self.conversion(operation, name, a)?,
            _ => return Err(operation.unsupported()),
        }))
    }

    /// Of the product.
    fn high_half(&mut self, a: Operand, b: Operand, signed: bool) -> Result<Operand> {
        let (pos, element) = (self.lowering.pos, self.lowering.types.element(a.ty));
        if element != TypeId::BOOL && self.lowering.odd_width(element).is_none() {
            return self.combine(if signed { Op::SMulHi } else { Op::UMulHi }, a, b);
        }
        let types = &mut self.lowering.types;
        let bits = types.bits(element);
        let double = types.integer(2 * u64::from(bits), pos)?;
        let wide = types.lanes(a.ty).map_or(Ok(double), |lanes| types.vector(double, lanes.into(), pos))?;
        let (wide_a, wide_b) = (self.resize(a, wide, signed)?, self.resize(b, wide, signed)?);
        let (product, shift) = (self.combine(Op::Mul, wide_a, wide_b)?, self.integer(wide, bits.into())?);
        let high = self.combine(Op::LShr, product, shift)?;
        self.resize(high, a.ty, false)
    }

    /// Rounds the quotient up or down, where division rounds toward zero.
    pub(super) fn divide(&mut self, a: Operand, b: Operand, signed: bool, direction: Direction) -> Result<Operand> {
        let [quotient, rest] = if signed { [Op::SDiv, Op::SRem] } else { [Op::UDiv, Op::URem] };
        let (quotient, rest, zero) = (self.combine(quotient, a, b)?, self.combine(rest, a, b)?, self.integer(a.ty, 0)?);
        let (op, sign_test) =
            if direction == Direction::Up { (Op::Add, IntCond::SGe) } else { (Op::Sub, IntCond::SLt) };
        let mut moves = self.lowering.compare_integers(IntCond::Ne, rest, zero)?;
        if signed {
            let signs = self.combine(Op::Xor, a, b)?;
            let is_on_that_side = self.lowering.compare_integers(sign_test, signs, zero)?;
            moves = self.combine(Op::And, moves, is_on_that_side)?;
        }
        let step = self.resize(moves, a.ty, false)?;
        self.combine(op, quotient, step)
    }

    fn conversion(&mut self, operation: &Operation, name: &str, value: Operand) -> Result<Operand> {
        let ty = self.result_type(operation)?;
        let cast = match name {
            "index_cast" | "casts" => return self.resize(value, ty, true),
            "index_castui" | "castu" => return self.resize(value, ty, false),
            "truncf" if operation.attribute("roundingmode").is_some() => {
                let direction = match case(operation, "roundingmode", &ROUNDINGS)? {
                    "to_nearest_even" => return self.lowering.cast(Cast::FloatTrunc, value, ty),
                    other if self.lowering.is_bfloat(ty) => return Err(unsupported_case(operation, other)),
                    "downward" => Direction::Down,
                    "upward" => Direction::Up,
                    "toward_zero" => Direction::Zero,
                    other => return Err(unsupported_case(operation, other)),
                };
                let conversion = Conversion { direction: Some(direction), ..Conversion::default() };
                return self.lowering.convert_number(conversion, value, ty);
            }
            "extsi" => Cast::SExt,
            "extui" => Cast::ZExt,
            "trunci" => Cast::Trunc,
            "extf" => Cast::FloatExt,
            "truncf" => Cast::FloatTrunc,
            "sitofp" | "uitofp" => Cast::IntToFloat { signed: name == "sitofp" },
            "fptosi" | "fptoui" => Cast::FloatToInt { signed: name == "fptosi", saturates: false },
            "bitcast" => Cast::Bits,
            _ => return Err(operation.unsupported()),
        };
        self.lowering.cast(cast, value, ty)
    }
}
