//! The `gpu` dialect's operations on the device.

use smallvec::smallvec;

use super::func::{function_head, return_like};
use crate::error::{Error, Result};
use crate::mlir::syntax::{Argument, Attribute, Operation, Parser, TypeList};

pub(super) fn custom_form<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    match &operation.name["gpu.".len()..] {
        "module" => module(parser, operation)?,
        "func" => function(parser, operation)?,
        "return" | "yield" => return return_like(parser, operation),
        "barrier" => {
            // Without this list, it orders all memory.
            if parser.cursor.eat_keyword("memfence") {
                parser.cursor.bracketed()?;
            }
            parser.attributes(operation)?;
        }
        "thread_id" | "block_id" | "block_dim" | "grid_dim" | "global_id" => {
            operation.set("dimension", Attribute::String(parser.cursor.word("x, y or z")?));
            return id(parser, operation);
        }
        "lane_id" | "subgroup_id" | "num_subgroups" | "subgroup_size" => return id(parser, operation),
        "dynamic_shared_memory" => return Ok(smallvec![parser.attributes_and_type(operation)?]),
        "shuffle" | "rotate" | "subgroup_broadcast" => return exchange(parser, operation),
        "all_reduce" | "subgroup_reduce" => return reduction(parser, operation),
        "launch" => return Err(super::super::unoutlined_launch(operation)),
        _ => return Err(operation.unsupported()),
    }
    Ok(TypeList::new())
}

fn module<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<()> {
    operation.set("sym_name", Attribute::String(parser.symbol()?));
    // The offloading handler and the targets, which the command line replaces.
    while matches!(parser.cursor.peek(), b'<' | b'[') {
        parser.cursor.bracketed()?;
    }
    parser.keyword_attributes(operation)?;
    let was_on_host = std::mem::take(&mut parser.is_on_host);
    operation.regions.push(parser.region(&[])?);
    parser.is_on_host = was_on_host;
    Ok(())
}

fn function<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<()> {
    let mut arguments = function_head(parser, operation)?;
    for [kind, count, dictionaries] in [
        ["workgroup", "workgroup_attributions", "workgroup_attrib_attrs"],
        ["private", "private_attributions", "private_attrib_attrs"],
    ] {
        if parser.cursor.eat_keyword(kind) {
            let list: Vec<_> = parser.list("(", ")", attribution)?;
            let (attributions, stated): (Vec<_>, _) = list.into_iter().unzip();
            operation.set(count, Attribute::Integer(attributions.len() as i64));
            operation.set(dictionaries, Attribute::List(stated));
            arguments.extend(attributions);
        }
    }
    if parser.cursor.eat_keyword("kernel") {
        operation.set("gpu.kernel", Attribute::Unit);
    }
    parser.keyword_attributes(operation)?;
    operation.regions.push(parser.region(&arguments)?);
    Ok(())
}

fn attribution<'a>(parser: &mut Parser<'a>) -> Result<(Argument<'a>, Attribute<'a>)> {
    let binding = parser.binding()?;
    parser.cursor.expect(":")?;
    let ty = parser.ty()?;
    let entries = if parser.cursor.peek() == b'{' { parser.dictionary()? } else { Vec::new() };
    parser.location()?;
    Ok(((binding, ty), Attribute::Dictionary(entries)))
}

fn id<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    if parser.cursor.eat_keyword("upper_bound") {
        parser.cursor.integer()?;
    }
    parser.attributes(operation)?;
    Ok(smallvec![if parser.cursor.eat(":") { parser.ty()? } else { parser.index_type() }])
}

fn exchange<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    if operation.name == "gpu.shuffle" {
        operation.set("mode", Attribute::String(parser.cursor.word("xor, up, down or idx")?));
    }
    operation.operands = parser.operands()?;
    if operation.name == "gpu.subgroup_broadcast" {
        parser.cursor.expect(",")?;
        operation.set("broadcast_type", Attribute::String(parser.cursor.word("a kind of broadcast")?));
        operation.operands.extend(parser.operands()?);
        return Ok(smallvec![parser.attributes_and_type(operation)?]);
    }
    for name in ["offset", "width"] {
        if parser.cursor.eat(",") {
            operation.set(name, Attribute::Integer(parser.cursor.integer()?));
        }
    }
    Ok(smallvec![parser.attributes_and_type(operation)?, parser.bool_type()])
}

fn reduction<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    if !parser.at_value() {
        operation.set("op", Attribute::String(parser.cursor.word("a kind of reduction")?));
    }
    parser.add_operand(operation)?;
    if parser.cursor.eat_keyword("uniform") {
        operation.set("uniform", Attribute::Unit);
    }
    if operation.name == "gpu.all_reduce" {
        operation.regions.push(parser.region(&[])?);
    } else if parser.cursor.eat_keyword("cluster") {
        parser.list::<_, ()>("(", ")", |parser| {
            let name = match (parser.cursor.pos(), parser.cursor.word("size or stride")?) {
                (_, "size") => "cluster_size",
                (_, "stride") => "cluster_stride",
                (pos, _) => return Err(Error::invalid(pos, "a cluster has a size and a stride")),
            };
            parser.cursor.expect("=")?;
            parser.cursor.integer().map(|number| operation.set(name, Attribute::Integer(number)))
        })?;
    }
    parser.attributes_and_signature(operation)
}
