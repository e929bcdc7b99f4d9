//! Rebuilds a kernel through the folder. This one walk inlines, unrolls and cleans up.
//!
//! Source blocks are visited in an order that keeps loops together. A block is copied only if an edge has arrived at
//! it, so code that a constant condition kills is never touched. The result calls only declarations, and has no
//! unreachable blocks, one return, and one preheader and one latch for each loop; a block that is only jumped to from
//! one place is merged into that place.

mod edges;
mod instructions;
mod loops;

use wavesmith_ir::analysis::{Bits, LoopId};
use wavesmith_ir::{Block, Emit, FuncId, Function, List, Terminator, Value};

use crate::alias::Aliases;
use crate::fold::Folder;
use crate::limits::Excess;
use crate::lists::Lists;
use crate::shape::Shape;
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
    /// With these, addresses are shared and repeated loads go. For a kernel whose calls are inlined already.
    pub aliases: Option<&'a Aliases>,
    /// By loop, those to unroll. For a kernel whose calls are inlined already.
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
pub fn copy<'a>(source: Source<'a>, out: Folder<'a>, tables: &'a mut Tables) -> Result<bool, Excess> {
    tables.entered.drain(..).for_each(|id| tables.bases[id] = None);
    tables.bases.resize(tables.bases.len().max(source.functions.len()), None);
    tables.values.clear();
    tables.callers.clear();
    tables.loops.clear();
    tables.arrivals.reset(0);
    let function = &source.functions[source.kernel.index()];
    let bases = Bases { values: 0, blocks: 0, slots: 0 };
    let frame = Frame { function: source.kernel, bases, next_step: 0, cursor: None };
    let mut copier = Copier { out, tables, source, frame, function, rolled_depth: 0, lost_a_loop: false };
    copier.start_kernel();
    copier.run()?;
    Ok(copier.lost_a_loop)
}

impl Copier<'_> {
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
        for (place, &param) in self.function.blocks[block].params.iter().enumerate() {
            self.define(param, self.tables.joined[place]);
        }
        self.frame.cursor = Some((block, 0));
    }

    fn run(&mut self) -> Result<(), Excess> {
        loop {
            while let Some((block, first)) = self.frame.cursor.take() {
                self.copy_block(block, first)?;
            }
            let step = self.source.steps[self.frame.function.index()].get(self.frame.next_step);
            self.frame.next_step += 1;
            match step {
                Some(&Step::Block(block)) => {
                    self.visit(block);
                }
                Some(&Step::OpenLoop { id, header, latch }) => self.open_loop(id, header, latch),
                Some(&Step::CloseLoop(header)) => self.close_loop(header),
                None if self.tables.callers.is_empty() => break,
                None => self.return_to_caller(),
            }
        }
        self.finish_kernel();
        Ok(())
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
            let results = self.out.function_mut().add_list(&self.tables.joined);
            self.terminate(Terminator::Return(results));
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
}
