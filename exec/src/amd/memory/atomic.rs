//! What each atomic instruction leaves in memory.

use half::{bf16, f16};

use crate::amd::lane::{Float, Integer, flushed, split_type};
use crate::amd::vector::{maximum, minimum};
use crate::amd::wave::Mode;

/// Takes the old value and two operands. Bits beyond the width don't matter.
pub type Update = fn(u64, [u64; 2], Mode) -> u64;

pub fn update(mnemonic: &str, size: u32) -> Option<Update> {
    if mnemonic.contains("_pk_add_") {
        return Some(match mnemonic.ends_with("bf16") {
            true => {
                |old, [operand, _], _| halves(old, operand, |a, b| (bf16::from_bits(a) + bf16::from_bits(b)).to_bits())
            }
            false => {
                |old, [operand, _], _| halves(old, operand, |a, b| (f16::from_bits(a) + f16::from_bits(b)).to_bits())
            }
        });
    }
    let (stem, kind) = match mnemonic.strip_prefix("ds_").map(split_type) {
        Some((stem, ty)) => (stem.trim_end_matches("_rtn"), ty.get(..1)?),
        None => match mnemonic.split_once("_atomic_")?.1.trim_end_matches("_x2") {
            stem @ ("smin" | "smax") => (&stem[1..], "i"),
            name if name.contains('_') => (split_type(name).0, "f"),
            stem => (stem.trim_start_matches('u'), "u"),
        },
    };
    match (kind, size) {
        ("f", 4) => float::<f32>(stem),
        ("f", _) => float::<f64>(stem),
        ("i", 4) => integer::<i32>(stem),
        ("i", _) => integer::<i64>(stem),
        (_, 4) => integer::<u32>(stem),
        _ => integer::<u64>(stem),
    }
}

fn halves(old: u64, operand: u64, function: fn(u16, u16) -> u16) -> u64 {
    [0, 16]
        .into_iter()
        .map(|first| u64::from(function((old >> first) as u16, (operand >> first) as u16)) << first)
        .sum()
}

fn integer<T: Integer>(stem: &str) -> Option<Update> {
    Some(match stem {
        "swap" | "wrxchg" => |_, [new, _], _| new,
        "cmpswap" | "cmpstore" => {
            |old, [new, expected], _| if T::from_bits(old) == T::from_bits(expected) { new } else { old }
        }
        "cmpst" => |old, [expected, new], _| if T::from_bits(old) == T::from_bits(expected) { new } else { old },
        "add" => |old, [operand, _], _| old.wrapping_add(operand),
        "sub" => |old, [operand, _], _| old.wrapping_sub(operand),
        "rsub" => |old, [operand, _], _| operand.wrapping_sub(old),
        "and" => |old, [operand, _], _| old & operand,
        "or" => |old, [operand, _], _| old | operand,
        "xor" => |old, [operand, _], _| old ^ operand,
        "mskor" => |old, [cleared, set], _| old & !cleared | set,
        "min" => |old, [operand, _], _| T::from_bits(old).min(T::from_bits(operand)).bits(),
        "max" => |old, [operand, _], _| T::from_bits(old).max(T::from_bits(operand)).bits(),
        "inc" => |old, [limit, _], _| if T::from_bits(old) >= T::from_bits(limit) { 0 } else { old + 1 },
        "dec" => |old, [limit, _], _| if old == 0 || T::from_bits(old) > T::from_bits(limit) { limit } else { old - 1 },
        _ => return None,
    })
}

fn float<F: Float>(stem: &str) -> Option<Update> {
    fn apply<F: Float>(old: u64, operand: u64, mode: Mode, function: fn(F, F) -> F) -> u64 {
        let flush = |value: F| if F::FLOAT.is_some_and(|ty| mode.flushes_results(ty)) { flushed(value) } else { value };
        flush(function(flush(F::from_bits(old)), flush(F::from_bits(operand)))).bits()
    }
    Some(match stem {
        "add" => |old, [operand, _], mode| apply::<F>(old, operand, mode, |a, b| F::narrow(a.wide() + b.wide())),
        "min" => |old, [operand, _], mode| apply::<F>(old, operand, mode, |a, b| minimum(a, b, true)),
        "max" => |old, [operand, _], mode| apply::<F>(old, operand, mode, |a, b| maximum(a, b, true)),
        "cmpst" => {
            |old, [expected, new], _| if F::from_bits(old).wide() == F::from_bits(expected).wide() { new } else { old }
        }
        _ => return None,
    })
}
