//! Finds how often a loop repeats, by running the few instructions that its exit depends on.

use smallvec::SmallVec;
use wavesmith_ir::analysis::LoopId;
use wavesmith_ir::{Block, Flags, Function, Inst, Op, Terminator, Type, Value};

use super::TRIP_LIMIT;
use crate::fold::compare_offsets;
use crate::shape::{Shape, edge_args};
use crate::usage::Usage;

/// The most values that an exit may depend on.
const SLICE_LIMIT: usize = 40;
/// How deep an expression of constants is evaluated.
const CONSTANT_DEPTH: u32 = 4;
/// The most exits of one loop that are tried.
const EXIT_LIMIT: usize = 8;

#[derive(Clone, Copy)]
pub struct TripCount {
    /// The block that leaves the loop in the end. Every iteration that goes on runs it.
    exiting: Block,
    exit_side: usize,
    /// How often the loop goes back to its header, unless it is left early.
    pub repeats: u32,
    /// Whether `exiting` is known to stay in the loop until then.
    is_exact: bool,
}

impl TripCount {
    /// The side that a block's branch is known to take in an iteration, counted from zero.
    pub fn side_taken(self, block: Block, iteration: u32) -> Option<usize> {
        let side =
            if iteration == self.repeats { Some(self.exit_side) } else { self.is_exact.then_some(1 - self.exit_side) };
        side.filter(|_| block == self.exiting)
    }

    /// How often the body runs, as its author would count.
    pub fn iterations(self, shape: &Shape, id: LoopId) -> u32 {
        self.repeats + u32::from(self.exiting == shape.latch(id))
    }

    /// Whether the unrolled loop may have more than one way out.
    pub fn has_other_exits(self, function: &Function, shape: &Shape, id: LoopId) -> bool {
        !self.is_exact || shape.exits(function, id).nth(1).is_some()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uncounted {
    RunTime,
    OverLimit,
}

pub fn find(function: &Function, shape: &Shape, usage: &Usage, id: LoopId) -> Result<TripCount, Uncounted> {
    let exits =
        shape.own_blocks(id).filter(|&block| shape.dominators.dominates(block, shape.latch(id))).filter_map(|block| {
            let Terminator::Branch(condition, edges) = function.blocks[block].terminator else { return None };
            Some((block, condition, edges.iter().position(|edge| !shape.contains(id, edge.target))?))
        });
    let mut best: Result<TripCount, Uncounted> = Err(Uncounted::RunTime);
    for (exiting, condition, exit_side) in exits.take(EXIT_LIMIT) {
        let mut slice = Slice { function, shape, usage, id, nodes: SmallVec::new(), visits: 0 };
        let found = slice.count(condition, exit_side == 0);
        best = match (best, found) {
            (Ok(best), Ok((repeats, _))) if best.repeats <= repeats => Ok(best),
            (_, Ok((repeats, is_exact))) => Ok(TripCount { exiting, exit_side, repeats, is_exact }),
            (best, Err(reason)) => best.map_err(|other| other.max(reason)),
        };
    }
    best
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unknown,
    Constant(u64),
    /// A value from outside the loop, plus a constant, with the promises that all the additions made.
    Offset(Value, u64, Flags),
}

#[derive(Clone, Copy)]
enum Rule {
    Fixed,
    /// With the nodes of its operands.
    Operation([usize; 3]),
    /// With the node of its next value.
    Param(usize),
}

#[derive(Clone, Copy)]
struct Node {
    value: Value,
    rule: Rule,
    state: State,
}

/// What an exit's condition depends on. An operation comes after its operands.
struct Slice<'a> {
    function: &'a Function,
    shape: &'a Shape,
    usage: &'a Usage,
    id: LoopId,
    nodes: SmallVec<[Node; 16]>,
    visits: usize,
}

impl Slice<'_> {
    /// The number of repeats until the condition is `leaves_if`, and whether it is known not to be so before.
    fn count(&mut self, condition: Value, leaves_if: bool) -> Result<(u32, bool), Uncounted> {
        let condition = self.add(condition);
        self.add_next_values();
        let mut is_exact = true;
        for repeats in 0..=TRIP_LIMIT {
            let compared = self.evaluate();
            match self.nodes[condition].state {
                State::Constant(truth) if (truth != 0) == leaves_if => return Ok((repeats, is_exact)),
                State::Constant(_) => {}
                _ if compared => is_exact = false,
                _ => return Err(Uncounted::RunTime),
            }
            if !self.advance() {
                return Err(Uncounted::RunTime);
            }
        }
        Err(if is_exact { Uncounted::OverLimit } else { Uncounted::RunTime })
    }

    fn passed(&self, source: Block, param: Value) -> Value {
        let args = edge_args(self.function, source, self.shape.header(self.id));
        self.function.list(args)[self.usage.param_place(param)]
    }

    fn add(&mut self, value: Value) -> usize {
        if let Some(index) = self.nodes.iter().position(|node| node.value == value) {
            return index;
        }
        self.visits += 1;
        let (inst, home) = (&self.function.insts[value], self.usage.home(value));
        let (rule, state) = match inst.op {
            _ if !self.shape.contains(self.id, home) => (Rule::Fixed, self.invariant(value)),
            _ if self.visits > SLICE_LIMIT => (Rule::Fixed, State::Unknown),
            Op::Param if home == self.shape.header(self.id) => {
                (Rule::Param(0), self.invariant(self.passed(self.shape.preheader(self.id), value)))
            }
            op if op.is_pure() && inst.args[0] != Value::NONE => {
                let operands = inst.args.map(|arg| self.add(if arg == Value::NONE { inst.args[0] } else { arg }));
                (Rule::Operation(operands), State::Unknown)
            }
            _ => (Rule::Fixed, State::Unknown),
        };
        self.nodes.push(Node { value, rule, state });
        self.nodes.len() - 1
    }

    fn add_next_values(&mut self) {
        let mut index = 0;
        while let Some(&Node { value, rule, .. }) = self.nodes.get(index) {
            if let Rule::Param(_) = rule {
                let next = self.add(self.passed(self.shape.latch(self.id), value));
                self.nodes[index].rule = Rule::Param(next);
            }
            index += 1;
        }
    }

    fn invariant(&self, value: Value) -> State {
        let inst = &self.function.insts[value];
        let whole = |value: Value| State::Offset(value, 0, Flags::NSW | Flags::NUW);
        match inst.op {
            _ if let Some(bits) = constant(self.function, value, CONSTANT_DEPTH) => State::Constant(bits),
            Op::Add | Op::PtrAdd => self
                .function
                .constant(inst.args[1])
                .map_or(whole(value), |step| shifted(inst, whole(inst.args[0]), step)),
            _ => whole(value),
        }
    }

    /// Whether any comparison that involves the loop's parameters had a known outcome.
    fn evaluate(&mut self) -> bool {
        let mut compared = false;
        for index in 0..self.nodes.len() {
            let Node { value, rule: Rule::Operation(operands), .. } = self.nodes[index] else { continue };
            let inst = &self.function.insts[value];
            let state = apply(inst, self.function.ty(inst.args[0]), operands.map(|operand| self.nodes[operand].state));
            compared |= inst.ty == Type::I1 && state != State::Unknown;
            self.nodes[index].state = state;
        }
        compared
    }

    /// Whether any parameter changed.
    fn advance(&mut self) -> bool {
        let next = |node: &Node| if let Rule::Param(next) = node.rule { self.nodes[next].state } else { node.state };
        let states: SmallVec<[State; 16]> = self.nodes.iter().map(next).collect();
        let changes =
            self.nodes.iter_mut().zip(states).map(|(node, state)| std::mem::replace(&mut node.state, state) != state);
        changes.fold(false, std::ops::BitOr::bitor)
    }
}

/// The value of an expression of constants. Promotion leaves such expressions unfolded.
fn constant(function: &Function, value: Value, depth: u32) -> Option<u64> {
    let (inst, mut bits) = (&function.insts[value], [0; 3]);
    if inst.args[0] == Value::NONE || !inst.op.is_pure() {
        return function.constant(value);
    }
    for (bits, &arg) in bits.iter_mut().zip(function.args(value)) {
        *bits = constant(function, arg, depth.checked_sub(1)?)?;
    }
    wavesmith_ir::eval(inst, function.ty(inst.args[0]), bits)
}

fn shifted(inst: &Inst, state: State, step: u64) -> State {
    let State::Offset(base, offset, flags) = state else { return State::Unknown };
    let (ty, sum) = (inst.ty, offset.wrapping_add(step) & inst.ty.mask());
    let mut flags = flags & inst.flags;
    if ty.signed(offset).checked_add(ty.signed(step)) != Some(ty.signed(sum)) {
        flags -= Flags::NSW;
    }
    State::Offset(base, sum, flags)
}

fn apply(inst: &Inst, operand_ty: Type, operands: [State; 3]) -> State {
    use State::*;
    match (inst.op, operands) {
        (_, [Constant(first), Constant(second), Constant(third)]) => {
            wavesmith_ir::eval(inst, operand_ty, [first, second, third]).map_or(Unknown, Constant)
        }
        (Op::Add | Op::PtrAdd, [state, Constant(step), _]) | (Op::Add, [Constant(step), state, _]) => {
            shifted(inst, state, step)
        }
        (Op::ICmp(cond), [Offset(base, left, flags), Offset(other, right, other_flags), _]) if base == other => {
            compare_offsets(cond, operand_ty, left, right, flags & other_flags)
                .map_or(Unknown, |truth| Constant(truth.into()))
        }
        (Op::And, [Constant(0), _, _] | [_, Constant(0), _]) => Constant(0),
        (Op::Or, [Constant(1), _, _] | [_, Constant(1), _]) if inst.ty == Type::I1 => Constant(1),
        (Op::Select, [Constant(truth), if_true, if_false]) => {
            if truth == 0 {
                if_false
            } else {
                if_true
            }
        }
        _ => Unknown,
    }
}
