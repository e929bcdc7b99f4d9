//! Constants, to and from text.

use std::fmt;

use super::error::fail;
use super::lexer::{Kind, Lexer, Token};
use super::{ErrorKind, Parsed, names};
use crate::eval::{infinity, is_nan, quiet_nan};
use crate::{Type, float};

pub(super) fn is_literal(token: &Token) -> bool {
    token.kind == Kind::Number || matches!(token.text, "true" | "false" | "undef" | "null" | "inf" | "nan")
}

/// The bits of a constant other than `undef`.
pub(super) fn bits(token: &Token, ty: Type) -> Parsed<u64> {
    let bad = || fail(token.pos, ErrorKind::BadConstant { text: token.text.to_owned(), ty });
    let too_large = || out_of_range(token, names::type_name(ty));
    match (token.text, ty) {
        ("true", Type::I1) => Ok(1),
        ("false", Type::I1) => Ok(0),
        ("null", Type::Ptr(space)) => Ok(space.null()),
        ("nan", _) if ty.is_float() => Ok(quiet_nan(ty)),
        ("inf", _) if ty.is_float() => Ok(infinity(ty)),
        ("-inf", _) if ty.is_float() => Ok(infinity(ty) | ty.sign_bit()),
        (text, _) if ty.is_float() && (!text.starts_with("0x") || text.contains(['p', 'P'])) => match real(text, ty) {
            Some(bits) if bits & !ty.sign_bit() == infinity(ty) => too_large(),
            Some(bits) => Ok(bits),
            None => bad(),
        },
        (text, _) => match integer(text) {
            Some(value) if (-i128::from(ty.sign_bit())..=ty.mask().into()).contains(&value) => {
                Ok(value as u64 & ty.mask())
            }
            Some(_) => too_large(),
            None => bad(),
        },
    }
}

/// Reads a size, a count or an offset.
pub(super) fn number<T: TryFrom<i128>>(lexer: &mut Lexer, what: &'static str) -> Parsed<T> {
    let Some(value) = integer(lexer.token.text) else { return lexer.unexpected(what) };
    let token = lexer.take();
    T::try_from(value).or_else(|_| out_of_range(&token, what))
}

pub(super) fn out_of_range<T>(token: &Token, what: &'static str) -> Parsed<T> {
    fail(token.pos, ErrorKind::OutOfRange { text: token.text.to_owned(), what })
}

/// Saturates far beyond the range of any type.
fn integer(text: &str) -> Option<i128> {
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, digits) = magnitude.strip_prefix("0x").map_or((10, magnitude), |rest| (16, rest));
    match u64::from_str_radix(digits, radix) {
        Ok(value) => Some(sign * i128::from(value)),
        Err(error) => (*error.kind() == std::num::IntErrorKind::PosOverflow).then_some(i128::MAX),
    }
}

/// `None` unless it is exact. `hexf-parse` would link the C math library, which every start of the command pays for.
fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.trim_start_matches('-').strip_prefix("0x")?.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (digits, exponent) = ([whole, fraction].concat(), exponent.parse::<i64>().ok()?);
    if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let significant = digits.trim_end_matches('0');
    let bits = if significant.is_empty() { 0 } else { u64::from_str_radix(significant, 16).ok()? };
    let power = exponent.saturating_add(4 * (whole.len() as i64 - significant.len() as i64)).clamp(-9999, 9999) as i32;
    let size = libm::scalbn(bits as f64, power);
    (libm::scalbn(size, -power) as u128 == bits.into()).then_some(if text.starts_with('-') { -size } else { size })
}

fn real(text: &str, ty: Type) -> Option<u64> {
    match text.strip_prefix('-').unwrap_or(text).as_bytes() {
        [b'0', b'x', ..] => hex_float(text).map(|value| float::from_f64(ty, value)),
        [b'0'..=b'9', ..] if ty == Type::F32 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        [b'0'..=b'9', ..] => text.parse().ok().map(|value| float::from_f64(ty, value)),
        _ => None,
    }
}

/// Displays as a text that `bits` reads back exactly.
pub(super) struct Literal(pub Type, pub u64);

impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        /// Larger numbers are more often masks than amounts.
        const LARGEST_DECIMAL: u64 = 1 << 20;
        let Self(ty, bits) = *self;
        match ty {
            Type::I1 => write!(out, "{}", bits != 0),
            Type::Ptr(space) if bits == space.null() => out.write_str("null"),
            _ if ty.is_float() && bits == quiet_nan(ty) => out.write_str("nan"),
            _ if is_nan(ty, bits) => write!(out, "{bits:#x}"),
            Type::F16 | Type::F32 => write!(out, "{:?}", float::to_f64(ty, bits) as f32),
            Type::F64 => write!(out, "{:?}", f64::from_bits(bits)),
            _ if ty.is_int() && ty.signed(bits).unsigned_abs() <= LARGEST_DECIMAL => write!(out, "{}", ty.signed(bits)),
            _ => write!(out, "{bits:#x}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::hex_float;

    #[test]
    fn hex_floats_must_be_exact() {
        let exact = [
            ("0x1.fffffffffffffp1023", f64::MAX),
            ("0x.8P-1073", f64::from_bits(1)),
            ("-0x0.0p99999", -0.0),
            ("0x00a0000000000000000000.000p-72", 160.0),
            ("0x1.p+3", 8.0),
        ];
        exact
            .iter()
            .for_each(|(text, value)| assert_eq!(hex_float(text).map(f64::to_bits), Some(value.to_bits()), "{text}"));
        for text in [
            "0x1p1024",
            "0x1p-1075",
            "0x3p-1075",
            "0x1.00000000000008p0",
            "0xffffffffffffffffp0",
            "0x.p0",
            "0x+1p0",
            "0x1p",
        ] {
            assert_eq!(hex_float(text), None, "{text}");
        }
    }
}
