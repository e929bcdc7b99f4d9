//! The first pass: where each of a module's definitions starts.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_ir::{GlobalId, Pos, Space};

use super::attributes::is_discardable;
use super::metadata::Nodes;
use super::scanner::Scanner;
use crate::error::{Error, Result};
use crate::llvm::callees::Callee;
use crate::llvm::dialect::Dialect;
use crate::llvm::layout::DataLayout;
use crate::llvm::metadata::{List, Node};
use crate::llvm::variables::check_variable_name;
use crate::lower::TypeId;

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub name: &'a [u8],
    pub is_kernel: bool,
    /// Whether the module must provide it even if nothing in the module calls it.
    pub is_exported: bool,
    /// Just after `define`.
    pub header: Pos,
    pub body: Pos,
    pub end: Pos,
}

/// What a name with `@` stands for.
#[derive(Clone, Copy)]
pub enum Symbol {
    /// Or an alias.
    UnreadVariable(Pos),
    Variable(GlobalId, Space),
    Function(Callee),
}

#[derive(Clone, Copy)]
pub enum NamedType {
    Unread(Pos),
    Read(TypeId),
}

/// Where the things that have numbers start.
#[derive(Default)]
pub struct Numbered(Vec<(u64, Pos)>);

impl Numbered {
    pub fn get(&self, number: u64) -> Option<Pos> {
        self.0.binary_search_by_key(&number, |entry| entry.0).ok().map(|index| self.0[index].1)
    }

    fn sort(&mut self, scanner: Scanner) -> Result<()> {
        self.0.sort_unstable();
        let twice = self.0.windows(2).find(|pair| pair[0].0 == pair[1].0);
        twice.map_or(Ok(()), |pair| Err(scanner.at(pair[1].1).redefined()))
    }
}

#[derive(Default)]
pub struct Outline<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub symbols: FxHashMap<&'a [u8], Symbol>,
    pub types: FxHashMap<&'a [u8], NamedType>,
    pub attribute_groups: Numbered,
    pub metadata: Numbered,
    pub lists: SmallVec<[(List, Node); 3]>,
    pub dialect: Dialect,
    /// Overrules what the kernels suggest.
    of_triple: Option<Dialect>,
    pub layout: DataLayout,
    layout_text: (&'a [u8], Pos),
}

impl<'a> Outline<'a> {
    pub fn read(scanner: &mut Scanner<'a>) -> Result<Self> {
        let mut outline = Self::default();
        outline.symbols.reserve(48);
        outline.metadata.0.reserve(64);
        while !scanner.is_done() {
            match scanner.peek() {
                b'!' => outline.metadata(scanner)?,
                b'@' => outline.variable(scanner)?,
                b'%' => outline.named_type(scanner)?,
                // A comdat or an entry of a summary, which matter only to a linker.
                b'$' | b'^' => scanner.skip_statement()?,
                _ => outline.statement(scanner)?,
            }
        }
        outline.dialect = outline.of_triple.unwrap_or(outline.dialect);
        outline.layout = DataLayout::read(outline.layout_text.0, outline.dialect, outline.layout_text.1)?;
        outline.attribute_groups.sort(*scanner)?;
        outline.metadata.sort(*scanner)?;
        Ok(outline)
    }

    pub fn nodes(&self, scanner: Scanner<'a>) -> Nodes<'_> {
        Nodes { scanner, numbered: &self.metadata }
    }

    fn statement(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let start = *scanner;
        match scanner.word() {
            b"define" => self.function(scanner),
            b"attributes" => {
                let pos = scanner.pos();
                scanner.expect(b'#')?;
                self.attribute_groups.0.push((scanner.number()?, pos));
                scanner.skip_braced_statement()
            }
            b"target" => self.target(scanner),
            b"declare" | b"source_filename" | b"uselistorder" | b"uselistorder_bb" => scanner.skip_statement(),
            b"module" => Err(Error::unsupported(start.pos(), "inline assembly")),
            _ => Err(start.expected("a definition")),
        }
    }

    fn function(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let (header, mut is_kernel, mut is_exported) = (scanner.pos(), false, true);
        while scanner.peek() != b'@' {
            match scanner.word() {
                b"amdgpu_kernel" | b"spir_kernel" => is_kernel = true,
                b"ptx_kernel" => (is_kernel, self.dialect) = (true, Dialect::Nvptx),
                word if is_discardable(word) => is_exported = false,
                b"" => scanner.skip()?,
                _ => {}
            }
        }
        let at_name = *scanner;
        let name = scanner.name()?;
        while scanner.peek() != b'{' {
            if scanner.rest().starts_with(b"!{") {
                scanner.advance(1);
            }
            scanner.skip()?;
        }
        let body = scanner.pos();
        scanner.skip_body()?;
        let callee = Callee::Unread(self.definitions.len() as u32);
        self.definitions.push(Definition { name, is_kernel, is_exported, header, body, end: scanner.pos() });
        self.define(at_name, name, Symbol::Function(callee))
    }

    fn variable(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let start = *scanner;
        let name = scanner.name()?;
        check_variable_name(name, start.pos())?;
        scanner.expect(b'=')?;
        scanner.skip_statement()?;
        self.define(start, name, Symbol::UnreadVariable(start.pos()))
    }

    fn named_type(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let start = *scanner;
        let name = scanner.name()?;
        scanner.expect(b'=')?;
        scanner.expect_keyword(b"type")?;
        if self.types.insert(name, NamedType::Unread(scanner.pos())).is_some() {
            return Err(start.redefined());
        }
        scanner.skip_statement()
    }

    fn metadata(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let start = scanner.pos();
        scanner.advance(1);
        if let Some(number) = scanner.short_number() {
            self.metadata.0.push((number, start));
        } else if let Some(list) = scanner.choice(List::named) {
            self.lists.retain(|known| known.0 != list);
            self.lists.push((list, named_node(*scanner)?));
            if list == List::Annotations {
                self.dialect = Dialect::Nvptx;
            }
        }
        scanner.skip_braced_statement()
    }

    fn define(&mut self, at_name: Scanner, name: &'a [u8], symbol: Symbol) -> Result<()> {
        self.symbols.insert(name, symbol).map_or(Ok(()), |_| Err(at_name.redefined()))
    }

    fn target(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let is_triple = scanner.eat_keyword(b"triple");
        if !is_triple {
            scanner.expect_keyword(b"datalayout")?;
        }
        scanner.expect(b'=')?;
        let (pos, text) = (scanner.pos(), scanner.string()?);
        if is_triple {
            self.of_triple = Dialect::of_triple(text, pos)?;
        } else {
            self.layout_text = (text, pos);
        }
        Ok(())
    }
}

/// The list of named metadata, from just after its name.
fn named_node(mut scanner: Scanner) -> Result<Node> {
    scanner.expect(b'=').map(|()| Node(scanner.pos().0))
}
