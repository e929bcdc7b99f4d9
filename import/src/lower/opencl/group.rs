//! The functions that all of a sub-group or a workgroup call together.

use smallvec::SmallVec;
use wavesmith_ir::{Emit, Global, GlobalId, IntCond, Op, Pos};

use super::{Function, OpenCl};
use crate::error::Result;
use crate::lower::{Class, Collective, Lowering, Operand, Scan, TypeId, workgroup_scratch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupFn {
    collective: Collective,
    /// Whether the first argument is an `int` that stands for a condition.
    takes_truth: bool,
}

impl GroupFn {
    /// By what follows `sub_group_` or `work_group_`.
    pub fn named(name: &str, signed: bool) -> Option<Self> {
        use Collective::*;
        let name = name.strip_prefix("non_uniform_").or(name.strip_prefix("clustered_")).unwrap_or(name);
        let collective = match name {
            "elect" => Elect,
            "all" => All,
            "any" => Any,
            "all_equal" => AllEqual,
            "broadcast" | "shuffle" => Shuffle,
            "broadcast_first" => First,
            "shuffle_xor" => ShuffleRelative(Op::Xor),
            "shuffle_up" => ShuffleRelative(Op::Sub),
            "shuffle_down" => ShuffleRelative(Op::Add),
            "rotate" => Rotate,
            "ballot" => Ballot,
            "inverse_ballot" | "ballot_bit_extract" => BallotBit,
            "ballot_bit_count" => BallotCount(Scan::Reduce),
            "ballot_inclusive_scan" => BallotCount(Scan::Inclusive),
            "ballot_exclusive_scan" => BallotCount(Scan::Exclusive),
            "ballot_find_lsb" => BallotLowest,
            "ballot_find_msb" => BallotHighest,
            "eq_mask" => Mask(IntCond::Eq),
            "ge_mask" => Mask(IntCond::UGe),
            "gt_mask" => Mask(IntCond::UGt),
            "le_mask" => Mask(IntCond::ULe),
            "lt_mask" => Mask(IntCond::ULt),
            _ => combination(name, signed)?,
        };
        Some(Self { collective, takes_truth: matches!(collective, All | Any | Ballot) || name.contains("logical_") })
    }
}

fn combination(name: &str, signed: bool) -> Option<Collective> {
    let scans = [("reduce_", Scan::Reduce), ("scan_inclusive_", Scan::Inclusive), ("scan_exclusive_", Scan::Exclusive)];
    let (name, scan) = scans.into_iter().find_map(|(start, scan)| Some((name.strip_prefix(start)?, scan)))?;
    let op = match (name, signed) {
        ("add", _) => Op::Add,
        ("mul", _) => Op::Mul,
        ("min", true) => Op::SMin,
        ("min", false) => Op::UMin,
        ("max", true) => Op::SMax,
        ("max", false) => Op::UMax,
        ("and" | "logical_and", _) => Op::And,
        ("or" | "logical_or", _) => Op::Or,
        ("xor" | "logical_xor", _) => Op::Xor,
        _ => return None,
    };
    Some(Collective::Combine(op, scan))
}

impl OpenCl {
    /// Gives a workgroup function the shared memory that it needs, which all of them can share.
    pub fn with_scratch(mut self, globals: &mut Vec<Global>, pos: Pos) -> Self {
        if let Function::Workgroup(_, scratch) = &mut self.function {
            let new = workgroup_scratch(pos);
            let known = globals.iter().position(|global| global.name == new.name && global.size == new.size);
            *scratch = Some(GlobalId::new(known.unwrap_or(globals.len())));
            globals.extend(known.is_none().then_some(new));
        }
        self
    }
}

impl Lowering {
    /// Across the workgroup if there is `scratch`, and else across the wave.
    pub(super) fn group_builtin(
        &mut self,
        GroupFn { mut collective, takes_truth }: GroupFn,
        scratch: Option<GlobalId>,
        arguments: &[Operand],
        result: TypeId,
    ) -> Result<Operand> {
        let mut arguments = SmallVec::<[Operand; 4]>::from_slice(arguments);
        if let Some(truth) = arguments.first_mut().filter(|_| takes_truth) {
            let ty = self.lane_type(truth.ty, Class::Integer)?;
            let zero = Operand::scalar(ty, self.int(ty, 0));
            *truth = self.compare_integers(IntCond::Ne, *truth, zero)?;
        }
        if let Collective::Combine(op, _) = &mut collective
            && self.types[result].part.is_float()
        {
            *op = on_floats(*op);
        }
        let value = match scratch {
            Some(scratch) => self.workgroup(collective, &arguments, scratch)?,
            None => self.subgroup(collective, &arguments)?,
        };
        match result.scalar() {
            Some(ty) if value.ty == TypeId::BOOL && ty.is_int() => {
                Ok(Operand::scalar(ty, self.resize(self.part(value, 0), ty, false)))
            }
            _ => Ok(value),
        }
    }
}

fn on_floats(op: Op) -> Op {
    match op {
        Op::Add => Op::FAdd,
        Op::Mul => Op::FMul,
        Op::SMin => Op::FMin,
        Op::SMax => Op::FMax,
        _ => op,
    }
}
