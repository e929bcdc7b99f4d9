//! AMD's operations across the lanes of a wave.

use wavesmith_ir::{Emit, Op, Query, Type, Value};

use super::{Lowering, Operand, TypeId};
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
    /// `(mask, base)`: the base plus the mask's bits below this lane. The mask is of lanes 0 to 31, or of 32 to 63.
    CountBelow {
        high: bool,
    },
}

impl Lowering {
    pub(super) fn wave(&mut self, op: WaveOp, operands: &[Operand], result: TypeId) -> Result<Operand> {
        self.assumes_wave_size |= op != WaveOp::FirstLane;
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
            (WaveOp::AcrossRows, &[old, value, low, high, reads_inactive, gives_zeros]) => {
                self.across_rows(old, value, [low, high, reads_inactive, gives_zeros])
            }
            (WaveOp::CountBelow { high }, &[mask, base]) => {
                self.check_type(mask.ty, WORD)?;
                self.check_type(base.ty, WORD)?;
                Ok(self.map(WORD, [mask, base], |this, [mask, base]| this.count_below(high, mask, base)))
            }
            _ => Err(self.wrong_argument_count()),
        }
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
