//! Numbers of live registers.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use wavesmith_isa::{Class, Inst, Opcode, Operand, Temps};

/// A number of registers of each class, or a change in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub vgprs: i32,
    pub sgprs: i32,
}

impl Pressure {
    pub const ZERO: Self = Self { vgprs: 0, sgprs: 0 };

    #[inline]
    pub fn of(class: Class, count: i32) -> Self {
        if class == Class::Vgpr { Self { vgprs: count, sgprs: 0 } } else { Self { vgprs: 0, sgprs: count } }
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self { vgprs: self.vgprs.max(other.vgprs), sgprs: self.sgprs.max(other.sgprs) }
    }

    /// Whether adding `change` takes a class over its limit, or further over it.
    #[inline]
    pub fn overflows(self, change: Self, limit: Self) -> bool {
        let room = limit - self;
        (change.vgprs > room.vgprs.max(0)) | (change.sgprs > room.sgprs.max(0))
    }
}

impl Add for Pressure {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { vgprs: self.vgprs + other.vgprs, sgprs: self.sgprs + other.sgprs }
    }
}

impl Sub for Pressure {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { vgprs: self.vgprs - other.vgprs, sgprs: self.sgprs - other.sgprs }
    }
}

impl AddAssign for Pressure {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// Measures the pressure in a block, from its end backward.
#[derive(Debug, Default)]
pub struct Meter {
    /// For each word: `round` if it is live.
    marks: Vec<u32>,
    round: u32,
}

impl Meter {
    pub fn reset(&mut self, temps: &Temps) {
        self.marks.clear();
        self.marks.resize(temps.word_count(), 0);
        self.round = 0;
    }

    /// Appends the words that take a register each at the end of a block. The copies there often give one value to
    /// several successors, and allocation lets those words share a register.
    pub fn distinct_words(&mut self, insts: &[Inst], live_out: &[u32], distinct: &mut Vec<u32>) {
        let closing = insts
            .iter()
            .rev()
            .take_while(|inst| inst.opcode == Opcode::COPY || !matches!(inst.defs[0], Operand::Temp(_)));
        let mut copies = closing
            .filter_map(|inst| match (inst.opcode, inst.defs[0], inst.srcs[0]) {
                (Opcode::COPY, Operand::Temp(to), Operand::Temp(from)) if to.class == from.class => Some((to, from)),
                _ => None,
            })
            .peekable();
        if copies.peek().is_none() {
            return distinct.extend_from_slice(live_out);
        }
        self.round += 2;
        let (live, duplicate) = (self.round - 1, self.round);
        live_out.iter().for_each(|&word| self.marks[word as usize] = live);
        for (to, from) in copies.flat_map(|(to, from)| to.words().zip(from.words())) {
            if self.marks[to] == live {
                self.marks[to] = if std::mem::replace(&mut self.marks[from], live) == live { duplicate } else { 0 };
            }
        }
        distinct.extend(live_out.iter().filter(|&&word| self.marks[word as usize] != duplicate));
    }

    /// Calls `note` with the pressure at the end, and then with that before each instruction, the last first.
    #[inline]
    pub fn measure<'a>(
        &mut self,
        insts: impl DoubleEndedIterator<Item = &'a Inst>,
        live_out: &[u32],
        temps: &Temps,
        mut note: impl FnMut(Pressure),
    ) {
        self.round += 1;
        let mut pressure = Pressure::ZERO;
        for &word in live_out {
            self.marks[word as usize] = self.round;
            pressure += Pressure::of(temps.tuple(word as usize).class, 1);
        }
        note(pressure);
        for inst in insts.rev() {
            inst.defs.iter().for_each(|result| self.mark(result, false, &mut pressure));
            inst.srcs.iter().for_each(|source| self.mark(source, true, &mut pressure));
            if inst.reads_result() {
                self.mark(&inst.defs[0], true, &mut pressure);
            }
            note(pressure);
        }
    }

    #[inline(always)]
    fn mark(&mut self, operand: &Operand, is_live: bool, pressure: &mut Pressure) {
        let Operand::Temp(temp) = operand else { return };
        let mut flip = |word: usize| {
            let old = std::mem::replace(&mut self.marks[word], if is_live { self.round } else { 0 });
            i32::from(is_live) - i32::from(old == self.round)
        };
        let change = if temp.size == 1 { flip(temp.word as usize) } else { temp.words().map(flip).sum() };
        *pressure += Pressure::of(temp.class, change);
    }
}
