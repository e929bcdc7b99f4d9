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
mod select;
mod table;

use rustc_hash::FxHashMap;
use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Block, BlockData, Emit, Flags, Function, Global, GlobalId, Inst, Op, Pos, Type, Value};
use wavesmith_libm_device::Vendor;
use wavesmith_libm_device::library::{Shared, evaluate, expand};

use self::address::Anchors;
pub use self::compare::compare_offsets;
pub use self::library::add_table_of_turns;
pub use self::linear::Widening;
use self::memory::Memory;
use self::table::Table;
use crate::shape::refill;

/// Rules call each other no deeper than this.
const DEPTH_LIMIT: u32 = 10;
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

#[derive(Clone, Copy)]
struct TreeNode {
    parent: Block,
    depth: u32,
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
    tree: Vec<TreeNode>,
    /// The dominators of the current block, from the entry down to itself.
    path: Vec<Block>,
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
        work.tree.clear();
        work.path.clear();
        work.memory.clear();
        work.anchors.clear();
        work.shared.clear();
        let mut folder = Self { work, globals, mode, block: Block::ENTRY, pos: like.pos, depth: 0 };
        folder.open_block(Block::NONE, like.blocks[Block::ENTRY].pos);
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

    /// Makes and enters a block whose immediate dominator is `parent`.
    pub fn open_block(&mut self, parent: Block, pos: Pos) -> Block {
        let mut insts = self.work.spare_lists.pop().unwrap_or_default();
        insts.clear();
        let block = Block::new(self.work.tree.len());
        self.work.function.blocks.push(BlockData { insts, pos, end_pos: pos, ..BlockData::default() });
        let depth = self.work.tree.get(parent.index()).map_or(0, |node| node.depth + 1);
        self.work.tree.push(TreeNode { parent, depth });
        self.work.memory.add_block(parent);
        self.enter(block);
        block
    }

    /// Goes on at the end of a block that dominates no other yet.
    pub fn enter(&mut self, block: Block) {
        self.block = block;
        let Workspace { tree, path, .. } = self.work;
        path.resize(tree[block].depth as usize + 1, Block::NONE);
        let mut above = block;
        while let Some(node) = tree.get(above.index())
            && std::mem::replace(&mut path[node.depth as usize], above) != above
        {
            above = node.parent;
        }
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, mut first: Block, mut second: Block) -> Block {
        while first != second {
            let later = if first > second { &mut first } else { &mut second };
            *later = self.work.tree[*later].parent;
        }
        first
    }

    /// Whether `block` dominates the current one.
    #[inline]
    fn is_above(&self, block: Block) -> bool {
        self.work.tree.get(block.index()).is_some_and(|node| self.work.path.get(node.depth as usize) == Some(&block))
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

    #[inline]
    pub fn bits(&self, value: Value) -> Bits {
        self.work.facts[value].bits
    }

    #[inline]
    pub fn inst(&self, value: Value) -> Inst {
        self.work.function.insts[value]
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.work.function.op(value)
    }

    /// The bits of a constant. `Value::NONE` is no constant.
    #[inline]
    pub fn known(&self, value: Value) -> Option<u64> {
        match self.work.function.insts.get(value.index())?.op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The operands, if `value` comes from `op`, which has no fields.
    #[inline]
    fn operands(&self, value: Value, op: Op) -> Option<[Value; 3]> {
        let inst = &self.work.function.insts[value];
        (std::mem::discriminant(&inst.op) == std::mem::discriminant(&op)).then_some(inst.args)
    }

    /// The first operand and the constant, if `value` comes from `op` with a constant.
    #[inline]
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let [first, second, _] = self.operands(value, op)?;
        Some((first, self.known(second)?))
    }

    #[inline]
    fn flags(&self, value: Value) -> Flags {
        self.work.function.insts[value].flags
    }

    #[inline]
    fn is_natural(&self, value: Value) -> bool {
        self.bits(value).is_non_negative(self.ty(value))
    }

    fn apply_bits(&mut self, op: Op, flags: Flags, left: Value, right: u64) -> Value {
        let right = self.constant(self.ty(left).as_int(), right);
        self.apply_with(op, flags, &[left, right])
    }

    fn boolean(&mut self, truth: bool) -> Value {
        self.constant(Type::I1, u64::from(truth))
    }

    /// Constants go second; other operands in the order of their definitions.
    #[inline]
    fn order_operands(&self, inst: &mut Inst) {
        let swapped = match inst.op {
            Op::ICmp(cond) => Op::ICmp(cond.swapped()),
            Op::FCmp(cond) => Op::FCmp(cond.swapped()),
            op if op.is_commutative() => op,
            _ => return,
        };
        let rank = |value: Value| (self.known(value).is_some(), value);
        if rank(inst.args[0]) > rank(inst.args[1]) {
            inst.args.swap(0, 1);
            inst.op = swapped;
        }
    }

    #[inline]
    fn evaluate(&mut self, inst: &Inst) -> Option<Value> {
        let [first, second, third] = inst.args;
        let optional = |arg: Value| if arg == Value::NONE { Some(0) } else { self.known(arg) };
        let args = [self.known(first)?, optional(second)?, optional(third)?];
        let bits = evaluate(self.mode.vendor, inst, self.ty(inst.args[0]), args)?;
        Some(self.constant(inst.ty, bits))
    }

    /// Takes a pure instruction that doesn't fold to a constant as it stands.
    fn emit_operation(&mut self, mut inst: Inst) -> Value {
        self.order_operands(&mut inst);
        let simplifies = self.mode.simplify && self.depth < DEPTH_LIMIT;
        if simplifies {
            self.infer_no_wrap(&mut inst);
            self.depth += 1;
            let simpler = self.simplify(&inst);
            self.depth -= 1;
            if let Some(value) = simpler {
                return value;
            }
        }
        let bits = Bits::of(&self.work.function, &inst, |value| self.bits(value));
        if simplifies && bits.maybe == 0 && inst.ty.is_int() {
            return self.constant(inst.ty, 0);
        }
        if self.mode.expand
            && self.mode.vendor.may_expand(&inst)
            && let Some(value) = self.expand(&inst)
        {
            self.work.has_expanded = true;
            return value;
        }
        self.number(&inst, bits, if let Op::Query(_) = inst.op { Block::ENTRY } else { self.block })
    }

    fn simplify(&mut self, inst: &Inst) -> Option<Value> {
        use Op::*;
        if let Some(value) = self.simplify_undefined(inst) {
            return Some(value);
        }
        match inst.op {
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | UMin | UMax | SMin | SMax => self.simplify_arithmetic(inst),
            And | Or | Xor | Shl | LShr | AShr | FShl | FShr => self.simplify_bitwise(inst),
            ICmp(cond) => self.simplify_compare(cond, inst.args[0], inst.args[1]),
            ZExt | SExt | Trunc | Bitcast | UToF | SToF | FExt | FTrunc => self.simplify_conversion(inst),
            Select => self.simplify_select(inst),
            PtrAdd => self.simplify_pointer_add(inst.args[0], inst.args[1]),
            Query(query) => self.simplify_query(query),
            _ => self.simplify_float(inst),
        }
    }

    /// An undefined integer operand may as well be zero. Moving undefined bits about gives undefined bits.
    #[inline]
    fn simplify_undefined(&mut self, inst: &Inst) -> Option<Value> {
        let is_undefined = |&arg: &Value| arg != Value::NONE && matches!(self.op(arg), Op::Undef);
        let place = inst.args[..2].iter().position(is_undefined)?;
        match inst.op {
            Op::Bitcast | Op::Trunc => Some(self.undef(inst.ty)),
            Op::Select if place == 1 => None,
            _ if self.ty(inst.args[place]).space().is_some() => None,
            _ => {
                let mut inst = *inst;
                inst.args[place] = self.constant(self.ty(inst.args[place]), 0);
                Some(self.emit(inst))
            }
        }
    }

    fn expand(&mut self, inst: &Inst) -> Option<Value> {
        if let Op::Math(function) = inst.op {
            return Some(expand(self, self.mode.vendor, function, inst));
        }
        let known =
            inst.args.map(|arg| self.work.facts.get(arg.index()).map_or(Bits::unknown(inst.ty), |facts| facts.bits));
        let bits = |value: Value| known[inst.args.iter().position(|&arg| arg == value).unwrap_or(0)];
        self.mode.vendor.expand(self, inst, bits)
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
