//! One thread, which runs until it must wait for others.

use smallvec::SmallVec;
use wavesmith_isa::ptx::Target;

use super::WARP_SIZE;
use super::form::{Access, Action, Meeting};
use super::lexer::line_number;
use super::memory::{Bank, Memories, window};
use super::program::{Function, Instruction, Program, Slot, Special};
use super::types::StateSpace;
use crate::{Error, Fault, FaultKind, Launch, Noise, Rejection};

/// The most bytes of registers that the emulator holds for a workgroup.
const REGISTER_LIMIT: u32 = u32::MAX;
const CALL_DEPTH_LIMIT: usize = 1024;

/// What the threads of a launch share.
pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub launch: &'a Launch,
    pub memories: Memories,
    pub noise: Noise,
    pub group: [u32; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Unstarted,
    Ready,
    Waiting(Meeting),
    Exited,
}

/// A call in progress.
#[derive(Clone, Copy)]
struct Frame<'a> {
    function: &'a Function,
    /// The place of the instruction after the one that is running.
    next: usize,
    first_slot: usize,
    first_variable: usize,
}

pub struct Thread<'a> {
    /// Its number in the workgroup.
    number: u32,
    pub status: Status,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    slots: Vec<u64>,
    local: Bank,
    steps: u64,
}

/// Checks that there is room for one call of a function.
pub fn check_frame(function: &Function, launch: &Launch) -> Result<(), Rejection> {
    Rejection::within("private memory", variable_bytes(function), Target::MAX_LOCAL_BYTES)?;
    Rejection::within("registers", register_bytes(function.slots.len(), launch), REGISTER_LIMIT).map(drop)
}

fn variable_bytes(function: &Function) -> u64 {
    function.variables.iter().map(|&(size, _)| u64::from(size)).sum()
}

fn register_bytes(slots: usize, launch: &Launch) -> u64 {
    (slots * size_of::<u64>()) as u64 * launch.group_size()
}

impl<'a> Thread<'a> {
    pub fn new(number: u32, program: &'a Program) -> Self {
        Self {
            number,
            status: Status::Unstarted,
            frame: Frame { function: &program.functions[0], next: 0, first_slot: 0, first_variable: 0 },
            callers: Vec::new(),
            slots: Vec::new(),
            local: Bank::new(StateSpace::Local),
            steps: 0,
        }
    }

    pub fn resume(&mut self, machine: &mut Machine<'a>) -> Result<(), Error> {
        if self.status == Status::Unstarted {
            self.callers.clear();
            self.slots.clear();
            self.local.truncate(0);
            self.steps = 0;
            self.enter(&machine.program.functions[0], machine);
        }
        self.status = self.run(machine).map_err(|kind| self.fault(kind, machine))?;
        Ok(())
    }

    /// The instruction that it last started.
    pub fn instruction(&self) -> &'a Instruction {
        &self.frame.function.instructions[self.frame.next - 1]
    }

    /// An operand of that instruction.
    pub fn source(&self, index: usize) -> u64 {
        self.get(self.instruction().sources[index])
    }

    /// Ends the wait, with results for the instruction.
    pub fn release(&mut self, results: &[u64]) {
        self.instruction().results.iter().zip(results).for_each(|(&slot, &value)| self.set(slot, value));
        self.status = Status::Ready;
    }

    #[cold]
    pub fn fault(&self, kind: FaultKind, machine: &Machine) -> Error {
        let (text, at) = (machine.program.text, self.instruction().at);
        let words: Vec<_> = text[at..].split([';', '\n']).take(1).flat_map(str::split_whitespace).take(16).collect();
        let (item, line) = (machine.launch.local_id(self.number), line_number(text, at));
        let place = format!("work-item {item:?} at line {line} of the PTX: {}", words.join(" "));
        Fault { kind, group: machine.group, place, pos: None }.into()
    }

    #[inline]
    fn get(&self, slot: u32) -> u64 {
        self.slots[self.frame.first_slot + slot as usize]
    }

    #[inline]
    fn set(&mut self, slot: u32, value: u64) {
        self.slots[self.frame.first_slot + slot as usize] = value & self.frame.function.masks[slot as usize];
    }

    fn run(&mut self, machine: &mut Machine<'a>) -> Result<Status, FaultKind> {
        let (forms, limit) = (&machine.program.forms[..], machine.launch.step_limit);
        loop {
            let instruction = &self.frame.function.instructions[self.frame.next];
            self.frame.next += 1;
            self.steps += 1;
            if self.steps > limit {
                return Err(FaultKind::StepLimit(limit));
            }
            if self.get(instruction.guard) == u64::from(instruction.skip_on) {
                continue;
            }
            match &forms[instruction.form as usize].action {
                Action::Compute(function, stride) => {
                    let [a, b, c, d, _] = instruction.sources;
                    let mut bits = function([self.get(a), self.get(b), self.get(c), self.get(d)]);
                    for &slot in &instruction.results {
                        self.set(slot, bits as u64);
                        bits >>= stride;
                    }
                }
                action @ (Action::Load(access) | Action::Store(access) | Action::Atomic(access, _)) => {
                    self.access(instruction, action, access, &mut machine.memories)?;
                    if access.is_polling || machine.launch.interleave {
                        return Ok(Status::Ready);
                    }
                }
                Action::Nothing => {}
                &Action::Meet(meeting) => return Ok(Status::Waiting(meeting)),
                Action::Branch => self.frame.next = instruction.detail as usize,
                Action::BranchIndexed => {
                    let target = self.frame.function.tables[instruction.detail as usize].get(self.source(0) as usize);
                    let beyond = || FaultKind::Undefined("a branch's index is beyond its targets".to_owned());
                    self.frame.next = *target.ok_or_else(beyond)? as usize;
                }
                Action::Call => self.call(machine)?,
                Action::Return if let Some(caller) = self.callers.pop() => self.return_to(caller),
                Action::Return | Action::Exit => return Ok(Status::Exited),
                Action::Trap => return Err(FaultKind::Trap),
            }
        }
    }

    #[inline]
    fn access(
        &mut self,
        instruction: &Instruction,
        action: &Action,
        access: &Access,
        memories: &mut Memories,
    ) -> Result<(), FaultKind> {
        let [base, operands @ ..] = instruction.sources;
        let address = self.get(base).wrapping_add(instruction.detail) & self.frame.function.masks[base as usize];
        let mut values = operands.map(|slot| self.get(slot));
        let Access { space, element, count, purpose, .. } = *access;
        let bytes = memories.access(&mut self.local, (space, address), count * element.bytes(), purpose)?;
        for (index, bytes) in bytes.chunks_exact_mut(element.bytes() as usize).enumerate() {
            let old = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let new = match action {
                Action::Store(_) => values[index],
                Action::Atomic(_, update) => {
                    let is_global = space != StateSpace::Shared && window(address) == StateSpace::Global;
                    update([old, values[0], values[1]], is_global)
                }
                _ => old,
            };
            bytes.iter_mut().zip(new.to_le_bytes()).for_each(|(place, byte)| *place = byte);
            values[index] = element.number(old) as u64;
        }
        instruction.results.iter().zip(values).for_each(|(&slot, value)| self.set(slot, value));
        Ok(())
    }

    fn call(&mut self, machine: &mut Machine<'a>) -> Result<(), FaultKind> {
        let (caller, number) = (self.frame, self.instruction().detail as usize);
        let call = &caller.function.calls[number];
        let callee = &machine.program.functions[call.callee];
        if self.callers.len() == CALL_DEPTH_LIMIT
            || self.local.size() as u64 + variable_bytes(callee) > Target::MAX_LOCAL_BYTES.into()
            || register_bytes(self.slots.len() + callee.slots.len(), machine.launch) > REGISTER_LIMIT.into()
        {
            return Err(FaultKind::StackOverflow);
        }
        self.callers.push(caller);
        self.enter(callee, machine);
        for (parameter, argument) in (self.frame.first_variable + call.results.len()..).zip(&call.arguments) {
            self.local.copy(caller.first_variable + argument, parameter);
        }
        Ok(())
    }

    fn return_to(&mut self, caller: Frame<'a>) {
        let callee = std::mem::replace(&mut self.frame, caller);
        let call = &caller.function.calls[self.instruction().detail as usize];
        for (result, variable) in (callee.first_variable..).zip(&call.results) {
            self.local.copy(result, caller.first_variable + variable);
        }
        self.slots.truncate(callee.first_slot);
        self.local.truncate(callee.first_variable);
    }

    fn enter(&mut self, function: &'a Function, machine: &mut Machine) {
        self.frame = Frame { function, next: 0, first_slot: self.slots.len(), first_variable: self.local.count() };
        let addresses: SmallVec<[u64; 8]> =
            function.variables.iter().map(|&(size, align)| self.local.add(size, align)).collect();
        self.local.forget(self.frame.first_variable, &mut machine.noise);
        let initial = |slot: &Slot| match *slot {
            Slot::Register => machine.noise.word(),
            Slot::Constant(bits) => bits,
            Slot::Variable(number, offset) => addresses[number as usize].wrapping_add(offset),
            Slot::Special(special) => special_value(special, self.number, machine).into(),
        };
        self.slots.extend(function.slots.iter().map(initial).zip(&function.masks).map(|(bits, mask)| bits & mask));
    }
}

fn special_value(special: Special, thread: u32, machine: &Machine) -> u32 {
    let lane = thread % WARP_SIZE as u32;
    match special {
        Special::ThreadId(axis) => machine.launch.local_id(thread)[axis],
        Special::GroupId(axis) => machine.group[axis],
        Special::LaneId => lane,
        Special::WarpId => thread / WARP_SIZE as u32,
        Special::LaneMask(chosen) => {
            let parts = [(1 << lane) - 1, 1 << lane, !1 << lane];
            parts.into_iter().zip(chosen).filter(|&(_, is_chosen)| is_chosen).map(|(part, _)| part).sum()
        }
    }
}
