//! PTX as a fat binary, in a relocatable ELF file for an x86-64 host.

use object::write::{Object, Relocation, SectionId, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf,
};
use wavesmith_isa::ptx::{Target, Version};

use crate::Error;

const FAT_BINARY_MAGIC: u32 = 0xba55_ed50;
const WRAPPER_MAGIC: u32 = 0x4662_43b1;
const KIND_PTX: u16 = 1;
/// Where an entry's header gives the place and length of its options for `ptxas`. There are none.
const OPTIONS_OFFSET: u32 = 64;
const ENTRY_HEADER_BYTES: u32 = 80;
/// 64-bit addresses, for Linux.
const ENTRY_FLAGS: u64 = 0x11;
const SPECIFIC_FLAG: u64 = 1 << 20;

/// What `cuModuleLoadData` takes: a header, and one entry that holds the text with a zero after it.
fn fat_binary(ptx: &str, target: &Target, version: Version) -> Vec<u8> {
    let payload = (ptx.len() as u64 + 1).next_multiple_of(8);
    let header: [&[u8]; 4] = [
        &FAT_BINARY_MAGIC.to_le_bytes(),
        &1_u16.to_le_bytes(),
        &16_u16.to_le_bytes(),
        &(u64::from(ENTRY_HEADER_BYTES) + payload).to_le_bytes(),
    ];
    let flags = ENTRY_FLAGS | if target.is_specific() { SPECIFIC_FLAG } else { 0 };
    let entry: [&[u8]; 14] = [
        &KIND_PTX.to_le_bytes(),
        &0x0101_u16.to_le_bytes(),
        &ENTRY_HEADER_BYTES.to_le_bytes(),
        &payload.to_le_bytes(),
        &[0; 4],
        &OPTIONS_OFFSET.to_le_bytes(),
        &u16::from(version.minor).to_le_bytes(),
        &u16::from(version.major).to_le_bytes(),
        &target.number.to_le_bytes(),
        &[0; 8],
        &flags.to_le_bytes(),
        &[0; 16],
        &(OPTIONS_OFFSET + 8).to_le_bytes(),
        &[0; 12],
    ];
    let mut bytes = [header.concat(), entry.concat()].concat();
    let end = bytes.len() + payload as usize;
    bytes.extend(ptx.as_bytes());
    bytes.resize(end, 0);
    bytes
}

/// For each kernel, the symbol `NAME_fatbin` marks the start of the fat binary.
pub fn ptx_object<'a>(
    ptx: &str,
    kernels: impl Iterator<Item = &'a str>,
    target: &Target,
    version: Version,
) -> Result<Vec<u8>, Error> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let binary = fat_binary(ptx, target, version);
    let section = add_section(&mut object, ".nv_fatbin", SectionKind::ReadOnlyData, &binary);
    for kernel in kernels {
        object.add_symbol(Symbol {
            name: format!("{kernel}_fatbin").into_bytes(),
            value: 0,
            size: binary.len() as u64,
            kind: SymbolKind::Data,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(section),
            flags: SymbolFlags::None,
        });
    }
    let wrapper = [&WRAPPER_MAGIC.to_le_bytes()[..], &1_u32.to_le_bytes(), &[0; 16]].concat();
    let wrapper = add_section(&mut object, ".nvFatBinSegment", SectionKind::Data, &wrapper);
    let (symbol, flags) = (object.section_symbol(section), RelocationFlags::Elf { r_type: elf::R_X86_64_64 });
    object.add_relocation(wrapper, Relocation { offset: 8, symbol, addend: 0, flags })?;
    // Without this, a linker makes the program's stack executable.
    add_section(&mut object, ".note.GNU-stack", SectionKind::Other, &[]);
    Ok(object.write()?)
}

fn add_section(object: &mut Object, name: &str, kind: SectionKind, bytes: &[u8]) -> SectionId {
    let section = object.add_section(Vec::new(), name.into(), kind);
    object.append_section_data(section, bytes, 8);
    section
}
