//! A work-item's place in the launch, with OpenCL's global offset and partial workgroups.

use wavesmith_ir::launch::{DIMENSIONS, GLOBAL_OFFSETS, REMAINDERS};
use wavesmith_ir::{Access, Axis, Emit, Flags, IntCond, Op, Query, Type, Value};

use crate::error::Result;
use crate::lower::{Class, Lowering, Operand, TypeId};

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

impl Lowering {
    pub(super) fn work_item_call(
        &mut self,
        question: WorkItem,
        arguments: &[Operand],
        result: TypeId,
    ) -> Result<Operand> {
        use WorkItem::*;
        let ty = self.number_lane(result, Class::Integer)?;
        let beyond_the_axes = match question {
            GlobalId | GlobalOffset | LocalId | GroupId => 0,
            GlobalSize | LocalSize | EnqueuedSize | GroupCount => 1,
            _ => {
                let [] = self.exactly(arguments)?;
                let answer = self.work_item(question, Axis::X);
                return Ok(Operand::scalar(ty, self.resize(answer, ty, false)));
            }
        };
        let [axis] = self.exactly(arguments)?;
        self.number_lane(axis.ty, Class::Integer)?;
        let (known, asked) = (self.constant_of(axis), self.integer_value(axis)?);
        let mut answer = self.int(ty, beyond_the_axes);
        for axis in Axis::ALL.into_iter().filter(|&axis| known.is_none_or(|known| known == axis as u64)) {
            let here = self.work_item(question, axis);
            let here = self.resize(here, ty, false);
            answer = if known.is_some() {
                here
            } else {
                let number = self.constant(self.ty(asked), axis as u64);
                let is_asked = self.icmp(IntCond::Eq, asked, number);
                self.select(is_asked, here, answer)
            };
        }
        Ok(Operand::scalar(ty, answer))
    }

    /// An `i64` where the answer may need it, and else an `i32`.
    pub(in crate::lower) fn work_item(&mut self, question: WorkItem, axis: Axis) -> Value {
        use WorkItem::*;
        match question {
            LocalId => self.query(Query::LocalId(axis)),
            GroupId => self.query(Query::GroupId(axis)),
            EnqueuedSize => self.query(Query::GroupSize(axis)),
            LaneId => self.query(Query::LaneId),
            WaveSize => self.query(Query::WaveSize),
            Dimensions => self.hidden_argument(Type::I16, DIMENSIONS),
            GlobalOffset => self.hidden_argument(Type::I64, GLOBAL_OFFSETS + 8 * axis as u32),
            GlobalId => {
                let (place, offset) = (self.place_in_grid(axis), self.work_item(GlobalOffset, axis));
                self.apply(Op::Add, &[place, offset])
            }
            GlobalSize => {
                let factors = [Query::GroupCount(axis), Query::GroupSize(axis)].map(|query| self.query(query));
                let terms = [self.apply(Op::Mul, &factors), self.partial_size(axis)];
                self.apply(Op::Add, &terms)
            }
            // The query counts only the whole workgroups.
            GroupCount => {
                let (whole, partial) = (self.query(Query::GroupCount(axis)), self.partial_size(axis));
                let partial = self.apply_int(Op::UMin, partial, 1);
                self.apply(Op::Add, &[whole, partial])
            }
            LocalSize => {
                let [id, whole, size] =
                    [Query::GroupId, Query::GroupCount, Query::GroupSize].map(|it| self.query(it(axis)));
                let (partial, zero) = (self.partial_size(axis), self.int(Type::I32, 0));
                let conditions = [self.icmp(IntCond::Ne, partial, zero), self.icmp(IntCond::Eq, id, whole)];
                let is_partial = self.apply(Op::And, &conditions);
                self.select(is_partial, partial, size)
            }
            GlobalLinearId => self.linear_id(GlobalSize, Self::place_in_grid),
            LocalLinearId => self.linear_id(LocalSize, |this, axis| this.work_item(LocalId, axis)),
            WaveId => {
                let id = self.work_item(LocalLinearId, axis);
                self.in_waves(id)
            }
            LanesInWave => {
                let [id, lane, lanes] = [LocalLinearId, LaneId, WaveSize].map(|it| self.work_item(it, axis));
                let (first, all) = (self.apply(Op::Sub, &[id, lane]), self.volume(LocalSize));
                let from_here = self.apply(Op::Sub, &[all, first]);
                self.apply(Op::UMin, &[from_here, lanes])
            }
            WaveCount | EnqueuedWaveCount => {
                let all = self.volume(if question == WaveCount { LocalSize } else { EnqueuedSize });
                let last_item = self.apply_int(Op::Sub, all, 1);
                let last_wave = self.in_waves(last_item);
                self.apply_int(Op::Add, last_wave, 1)
            }
        }
    }

    /// The product of a size along the three axes.
    pub(in crate::lower) fn volume(&mut self, size: WorkItem) -> Value {
        let [x, y, z] = Axis::ALL.map(|axis| self.work_item(size, axis));
        let area = self.apply(Op::Mul, &[x, y]);
        self.apply(Op::Mul, &[area, z])
    }

    fn in_waves(&mut self, items: Value) -> Value {
        let lanes = self.query(Query::WaveSize);
        let shift = self.apply(Op::Ctz, &[lanes]);
        self.apply(Op::LShr, &[items, shift])
    }

    /// A grid has fewer than 2³² work-items along an axis.
    fn place_in_grid(&mut self, axis: Axis) -> Value {
        let [group, size, id] = [Query::GroupId, Query::GroupSize, Query::LocalId].map(|it| self.query(it(axis)));
        let first = self.apply(Op::Mul, &[group, size]);
        let place = self.apply(Op::Add, &[first, id]);
        self.resize(place, Type::I64, false)
    }

    fn linear_id(&mut self, size: WorkItem, id: impl Fn(&mut Self, Axis) -> Value) -> Value {
        let slowest = id(self, Axis::Z);
        [Axis::Y, Axis::X].into_iter().fold(slowest, |outer, axis| {
            let size = self.work_item(size, axis);
            let size = self.resize(size, self.ty(outer), false);
            let terms = [self.apply(Op::Mul, &[outer, size]), id(self, axis)];
            self.apply(Op::Add, &terms)
        })
    }

    /// Of the partial workgroup at the grid's edge, or zero.
    fn partial_size(&mut self, axis: Axis) -> Value {
        self.hidden_argument(Type::I16, REMAINDERS + 2 * axis as u32)
    }

    fn hidden_argument(&mut self, ty: Type, offset: u32) -> Value {
        let (table, access) = (self.query(Query::HiddenArguments), Access::single(ty.bytes() as u16));
        let field = self.builder().load(ty, table, Access { offset: offset as i32, ..access }, Flags::empty());
        if ty == Type::I16 { self.resize(field, Type::I32, false) } else { field }
    }
}
