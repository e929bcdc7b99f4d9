//! Functions, blocks and instructions, in flat vectors.

use smallvec::SmallVec;

use crate::{Block, Flags, Kernel, Op, Pos, Slot, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    /// The type of the first result.
    pub ty: Type,
    pub flags: Flags,
    /// The operands, padded with `Value::NONE`. Where the operation `has_list`, use `Function::args`.
    pub args: [Value; 3],
}

impl Inst {
    /// An instruction with up to three operands, of an operation without a list.
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        let args = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Value::NONE));
        Self { op, ty, flags: Flags::empty(), args }
    }

    #[inline]
    pub fn with_list(op: Op, ty: Type, list: List) -> Self {
        Self { op, ty, flags: Flags::empty(), args: [Value(list.start), Value(list.len), Value::NONE] }
    }

    #[inline]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// Whether it must run even if nothing uses its results.
    #[inline]
    pub fn has_effect(&self) -> bool {
        match self.op {
            Op::Store(_) | Op::Atomic(_) | Op::Fence(..) | Op::Barrier | Op::Call(_) => true,
            _ => self.flags.contains(Flags::VOLATILE),
        }
    }

    #[inline]
    fn list(&self) -> List {
        List { start: self.args[0].0, len: self.args[1].0 }
    }

    #[inline]
    fn inline_count(&self) -> usize {
        self.args.iter().filter(|&&arg| arg != Value::NONE).count()
    }
}

/// A run of values in a function's pool. Each has one owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct List {
    pub start: u32,
    pub len: u32,
}

impl List {
    pub const EMPTY: Self = Self { start: 0, len: 0 };

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    /// One for each of the target's parameters.
    pub args: List,
}

impl Edge {
    pub const fn to(target: Block) -> Self {
        Self { target, args: List::EMPTY }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch(Value, [Edge; 2]),
    Return(List),
    /// Stops the launch with a fault.
    Trap,
    /// A promise that no work-item comes here.
    #[default]
    Unreachable,
}

impl Terminator {
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }

    #[inline]
    pub fn successors(&self) -> impl Iterator<Item = Block> + '_ {
        self.edges().iter().map(|edge| edge.target)
    }

    fn lists(&self) -> [List; 2] {
        match *self {
            Self::Jump(Edge { args, .. }) | Self::Return(args) => [args, List::EMPTY],
            Self::Branch(_, [first, second]) => [first.args, second.args],
            Self::Trap | Self::Unreachable => [List::EMPTY; 2],
        }
    }
}

/// What the author asks for the loop that a block heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnrollHint {
    #[default]
    None,
    Unroll,
    Never,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: SmallVec<[Value; 4]>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    pub hint: UnrollHint,
    /// Of the block's label.
    pub pos: Pos,
    /// Of the terminator.
    pub end_pos: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    pub size: u32,
    pub align: u32,
}

/// Who else sees a function's name. It says nothing about a kernel, which a launch always finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Internal,
    /// Other modules may call it.
    Public,
    /// It is defined elsewhere. Its one block holds only the parameters.
    Declared,
}

/// A kernel or a function that kernels call. Its parameters are those of the entry block, which no edge enters.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub pos: Pos,
    pub kernel: Option<Kernel>,
    pub linkage: Linkage,
    pub results: Vec<Type>,
    pub blocks: Vec<BlockData>,
    /// Every value, including those that no block lists any more.
    pub insts: Vec<Inst>,
    /// One for each of `insts`.
    pub positions: Vec<Pos>,
    pub pool: Vec<Value>,
    pub slots: Vec<SlotData>,
}

impl Function {
    /// A function that is defined elsewhere. A module may declare a name only once.
    pub fn declaration(name: impl Into<String>, pos: Pos, params: &[Type], results: &[Type]) -> Self {
        let (name, results) = (name.into(), results.to_vec());
        let mut function = Self { name, pos, linkage: Linkage::Declared, results, ..Self::default() };
        let entry = function.add_block(pos);
        for &ty in params {
            function.add_param(entry, ty);
        }
        function
    }

    #[inline]
    pub fn is_declaration(&self) -> bool {
        self.linkage == Linkage::Declared
    }

    /// Of all its slots, each padded to its alignment.
    pub fn private_bytes(&self) -> u64 {
        self.slots.iter().map(|slot| u64::from(slot.size).next_multiple_of(slot.align.max(1).into())).sum()
    }

    /// Whether its name means something outside the module.
    #[inline]
    pub fn is_symbol(&self) -> bool {
        self.kernel.is_some() || self.linkage != Linkage::Internal
    }

    pub fn param_types(&self) -> impl Iterator<Item = Type> + '_ {
        self.params().iter().map(|&param| self.ty(param))
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value].op
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.op(value) {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    #[inline]
    pub fn signed_constant(&self, value: Value) -> Option<i64> {
        self.constant(value).map(|bits| self.ty(value).signed(bits))
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = &self.insts[value];
        if inst.op.has_list() { &self.pool[inst.list().range()] } else { &inst.args[..inst.inline_count()] }
    }

    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.insts[value];
        if inst.op.has_list() {
            &mut self.pool[inst.list().range()]
        } else {
            let count = inst.inline_count();
            &mut inst.args[..count]
        }
    }

    /// The values that an instruction defines.
    #[inline]
    pub fn results(&self, inst: Value) -> impl Iterator<Item = Value> + use<> {
        let extras = self.insts[inst.index() + 1..].iter().take_while(|next| matches!(next.op, Op::Extra(_))).count();
        let count = if self.ty(inst) == Type::Void { 0 } else { 1 + extras };
        (0..count).map(move |n| inst.result(n))
    }

    /// The instruction that defines a value: the value itself, unless it is a further result.
    #[inline]
    pub fn definer(&self, value: Value) -> Value {
        match self.op(value) {
            Op::Extra(n) => Value(value.0 - n),
            _ => value,
        }
    }

    #[inline]
    pub fn list(&self, list: List) -> &[Value] {
        &self.pool[list.range()]
    }

    pub fn params(&self) -> &[Value] {
        self.blocks.first().map_or(&[], |entry| &entry.params)
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    /// The values that a block's terminator reads.
    pub fn terminator_args(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        let terminator = &self.blocks[block].terminator;
        let condition = if let Terminator::Branch(condition, _) = *terminator { Some(condition) } else { None };
        let [first, second] = terminator.lists();
        condition.into_iter().chain(self.list(first).iter().chain(self.list(second)).copied())
    }

    /// Replaces each value that a block's terminator reads.
    pub fn map_terminator_args(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        let terminator = &mut self.blocks[block].terminator;
        if let Terminator::Branch(condition, _) = terminator {
            *condition = map(*condition);
        }
        for list in terminator.lists() {
            self.pool[list.range()].iter_mut().for_each(|arg| *arg = map(*arg));
        }
    }

    /// Makes a value without placing it in a block.
    #[inline]
    pub fn add_value(&mut self, inst: Inst, pos: Pos) -> Value {
        self.insts.push(inst);
        self.positions.push(pos);
        Value::new(self.insts.len() - 1)
    }

    /// Gives the newest value's instruction its further results.
    pub fn add_extra_results(&mut self, types: impl IntoIterator<Item = Type>, pos: Pos) {
        for (n, ty) in (1..).zip(types) {
            self.add_value(Inst::new(Op::Extra(n), ty, &[]), pos);
        }
    }

    #[inline]
    pub fn add_list(&mut self, values: &[Value]) -> List {
        let list = List { start: self.pool.len() as u32, len: values.len() as u32 };
        self.pool.extend_from_slice(values);
        list
    }

    pub fn add_block(&mut self, pos: Pos) -> Block {
        self.blocks.push(BlockData { pos, end_pos: pos, ..BlockData::default() });
        Block::new(self.blocks.len() - 1)
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.add_value(Inst::new(Op::Param, ty, &[]), self.blocks[block].pos);
        self.blocks[block].params.push(param);
        param
    }

    pub fn add_slot(&mut self, size: u32, align: u32) -> Slot {
        self.slots.push(SlotData { size, align });
        Slot::new(self.slots.len() - 1)
    }
}
