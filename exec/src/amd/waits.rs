//! Which loads a wave has not yet waited for.
//!
//! An access takes effect at once. Its results stay marked until an `s_waitcnt` proves that they have arrived.

use std::ops::Range;

use wavesmith_isa::{Format, Opcode, Props, Reg, Target, Waitcnt};

use super::clock::{Clock, LDS_LATENCY, SCALAR_LATENCY, VECTOR_LATENCY};
use super::code::Decoded;
use super::wave::{SOURCE_NUMBERS, register_name};
use crate::FaultKind;

/// No counter leaves more accesses than this outstanding.
const HISTORY: usize = 64;

/// Accesses that complete by the same rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// In order, under `vmcnt`.
    Vector,
    /// In order, under `lgkmcnt`.
    Lds,
    /// In any order, under `lgkmcnt`.
    Scalar,
    /// In any order, under both counters.
    Flat,
}

impl Queue {
    pub fn of(opcode: Opcode) -> Option<Self> {
        match opcode.info().format {
            Format::Smem => Some(Self::Scalar),
            Format::Ds => Some(Self::Lds),
            Format::Flat => Some(Self::Flat),
            // An invalidation is left uncounted, which can only make a wait prove less.
            Format::Global | Format::Mubuf => {
                opcode.info().has(Props::LOAD | Props::STORE | Props::ATOMIC).then_some(Self::Vector)
            }
            _ => None,
        }
    }

    const fn latency(self) -> u64 {
        match self {
            Self::Vector | Self::Flat => VECTOR_LATENCY,
            Self::Lds => LDS_LATENCY,
            Self::Scalar => SCALAR_LATENCY,
        }
    }
}

pub struct Waits {
    /// Accesses of each queue are numbered from 1.
    issued: [u64; 4],
    completed: [u64; 4],
    /// How many flat accesses came before the last wait for zero, on each of the two counters.
    flat_drained: [u64; 2],
    /// When each recent access will complete.
    arrivals: [[u64; HISTORY]; 4],
    /// For each register, the last load into it: its number times four, plus its queue.
    loads: [u64; SOURCE_NUMBERS],
    /// The addresses that outstanding scalar loads read.
    scalar_ranges: Vec<Range<u64>>,
}

impl Default for Waits {
    fn default() -> Self {
        Self {
            issued: [0; 4],
            completed: [0; 4],
            flat_drained: [0; 2],
            arrivals: [[0; HISTORY]; 4],
            loads: [0; SOURCE_NUMBERS],
            scalar_ranges: Vec::new(),
        }
    }
}

impl Waits {
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.issued == self.completed
    }

    /// The queue of the load that a register still awaits.
    #[inline]
    fn awaited(&self, register: usize) -> Option<usize> {
        let (number, queue) = (self.loads[register] / 4, self.loads[register] as usize % 4);
        (number > self.completed[queue]).then_some(queue)
    }

    #[inline]
    pub fn check(&self, decoded: &Decoded) -> Result<(), FaultKind> {
        if self.is_idle() {
            return Ok(());
        }
        if let Some(register) = numbers(&decoded.reads).find(|&register| self.awaited(register).is_some()) {
            return Err(FaultKind::ReadBeforeWait { register: register_name(register) });
        }
        // A load lands after the earlier ones of a queue that keeps its order.
        let behind = decoded.queue.filter(|queue| matches!(queue, Queue::Vector | Queue::Lds)).map(|it| it as usize);
        let races = |&register: &usize| self.awaited(register).is_some_and(|queue| Some(queue) != behind);
        match numbers(&decoded.writes).find(races) {
            Some(register) => Err(FaultKind::WriteBeforeWait { register: register_name(register) }),
            None => Ok(()),
        }
    }

    #[inline]
    pub fn issue(&mut self, queue: Queue, results: &[Reg], now: u64) {
        self.issued[queue as usize] += 1;
        let number = self.issued[queue as usize];
        self.arrivals[queue as usize][number as usize % HISTORY] = now + queue.latency();
        for register in numbers(results) {
            self.loads[register] = number * 4 + queue as u64;
        }
    }

    pub fn wait(&mut self, immediate: i32, target: &Target, clock: &mut Clock) {
        let (counts, none) = (Waitcnt::unpack(immediate, target), Waitcnt::none(target));
        let [vector, lds, scalar, flat] = self.issued;
        if counts.vm < none.vm {
            self.complete(Queue::Vector, vector.saturating_sub(counts.vm.into()), clock);
        }
        if counts.lgkm < none.lgkm {
            self.complete(Queue::Lds, lds.saturating_sub(counts.lgkm.into()), clock);
        }
        if counts.vm == 0 {
            self.flat_drained[0] = flat;
        }
        if counts.lgkm == 0 {
            self.flat_drained[1] = flat;
            self.complete(Queue::Scalar, scalar, clock);
            self.scalar_ranges.clear();
        }
        self.complete(Queue::Flat, self.flat_drained[0].min(self.flat_drained[1]), clock);
    }

    fn complete(&mut self, queue: Queue, number: u64, clock: &mut Clock) {
        if number > self.completed[queue as usize] {
            self.completed[queue as usize] = number;
            clock.stall_until(self.arrivals[queue as usize][number as usize % HISTORY]);
        }
    }

    pub fn add_scalar_range(&mut self, range: Range<u64>) {
        // The counter can't hold more, so the hardware has waited for some of them.
        if self.scalar_ranges.len() == HISTORY {
            self.scalar_ranges.remove(0);
        }
        self.scalar_ranges.push(range);
    }

    #[inline]
    pub fn check_store(&self, address: u64, size: u32) -> Result<(), FaultKind> {
        let end = address.saturating_add(size.into());
        match self.scalar_ranges.iter().any(|range| range.start < end && address < range.end) {
            true => Err(FaultKind::StoreOverScalarLoad { address }),
            false => Ok(()),
        }
    }
}

/// The source numbers in some registers.
#[inline]
pub fn numbers(registers: &[Reg]) -> impl Iterator<Item = usize> {
    registers.iter().flat_map(|register| register.indices())
}
