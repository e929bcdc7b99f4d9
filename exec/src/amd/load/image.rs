//! A code object's segments, as they lie in device memory.

use std::ops::Range;

use object::read::elf::{ProgramHeader, Sym};
use object::{LittleEndian, SymbolIndex, elf};

use super::{ENDIAN, Symbols, invalid, require};
use crate::{FaultKind, Memory, Rejection};

const SIZE_LIMIT: u64 = 1 << 30;
const PAGE: u64 = 4096;
const ABSOLUTE_64: u32 = 3;
const RELATIVE_64: u32 = 13;

#[derive(Default)]
pub struct Image {
    /// Where offset zero lies, once the image is placed.
    pub address: u64,
    /// As loaded. A kernel's stores go to the copy in device memory.
    bytes: Vec<u8>,
    segments: Vec<Segment>,
    /// Places that get the address of an offset.
    relocations: Vec<(usize, u64)>,
}

struct Segment {
    range: Range<u64>,
    rights: u32,
}

impl Image {
    pub(super) fn map(headers: &[elf::ProgramHeader64<LittleEndian>], file: &[u8]) -> Result<Self, Rejection> {
        let mut image = Self::default();
        for header in headers.iter().filter(|header| header.p_type(ENDIAN) == elf::PT_LOAD) {
            let data = header.data(ENDIAN, file).map_err(|()| invalid("a segment lies outside the file"))?;
            let start = header.p_vaddr(ENDIAN);
            let end = start.saturating_add(header.p_memsz(ENDIAN));
            if end > SIZE_LIMIT {
                return Err(Rejection::TooMuchMemory { what: "code and variables", needed: end, limit: SIZE_LIMIT });
            }
            require(start >= image.bytes.len() as u64, "its segments overlap or are out of order")?;
            require(data.len() as u64 <= end - start, "a segment is larger in the file than in memory")?;
            crate::check_host_memory(end)?;
            image.bytes.reserve_exact(end as usize - image.bytes.len());
            image.bytes.resize(end as usize, 0);
            image.bytes[start as usize..][..data.len()].copy_from_slice(data);
            image.segments.push(Segment { range: start..end, rights: header.p_flags(ENDIAN) });
        }
        Ok(image)
    }

    pub(super) fn add_relocations(
        &mut self,
        relocations: &[elf::Rela64<LittleEndian>],
        symbols: &Symbols,
    ) -> Result<(), Rejection> {
        for relocation in relocations {
            let base = match relocation.r_type(ENDIAN, false) {
                RELATIVE_64 => 0,
                ABSOLUTE_64 => {
                    let index = SymbolIndex(relocation.r_sym(ENDIAN, false) as usize);
                    symbols.symbol(index).map_err(invalid)?.st_value(ENDIAN)
                }
                other => return Err(Rejection::Unsupported(format!("relocations of type {other}"))),
            };
            let place = relocation.r_offset.get(ENDIAN);
            let fits = self.rest_of_segment(place, elf::PF_R).is_some_and(|bytes| bytes.len() >= 8);
            require(fits, "a relocation is in no segment")?;
            self.relocations.push((place as usize, base.wrapping_add_signed(relocation.r_addend.get(ENDIAN))));
        }
        Ok(())
    }

    pub fn place(&mut self, memory: &mut Memory) {
        self.address = memory.next_address(self.bytes.len(), PAGE);
        for &(place, offset) in &self.relocations {
            self.bytes[place..place + 8].copy_from_slice(&self.address.wrapping_add(offset).to_le_bytes());
        }
        memory.add_aligned(self.bytes.clone(), true, PAGE);
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// The bytes from `offset` on, if it is in a segment with these rights.
    pub(super) fn rest_of_segment(&self, offset: u64, rights: u32) -> Option<&[u8]> {
        let segment = self.segments.iter().find(|segment| segment.range.contains(&offset))?;
        (segment.rights & rights == rights).then(|| &self.bytes[offset as usize..segment.range.end as usize])
    }

    /// The start of the segment of code that holds `offset`, and its bytes.
    pub fn code_around(&self, offset: u64) -> (u64, &[u8]) {
        let start = self.segments.iter().find(|segment| segment.range.contains(&offset)).map_or(0, |it| it.range.start);
        (start, self.rest_of_segment(start, elf::PF_X).unwrap_or_default())
    }

    /// Checks an access against the segments, if it starts in the image.
    #[inline]
    pub fn check(&self, address: u64, size: u32, writes: bool) -> Result<(), FaultKind> {
        let offset = address.wrapping_sub(self.address);
        if offset >= self.bytes.len() as u64 {
            return Ok(());
        }
        if self.rest_of_segment(offset, elf::PF_R).is_none_or(|bytes| bytes.len() < size as usize) {
            return Err(FaultKind::OutOfBounds { space: wavesmith_ir::Space::Global, address, size });
        }
        if writes && self.rest_of_segment(offset, elf::PF_W).is_none() {
            return Err(FaultKind::ReadOnly { address });
        }
        Ok(())
    }
}
