//! What a C++ mangled name says of a built-in function: its name, and the number type in its first parameter.

use std::str::FromStr;

use wavesmith_ir::Type;

use super::OpenCl;
use crate::lower::TypeId;

impl OpenCl {
    /// By a symbol as clang writes it, such as `_Z3sinf`.
    pub fn mangled(symbol: &[u8]) -> Option<Self> {
        let symbol = str::from_utf8(symbol).ok()?;
        if let "__to_global" | "__to_local" | "__to_private" | "__translate_sampler_initializer" = symbol {
            return Self::named(&symbol[2..], false);
        }
        let (name, parameters) = counted(symbol.strip_prefix("_Z")?)?;
        if parameters.contains("ocl_image") {
            return Self::named(name, false);
        }
        let (lane, signed, lanes) = first_number(parameters)?;
        // A vector of three takes the room of four.
        let element = (TypeId::of(lane), lanes.checked_next_power_of_two()?);
        Some(Self { element, ..Self::named(name, signed)? })
    }
}

fn number<T: FromStr>(text: &str) -> Option<(T, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

/// A name that follows its length, and the rest.
fn counted(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = number(text)?;
    rest.split_at_checked(length)
}

/// Looks through pointers, qualifiers and vectors. Gives the type, whether it is signed, and the lanes.
fn first_number(mut text: &str) -> Option<(Type, bool, u8)> {
    let mut lanes = 1;
    loop {
        let (ty, signed) = match text.as_bytes() {
            [b'P' | b'V' | b'K', ..] => {
                text = &text[1..];
                continue;
            }
            [b'U', ..] => {
                text = counted(&text[1..])?.1;
                continue;
            }
            [b'D', b'v', ..] => {
                (lanes, text) = number(&text[2..])?;
                text = text.strip_prefix('_')?;
                continue;
            }
            [b'v', ..] => (Type::Void, false),
            [letter @ (b'a' | b'c' | b'h'), ..] => (Type::I8, *letter != b'h'),
            [letter @ (b's' | b't'), ..] => (Type::I16, *letter == b's'),
            [letter @ (b'i' | b'j'), ..] => (Type::I32, *letter == b'i'),
            [letter @ (b'l' | b'm' | b'x' | b'y'), ..] => (Type::I64, matches!(letter, b'l' | b'x')),
            [b'D', b'h', ..] | [b'D', b'F', b'1', b'6', b'_', ..] => (Type::F16, true),
            [b'f', ..] => (Type::F32, true),
            [b'd', ..] => (Type::F64, true),
            _ => return None,
        };
        return Some((ty, signed, lanes));
    }
}
