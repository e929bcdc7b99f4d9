//! Copies loops, either once or once for each iteration.

use smallvec::SmallVec;
use wavesmith_ir::analysis::{Bits, LoopId};
use wavesmith_ir::{Block, Edge, Emit, Terminator, Value};

use super::{Arrival, Copier, OpenLoop};
use crate::shape::edge_args;

impl<'a> Copier<'a> {
    /// For each parameter of a header, the value that its latch passes, if there is just one latch.
    fn next_values(&self, header: Block, latch: Block) -> impl Iterator<Item = (Value, Option<Value>)> + use<'a> {
        let function = self.function;
        let next = if latch == Block::NONE { &[] } else { function.list(edge_args(function, latch, header)) };
        function.blocks[header].params.iter().enumerate().map(|(place, &param)| (param, next.get(place).copied()))
    }

    pub(super) fn open_loop(&mut self, id: LoopId, header: Block, latch: Block) {
        if !self.visit(header) {
            return self.tables.loops.push(OpenLoop::Rolled { header: Block::NONE, latch });
        }
        if let Some(&Some(trips)) = self.source.unrolled.get(id) {
            return self.tables.loops.push(OpenLoop::Unrolled {
                trips,
                iteration: 0,
                first_step: self.frame.next_step,
            });
        }
        let (data, preheader) = (&self.function.blocks[header], self.out.block());
        let copy = self.out.open_block(preheader, data.pos);
        let mut args = SmallVec::<[Value; 16]>::new();
        for (param, next) in self.next_values(header, latch).filter(|&(param, next)| next != Some(param)) {
            let (ty, first) = (self.function.ty(param), self.value(param));
            let induction = |next| Bits::of_induction(self.function, param, self.out.bits(first), next);
            let bits = next.filter(|_| self.out.mode.simplify).map_or(Bits::unknown(ty), induction);
            let changing = self.out.add_param(ty, bits);
            self.define(param, changing);
            args.push(first);
        }
        let function = self.out.function_mut();
        function.blocks[preheader].terminator = Terminator::Jump(Edge { target: copy, args: function.add_list(&args) });
        function.blocks[copy].hint = data.hint;
        if let Some(aliases) = self.source.aliases {
            self.out.clobber(aliases.loop_clobbers(id));
        }
        self.rolled_depth += 1;
        self.tables.loops.push(OpenLoop::Rolled { header: copy, latch });
    }

    pub(super) fn close_loop(&mut self, source_header: Block) {
        match self.tables.loops.pop() {
            Some(OpenLoop::Unrolled { trips, iteration, first_step }) if self.visit(source_header) => {
                self.tables.loops.push(OpenLoop::Unrolled { trips, iteration: iteration + 1, first_step });
                self.frame.next_step = first_step;
            }
            Some(OpenLoop::Rolled { header, latch }) if header != Block::NONE => {
                if self.take_arrivals(source_header) {
                    self.add_back_edge(source_header, latch, header);
                } else {
                    self.lost_a_loop = true;
                }
                self.rolled_depth -= 1;
            }
            _ => {}
        }
    }

    fn add_back_edge(&mut self, source_header: Block, source_latch: Block, header: Block) {
        let arrival = match self.tables.incoming[..] {
            [arrival] if arrival.depth == self.rolled_depth => arrival,
            _ => {
                self.out.pos = self.out.function().blocks[self.tables.incoming[0].from].end_pos;
                self.join(self.out.pos);
                let args = self.out.function_mut().add_list(&self.tables.joined);
                self.terminate(Terminator::Jump(Edge::to(header)));
                Arrival { from: self.out.block(), side: 0, args, depth: self.rolled_depth }
            }
        };
        let mut kept = 0;
        for (place, (param, next)) in self.next_values(source_header, source_latch).enumerate() {
            self.out.function_mut().pool[arrival.args.range()].swap(kept, place);
            kept += usize::from(next != Some(param));
        }
        self.connect(arrival, header, kept);
    }
}
