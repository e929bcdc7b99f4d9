//! The accesses that one hardware counter stands for.

use smallvec::SmallVec;
use wavesmith_isa::Reg;

use crate::REGISTER_COUNT;

/// The count of a wait that asks for nothing.
pub const NO_WAIT: u8 = u8::MAX;

/// A wait takes in a further load that is due this soon after the one before, ...
const MERGE_GAP: u32 = 8;
/// ... until it has grown by this much. Each load taken in may save a wait of its own.
const MERGE_LIMIT: u32 = 16;

/// What may hold of the accesses since the counter was last zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    pub any: bool,
    /// One may complete out of turn, so only a count of zero proves anything.
    pub unordered: bool,
    /// One is a scalar load that a store could overtake.
    pub exposed_to_stores: bool,
}

impl Facts {
    fn include(&mut self, other: Self) {
        self.any |= other.any;
        self.unordered |= other.unordered;
        self.exposed_to_stores |= other.exposed_to_stores;
    }
}

#[derive(Clone, Copy, Debug)]
struct Load {
    result: Reg,
    /// Its place among all accesses, from 1.
    serial: u32,
    /// An estimate of when it completes.
    due: u32,
}

/// A load that may be pending where a block starts.
#[derive(Clone, Copy, Debug)]
struct Inherited {
    result: Reg,
    /// The fewest accesses after it, on any path.
    count: u8,
    time_left: u8,
}

/// A counter's state where a block starts, over all paths.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    facts: Facts,
    /// The oldest first.
    loads: SmallVec<[Inherited; 4]>,
}

#[derive(Debug, Default)]
pub struct Counter {
    pub facts: Facts,
    /// The largest count that waits for anything.
    largest: u32,
    issued: u32,
    completed: u32,
    /// For each register, the serial of the last load into it.
    serials: Vec<u32>,
    /// The oldest first.
    pending: std::collections::VecDeque<Load>,
}

impl Counter {
    /// `idle` is the count that waits for nothing.
    pub fn reset(&mut self, idle: u8) {
        (self.largest, self.issued) = (u32::from(idle) - 1, 0);
        self.pending.clear();
        self.serials.clear();
        self.serials.resize(REGISTER_COUNT, 0);
    }

    /// Starts a block, at time zero.
    pub fn enter(&mut self, summary: &Summary) {
        self.wait(0);
        self.facts = summary.facts;
        self.issued += self.largest + 1;
        for load in &summary.loads {
            self.note_load(load.result, self.issued - u32::from(load.count), u32::from(load.time_left));
        }
    }

    /// Adds the present state to a successor's, and tells whether that may now need other waits.
    pub fn leave(&self, summary: &mut Summary, now: u32) -> bool {
        let before = summary.facts;
        summary.facts.include(self.facts);
        let mut changed = summary.facts != before;
        for load in &self.pending {
            let count = (self.issued - load.serial).min(self.largest) as u8;
            let time_left = u8::try_from(load.due.saturating_sub(now)).unwrap_or(u8::MAX);
            if let Some(known) = summary.loads.iter_mut().find(|known| known.result == load.result) {
                changed |= count < known.count;
                (known.count, known.time_left) = (known.count.min(count), known.time_left.max(time_left));
            } else {
                summary.loads.push(Inherited { result: load.result, count, time_left });
                changed = true;
            }
        }
        if changed {
            summary.loads.sort_by_key(|load| std::cmp::Reverse(load.count));
        }
        changed
    }

    #[inline]
    pub fn has_loads(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn issue(&mut self, result: Option<Reg>, facts: Facts, due: u32) {
        self.issued += 1;
        self.facts.include(facts);
        if let Some(result) = result {
            self.note_load(result, self.issued, due);
        }
    }

    fn note_load(&mut self, result: Reg, serial: u32, due: u32) {
        self.serials.iter_mut().skip(result.index.into()).take(result.size.into()).for_each(|last| *last = serial);
        self.pending.push_back(Load { result, serial, due });
    }

    /// The count at which a register is settled.
    #[inline(always)]
    pub fn count_for(&self, reg: Reg) -> u8 {
        let serial = match reg.size {
            1 => self.serials.get(usize::from(reg.index)).copied().unwrap_or(0),
            _ => self.latest_of(reg),
        };
        if serial <= self.completed { NO_WAIT } else { self.count_after(serial) }
    }

    #[inline(never)]
    fn latest_of(&self, tuple: Reg) -> u32 {
        self.serials.get(tuple.indices()).and_then(|serials| serials.iter().copied().max()).unwrap_or(0)
    }

    fn count_after(&self, serial: u32) -> u8 {
        if self.facts.unordered { 0 } else { (self.issued - serial).min(self.largest) as u8 }
    }

    /// When a wait for `count` is likely to end.
    pub fn due(&self, count: u8) -> u32 {
        let covered = self.pending.iter().take_while(|load| self.count_after(load.serial) >= count);
        covered.map(|load| load.due).max().unwrap_or(0)
    }

    /// Lowers a count to take in the loads that cost next to nothing more, given a wait that ends at `end`.
    pub fn widen(&self, mut count: u8, end: u32) -> u8 {
        if self.facts.unordered {
            return if self.pending.back().is_some_and(|load| load.due <= end + MERGE_GAP) { 0 } else { count };
        }
        let mut reached = end;
        for load in &self.pending {
            if load.due > (reached + MERGE_GAP).min(end + MERGE_LIMIT) {
                break;
            }
            reached = reached.max(load.due);
            count = count.min(self.count_after(load.serial));
        }
        count
    }

    pub fn wait(&mut self, count: u8) {
        if count == 0 {
            self.facts = Facts::default();
        } else if count == NO_WAIT || self.facts.unordered {
            return;
        }
        self.completed = if count == 0 { self.issued } else { self.completed.max(self.issued - u32::from(count)) };
        while self.pending.pop_front_if(|load| load.serial <= self.completed).is_some() {}
    }
}
