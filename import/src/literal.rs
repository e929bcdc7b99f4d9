//! The values of numbers and strings in MLIR and HLO text.

/// A decimal or hexadecimal integer whose magnitude fits in 64 bits, or a boolean.
pub fn integer(text: &str) -> Option<i128> {
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let magnitude = match magnitude {
        "true" | "false" => (magnitude == "true").into(),
        _ if let Some(digits) = magnitude.strip_prefix("0x") => u64::from_str_radix(digits, 16).ok()?,
        _ => magnitude.parse().ok()?,
    };
    Some(sign * i128::from(magnitude))
}

/// The bits of an integer of this width, which may be written as signed or as unsigned.
pub fn integer_bits(text: &str, width: u32) -> Option<u64> {
    let limit = 1_i128 << width.min(64);
    integer(text).filter(|value| (-limit / 2..limit).contains(value)).map(|value| (value & (limit - 1)) as u64)
}

/// The bits of a float of this width: given as such in hexadecimal, or made by `round` from a decimal number.
pub fn float_bits(text: &str, width: u32, round: impl FnOnce(f64) -> u64) -> Option<u64> {
    if text.starts_with("0x") { integer_bits(text, width) } else { text.parse().ok().map(round) }
}

/// Two digits for each byte.
pub fn hex_bytes(digits: &str) -> Option<Vec<u8>> {
    let value = |digit| char::from(digit).to_digit(16);
    let (pairs, []) = digits.as_bytes().as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| Some((value(high)? << 4 | value(low)?) as u8)).collect()
}

/// The text of an MLIR string, given with its escapes. MLIR prints every byte beyond ASCII as one.
pub fn unescaped(mut rest: &str) -> Option<String> {
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (byte, length) = match *escape.as_bytes().first()? {
            byte @ (b'\\' | b'"') => (byte, 1),
            b'n' => (b'\n', 1),
            b't' => (b'\t', 1),
            _ => (*hex_bytes(escape.get(..2)?)?.first()?, 2),
        };
        bytes.extend(plain.bytes().chain([byte]));
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    String::from_utf8(bytes).ok()
}
