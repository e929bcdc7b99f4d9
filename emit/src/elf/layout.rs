//! Where each section and symbol goes, in the file and in memory.

use object::elf;
use object::write::StringId;
use object::write::elf::{SectionIndex, Writer};
use wavesmith_isa::Data;

use crate::code::KERNEL_ALIGN;
use crate::module::{Extent, PAGE_BYTES};

/// Those that every file has.
pub const DYNAMIC_ENTRIES: usize = 7;
pub const RELOCATION_BYTES: u64 = 24;

/// The loaded sections, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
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

    pub fn of(variable: &Data) -> Self {
        if variable.writable { Self::Variables } else { Self::Constants }
    }
}

/// Of a part that has symbols. The section of relocations is left out if it is empty.
pub fn section_index(part: Part, relocations: usize) -> SectionIndex {
    SectionIndex(part as u32 + u32::from(relocations > 0))
}

#[derive(Clone, Copy, Default)]
pub struct Span {
    pub offset: usize,
    pub address: usize,
    pub size: usize,
    pub align: usize,
}

pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub gnu_hash: u32,
    pub part: Part,
    pub offset: usize,
    pub size: usize,
    /// Its name in `.dynstr` and in `.strtab`.
    pub ids: [Option<StringId>; 2],
}

impl<'a> Symbol<'a> {
    pub fn new(name: &'a str, part: Part, offset: usize, size: usize) -> Self {
        Self { name: name.as_bytes(), gnu_hash: elf::gnu_hash(name.as_bytes()), part, offset, size, ids: [None; 2] }
    }
}

pub struct File<'a> {
    pub writer: Writer<'a>,
    pub symbols: Vec<Symbol<'a>>,
    pub has_variables: bool,
    pub relocations: usize,
    pub spans: [Span; Part::COUNT],
    pub names: [Option<StringId>; Part::COUNT],
    /// How far addresses are ahead of file offsets in the segment being laid out.
    bias: usize,
}

impl<'a> File<'a> {
    pub fn new(bytes: &'a mut Vec<u8>, symbols: Vec<Symbol<'a>>, has_variables: bool, relocations: usize) -> Self {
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

    pub fn span(&self, part: Part) -> Span {
        self.spans[part as usize]
    }

    pub fn symbol_count(&self) -> u32 {
        self.symbols.len() as u32
    }

    pub fn gnu_buckets(&self) -> u32 {
        (self.symbol_count() / 4).max(1)
    }

    pub fn bloom_words(&self) -> u32 {
        (self.symbol_count() * 12 / 64 + 1).next_power_of_two()
    }

    pub fn segment_count(&self) -> usize {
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

    pub fn reserve(&mut self, note_size: usize, code_size: usize, [constants, variables]: [Extent; 2]) {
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

    pub fn relocation_entries(&self) -> impl Iterator<Item = (u32, u64)> + use<> {
        let (Span { address, size, .. }, count) = (self.span(Part::Relocations), self.relocations as u64);
        let entries = [
            (elf::DT_RELA, address as u64),
            (elf::DT_RELASZ, size as u64),
            (elf::DT_RELAENT, RELOCATION_BYTES),
            (elf::DT_RELACOUNT, count),
        ];
        entries.into_iter().filter(move |_| count > 0)
    }
}
