//! The first pass: all of a module but its functions' bodies, which are skipped by their lengths.

use std::io::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesmith_ir::Pos;

use super::attributes::Attributes;
use super::codes::{block, module, name, ty};
use super::records::Records;
use super::stream::{Block, BlockInfo, Entry, Fields, Span, damaged, top_blocks};
use super::tables::{Scope, Tables};
use crate::error::{Error, Result};
use crate::limits;
use crate::llvm::dialect::Dialect;
use crate::llvm::layout::DataLayout;
use crate::llvm::metadata::{Kind, List};
use crate::llvm::variables::check_variable_name;

const PTX_KERNEL: u64 = 71;
const SPIR_KERNEL: u64 = 76;
const AMDGPU_KERNEL: u64 = 91;

const AVAILABLE_EXTERNALLY: u64 = 12;

/// A function, a variable or an alias. They are the first values.
pub struct Symbol {
    /// Its part of `Outline::names`.
    name: Range<usize>,
    pub pos: Pos,
    /// Of the function, or of the variable's contents.
    pub ty: u64,
    linkage: u64,
    pub kind: SymbolKind,
}

#[derive(Clone, Copy)]
pub enum SymbolKind {
    Function { body: Option<Span>, attributes: u64, is_kernel: bool, has_extra_code: bool },
    Variable { space: u64, value: Option<u64>, align: u64, is_thread_local: bool, is_set_by_host: bool },
    Alias(u64),
    IndirectFunction,
}

impl Symbol {
    /// Whether no other module can name it.
    pub fn is_internal(&self) -> bool {
        is_internal(self.linkage)
    }

    /// Whether the module must provide it even if nothing in the module uses it.
    pub fn is_exported(&self) -> bool {
        is_exported(self.linkage)
    }

    pub fn body(&self) -> Option<Span> {
        if let SymbolKind::Function { body, .. } = self.kind { body } else { None }
    }
}

fn is_internal(linkage: u64) -> bool {
    matches!(linkage, 3 | 9 | 13 | 14)
}

fn is_exported(linkage: u64) -> bool {
    !is_internal(linkage) && !matches!(linkage, 4 | 11 | AVAILABLE_EXTERNALLY | 15 | 18 | 19)
}

#[derive(Default)]
pub struct Outline {
    pub block_info: BlockInfo,
    pub dialect: Dialect,
    /// Overrules what the kernels suggest.
    of_triple: Option<Dialect>,
    pub layout: DataLayout,
    layout_text: (Vec<u8>, Pos),
    /// The address space of an `alloca` that names none.
    pub stack_space: u64,
    pub types: Records,
    pub attributes: Attributes,
    pub symbols: Vec<Symbol>,
    pub tables: Tables,
    pub kinds: FxHashMap<u64, Kind>,
    /// The names of the atomics' scopes. Before LLVM 5 there were only the first two.
    pub scopes: Vec<Vec<u8>>,
    names: Vec<u8>,
    /// From LLVM 5 on, names stand in a table after the module.
    has_string_table: bool,
    /// The functions whose bodies are still to come start here.
    next_definition: usize,
}

impl Outline {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        Error::check_limit(Pos(0), bytes.len() as u64, limits::INPUT_BYTES, "bytes of input")?;
        let (mut outline, mut has_module) = (Self::default(), false);
        for span in top_blocks(bytes)? {
            let span = span?;
            match span.id {
                block::MODULE if has_module => return Err(Error::unsupported(Pos(span.start), "a second module")),
                block::MODULE => has_module = outline.module(bytes, span).map(|()| true)?,
                block::STRINGS if outline.names.is_empty() => Block::new(bytes, span)
                    .for_each(|_, mut fields| fields.blob(bytes).map(|names| outline.names = names.to_vec()))?,
                _ => {}
            }
        }
        if !has_module {
            return Err(damaged(Pos(0), "there is no module"));
        }
        outline.settle_names().map(|()| outline)
    }

    #[inline]
    pub fn symbol(&self, id: u64) -> Option<&Symbol> {
        self.symbols.get(usize::try_from(id).ok()?)
    }

    #[inline]
    pub fn name(&self, symbol: &Symbol) -> &[u8] {
        &self.names[symbol.name.clone()]
    }

    /// For what lies outside any function.
    pub fn scope(&self) -> Scope<'_> {
        Scope { outline: self, local: None, first_local_constant: u64::MAX }
    }

    /// The number that a function's first parameter has.
    pub fn first_local(&self) -> u64 {
        (self.symbols.len() + self.tables.constants.list.len()) as u64
    }

    pub fn has_typed_pointers(&self) -> bool {
        self.types.list.iter().any(|record| record.code == ty::TYPED_POINTER)
    }

    fn module(&mut self, bytes: &[u8], span: Span) -> Result<()> {
        let (mut block, mut operands) = (Block::new(bytes, span), Vec::with_capacity(256));
        while let Some(entry) = block.next(&mut operands)? {
            match entry {
                Entry::Record(code) => self.record(code, Fields { rest: &operands, pos: block.pos })?,
                Entry::Block(inner) => self.inner_block(bytes, inner)?,
            }
            operands.clear();
        }
        if self.tables.lists().any(|(list, _)| list == List::Annotations) {
            self.dialect = Dialect::Nvptx;
        }
        self.dialect = self.of_triple.unwrap_or(self.dialect);
        self.layout = DataLayout::read(&self.layout_text.0, self.dialect, self.layout_text.1)?;
        if self.scopes.is_empty() {
            self.scopes = vec![b"singlethread".to_vec(), Vec::new()];
        }
        match self.awaiting_body() {
            Some(_) => Err(damaged(Pos(span.end), "a function's body is missing")),
            None => Ok(()),
        }
    }

    fn inner_block(&mut self, bytes: &[u8], span: Span) -> Result<()> {
        let block = self.block_info.open(bytes, span);
        match span.id {
            block::INFO => BlockInfo::read(bytes, span).map(|info| self.block_info = info),
            block::TYPES => self.types.extend(block, |code| !matches!(code, ty::COUNT | ty::NAME)),
            block::ATTRIBUTE_GROUPS => self.attributes.read_groups(block),
            block::ATTRIBUTE_LISTS => self.attributes.lists.extend(block, |_| true),
            block::CONSTANTS => self.tables.read_constants(block),
            block::METADATA => self.tables.read_metadata(block, bytes),
            block::METADATA_KINDS => {
                let mut name = Vec::new();
                block.for_each(|_, mut fields| {
                    let id = fields.next()?;
                    name.clear();
                    name.extend(fields.text());
                    self.kinds.extend(Kind::named(&name).map(|kind| (id, kind)));
                    Ok(())
                })
            }
            block::SCOPES => block.for_each(|_, fields| {
                self.scopes.push(fields.text().collect());
                Ok(())
            }),
            block::NAMES if !self.has_string_table => block.for_each(|code, mut fields| {
                let symbol = self.symbols.get_mut(fields.next()? as usize);
                if let (name::VALUE | name::FUNCTION, Some(symbol)) = (code, symbol) {
                    let start = self.names.len();
                    self.names.extend(fields.text().skip(usize::from(code == name::FUNCTION)));
                    symbol.name = start..self.names.len();
                }
                Ok(())
            }),
            block::FUNCTION => {
                *self.awaiting_body().ok_or_else(|| damaged(Pos(span.start), "a body has no function"))? = span;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Bodies come in the order of their functions.
    fn awaiting_body(&mut self) -> Option<&mut Span> {
        self.symbols[self.next_definition..].iter_mut().find_map(|symbol| {
            self.next_definition += 1;
            if let SymbolKind::Function { body, .. } = &mut symbol.kind { body.as_mut() } else { None }
        })
    }

    fn record(&mut self, code: u32, mut fields: Fields) -> Result<()> {
        let (pos, text) = (fields.pos, || fields.text().collect::<Vec<u8>>());
        match code {
            module::TRIPLE => self.of_triple = Dialect::of_triple(&text(), pos)?,
            module::LAYOUT => {
                let layout = text();
                let space = layout.split(|&byte| byte == b'-').find_map(|part| part.strip_prefix(b"A"));
                self.stack_space = space.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0);
                self.layout_text = (layout, pos);
            }
            module::ASSEMBLY if !fields.rest.is_empty() => return Err(Error::unsupported(pos, "inline assembly")),
            module::VERSION => match fields.next()? {
                version @ (1 | 2) => self.has_string_table = version == 2,
                version => return Err(Error::unsupported(pos, format!("version {version} of the bitcode format"))),
            },
            module::VARIABLE | module::FUNCTION | module::OLD_ALIAS | module::ALIAS | module::INDIRECT_FUNCTION => {
                self.add_symbol(code, fields)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn add_symbol(&mut self, code: u32, mut fields: Fields) -> Result<()> {
        let [start, length] =
            if self.has_string_table { fields.array()?.map(|number| number as usize) } else { [0; 2] };
        let (pos, [ty, second, third]) = (fields.pos, fields.array()?);
        let later = |index: usize| fields.rest.get(index - 3).copied().unwrap_or(0);
        let kind = match code {
            module::FUNCTION => {
                if second == PTX_KERNEL {
                    self.dialect = Dialect::Nvptx;
                }
                SymbolKind::Function {
                    body: (third == 0).then(Span::default),
                    attributes: later(4),
                    is_kernel: matches!(second, PTX_KERNEL | SPIR_KERNEL | AMDGPU_KERNEL),
                    has_extra_code: later(10) != 0 || later(13) != 0,
                }
            }
            module::VARIABLE if second & 2 == 0 => return Err(Error::unsupported(pos, "bitcode older than LLVM 3.8")),
            module::VARIABLE => SymbolKind::Variable {
                space: second >> 2,
                // One that is `available_externally` and may change is not this module's.
                value: third.checked_sub(1).filter(|_| second & 1 != 0 || later(3) != AVAILABLE_EXTERNALLY),
                align: later(4),
                is_thread_local: later(7) != 0,
                is_set_by_host: later(9) != 0 || (second & 1 == 0 && is_exported(later(3))),
            },
            module::OLD_ALIAS => SymbolKind::Alias(second),
            module::ALIAS => SymbolKind::Alias(third),
            _ => SymbolKind::IndirectFunction,
        };
        let linkage = if code == module::OLD_ALIAS { third } else { later(3) };
        self.symbols.push(Symbol { name: start..start.saturating_add(length), pos, ty, linkage, kind });
        Ok(())
    }

    /// Checks that each name is there. As in text, a symbol without one gets a number.
    fn settle_names(&mut self) -> Result<()> {
        let (table_length, mut numbers, mut total) = (self.names.len(), 0_u32.., 0_usize);
        for symbol in &mut self.symbols {
            // Names hardly overlap, and copies of them must fit in memory.
            total = total.saturating_add(symbol.name.len());
            if symbol.name.end > table_length || total / 16 > table_length {
                return Err(damaged(symbol.pos, "a name is missing"));
            }
            if symbol.name.is_empty() {
                let start = self.names.len();
                _ = write!(self.names, "{}", numbers.next().unwrap_or_default());
                symbol.name = start..self.names.len();
            }
            check_variable_name(&self.names[symbol.name.clone()], symbol.pos)?;
        }
        Ok(())
    }
}
