//! The elements of a constant array in MLIR or HLO text, as little-endian bytes. One element may stand for all.

use wavesmith_tensor::{Element, Shape};

use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::literal;

/// What follows MLIR's `dense<`. The shape is within the limits.
pub fn dense(mut cursor: Cursor, shape: &Shape) -> Result<Vec<u8>> {
    let pos = cursor.pos();
    let bytes = match cursor.peek() {
        b'>' => Vec::new(),
        b'"' => from_hex(cursor.string()?, shape)
            .ok_or_else(|| Error::invalid(pos, "the string is not `0x` and pairs of hexadecimal digits"))?,
        _ => nested(&mut cursor, shape, ["[", "]"])?,
    };
    if bytes.len() != shape.element.bytes() && bytes.len() as u64 != shape.bytes() {
        return Err(Error::invalid(pos, format!("{shape} doesn't have {} bytes", bytes.len())));
    }
    cursor.expect(">").map(|()| bytes)
}

/// In brackets for each dimension, or alone. The shape is within the limits.
pub fn nested(cursor: &mut Cursor, shape: &Shape, brackets: [&str; 2]) -> Result<Vec<u8>> {
    let (mut bytes, has_brackets) = (Vec::new(), cursor.rest().starts_with(brackets[0]));
    add_part(cursor, shape, if has_brackets { &shape.dims } else { &[] }, brackets, &mut bytes).map(|()| bytes)
}

/// The bits of a number as written.
pub fn number(text: &str, element: Element) -> Option<u64> {
    match element.is_float() {
        true => literal::float_bits(text, element.bits(), |value| element.encode(value)),
        false => literal::integer_bits(text, element.bits()),
    }
}

fn add_part(cursor: &mut Cursor, shape: &Shape, dims: &[i64], brackets: [&str; 2], bytes: &mut Vec<u8>) -> Result<()> {
    let Some((&size, inner)) = dims.split_first() else {
        bytes.extend_from_slice(&scalar(cursor, shape.element)?.to_le_bytes()[..shape.element.bytes()]);
        return Ok(());
    };
    let (pos, mut count) = (cursor.pos(), 0);
    cursor.expect(brackets[0])?;
    if cursor.rest().starts_with("...") {
        return Err(Error::invalid(pos, "the text leaves out this constant's elements; print large constants too"));
    }
    while cursor.next_item(brackets[1], count == 0)? {
        add_part(cursor, shape, inner, brackets, bytes)?;
        count += 1;
    }
    // An empty array needs no inner brackets.
    if count != size && (count, shape.count()) != (0, 0) {
        let axis = shape.dims.len() - dims.len();
        return Err(Error::invalid(pos, format!("{shape} doesn't have {count} elements along dimension {axis}")));
    }
    Ok(())
}

fn scalar(cursor: &mut Cursor, element: Element) -> Result<u64> {
    let (start, text) = (*cursor, cursor.literal()?);
    let bits = if element.is_float() && text.ends_with("nan") && cursor.peek() == b'(' {
        let infinity = element.encode(if text == "nan" { f64::INFINITY } else { f64::NEG_INFINITY });
        literal::integer_bits(cursor.bracketed()?, element.bits()).map(|payload| infinity | payload)
    } else {
        number(text, element)
    };
    bits.ok_or_else(|| start.expected(&format!("a value of type {}", element.name())))
}

/// Booleans may be packed, eight to a byte.
fn from_hex(text: &str, shape: &Shape) -> Option<Vec<u8>> {
    let (bytes, count) = (literal::hex_bytes(text.strip_prefix("0x")?)?, shape.count() as usize);
    let is_packed = shape.element == Element::Pred && bytes.len() < count && bytes.len() == count.div_ceil(8);
    Some(if is_packed { (0..count).map(|index| bytes[index / 8] >> (index % 8) & 1).collect() } else { bytes })
}
