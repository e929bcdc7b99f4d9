//! Where the wave goes after each block, and which blocks take their lanes from a mask.

use smallvec::SmallVec;
use wavesmith_ir::{Function, Terminator};

use super::layout::END;
use super::{Layout, Uniformity};
use crate::{Error, ErrorKind};

/// Each has a mask that lives through all the blocks before it, so the cost grows as their square.
const MOST_WAITING: usize = 2048;

/// Places that lanes may be waiting for, with the nearest last.
type Waiting = SmallVec<[u32; 6]>;

/// All blocks are given by their place in the layout.
#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    /// Lanes may wait for this block, so it starts by loading EXEC from its mask.
    pub is_masked: bool,
    /// Where the wave goes if that mask is empty.
    pub if_empty: u32,
    /// Where the wave goes for each edge. A divergent branch has the place to go to, then the one to skip to.
    pub next: [u32; 2],
    /// Whether other lanes may be waiting for later blocks while this one runs.
    pub leaves_lanes_out: bool,
    waiting: Waiting,
}

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
}

impl Plan {
    pub fn compute(&mut self, function: &Function, layout: &Layout, uniformity: &Uniformity) -> Result<(), Error> {
        self.steps.clear();
        self.steps.resize(layout.order().len(), Step::default());
        for (place, &block) in (0..).zip(layout.order()) {
            let mut waiting = std::mem::take(&mut self.steps[place as usize].waiting);
            if self.steps[place as usize].is_masked && !layout.gathers_all(block) {
                self.steps[place as usize].if_empty = self.go_on(waiting.clone());
            }
            // Lanes that left in an earlier iteration wait for the exits throughout the loop.
            if let Some(id) = layout.loops.headed_by(block).filter(|&id| uniformity.loop_diverges(id)) {
                layout.exits(function, id).for_each(|exit| self.add(&mut waiting, layout.place(exit)));
            }
            if waiting.len() > MOST_WAITING {
                return Err(Error { pos: function.pos, kind: ErrorKind::TooManyPaths { limit: MOST_WAITING } });
            }
            self.steps[place as usize].leaves_lanes_out = !waiting.is_empty();
            self.steps[place as usize].next = match function.blocks[block].terminator {
                Terminator::Jump(edge) => [self.follow(place, layout.place(edge.target), waiting); 2],
                Terminator::Branch(_, edges) => {
                    let targets = edges.map(|edge| layout.place(edge.target));
                    if uniformity.branch_diverges(block) {
                        self.split(place, targets, waiting)
                    } else {
                        targets.map(|target| self.follow(place, target, waiting.clone()))
                    }
                }
                _ => [self.go_on(waiting); 2],
            };
        }
        Ok(())
    }

    fn add(&mut self, waiting: &mut Waiting, place: u32) {
        if place != END {
            self.steps[place as usize].is_masked = true;
            insert(waiting, place);
        }
    }

    /// Sends the wave to the nearest place that lanes may be waiting for.
    fn go_on(&mut self, mut waiting: Waiting) -> u32 {
        let next = waiting.pop().unwrap_or(END);
        self.enter(next, waiting)
    }

    fn enter(&mut self, place: u32, waiting: Waiting) -> u32 {
        match self.steps.get_mut(place as usize) {
            Some(step) if step.waiting.is_empty() => step.waiting = waiting,
            Some(step) => waiting.into_iter().for_each(|other| insert(&mut step.waiting, other)),
            None => {}
        }
        place
    }

    /// All active lanes go to `target`.
    fn follow(&mut self, from: u32, target: u32, mut waiting: Waiting) -> u32 {
        if target <= from {
            return target;
        }
        if waiting.last().is_none_or(|&nearest| target < nearest) {
            return self.enter(target, waiting);
        }
        self.add(&mut waiting, target);
        self.go_on(waiting)
    }

    /// The lanes for the later target wait, and the others go on.
    fn split(&mut self, from: u32, targets: [u32; 2], mut waiting: Waiting) -> [u32; 2] {
        let (near, far) = (targets[0].min(targets[1]), targets[0].max(targets[1]));
        self.add(&mut waiting, far);
        [self.follow(from, near, waiting.clone()), self.go_on(waiting)]
    }
}

fn insert(waiting: &mut Waiting, place: u32) {
    if let Err(index) = waiting.binary_search_by(|other| place.cmp(other)) {
        waiting.insert(index, place);
    }
}
