//! The order of instructions within blocks.

mod graph;
mod hoist;
mod memory;
mod pressure;
mod sink;

use std::cmp::Reverse;
use std::ops::Range;

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Inputs, Inst, KernelInfo, Program, Target};

use graph::{Graph, Kind};
use hoist::Hoister;
use pressure::Pressure;
use sink::{Laziness, Sinker};

#[derive(Clone, Debug)]
struct BlockState {
    index: usize,
    /// Its nodes, and its part of `Order::order` and `Order::profile`.
    nodes: Range<usize>,
    start: Pressure,
    peak: Pressure,
}

#[derive(Debug, Default)]
pub struct Order {
    liveness: Liveness,
    graph: Graph,
    blocks: Vec<BlockState>,
    order: Vec<u32>,
    /// The pressure after each place in `order`.
    profile: Vec<Pressure>,
    trial_profile: Vec<Pressure>,
    sinker: Sinker,
    hoister: Hoister,
    old_insts: Vec<Inst>,
}

impl Order {
    pub fn run(&mut self, program: &mut Program, target: &Target) {
        self.measure(program);
        let limit = self.lower_pressure(&program.info, target);
        for block in &self.blocks {
            let mut order = &self.order[block.nodes.clone()];
            let nodes = &self.graph.nodes[block.nodes.clone()];
            if nodes.iter().any(|node| matches!(node.kind, Kind::Load(_))) {
                self.hoister.run(&mut self.graph, order, &mut self.profile[block.nodes.clone()], block.start, limit);
                order = &self.hoister.order;
            }
            if !order.is_sorted() {
                let insts = &mut program.blocks[block.index].insts;
                self.old_insts.clear();
                self.old_insts.append(insts);
                for &node in order {
                    let run = self.graph.nodes[node as usize].insts.clone();
                    insts.extend(run.map(|position| self.old_insts[position as usize]));
                }
            }
        }
    }

    fn measure(&mut self, program: &Program) {
        self.liveness.compute(program);
        self.graph.reset(program);
        self.blocks.clear();
        self.order.clear();
        self.profile.clear();
        for index in 0..program.blocks.len() {
            let start = self.graph.add_block(program, index, self.liveness.live_out(index));
            let nodes = self.order.len()..self.graph.nodes.len();
            self.order.extend(nodes.start as u32..nodes.end as u32);
            self.profile.resize(nodes.end, Pressure::ZERO);
            let peak = self.graph.measure(&self.order[nodes.clone()], start, &mut self.profile[nodes.clone()]);
            self.blocks.push(BlockState { index, nodes, start, peak });
        }
    }

    /// Reorders the blocks that keep the kernel from having more waves. Gives the registers that cost no wave.
    fn lower_pressure(&mut self, info: &KernelInfo, target: &Target) -> Pressure {
        let fewest = target.least_waves(info.max_group_size);
        let mut waves = target.waves_per_simd(1, 1, info.lds_bytes, info.max_group_size).max(fewest);
        let allowed = |peak: Pressure, most: u32| {
            let fits = |&waves: &u32| !Pressure::ZERO.overflows(peak, budget(info, target, waves));
            (fewest..=most).rev().find(fits).unwrap_or(fewest)
        };
        // No order changes what is live between blocks.
        waves = allowed(self.blocks.iter().fold(Pressure::ZERO, |most, block| most.max(block.start)), waves);
        // The worst block goes first: what it can't reach, the others need not try for.
        let limit = with_margin(budget(info, target, waves));
        self.blocks.sort_unstable_by_key(|block| (Reverse(excess(block.peak, limit)), block.index));
        for index in 0..self.blocks.len() {
            self.sink(index, with_margin(budget(info, target, waves)));
            waves = allowed(self.blocks[index].peak, waves);
        }
        with_margin(budget(info, target, waves))
    }

    /// Tries other orders until the block fits the limit, and keeps the best.
    fn sink(&mut self, index: usize, limit: Pressure) {
        let block = &mut self.blocks[index];
        let over = block.peak - limit;
        let cost = |registers: Pressure| {
            registers.vgprs * i32::from(over.vgprs > 0) * VGPR_WORTH + registers.sgprs * i32::from(over.sgprs > 0)
        };
        for laziness in [Laziness::Operands, Laziness::Growth, Laziness::InStep, Laziness::All] {
            if excess(block.peak, limit.max(block.start)) == 0 {
                return;
            }
            self.sinker.run(&mut self.graph, block.nodes.start as u32..block.nodes.end as u32, laziness, cost);
            self.trial_profile.resize(block.nodes.len(), Pressure::ZERO);
            let peak = self.graph.measure(&self.sinker.order, block.start, &mut self.trial_profile);
            if excess(peak, limit) < excess(block.peak, limit) {
                block.peak = peak;
                self.order[block.nodes.clone()].copy_from_slice(&self.sinker.order);
                self.profile[block.nodes.clone()].copy_from_slice(&self.trial_profile);
            }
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
