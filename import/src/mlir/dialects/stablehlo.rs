//! StableHLO, and the CHLO and Shardy operations that JAX mixes in.

use super::func::return_like;
use crate::error::Result;
use crate::mlir::syntax::{Argument, Attribute, Operation, Parser, TypeList};

pub(super) fn custom_form<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    let name = operation.short_name();
    match name {
        "return" => return return_like(parser, operation),
        "reduce" => return reduce(parser, operation),
        "while" => return repeat(parser, operation),
        "constant" => {
            parser.attributes(operation)?;
            let (start, value) = (parser.cursor, parser.attribute()?);
            let Attribute::Dense { ty, .. } = value else { return Err(start.expected("`dense` and every element")) };
            operation.set("value", value);
            return Ok(smallvec::smallvec![ty]);
        }
        "mesh" => {
            parser.symbol()?;
            parser.cursor.expect("=")?;
            parser.cursor.bracketed()?;
            return parser.attributes(operation).map(|()| TypeList::new());
        }
        "custom_call" => operation.set("call_target_name", Attribute::String(parser.symbol()?)),
        "composite" => _ = parser.cursor.string()?,
        "compare" => {
            operation.set("comparison_direction", Attribute::String(parser.cursor.word("a direction")?));
            parser.cursor.expect(",")?;
        }
        _ if crate::mlir::stablehlo::is_known(name) => {}
        _ => return Err(operation.unsupported()),
    }
    let has_parentheses = parser.cursor.eat("(");
    operation.operands = parser.operands()?;
    fields(parser, operation)?;
    if has_parentheses {
        parser.cursor.expect(")")?;
        fields(parser, operation)?;
    }
    match parser.cursor.peek() {
        b'[' if name == "slice" => ranges(parser, operation)?,
        b'[' => operation.set("index", Attribute::Integers(parser.cursor.integers("[", "]")?)),
        // A sharding.
        b'<' => _ = parser.cursor.bracketed()?,
        _ => {}
    }
    types(parser, operation)
}

/// `, dims = [0, 1], dim = 2` and the like, under the names of the generic form.
fn fields<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<()> {
    while parser.cursor.eat(",") || parser.cursor.peek().is_ascii_alphabetic() {
        let key = parser.cursor.word("an attribute")?;
        if !parser.cursor.eat("=") {
            operation.set("compare_type", Attribute::String(key));
            continue;
        }
        let name = match (key, operation.short_name()) {
            ("dims", "broadcast_in_dim") => "broadcast_dimensions",
            ("dims", "transpose") => "permutation",
            ("dims", _) => "dimensions",
            ("dim", "iota") => "iota_dimension",
            ("dim", _) => "dimension",
            ("low", _) => "edge_padding_low",
            ("high", _) => "edge_padding_high",
            ("interior", _) => "interior_padding",
            _ => key,
        };
        match key {
            "precision" | "algorithm" => _ = parser.cursor.bracketed()?,
            "batching_dims" => pair(parser, operation, ["lhs_batching_dimensions", "rhs_batching_dimensions"])?,
            "contracting_dims" => {
                pair(parser, operation, ["lhs_contracting_dimensions", "rhs_contracting_dimensions"])?
            }
            "format" => {
                for (mark, name) in [("e", "exponent_bits"), ("m", "mantissa_bits")] {
                    parser.cursor.expect(mark)?;
                    operation.set(name, Attribute::Integer(parser.cursor.integer()?));
                }
            }
            "dim_numbers" => {
                let pos = parser.cursor.pos();
                for mark in ["", "x", "->"] {
                    parser.cursor.expect(mark)?;
                    parser.cursor.bracketed()?;
                }
                operation.set("dimension_numbers", Attribute::Opaque { name, body: parser.cursor.since(pos), pos });
            }
            "window" => operation.attributes.extend(parser.dictionary()?.into_iter().map(window_field)),
            _ if parser.cursor.peek() == b'[' => operation.set(name, parser.attribute()?),
            _ => operation.set(name, Attribute::Number { text: parser.cursor.literal()?, ty: None }),
        }
    }
    Ok(())
}

fn window_field<'a>((key, value): (&'a str, Attribute<'a>)) -> (&'a str, Attribute<'a>) {
    let name = match key {
        "stride" => "window_strides",
        "pad" => "padding",
        "lhs_dilate" => "lhs_dilation",
        "rhs_dilate" => "rhs_dilation",
        "reverse" => "window_reversal",
        other => other,
    };
    (name, value)
}

/// `[0] x [1]`
fn pair<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>, [left, right]: [&'a str; 2]) -> Result<()> {
    operation.set(left, Attribute::Integers(parser.cursor.integers("[", "]")?));
    parser.cursor.expect("x")?;
    operation.set(right, Attribute::Integers(parser.cursor.integers("[", "]")?));
    Ok(())
}

/// `[0:4, 1:9:2]`
fn ranges<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<()> {
    let ranges: Vec<[i64; 3]> = parser.list("[", "]", |Parser { cursor, .. }| {
        let start = cursor.integer()?;
        cursor.expect(":")?;
        Ok([start, cursor.integer()?, if cursor.eat(":") { cursor.integer()? } else { 1 }])
    })?;
    for (part, name) in ["start_indices", "limit_indices", "strides"].into_iter().enumerate() {
        operation.set(name, Attribute::Integers(ranges.iter().map(|range| range[part]).collect()));
    }
    Ok(())
}

/// The attributes and the types at the end, in any of their forms. Gives those of the results.
fn types<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    parser.attributes(operation)?;
    let mut ahead = parser.cursor;
    if ahead.eat(":") && ahead.peek() == b'(' {
        return parser.attributes_and_signature(operation);
    }
    parser.cursor.expect(":")?;
    let mut types = parser.type_list()?;
    if parser.cursor.eat("->") {
        parser.check_types(operation.pos, &operation.operands, &types)?;
        return parser.result_types();
    }
    // The result has the last type, and the reader compares the operands with it.
    if operation.short_name() != "optimization_barrier" {
        types.drain(..types.len() - 1);
    }
    Ok(types)
}

fn reduce<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    let mut initial = Vec::new();
    while initial.is_empty() || parser.cursor.eat(",") {
        parser.cursor.expect("(")?;
        operation.operands.push(parser.operand()?);
        parser.cursor.expect_keyword("init")?;
        parser.cursor.expect(":")?;
        initial.push(parser.operand()?);
        parser.cursor.expect(")")?;
    }
    operation.operands.extend(initial);
    let is_compact = parser.cursor.eat_keyword("applies");
    if is_compact {
        operation.set("applies", Attribute::String(parser.cursor.word("an operation")?));
    }
    parser.cursor.expect_keyword("across")?;
    fields(parser, operation)?;
    let results = parser.attributes_and_signature(operation)?;
    if !is_compact {
        parser.cursor.expect_keyword("reducer")?;
        // Each pair holds an operand's two arguments, but the block takes all the first ones first.
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        while parser.cursor.eat("(") {
            firsts.push(parser.argument()?);
            parser.cursor.expect(",")?;
            seconds.push(parser.argument()?);
            parser.cursor.expect(")")?;
        }
        operation.regions.push(parser.region(&[firsts, seconds].concat())?);
    }
    Ok(results)
}

/// `(%i = %zero) : tensor<i32> cond {...} do {...}`
fn repeat<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    let bindings: Vec<_> = parser.list("(", ")", |parser| {
        let binding = parser.binding()?;
        parser.cursor.expect("=")?;
        operation.operands.push(parser.operand()?);
        Ok(binding)
    })?;
    let types = if parser.cursor.eat(":") { parser.type_list()? } else { TypeList::new() };
    parser.check_types(operation.pos, &operation.operands, &types)?;
    parser.keyword_attributes(operation)?;
    let arguments: Vec<Argument> = bindings.into_iter().zip(types.iter().copied()).collect();
    for keyword in ["cond", "do"] {
        parser.cursor.expect_keyword(keyword)?;
        operation.regions.push(parser.region(&arguments)?);
    }
    Ok(types)
}
