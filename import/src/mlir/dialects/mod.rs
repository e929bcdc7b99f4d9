//! The custom syntax of operations, a file for each dialect.
//!
//! Each parser starts after the operation's name. It fills in the operands, attributes, regions and successors as
//! the generic form has them, and gives the types of the results.

mod arith;
mod flow;
mod func;
mod gpu;
mod memref;
mod phrases;
mod stablehlo;

use super::syntax::{Operation, Parser, TypeList};
use crate::error::Result;

/// Adds the dialect where the text may leave it out.
pub(super) fn full_name(name: &str) -> &str {
    match name {
        "module" => "builtin.module",
        "call" => "func.call",
        "return" => "func.return",
        _ => name,
    }
}

pub(super) fn custom_form<'a>(parser: &mut Parser<'a>, operation: &mut Operation<'a>) -> Result<TypeList> {
    match operation.dialect() {
        "builtin" | "func" => func::custom_form(parser, operation),
        "arith" | "math" | "index" | "ub" | "affine" => arith::custom_form(parser, operation),
        "scf" | "cf" => flow::custom_form(parser, operation),
        "gpu" => gpu::custom_form(parser, operation),
        "memref" | "vector" => memref::custom_form(parser, operation),
        "llvm" if parser.is_on_host && operation.name == "llvm.func" => func::custom_form(parser, operation),
        "stablehlo" | "mhlo" | "chlo" | "sdy" => stablehlo::custom_form(parser, operation),
        _ => Err(operation.unsupported()),
    }
}
