//! Which register is taken at which position, as a bit matrix.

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
    row: u32,
}

impl Footprint {
    /// Makes the later stretches fit this grid.
    pub fn align_with(&mut self, grid: &Grid) {
        self.row = grid.row;
    }

    #[inline]
    pub fn clear(&mut self) {
        self.required.clear();
        self.preferred.clear();
    }

    /// Adds a stretch of the group's word number `slot`.
    #[inline]
    pub fn require(&mut self, slot: u32, start: u32, end: u32) {
        add_stretch(&mut self.required, self.row, slot, start, end);
    }

    /// Adds a stretch that the group can do without.
    #[inline]
    pub fn prefer(&mut self, slot: u32, start: u32, end: u32) {
        add_stretch(&mut self.preferred, self.row, slot, start, end);
    }
}

#[inline(always)]
fn add_stretch(pieces: &mut Vec<Piece>, row: u32, slot: u32, start: u32, end: u32) {
    if start < end {
        let mut piece = Piece { cell: start / BITS * row + slot, positions: u64::MAX << (start % BITS) };
        for _ in start / BITS..(end - 1) / BITS {
            pieces.push(piece);
            piece = Piece { cell: piece.cell + row, positions: u64::MAX };
        }
        piece.positions &= u64::MAX >> (end.wrapping_neg() % BITS);
        match pieces.last_mut() {
            Some(last) if last.cell == piece.cell => last.positions |= piece.positions,
            _ => pieces.push(piece),
        }
    }
}

/// A row has a cell for each register, so a search through the registers reads adjacent memory.
#[derive(Debug, Default)]
pub struct Grid {
    taken: Vec<u64>,
    /// What is taken or preferred.
    wanted: Vec<u64>,
    /// The number of cells in a row.
    row: u32,
    /// All cells are empty but for this many rows, up to this register.
    used_rows: usize,
    last_used_register: u32,
}

impl Grid {
    pub fn reset(&mut self, position_count: u32, register_count: u32) {
        let rows = position_count.div_ceil(BITS) as usize;
        // An odd number of cache lines, so that a column does not fall into a few sets of the cache.
        let row = register_count.next_multiple_of(8) | 8;
        for cells in [&mut self.taken, &mut self.wanted] {
            for start in (0..self.used_rows).map(|used| used * self.row as usize) {
                cells[start..=start + self.last_used_register as usize].fill(0);
            }
            cells.resize(cells.len().max(rows * row as usize), 0);
        }
        (self.row, self.used_rows, self.last_used_register) = (row, rows, 0);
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

    /// `last` is the group's highest register.
    #[inline(always)]
    pub fn take(&mut self, footprint: &Footprint, first: u32, last: u32) {
        self.last_used_register = self.last_used_register.max(last);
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
