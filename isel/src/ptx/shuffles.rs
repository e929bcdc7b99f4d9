//! Which lane a shuffle reads. `shfl` can work out some patterns itself, which spares the arithmetic.

use wavesmith_ir::{Axis, Function, Op, Query, Value, eval};
use wavesmith_isa::ptx::Target;

use super::text::Operand;

const LANES: usize = Target::WARP_SIZE as usize;
const LAST_LANE: u64 = LANES as u64 - 1;
/// Enough for a choice between two lanes, by a comparison with the end of a segment.
const MOST_DEPTH: u32 = 4;

/// The mode and the last operands of a `shfl`.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub mode: &'static str,
    pub operand: Operand,
    /// The bits of a lane's number that name its segment, times 256, plus the lane at which a segment ends.
    pub bounds: i64,
}

impl Source {
    /// The instruction takes the lane modulo 32.
    pub fn lane(operand: Operand) -> Self {
        Self { mode: ".idx", operand, bounds: LAST_LANE as i64 }
    }

    /// If `lane` is the lane's own number with fixed bits flipped, or a fixed distance away within a segment.
    pub fn pattern(function: &Function, lane: Value) -> Option<Self> {
        let sources = in_each_lane(function, lane, MOST_DEPTH, true)?.map(|source| source & LAST_LANE);
        let are = |source_of: &dyn Fn(u64) -> u64| (0..).zip(sources).all(|(own, source)| source == source_of(own));
        let found = |mode, distance: u64, within: u64, end: u64| {
            let bounds = ((LAST_LANE - within) << 8 | end) as i64;
            Some(Self { mode, operand: Operand::Integer(distance as i64), bounds })
        };
        let (ahead, behind) = (sources[0], LAST_LANE - sources[LANES - 1]);
        if are(&|own| own ^ ahead) {
            return found(".bfly", ahead, LAST_LANE, LAST_LANE);
        }
        [31, 15, 7, 3, 1].into_iter().find_map(|within| {
            if are(&|own| if (own & within) + ahead <= within { own + ahead } else { own }) {
                found(".down", ahead, within, LAST_LANE)
            } else if are(&|own| if own & within >= behind { own - behind } else { own }) {
                found(".up", behind, within, 0)
            } else {
                None
            }
        })
    }
}

/// A value that comes of constants and the lane's number alone. With `is_modular`, only its low five bits count.
fn in_each_lane(function: &Function, value: Value, depth: u32, is_modular: bool) -> Option<[u64; LANES]> {
    let (inst, numbers) = (&function.insts[value], || std::array::from_fn(|lane| lane as u64));
    match inst.op {
        Op::Const(bits) => Some([bits; LANES]),
        Op::Query(Query::LaneId) => Some(numbers()),
        Op::Query(Query::LocalId(Axis::X)) if is_modular && rows_start_warps(function) => Some(numbers()),
        Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor | Op::ICmp(_) | Op::Select => {
            let is_modular = is_modular && !matches!(inst.op, Op::ICmp(_));
            let mut operands = [[0; LANES]; 3];
            for (operand, &arg) in operands.iter_mut().zip(function.args(value)) {
                *operand = in_each_lane(function, arg, depth.checked_sub(1)?, is_modular)?;
            }
            let mut results = [0; LANES];
            for (lane, result) in results.iter_mut().enumerate() {
                *result = eval(inst, function.ty(inst.args[0]), operands.each_ref().map(|operand| operand[lane]))?;
            }
            Some(results)
        }
        _ => None,
    }
}

/// Whether each row of a workgroup starts at lane 0.
fn rows_start_warps(function: &Function) -> bool {
    let size = function.kernel.as_ref().and_then(|kernel| kernel.group_size);
    size.is_some_and(|[x, y, z]| x.is_multiple_of(Target::WARP_SIZE) || [y, z] == [1, 1])
}
