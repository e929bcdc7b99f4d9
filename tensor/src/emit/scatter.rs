//! A scatter, in which each work-item applies a row of updates.

use wavesmith_ir::{Atomic, AtomicOp, Emit, Flags, Inst, Op, Ordering, Scope, Type};

use super::Emitter;
use super::code::Values;
use super::index::Coordinate;
use crate::graph::{Combiner, NodeId};

impl Emitter<'_> {
    pub fn scatter(&mut self, root: NodeId, row: i64, atomic: Option<AtomicOp>, combiner: &Combiner) -> [i64; 2] {
        let (graph, operands) = (self.graph, &self.graph[root].operands);
        let count = operands.len() / 2;
        let (arrays, places, updates) = (&operands[..count], operands[count], &operands[count + 1..]);
        let apply = |emitter: &mut Self, index: [Coordinate; 2], place| {
            let new: Values = updates.iter().map(|&update| emitter.element_at(update, &index)).collect();
            let addresses: Values = arrays.iter().map(|&array| emitter.address(array, &[place])).collect();
            emitter.pos = graph[root].pos;
            if let Some(op) = atomic {
                let atomic = Op::Atomic(Atomic { op, ordering: Ordering::Relaxed, scope: Scope::Device });
                let ty = if op == AtomicOp::Store { Type::Void } else { emitter.ty(new[0]) };
                emitter.emit(Inst::new(atomic, ty, &[addresses[0], new[0]]));
                return;
            }
            let targets = || addresses.iter().zip(arrays).map(|(&address, &array)| (address, graph.element(array)));
            let old: Values = targets().map(|(address, of)| emitter.load(address, of, Flags::empty())).collect();
            let results = emitter.combine(combiner, &old, &new);
            targets().zip(results).for_each(|((address, element), value)| emitter.store(address, element, value));
        };
        self.for_each(graph.count(places) / row, |emitter, own_row| {
            let ends = [0, row].map(|it| emitter.number(it));
            emitter.repeat(ends, 1, row, &[], |emitter, step, _| {
                let (index, size) = ([own_row, Coordinate::new(step, row)], graph.count(root));
                let place = emitter.element_at(places, &index);
                let is_inside = emitter.is_below(place, size);
                emitter.when(Some(is_inside), |emitter| apply(emitter, index, Coordinate::new(place, size)));
                Values::new()
            });
        })
    }
}
