//! Checks a function's blocks: definitions, uses and edges.

use super::VerifyErrorKind as Kind;
use crate::analysis::{Cfg, Dominators};
use crate::{Block, BlockData, FuncId, Function, Inst, List, Module, Op, Pos, Space, Terminator, Type, Value};

/// The fault is boxed, so that the path without one moves a single word.
pub(super) type Checked<T = ()> = Result<T, Box<Kind>>;
type Placed = Result<(), (Pos, Box<Kind>)>;

#[inline]
pub(super) fn ensure(holds: bool, kind: impl FnOnce() -> Kind) -> Checked {
    if holds { Ok(()) } else { Err(boxed(kind)) }
}

#[cold]
#[inline(never)]
pub(super) fn boxed(kind: impl FnOnce() -> Kind) -> Box<Kind> {
    Box::new(kind())
}

/// Buffers that serve one function after another.
#[derive(Default)]
pub(super) struct Tables {
    cfg: Cfg,
    dominators: Dominators,
    /// The block of each definition met so far.
    homes: Vec<Block>,
    /// The places in the pool that a list has claimed.
    owned: Vec<bool>,
    /// The calls of all functions checked so far.
    pub calls: Vec<(FuncId, Pos)>,
}

impl Tables {
    pub fn check(&mut self, module: &Module, function: &Function) -> Placed {
        for block in &function.blocks {
            check_targets(function, block).map_err(|kind| (block.end_pos, kind))?;
        }
        let home = |inst| if is_sound_floating(module, function, inst) { Block::ENTRY } else { Block::NONE };
        self.homes.clear();
        self.homes.extend(function.insts.iter().map(home));
        self.owned.clear();
        self.owned.resize(function.pool.len(), false);
        if function.blocks.len() == 1 {
            return Checker { module, function, tables: self, block: Block::ENTRY, reachable: true }.check_block();
        }
        self.cfg.compute(function);
        self.dominators.compute(&self.cfg);
        let reachable_count = self.cfg.order().len();
        let mut checker = Checker { module, function, tables: self, block: Block::ENTRY, reachable: true };
        // In this order, a definition that dominates a use is met before it.
        for rank in 0..reachable_count {
            checker.block = checker.tables.cfg.order()[rank];
            checker.check_block()?;
        }
        if reachable_count < function.blocks.len() { checker.check_unreachable_blocks() } else { Ok(()) }
    }
}

fn check_targets(function: &Function, block: &BlockData) -> Checked {
    for target in block.terminator.successors() {
        ensure(target.index() < function.blocks.len(), || Kind::Malformed("no such block"))?;
        ensure(target != Block::ENTRY, || Kind::EdgeToEntry)?;
    }
    Ok(())
}

/// Whether this is a well-formed constant or address.
#[inline]
fn is_sound_floating(module: &Module, function: &Function, inst: &Inst) -> bool {
    let fits = match inst.op {
        Op::Const(bits) => inst.ty != Type::Void && bits & !inst.ty.mask() == 0,
        Op::Undef => inst.ty != Type::Void,
        Op::Global(id) => module.globals.get(id.index()).is_some_and(|global| inst.ty == Type::Ptr(global.space)),
        Op::Slot(slot) => slot.index() < function.slots.len() && inst.ty == Type::Ptr(Space::Private),
        _ => false,
    };
    fits && is_bare(inst)
}

#[inline]
fn is_bare(inst: &Inst) -> bool {
    inst.flags.is_empty() && inst.args == [Value::NONE; 3]
}

pub(super) struct Checker<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub tables: &'a mut Tables,
    block: Block,
    reachable: bool,
}

impl<'a> Checker<'a> {
    fn check_block(&mut self) -> Placed {
        let block = &self.function.blocks[self.block];
        self.define_params(block)?;
        for &value in &block.insts {
            let checked = self.check_instruction(value).and_then(|()| self.define_results(value));
            checked.map_err(|kind| (self.pos(value), kind))?;
        }
        self.check_terminator(&block.terminator).map_err(|kind| (block.end_pos, kind))
    }

    /// Dominance means nothing here, so any definition will do.
    fn check_unreachable_blocks(&mut self) -> Placed {
        let function = self.function;
        let blocks: Vec<_> = function.block_ids().filter(|&block| !self.tables.cfg.is_reachable(block)).collect();
        self.reachable = false;
        for &id in &blocks {
            self.block = id;
            self.define_params(&function.blocks[id])?;
            for &value in &function.blocks[id].insts {
                self.define_results(value).map_err(|kind| (self.pos(value), kind))?;
            }
        }
        for block in blocks.into_iter().map(|id| &function.blocks[id]) {
            for &value in &block.insts {
                self.check_instruction(value).map_err(|kind| (self.pos(value), kind))?;
            }
            self.check_terminator(&block.terminator).map_err(|kind| (block.end_pos, kind))?;
        }
        Ok(())
    }

    fn pos(&self, value: Value) -> Pos {
        self.function.positions.get(value.index()).copied().unwrap_or(self.function.pos)
    }

    #[inline]
    pub fn inst(&self, value: Value) -> Checked<&'a Inst> {
        self.function.insts.get(value.index()).ok_or_else(|| boxed(|| Kind::Malformed("no such value")))
    }

    #[inline]
    fn define(&mut self, value: Value) -> Checked {
        let earlier = std::mem::replace(&mut self.tables.homes[value], self.block);
        ensure(earlier == Block::NONE, || Kind::Malformed("a value is defined twice"))
    }

    fn define_params(&mut self, block: &BlockData) -> Placed {
        let define_param = |&param| {
            let inst = self.inst(param)?;
            let is_param = matches!(inst.op, Op::Param) && inst.ty != Type::Void && is_bare(inst);
            ensure(is_param, || Kind::Malformed("a block's parameter is no parameter"))?;
            self.define(param)
        };
        block.params.iter().try_for_each(define_param).map_err(|kind| (block.pos, kind))
    }

    #[inline]
    fn define_results(&mut self, value: Value) -> Checked {
        let inst = self.inst(value)?;
        self.define(value)?;
        let mut count = 1;
        match inst.op {
            Op::Load(access) => {
                count = usize::from(access.count).max(1);
                (1..count).try_for_each(|n| self.define_extra(value, n, inst.ty))?;
            }
            Op::Call(callee) => {
                let results = &self.callee(callee)?.results;
                count = results.len().max(1);
                (1..count).try_for_each(|n| self.define_extra(value, n, results[n]))?;
            }
            _ => {}
        }
        let next = self.function.insts.get(value.index() + count);
        ensure(!next.is_some_and(|next| matches!(next.op, Op::Extra(_))), || Kind::Malformed("a result too many"))
    }

    fn define_extra(&mut self, first: Value, n: usize, ty: Type) -> Checked {
        let expected = Inst::new(Op::Extra(n as u32), ty, &[]);
        let found = self.function.insts.get(first.index() + n);
        ensure(found == Some(&expected), || Kind::Malformed("a further result is missing or wrong"))?;
        self.define(first.result(n))
    }

    #[inline]
    pub fn callee(&self, id: FuncId) -> Checked<&'a Function> {
        self.module.functions.get(id.index()).ok_or_else(|| boxed(|| Kind::Malformed("no such function")))
    }

    /// The type of operand `index` of `user`, if it may be used here.
    #[inline]
    pub fn operand(&self, user: impl Fn() -> &'static str, index: usize, value: Value) -> Checked<Type> {
        let inst = self.inst(value)?;
        let home = self.tables.homes[value];
        let is_visible = home == self.block
            || home == Block::ENTRY
            || (home != Block::NONE && (!self.reachable || self.tables.dominators.dominates(home, self.block)));
        ensure(is_visible && !matches!(inst.ty, Type::Void), || match inst.op {
            op if op.is_floating() => Kind::Malformed("a constant or address doesn't fit its type"),
            _ if is_visible => Kind::Malformed("an operand has no result"),
            _ => Kind::NotDominated { user: user(), operand: index + 1 },
        })?;
        Ok(inst.ty)
    }

    /// Claims a list for its one owner.
    #[inline]
    pub fn claim(&mut self, list: List) -> Checked<&'a [Value]> {
        let Some(places) = self.tables.owned.get_mut(list.range()) else {
            return Err(boxed(|| Kind::Malformed("a list lies outside the pool")));
        };
        let is_free = places.iter_mut().all(|place| !std::mem::replace(place, true));
        ensure(is_free, || Kind::Malformed("two lists overlap"))?;
        Ok(self.function.list(list))
    }

    /// Checks a list of operands against the types that they must have.
    #[inline]
    pub fn check_list(
        &mut self,
        user: &'static str,
        list: List,
        count: usize,
        expected: impl Fn(usize) -> Type,
    ) -> Checked {
        let values = self.claim(list)?;
        ensure(values.len() == count, || Kind::OperandCount { user, expected: count, found: values.len() })?;
        for (index, &value) in values.iter().enumerate() {
            let (expected, found) = (expected(index), self.operand(|| user, index, value)?);
            ensure(found == expected, || Kind::OperandType { user, operand: index + 1, expected, found })?;
        }
        Ok(())
    }

    fn check_terminator(&mut self, terminator: &Terminator) -> Checked {
        let function = self.function;
        let user = match *terminator {
            Terminator::Return(list) => {
                return self.check_list("return", list, function.results.len(), |index| function.results[index]);
            }
            Terminator::Branch(condition, _) => {
                let (user, expected, found) = ("branch", Type::I1, self.operand(|| "branch", 0, condition)?);
                ensure(found == expected, || Kind::OperandType { user, operand: 1, expected, found })?;
                user
            }
            _ => "jump",
        };
        for edge in terminator.edges() {
            let params = &function.blocks[edge.target].params;
            let ty = |index: usize| function.insts.get(params[index].index()).map_or(Type::Void, |param| param.ty);
            self.check_list(user, edge.args, params.len(), ty)?;
        }
        Ok(())
    }
}
