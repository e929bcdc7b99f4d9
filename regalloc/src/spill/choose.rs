//! Which words to spill.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;
use wavesmith_isa::{Class, Opcode, Operand, OperandType, Program};

use super::Analysis;

pub struct Victim {
    pub home: u32,
    /// The one constant that it ever holds, if so.
    pub constant: Option<Operand>,
}

pub struct Choice {
    pub victims: Vec<Victim>,
    /// At each position, how far the pressure stays below the aim if victims hold registers only when accessed.
    pub room: Vec<i32>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Contents {
    #[default]
    Undefined,
    Constant(Operand),
    Varied,
}

#[derive(Clone, Default)]
struct Usage {
    positions: SmallVec<[u32; 4]>,
    /// The greatest loop depths.
    read_depth: u32,
    write_depth: u32,
    contents: Contents,
}

impl Usage {
    fn constant(&self) -> Option<Operand> {
        if let Contents::Constant(constant) = self.contents { Some(constant) } else { None }
    }

    fn cost(&self) -> u32 {
        if self.constant().is_some() { 2 * self.read_depth } else { 2 * self.read_depth.max(self.write_depth) + 1 }
    }
}

/// A stretch in which a word is live but not accessed. The greatest is the best to spill.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Gap {
    cost: Reverse<u32>,
    next_access: u32,
    home: u32,
    start: u32,
    end: u32,
}

/// The gaps of one class.
pub struct Candidates {
    by_home: Vec<Gap>,
    by_start: Vec<Gap>,
    /// By home word.
    constants: Vec<Option<Operand>>,
    pressure_changes: Vec<i32>,
}

impl Candidates {
    /// By class.
    pub fn find(program: &Program, analysis: Analysis) -> [Self; 2] {
        let usages = find_usages(program, analysis);
        [Class::Sgpr, Class::Vgpr].map(|class| {
            let by_home = find_gaps(program, analysis, class, &usages);
            let mut by_start = by_home.clone();
            by_start.sort_unstable_by_key(|gap| gap.start);
            let mut pressure_changes = Vec::new();
            analysis.ranges.pressure_changes(class, &program.temps, &mut pressure_changes);
            Self { by_home, by_start, constants: usages.iter().map(Usage::constant).collect(), pressure_changes }
        })
    }

    /// Goes through the code, and wherever the pressure is above the aim, gives up the best of the gaps there.
    pub fn choose(&self, aim: i32) -> Choice {
        let mut changes = self.pressure_changes.clone();
        let mut upcoming = self.by_start.iter().peekable();
        let mut is_spilled = vec![false; self.constants.len()];
        let (mut victims, mut open, mut pressure) = (Vec::new(), BinaryHeap::new(), 0);
        for position in 0..changes.len() as u32 {
            pressure += changes[position as usize];
            while let Some(gap) = upcoming.next_if(|gap| gap.start <= position) {
                if !is_spilled[gap.home as usize] {
                    open.push(*gap);
                }
            }
            while pressure > aim
                && let Some(Gap { home, end, .. }) = open.pop()
            {
                if end > position && !std::mem::replace(&mut is_spilled[home as usize], true) {
                    victims.push(Victim { home, constant: self.constants[home as usize] });
                    pressure -= 1;
                    self.relieve(home, &mut changes);
                }
            }
        }
        let mut room = aim;
        for change in &mut changes {
            room -= *change;
            *change = room;
        }
        Choice { victims, room: changes }
    }

    fn relieve(&self, home: u32, changes: &mut [i32]) {
        let first = self.by_home.partition_point(|gap| gap.home < home);
        for gap in self.by_home[first..].iter().take_while(|gap| gap.home == home) {
            changes[gap.start as usize] -= 1;
            changes[gap.end as usize] += 1;
        }
    }
}

fn find_usages(program: &Program, analysis: Analysis) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); analysis.homes.len()];
    let insts = program.blocks.iter().flat_map(|block| block.insts.iter().map(|inst| (inst, block.loop_depth)));
    for (position, (inst, depth)) in (0..).step_by(2).zip(insts) {
        if inst.opcode == Opcode::UNDEF || analysis.is_identity(inst) {
            continue;
        }
        for &home in inst.reads().flat_map(|source| analysis.homes_of(source)) {
            let usage = &mut usages[home as usize];
            usage.positions.push(position);
            usage.read_depth = usage.read_depth.max(depth);
        }
        let is_constant = inst.opcode == Opcode::COPY && inst.srcs[0].constant_bits(OperandType::I32).is_some();
        let contents = if is_constant { Contents::Constant(inst.srcs[0]) } else { Contents::Varied };
        for &home in inst.writes().flat_map(|result| analysis.homes_of(result)) {
            let usage = &mut usages[home as usize];
            usage.positions.push(position + 1);
            usage.write_depth = usage.write_depth.max(depth);
            let agrees = usage.contents == Contents::Undefined || usage.contents == contents;
            usage.contents = if agrees { contents } else { Contents::Varied };
        }
    }
    usages
}

/// In the order of their homes.
fn find_gaps(program: &Program, analysis: Analysis, class: Class, usages: &[Usage]) -> Vec<Gap> {
    let mut gaps = Vec::new();
    let mut exclusive: Vec<u32> = analysis.ranges.exclusive.iter().map(|&word| analysis.homes[word as usize]).collect();
    exclusive.sort_unstable();
    for (home, (range, usage)) in (0..).zip(analysis.ranges.words.iter().zip(usages)) {
        if program.temps.tuple(home as usize).class != class || exclusive.binary_search(&home).is_ok() {
            continue;
        }
        let mut accesses = usage.positions.iter().copied().peekable();
        for segment in range {
            let mut start = segment.start;
            while start < segment.end {
                while accesses.next_if(|&access| access < start).is_some() {}
                let next_access = accesses.peek().copied().unwrap_or(u32::MAX);
                let end = next_access.min(segment.end);
                if start < end {
                    gaps.push(Gap { cost: Reverse(usage.cost()), next_access, home, start, end });
                }
                start = end + 1;
            }
        }
    }
    gaps
}
