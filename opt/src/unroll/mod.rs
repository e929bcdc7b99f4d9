//! Decides which loops to unroll. The copier does the unrolling.

mod remark;
mod trip_count;

use wavesmith_ir::analysis::LoopId;
use wavesmith_ir::{Block, Function, Inst, Op, Space, Terminator, UnrollHint, Value, refill};

pub use self::remark::{Decision, Gain, Remark};
pub use self::trip_count::TripCount;
use self::trip_count::Uncounted;
use crate::cost;
use crate::shape::{Shape, edge_args};
use crate::usage::Usage;

/// The most iterations that are counted.
const TRIP_LIMIT: u32 = 1024;
/// The most instructions that unrolling may copy for one kernel, including those that fold.
pub const GROWTH_LIMIT: u64 = 200_000;
/// The most bytes of a private array that could live in registers.
const ARRAY_LIMIT: u32 = 960;
/// Stands in for a trip count that will be known once the loops around are unrolled.
const GUESSED_TRIPS: u64 = 4;

/// What becomes of a value when loops are unrolled. `loops` has a bit for each depth whose counter it depends on.
#[derive(Clone, Copy, PartialEq)]
enum Future {
    Constant {
        loops: u32,
    },
    /// The copies differ by constants, which end in the offsets of accesses.
    Shifted {
        loops: u32,
    },
    RunTime,
}

/// A loop with the loops inside it, as they will be.
#[derive(Clone, Copy, Default)]
struct Summary {
    size: u64,
    /// The instructions to copy.
    work: u64,
    /// The depths whose counters index private arrays, and shared memory.
    private_loops: u32,
    shared_loops: u32,
}

#[derive(Default)]
pub struct Unroller {
    /// By loop, those to unroll.
    pub chosen: Vec<Option<TripCount>>,
    decisions: Vec<Remark>,
    futures: Vec<Future>,
    summaries: Vec<Summary>,
}

fn depth_bit(shape: &Shape, id: LoopId) -> u32 {
    1 << (shape.loops.all()[id].depth % u32::BITS)
}

impl Unroller {
    /// Whether any loop is chosen. What they take comes out of `allowance`.
    pub fn choose(&mut self, function: &Function, shape: &Shape, usage: &Usage, allowance: &mut u64) -> bool {
        self.chosen.clear();
        self.decisions.clear();
        if !shape.has_loops() {
            return false;
        }
        self.foresee(function, shape);
        refill(&mut self.summaries, shape.loop_ids().len(), Summary::default());
        for id in shape.loop_ids() {
            let mut summary = self.summaries[id];
            shape.own_blocks(id).for_each(|block| self.add_block(function, block, &mut summary));
            let header = &function.blocks[shape.header(id)];
            let trips = trip_count::find(function, shape, usage, id);
            let decision = match trips {
                _ if header.hint == UnrollHint::Never => Decision::Forbidden,
                Ok(trips) => Self::weigh(header.hint, shape, id, trips, &mut summary, allowance),
                Err(Uncounted::OverLimit) => Decision::TooManyIterations,
                Err(Uncounted::RunTime) => Decision::RunTimeCount,
            };
            let is_chosen = matches!(decision, Decision::Unrolled { .. });
            self.chosen.push(trips.ok().filter(|_| is_chosen));
            self.decisions.push(Remark { pos: header.pos, decision });
            if decision == Decision::RunTimeCount && self.is_counted_later(function, shape, id) {
                summary.size *= GUESSED_TRIPS;
            }
            if let Some(parent) = shape.loops.all()[id].parent {
                let outer = &mut self.summaries[parent];
                outer.size = (outer.size + summary.size).min(u32::MAX.into());
                outer.work += summary.work;
                outer.private_loops |= summary.private_loops;
                outer.shared_loops |= summary.shared_loops;
            }
        }
        self.chosen.iter().any(Option::is_some)
    }

    /// The decisions that are final: a loop that stays may get another chance once others are unrolled.
    pub fn remarks(&self) -> impl Iterator<Item = Remark> + '_ {
        let is_last_round = self.chosen.iter().all(Option::is_none);
        self.decisions
            .iter()
            .zip(&self.chosen)
            .filter(move |(_, chosen)| is_last_round || chosen.is_some())
            .map(|(&remark, _)| remark)
    }

    fn weigh(
        hint: UnrollHint,
        shape: &Shape,
        id: LoopId,
        trips: TripCount,
        summary: &mut Summary,
        allowance: &mut u64,
    ) -> Decision {
        let gain = match depth_bit(shape, id) {
            _ if hint == UnrollHint::Unroll => Gain::Requested,
            bit if summary.private_loops & bit != 0 => Gain::PrivateArray,
            bit if summary.shared_loops & bit != 0 => Gain::SharedOffsets,
            _ => Gain::LoopOverhead,
        };
        let iterations = trips.iterations(shape, id);
        let (size, growth) =
            (summary.size * u64::from(iterations), summary.work * u64::from(iterations.saturating_sub(1)));
        if size > gain.budget() && iterations > 1 {
            return Decision::OverBudget { iterations, size, gain };
        }
        // Even a loop of one iteration takes something, so that no allowance means no unrolling.
        let Some(left) = allowance.checked_sub(growth + 1) else { return Decision::KernelTooLarge { iterations } };
        *allowance = left;
        (summary.size, summary.work) = (size, summary.work + growth);
        Decision::Unrolled { iterations, size, gain }
    }

    fn is_counted_later(&self, function: &Function, shape: &Shape, id: LoopId) -> bool {
        [shape.header(id), shape.latch(id)].into_iter().any(|block| match function.blocks[block].terminator {
            Terminator::Branch(condition, _) => matches!(self.futures[condition], Future::Constant { .. }),
            _ => false,
        })
    }

    fn add_block(&self, function: &Function, block: Block, summary: &mut Summary) {
        let data = &function.blocks[block];
        summary.work += 1 + (data.params.len() + data.insts.len()) as u64;
        if matches!(data.terminator, Terminator::Branch(condition, _) if !matches!(self.futures[condition], Future::Constant { .. }))
        {
            summary.size += 2;
        }
        for &value in data.insts.iter().filter(|&&value| self.futures[value] == Future::RunTime) {
            let inst = &function.insts[value];
            if let Op::Load(_) | Op::Store(_) = inst.op {
                let pointer = function.args(value)[0];
                match (function.ty(pointer).space(), self.futures[pointer]) {
                    (Some(Space::Private), Future::Constant { loops }) if fits_registers(function, pointer) => {
                        summary.private_loops |= loops;
                        continue;
                    }
                    (Some(Space::Shared), Future::Constant { loops } | Future::Shifted { loops }) => {
                        summary.shared_loops |= loops
                    }
                    _ => {}
                }
            }
            summary.size += u64::from(cost::of(function, inst));
        }
    }

    fn foresee(&mut self, function: &Function, shape: &Shape) {
        let start = |inst: &Inst| if inst.op.is_floating() { Future::Constant { loops: 0 } } else { Future::RunTime };
        self.futures.clear();
        self.futures.extend(function.insts.iter().map(start));
        for &block in shape.order() {
            if let Some(id) = shape.loops.headed_by(block) {
                let [first, next] = [shape.preheader(id), shape.latch(id)]
                    .map(|source| function.list(edge_args(function, source, block)));
                for ((&param, &first), &next) in function.blocks[block].params.iter().zip(first).zip(next) {
                    self.futures[param] = self.future_of_counter(function, param, first, next, depth_bit(shape, id));
                }
            }
            for &value in &function.blocks[block].insts {
                self.futures[value] = self.future_of(function, value);
            }
        }
    }

    fn future_of_counter(&self, function: &Function, param: Value, first: Value, next: Value, bit: u32) -> Future {
        let is_steady = |&arg: &Value| arg == param || matches!(self.futures[arg], Future::Constant { .. });
        let (op, args) = (function.op(next), function.args(next));
        match self.futures[first] {
            _ if !op.is_pure() || args.is_empty() || !args.iter().all(is_steady) => Future::RunTime,
            Future::Constant { loops } => Future::Constant { loops: loops | bit },
            _ if matches!(op, Op::Add | Op::PtrAdd) => Future::Shifted { loops: bit },
            _ => Future::RunTime,
        }
    }

    fn future_of(&self, function: &Function, value: Value) -> Future {
        let inst = &function.insts[value];
        let reads_table = matches!(inst.op, Op::Load(_)) && function.ty(inst.args[0]).space() == Some(Space::Constant);
        if !(inst.op.is_pure() || reads_table) || inst.args[0] == Value::NONE {
            return Future::RunTime;
        }
        let (mut loops, mut is_constant) = (0, true);
        for future in function.args(value).iter().map(|&arg| self.futures[arg]) {
            is_constant &= matches!(future, Future::Constant { .. });
            if let Future::Constant { loops: more } | Future::Shifted { loops: more } = future {
                loops |= more;
            }
        }
        let is_linear = match inst.op {
            Op::Add | Op::Sub | Op::PtrAdd | Op::SExt | Op::ZExt | Op::Trunc => true,
            Op::Mul | Op::Shl => function.constant(inst.args[1]).is_some(),
            _ => false,
        };
        match loops {
            _ if is_constant => Future::Constant { loops },
            1.. if is_linear => Future::Shifted { loops },
            _ => Future::RunTime,
        }
    }
}

fn fits_registers(function: &Function, pointer: Value) -> bool {
    let base = |&pointer: &Value| (function.op(pointer) == Op::PtrAdd).then(|| function.insts[pointer].args[0]);
    let mut bases = std::iter::successors(Some(pointer), base).take(8);
    bases.any(|base| matches!(function.op(base), Op::Slot(slot) if function.slots[slot].size <= ARRAY_LIMIT))
}
