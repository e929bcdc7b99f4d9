//! A builder that folds constants, simplifies, numbers values and tracks known bits as instructions arrive.
//!
//! Blocks must be opened after their dominators, and filled before any block that they dominate is opened.

mod address;
mod again;
mod arithmetic;
mod bitwise;
mod compare;
mod convert;
mod float;
mod library;
mod linear;
mod memory;
mod operands;
mod place;
mod rules;
mod select;
mod table;

use rustc_hash::FxHashMap;
use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Block, BlockData, Emit, Function, Global, GlobalId, Inst, Op, Pos, Type, Value, refill};
use wavesmith_libm_device::Vendor;
use wavesmith_libm_device::library::Shared;

use self::address::Anchors;
pub use self::compare::compare_offsets;
pub use self::library::add_table_of_turns;
pub use self::linear::Widening;
use self::memory::Memory;
use self::place::Place;
use self::table::Table;

const SMALL_CONSTANTS: usize = 128;

/// What is done beyond folding constants and numbering values.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub simplify: bool,
    /// Replace the operations that the back end lacks.
    pub expand: bool,
    pub vendor: Vendor,
    /// The module has one if anything in it may need it.
    pub table_of_turns: Option<GlobalId>,
}

#[derive(Clone, Copy)]
struct Facts {
    bits: Bits,
    /// The entry block for values that stand in none.
    home: Block,
    /// A condition is known to be `truth` wherever this block dominates.
    decided_in: Block,
    truth: bool,
    fingerprint: u32,
    /// The value of the function being copied that this one is just like.
    original: Value,
}

/// The buffers of a `Folder`, and the function that it builds.
#[derive(Default)]
pub struct Workspace {
    pub function: Function,
    /// Whether any operation in it is the expansion of another.
    pub has_expanded: bool,
    /// The `i32` constants from zero, which unrolled loops ask for again and again.
    small_constants: Vec<Value>,
    facts: Vec<Facts>,
    /// Of the function being copied, if the folder made that.
    earlier_facts: Vec<Facts>,
    table: Table,
    place: Place,
    memory: Memory,
    anchors: Anchors,
    shared: FxHashMap<Shared, [Value; 2]>,
    spare_lists: Vec<Vec<Value>>,
}

impl Workspace {
    /// Call this if the next function to be copied is not the last one that was built.
    pub fn forget(&mut self) {
        self.facts.clear();
    }
}

pub struct Folder<'a> {
    work: &'a mut Workspace,
    globals: &'a [Global],
    pub mode: Mode,
    block: Block,
    /// The source position that new instructions get.
    pub pos: Pos,
    depth: u32,
}

impl<'a> Folder<'a> {
    /// Starts a function with the name and kind of `like`, in its empty entry block.
    pub fn new(work: &'a mut Workspace, globals: &'a [Global], mode: Mode, like: &Function) -> Self {
        let function = &mut work.function;
        work.spare_lists.extend(function.blocks.drain(..).map(|block| block.insts));
        function.insts.clear();
        function.positions.clear();
        function.pool.clear();
        function.slots.clear();
        function.pos = like.pos;
        std::mem::swap(&mut work.facts, &mut work.earlier_facts);
        work.facts.clear();
        work.table.reset(like.insts.len());
        work.has_expanded = false;
        refill(&mut work.small_constants, SMALL_CONSTANTS, Value::NONE);
        work.place.reset();
        work.memory.clear();
        work.anchors.clear();
        work.shared.clear();
        let mut folder = Self { work, globals, mode, block: Block::ENTRY, pos: like.pos, depth: 0 };
        folder.add_block(Block::NONE, like.blocks[Block::ENTRY].pos);
        folder
    }

    #[inline]
    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.work.function
    }

    #[inline]
    pub fn block(&self) -> Block {
        self.block
    }

    fn add_block(&mut self, parent: Block, pos: Pos) -> Block {
        let mut insts = self.work.spare_lists.pop().unwrap_or_default();
        insts.clear();
        self.work.memory.add_block(parent);
        self.work.function.blocks.push(BlockData { insts, pos, end_pos: pos, ..BlockData::default() });
        Block::new(self.work.function.blocks.len() - 1)
    }

    /// Makes and enters a block whose immediate dominator is `parent`.
    pub fn open_block(&mut self, parent: Block, pos: Pos) -> Block {
        let block = self.add_block(parent, pos);
        self.work.place.tree.attach(block, parent);
        self.enter(block);
        block
    }

    /// Goes on at the end of a block that dominates no other yet.
    pub fn enter(&mut self, block: Block) {
        self.block = block;
        self.work.place.move_to(block);
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, first: Block, second: Block) -> Block {
        self.work.place.tree.common(first, second)
    }

    /// Whether `block` dominates the current one.
    #[inline]
    fn is_above(&self, block: Block) -> bool {
        self.work.place.is_below(block)
    }

    #[inline]
    pub fn is_available(&self, value: Value) -> bool {
        self.is_above(self.work.facts[value].home)
    }

    pub fn add_param(&mut self, ty: Type, bits: Bits) -> Value {
        self.note(bits, self.block, 0);
        self.work.function.add_param(self.block, ty)
    }

    /// Adds an instruction as it is, with further results of its type.
    pub fn append(&mut self, inst: Inst, results: usize) -> Value {
        let value = self.place(&inst, Bits::unknown(inst.ty), self.block);
        self.append_results((1..results).map(|_| inst.ty));
        value
    }

    /// Gives the newest instruction its further results.
    pub fn append_results(&mut self, types: impl Iterator<Item = Type> + Clone) {
        self.work.function.add_extra_results(types.clone(), self.pos);
        types.for_each(|ty| self.note(Bits::unknown(ty), self.block, 0));
    }

    #[inline]
    fn note(&mut self, bits: Bits, home: Block, fingerprint: u32) {
        self.work.facts.push(Facts {
            bits,
            home,
            decided_in: Block::NONE,
            truth: false,
            fingerprint,
            original: Value::NONE,
        });
    }

    #[inline]
    fn place(&mut self, inst: &Inst, bits: Bits, home: Block) -> Value {
        self.note(bits, home, again::fingerprint(inst));
        let value = self.work.function.add_value(*inst, self.pos);
        if !inst.op.is_floating() {
            self.work.function.blocks[home].insts.push(value);
        }
        value
    }

    /// Reuses an equal instruction that is available here, or places this one in `home`.
    #[inline]
    fn number(&mut self, inst: &Inst, bits: Bits, home: Block) -> Value {
        let (entry, found) = self.work.table.find(&self.work.function.insts, inst);
        if let Some(value) = found.filter(|&value| self.is_available(value)) {
            // It now serves both uses, so it keeps only the promises that both make.
            self.work.function.insts[value].flags &= inst.flags;
            let known = &mut self.work.facts[value].bits;
            *known = known.or(bits);
            return value;
        }
        let value = self.place(inst, bits, home);
        self.work.table.set(entry, value);
        value
    }

    /// An instruction that was emitted before and is available here.
    fn lookup(&self, mut inst: Inst) -> Option<Value> {
        self.order_operands(&mut inst);
        self.work.table.find(&self.work.function.insts, &inst).1.filter(|&value| self.is_available(value))
    }

    fn floating(&mut self, inst: Inst) -> Value {
        let aligned = |align: u32| Bits { maybe: inst.ty.mask() & !u64::from(align.max(1) - 1), sign_bits: 1 };
        let bits = match inst.op {
            Op::Const(bits) => Bits::of_constant(inst.ty, bits),
            Op::Global(id) => aligned(self.globals[id.index()].align),
            Op::Slot(slot) => aligned(self.work.function.slots[slot].align),
            _ => Bits::unknown(inst.ty),
        };
        self.number(&inst, bits, Block::ENTRY)
    }
}

impl Emit for Folder<'_> {
    #[inline]
    fn function(&self) -> &Function {
        &self.work.function
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        let place = (ty == Type::I32 && bits < SMALL_CONSTANTS as u64).then_some(bits as usize);
        if let Some(value) = place.map(|place| self.work.small_constants[place]).filter(|&value| value != Value::NONE) {
            return value;
        }
        let value = self.number(&Inst::new(Op::Const(bits), ty, &[]), Bits::of_constant(ty, bits), Block::ENTRY);
        place.into_iter().for_each(|place| self.work.small_constants[place] = value);
        value
    }

    fn emit(&mut self, inst: Inst) -> Value {
        if inst.op.is_floating() {
            return self.floating(inst);
        }
        if !inst.op.is_pure() {
            return self.append(inst, 1);
        }
        self.evaluate(&inst).unwrap_or_else(|| self.emit_operation(inst))
    }
}

/// An instruction that gives `value` and that the next copy removes. It lets a pass replace a value in place.
pub fn identity(function: &mut Function, value: Value) -> Inst {
    let always = function.add_value(Inst::new(Op::Const(1), Type::I1, &[]), function.pos);
    Inst::new(Op::Select, function.ty(value), &[always, value, value])
}
