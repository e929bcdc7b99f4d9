//! Which loads a wave has not yet waited for.
//!
//! An access takes effect at once. Its results stay marked until an `s_waitcnt` proves that they have arrived.

use std::ops::Range;

use wavesmith_isa::{Format, Generation, Inst, Opcode, Operand, Props, Reg, Target, Waitcnt};

use super::clock::{Clock, LDS_LATENCY, SCALAR_LATENCY, VECTOR_LATENCY};
use super::code::Decoded;
use super::wave::{SOURCE_NUMBERS, register_name};
use crate::FaultKind;

/// No counter leaves more accesses than this outstanding.
const HISTORY: usize = 64;

/// Accesses that complete by the same rule. The counters have gfx9's names, and then gfx12's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// In order, under `vmcnt` or `loadcnt`.
    Vector,
    /// In order, under `lgkmcnt` or `dscnt`.
    Lds,
    /// In any order, under `lgkmcnt` or `kmcnt`.
    Scalar,
    /// Before gfx10: in any order, under both counters.
    Flat,
    /// From gfx10: what has no result, under `vscnt` or `storecnt`.
    Store,
}

const QUEUES: usize = 5;

impl Queue {
    /// From gfx10, a flat access takes its place in two queues.
    pub fn of(inst: &Inst, target: &Target) -> &'static [Self] {
        let (info, is_rdna) = (inst.opcode.info(), target.generation.is_rdna());
        let is_store = is_rdna && inst.defs[0] == Operand::None;
        match (info.format, inst.opcode) {
            (Format::Smem, _) | (_, Opcode::S_SENDMSG_RTN_B32 | Opcode::S_SENDMSG_RTN_B64) => &[Self::Scalar],
            (Format::Ds, _) => &[Self::Lds],
            (Format::Flat, _) if is_store => &[Self::Store, Self::Lds],
            (Format::Flat, _) if is_rdna => &[Self::Vector, Self::Lds],
            (Format::Flat, _) => &[Self::Flat],
            (_, Opcode::GLOBAL_INV) => &[Self::Vector],
            // Any other invalidation is left uncounted, which can only make a wait prove less.
            (format, _) if !format.is_vmem() || info.has(Props::SIDE_EFFECT) => &[],
            _ if is_store => &[Self::Store],
            _ => &[Self::Vector],
        }
    }

    const fn latency(self) -> u64 {
        match self {
            Self::Vector | Self::Flat | Self::Store => VECTOR_LATENCY,
            Self::Lds => LDS_LATENCY,
            Self::Scalar => SCALAR_LATENCY,
        }
    }
}

/// How many accesses of each queue an instruction leaves pending, if it is a wait.
#[derive(Clone, Copy, Default)]
pub struct Wait {
    vector: Option<u8>,
    lds: Option<u8>,
    scalar: Option<u8>,
    store: Option<u8>,
}

impl Wait {
    pub fn of(inst: &Inst, target: &Target) -> Option<Self> {
        // The largest count waits for nothing.
        let below = |count: u8, most: u8| (count & most < most).then_some(count & most);
        let [low, high] = [inst.imm, inst.imm >> 8].map(|count| below(count as u8, 63));
        let none = Self::default();
        Some(match inst.opcode {
            Opcode::S_WAITCNT => {
                let (counts, most) = (Waitcnt::unpack(inst.imm, target), Waitcnt::none(target));
                let lds = below(counts.lgkm, most.lgkm);
                Self { vector: below(counts.vm, most.vm), lds, scalar: lds, store: None }
            }
            Opcode::S_WAITCNT_VSCNT | Opcode::S_WAIT_STORECNT => Self { store: low, ..none },
            Opcode::S_WAIT_LOADCNT => Self { vector: low, ..none },
            Opcode::S_WAIT_DSCNT => Self { lds: low, ..none },
            Opcode::S_WAIT_KMCNT => Self { scalar: low, ..none },
            Opcode::S_WAIT_LOADCNT_DSCNT => Self { vector: high, lds: low, ..none },
            Opcode::S_WAIT_STORECNT_DSCNT => Self { store: high, lds: low, ..none },
            Opcode::S_WAIT_EXPCNT | Opcode::S_WAIT_SAMPLECNT | Opcode::S_WAIT_BVHCNT => none,
            _ => return None,
        })
    }
}

pub struct Waits {
    /// Accesses of each queue are numbered from 1.
    issued: [u64; QUEUES],
    completed: [u64; QUEUES],
    /// How many flat accesses came before the last wait for zero, on each of the two counters.
    flat_drained: [u64; 2],
    /// When each recent access will complete.
    arrivals: [[u64; HISTORY]; QUEUES],
    /// For each register, the last load into it, in each of its queues: its number times eight, plus the queue.
    loads: [[u64; 2]; SOURCE_NUMBERS],
    /// The addresses that outstanding scalar loads read.
    scalar_ranges: Vec<Range<u64>>,
}

impl Default for Waits {
    fn default() -> Self {
        Self {
            issued: [0; QUEUES],
            completed: [0; QUEUES],
            flat_drained: [0; 2],
            arrivals: [[0; HISTORY]; QUEUES],
            loads: [[0; 2]; SOURCE_NUMBERS],
            scalar_ranges: Vec::new(),
        }
    }
}

impl Waits {
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.issued == self.completed
    }

    /// Whether a register still awaits a load, of any queue but this one.
    #[inline]
    fn awaits(&self, register: usize, except: Option<usize>) -> bool {
        self.loads[register].iter().any(|&load| {
            let (number, queue) = (load / 8, load as usize % 8);
            // Once its LDS part is done, a flat load keeps its order among the other vector loads.
            let is_vector = queue == Queue::Flat as usize && number <= self.flat_drained[1];
            number > self.completed[queue] && Some(if is_vector { Queue::Vector as usize } else { queue }) != except
        })
    }

    #[inline]
    pub fn check(&self, decoded: &Decoded, queues: &[Queue], target: &Target) -> Result<(), FaultKind> {
        if self.is_idle() {
            return Ok(());
        }
        if let Some(register) = numbers(&decoded.reads).find(|&register| self.awaits(register, None)) {
            return Err(FaultKind::ReadBeforeWait { register: register_name(register, target) });
        }
        // A load lands after the earlier ones of a queue that keeps its order. gfx12 only counts its loads in order.
        let behind = match queues {
            [Queue::Vector] if target.generation == Generation::Gfx12 => None,
            &[queue @ (Queue::Vector | Queue::Lds)] => Some(queue as usize),
            _ => None,
        };
        match numbers(&decoded.writes).find(|&register| self.awaits(register, behind)) {
            Some(register) => Err(FaultKind::WriteBeforeWait { register: register_name(register, target) }),
            None => Ok(()),
        }
    }

    #[inline]
    pub fn issue(&mut self, queues: &[Queue], results: &[Reg], now: u64) {
        for (place, &queue) in queues.iter().enumerate() {
            self.issued[queue as usize] += 1;
            let number = self.issued[queue as usize];
            self.arrivals[queue as usize][number as usize % HISTORY] = now + queue.latency();
            for register in numbers(results) {
                self.loads[register][place] = number * 8 + queue as u64;
            }
        }
    }

    pub fn wait(&mut self, wait: Wait, clock: &mut Clock) {
        for (queue, count) in [(Queue::Vector, wait.vector), (Queue::Lds, wait.lds), (Queue::Store, wait.store)] {
            if let Some(count) = count {
                self.complete(queue, self.issued[queue as usize].saturating_sub(count.into()), clock);
            }
        }
        let flat = self.issued[Queue::Flat as usize];
        if wait.vector == Some(0) {
            self.flat_drained[0] = flat;
        }
        if wait.scalar == Some(0) {
            self.flat_drained[1] = flat;
            self.complete(Queue::Scalar, self.issued[Queue::Scalar as usize], clock);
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
