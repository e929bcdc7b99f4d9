//! Changes that keep most of a format's structure, so that many mutants get past the first checks.

mod bitcode;
mod elf;
mod records;
mod spirv;
mod text;

use fastrand::Rng;
use wavesmith::Language;

use crate::Format;

/// `input` with one change, which may take a part from `donor`.
pub fn mutant(format: Format, input: &[u8], donor: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    match format {
        Format::Source(Language::Bitcode) => {
            records::change(bitcode::split(input)?, &bitcode::split(donor)?, random).map(|it| bitcode::join(&it))
        }
        Format::Source(Language::Spirv) => {
            records::change(spirv::split(input)?, &spirv::split(donor)?, random).map(|it| spirv::join(&it))
        }
        Format::CodeObject => elf::mutant(input, donor, random),
        _ => text::mutant(str::from_utf8(input).ok()?, str::from_utf8(donor).ok()?, random).map(String::into_bytes),
    }
}

/// A small number, or one at or beside a power of two or its negative.
fn edge_number(random: &mut Rng) -> u64 {
    let power = match random.u8(..4) {
        0 => return random.u64(..10),
        1 => random.u32(..8),
        2 => random.choice([7, 8, 15, 16, 24, 30, 31, 32, 62, 63]).unwrap(),
        _ => random.u32(..64),
    };
    let number = (1u64 << power).wrapping_add_signed(random.i64(-1..=1));
    if random.u8(..6) == 0 { number.wrapping_neg() } else { number }
}

fn pick<T>(items: impl Iterator<Item = T>, random: &mut Rng) -> Option<T> {
    random.choice(items.collect::<Vec<_>>())
}

/// A place below `count`.
fn place(count: usize, random: &mut Rng) -> Option<usize> {
    random.choice(0..count)
}
