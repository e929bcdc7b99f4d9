//! Reads a module's globals and function headers, and then, with all of those known, the bodies.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::body::{self, BodyParser};
use super::error::fail;
use super::lexer::{Kind, Lexer, Token};
use super::{ErrorKind, Parsed, VERSION, literal, names};
use crate::{
    Argument, ArgumentKind, FuncId, Function, Global, GlobalId, GlobalKind, InitialAddress, Kernel, Linkage, Module,
    Pos, SlotData, Space, Type,
};

/// The alignment of a `ptr.shared` argument that states none.
const SHARED_ARGUMENT_ALIGN: u32 = 16;

#[derive(Clone, Copy)]
pub(super) enum Item {
    Function(FuncId),
    Global(GlobalId),
}

pub(super) struct Header<'s> {
    pub params: Vec<(Token<'s>, Type)>,
    pub results: Vec<Type>,
    body: Lexer<'s>,
}

/// What any body may refer to.
#[derive(Default)]
pub(super) struct Declarations<'s> {
    pub items: FxHashMap<Cow<'s, str>, (Item, Pos)>,
    pub headers: Vec<Header<'s>>,
    pub globals: Vec<Global>,
    /// The global, the place among its addresses, and the name that is still to be found.
    named_addresses: Vec<(usize, usize, Token<'s>)>,
}

impl<'s> Declarations<'s> {
    /// Reads the item's name.
    fn declare(&mut self, lexer: &mut Lexer<'s>, item: Item) -> Parsed<(String, Pos)> {
        let token = lexer.take_kind(Kind::Item, "a name that starts with `@`")?;
        define(&mut self.items, token.name()?, &token, item)?;
        Ok((token.name()?.into_owned(), token.pos))
    }

    pub fn find(&self, token: &Token) -> Parsed<Item> {
        match self.items.get(&*token.name()?) {
            Some(&(item, _)) => Ok(item),
            None => fail(token.pos, ErrorKind::Undefined(token.text.to_owned())),
        }
    }
}

#[inline]
pub(super) fn define<K: Eq + std::hash::Hash, T>(
    scope: &mut FxHashMap<K, (T, Pos)>,
    name: K,
    token: &Token,
    meaning: T,
) -> Parsed {
    match scope.entry(name) {
        Entry::Occupied(first) => {
            fail(token.pos, ErrorKind::Redefinition { name: token.text.to_owned(), first: first.get().1 })
        }
        Entry::Vacant(place) => {
            place.insert((meaning, token.pos));
            Ok(())
        }
    }
}

pub(super) fn parse_module(source: &str) -> Parsed<Module> {
    let mut lexer = Lexer::new(source);
    let mut declarations = Declarations::default();
    let mut functions = Vec::new();
    parse_version(&mut lexer)?;
    while lexer.token.kind != Kind::End {
        if let Some((space, kind)) = parse_global_start(&mut lexer) {
            parse_global(&mut lexer, space, kind, &mut declarations)?;
        } else if matches!(lexer.token.text, "kernel" | "function" | "public") {
            functions.push(parse_header(&mut lexer, &mut declarations)?);
            lexer.skip_body();
        } else if lexer.eat("declare") {
            functions.push(parse_declaration(&mut lexer, &mut declarations)?);
        } else {
            return lexer.unexpected("`kernel`, `function`, `declare`, `global`, `constant` or `shared`");
        }
    }
    for (holder, place, name) in std::mem::take(&mut declarations.named_addresses) {
        let Item::Global(target) = declarations.find(&name)? else {
            return fail(name.pos, ErrorKind::Undefined(name.text.to_owned()));
        };
        declarations.globals[holder].addresses[place].target = target;
    }
    let mut scope = body::Scope::default();
    for (function, header) in functions.iter_mut().zip(&declarations.headers) {
        if !function.is_declaration() {
            BodyParser::new(header.body.clone(), function, &declarations, &mut scope).parse(&header.params)?;
        }
    }
    Ok(Module { functions, globals: declarations.globals })
}

fn parse_version(lexer: &mut Lexer) -> Parsed {
    if !lexer.eat("version") {
        return Ok(());
    }
    let token = lexer.token;
    match literal::number(lexer, "a version")? {
        0 => literal::out_of_range(&token, "a version"),
        version if version > VERSION => fail(token.pos, ErrorKind::Version(version)),
        _ => Ok(()),
    }
}

#[inline]
pub(super) fn parse_type(lexer: &mut Lexer) -> Parsed<Type> {
    lexer.word("a type", names::read_type)
}

/// `[COUNT] align N` after an element type. Both parts are optional.
pub(super) fn parse_layout(lexer: &mut Lexer, element: Type) -> Parsed<SlotData> {
    let mut size = element.bytes();
    if lexer.eat("[") {
        let token = lexer.token;
        let count: u32 = literal::number(lexer, "a count")?;
        size = size.checked_mul(count).map_or_else(|| literal::out_of_range(&token, "a count"), Ok)?;
        lexer.expect("`]`")?;
    }
    Ok(SlotData { size, align: parse_align(lexer, element.bytes())? })
}

pub(super) fn parse_stored_type(lexer: &mut Lexer) -> Parsed<Type> {
    lexer.word("a type of 8 bits or more", read_stored_type)
}

fn read_stored_type(word: &str) -> Option<Type> {
    names::read_type(word).filter(|&ty| ty != Type::I1)
}

fn parse_align(lexer: &mut Lexer, default: u32) -> Parsed<u32> {
    if lexer.eat("align") { literal::number(lexer, "an alignment") } else { Ok(default) }
}

fn parse_global_start(lexer: &mut Lexer) -> Option<(Space, GlobalKind)> {
    let mut ahead = lexer.clone();
    let kind = if ahead.eat("public") { GlobalKind::Public } else { GlobalKind::Internal };
    let space = ahead.eat_word(names::read_space)?;
    *lexer = ahead;
    Some((space, kind))
}

fn parse_global<'s>(
    lexer: &mut Lexer<'s>,
    space: Space,
    mut kind: GlobalKind,
    declarations: &mut Declarations<'s>,
) -> Parsed {
    let number = declarations.globals.len();
    let (name, pos) = declarations.declare(lexer, Item::Global(GlobalId::new(number)))?;
    lexer.expect("`:`")?;
    let element = parse_stored_type(lexer)?;
    let mut ahead = lexer.clone();
    let SlotData { size, align } = if kind == GlobalKind::Internal && ahead.eat("[") && ahead.eat("]") {
        (*lexer, kind) = (ahead, GlobalKind::Dynamic);
        SlotData { size: 0, align: parse_align(lexer, element.bytes())? }
    } else {
        parse_layout(lexer, element)?
    };
    let mut global = Global { kind, ..Global::new(name, pos, space, size, align, Vec::new()) };
    let mut parse_element = |lexer: &mut Lexer<'s>| {
        if lexer.token.kind != Kind::Item {
            return parse_datum(lexer, element, &mut global.init);
        }
        declarations.named_addresses.push((number, global.addresses.len(), lexer.take()));
        let addend = if lexer.eat("offset") { literal::number(lexer, "an offset")? } else { 0 };
        global.addresses.push(InitialAddress { offset: global.init.len() as u32, target: GlobalId::NONE, addend });
        global.init.extend([0; 8]);
        Ok(())
    };
    if lexer.eat("=") {
        if lexer.eat("[") { lexer.list("`]`", parse_element)? } else { parse_element(lexer)? }
    }
    declarations.globals.push(global);
    Ok(())
}

fn parse_datum(lexer: &mut Lexer, element: Type, init: &mut Vec<u8>) -> Parsed {
    if lexer.token.kind == Kind::String {
        init.extend(lexer.take().unquote()?);
        return Ok(());
    }
    let ty = lexer.eat_word(read_stored_type).unwrap_or(element);
    if !literal::is_literal(&lexer.token) {
        return lexer.unexpected("a constant");
    }
    init.extend(&literal::bits(&lexer.take(), ty)?.to_le_bytes()[..ty.bytes() as usize]);
    Ok(())
}

/// Reads what follows `declare`.
fn parse_declaration<'s>(lexer: &mut Lexer<'s>, declarations: &mut Declarations<'s>) -> Parsed<Function> {
    let (name, pos) = declarations.declare(lexer, Item::Function(FuncId::new(declarations.headers.len())))?;
    let mut params = Vec::new();
    lexer.expect("`(`")?;
    lexer.list("`)`", |lexer| {
        params.push((lexer.token, parse_type(lexer)?));
        Ok(())
    })?;
    let results = parse_results(lexer)?;
    let types: Vec<Type> = params.iter().map(|&(_, ty)| ty).collect();
    let function = Function::declaration(name, pos, &types, &results);
    declarations.headers.push(Header { params, results, body: lexer.clone() });
    Ok(function)
}

fn parse_results(lexer: &mut Lexer) -> Parsed<Vec<Type>> {
    let mut results = Vec::new();
    while lexer.eat(if results.is_empty() { "->" } else { "," }) {
        results.push(parse_type(lexer)?);
    }
    Ok(results)
}

/// Reads up to the body's `{`.
fn parse_header<'s>(lexer: &mut Lexer<'s>, declarations: &mut Declarations<'s>) -> Parsed<Function> {
    let first_word = lexer.take().text;
    let is_kernel = first_word == "kernel";
    let linkage = if first_word == "public" { Linkage::Public } else { Linkage::Internal };
    if linkage == Linkage::Public {
        lexer.expect("`function`")?;
    }
    let (name, pos) = declarations.declare(lexer, Item::Function(FuncId::new(declarations.headers.len())))?;
    let (mut params, mut arguments) = (Vec::new(), Vec::new());
    lexer.expect("`(`")?;
    lexer.list("`)`", |lexer| {
        let (token, mut ty) = parse_param(lexer)?;
        if is_kernel {
            arguments.push(parse_argument(lexer, &token, &mut ty)?);
        }
        params.push((token, ty));
        Ok(())
    })?;
    let results = parse_results(lexer)?;
    let kernel = is_kernel.then(|| parse_kernel(lexer, arguments)).transpose()?;
    lexer.expect("`{`")?;
    let mut function = Function { name, pos, kernel, linkage, results: results.clone(), ..Function::default() };
    function.add_block(pos);
    declarations.headers.push(Header { params, results, body: lexer.clone() });
    Ok(function)
}

pub(super) fn parse_param<'s>(lexer: &mut Lexer<'s>) -> Parsed<(Token<'s>, Type)> {
    let token = lexer.take_kind(Kind::Local, "a parameter, such as `%n: i32`")?;
    lexer.expect("`:`")?;
    Ok((token, parse_type(lexer)?))
}

/// Reads what follows the type of a kernel's parameter. An array passed by value turns `ty` into a pointer.
fn parse_argument(lexer: &mut Lexer, param: &Token, ty: &mut Type) -> Parsed<Argument> {
    let kind = match *ty {
        _ if lexer.token.text == "[" && *ty != Type::I1 => {
            let SlotData { size, align } = parse_layout(lexer, *ty)?;
            *ty = Type::Ptr(Space::Constant);
            ArgumentKind::Bytes { size, align }
        }
        Type::Ptr(Space::Shared) => ArgumentKind::Shared { align: parse_align(lexer, SHARED_ARGUMENT_ALIGN)? },
        Type::Ptr(_) => ArgumentKind::Buffer { no_alias: lexer.eat("no_alias") },
        _ => ArgumentKind::Scalar,
    };
    let name = if lexer.eat("name") {
        lexer.take_kind(Kind::String, "a string")?.name()?
    } else {
        Some(param.name()?).filter(|name| !is_numeral(name)).unwrap_or_default()
    };
    Ok(Argument { name: name.into_owned(), kind })
}

/// Such a name is only a number for a value, and not kept as the name of an argument.
pub(super) fn is_numeral(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

fn parse_kernel(lexer: &mut Lexer, arguments: Vec<Argument>) -> Parsed<Kernel> {
    let (mut group_size, mut max_group_size, mut whole_groups, mut wave_size) = (None, None, true, None);
    loop {
        if group_size.is_none() && lexer.eat("group_size") {
            group_size = Some(parse_sizes::<3>(lexer)?);
        } else if max_group_size.is_none() && lexer.eat("max_group_size") {
            max_group_size = Some(parse_sizes::<1>(lexer)?[0]);
        } else if wave_size.is_none() && lexer.eat("wave_size") {
            wave_size = Some(parse_sizes::<1>(lexer)?[0]);
        } else if lexer.eat("partial_groups") {
            whole_groups = false;
        } else {
            let states_largest_size = max_group_size == Some(Kernel::GROUP_SIZE_LIMIT);
            let max_group_size = max_group_size.unwrap_or(Kernel::default_max_group_size(group_size));
            return Ok(Kernel { arguments, group_size, max_group_size, states_largest_size, whole_groups, wave_size });
        }
    }
}

/// Up to `N` sizes in parentheses. The rest are 1.
fn parse_sizes<const N: usize>(lexer: &mut Lexer) -> Parsed<[u32; N]> {
    let mut sizes = [1; N];
    lexer.expect("`(`")?;
    for (index, size) in sizes.iter_mut().enumerate() {
        if index == 0 || lexer.eat(",") {
            *size = literal::number(lexer, "a size")?;
        }
    }
    lexer.expect("`)`")?;
    Ok(sizes)
}
