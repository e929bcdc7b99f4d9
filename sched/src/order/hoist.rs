//! Hiding latency, by starting loads early and filling stalls, within a limit on registers.

use std::ops::Range;

use wavesmith_isa::Timing;

use super::graph::{Graph, Kind};
use super::pressure::Pressure;

/// How many nodes a load from global memory or scratch may rise past.
const FAR_WINDOW: u32 = 192;
/// The same for the quicker LDS and scalar loads.
const NEAR_WINDOW: u32 = 48;
/// The same for work that fills a stall.
const FILL_WINDOW: u32 = 32;
/// How many loads are considered at a time.
const LOAD_WINDOW: usize = 32;
/// The most nodes that rise with a load, itself included.
const LOAD_GROUP: usize = 32;
/// The same for work that fills a stall, which needs at most some copies.
const FILL_GROUP: usize = 3;
/// Loads are considered once in this many nodes, so that they start in clusters, which share their waits.
const STRIDE: u32 = 16;
/// A stall as short as this counts as none.
const TOLERANCE: u32 = 4;

#[derive(Clone, Copy, Debug, Default)]
struct State {
    is_placed: bool,
    in_group: bool,
    /// When its results arrive, if it is a load that has been placed.
    ready: u32,
    /// What kept it from rising the last time.
    obstacle: Option<Obstacle>,
    /// The VGPRs that a run takes in its middle, beyond those live after it.
    interior: i32,
}

#[derive(Clone, Copy, Debug)]
enum Obstacle {
    /// A node that must be placed first.
    Node(u32),
    /// The time at which an operand arrives.
    Time(u32),
    Registers,
}

/// The registers of one class that are still free after each node, with all that has risen past it.
#[derive(Debug, Default)]
struct Room(Vec<i16>);

impl Room {
    #[inline]
    fn push(&mut self, free: i32) {
        self.0.push(free.clamp(i16::MIN.into(), i16::MAX.into()) as i16);
    }

    #[inline]
    fn lacks(&self, nodes: Range<usize>, count: i32) -> bool {
        count > 0 && i32::from(self.0[nodes].iter().fold(i16::MAX, |least, &free| least.min(free))) < count
    }

    #[inline]
    fn take(&mut self, nodes: Range<usize>, count: i32) {
        if count != 0 {
            self.0[nodes].iter_mut().for_each(|free| *free = free.saturating_sub(count as i16));
        }
    }
}

/// Walks a block with a clock. Nodes are placed in their old order, but for those that rise.
#[derive(Debug, Default)]
pub struct Hoister {
    order: Vec<u32>,
    states: Vec<State>,
    free_vgprs: Room,
    free_sgprs: Room,
    /// The region's loads that may not be placed yet, the next one last.
    loads: Vec<u32>,
    /// Nodes that rise together, and what each changes in the pressure.
    group: Vec<(u32, Pressure)>,
    /// The first node that may not be placed yet.
    cursor: u32,
    pressure: Pressure,
    limit: Pressure,
    now: u32,
}

impl Hoister {
    /// Gives a new order. `profile` has the pressure before each instruction, and at the end.
    pub fn run(&mut self, graph: &mut Graph, profile: &[Pressure], limit: Pressure) -> &[u32] {
        self.order.clear();
        self.states.clear();
        self.free_vgprs.0.clear();
        self.free_sgprs.0.clear();
        for node in &graph.nodes {
            let after = profile[node.insts.end as usize];
            let most = profile[node.insts.start as usize + 1..node.insts.end as usize]
                .iter()
                .copied()
                .fold(after, Pressure::max);
            self.free_vgprs.push(limit.vgprs - most.vgprs);
            self.free_sgprs.push(limit.sgprs - most.sgprs);
            self.states.push(State { interior: most.vgprs - after.vgprs, ..State::default() });
        }
        (self.cursor, self.now, self.pressure, self.limit) = (0, 0, profile[0], limit);
        while (self.cursor as usize) < graph.nodes.len() {
            self.region(graph);
        }
        &self.order
    }

    #[inline]
    fn is_placed(&self, node: u32) -> bool {
        self.states[node as usize].is_placed
    }

    /// Places the nodes up to the next pinned one, and that too.
    fn region(&mut self, graph: &mut Graph) {
        self.loads.clear();
        let mut end = self.cursor;
        for node in graph.nodes[self.cursor as usize..].iter().take_while(|node| node.kind != Kind::Pinned) {
            self.loads.extend(matches!(node.kind, Kind::Load(_)).then_some(end));
            end += 1;
        }
        self.loads.reverse();
        let mut next_search = self.cursor;
        while self.cursor < (end + 1).min(graph.nodes.len() as u32) {
            let node = self.cursor;
            if node >= next_search {
                self.start_loads(graph);
                next_search = node + STRIDE;
            }
            if !self.is_placed(node) && node < end {
                self.await_operands(graph, node, end);
            }
            if !self.is_placed(node) {
                self.pressure += graph.place(node);
                self.append(graph, node);
                if matches!(graph.nodes[node as usize].kind, Kind::Fence | Kind::Load(_)) {
                    next_search = node;
                }
            }
            self.cursor += 1;
        }
    }

    #[inline]
    fn append(&mut self, graph: &Graph, id: u32) {
        let (node, state) = (&graph.nodes[id as usize], &mut self.states[id as usize]);
        self.now += node.issue_time;
        state.is_placed = true;
        if let Kind::Load(timing) = node.kind {
            state.ready = self.now + timing.latency();
        }
        self.order.push(id);
    }

    /// Lets time pass until the operands of `node` arrive, and does what else it can meanwhile.
    #[inline]
    fn await_operands(&mut self, graph: &mut Graph, node: u32, end: u32) {
        let mut ready = self.now;
        for source in graph.sources(node) {
            ready = ready.max(self.states[source as usize].ready);
        }
        if ready > self.now + TOLERANCE {
            let mut wake = self.start_loads(graph);
            while self.now < ready {
                let until = wake.min(ready);
                self.fill(graph, until, end);
                self.now = self.now.max(until);
                wake = self.start_loads(graph);
            }
        }
        self.now = self.now.max(ready);
    }

    /// Places the loads that can rise to here. Gives the next time at which another may.
    fn start_loads(&mut self, graph: &mut Graph) -> u32 {
        let mut wake = u32::MAX;
        let count = self.loads.len();
        let mut index = count;
        while index > count.saturating_sub(LOAD_WINDOW) && self.loads[index - 1] <= self.cursor + FAR_WINDOW {
            index -= 1;
            let load = self.loads[index];
            let is_slow = graph.nodes[load as usize].kind == Kind::Load(Timing::VectorMemory);
            if !self.is_placed(load) && (is_slow || load <= self.cursor + NEAR_WINDOW) {
                match self.raise(graph, load, LOAD_GROUP) {
                    Some(Obstacle::Time(time)) => wake = wake.min(time),
                    Some(Obstacle::Registers) => break,
                    Some(Obstacle::Node(_)) | None => {}
                }
            }
        }
        self.loads.extract_if(index.., |load| self.states[*load as usize].is_placed).for_each(drop);
        wake
    }

    /// Places later work whose operands are there, until the time `until`.
    fn fill(&mut self, graph: &mut Graph, until: u32, end: u32) {
        for node in self.cursor..end.min(self.cursor + FILL_WINDOW) {
            if self.now >= until {
                break;
            }
            if !self.is_placed(node) && graph.nodes[node as usize].kind == Kind::Compute {
                self.raise(graph, node, FILL_GROUP);
            }
        }
    }

    /// Places `node` here, in a group of at most `size` with what it needs, or else tells what stands in the way.
    #[inline]
    fn raise(&mut self, graph: &mut Graph, node: u32, size: usize) -> Option<Obstacle> {
        let last = self.states[node as usize].obstacle;
        match last {
            Some(Obstacle::Node(other)) if !self.is_placed(other) => last,
            Some(Obstacle::Time(time)) if time > self.now + TOLERANCE => last,
            _ => {
                let obstacle = self.raise_group(graph, node, size).err();
                self.states[node as usize].obstacle = obstacle;
                obstacle
            }
        }
    }

    fn raise_group(&mut self, graph: &mut Graph, root: u32, size: usize) -> Result<(), Obstacle> {
        let gathered = self.gather(graph, root, size);
        self.group.iter().for_each(|&(member, _)| self.states[member as usize].in_group = false);
        gathered?;
        self.group.sort_unstable_by_key(|&(member, _)| member);
        self.reserve_registers(graph)?;
        (0..self.group.len()).for_each(|index| self.append(graph, self.group[index].0));
        Ok(())
    }

    /// Finds `root` and the nodes that it needs and that aren't placed. They must all run without a stall.
    #[inline]
    fn gather(&mut self, graph: &Graph, root: u32, size: usize) -> Result<(), Obstacle> {
        self.group.clear();
        self.group.push((root, Pressure::ZERO));
        let mut next = 0;
        while let Some(&(member, _)) = self.group.get(next) {
            for source in graph.sources(member) {
                let State { is_placed, ready, .. } = self.states[source as usize];
                if ready > self.now + TOLERANCE {
                    return Err(Obstacle::Time(ready));
                } else if !is_placed && matches!(graph.nodes[source as usize].kind, Kind::Load(_)) {
                    return Err(Obstacle::Node(source));
                }
                self.include(graph, source, size)?;
            }
            for earlier in graph.constraints(member) {
                self.include(graph, earlier, size)?;
            }
            next += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn include(&mut self, graph: &Graph, node: u32, size: usize) -> Result<(), Obstacle> {
        let state = &mut self.states[node as usize];
        if state.is_placed || state.in_group {
            return Ok(());
        }
        match state.obstacle {
            // It would only be found again.
            Some(obstacle @ Obstacle::Time(time)) if time > self.now + TOLERANCE => Err(obstacle),
            _ if graph.nodes[node as usize].kind == Kind::Fence || self.group.len() >= size => {
                Err(Obstacle::Node(node))
            }
            _ => {
                state.in_group = true;
                self.group.push((node, Pressure::ZERO));
                Ok(())
            }
        }
    }

    /// Counts the group as placed, unless that takes too many registers here or anywhere that it rises past.
    #[inline]
    fn reserve_registers(&mut self, graph: &mut Graph) -> Result<(), Obstacle> {
        let (mut total, mut overflows) = (Pressure::ZERO, false);
        for (member, change) in &mut self.group {
            *change = graph.place(*member);
            total += *change;
            let interior = Pressure { vgprs: self.states[*member as usize].interior, sgprs: 0 };
            overflows |= self.pressure.overflows(total + interior, self.limit);
        }
        // Each stretch of the old order gains what the members that stood after it change.
        let stretches = self.group.iter().scan((self.cursor, total), |(from, gain), &(to, change)| {
            let stretch = (*from as usize..to as usize, *gain);
            (*from, *gain) = (to, *gain - change);
            Some(stretch)
        });
        let lacks_room = |(nodes, gain): (Range<usize>, Pressure)| {
            self.free_vgprs.lacks(nodes.clone(), gain.vgprs) || self.free_sgprs.lacks(nodes, gain.sgprs)
        };
        if overflows || stretches.clone().any(lacks_room) {
            self.group.iter().for_each(|&(member, _)| graph.take_back(member));
            return Err(Obstacle::Registers);
        }
        for (nodes, gain) in stretches {
            self.free_vgprs.take(nodes.clone(), gain.vgprs);
            self.free_sgprs.take(nodes, gain.sgprs);
        }
        self.pressure += total;
        Ok(())
    }
}
