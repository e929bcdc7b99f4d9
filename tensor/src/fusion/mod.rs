//! Decides which nodes are computed where they are used, and which kernel computes each of the others.

mod kernels;
mod roots;
mod spread;

use crate::graph::Graph;
use crate::{Error, ErrorKind, limits};
pub use kernels::{Kernel, Work};
pub use spread::{Axis, LEAST_WAVE, Spread, TILE, Tiling};

pub struct Fusion {
    /// For each node, whether it is computed once, rather than by each user.
    pub is_root: Vec<bool>,
    /// For each root, whether its value is needed outside its kernel.
    pub is_stored: Vec<bool>,
    /// Within a scope, in the order of their launches.
    pub kernels: Vec<Kernel>,
}

pub fn fuse(graph: &Graph) -> Result<Fusion, Error> {
    let roots = roots::find(graph);
    let (kernels, is_stored) = kernels::group(graph, &roots);
    let is_root: Vec<bool> = roots.iter().map(Option::is_some).collect();
    for (node, _) in graph.nodes.iter().zip(&is_root).filter(|(_, is_root)| **is_root) {
        ErrorKind::check_limit(node.shape.count(), limits::ELEMENTS, "elements in a temporary array")
            .map_err(|kind| Error { pos: node.pos, kind })?;
    }
    Ok(Fusion { is_root, is_stored, kernels })
}
