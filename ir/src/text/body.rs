//! Reads a function's blocks, terminators and operands, and resolves the names that are used before their definition.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::fail;
use super::items::{Declarations, Item, define, parse_param};
use super::lexer::{Kind, Lexer, Token};
use super::{ErrorKind, Parsed, literal, names};
use crate::{Block, Edge, Function, Inst, List, Op, Pos, Terminator, Type, UnrollHint, Value};

/// Values from here up stand for the entries of `Scope::forward`. A text is too short to define so many.
const FIRST_FORWARD: u32 = 1 << 31;

#[derive(Clone, Copy)]
pub(super) struct Operand<'s> {
    token: Token<'s>,
    /// `Value::NONE` for a name that isn't defined yet, and for a constant whose type isn't known yet.
    value: Value,
}

/// An edge waits for the end of the function, when its target's parameters are known.
struct PendingEdge<'s> {
    source: Block,
    index: usize,
    label: Token<'s>,
    operands: Range<usize>,
}

/// Tables that serve one function after another.
#[derive(Default)]
pub(super) struct Scope<'s> {
    values: FxHashMap<Cow<'s, str>, (Value, Pos)>,
    blocks: FxHashMap<&'s str, (Block, Pos)>,
    forward: Vec<(Token<'s>, Option<Type>)>,
    edges: Vec<PendingEdge<'s>>,
    /// Those of the pending edges, and then those of the current instruction.
    pub operands: Vec<Operand<'s>>,
    /// The names of the current instruction's results.
    pub results: Vec<Token<'s>>,
    /// Of the calls in all functions so far.
    pub unnamed_results: usize,
}

pub(super) struct BodyParser<'a, 's> {
    pub lexer: Lexer<'s>,
    pub function: &'a mut Function,
    pub declarations: &'a Declarations<'s>,
    pub scope: &'a mut Scope<'s>,
    pub block: Block,
}

impl<'a, 's> BodyParser<'a, 's> {
    pub fn new(
        lexer: Lexer<'s>,
        function: &'a mut Function,
        declarations: &'a Declarations<'s>,
        scope: &'a mut Scope<'s>,
    ) -> Self {
        // Clearing takes time in step with the capacity, which one large function must not leave to all others.
        let (value_count, block_count) = (scope.values.len(), scope.blocks.len());
        scope.values.clear();
        scope.values.shrink_to(16 * value_count + 1024);
        scope.blocks.clear();
        scope.blocks.shrink_to(16 * block_count + 1024);
        scope.forward.clear();
        scope.operands.clear();
        Self { lexer, function, declarations, scope, block: Block::ENTRY }
    }

    pub fn parse(mut self, params: &[(Token<'s>, Type)]) -> Parsed {
        params.iter().try_for_each(|(token, ty)| self.add_param(token, *ty))?;
        if self.at_label() {
            let label = self.lexer.take();
            define(&mut self.scope.blocks, label.text, &label, Block::ENTRY)?;
            self.lexer.expect("`:`")?;
        }
        loop {
            while !self.parse_terminator()? {
                self.parse_instruction()?;
                self.end_line()?;
            }
            self.end_line()?;
            if self.lexer.token.text == "}" {
                self.resolve_edges()?;
                return self.resolve_forward_names();
            }
            self.parse_label()?;
        }
    }

    fn end_line(&self) -> Parsed {
        if self.lexer.at_line_end() { Ok(()) } else { self.lexer.unexpected("`,` or the end of the line") }
    }

    pub fn at_label(&self) -> bool {
        let mut ahead = self.lexer.clone();
        ahead.take().kind == Kind::Word && matches!(ahead.token.text, ":" | "(" | "unroll" | "no_unroll")
    }

    fn parse_label(&mut self) -> Parsed {
        let label = self.lexer.take_kind(Kind::Word, "a block's label or `}`")?;
        self.block = self.function.add_block(label.pos);
        define(&mut self.scope.blocks, label.text, &label, self.block)?;
        if self.lexer.eat("(") {
            self.parenthesised(|parser| {
                parse_param(&mut parser.lexer).and_then(|(name, ty)| parser.add_param(&name, ty))
            })?;
        }
        if self.lexer.eat("unroll") {
            self.function.blocks[self.block].hint = UnrollHint::Unroll;
        } else if self.lexer.eat("no_unroll") {
            self.function.blocks[self.block].hint = UnrollHint::Never;
        }
        self.lexer.expect("`:`")
    }

    /// Reads items and commas after a `(`, and the `)`.
    pub fn parenthesised(&mut self, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        while !self.lexer.eat(")") {
            item(self)?;
            if !self.lexer.eat(",") {
                return self.lexer.expect("`)`");
            }
        }
        Ok(())
    }

    fn add_param(&mut self, name: &Token<'s>, ty: Type) -> Parsed {
        let param = self.function.add_param(self.block, ty);
        self.function.positions[param] = name.pos;
        self.define_value(name, param)
    }

    #[inline]
    pub fn define_value(&mut self, name: &Token<'s>, value: Value) -> Parsed {
        define(&mut self.scope.values, name.name()?, name, value)
    }

    /// Gives whether a terminator came next.
    fn parse_terminator(&mut self) -> Parsed<bool> {
        let token = self.lexer.token;
        if !matches!(token.text, "jump" | "branch" | "return" | "trap" | "unreachable") {
            return Ok(false);
        }
        self.lexer.take();
        let terminator = match token.text {
            "jump" => Terminator::Jump(self.parse_edge(0)?),
            "branch" => {
                let condition = self.parse_operand()?;
                let condition = self.resolve(condition, Some(Type::I1))?;
                self.lexer.expect("`,`")?;
                let first = self.parse_edge(0)?;
                self.lexer.expect("`,`")?;
                Terminator::Branch(condition, [first, self.parse_edge(1)?])
            }
            "return" => Terminator::Return(self.parse_returned(&token)?),
            "trap" => Terminator::Trap,
            _ => Terminator::Unreachable,
        };
        let block = &mut self.function.blocks[self.block];
        (block.terminator, block.end_pos) = (terminator, token.pos);
        Ok(true)
    }

    fn parse_returned(&mut self, token: &Token) -> Parsed<List> {
        let first = self.scope.operands.len();
        self.parse_operands()?;
        let operands = first..self.scope.operands.len();
        let list = self.resolve_list(token, operands, self.function.results.len(), |function, n| function.results[n]);
        self.scope.operands.truncate(first);
        list
    }

    fn parse_edge(&mut self, index: usize) -> Parsed<Edge> {
        let label = self.lexer.take_kind(Kind::Word, "a block's label")?;
        let first = self.scope.operands.len();
        if self.lexer.eat("(") {
            self.parenthesised(Self::push_operand)?;
        }
        let operands = first..self.scope.operands.len();
        self.scope.edges.push(PendingEdge { source: self.block, index, label, operands });
        Ok(Edge::to(Block::NONE))
    }

    /// Reads the operands, if any, up to the end of the line.
    #[inline]
    pub fn parse_operands(&mut self) -> Parsed {
        let mut has_more = !self.lexer.at_line_end();
        while has_more {
            self.push_operand()?;
            has_more = self.lexer.eat(",");
        }
        self.end_line()
    }

    #[inline]
    pub fn push_operand(&mut self) -> Parsed {
        let operand = self.parse_operand()?;
        self.scope.operands.push(operand);
        Ok(())
    }

    #[inline]
    pub fn parse_operand(&mut self) -> Parsed<Operand<'s>> {
        if self.lexer.token.kind == Kind::Local {
            let token = self.lexer.take();
            if self.lexer.token.text == "=" && token.starts_line {
                let found = "the next instruction".to_owned();
                return fail(token.pos, ErrorKind::Expected { expected: "an operand", found });
            }
            return Ok(Operand { token, value: self.find_value(&token)?.unwrap_or(Value::NONE) });
        }
        if self.lexer.token.kind == Kind::Item {
            let token = self.lexer.take();
            return Ok(Operand { token, value: self.add_address(&token)? });
        }
        let ty = self.lexer.eat_word(names::read_type);
        if !literal::is_literal(&self.lexer.token) {
            return self.lexer.unexpected(if ty.is_some() { "a constant" } else { "an operand" });
        }
        let token = self.lexer.take();
        Ok(Operand { token, value: ty.map_or(Ok(Value::NONE), |ty| self.add_constant(&token, ty))? })
    }

    #[inline]
    fn find_value(&self, name: &Token) -> Parsed<Option<Value>> {
        Ok(self.scope.values.get(&*name.name()?).map(|&(value, _)| value))
    }

    fn add_address(&mut self, token: &Token) -> Parsed<Value> {
        let Item::Global(id) = self.declarations.find(token)? else {
            return fail(token.pos, ErrorKind::WrongItem { name: token.text.to_owned(), expected: "a variable" });
        };
        let ty = Type::Ptr(self.declarations.globals[id].space);
        Ok(self.function.add_value(Inst::new(Op::Global(id), ty, &[]), token.pos))
    }

    fn add_constant(&mut self, token: &Token, ty: Type) -> Parsed<Value> {
        let op = if token.text == "undef" { Op::Undef } else { Op::Const(literal::bits(token, ty)?) };
        Ok(self.function.add_value(Inst::new(op, ty, &[]), token.pos))
    }

    #[inline]
    pub fn known_type(&self, operand: &Operand) -> Option<Type> {
        self.function.insts.get(operand.value.index()).map(|inst| inst.ty)
    }

    /// The operand's value, or a stand-in for one that is defined later.
    #[inline]
    pub fn resolve(&mut self, operand: Operand<'s>, expected: Option<Type>) -> Parsed<Value> {
        let Operand { token, value } = operand;
        match expected {
            _ if value != Value::NONE => self.check_type(&token, value, expected),
            _ if token.kind == Kind::Local => {
                self.scope.forward.push((token, expected));
                Ok(Value(FIRST_FORWARD + self.scope.forward.len() as u32 - 1))
            }
            Some(ty) => self.add_constant(&token, ty),
            None => fail(token.pos, ErrorKind::UntypedConstant(token.text.to_owned())),
        }
    }

    #[inline]
    fn check_type(&self, token: &Token, value: Value, expected: Option<Type>) -> Parsed<Value> {
        let found = self.function.ty(value);
        match expected {
            Some(expected) if expected != found => {
                fail(token.pos, ErrorKind::TypeMismatch { operand: token.text.to_owned(), expected, found })
            }
            _ => Ok(value),
        }
    }

    /// Turns some of `Scope::operands` into a list, for a user that takes `count` of the given types.
    pub fn resolve_list(
        &mut self,
        user: &Token,
        operands: Range<usize>,
        count: usize,
        ty: impl Fn(&Function, usize) -> Type,
    ) -> Parsed<List> {
        check_operand_count(user, count, operands.len())?;
        let list = List { start: self.function.pool.len() as u32, len: count as u32 };
        for (n, index) in operands.enumerate() {
            let value = self.resolve(self.scope.operands[index], Some(ty(self.function, n)))?;
            self.function.pool.push(value);
        }
        Ok(list)
    }

    fn resolve_edges(&mut self) -> Parsed {
        let mut edges = std::mem::take(&mut self.scope.edges);
        for PendingEdge { source, index, label, operands } in edges.drain(..) {
            let Some(&(target, _)) = self.scope.blocks.get(label.text) else {
                return fail(label.pos, ErrorKind::UndefinedBlock(label.text.to_owned()));
            };
            let count = self.function.blocks[target].params.len();
            let args = self
                .resolve_list(&label, operands, count, |function, n| function.ty(function.blocks[target].params[n]))?;
            self.function.blocks[source].terminator.edges_mut()[index] = Edge { target, args };
        }
        self.scope.edges = edges;
        Ok(())
    }

    fn resolve_forward_names(&mut self) -> Parsed {
        if self.scope.forward.is_empty() {
            return Ok(());
        }
        let find = |(token, expected): &(Token, _)| match self.find_value(token)? {
            Some(value) => self.check_type(token, value, *expected),
            None => fail(token.pos, ErrorKind::Undefined(token.text.to_owned())),
        };
        let found = self.scope.forward.iter().map(find).collect::<Parsed<Vec<_>>>()?;
        let replace = |value: Value| value.0.checked_sub(FIRST_FORWARD).map_or(value, |index| found[index as usize]);
        for value in (0..self.function.insts.len()).map(Value::new) {
            self.function.args_mut(value).iter_mut().for_each(|arg| *arg = replace(*arg));
        }
        self.function.block_ids().for_each(|block| self.function.map_terminator_args(block, replace));
        Ok(())
    }

    /// Fails because an instruction's main type isn't written, and none of these operands shows it.
    pub fn unknown_type<T>(&self, word: &Token, op: Op, operands: &[Operand]) -> Parsed<T> {
        let is_unknown_name = |operand: &&Operand| operand.value == Value::NONE && operand.token.kind == Kind::Local;
        match operands.iter().find(is_unknown_name) {
            Some(Operand { token, .. }) if !self.is_defined_later(token) => {
                fail(token.pos, ErrorKind::Undefined(token.text.to_owned()))
            }
            _ => fail(word.pos, ErrorKind::UnknownType(op.mnemonic())),
        }
    }

    /// Whether the name is a result or a parameter further down.
    fn is_defined_later(&self, name: &Token) -> bool {
        let mut ahead = self.lexer.clone();
        let mut among_results = false;
        while ahead.token.kind != Kind::End && ahead.token.text != "}" {
            let token = ahead.take();
            among_results = (among_results || token.starts_line) && (token.kind == Kind::Local || token.text == ",");
            if token.text == name.text && (among_results || ahead.token.text == ":") {
                return true;
            }
        }
        false
    }
}

#[inline]
pub(super) fn check_operand_count(user: &Token, expected: usize, found: usize) -> Parsed {
    if expected == found {
        return Ok(());
    }
    fail(user.pos, ErrorKind::OperandCount { user: user.text.to_owned(), expected, found })
}
