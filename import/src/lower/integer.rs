//! The integer operations that the IR spells with several instructions. All take scalars of 8 bits or more.

use wavesmith_ir::{Emit, Flags, IntCond, Op, Value};

use super::Lowering;

impl Lowering {
    pub(super) fn absolute(&mut self, value: Value) -> Value {
        let zero = self.constant(self.ty(value), 0);
        let negated = self.apply(Op::Sub, &[zero, value]);
        self.apply(Op::SMax, &[value, negated])
    }

    /// Exchanges neighbouring bytes, then pairs of bytes, and last the two halves.
    pub(super) fn swap_bytes(&mut self, mut value: Value) -> Value {
        let ty = self.ty(value);
        for (width, mask) in [(8, 0x00ff_00ff_00ff_00ff), (16, 0x0000_ffff_0000_ffff)] {
            if 2 * width < i64::from(ty.bits()) {
                let low = self.apply_int(Op::And, value, mask);
                let raised = self.apply_int(Op::Shl, low, width);
                let shifted = self.apply_int(Op::LShr, value, width);
                let lowered = self.apply_int(Op::And, shifted, mask);
                value = self.apply(Op::Or, &[raised, lowered]);
            }
        }
        let half = self.constant(ty, (ty.bits() / 2).into());
        self.apply(Op::FShr, &[value, value, half])
    }

    /// The wrapped result of `Add`, `Sub`, `Mul` or `Shl`, and whether it differs from the true one.
    pub(super) fn with_overflow(&mut self, op: Op, signed: bool, left: Value, right: Value) -> (Value, Value) {
        let ty = self.ty(left);
        let result = self.apply(op, &[left, right]);
        let zero = self.constant(ty, 0);
        let overflowed = match (op, signed) {
            (Op::Add, false) => self.icmp(IntCond::ULt, result, left),
            (Op::Sub, false) => self.icmp(IntCond::ULt, left, right),
            (Op::Add | Op::Sub, true) => {
                let should_fall = self.icmp(if op == Op::Add { IntCond::SLt } else { IntCond::SGt }, right, zero);
                let fell = self.icmp(IntCond::SLt, result, left);
                self.apply(Op::Xor, &[should_fall, fell])
            }
            (Op::Shl, _) => {
                let restored = self.apply(if signed { Op::AShr } else { Op::LShr }, &[result, right]);
                self.icmp(IntCond::Ne, restored, left)
            }
            _ => {
                let high = self.apply(if signed { Op::SMulHi } else { Op::UMulHi }, &[left, right]);
                let extension = self.extension(result, signed);
                self.icmp(IntCond::Ne, high, extension)
            }
        };
        (result, overflowed)
    }

    /// `Add`, `Sub` or `Shl`, clamped to the type's range.
    pub(super) fn saturating(&mut self, op: Op, signed: bool, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        if (op, signed) == (Op::Sub, false) {
            let larger = self.apply(Op::UMax, &[left, right]);
            return self.apply_with(Op::Sub, Flags::NUW, &[larger, right]);
        }
        let (result, overflowed) = self.with_overflow(op, signed, left, right);
        let bound = if signed {
            // The true result of an overflow has the left operand's sign.
            let sign = self.sign_mask(left);
            self.apply_int(Op::Xor, sign, (ty.mask() >> 1) as i64)
        } else {
            self.int(ty, -1)
        };
        self.select(overflowed, bound, result)
    }

    /// A shift whose count may be the width or more, and then moves every bit out.
    pub(super) fn clamped_shift(&mut self, op: Op, flags: Flags, value: Value, count: Value) -> Value {
        let ty = self.ty(value);
        let (shifted, width) =
            (self.apply_with(op, flags | Flags::OPEN, &[value, count]), self.constant(ty, ty.bits().into()));
        let fits = self.icmp(IntCond::ULt, count, width);
        let emptied = self.extension(value, op == Op::AShr);
        self.select(fits, shifted, emptied)
    }

    /// The start and the width count modulo the type's. A field may run into the extension of the value.
    pub(super) fn bit_field(&mut self, signed: bool, [value, start, width]: [Value; 3]) -> Value {
        let (ty, right) = (self.ty(value), if signed { Op::AShr } else { Op::LShr });
        let (zero, width) = (self.constant(ty, 0), self.apply_int(Op::And, width, (ty.bits() - 1).into()));
        let (lowered, spare) = (self.apply(right, &[value, start]), self.apply(Op::Sub, &[zero, width]));
        let raised = self.apply(Op::Shl, &[lowered, spare]);
        let (field, is_empty) = (self.apply(right, &[raised, spare]), self.icmp(IntCond::Eq, width, zero));
        self.select(is_empty, zero, field)
    }

    /// The bits above a value's own.
    pub(super) fn extension(&mut self, value: Value, signed: bool) -> Value {
        if signed { self.sign_mask(value) } else { self.constant(self.ty(value), 0) }
    }

    pub(super) fn sign_mask(&mut self, value: Value) -> Value {
        self.apply_int(Op::AShr, value, (self.ty(value).bits() - 1).into())
    }
}
