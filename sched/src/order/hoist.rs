//! Hiding latency, by starting loads early and filling stalls, within a limit on registers.

use wavesmith_isa::Timing;

use super::graph::{Graph, Kind};
use super::pressure::Pressure;

/// How many nodes a load from global memory or scratch may rise past.
const FAR_WINDOW: usize = 256;
/// The same for the quicker LDS and scalar loads, and for work that fills a stall.
const NEAR_WINDOW: usize = 64;
/// How many loads are considered at a time.
const LOAD_WINDOW: usize = 32;
/// The most nodes that rise with a load, itself included.
const GROUP_LIMIT: usize = 32;
/// Loads are considered once in this many nodes, so that they start in clusters, which share their waits.
const STRIDE: usize = 16;
/// A stall as short as this counts as none.
const TOLERANCE: u32 = 4;

#[derive(Clone, Copy, Debug, Default)]
struct State {
    /// Its place in the old order.
    position: u32,
    is_placed: bool,
    in_group: bool,
    /// When its results arrive, if it is a load that has been placed.
    ready: u32,
    /// What kept it from rising the last time.
    obstacle: Option<Obstacle>,
}

#[derive(Clone, Copy, Debug)]
enum Obstacle {
    /// A node that must be placed first.
    Node(u32),
    /// The time at which an operand arrives.
    Time(u32),
    Registers,
}

#[derive(Debug, Default)]
pub struct Hoister {
    pub order: Vec<u32>,
    /// By node, from the block's first.
    states: Vec<State>,
    /// The region's loads that may not be placed yet, the next one last.
    loads: Vec<u32>,
    group: Vec<u32>,
    changes: Vec<Pressure>,
}

/// One block's walk. Nodes are placed in their old order, but for those that rise.
struct Walk<'a> {
    buffers: &'a mut Hoister,
    graph: &'a mut Graph,
    old_order: &'a [u32],
    /// The pressure after each place in the old order, with all that has risen past it.
    profile: &'a mut [Pressure],
    limit: Pressure,
    first_node: u32,
    /// The first place in the old order whose node may not be placed yet.
    cursor: usize,
    pressure: Pressure,
    now: u32,
}

impl Hoister {
    /// Makes a new order from `old_order`, which holds adjacent nodes and starts at the pressure `start`.
    pub fn run(
        &mut self,
        graph: &mut Graph,
        old_order: &[u32],
        profile: &mut [Pressure],
        start: Pressure,
        limit: Pressure,
    ) {
        let first_node = old_order.iter().copied().min().unwrap_or(0);
        self.order.clear();
        self.states.clear();
        self.states.resize(old_order.len(), State::default());
        for (position, &node) in (0..).zip(old_order) {
            self.states[(node - first_node) as usize].position = position;
        }
        let mut walk =
            Walk { buffers: self, graph, old_order, profile, limit, first_node, cursor: 0, pressure: start, now: 0 };
        while walk.cursor < old_order.len() {
            walk.region();
        }
    }
}

impl Walk<'_> {
    #[inline]
    fn state(&mut self, node: u32) -> &mut State {
        &mut self.buffers.states[(node - self.first_node) as usize]
    }

    #[inline]
    fn kind(&self, node: u32) -> Kind {
        self.graph.nodes[node as usize].kind
    }

    /// Places the nodes up to the next pinned one, and that too.
    fn region(&mut self) {
        let rest = &self.old_order[self.cursor..];
        let length = rest.iter().position(|&node| self.kind(node) == Kind::Pinned).unwrap_or(rest.len());
        let is_load = |node: &&u32| matches!(self.graph.nodes[**node as usize].kind, Kind::Load(_));
        self.buffers.loads.clear();
        self.buffers.loads.extend(rest[..length].iter().rev().filter(is_load));
        let (end, mut next_search) = (self.cursor + length, self.cursor);
        while self.cursor < end {
            let node = self.old_order[self.cursor];
            if self.cursor >= next_search {
                self.start_loads();
                next_search = self.cursor + STRIDE;
            }
            if !self.state(node).is_placed {
                self.await_operands(node, end);
            }
            if !self.state(node).is_placed {
                self.place_next(node);
                if matches!(self.kind(node), Kind::Fence | Kind::Load(_)) {
                    next_search = self.cursor;
                }
            }
            self.cursor += 1;
        }
        if let Some(&pinned) = rest.get(length) {
            self.place_next(pinned);
            self.cursor += 1;
        }
    }

    #[inline]
    fn place_next(&mut self, node: u32) {
        self.pressure += self.graph.place(node);
        self.append(node);
    }

    #[inline]
    fn append(&mut self, node: u32) {
        self.now += self.graph.nodes[node as usize].issue_time;
        let ready = if let Kind::Load(timing) = self.kind(node) { self.now + timing.latency() } else { 0 };
        let state = self.state(node);
        (state.is_placed, state.ready) = (true, ready);
        self.buffers.order.push(node);
    }

    /// Lets time pass until the operands of `node` arrive, and does what else it can meanwhile.
    #[inline]
    fn await_operands(&mut self, node: u32, end: usize) {
        let arrivals =
            self.graph.sources(node).map(|source| self.buffers.states[(source - self.first_node) as usize].ready);
        let ready = arrivals.max().unwrap_or(0);
        if ready <= self.now + TOLERANCE {
            self.now = self.now.max(ready);
            return;
        }
        let mut wake = self.start_loads();
        while self.now < ready {
            let until = wake.min(ready);
            self.fill(until, end);
            self.now = self.now.max(until);
            wake = self.start_loads();
        }
    }

    /// Places the loads that can rise to here. Gives the next time at which another may.
    fn start_loads(&mut self) -> u32 {
        let mut wake = u32::MAX;
        let count = self.buffers.loads.len();
        let mut index = count;
        while index > count.saturating_sub(LOAD_WINDOW) {
            let load = self.buffers.loads[index - 1];
            let State { is_placed, position, .. } = *self.state(load);
            let distance = (position as usize).saturating_sub(self.cursor);
            if distance > FAR_WINDOW {
                break;
            }
            index -= 1;
            if is_placed || distance > NEAR_WINDOW && self.kind(load) != Kind::Load(Timing::VectorMemory) {
                continue;
            }
            match self.raise(load, GROUP_LIMIT) {
                Err(Obstacle::Time(time)) => wake = wake.min(time),
                Err(Obstacle::Registers) => break,
                Ok(()) | Err(Obstacle::Node(_)) => {}
            }
        }
        let Hoister { loads, states, .. } = &mut *self.buffers;
        loads.extract_if(index.., |load| states[(*load - self.first_node) as usize].is_placed).for_each(drop);
        wake
    }

    /// Places later work whose operands are there, until the time `until`.
    fn fill(&mut self, until: u32, end: usize) {
        for &node in &self.old_order[self.cursor..end.min(self.cursor + NEAR_WINDOW)] {
            if self.now >= until {
                break;
            }
            if self.kind(node) == Kind::Compute && !self.state(node).is_placed {
                // What can't rise stays for its turn.
                self.raise(node, 3).ok();
            }
        }
    }

    /// Places `node` here, with at most `limit - 1` nodes that it needs.
    #[inline]
    fn raise(&mut self, node: u32, limit: usize) -> Result<(), Obstacle> {
        let last_obstacle = self.state(node).obstacle;
        match last_obstacle {
            Some(Obstacle::Node(other)) if !self.state(other).is_placed => return Err(Obstacle::Node(other)),
            Some(Obstacle::Time(time)) if time > self.now + TOLERANCE => return Err(Obstacle::Time(time)),
            _ => {}
        }
        let mut group = std::mem::take(&mut self.buffers.group);
        group.clear();
        let gathered = self.gather(node, limit, &mut group);
        group.iter().for_each(|&member| self.state(member).in_group = false);
        let outcome = gathered.and_then(|()| {
            group.sort_unstable_by_key(|&member| self.buffers.states[(member - self.first_node) as usize].position);
            self.reserve_registers(&group)
        });
        match outcome {
            Ok(()) => group.iter().for_each(|&member| self.append(member)),
            Err(obstacle) => self.state(node).obstacle = Some(obstacle),
        }
        self.buffers.group = group;
        outcome
    }

    /// Finds `root` and the nodes that it needs and that aren't placed. They must all run without a stall.
    fn gather(&mut self, root: u32, limit: usize, group: &mut Vec<u32>) -> Result<(), Obstacle> {
        let (graph, states) = (&*self.graph, &mut self.buffers.states);
        group.push(root);
        let mut next = 0;
        while let Some(&member) = group.get(next) {
            let mut need = |other: u32, for_result: bool| {
                let state = &mut states[(other - self.first_node) as usize];
                if state.is_placed {
                    let is_late = for_result && state.ready > self.now + TOLERANCE;
                    return if is_late { Err(Obstacle::Time(state.ready)) } else { Ok(()) };
                }
                let kind = graph.nodes[other as usize].kind;
                if kind == Kind::Fence || for_result && matches!(kind, Kind::Load(_)) || group.len() >= limit {
                    return Err(Obstacle::Node(other));
                }
                if !std::mem::replace(&mut state.in_group, true) {
                    group.push(other);
                }
                Ok(())
            };
            graph.sources(member).try_for_each(|source| need(source, true))?;
            graph.constraints(member).try_for_each(|earlier| need(earlier, false))?;
            next += 1;
        }
        Ok(())
    }

    /// Counts the group as placed, unless that takes too many registers here or anywhere that it rises past.
    fn reserve_registers(&mut self, group: &[u32]) -> Result<(), Obstacle> {
        let Hoister { states, changes, .. } = &mut *self.buffers;
        changes.clear();
        changes.extend(group.iter().map(|&member| self.graph.place(member)));
        let total = changes.iter().fold(Pressure::ZERO, |sum, &change| sum + change);
        // Each stretch of the old order gains what the members that stood after it change.
        let stretches = || {
            let places = group.iter().map(|&member| states[(member - self.first_node) as usize].position as usize);
            places.zip(changes.iter()).scan((self.cursor, total), |(from, gain), (to, &change)| {
                let stretch = (*from..to, *gain);
                (*from, *gain) = (to, *gain - change);
                Some(stretch)
            })
        };
        let overflows = stretches().any(|(places, gain)| {
            self.pressure.overflows(total - gain, self.limit)
                || self.profile[places].iter().fold(false, |over, after| over | after.overflows(gain, self.limit))
        });
        let interiors = group.iter().map(|&member| self.graph.nodes[member as usize].interior());
        if overflows || self.pressure.overflows(total + interiors.fold(Pressure::ZERO, Pressure::max), self.limit) {
            group.iter().for_each(|&member| self.graph.take_back(member));
            return Err(Obstacle::Registers);
        }
        for (places, gain) in stretches() {
            self.profile[places].iter_mut().for_each(|after| *after += gain);
        }
        self.pressure += total;
        Ok(())
    }
}
