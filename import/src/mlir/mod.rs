//! The reader for MLIR text.
//!
//! `syntax` parses any dialect into one tree, in the shape of MLIR's generic form. `dialects` holds each dialect's
//! custom syntax, which fills in the same tree. What the operations mean is left to those who walk it.

mod dialects;
mod kernels;
mod stablehlo;
pub mod syntax;

use wavesmith_ir::Module;

use crate::error::{Error, Result};
use syntax::{Document, Operation, Type, TypeId};

/// What a module holds. Neither is yet verified.
#[derive(Clone, Debug)]
pub enum Contents {
    Kernels(Module),
    Tensors(wavesmith_tensor::Program),
}

/// With `bare_pointers`, a kernel takes a memref as one pointer.
pub fn read(text: &str, bare_pointers: bool) -> Result<Contents> {
    let document = syntax::parse(text)?;
    match is_on_tensors(&document) {
        true => stablehlo::read(&document).map(Contents::Tensors),
        false => kernels::read(&document, bare_pointers).map(Contents::Kernels),
    }
}

/// Whether the module computes on whole tensors, as StableHLO does, rather than holding kernels.
fn is_on_tensors(document: &Document) -> bool {
    let is_tensor = |&ty: &TypeId| matches!(document[ty], Type::Tensor { .. } | Type::Tuple(_));
    let has_tensors = |function: &Operation| {
        let signature = document.signature(function).ok();
        signature.is_some_and(|(inputs, results)| inputs.iter().chain(results).any(is_tensor))
    };
    let operations = document.module_body();
    operations.iter().all(|operation| operation.dialect() != "gpu") && operations.iter().any(has_tensors)
}

fn unoutlined_launch(launch: &Operation) -> Error {
    launch.invalid("holds a kernel that has no function yet; run `mlir-opt --gpu-kernel-outlining` first")
}
