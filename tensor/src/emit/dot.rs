//! A dot, in tiles that go through shared memory.

use wavesmith_ir::{Axis, Emit, Flags, Op as IrOp, Query, Value};

use super::Emitter;
use super::code::Values;
use super::index::Coordinate;
use crate::fusion::{TILE, Tiling};
use crate::graph::{NodeId, Op};
use crate::shape::product;

/// One operand's part of a workgroup's tile: `TILE` terms of `share * TILE` rows or columns.
struct Panel {
    matrix: NodeId,
    is_k_minor: bool,
    share: i64,
    /// The first of those rows or columns.
    first: Value,
    /// Where those of the last workgroup end.
    bound: i64,
    room: Value,
}

impl Panel {
    /// One more than its width, so that stores along a row hit different banks.
    fn pitch(share: i64) -> i64 {
        share * TILE + 1
    }
}

impl Emitter<'_> {
    pub fn tiles(&mut self, roots: &[NodeId], tiling: Tiling) -> [i64; 2] {
        let (graph, dot) = (self.graph, &self.graph[roots[0]]);
        let (element, dims, depth) = (dot.shape.element, &dot.shape.dims, graph[dot.operands[0]].shape.dims[2]);
        let is_k_minor = if let Op::Dot { is_k_minor } = dot.op { is_k_minor } else { [true; 2] };
        let groups = tiling.groups(dims);
        let group = Coordinate::new(self.query(Query::GroupId(Axis::X)), product(&groups));
        let (group, zero) = (self.regroup(&[group], &groups), self.number(0));
        // A work-item's first row and column in the tile. The others follow at steps of `TILE`.
        let id = Coordinate::new(self.query(Query::LocalId(Axis::X)), TILE * TILE);
        let own = id.split(TILE).map(|it| self.value_of(it));
        let panels = [0, 1].map(|side| {
            let (share, number) = (tiling.0[side], self.value_of(group[1 + side]));
            let (first, room) =
                (self.scale_and_add(number, share * TILE, zero), self.shared(element, TILE * Panel::pitch(share)));
            Panel {
                matrix: dot.operands[side],
                is_k_minor: is_k_minor[side],
                share,
                first,
                bound: groups[1 + side] * share * TILE,
                room,
            }
        });
        let sums = vec![self.constant(element.ty(), 0); product(&tiling.0) as usize];
        let (ends, rounds) = ([zero, self.number(depth)], (depth + TILE - 1) / TILE);
        let sums = self.repeat(ends, TILE, rounds, &sums, |emitter, first_term, sums| {
            panels.iter().for_each(|panel| emitter.fill_panel(panel, group[0], first_term, rounds * TILE, own));
            emitter.pos = dot.pos;
            emitter.meet();
            let sums = emitter.multiply_panels(&panels, own, sums);
            if rounds > 1 {
                emitter.meet();
            }
            sums
        });
        for (number, &sum) in (0..).zip(&sums) {
            let parts = [number / tiling.0[1], number % tiling.0[1]];
            let [(row, has_row), (column, has_column)] = [0, 1].map(|side| {
                let place = self.apply(IrOp::Add, &[panels[side].first, own[side]]);
                let (place, size) = (self.plus(place, parts[side] * TILE), dims[1 + side]);
                (Coordinate::new(place, size), (panels[side].bound > size).then(|| self.is_below(place, size)))
            });
            let exists = self.both(has_row, has_column);
            self.outcomes.insert(roots[0], smallvec::smallvec![sum]);
            self.when(exists, |emitter| {
                roots[1..].iter().for_each(|&root| emitter.hold(root, &[group[0], row, column]));
                emitter.store_held(roots, &[group[0], row, column]);
            });
        }
        [product(&groups), TILE * TILE]
    }

    /// Terms beyond the last are zero. Rows beyond the last repeat it, and their sums are dropped.
    fn fill_panel(&mut self, panel: &Panel, batch: Coordinate, first_term: Value, term_bound: i64, own: [Value; 2]) {
        let shape = &self.graph[panel.matrix].shape;
        let [first_row, term] = if panel.is_k_minor { own } else { [own[1], own[0]] };
        let place = self.apply(IrOp::Add, &[first_term, term]);
        let (k, exists) = self.confine(place, term_bound, shape.dims[2]);
        for part in 0..panel.share {
            let row = self.plus(first_row, part * TILE);
            let place = self.apply(IrOp::Add, &[panel.first, row]);
            let (outer, _) = self.confine(place, panel.bound, shape.dims[1]);
            let (value, zero) =
                (self.element_at(panel.matrix, &[batch, outer, k]), self.constant(shape.element.ty(), 0));
            let value = exists.map_or(value, |exists| self.select(exists, value, zero));
            let address = self.panel_address(panel, term, row);
            self.store(address, shape.element, value);
        }
    }

    fn panel_address(&mut self, panel: &Panel, term: Value, row: Value) -> Value {
        let place = self.scale_and_add(term, Panel::pitch(panel.share), row);
        self.shared_address(panel.room, self.graph.element(panel.matrix), place)
    }

    fn multiply_panels(&mut self, panels: &[Panel; 2], own: [Value; 2], sums: &[Value]) -> Values {
        let (element, ends) = (self.graph.element(panels[0].matrix), [0, TILE].map(|it| self.number(it)));
        self.repeat(ends, 1, TILE, sums, |emitter, term, sums| {
            let [rows, columns] = [0, 1].map(|side| {
                let first = emitter.panel_address(&panels[side], term, own[side]);
                let read = |part| {
                    let address = emitter.apply_int(IrOp::PtrAdd, first, part * TILE * element.bytes() as i64);
                    emitter.load(address, element, Flags::empty())
                };
                (0..panels[side].share).map(read).collect::<Values>()
            });
            let pairs = rows.iter().flat_map(|&left| columns.iter().map(move |&right| (left, right)));
            let add = |((left, right), &sum)| match element.is_float() {
                true => emitter.apply(IrOp::Fma, &[left, right, sum]),
                false => {
                    let product = emitter.apply(IrOp::Mul, &[left, right]);
                    emitter.apply(IrOp::Add, &[product, sum])
                }
            };
            pairs.zip(sums).map(add).collect()
        })
    }
}
