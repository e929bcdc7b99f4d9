//! Control-flow graphs in Graphviz's language.

use std::fmt;

use crate::ir::{FuncId, Module, text};

pub struct Graph {
    pub name: String,
    pub nodes: Vec<Node>,
}

pub struct Node {
    pub text: String,
    /// Of two, the first is taken if the condition holds.
    pub successors: Vec<usize>,
    pub diverges: bool,
}

impl Graph {
    /// The graph that each lane follows, for a kernel as the optimiser leaves it.
    pub fn of_kernel(module: &Module, kernel: FuncId) -> Self {
        let function = &module.functions[kernel];
        let diverges = wavesmith_isel::divergent_branches(function);
        let node = |((block, text), diverges): ((&crate::ir::BlockData, String), bool)| Node {
            text,
            successors: block.terminator.successors().map(|it| it.index()).collect(),
            diverges,
        };
        let blocks = function.blocks.iter().zip(text::print_blocks(module, function)).zip(diverges);
        Self { name: function.name.clone(), nodes: blocks.map(node).collect() }
    }
}

/// Lines end with `\l`, which sets them flush left.
fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\l");
    format!("\"{}\"", escaped.replace(char::is_control, "?"))
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "digraph {0} {{\n    label={0}\n    labelloc=t", quoted(&self.name))?;
        writeln!(f, "    node [shape=box, fontname=monospace]")?;
        for (index, Node { text, successors, diverges }) in self.nodes.iter().enumerate() {
            let mark = if *diverges { ", color=red, xlabel=divergent" } else { "" };
            writeln!(f, "    b{index} [label={}{mark}]", quoted(text.trim_start_matches('\n')))?;
            for (successor, outcome) in successors.iter().zip(["yes", "no"]) {
                match (successors.len(), diverges) {
                    (1, _) => writeln!(f, "    b{index} -> b{successor}"),
                    (_, false) => writeln!(f, "    b{index} -> b{successor} [label={outcome}]"),
                    (_, true) => writeln!(f, "    b{index} -> b{successor} [label={outcome}, color=red, style=dashed]"),
                }?;
            }
        }
        writeln!(f, "}}")
    }
}
