//! Blocks, branches, phis and calls; values used before their definition; the start and end of a function.
//!
//! One source block may become several, so phis are matched to edges only when the function is complete.

use wavesmith_ir::analysis::Cfg;
use wavesmith_ir::{
    Block, Edge, Emit, Flags, FuncId, Function, Inst, IntCond, List, Op, Pos, Terminator, UnrollHint, Value,
};

use super::{Lowering, Operand, Parts, TypeId};
use crate::error::{Error, Result};

/// A switch with more cases is searched by halves.
const LONGEST_CHAIN: usize = 6;

#[derive(Default)]
pub(super) struct Flow {
    /// The source block that each block is a piece of.
    sources: Vec<Block>,
    /// Lent to the open block, so that each block allocates once, at its final size.
    buffer: Vec<Value>,
    /// Instructions for the start of the entry block.
    hoisted: Vec<Value>,
    incoming: Vec<Incoming>,
    /// By placeholder: the value that it stands for.
    definitions: Vec<Value>,
    placeholders: Vec<Value>,
    /// Whether anything but a phi may have used a placeholder.
    placeholders_spread: bool,
    hinted_latches: Vec<(Block, UnrollHint)>,
    /// The blocks other than the entry that allocate private memory.
    pub allocating: Vec<(Block, Pos)>,
}

impl Flow {
    #[inline]
    pub fn incoming_count(&self) -> usize {
        self.incoming.len()
    }
}

/// The state before a phi's entry is read.
pub struct Mark {
    block: Block,
    insts: usize,
    placeholders_spread: bool,
}

/// One part of one entry of a phi.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Incoming {
    target: Block,
    from: Block,
    param: Value,
    value: Value,
}

impl Lowering {
    /// Opens the entry block of a function that will have about this many source instructions.
    pub fn begin_function(&mut self, pos: Pos, instructions: usize) {
        self.pos = pos;
        self.function = Function {
            pos,
            insts: Vec::with_capacity(instructions),
            positions: Vec::with_capacity(instructions),
            pool: Vec::with_capacity(instructions / 2),
            blocks: Vec::with_capacity(instructions / 8),
            ..Function::default()
        };
        let entry = self.new_block();
        self.open(entry);
    }

    /// Every block must have its terminator, and every placeholder its definition.
    pub fn finish_function(&mut self, result: TypeId) -> Result<Function> {
        self.function.blocks[Block::ENTRY].insts.splice(0..0, self.flow.hoisted.drain(..));
        self.replace_placeholders();
        self.pass_block_arguments()?;
        self.place_hints();
        self.check_allocations()?;
        self.function.results = self.types.part_types(result).to_vec();
        self.finished_values += self.function.insts.len() + self.function.pool.len() + self.parts.len();
        self.parts.clear();
        self.flow.sources.clear();
        Ok(std::mem::take(&mut self.function))
    }

    /// Makes a source block, to be opened later.
    #[inline]
    pub fn new_block(&mut self) -> Block {
        let block = self.function.add_block(self.pos);
        self.flow.sources.push(block);
        block
    }

    #[inline]
    pub fn open(&mut self, block: Block) {
        self.block = block;
        let data = &mut self.function.blocks[block];
        data.pos = self.pos;
        std::mem::swap(&mut data.insts, &mut self.flow.buffer);
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.block != Block::NONE
    }

    #[inline]
    pub fn terminate(&mut self, terminator: Terminator) {
        self.builder().terminate(terminator);
        let insts = &mut self.function.blocks[self.block].insts;
        self.flow.buffer = std::mem::replace(insts, insts.to_vec());
        self.flow.buffer.clear();
        self.block = Block::NONE;
    }

    #[inline]
    pub fn jump(&mut self, target: Block) {
        self.terminate(Terminator::Jump(Edge::to(target)));
    }

    #[inline]
    pub fn branch(&mut self, condition: Operand, targets: [Block; 2]) -> Result<()> {
        self.check_type(condition.ty, TypeId::BOOL)?;
        self.terminate(Terminator::Branch(self.part(condition, 0), targets.map(Edge::to)));
        Ok(())
    }

    /// Marks the loop that the open block's terminator will close.
    pub fn hint_loop(&mut self, hint: UnrollHint) {
        self.flow.hinted_latches.push((self.block, hint));
    }

    /// Marks the loop that the open source block heads.
    pub fn hint_header(&mut self, hint: UnrollHint) {
        let header = self.source_block();
        self.function.blocks[header].hint = hint;
    }

    pub fn switch(&mut self, selector: Operand, default: Block, cases: &mut [(u64, Block)]) -> Result<()> {
        let selector = self.widened(selector, false);
        let selector = self.integer_value(selector)?;
        cases.sort_unstable();
        if let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(self.invalid(format!("the switch has two cases for {}", self.ty(selector).signed(pair[0].0))));
        }
        self.search(selector, default, cases);
        Ok(())
    }

    pub fn ret(&mut self, value: Operand) {
        let parts: Parts = self.parts(value).collect();
        let list = self.function.add_list(&parts);
        self.terminate(Terminator::Return(list));
    }

    /// Stops the launch. What follows in the source block is never reached.
    pub(super) fn trap(&mut self) {
        let rest = self.new_piece();
        self.terminate(Terminator::Trap);
        self.open(rest);
    }

    pub fn call(&mut self, callee: FuncId, arguments: impl Iterator<Item = Operand>, result: TypeId) -> Operand {
        let mut args = Parts::new();
        arguments.for_each(|argument| args.extend(self.parts(argument)));
        let results = self.types.part_types(result);
        let first = self.builder().call(callee, &args, &results);
        let parts: Parts = (0..results.len()).map(|n| first.result(n)).collect();
        self.assemble(result, &parts)
    }

    pub fn phi(&mut self, ty: TypeId) -> Result<Operand> {
        let block = self.source_block();
        if block == Block::ENTRY {
            return Err(self.invalid("the entry block cannot have a phi"));
        }
        Ok(self.block_parameter(block, ty))
    }

    /// A phi of a block that need not be open.
    pub fn block_parameter(&mut self, block: Block, ty: TypeId) -> Operand {
        self.build(ty, |this, part| {
            let param = this.function.add_param(block, part);
            this.function.positions[param] = this.pos;
            param
        })
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark {
            block: self.block,
            insts: self.function.blocks[self.block].insts.len(),
            placeholders_spread: self.flow.placeholders_spread,
        }
    }

    /// Gives a phi its value on the edges from a source block. Instructions made since `mark` compute that value from
    /// constants, and move to the entry block.
    pub fn add_incoming(&mut self, phi: Operand, from: Block, value: Operand, mark: Mark) {
        self.flow.hoisted.extend(self.function.blocks[self.block].insts.drain(mark.insts..));
        self.flow.placeholders_spread = mark.placeholders_spread;
        self.add_incoming_to(self.source_block(), phi, from, value);
    }

    /// The same for a phi of any block, and a value that is in its place already.
    #[inline]
    pub fn add_incoming_to(&mut self, target: Block, phi: Operand, from: Block, value: Operand) {
        for index in 0..self.types[phi.ty].parts as usize {
            let incoming = Incoming { target, from, param: self.part(phi, index), value: self.part(value, index) };
            self.flow.incoming.push(incoming);
        }
    }

    /// Makes constants of the instructions since `mark` that have constant operands, and moves the others to the entry
    /// block. Fails if another block has been opened since.
    pub fn hoist(&mut self, mark: Mark) -> bool {
        if mark.block != self.block {
            return false;
        }
        let Function { blocks, insts, .. } = &mut self.function;
        for value in blocks[self.block].insts.drain(mark.insts..) {
            match folded(insts, value) {
                Some(bits) => insts[value] = Inst::new(Op::Const(bits), insts[value].ty, &[]),
                None => self.flow.hoisted.push(value),
            }
        }
        true
    }

    /// Stands for a value that is defined further on.
    pub fn placeholder(&mut self, ty: TypeId) -> Operand {
        self.build(ty, |this, part| {
            let placeholder = this.function.add_value(Inst::new(Op::Param, part, &[]), this.pos);
            this.flow.placeholders.push(placeholder);
            placeholder
        })
    }

    /// Call at each use of a placeholder.
    pub fn use_placeholder(&mut self) {
        self.flow.placeholders_spread = true;
    }

    pub fn define_placeholder(&mut self, placeholder: Operand, value: Operand) -> Result<()> {
        self.check_type(value.ty, placeholder.ty)?;
        self.flow.definitions.resize(self.function.insts.len(), Value::NONE);
        for index in 0..self.types[value.ty].parts as usize {
            let (placeholder, value) = (self.part(placeholder, index), self.part(value, index));
            let value = resolve(&mut self.flow.definitions, value);
            if value == placeholder {
                return Err(self.invalid("this value is defined in terms of itself"));
            }
            self.flow.definitions[placeholder] = value;
        }
        Ok(())
    }

    #[inline]
    pub fn source_block(&self) -> Block {
        self.flow.sources[self.block]
    }

    /// Runs `body` for each of `start`, `start + step`, ... below `end`, which the steps must not overshoot.
    pub(super) fn counted_loop(&mut self, start: Value, end: Value, step: u32, body: impl FnOnce(&mut Self, Value)) {
        let goes_on = |this: &mut Self, counter| this.icmp(IntCond::ULt, counter, end);
        self.repeat_while(start, goes_on, |this, counter| {
            body(this, counter);
            let step = this.constant(this.ty(counter), step.into());
            this.apply_with(Op::Add, Flags::NUW, &[counter, step])
        });
    }

    /// Replaces a value by what `body` makes of it, for as long as it passes `test`. Gives the first that fails.
    pub(super) fn repeat_while(
        &mut self,
        start: Value,
        test: impl FnOnce(&mut Self, Value) -> Value,
        body: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let body = |this: &mut Self, current: &[Value]| Parts::from_elem(body(this, current[0]), 1);
        self.repeat_parts(&[start], |this, current| test(this, current[0]), body)[0]
    }

    /// The same for several values.
    pub(super) fn repeat_parts(
        &mut self,
        start: &[Value],
        test: impl FnOnce(&mut Self, &[Value]) -> Value,
        body: impl FnOnce(&mut Self, &[Value]) -> Parts,
    ) -> Parts {
        let [header, inside, after] = [(); 3].map(|()| self.new_piece());
        let current: Parts =
            start.iter().map(|&value| self.function.add_param(header, self.function.ty(value))).collect();
        self.jump_with(header, start);
        self.open(header);
        let goes_on = test(self, &current);
        self.terminate(Terminator::Branch(goes_on, [inside, after].map(Edge::to)));
        self.open(inside);
        let next = body(self, &current);
        self.jump_with(header, &next);
        self.open(after);
        current
    }

    /// Runs `body` only where the condition fails.
    pub(super) fn unless<T>(&mut self, condition: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        let [inside, after] = [(); 2].map(|()| self.new_piece());
        self.terminate(Terminator::Branch(condition, [after, inside].map(Edge::to)));
        self.open(inside);
        let outcome = body(self);
        self.jump(after);
        self.open(after);
        outcome
    }

    /// Gives what `body` makes where the condition holds, and `otherwise` elsewhere.
    pub(super) fn only_if(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        body: impl FnOnce(&mut Self) -> Result<Parts>,
    ) -> Result<Parts> {
        let [inside, after] = [(); 2].map(|()| self.new_piece());
        let results = otherwise.iter().map(|&value| self.function.add_param(after, self.function.ty(value))).collect();
        let skipping = self.builder().edge(after, otherwise);
        self.terminate(Terminator::Branch(condition, [Edge::to(inside), skipping]));
        self.open(inside);
        let made = body(self)?;
        self.jump_with(after, &made);
        self.open(after);
        Ok(results)
    }

    fn jump_with(&mut self, target: Block, arguments: &[Value]) {
        let edge = self.builder().edge(target, arguments);
        self.terminate(Terminator::Jump(edge));
    }

    /// Makes another block within the open source block.
    fn new_piece(&mut self) -> Block {
        self.flow.sources.push(self.source_block());
        self.function.add_block(self.pos)
    }

    /// Recurses only on halves of the sorted cases.
    fn search(&mut self, selector: Value, default: Block, cases: &[(u64, Block)]) {
        let test = |this: &mut Self, cond, bits, targets: [Block; 2]| {
            let bound = this.constant(this.ty(selector), bits);
            let holds = this.compare(cond, selector, bound);
            this.terminate(Terminator::Branch(holds, targets.map(Edge::to)));
        };
        if cases.len() > LONGEST_CHAIN {
            let (low, high) = cases.split_at(cases.len() / 2);
            let halves = [self.new_piece(), self.new_piece()];
            test(self, IntCond::ULt, high[0].0, halves);
            for (block, cases) in halves.into_iter().zip([low, high]) {
                self.open(block);
                self.search(selector, default, cases);
            }
        } else if let Some((&(last_bits, last_target), earlier)) = cases.split_last() {
            for &(bits, target) in earlier {
                let next = self.new_piece();
                test(self, IntCond::Eq, bits, [target, next]);
                self.open(next);
            }
            test(self, IntCond::Eq, last_bits, [last_target, default]);
        } else {
            self.jump(default);
        }
    }

    fn replace_placeholders(&mut self) {
        let (flow, function) = (&mut self.flow, &mut self.function);
        if flow.placeholders.is_empty() {
            return;
        }
        let mut replace = |value: &mut Value| *value = resolve(&mut flow.definitions, *value);
        flow.incoming.iter_mut().for_each(|incoming| replace(&mut incoming.value));
        if std::mem::take(&mut flow.placeholders_spread) {
            for value in (0..function.insts.len()).map(Value::new) {
                function.args_mut(value).iter_mut().for_each(&mut replace);
            }
            for block in function.block_ids() {
                function.map_terminator_args(block, |value| resolve(&mut flow.definitions, value));
            }
        }
        flow.placeholders.drain(..).for_each(|placeholder| function.insts[placeholder].op = Op::Undef);
        flow.definitions.clear();
    }

    fn pass_block_arguments(&mut self) -> Result<()> {
        self.flow.incoming.sort_unstable();
        self.flow.incoming.dedup();
        for block in self.function.block_ids() {
            for index in 0..self.function.blocks[block].terminator.edges().len() {
                let Edge { target, args } = self.function.blocks[block].terminator.edges()[index];
                if target == Block::ENTRY {
                    return Err(Error::invalid(
                        self.function.blocks[block].end_pos,
                        "no branch may go to the entry block",
                    ));
                }
                if args.len == 0 && !self.function.blocks[target].params.is_empty() {
                    let args = self.edge_arguments(self.flow.sources[block], target)?;
                    self.function.blocks[block].terminator.edges_mut()[index].args = args;
                    self.check_size()?;
                }
            }
        }
        self.flow.incoming.clear();
        Ok(())
    }

    fn edge_arguments(&mut self, from: Block, target: Block) -> Result<List> {
        let all = &self.flow.incoming;
        let mut entries = &all[all.partition_point(|entry| (entry.target, entry.from) < (target, from))..];
        let Function { blocks, insts, pool, positions, .. } = &mut self.function;
        let list = List { start: pool.len() as u32, len: blocks[target].params.len() as u32 };
        for &param in &blocks[target].params {
            let own;
            let count = entries.iter().take_while(|entry| (entry.from, entry.param) == (from, param)).count();
            (own, entries) = entries.split_at(count);
            // Each entry for one block may compute the same constant anew.
            let agree = |first: &&Incoming| own.iter().all(|entry| insts[entry.value].op == insts[first.value].op);
            let Some(entry) = own.first().filter(agree) else {
                return Err(Error::invalid(
                    positions[param],
                    "a phi needs one value for each block that branches to it",
                ));
            };
            pool.push(entry.value);
        }
        Ok(list)
    }

    /// For a function in which no allocation is used once its loop has gone round.
    pub fn allow_allocations_in_loops(&mut self) {
        self.flow.allocating.clear();
    }

    /// One slot serves for an allocation that runs at most once. A cycle through a block must come back across it.
    fn check_allocations(&mut self) -> Result<()> {
        if self.flow.allocating.is_empty() {
            return Ok(());
        }
        let (function, cfg) = (&self.function, Cfg::new(&self.function));
        // For each rank, the earliest that an edge from there or later goes to.
        let mut earliest = vec![u32::MAX; cfg.order().len() + 1];
        for (rank, &block) in cfg.order().iter().enumerate().rev() {
            let targets = function.blocks[block].terminator.successors().map(|target| cfg.rank(target));
            earliest[rank] = targets.fold(earliest[rank + 1], u32::min);
        }
        let repeats = |&(block, _): &(Block, Pos)| {
            earliest.get(cfg.rank(block) as usize).is_some_and(|&back| back <= cfg.rank(block))
        };
        let first = self.flow.allocating.drain(..).find(repeats);
        first.map_or(Ok(()), |(_, pos)| Err(Error::unsupported(pos, "an `alloca` in a loop")))
    }

    /// A latch may also leave its loop, even for the header of an outer one: its own is the latest that it goes back to.
    fn place_hints(&mut self) {
        let mut cfg = None;
        for (latch, hint) in self.flow.hinted_latches.drain(..) {
            let header = match self.function.blocks[latch].terminator {
                Terminator::Jump(edge) => Some(edge.target),
                branch => {
                    let cfg = cfg.get_or_insert_with(|| Cfg::new(&self.function));
                    let earlier = branch.successors().filter(|&target| cfg.rank(target) <= cfg.rank(latch));
                    earlier.max_by_key(|&target| cfg.rank(target))
                }
            };
            if let Some(header) = header {
                self.function.blocks[header].hint = hint;
            }
        }
    }
}

fn folded(insts: &[Inst], value: Value) -> Option<u64> {
    let inst = Some(&insts[value.index()]).filter(|inst| inst.op.is_pure())?;
    let mut args = [0; 3];
    for (bits, arg) in args.iter_mut().zip(inst.args).filter(|&(_, arg)| arg != Value::NONE) {
        let Op::Const(known) = insts[arg.index()].op else { return None };
        *bits = known;
    }
    wavesmith_ir::eval(inst, insts.get(inst.args[0].index())?.ty, args)
}

/// Follows placeholders to the value that they stand for, and shortens the way for next time.
fn resolve(definitions: &mut [Value], start: Value) -> Value {
    let mut end = start;
    while let Some(&next) = definitions.get(end.index()).filter(|&&next| next != Value::NONE) {
        end = next;
    }
    let mut step = start;
    while step != end {
        step = std::mem::replace(&mut definitions[step.index()], end);
    }
    end
}
