//! Operations across the active lanes of a wave, right for waves of 32 lanes and of 64, and across a workgroup.

use wavesmith_ir::{
    Access, Axis, Emit, Flags, FloatCond, Global, GlobalId, Inst, IntCond, Op, Ordering, Pos, Query, Scope, Space,
    Type, Value,
};

use super::opencl::WorkItem;
use super::{Class, Lowering, Operand, Parts, TypeId};
use crate::error::Result;

/// The most waves in a workgroup.
const WAVES: u32 = 32;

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

/// The variable that `Lowering::workgroup` hands values over in.
pub fn workgroup_scratch(pos: Pos) -> Global {
    Global::new("workgroup.scratch".to_owned(), pos, Space::Shared, 8 * WAVES, 8, Vec::new())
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

    /// `All`, `Any`, `Shuffle` or `Combine`, which every work-item of the workgroup must reach.
    pub fn workgroup(&mut self, collective: Collective, operands: &[Operand], scratch: GlobalId) -> Result<Operand> {
        let scratch = self.emit(Inst::new(Op::Global(scratch), Type::Ptr(Space::Shared), &[]));
        let (op, scan, value, is_chosen) = match (collective, operands) {
            (Collective::All, &[value]) => (Op::And, Scan::Reduce, value, None),
            (Collective::Any, &[value]) => (Op::Or, Scan::Reduce, value, None),
            (Collective::Combine(op, scan), &[value]) => (op, scan, value, None),
            (Collective::Shuffle, &[value, ref ids @ ..]) if (1..=3).contains(&ids.len()) => {
                let mut is_chosen = self.constant(Type::I1, 1);
                for (&id, axis) in ids.iter().zip(Axis::ALL) {
                    let (id, own) = (self.lane_number(id)?, self.query(Query::LocalId(axis)));
                    let matches = self.icmp(IntCond::Eq, id, own);
                    is_chosen = self.apply(Op::And, &[is_chosen, matches]);
                }
                (Op::Or, Scan::Reduce, value, Some(is_chosen))
            }
            _ => return Err(self.unsupported("this operation across a workgroup")),
        };
        if is_chosen.is_none() {
            self.lane_type(value.ty, class_of(op))?;
        }
        Ok(self.map(value.ty, [value], |this, [own]| {
            let ty = this.ty(own);
            let mut own = if is_chosen.is_some() { this.reinterpret(own, ty.as_int()) } else { own };
            if ty == Type::I1 {
                own = this.resize(own, Type::I32, false);
            }
            if let Some(is_chosen) = is_chosen {
                let zero = this.constant(this.ty(own), 0);
                own = this.select(is_chosen, own, zero);
            }
            let result = this.scan_workgroup(op, scan, own, scratch);
            if ty == Type::I1 { this.resize(result, ty, false) } else { this.reinterpret(result, ty) }
        }))
    }

    /// The work-items clear shared memory between them, by words.
    pub fn clear_together(&mut self, pointer: Operand, bytes: u32) {
        let (first, step) = self.place_in_group();
        let [zero, words] = [0, bytes.div_ceil(4)].map(|number| self.constant(Type::I32, number.into()));
        let goes_on = |this: &mut Self, index| this.icmp(IntCond::ULt, index, words);
        self.repeat_while(first, goes_on, |this, index| {
            let offset = this.apply_int(Op::Shl, index, 2);
            let word = this.apply(Op::PtrAdd, &[this.part(pointer, 0), offset]);
            this.builder().store(word, &[zero], Access::single(4), Flags::empty());
            this.apply(Op::Add, &[index, step])
        });
    }

    /// A barrier that hands memory over.
    pub fn ordered_barrier(&mut self, scope: Scope) {
        self.fence(Ordering::Release, scope);
        self.emit(Inst::new(Op::Barrier, Type::Void, &[]));
        self.fence(Ordering::Acquire, scope);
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

    /// The work-item's number in its workgroup, and how many that has.
    pub fn place_in_group(&mut self) -> (Value, Value) {
        (self.work_item(WorkItem::LocalLinearId, Axis::X), self.volume(WorkItem::LocalSize))
    }

    /// The wave's number in its workgroup, and how many that has.
    pub fn wave_in_group(&mut self) -> (Value, Value) {
        (self.work_item(WorkItem::WaveId, Axis::X), self.work_item(WorkItem::WaveCount, Axis::X))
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

    pub fn active_lanes(&mut self) -> Value {
        let yes = self.constant(Type::I1, 1);
        self.convert(Op::Ballot, Type::I64, yes)
    }

    /// An active lane of the group that lies `distance` lanes from this lane's group, or else this lane; and whether there
    /// is one. A group's lanes lie `stride` apart, within `distance`. Both are powers of two.
    pub fn neighbour(&mut self, active: Value, distance: i64, stride: i64) -> (Value, Value) {
        let (zero, lane) = (self.constant(Type::I32, 0), self.query(Query::LaneId));
        let start = self.apply_int(Op::And, lane, !(distance - stride));
        let start = self.apply_int(Op::Xor, start, distance);
        let shift = self.resize(start, Type::I64, false);
        let neighbours = self.apply(Op::LShr, &[active, shift]);
        let neighbours = self.resize(neighbours, Type::I32, false);
        let neighbours =
            self.apply_int(Op::And, neighbours, (0..distance).step_by(stride as usize).map(|bit| 1 << bit).sum());
        let mut has_any = self.icmp(IntCond::Ne, neighbours, zero);
        if distance == 32 {
            // It changes no result, but lets the step fold away for narrow waves.
            let (lanes, wide) = (self.query(Query::WaveSize), self.constant(Type::I32, 64));
            let is_wide = self.icmp(IntCond::Eq, lanes, wide);
            has_any = self.apply(Op::And, &[has_any, is_wide]);
        }
        let first = if distance == stride { zero } else { self.apply_with(Op::Ctz, Flags::OPEN, &[neighbours]) };
        let source = self.apply(Op::Or, &[start, first]);
        (self.select(has_any, source, lane), has_any)
    }

    /// The lane's result and its cluster's total. Groups of lanes double at each step, and all the active lanes of a
    /// group hold its total, so any one of them can give it to the neighbouring group.
    fn scan_wave(&mut self, op: Op, scan: Scan, cluster: u32, own: Value) -> (Value, Value) {
        let (lane, active) = (self.query(Query::LaneId), self.active_lanes());
        let (mut total, mut prefix) =
            (own, if scan == Scan::Exclusive { self.identity(op, self.ty(own)) } else { own });
        for size in (0..cluster.ilog2()).map(|step| 1_i64 << step) {
            let (source, has_any) = self.neighbour(active, size, 1);
            let theirs = self.apply(Op::Shuffle, &[total, source]);
            if scan != Scan::Reduce {
                let is_earlier = self.icmp(IntCond::ULt, source, lane);
                let longer = self.integer_op(op, Flags::empty(), theirs, prefix);
                prefix = self.select(is_earlier, longer, prefix);
            }
            let joined = self.integer_op(op, Flags::empty(), theirs, total);
            total = self.select(has_any, joined, total);
        }
        (if scan == Scan::Reduce { total } else { prefix }, total)
    }

    fn scan_workgroup(&mut self, op: Op, scan: Scan, own: Value, scratch: Value) -> Value {
        let (ty, (wave, waves), none) = (self.ty(own), self.wave_in_group(), Flags::empty());
        let (within_wave, total) = self.scan_wave(op, scan, 64, own);
        let access = Access::single(ty.bytes() as u16);
        let cell = |this: &mut Self, wave| {
            let offset = this.apply_int(Op::Shl, wave, 3);
            this.apply(Op::PtrAdd, &[scratch, offset])
        };
        let own_cell = cell(self, wave);
        self.builder().store(own_cell, &[total], access, none);
        self.ordered_barrier(Scope::Workgroup);

        let sum = self.slot(8, 8);
        let (sum, is_reduction) = (self.part(sum, 0), scan == Scan::Reduce);
        let start = if is_reduction { self.builder().load(ty, scratch, access, none) } else { within_wave };
        self.builder().store(sum, &[start], access, none);
        let first = self.constant(Type::I32, is_reduction.into());
        self.counted_loop(first, if is_reduction { waves } else { wave }, 1, |this, other| {
            let other = cell(this, other);
            let terms = [sum, other].map(|at| this.builder().load(ty, at, access, none));
            let joined = this.apply(op, &terms);
            this.builder().store(sum, &[joined], access, none);
        });
        self.ordered_barrier(Scope::Workgroup);
        self.builder().load(ty, sum, access, none)
    }

    fn identity(&mut self, op: Op, ty: Type) -> Value {
        match op {
            Op::FMul => self.float(ty, 1.0),
            Op::FMin => self.float(ty, f64::INFINITY),
            Op::FMax => self.float(ty, f64::NEG_INFINITY),
            Op::Mul => self.constant(ty, 1),
            Op::And | Op::UMin => self.int(ty, -1),
            Op::SMin => self.constant(ty, !ty.sign_bit()),
            Op::SMax => self.constant(ty, ty.sign_bit()),
            _ => self.constant(ty, 0),
        }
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
