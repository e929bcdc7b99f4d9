//! A wave's control flow: blocks, calls and barriers.

mod instruction;

use std::collections::BTreeMap;

use smallvec::SmallVec;
use wavesmith_ir::{Block, Edge, FuncId, Function, Inst, Op, Pos, Terminator, Value};

use super::cell::{Cell, Marks};
use super::plan::Plan;
use super::{MAX_WAVE_SIZE, State};
use crate::group::Pause;
use crate::{Error, Fault, FaultKind};

/// A set of a wave's work-items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Lanes(u64);

impl Lanes {
    fn first(self) -> usize {
        self.0.trailing_zeros() as usize
    }
}

impl Iterator for Lanes {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let first = self.first();
        self.0 &= self.0.wrapping_sub(1);
        (first < MAX_WAVE_SIZE).then_some(first)
    }
}

/// A call in progress.
#[derive(Clone, Copy)]
struct Frame<'a> {
    id: FuncId,
    function: &'a Function,
    block: Block,
    /// The place in the block of the next instruction.
    next: usize,
    active: Lanes,
}

/// The values of one function, for each lane. With no recursion, a wave needs one such table for each function.
#[derive(Clone, Default)]
struct Values {
    cells: Vec<Cell>,
    lane_count: usize,
}

impl Values {
    #[inline]
    fn of(&self, value: Value) -> &[Cell] {
        &self.cells[value.index() * self.lane_count..][..self.lane_count]
    }

    #[inline]
    fn get(&self, value: Value, lane: usize) -> Cell {
        self.cells[value.index() * self.lane_count + lane]
    }

    #[inline]
    fn set(&mut self, value: Value, lane: usize, cell: Cell) {
        self.cells[value.index() * self.lane_count + lane] = cell;
    }
}

pub struct Wave<'a> {
    plan: &'a Plan<'a>,
    group: [u32; 3],
    /// The number of the first work-item in its workgroup.
    first_item: usize,
    lane_count: usize,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    /// For each function: the lanes that wait at a block, by their turn.
    waiting: Vec<BTreeMap<u32, (Block, Lanes)>>,
    values: Vec<Values>,
    steps: [u64; MAX_WAVE_SIZE],
    /// Of what is being run.
    pos: Pos,
}

impl<'a> Wave<'a> {
    pub fn new(plan: &'a Plan<'a>, first_item: u32) -> Self {
        let (id, function_count) = (plan.kernel, plan.module.functions.len());
        let function = &plan.module.functions[id];
        Self {
            plan,
            group: [0; 3],
            first_item: first_item as usize,
            lane_count: (plan.launch.group_size() as usize - first_item as usize).min(plan.wave_size),
            frame: Frame { id, function, block: Block::ENTRY, next: 0, active: Lanes(0) },
            callers: Vec::new(),
            waiting: vec![BTreeMap::new(); function_count],
            values: vec![Values::default(); function_count],
            steps: [0; MAX_WAVE_SIZE],
            pos: function.pos,
        }
    }

    pub fn start(&mut self, group: [u32; 3], state: &mut State) {
        (self.group, self.steps) = (group, [0; MAX_WAVE_SIZE]);
        self.enter(self.plan.kernel, self.all_lanes(), state);
        for (&param, &bits) in self.frame.function.params().iter().zip(&self.plan.argument_values) {
            self.all_lanes().for_each(|lane| self.set(param, lane, Cell::exact(bits)));
        }
    }

    pub fn resume(&mut self, state: &mut State) -> Result<Pause<(FuncId, Value)>, Error> {
        loop {
            let Frame { id, function, block, next, active } = self.frame;
            let Some(&value) = function.blocks[block].insts.get(next) else {
                self.end_block(state)?;
                if self.choose_next_block() {
                    continue;
                }
                return Ok(Pause::Finished);
            };
            self.frame.next += 1;
            self.pos = function.positions[value];
            let inst = &function.insts[value];
            match inst.op {
                Op::Call(callee) => self.call(value, callee, state),
                Op::Barrier if active == self.all_lanes() => return Ok(Pause::Barrier((id, value))),
                Op::Barrier => return Err(self.fault(active.first(), FaultKind::BarrierNeverMet)),
                _ => self.execute(value, inst, state)?,
            }
            if instruction::can_see_other_waves(inst) {
                return Ok(Pause::Ready);
            }
        }
    }

    #[cold]
    pub fn fault(&self, lane: usize, kind: FaultKind) -> Error {
        let item = self.plan.launch.local_id((self.first_item + lane) as u32);
        let place = format!("work-item {item:?} in @{}", self.frame.function.name);
        Fault { kind, group: self.group, place, pos: Some(self.pos) }.into()
    }

    fn all_lanes(&self) -> Lanes {
        Lanes(u64::MAX >> (MAX_WAVE_SIZE - self.lane_count))
    }

    #[inline]
    fn get(&self, value: Value, lane: usize) -> Cell {
        self.values[self.frame.id].get(value, lane)
    }

    #[inline]
    fn set(&mut self, value: Value, lane: usize, cell: Cell) {
        self.values[self.frame.id].set(value, lane, cell);
    }

    /// The bits of a value that chooses a branch or an address.
    #[inline]
    fn steer(&self, value: Value, lane: usize, what: &str, state: &mut State) -> Result<u64, Error> {
        let cell = self.get(value, lane);
        if cell.open != 0 {
            return Err(self.fault(lane, FaultKind::Undefined(format!("{what} depends on an open value"))));
        }
        state.steered |= cell.marks.contains(Marks::APPROXIMATE);
        Ok(cell.bits)
    }

    fn enter(&mut self, id: FuncId, active: Lanes, state: &mut State) {
        let (plan, lane_count) = (self.plan, self.lane_count);
        let (function, slots) = (&plan.module.functions[id], &plan.functions[id].slots);
        self.frame = Frame { id, function, block: Block::ENTRY, next: 0, active };
        active.for_each(|lane| state.memories.forget_private(self.first_item + lane, slots.clone()));
        let initial = |inst: &Inst| match inst.op {
            Op::Const(bits) => Cell::exact(bits),
            Op::Global(global) => Cell::exact(plan.global_addresses.get(global.index()).copied().unwrap_or_default()),
            Op::Slot(slot) if slot.index() < slots.len() => {
                Cell::exact(state.memories.private_address(slots.start + slot.index()))
            }
            _ => Cell::open(inst.ty),
        };
        if self.values[id].cells.is_empty() {
            let mut cells = Vec::with_capacity(function.insts.len() * lane_count);
            function.insts.iter().for_each(|inst| cells.extend(std::iter::repeat_n(initial(inst), lane_count)));
            self.values[id] = Values { cells, lane_count };
        }
    }

    fn call(&mut self, call: Value, callee: FuncId, state: &mut State) {
        let caller = self.frame;
        self.callers.push(caller);
        self.enter(callee, caller.active, state);
        for (&param, &arg) in self.frame.function.params().iter().zip(caller.function.args(call)) {
            caller.active.for_each(|lane| self.set(param, lane, self.values[caller.id].get(arg, lane)));
        }
    }

    fn end_block(&mut self, state: &mut State) -> Result<(), Error> {
        let Frame { function, block, active, .. } = self.frame;
        let (block, limit) = (&function.blocks[block], self.plan.launch.step_limit);
        self.pos = block.end_pos;
        for lane in active {
            self.steps[lane] += block.insts.len() as u64 + 1;
            if self.steps[lane] > limit {
                return Err(self.fault(lane, FaultKind::StepLimit(limit)));
            }
        }
        match block.terminator {
            Terminator::Jump(edge) => self.take_edge(edge, active),
            Terminator::Branch(condition, [first, second]) => {
                let mut taken = 0;
                for lane in active {
                    taken |= self.steer(condition, lane, "a branch", state)? << lane;
                }
                self.take_edge(first, Lanes(taken));
                self.take_edge(second, Lanes(active.0 & !taken));
            }
            Terminator::Return(results) => self.give_results(function.list(results)),
            Terminator::Trap => return Err(self.fault(active.first(), FaultKind::Trap)),
            Terminator::Unreachable => {
                return Err(self.fault(active.first(), FaultKind::Undefined("`unreachable` is reached".to_owned())));
            }
        }
        Ok(())
    }

    fn take_edge(&mut self, edge: Edge, lanes: Lanes) {
        let Frame { id, function, block, .. } = self.frame;
        let (params, args) = (&function.blocks[edge.target].params, function.list(edge.args));
        let mut cells = SmallVec::<[Cell; 16]>::new();
        for lane in lanes {
            // All are read before any is written, since a parameter may be another's argument.
            cells.clear();
            cells.extend(args.iter().map(|&arg| self.get(arg, lane)));
            params.iter().zip(&cells).for_each(|(&param, &cell)| self.set(param, lane, cell));
        }
        if lanes != Lanes(0) {
            let turn = self.plan.functions[id].order.turn(block, edge.target);
            self.waiting[id].entry(turn).or_insert((edge.target, Lanes(0))).1.0 |= lanes.0;
        }
    }

    fn give_results(&mut self, results: &[Value]) {
        let Some(&caller) = self.callers.last() else { return };
        let call = caller.function.blocks[caller.block].insts[caller.next - 1];
        for (n, &result) in results.iter().enumerate() {
            for lane in self.frame.active {
                let cell = self.get(result, lane);
                self.values[caller.id].set(call.result(n), lane, cell);
            }
        }
    }

    /// Moves to the lanes whose turn it is, or back to the caller if all have returned. Gives whether any are left.
    fn choose_next_block(&mut self) -> bool {
        let next = match self.waiting[self.frame.id].pop_first() {
            Some((_, (block, active))) => Some(Frame { block, next: 0, active, ..self.frame }),
            None => self.callers.pop(),
        };
        self.frame = next.unwrap_or(self.frame);
        next.is_some()
    }
}
