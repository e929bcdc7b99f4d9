//! Data-parallel primitives: the first source comes from another lane.

use wavesmith_isa::{Dpp, Dpp8};

use crate::amd::lane::Lanes;

const ROW: usize = 16;

pub struct Routing {
    /// `None` reads zero.
    sources: Lanes<Option<u8>>,
    pub enabled: u64,
}

impl Routing {
    pub fn new(dpp: Dpp, exec: u64) -> Self {
        let mut enabled = exec;
        let sources = std::array::from_fn(|lane| {
            let source =
                source_lane(dpp.control.into(), lane).filter(|source| dpp.fetch_inactive || exec >> source & 1 != 0);
            let selected = dpp.row_mask >> (lane / ROW) & dpp.bank_mask >> (lane % ROW / 4) & 1 != 0;
            if !selected || (source.is_none() && !dpp.bound_control) {
                enabled &= !(1 << lane);
            }
            source.map(|source| source as u8)
        });
        Self { sources, enabled }
    }

    pub fn of_eights(dpp: Dpp8, exec: u64) -> Self {
        let source = |lane: usize| (lane & !7) as u8 | (dpp.selects() >> (lane % 8 * 3) & 7) as u8;
        let is_read = |source: &u8| dpp.fetch_inactive || exec >> source & 1 != 0;
        Self { sources: std::array::from_fn(|lane| Some(source(lane)).filter(is_read)), enabled: exec }
    }

    pub fn apply(&self, words: &Lanes<u32>) -> Lanes<u32> {
        self.sources.map(|source| source.map_or(0, |source| words[usize::from(source)]))
    }
}

fn source_lane(control: usize, lane: usize) -> Option<usize> {
    let (row, column, count) = (lane - lane % ROW, lane % ROW, control % ROW);
    match control {
        0..=0xff => Some(lane & !3 | control >> (lane % 4 * 2) & 3),
        0x101..=0x10f => (column + count < ROW).then_some(lane + count),
        0x111..=0x11f => (column >= count).then(|| lane - count),
        0x121..=0x12f => Some(row + (column + ROW - count) % ROW),
        0x130 => (lane < 63).then_some(lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => Some(row + count),
        0x160..=0x16f => Some(lane ^ count),
        _ => None,
    }
}
