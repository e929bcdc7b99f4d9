//! The order of instructions within blocks.

mod graph;
mod hoist;
mod memory;
mod pressure;
mod sink;

use std::cmp::Reverse;
use std::ops::Range;

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Class, Inputs, Inst, KernelInfo, Program, Props, Target, Temps, edit};

use graph::Graph;
use hoist::Hoister;
use pressure::{Meter, Pressure};
use sink::{Laziness, Sinker};

#[derive(Clone, Debug)]
struct BlockState {
    index: usize,
    /// Its part of `Order::profile`.
    profile: Range<usize>,
    /// Its part of `Order::live_out`.
    live_out: Range<usize>,
    peak: Pressure,
}

#[derive(Debug, Default)]
pub struct Order {
    meter: Meter,
    graph: Graph,
    blocks: Vec<BlockState>,
    /// For each block, the pressure before each instruction and at the end.
    profile: Vec<Pressure>,
    live_out: Vec<u32>,
    sinker: Sinker,
    hoister: Hoister,
    /// The positions of a block's instructions, in another order.
    reordered: Vec<u32>,
}

impl Order {
    pub fn run(&mut self, program: &mut Program, liveness: &Liveness, target: &Target) {
        self.meter.reset(&program.temps);
        self.graph.reset(&program.temps);
        self.profile.clear();
        self.live_out.clear();
        self.blocks.clear();
        for (index, block) in program.blocks.iter().enumerate() {
            let first = self.live_out.len();
            self.meter.distinct_words(&block.insts, liveness.live_out(index), &mut self.live_out);
            let state = self.measure(&program.temps, index, block.insts.iter(), first..self.live_out.len());
            self.blocks.push(state);
        }
        let limit = self.lower_pressure(program, target);
        for block in &self.blocks {
            let insts = &mut program.blocks[block.index].insts;
            let mut loads = insts.iter().filter(|inst| inst.opcode.info().has(Props::LOAD)).peekable();
            if loads.peek().is_some() {
                // A wide tuple's words die one by one. Other values settle in the holes, which no later tuple fits.
                let wide = loads.filter(|load| load.defs[0].size() > 2 && load.defs[0].class() == Some(Class::Vgpr));
                let limit = limit - Pressure::of(Class::Vgpr, (wide.count() / 8).min(3) as i32);
                self.graph.build(insts, block.index == 0, &self.live_out[block.live_out.clone()]);
                let order = self.hoister.run(&mut self.graph, &self.profile[block.profile.clone()], limit);
                arrange(&self.graph, order, &mut self.reordered);
                edit::permute(insts, &mut self.reordered);
            }
        }
    }

    /// Reorders the blocks that keep the kernel from having more waves. Gives the registers that cost no wave.
    fn lower_pressure(&mut self, program: &mut Program, target: &Target) -> Pressure {
        let info = &program.info;
        let fewest = target.least_waves(info.max_group_size);
        let most = target.waves_per_simd(1, 1, info.lds_bytes, info.max_group_size).max(fewest);
        let ceiling = budget(info, target, fewest);
        let mut occupancy = Occupancy { waves: most, fewest, budget: budget(info, target, most), ceiling };
        // No order changes what is live between blocks.
        let starts = self.blocks.iter().map(|block| self.profile[block.profile.start]);
        occupancy.allow(starts.fold(Pressure::ZERO, Pressure::max), info, target);
        // The worst block goes first: what it can't reach, the others need not try for.
        let limit = with_margin(occupancy.budget);
        self.blocks.sort_by_key(|block| Reverse(excess(block.peak, limit)));
        for index in 0..self.blocks.len() {
            self.sink(program, index, &occupancy);
            occupancy.allow(self.blocks[index].peak, &program.info, target);
        }
        with_margin(occupancy.budget)
    }

    /// Tries other orders until the block fits the budget, and keeps the best.
    fn sink(&mut self, program: &mut Program, which: usize, &Occupancy { budget, ceiling, .. }: &Occupancy) {
        let limit = with_margin(budget);
        let mut has_graph = false;
        // Each later order is less often of use, so it takes more to try it.
        let attempts = [
            (Laziness::Operands, limit),
            (Laziness::Growth, budget),
            (Laziness::InStep, budget),
            (Laziness::All, ceiling),
        ];
        for (laziness, threshold) in attempts {
            let BlockState { index, peak, profile, live_out } = self.blocks[which].clone();
            let start = self.profile[profile.start];
            if excess(peak, threshold.max(start).max(self.profile[profile.end - 1])) == 0 {
                return;
            }
            let insts = &program.blocks[index].insts;
            if !std::mem::replace(&mut has_graph, true) {
                self.graph.build(insts, index == 0, &self.live_out[live_out.clone()]);
            }
            let over = peak - limit;
            let cost = |registers: Pressure| {
                registers.vgprs * i32::from(over.vgprs > 0) * VGPR_WORTH + registers.sgprs * i32::from(over.sgprs > 0)
            };
            let is_no_better = |other: Pressure| excess(other, limit) >= excess(peak, limit);
            let Some(order) = self.sinker.run(&mut self.graph, laziness, start, cost, is_no_better) else { continue };
            let mut reordered = std::mem::take(&mut self.reordered);
            arrange(&self.graph, order, &mut reordered);
            let trial = reordered.iter().map(|&position| &insts[position as usize]);
            let state = self.measure(&program.temps, index, trial, live_out);
            if !is_no_better(state.peak) {
                edit::permute(&mut program.blocks[index].insts, &mut reordered);
                (self.blocks[which], has_graph) = (state, false);
            }
            self.reordered = reordered;
        }
    }

    /// Appends the profile of block `index`, were `insts` its instructions.
    fn measure<'a>(
        &mut self,
        temps: &Temps,
        index: usize,
        insts: impl DoubleEndedIterator<Item = &'a Inst>,
        live_out: Range<usize>,
    ) -> BlockState {
        let (first, mut peak) = (self.profile.len(), Pressure::ZERO);
        self.meter.measure(insts, &self.live_out[live_out.clone()], temps, |pressure| {
            self.profile.push(pressure);
            peak = peak.max(pressure);
        });
        self.profile[first..].reverse();
        BlockState { index, profile: first..self.profile.len(), live_out, peak }
    }
}

/// Lists the positions of the instructions, for an order of the nodes.
fn arrange(graph: &Graph, order: &[u32], positions: &mut Vec<u32>) {
    positions.clear();
    for &node in order {
        graph.nodes[node as usize].insts.clone().for_each(|position| positions.push(position));
    }
}

/// The most waves that the kernel may still reach.
struct Occupancy {
    waves: u32,
    /// What a workgroup needs to start at all.
    fewest: u32,
    budget: Pressure,
    /// The budget at the fewest waves.
    ceiling: Pressure,
}

impl Occupancy {
    /// Gives up waves until `pressure` fits.
    fn allow(&mut self, pressure: Pressure, info: &KernelInfo, target: &Target) {
        // SGPRs beyond the most that a wave can have are spilled, which no lower occupancy avoids.
        let pressure = Pressure { sgprs: pressure.sgprs.min(self.ceiling.sgprs), ..pressure };
        while self.waves > self.fewest && excess(pressure, self.budget) > 0 {
            self.waves -= 1;
            self.budget = budget(info, target, self.waves);
        }
    }
}

/// How many SGPRs over the limit are as bad as one VGPR.
const VGPR_WORTH: i32 = 2;

fn excess(pressure: Pressure, limit: Pressure) -> i32 {
    let over = (pressure - limit).max(Pressure::ZERO);
    over.vgprs * VGPR_WORTH + over.sgprs
}

/// The registers that temporaries can have at an occupancy.
fn budget(info: &KernelInfo, target: &Target, waves: u32) -> Pressure {
    let descriptor = if info.inputs.contains(Inputs::SCRATCH) { Inputs::SCRATCH_DESCRIPTOR.size } else { 0 };
    Pressure {
        vgprs: target.vgpr_budget(waves) as i32,
        sgprs: target.sgpr_budget(waves) as i32 - i32::from(descriptor),
    }
}

/// Leaves room for the gaps between tuples that allocation can't fill.
fn with_margin(budget: Pressure) -> Pressure {
    Pressure { vgprs: budget.vgprs - budget.vgprs / 16 - 1, sgprs: budget.sgprs - 8 }
}
