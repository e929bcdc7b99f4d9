//! A loadable ELF file. Every section lands at the address that `ld.lld` would give it, so that the distances in
//! the code and in the descriptors are those of the assembled and linked text.

use object::elf;
use object::write::StringId;
use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use rmp::encode::ByteBuf;
use wavesmith_isa::{CodeObjectVersion, Data, Program, Target};

use crate::code::KERNEL_ALIGN;
use crate::module::{Module, PAGE_BYTES, is_exportable};
use crate::{Error, descriptor, metadata};

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;
const NOTE_OWNER: &[u8; 8] = b"AMDGPU\0\0";
const FILE_HEADER_BYTES: usize = 64;
const PROGRAM_HEADER_BYTES: usize = 56;
const SYMBOL_BYTES: u64 = 24;
const DYNAMIC_ENTRIES: usize = 7;
const RELOCATION_BYTES: u64 = 24;
const R_AMDGPU_RELATIVE64: u32 = 13;
const BLOOM_SHIFT: u32 = 26;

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

/// The loaded sections, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Note,
    Symbols,
    GnuHash,
    Hash,
    Names,
    Relocations,
    Constants,
    Text,
    Dynamic,
    Variables,
}

impl Part {
    const COUNT: usize = Self::Variables as usize + 1;

    fn of(variable: &Data) -> Self {
        if variable.writable { Self::Variables } else { Self::Constants }
    }
}

/// Of a part that has symbols. The section of relocations is left out if it is empty.
fn section_index(part: Part, relocations: usize) -> SectionIndex {
    SectionIndex(part as u32 + u32::from(relocations > 0))
}

#[derive(Clone, Copy, Default)]
struct Span {
    offset: usize,
    address: usize,
    size: usize,
    align: usize,
}

struct Symbol<'a> {
    name: &'a [u8],
    gnu_hash: u32,
    part: Part,
    offset: usize,
    size: usize,
    /// Its name in `.dynstr` and in `.strtab`.
    ids: [Option<StringId>; 2],
}

impl<'a> Symbol<'a> {
    fn new(name: &'a str, part: Part, offset: usize, size: usize) -> Self {
        Self { name: name.as_bytes(), gnu_hash: elf::gnu_hash(name.as_bytes()), part, offset, size, ids: [None; 2] }
    }
}

struct File<'a> {
    writer: Writer<'a>,
    symbols: Vec<Symbol<'a>>,
    has_variables: bool,
    relocations: usize,
    spans: [Span; Part::COUNT],
    names: [Option<StringId>; Part::COUNT],
    /// How far addresses are ahead of file offsets in the segment being laid out.
    bias: usize,
}

impl<'a> File<'a> {
    fn new(bytes: &'a mut Vec<u8>, symbols: Vec<Symbol<'a>>, has_variables: bool, relocations: usize) -> Self {
        let writer = Writer::new(object::Endianness::Little, true, bytes);
        let mut file = Self {
            writer,
            symbols,
            has_variables,
            relocations,
            spans: [Span::default(); _],
            names: [None; _],
            bias: 0,
        };
        let buckets = file.gnu_buckets();
        file.symbols.sort_by_key(|symbol| symbol.gnu_hash % buckets);
        file.number_sections();
        file.writer.reserve_null_dynamic_symbol_index();
        file.writer.reserve_null_symbol_index();
        for symbol in &mut file.symbols {
            symbol.ids = [file.writer.add_dynamic_string(symbol.name), file.writer.add_string(symbol.name)].map(Some);
            file.writer.reserve_dynamic_symbol_index();
            file.writer.reserve_symbol_index(Some(section_index(symbol.part, relocations)));
        }
        file
    }

    fn span(&self, part: Part) -> Span {
        self.spans[part as usize]
    }

    fn symbol_count(&self) -> u32 {
        self.symbols.len() as u32
    }

    fn gnu_buckets(&self) -> u32 {
        (self.symbol_count() / 4).max(1)
    }

    fn bloom_words(&self) -> u32 {
        (self.symbol_count() * 12 / 64 + 1).next_power_of_two()
    }

    fn segment_count(&self) -> usize {
        8 + usize::from(self.has_variables)
    }

    fn number_section(&mut self, part: Part, name: &'static str) {
        self.names[part as usize] = Some(self.writer.add_section_name(name.as_bytes()));
        self.writer.reserve_section_index();
    }

    fn number_sections(&mut self) {
        self.writer.reserve_null_section_index();
        self.number_section(Part::Note, ".note");
        self.writer.reserve_dynsym_section_index();
        self.writer.reserve_gnu_hash_section_index();
        self.writer.reserve_hash_section_index();
        self.writer.reserve_dynstr_section_index();
        if self.relocations > 0 {
            self.number_section(Part::Relocations, ".rela.dyn");
        }
        self.number_section(Part::Constants, ".rodata");
        self.number_section(Part::Text, ".text");
        self.writer.reserve_dynamic_section_index();
        if self.has_variables {
            self.number_section(Part::Variables, ".data");
        }
        self.writer.reserve_symtab_section_index();
        self.writer.reserve_shstrtab_section_index();
        self.writer.reserve_strtab_section_index();
    }

    fn place(&mut self, part: Part, align: usize, reserve: impl FnOnce(&mut Writer) -> usize) {
        // A segment gets pages of its own in memory, but shares one in the file.
        let starts_segment = matches!(part, Part::Text | Part::Dynamic | Part::Variables);
        if starts_segment && !self.writer.reserved_len().is_multiple_of(PAGE_BYTES) {
            self.bias += PAGE_BYTES;
        }
        let offset = reserve(&mut self.writer);
        let size = self.writer.reserved_len() - offset;
        self.spans[part as usize] = Span { offset, address: offset + self.bias, size, align };
    }

    fn place_bytes(&mut self, part: Part, size: usize, align: usize) {
        self.place(part, align, |writer| writer.reserve(size, align));
    }

    fn reserve(&mut self, note_size: usize, code_size: usize, [constants, variables]: [crate::module::Extent; 2]) {
        let (count, buckets, bloom_words) = (self.symbol_count(), self.gnu_buckets(), self.bloom_words());
        self.writer.reserve_file_header();
        self.writer.reserve_program_headers(self.segment_count() as u32);
        self.place_bytes(Part::Note, note_size, 4);
        self.place(Part::Symbols, 8, |writer| writer.reserve_dynsym());
        self.place(Part::GnuHash, 8, |writer| writer.reserve_gnu_hash(bloom_words, buckets, count));
        self.place(Part::Hash, 4, |writer| writer.reserve_hash(count + 1, count + 1));
        self.writer.require_dynstr();
        self.place(Part::Names, 1, |writer| writer.reserve_dynstr());
        // The writer lets names share their endings, which a linker does not.
        let unshared = 1 + self.symbols.iter().map(|symbol| symbol.name.len() + 1).sum::<usize>();
        self.writer.reserve_until(self.span(Part::Names).offset + unshared);
        let relocations = self.relocations;
        if relocations > 0 {
            self.place(Part::Relocations, 8, |writer| writer.reserve_relocations(relocations, true));
        }
        self.place_bytes(Part::Constants, constants.size, constants.align);
        self.place_bytes(Part::Text, code_size, KERNEL_ALIGN);
        let entries = DYNAMIC_ENTRIES + self.relocation_entries().count();
        self.place(Part::Dynamic, 8, |writer| writer.reserve_dynamic(entries));
        if self.has_variables {
            self.place_bytes(Part::Variables, variables.size, variables.align);
        }
        self.writer.reserve_symtab();
        self.writer.reserve_shstrtab();
        self.writer.require_strtab();
        self.writer.reserve_strtab();
        self.writer.reserve_section_headers();
    }

    fn write_headers(&mut self, target: &Target, version: CodeObjectVersion) -> Result<(), Error> {
        self.writer.write_file_header(&file_header(target, version))?;
        let size = self.segment_count() * PROGRAM_HEADER_BYTES;
        let headers = Span { offset: FILE_HEADER_BYTES, address: FILE_HEADER_BYTES, size, align: 8 };
        let read_only =
            Span { size: self.span(Part::Constants).offset + self.span(Part::Constants).size, ..Span::default() };
        let (read, write) = (elf::PF_R, elf::PF_R | elf::PF_W);
        let dynamic = self.span(Part::Dynamic);
        self.writer.write_align_program_headers();
        self.write_segment(elf::PT_PHDR, read, headers);
        self.write_segment(elf::PT_LOAD, read, read_only);
        self.write_segment(elf::PT_LOAD, read | elf::PF_X, self.span(Part::Text));
        self.write_segment(elf::PT_LOAD, write, dynamic);
        if self.has_variables {
            self.write_segment(elf::PT_LOAD, write, self.span(Part::Variables));
        }
        self.write_segment(elf::PT_DYNAMIC, write, dynamic);
        self.write_segment(elf::PT_GNU_RELRO, read, Span { align: 1, ..dynamic });
        self.write_segment(elf::PT_GNU_STACK, write, Span::default());
        self.write_segment(elf::PT_NOTE, read, self.span(Part::Note));
        Ok(())
    }

    fn write_segment(&mut self, kind: u32, flags: u32, span: Span) {
        // `.dynamic` takes the rest of its page, so that the page can be made read-only.
        let fills_page = kind != elf::PT_DYNAMIC && span.offset == self.span(Part::Dynamic).offset;
        let end = (span.address + span.size).next_multiple_of(if fills_page { PAGE_BYTES } else { 1 });
        self.writer.write_program_header(&ProgramHeader {
            // A loader should not be asked to map nothing.
            p_type: if kind == elf::PT_LOAD && span.size == 0 { elf::PT_NULL } else { kind },
            p_flags: flags,
            p_offset: span.offset as u64,
            p_vaddr: span.address as u64,
            p_paddr: span.address as u64,
            p_filesz: span.size as u64,
            p_memsz: (end - span.address) as u64,
            p_align: if kind == elf::PT_LOAD { PAGE_BYTES } else { span.align } as u64,
        });
    }

    fn write_bytes(&mut self, part: Part, bytes: &[u8]) {
        self.writer.pad_until(self.span(part).offset);
        self.writer.write(bytes);
    }

    fn entry(&self, index: usize, table: usize) -> Sym {
        let symbol = &self.symbols[index];
        Sym {
            name: symbol.ids[table],
            section: Some(section_index(symbol.part, self.relocations)),
            st_info: elf::STB_GLOBAL << 4 | if symbol.part == Part::Text { elf::STT_FUNC } else { elf::STT_OBJECT },
            st_other: elf::STV_PROTECTED,
            st_shndx: 0,
            st_value: (self.span(symbol.part).address + symbol.offset) as u64,
            st_size: symbol.size as u64,
        }
    }

    fn write_sections(&mut self, note: &[u8], relocations: &[Rel], code: &[u8], [constants, variables]: &[Vec<u8>; 2]) {
        let (count, buckets, bloom_words) = (self.symbol_count(), self.gnu_buckets(), self.bloom_words());
        self.write_bytes(Part::Note, note);
        self.writer.write_null_dynamic_symbol();
        (0..self.symbols.len()).for_each(|index| self.writer.write_dynamic_symbol(&self.entry(index, 0)));
        let symbols = &self.symbols;
        self.writer
            .write_gnu_hash(1, BLOOM_SHIFT, bloom_words, buckets, count, |index| symbols[index as usize].gnu_hash);
        self.writer
            .write_hash(count + 1, count + 1, |index| Some(elf::hash(symbols[index.checked_sub(1)? as usize].name)));
        self.writer.write_dynstr();
        if !relocations.is_empty() {
            self.writer.pad_until(self.span(Part::Relocations).offset);
            relocations.iter().for_each(|relocation| self.writer.write_relocation(true, relocation));
        }
        self.write_bytes(Part::Constants, constants);
        self.write_bytes(Part::Text, code);
        self.write_dynamic();
        if self.has_variables {
            self.write_bytes(Part::Variables, variables);
        }
        self.writer.write_null_symbol();
        (0..self.symbols.len()).for_each(|index| self.writer.write_symbol(&self.entry(index, 1)));
        self.writer.write_shstrtab();
        self.writer.write_strtab();
    }

    fn relocation_entries(&self) -> impl Iterator<Item = (u32, u64)> + use<> {
        let (Span { address, size, .. }, count) = (self.span(Part::Relocations), self.relocations as u64);
        let entries = [
            (elf::DT_RELA, address as u64),
            (elf::DT_RELASZ, size as u64),
            (elf::DT_RELAENT, RELOCATION_BYTES),
            (elf::DT_RELACOUNT, count),
        ];
        entries.into_iter().filter(move |_| count > 0)
    }

    fn write_dynamic(&mut self) {
        let address = |part| self.span(part).address as u64;
        let entries: [(u32, u64); DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, address(Part::Symbols)),
            (elf::DT_SYMENT, SYMBOL_BYTES),
            (elf::DT_STRTAB, address(Part::Names)),
            (elf::DT_STRSZ, self.span(Part::Names).size as u64),
            (elf::DT_GNU_HASH, address(Part::GnuHash)),
            (elf::DT_HASH, address(Part::Hash)),
            (elf::DT_NULL, 0),
        ];
        self.writer.write_align_dynamic();
        self.relocation_entries().chain(entries).for_each(|(tag, value)| self.writer.write_dynamic(tag, value));
    }

    fn write_section_header(&mut self, part: Part, kind: u32, flags: u32) {
        let (span, has_entries) = (self.span(part), part == Part::Relocations);
        self.writer.write_section_header(&SectionHeader {
            name: self.names[part as usize],
            sh_type: kind,
            sh_flags: (elf::SHF_ALLOC | flags).into(),
            sh_addr: span.address as u64,
            sh_offset: span.offset as u64,
            sh_size: span.size as u64,
            sh_link: if has_entries { Part::Symbols as u32 + 1 } else { 0 },
            sh_info: 0,
            sh_addralign: span.align as u64,
            sh_entsize: if has_entries { RELOCATION_BYTES } else { 0 },
        });
    }

    fn write_section_headers(&mut self) {
        let addresses = self.spans.map(|span| span.address as u64);
        self.writer.write_null_section_header();
        self.write_section_header(Part::Note, elf::SHT_NOTE, 0);
        self.writer.write_dynsym_section_header(addresses[Part::Symbols as usize], 1);
        self.writer.write_gnu_hash_section_header(addresses[Part::GnuHash as usize]);
        self.writer.write_hash_section_header(addresses[Part::Hash as usize]);
        self.writer.write_dynstr_section_header(addresses[Part::Names as usize]);
        if self.relocations > 0 {
            self.write_section_header(Part::Relocations, elf::SHT_RELA, 0);
        }
        self.write_section_header(Part::Constants, elf::SHT_PROGBITS, 0);
        self.write_section_header(Part::Text, elf::SHT_PROGBITS, elf::SHF_EXECINSTR);
        self.writer.write_dynamic_section_header(addresses[Part::Dynamic as usize]);
        if self.has_variables {
            self.write_section_header(Part::Variables, elf::SHT_PROGBITS, elf::SHF_WRITE);
        }
        self.writer.write_symtab_section_header(1);
        self.writer.write_shstrtab_section_header();
        self.writer.write_strtab_section_header();
    }
}
