//! Which registers are known to hold the same bits, so that a move between them can be left out.

use wavesmith_isa::{Block, Class, Operand, OperandType, Reg};

use crate::REGISTER_NUMBERS;

/// Set in the number of a constant, whose bits are the low half.
const CONSTANT: u64 = 1 << 32;

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    /// Equal for equal bits. For a VGPR, that holds in the lanes that are on.
    value: u64,
    time: u32,
}

/// How the current block has used VGPRs and EXEC so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Lanes {
    #[default]
    Unused,
    Used,
    ChangedAfterUse,
}

#[derive(Debug, Default)]
pub struct Contents {
    entries: Vec<Entry>,
    time: u32,
    /// Entries up to this time say nothing.
    forgotten: u32,
    lanes: Lanes,
    /// Whether the current block writes VGPRs under more than one mask.
    has_many_masks: bool,
    /// By block: whether nothing but the block before it leads there, for the wave and for every lane.
    continues: Vec<bool>,
}

impl Contents {
    pub fn reset(&mut self, blocks: &[Block]) {
        self.entries.clear();
        self.entries.resize(REGISTER_NUMBERS, Entry::default());
        (self.time, self.forgotten) = (0, 0);
        self.continues.clear();
        self.continues.push(false);
        // Lanes leave a loop at different times, and SGPRs change meanwhile.
        self.continues.extend((1..).zip(blocks).map(|(next, block)| {
            block.lane_successors.contains(&next) && block.wave_successors.iter().all(|&successor| successor >= next)
        }));
        for (next, block) in (1..).zip(blocks) {
            let successors = block.lane_successors.iter().chain(&block.wave_successors);
            successors.filter(|&&successor| successor != next).for_each(|&far| self.continues[far as usize] = false);
        }
    }

    pub fn enter_block(&mut self, block: usize) {
        if std::mem::take(&mut self.has_many_masks) || !self.continues[block] {
            self.forgotten = self.time;
        }
        self.lanes = Lanes::Unused;
        for special in [Reg::VCC, Reg::M0, Reg::EXEC] {
            self.entries[special.indices()].fill(Entry::default());
        }
    }

    pub fn forget(&mut self) {
        self.forgotten = self.time;
    }

    /// Notes that registers get new bits.
    #[inline]
    pub fn write(&mut self, reg: Reg) {
        if reg.class() == Class::Vgpr {
            self.use_lanes();
        } else if reg.overlaps(Reg::EXEC) && self.lanes == Lanes::Used {
            self.lanes = Lanes::ChangedAfterUse;
        }
        self.entries.get_mut(reg.indices()).into_iter().flatten().for_each(|entry| entry.time = 0);
    }

    /// Notes a move of one word. Returns whether it changes anything.
    pub fn copy(&mut self, to: Reg, from: Operand) -> bool {
        if to.class() == Class::Vgpr {
            self.use_lanes();
        }
        let value = match (from, from.constant_bits(OperandType::I32)) {
            (Operand::Reg(from), _) => self.value(from),
            (_, Some(bits)) => CONSTANT | bits,
            _ => self.tick().into(),
        };
        let changes = self.value(to) != value;
        self.entries[usize::from(to.index)] = Entry { value, time: self.tick() };
        changes
    }

    #[inline]
    fn use_lanes(&mut self) {
        if std::mem::replace(&mut self.lanes, Lanes::Used) == Lanes::ChangedAfterUse {
            self.forgotten = self.time;
            self.has_many_masks = true;
        }
    }

    fn value(&mut self, reg: Reg) -> u64 {
        let index = usize::from(reg.index);
        if self.entries[index].time <= self.forgotten {
            let time = self.tick();
            self.entries[index] = Entry { value: time.into(), time };
        }
        self.entries[index].value
    }

    fn tick(&mut self) -> u32 {
        self.time += 1;
        self.time
    }
}
