//! Counted waits for memory accesses.
//!
//! Each block is walked from the accesses that may be pending at its start, and walked again whenever those grow.
//! A wait is as late and as loose as it can be, but for two things: once there is one, it also covers the loads that
//! should be done by then, and a wait that only a loop's first iteration needs goes before the loop.

mod counter;
mod family;

use std::ops::Range;

use wavesmith_isa::{Block, Format, Inst, Memory, Opcode, Operand, Program, Props, Reg, Target, Waitcnt, edit};

use crate::{issue_time, may_reach_any_space, register, writes_memory};
use counter::{Counter, Facts, NO_WAIT, Summary};
use family::{Counts, Family, KM, LGKM, NOTHING, VM};

/// How many of a loop's instructions are searched for uses of earlier loads.
const LOOP_WINDOW: usize = 128;

#[inline(always)]
fn stricter(left: Counts, right: Counts) -> Counts {
    if left == NOTHING { right } else { std::array::from_fn(|which| left[which].min(right[which])) }
}

#[derive(Clone, Debug, Default)]
struct BlockState {
    is_current: bool,
    /// Its part of `Waits::found`.
    waits: Range<usize>,
    has_old_waits: bool,
}

#[derive(Debug, Default)]
pub struct Waits {
    family: Family,
    counters: [Counter; 4],
    /// For each block, the state of each of the family's counters at its start.
    entries: Vec<Summary>,
    /// The estimated time since the block began.
    now: u32,
    blocks: Vec<BlockState>,
    /// Each wait, with the position of the instruction that it goes before.
    found: Vec<(usize, Counts)>,
    /// Those of one block, as instructions.
    additions: Vec<(usize, Inst)>,
}

impl Waits {
    pub fn run(&mut self, program: &mut Program, target: &Target) {
        self.family = Family::of(target);
        let idle = Waitcnt::none(target);
        for (counter, idle) in
            self.counters.iter_mut().zip([idle.vm, idle.lgkm, idle.vm, idle.lgkm]).take(self.family.count)
        {
            counter.reset(idle);
        }
        self.entries.clear();
        self.entries.resize(program.blocks.len() * self.family.count, Summary::default());
        self.found.clear();
        self.blocks.clear();
        self.blocks.resize(program.blocks.len(), BlockState::default());
        while let Some(first) = self.blocks.iter().position(|state| !state.is_current) {
            for index in first..program.blocks.len() {
                if !self.blocks[index].is_current {
                    self.visit(&program.blocks, index, target);
                }
            }
        }
        for (block, state) in program.blocks.iter_mut().zip(&self.blocks) {
            self.additions.clear();
            for &(position, counts) in &self.found[state.waits.clone()] {
                family::spell(counts, target, |wait| self.additions.push((position, wait)));
            }
            if state.has_old_waits {
                remove_waits(&mut block.insts, &mut self.additions);
            }
            edit::insert_all(&mut block.insts, &self.additions);
        }
        // A caller may leave any access pending.
        if let Some(entry) = program.blocks.first_mut().filter(|_| program.info.is_function) {
            let all = std::array::from_fn(|which| if which < self.family.count { 0 } else { NO_WAIT });
            family::spell(all, target, |wait| entry.insts.insert(0, wait));
        }
    }

    fn visit(&mut self, blocks: &[Block], index: usize, target: &Target) {
        let block = &blocks[index];
        let count = self.family.count;
        for (counter, summary) in self.counters.iter_mut().zip(&self.entries[index * count..][..count]) {
            counter.enter(summary);
        }
        self.now = 0;
        let first = self.found.len();
        let closing = block.insts.iter().rev().take_while(|inst| inst.opcode.info().has(Props::BRANCH)).count();
        let (body, branches) = block.insts.split_at(block.insts.len() - closing);
        // What the waits since the last other instruction ask for.
        let mut asked = NOTHING;
        for (position, inst) in body.iter().enumerate() {
            if inst.opcode == Opcode::S_WAITCNT {
                asked = stricter(asked, self.still_needed(inst, target));
                self.blocks[index].has_old_waits = true;
            } else {
                self.wait(position, stricter(std::mem::replace(&mut asked, NOTHING), self.needs(inst)));
                self.issue(inst);
            }
        }
        let asked = branches.iter().fold(asked, |asked, branch| stricter(asked, self.needs(branch)));
        self.wait(body.len(), stricter(asked, self.needs_of_loop(blocks, block)));

        self.blocks[index].waits = first..self.found.len();
        self.blocks[index].is_current = true;
        for &successor in &block.wave_successors {
            let Some(state) = self.blocks.get_mut(successor as usize) else { continue };
            for (counter, summary) in self.counters.iter().zip(&mut self.entries[successor as usize * count..][..count])
            {
                state.is_current &= !counter.leave(summary, self.now);
            }
        }
    }

    /// The counts of an `s_waitcnt` that have anything to wait for. Its `vmcnt` stands for loads and stores.
    fn still_needed(&self, inst: &Inst, target: &Target) -> Counts {
        let (wait, idle) = (Waitcnt::unpack(inst.imm, target), Waitcnt::none(target));
        let [vm, lgkm] = [(wait.vm, idle.vm), (wait.lgkm, idle.lgkm)]
            .map(|(count, idle)| if count < idle { count } else { NO_WAIT });
        let km = if self.counters[KM].facts.exposed_to_stores { lgkm } else { NO_WAIT };
        self.among_busy([vm, lgkm, vm, km])
    }

    fn among_busy(&self, counts: Counts) -> Counts {
        std::array::from_fn(|which| {
            if which < self.family.count && self.counters[which].facts.any { counts[which] } else { NO_WAIT }
        })
    }

    #[inline(always)]
    fn needs(&self, inst: &Inst) -> Counts {
        if self.family.drains_before(inst) {
            return self.among_busy([0; _]);
        }
        let (vm, scalar) = (&self.counters[VM], &self.counters[self.family.scalar]);
        let mut counts = NOTHING;
        if vm.has_loads() {
            let follows_in_order = self.family.loads_write_in_order
                && inst.opcode.info().format.is_vmem()
                && !may_reach_any_space(inst)
                && !inst.reads_result()
                && !vm.facts.unordered;
            counts[VM] = count_for_operands(vm, inst, !follows_in_order);
        }
        if self.family.scalar != LGKM && self.counters[LGKM].has_loads() {
            counts[LGKM] = count_for_operands(&self.counters[LGKM], inst, true);
        }
        if scalar.has_loads() {
            let may_overtake = scalar.facts.exposed_to_stores
                && matches!(inst.opcode.info().format, Format::Global | Format::Flat)
                && writes_memory(inst);
            let implied = || inst.implied_reads().chain(inst.implied_writes()).map(|reg| scalar.count_for(reg));
            let mut count = if may_overtake { 0 } else { count_for_operands(scalar, inst, true) };
            // Only a scalar load can write the registers that an opcode implies.
            if scalar.facts.unordered && scalar.count_for(SPECIAL_REGISTERS) != NO_WAIT {
                count = implied().fold(count, u8::min);
            }
            counts[self.family.scalar] = count;
        }
        counts
    }

    /// What the start of a loop that follows `block` needs of the loads that are pending now.
    fn needs_of_loop(&self, blocks: &[Block], block: &Block) -> Counts {
        let &[header] = &block.wave_successors[..] else { return NOTHING };
        if !self.counters[..self.family.count].iter().any(Counter::has_loads) {
            return NOTHING;
        }
        let inside = blocks.iter().skip(header as usize).take(LOOP_WINDOW);
        let insts = inside.take_while(|inner| inner.loop_depth > block.loop_depth).flat_map(|inner| &inner.insts);
        let uses = insts.take(LOOP_WINDOW).filter(|inst| !self.family.drains_before(inst));
        uses.fold(NOTHING, |counts, inst| stricter(counts, self.needs(inst)))
    }

    #[inline]
    fn wait(&mut self, position: usize, mut counts: Counts) {
        if counts == NOTHING {
            return;
        }
        let counters = &mut self.counters[..self.family.count];
        let end = counters.iter().zip(counts).fold(self.now, |end, (counter, count)| end.max(counter.due(count)));
        for (counter, count) in counters.iter_mut().zip(&mut counts) {
            *count = counter.widen(*count, end);
            self.now = self.now.max(counter.due(*count));
            counter.wait(*count);
        }
        self.found.push((position, counts));
    }

    #[inline]
    fn issue(&mut self, inst: &Inst) {
        self.now += issue_time(inst);
        let info = inst.opcode.info();
        let (which, is_scalar) = match info.format {
            Format::Smem => (self.family.scalar, true),
            Format::Ds => (LGKM, false),
            format if !format.is_vmem() => return,
            _ if info.has(Props::SIDE_EFFECT) => return self.note_cache_operation(inst.opcode),
            _ if inst.defs[0] == Operand::None => (self.family.stores, false),
            _ => (VM, false),
        };
        let is_generic = may_reach_any_space(inst);
        let facts = Facts {
            any: true,
            unordered: is_scalar || is_generic,
            exposed_to_stores: is_scalar && !inst.memory.contains(Memory::CONSTANT),
        };
        for which in std::iter::once(which).chain(is_generic.then_some(LGKM)) {
            self.counters[which].issue(register(&inst.defs[0]), facts, self.now + info.timing.latency());
        }
    }

    /// A later release waits for these. Leaving them out of the counts only makes other waits stricter.
    fn note_cache_operation(&mut self, opcode: Opcode) {
        match opcode {
            Opcode::BUFFER_WBL2 | Opcode::GLOBAL_WB => self.counters[self.family.stores].facts.any = true,
            Opcode::GLOBAL_INV => self.counters[VM].facts.any = true,
            _ => {}
        }
    }
}

/// VCC, M0, EXEC and what lies between them.
const SPECIAL_REGISTERS: Reg = Reg::sgpr(Reg::VCC.index, (Reg::EXEC.index - Reg::VCC.index) as u8 + Reg::EXEC.size);

#[inline(always)]
fn count_for_operands(counter: &Counter, inst: &Inst, with_results: bool) -> u8 {
    let count = |operand: &Operand| register(operand).map_or(NO_WAIT, |reg| counter.count_for(reg));
    let [first, second, third, fourth] = &inst.srcs;
    let for_sources = count(first).min(count(second)).min(count(third)).min(count(fourth));
    if with_results { for_sources.min(count(&inst.defs[0])).min(count(&inst.defs[1])) } else { for_sources }
}

/// Removes a block's own waits, and keeps the positions of `additions` in step.
fn remove_waits(insts: &mut Vec<Inst>, additions: &mut [(usize, Inst)]) {
    let is_kept = |inst: &Inst| inst.opcode != Opcode::S_WAITCNT;
    let (mut seen, mut kept) = (0, 0);
    for (position, _) in additions {
        kept += insts[seen..*position].iter().filter(|inst| is_kept(inst)).count();
        seen = std::mem::replace(position, kept);
    }
    insts.retain(is_kept);
}
