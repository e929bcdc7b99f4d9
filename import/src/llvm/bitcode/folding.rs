//! Deciding a library's tests of its settings while it is read.

use wavesmith_ir::eval::eval;
use wavesmith_ir::{Function, Op, Value};

/// The tests are short, such as `version >= 9000 && !flushes`.
const MOST_STEPS: u32 = 32;

/// The bits of an integer that follows from constants.
pub fn known_value(function: &Function, value: Value) -> Option<u64> {
    evaluate(function, value, &mut { MOST_STEPS })
}

fn evaluate(function: &Function, value: Value, steps: &mut u32) -> Option<u64> {
    let (inst, args) = (&function.insts[value], function.args(value));
    *steps = steps.checked_sub(1)?;
    if !inst.ty.is_int() || inst.op.has_list() || matches!(inst.op, Op::Load(_)) || inst.has_effect() {
        return None;
    }
    let known: [Option<u64>; 3] =
        std::array::from_fn(|n| args.get(n).map_or(Some(0), |&arg| evaluate(function, arg, steps)));
    match (inst.op, known) {
        (Op::Const(bits), _) => Some(bits),
        (Op::Select, [Some(condition), if_true, if_false]) => {
            if condition != 0 {
                if_true
            } else {
                if_false
            }
        }
        (Op::Select, [None, if_true, if_false]) if if_true == if_false => if_true,
        (Op::And, [Some(0), ..] | [_, Some(0), _]) => Some(0),
        (Op::Or, [first, second, _]) if [first, second].contains(&Some(inst.ty.mask())) => Some(inst.ty.mask()),
        (_, [Some(a), Some(b), Some(c)]) => eval(inst, function.ty(*args.first()?), [a, b, c]),
        _ => None,
    }
}
