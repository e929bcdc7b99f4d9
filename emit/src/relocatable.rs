//! An ELF file for a linker, which may call functions of other files.

use object::elf;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use wavesmith_isa::{CodeObjectVersion, Data, Program, Target};

use crate::code::{DataUse, KERNEL_ALIGN};
use crate::elf::{file_header, note};
use crate::module::{Module, is_exportable};
use crate::{Error, descriptor, metadata};

const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_REL64: u32 = 5;
const R_AMDGPU_REL32_LO: u32 = 10;
const R_AMDGPU_REL32_HI: u32 = 11;

/// Places among the sections with contents. The first symbols stand for those sections, in the same order.
const TEXT: usize = 0;
const CONSTANTS: usize = 1;

struct Section {
    name: &'static str,
    relocations_name: &'static str,
    kind: u32,
    flags: u32,
    align: usize,
    bytes: Vec<u8>,
    relocations: Vec<Rel>,
}

struct Symbol<'a> {
    name: &'a str,
    /// None if it is undefined.
    section: Option<usize>,
    offset: usize,
    size: usize,
}

pub fn relocatable_object(
    programs: &[Program],
    data: &[Data],
    target: &Target,
    version: CodeObjectVersion,
) -> Result<Vec<u8>, Error> {
    let module = Module::new(programs, data, target, version)?;
    let [constants, variables] = module.contents(programs, data, (target, version), |_, _| 0);
    let target_id = metadata::target_id(target);
    let metadata = metadata::describe(programs, &module.descriptor_names, target, &target_id, version);
    let section = |name, relocations_name, kind, flags, align, bytes| Section {
        name,
        relocations_name,
        kind,
        flags,
        align,
        bytes,
        relocations: Vec::new(),
    };
    let mut sections = vec![
        section(".text", ".rela.text", elf::SHT_PROGBITS, elf::SHF_EXECINSTR, KERNEL_ALIGN, module.code.bytes.clone()),
        section(".rodata", ".rela.rodata", elf::SHT_PROGBITS, 0, module.extents[0].align, constants),
    ];
    if data.iter().any(|variable| variable.writable) {
        sections.push(section(
            ".data",
            ".rela.data",
            elf::SHT_PROGBITS,
            elf::SHF_WRITE,
            module.extents[1].align,
            variables,
        ));
    }
    if !module.descriptor_names.is_empty() {
        sections.push(section(".note", "", elf::SHT_NOTE, 0, 4, note(&metadata)));
    }

    let mut symbols = Vec::new();
    let section_of = |variable: &Data| CONSTANTS + usize::from(variable.writable);
    // For each of `data`, a symbol's number and the distance from there.
    let mut places = Vec::with_capacity(data.len());
    for (variable, &offset) in data.iter().zip(&module.data_offsets) {
        let section = (!variable.is_declaration).then(|| section_of(variable));
        places.push(section.map_or((sections.len() + symbols.len(), 0), |section| (section, offset as i64)));
        if section.is_none() || is_exportable(&variable.name) {
            let offset = section.map_or(0, |_| offset);
            symbols.push(Symbol { name: &variable.name, section, offset, size: variable.size as usize });
        }
    }
    let mut relocate = |section: usize, offset: usize, r_type, (symbol, start): (usize, i64), addend: i64| {
        let (r_offset, r_sym) = (offset as u64, symbol as u32 + 1);
        sections[section].relocations.push(Rel { r_offset, r_sym, r_type, r_addend: start + addend });
    };
    for &DataUse { site, index } in &module.code.data_uses {
        let kind = if site.high { R_AMDGPU_REL32_HI } else { R_AMDGPU_REL32_LO };
        relocate(TEXT, site.literal(), kind, places[index], (site.literal() - site.origin) as i64);
    }
    for (variable, &start) in data.iter().zip(&module.data_offsets) {
        for address in &variable.addresses {
            let (offset, place) = (start + address.offset as usize, places[address.target as usize]);
            relocate(section_of(variable), offset, R_AMDGPU_ABS64, place, address.addend.into());
        }
    }
    for (program, code) in programs.iter().zip(&module.code.kernels) {
        symbols.push(Symbol { name: &program.info.name, section: Some(TEXT), offset: code.start, size: code.len() });
    }
    for (number, (name, code)) in module.descriptor_names.iter().zip(&module.code.kernels).enumerate() {
        let (offset, field) = (number * descriptor::BYTES, descriptor::ENTRY / 8);
        symbols.push(Symbol { name, section: Some(CONSTANTS), offset, size: descriptor::BYTES });
        relocate(CONSTANTS, offset + field, R_AMDGPU_REL64, (TEXT, code.start as i64), field as i64);
    }
    write(&FileHeader { e_type: elf::ET_REL, ..file_header(target, version) }, &sections, &symbols)
}

fn write(header: &FileHeader, sections: &[Section], symbols: &[Symbol]) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(object::Endianness::Little, true, &mut bytes);
    let index = |section: usize| SectionIndex(section as u32 + 1);
    let relocated = || sections.iter().enumerate().filter(|(_, section)| !section.relocations.is_empty());
    writer.reserve_file_header();
    writer.reserve_null_section_index();
    writer.reserve_null_symbol_index();
    let reserve_section = |section: &Section| {
        let index = writer.reserve_section_index();
        writer.reserve_symbol_index(Some(index));
        (writer.add_section_name(section.name.as_bytes()), writer.reserve(section.bytes.len(), section.align))
    };
    let placed: Vec<_> = sections.iter().map(reserve_section).collect();
    let reserve_relocations = |(_, section): (usize, &Section)| {
        writer.reserve_section_index();
        let name = writer.add_section_name(section.relocations_name.as_bytes());
        (name, writer.reserve_relocations(section.relocations.len(), true))
    };
    let placed_relocations: Vec<_> = relocated().map(reserve_relocations).collect();
    let mut names = Vec::with_capacity(symbols.len());
    for symbol in symbols {
        writer.reserve_symbol_index(symbol.section.map(index));
        names.push(writer.add_string(symbol.name.as_bytes()));
    }
    let symbol_table = writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    writer.write_file_header(header)?;
    for (section, &(_, offset)) in sections.iter().zip(&placed) {
        writer.pad_until(offset);
        writer.write(&section.bytes);
    }
    for (_, section) in relocated() {
        writer.write_align_relocation();
        section.relocations.iter().for_each(|relocation| writer.write_relocation(true, relocation));
    }
    writer.write_null_symbol();
    let blank = Sym { name: None, section: None, st_info: 0, st_other: 0, st_shndx: 0, st_value: 0, st_size: 0 };
    for section in 0..sections.len() {
        writer.write_symbol(&Sym { section: Some(index(section)), st_info: elf::STT_SECTION, ..blank });
    }
    for (symbol, name) in symbols.iter().zip(names) {
        // A hidden symbol must be found by the linker, and can't be left to the loader.
        let (kind, st_other) = match symbol.section {
            None => (elf::STT_NOTYPE, elf::STV_HIDDEN),
            Some(TEXT) => (elf::STT_FUNC, elf::STV_PROTECTED),
            Some(_) => (elf::STT_OBJECT, elf::STV_PROTECTED),
        };
        let (section, st_info) = (symbol.section.map(index), elf::STB_GLOBAL << 4 | kind);
        let (st_value, st_size) = (symbol.offset as u64, symbol.size as u64);
        writer.write_symbol(&Sym { name: Some(name), section, st_info, st_other, st_value, st_size, ..blank });
    }
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    for (section, (name, offset)) in sections.iter().zip(placed) {
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type: section.kind,
            sh_flags: (elf::SHF_ALLOC | section.flags).into(),
            sh_addr: 0,
            sh_offset: offset as u64,
            sh_size: section.bytes.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: section.align as u64,
            sh_entsize: 0,
        });
    }
    for ((number, section), (name, offset)) in relocated().zip(placed_relocations) {
        let count = section.relocations.len();
        writer.write_relocation_section_header(name, index(number), symbol_table, offset, count, true);
    }
    writer.write_symtab_section_header(1 + sections.len() as u32);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(bytes)
}
