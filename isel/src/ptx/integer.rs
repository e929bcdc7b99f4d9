//! Integer operations and comparisons.

use wavesmith_ir::{Flags, Inst, IntCond, Op, Type, Value};

use super::kernel::Selection;
use super::text::{Class, Operand};
use crate::patterns;

/// The type of an instruction on whole registers that hold `ty`.
pub(super) fn register_suffix(ty: Type, signed: bool) -> &'static str {
    [[".u32", ".s32"], [".u64", ".s64"]][usize::from(ty.bits() == 64)][usize::from(signed)]
}

/// The type of just the bits that `ty` has.
pub(super) fn exact_suffix(ty: Type, signed: bool) -> &'static str {
    match ty {
        Type::I8 => [".u8", ".s8"][usize::from(signed)],
        Type::I16 => [".u16", ".s16"][usize::from(signed)],
        _ => register_suffix(ty, signed),
    }
}

impl Selection<'_> {
    pub fn integer(&mut self, inst: &Inst) -> Option<Operand> {
        use Op::*;
        let ([left, right, _], class) = (inst.args, Class::of(inst.ty));
        let signed = matches!(inst.op, SMulHi | SDiv | SRem | SMin | SMax);
        let (bits, number) = (class.suffix(), register_suffix(inst.ty, signed));
        if let Some(result) = self.special_form(inst) {
            return Some(result);
        }
        let (name, reads_all_bits) = match inst.op {
            Add | PtrAdd => (["add", register_suffix(inst.ty, true)], false),
            Sub => (["sub", register_suffix(inst.ty, true)], false),
            Mul => (["mul.lo", register_suffix(inst.ty, true)], false),
            And => (["and", bits], false),
            Or => (["or", bits], false),
            Xor => (["xor", bits], false),
            UMulHi | SMulHi => ([if inst.ty.bits() < 32 { "mul.lo" } else { "mul.hi" }, number], true),
            UDiv | SDiv => (["div", number], true),
            URem | SRem => (["rem", number], true),
            UMin | SMin => (["min", number], true),
            UMax | SMax => (["max", number], true),
            Shl | LShr | AShr => return Some(self.shift(inst)),
            FShl | FShr if inst.ty == Type::I32 => {
                let [high, low, count] = inst.args.map(|arg| self.operand(arg));
                let name = if inst.op == FShl { "shf.l.wrap.b32" } else { "shf.r.wrap.b32" };
                return Some(self.text.compute(class, &[name], &[low, high, count]));
            }
            Clz | Ctz | Popcount | BitReverse => return Some(self.count_bits(inst)),
            ICmp(cond) => return Some(self.compare_integers(cond, left, right)),
            _ => return None,
        };
        let sources =
            [left, right].map(|arg| if reads_all_bits { self.extended(arg, signed) } else { self.operand(arg) });
        let result = self.text.compute(class, &name, &sources);
        let is_whole_product = matches!(inst.op, UMulHi | SMulHi) && inst.ty.bits() < 32;
        Some(if is_whole_product { self.with_constant("shr.u32", result, inst.ty.bits().into()) } else { result })
    }

    pub fn with_constant(&mut self, name: &str, word: Operand, constant: i64) -> Operand {
        self.text.compute(Class::Word, &[name], &[word, Operand::Integer(constant)])
    }

    /// A widening multiplication, a negated predicate or an absolute value.
    fn special_form(&mut self, inst: &Inst) -> Option<Operand> {
        let [left, right, _] = inst.args;
        let (name, value) = match (inst.op, inst.ty) {
            (Op::Mul | Op::Shl, Type::I64) => return self.widening_product(inst),
            (Op::Xor, Type::I1) if self.function.constant(right) == Some(1) => ("not.pred", left),
            _ => ("abs.s32", patterns::absolute_operand(self.function, inst)?),
        };
        let operand = self.operand(value);
        Some(self.text.compute(Class::of(inst.ty), &[name], &[operand]))
    }

    fn widening_product(&mut self, inst: &Inst) -> Option<Operand> {
        let [left, right, _] = inst.args;
        let fits = |value: Value, signed: bool| patterns::fits(self.known.get(value), Type::I64, 32, signed);
        let is_shift = inst.op == Op::Shl;
        let signed =
            [false, true].into_iter().find(|&signed| fits(left, signed) && (is_shift || fits(right, signed)))?;
        let factor = match is_shift {
            true => Operand::Integer(1 << self.function.constant(right).filter(|&count| count < 31)?),
            false => self.low_word(right),
        };
        let left = self.low_word(left);
        Some(self.text.compute(Class::Double, &["mul.wide", register_suffix(Type::I32, signed)], &[left, factor]))
    }

    /// The low 32 bits of any integer but `i1`.
    pub fn low_word(&mut self, value: Value) -> Operand {
        let Inst { op, ty, args: [inner, ..], .. } = self.function.insts[value];
        match self.operand(value) {
            Operand::Integer(constant) => Operand::Integer((constant as i32).into()),
            operand if ty.bits() < 64 => operand,
            _ if matches!(op, Op::ZExt | Op::SExt) && self.function.ty(inner) == Type::I32 => self.operand(inner),
            operand => self.text.compute(Class::Word, &["cvt.u32.u64"], &[operand]),
        }
    }

    /// A value that fills its register.
    pub fn extended(&mut self, value: Value, signed: bool) -> Operand {
        let ty = self.function.ty(value);
        match self.operand(value) {
            operand if ty.bits() >= 32 => operand,
            Operand::Integer(bits) => {
                Operand::Integer(if signed { ty.signed(bits as u64) } else { bits & ty.mask() as i64 })
            }
            operand if signed => self.text.compute(Class::Word, &["cvt.s32", exact_suffix(ty, true)], &[operand]),
            operand => self.with_constant("and.b32", operand, ty.mask() as i64),
        }
    }

    /// PTX clamps the count, where the IR takes it modulo the width.
    fn shift(&mut self, inst: &Inst) -> Operand {
        let ([value, count, _], width) = (inst.args, i64::from(inst.ty.bits()));
        let is_in_range = inst.flags.contains(Flags::OPEN) || self.known.get(count).maybe < width as u64;
        let count = match self.low_word(count) {
            Operand::Integer(count) => Operand::Integer(count & (width - 1)),
            count if is_in_range && width >= 32 => count,
            count => self.with_constant("and.b32", count, width - 1),
        };
        let (class, signed) = (Class::of(inst.ty), inst.op == Op::AShr);
        let (name, value) = match inst.op {
            Op::Shl => (["shl", class.suffix()], self.operand(value)),
            _ => (["shr", register_suffix(inst.ty, signed)], self.extended(value, signed)),
        };
        self.text.compute(class, &name, &[value, count])
    }

    pub fn trailing_zeros(&mut self, operand: Operand, is_wide: bool) -> Operand {
        let class = if is_wide { Class::Double } else { Class::Word };
        let reversed = self.text.compute(class, &["brev", class.suffix()], &[operand]);
        self.text.compute(Class::Word, &["clz", class.suffix()], &[reversed])
    }

    fn count_bits(&mut self, inst: &Inst) -> Operand {
        let (value, class) = (self.extended(inst.args[0], false), Class::of(inst.ty));
        let (width, is_wide) = (i64::from(inst.ty.bits()), class == Class::Double);
        let (result, narrowing) = match inst.op {
            Op::Popcount => (self.text.compute(Class::Word, &["popc", class.suffix()], &[value]), None),
            Op::Clz => {
                (self.text.compute(Class::Word, &["clz", class.suffix()], &[value]), Some(("sub.s32", 32 - width)))
            }
            Op::Ctz => (self.trailing_zeros(value, is_wide), Some(("min.u32", width))),
            _ => (self.text.compute(class, &["brev", class.suffix()], &[value]), Some(("shr.u32", 32 - width))),
        };
        match narrowing {
            Some((name, constant)) if width < 32 => self.with_constant(name, result, constant),
            _ if is_wide && inst.op != Op::BitReverse => self.text.compute(class, &["cvt.u64.u32"], &[result]),
            _ => result,
        }
    }

    fn compare_integers(&mut self, cond: IntCond, left: Value, right: Value) -> Operand {
        let name = match cond {
            IntCond::Eq => "setp.eq",
            IntCond::Ne => "setp.ne",
            IntCond::ULt | IntCond::SLt => "setp.lt",
            IntCond::ULe | IntCond::SLe => "setp.le",
            IntCond::UGt | IntCond::SGt => "setp.gt",
            IntCond::UGe | IntCond::SGe => "setp.ge",
        };
        let sources = [left, right].map(|arg| self.extended(arg, cond.is_signed()));
        self.text.compute(
            Class::Predicate,
            &[name, register_suffix(self.function.ty(left), cond.is_signed())],
            &sources,
        )
    }
}
