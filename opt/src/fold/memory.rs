//! Loads and stores: known contents of memory, constant data, and what is fixed about the launch.

use rustc_hash::FxHashMap;
use wavesmith_ir::analysis::Bits;
use wavesmith_ir::launch::{GROUP_SIZES, PACKET_GROUP_SIZES, REMAINDERS};
use wavesmith_ir::{
    Access, Argument, ArgumentKind, Axis, Block, Emit, Flags, GlobalKind, Inst, Op, Ordering, Query, Scope, Space,
    Type, Value,
};

use super::Folder;
use crate::alias::Objects;
use crate::promote::reinterpret;

/// A search looks back over no more writes than this.
const WINDOW: usize = 64;

const HIDDEN_SIZE: i32 = 256;
const PACKET_SIZE: i32 = 64;

/// Something that may have changed memory. Events are numbered from 1, and each links to the one before it on the
/// way down the dominator tree.
#[derive(Clone, Copy)]
struct Event {
    previous: u32,
    objects: Objects,
    /// `Value::NONE` if any part of the objects may have changed.
    pointer: Value,
    offset: i32,
    size: i32,
}

#[derive(Clone, Copy)]
struct Content {
    value: Value,
    block: Block,
    /// The last event before the value was seen in memory.
    event: u32,
}

#[derive(Default)]
pub struct Memory {
    events: Vec<Event>,
    /// For each block, its last event so far.
    last_events: Vec<u32>,
    contents: FxHashMap<(Value, i32), Content>,
}

impl Memory {
    pub fn clear(&mut self) {
        self.events.clear();
        self.last_events.clear();
        self.contents.clear();
    }

    pub fn add_block(&mut self, parent: Block) {
        self.last_events.push(self.last_events.get(parent.index()).copied().unwrap_or(0));
    }

    fn add_event(&mut self, block: Block, objects: Objects, pointer: Value, offset: i32, size: i32) {
        self.events.push(Event { previous: self.last_events[block], objects, pointer, offset, size });
        self.last_events[block] = self.events.len() as u32;
    }

    /// The events on the way to the end of `block` that follow event `after`, latest first.
    fn events_since(&self, block: Block, after: u32) -> impl Iterator<Item = &Event> {
        let event = move |number: u32| (number > after).then(|| &self.events[number as usize - 1]);
        std::iter::successors(event(self.last_events[block]), move |later| event(later.previous))
    }
}

impl Folder<'_> {
    /// Forgets what the objects hold.
    pub fn clobber(&mut self, objects: Objects) {
        if objects != Objects::NONE {
            self.work.memory.add_event(self.block, objects, Value::NONE, 0, 0);
        }
    }

    /// Whether the block ends in a fence that covers this one, or is covered by it. That becomes the stronger.
    pub fn join_fence(&mut self, ordering: Ordering, scope: Scope) -> bool {
        let function = &mut self.work.function;
        let Some(&last) = function.blocks[self.block].insts.last() else { return false };
        let earlier = &mut function.insts[last].op;
        let Op::Fence(own_ordering, own_scope) = *earlier else { return false };
        let both = Op::Fence(own_ordering.with(ordering), own_scope.max(scope));
        let pair = [*earlier, Op::Fence(ordering, scope)];
        let is_covered = pair.contains(&both) && (both.is_wave_wide() || !pair.iter().any(|op| op.is_wave_wide()));
        if is_covered {
            *earlier = both;
        }
        is_covered
    }

    /// What may have been written between the end of `top` and the end of `block`, which it dominates.
    pub fn written_between(&self, top: Block, block: Block) -> Objects {
        let mut events = self.work.memory.events_since(block, self.work.memory.last_events[top]);
        let written = events.by_ref().take(WINDOW).fold(Objects::NONE, |written, event| written | event.objects);
        if events.next().is_some() { Objects::ALL } else { written }
    }

    /// Loads one value. With `objects`, the value may come from an earlier load or store.
    pub fn load(&mut self, ty: Type, pointer: Value, access: Access, flags: Flags, objects: Option<Objects>) -> Value {
        let inst = Inst::new(Op::Load(self.aligned(pointer, access)), ty, &[pointer]).with_flags(flags);
        if self.ty(pointer) == Type::Ptr(Space::Constant) {
            return self.load_constant(inst, access.offset);
        }
        if let Some((condition, places)) = self.choice_of_slots(pointer, access, ty) {
            let [first, second] = places.map(|(slot, access)| self.load(ty, slot, access, flags, objects));
            return self.select(condition, first, second);
        }
        let Some(objects) = objects else { return self.append(inst, 1) };
        if let Some(value) = self.content(pointer, access.offset, ty, objects) {
            return reinterpret(self, value, ty);
        }
        let value = self.append(inst, 1);
        self.remember(pointer, access.offset, value);
        value
    }

    /// Stores one value, unless the memory is known to hold it.
    pub fn store(&mut self, pointer: Value, value: Value, access: Access, objects: Option<Objects>) {
        if self.op(value) == Op::Undef {
            return;
        }
        if let Some((condition, places)) = self.choice_of_slots(pointer, access, self.ty(value)) {
            for (side, (slot, access)) in places.into_iter().enumerate() {
                let mut arms = [self.load(self.ty(value), slot, access, Flags::empty(), objects); 2];
                arms[side] = value;
                let chosen = self.select(condition, arms[0], arms[1]);
                self.store(slot, chosen, access, objects);
            }
            return;
        }
        if let Some(objects) = objects {
            let was_there =
                self.work.memory.contents.get(&(pointer, access.offset)).is_some_and(|old| old.value == value);
            if was_there && self.content(pointer, access.offset, self.ty(value), objects).is_some() {
                return;
            }
            self.work.memory.add_event(self.block, objects, pointer, access.offset, self.ty(value).bytes() as i32);
            self.remember(pointer, access.offset, value);
        }
        let list = self.work.function.add_list(&[pointer, value]);
        self.append(Inst::with_list(Op::Store(self.aligned(pointer, access)), Type::Void, list), 1);
    }

    /// If a pointer selects between two places in slots: the condition, and an access to each. Making both accesses
    /// lets the slots be promoted.
    #[inline]
    fn choice_of_slots(&self, pointer: Value, access: Access, ty: Type) -> Option<(Value, [(Value, Access); 2])> {
        let [condition, first, second] = self.operands(pointer, Op::Select)?;
        let place = |arm: Value| {
            let (base, step) = self.with_constant(arm, Op::PtrAdd).unwrap_or((arm, 0));
            let Op::Slot(slot) = self.op(base) else { return None };
            let offset = access.offset.wrapping_add(step as i32);
            let is_inside = (offset as u32).saturating_add(ty.bytes()) <= self.function().slots[slot].size;
            is_inside.then_some((base, Access { offset, align: 1, count: 1 }))
        };
        Some((condition, [place(first)?, place(second)?]))
    }

    /// Raises the alignment to what the pointer's known bits show.
    fn aligned(&self, pointer: Value, access: Access) -> Access {
        let known = 1 << (self.bits(pointer).maybe | access.offset as u64 | 16).trailing_zeros();
        Access { align: access.align.max(known), ..access }
    }

    fn remember(&mut self, pointer: Value, offset: i32, value: Value) {
        let memory = &mut self.work.memory;
        memory
            .contents
            .insert((pointer, offset), Content { value, block: self.block, event: memory.last_events[self.block] });
    }

    fn content(&self, pointer: Value, offset: i32, ty: Type, objects: Objects) -> Option<Value> {
        let content = self.work.memory.contents.get(&(pointer, offset))?;
        if !self.is_above(content.block) || self.ty(content.value).bits() != ty.bits() {
            return None;
        }
        let size = i64::from(ty.bytes());
        let is_apart = |event: &Event| {
            let distance = i64::from(event.offset) - i64::from(offset);
            event.pointer == pointer && (distance >= size || -distance >= event.size.into())
        };
        let mut events = self.work.memory.events_since(self.block, content.event);
        let is_intact = events.by_ref().take(WINDOW).all(|event| !event.objects.overlaps(objects) || is_apart(event));
        (is_intact && events.next().is_none()).then_some(content.value)
    }

    fn load_constant(&mut self, inst: Inst, offset: i32) -> Value {
        let (ty, pointer) = (inst.ty, inst.args[0]);
        let known = match self.op(pointer) {
            Op::Global(id) => self.read_global(id.index(), offset, ty),
            Op::Query(query) => self.read_launch(query, offset, ty),
            _ => None,
        };
        known.unwrap_or_else(|| {
            // What is always there to be read is read at the start, next to the kernel's arguments.
            let is_always_there =
                offset >= 0 && i64::from(offset) + i64::from(ty.bytes()) <= self.readable_size(pointer);
            self.number(&inst, Bits::unknown(ty), if is_always_there { Block::ENTRY } else { self.block })
        })
    }

    fn readable_size(&self, pointer: Value) -> i64 {
        let function = self.function();
        match self.op(pointer) {
            Op::Query(Query::HiddenArguments) => HIDDEN_SIZE.into(),
            Op::Query(Query::DispatchPacket) => PACKET_SIZE.into(),
            // The kernel's parameters are the first values.
            Op::Param => match function.kernel.as_ref().and_then(|kernel| kernel.arguments.get(pointer.index())) {
                Some(&Argument { kind: ArgumentKind::Bytes { size, .. }, .. }) => size.into(),
                _ => 0,
            },
            _ => 0,
        }
    }

    fn read_global(&mut self, index: usize, offset: i32, ty: Type) -> Option<Value> {
        let global = &self.globals[index];
        let start = usize::try_from(offset).ok()?;
        let places = start..start + ty.bytes() as usize;
        let next_address = global.addresses.partition_point(|address| address.offset as usize + 8 <= start);
        let end = global.addresses.get(next_address).map_or(global.size, |address| address.offset);
        if places.end > end as usize || global.kind == GlobalKind::Public {
            return None;
        }
        let bits =
            places.rev().fold(0, |bits, place| bits << 8 | u64::from(global.init.get(place).copied().unwrap_or(0)));
        Some(self.constant(ty, bits))
    }

    fn read_launch(&mut self, query: Query, offset: i32, ty: Type) -> Option<Value> {
        let kernel = self.function().kernel.as_ref()?;
        let (has_whole_groups, has_fixed_size) = (kernel.whole_groups, kernel.group_size.is_some());
        let axis_from =
            |start: u32| Axis::ALL.into_iter().find(|&axis| (start + ty.bytes() * axis as u32) as i32 == offset);
        let size_axis = match (query, ty) {
            (Query::HiddenArguments, Type::I32) if has_whole_groups => {
                return Some(self.query(Query::GroupCount(axis_from(0)?)));
            }
            (Query::HiddenArguments, Type::I16) if has_whole_groups && axis_from(REMAINDERS).is_some() => {
                return Some(self.constant(ty, 0));
            }
            (Query::HiddenArguments, Type::I16) => axis_from(GROUP_SIZES)?,
            (Query::DispatchPacket, Type::I16) => axis_from(PACKET_GROUP_SIZES)?,
            _ => return None,
        };
        (has_whole_groups || has_fixed_size).then(|| {
            let size = self.query(Query::GroupSize(size_axis));
            self.convert(Op::Trunc, ty, size)
        })
    }

    pub(super) fn simplify_query(&mut self, query: Query) -> Option<Value> {
        let size = match query {
            Query::GroupSize(axis) => self.function().kernel.as_ref()?.group_size?[axis as usize],
            Query::WaveSize => self.function().kernel.as_ref()?.wave_size?,
            _ => return None,
        };
        Some(self.constant(Type::I32, size.into()))
    }
}
