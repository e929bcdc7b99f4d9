//! Where threads meet: within a warp, and at the barriers of their workgroup.

use super::WARP_SIZE;
use super::form::{Meeting, Reduction};
use super::thread::{Machine, Status, Thread};
use crate::group::{Group, Pause};
use crate::{Error, FaultKind};

const BARRIER_COUNT: u64 = 16;
/// The threads at an `activemask` wait this many turns for the rest, which may be polling for them.
const PATIENCE: u64 = 1 << 12;

/// The threads of a workgroup.
pub struct Block<'a> {
    pub machine: Machine<'a>,
    threads: Vec<Thread<'a>>,
    /// For each warp, the turns since it last had no thread ready.
    busy_turns: Vec<u64>,
}

/// What threads must have in common to meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Appointment {
    meeting: Meeting,
    /// A barrier's number, or a member mask.
    operand: u64,
    /// The instruction's place in the text, where it must be one and the same.
    at: Option<usize>,
}

impl Appointment {
    fn of(thread: &Thread, machine: &Machine) -> Option<Self> {
        let Status::Waiting(meeting) = thread.status else { return None };
        let (operand, is_aligned) = match meeting {
            Meeting::Barrier { is_aligned, .. } => (0, is_aligned),
            Meeting::ActiveMask => (0, true),
            Meeting::WarpBarrier => (0, false),
            Meeting::Vote(_) => (1, false),
            Meeting::Shuffle(_) => (3, false),
        };
        let at = (is_aligned || machine.program.is_lockstep).then(|| thread.instruction().at);
        Some(Self { meeting, operand: thread.source(operand), at })
    }
}

impl<'a> Block<'a> {
    pub fn new(machine: Machine<'a>) -> Self {
        let numbers = 0..machine.launch.group_size() as u32;
        let threads: Vec<_> = numbers.map(|number| Thread::new(number, machine.program)).collect();
        Self { machine, busy_turns: vec![0; threads.len().div_ceil(WARP_SIZE)], threads }
    }

    pub fn start(&mut self, group: [u32; 3]) {
        self.machine.group = group;
        self.machine.memories.shared.forget(0, &mut self.machine.noise);
        self.threads.iter_mut().for_each(|thread| thread.status = Status::Unstarted);
    }

    fn warp(&mut self, number: usize) -> Warp<'a, '_> {
        let threads = self.threads.chunks_mut(WARP_SIZE).nth(number).unwrap_or_default();
        Warp { threads, machine: &mut self.machine }
    }
}

impl Group for Block<'_> {
    type Barrier = Appointment;
    const EXCUSES_FINISHED: bool = true;

    fn wave_count(&self) -> usize {
        self.busy_turns.len()
    }

    fn resume(&mut self, number: usize) -> Result<Pause<Appointment>, Error> {
        let is_impatient = self.busy_turns[number] >= PATIENCE;
        let mut warp = self.warp(number);
        warp.take_turns()?;
        warp.hold_meetings()?;
        let is_busy = !is_impatient && warp.lanes(|thread| thread.status == Status::Ready) != 0;
        if !is_busy {
            warp.give_active_mask();
        }
        let pause = warp.pause();
        self.busy_turns[number] = if is_busy { self.busy_turns[number] + 1 } else { 0 };
        pause
    }

    fn pass_barrier(&mut self) {
        let waiting = || self.threads.iter().filter(|thread| thread.status != Status::Exited);
        let result = match waiting().next().map(|thread| thread.status) {
            Some(Status::Waiting(Meeting::Barrier { reduction: Some(reduction), .. })) => {
                reduction.apply(waiting().map(|thread| (0, thread.source(1) != 0)))
            }
            _ => 0,
        };
        let waiting = self.threads.iter_mut().filter(|thread| thread.status != Status::Exited);
        waiting.for_each(|thread| thread.release(&[result]));
    }

    fn never_met(&mut self, number: usize) -> Error {
        let warp = self.warp(number);
        let lane = warp.lanes(|thread| thread.status != Status::Exited).trailing_zeros();
        warp.threads[lane as usize].fault(FaultKind::BarrierNeverMet, warp.machine)
    }
}

struct Warp<'a, 'b> {
    threads: &'b mut [Thread<'a>],
    machine: &'b mut Machine<'a>,
}

fn each(lanes: u32) -> impl Iterator<Item = usize> {
    (0..WARP_SIZE).filter(move |lane| lanes >> lane & 1 != 0)
}

impl Warp<'_, '_> {
    fn lanes(&self, holds: impl Fn(&Thread) -> bool) -> u32 {
        self.threads.iter().rfold(0, |lanes, thread| lanes << 1 | u32::from(holds(thread)))
    }

    fn appointment(&self, lane: usize) -> Option<Appointment> {
        Appointment::of(&self.threads[lane], self.machine)
    }

    fn lanes_with(&self, appointment: Appointment) -> u32 {
        self.lanes(|thread| Appointment::of(thread, self.machine) == Some(appointment))
    }

    fn take_turns(&mut self) -> Result<(), Error> {
        let mut ready =
            self.threads.iter_mut().filter(|thread| matches!(thread.status, Status::Unstarted | Status::Ready));
        ready.try_for_each(|thread| thread.resume(self.machine))
    }

    /// Completes each `.sync` instruction whose members have all arrived or exited.
    fn hold_meetings(&mut self) -> Result<(), Error> {
        let (living, mut seen) = (self.lanes(|thread| thread.status != Status::Exited), 0);
        for lane in each(living) {
            let Some(appointment) = self.appointment(lane).filter(|_| seen >> lane & 1 == 0) else { continue };
            let (arrived, members) = (self.lanes_with(appointment), appointment.operand as u32);
            seen |= arrived;
            let (lane, kind) = match appointment.meeting {
                Meeting::Barrier { .. } if appointment.operand >= BARRIER_COUNT => {
                    (lane, FaultKind::Undefined(format!("there is no barrier {}", appointment.operand)))
                }
                Meeting::Barrier { .. } | Meeting::ActiveMask => continue,
                _ if arrived & !members != 0 => {
                    ((arrived & !members).trailing_zeros() as usize, FaultKind::NotAMember { mask: members })
                }
                meeting => {
                    if arrived == members & living {
                        self.exchange(meeting, arrived);
                    }
                    continue;
                }
            };
            return Err(self.threads[lane].fault(kind, self.machine));
        }
        Ok(())
    }

    fn exchange(&mut self, meeting: Meeting, members: u32) {
        let mut values = [None; WARP_SIZE];
        each(members).for_each(|lane| values[lane] = Some(self.threads[lane].source(0)));
        let count = |reduction: Reduction| reduction.apply(each(members).map(|lane| (lane, values[lane] != Some(0))));
        let outcome = if let Meeting::Vote(reduction) = meeting { count(reduction) } else { 0 };
        for lane in each(members) {
            let thread = &mut self.threads[lane];
            if let Meeting::Shuffle(shuffle) = meeting {
                let source = shuffle.source(lane, thread.source(1), thread.source(2));
                let value = values[source.unwrap_or(lane)].unwrap_or_else(|| self.machine.noise.word());
                thread.release(&[value, source.is_some().into()]);
            } else {
                thread.release(&[outcome]);
            }
        }
    }

    /// The threads at the first `activemask` in the text go on together. The others wait, as these may join them.
    fn give_active_mask(&mut self) {
        let appointments = (0..self.threads.len()).filter_map(|lane| self.appointment(lane));
        let first = appointments.filter(|it| it.meeting == Meeting::ActiveMask).min_by_key(|it| it.at);
        let lanes = first.map_or(0, |appointment| self.lanes_with(appointment));
        each(lanes).for_each(|lane| self.threads[lane].release(&[lanes.into()]));
    }

    fn pause(&self) -> Result<Pause<Appointment>, Error> {
        if self.lanes(|thread| thread.status == Status::Ready) != 0 {
            return Ok(Pause::Ready);
        }
        let mut waiting = (0..self.threads.len()).filter_map(|lane| Some((lane, self.appointment(lane)?)));
        let is_barrier = |appointment: &Appointment| matches!(appointment.meeting, Meeting::Barrier { .. });
        let (lane, kind) = match (waiting.clone().find(|(_, it)| !is_barrier(it)), waiting.next()) {
            (Some((lane, appointment)), _) => (lane, FaultKind::MembersNeverMeet { mask: appointment.operand as u32 }),
            (None, None) => return Ok(Pause::Finished),
            (None, Some((_, first))) if waiting.all(|(_, other)| other == first) => return Ok(Pause::Barrier(first)),
            (None, Some((lane, _))) => (lane, FaultKind::BarrierNeverMet),
        };
        Err(self.threads[lane].fault(kind, self.machine))
    }
}
