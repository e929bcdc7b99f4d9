//! NVIDIA's operations across the 32 lanes of a warp.

use wavesmith_ir::{Emit, IntCond, Op, Query, Scope, Type, Value};

use crate::error::Result;
use crate::lower::{Collective, Lowering, Operand, Scan, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneOp {
    Id,
    Count,
    /// A bit for each lane whose number compares in this way with the lane's own.
    Mask(IntCond),
    Active,
    /// `(members)`
    Barrier,
    /// `(members, value, lane or distance, bounds)`, with or without the members. The result may be a pair, with whether the lane was in bounds.
    Shuffle(ShuffleMode),
    /// `(members, condition)`, with or without the members.
    Vote(Vote),
    /// `(members, value)`: the members with this lane's value. The result may be a pair: all the members that run or
    /// none, with whether all have that value.
    Match,
    /// `(value, members)`
    Reduce(Op),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShuffleMode {
    Index,
    Up,
    Down,
    Butterfly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vote {
    Ballot,
    All,
    Any,
    Uniform,
}

impl Lowering {
    pub(super) fn nvvm_lanes(&mut self, op: LaneOp, operands: &[Operand], result: TypeId) -> Result<Operand> {
        self.assumes_wave_size = true;
        let value = match (op, operands) {
            (LaneOp::Id, []) => self.query(Query::LaneId),
            (LaneOp::Count, []) => self.int(Type::I32, 32),
            (LaneOp::Mask(cond), []) => self.lane_mask(cond),
            (LaneOp::Active, []) => {
                let always = self.constant(Type::I1, 1);
                self.warp_ballot(always)
            }
            (LaneOp::Barrier, [_]) => {
                self.wave_barrier(Scope::Wave);
                return Ok(Operand::VOID);
            }
            (LaneOp::Shuffle(mode), &[_, value, lane, bounds] | &[value, lane, bounds]) => {
                let [lane, bounds] = self.words([lane, bounds])?;
                let (source, is_in_bounds) = self.source_lane(mode, lane, bounds);
                let shuffled = self.map(value.ty, [value], |this, [value]| this.apply(Op::Shuffle, &[value, source]));
                let is_in_bounds = Operand::scalar(Type::I1, is_in_bounds);
                return if result == value.ty { Ok(shuffled) } else { self.pair(shuffled, is_in_bounds) };
            }
            (LaneOp::Vote(vote), &[members, condition]) => {
                self.check_type(condition.ty, TypeId::BOOL)?;
                let [members] = self.words([members])?;
                self.vote(vote, members, self.part(condition, 0))
            }
            (LaneOp::Vote(_), &[condition]) => {
                let all = Operand::scalar(Type::I32, self.int(Type::I32, -1));
                return self.nvvm_lanes(op, &[all, condition], result);
            }
            (LaneOp::Match, &[members, value]) => {
                let ([members], value) = (self.words([members])?, self.integer_value(value)?);
                let alike = self.lanes_with(value, value, self.ty(value).bits());
                let alike = self.resize(alike, Type::I32, false);
                let alike = self.apply(Op::And, &[alike, members]);
                if result.scalar().is_none() {
                    let (always, none) = (self.constant(Type::I1, 1), self.int(Type::I32, 0));
                    let present = self.vote(Vote::Ballot, members, always);
                    let are_all = self.icmp(IntCond::Eq, alike, present);
                    let mask = Operand::scalar(Type::I32, self.select(are_all, present, none));
                    return self.pair(mask, Operand::scalar(Type::I1, are_all));
                }
                alike
            }
            (LaneOp::Reduce(op), &[value, members]) => {
                let [own, members] = self.words([value, members])?;
                if self.function().signed_constant(members) == Some(-1) {
                    return self.subgroup(Collective::Combine(op, Scan::Reduce), &[value]);
                }
                self.reduce_members(op, own, members)
            }
            _ => return Err(self.wrong_argument_count()),
        };
        Ok(Operand::scalar(self.ty(value), value))
    }

    /// Several groups of members may run together, so each lane looks at all the others in turn.
    fn reduce_members(&mut self, op: Op, own: Value, members: Value) -> Value {
        let (lane, always) = (self.query(Query::LaneId), self.constant(Type::I1, 1));
        let present = self.vote(Vote::Ballot, members, always);
        let present = self.resize(present, Type::I64, false);
        (1..32).fold(own, |total, distance| {
            let source = self.apply_int(Op::Xor, lane, distance);
            let (theirs, counts) = (self.apply(Op::Shuffle, &[own, source]), self.has_lane(present, source));
            let joined = self.apply(op, &[total, theirs]);
            self.select(counts, joined, total)
        })
    }

    fn lane_mask(&mut self, cond: IntCond) -> Value {
        let (pattern, is_inverted) = match cond {
            IntCond::Eq => (1, false),
            IntCond::UGe => (-1, false),
            IntCond::UGt => (-2, false),
            IntCond::ULt => (-1, true),
            _ => (-2, true),
        };
        let (pattern, lane) = (self.int(Type::I32, pattern), self.query(Query::LaneId));
        let mask = self.apply(Op::Shl, &[pattern, lane]);
        if is_inverted { self.apply_int(Op::Xor, mask, -1) } else { mask }
    }

    /// Bits 8 to 12 of `bounds` say which bits of a lane's number name its segment, and bits 0 to 4 give the last
    /// lane within a segment, or the first when going up. A lane that would read beyond that reads its own value.
    fn source_lane(&mut self, mode: ShuffleMode, operand: Value, bounds: Value) -> (Value, Value) {
        let (own, shifted) = (self.query(Query::LaneId), self.apply_int(Op::LShr, bounds, 8));
        let [operand, bound, segment_bits] = [operand, bounds, shifted].map(|field| self.apply_int(Op::And, field, 31));
        let (segment, other_bits) =
            (self.apply(Op::And, &[own, segment_bits]), self.apply_int(Op::Xor, segment_bits, 31));
        let mut in_segment = |lane: Value| {
            let within = self.apply(Op::And, &[lane, other_bits]);
            self.apply(Op::Or, &[segment, within])
        };
        let bound = in_segment(bound);
        let source = match mode {
            ShuffleMode::Index => in_segment(operand),
            ShuffleMode::Up => self.apply(Op::Sub, &[own, operand]),
            ShuffleMode::Down => self.apply(Op::Add, &[own, operand]),
            ShuffleMode::Butterfly => self.apply(Op::Xor, &[own, operand]),
        };
        let is_in_bounds = self.icmp(if mode == ShuffleMode::Up { IntCond::SGe } else { IntCond::SLe }, source, bound);
        (self.select(is_in_bounds, source, own), is_in_bounds)
    }

    fn vote(&mut self, vote: Vote, members: Value, condition: Value) -> Value {
        let (zero, opposite) = (self.int(Type::I32, 0), self.apply_int(Op::Xor, condition, 1));
        let [ayes, noes] = [condition, opposite].map(|condition| {
            let ballot = self.warp_ballot(condition);
            self.apply(Op::And, &[ballot, members])
        });
        match vote {
            Vote::Ballot => ayes,
            Vote::All => self.icmp(IntCond::Eq, noes, zero),
            Vote::Any => self.icmp(IntCond::Ne, ayes, zero),
            Vote::Uniform => {
                let fewer = self.apply(Op::UMin, &[ayes, noes]);
                self.icmp(IntCond::Eq, fewer, zero)
            }
        }
    }

    fn warp_ballot(&mut self, condition: Value) -> Value {
        let ballot = self.convert(Op::Ballot, Type::I64, condition);
        self.resize(ballot, Type::I32, false)
    }
}
