//! The bytes of a file that has been laid out.

use object::elf;
use object::write::elf::{ProgramHeader, Rel, SectionHeader, Sym};
use wavesmith_isa::{CodeObjectVersion, Target};

use super::file_header;
use super::layout::{DYNAMIC_ENTRIES, File, Part, RELOCATION_BYTES, Span, section_index};
use crate::Error;
use crate::module::PAGE_BYTES;

const FILE_HEADER_BYTES: usize = 64;
const PROGRAM_HEADER_BYTES: usize = 56;
const SYMBOL_BYTES: u64 = 24;
const BLOOM_SHIFT: u32 = 26;

impl File<'_> {
    pub fn write_headers(&mut self, target: &Target, version: CodeObjectVersion) -> Result<(), Error> {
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

    pub fn write_sections(
        &mut self,
        note: &[u8],
        relocations: &[Rel],
        code: &[u8],
        [constants, variables]: &[Vec<u8>; 2],
    ) {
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

    pub fn write_section_headers(&mut self) {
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
