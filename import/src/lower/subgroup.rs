//! Operations across the active lanes of a wave, right for waves of 32 lanes and of 64.

mod scan;
mod workgroup;

use wavesmith_ir::{Emit, FloatCond, IntCond, Op, Ordering, Query, Scope, Type, Value};

pub use self::workgroup::workgroup_scratch;
use super::{Class, Lowering, Operand, Parts, TypeId};
use crate::error::Result;

/// Which lanes' values go into a lane's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    /// All of them, or those of the lane's cluster if a constant size follows the value.
    Reduce,
    Inclusive,
    Exclusive,
}

/// Conditions are `i1`, ballots are `<4 x i32>`, and lanes are integers of any width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collective {
    Elect,
    All,
    Any,
    AllEqual,
    First,
    Ballot,
    /// `(ballot, lane)`, or this lane's bit.
    BallotBit,
    BallotCount(Scan),
    BallotLowest,
    BallotHighest,
    /// The ballot of the lanes whose number compares so with this lane's: `Eq` or an unsigned order.
    Mask(IntCond),
    /// `(value, lane)`. In a workgroup, up to three local ids follow the value.
    Shuffle,
    /// `(value, n)`: from the lane that `Xor`, `Add` or `Sub` makes of this lane and n.
    ShuffleRelative(Op),
    /// `(value, distance)`, with or without a cluster's size.
    Rotate,
    /// `(value, place in the quad)`
    QuadBroadcast,
    /// `(value, direction)`
    QuadSwap,
    /// With a commutative operation on integers or floats.
    Combine(Op, Scan),
}

impl Lowering {
    pub fn subgroup(&mut self, collective: Collective, operands: &[Operand]) -> Result<Operand> {
        use Collective::*;
        let value = match (collective, operands) {
            (Elect, []) => {
                let lane = self.query(Query::LaneId);
                let first = self.apply(Op::FirstLane, &[lane]);
                self.icmp(IntCond::Eq, lane, first)
            }
            (All | Any, &[condition]) => {
                self.check_type(condition.ty, TypeId::BOOL)?;
                self.poll(collective == All, self.part(condition, 0))
            }
            (AllEqual, &[value]) => {
                let mut same = self.constant(Type::I1, 1);
                for own in self.parts(value).collect::<Parts>() {
                    let first = self.apply(Op::FirstLane, &[own]);
                    let equal = match self.ty(own).is_float() {
                        true => self.fcmp(FloatCond::EQUAL, own, first),
                        false => self.compare(IntCond::Eq, own, first),
                    };
                    same = self.apply(Op::And, &[same, equal]);
                }
                self.poll(true, same)
            }
            (First, &[value]) => return Ok(self.map(value.ty, [value], |this, own| this.apply(Op::FirstLane, &own))),
            (Ballot, &[condition]) => {
                self.check_type(condition.ty, TypeId::BOOL)?;
                let bits = self.convert(Op::Ballot, Type::I64, self.part(condition, 0));
                return self.ballot_vector(bits);
            }
            (Mask(cond), []) => {
                let bits = [self.lanes_that_are(cond), self.whole_wave()];
                let bits = self.apply(Op::And, &bits);
                return self.ballot_vector(bits);
            }
            (BallotBit | BallotCount(_) | BallotLowest | BallotHighest, &[ballot, ref rest @ ..]) => {
                self.examine_ballot(collective, ballot, rest)?
            }
            (Combine(op, scan), &[value, ref cluster @ ..]) => {
                self.lane_type(value.ty, class_of(op))?;
                let cluster = self.cluster_size(cluster)?;
                return Ok(self.map(value.ty, [value], |this, [own]| this.scan_wave(op, scan, cluster, own).0));
            }
            (_, &[value, lane, ref cluster @ ..]) => {
                let source = self.lane_to_read(collective, lane, cluster)?;
                return Ok(self.map(value.ty, [value], |this, [own]| this.apply(Op::Shuffle, &[own, source])));
            }
            _ => return Err(self.wrong_argument_count()),
        };
        Ok(Operand::scalar(self.ty(value), value))
    }

    /// Brings the active lanes together, and orders their accesses within `scope`.
    pub fn wave_barrier(&mut self, scope: Scope) {
        if scope > Scope::Wave {
            self.fence(Ordering::Release, scope);
        }
        self.fence(Ordering::AcqRel, Scope::Wave);
        if scope > Scope::Wave {
            self.fence(Ordering::Acquire, scope);
        }
    }

    fn poll(&mut self, needs_all: bool, condition: Value) -> Value {
        let counted = if needs_all { self.apply_int(Op::Xor, condition, 1) } else { condition };
        let (ballot, none) = (self.convert(Op::Ballot, Type::I64, counted), self.constant(Type::I64, 0));
        self.icmp(if needs_all { IntCond::Eq } else { IntCond::Ne }, ballot, none)
    }

    fn ballot_vector(&mut self, bits: Value) -> Result<Operand> {
        let ty = self.types.vector(TypeId::of(Type::I32), 4, self.pos)?;
        let zero = self.constant(Type::I32, 0);
        let words = [self.piece(bits, 0, Type::I32), self.piece(bits, 32, Type::I32), zero, zero];
        Ok(self.assemble(ty, &words))
    }

    fn examine_ballot(&mut self, collective: Collective, ballot: Operand, rest: &[Operand]) -> Result<Value> {
        let ty = self.types.vector(TypeId::of(Type::I32), 4, self.pos)?;
        self.check_type(ballot.ty, ty)?;
        let bits = self.repack(&[self.part(ballot, 0), self.part(ballot, 1)], Type::I64)[0];
        if collective == Collective::BallotBit {
            let lane = if let [lane] = *rest { self.lane_number(lane)? } else { self.query(Query::LaneId) };
            let lane = self.resize(lane, Type::I64, false);
            let lowered = self.apply(Op::LShr, &[bits, lane]);
            return Ok(self.resize(lowered, Type::I1, false));
        }
        let (op, counted) = match collective {
            Collective::BallotCount(Scan::Inclusive) => (Op::Popcount, self.lanes_that_are(IntCond::ULe)),
            Collective::BallotCount(Scan::Exclusive) => (Op::Popcount, self.lanes_that_are(IntCond::ULt)),
            Collective::BallotLowest => (Op::Ctz, self.whole_wave()),
            Collective::BallotHighest => (Op::Clz, self.whole_wave()),
            _ => (Op::Popcount, self.whole_wave()),
        };
        let bits = self.apply(Op::And, &[bits, counted]);
        let count = self.apply(op, &[bits]);
        let count = self.resize(count, Type::I32, false);
        Ok(if op == Op::Clz { self.apply_int(Op::Xor, count, 63) } else { count })
    }

    fn whole_wave(&mut self) -> Value {
        let (lanes, narrow) = (self.query(Query::WaveSize), self.constant(Type::I32, 32));
        let is_narrow = self.icmp(IntCond::Eq, lanes, narrow);
        let [half, all] = [0xffff_ffff, -1].map(|bits| self.int(Type::I64, bits));
        self.select(is_narrow, half, all)
    }

    fn lanes_that_are(&mut self, cond: IntCond) -> Value {
        let (pattern, is_inverted) = match cond {
            IntCond::UGe | IntCond::ULt => (-1, cond == IntCond::ULt),
            IntCond::UGt | IntCond::ULe => (-2, cond == IntCond::ULe),
            _ => (1, false),
        };
        let (pattern, lane) = (self.int(Type::I64, pattern), self.query(Query::LaneId));
        let lane = self.resize(lane, Type::I64, false);
        let bits = self.apply(Op::Shl, &[pattern, lane]);
        if is_inverted { self.apply_int(Op::Xor, bits, -1) } else { bits }
    }

    fn lane_number(&mut self, lane: Operand) -> Result<Value> {
        self.integer_value(lane).map(|lane| self.resize(lane, Type::I32, false))
    }

    fn cluster_size(&self, rest: &[Operand]) -> Result<u32> {
        match rest.first().map(|&size| self.constant_of(size)) {
            None => Ok(64),
            Some(Some(size)) if size.is_power_of_two() => Ok(size.min(64) as u32),
            _ => Err(self.invalid("a cluster's size must be a constant power of two")),
        }
    }

    fn lane_to_read(&mut self, collective: Collective, given: Operand, cluster: &[Operand]) -> Result<Value> {
        let (given, lane) = (self.lane_number(given)?, self.query(Query::LaneId));
        let (moved, cluster) = match collective {
            Collective::Shuffle => return Ok(given),
            Collective::ShuffleRelative(op) => return Ok(self.apply(op, &[lane, given])),
            Collective::QuadSwap => {
                let flipped = self.apply_int(Op::Add, given, 1);
                return Ok(self.apply(Op::Xor, &[lane, flipped]));
            }
            Collective::QuadBroadcast => (given, 4),
            Collective::Rotate => (self.apply(Op::Add, &[lane, given]), i64::from(self.cluster_size(cluster)?)),
            _ => return Err(self.wrong_argument_count()),
        };
        let halves = [self.apply_int(Op::And, lane, -cluster), self.apply_int(Op::And, moved, cluster - 1)];
        Ok(self.apply(Op::Or, &halves))
    }
}

/// Of the values that a reduction with `op` takes.
pub fn class_of(op: Op) -> Class {
    if matches!(op, Op::FAdd | Op::FMul | Op::FMin | Op::FMax | Op::FMinimum | Op::FMaximum) {
        Class::Float
    } else {
        Class::Integer
    }
}
