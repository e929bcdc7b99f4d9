//! Changes a code object in place, since its headers hold offsets.

use std::ops::Range;

use fastrand::Rng;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

use super::{edge_number, pick};

pub fn mutant(input: &[u8], donor: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let section = random.choice([".text", ".text", ".text", ".rodata", ".note", ""])?;
    let (at, from) = (word_in(input, section, random)?, word_in(donor, section, random)?);
    let mut mutant = input.to_vec();
    let rest = &mut mutant[at..];
    let mut overwrite = |bytes: &[u8]| rest.iter_mut().zip(bytes).for_each(|(old, new)| *old = *new);
    match random.u8(..6) {
        0 => overwrite(&edge_number(random).to_le_bytes()[..1 << random.u8(..4)]),
        1 => overwrite(donor.get(from..from + 4 * random.usize(1..=3))?),
        2 => *rest.get_mut(random.usize(..4))? = random.u8(..),
        _ => *rest.get_mut(random.usize(..4))? ^= 1 << random.u8(..8),
    }
    Some(mutant)
}

/// A word that isn't padding, in a section or else in the whole file.
fn word_in(file: &[u8], section: &str, random: &mut Rng) -> Option<usize> {
    let range = if section.is_empty() { 0..file.len() } else { range_of(file, section)? };
    let is_new = |at: &usize| file.get(*at..at + 4) != file.get(at.saturating_sub(4)..*at);
    pick(range.step_by(4).filter(is_new), random)
}

fn range_of(file: &[u8], section: &str) -> Option<Range<usize>> {
    let (start, size) = ElfFile64::<LittleEndian>::parse(file).ok()?.section_by_name(section)?.file_range()?;
    Some(start as usize..start.checked_add(size)? as usize).filter(|range| range.end <= file.len())
}
