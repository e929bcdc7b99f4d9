//! A loadable ELF file. Every section lands at the address that `ld.lld` would give it, so that the distances in
//! the code and in the descriptors are those of the assembled and linked text.

mod layout;
mod write;

use object::elf;
use object::write::elf::{FileHeader, Rel};
use rmp::encode::ByteBuf;
use wavesmith_isa::{CodeObjectVersion, Data, Program, Target};

use crate::module::{Module, is_exportable};
use crate::{Error, descriptor, metadata};
use layout::{File, Part, Symbol};

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;
const NOTE_OWNER: &[u8; 8] = b"AMDGPU\0\0";
const R_AMDGPU_RELATIVE64: u32 = 13;

pub fn code_object(
    programs: &[Program],
    data: &[Data],
    target: &Target,
    version: CodeObjectVersion,
) -> Result<Vec<u8>, Error> {
    let functions = programs.iter().filter(|program| program.info.is_function).map(|program| &program.info.name);
    if let Some(name) = functions.chain(data.iter().filter(|it| it.is_declaration).map(|it| &it.name)).next() {
        return Err(Error::NeedsLinker { name: name.clone() });
    }
    let mut module = Module::new(programs, data, target, version)?;
    let mut text_bytes = std::mem::take(&mut module.code.bytes);
    let Module { code, descriptor_names, extents, data_offsets } = &module;
    let target_id = metadata::target_id(target);
    let note = note(&metadata::describe(programs, descriptor_names, target, &target_id, version));
    let mut symbols = Vec::with_capacity(2 * programs.len() + data.len());
    for (number, (program, range)) in programs.iter().zip(&code.kernels).enumerate() {
        symbols.push(Symbol::new(&program.info.name, Part::Text, range.start, range.len()));
        symbols.push(Symbol::new(
            &descriptor_names[number],
            Part::Constants,
            number * descriptor::BYTES,
            descriptor::BYTES,
        ));
    }
    for (variable, &offset) in data.iter().zip(data_offsets).filter(|(variable, _)| is_exportable(&variable.name)) {
        symbols.push(Symbol::new(&variable.name, Part::of(variable), offset, variable.size as usize));
    }

    let mut bytes = Vec::new();
    let has_variables = data.iter().any(|variable| variable.writable);
    let mut file = File::new(&mut bytes, symbols, has_variables, data.iter().map(|it| it.addresses.len()).sum());
    file.reserve(note.len(), text_bytes.len(), *extents);

    let [text, constants] = [Part::Text, Part::Constants].map(|part| file.span(part).address);
    let address_of = |index: usize| (file.span(Part::of(&data[index])).address + data_offsets[index]) as i64;
    code.resolve_data(&mut text_bytes, |index| address_of(index) - text as i64);
    let mut relocations = Vec::new();
    for (index, variable) in data.iter().enumerate() {
        relocations.extend(variable.addresses.iter().map(|address| Rel {
            r_offset: address_of(index) as u64 + u64::from(address.offset),
            r_sym: 0,
            r_type: R_AMDGPU_RELATIVE64,
            r_addend: address_of(address.target as usize) + i64::from(address.addend),
        }));
    }
    let contents = module.contents(programs, data, (target, version), |code, at| (text + code - constants - at) as u64);

    file.write_headers(target, version)?;
    file.write_sections(&note, &relocations, &text_bytes, &contents);
    file.write_section_headers();
    Ok(bytes)
}

pub(crate) fn file_header(target: &Target, version: CodeObjectVersion) -> FileHeader {
    FileHeader {
        os_abi: ELFOSABI_AMDGPU_HSA,
        abi_version: version.number() - 2,
        e_type: elf::ET_DYN,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: target.elf_flags(),
    }
}

pub(crate) fn note(metadata: &metadata::Value) -> Vec<u8> {
    let mut buffer = ByteBuf::with_capacity(2048);
    let header = [NOTE_OWNER.len() as u32 - 1, 0, NT_AMDGPU_METADATA].map(u32::to_le_bytes);
    buffer.as_mut_vec().extend(header.as_flattened().iter().chain(NOTE_OWNER));
    let start = buffer.as_slice().len();
    metadata.write_message_pack(&mut buffer);
    let mut note = buffer.into_vec();
    let size = (note.len() - start) as u32;
    note[4..8].copy_from_slice(&size.to_le_bytes());
    note.resize(note.len().next_multiple_of(4), 0);
    note
}
