//! Appending instructions to a function.

use smallvec::SmallVec;

use crate::{
    Access, Block, Edge, Flags, FloatCond, FuncId, Function, Inst, IntCond, MathFn, Op, Pos, Query, Space, Terminator,
    Type, Value,
};

/// A place that takes instructions with one result. An implementation may fold or reuse them.
pub trait Emit {
    fn function(&self) -> &Function;

    /// Gives the value of `inst`, whose operation has no list.
    fn emit(&mut self, inst: Inst) -> Value;

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.function().ty(value)
    }

    /// A constant from its bits, cut to the type's width.
    #[inline]
    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.emit(Inst::new(Op::Const(bits & ty.mask()), ty, &[]))
    }

    #[inline]
    fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(ty, value as u64)
    }

    /// The float of type `ty` that is nearest to `value`.
    fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, crate::float::from_f64(ty, value))
    }

    fn undef(&mut self, ty: Type) -> Value {
        self.emit(Inst::new(Op::Undef, ty, &[]))
    }

    /// An operation whose result has the type of its first operand.
    #[inline]
    fn apply(&mut self, op: Op, args: &[Value]) -> Value {
        self.apply_with(op, Flags::empty(), args)
    }

    #[inline]
    fn apply_with(&mut self, op: Op, flags: Flags, args: &[Value]) -> Value {
        let ty = args.first().map_or(Type::Void, |&first| self.ty(first));
        self.emit(Inst::new(op, ty, args).with_flags(flags))
    }

    /// An integer operation whose second operand is a constant.
    #[inline]
    fn apply_int(&mut self, op: Op, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left).as_int(), right);
        self.apply(op, &[left, right])
    }

    #[inline]
    fn convert(&mut self, op: Op, to: Type, value: Value) -> Value {
        self.emit(Inst::new(op, to, &[value]))
    }

    fn icmp(&mut self, cond: IntCond, left: Value, right: Value) -> Value {
        self.emit(Inst::new(Op::ICmp(cond), Type::I1, &[left, right]))
    }

    fn fcmp(&mut self, cond: FloatCond, left: Value, right: Value) -> Value {
        self.emit(Inst::new(Op::FCmp(cond), Type::I1, &[left, right]))
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Inst::new(Op::Select, self.ty(if_true), &[condition, if_true, if_false]))
    }

    /// A library function.
    fn math(&mut self, function: MathFn, flags: Flags, args: &[Value]) -> Value {
        let ty = function.result_type(args.first().map_or(Type::Void, |&first| self.ty(first)));
        self.emit(Inst::new(Op::Math(function), ty, args).with_flags(flags))
    }

    fn query(&mut self, query: Query) -> Value {
        let is_pointer = matches!(query, Query::DispatchPacket | Query::HiddenArguments);
        self.emit(Inst::new(Op::Query(query), if is_pointer { Type::Ptr(Space::Constant) } else { Type::I32 }, &[]))
    }
}

/// Appends instructions to a block, exactly as given.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    /// The source position that new instructions get.
    pub pos: Pos,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Self { pos: function.pos, function, block }
    }

    /// Gives the first of the `access.count` results.
    pub fn load(&mut self, ty: Type, pointer: Value, access: Access, flags: Flags) -> Value {
        let first = self.emit(Inst::new(Op::Load(access), ty, &[pointer]).with_flags(flags));
        self.function.add_extra_results((1..access.count).map(|_| ty), self.pos);
        first
    }

    /// Takes the count from `values`.
    pub fn store(&mut self, pointer: Value, values: &[Value], access: Access, flags: Flags) {
        let args: SmallVec<[Value; 8]> = std::iter::once(pointer).chain(values.iter().copied()).collect();
        let list = self.function.add_list(&args);
        let access = Access { count: values.len() as u8, ..access };
        self.emit(Inst::with_list(Op::Store(access), Type::Void, list).with_flags(flags));
    }

    /// Gives the first of the results.
    pub fn call(&mut self, callee: FuncId, args: &[Value], results: &[Type]) -> Value {
        let list = self.function.add_list(args);
        let first = self.emit(Inst::with_list(Op::Call(callee), results.first().copied().unwrap_or(Type::Void), list));
        self.function.add_extra_results(results.iter().skip(1).copied(), self.pos);
        first
    }

    pub fn edge(&mut self, target: Block, args: &[Value]) -> Edge {
        Edge { target, args: self.function.add_list(args) }
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        let edge = self.edge(target, args);
        self.terminate(Terminator::Jump(edge));
    }

    pub fn branch(&mut self, condition: Value, if_true: (Block, &[Value]), if_false: (Block, &[Value])) {
        let edges = [self.edge(if_true.0, if_true.1), self.edge(if_false.0, if_false.1)];
        self.terminate(Terminator::Branch(condition, edges));
    }

    pub fn ret(&mut self, values: &[Value]) {
        let list = self.function.add_list(values);
        self.terminate(Terminator::Return(list));
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.block];
        block.terminator = terminator;
        block.end_pos = self.pos;
    }
}

impl Emit for Builder<'_> {
    #[inline]
    fn function(&self) -> &Function {
        self.function
    }

    #[inline]
    fn emit(&mut self, inst: Inst) -> Value {
        let value = self.function.add_value(inst, self.pos);
        if !inst.op.is_floating() {
            self.function.blocks[self.block].insts.push(value);
        }
        value
    }
}
