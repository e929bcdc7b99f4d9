//! Blocks and branches.
//!
//! Threads of a warp that have parted need not meet again by themselves. So a kernel with an operation across lanes
//! that only some of them reach goes in lockstep: every thread visits every block in order, votes on whether it
//! wants that block, and skips it if not. The vote gives the block's members.

use wavesmith_ir::{Block, Edge, Op, Terminator, UnrollHint};

use super::kernel::{Selection, move_suffix};
use super::text::{Class, Operand};
use crate::Error;
use crate::flow::END;

const ALL_LANES: Operand = Operand::Integer(-1);

fn label(place: u32) -> Operand {
    Operand::Symbol('L', place)
}

impl Selection<'_> {
    pub fn write_blocks(&mut self, lockstep: bool) -> Result<(), Error> {
        // In lockstep, the place of the block that a thread wants next.
        let wanted = lockstep.then(|| self.text.register(Class::Word));
        for (place, &block) in (0..).zip(self.layout.order()) {
            if place > 0 {
                self.text.label(label(place));
            }
            if self.layout.loops.headed_by(block).is_some() && self.function.blocks[block].hint == UnrollHint::Never {
                self.text.directive(".pragma \"nounroll\"");
            }
            match wanted {
                Some(wanted) => self.write_in_lockstep(place, block, wanted)?,
                None => {
                    self.write_body(block)?;
                    self.write_branches(place, block);
                }
            }
        }
        self.text.leave(None);
        Ok(())
    }

    fn write_body(&mut self, block: Block) -> Result<(), Error> {
        let data = &self.function.blocks[block];
        for &param in data.params.iter().filter(|_| block != Block::ENTRY) {
            if self.variables[param] != Operand::None {
                self.operands[param] = self.copy(self.function.ty(param), self.variables[param]);
            }
        }
        for (index, &value) in data.insts.iter().enumerate() {
            match self.function.op(value) {
                Op::Barrier => self.text.effect(&["bar.sync"], &[Operand::Integer(0).into()]),
                op @ Op::Fence(ordering, _) if op.is_wave_wide() => self.warp_barrier(ordering),
                Op::Fence(ordering, scope) if !self.is_part_of_barrier(&data.insts, index) => {
                    self.fence(ordering, scope)
                }
                Op::Fence(..) => {}
                _ => self.select(value).map_err(|kind| Error { pos: self.function.positions[value], kind })?,
            }
        }
        data.terminator.edges().iter().for_each(|&edge| self.pass_arguments(edge));
        match data.terminator {
            Terminator::Trap => self.text.effect(&["trap"], &[]),
            Terminator::Return(values) => self.store_results(self.function.list(values)),
            _ => {}
        }
        Ok(())
    }

    fn pass_arguments(&mut self, edge: Edge) {
        for (&param, &arg) in self.function.blocks[edge.target].params.iter().zip(self.function.list(edge.args)) {
            if self.use_counts[param] == 0 {
                continue;
            }
            let ty = self.function.ty(param);
            if self.variables[param] == Operand::None {
                self.variables[param] = self.text.register(Class::of(ty));
            }
            let operand = self.operand(arg);
            self.text.set(self.variables[param], &["mov", move_suffix(ty)], &[operand]);
        }
    }

    fn write_branches(&mut self, place: u32, block: Block) {
        let next = if place as usize + 1 == self.layout.order().len() { END } else { place + 1 };
        let go = |selection: &mut Self, guard: Option<(Operand, bool)>, to: u32| match to {
            _ if to == next && guard.is_none() => {}
            END => selection.text.leave(guard),
            _ => selection.text.branch(guard, label(to)),
        };
        match self.function.blocks[block].terminator {
            Terminator::Jump(edge) => go(self, None, self.layout.place(edge.target)),
            Terminator::Branch(condition, edges) => {
                let (condition, places) = (self.operand(condition), edges.map(|edge| self.layout.place(edge.target)));
                let taken = usize::from(places[0] == next);
                go(self, Some((condition, taken == 0)), places[taken]);
                go(self, None, places[1 - taken]);
            }
            _ => go(self, None, END),
        }
    }

    /// A thread that ends leaves at once, so that neither votes nor barriers wait for it. One that returns to a
    /// caller would still be waited for, so it stays until the last block.
    fn write_in_lockstep(&mut self, place: u32, block: Block, wanted: Operand) -> Result<(), Error> {
        let number = |place: u32| Operand::Integer((place as i32).into());
        let skipped = Operand::Symbol('S', place);
        if place > 0 {
            let wants = self.text.compute(Class::Predicate, &["setp.eq.s32"], &[wanted, number(place)]);
            self.members = self.vote(Class::Word, ".ballot.b32", wants, ALL_LANES);
            self.text.branch(Some((wants, false)), skipped);
        }
        self.write_body(block)?;
        let terminator = self.function.blocks[block].terminator;
        let places: Vec<u32> = terminator.successors().map(|target| self.layout.place(target)).collect();
        if let Terminator::Branch(condition, _) = terminator {
            let condition = self.operand(condition);
            self.text.set(wanted, &["selp.b32"], &[number(places[0]), number(places[1]), condition]);
        } else {
            self.text.set(wanted, &["mov.b32"], &[number(places.first().copied().unwrap_or(END))]);
        }
        if self.function.kernel.is_some() && (places.is_empty() || places.contains(&END)) {
            let is_done = self.text.compute(Class::Predicate, &["setp.eq.s32"], &[wanted, number(END)]);
            self.text.leave(Some((is_done, true)));
        }
        self.text.label(skipped);
        if let Some(&header) = places.iter().find(|&&target| target <= place) {
            let repeats = self.text.compute(Class::Predicate, &["setp.eq.s32"], &[wanted, number(header)]);
            let any_repeats = self.vote(Class::Predicate, ".any.pred", repeats, ALL_LANES);
            self.text.branch(Some((any_repeats, true)), label(header));
        }
        Ok(())
    }
}
