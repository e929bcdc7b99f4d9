//! The instructions within a block, for each active lane.

use wavesmith_ir::eval::quiet_bit;
use wavesmith_ir::{Access, AtomicOp, Flags, Inst, IntCond, Op, Query, Space, Type, Value};

use super::Wave;
use crate::interp::cell::{Cell, Doubt, Marks};
use crate::interp::memory::Span;
use crate::interp::{State, pure};
use crate::{Error, FaultKind};

/// Whether the instruction may watch for another wave's store, with no barrier between them.
pub fn can_see_other_waves(inst: &Inst) -> bool {
    matches!(inst.op, Op::Atomic(_)) || inst.flags.contains(Flags::VOLATILE)
}

impl Wave<'_> {
    pub(super) fn execute(&mut self, value: Value, inst: &Inst, state: &mut State) -> Result<(), Error> {
        let mut active = self.frame.active;
        let [first, second, _] = inst.args;
        match inst.op {
            Op::Load(access) => active.try_for_each(|lane| self.load(value, inst, access, lane, state))?,
            Op::Store(access) => active.try_for_each(|lane| self.store(value, access, lane, state))?,
            Op::Atomic(atomic) => active.try_for_each(|lane| self.atomic(value, inst, atomic.op, lane, state))?,
            // Every access is seen at once by all, so there is nothing left to order.
            Op::Fence(..) => {}
            Op::Query(query) => active.for_each(|lane| self.set(value, lane, Cell::exact(self.query(query, lane)))),
            Op::Shuffle => active.for_each(|lane| self.set(value, lane, self.shuffle(inst.ty, first, second, lane))),
            Op::FirstLane => self.set_all(value, self.get(first, active.first())),
            Op::Ballot => self.set_all(value, self.ballot(first)),
            _ => self.compute(value, inst, state),
        }
        Ok(())
    }

    fn set_all(&mut self, value: Value, cell: Cell) {
        self.frame.active.for_each(|lane| self.set(value, lane, cell));
    }

    fn compute(&mut self, value: Value, inst: &Inst, state: &mut State) {
        let operand_ty = self.frame.function.ty(inst.args[0]);
        let values = &mut self.values[self.frame.id];
        // Neighbouring lanes often have the same operands.
        let mut last: Option<([Cell; 3], Cell)> = None;
        for lane in self.frame.active {
            let operand = |arg| if arg == Value::NONE { Cell::exact(0) } else { values.get(arg, lane) };
            let args = [operand(inst.args[0]), operand(inst.args[1]), operand(inst.args[2])];
            let mut result = match &last {
                Some((known, result)) if *known == args => *result,
                _ => last.insert((args, pure::apply(inst, operand_ty, args))).1,
            };
            if let Some(noise) = &mut state.noise {
                result = pure::add_error(inst, result, noise);
            }
            values.set(value, lane, result);
        }
    }

    fn query(&self, query: Query, lane: usize) -> u64 {
        let launch = self.plan.launch;
        match query {
            Query::LocalId(axis) => launch.local_id((self.first_item + lane) as u32)[axis as usize].into(),
            Query::GroupId(axis) => self.group[axis as usize].into(),
            Query::GroupSize(axis) => launch.block[axis as usize].into(),
            Query::GroupCount(axis) => launch.grid[axis as usize].into(),
            Query::LaneId => lane as u64,
            Query::WaveSize => self.plan.wave_size as u64,
            Query::DispatchPacket => self.plan.dispatch_packet,
            Query::HiddenArguments => self.plan.hidden_arguments,
        }
    }

    fn shuffle(&self, ty: Type, shuffled: Value, source: Value, lane: usize) -> Cell {
        let source = self.get(source, lane);
        let source_lane = source.bits as usize % self.plan.wave_size;
        let is_active = source.open == 0 && self.frame.active.0 >> source_lane & 1 != 0;
        if is_active { self.get(shuffled, source_lane) } else { Cell::open(ty) }.marked(source.marks)
    }

    fn ballot(&self, condition: Value) -> Cell {
        let cells = self.values[self.frame.id].of(condition);
        self.frame.active.fold(Cell::exact(0), |all, lane| {
            let Cell { bits, open, marks } = cells[lane];
            Cell { bits: all.bits | bits << lane, open: all.open | open << lane, ..all }.marked(marks)
        })
    }

    /// The bytes of `access.count` values of type `ty`.
    #[inline]
    fn span(&self, pointer: Value, ty: Type, access: Access, lane: usize, state: &mut State) -> Result<Span, Error> {
        let pointer_ty = self.frame.function.ty(pointer);
        let base = self.steer(pointer, lane, "an address", state)?;
        let space = pointer_ty.space().filter(|&space| space != Space::Generic).unwrap_or(Space::of_generic(base));
        let address = base.wrapping_add_signed(access.offset.into()) & Type::Ptr(space).mask();
        if address & (u64::from(access.align) - 1) != 0 {
            return Err(self.fault(lane, FaultKind::Misaligned { space, address, align: access.align.into() }));
        }
        Ok(Span { space, item: self.first_item + lane, address, size: ty.bytes() * u32::from(access.count) })
    }

    fn load(&mut self, value: Value, inst: &Inst, access: Access, lane: usize, state: &mut State) -> Result<(), Error> {
        let span = self.span(inst.args[0], inst.ty, access, lane, state)?;
        let (bytes, doubts) = state.memories.read(span).map_err(|kind| self.fault(lane, kind))?;
        let is_read_only = inst.flags.contains(Flags::READ_ONLY) || span.space == Space::Constant;
        if (is_read_only || inst.flags.contains(Flags::UNWRITTEN)) && doubts.iter().any(|doubt| doubt.is_written()) {
            let broken = "a constant, `unwritten` or `read_only` load reads bytes that the launch has written";
            return Err(self.fault(lane, FaultKind::Undefined(broken.to_owned())));
        }
        if is_read_only {
            doubts.iter_mut().for_each(Doubt::promise_read_only);
        }
        let size = inst.ty.bytes() as usize;
        for n in 0..usize::from(access.count) {
            self.set(value.result(n), lane, Cell::read(&bytes[n * size..][..size], &doubts[n * size..][..size]));
        }
        Ok(())
    }

    fn store(&mut self, value: Value, access: Access, lane: usize, state: &mut State) -> Result<(), Error> {
        let args = self.frame.function.args(value);
        let ty = self.frame.function.ty(args[1]);
        let span = self.span(args[0], ty, access, lane, state)?;
        let (bytes, doubts) = state.memories.write(span).map_err(|kind| self.fault(lane, kind))?;
        let size = ty.bytes() as usize;
        for (n, &stored) in args[1..].iter().enumerate() {
            self.get(stored, lane).write(&mut bytes[n * size..][..size], &mut doubts[n * size..][..size]);
        }
        Ok(())
    }

    fn atomic(&mut self, value: Value, inst: &Inst, op: AtomicOp, lane: usize, state: &mut State) -> Result<(), Error> {
        let [pointer, operands @ ..] = inst.args;
        let ty = if op == AtomicOp::Store { self.frame.function.ty(operands[0]) } else { inst.ty };
        let span = self.span(pointer, ty, Access::single(ty.bytes() as u16), lane, state)?;
        let (bytes, doubts) = state.memories.read(span).map_err(|kind| self.fault(lane, kind))?;
        let old = Cell::read(bytes, doubts);
        self.set(value, lane, old);
        let operands = operands.map(|arg| if arg == Value::NONE { Cell::exact(0) } else { self.get(arg, lane) });
        if let Some(new) = updated(op, ty, old, operands) {
            let is_denormal = |cell: &Cell| (1..2 * quiet_bit(ty)).contains(&(cell.bits & !ty.sign_bit()));
            let may_flush = inst.flags.contains(Flags::APPROX) && [old, operands[0], new].iter().any(is_denormal);
            let new = if may_flush { new.marked(Marks::APPROXIMATE) } else { new };
            let (bytes, doubts) = state.memories.write(span).map_err(|kind| self.fault(lane, kind))?;
            new.write(bytes, doubts);
        }
        Ok(())
    }
}

/// What an atomic operation stores.
fn updated(op: AtomicOp, ty: Type, old: Cell, [operand, replacement]: [Cell; 2]) -> Option<Cell> {
    let (zero, one) = (Cell::exact(0), Cell::exact(1));
    let combine = |op, a, b| pure::apply(&Inst::new(op, ty, &[]), ty, [a, b, zero]);
    let compare = |cond, a, b| pure::apply(&Inst::new(Op::ICmp(cond), Type::I1, &[]), ty.as_int(), [a, b, zero]);
    let select = |condition, a, b| pure::apply(&Inst::new(Op::Select, ty, &[]), Type::I1, [condition, a, b]);
    match op {
        AtomicOp::Load => None,
        AtomicOp::Store | AtomicOp::Swap => Some(operand),
        AtomicOp::CompareSwap => Some(select(compare(IntCond::Eq, old, operand), replacement, old)),
        AtomicOp::Inc => Some(select(compare(IntCond::UGe, old, operand), zero, combine(Op::Add, old, one))),
        // Zero wraps to the largest number, so one comparison covers both ends.
        AtomicOp::Dec => Some(combine(Op::UMin, combine(Op::Sub, old, one), operand)),
        _ => op.arithmetic().map(|op| combine(op, old, operand)),
    }
}
