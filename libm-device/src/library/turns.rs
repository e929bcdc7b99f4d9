//! Reduces a huge angle, after Payne and Hanek: the bits of 1/2π that would only add whole turns are skipped.
//!
//! An angle is an integer below 2^68 times a power of 2^16. The table has a row for each such power: the fraction of
//! a turn that it makes, as four signed digits of 52 bits. Their sizes keep every step below exact, up to the last.

use std::f64::consts::TAU;

use wavesmith_ir::float::TWO_OVER_PI;
use wavesmith_ir::{Op, Type};

use super::coefficients::PI;
use super::number::Num;
use super::pair::Pair;
use crate::two_to;

pub const ROWS: usize = 64;
pub const ROW_BYTES: usize = 32;

/// The digits are scaled up by 2^51, and the integers that they multiply are scaled down.
pub fn row(row: usize) -> [f64; 4] {
    // A word of zeros stands before the point.
    let word = |index: usize| u128::from(TWO_OVER_PI.get(index.wrapping_sub(1)).copied().unwrap_or(0));
    std::array::from_fn(|place| {
        let first = 64 + 16 * row + 52 * place - 53;
        let window = ((word(first / 64) << 64 | word(first / 64 + 1)) << (first % 64)) as i128;
        // The next digit is negative if its first bit is set, and this one makes up for that.
        let digit = ((window >> (128 - 53)) as i64 + 1) >> 1;
        digit as f64 * two_to(-1 - 52 * place as i32)
    })
}

/// Every row, as bytes.
pub fn table() -> Vec<u8> {
    (0..ROWS).flat_map(row).flat_map(f64::to_le_bytes).collect()
}

/// The scaled integer in an `f64` of 2 or more, and the row for the rest.
fn split(size: Num) -> (Num, [Num; 4]) {
    let row = size.top() >> 24 & (ROWS as i32 - 1);
    let digits = size.with(|out| out.row_of_turns(row.value)).map(|value| size.code.number(value));
    (size.with_top(size.top() & 0x00ff_ffff | 0x4000_0000), digits)
}

/// An angle of at most about π/4, and a number of quadrants. An infinity gives NaN.
pub(super) fn reduce(size: Num) -> [Num; 2] {
    let [angle, quadrants] = if size.is_double() { reduce_double(size) } else { reduce_single(size) };
    [size.fma(0.0, angle), quadrants]
}

/// An `f32` has 29 bits fewer, so its row is that of a larger `f64`, and two digits are enough.
fn reduce_single(size: Num) -> [Num; 2] {
    /// A sum with this is rounded to quarters, and ends in their count.
    const ROUNDER: f64 = 1.5 * two_to(50);
    let (integer, [first, second, ..]) = split(size.to(Type::F64) * two_to(29));
    let integer = integer * two_to(-29);
    let rounded = integer.fma(first, ROUNDER);
    let turns = integer.fma(second, integer.fma(first, ROUNDER - rounded));
    [(turns * TAU).to(Type::F32), rounded.convert(Op::Bitcast, Type::I64).to(Type::I32)]
}

fn reduce_double(size: Num) -> [Num; 2] {
    let (integer, [first, second, third, fourth]) = split(size);
    let coarse = integer.fma(first, -(integer * first).round());
    let (middle, fine) = (Pair::product(integer, second), Pair::product(integer, third));
    let quadrants = ((coarse + middle.high) * 4.0).round();
    let rest = Pair::ordered_sum(quadrants.fma(-0.25, coarse), middle.high);
    let turns = Pair::ordered_sum(rest.high, rest.low + middle.low) + fine.plus_product(integer, fourth);
    let [high, low, _] = PI.0.map(|part| 2.0 * part);
    [turns.high.fma(high, turns.high.fma(low, turns.low * high)), quadrants.to(Type::I32)]
}
