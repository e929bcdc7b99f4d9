//! `memref`, and the operations of `vector` that read, write and take apart one-dimensional vectors.

use smallvec::smallvec;

use super::func::return_like;
use crate::error::Result;
use crate::mlir::syntax::{Attribute, Operation, Parser, Type, TypeId, TypeList};

pub(super) fn custom_form<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    Ok(match operation.name {
        "memref.global" => return global(parser, operation).map(|()| TypeList::new()),
        "memref.get_global" => {
            operation.set("name", parser.attribute()?);
            let ty = parser.attributes_and_type(operation)?;
            parser.attributes(operation)?;
            smallvec![ty]
        }
        "memref.alloca" => {
            operation.operands = parser.list("(", ")", Parser::operand)?;
            parser.indices(operation)?;
            smallvec![parser.attributes_and_type(operation)?]
        }
        "memref.load" | "memref.store" | "vector.load" | "vector.store" => {
            place(parser, operation)?;
            let memory = parser.attributes_and_type(operation)?;
            let value = if parser.cursor.eat(",") { parser.ty()? } else { element(parser, operation, memory)? };
            if operation.name.ends_with("load") { smallvec![value] } else { TypeList::new() }
        }
        "memref.atomic_rmw" => {
            operation.set("kind", Attribute::String(parser.word_or_string("a kind of atomic operation")?));
            place(parser, operation)?;
            parser.attributes(operation)?;
            parser.cursor.expect(":")?;
            parser.signature()?.1
        }
        "memref.generic_atomic_rmw" => {
            place(parser, operation)?;
            let memory = parser.attributes_and_type(operation)?;
            operation.regions.push(parser.region(&[])?);
            parser.attributes(operation)?;
            smallvec![element(parser, operation, memory)?]
        }
        "memref.atomic_yield" | "memref.alloca_scope.return" => return return_like(parser, operation),
        "memref.alloca_scope" => {
            let results = parser.arrow_types()?;
            operation.regions.push(parser.region(&[])?);
            parser.attributes(operation)?;
            results
        }
        "memref.dim" | "memref.rank" => {
            parser.attributes(operation)?;
            operation.operands = parser.operands()?;
            parser.attributes_and_type(operation)?;
            smallvec![parser.index_type()]
        }
        "memref.assume_alignment" => {
            parser.add_operand(operation)?;
            parser.cursor.expect(",")?;
            parser.cursor.integer()?;
            smallvec![parser.attributes_and_type(operation)?]
        }
        "memref.extract_strided_metadata" | "memref.extract_aligned_pointer_as_index" => {
            parser.add_operand(operation)?;
            parser.attributes_and_type(operation)?;
            parser.cursor.expect("->")?;
            let results = parser.type_list()?;
            parser.attributes(operation)?;
            results
        }
        "memref.copy" => {
            operation.operands = parser.operands()?;
            parser.two_types(operation, "to").map(|_| TypeList::new())?
        }
        _ if operation.dialect() == "vector" => smallvec![vector(parser, operation)?],
        _ => smallvec![view(parser, operation)?],
    })
}

/// `%value, %memory[%i, %j]`, with or without the value.
fn place<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<()> {
    operation.operands = parser.operands()?;
    parser.indices(operation)
}

fn element(parser: &Parser, operation: &Operation, memory: TypeId) -> Result<TypeId> {
    match parser.types[memory] {
        Type::MemRef { element, .. } => Ok(element),
        _ => Err(operation.invalid(&format!("needs a ranked memref, not `{}`", parser.types.text(memory)))),
    }
}

fn global<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<()> {
    if parser.cursor.peek() == b'"' {
        operation.set("sym_visibility", Attribute::String(parser.cursor.string()?));
    }
    if parser.cursor.eat_keyword("constant") {
        operation.set("constant", Attribute::Unit);
    }
    operation.set("sym_name", Attribute::String(parser.symbol()?));
    let ty = parser.attributes_and_type(operation)?;
    operation.set("type", Attribute::Type(ty));
    if parser.cursor.eat("=") {
        let value = match parser.cursor.word("an initial value")? {
            "uninitialized" => Attribute::Unit,
            name => match parser.opaque(name)? {
                Attribute::Opaque { name: "dense", pos, .. } => Attribute::Dense { body: pos, ty },
                other => other,
            },
        };
        operation.set("initial_value", value);
    }
    parser.attributes(operation)
}

/// The operations that give another view of the same memory.
fn view<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeId> {
    const LISTS: [&str; 3] = ["static_offsets", "static_sizes", "static_strides"];
    let (name, mut word) = (&operation.name["memref.".len()..], "to");
    operation.operands = parser.operands()?;
    match name {
        "cast" | "memory_space_cast" => {}
        "view" => (0..2).try_for_each(|_| parser.indices(operation))?,
        "subview" => LISTS.into_iter().try_for_each(|list| parser.mixed_indices(operation, list))?,
        "reinterpret_cast" => {
            for (list, lead) in LISTS.into_iter().zip([["to", "offset"], [",", "sizes"], [",", "strides"]]) {
                lead.into_iter().chain([":"]).try_for_each(|token| parser.cursor.expect(token))?;
                parser.mixed_indices(operation, list)?;
            }
        }
        "collapse_shape" | "expand_shape" => {
            operation.set("reassociation", parser.attribute()?);
            if parser.cursor.eat_keyword("output_shape") {
                parser.mixed_indices(operation, "static_output_shape")?;
            }
            word = "into";
        }
        "transpose" => {
            let pos = parser.cursor.pos();
            (0..2)
                .try_for_each(|side| parser.cursor.expect(["", "->"][side]).and(parser.cursor.bracketed()).map(drop))?;
            operation.set("permutation", Attribute::Opaque { name: "affine_map", body: parser.cursor.since(pos), pos });
        }
        _ => return Err(operation.unsupported()),
    }
    Ok(parser.two_types(operation, word)?[1])
}

fn vector<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeId> {
    if operation.name == "vector.reduction" {
        operation.set("kind", parser.opaque("vector.kind")?);
        parser.cursor.expect(",")?;
    }
    operation.operands = parser.operands()?;
    Ok(match &operation.name["vector.".len()..] {
        "fma" | "splat" | "from_elements" => parser.attributes_and_type(operation)?,
        "broadcast" | "bitcast" => parser.two_types(operation, "to")?[1],
        "extract" => parser.mixed_indices(operation, "static_position").and(parser.two_types(operation, "from"))?[0],
        "insert" => parser.mixed_indices(operation, "static_position").and(parser.two_types(operation, "into"))?[1],
        "reduction" => super::arith::flags(parser, operation).and(parser.two_types(operation, "into"))?[1],
        _ => return Err(operation.unsupported()),
    })
}
