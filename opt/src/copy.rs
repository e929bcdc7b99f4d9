//! Rebuilds a kernel through the folder. This one walk inlines, unrolls and cleans up.
//!
//! Source blocks are visited in an order that keeps loops together. A block is copied only if an edge has arrived at
//! it, so code that a constant condition kills is never touched. The result has no calls and no unreachable blocks,
//! one return, and one preheader and one latch for each loop; a block that is only jumped to from one place is merged
//! into that place.

use smallvec::SmallVec;
use wavesmith_ir::analysis::{Bits, LoopId};
use wavesmith_ir::{Access, Block, Edge, Emit, Flags, FuncId, Function, Inst, List, Op, Pos, Slot, Terminator, Value};

use crate::alias::{Aliases, Objects};
use crate::fold::Folder;
use crate::lists::Lists;
use crate::shape::{Shape, edge_args};
use crate::unroll::TripCount;

#[derive(Clone, Copy)]
pub enum Step {
    Block(Block),
    /// `latch` is `Block::NONE` if the loop has several.
    OpenLoop {
        id: LoopId,
        header: Block,
        latch: Block,
    },
    CloseLoop(Block),
}

/// Lists what the copier does after a function's entry block.
pub fn write_steps(shape: &Shape, steps: &mut Vec<Step>) {
    steps.clear();
    for &block in &shape.order()[1..] {
        steps.push(shape.loops.headed_by(block).map_or(Step::Block(block), |id| {
            let latch = if let [latch] = *shape.entries_and_latches(id).1 { latch } else { Block::NONE };
            Step::OpenLoop { id, header: block, latch }
        }));
        let ended = shape.loops.around(block).take_while(|&id| shape.body(id).last() == Some(&block));
        steps.extend(ended.map(|id| Step::CloseLoop(shape.header(id))));
    }
}

/// What to copy.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub functions: &'a [Function],
    /// One for each function.
    pub steps: &'a [Vec<Step>],
    pub kernel: FuncId,
    /// With these, addresses are shared and repeated loads go. For a kernel without calls.
    pub aliases: Option<&'a Aliases>,
    /// By loop, those to unroll. For a kernel without calls.
    pub unrolled: &'a [Option<TripCount>],
}

/// Where a function's entries start in the copier's tables. With no recursion, its calls can all share them.
#[derive(Clone, Copy)]
struct Bases {
    values: usize,
    /// The list after the last block's is for returns.
    blocks: usize,
    slots: u32,
}

#[derive(Clone, Copy)]
struct Frame {
    function: FuncId,
    bases: Bases,
    next_step: usize,
    /// The block being copied, and the index of its next instruction.
    cursor: Option<(Block, usize)>,
}

/// A copied edge whose target is not there yet.
#[derive(Clone, Copy)]
struct Arrival {
    from: Block,
    side: usize,
    args: List,
    /// The number of rolled loops around `from`.
    depth: u32,
}

#[derive(Clone, Copy)]
enum OpenLoop {
    Rolled { header: Block, latch: Block },
    Unrolled { trips: TripCount, iteration: u32, first_step: usize },
}

/// The buffers of a `Copier`.
#[derive(Default)]
pub struct Tables {
    bases: Vec<Option<Bases>>,
    entered: Vec<FuncId>,
    values: Vec<Value>,
    arrivals: Lists<Arrival>,
    callers: Vec<Frame>,
    loops: Vec<OpenLoop>,
    /// The edges into the block that is being joined, latest first.
    incoming: Vec<Arrival>,
    /// The values that they bring.
    joined: Vec<Value>,
}

struct Copier<'a> {
    out: Folder<'a>,
    tables: &'a mut Tables,
    source: Source<'a>,
    frame: Frame,
    function: &'a Function,
    rolled_depth: u32,
    lost_a_loop: bool,
}

/// Whether a loop turned out never to repeat. Its header's parameters then stay until the next copy.
pub fn copy<'a>(source: Source<'a>, out: Folder<'a>, tables: &'a mut Tables) -> bool {
    tables.entered.drain(..).for_each(|id| tables.bases[id] = None);
    tables.bases.resize(tables.bases.len().max(source.functions.len()), None);
    tables.values.clear();
    tables.arrivals.reset(0);
    let function = &source.functions[source.kernel.index()];
    let bases = Bases { values: 0, blocks: 0, slots: 0 };
    let frame = Frame { function: source.kernel, bases, next_step: 0, cursor: None };
    let mut copier = Copier { out, tables, source, frame, function, rolled_depth: 0, lost_a_loop: false };
    copier.start_kernel();
    copier.run();
    copier.lost_a_loop
}

impl<'a> Copier<'a> {
    fn start_kernel(&mut self) {
        self.tables.joined.clear();
        for (index, &param) in self.function.params().iter().enumerate() {
            let (ty, kernel) = (self.function.ty(param), self.out.function().kernel.as_ref());
            let bits = kernel.map_or(Bits::unknown(ty), |kernel| Bits::of_argument(ty, kernel.arguments[index].kind));
            let copy = self.out.add_param(ty, bits);
            self.tables.joined.push(copy);
        }
        self.start_function(self.source.kernel);
    }

    /// Its arguments are in `joined`.
    fn start_function(&mut self, id: FuncId) {
        self.function = &self.source.functions[id.index()];
        let bases = *self.tables.bases[id].get_or_insert_with(|| {
            let (values, slots) = (self.tables.values.len(), &mut self.out.function_mut().slots);
            self.tables.entered.push(id);
            self.tables.values.resize(values + self.function.insts.len(), Value::NONE);
            slots.extend_from_slice(&self.function.slots);
            let blocks = self.tables.arrivals.add_keys(self.function.blocks.len() + 1);
            Bases { values, blocks, slots: (slots.len() - self.function.slots.len()) as u32 }
        });
        self.frame = Frame { function: id, bases, next_step: 0, cursor: None };
        self.start_block(Block::ENTRY);
    }

    /// Its arguments are in `joined`.
    fn start_block(&mut self, block: Block) {
        for (param, &value) in self.function.blocks[block].params.iter().zip(&self.tables.joined) {
            self.tables.values[self.frame.bases.values + param.index()] = value;
        }
        self.frame.cursor = Some((block, 0));
    }

    fn run(&mut self) {
        loop {
            while let Some((block, first)) = self.frame.cursor.take() {
                self.copy_block(block, first);
            }
            let step = self.source.steps[self.frame.function.index()].get(self.frame.next_step);
            self.frame.next_step += 1;
            match step {
                Some(&Step::Block(block)) => {
                    self.visit(block);
                }
                Some(&Step::OpenLoop { id, header, latch }) => self.open_loop(id, header, latch),
                Some(&Step::CloseLoop(header)) => self.close_loop(header),
                None if self.tables.callers.is_empty() => return self.finish_kernel(),
                None => self.return_to_caller(),
            }
        }
    }

    /// Whether anything has arrived at the block.
    fn visit(&mut self, block: Block) -> bool {
        let is_reached = self.take_arrivals(block);
        if is_reached {
            self.join(self.function.blocks[block].pos);
            self.start_block(block);
        }
        is_reached
    }

    /// Stands for the place that returns go to.
    fn exit(&self) -> Block {
        Block::new(self.function.blocks.len())
    }

    fn join_returns(&mut self) -> bool {
        let returns = self.take_arrivals(self.exit());
        if returns {
            self.join(self.out.function().blocks[self.tables.incoming[0].from].end_pos);
        }
        returns
    }

    fn finish_kernel(&mut self) {
        if self.join_returns() {
            self.out.pos = self.out.function().blocks[self.tables.incoming[0].from].end_pos;
            self.terminate(Terminator::Return(List::EMPTY));
        }
    }

    fn return_to_caller(&mut self) {
        let returns = self.join_returns();
        let Some(caller) = self.tables.callers.pop() else { return };
        self.function = &self.source.functions[caller.function.index()];
        self.frame = Frame { cursor: caller.cursor.filter(|_| returns), ..caller };
        if let Some((block, next)) = self.frame.cursor {
            let first = caller.bases.values + self.function.blocks[block].insts[next - 1].index();
            self.tables.values[first..first + self.tables.joined.len()].copy_from_slice(&self.tables.joined);
        }
    }

    #[inline]
    fn value(&mut self, value: Value) -> Value {
        match self.tables.values[self.frame.bases.values + value.index()] {
            Value::NONE => self.copy_floating(value),
            copy => copy,
        }
    }

    fn copy_floating(&mut self, value: Value) -> Value {
        let mut inst = self.function.insts[value];
        if let Op::Slot(slot) = &mut inst.op {
            *slot = Slot(slot.0 + self.frame.bases.slots);
        }
        debug_assert!(inst.op.is_floating(), "{value:?} is used before it is defined");
        let copy = self.out.emit(inst);
        self.define(value, copy);
        copy
    }

    #[inline]
    fn define(&mut self, value: Value, copy: Value) {
        self.tables.values[self.frame.bases.values + value.index()] = copy;
    }

    fn copy_list(&mut self, values: &[Value]) -> List {
        let start = self.out.function().pool.len() as u32;
        for &value in values {
            let copy = self.value(value);
            self.out.function_mut().pool.push(copy);
        }
        List { start, len: values.len() as u32 }
    }

    fn copy_block(&mut self, block: Block, first: usize) {
        let function = self.function;
        for (index, &value) in function.blocks[block].insts.iter().enumerate().skip(first) {
            let inst = &function.insts[value];
            self.out.pos = function.positions[value];
            match inst.op {
                Op::Call(callee) => return self.inline(callee, function.args(value), (block, index + 1)),
                Op::Load(access) | Op::Store(access)
                    if self.out.mode.simplify && !inst.flags.contains(Flags::VOLATILE) =>
                {
                    self.copy_access(value, access);
                }
                op if op.is_pure() => {
                    let args = self.operands(inst);
                    let copy = self.out.emit(Inst { args, ..*inst });
                    self.define(value, copy);
                }
                _ => self.copy_verbatim(value),
            }
        }
        self.out.pos = function.blocks[block].end_pos;
        self.copy_terminator(block);
    }

    #[inline]
    fn operands(&mut self, inst: &Inst) -> [Value; 3] {
        let mut args = inst.args;
        for arg in args.iter_mut().take_while(|arg| **arg != Value::NONE) {
            *arg = self.value(*arg);
        }
        args
    }

    fn inline(&mut self, callee: FuncId, args: &[Value], resume: (Block, usize)) {
        self.tables.joined.clear();
        for &arg in args {
            let copy = self.value(arg);
            self.tables.joined.push(copy);
        }
        self.tables.callers.push(Frame { cursor: Some(resume), ..self.frame });
        self.start_function(callee);
    }

    fn copy_verbatim(&mut self, value: Value) {
        let inst = &self.function.insts[value];
        let list = inst.op.has_list().then(|| self.copy_list(self.function.args(value)));
        let mut copy = match list {
            Some(list) => Inst::with_list(inst.op, inst.ty, list).with_flags(inst.flags),
            None => Inst { args: self.operands(inst), ..*inst },
        };
        if let Op::Load(access) | Op::Store(access) = &mut copy.op {
            let pointer = self.value(self.function.args(value)[0]);
            let base;
            (base, access.offset) = self.out.split_address(pointer, access.offset, self.source.aliases.is_some());
            match list {
                Some(list) => self.out.function_mut().pool[list.start as usize] = base,
                None => copy.args[0] = base,
            }
        }
        let results = if let Op::Load(access) = inst.op { usize::from(access.count) } else { 1 };
        let copy = self.out.append(copy, results);
        (0..results).for_each(|index| self.define(value.result(index), copy.result(index)));
        if let Some(aliases) = self.source.aliases {
            self.out.clobber(aliases.clobbers(self.function, value));
        }
    }

    /// Splits an access into single values. They are merged again when all else is done.
    fn copy_access(&mut self, value: Value, access: Access) {
        let (inst, args) = (&self.function.insts[value], self.function.args(value));
        let objects = self.source.aliases.map(|aliases| aliases.targets(args[0]));
        let pointer = self.value(args[0]);
        let (base, offset) = self.out.split_address(pointer, access.offset, objects.is_some());
        let size = args.get(1).map_or(inst.ty, |&stored| self.function.ty(stored)).bytes() as usize;
        for index in 0..usize::from(access.count) {
            let distance = (index * size) as u16;
            let align = 1 << (access.align | distance).trailing_zeros();
            let single = Access { offset: offset.wrapping_add(distance.into()), align, count: 1 };
            if let Some(&stored) = args.get(1 + index) {
                let stored = self.value(stored);
                self.out.store(base, stored, single, objects);
            } else {
                let copy = self.out.load(inst.ty, base, single, inst.flags, objects);
                self.define(value.result(index), copy);
            }
        }
    }

    fn terminate(&mut self, terminator: Terminator) {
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

    fn copy_terminator(&mut self, block: Block) {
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
    fn take_arrivals(&mut self, block: Block) -> bool {
        let key = self.frame.bases.blocks + block.index();
        self.tables.incoming.clear();
        self.tables.incoming.extend(self.tables.arrivals.iter(key));
        self.tables.arrivals.clear(key);
        !self.tables.incoming.is_empty()
    }

    fn connect(&mut self, arrival: Arrival, target: Block, arg_count: usize) {
        let args = List { start: arrival.args.start, len: arg_count as u32 };
        self.out.function_mut().blocks[arrival.from].terminator.edges_mut()[arrival.side] = Edge { target, args };
    }

    /// Goes on where the `incoming` edges meet, and leaves their values in `joined`.
    fn join(&mut self, pos: Pos) {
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

    /// For each parameter of a header, the value that its latch passes, if there is just one latch.
    fn next_values(&self, header: Block, latch: Block) -> impl Iterator<Item = (Value, Option<Value>)> + use<'a> {
        let function = self.function;
        let next = if latch == Block::NONE { &[] } else { function.list(edge_args(function, latch, header)) };
        function.blocks[header].params.iter().enumerate().map(|(place, &param)| (param, next.get(place).copied()))
    }

    fn open_loop(&mut self, id: LoopId, header: Block, latch: Block) {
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

    fn close_loop(&mut self, source_header: Block) {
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
