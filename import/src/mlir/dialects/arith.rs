//! The dialects of plain values: `arith`, `math`, `index`, `ub`, and the pure operations of `affine`.

use smallvec::smallvec;

use crate::error::Result;
use crate::mlir::syntax::{Attribute, Operation, Parser, Type, TypeId, TypeList};

pub(super) fn custom_form<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    let index = parser.index_type();
    Ok(smallvec![match operation.name {
        "arith.constant" | "index.constant" | "index.bool.constant" => {
            parser.attributes(operation)?;
            let value = parser.attribute()?;
            let ty = match value {
                Attribute::Number { ty: Some(ty), .. } | Attribute::Dense { ty, .. } => ty,
                Attribute::Number { .. } if operation.dialect() == "index" => index,
                Attribute::Bool(_) => parser.bool_type(),
                _ => return Err(operation.invalid("needs a number and its type")),
            };
            operation.set("value", value);
            ty
        }
        "index.cmp" => {
            operation.set("pred", Attribute::String(parser.cursor.word("a predicate")?));
            operation.operands = parser.list("(", ")", Parser::operand)?;
            parser.attributes(operation)?;
            parser.bool_type()
        }
        "affine.apply" | "affine.min" | "affine.max" => {
            operation.set("map", parser.attribute()?);
            operation.operands = parser.list("(", ")", Parser::operand)?;
            parser.indices(operation)?;
            parser.attributes(operation)?;
            index
        }
        "index.casts" | "index.castu" => return typed_form(parser, operation),
        _ if operation.dialect() == "affine" => return Err(operation.unsupported()),
        _ if operation.dialect() == "index" => {
            operation.operands = parser.operands()?;
            parser.attributes(operation)?;
            index
        }
        _ => return typed_form(parser, operation),
    }])
}

/// `predicate, %a, %b flags {attributes} : type`, and the forms with a second type.
fn typed_form<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    if matches!(operation.name, "arith.cmpi" | "arith.cmpf") {
        operation.set("predicate", Attribute::String(parser.word_or_string("a predicate")?));
        parser.cursor.expect(",")?;
    }
    operation.operands = parser.operands()?;
    if parser.cursor.eat_keyword("to") {
        parser.indices(operation)?;
    }
    flags(parser, operation)?;
    let first = parser.attributes_and_type(operation)?;
    let second = (parser.cursor.eat_keyword("to") || parser.cursor.eat(",")).then(|| parser.ty()).transpose()?;
    if let Some(&operand) = operation.operands.get(usize::from(operation.name == "arith.select" && second.is_none())) {
        parser.check_type(operation.pos, operand, first)?;
    }
    Ok(match (operation.name, second) {
        ("arith.cmpi" | "arith.cmpf" | "math.isnan" | "math.isinf" | "math.isfinite" | "math.isnormal", _) => {
            smallvec![booleans_like(parser, first)]
        }
        ("arith.addui_extended", Some(carry)) => smallvec![first, carry],
        ("arith.mulsi_extended" | "arith.mului_extended" | "math.sincos", _) => smallvec![first, first],
        ("math.fpowi", _) | (_, None) => smallvec![first],
        (_, Some(result)) => smallvec![result],
    })
}

pub(super) fn flags<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<()> {
    while !parser.cursor.peek_word().is_empty() {
        match parser.cursor.word("a flag")? {
            "overflow" => operation.set("overflowFlags", parser.opaque("arith.overflow")?),
            "fastmath" => operation.set("fastmath", parser.opaque("arith.fastmath")?),
            "exact" | "nneg" => {}
            rounding if operation.name == "arith.truncf" => operation.set("roundingmode", Attribute::String(rounding)),
            other => return Err(operation.invalid(&format!("has no flag `{other}`"))),
        }
    }
    Ok(())
}

fn booleans_like(parser: &mut Parser, ty: TypeId) -> TypeId {
    let element = parser.bool_type();
    match parser.types[ty].clone() {
        Type::Vector { shape, .. } => parser.types.intern(Type::Vector { shape, element }, "a vector of i1"),
        _ => element,
    }
}
