//! The float operations that the IR spells with several instructions.

use wavesmith_ir::float::TWO_OVER_PI;
use wavesmith_ir::{Emit, Flags, Global, GlobalId, Inst, IntCond, MathFn, Op, Pos, Space, Type, Value};
use wavesmith_libm_device::sine;

use super::memory::Place;
use super::types::Run;
use super::{Cast, Class, Lowering, Operand, Parts, TypeId};
use crate::error::Result;

/// The variable that `Intrinsic::TwoOverPi` reads. It ends in zeros, for the segments past the last bit.
pub fn two_over_pi(pos: Pos) -> Global {
    let init: Vec<u8> = TWO_OVER_PI.into_iter().flat_map(u64::to_le_bytes).collect();
    let (name, size) = ("llvm.amdgcn.trig.preop.bits".to_owned(), init.len() as u32 + 16);
    Global::new(name, pos, Space::Constant, size, 8, init)
}

impl Lowering {
    pub fn remainder(&mut self, dividend: Operand, divisor: Operand) -> Result<Operand> {
        self.float_op(Op::Math(MathFn::Fmod), Flags::empty(), [dividend, divisor])
    }

    pub(super) fn sine_of_turns(&mut self, is_cosine: bool, turns: Operand) -> Result<Operand> {
        let ty = self.lane_type(turns.ty, Class::Float)?;
        if ty == Type::F64 {
            return Err(self.unsupported("`llvm.amdgcn.sin` or `llvm.amdgcn.cos` on `double`"));
        }
        Ok(self.map(turns.ty, [turns], |this, [turns]| {
            let turns = if ty == Type::F16 { this.convert(Op::FExt, Type::F32, turns) } else { turns };
            let result = if is_cosine { sine::cosine_of_turns(this, turns) } else { sine::sine_of_turns(this, turns) };
            if ty == Type::F16 { this.convert(Op::FTrunc, ty, result) } else { result }
        }))
    }

    /// For a constant exponent, multiplies the squares that its bits name, as LLVM does.
    pub(super) fn power(&mut self, flags: Flags, base: Operand, exponent: Operand) -> Result<Operand> {
        let lane = self.lane_type(base.ty, Class::Float)?;
        let whole = self.lane_type(exponent.ty, Class::Integer)?;
        let Some(exponent) = self.constant_of(exponent).map(|bits| whole.signed(bits)) else {
            self.check_type(exponent.ty, TypeId::of(Type::I32))?;
            let (exponent, flags) = (self.part(exponent, 0), flags & Flags::APPROX);
            return Ok(self.map(base.ty, [base], |this, [base]| this.math(MathFn::Pown, flags, &[base, exponent])));
        };
        let one = self.build(base.ty, |this, _| this.float(lane, 1.0));
        let (mut product, mut square, mut bits) = (None, base, exponent.unsigned_abs());
        while bits > 0 {
            if bits & 1 == 1 {
                product =
                    Some(product.map_or(Ok(square), |product| self.float_op(Op::FMul, flags, [product, square]))?);
            }
            (square, bits) = (self.float_op(Op::FMul, flags, [square, square])?, bits >> 1);
        }
        let product = product.unwrap_or(one);
        if exponent < 0 { self.float_op(Op::FDiv, flags, [one, product]) } else { Ok(product) }
    }

    pub(super) fn median_of_halves(&mut self, flags: Flags, halves: [Operand; 3]) -> Result<Operand> {
        let [a, b, c] = halves.map(|half| self.cast(Cast::FloatExt, half, TypeId::of(Type::F32)));
        let median = self.float_op(Op::FMed3, flags, [a?, b?, c?])?;
        self.cast(Cast::FloatTrunc, median, halves[0].ty)
    }

    /// As `v_trig_preop_f64`: 53 bits of 2/π, counted from the first that matter to the product with `angle`.
    pub(super) fn segment_of_two_over_pi(
        &mut self,
        table: GlobalId,
        angle: Operand,
        segment: Operand,
    ) -> Result<Operand> {
        self.check_type(angle.ty, TypeId::of(Type::F64))?;
        self.check_type(segment.ty, TypeId::of(Type::I32))?;
        let bits = self.reinterpret(self.part(angle, 0), Type::I64);
        let top = self.piece(bits, 52, Type::I32);
        let exponent = self.apply_int(Op::And, top, 0x7ff);
        let excess = self.apply_int(Op::Sub, exponent, 1077);
        let skipped = self.apply_int(Op::SMax, excess, 0);
        let segment = self.apply_int(Op::And, self.part(segment, 0), 31);
        let earlier = self.apply_int(Op::Mul, segment, 53);
        let first_bit = self.apply(Op::Add, &[skipped, earlier]);

        let window = self.bits_of_table(table, first_bit);
        let digits = self.apply_int(Op::LShr, window, 64 - 53);
        let digits = self.convert(Op::UToF, Type::F64, digits);
        // For the largest angles the result is scaled up by 2^128, so that it stays normal.
        let [huge, raised, plain] = [1968, 128 - 53, -53].map(|number| self.int(Type::I32, number));
        let is_huge = self.icmp(IntCond::UGe, exponent, huge);
        let scale = self.select(is_huge, raised, plain);
        let scale = self.apply(Op::Sub, &[scale, first_bit]);
        Ok(Operand::scalar(Type::F64, self.apply(Op::Ldexp, &[digits, scale])))
    }

    fn bits_of_table(&mut self, table: GlobalId, first_bit: Value) -> Value {
        let first_bit = self.resize(first_bit, Type::I64, false);
        let index = self.apply_int(Op::LShr, first_bit, 6);
        let index = self.apply_int(Op::UMin, index, TWO_OVER_PI.len() as i64);
        let offset = self.apply_int(Op::Shl, index, 3);
        let start = self.emit(Inst::new(Op::Global(table), Type::Ptr(Space::Constant), &[]));
        let place = Place { pointer: self.apply(Op::PtrAdd, &[start, offset]), align: 8, flags: Flags::empty() };
        let mut words = Parts::new();
        self.load_run(place, Run { part: Type::I64, count: 2, offset: 0 }, &mut words);
        self.apply(Op::FShl, &[words[0], words[1], first_bit])
    }
}
