//! The code between blocks: passing parameters, keeping the masks, and steering the wave.

use wavesmith_ir::{Block, Edge, Op, Terminator, Type, Value};
use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Block as MachineBlock, Class, Generation, Inst, Operand, Temp};

use crate::amd::ops::{Lanes, half_of};
use crate::amd::selection::Selection;
use crate::amd::word::{Location, Word};
use crate::flow::{END, Layout, Plan};

/// The number that the HSA runtime reports as a kernel's own trap.
const TRAP_ID: i32 = 2;

/// The machine blocks and the mask of one place in the layout.
#[derive(Clone, Copy, Debug)]
struct Stop {
    /// Where the wave enters. It differs from `body` if the mask may be empty.
    entry: u32,
    body: u32,
    mask: Option<Temp>,
}

#[derive(Debug, Default)]
pub(crate) struct Steering {
    stops: Vec<Stop>,
    /// The masked places, each after the place of its anchor, with the next to come last.
    anchored: Vec<(u32, u32)>,
    /// For each block parameter, what its edges set.
    variables: Vec<Option<Temp>>,
    /// For each machine block, whether it sets a scalar that belongs to other lanes when it has none itself.
    pub needs_lanes: Vec<bool>,
    end: u32,
    block: MachineBlock,
}

impl Steering {
    pub fn reset(&mut self, layout: &Layout, plan: &Plan, value_count: usize) {
        self.stops.clear();
        self.anchored.clear();
        self.end = 0;
        for ((place, &block), step) in (0..).zip(layout.order()).zip(&plan.steps) {
            let body = self.end + u32::from(step.is_masked && !layout.gathers_all(block));
            self.stops.push(Stop { entry: self.end, body, mask: None });
            self.end = body + 1;
            if step.is_masked {
                self.anchored.push((layout.place(layout.anchor(block)), place));
            }
        }
        self.anchored.sort_unstable_by(|first, second| second.cmp(first));
        self.variables.clear();
        self.variables.resize(value_count, None);
        self.needs_lanes.clear();
        self.needs_lanes.resize(self.end as usize + 1, false);
    }

    fn entry(&self, place: u32) -> u32 {
        self.stops.get(place as usize).map_or(self.end, |stop| stop.entry)
    }

    fn mask(&self, place: u32) -> Option<Temp> {
        self.stops.get(place as usize)?.mask
    }
}

impl Selection<'_> {
    pub fn enter_block(&mut self, place: u32) {
        let stop = self.steering.stops[place as usize];
        if let Some(mask) = stop.mask {
            self.code.emit_on_masks(S_MOV_B64, self.code.exec(), &[mask.into()]);
        }
        if stop.entry != stop.body {
            self.branch_if(S_CBRANCH_EXECZ, self.plan.steps[place as usize].if_empty);
            self.steering.block.wave_successors.push(stop.body);
            self.end_machine_block();
        }
        let params = &self.function.blocks[self.block].params;
        for &param in params {
            let Some(variable) = self.steering.variables[param] else { continue };
            let own = self.code.temp(variable.class, variable.size);
            self.code.emit(COPY, &[own.into()], &[variable.into()]);
            self.define(param, Word::pair(own).into());
        }
        for (low, high) in self.half_partners(params) {
            self.define(params[high], half_of(self.location(params[low]).words[0], true));
        }
    }

    pub fn leave_block(&mut self, place: u32) {
        let terminator = self.function.blocks[self.block].terminator;
        let next = self.plan.steps[place as usize].next;
        for &edge in terminator.edges() {
            if let Some(stop) = self.steering.stops.get(self.layout.place(edge.target) as usize) {
                self.steering.block.lane_successors.push(stop.body);
                self.pass_arguments(edge);
            }
        }
        let mut saved = self.start_masks(place, &terminator);
        match terminator {
            Terminator::Branch(condition, edges) => {
                let mask = self.location(condition);
                let sides = [(edges[0].target, mask), (edges[1].target, mask.inverse())];
                sides.iter().for_each(|&(target, mask)| self.record(target, Lanes::Where(mask)));
                if self.uniformity.branch_diverges(self.block) {
                    self.split_lanes(place, sides, &mut saved);
                } else {
                    self.save_lanes(&mut saved);
                    self.branch_wave(condition, next);
                }
            }
            _ => {
                match terminator {
                    Terminator::Jump(edge) => self.record(edge.target, Lanes::All),
                    Terminator::Trap => self.trap(),
                    Terminator::Return(results) if results.len > 0 => {
                        self.steering.block.lane_successors.push(self.steering.end);
                        self.keep_results(self.function.list(results));
                    }
                    _ => {}
                }
                self.save_lanes(&mut saved);
                self.jump(next[0]);
            }
        }
        self.end_machine_block();
    }

    /// On gfx8 the trap names the queue, until the hazards are resolved.
    fn trap(&mut self) {
        let queue = if self.target.generation == Generation::Gfx8 { self.abi.queue.into() } else { Operand::None };
        self.code.push(Inst::new(S_TRAP, &[], &[queue]).with_imm(TRAP_ID));
    }

    pub fn end_program(&mut self) {
        match self.abi.callee.take() {
            Some(callee) => self.leave_function(callee),
            None => self.code.emit(S_ENDPGM, &[], &[]),
        }
        self.code.end_block(MachineBlock::default());
    }

    fn end_machine_block(&mut self) {
        let loop_depth = self.layout.loops.depth(self.block);
        self.code.end_block(MachineBlock { loop_depth, ..std::mem::take(&mut self.steering.block) });
    }

    /// Makes the masks of the blocks anchored here. Gives the one that is to hold all active lanes, if any.
    fn start_masks(&mut self, place: u32, terminator: &Terminator) -> Option<Temp> {
        let mut saved = None;
        while let Some((_, masked)) = self.steering.anchored.pop_if(|&mut (anchor, _)| anchor == place) {
            let (block, mask) = (self.layout.block_at(masked), self.code.mask());
            self.steering.stops[masked as usize].mask = Some(mask);
            if self.layout.gathers_all(block) {
                self.save_lanes(&mut saved);
                saved = Some(mask);
            } else if terminator.successors().all(|target| target != block) {
                self.code.copy(mask, &[Word::ZERO; 2][..mask.size.into()]);
            }
        }
        saved
    }

    fn save_lanes(&mut self, saved: &mut Option<Temp>) {
        if let Some(mask) = saved.take() {
            self.set_to_lanes(mask.into(), Lanes::All);
        }
    }

    /// Notes lanes in the mask of the block that they go to, unless it has them already.
    fn record(&mut self, target: Block, lanes: Lanes) {
        let place = self.layout.place(target);
        let Some(mask) = self.steering.mask(place).filter(|_| !self.layout.gathers_all(target)) else { return };
        if self.layout.anchor(target) == self.block {
            self.set_to_lanes(mask.into(), lanes);
        } else {
            self.add_lanes(mask, lanes);
        }
    }

    /// Goes on with the lanes for the nearer target.
    fn split_lanes(&mut self, place: u32, sides: [(Block, Location); 2], saved: &mut Option<Temp>) {
        let [first, second] = sides.map(|(target, mask)| (self.layout.place(target), mask));
        let (near, mask) = if first.0 < second.0 { first } else { second };
        let [with_lanes, without] = self.plan.steps[place as usize].next;
        if near == END || self.steering.mask(near).is_some() {
            self.save_lanes(saved);
            return self.jump(with_lanes);
        }
        let opcode = if mask.inverted { S_ANDN1_SAVEEXEC_B64 } else { S_AND_SAVEEXEC_B64 };
        if let Some(saved) = saved.take_if(|_| self.target.has_opcode(opcode)) {
            let operand = self.code.mask_operand(mask.words.into());
            self.code.emit_on_masks(opcode, saved.into(), &[operand]);
        } else {
            self.save_lanes(saved);
            self.set_to_lanes(self.code.exec(), Lanes::Where(mask));
        }
        self.branch([S_CBRANCH_EXECNZ, S_CBRANCH_EXECZ], [with_lanes, without]);
    }

    fn branch_wave(&mut self, condition: Value, next: [u32; 2]) {
        if next[0] == next[1] {
            return self.jump(next[0]);
        }
        let inverted = self.test(condition);
        self.branch(if inverted { [S_CBRANCH_SCC0, S_CBRANCH_SCC1] } else { [S_CBRANCH_SCC1, S_CBRANCH_SCC0] }, next);
    }

    /// Each opcode goes to its place. The one whose place comes next in the code is left out.
    fn branch(&mut self, opcodes: [Opcode; 2], places: [u32; 2]) {
        let taken = usize::from(self.follows(places[0]));
        self.branch_if(opcodes[taken], places[taken]);
        self.jump(places[1 - taken]);
    }

    fn follows(&self, place: u32) -> bool {
        self.steering.entry(place) as usize == self.code.program.blocks.len() + 1
    }

    fn branch_if(&mut self, opcode: Opcode, place: u32) {
        let target = self.steering.entry(place);
        self.code.emit(opcode, &[], &[Operand::Block(target)]);
        self.steering.block.wave_successors.push(target);
    }

    fn jump(&mut self, place: u32) {
        if self.follows(place) {
            let target = self.steering.entry(place);
            self.steering.block.wave_successors.push(target);
        } else if place == END && !self.abi.info.is_function {
            self.code.emit(S_ENDPGM, &[], &[]);
        } else {
            self.branch_if(S_BRANCH, place);
        }
    }

    /// Every active lane sets the variables, whichever edge it takes: one that goes elsewhere sets them again
    /// before it arrives. So no edge needs a block of its own.
    fn pass_arguments(&mut self, edge: Edge) {
        let params = &self.function.blocks[edge.target].params;
        let (args, partners) = (self.function.list(edge.args), self.half_partners(params));
        for (index, (&param, &arg)) in params.iter().zip(args).enumerate() {
            if self.use_counts[param] == 0 || partners.binary_search_by_key(&index, |pair| pair.1).is_ok() {
                continue;
            }
            let ty = self.function.ty(param);
            let is_scalar = ty == Type::I1 || (self.uniformity.is_uniform(param) && !ty.is_float());
            let earlier = self.steering.variables[param];
            let class = if is_scalar { Class::Sgpr } else { Class::Vgpr };
            let variable = earlier.unwrap_or_else(|| self.code.temp(class, self.word_count(param)));
            self.steering.variables[param] = Some(variable);
            if ty == Type::I1 && self.uniformity.is_join(edge.target) {
                let outermost = self.layout.loops_left(self.block, edge.target).last();
                self.join_mask(variable, self.location(arg), earlier.is_none(), outermost);
                continue;
            }
            self.steering.needs_lanes[self.code.program.blocks.len()] |= is_scalar;
            if ty == Type::I1 {
                self.copy_mask(variable, self.location(arg));
            } else if let Ok(pair) = partners.binary_search_by_key(&index, |pair| pair.0) {
                let both = self.pack_halves(arg, args[partners[pair].1]);
                self.code.copy(variable, &[both]);
            } else if self.function.op(arg) == Op::Undef {
                self.code.emit(UNDEF, &[variable.into()], &[]);
            } else {
                let words = self.pair(arg);
                self.code.copy(variable, &words[..variable.size.into()]);
            }
        }
    }

    /// Sets the active lanes' bits in a mask that other lanes set at other times, perhaps in earlier iterations
    /// of `in_loop`.
    fn join_mask(&mut self, variable: Temp, mask: Location, is_first: bool, in_loop: Option<usize>) {
        match in_loop {
            None if is_first => return self.copy_mask(variable, mask),
            Some(id) if is_first => {
                let preheader = self.steering.stops[self.layout.place(self.layout.preheader(id)) as usize].body;
                self.code.program.blocks[preheader as usize].insts.push(Inst::new(UNDEF, &[variable.into()], &[]));
            }
            _ => {}
        }
        self.merge_mask(variable, mask);
    }

    /// A value that outlives a divergent loop goes where each lane keeps its own last one.
    pub fn copy_value(&mut self, copy: Value) -> Location {
        let mut location = self.location(self.function.insts[copy].args[0]);
        if !self.uniformity.is_escape(copy) {
            return location;
        }
        if self.function.ty(copy) == Type::I1 {
            let variable = self.code.mask();
            let outermost = self.layout.loops.around(self.block).filter(|&id| self.uniformity.loop_diverges(id)).last();
            self.join_mask(variable, location, true, outermost);
            return Word::pair(variable).into();
        }
        for word in location.words.iter_mut().filter(|word| word.temp().is_some() && !word.is_vector()) {
            let own = self.code.temp(Class::Vgpr, 1);
            self.code.copy(own, &[*word]);
            *word = own.into();
        }
        location
    }
}
