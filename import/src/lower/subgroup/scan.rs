//! Reductions and scans over the active lanes of a wave.

use wavesmith_ir::{Emit, Flags, IntCond, Op, Query, Type, Value};

use super::Scan;
use crate::lower::Lowering;

impl Lowering {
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
    pub(super) fn scan_wave(&mut self, op: Op, scan: Scan, cluster: u32, own: Value) -> (Value, Value) {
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
