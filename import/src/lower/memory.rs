//! Private variables, address arithmetic, loads and stores.

use wavesmith_ir::{Access, Block, Emit, Flags, GlobalId, Inst, IntCond, Op, Space, Type, Value};

use super::types::{self, Run};
use super::{Class, Lowering, Operand, Parts, Shape, TypeId};
use crate::error::Result;

/// No access gains from a promise of more.
const LARGEST_ALIGNMENT: u32 = 1 << 12;

/// An element's address, while its indices are applied one by one.
pub struct Address {
    /// Of the first lane, in a vector.
    first: LaneAddress,
    others: Vec<LaneAddress>,
    /// The type of the result, if it is a vector.
    vector: Option<TypeId>,
}

#[derive(Clone, Copy)]
struct LaneAddress {
    pointer: Value,
    space: Space,
    /// The sum of the constant steps, which is added last.
    offset: i64,
    /// What the indices so far select.
    ty: TypeId,
    is_first_index: bool,
    /// `NSW` and `NUW`, as promised of the offsets.
    flags: Flags,
}

impl Address {
    /// What the indices so far select.
    pub fn selected(&self) -> TypeId {
        self.first.ty
    }

    /// Stays at the first element, so that the next index selects within it.
    pub fn skip_first_index(&mut self) {
        self.first.is_first_index = false;
    }
}

/// Where an access goes, and how.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pointer: Value,
    pub align: u32,
    pub flags: Flags,
}

impl Place {
    #[inline]
    fn access(self, offset: u32, count: usize) -> Access {
        let align = 1 << (self.align | offset | LARGEST_ALIGNMENT).trailing_zeros();
        Access { offset: offset as i32, align, count: count as u8 }
    }
}

impl Lowering {
    #[inline]
    pub fn allocate(&mut self, ty: TypeId, count: Option<Operand>, align: Option<u32>) -> Result<Operand> {
        if self.source_block() != Block::ENTRY {
            self.flow.allocating.push((self.block, self.pos));
        }
        let count = count.map_or(Some(1), |count| self.constant_of(count));
        let count = count.ok_or_else(|| self.unsupported("an `alloca` whose size is not constant"))?;
        let size = types::check_size(count.saturating_mul(self.types[ty].size.into()), self.pos)?;
        Ok(self.slot(size, align.unwrap_or(self.types[ty].align)))
    }

    /// A new piece of private memory.
    #[inline]
    pub fn slot(&mut self, size: u32, align: u32) -> Operand {
        let (slot, pointer) = (self.function.add_slot(size, align), Type::Ptr(Space::Private));
        Operand::scalar(pointer, self.function.add_value(Inst::new(Op::Slot(slot), pointer, &[]), self.pos))
    }

    /// A pointer as it is, or as a generic one.
    #[inline]
    pub fn pointer_as(&mut self, pointer: Operand, ty: Type) -> Operand {
        if pointer.ty == TypeId::of(ty) {
            return pointer;
        }
        Operand::scalar(ty, self.convert(Op::SpaceCast, ty, self.part(pointer, 0)))
    }

    /// Whether a generic pointer leads into a space. Constant memory counts as global, and so does null.
    pub fn points_into(&mut self, pointer: Operand, space: Space) -> Result<Operand> {
        self.check_type(pointer.ty, TypeId::GENERIC)?;
        let bits = self.reinterpret(self.part(pointer, 0), Type::I64);
        let tag = self.piece(bits, 56, Type::I32);
        let [is_shared, is_private] = [Space::Shared, Space::Private].map(|space| {
            let own = self.constant(Type::I32, space.aperture() >> 56);
            self.icmp(IntCond::Eq, tag, own)
        });
        let answer = match space {
            Space::Shared => is_shared,
            Space::Private => is_private,
            _ => {
                let is_small = self.apply(Op::Or, &[is_shared, is_private]);
                self.apply_int(Op::Xor, is_small, 1)
            }
        };
        Ok(Operand::scalar(Type::I1, answer))
    }

    /// The variable that a pointer, with or without a cast, is the address of.
    pub fn variable_of(&self, pointer: Operand) -> Option<GlobalId> {
        let mut inst = &self.function.insts[self.pointer_value(pointer).ok()?.0];
        if inst.op == Op::SpaceCast {
            inst = &self.function.insts[inst.args[0]];
        }
        if let Op::Global(id) = inst.op { Some(id) } else { None }
    }

    /// The variable in device memory and the offset from it, if that is all that a constant expression comes to.
    pub fn device_address(&self, operand: Operand) -> Option<(GlobalId, i32)> {
        let (mut value, mut offset) = (operand.ty.scalar().map(|_| self.part(operand, 0))?, 0_i64);
        loop {
            let Inst { op, ty, args, .. } = self.function.insts[value];
            match op {
                _ if ty.bits() != 64 || ty.is_float() => return None,
                Op::Global(id) => return Some((id, offset.try_into().ok()?)),
                Op::PtrAdd | Op::Add => offset = offset.wrapping_add(self.function.signed_constant(args[1])?),
                Op::SpaceCast | Op::Bitcast => {}
                _ => return None,
            }
            value = args[0];
        }
    }

    /// Starts at an array of `element` that `base` points to.
    #[inline]
    pub fn begin_address(&self, base: Operand, element: TypeId, flags: Flags) -> Result<Address> {
        let Type::Ptr(space) = self.lane_type(base.ty, Class::Pointer)? else {
            return Err(self.expected("a pointer", base.ty));
        };
        self.types.check_sized(element, self.pos)?;
        let first =
            LaneAddress { pointer: self.part(base, 0), space, offset: 0, ty: element, is_first_index: true, flags };
        let mut address = Address { first, others: Vec::new(), vector: None };
        if base.ty.scalar().is_none() {
            address.others.extend(self.parts(base).skip(1).map(|pointer| LaneAddress { pointer, ..first }));
            address.vector = Some(base.ty);
        }
        Ok(address)
    }

    /// If the base or any index is a vector, the scalars among them serve for every lane.
    #[inline]
    pub fn index_address(&mut self, address: &mut Address, index: Operand) -> Result<()> {
        if address.vector.is_none() && index.ty.scalar().is_some() {
            return self.index_lane(&mut address.first, index);
        }
        self.index_lanes(address, index)
    }

    #[cold]
    fn index_lanes(&mut self, address: &mut Address, index: Operand) -> Result<()> {
        let (lanes, element) = (self.types.lanes(index.ty), self.types.element(index.ty));
        if let Some(lanes) = lanes {
            let vector = self.types.shaped_like(index.ty, Type::Ptr(address.first.space), self.pos)?;
            self.check_type(vector, *address.vector.get_or_insert(vector))?;
            address.others.resize(lanes as usize - 1, address.first);
        }
        (0..).zip(std::iter::once(&mut address.first).chain(&mut address.others)).try_for_each(|(number, lane)| {
            self.index_lane(lane, if lanes.is_some() { self.lane(index, element, number) } else { index })?;
            self.check_size()
        })
    }

    fn index_lane(&mut self, address: &mut LaneAddress, index: Operand) -> Result<()> {
        let index = self.widened(index, true);
        let mut index = self.integer_value(index)?;
        if self.types.has_short_constant_pointers && address.space == Space::Constant {
            index = self.resize(index, Type::I32, true);
        }
        let constant = self.function.signed_constant(index);
        let mut packed_stride = None;
        if !std::mem::take(&mut address.is_first_index) {
            address.ty = match (self.types[address.ty].shape, constant) {
                // Lanes have no padding between them.
                (Shape::Vector { element, .. }, _) if let Some(bits) = self.odd_width(element) => {
                    packed_stride = Some(bits.div_ceil(8));
                    element
                }
                (Shape::Array { element, .. } | Shape::Vector { element, .. }, _) => element,
                (Shape::Struct { .. }, Some(field)) => {
                    let member = self.member(address.ty, field as u64)?;
                    address.offset = address.offset.wrapping_add(member.offset.into());
                    address.ty = member.ty;
                    return Ok(());
                }
                _ => return Err(self.expected("an array to index, or a struct and a constant", address.ty)),
            };
        }
        match (constant, packed_stride.unwrap_or(self.types[address.ty].size)) {
            (Some(index), stride) => address.offset = address.offset.wrapping_add(index.wrapping_mul(stride.into())),
            (None, 0) => {}
            (None, stride) => {
                let index = self.resize(index, address.space.offset_type(), true);
                let bytes = self.scale(index, stride, address.flags);
                address.pointer = self.apply(Op::PtrAdd, &[address.pointer, bytes]);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn finish_address(&mut self, address: Address) -> Operand {
        let mut finish = |lane: LaneAddress| match lane.offset {
            0 => lane.pointer,
            offset => self.apply_int(Op::PtrAdd, lane.pointer, offset),
        };
        let Some(vector) = address.vector else {
            return Operand::scalar(Type::Ptr(address.first.space), finish(address.first));
        };
        let pointers: Parts = std::iter::once(address.first).chain(address.others).map(finish).collect();
        self.assemble(vector, &pointers)
    }

    #[inline]
    pub fn load(&mut self, ty: TypeId, pointer: Operand, align: Option<u32>, flags: Flags) -> Result<Operand> {
        self.types.check_sized(ty, self.pos)?;
        let (pointer, space) = self.pointer_value(pointer)?;
        let flags = if matches!(space, Space::Global | Space::Generic) { flags } else { flags & Flags::VOLATILE };
        let place = Place { pointer, align: align.unwrap_or_else(|| self.types[ty].align), flags };
        Ok(match ty.scalar() {
            Some(Type::I1) | None => self.load_composite(ty, place)?,
            Some(scalar) => {
                let load = Inst::new(Op::Load(place.access(0, 1)), scalar, &[pointer]).with_flags(flags);
                Operand { ty, place: self.builder().emit(load).0 }
            }
        })
    }

    #[inline]
    pub fn store(&mut self, value: Operand, pointer: Operand, align: Option<u32>, flags: Flags) -> Result<()> {
        self.types.check_sized(value.ty, self.pos)?;
        let (pointer, _) = self.pointer_value(pointer)?;
        let place = Place { pointer, align: align.unwrap_or_else(|| self.types[value.ty].align), flags };
        match value.ty.scalar() {
            Some(Type::I1) | None => self.store_composite(value, place)?,
            Some(_) => {
                let list = self.function.add_list(&[pointer, Value(value.place)]);
                self.builder().emit(Inst::with_list(Op::Store(place.access(0, 1)), Type::Void, list).with_flags(flags));
            }
        }
        Ok(())
    }

    fn load_composite(&mut self, ty: TypeId, place: Place) -> Result<Operand> {
        self.types.check_packed(ty, self.pos)?;
        let mut parts = Parts::new();
        for run in self.types.runs(ty) {
            if run.part == Type::I1 {
                let mut bytes = Parts::new();
                self.load_run(place, Run { part: Type::I8, count: run.count.div_ceil(8), ..run }, &mut bytes);
                parts.extend((0..run.count).map(|bit| self.piece(bytes[bit as usize / 8], bit % 8, Type::I1)));
            } else {
                self.load_run(place, run, &mut parts);
            }
        }
        Ok(self.assemble(ty, &parts))
    }

    fn store_composite(&mut self, value: Operand, place: Place) -> Result<()> {
        self.types.check_packed(value.ty, self.pos)?;
        let parts: Parts = self.parts(value).collect();
        let mut rest = parts.as_slice();
        for run in self.types.runs(value.ty) {
            let values;
            (values, rest) = rest.split_at(run.count as usize);
            if run.part == Type::I1 {
                let bytes = self.repack(values, Type::I8);
                self.store_run(place, run.offset, &bytes);
            } else {
                self.store_run(place, run.offset, values);
            }
        }
        Ok(())
    }

    pub(super) fn load_run(&mut self, place: Place, run: Run, values: &mut Parts) {
        for done in (0..run.count).step_by(Access::MAX_COUNT) {
            let count = Access::MAX_COUNT.min((run.count - done) as usize);
            let access = place.access(run.offset + done * run.part.bytes(), count);
            let first = self.builder().load(run.part, place.pointer, access, place.flags);
            values.extend((0..count).map(|n| first.result(n)));
        }
    }

    pub(super) fn store_run(&mut self, place: Place, mut offset: u32, values: &[Value]) {
        for chunk in values.chunks(Access::MAX_COUNT) {
            self.builder().store(place.pointer, chunk, place.access(offset, chunk.len()), place.flags);
            offset += chunk.len() as u32 * self.ty(chunk[0]).bytes();
        }
    }

    fn scale(&mut self, index: Value, stride: u32, flags: Flags) -> Value {
        let (op, factor) = match stride {
            1 => return index,
            _ if stride.is_power_of_two() => (Op::Shl, stride.trailing_zeros()),
            _ => (Op::Mul, stride),
        };
        let factor = self.constant(self.ty(index), factor.into());
        self.apply_with(op, flags, &[index, factor])
    }
}
