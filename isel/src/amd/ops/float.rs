//! Floating-point operations. All of them are vector instructions, but for those on the sign alone.

use wavesmith_ir::{Flags, Inst, Op, Type, Value, float};
use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Generation};

use crate::amd::arithmetic::Logic;
use crate::amd::selection::Selection;
use crate::amd::word::{Location, Pair, Source, Word};

/// The choice for `f16`, `f32` or `f64`.
pub(super) fn by_width<T: Copy>(ty: Type, [half, single, double]: [T; 3]) -> T {
    match ty {
        Type::F16 => half,
        Type::F32 => single,
        _ => double,
    }
}

/// The operations that are one instruction on their operands, in order.
fn direct_opcode(op: Op, ty: Type) -> Option<Opcode> {
    let opcodes = match op {
        Op::FAdd => [V_ADD_F16, V_ADD_F32, V_ADD_F64],
        Op::FMul => [V_MUL_F16, V_MUL_F32, V_MUL_F64],
        Op::Fma => [V_FMA_F16, V_FMA_F32, V_FMA_F64],
        Op::Floor => [V_FLOOR_F16, V_FLOOR_F32, V_FLOOR_F64],
        Op::Ceil => [V_CEIL_F16, V_CEIL_F32, V_CEIL_F64],
        Op::RoundToZero => [V_TRUNC_F16, V_TRUNC_F32, V_TRUNC_F64],
        Op::RoundEven => [V_RNDNE_F16, V_RNDNE_F32, V_RNDNE_F64],
        Op::FrexpMant => [V_FREXP_MANT_F16, V_FREXP_MANT_F32, V_FREXP_MANT_F64],
        Op::RcpApprox => [V_RCP_F16, V_RCP_F32, V_RCP_F64],
        Op::RsqApprox => [V_RSQ_F16, V_RSQ_F32, V_RSQ_F64],
        Op::SqrtApprox => [V_SQRT_F16, V_SQRT_F32, V_SQRT_F64],
        _ => {
            return match (op, ty) {
                (Op::FSub, Type::F16) => Some(V_SUB_F16),
                (Op::FSub, Type::F32) => Some(V_SUB_F32),
                (Op::Sqrt, Type::F16) => Some(V_SQRT_F16),
                (Op::Exp2Approx, Type::F16) => Some(V_EXP_F16),
                (Op::Exp2Approx, Type::F32) => Some(V_EXP_F32),
                (Op::Log2Approx, Type::F16) => Some(V_LOG_F16),
                (Op::Log2Approx, Type::F32) => Some(V_LOG_F32),
                (Op::FMed3, Type::F32) => Some(V_MED3_F32),
                _ => None,
            };
        }
    };
    Some(by_width(ty, opcodes))
}

impl Selection<'_> {
    /// A value with the changes to its sign folded into modifiers.
    pub fn float_source(&mut self, mut value: Value) -> Source {
        let (mut neg, mut abs) = (false, false);
        loop {
            let inst = &self.function.insts[value];
            match inst.op {
                Op::FNeg => neg ^= !abs,
                Op::FAbs => abs = true,
                _ => {
                    let Location { words, shift, .. } = self.location(value);
                    let high = shift == 16;
                    return Source { words: if high { words } else { self.pair(value) }, neg, abs, high };
                }
            }
            value = inst.args[0];
        }
    }

    pub fn float(&mut self, value: Value) -> Option<Location> {
        let inst = &self.function.insts[value];
        let [left, right, _] = inst.args;
        let ty = self.function.ty(left);
        if let Some(opcode) = direct_opcode(inst.op, ty) {
            let args = self.function.args(value);
            let mut sources = [Word::ZERO.into(); 3];
            sources.iter_mut().zip(args).for_each(|(source, &arg)| *source = self.float_source(arg));
            let paired = self.pair_up(value, sources);
            return Some(paired.unwrap_or_else(|| self.compute_float(opcode, &sources[..args.len()]).into()));
        }
        let pair = match inst.op {
            Op::FNeg | Op::FAbs | Op::CopySign => self.change_sign(inst),
            Op::FSub => {
                let sources = [self.float_source(left), self.float_source(right).negated()];
                self.code.compute(V_ADD_F64, &sources)
            }
            Op::FDiv if ty != Type::F16 => self.divide(inst),
            Op::FMin | Op::FMax => self.float_min_max_of_three(inst).unwrap_or_else(|| self.float_min_max(inst)),
            Op::Canonicalize => self.quieten(left),
            Op::Ldexp => self.scale(inst),
            Op::FrexpExp => {
                let source = self.float_source(left);
                let opcode = by_width(ty, [V_FREXP_EXP_I16_F16, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64]);
                let exponent = self.code.compute(opcode, &[source])[0];
                [self.code.field(exponent, 0, ty.bits().min(32), true), Word::ZERO]
            }
            _ => return None,
        };
        Some(pair.into())
    }

    fn change_sign(&mut self, inst: &Inst) -> Pair {
        let (mut pair, top) = (self.pair(inst.args[0]), usize::from(inst.ty == Type::F64));
        let sign = 1 << (inst.ty.bits().min(32) - 1);
        pair[top] = match inst.op {
            Op::FNeg => self.code.logic(Logic::Xor, pair[top], Word::Const(sign)),
            Op::FAbs => self.code.logic(Logic::And, pair[top], Word::Const(sign - 1)),
            _ => {
                let signed = self.pair(inst.args[1])[top];
                self.code.word(V_BFI_B32, [Word::Const(sign - 1), pair[top], signed])
            }
        };
        pair
    }

    fn quieten(&mut self, value: Value) -> Pair {
        let source = self.float_source(value);
        let ty = self.function.ty(value);
        // There a maximum would keep a denormal whatever the mode.
        if self.target.generation == Generation::Gfx8 {
            let one = Word::constant_pair(float::from_f64(ty, 1.0)).into();
            return self.code.compute(by_width(ty, [V_MUL_F16, V_MUL_F32, V_MUL_F64]), &[one, source]);
        }
        self.code.compute(by_width(ty, [V_MAX_F16, V_MAX_F32, V_MAX_F64]), &[source, source])
    }

    /// Whether a value is never a signalling NaN.
    fn is_quiet(&self, value: Value, depth: u32) -> bool {
        let Inst { op, ty, args, .. } = self.function.insts[value];
        match op {
            Op::Const(bits) => !float::to_f64(ty, bits).is_nan(),
            Op::FNeg | Op::FAbs | Op::CopySign => depth > 0 && self.is_quiet(args[0], depth - 1),
            Op::Select => depth > 0 && self.is_quiet(args[1], depth - 1) && self.is_quiet(args[2], depth - 1),
            Op::FSub | Op::FDiv | Op::FMin | Op::FMax | Op::Canonicalize | Op::Ldexp => true,
            Op::FExt | Op::FTrunc | Op::UToF | Op::SToF => true,
            Op::FrexpMant => false,
            _ => direct_opcode(op, ty).is_some(),
        }
    }

    /// An operand of a minimum or maximum. Before gfx12, the hardware ignores quiet NaNs only.
    fn extreme_source(&mut self, inst: &Inst, index: usize) -> Source {
        match self.target.generation >= Generation::Gfx12
            || inst.flags.contains(Flags::NO_NAN)
            || self.is_quiet(inst.args[index], 3)
        {
            true => self.float_source(inst.args[index]),
            false => self.quieten(inst.args[index]).into(),
        }
    }

    /// One instruction for a minimum or maximum and the one that feeds it.
    fn float_min_max_of_three(&mut self, inst: &Inst) -> Option<Pair> {
        let feeder =
            |index: usize| Some((index, *self.foldable(inst.args[index]).filter(|inner| inner.op == inst.op)?));
        let (index, inner) = (0..2).find_map(feeder).filter(|_| inst.ty == Type::F32)?;
        let sources = [(&inner, 0), (&inner, 1), (inst, 1 - index)].map(|(inst, at)| self.extreme_source(inst, at));
        Some(self.code.compute(if inst.op == Op::FMin { V_MIN3_F32 } else { V_MAX3_F32 }, &sources))
    }

    fn float_min_max(&mut self, inst: &Inst) -> Pair {
        let sources = [0, 1].map(|index| self.extreme_source(inst, index));
        let opcodes = match inst.op {
            Op::FMin => [V_MIN_F16, V_MIN_F32, V_MIN_F64],
            _ => [V_MAX_F16, V_MAX_F32, V_MAX_F64],
        };
        self.code.compute(by_width(inst.ty, opcodes), &sources)
    }

    fn scale(&mut self, inst: &Inst) -> Pair {
        let (source, mut exponent) = (self.float_source(inst.args[0]), self.word(inst.args[1]));
        if inst.ty == Type::F16 && !self.fits(inst.args[1], 16, true) {
            // The instruction reads 16 bits, and beyond 64 every result is zero or infinite.
            exponent = self.code.word(V_MED3_I32, [exponent, Word::Const(-64_i32 as u32), Word::Const(64)]);
        }
        self.code.compute(by_width(inst.ty, [V_LDEXP_F16, V_LDEXP_F32, V_LDEXP_F64]), &[source, exponent.into()])
    }

    /// Newton's method on operands scaled away from the ends of the range, which the last two steps undo.
    fn divide(&mut self, inst: &Inst) -> Pair {
        let is_double = inst.ty == Type::F64;
        let [scale, reciprocal, multiply, fma, last_fma, fix_up] = match is_double {
            true => [V_DIV_SCALE_F64, V_RCP_F64, V_MUL_F64, V_FMA_F64, V_DIV_FMAS_F64, V_DIV_FIXUP_F64],
            false => [V_DIV_SCALE_F32, V_RCP_F32, V_MUL_F32, V_FMA_F32, V_DIV_FMAS_F32, V_DIV_FIXUP_F32],
        };
        let [numerator, denominator] = [inst.args[0], inst.args[1]].map(|arg| Source::from(self.pair(arg)));
        let one = Source::from(Word::constant_pair(float::from_f64(inst.ty, 1.0)));
        let code = &mut *self.code;
        let below = Source::from(code.compute(scale, &[denominator, denominator, numerator]));
        let mut inverse = Source::from(code.compute(reciprocal, &[below]));
        let above = code.temp(Class::Vgpr, 1 + u8::from(is_double));
        code.valu_to(scale, &[above.into(), code.target.vcc().into()], &[numerator, denominator, numerator]);
        let above = Source::from(Word::pair(above));
        for _ in 0..1 + u8::from(is_double) {
            let error = code.compute(fma, &[below.negated(), inverse, one]);
            inverse = code.compute(fma, &[error.into(), inverse, inverse]).into();
        }
        let mut quotient = Source::from(code.compute(multiply, &[above, inverse]));
        let mut rest = Source::from(code.compute(fma, &[below.negated(), quotient, above]));
        if !is_double {
            quotient = code.compute(fma, &[rest, inverse, quotient]).into();
            rest = code.compute(fma, &[below.negated(), quotient, above]).into();
        }
        let quotient = code.compute(last_fma, &[rest, inverse, quotient]);
        code.compute(fix_up, &[quotient.into(), denominator, numerator])
    }
}
