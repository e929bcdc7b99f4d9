//! What each instruction must follow, and which values it starts and ends.

use std::ops::Range;

use wavesmith_isa::{Inst, Opcode, Operand, Props, Reg, Temps, Timing};

use super::memory::MemoryOrder;
use super::pressure::Pressure;
use crate::{REGISTER_COUNT, issue_time, names, register};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Compute,
    /// A copy that allocation will probably remove.
    Free,
    /// Its result comes late.
    Load(Timing),
    Store,
    /// It orders memory accesses, and the wave may stall there.
    Fence,
    /// Nothing moves across it.
    Pinned,
}

/// One instruction, or a run from a write of SCC or VCC to its last read. Such runs move whole, so the two are dead
/// between nodes and order nothing.
#[derive(Clone, Debug)]
pub struct Node {
    pub insts: Range<u32>,
    pub kind: Kind,
    pub issue_time: u32,
    /// The registers of its results that something reads.
    pub results: Pressure,
    reads: Range<u32>,
    /// The head of its chain in `Graph::edges`.
    edges: u32,
}

/// What a word holds from one write to the next.
#[derive(Clone, Copy, Debug)]
struct Value {
    /// `NONE` if it comes from another block.
    writer: u32,
    /// The head of its chain in `Graph::reads`.
    last_read: u32,
    /// The reads that are not placed yet, and one more if it outlives the block.
    uses: u32,
    weight: Pressure,
}

#[derive(Clone, Copy, Debug)]
struct Read {
    value: u32,
    reader: u32,
    previous: u32,
}

/// A dependence other than on a value.
#[derive(Clone, Copy, Debug)]
struct Edge {
    earlier: u32,
    next: u32,
}

/// The nodes of one block, in its order.
#[derive(Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    values: Vec<Value>,
    reads: Vec<Read>,
    edges: Vec<Edge>,
    /// The latest value of each register, and then of each word of a temporary, plus `first_value`.
    current: Vec<u32>,
    /// It grows with each block, which puts all that `current` holds out of range.
    first_value: u32,
    joins_previous: Vec<bool>,
    memory: MemoryOrder,
}

impl Graph {
    pub fn reset(&mut self, temps: &Temps) {
        self.values.clear();
        self.first_value = 1;
        self.current.clear();
        self.current.resize(REGISTER_COUNT + temps.word_count(), 0);
    }

    pub fn build(&mut self, insts: &[Inst], is_entry: bool, live_out: &[u32]) {
        self.first_value += self.values.len() as u32;
        self.values.clear();
        self.nodes.clear();
        self.reads.clear();
        self.edges.clear();
        self.memory.reset();
        self.find_runs(insts);
        let is_input = |inst: &&Inst| inst.opcode == Opcode::COPY && register(&inst.srcs[0]).is_some();
        let inputs = if is_entry { insts.iter().take_while(is_input).count() } else { 0 };
        for (position, inst) in insts.iter().enumerate() {
            let kind = if position < inputs { Kind::Pinned } else { classify(inst) };
            self.add_inst(insts, position, kind, inst);
        }
        for &word in live_out {
            let latest = self.latest(REGISTER_COUNT + word as usize);
            if let Some(value) = self.values.get_mut(latest) {
                value.uses += 1;
            }
        }
        for value in self.values.iter().filter(|value| value.uses > 0) {
            if let Some(node) = self.nodes.get_mut(value.writer as usize) {
                node.results += value.weight;
            }
        }
    }

    /// An index into `values`, which is out of range if the block has not named the word yet.
    #[inline]
    fn latest(&self, word: usize) -> usize {
        self.current[word].wrapping_sub(self.first_value) as usize
    }

    fn find_runs(&mut self, insts: &[Inst]) {
        self.joins_previous.clear();
        self.joins_previous.resize(insts.len(), false);
        let mut live = Props::empty();
        for (inst, joins) in insts.iter().zip(&mut self.joins_previous).skip(1).rev() {
            let info = inst.opcode.info();
            if !live.is_empty() {
                live.set(Props::READS_SCC, live.contains(Props::READS_SCC) && !info.has(Props::WRITES_SCC));
                live.set(Props::READS_VCC, live.contains(Props::READS_VCC) && !names(&inst.defs, Reg::VCC));
            }
            live |= info.props & (Props::READS_SCC | Props::READS_VCC);
            if names(&inst.srcs, Reg::VCC) || names(&inst.defs[..1], Reg::VCC) && inst.reads_result() {
                live |= Props::READS_VCC;
            }
            let follows_getpc = inst.srcs[..2].iter().any(|source| matches!(source, Operand::DataDistance { .. }));
            *joins = !live.is_empty() || follows_getpc;
        }
    }

    #[inline]
    fn add_inst(&mut self, insts: &[Inst], position: usize, kind: Kind, inst: &Inst) {
        let first_read = self.reads.len() as u32;
        if !self.joins_previous[position] {
            let (insts, reads) = (position as u32..position as u32, first_read..first_read);
            self.nodes.push(Node { insts, kind, issue_time: 0, results: Pressure::ZERO, reads, edges: NONE });
        }
        let id = self.nodes.len() as u32 - 1;
        for source in &inst.srcs {
            self.read(id, source);
        }
        if inst.reads_result() {
            self.read(id, &inst.defs[0]);
        }
        if inst.opcode.info().has(Props::READS_M0) {
            self.read(id, &Reg::M0.into());
        }
        match kind {
            Kind::Load(_) | Kind::Store | Kind::Fence => self.order_access(id, insts, position),
            Kind::Free => self.keep_coalescible(inst),
            Kind::Compute | Kind::Pinned => {}
        }
        for result in &inst.defs {
            self.write(id, result);
        }
        let node = &mut self.nodes[id as usize];
        if !node.insts.is_empty() {
            let computes = |kind| matches!(kind, Kind::Compute | Kind::Free);
            node.kind = if computes(kind) && computes(node.kind) { Kind::Compute } else { Kind::Pinned };
        }
        node.insts.end += 1;
        node.reads.end = self.reads.len() as u32;
        node.issue_time += if kind == Kind::Free { 0 } else { issue_time(inst) };
    }

    #[inline(always)]
    fn read(&mut self, reader: u32, operand: &Operand) {
        let Some((words, weight)) = words(operand) else { return };
        for word in words {
            let (mut index, last_read) = (self.latest(word), self.reads.len() as u32);
            let previous = match self.values.get_mut(index) {
                Some(value) => {
                    value.uses += 1;
                    std::mem::replace(&mut value.last_read, last_read)
                }
                None => {
                    index = self.values.len();
                    self.add_value(word, Value { writer: NONE, last_read, uses: 1, weight });
                    NONE
                }
            };
            self.reads.push(Read { value: index as u32, reader, previous });
        }
    }

    #[inline(always)]
    fn write(&mut self, writer: u32, operand: &Operand) {
        let Some((words, weight)) = words(operand) else { return };
        for word in words {
            if let Some(&old) = self.values.get(self.latest(word)) {
                self.follow_value(writer, old);
            }
            self.add_value(word, Value { writer, last_read: NONE, uses: 0, weight });
        }
    }

    #[inline(always)]
    fn add_value(&mut self, word: usize, value: Value) {
        self.current[word] = self.first_value + self.values.len() as u32;
        self.values.push(value);
    }

    /// Keeps `later` after those of a value's writer and readers that come before it.
    fn follow_value(&mut self, later: u32, Value { writer, mut last_read, .. }: Value) {
        link(&mut self.nodes, &mut self.edges, writer, later);
        while let Some(read) = self.reads.get(last_read as usize) {
            link(&mut self.nodes, &mut self.edges, read.reader, later);
            last_read = read.previous;
        }
    }

    /// A copy's two sides can share a register only if the source is written after the old contents are last read.
    fn keep_coalescible(&mut self, copy: &Inst) {
        let (Some((to, _)), Some((from, _))) = (words(&copy.defs[0]), words(&copy.srcs[0])) else { return };
        for (to, from) in to.zip(from) {
            if let [Some(&old), Some(new)] = [to, from].map(|word| self.values.get(self.latest(word)))
                && new.writer != NONE
            {
                self.follow_value(new.writer, old);
            }
        }
    }

    fn order_access(&mut self, id: u32, insts: &[Inst], position: usize) {
        // Values are numbered in order, so a write to any of an address's words raises the greatest.
        let version =
            |operand: &Operand| words(operand).and_then(|(words, _)| self.current[words].iter().copied().max());
        self.memory.add(id, insts, position, version, |earlier| link(&mut self.nodes, &mut self.edges, earlier, id));
    }

    /// The nodes in this block whose results `node` reads, with repeats.
    #[inline]
    pub fn sources(&self, node: u32) -> impl Iterator<Item = u32> {
        let writers = self.reads_of(node).iter().map(|read| self.values[read.value as usize].writer);
        writers.filter(move |&writer| writer < node)
    }

    /// The nodes that `node` must follow for other reasons than their results.
    #[inline]
    pub fn constraints(&self, node: u32) -> impl Iterator<Item = u32> {
        let first = self.edges.get(self.nodes[node as usize].edges as usize);
        std::iter::successors(first, |edge| self.edges.get(edge.next as usize)).map(|edge| edge.earlier)
    }

    #[inline]
    fn reads_of(&self, node: u32) -> &[Read] {
        let reads = &self.nodes[node as usize].reads;
        &self.reads[reads.start as usize..reads.end as usize]
    }

    /// Counts a node's reads as done, and gives the change in pressure.
    #[inline(always)]
    pub fn place(&mut self, node: u32) -> Pressure {
        let Node { reads, results, .. } = &self.nodes[node as usize];
        let mut change = *results;
        for read in &self.reads[reads.start as usize..reads.end as usize] {
            let value = &mut self.values[read.value as usize];
            value.uses -= 1;
            if value.uses == 0 {
                change -= value.weight;
            }
        }
        change
    }

    /// Undoes [`Self::place`].
    #[inline]
    pub fn take_back(&mut self, node: u32) {
        let reads = &self.nodes[node as usize].reads;
        for read in &self.reads[reads.start as usize..reads.end as usize] {
            self.values[read.value as usize].uses += 1;
        }
    }

    /// The registers that placing `node` would free, among the values that exist already.
    pub fn frees(&self, node: u32, is_placed: impl Fn(u32) -> bool) -> Pressure {
        let values = self.reads_of(node).iter().map(|read| &self.values[read.value as usize]);
        let ending = values.filter(|value| value.uses == 1 && (value.writer == NONE || is_placed(value.writer)));
        ending.fold(Pressure::ZERO, |sum, value| sum + value.weight)
    }
}

#[inline]
fn link(nodes: &mut [Node], edges: &mut Vec<Edge>, earlier: u32, later: u32) {
    if earlier < later {
        let head = &mut nodes[later as usize].edges;
        edges.push(Edge { earlier, next: *head });
        *head = edges.len() as u32 - 1;
    }
}

/// An operand's places in `Graph::current`, and what each weighs.
#[inline(always)]
fn words(operand: &Operand) -> Option<(Range<usize>, Pressure)> {
    match operand {
        Operand::Temp(temp) => {
            let words = temp.words();
            Some((REGISTER_COUNT + words.start..REGISTER_COUNT + words.end, Pressure::of(temp.class, 1)))
        }
        Operand::Reg(reg)
            if !reg.overlaps(Reg::VCC) && reg.index != Reg::NULL.index && reg.indices().end <= REGISTER_COUNT =>
        {
            Some((reg.indices(), Pressure::ZERO))
        }
        _ => None,
    }
}

/// Every LDS access of gfx8 reads it.
#[inline]
fn is_lds_limit(inst: &Inst) -> bool {
    inst.opcode == Opcode::S_MOV_B32 && inst.defs[0] == Reg::M0.into() && inst.srcs[0] == Operand::word(u32::MAX)
}

#[inline]
fn classify(inst: &Inst) -> Kind {
    let info = inst.opcode.info();
    if info.has(Props::BRANCH | Props::WRITES_EXEC) || names(&inst.defs[..1], Reg::EXEC) || is_lds_limit(inst) {
        return Kind::Pinned;
    }
    if info.has(Props::SIDE_EFFECT) {
        let orders_memory = matches!(
            inst.opcode,
            Opcode::S_WAITCNT | Opcode::S_BARRIER | Opcode::S_BARRIER_SIGNAL | Opcode::S_BARRIER_WAIT
        ) || info.format.is_vmem();
        return if orders_memory { Kind::Fence } else { Kind::Pinned };
    }
    match info.timing {
        Timing::ScalarMemory | Timing::Lds | Timing::VectorMemory if inst.defs[0] == Operand::None => Kind::Store,
        Timing::ScalarMemory | Timing::Lds | Timing::VectorMemory => Kind::Load(info.timing),
        _ if inst.opcode == Opcode::UNDEF => Kind::Free,
        _ if inst.opcode == Opcode::COPY && inst.defs[0].class() == inst.srcs[0].class() => Kind::Free,
        _ => Kind::Compute,
    }
}
