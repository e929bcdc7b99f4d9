//! A file's tables may point at the same bytes again and again, and so ask a reader for any amount of work.

use object::elf;
use object::read::elf::{FileHeader, SectionHeader, Sym};

use super::{ENDIAN, Header};
use crate::Rejection;

/// Linkers overlap a little: a name may end another, and functions with equal code may be merged.
const TIMES_THE_FILE: u64 = 64;

/// Refuses an ELF file whose notes, functions and names add up to many times its size. Other damage is left to the reader.
pub fn check_overlap(file: &[u8]) -> Result<(), Rejection> {
    let Ok(sections) = Header::parse(file).and_then(|header| header.sections(ENDIAN, file)) else { return Ok(()) };
    let size = file.len() as u64;
    let mut unclaimed = TIMES_THE_FILE * size;
    let mut claim = |bytes: u64| {
        unclaimed = unclaimed.checked_sub(bytes.min(size)).ok_or(Rejection::Overlap { limit: TIMES_THE_FILE })?;
        Ok(())
    };
    for section in sections.iter().filter(|section| section.sh_type(ENDIAN) == elf::SHT_NOTE) {
        claim(section.sh_size(ENDIAN))?;
    }
    for table in [elf::SHT_SYMTAB, elf::SHT_DYNSYM].map(|kind| sections.symbols(ENDIAN, file, kind)).iter().flatten() {
        for symbol in table.iter() {
            // A name without an end is searched to the end of its table.
            claim(table.symbol_name(ENDIAN, symbol).map_or(size, |name| name.len() as u64))?;
            if symbol.st_type() == elf::STT_FUNC {
                claim(symbol.st_size(ENDIAN))?;
            }
        }
    }
    Ok(())
}
