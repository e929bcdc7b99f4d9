//! Numbers the buffers. A temporary one serves again once its last reader has run.

use rustc_hash::FxHashMap;

use crate::Plan;
use crate::graph::{Graph, NodeId, Op};
use crate::plan::Step;

/// The steps name each buffer by the node that owns it.
pub fn assign(graph: &Graph, mut steps: Vec<Step>) -> Plan {
    let mut last_use: FxHashMap<NodeId, usize> = FxHashMap::default();
    for (number, step) in steps.iter_mut().enumerate() {
        for_each_buffer(step, &mut |owner| _ = last_use.insert(*owner, number));
    }
    let first_temporary = graph.parameters.len() + graph.results.len();
    let owners = graph.results.iter().map(|&result| graph.owner(result));
    let mut numbers: FxHashMap<NodeId, usize> = owners.zip(graph.parameters.len()..).collect();
    let (mut temporaries, mut free) = (Vec::new(), FxHashMap::<u64, Vec<usize>>::default());
    for (number, step) in steps.iter_mut().enumerate() {
        let mut released = Vec::new();
        for_each_buffer(step, &mut |buffer| {
            let (owner, bytes) = (*buffer, graph[*buffer].shape.bytes());
            *buffer = *numbers.entry(owner).or_insert_with(|| match graph[owner].op {
                Op::Parameter(index) => index,
                _ => free.get_mut(&bytes).and_then(Vec::pop).unwrap_or_else(|| {
                    temporaries.push(bytes);
                    first_temporary + temporaries.len() - 1
                }),
            });
            if *buffer >= first_temporary && last_use.get(&owner) == Some(&number) {
                last_use.remove(&owner);
                released.push((bytes, *buffer));
            }
        });
        released.into_iter().for_each(|(bytes, buffer)| free.entry(bytes).or_default().push(buffer));
    }
    let results = graph.results.iter().map(|&result| graph[result].shape.clone()).collect();
    Plan { parameters: graph.parameters.clone(), results, temporaries, steps }
}

fn for_each_buffer(step: &mut Step, visit: &mut dyn FnMut(&mut usize)) {
    match step {
        Step::Launch(launch) => launch.buffers.iter_mut().for_each(visit),
        Step::While { flag, steps, swaps } => {
            visit(flag);
            steps.iter_mut().for_each(|step| for_each_buffer(step, visit));
            swaps.iter_mut().flatten().for_each(visit);
        }
    }
}
