//! Reductions across a subgroup or a workgroup.

use smallvec::smallvec;
use wavesmith_ir::{Emit, Flags, GlobalId, IntCond, Op, Query, Scope, Type};

use super::gpu::LANE;
use super::{Reader, arithmetic, case, unsupported_case};
use crate::error::{Error, Result};
use crate::lower::{Collective, Operand, TypeId, workgroup_scratch};
use crate::mlir::syntax::{Attribute, Operation};

impl<'a> Reader<'a> {
    /// `add` and `mul` serve for both integers and floats.
    pub(super) fn reduction_op(&self, operation: &Operation, attribute: &str, ty: TypeId) -> Result<Op> {
        let name = case(operation, attribute, &[])?;
        let is_float = self.lowering.types[ty].part.is_float() || self.lowering.is_bfloat(ty);
        let op = match (name, is_float) {
            ("add", true) => Some(Op::FAdd),
            ("mul", true) => Some(Op::FMul),
            (_, true) => arithmetic::float_op(name),
            (_, false) => arithmetic::integer_op(name),
        };
        op.filter(|op| op.is_commutative()).ok_or_else(|| unsupported_case(operation, name))
    }

    /// Unless it is `uniform`, some lanes may be missing.
    pub(super) fn subgroup_reduce(&mut self, operation: &Operation, value: Operand) -> Result<Operand> {
        let op = self.reduction_op(operation, "op", value.ty)?;
        let power = |it: &Attribute| u8::try_from(it.integer()?).ok().filter(|it| it.is_power_of_two()).map(u64::from);
        let cluster = operation.optional("cluster_size", power)?;
        let (size, stride) = (cluster.unwrap_or(64), operation.optional("cluster_stride", power)?.unwrap_or(1));
        Error::check_limit(operation.pos, size * stride, 64, "lanes in a subgroup")?;
        self.needs_lanes(cluster.unwrap_or(0) * stride);
        let mut distances = (0..size.ilog2()).map(|step| (stride << step) as i64);
        if cluster.is_some() && operation.attribute("uniform").is_some() {
            return distances.try_fold(value, |own, distance| {
                let distance = self.integer(LANE, distance.into())?;
                let theirs = self.lowering.subgroup(Collective::ShuffleRelative(Op::Xor), &[own, distance])?;
                self.combine(op, own, theirs)
            });
        }
        let active = self.lowering.active_lanes();
        distances.try_fold(value, |own, distance| {
            let (source, exists) = self.lowering.neighbour(active, distance, stride as i64);
            let theirs = self.lowering.subgroup(Collective::Shuffle, &[own, Operand::scalar(Type::I32, source)])?;
            let joined = self.combine(op, theirs, own)?;
            self.lowering.choose(Operand::scalar(Type::I1, exists), joined, own)
        })
    }

    /// Each wave halves its lanes until the first holds their total. Then every thread joins the waves' totals.
    pub(super) fn all_reduce(&mut self, operation: &'a Operation<'a>, value: Operand) -> Result<Operand> {
        let op = operation.attribute("op").map(|_| self.reduction_op(operation, "op", value.ty)).transpose()?;
        let join = |this: &mut Self, a, b| match op {
            Some(op) => this.combine(op, a, b),
            None => this.only_result(operation, &[a, b]),
        };
        let scratch = self.reduction_scratch(operation, value.ty)?;
        let scratch = self.address_of(scratch);
        let cell =
            |this: &mut Self, wave: Operand| this.advance(scratch, TypeId::of(Type::I64), this.lowering.part(wave, 0));
        let pair = |(first, second)| [first, second].map(|it| Operand::scalar(Type::I32, it));
        let ([place, threads], [wave, waves]) =
            (pair(self.lowering.place_in_group()), pair(self.lowering.wave_in_group()));
        let (lane, lanes) = (self.lane(), Operand::scalar(Type::I32, self.lowering.query(Query::WaveSize)));
        let (zero, unit) = (self.integer(LANE, 0)?, self.integer(LANE, 1)?);

        let is_below =
            |end| move |this: &mut Self, it: &[Operand]| this.lowering.compare_integers(IntCond::ULt, it[0], end);
        let total = self.repeat(operation, &[unit, value], is_below(lanes), |this, state| {
            let (distance, own) = (state[0], state[1]);
            // A lane that the first will never hear from may read past the wave, but not past the workgroup.
            let partner = this.combine(Op::Add, place, distance)?;
            let exists = this.lowering.compare_integers(IntCond::ULt, partner, threads)?;
            let distance_read = this.lowering.choose(exists, distance, zero)?;
            let theirs = this.lowering.subgroup(Collective::ShuffleRelative(Op::Add), &[own, distance_read])?;
            let joined = join(this, own, theirs)?;
            Ok(smallvec![this.combine(Op::Add, distance, distance)?, this.lowering.choose(exists, joined, own)?])
        })?[1];
        let is_first = self.lowering.compare_integers(IntCond::Eq, lane, zero)?;
        let after = self.split(is_first)?;
        let own_cell = cell(self, wave)?;
        self.lowering.store(total, own_cell, None, Flags::empty())?;
        self.lowering.jump(after);
        self.lowering.open(after);
        self.lowering.ordered_barrier(Scope::Workgroup);

        let first = self.lowering.load(value.ty, scratch, None, Flags::empty())?;
        let result = self.repeat(operation, &[unit, first], is_below(waves), |this, state| {
            let other_cell = cell(this, state[0])?;
            let theirs = this.lowering.load(value.ty, other_cell, None, Flags::empty())?;
            Ok(smallvec![this.combine(Op::Add, state[0], unit)?, join(this, state[1], theirs)?])
        })?[1];
        self.lowering.ordered_barrier(Scope::Workgroup);
        Ok(result)
    }

    fn reduction_scratch(&mut self, operation: &Operation, ty: TypeId) -> Result<GlobalId> {
        Error::check_limit(operation.pos, self.lowering.types[ty].size.into(), 8, "bytes in a value to reduce")?;
        let id = self.reduction_scratch.unwrap_or_else(|| self.add_global(workgroup_scratch(operation.pos)));
        Ok(*self.reduction_scratch.insert(id))
    }
}
