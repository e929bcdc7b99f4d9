//! A work-item's place in the launch, with OpenCL's global offset and partial workgroups.

use wavesmith_ir::launch::{DIMENSIONS, GLOBAL_OFFSETS, REMAINDERS};
use wavesmith_ir::{Access, Axis, Builder, Emit, Flags, IntCond, Op, Query, Type, Value};

use crate::Steps;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkItem {
    // These take an axis.
    GlobalId,
    GlobalSize,
    GlobalOffset,
    LocalId,
    LocalSize,
    /// Of a workgroup that is not partial.
    EnqueuedSize,
    GroupId,
    GroupCount,

    Dimensions,
    GlobalLinearId,
    LocalLinearId,
    WaveId,
    LaneId,
    /// Fewer than `WaveSize` in a workgroup's last wave.
    LanesInWave,
    WaveSize,
    WaveCount,
    EnqueuedWaveCount,
}

impl WorkItem {
    pub fn takes_axis(self) -> bool {
        self.beyond_the_axes().is_some()
    }

    fn beyond_the_axes(self) -> Option<i64> {
        use WorkItem::*;
        match self {
            GlobalId | GlobalOffset | LocalId | GroupId => Some(0),
            GlobalSize | LocalSize | EnqueuedSize | GroupCount => Some(1),
            _ => None,
        }
    }

    /// As an integer of type `ty`, along the axis that an integer chooses.
    pub fn answer(self, out: &mut Builder, asked: Option<Value>, ty: Type) -> Value {
        let along = |out: &mut Builder, axis| {
            let answer = self.along(out, axis);
            out.resize(answer, ty, false)
        };
        let (Some(asked), Some(beyond)) = (asked, self.beyond_the_axes()) else { return along(out, Axis::X) };
        if let Some(axis) = Axis::ALL.into_iter().find(|&axis| out.function.constant(asked) == Some(axis as u64)) {
            return along(out, axis);
        }
        Axis::ALL.into_iter().fold(out.int(ty, beyond), |otherwise, axis| {
            let (here, number) = (along(out, axis), out.constant(out.ty(asked), axis as u64));
            let is_asked = out.icmp(IntCond::Eq, asked, number);
            out.select(is_asked, here, otherwise)
        })
    }

    /// An `i64` where the answer may need it, and else an `i32`.
    pub fn along(self, out: &mut Builder, axis: Axis) -> Value {
        use WorkItem::*;
        match self {
            LocalId => out.query(Query::LocalId(axis)),
            GroupId => out.query(Query::GroupId(axis)),
            EnqueuedSize => out.query(Query::GroupSize(axis)),
            LaneId => out.query(Query::LaneId),
            WaveSize => out.query(Query::WaveSize),
            Dimensions => hidden_argument(out, Type::I16, DIMENSIONS),
            GlobalOffset => hidden_argument(out, Type::I64, GLOBAL_OFFSETS + 8 * axis as u32),
            GlobalId => {
                let (place, offset) = (place_in_grid(out, axis), GlobalOffset.along(out, axis));
                out.apply(Op::Add, &[place, offset])
            }
            GlobalSize => {
                let factors = [Query::GroupCount(axis), Query::GroupSize(axis)].map(|query| out.query(query));
                let terms = [out.apply(Op::Mul, &factors), partial_size(out, axis)];
                out.apply(Op::Add, &terms)
            }
            // The query counts only the whole workgroups.
            GroupCount => {
                let (whole, partial) = (out.query(Query::GroupCount(axis)), partial_size(out, axis));
                let partial = out.apply_int(Op::UMin, partial, 1);
                out.apply(Op::Add, &[whole, partial])
            }
            LocalSize => {
                let [id, whole, size] =
                    [Query::GroupId, Query::GroupCount, Query::GroupSize].map(|it| out.query(it(axis)));
                let (partial, zero) = (partial_size(out, axis), out.int(Type::I32, 0));
                let conditions = [out.icmp(IntCond::Ne, partial, zero), out.icmp(IntCond::Eq, id, whole)];
                let is_partial = out.apply(Op::And, &conditions);
                out.select(is_partial, partial, size)
            }
            GlobalLinearId => linear_id(out, GlobalSize, place_in_grid),
            LocalLinearId => linear_id(out, LocalSize, |out, axis| LocalId.along(out, axis)),
            WaveId => {
                let id = LocalLinearId.along(out, axis);
                in_waves(out, id)
            }
            LanesInWave => {
                let [id, lane, lanes] = [LocalLinearId, LaneId, WaveSize].map(|it| it.along(out, axis));
                let (first, all) = (out.apply(Op::Sub, &[id, lane]), LocalSize.volume(out));
                let from_here = out.apply(Op::Sub, &[all, first]);
                out.apply(Op::UMin, &[from_here, lanes])
            }
            WaveCount | EnqueuedWaveCount => {
                let all = if self == WaveCount { LocalSize } else { EnqueuedSize }.volume(out);
                let last_item = out.apply_int(Op::Sub, all, 1);
                let last_wave = in_waves(out, last_item);
                out.apply_int(Op::Add, last_wave, 1)
            }
        }
    }

    /// The product of a size along the three axes.
    pub fn volume(self, out: &mut Builder) -> Value {
        let [x, y, z] = Axis::ALL.map(|axis| self.along(out, axis));
        let area = out.apply(Op::Mul, &[x, y]);
        out.apply(Op::Mul, &[area, z])
    }
}

fn in_waves(out: &mut Builder, items: Value) -> Value {
    let lanes = out.query(Query::WaveSize);
    let shift = out.apply(Op::Ctz, &[lanes]);
    out.apply(Op::LShr, &[items, shift])
}

/// A grid has fewer than 2³² work-items along an axis.
fn place_in_grid(out: &mut Builder, axis: Axis) -> Value {
    let [group, size, id] = [Query::GroupId, Query::GroupSize, Query::LocalId].map(|it| out.query(it(axis)));
    let first = out.apply(Op::Mul, &[group, size]);
    let place = out.apply(Op::Add, &[first, id]);
    out.resize(place, Type::I64, false)
}

fn linear_id(out: &mut Builder, size: WorkItem, id: impl Fn(&mut Builder, Axis) -> Value) -> Value {
    let slowest = id(out, Axis::Z);
    [Axis::Y, Axis::X].into_iter().fold(slowest, |outer, axis| {
        let size = size.along(out, axis);
        let size = out.resize(size, out.ty(outer), false);
        let terms = [out.apply(Op::Mul, &[outer, size]), id(out, axis)];
        out.apply(Op::Add, &terms)
    })
}

/// Of the partial workgroup at the grid's edge, or zero.
fn partial_size(out: &mut Builder, axis: Axis) -> Value {
    hidden_argument(out, Type::I16, REMAINDERS + 2 * axis as u32)
}

fn hidden_argument(out: &mut Builder, ty: Type, offset: u32) -> Value {
    let (table, access) = (out.query(Query::HiddenArguments), Access::single(ty.bytes() as u16));
    let field = out.load(ty, table, Access { offset: offset as i32, ..access }, Flags::empty());
    if ty == Type::I16 { out.resize(field, Type::I32, false) } else { field }
}
