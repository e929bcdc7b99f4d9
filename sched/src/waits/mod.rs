//! Counted waits for memory accesses.
//!
//! Each block is walked from the accesses that may be pending at its start, and walked again whenever those grow.
//! A wait is as late and as loose as it can be, but for two things: once there is one, it also covers the loads that
//! should be done by then, and a wait that only a loop's first iteration needs goes before the loop.

mod counter;

use std::ops::Range;

use wavesmith_isa::{Block, Format, Inst, Memory, Opcode, Operand, Program, Props, Reg, Target, Waitcnt, edit};

use crate::{issue_time, register, writes_memory};
use counter::{Counter, Facts, NO_WAIT, Summary};

/// Indices of the counters: vector memory, and LDS with scalar memory.
const VM: usize = 0;
const LGKM: usize = 1;

/// How many of a loop's instructions are searched for uses of earlier loads.
const LOOP_WINDOW: usize = 128;

type Counts = [u8; 2];
const NOTHING: Counts = [NO_WAIT; 2];

fn stricter(left: Counts, right: Counts) -> Counts {
    [left[VM].min(right[VM]), left[LGKM].min(right[LGKM])]
}

#[derive(Clone, Debug, Default)]
struct BlockState {
    entry: [Summary; 2],
    is_current: bool,
    /// Its part of `Waits::found`.
    waits: Range<usize>,
    has_old_waits: bool,
}

#[derive(Debug, Default)]
pub struct Waits {
    counters: [Counter; 2],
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
        let idle = Waitcnt::none(target);
        self.counters[VM].reset(idle.vm);
        self.counters[LGKM].reset(idle.lgkm);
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
            self.additions.extend(self.found[state.waits.clone()].iter().map(|&(position, [vm, lgkm])| {
                let counts = Waitcnt { vm, exp: NO_WAIT, lgkm };
                (position, Inst::new(Opcode::S_WAITCNT, &[], &[]).with_imm(counts.pack(target)))
            }));
            if state.has_old_waits {
                remove_waits(&mut block.insts, &mut self.additions);
            }
            edit::insert_all(&mut block.insts, &self.additions);
        }
    }

    fn visit(&mut self, blocks: &[Block], index: usize, target: &Target) {
        let block = &blocks[index];
        for (counter, summary) in self.counters.iter_mut().zip(&self.blocks[index].entry) {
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
            for (counter, summary) in self.counters.iter().zip(&mut state.entry) {
                state.is_current &= !counter.leave(summary, self.now);
            }
        }
    }

    /// The counts of an `s_waitcnt` that have anything to wait for.
    fn still_needed(&self, inst: &Inst, target: &Target) -> Counts {
        let (wait, idle) = (Waitcnt::unpack(inst.imm, target), Waitcnt::none(target));
        let keep =
            |which: usize, count, idle| if count < idle && self.counters[which].facts.any { count } else { NO_WAIT };
        [keep(VM, wait.vm, idle.vm), keep(LGKM, wait.lgkm, idle.lgkm)]
    }

    #[inline(always)]
    fn needs(&self, inst: &Inst) -> Counts {
        if inst.opcode == Opcode::S_BARRIER {
            return [VM, LGKM].map(|which| if self.counters[which].facts.any { 0 } else { NO_WAIT });
        }
        let [vm, lgkm] = &self.counters;
        let mut counts = NOTHING;
        if vm.has_loads() {
            // Vector loads write their results in order.
            let follows_in_order = matches!(inst.opcode.info().format, Format::Global | Format::Mubuf)
                && !inst.reads_result()
                && !vm.facts.unordered;
            counts[VM] = count_for_operands(vm, inst, !follows_in_order);
        }
        if lgkm.has_loads() {
            let may_overtake = lgkm.facts.exposed_to_stores
                && matches!(inst.opcode.info().format, Format::Global | Format::Flat)
                && writes_memory(inst);
            let implied = || inst.implied_reads().chain(inst.implied_writes()).map(|reg| lgkm.count_for(reg));
            counts[LGKM] = if may_overtake { 0 } else { count_for_operands(lgkm, inst, true) };
            // Only a scalar load can write the registers that an opcode implies.
            if lgkm.facts.unordered && lgkm.count_for(SPECIAL_REGISTERS) != NO_WAIT {
                counts[LGKM] = implied().fold(counts[LGKM], u8::min);
            }
        }
        counts
    }

    /// What the start of a loop that follows `block` needs of the loads that are pending now.
    fn needs_of_loop(&self, blocks: &[Block], block: &Block) -> Counts {
        let &[header] = &block.wave_successors[..] else { return NOTHING };
        if !self.counters.iter().any(Counter::has_loads) {
            return NOTHING;
        }
        let inside = blocks.iter().skip(header as usize).take(LOOP_WINDOW);
        let insts = inside.take_while(|inner| inner.loop_depth > block.loop_depth).flat_map(|inner| &inner.insts);
        let uses = insts.take(LOOP_WINDOW).filter(|inst| inst.opcode != Opcode::S_BARRIER);
        uses.fold(NOTHING, |counts, inst| stricter(counts, self.needs(inst)))
    }

    #[inline]
    fn wait(&mut self, position: usize, mut counts: Counts) {
        if counts == NOTHING {
            return;
        }
        let end = self.now.max(self.counters[VM].due(counts[VM])).max(self.counters[LGKM].due(counts[LGKM]));
        for (counter, count) in self.counters.iter_mut().zip(&mut counts) {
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
        let counters = match info.format {
            // Cache invalidations are not counted.
            Format::Mubuf if info.has(Props::SIDE_EFFECT) => return,
            Format::Global | Format::Mubuf => VM..=VM,
            Format::Ds | Format::Smem => LGKM..=LGKM,
            Format::Flat => VM..=LGKM,
            _ => return,
        };
        let is_scalar = info.format == Format::Smem;
        let facts = Facts {
            any: true,
            unordered: is_scalar || info.format == Format::Flat,
            exposed_to_stores: is_scalar && !inst.memory.contains(Memory::CONSTANT),
        };
        for counter in &mut self.counters[counters] {
            counter.issue(register(&inst.defs[0]), facts, self.now + info.timing.latency());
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
