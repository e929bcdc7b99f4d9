//! Loads a code object as AMD's runtime does, and refuses what the runtime would misread.

mod descriptor;
mod image;
mod note;
mod overlap;

pub use descriptor::{Descriptor, UserInputs};
pub use image::Image;
pub use note::{Kind, Note};
pub use overlap::check_overlap;

use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian, elf};
use wavesmith_isa::{CodeObjectVersion, Target};

use crate::Rejection;

type Header = elf::FileHeader64<LittleEndian>;
type Symbols<'a> = object::read::elf::SymbolTable<'a, Header>;

const ENDIAN: LittleEndian = LittleEndian;
const HSA_ABI: u8 = 64;
const METADATA_NOTE: u32 = 32;
const ENTRY_ALIGN: u64 = 256;
/// Of segments, and of sections with relocations. Each may cover the whole file, and a linker makes about ten.
const TABLE_LIMIT: usize = 64;

pub struct Kernel {
    pub target: Target,
    pub version: CodeObjectVersion,
    pub descriptor: Descriptor,
    pub note: Note,
    /// The first instruction's offset in the image.
    pub entry: u64,
}

fn invalid(reason: impl ToString) -> Rejection {
    Rejection::CodeObject(reason.to_string())
}

fn require(condition: bool, reason: &str) -> Result<(), Rejection> {
    if condition { Ok(()) } else { Err(invalid(reason)) }
}

fn target(file: &[u8]) -> Result<Target, Rejection> {
    let header = Header::parse(file).map_err(|_| invalid("it is not a 64-bit ELF file"))?;
    let is_amd = header.e_machine(ENDIAN) == elf::EM_AMDGPU && header.e_ident.os_abi == HSA_ABI;
    require(is_amd, "it is not for an AMD GPU under HSA")?;
    let flags = header.e_flags(ENDIAN);
    Target::from_elf_flags(flags)
        .ok_or_else(|| Rejection::Unsupported(format!("the processor with ELF flags {flags:#x}")))
}

pub fn load(file: &[u8], wanted: Option<&str>) -> Result<(Image, Kernel), Rejection> {
    let target = target(file)?;
    let header = Header::parse(file).map_err(invalid)?;
    require(header.e_type(ENDIAN) == elf::ET_DYN, "it is not a shared object, so it must be linked first")?;
    let number = header.e_ident.abi_version.saturating_add(2);
    let version = CodeObjectVersion::from_number(number)
        .ok_or_else(|| Rejection::Unsupported(format!("code object version {number}")))?;

    let segments = header.program_headers(ENDIAN, file).map_err(invalid)?;
    let sections = header.sections(ENDIAN, file).map_err(invalid)?;
    let relocation_tables = sections.iter().filter(|section| section.sh_type(ENDIAN) == elf::SHT_RELA).count();
    if segments.len().max(relocation_tables) > TABLE_LIMIT {
        return Err(Rejection::Unsupported(format!("more than {TABLE_LIMIT} segments or tables of relocations")));
    }
    check_overlap(file)?;
    let mut image = Image::map(segments, file)?;
    for section in sections.iter() {
        if let Some((relocations, link)) = section.rela(ENDIAN, file).map_err(invalid)? {
            let symbols = sections.symbol_table_by_index(ENDIAN, file, link).map_err(invalid)?;
            image.add_relocations(relocations, &symbols)?;
        }
    }

    let note = Note::read(&metadata(segments, file)?, version, &target, wanted)?;
    let target = target.with_wave_size(note.wave_size).map_err(|_| invalid("the note has the wrong wave size"))?;
    let symbols = sections.symbols(ENDIAN, file, elf::SHT_SYMTAB).map_err(invalid)?;
    let (descriptor, entry) = find_kernel(&note, &symbols, &image, &target)?;
    descriptor.check_against(&note)?;
    Ok((image, Kernel { target, version, descriptor, note, entry }))
}

/// A linker keeps the note of each of its inputs.
fn metadata<'a>(segments: &[elf::ProgramHeader64<LittleEndian>], file: &'a [u8]) -> Result<Vec<&'a [u8]>, Rejection> {
    let mut found = Vec::new();
    for segment in segments {
        for note in segment.notes(ENDIAN, file).map_err(invalid)?.into_iter().flatten() {
            let note = note.map_err(invalid)?;
            if note.name() == b"AMDGPU" && note.n_type(ENDIAN) == METADATA_NOTE {
                found.push(note.desc());
            }
        }
    }
    require(!found.is_empty(), "it has no metadata note").map(|()| found)
}

fn find_kernel(note: &Note, symbols: &Symbols, image: &Image, target: &Target) -> Result<(Descriptor, u64), Rejection> {
    let name = |symbol| symbols.symbol_name(ENDIAN, symbol).unwrap_or_default();
    if let Some(symbol) = symbols.iter().find(|symbol| symbol.is_undefined(ENDIAN) && !name(symbol).is_empty()) {
        return Err(invalid(format!("the symbol `{}` is undefined", String::from_utf8_lossy(name(symbol)))));
    }
    let symbol = symbols.iter().find(|symbol| name(symbol) == note.symbol.as_bytes());
    let symbol = symbol.ok_or_else(|| invalid(format!("`.symtab` lacks the symbol `{}`", note.symbol)))?;
    let is_object = symbol.st_type() == elf::STT_OBJECT && !symbol.is_local() && symbol.st_size(ENDIAN) == 64;
    require(is_object, "the descriptor's symbol is not a global object of 64 bytes")?;
    let offset = symbol.st_value(ENDIAN);
    require(offset.is_multiple_of(64), "the descriptor is not aligned to 64 bytes")?;
    let bytes = image.rest_of_segment(offset, elf::PF_R).and_then(|bytes| bytes.first_chunk());
    let descriptor = Descriptor::read(bytes.ok_or_else(|| invalid("the descriptor is in no segment"))?, target)?;

    // Hardware that preloads arguments skips the code that loads them for hardware that doesn't.
    let skipped = if descriptor.preloaded.is_empty() { 0 } else { ENTRY_ALIGN };
    let entry = offset.wrapping_add(descriptor.entry_distance).wrapping_add(skipped);
    require(image.rest_of_segment(entry, elf::PF_X).is_some(), "the kernel's entry is not in code")?;
    require(entry.is_multiple_of(ENTRY_ALIGN), "the kernel's entry is not aligned to 256 bytes")?;
    Ok((descriptor, entry))
}
