//! Rough costs of operations, in machine instructions.

use wavesmith_ir::{Flags, Function, Inst, Op, Type};
use wavesmith_libm_device::library;

pub fn of(function: &Function, inst: &Inst) -> u32 {
    let words = inst.ty.bits().div_ceil(32);
    match inst.op {
        Op::Bitcast | Op::Trunc | Op::FNeg | Op::FAbs | Op::Query(_) => 0,
        Op::Xor if inst.ty == Type::I1 => 0,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem if function.constant(inst.args[1]).is_some() => 4 * words,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => 20 * words * words,
        Op::FDiv | Op::Sqrt if inst.flags.contains(Flags::APPROX) => 2,
        Op::FDiv | Op::Sqrt => 10,
        Op::Math(math) => library::size(math, function.ty(inst.args[0]), inst.flags),
        Op::Round => 6,
        Op::Mul | Op::UMulHi | Op::SMulHi => words * words,
        Op::Add | Op::Sub | Op::PtrAdd | Op::And | Op::Or | Op::Xor | Op::Select => words,
        _ => 1,
    }
}
