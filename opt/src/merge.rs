//! Merges the accesses of a block that lie side by side, and drops stores that are overwritten unread.
//!
//! Accesses through one pointer gather in a group until something comes between that may touch the same memory.
//! Loads then move up to the first of their run, and stores down to the last.

use smallvec::SmallVec;
use wavesmith_ir::{Access, Block, Flags, Function, Inst, Op, Space, Type, Value, refill};

use crate::alias::{Aliases, Objects};
use crate::shape::Shape;

/// The most groups that are open at once.
const GROUP_LIMIT: usize = 24;
/// The most accesses in a group, and the most stores that its loads may move past.
const MEMBER_LIMIT: usize = 128;
/// The widest access to memory other than constant. Wider ones would only hold registers for longer.
const VECTOR_BYTES: i32 = 16;

/// Bytes at a pointer.
#[derive(Clone, Copy)]
struct Extent {
    offset: i32,
    size: i32,
}

impl Extent {
    fn end(self) -> i64 {
        i64::from(self.offset) + i64::from(self.size)
    }

    fn overlaps(self, other: Self) -> bool {
        i64::from(self.offset) < other.end() && i64::from(other.offset) < self.end()
    }
}

#[derive(Clone, Copy)]
struct Member {
    extent: Extent,
    align: u16,
    /// Its place in the block.
    place: usize,
}

#[derive(Default)]
struct Group {
    key: Option<(Value, bool)>,
    objects: Objects,
    members: Vec<Member>,
    /// For loads, what is stored through the same pointer after the first, or may yet move down past it.
    stored: Vec<Extent>,
}

#[derive(Default)]
pub struct Merger {
    /// Oldest first.
    open: Vec<Group>,
    spare: Vec<Group>,
    /// The block at hand, with `Value::NONE` where an access has gone.
    insts: Vec<Value>,
    /// New instructions, each with the place that it goes before.
    insertions: Vec<(usize, Value)>,
    replacements: Vec<Value>,
    merged: bool,
}

impl Merger {
    /// Whether anything changed. All accesses but volatile ones must be of single values.
    pub fn run(&mut self, function: &mut Function, shape: &Shape, aliases: &Aliases) -> bool {
        refill(&mut self.replacements, function.insts.len(), Value::NONE);
        self.merged = false;
        for &block in shape.order() {
            self.merge_block(function, aliases, block);
        }
        if self.merged {
            let replace = |value: Value| {
                self.replacements.get(value.index()).copied().filter(|&new| new != Value::NONE).unwrap_or(value)
            };
            for &block in shape.order() {
                for index in 0..function.blocks[block].insts.len() {
                    let value = function.blocks[block].insts[index];
                    function.args_mut(value).iter_mut().for_each(|arg| *arg = replace(*arg));
                }
                function.map_terminator_args(block, replace);
            }
        }
        self.merged
    }

    fn merge_block(&mut self, function: &mut Function, aliases: &Aliases, block: Block) {
        self.insts.clear();
        self.insts.append(&mut function.blocks[block].insts);
        for place in 0..self.insts.len() {
            let inst = &function.insts[self.insts[place]];
            match inst.op {
                Op::Load(access) | Op::Store(access) if !inst.flags.contains(Flags::VOLATILE) => {
                    self.add(function, aliases, place, access)
                }
                op if op.is_pure() => {}
                _ => self.close_where(function, |group| group.objects != Objects::NONE),
            }
        }
        self.close_where(function, |_| true);
        self.insertions.sort_by_key(|&(place, _)| place);
        let mut insertions = self.insertions.drain(..).peekable();
        let insts = &mut function.blocks[block].insts;
        for (place, &value) in self.insts.iter().enumerate() {
            while let Some((_, new)) = insertions.next_if(|&(before, _)| before == place) {
                insts.push(new);
            }
            insts.extend(Some(value).filter(|&value| value != Value::NONE));
        }
    }

    fn add(&mut self, function: &mut Function, aliases: &Aliases, place: usize, access: Access) {
        let args = function.args(self.insts[place]);
        let (pointer, is_store) = (args[0], args.len() > 1);
        let size = function.ty(args.get(1).copied().unwrap_or(self.insts[place])).bytes() as i32;
        let (extent, objects) = (Extent { offset: access.offset, size }, aliases.targets(pointer));
        if is_store {
            self.drop_overwritten(pointer, extent);
        }
        self.close_where(function, |group| match group.key {
            _ if group.members.len() + group.stored.len() >= MEMBER_LIMIT => true,
            Some((base, true)) if base == pointer => group.members.iter().any(|member| member.extent.overlaps(extent)),
            Some((base, false)) if base == pointer => {
                !is_store && group.stored.iter().any(|stored| stored.overlaps(extent))
            }
            Some((_, holds_stores)) => (is_store || holds_stores) && group.objects.overlaps(objects),
            None => true,
        });
        if let Some(loads) = self.open.iter_mut().find(|group| is_store && group.key == Some((pointer, false))) {
            loads.stored.push(extent);
        }
        let key = Some((pointer, is_store));
        let index = self.open.iter().position(|group| group.key == key).unwrap_or_else(|| {
            if self.open.len() == GROUP_LIMIT {
                let oldest = self.open[0].key;
                self.close_where(function, |group| group.key == oldest);
            }
            let mut group = Group { key, objects, ..self.spare.pop().unwrap_or_default() };
            if let Some(stores) = self.open.iter().find(|group| group.key == Some((pointer, true))) {
                group.stored.extend(stores.members.iter().map(|member| member.extent));
            }
            self.open.push(group);
            self.open.len() - 1
        });
        self.open[index].members.push(Member { extent, align: access.align, place });
    }

    fn drop_overwritten(&mut self, pointer: Value, extent: Extent) {
        let Some(stores) = self.open.iter_mut().find(|group| group.key == Some((pointer, true))) else { return };
        let is_covered =
            |member: &mut Member| extent.offset <= member.extent.offset && member.extent.end() <= extent.end();
        for member in stores.members.extract_if(.., is_covered) {
            self.insts[member.place] = Value::NONE;
            self.merged = true;
        }
    }

    fn close_where(&mut self, function: &mut Function, is_closed: impl Fn(&Group) -> bool) {
        let mut index = 0;
        while let Some(group) = self.open.get(index) {
            if is_closed(group) {
                let group = self.open.remove(index);
                self.close(function, group);
            } else {
                index += 1;
            }
        }
    }

    fn close(&mut self, function: &mut Function, mut group: Group) {
        if let Some((pointer, is_store)) = group.key {
            group.members.sort_unstable_by_key(|member| (member.extent.size, member.extent.offset));
            let mut rest = &group.members[..];
            while !rest.is_empty() {
                let run;
                (run, rest) = rest.split_at(run_length(rest, function.ty(pointer), is_store));
                match run {
                    [_] => {}
                    _ if is_store => self.merge_stores(function, pointer, run),
                    _ => self.merge_loads(function, pointer, run),
                }
            }
        }
        group.members.clear();
        group.stored.clear();
        self.spare.push(group);
    }

    fn merge_loads(&mut self, function: &mut Function, pointer: Value, run: &[Member]) {
        let (first, place) = (run[0], run.iter().map(|member| member.place).min().unwrap_or(0));
        let index = |member: &Member| ((member.extent.offset - first.extent.offset) / first.extent.size) as usize;
        let count = 1 + run.last().map_or(0, index);
        let (ty, pos) = (function.ty(self.insts[first.place]), function.positions[self.insts[place]]);
        let flags = run.iter().fold(Flags::UNWRITTEN | Flags::READ_ONLY, |flags, member| {
            flags & function.insts[self.insts[member.place]].flags
        });
        let access = Access { offset: first.extent.offset, align: first.align, count: count as u8 };
        let merged = function.add_value(Inst::new(Op::Load(access), ty, &[pointer]).with_flags(flags), pos);
        function.add_extra_results((1..count).map(|_| ty), pos);
        self.insertions.push((place, merged));
        for member in run {
            let (old, new) = (self.insts[member.place], merged.result(index(member)));
            if function.ty(old) == ty {
                self.replacements[old] = new;
                self.insts[member.place] = Value::NONE;
            } else {
                function.insts[old] = Inst::new(Op::Bitcast, function.ty(old), &[new]);
            }
        }
        self.merged = true;
    }

    fn merge_stores(&mut self, function: &mut Function, pointer: Value, run: &[Member]) {
        let (first, place) = (run[0], run.iter().map(|member| member.place).max().unwrap_or(0));
        let (ty, pos) = (function.ty(function.args(self.insts[first.place])[1]), function.positions[self.insts[place]]);
        let mut args = SmallVec::<[Value; Access::MAX_COUNT + 1]>::from_slice(&[pointer]);
        for member in run {
            let mut value = function.args(std::mem::replace(&mut self.insts[member.place], Value::NONE))[1];
            if function.ty(value) != ty {
                let constant = function.constant(value).map(|bits| Inst::new(Op::Const(bits), ty, &[]));
                value = function.add_value(constant.unwrap_or(Inst::new(Op::Bitcast, ty, &[value])), pos);
                self.insertions.extend(constant.is_none().then_some((place, value)));
            }
            args.push(value);
        }
        let access = Access { offset: first.extent.offset, align: first.align, count: run.len() as u8 };
        let list = function.add_list(&args);
        self.insts[place] = function.add_value(Inst::with_list(Op::Store(access), Type::Void, list), pos);
        self.merged = true;
    }
}

/// How many of the sorted members go into one access. Loads from device memory may skip values in between.
fn run_length(members: &[Member], pointer_ty: Type, is_store: bool) -> usize {
    let Extent { offset: start, size } = members[0].extent;
    let space = pointer_ty.space();
    let most = i64::from(size) * Access::MAX_COUNT as i64;
    let limit = i64::from(start) + if space == Some(Space::Constant) { most } else { most.min(VECTOR_BYTES.into()) };
    let gap = if is_store || matches!(space, Some(Space::Shared | Space::Private)) { 0 } else { 4 };
    let follows = |pair: &[Member]| {
        let (distance, next) = (i64::from(pair[1].extent.offset) - pair[0].extent.end(), pair[1].extent);
        next.size == size && next.end() <= limit && (0..=gap).contains(&distance) && distance % i64::from(size) == 0
    };
    1 + members.windows(2).take_while(|pair| follows(pair)).count()
}
