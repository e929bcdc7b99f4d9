//! Reads one instruction: `%results = operation flags type operands`.

use super::body::{BodyParser, check_operand_count};
use super::error::fail;
use super::items::{Item, parse_layout, parse_stored_type};
use super::lexer::{Kind, Lexer, Token};
use super::{ErrorKind, MAX_UNNAMED_RESULTS, Parsed, literal, names};
use crate::signature::{Role, Signature};
use crate::{Access, Atomic, Class, Flags, FloatCond, Inst, List, Op, Ordering, Pos, Scope, Space, Type, Value};

/// An instruction up to its operands.
struct Head<'s> {
    word: Token<'s>,
    op: Op,
    signature: Signature,
    flags: Flags,
    written_type: Option<Type>,
    /// Where its operands start in `Scope::operands`.
    first: usize,
}

impl<'s> BodyParser<'_, 's> {
    pub fn parse_instruction(&mut self) -> Parsed {
        let pos = self.lexer.token.pos;
        let first = self.scope.operands.len();
        self.parse_result_names()?;
        let word = self.lexer.token;
        let (value, result_count) = match word.text {
            "const" => (self.parse_named_constant()?, 1),
            "private" => (self.parse_private(pos)?, 1),
            "call" => self.parse_call(pos)?,
            _ => {
                let head = self.parse_head()?;
                let inst = if matches!(head.op, Op::Load(_) | Op::Store(_)) {
                    self.parse_access(&head)?
                } else {
                    self.parse_plain(&head)?
                };
                let count = if let Op::Load(access) = inst.op { access.count } else { u8::from(inst.ty != Type::Void) };
                let value = self.append(inst, pos);
                self.function.add_extra_results((1..count).map(|_| inst.ty), pos);
                (value, count.into())
            }
        };
        self.scope.operands.truncate(first);
        let found = self.scope.results.len();
        if found != 0 && found != result_count {
            let op = self.function.op(value).mnemonic();
            return fail(pos, ErrorKind::ResultCount { op, expected: result_count, found });
        }
        (0..found).try_for_each(|n| self.define_value(&{ self.scope.results[n] }, value.result(n)))
    }

    fn append(&mut self, inst: Inst, pos: Pos) -> Value {
        let value = self.function.add_value(inst, pos);
        self.function.blocks[self.block].insts.push(value);
        value
    }

    fn parse_result_names(&mut self) -> Parsed {
        self.scope.results.clear();
        if self.lexer.token.kind != Kind::Local {
            return Ok(());
        }
        loop {
            self.scope.results.push(self.lexer.take_kind(Kind::Local, "a name that starts with `%`")?);
            if self.lexer.eat("=") {
                return self.lexer.expect_more("an operation");
            }
            if !self.lexer.eat(",") {
                return self.lexer.unexpected("`=`");
            }
        }
    }

    fn parse_named_constant(&mut self) -> Parsed<Value> {
        self.lexer.take();
        if self.lexer.token.kind == Kind::Local {
            return self.lexer.unexpected("a type and a constant");
        }
        let operand = self.parse_operand()?;
        self.resolve(operand, None)
    }

    fn parse_private(&mut self, pos: Pos) -> Parsed<Value> {
        self.lexer.take();
        let element = parse_stored_type(&mut self.lexer)?;
        let layout = parse_layout(&mut self.lexer, element)?;
        let slot = self.function.add_slot(layout.size, layout.align);
        Ok(self.function.add_value(Inst::new(Op::Slot(slot), Type::Ptr(Space::Private), &[]), pos))
    }

    fn parse_call(&mut self, pos: Pos) -> Parsed<(Value, usize)> {
        self.lexer.take();
        let name = self.lexer.take_kind(Kind::Item, "a function's name")?;
        let Item::Function(callee) = self.declarations.find(&name)? else {
            return fail(name.pos, ErrorKind::WrongItem { name: name.text.to_owned(), expected: "a function" });
        };
        let header = &self.declarations.headers[callee];
        self.scope.unnamed_results += header.results.len().saturating_sub(self.scope.results.len());
        if self.scope.unnamed_results > MAX_UNNAMED_RESULTS {
            return fail(pos, ErrorKind::TooManyResults);
        }
        let first = self.scope.operands.len();
        self.lexer.expect("`(`")?;
        self.parenthesised(Self::push_operand)?;
        let operands = first..self.scope.operands.len();
        let list = self.resolve_list(&name, operands, header.params.len(), |_, n| header.params[n].1)?;
        let ty = header.results.first().copied().unwrap_or(Type::Void);
        let value = self.append(Inst::with_list(Op::Call(callee), ty, list), pos);
        self.function.add_extra_results(header.results.iter().skip(1).copied(), pos);
        Ok((value, header.results.len()))
    }

    fn parse_head(&mut self) -> Parsed<Head<'s>> {
        let word = self.lexer.token;
        let op = match self.lexer.eat_word(names::read_simple_op) {
            Some(op) => op,
            None => self.parse_compound_op()?,
        };
        let Some(signature) = Signature::of(op) else { return self.lexer.unexpected("an operation") };
        let (mut flags, mut written_type) = (Flags::empty(), None);
        while self.lexer.token.kind == Kind::Word && !self.lexer.token.starts_line && written_type.is_none() {
            if signature.main != Class::Nothing {
                written_type = self.lexer.eat_word(names::read_type);
            }
            if written_type.is_none() {
                let Some(flag) = self.lexer.eat_word(names::read_flag) else { break };
                flags |= flag;
            }
        }
        Ok(Head { word, op, signature, flags, written_type, first: self.scope.operands.len() })
    }

    /// An operation that carries more than its name.
    fn parse_compound_op(&mut self) -> Parsed<Op> {
        let word = self.lexer.token;
        let parse_rest: fn(&mut Lexer) -> Parsed<Op> = match word.text {
            "load" => |_| Ok(Op::Load(Access::single(1))),
            "store" => |_| Ok(Op::Store(Access::single(1))),
            "icmp" => |lexer| lexer.word("a comparison, such as `eq` or `slt`", names::read_int_cond).map(Op::ICmp),
            "fcmp" => parse_float_cond,
            "fclass" => parse_float_classes,
            "atomic" => parse_atomic,
            "fence" => |lexer| parse_order(lexer).map(|(ordering, scope)| Op::Fence(ordering, scope)),
            _ if self.scope.results.is_empty() && (word.text == "}" || self.at_label()) => {
                return fail(word.pos, ErrorKind::MissingTerminator);
            }
            _ if word.kind == Kind::Word => return fail(word.pos, ErrorKind::UnknownOperation(word.text.to_owned())),
            _ => return self.lexer.unexpected("an instruction"),
        };
        self.lexer.take();
        parse_rest(&mut self.lexer)
    }

    /// The type that is written, or else that of the first operand that shows it.
    #[inline]
    fn main_type(&self, head: &Head, role: impl Fn(usize) -> Role) -> Parsed<Type> {
        if let Some(ty) = head.written_type.or((head.signature.main == Class::Nothing).then_some(Type::Void)) {
            return Ok(ty);
        }
        let operands = &self.scope.operands[head.first..];
        let mut showing = operands.iter().enumerate().filter(|&(n, _)| role(n) == Role::Main);
        match showing.find_map(|(_, operand)| self.known_type(operand)) {
            Some(ty) => Ok(ty),
            None => self.unknown_type(&head.word, head.op, operands),
        }
    }

    fn parse_plain(&mut self, head: &Head) -> Parsed<Inst> {
        let signature = &head.signature;
        self.parse_operands()?;
        let count = self.scope.operands.len() - head.first;
        check_operand_count(&head.word, signature.operand_count(), count)?;
        let main = self.main_type(head, |n| signature.operands[n])?;
        if !signature.main.contains(main) {
            let kind = ErrorKind::UnsupportedType { op: head.op.mnemonic(), expected: signature.main, found: main };
            return fail(head.word.pos, kind);
        }
        let mut args = [Value::NONE; 3];
        for (n, arg) in args.iter_mut().enumerate().take(count) {
            *arg = self.resolve(self.scope.operands[head.first + n], signature.operands[n].ty(main))?;
        }
        Ok(Inst { op: head.op, ty: signature.result.ty(main).unwrap_or(main), flags: head.flags, args })
    }

    fn parse_access(&mut self, head: &Head) -> Parsed<Inst> {
        let (offset, align) = self.parse_access_operands()?;
        let is_load = matches!(head.op, Op::Load(_));
        let operand_count = self.scope.operands.len() - head.first;
        let count = if is_load { self.scope.results.len().max(1) } else { operand_count - 1 };
        if !(1..=Access::MAX_COUNT).contains(&count) {
            return fail(head.word.pos, ErrorKind::AccessCount { found: count });
        }
        if is_load {
            check_operand_count(&head.word, 1, operand_count)?;
        }
        let main = self.main_type(head, |n| head.signature.operands[n.min(1)])?;
        let access = Access { offset, align: align.unwrap_or(main.bytes() as u16), count: count as u8 };
        let pointer = self.resolve(self.scope.operands[head.first], None)?;
        if is_load {
            return Ok(Inst::new(Op::Load(access), main, &[pointer]).with_flags(head.flags));
        }
        self.function.pool.push(pointer);
        let values = self.resolve_list(&head.word, head.first + 1..head.first + operand_count, count, |_, _| main)?;
        let list = List { start: values.start - 1, len: values.len + 1 };
        Ok(Inst::with_list(Op::Store(access), Type::Void, list).with_flags(head.flags))
    }

    /// Also gives the offset and the alignment.
    fn parse_access_operands(&mut self) -> Parsed<(i32, Option<u16>)> {
        let (mut offset, mut align) = (None, None);
        self.lexer.expect_more("a pointer")?;
        self.push_operand()?;
        while self.lexer.eat(",") {
            if offset.is_none() && self.lexer.eat("offset") {
                offset = Some(literal::number(&mut self.lexer, "an offset")?);
            } else if align.is_none() && self.lexer.eat("align") {
                align = Some(literal::number(&mut self.lexer, "an alignment of at most 32768")?);
            } else if offset.is_none() && align.is_none() {
                self.push_operand()?;
            } else {
                return self.lexer.unexpected("`offset` or `align`, once each");
            }
        }
        Ok((offset.unwrap_or(0), align))
    }
}

fn parse_float_cond(lexer: &mut Lexer) -> Parsed<Op> {
    let read = |word: &str| names::FLOAT_CONDS.iter().position(|&name| name == word);
    Ok(Op::FCmp(FloatCond::from_bits_retain(lexer.word("a comparison, such as `oeq` or `ult`", read)? as u8)))
}

fn parse_float_classes(lexer: &mut Lexer) -> Parsed<Op> {
    let read = |word: &str| names::FLOAT_CLASSES.iter().position(|&name| name == word);
    let mut classes = 0;
    lexer.expect("`[`")?;
    lexer.list("`]`", |lexer| {
        classes |= 1 << lexer.word("a class, such as `qnan` or `pos_inf`", read)?;
        Ok(())
    })?;
    Ok(Op::FClass(classes))
}

fn parse_atomic(lexer: &mut Lexer) -> Parsed<Op> {
    let op = lexer.word("an atomic operation, such as `add` or `swap`", names::read_atomic_op)?;
    parse_order(lexer).map(|(ordering, scope)| Op::Atomic(Atomic { op, ordering, scope }))
}

fn parse_order(lexer: &mut Lexer) -> Parsed<(Ordering, Scope)> {
    let ordering = lexer.word("`relaxed`, `acquire`, `release`, `acq_rel` or `seq_cst`", names::read_ordering)?;
    Ok((ordering, lexer.word("`wave`, `workgroup`, `device` or `system`", names::read_scope)?))
}
