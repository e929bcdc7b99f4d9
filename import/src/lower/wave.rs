//! AMD's operations across the lanes of a wave.

use wavesmith_ir::{Emit, Flags, IntCond, Op, Query, Type, Value};

use super::{Collective, Lowering, Operand, Scan, TypeId};
use crate::error::Result;

const WORD: TypeId = TypeId::of(Type::I32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveOp {
    Ballot,
    FirstLane,
    /// `(value, lane)`
    ReadLane,
    /// `(four times the lane, value)`
    Permute,
    /// `(value, pattern)`
    Swizzle,
    /// `(old, value, control, rows, banks, whether a missing source gives zero)`, with or without `old`.
    ParallelMove,
    /// `(old, value, low columns, high columns, whether inactive lanes are read, whether they give zero)`
    AcrossRows,
    /// The same, from the lane's own row.
    WithinRow,
    /// From the lane 32 away.
    AcrossHalves,
    /// `(a, b, predicate)`: the ballot of a comparison.
    Compare,
    /// This lane's bit of a mask.
    InverseBallot,
    /// `(value, lane, old)`
    WriteLane,
    /// `(four times the lane, value)`: sends the value there. The highest sender wins, and a lane with none gets zero.
    Send,
    /// `(value, strategy)`
    Reduce(Op),
    /// `(mask, base)`: the base plus the mask's bits below this lane. The mask is of lanes 0 to 31, or of 32 to 63.
    CountBelow {
        high: bool,
    },
}

impl Lowering {
    pub(super) fn wave(&mut self, op: WaveOp, operands: &[Operand], result: TypeId) -> Result<Operand> {
        self.assumes_wave_size |= !matches!(op, WaveOp::FirstLane | WaveOp::Reduce(_));
        match (op, operands) {
            (WaveOp::Ballot, &[condition]) => {
                self.check_type(condition.ty, TypeId::BOOL)?;
                let ballot = self.convert(Op::Ballot, Type::I64, self.part(condition, 0));
                let to = if result == WORD { Type::I32 } else { Type::I64 };
                Ok(Operand::scalar(to, self.resize(ballot, to, false)))
            }
            (WaveOp::FirstLane, &[value]) => {
                Ok(self.map(value.ty, [value], |this, [value]| this.apply(Op::FirstLane, &[value])))
            }
            (WaveOp::ReadLane, &[value, lane]) => {
                self.check_type(lane.ty, WORD)?;
                Ok(self.map(value.ty, [value, lane], |this, [value, lane]| this.apply(Op::Shuffle, &[value, lane])))
            }
            (WaveOp::Permute, &[address, value]) => {
                self.check_type(address.ty, WORD)?;
                let lane = self.apply_int(Op::LShr, self.part(address, 0), 2);
                Ok(self.map(value.ty, [value], |this, [value]| this.apply(Op::Shuffle, &[value, lane])))
            }
            (WaveOp::Swizzle, &[value, pattern]) => self.swizzle(value, pattern),
            (WaveOp::ParallelMove, &[ref old @ .., value, control, rows, banks, gives_zeros]) if old.len() <= 1 => {
                let old = old.first().copied().unwrap_or_else(|| self.build(value.ty, Self::undef));
                self.parallel_move(old, value, [control, rows, banks, gives_zeros])
            }
            (WaveOp::AcrossRows | WaveOp::WithinRow, &[old, value, low, high, reads_inactive, gives_zeros]) => {
                let distance = if op == WaveOp::AcrossRows { 16 } else { 0 };
                self.across_rows(distance, old, value, [low, high, reads_inactive, gives_zeros])
            }
            (WaveOp::AcrossHalves, &[value]) => {
                let lane = self.query(Query::LaneId);
                let source = self.apply_int(Op::Xor, lane, 32);
                Ok(self.map(value.ty, [value], |this, [value]| this.apply(Op::Shuffle, &[value, source])))
            }
            (WaveOp::Compare, &[a, b, predicate]) => {
                let holds = self.compare_by_number(self.immediate(predicate)?, Flags::empty(), [a, b])?;
                self.wave(WaveOp::Ballot, &[holds], result)
            }
            (WaveOp::InverseBallot, &[mask]) => {
                let (mask, lane) = (self.integer_value(mask)?, self.query(Query::LaneId));
                let mask = self.resize(mask, Type::I64, false);
                Ok(Operand::scalar(Type::I1, self.has_lane(mask, lane)))
            }
            (WaveOp::WriteLane, &[value, lane, old]) => {
                let ([lane], own) = (self.words([lane])?, self.query(Query::LaneId));
                let lane = self.within_wave(lane);
                let is_written = Operand::scalar(Type::I1, self.icmp(IntCond::Eq, own, lane));
                self.choose(is_written, value, old)
            }
            (WaveOp::Send, &[address, value]) => {
                let ([address, value], own) = (self.words([address, value])?, self.query(Query::LaneId));
                let target = self.apply_int(Op::LShr, address, 2);
                let target = self.within_wave(target);
                let (senders, none) = (self.lanes_with(target, own, 6), self.int(Type::I64, 0));
                let (above, is_sent) = (self.apply(Op::Clz, &[senders]), self.icmp(IntCond::Ne, senders, none));
                let above = self.resize(above, Type::I32, false);
                let (sender, zero) = (self.apply_int(Op::Xor, above, 63), self.int(Type::I32, 0));
                let sent = self.apply(Op::Shuffle, &[value, sender]);
                Ok(Operand::scalar(Type::I32, self.select(is_sent, sent, zero)))
            }
            (WaveOp::Reduce(op), &[value, _]) => self.subgroup(Collective::Combine(op, Scan::Reduce), &[value]),
            (WaveOp::CountBelow { high }, &[mask, base]) => {
                self.check_type(mask.ty, WORD)?;
                self.check_type(base.ty, WORD)?;
                Ok(self.map(WORD, [mask, base], |this, [mask, base]| this.count_below(high, mask, base)))
            }
            _ => Err(self.wrong_argument_count()),
        }
    }

    /// The ballot of the active lanes whose `key` is this lane's `wanted`, in the lowest `bits` bits.
    pub(super) fn lanes_with(&mut self, key: Value, wanted: Value, bits: u32) -> Value {
        let always = self.constant(Type::I1, 1);
        let active = self.convert(Op::Ballot, Type::I64, always);
        (0..bits).fold(active, |lanes, bit| {
            let [has, wants] = [key, wanted].map(|value| self.piece(value, bit, Type::I1));
            let having = self.convert(Op::Ballot, Type::I64, has);
            let lacking = self.apply_int(Op::Xor, having, -1);
            let agreeing = self.select(wants, having, lacking);
            self.apply(Op::And, &[lanes, agreeing])
        })
    }

    fn within_wave(&mut self, lane: Value) -> Value {
        let size = self.query(Query::WaveSize);
        let last = self.apply_int(Op::Sub, size, 1);
        self.apply(Op::And, &[lane, last])
    }

    fn count_below(&mut self, high: bool, mask: Value, base: Value) -> Value {
        let counts_all = self.function.signed_constant(mask) == Some(-1);
        if counts_all
            && high
            && let Some(lane) = self.lane_of_low_count(base)
        {
            return lane;
        }
        let lane = self.query(Query::LaneId);
        if counts_all && !high && self.function.constant(base) == Some(0) {
            return self.apply_int(Op::UMin, lane, 32);
        }
        let (ones, lane) = (self.int(Type::I64, -1), self.resize(lane, Type::I64, false));
        let from_here = self.apply(Op::Shl, &[ones, lane]);
        let from_here = self.piece(from_here, if high { 32 } else { 0 }, Type::I32);
        let below = self.apply_int(Op::Xor, from_here, -1);
        let counted = self.apply(Op::And, &[mask, below]);
        let count = self.apply(Op::Popcount, &[counted]);
        self.apply(Op::Add, &[base, count])
    }

    /// Counting all lanes below, in both halves, is how the source asks for the lane's number.
    fn lane_of_low_count(&self, count: Value) -> Option<Value> {
        let [lane, bound] = *self.function.args(count) else { return None };
        let is_low_count = self.function.op(count) == Op::UMin
            && self.function.op(lane) == Op::Query(Query::LaneId)
            && self.function.constant(bound) == Some(32);
        is_low_count.then_some(lane)
    }
}
