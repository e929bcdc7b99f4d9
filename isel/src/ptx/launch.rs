//! What a kernel reads about its launch: ids, structs passed by value, and AMD's two tables.
//!
//! A read at a constant offset comes straight from a parameter or a special register. For any other, the thread
//! makes its own copy in local memory, and constant pointers become generic ones.

use wavesmith_ir::launch::*;
use wavesmith_ir::{Access, ArgumentKind, Op, Query, Type, Value};
use wavesmith_isa::ptx::Target;

use super::kernel::Selection;
use super::memory::Address;
use super::text::{Class, Operand, Term};
use crate::ErrorKind;
use crate::uses::split_constant;

const GROUP_SIZE: [&str; 3] = ["%ntid.x", "%ntid.y", "%ntid.z"];
const GROUP_COUNT: [&str; 3] = ["%nctaid.x", "%nctaid.y", "%nctaid.z"];

#[derive(Clone, Copy)]
enum Data {
    Struct { symbol: Operand, size: u32, align: u32 },
    Table(&'static [(u32, u32, Field)], u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    GroupSize(usize),
    GroupCount(usize),
    GridSize(usize),
    Dimensions,
}

/// The offset and size of each field that is not zero.
const HIDDEN_FIELDS: &[(u32, u32, Field)] = &[
    (GROUP_COUNTS, 4, Field::GroupCount(0)),
    (GROUP_COUNTS + 4, 4, Field::GroupCount(1)),
    (GROUP_COUNTS + 8, 4, Field::GroupCount(2)),
    (GROUP_SIZES, 2, Field::GroupSize(0)),
    (GROUP_SIZES + 2, 2, Field::GroupSize(1)),
    (GROUP_SIZES + 4, 2, Field::GroupSize(2)),
    (DIMENSIONS, 2, Field::Dimensions),
];
const PACKET_FIELDS: &[(u32, u32, Field)] = &[
    (PACKET_SETUP, 2, Field::Dimensions),
    (PACKET_GROUP_SIZES, 2, Field::GroupSize(0)),
    (PACKET_GROUP_SIZES + 2, 2, Field::GroupSize(1)),
    (PACKET_GROUP_SIZES + 4, 2, Field::GroupSize(2)),
    (PACKET_GRID_SIZES, 4, Field::GridSize(0)),
    (PACKET_GRID_SIZES + 4, 4, Field::GridSize(1)),
    (PACKET_GRID_SIZES + 8, 4, Field::GridSize(2)),
];

impl Selection<'_> {
    pub fn query(&mut self, value: Value, query: Query) -> Operand {
        self.special(match query {
            Query::LocalId(axis) => ["%tid.x", "%tid.y", "%tid.z"][axis as usize],
            Query::GroupId(axis) => ["%ctaid.x", "%ctaid.y", "%ctaid.z"][axis as usize],
            Query::GroupSize(axis) => GROUP_SIZE[axis as usize],
            Query::GroupCount(axis) => GROUP_COUNT[axis as usize],
            Query::LaneId => "%laneid",
            Query::WaveSize => return Operand::Integer(Target::WARP_SIZE.into()),
            Query::DispatchPacket | Query::HiddenArguments => return self.operands[value],
        })
    }

    fn special(&mut self, name: &'static str) -> Operand {
        self.text.compute(Class::Word, &["mov.u32"], &[Operand::Name(name)])
    }

    fn data(&self, root: Value) -> Option<Data> {
        match self.function.op(root) {
            Op::Query(Query::HiddenArguments) => Some(Data::Table(HIDDEN_FIELDS, KNOWN_HIDDEN_BYTES)),
            Op::Query(Query::DispatchPacket) => Some(Data::Table(PACKET_FIELDS, PACKET_GRID_SIZES + 12)),
            Op::Param if self.function.ty(root) == Type::Ptr(wavesmith_ir::Space::Constant) => {
                let index = self.function.params().iter().position(|&param| param == root)?;
                let ArgumentKind::Bytes { size, align } = self.function.kernel.as_ref()?.arguments[index].kind else {
                    return None;
                };
                Some(Data::Struct { symbol: Operand::Symbol('p', index as u32), size, align })
            }
            _ => None,
        }
    }

    /// Copies the data whose address is used other than by loads at constant offsets.
    pub fn copy_escaping_launch_data(&mut self) {
        let function = self.function;
        let mut roots: Vec<(Value, Data, i64)> = Vec::new();
        for root in (0..function.insts.len()).map(Value::new).filter(|&root| self.use_counts[root] > 0) {
            roots.extend(self.data(root).map(|data| (root, data, self.use_counts[root].into())));
        }
        if roots.is_empty() {
            return;
        }
        // Each load and each constant step takes one use of the data away, and a step's own uses are new ones.
        for &value in self.layout.order().iter().flat_map(|&block| &function.blocks[block].insts) {
            let (pointer, change) = match function.op(value) {
                Op::Load(_) => (function.insts[value].args[0], -1),
                Op::PtrAdd => (value, i64::from(self.use_counts[value]) - 1),
                _ => continue,
            };
            if let Ok(index) = roots.binary_search_by_key(&split_constant(function, pointer).0, |root| root.0) {
                roots[index].2 += change;
            }
        }
        for (root, data, other_uses) in roots {
            self.has_generic_constants |= other_uses > 0;
            self.operands[root] = if other_uses > 0 { self.copy_to_local(root, data) } else { Operand::Integer(0) };
        }
    }

    fn copy_to_local(&mut self, root: Value, data: Data) -> Operand {
        let (size, align, part) = match data {
            Data::Struct { size, align, .. } => {
                (size, align, if (size | align) % 4 == 0 { Type::I32 } else { Type::I8 })
            }
            Data::Table(_, size) => (size, 8, Type::I32),
        };
        let local = self.declare_local(root, size, align);
        for offset in (0..size.min(Target::MAX_PARAMETER_BYTES)).step_by(part.bytes() as usize) {
            let word = match data {
                Data::Struct { symbol, .. } => self.read_parameter(part, symbol, offset as i32),
                Data::Table(fields, _) => self.table_bytes(fields, offset, part),
            };
            let word = self.copy(part, word);
            let name = if part == Type::I8 { "st.local.u8" } else { "st.local.u32" };
            self.text.effect(&[name], &[Term::Address(local, offset as i32), word.into()]);
        }
        let address = self.text.compute(Class::Double, &["mov.u64"], &[local]);
        self.text.compute(Class::Double, &["cvta.local.u64"], &[address])
    }

    /// Tells whether the load was from a struct or a table, and is done.
    pub fn load_launch_data(&mut self, load: Value, access: Access) -> Result<bool, ErrorKind> {
        let (ty, (root, offset)) =
            (self.function.ty(load), split_constant(self.function, self.function.insts[load].args[0]));
        let offset = offset.wrapping_add(access.offset.into());
        let bytes = ty.bytes() * u32::from(access.count);
        let within = |size: u32| {
            u32::try_from(offset).ok().filter(|start| start.checked_add(bytes).is_some_and(|end| end <= size))
        };
        match self.data(root) {
            None => return Ok(false),
            Some(Data::Struct { symbol, size, .. }) => match within(size) {
                Some(start) => self.load_values(load, access, ["ld", ".param"], Address(symbol, start as i32)),
                // Out of bounds, so it never runs; `ptxas` would refuse it.
                None => self.function.results(load).for_each(|result| self.operands[result] = self.constant(ty, 0)),
            },
            Some(Data::Table(fields, size)) => {
                let start = within(size).ok_or(ErrorKind::HiddenArgument { offset })?;
                for (index, result) in
                    (0..).zip(self.function.results(load)).filter(|&(_, result)| self.use_counts[result] > 0)
                {
                    let start = start + index * ty.bytes();
                    if overlapping(fields, start, ty.bytes()).any(|(_, _, field)| field == Field::Dimensions) {
                        return Err(ErrorKind::Dimensions);
                    }
                    let bits = self.table_bytes(fields, start, ty.as_int());
                    let bits = if ty.is_float() { self.copy(ty.as_int(), bits) } else { bits };
                    self.operands[result] = self.reinterpret(bits, ty.as_int(), ty);
                }
            }
        }
        Ok(true)
    }

    fn table_bytes(&mut self, fields: &'static [(u32, u32, Field)], start: u32, ty: Type) -> Operand {
        let mut whole = None;
        for (offset, _, field) in overlapping(fields, start, ty.bytes()) {
            let mut word = self.field(field);
            if offset < start {
                word = self.with_constant("shr.u32", word, 8 * i64::from(start - offset));
            }
            whole = Some(self.insert_bytes(whole, word, offset.saturating_sub(start), ty));
        }
        whole.unwrap_or(Operand::Integer(0))
    }

    fn field(&mut self, field: Field) -> Operand {
        match field {
            Field::GroupSize(axis) => self.special(GROUP_SIZE[axis]),
            Field::GroupCount(axis) => self.special(GROUP_COUNT[axis]),
            Field::GridSize(axis) => {
                let factors = [self.special(GROUP_SIZE[axis]), self.special(GROUP_COUNT[axis])];
                self.text.compute(Class::Word, &["mul.lo.s32"], &factors)
            }
            // Only a copy holds it: the axes up to the last that has several work-items.
            Field::Dimensions => (1..3).fold(Operand::Integer(1), |fewer, axis| {
                let size = self.field(Field::GridSize(axis));
                let is_used = self.text.compute(Class::Predicate, &["setp.gt.u32"], &[size, Operand::Integer(1)]);
                self.text.compute(Class::Word, &["selp.b32"], &[Operand::Integer(axis as i64 + 1), fewer, is_used])
            }),
        }
    }
}

fn overlapping(fields: &[(u32, u32, Field)], start: u32, bytes: u32) -> impl Iterator<Item = (u32, u32, Field)> {
    fields.iter().copied().filter(move |&(offset, size, _)| offset < start + bytes && start < offset + size)
}
