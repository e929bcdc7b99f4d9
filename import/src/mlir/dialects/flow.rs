//! Control flow: `scf` and `cf`. A `scf.yield` without operands may be absent.

use super::func::return_like;
use crate::error::Result;
use crate::mlir::syntax::{Argument, Attribute, Binding, Operation, Parser, TypeId, TypeList};

pub(super) fn custom_form<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    match operation.name {
        "scf.for" => return for_loop(parser, operation),
        "scf.while" => return while_loop(parser, operation),
        "scf.if" | "scf.execute_region" => return choice(parser, operation),
        "scf.index_switch" => return index_switch(parser, operation),
        "scf.yield" => return return_like(parser, operation),
        "scf.condition" => {
            operation.operands = parser.list("(", ")", Parser::operand)?;
            parser.attributes(operation)?;
            operation.operands.extend(parser.typed_operands(operation.pos)?);
            return Ok(TypeList::new());
        }
        "cf.br" => edge(parser, operation)?,
        "cf.cond_br" => {
            parser.add_operand(operation)?;
            if parser.cursor.eat_keyword("weights") {
                parser.cursor.bracketed()?;
            }
            for _ in 0..2 {
                parser.cursor.expect(",")?;
                edge(parser, operation)?;
            }
        }
        "cf.switch" => switch(parser, operation)?,
        "cf.assert" => {
            parser.add_operand(operation)?;
            parser.cursor.expect(",")?;
            parser.cursor.string()?;
        }
        _ => return Err(operation.unsupported()),
    }
    parser.attributes(operation).map(|()| TypeList::new())
}

/// `^block(%a : i32)`
fn edge<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<()> {
    operation.successors.push(parser.successor()?);
    if parser.cursor.eat("(") {
        operation.operands.extend(parser.typed_operands(operation.pos)?);
        parser.cursor.expect(")")?;
    }
    Ok(())
}

fn switch<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<()> {
    parser.add_operand(operation)?;
    parser.attributes_and_type(operation)?;
    [",", "[", "default", ":"].into_iter().try_for_each(|token| parser.cursor.expect(token))?;
    edge(parser, operation)?;
    let mut cases = Vec::new();
    while parser.cursor.next_item("]", false)? {
        // MLIR prints a negative case of 64 bits without its sign.
        let start = parser.cursor;
        let bits = crate::literal::integer_bits(parser.cursor.literal()?, 64);
        cases.push(bits.ok_or_else(|| start.expected("an integer of at most 64 bits"))? as i64);
        parser.cursor.expect(":")?;
        edge(parser, operation)?;
    }
    operation.set("case_values", Attribute::Integers(cases));
    Ok(())
}

/// `(%a = %start, %b = %other)`, if that stands here.
fn carried<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<Vec<Binding<'a>>> {
    if parser.cursor.peek() != b'(' {
        return Ok(Vec::new());
    }
    parser.list("(", ")", |parser| {
        let binding = parser.binding()?;
        parser.cursor.expect("=")?;
        parser.add_operand(operation).map(|()| binding)
    })
}

fn with_types<'a>(operation: &Operation, names: Vec<Binding<'a>>, types: &[TypeId]) -> Result<Vec<Argument<'a>>> {
    match names.len() == types.len() {
        true => Ok(names.into_iter().zip(types.iter().copied()).collect()),
        false => Err(operation.invalid(&format!("carries {} values, but has {} types", names.len(), types.len()))),
    }
}

fn for_loop<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    if parser.cursor.eat_keyword("unsigned") {
        operation.set("unsignedCmp", Attribute::Unit);
    }
    let counter = parser.binding()?;
    for word in ["=", "to", "step"] {
        parser.cursor.expect(word)?;
        parser.add_operand(operation)?;
    }
    let names = if parser.cursor.eat_keyword("iter_args") { carried(parser, operation)? } else { Vec::new() };
    let results = parser.arrow_types()?;
    let mut arguments = with_types(operation, names, &results)?;
    arguments.insert(0, (counter, if parser.cursor.eat(":") { parser.ty()? } else { parser.index_type() }));
    operation.regions.push(parser.region(&arguments)?);
    parser.attributes(operation).map(|()| results)
}

fn while_loop<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    let names = carried(parser, operation)?;
    parser.cursor.expect(":")?;
    let (inputs, results) = parser.signature()?;
    let arguments = with_types(operation, names, &inputs)?;
    operation.regions.push(parser.region(&arguments)?);
    parser.cursor.expect_keyword("do")?;
    operation.regions.push(parser.region(&[])?);
    parser.keyword_attributes(operation).map(|()| results)
}

fn choice<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    operation.operands = parser.operands()?;
    let results = parser.arrow_types()?;
    parser.cursor.eat_keyword("no_inline");
    operation.regions.push(parser.region(&[])?);
    if operation.name == "scf.if" {
        operation.regions.push(if parser.cursor.eat_keyword("else") {
            parser.region(&[])?
        } else {
            Default::default()
        });
    }
    parser.attributes(operation).map(|()| results)
}

fn index_switch<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    parser.add_operand(operation)?;
    parser.attributes(operation)?;
    let results = if parser.cursor.eat("->") { parser.type_list()? } else { TypeList::new() };
    let mut cases = Vec::new();
    while parser.cursor.eat_keyword("case") {
        cases.push(parser.cursor.integer()?);
        operation.regions.push(parser.region(&[])?);
    }
    parser.cursor.expect_keyword("default")?;
    operation.regions.insert(0, parser.region(&[])?);
    operation.set("cases", Attribute::Integers(cases));
    Ok(results)
}
