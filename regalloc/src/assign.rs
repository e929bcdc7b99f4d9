//! Gives each group of coalesced words its registers.

use std::ops::Range;

use wavesmith_isa::{Class, Program, Reg, Target, Temp};

use crate::grid::{Footprint, Grid};
use crate::ranges::{Fixed, Ranges, Wish};
use crate::register_limit;

const UNASSIGNED: u16 = u16::MAX;
/// The SGPRs with VCC. Most kernels need far fewer VGPRs too, and a grid for no more is less than half the size.
const FEW_REGISTERS: u32 = Reg::VCC.indices().end as u32;

/// A tuple that is home to itself and to all that was coalesced with it.
#[derive(Clone, Debug)]
struct Group {
    tuple: Temp,
    alignment: u8,
    start: u32,
    end: u32,
    wishes: Range<u32>,
    /// The first register that would make a copy to or from a physical register vanish.
    given_register: Option<u16>,
    likes_vcc: bool,
    /// The number of attempts in which it went over the budget.
    overflows: u32,
}

#[derive(Clone, Copy, Debug)]
struct Attempt {
    /// Whether groups of equal rank choose from the end of the code to its start.
    backward: bool,
    grants_wishes: bool,
}

const FIRST_ATTEMPT: Attempt = Attempt { backward: false, grants_wishes: true };

/// Each lets the groups that went over the budget in earlier ones choose sooner.
fn attempts() -> impl Iterator<Item = Attempt> {
    (0..4).map(|number| Attempt { backward: number % 2 == 1, grants_wishes: number < 2 })
}

/// What stays the same while one class is assigned.
#[derive(Clone, Copy)]
struct Task<'a> {
    target: &'a Target,
    ranges: &'a Ranges,
    homes: &'a [u32],
    class: Class,
    /// The most registers that cost no wave.
    budget: u32,
    limit: u32,
}

impl Task<'_> {
    /// With the budget of the highest occupancy, up to `waves`, that allows `count` registers.
    fn budgeted(self, waves: u32, count: u32) -> Self {
        let budget = |waves| match self.class {
            Class::Sgpr => self.target.sgpr_budget(waves),
            Class::Vgpr => self.target.vgpr_budget(waves),
        };
        let budget = (1..=waves).rev().map(budget).find(|&budget| budget >= count);
        Self { budget: budget.unwrap_or(self.limit).min(self.limit), ..self }
    }
}

#[derive(Debug, Default)]
pub struct Assigner {
    registers: Vec<u16>,
    /// The registers of the best attempt so far.
    best: Vec<u16>,
    groups: [Vec<Group>; 2],
    /// By home word, in ascending order.
    wishes: Vec<(u32, Wish)>,
    /// Sort keys, each with a group's index in its low half.
    queue: Vec<u64>,
    pressure_changes: Vec<i32>,
    grid: Grid,
    footprint: Footprint,
}

impl Assigner {
    /// The register of each word.
    pub fn registers(&self) -> &[u16] {
        &self.registers
    }

    /// Fails with a class that does not fit.
    pub fn assign(&mut self, program: &Program, target: &Target, ranges: &Ranges, homes: &[u32]) -> Result<(), Class> {
        let classes = [Class::Sgpr, Class::Vgpr];
        let limits = classes.map(|class| register_limit(class, program, target));
        let pressures = classes.map(|class| self.pressure(class, program, ranges));
        if let Some(&class) = classes.iter().find(|&&class| pressures[class as usize] > limits[class as usize]) {
            return Err(class);
        }
        self.find_groups(program, target, ranges, homes);
        let info = &program.info;
        let waves = target.waves_per_simd(pressures[1], pressures[0], info.lds_bytes, info.max_group_size);
        for (class, limit) in classes.into_iter().zip(limits) {
            let task = Task { target, ranges, homes, class, budget: limit, limit }.budgeted(waves, 0);
            let mut groups = std::mem::take(&mut self.groups[class as usize]);
            let is_modest = task.budget <= FEW_REGISTERS / 2 && FEW_REGISTERS < limit;
            let fits = is_modest && self.assign_class(&mut groups, Task { limit: FEW_REGISTERS, ..task })
                || self.assign_class(&mut groups, task);
            self.groups[class as usize] = groups;
            fits.then_some(()).ok_or(class)?;
        }
        for (word, &home) in homes.iter().enumerate() {
            self.registers[word] = self.registers[home as usize];
        }
        Ok(())
    }

    fn pressure(&mut self, class: Class, program: &Program, ranges: &Ranges) -> u32 {
        ranges.pressure_changes(class, &program.temps, &mut self.pressure_changes);
        let step = |(now, peak): (i32, i32), change: &i32| (now + change, peak.max(now + change));
        self.pressure_changes.iter().fold((0, 0), step).1 as u32
    }

    fn find_groups(&mut self, program: &Program, target: &Target, ranges: &Ranges, homes: &[u32]) {
        self.wishes.clear();
        self.wishes.extend(ranges.wishes.iter().map(|&(word, wish)| (homes[word as usize], wish)));
        self.wishes.sort_by_key(|&(home, _)| home);
        self.groups.iter_mut().for_each(Vec::clear);
        self.registers.clear();
        self.registers.resize(homes.len(), UNASSIGNED);
        let (mut word, mut next_wish) = (0, 0);
        while word < homes.len() {
            let tuple = program.temps.tuple(word);
            word = tuple.words().end;
            if homes[tuple.word as usize] == tuple.word {
                let count = self.wishes[next_wish..].iter().take_while(|wish| (wish.0 as usize) < word).count();
                if ranges.words[tuple.words()].iter().all(|range| range.is_empty()) {
                    // It is never written, so any registers will do.
                    set_registers(&mut self.registers, tuple, first_register(tuple.class));
                } else {
                    let group = self.group(tuple, next_wish..next_wish + count, target, ranges);
                    self.groups[tuple.class as usize].push(group);
                }
                next_wish += count;
            }
        }
    }

    #[inline]
    fn group(&self, tuple: Temp, wishes: Range<usize>, target: &Target, ranges: &Ranges) -> Group {
        let (mut start, mut end) = (u32::MAX, 0);
        for range in &ranges.words[tuple.words()] {
            if let (Some(first), Some(last)) = (range.first(), range.last()) {
                (start, end) = (start.min(first.start), end.max(last.end));
            }
        }
        let may_use_vcc = || {
            let block = ranges.block_ends.partition_point(|&block_end| block_end <= start);
            tuple.size == target.mask_size() && ranges.block_ends.get(block).is_some_and(|&block_end| end < block_end)
        };
        let (mut given_register, mut likes_vcc) = (None, false);
        for &(word, wish) in &self.wishes[wishes.clone()] {
            match wish {
                Wish::Register(register) => {
                    let first = register.checked_sub((word - tuple.word) as u16);
                    given_register = given_register.or(first.filter(|&first| first != Reg::VCC.index || may_use_vcc()));
                }
                Wish::Vcc => likes_vcc = true,
                Wish::Beside(_) | Wish::Undisturbed { .. } => {}
            }
        }
        let wishes = wishes.start as u32..wishes.end as u32;
        let alignment = target.alignment(tuple) as u8;
        Group {
            tuple,
            alignment,
            start,
            end,
            wishes,
            given_register,
            likes_vcc: likes_vcc && may_use_vcc(),
            overflows: 0,
        }
    }

    /// Takes the first attempt that costs no wave, or else the one with the fewest registers.
    fn assign_class(&mut self, groups: &mut [Group], task: Task) -> bool {
        let mut fewest = u32::MAX;
        for attempt in attempts() {
            let count = self.attempt(groups, task, attempt);
            if count <= task.budget {
                return true;
            } else if count < fewest {
                fewest = count;
                self.best.clone_from(&self.registers);
            }
            groups.iter().for_each(|group| self.registers[group.tuple.words()].fill(UNASSIGNED));
        }
        if fewest > task.limit {
            return false;
        }
        // A wave is lost, which leaves registers to spare for wishes.
        let task = task.budgeted(task.target.max_waves(), fewest);
        if self.attempt(groups, task, FIRST_ATTEMPT) > task.budget {
            std::mem::swap(&mut self.registers, &mut self.best);
        }
        true
    }

    /// Returns the number of registers in use, or `u32::MAX` if the limit is passed.
    fn attempt(&mut self, groups: &mut [Group], task: Task, Attempt { backward, grants_wishes }: Attempt) -> u32 {
        self.reset_grid(task);
        let mut count = 0;
        for group in &*groups {
            if let Some(register) = group.given_register {
                count = count.max(self.try_register(group, task, register));
            }
        }
        // Taking the masks that end first fits the most of them.
        self.enqueue(groups, |group| group.likes_vcc.then_some(group.end));
        for index in 0..self.queue.len() {
            self.try_register(&groups[self.queue[index] as u32 as usize], task, Reg::VCC.index);
        }

        self.enqueue(groups, |group| Some(priority(group, backward)));
        for index in 0..self.queue.len() {
            let group = &mut groups[self.queue[index] as u32 as usize];
            self.trace(group, task, grants_wishes);
            let end = self.choose(group, task, grants_wishes).map_or(u32::MAX, |first| {
                self.place(group, task, first);
                first + u32::from(group.tuple.size)
            });
            group.overflows += u32::from(end > task.budget);
            count = count.max(end);
        }
        count
    }

    /// Leaves only the registers taken that the program names itself.
    fn reset_grid(&mut self, task: Task) {
        let is_of_class = |fixed: &&Fixed| Reg { index: fixed.register, size: 1 }.class() == task.class;
        let fixed = task.ranges.fixed.iter().filter(is_of_class);
        let number = |fixed: &Fixed| u32::from(fixed.register - first_register(task.class));
        let count = fixed.clone().fold(task.limit.max(FEW_REGISTERS), |count, fixed| count.max(number(fixed) + 1));
        self.grid.reset(task.ranges.end(), count);
        self.footprint.align_with(&self.grid);
        for fixed in fixed {
            self.footprint.clear();
            self.footprint.require(0, fixed.start, fixed.end);
            self.grid.take(&self.footprint, number(fixed), number(fixed));
        }
    }

    #[inline]
    fn enqueue(&mut self, groups: &[Group], key: impl Fn(&Group) -> Option<u32>) {
        self.queue.clear();
        for (index, group) in (0..).zip(groups) {
            if self.registers[group.tuple.word as usize] == UNASSIGNED
                && let Some(key) = key(group)
            {
                self.queue.push(u64::from(key) << 32 | index);
            }
        }
        self.queue.sort_unstable();
    }

    /// Places a group at a register if it fits there. Returns the number of registers that this calls for.
    fn try_register(&mut self, group: &Group, task: Task, register: u16) -> u32 {
        let Some(first) = register.checked_sub(first_register(task.class)).map(u32::from) else { return 0 };
        let is_vcc = register == Reg::VCC.index;
        self.trace(group, task, true);
        if !((is_vcc || is_within(group, first, task.budget)) && self.grid.is_free(&self.footprint, first)) {
            return 0;
        }
        self.place(group, task, first);
        if is_vcc { 0 } else { first + u32::from(group.tuple.size) }
    }

    #[inline(always)]
    fn trace(&mut self, group: &Group, task: Task, grants_wishes: bool) {
        self.footprint.clear();
        for (slot, range) in (0..).zip(&task.ranges.words[group.tuple.words()]) {
            range.iter().for_each(|segment| self.footprint.require(slot, segment.start, segment.end));
        }
        if grants_wishes {
            for &(word, wish) in &self.wishes[group.wishes.start as usize..group.wishes.end as usize] {
                if let Wish::Undisturbed { start, end } = wish {
                    self.footprint.prefer(word - group.tuple.word, start, end);
                }
            }
        }
    }

    #[inline]
    fn choose(&self, group: &Group, task: Task, grants_wishes: bool) -> Option<u32> {
        let (size, step) = (u32::from(group.tuple.size), u32::from(group.alignment));
        if grants_wishes {
            for &(word, wish) in &self.wishes[group.wishes.start as usize..group.wishes.end as usize] {
                if let Wish::Beside(other) = wish {
                    let register = self.registers[task.homes[other as usize] as usize];
                    let first = u32::from(register - first_register(task.class)).wrapping_sub(word - group.tuple.word);
                    if is_within(group, first, task.budget) && self.grid.is_free(&self.footprint, first) {
                        return Some(first);
                    }
                }
            }
            let last = task.budget.checked_sub(size);
            if let Some(first) = last.and_then(|last| self.grid.first_unwanted(&self.footprint, last, step)) {
                return Some(first);
            }
        }
        self.grid.first_free(&self.footprint, task.limit.checked_sub(size)?, step)
    }

    #[inline(always)]
    fn place(&mut self, group: &Group, task: Task, first: u32) {
        self.grid.take(&self.footprint, first, first + u32::from(group.tuple.size) - 1);
        set_registers(&mut self.registers, group.tuple, first_register(task.class) + first as u16);
    }
}

fn first_register(class: Class) -> u16 {
    if class == Class::Sgpr { 0 } else { Reg::FIRST_VGPR }
}

#[inline]
fn set_registers(registers: &mut [u16], tuple: Temp, first: u16) {
    (first..).zip(tuple.words()).for_each(|(register, word)| registers[word] = register);
}

fn is_within(group: &Group, first: u32, count: u32) -> bool {
    first.saturating_add(group.tuple.size.into()) <= count && first.is_multiple_of(group.alignment.into())
}

/// The lowest goes first: by overflows, then by width, then by place in the code.
#[inline]
fn priority(group: &Group, backward: bool) -> u32 {
    const LAST_POSITION: u32 = (1 << 24) - 1;
    let narrowness = 16 - u32::from(group.tuple.size.clamp(1, 16));
    let place = if backward { LAST_POSITION.saturating_sub(group.end) } else { group.start.min(LAST_POSITION) };
    (15 - group.overflows.min(15)) << 28 | narrowness << 24 | place
}
