//! Live ranges over the order of the code, and what the instructions would like of the assignment.
//!
//! Instruction number `n` reads at position `2 * n` and writes at `2 * n + 1`.

use smallvec::SmallVec;
use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{
    Class, Features, Format, Inputs, Inst, Opcode, Operand, OperandType, Program, Props, Reg, Target, Temp, Temps,
};

use crate::{REGISTER_NUMBERS, frames};

/// A stretch of positions, `end` excluded, in which a word holds one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub start: u32,
    pub end: u32,
    /// Overlapping segments with equal numbers hold equal bits.
    pub value: u32,
    /// Whether it starts with a write, as opposed to the start of a block.
    pub written: bool,
    /// Whether a copy has given its number to, or taken it from, another segment.
    pub shared: bool,
}

/// Segments in order, without overlaps.
pub type Range = SmallVec<[Segment; 2]>;

/// A stretch in which the program itself uses a physical register.
#[derive(Clone, Copy, Debug)]
pub struct Fixed {
    pub register: u16,
    pub start: u32,
    pub end: u32,
}

/// A copy between temporaries of one class, by their first words.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub to: u32,
    pub from: u32,
    pub loop_depth: u32,
}

/// What would make the code better, for one word.
#[derive(Clone, Copy, Debug)]
pub enum Wish {
    /// It is copied to or from this register.
    Register(u16),
    /// It is copied to or from this word, or adds to it in an instruction that is shorter in place.
    Beside(u32),
    /// It starts a lane mask, and VCC would shorten an instruction.
    Vcc,
    /// A write to its register in this stretch would cost a wait or a no-op.
    Undisturbed { start: u32, end: u32 },
}

/// Adjacent memory instructions of one kind, which the hardware may replay as a whole.
#[derive(Debug, Default)]
struct Run {
    is_scalar: bool,
    length: u32,
    end: u32,
    sources: Vec<(Temp, u32)>,
}

#[derive(Debug, Default)]
pub struct Ranges {
    pub words: Vec<Range>,
    pub fixed: Vec<Fixed>,
    pub links: Vec<Link>,
    pub wishes: Vec<(u32, Wish)>,
    /// The position after each block.
    pub block_ends: Vec<u32>,
    /// Words that are written in lanes that may be off, where no hole in a range is safe. They are live throughout.
    pub exclusive: Vec<u32>,
    /// For each physical register, its entry in `fixed`, if that is in the current block.
    latest_fixed: Vec<u32>,
    block_start: u32,
    value_count: u32,
    run: Run,
    /// The results of this block's wide loads, with the position of the write and of the data's arrival.
    wide_loads: Vec<(Temp, u32, u32)>,
}

impl Ranges {
    pub fn compute(&mut self, program: &Program, liveness: &Liveness, target: &Target) {
        self.reset(program);
        let mut position = 0;
        for (index, block) in program.blocks.iter().enumerate() {
            if !block.insts.is_empty() {
                self.enter_block(liveness, index, position);
                for inst in &block.insts {
                    if inst.opcode == Opcode::COPY {
                        self.add_copy(inst, position, block.loop_depth);
                    } else {
                        if inst.opcode == Opcode::CALL {
                            self.add_clobbers(inst, position, frames::clobbers(program, target));
                        }
                        self.add_inst(inst, position, target);
                    }
                    position += 2;
                }
                self.leave_block(liveness.live_out(index), position);
            }
            self.block_ends.push(position);
        }
        self.exclusive.sort_unstable();
        self.exclusive.dedup();
        for index in 0..self.exclusive.len() {
            let whole = Segment { start: 0, end: position, value: self.new_value(), written: true, shared: false };
            self.words[self.exclusive[index] as usize] = Range::from_elem(whole, 1);
        }
        if program.info.inputs.contains(Inputs::SCRATCH) {
            self.reserve(Inputs::SCRATCH_DESCRIPTOR, position);
        }
        if program.info.is_function {
            frames::RESERVED.into_iter().for_each(|reg| self.reserve(reg, position));
        }
    }

    fn reserve(&mut self, reg: Reg, end: u32) {
        self.fixed.retain(|fixed| !reg.indices().contains(&fixed.register.into()));
        self.fixed.extend(reg.indices().map(|index| Fixed { register: index as u16, start: 0, end }));
    }

    /// The call's own operands have yet to be added, so these stay out of `latest_fixed`.
    fn add_clobbers(&mut self, call: &Inst, position: u32, clobbers: impl Iterator<Item = Reg>) {
        let is_result = |reg: Reg| matches!(call.defs[0], Operand::Reg(results) if results.overlaps(reg));
        let indices = clobbers.filter(|&reg| is_allocatable(reg) && !is_result(reg)).flat_map(Reg::indices);
        self.fixed.extend(indices.map(|index| Fixed {
            register: index as u16,
            start: position + 1,
            end: position + 2,
        }));
    }

    /// The position after the last instruction.
    pub fn end(&self) -> u32 {
        self.block_ends.last().copied().unwrap_or(0)
    }

    /// Sets `changes` to how the number of registers of a class in use differs at each position from the one before.
    pub fn pressure_changes(&self, class: Class, temps: &Temps, changes: &mut Vec<i32>) {
        changes.clear();
        changes.resize(self.end() as usize + 1, 0);
        let mut add = |start: u32, end: u32| {
            changes[start as usize] += 1;
            changes[end as usize] -= 1;
        };
        for (word, range) in self.words.iter().enumerate() {
            if !range.is_empty() && temps.tuple(word).class == class {
                range.iter().for_each(|segment| add(segment.start, segment.end));
            }
        }
        for fixed in &self.fixed {
            let reg = Reg { index: fixed.register, size: 1 };
            if reg.class() == class && !reg.overlaps(Reg::VCC) {
                add(fixed.start, fixed.end);
            }
        }
    }

    fn reset(&mut self, program: &Program) {
        self.words.clear();
        self.words.resize_with(program.temps.word_count(), Range::new);
        self.fixed.clear();
        self.links.clear();
        self.wishes.clear();
        self.block_ends.clear();
        self.exclusive.clear();
        self.latest_fixed.clear();
        self.latest_fixed.resize(REGISTER_NUMBERS, u32::MAX);
        self.value_count = 0;
    }

    #[inline]
    fn new_value(&mut self) -> u32 {
        self.value_count += 1;
        self.value_count
    }

    fn enter_block(&mut self, liveness: &Liveness, block: usize, start: u32) {
        self.block_start = start;
        for &word in liveness.live_in(block) {
            let range = &mut self.words[word as usize];
            let has_one_value = liveness.has_one_value(word as usize);
            let value = match range.last() {
                // A number that no other segment has says nothing, so it can stand for what other ways bring, too.
                Some(last) if last.end == start && (has_one_value || !last.shared) => continue,
                Some(last) if has_one_value => last.value,
                _ => {
                    self.value_count += 1;
                    self.value_count
                }
            };
            range.push(Segment { start, end: start, value, written: false, shared: false });
        }
    }

    fn leave_block(&mut self, live_out: &[u32], end: u32) {
        for &word in live_out {
            if let Some(last) = self.words[word as usize].last_mut() {
                last.end = end;
            }
        }
        self.end_run();
        for (result, start, arrival) in self.wide_loads.drain(..) {
            let is_dead = |&word: &usize| self.words[word].last().is_some_and(|last| last.end == start + 1);
            let wish = Wish::Undisturbed { start, end: arrival.min(end) };
            self.wishes.extend(result.words().filter(is_dead).map(|word| (word as u32, wish)));
        }
    }

    fn add_copy(&mut self, inst: &Inst, position: u32, loop_depth: u32) {
        self.read(&inst.srcs[0], position);
        match (inst.defs[0], inst.srcs[0]) {
            (Operand::Temp(to), Operand::Temp(from)) if to.class == from.class => {
                self.links.push(Link { to: to.word, from: from.word, loop_depth });
                let within_itself = to.word.abs_diff(from.word) < to.size.into();
                for (to, from) in to.words().zip(from.words()) {
                    let source = self.words[from].last_mut().filter(|_| !within_itself).map(|last| {
                        last.shared = true;
                        last.value
                    });
                    let value = source.unwrap_or_else(|| self.new_value());
                    self.words[to].push(Segment {
                        start: position + 1,
                        end: position + 2,
                        value,
                        written: true,
                        shared: true,
                    });
                }
                return;
            }
            (Operand::Temp(temp), Operand::Reg(reg)) | (Operand::Reg(reg), Operand::Temp(temp))
                if temp.class == reg.class() && is_allocatable(reg) =>
            {
                self.wishes.push((temp.word, Wish::Register(reg.index)));
            }
            _ => {}
        }
        self.write(&inst.defs[0], position + 1, position + 2);
    }

    fn add_inst(&mut self, inst: &Inst, position: u32, target: &Target) {
        let info = inst.opcode.info();
        inst.srcs.iter().for_each(|source| self.read(source, position));
        if inst.reads_result() {
            self.read(&inst.defs[0], position);
            if let (Opcode::V_WRITELANE_B32, Operand::Temp(temp)) = (inst.opcode, inst.defs[0]) {
                self.exclusive.push(temp.word);
            }
        }
        if info.has(Props::READS_VCC) {
            self.read_register(target.vcc(), position);
        }
        let start = position + u32::from(!target.clobbers_early(inst.opcode));
        self.write(&inst.defs[0], start, position + 2);
        self.write(&inst.defs[1], position + 1, position + 2);

        if info.format == Format::Smem || info.format.is_vmem() {
            if target.may_replay() {
                self.extend_run(inst, position);
            }
        } else if info.format != Format::Pseudo {
            self.end_run();
        }
        if matches!(info.format, Format::Vop2 | Format::Vopc) {
            self.wish_for_vcc(inst);
        } else if let (Opcode::V_FMA_F32, Operand::Temp(sum), Operand::Temp(addend)) =
            (inst.opcode, inst.defs[0], inst.srcs[2])
            && addend.class == Class::Vgpr
            && target.has(Features::FMAC)
        {
            self.wishes.push((sum.word, Wish::Beside(addend.word)));
        } else if let Operand::Temp(result @ Temp { size: 2.., .. }) = inst.defs[0]
            && info.has(Props::LOAD)
        {
            self.wide_loads.push((result, position + 1, position + 1 + 2 * info.timing.latency()));
        }
    }

    #[inline]
    fn wish_for_vcc(&mut self, inst: &Inst) {
        let info = inst.opcode.info();
        for (kind, operand) in
            [(info.defs[0], inst.defs[0]), (info.defs[1], inst.defs[1]), (info.srcs[2], inst.srcs[2])]
        {
            if let (OperandType::Mask, Operand::Temp(mask)) = (kind, operand) {
                self.wishes.push((mask.word, Wish::Vcc));
            }
        }
    }

    fn extend_run(&mut self, inst: &Inst, position: u32) {
        let is_scalar = inst.opcode.info().format == Format::Smem;
        // A store after a load is always set apart from it.
        if self.run.is_scalar != is_scalar || (self.run.end > 0 && inst.opcode.info().has(Props::STORE)) {
            self.end_run();
        }
        self.run.is_scalar = is_scalar;
        self.run.length += 1;
        let class = if is_scalar { Class::Sgpr } else { Class::Vgpr };
        for source in inst.srcs {
            if let Operand::Temp(temp) = source
                && temp.class == class
            {
                self.run.sources.push((temp, position));
            }
        }
        if inst.defs[0] != Operand::None {
            self.run.end = position + 2;
        }
    }

    #[inline]
    fn end_run(&mut self) {
        if self.run.length > 1 {
            let end = self.run.end;
            for &(temp, start) in self.run.sources.iter().filter(|&&(_, start)| start < end) {
                self.wishes.extend(temp.words().map(|word| (word as u32, Wish::Undisturbed { start, end })));
            }
        }
        self.run.length = 0;
        self.run.end = 0;
        self.run.sources.clear();
    }

    #[inline(always)]
    fn read(&mut self, operand: &Operand, position: u32) {
        match *operand {
            Operand::Temp(temp) => {
                // A word with no segment yet is undefined, and any register will do for it.
                for last in self.words[temp.words()].iter_mut().filter_map(|range| range.last_mut()) {
                    last.end = position + 1;
                }
            }
            Operand::Reg(reg) => self.read_register(reg, position),
            _ => {}
        }
    }

    #[inline(always)]
    fn write(&mut self, operand: &Operand, start: u32, end: u32) {
        match *operand {
            Operand::Temp(temp) => {
                for word in temp.words() {
                    let value = self.new_value();
                    let range = &mut self.words[word];
                    // An early write to a word that the instruction also reads.
                    let start = range.last().map_or(start, |last| last.end.max(start));
                    range.push(Segment { start, end, value, written: true, shared: false });
                }
            }
            Operand::Reg(reg) if is_allocatable(reg) => {
                reg.indices().for_each(|index| self.add_fixed(index, start, end));
            }
            _ => {}
        }
    }

    fn read_register(&mut self, reg: Reg, position: u32) {
        for index in reg.indices().filter(|_| is_allocatable(reg)) {
            match self.fixed.get_mut(self.latest_fixed[index] as usize) {
                Some(fixed) if fixed.end > self.block_start => fixed.end = position + 1,
                _ => self.add_fixed(index, self.block_start, position + 1),
            }
        }
    }

    fn add_fixed(&mut self, index: usize, start: u32, end: u32) {
        self.latest_fixed[index] = self.fixed.len() as u32;
        self.fixed.push(Fixed { register: index as u16, start, end });
    }
}

fn is_allocatable(reg: Reg) -> bool {
    let end = reg.indices().end;
    end <= if reg.class() == Class::Sgpr { Reg::VCC.indices().end } else { REGISTER_NUMBERS }
}
