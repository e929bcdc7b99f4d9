//! Arithmetic and logic on integers and predicates.

use super::{Action, Form, Qualifiers};
use crate::Noise;
use crate::ptx::types::{Kind, Scalar};

const U32: Scalar = Scalar::U32;

pub fn decode(name: &str, ty: Scalar, qualifiers: &mut Qualifiers, seed: u64) -> Option<Form> {
    match ty.kind {
        _ if ty.bits == 8 => None,
        Kind::Predicate => logic(name, ty),
        Kind::Bits => logic(name, ty).or_else(|| on_bits(name, ty, qualifiers)),
        _ if matches!(name, "addc" | "subc" | "madc") || qualifiers.words.contains(&"cc") => {
            with_carry(name, ty, qualifiers)
        }
        _ => arithmetic(name, ty, qualifiers, seed),
    }
}

fn logic(name: &str, ty: Scalar) -> Option<Form> {
    Some(match name {
        "and" => Form::pure(ty, &[ty; 2], |[a, b, ..]| a & b),
        "or" => Form::pure(ty, &[ty; 2], |[a, b, ..]| a | b),
        "xor" => Form::pure(ty, &[ty; 2], |[a, b, ..]| a ^ b),
        "not" => Form::pure(ty, &[ty], |[a, ..]| !a),
        _ => return None,
    })
}

fn on_bits(name: &str, ty: Scalar, qualifiers: &mut Qualifiers) -> Option<Form> {
    let spare = 64 - ty.bits;
    Some(match (name, ty.bits) {
        ("shl", _) => Form::pure(ty, &[ty, U32], |[a, count, ..]| a.unbounded_shl(count as u32)),
        ("shr", _) => shift_right(ty),
        ("cnot", _) => Form::pure(ty, &[ty], |[a, ..]| (a == 0).into()),
        ("popc", 32..) => Form::pure(U32, &[ty], |[a, ..]| a.count_ones().into()),
        ("clz", 32..) => Form::pure(U32, &[ty], move |[a, ..]| (a.leading_zeros() - spare).into()),
        ("brev", 32..) => Form::pure(ty, &[ty], move |[a, ..]| a.reverse_bits() >> spare),
        ("bfi", 32..) => Form::pure(ty, &[ty, ty, U32, U32], |[field, base, start, length]| {
            let start = start as u32 & 0xff;
            let mask = ones(length as u32 & 0xff).unbounded_shl(start);
            base & !mask | field.unbounded_shl(start) & mask
        }),
        ("shf", 32) => funnel_shift(ty, qualifiers)?,
        ("prmt", 32) => Form::pure(ty, &[ty; 3], permute),
        ("lop3", 32) => Form::pure(ty, &[ty; 4], |[a, b, c, table]| {
            let side = |operand: u64, is_set: u64| if is_set != 0 { operand } else { !operand };
            let rows = (0..8).filter(|row| table >> row & 1 != 0);
            rows.fold(0, |result, row| result | side(a, row & 4) & side(b, row & 2) & side(c, row & 1))
        }),
        _ => return None,
    })
}

fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

fn shift_right(ty: Scalar) -> Form {
    Form::pure(ty, &[ty, U32], move |[a, count, ..]| (ty.number(a) >> count.min(64)) as u64)
}

fn funnel_shift(ty: Scalar, qualifiers: &mut Qualifiers) -> Option<Form> {
    let is_left = qualifiers.one_of(&["l", "r"])? == "l";
    let wraps = qualifiers.one_of(&["wrap", "clamp"])? == "wrap";
    Some(Form::pure(ty, &[ty; 3], move |[low, high, count, _]| {
        let count = if wraps { count % 32 } else { count.min(32) };
        (high << 32 | low) >> if is_left { 32 - count } else { count }
    }))
}

fn permute([low, high, selectors, _]: [u64; 4]) -> u64 {
    let bytes = (high << 32 | low).to_le_bytes();
    let choose = |place: u32| {
        let selector = selectors >> (4 * place);
        let byte = bytes[selector as usize & 7];
        if selector & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    };
    u32::from_le_bytes([0, 1, 2, 3].map(choose)).into()
}

fn arithmetic(name: &str, ty: Scalar, qualifiers: &mut Qualifiers, seed: u64) -> Option<Form> {
    let number = move |bits| ty.number(bits);
    let divide = |divide: fn(i128, i128) -> Option<i128>| {
        Form::pure(ty, &[ty; 2], move |[a, b, ..]| {
            divide(number(a), number(b)).map_or_else(|| Noise::new(seed ^ a).word(), |result| result as u64)
        })
    };
    Some(match name {
        "add" | "sub" if ty.is_signed() && ty.bits == 32 && qualifiers.take("sat") => {
            let sign = if name == "add" { 1 } else { -1 };
            Form::pure(ty, &[ty; 2], move |[a, b, ..]| ty.saturate(number(a) + sign * number(b)) as u64)
        }
        "add" => Form::pure(ty, &[ty; 2], |[a, b, ..]| a.wrapping_add(b)),
        "sub" => Form::pure(ty, &[ty; 2], |[a, b, ..]| a.wrapping_sub(b)),
        "mul" | "mad" | "mul24" | "mad24" => multiply(name, ty, qualifiers)?,
        "div" => divide(i128::checked_div),
        "rem" => divide(i128::checked_rem),
        "min" => Form::pure(ty, &[ty; 2], move |[a, b, ..]| number(a).min(number(b)) as u64),
        "max" => Form::pure(ty, &[ty; 2], move |[a, b, ..]| number(a).max(number(b)) as u64),
        "sad" => Form::pure(ty, &[ty; 3], move |[a, b, c, _]| ((number(a) - number(b)).abs() + number(c)) as u64),
        "abs" if ty.is_signed() => Form::pure(ty, &[ty], move |[a, ..]| number(a).unsigned_abs() as u64),
        "neg" if ty.is_signed() => Form::pure(ty, &[ty], |[a, ..]| a.wrapping_neg()),
        "shr" => shift_right(ty),
        "bfe" if ty.bits >= 32 => Form::pure(ty, &[ty, U32, U32], move |[a, start, length, _]| {
            let field = (number(a) >> (start & 0xff).min(64)) as u64;
            match (length as u32 & 0xff).min(64) {
                0 => 0,
                bits => Scalar { bits, ..ty }.number(field) as u64,
            }
        }),
        "bfind" if ty.bits >= 32 => {
            let gives_shift = qualifiers.take("shiftamt");
            Form::pure(U32, &[ty], move |[a, ..]| match number(a).max(!number(a)).checked_ilog2() {
                Some(place) if gives_shift => (ty.bits - 1 - place).into(),
                place => place.unwrap_or(u32::MAX).into(),
            })
        }
        _ => return None,
    })
}

fn multiply(name: &str, ty: Scalar, qualifiers: &mut Qualifiers) -> Option<Form> {
    let is_narrow = name.ends_with("24");
    let (result, shift) = match qualifiers.one_of(&["lo", "hi", "wide"])? {
        _ if is_narrow && ty.bits != 32 => return None,
        "lo" => (ty, 0),
        "hi" => (ty, if is_narrow { 16 } else { ty.bits }),
        _ if is_narrow || ty.bits == 64 => return None,
        _ => (Scalar { bits: 2 * ty.bits, ..ty }, 0),
    };
    let factor = if is_narrow { Scalar { bits: 24, ..ty } } else { ty };
    let sources = &[ty, ty, result][..if name.starts_with("mad") { 3 } else { 2 }];
    Some(Form::pure(result, sources, move |[a, b, c, _]| product(factor, a, b, shift).wrapping_add(c)))
}

#[inline]
fn product(ty: Scalar, a: u64, b: u64, shift: u32) -> u64 {
    (ty.number(a).wrapping_mul(ty.number(b)) >> shift) as u64
}

fn with_carry(name: &str, ty: Scalar, qualifiers: &mut Qualifiers) -> Option<Form> {
    let carries = [name.ends_with('c'), qualifiers.take("cc")];
    // The carry or borrow is the bit above the sum.
    let sum = |function: Box<dyn Fn([u64; 4]) -> u128>, count: usize| Form {
        carries,
        ..Form::new(Action::Compute(function, ty.bits), &[ty], &[ty; 3][..count])
    };
    let wide = u128::from;
    Some(match name {
        "add" | "addc" => sum(Box::new(move |[a, b, carry, _]| wide(a) + wide(b) + wide(carry)), 2),
        "sub" | "subc" => sum(Box::new(move |[a, b, borrow, _]| wide(a).wrapping_sub(wide(b) + wide(borrow))), 2),
        "mad" | "madc" => {
            let shift = if qualifiers.one_of(&["lo", "hi"])? == "hi" { ty.bits } else { 0 };
            let part = move |a, b| wide(product(ty, a, b, shift) & ty.mask());
            sum(Box::new(move |[a, b, c, carry]| part(a, b) + wide(c) + wide(carry)), 3)
        }
        _ => return None,
    })
}
