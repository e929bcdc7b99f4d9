//! AMD's fixed patterns of exchange between lanes, as shuffles.

use wavesmith_ir::{Emit, Op, Query, Type, Value};

use super::{Lowering, Operand, TypeId};
use crate::error::Result;

/// Turns a mask of one row's 16 lanes into that of a wave.
const EACH_ROW: u64 = 0x0001_0001_0001_0001;

impl Lowering {
    /// As `ds_swizzle_b32`. An inactive lane gives zero.
    pub(super) fn swizzle(&mut self, value: Operand, pattern: Operand) -> Result<Operand> {
        let (lane, pattern) = (self.query(Query::LaneId), self.immediate(pattern)? as i64);
        let source = match pattern {
            0..0x8000 => {
                let kept = self.apply_int(Op::And, lane, pattern & 31 | 32);
                let set = self.apply_int(Op::Or, kept, pattern >> 5 & 31);
                self.apply_int(Op::Xor, set, pattern >> 10)
            }
            0x8000..0x8100 => self.within_quad(lane, pattern),
            _ => return Err(self.unsupported(format!("the swizzle {pattern:#x}"))),
        };
        let is_active = self.is_active(source);
        Ok(self.map(value.ty, [value], |this, [value]| {
            let (moved, zero) = (this.apply(Op::Shuffle, &[value, source]), this.constant(this.ty(value), 0));
            this.select(is_active, moved, zero)
        }))
    }

    /// As `v_mov_b32` with DPP. Lanes outside the rows and banks keep `old`. So do those without an active source,
    /// unless the last setting asks for zeros.
    pub(super) fn parallel_move(&mut self, old: Operand, value: Operand, settings: [Operand; 4]) -> Result<Operand> {
        self.check_type(old.ty, value.ty)?;
        let [control, rows, banks, gives_zeros] = settings;
        self.check_type(gives_zeros.ty, TypeId::BOOL)?;
        let (rows, banks) = (self.immediate(rows)?, self.immediate(banks)?);
        let written = (0..64).map(|lane| (rows >> (lane / 16) & banks >> (lane % 16 / 4) & 1) << lane).sum();
        let lane = self.query(Query::LaneId);
        let (source, with_source) = self.parallel_source(lane, self.immediate(control)? as i64)?;
        let [is_written, has_source] = [written, with_source].map(|mask| {
            let mask = self.constant(Type::I64, mask);
            self.has_lane(mask, lane)
        });
        let is_active = self.is_active(source);
        let (reads, gives_zeros) = (self.apply(Op::And, &[has_source, is_active]), self.part(gives_zeros, 0));
        let new = self.read_or_fall_back([old, value], source, reads, gives_zeros);
        self.choose(Operand::scalar(Type::I1, is_written), new, old)
    }

    /// As `v_permlanex16_b32`: two words have four bits for each column, to name one in the row `distance` lanes away.
    pub(super) fn across_rows(
        &mut self,
        distance: i64,
        old: Operand,
        value: Operand,
        settings: [Operand; 4],
    ) -> Result<Operand> {
        let [low, high, reads_inactive, gives_zeros] = settings;
        self.check_type(old.ty, value.ty)?;
        [reads_inactive, gives_zeros].iter().try_for_each(|flag| self.check_type(flag.ty, TypeId::BOOL))?;
        let (words, lane) = (self.words([low, high])?, self.query(Query::LaneId));
        let (columns, shift) = (self.repack(&words, Type::I64)[0], self.apply_int(Op::Shl, lane, 2));
        let shift = self.resize(shift, Type::I64, false);
        let shifted = self.apply(Op::LShr, &[columns, shift]);
        let shifted = self.resize(shifted, Type::I32, false);
        let (column, row) = (self.apply_int(Op::And, shifted, 15), self.apply_int(Op::And, lane, !15));
        let other_row = self.apply_int(Op::Xor, row, distance);
        let source = self.apply(Op::Or, &[other_row, column]);
        let is_active = self.is_active(source);
        let reads = self.apply(Op::Or, &[is_active, self.part(reads_inactive, 0)]);
        Ok(self.read_or_fall_back([old, value], source, reads, self.part(gives_zeros, 0)))
    }

    fn read_or_fall_back(
        &mut self,
        operands: [Operand; 2],
        source: Value,
        reads: Value,
        gives_zeros: Value,
    ) -> Operand {
        self.map(operands[0].ty, operands, |this, [old, value]| {
            let (moved, zero) = (this.apply(Op::Shuffle, &[value, source]), this.constant(this.ty(value), 0));
            let fallback = this.select(gives_zeros, zero, old);
            this.select(reads, moved, fallback)
        })
    }

    /// The lane that each reads, and the mask of those that have one.
    fn parallel_source(&mut self, lane: Value, control: i64) -> Result<(Value, u64)> {
        let (count, row) = (control % 16, self.apply_int(Op::And, lane, !15));
        Ok(match control {
            0..=0xff => (self.within_quad(lane, control), !0),
            0x101..=0x10f => (self.apply_int(Op::Add, lane, count), (0xffff >> count) * EACH_ROW),
            0x111..=0x11f => (self.apply_int(Op::Sub, lane, count), (0xffff << count & 0xffff) * EACH_ROW),
            0x121..=0x12f => {
                let earlier = self.apply_int(Op::Sub, lane, count);
                let column = self.apply_int(Op::And, earlier, 15);
                (self.apply(Op::Or, &[row, column]), !0)
            }
            0x130 | 0x134 => (self.apply_int(Op::Add, lane, 1), if control == 0x130 { !0 >> 1 } else { !0 }),
            0x138 | 0x13c => (self.apply_int(Op::Sub, lane, 1), if control == 0x138 { !1 } else { !0 }),
            0x140 => (self.apply_int(Op::Xor, lane, 15), !0),
            0x141 => (self.apply_int(Op::Xor, lane, 7), !0),
            0x142 => (self.apply_int(Op::Sub, row, 1), !0 << 16),
            0x143 => (self.int(Type::I32, 31), !0 << 32),
            // Later targets' controls, which ROCm's libraries hold beside these.
            0x150..=0x15f => (self.apply_int(Op::Or, row, count), !0),
            0x160..=0x16f => (self.apply_int(Op::Xor, lane, count), !0),
            _ => return Err(self.unsupported(format!("the DPP control {control:#x}"))),
        })
    }

    /// The pattern has two bits for each of four neighbouring lanes.
    fn within_quad(&mut self, lane: Value, pattern: i64) -> Value {
        let (quad, place) = (self.apply_int(Op::And, lane, !3), self.apply_int(Op::And, lane, 3));
        let (pattern, shift) = (self.int(Type::I32, pattern), self.apply_int(Op::Shl, place, 1));
        let shifted = self.apply(Op::LShr, &[pattern, shift]);
        let chosen = self.apply_int(Op::And, shifted, 3);
        self.apply(Op::Or, &[quad, chosen])
    }

    fn is_active(&mut self, lane: Value) -> Value {
        let always = self.constant(Type::I1, 1);
        let active = self.convert(Op::Ballot, Type::I64, always);
        self.has_lane(active, lane)
    }

    pub(super) fn has_lane(&mut self, mask: Value, lane: Value) -> Value {
        let lane = self.resize(lane, Type::I64, false);
        let shifted = self.apply(Op::LShr, &[mask, lane]);
        self.resize(shifted, Type::I1, false)
    }
}
