//! Copies terminators, and joins the edges that arrive at a block.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Block, Edge, Emit, List, Op, Pos, Terminator, Value};

use super::{Arrival, Copier, OpenLoop};
use crate::alias::Objects;

impl Copier<'_> {
    pub(super) fn terminate(&mut self, terminator: Terminator) {
        let (block, pos) = (self.out.block(), self.out.pos);
        let data = &mut self.out.function_mut().blocks[block];
        (data.terminator, data.end_pos) = (terminator, pos);
    }

    /// Gives an edge that the target fills in when it is copied.
    fn depart(&mut self, target: Block, side: usize, args: List) -> Edge {
        let arrival = Arrival { from: self.out.block(), side, args, depth: self.rolled_depth };
        self.tables.arrivals.push(self.frame.bases.blocks + target.index(), arrival);
        Edge { target: Block::NONE, args }
    }

    fn jump(&mut self, target: Block, args: List) {
        let args = self.copy_list(self.function.list(args));
        let edge = self.depart(target, 0, args);
        self.terminate(Terminator::Jump(edge));
    }

    pub(super) fn copy_terminator(&mut self, block: Block) {
        match self.function.blocks[block].terminator {
            Terminator::Jump(edge) => self.jump(edge.target, edge.args),
            Terminator::Return(values) => self.jump(self.exit(), values),
            Terminator::Branch(condition, edges) => {
                let condition = self.value(condition);
                match self.known_side(block, condition, &edges) {
                    Some(side) => self.jump(edges[side].target, edges[side].args),
                    None => self.branch(condition, edges),
                }
            }
            end @ (Terminator::Trap | Terminator::Unreachable) => self.terminate(end),
        }
    }

    fn known_side(&self, block: Block, condition: Value, edges: &[Edge; 2]) -> Option<usize> {
        if let Some(&OpenLoop::Unrolled { trips, iteration, .. }) = self.tables.loops.last()
            && let Some(side) = trips.side_taken(block, iteration)
        {
            return Some(side);
        }
        let is_never_taken = |edge: &Edge| {
            let target = &self.function.blocks[edge.target];
            target.terminator == Terminator::Unreachable && target.insts.is_empty()
        };
        let by_promise =
            || edges.iter().position(is_never_taken).filter(|_| self.out.mode.simplify).map(|side| 1 - side);
        self.out.decided(condition).map(|truth| usize::from(!truth)).or_else(by_promise)
    }

    fn branch(&mut self, mut condition: Value, mut edges: [Edge; 2]) {
        if let Some(negated) = self.out.negation_of(condition).filter(|&negated| self.out.decided(negated).is_none()) {
            condition = negated;
            edges.reverse();
        }
        let lists = edges.map(|edge| self.copy_list(self.function.list(edge.args)));
        if edges[0].target == edges[1].target {
            for (first, second) in lists[0].range().zip(lists[1].range()) {
                let pool = &self.out.function().pool;
                self.out.function_mut().pool[first] = self.out.select(condition, pool[first], pool[second]);
            }
            let edge = self.depart(edges[0].target, 0, lists[0]);
            return self.terminate(Terminator::Jump(edge));
        }
        let edges = [0, 1].map(|side| self.depart(edges[side].target, side, lists[side]));
        self.terminate(Terminator::Branch(condition, edges));
    }

    /// Moves a block's arrivals to `incoming`, and says whether there are any.
    pub(super) fn take_arrivals(&mut self, block: Block) -> bool {
        let key = self.frame.bases.blocks + block.index();
        self.tables.incoming.clear();
        self.tables.incoming.extend(self.tables.arrivals.iter(key));
        self.tables.arrivals.clear(key);
        !self.tables.incoming.is_empty()
    }

    pub(super) fn connect(&mut self, arrival: Arrival, target: Block, arg_count: usize) {
        let args = List { start: arrival.args.start, len: arg_count as u32 };
        self.out.function_mut().blocks[arrival.from].terminator.edges_mut()[arrival.side] = Edge { target, args };
    }

    /// Goes on where the `incoming` edges meet, and leaves their values in `joined`.
    pub(super) fn join(&mut self, pos: Pos) {
        self.tables.joined.clear();
        let [arrival] = self.tables.incoming[..] else { return self.join_several(pos) };
        self.tables.joined.extend_from_slice(self.out.function().list(arrival.args));
        if let Terminator::Branch(condition, _) = self.out.function().blocks[arrival.from].terminator {
            let block = self.out.open_block(arrival.from, pos);
            self.connect(arrival, block, 0);
            self.out.assume(condition, arrival.side == 0);
        } else {
            self.out.enter(arrival.from);
        }
    }

    fn join_several(&mut self, pos: Pos) {
        let incoming = std::mem::take(&mut self.tables.incoming);
        let top = incoming.iter().fold(incoming[0].from, |top, arrival| self.out.common_dominator(top, arrival.from));
        let block = self.out.open_block(top, pos);
        if self.source.aliases.is_some() {
            let writes = incoming.iter().map(|arrival| self.out.written_between(top, arrival.from));
            self.out.clobber(writes.fold(Objects::NONE, |all, written| all | written));
        }
        let mut kept = 0;
        for place in 0..incoming[0].args.len as usize {
            let value = self.common_argument(&incoming, place).unwrap_or_else(|| {
                let function = self.out.function();
                let args = incoming.iter().map(|arrival| function.list(arrival.args)[place]);
                let ty = function.ty(function.list(incoming[0].args)[place]);
                let bits = args.map(|arg| self.out.bits(arg)).reduce(Bits::or).unwrap_or(Bits::unknown(ty));
                let pool = &mut self.out.function_mut().pool;
                incoming.iter().for_each(|arrival| pool[arrival.args.range()].swap(kept, place));
                kept += 1;
                self.out.add_param(ty, bits)
            });
            self.tables.joined.push(value);
        }
        incoming.iter().for_each(|&arrival| self.connect(arrival, block, kept));
        self.tables.incoming = incoming;
    }

    /// The one value that all edges bring in a place, undefined ones aside.
    fn common_argument(&self, incoming: &[Arrival], place: usize) -> Option<Value> {
        let arg = |arrival: &Arrival| self.out.function().list(arrival.args)[place];
        let mut defined = incoming.iter().map(arg).filter(|&arg| self.out.op(arg) != Op::Undef);
        let first = defined.next().unwrap_or(arg(&incoming[0]));
        (defined.all(|other| other == first) && self.out.is_available(first)).then_some(first)
    }
}
