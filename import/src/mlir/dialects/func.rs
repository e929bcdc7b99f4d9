//! Modules, functions, calls and returns.

use crate::error::Result;
use crate::mlir::syntax::{Argument, Attribute, Operation, Parser, Region, Type, TypeList};

pub(super) fn custom_form<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    match operation.name {
        "builtin.module" => {
            if parser.cursor.peek() == b'@' {
                operation.set("sym_name", Attribute::String(parser.symbol()?));
            }
            parser.keyword_attributes(operation)?;
            operation.regions.push(parser.region(&[])?);
        }
        "func.func" | "llvm.func" => {
            // The linkage and the calling convention.
            while operation.name == "llvm.func" && parser.is_on_host && !parser.cursor.peek_word().is_empty() {
                parser.cursor.word("a linkage")?;
            }
            let arguments = function_head(parser, operation)?;
            parser.keyword_attributes(operation)?;
            if parser.is_on_host && parser.cursor.peek() == b'{' {
                parser.cursor.bracketed()?;
            }
            let has_body = parser.cursor.peek() == b'{';
            operation.regions.push(if has_body { parser.region(&arguments)? } else { Region::default() });
        }
        "func.call" => {
            operation.set("callee", parser.attribute()?);
            operation.operands = parser.list("(", ")", Parser::operand)?;
            return parser.attributes_and_signature(operation);
        }
        "func.return" => return return_like(parser, operation),
        _ => return Err(operation.unsupported()),
    }
    Ok(TypeList::new())
}

/// `private @name(%a: i32) -> f32`, as functions of every dialect start. Gives the arguments that have names.
pub(super) fn function_head<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<Vec<Argument<'a>>> {
    if matches!(parser.cursor.peek_word(), "public" | "private" | "nested") {
        operation.set("sym_visibility", Attribute::String(parser.cursor.word("a visibility")?));
    }
    operation.set("sym_name", Attribute::String(parser.symbol()?));
    let (start, mut arguments) = (parser.cursor.pos(), Vec::new());
    let inputs = parser.list("(", ")", |parser| match parser.at_value() {
        true => parser.argument().inspect(|&argument| arguments.push(argument)).map(|(_, ty)| ty),
        // Nothing calls a host function, so any type may stand for the rest of its arguments.
        false if parser.is_on_host && parser.cursor.eat("...") => Ok(parser.index_type()),
        false => parser.annotated_type(),
    })?;
    let results = match parser.cursor.eat("->") {
        true if parser.cursor.peek() == b'(' => parser.list("(", ")", Parser::annotated_type)?,
        true => parser.result_types()?,
        false => TypeList::new(),
    };
    let ty = parser.types.intern(Type::Function { inputs, results }, parser.cursor.since(start));
    operation.set("function_type", Attribute::Type(ty));
    Ok(arguments)
}

/// `{attributes} %a, %b : i32, f32`, of which either part may be absent.
pub(super) fn return_like<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    parser.attributes(operation)?;
    operation.operands = parser.typed_operands(operation.pos)?;
    Ok(TypeList::new())
}
