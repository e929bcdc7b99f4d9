//! Which objects a pointer may point into, and which objects each loop may write.

use std::ops::{BitOr, BitOrAssign};

use wavesmith_ir::analysis::LoopId;
use wavesmith_ir::{ArgumentKind, Flags, Function, Inst, Op, Scope, Space, Type, Value, refill};

use crate::shape::Shape;

/// A set of objects in memory. Where a kernel has many, several share a bit. Constant memory has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Objects(u64);

impl Objects {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    /// Global memory that no `no_alias` argument reaches.
    const COMMON: Self = Self(1);

    /// The first bit of a space, and how many it has.
    const fn bits(space: Space) -> (u32, u32) {
        match space {
            Space::Global => (0, 24),
            Space::Shared => (24, 24),
            Space::Private => (48, 16),
            Space::Constant => (0, 0),
            Space::Generic => (0, 64),
        }
    }

    pub const fn all_in(space: Space) -> Self {
        let (first, count) = Self::bits(space);
        Self((((1_u128 << count) - 1) << first) as u64)
    }

    /// Never `COMMON`.
    const fn numbered(space: Space, number: u32) -> Self {
        let (first, count) = Self::bits(space);
        if count == 0 { Self::NONE } else { Self(2 << (first + number % (count - 1))) }
    }

    #[inline]
    pub const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Objects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Objects {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// After this many rounds, a pointer that is still changing may point anywhere.
const ROUND_LIMIT: u32 = 4;

#[derive(Default)]
pub struct Aliases {
    targets: Vec<Objects>,
    /// What the kernel writes anywhere.
    written: Objects,
    has_atomics: bool,
    /// Older code waits for a flag with these.
    has_volatile_loads: bool,
    loop_writes: Vec<Objects>,
    /// For each block, what may have been written before its end.
    written_by_end: Vec<Objects>,
}

impl Aliases {
    pub fn compute(&mut self, function: &Function, shape: &Shape) {
        self.targets.clear();
        self.targets.extend(function.insts.iter().map(Self::initial_targets));
        let arguments = function.kernel.iter().flat_map(|kernel| &kernel.arguments);
        let pointers =
            function.params().iter().zip(arguments).filter(|&(&param, _)| function.ty(param).space().is_some());
        for (number, (&param, argument)) in (0..).zip(pointers) {
            self.targets[param] = match (argument.kind, function.ty(param)) {
                (ArgumentKind::Buffer { no_alias: false }, Type::Ptr(Space::Global)) => Objects::COMMON,
                // Counted downward, away from the globals' numbers.
                (_, Type::Ptr(space)) => Objects::numbered(space, u32::MAX / 23 * 23 - 1 - number),
                _ => Objects::NONE,
            };
        }
        for &param in function.params().iter().filter(|_| function.kernel.is_none()) {
            self.targets[param] = function.ty(param).space().map_or(Objects::NONE, Objects::all_in);
        }
        self.has_volatile_loads = false;
        let mut round = 0;
        while self.propagate(function, shape, round >= ROUND_LIMIT) {
            round += 1;
        }
        self.summarize_loops(function, shape);
    }

    #[inline]
    fn initial_targets(inst: &Inst) -> Objects {
        match (inst.op, inst.ty) {
            (Op::Param | Op::PtrAdd | Op::Select | Op::Undef, _) => Objects::NONE,
            (Op::Global(_), Type::Ptr(Space::Global)) => Objects::COMMON,
            (Op::Global(id), Type::Ptr(space)) => Objects::numbered(space, id.0),
            (Op::Slot(slot), _) => Objects::numbered(Space::Private, slot.0),
            (_, Type::Ptr(space)) => Objects::all_in(space),
            _ => Objects::NONE,
        }
    }

    /// Whether a loop's parameter changed, which calls for another round.
    fn propagate(&mut self, function: &Function, shape: &Shape, give_up: bool) -> bool {
        let mut changed = false;
        // The caller of a public function may write anything.
        (self.written, self.has_atomics) =
            if function.kernel.is_some() { (Objects::NONE, false) } else { (Objects::ALL, true) };
        for &block in shape.order() {
            let data = &function.blocks[block];
            if give_up && shape.is_header(block) {
                for &param in &data.params {
                    self.targets[param] = function.ty(param).space().map_or(Objects::NONE, Objects::all_in);
                }
            }
            for &value in &data.insts {
                let Inst { op, args, flags, .. } = function.insts[value];
                match op {
                    Op::PtrAdd => self.targets[value] = self.targets[args[0]],
                    Op::Select => self.targets[value] = self.targets[args[1]] | self.targets[args[2]],
                    Op::Load(_) => self.has_volatile_loads |= flags.contains(Flags::VOLATILE),
                    Op::Store(_) => self.written |= self.targets[function.args(value)[0]],
                    Op::Call(_) => self.written |= self.clobbers(function, value),
                    Op::Atomic(_) => (self.written, self.has_atomics) = (self.written | self.targets[args[0]], true),
                    _ => {}
                }
            }
            for edge in data.terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(function.list(edge.args)) {
                    let (old, passed) = (self.targets[param], self.targets[arg]);
                    self.targets[param] = old | passed;
                    changed |= old | passed != old && shape.place(edge.target) <= shape.place(block);
                }
            }
        }
        changed
    }

    fn summarize_loops(&mut self, function: &Function, shape: &Shape) {
        refill(&mut self.loop_writes, shape.loop_ids().len(), Objects::NONE);
        for id in shape.loop_ids() {
            let insts = shape.own_blocks(id).flat_map(|block| &function.blocks[block].insts);
            let writes = insts.fold(self.loop_writes[id], |writes, &value| writes | self.clobbers(function, value));
            self.loop_writes[id] = writes;
            if let Some(parent) = shape.loops.all()[id].parent {
                self.loop_writes[parent] |= writes;
            }
        }
    }

    #[inline]
    pub fn targets(&self, pointer: Value) -> Objects {
        self.targets.get(pointer.index()).copied().unwrap_or(Objects::ALL)
    }

    /// What may hold other bytes after an iteration, as one work-item sees it.
    pub fn loop_clobbers(&self, id: LoopId) -> Objects {
        self.loop_writes[id]
    }

    /// What may hold other bytes after an instruction, as one work-item sees it.
    #[inline]
    pub fn clobbers(&self, function: &Function, value: Value) -> Objects {
        let inst = &function.insts[value];
        match inst.op {
            Op::Store(_) => self.targets(function.args(value)[0]),
            Op::Load(_) if inst.flags.contains(Flags::VOLATILE) => self.targets(inst.args[0]),
            Op::Atomic(atomic) if atomic.ordering.acquires() || atomic.ordering.releases() => {
                self.targets(inst.args[0]) | self.shared_within(atomic.scope)
            }
            Op::Atomic(_) => self.targets(inst.args[0]),
            Op::Fence(_, scope) => self.shared_within(scope),
            // Kernels rely on this where they leave out the fences, as with OpenCL's `barrier(0)`.
            Op::Barrier => self.shared_within(Scope::Workgroup),
            Op::Call(_) => function.args(value).iter().fold(Objects::NONE, |all, &arg| all | self.targets(arg)),
            _ => Objects::NONE,
        }
    }

    /// What others in a scope may write. Beyond the workgroup, they need not be running this kernel.
    fn shared_within(&self, scope: Scope) -> Objects {
        let outside = if scope >= Scope::Device { Objects::all_in(Space::Global) } else { Objects::NONE };
        self.written.without(Objects::all_in(Space::Private)) | outside
    }

    /// Sets `Flags::UNWRITTEN` on the global loads that no write to their objects can precede, and
    /// `Flags::READ_ONLY` on those whose objects nothing writes.
    pub fn mark_unwritten(&mut self, function: &mut Function, shape: &Shape) {
        if function.kernel.is_none() {
            return;
        }
        let has_outside_writers = self.has_atomics
            || function.insts.iter().any(|inst| matches!(inst.op, Op::Fence(_, scope) if scope >= Scope::Device));
        refill(&mut self.written_by_end, function.blocks.len(), Objects::NONE);
        for &block in shape.order() {
            let before = shape.cfg.predecessors(block).iter().map(|&source| self.written_by_end[source]);
            let in_loop = shape.loops.headed_by(block).map(|id| self.loop_writes[id]);
            let mut written = before.chain(in_loop).fold(Objects::NONE, BitOr::bitor);
            for &value in &function.blocks[block].insts {
                written |= self.preceding_writes(function, value);
                let inst = &function.insts[value];
                if matches!(inst.op, Op::Load(_))
                    && function.ty(inst.args[0]) == Type::Ptr(Space::Global)
                    && !written.overlaps(self.targets(inst.args[0]))
                {
                    function.insts[value].flags |= Flags::UNWRITTEN;
                    if !self.written.overlaps(self.targets(function.insts[value].args[0])) && !has_outside_writers {
                        function.insts[value].flags |= Flags::READ_ONLY;
                    }
                }
            }
            self.written_by_end[block] = written;
        }
    }

    /// Where nothing waits for a flag, only barriers order a workgroup. They pass on just the writes before them.
    fn preceding_writes(&self, function: &Function, value: Value) -> Objects {
        match function.op(value) {
            Op::Fence(ordering, _) if !ordering.acquires() => Objects::NONE,
            Op::Fence(_, Scope::Wave | Scope::Workgroup) | Op::Barrier
                if !self.has_atomics && !self.has_volatile_loads =>
            {
                Objects::NONE
            }
            _ => self.clobbers(function, value),
        }
    }
}
