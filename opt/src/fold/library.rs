//! Takes the bodies of the math library's functions, branches and all, in the middle of a block.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Access, Block, Edge, Emit, Flags, Global, GlobalId, Inst, Module, Op, Pos, Space, Terminator};
use wavesmith_ir::{Type, Value};
use wavesmith_libm_device::library::{Flow, Fork, Shared, turns};

use super::Folder;

/// Adds the table that reduces huge angles, under a name that nothing else has.
pub fn add_table_of_turns(module: &mut Module) -> GlobalId {
    let stem = "wavesmith.turns";
    let names = module.globals.iter().map(|global| &global.name).chain(module.functions.iter().map(|it| &it.name));
    let length = names.filter(|name| name.starts_with(stem)).map(|name| name.len() + 1).max().unwrap_or(0);
    let name = stem.chars().chain(std::iter::repeat('_')).take(length.max(stem.len())).collect();
    let init = turns::table();
    let (size, align) = (init.len() as u32, turns::ROW_BYTES as u32);
    module.globals.push(Global::new(name, Pos::default(), Space::Constant, size, align, init));
    GlobalId::new(module.globals.len() - 1)
}

impl Folder<'_> {
    fn edge(&mut self, target: Block, args: &[Value]) -> Edge {
        Edge { target, args: self.work.function.add_list(args) }
    }

    fn end_block(&mut self, block: Block, terminator: Terminator) {
        let data = &mut self.work.function.blocks[block];
        (data.terminator, data.end_pos) = (terminator, self.pos);
    }

    fn jump(&mut self, from: Block, target: Block, args: &[Value]) {
        let edge = self.edge(target, args);
        self.end_block(from, Terminator::Jump(edge));
    }

    /// Goes on in a block that `from` jumps to with `values`, and replaces those by its parameters.
    fn open_with_params(&mut self, parent: Block, from: Block, values: &mut [Value]) -> Block {
        let block = self.open_block(parent, self.pos);
        self.jump(from, block, values);
        for value in values {
            let ty = self.ty(*value);
            *value = self.add_param(ty, Bits::unknown(ty));
        }
        block
    }
}

impl Flow for Folder<'_> {
    fn row_of_turns(&mut self, row: Value) -> [Value; 4] {
        let table = self.mode.table_of_turns.map_or(Op::Undef, Op::Global);
        let table = self.emit(Inst::new(table, Type::Ptr(Space::Constant), &[]));
        let offset = self.apply_int(Op::Mul, row, turns::ROW_BYTES as i64);
        let offset = self.convert(Op::ZExt, Type::I64, offset);
        let start = self.apply(Op::PtrAdd, &[table, offset]);
        [0, 8, 16, 24]
            .map(|offset| self.load(Type::F64, start, Access { offset, ..Access::single(8) }, Flags::empty(), None))
    }

    fn open_loop(&mut self, state: &mut [Value]) -> Block {
        self.open_with_params(self.block, self.block, state)
    }

    fn close_loop(&mut self, header: Block, again: Value, state: &[Value]) -> bool {
        let latch = self.block;
        let edges = [self.edge(header, state), Edge::to(self.open_block(latch, self.pos))];
        self.end_block(latch, Terminator::Branch(again, edges));
        false
    }

    fn fork(&mut self, condition: Value) -> Fork {
        let from = self.block;
        let first = self.open_block(from, self.pos);
        self.end_block(from, Terminator::Branch(condition, [Edge::to(first); 2]));
        Fork { condition, from, first_end: first }
    }

    fn switch_sides(&mut self, fork: &mut Fork) {
        fork.first_end = self.block;
        let second = self.open_block(fork.from, self.pos);
        self.work.function.blocks[fork.from].terminator.edges_mut()[1].target = second;
    }

    fn join(&mut self, fork: Fork, first: &[Value], second: &mut [Value]) {
        let block = self.open_with_params(fork.from, self.block, second);
        self.jump(fork.first_end, block, first);
    }

    fn recall(&self, step: Shared) -> Option<[Value; 2]> {
        self.work.shared.get(&step).copied().filter(|results| results.iter().all(|&value| self.is_available(value)))
    }

    fn remember(&mut self, step: Shared, results: [Value; 2]) {
        self.work.shared.insert(step, results);
    }
}
