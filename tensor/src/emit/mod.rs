//! Writes the kernels, and the plan that launches them.

mod buffers;
mod code;
mod dot;
mod element;
mod index;
mod lines;
mod memory;
mod scatter;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use wavesmith_ir::{Argument, ArgumentKind, Block, Function, GlobalId, Inst, Module, Pos, Value};

use crate::Plan;
use crate::fusion::{Fusion, Kernel, Work};
use crate::graph::{Graph, NodeId, Op, Scope};
use crate::plan::{Launch, Step};
use code::{Known, Values};
use index::Coordinate;

pub fn emit(graph: &Graph, fusion: &Fusion) -> (Module, Plan) {
    let mut emitter = Emitter {
        graph,
        fusion,
        module: Module::default(),
        finished: FxHashMap::default(),
        tables: FxHashMap::default(),
        shared: FxHashMap::default(),
        function: Function::default(),
        block: Block::ENTRY,
        pos: graph.pos,
        buffers: Vec::new(),
        shared_count: 0,
        instructions: Known::default(),
        indices: FxHashMap::default(),
        elements: Known::default(),
        held: FxHashMap::default(),
        outcomes: FxHashMap::default(),
    };
    // Until `buffers::assign`, steps name each buffer by the node that owns it.
    let mut steps: FxHashMap<Scope, Vec<Step>> = FxHashMap::default();
    for kernel in &fusion.kernels {
        let step = match kernel.work {
            Work::Loop(scope) => {
                let operands = &graph[kernel.roots[0]].operands;
                let (states, nexts) = operands.split_at(operands.len() / 2);
                let swaps = states.iter().zip(nexts).map(|(&state, &next)| [state, next]).collect();
                Step::While { flag: states[0], steps: steps.remove(&scope).unwrap_or_default(), swaps }
            }
            _ => Step::Launch(emitter.kernel(kernel)),
        };
        steps.entry(kernel.scope).or_default().push(step);
    }
    if emitter.module.functions.is_empty() {
        // Every result is empty, but a code object needs a kernel.
        emitter.start_kernel(graph.pos);
        emitter.finish_kernel("nothing", [1, 1]);
    }
    (emitter.module, buffers::assign(graph, steps.remove(&0).unwrap_or_default()))
}

struct Emitter<'a> {
    graph: &'a Graph,
    fusion: &'a Fusion,
    module: Module,
    /// The module's kernels, by a hash of their code.
    finished: FxHashMap<u64, usize>,
    tables: FxHashMap<NodeId, GlobalId>,
    /// By its number in a kernel and its size. Kernels that differ in nothing else can then be one.
    shared: FxHashMap<(usize, u32), GlobalId>,

    // Of the kernel being written.
    function: Function,
    block: Block,
    pos: Pos,
    /// The owner of each parameter's buffer.
    buffers: Vec<NodeId>,
    shared_count: usize,
    instructions: Known<Inst>,
    indices: FxHashMap<Vec<Coordinate>, usize>,
    /// By node and the number of an index.
    elements: Known<(NodeId, usize)>,
    /// The roots of which the work-item has the one element that it will need.
    held: FxHashMap<NodeId, Value>,
    /// The same for the results of each reduction or dot.
    outcomes: FxHashMap<NodeId, Values>,
}

impl Emitter<'_> {
    fn kernel(&mut self, kernel: &Kernel) -> Launch {
        let (roots, first) = (&kernel.roots, &self.graph[kernel.roots[0]]);
        self.start_kernel(first.pos);
        let (name, extent) = match (kernel.work, &first.op) {
            (Work::Lines(spread, axis), _) => {
                (if axis.length > 1 { "reduce" } else { "map" }, self.lines(roots, spread, axis))
            }
            (Work::Tiles(tiling), _) => ("dot", self.tiles(roots, tiling)),
            (_, Op::Scatter { row, atomic, combiner }) => ("scatter", self.scatter(roots[0], *row, *atomic, combiner)),
            _ => ("nothing", [1, 1]),
        };
        self.finish_kernel(name, extent)
    }

    fn start_kernel(&mut self, pos: Pos) {
        self.function = Function { pos, ..Function::default() };
        (self.block, self.pos, self.shared_count) = (self.function.add_block(pos), pos, 0);
        self.instructions.truncate(0);
        self.elements.truncate(0);
        self.indices.clear();
        self.held.clear();
    }

    /// A kernel whose code is that of an earlier one, as in a model's repeated layers, is launched as that.
    fn finish_kernel(&mut self, kind: &str, [groups, size]: [i64; 2]) -> Launch {
        self.builder().ret(&[]);
        let (mut function, buffers) = (std::mem::take(&mut self.function), std::mem::take(&mut self.buffers));
        let (functions, block) = (&mut self.module.functions, [size as u32, 1, 1]);
        let argument = Argument { name: String::new(), kind: ArgumentKind::Buffer { no_alias: true } };
        function.name = format!("{kind}_{}", functions.len());
        function.kernel = Some(wavesmith_ir::Kernel {
            arguments: vec![argument; buffers.len()],
            group_size: Some(block),
            max_group_size: block[0],
            states_largest_size: block[0] == wavesmith_ir::Kernel::GROUP_SIZE_LIMIT,
            whole_groups: true,
            wave_size: None,
        });
        let mut index = *self.finished.entry(FxBuildHasher.hash_one(&function.insts)).or_insert(functions.len());
        if !functions.get(index).is_some_and(|earlier| is_same_code(earlier, &function)) {
            index = functions.len();
            functions.push(function);
        }
        Launch { kernel: functions[index].name.clone(), grid: [groups as u32, 1, 1], block, buffers }
    }

    /// Computes the work-item's one element of a root.
    fn hold(&mut self, root: NodeId, index: &[Coordinate]) {
        let value = self.define(root, index);
        self.held.insert(root, value);
    }

    fn store_held(&mut self, roots: &[NodeId], index: &[Coordinate]) {
        for &root in roots.iter().filter(|&&root| self.fusion.is_stored[root]) {
            if let Some(&value) = self.held.get(&root) {
                let address = self.address(root, index);
                self.store(address, self.graph.element(root), value);
            }
        }
    }
}

fn is_same_code(a: &Function, b: &Function) -> bool {
    fn blocks(it: &Function) -> impl Iterator<Item = impl PartialEq> {
        it.blocks.iter().map(|block| (&block.params, &block.insts, block.terminator))
    }
    a.kernel == b.kernel && a.insts == b.insts && a.pool == b.pool && blocks(a).eq(blocks(b))
}
