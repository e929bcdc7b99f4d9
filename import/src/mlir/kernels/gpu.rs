//! `gpu`: ids, barriers, shuffles and the launch's shared memory.

use smallvec::smallvec;
use wavesmith_ir::{Axis, Emit, Global, GlobalKind, IntCond, Op, Query, Scope, Space, Type, Value};

use super::memory::ALIGN;
use super::values::index_operand;
use super::{Operands, Reader, case, one, unsupported_case};
use crate::error::Result;
use crate::lower::{Collective, Operand, TypeId};
use crate::mlir::syntax::{Attribute, Operation};

pub const LANE: TypeId = TypeId::of(Type::I32);

impl<'a> Reader<'a> {
    pub(super) fn gpu(&mut self, operation: &'a Operation<'a>, name: &str) -> Result<Operands> {
        let number = match (name, &self.all_values(&operation.operands)?[..]) {
            ("thread_id", []) => self.along(operation, Query::LocalId)?,
            ("block_id", []) => self.along(operation, Query::GroupId)?,
            ("block_dim", []) => self.along(operation, Query::GroupSize)?,
            ("grid_dim", []) => self.along(operation, Query::GroupCount)?,
            ("global_id", []) => {
                let factors = [self.along(operation, Query::GroupId)?, self.along(operation, Query::GroupSize)?];
                let terms = [self.lowering.apply(Op::Mul, &factors), self.along(operation, Query::LocalId)?];
                self.lowering.apply(Op::Add, &terms)
            }
            ("lane_id", []) => self.lowering.query(Query::LaneId),
            ("subgroup_size", []) => self.lowering.query(Query::WaveSize),
            ("subgroup_id", []) => self.lowering.wave_in_group().0,
            ("num_subgroups", []) => self.lowering.wave_in_group().1,
            ("barrier", []) => {
                self.lowering.ordered_barrier(Scope::Workgroup);
                return Ok(Operands::new());
            }
            ("dynamic_shared_memory", []) => return self.dynamic_shared_memory(operation).map(one),
            ("shuffle", &[value, offset, width]) => return self.shuffle(operation, value, offset, width),
            ("rotate", &[value]) => return self.rotate(operation, value),
            ("subgroup_broadcast", operands) => {
                let collective = match case(operation, "broadcast_type", &[])? {
                    "first_active_lane" => Collective::First,
                    "specific_lane" => Collective::Shuffle,
                    other => return Err(unsupported_case(operation, other)),
                };
                return self.lowering.subgroup(collective, operands).map(one);
            }
            ("all_reduce", &[value]) => return self.all_reduce(operation, value).map(one),
            ("subgroup_reduce", &[value]) => return self.subgroup_reduce(operation, value).map(one),
            ("launch", _) => return Err(crate::mlir::unoutlined_launch(operation)),
            _ => return Err(operation.unsupported()),
        };
        Ok(one(index_operand(self.lowering.resize(number, Type::I64, false))))
    }

    /// As an `index`.
    fn along(&mut self, operation: &Operation, query: fn(Axis) -> Query) -> Result<Value> {
        let name = case(operation, "dimension", &[])?;
        let axis =
            ["x", "y", "z"].iter().position(|&it| it == name).ok_or_else(|| unsupported_case(operation, name))?;
        let narrow = self.lowering.query(query(Axis::ALL[axis]));
        Ok(self.lowering.resize(narrow, Type::I64, false))
    }

    /// As in MLIR's own lowering, the memref's size is zero.
    fn dynamic_shared_memory(&mut self, operation: &Operation) -> Result<Operand> {
        let variable = Global::new("workgroup.dynamic".to_owned(), operation.pos, Space::Shared, 0, ALIGN, Vec::new());
        let id =
            self.dynamic_shared.unwrap_or_else(|| self.add_global(Global { kind: GlobalKind::Dynamic, ..variable }));
        self.dynamic_shared = Some(id);
        let (start, ty) = (self.address_of(id), self.result_type(operation)?);
        let (start, [zero, unit]) = (self.lowering.part(start, 0), [0, 1].map(|it| self.lowering.int(Type::I64, it)));
        self.lowering.construct(ty, &[start, start, zero, zero, unit])
    }

    pub(super) fn lane(&mut self) -> Operand {
        Operand::scalar(Type::I32, self.lowering.query(Query::LaneId))
    }

    /// More than 32 lanes can't meet in a narrow wave.
    pub(super) fn needs_lanes(&mut self, lanes: u64) {
        self.lowering.assumes_wave_size |= lanes > 32;
    }

    /// A lane whose source lies past the end of its own `width` lanes, or before the wave, keeps its value.
    fn shuffle(&mut self, operation: &Operation, value: Operand, offset: Operand, width: Operand) -> Result<Operands> {
        self.needs_lanes(self.lowering.constant_of(width).unwrap_or(0));
        let lane = self.lane();
        let source = match case(operation, "mode", &[])? {
            "xor" => self.combine(Op::Xor, lane, offset)?,
            "up" => self.combine(Op::Sub, lane, offset)?,
            "down" => self.combine(Op::Add, lane, offset)?,
            "idx" => offset,
            other => return Err(unsupported_case(operation, other)),
        };
        let rest = self.combine(Op::URem, lane, width)?;
        let start = self.combine(Op::Sub, lane, rest)?;
        let end = self.combine(Op::Add, start, width)?;
        let is_valid = self.lowering.compare_integers(IntCond::ULt, source, end)?;
        let source = self.lowering.choose(is_valid, source, lane)?;
        Ok(smallvec![self.lowering.subgroup(Collective::Shuffle, &[value, source])?, is_valid])
    }

    fn rotate(&mut self, operation: &Operation, value: Operand) -> Result<Operands> {
        let (offset, width) =
            (operation.required("offset", Attribute::integer)?, operation.required("width", Attribute::integer)?);
        self.needs_lanes(width as u64);
        let (offset, width, lane) =
            (self.integer(LANE, offset.into())?, self.integer(LANE, width.into())?, self.lane());
        let is_valid = self.lowering.compare_integers(IntCond::ULt, lane, width)?;
        Ok(smallvec![self.lowering.subgroup(Collective::Rotate, &[value, offset, width])?, is_valid])
    }
}
