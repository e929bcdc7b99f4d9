//! Jump threading: an edge whose constant arguments decide the branches ahead of it gets its own way past them.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Edge, Function, Terminator, Value};

use crate::repair::Repair;
use crate::shape::Shape;

/// The most blocks that are followed from one edge.
const PATH_LIMIT: usize = 12;
/// The most instructions that are duplicated for one edge, beyond those that fold.
const DUPLICATION_LIMIT: usize = 2;
/// The most constants that are tracked along one path.
const CONSTANT_LIMIT: usize = 48;

/// Blocks, each with the side by which it is left.
type Path = SmallVec<[(Block, usize); PATH_LIMIT]>;

/// Leaves twins for `repair` to finish.
pub fn thread_jumps(function: &mut Function, shape: &Shape, repair: &mut Repair) {
    // A block that comes to lie outside its loop would run for the lanes of all iterations at once.
    if shape.has_loops() && function.insts.iter().any(|inst| inst.op.is_wave_wide()) {
        return;
    }
    for &block in shape.order() {
        for side in 0..function.blocks[block].terminator.edges().len() {
            let edge = function.blocks[block].terminator.edges()[side];
            if !function.list(edge.args).iter().any(|&arg| function.constant(arg).is_some()) {
                continue;
            }
            let (mut source, mut source_side) = (block, side);
            for (next, taken) in decided_path(function, shape, edge) {
                let twin = repair.duplicate(function, next);
                function.blocks[twin].terminator = Terminator::Jump(function.blocks[twin].terminator.edges()[taken]);
                function.blocks[source].terminator.edges_mut()[source_side].target = twin;
                (source, source_side) = (twin, 0);
            }
        }
    }
}

/// The way from an edge to just past the last branch that it decides. It crosses no loop's header.
fn decided_path(function: &Function, shape: &Shape, mut edge: Edge) -> Path {
    let mut constants = SmallVec::<[(Value, u64); 16]>::new();
    let known = |constants: &[(Value, u64)], value: Value| {
        function.constant(value).or_else(|| constants.iter().find(|entry| entry.0 == value).map(|entry| entry.1))
    };
    let (mut path, mut decided, mut duplicated) = (Path::new(), 0, 0);
    'path: while path.len() < PATH_LIMIT
        && edge.target.index() < shape.cfg.block_count()
        && !shape.is_header(edge.target)
    {
        let data = &function.blocks[edge.target];
        if constants.len() + data.params.len() + data.insts.len() > CONSTANT_LIMIT {
            break;
        }
        for (&param, &arg) in data.params.iter().zip(function.list(edge.args)) {
            constants.extend(known(&constants, arg).map(|bits| (param, bits)));
        }
        for &value in &data.insts {
            let (inst, args) = (&function.insts[value], function.args(value));
            let bits: Option<SmallVec<[u64; 3]>> = args.iter().map(|&arg| known(&constants, arg)).collect();
            let padded = |bits: SmallVec<[u64; 3]>| std::array::from_fn(|index| bits.get(index).copied().unwrap_or(0));
            let result = bits.and_then(|bits| wavesmith_ir::eval(inst, function.ty(*args.first()?), padded(bits)));
            constants.extend(result.map(|bits| (value, bits)));
            duplicated += usize::from(result.is_none());
            if !inst.op.is_pure() || duplicated > DUPLICATION_LIMIT {
                break 'path;
            }
        }
        let side = match data.terminator {
            Terminator::Jump(_) => 0,
            Terminator::Branch(condition, _) => {
                let Some(truth) = known(&constants, condition) else { break };
                decided = path.len() + 1;
                usize::from(truth == 0)
            }
            _ => break,
        };
        path.push((edge.target, side));
        edge = data.terminator.edges()[side];
    }
    path.truncate(decided);
    path
}
