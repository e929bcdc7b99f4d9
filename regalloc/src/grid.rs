//! Which register is taken at which position, as a bit matrix.

use wavesmith_isa::{Class, Reg};

const BITS: u32 = u64::BITS;

/// Some of 64 adjacent positions in one register.
#[derive(Clone, Copy, Debug)]
struct Piece {
    /// Its place in the matrix, if the group's first register is number 0.
    cell: u32,
    positions: u64,
}

/// The cells that a group covers.
#[derive(Debug, Default)]
pub struct Footprint {
    required: Vec<Piece>,
    preferred: Vec<Piece>,
}

impl Footprint {
    #[inline]
    pub fn clear(&mut self) {
        self.required.clear();
        self.preferred.clear();
    }

    /// Adds a stretch of the group's word number `slot`.
    #[inline]
    pub fn require(&mut self, grid: &Grid, slot: u32, start: u32, end: u32) {
        add_stretch(&mut self.required, grid.row_length, slot, start, end);
    }

    /// Adds a stretch that the group can do without.
    #[inline]
    pub fn prefer(&mut self, grid: &Grid, slot: u32, start: u32, end: u32) {
        add_stretch(&mut self.preferred, grid.row_length, slot, start, end);
    }
}

#[inline]
fn add_stretch(pieces: &mut Vec<Piece>, row_length: u32, slot: u32, mut start: u32, end: u32) {
    while start < end {
        let stop = end.min((start / BITS + 1) * BITS);
        let cell = start / BITS * row_length + slot;
        let positions = u64::MAX >> (BITS - (stop - start)) << (start % BITS);
        match pieces.last_mut() {
            Some(last) if last.cell == cell => last.positions |= positions,
            _ => pieces.push(Piece { cell, positions }),
        }
        start = stop;
    }
}

/// A row has a cell for each register, so a search through the registers reads adjacent memory.
#[derive(Debug, Default)]
pub struct Grid {
    row_length: u32,
    taken: Vec<u64>,
    /// What is taken or preferred.
    wanted: Vec<u64>,
}

impl Grid {
    pub fn reset(&mut self, class: Class, position_count: u32) {
        self.row_length = if class == Class::Sgpr { Reg::VCC.indices().end as u32 } else { Reg::FIRST_VGPR.into() };
        for cells in [&mut self.taken, &mut self.wanted] {
            cells.clear();
            cells.resize(position_count.div_ceil(BITS) as usize * self.row_length as usize, 0);
        }
    }

    #[inline]
    pub fn is_free(&self, footprint: &Footprint, first: u32) -> bool {
        avoids(&self.taken, &footprint.required, first)
    }

    /// The lowest multiple of `step`, up to `last`, where the group fits.
    #[inline]
    pub fn first_free(&self, footprint: &Footprint, last: u32, step: u32) -> Option<u32> {
        search(&self.taken, &footprint.required, last, step, |_| true)
    }

    /// Likewise, but all preferences hold there, both the group's and those of others.
    #[inline]
    pub fn first_unwanted(&self, footprint: &Footprint, last: u32, step: u32) -> Option<u32> {
        search(&self.wanted, &footprint.required, last, step, |first| avoids(&self.taken, &footprint.preferred, first))
    }

    #[inline]
    pub fn take(&mut self, footprint: &Footprint, first: u32) {
        for piece in &footprint.required {
            self.taken[(piece.cell + first) as usize] |= piece.positions;
            self.wanted[(piece.cell + first) as usize] |= piece.positions;
        }
        for piece in &footprint.preferred {
            self.wanted[(piece.cell + first) as usize] |= piece.positions;
        }
    }
}

#[inline]
fn avoids(cells: &[u64], pieces: &[Piece], first: u32) -> bool {
    pieces.iter().all(|piece| cells[(piece.cell + first) as usize] & piece.positions == 0)
}

#[inline]
fn search(cells: &[u64], pieces: &[Piece], last: u32, step: u32, accept: impl Fn(u32) -> bool) -> Option<u32> {
    // The piece that ruled out one register tends to rule out the next, so it is tried first.
    let Some(mut probe) = pieces.first() else { return Some(0) };
    let mut first = 0;
    while first <= last {
        let row = &cells[(probe.cell + first) as usize..=(probe.cell + last) as usize];
        let free = first + row.iter().position(|cell| cell & probe.positions == 0)? as u32;
        first = (free + step - 1) & !(step - 1);
        if first == free {
            match pieces.iter().find(|piece| cells[(piece.cell + first) as usize] & piece.positions != 0) {
                Some(blocked) => probe = blocked,
                None if accept(first) => return Some(first),
                None => {}
            }
            first += step;
        }
    }
    None
}
