//! Gives each cycle that has several entries one header, which dispatches to them.
//!
//! No value loses its dominance: a path through the header has a twin that goes round the old cycle.

use wavesmith_ir::analysis::Cfg;
use wavesmith_ir::{Block, Builder, Emit, Function, IntCond, Type, Value};

use crate::limits::{Excess, JoinBudget, check_nest};

pub fn make_reducible(function: &mut Function, cfg: &Cfg) -> Result<(), Excess> {
    let (mut search, mut budget, mut weight) = (CycleSearch::new(function.blocks.len()), JoinBudget::default(), 0);
    let mut regions = vec![(cfg.order().to_vec(), 0)];
    while let Some((region, depth)) = regions.pop() {
        for cycle in search.cycles(cfg, &region) {
            weight += cycle.iter().map(|&block| 1 + function.blocks[block].insts.len() as u64).sum::<u64>();
            check_nest(depth + 1, weight)?;
            let component = search.components[cycle[0]];
            let is_outside = |&source: &Block| search.components[source] != component;
            let (mut entries, rest): (Vec<Block>, Vec<Block>) =
                cycle.iter().partition(|&&block| cfg.predecessors(block).iter().any(is_outside));
            if entries.len() > 1 {
                entries.sort_unstable();
                add_dispatch(function, cfg, &entries, &mut budget)?;
            }
            regions.push((rest, depth + 1));
        }
    }
    Ok(())
}

/// Tarjan's search for strongly connected components, along the reversed edges.
struct CycleSearch {
    /// The order of discovery; `FINISHED` outside the region that is being searched.
    numbers: Vec<u32>,
    components: Vec<u32>,
    next_number: u32,
}

impl CycleSearch {
    const UNSEEN: u32 = 0;
    const FINISHED: u32 = u32::MAX;

    fn new(blocks: usize) -> Self {
        Self { numbers: vec![Self::FINISHED; blocks], components: vec![0; blocks], next_number: 1 }
    }

    /// The components of a region that have more than one block.
    fn cycles(&mut self, cfg: &Cfg, region: &[Block]) -> Vec<Vec<Block>> {
        region.iter().for_each(|&block| self.numbers[block] = Self::UNSEEN);
        let (mut cycles, mut pending, mut path) = (Vec::new(), Vec::new(), Vec::new());
        for &root in region {
            let mut next = (self.numbers[root] == Self::UNSEEN).then_some(root);
            loop {
                if let Some(block) = next.take() {
                    self.numbers[block] = self.next_number;
                    path.push((block, cfg.predecessors(block), self.next_number, pending.len()));
                    pending.push(block);
                    self.next_number += 1;
                }
                let Some((block, sources, lowest, first_pending)) = path.last_mut() else { break };
                if let Some(&source) = sources.split_off_first() {
                    match self.numbers[source] {
                        Self::UNSEEN => next = Some(source),
                        number => *lowest = number.min(*lowest),
                    }
                    continue;
                }
                let lowest = *lowest;
                if lowest == self.numbers[*block] {
                    let members = pending.split_off(*first_pending);
                    for &member in &members {
                        (self.numbers[member], self.components[member]) = (Self::FINISHED, lowest);
                    }
                    cycles.extend((members.len() > 1).then_some(members));
                }
                path.pop();
                if let Some((_, _, above, _)) = path.last_mut() {
                    *above = lowest.min(*above);
                }
            }
        }
        cycles
    }
}

fn add_dispatch(function: &mut Function, cfg: &Cfg, entries: &[Block], budget: &mut JoinBudget) -> Result<(), Excess> {
    let pos = function.blocks[entries[0]].pos;
    let header = function.add_block(pos);
    let selector = function.add_param(header, Type::I32);
    let carriers: Vec<Vec<usize>> = entries.iter().map(|&entry| assign_carriers(function, header, entry)).collect();
    let params = function.blocks[header].params.clone();
    let mut builder = Builder { function, block: header, pos };
    let unused: Vec<Value> = params.iter().map(|&param| builder.undef(builder.ty(param))).collect();
    for (index, (&entry, carriers)) in entries.iter().zip(&carriers).enumerate() {
        budget.spend(cfg.predecessors(entry).len() * params.len())?;
        let number = builder.int(Type::I32, index as i64);
        for &source in cfg.predecessors(entry) {
            let mut terminator = builder.function.blocks[source].terminator;
            for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target == entry) {
                let mut args = unused.clone();
                args[0] = number;
                carriers.iter().zip(builder.function.list(edge.args)).for_each(|(&place, &arg)| args[place] = arg);
                *edge = builder.edge(header, &args);
            }
            builder.function.blocks[source].terminator = terminator;
        }
        let args: Vec<Value> = carriers.iter().map(|&place| params[place]).collect();
        if index + 1 == entries.len() {
            builder.jump(entry, &args);
        } else {
            let next = builder.function.add_block(pos);
            let is_chosen = builder.icmp(IntCond::Eq, selector, number);
            builder.branch(is_chosen, (entry, &args), (next, &[]));
            builder.block = next;
        }
    }
    Ok(())
}

/// The places of the header's parameters that carry those of an entry. Entries share them, type by type.
fn assign_carriers(function: &mut Function, header: Block, entry: Block) -> Vec<usize> {
    let mut search_starts: Vec<(Type, usize)> = Vec::new();
    let mut places = Vec::new();
    for param in function.blocks[entry].params.clone() {
        let ty = function.ty(param);
        let known = search_starts.iter().position(|&(other, _)| other == ty);
        let start = known.map_or(1, |index| search_starts.swap_remove(index).1);
        let shared = &function.blocks[header].params;
        let place = (start..shared.len()).find(|&place| function.ty(shared[place]) == ty).unwrap_or(shared.len());
        if place == shared.len() {
            function.add_param(header, ty);
        }
        search_starts.push((ty, place + 1));
        places.push(place);
    }
    places
}
