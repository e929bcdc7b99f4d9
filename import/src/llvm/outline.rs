//! The first pass: where each of a module's definitions starts.

use rustc_hash::FxHashMap;
use wavesmith_ir::{FuncId, GlobalId, Pos, Space};

use super::intrinsics::Builtin;
use super::scanner::Scanner;
use crate::error::{Error, Result};
use crate::lower::TypeId;

#[derive(Clone, Copy)]
pub struct Definition {
    /// Just after `define`.
    pub header: Pos,
    pub body: Pos,
    pub end: Pos,
}

/// What a name with `@` stands for. The unread kinds change on first use.
#[derive(Clone, Copy)]
pub enum Symbol {
    UnreadVariable(Pos),
    Variable(GlobalId, Space),
    UnreadFunction(Definition),
    Function(FuncId),
    Kernel,
    Builtin(Builtin),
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
    pub kernels: Vec<Definition>,
    pub symbols: FxHashMap<&'a [u8], Symbol>,
    pub types: FxHashMap<&'a [u8], NamedType>,
    pub attribute_groups: Numbered,
    pub metadata: Numbered,
    pub module_flags: Option<Pos>,
    pub annotations: Option<Pos>,
    pub is_nvptx: bool,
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
                // A comdat, which matters only to a linker.
                b'$' => scanner.skip_statement()?,
                _ => outline.statement(scanner)?,
            }
        }
        outline.attribute_groups.sort(*scanner)?;
        outline.metadata.sort(*scanner)?;
        Ok(outline)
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
            b"target" if scanner.eat_keyword(b"triple") => self.triple(scanner),
            b"declare" | b"target" | b"source_filename" | b"uselistorder" | b"uselistorder_bb" => {
                scanner.skip_statement()
            }
            b"module" => Err(Error::unsupported(start.pos(), "inline assembly")),
            _ => Err(start.expected("a definition")),
        }
    }

    fn function(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let (header, mut is_kernel) = (scanner.pos(), false);
        while scanner.peek() != b'@' {
            if scanner.eat_keyword(b"amdgpu_kernel") || scanner.eat_keyword(b"spir_kernel") {
                is_kernel = true;
            } else if scanner.eat_keyword(b"ptx_kernel") {
                (is_kernel, self.is_nvptx) = (true, true);
            } else {
                scanner.skip()?;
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
        let definition = Definition { header, body, end: scanner.pos() };
        if is_kernel {
            self.kernels.push(definition);
        }
        self.define(at_name, name, if is_kernel { Symbol::Kernel } else { Symbol::UnreadFunction(definition) })
    }

    fn variable(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let start = *scanner;
        let name = scanner.name()?;
        if matches!(name, b"llvm.global_ctors" | b"llvm.global_dtors") {
            return Err(start.unsupported("the list of functions"));
        }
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
        } else if scanner.eat_keyword(b"llvm.module.flags") {
            self.module_flags = Some(scanner.pos());
        } else if scanner.eat_keyword(b"nvvm.annotations") {
            (self.annotations, self.is_nvptx) = (Some(scanner.pos()), true);
        }
        scanner.skip_braced_statement()
    }

    fn define(&mut self, at_name: Scanner, name: &'a [u8], symbol: Symbol) -> Result<()> {
        self.symbols.insert(name, symbol).map_or(Ok(()), |_| Err(at_name.redefined()))
    }

    /// Other systems lay out a kernel's arguments differently.
    fn triple(&mut self, scanner: &mut Scanner) -> Result<()> {
        scanner.expect(b'=')?;
        let start = *scanner;
        let mut fields = scanner.string()?.split(|&byte| byte == b'-');
        match (fields.next(), fields.nth(1)) {
            (Some(b"amdgcn"), Some(b"amdhsa")) => {}
            (Some(b"nvptx64"), _) => self.is_nvptx = true,
            _ => return Err(start.unsupported("the target triple")),
        }
        Ok(())
    }
}
