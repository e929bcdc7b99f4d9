//! Rules for logic and shifts.

use wavesmith_ir::{Emit, Flags, Inst, Op, Type, Value};

use super::Folder;

impl Folder<'_> {
    pub(super) fn simplify_bitwise(&mut self, inst: &Inst) -> Option<Value> {
        let simpler = match inst.op {
            Op::And | Op::Or | Op::Xor => self.simplify_logic(inst),
            Op::FShl | Op::FShr => {
                let is_whole = self.known(inst.args[2])? % u64::from(inst.ty.bits()) == 0;
                return is_whole.then_some(inst.args[usize::from(inst.op == Op::FShr)]);
            }
            _ => self.simplify_shift(inst),
        };
        simpler.or_else(|| self.narrow(inst))
    }

    fn simplify_logic(&mut self, inst: &Inst) -> Option<Value> {
        let [left, right, _] = inst.args;
        if left == right {
            return Some(if inst.op == Op::Xor { self.constant(inst.ty, 0) } else { left });
        }
        let Some(mask) = self.known(right) else {
            return if inst.ty == Type::I1 { self.combine_conditions(inst) } else { self.combine_masks(inst) };
        };
        let maybe = self.bits(left).maybe;
        match inst.op {
            Op::And if maybe & !mask == 0 => Some(left),
            Op::And => self.join_constants(inst).or_else(|| self.drop_masked_operand(left, mask)),
            Op::Or if maybe & !mask == 0 => Some(right),
            _ if mask == 0 => Some(left),
            Op::Xor if inst.ty == Type::I1 => self.join_constants(inst).or_else(|| self.invert(left)),
            _ => self.join_constants(inst),
        }
    }

    /// `(a op b) & mask`, where `b` can't change a bit under the mask.
    fn drop_masked_operand(&mut self, value: Value, mask: u64) -> Option<Value> {
        let Inst { op, args: [first, second, _], .. } = self.inst(value);
        let reach = match op {
            Op::Or | Op::Xor => mask,
            Op::Add => u64::MAX.checked_shr(mask.leading_zeros())?,
            _ => return None,
        };
        let (kept, _) =
            [(first, second), (second, first)].into_iter().find(|&(_, other)| self.bits(other).maybe & reach == 0)?;
        Some(self.apply_bits(Op::And, Flags::empty(), kept, mask))
    }

    /// `(x & a) | (x & b)` and `(x ^ y) ^ y`.
    fn combine_masks(&mut self, inst: &Inst) -> Option<Value> {
        let [left, right, _] = inst.args;
        if inst.op == Op::Xor {
            let [first, second, _] = self.operands(right, Op::Xor)?;
            return if first == left { Some(second) } else { (second == left).then_some(first) };
        }
        let ((base, first), (other_base, second)) = (self.as_masked(left)?, self.as_masked(right)?);
        let mask = if inst.op == Op::Or { first | second } else { first & second };
        (base == other_base).then(|| self.apply_bits(Op::And, Flags::empty(), base, mask))
    }

    fn as_masked(&self, value: Value) -> Option<(Value, u64)> {
        self.with_constant(value, Op::And).or_else(|| {
            let [narrow, ..] = self.operands(value, Op::ZExt)?;
            let (narrow, mask) = self.with_constant(narrow, Op::And).unwrap_or((narrow, self.ty(narrow).mask()));
            let [wide, ..] = self.operands(narrow, Op::Trunc)?;
            (self.ty(wide) == self.ty(value)).then_some((wide, mask))
        })
    }

    fn simplify_shift(&mut self, inst: &Inst) -> Option<Value> {
        let ([value, count, _], width) = (inst.args, u64::from(inst.ty.bits()));
        if inst.op == Op::AShr && self.is_natural(value) {
            return Some(self.emit(Inst { op: Op::LShr, ..*inst }));
        }
        let Some(count) = self.known(count) else {
            let (count, _) = self.with_constant(count, Op::And).filter(|&(_, mask)| !mask & (width - 1) == 0)?;
            return Some(self.apply(inst.op, &[value, count]));
        };
        if count >= width {
            return Some(self.apply_bits(inst.op, Flags::empty(), value, count % width));
        }
        if count == 0 {
            return Some(value);
        }
        if let Some((base, first)) = self.with_constant(value, inst.op).filter(|&(_, first)| first < width) {
            return Some(match inst.op {
                Op::AShr => self.apply_bits(Op::AShr, Flags::empty(), base, (first + count).min(width - 1)),
                _ if first + count >= width => self.constant(inst.ty, 0),
                op => self.apply_bits(op, inst.flags & self.flags(value), base, first + count),
            });
        }
        if inst.op == Op::Shl { self.shift_left(inst, count) } else { self.shift_right(inst, count) }
    }

    fn shift_left(&mut self, inst: &Inst, count: u64) -> Option<Value> {
        let value = inst.args[0];
        let undone = self.with_constant(value, Op::LShr).or_else(|| self.with_constant(value, Op::AShr));
        if let Some((base, _)) = undone.filter(|&(_, first)| first == count) {
            return Some(self.apply_bits(Op::And, Flags::empty(), base, u64::MAX << count));
        }
        let is_positive_factor = count + 1 < u64::from(inst.ty.bits());
        if is_positive_factor { self.join_factors(value, 1 << count, inst.flags) } else { None }
    }

    fn shift_right(&mut self, inst: &Inst, count: u64) -> Option<Value> {
        let (ty, value) = (inst.ty, inst.args[0]);
        if let Some([first, second, _]) = self.operands(value, Op::Or) {
            let pairs = [(first, second), (second, first)];
            let (kept, _) = pairs.into_iter().find(|&(_, other)| self.bits(other).maybe >> count == 0)?;
            return Some(self.apply_bits(inst.op, Flags::empty(), kept, count));
        }
        let (base, first) = self.with_constant(value, Op::Shl).filter(|&(_, first)| first < u64::from(ty.bits()))?;
        let exact = if inst.op == Op::LShr { Flags::NUW } else { Flags::NSW };
        if self.flags(value).contains(exact) {
            return Some(match first.checked_sub(count) {
                Some(rest) => self.apply_bits(Op::Shl, exact, base, rest),
                None => self.apply_bits(inst.op, Flags::empty(), base, count - first),
            });
        }
        if inst.op == Op::LShr {
            return (first == count).then(|| self.apply_bits(Op::And, Flags::empty(), base, ty.mask() >> count));
        }
        // How C's `(long)(int)x` looks after other compilers' folding, perhaps times a power of two.
        (ty == Type::I64 && first == 32 && count <= 32).then(|| {
            let low = self.convert(Op::Trunc, Type::I32, base);
            let wide = self.convert(Op::SExt, ty, low);
            self.apply_bits(Op::Shl, Flags::NSW, wide, 32 - count)
        })
    }
}
