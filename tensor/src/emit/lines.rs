//! Kernels in which a team of work-items takes each line: reductions, and elementwise work as a team of one.

use wavesmith_ir::{Axis as GridAxis, Emit, Flags, IntCond, Op as IrOp, Query, Type, Value};

use super::Emitter;
use super::code::Values;
use super::index::Coordinate;
use crate::fusion::{Axis, LEAST_WAVE, Spread};
use crate::graph::{Combiner, NodeId, Op};
use crate::{Element, scalar};

/// A work-item's part in its workgroup.
#[derive(Clone, Copy)]
struct Member {
    spread: Spread,
    id: Value,
    line: Coordinate,
    /// Its place in its team.
    rank: Value,
}

impl Emitter<'_> {
    /// Gives each work-item a line, and `body` whether the line exists. Those beyond the end still take part in
    /// shuffles and barriers, on the last line.
    fn with_member(&mut self, spread: Spread, body: impl FnOnce(&mut Self, Member, Option<Value>)) -> [i64; 2] {
        let Spread { lines, team, is_across } = spread;
        let (teams, groups) = (spread.teams(), spread.groups());
        let id = self.query(Query::LocalId(GridAxis::X));
        let [high, low] = Coordinate::new(id, teams * team).split(if is_across { teams } else { team });
        let [own_team, rank] = if is_across { [low, high] } else { [high, low] }.map(|it| self.value_of(it));
        let group = if groups == 1 { self.number(0) } else { self.query(Query::GroupId(GridAxis::X)) };
        let line = self.scale_and_add(group, teams, own_team);
        if team == 1 {
            let exists = (groups * teams > lines).then(|| self.is_below(line, lines));
            self.when(exists, |emitter| {
                body(emitter, Member { spread, id, line: Coordinate::new(line, lines), rank }, None)
            });
        } else {
            let (line, exists) = self.confine(line, groups * teams, lines);
            body(self, Member { spread, id, line, rank }, exists);
        }
        [groups, teams * team]
    }

    /// Runs `body` once for each of `count` numbers. Gives the number of workgroups and their size.
    pub fn for_each(&mut self, count: i64, body: impl FnOnce(&mut Self, Coordinate)) -> [i64; 2] {
        self.with_member(Spread::of(Axis::flat(count)), |emitter, member, _| body(emitter, member.line))
    }

    pub fn lines(&mut self, roots: &[NodeId], spread: Spread, wide: Axis) -> [i64; 2] {
        self.with_member(spread, |emitter, member, exists| {
            let graph = emitter.graph;
            for &root in roots {
                if let Op::Reduce { axes, combiner } = &graph[root].op {
                    let axis = Axis::of(&graph[graph[root].operands[0]].shape.dims, axes.clone());
                    let totals = emitter.reduce(root, combiner, axis, member);
                    emitter.outcomes.insert(root, totals);
                } else if graph.count(root) == spread.lines {
                    emitter.hold(root, &[member.line]);
                } else {
                    emitter.when(exists, |emitter| emitter.write_line(root, wide, member));
                }
            }
            let leads = (spread.team > 1).then(|| emitter.is_below(member.rank, 1));
            let stores = emitter.both(exists, leads);
            emitter.when(stores, |emitter| emitter.store_held(roots, &[member.line]));
        })
    }

    /// Visits a member's share of its line, with the index and whether it is the first. Shares are interleaved, so
    /// that a team reads neighbouring elements, unless they must be runs.
    fn along_line(
        &mut self,
        axis: Axis,
        member: Member,
        in_runs: bool,
        carried: &[Value],
        visit: impl FnOnce(&mut Self, [Coordinate; 3], Value, &[Value]) -> Values,
    ) -> Values {
        let team = member.spread.team;
        let (ends, step) = if in_runs && team > 1 {
            let start_of = |offset| {
                let rank = self.plus(member.rank, offset);
                let longer_runs = self.apply_int(IrOp::UMin, rank, axis.length % team);
                self.scale_and_add(rank, axis.length / team, longer_runs)
            };
            ([0, 1].map(start_of), 1)
        } else {
            ([member.rank, self.number(axis.length)], team)
        };
        let [outer, inner] = member.line.split(axis.inner);
        self.repeat(ends, step, (axis.length + team - 1) / team, carried, |emitter, place, carried| {
            let is_first = emitter.icmp(IntCond::Eq, place, ends[0]);
            visit(emitter, [outer, Coordinate::new(place, axis.length), inner], is_first, carried)
        })
    }

    fn write_line(&mut self, root: NodeId, axis: Axis, member: Member) {
        self.along_line(axis, member, false, &[], |emitter, index, _, _| {
            let (value, address) = (emitter.define(root, &index), emitter.address(root, &index));
            emitter.store(address, emitter.graph.element(root), value);
            Values::new()
        });
    }

    /// Every member gets the totals. A combiner that isn't known to be commutative sees the elements in their order,
    /// and the initial values once, so that ties and NaNs in an `argmax` fall as they do in a plain loop.
    fn reduce(&mut self, root: NodeId, combiner: &Combiner, axis: Axis, member: Member) -> Values {
        let graph = self.graph;
        let (arrays, initial) = graph[root].operands.split_at(graph[root].operands.len() / 2);
        let takes_initial = member.spread.team == 1 || combiner.may_repeat(graph.splat_bits(initial[0]));
        let initial: Values = initial.iter().map(|&node| self.element_at(node, &[])).collect();
        let in_order = combiner.simple().is_none();
        let own = self.along_line(axis, member, in_order, &initial, |emitter, index, is_first, totals| {
            let values: Values = arrays.iter().map(|&array| emitter.element_at(array, &index)).collect();
            emitter.pos = graph[root].pos;
            let totals = emitter.combine(combiner, totals, &values);
            if takes_initial { totals } else { emitter.select_all(is_first, &values, &totals) }
        });
        let elements: Vec<Element> = arrays.iter().map(|&array| graph.element(array)).collect();
        let totals = self.join_team(own, combiner, &elements, member);
        if takes_initial { totals } else { self.combine(combiner, &initial, &totals) }
    }

    fn select_all(&mut self, condition: Value, if_true: &[Value], if_false: &[Value]) -> Values {
        if_true.iter().zip(if_false).map(|(&yes, &no)| self.select(condition, yes, no)).collect()
    }

    /// Shuffles join the members within each 32 work-items, which any wave holds. Shared memory joins those.
    fn join_team(&mut self, mut totals: Values, combiner: &Combiner, elements: &[Element], member: Member) -> Values {
        let Member { spread, id, .. } = member;
        let nearest = if spread.is_across { spread.teams() } else { 1 };
        let reach = nearest * spread.team;
        for distance in (nearest.ilog2()..reach.min(LEAST_WAVE).ilog2()).map(|bit| 1 << bit) {
            let partner = self.apply_int(IrOp::Xor, id, distance);
            let theirs: Values = totals.iter().zip(elements).map(|(&it, &of)| self.shuffle(it, of, partner)).collect();
            totals = if combiner.simple().is_some() {
                self.combine(combiner, &totals, &theirs)
            } else {
                let is_first = self.icmp(IntCond::ULt, id, partner);
                let (first, second) =
                    (self.select_all(is_first, &totals, &theirs), self.select_all(is_first, &theirs, &totals));
                self.combine(combiner, &first, &second)
            };
        }
        let stride = nearest.max(LEAST_WAVE);
        if reach <= stride {
            return totals;
        }
        let rooms: Values = elements.iter().map(|&it| self.shared(it, spread.teams() * spread.team)).collect();
        for ((&room, &element), &total) in rooms.iter().zip(elements).zip(&totals) {
            let address = self.shared_address(room, element, id);
            self.store(address, element, total);
        }
        self.meet();
        let first = self.apply_int(IrOp::And, id, !(reach - stride));
        let partial = |emitter: &mut Self, offset: Value| -> Values {
            let place = emitter.apply(IrOp::Add, &[first, offset]);
            let read = |(&room, &element)| {
                let address = emitter.shared_address(room, element, place);
                emitter.load(address, element, Flags::empty())
            };
            rooms.iter().zip(elements).map(read).collect()
        };
        let [zero, second, end] = [0, stride, reach].map(|it| self.number(it));
        let totals = partial(self, zero);
        self.repeat([second, end], stride, reach / stride - 1, &totals, |emitter, offset, totals| {
            let theirs = partial(emitter, offset);
            emitter.combine(combiner, totals, &theirs)
        })
    }

    fn shuffle(&mut self, value: Value, element: Element, lane: Value) -> Value {
        let moved = if element.ty() == Type::I1 { Element::U32 } else { element };
        let value = scalar::convert(self, value, element, moved);
        let value = self.apply(IrOp::Shuffle, &[value, lane]);
        scalar::convert(self, value, moved, element)
    }
}
