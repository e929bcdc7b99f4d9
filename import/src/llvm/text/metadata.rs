//! The syntax of metadata. A node's number is the place where it is named or written.

use wavesmith_ir::{Pos, Type, float};

use super::Reader;
use super::constants::float_literal;
use super::outline::Numbered;
use super::scanner::{Scanner, unescape};
use crate::error::Result;
use crate::llvm::metadata::{Attachments, Item, Items, Kind, Metadata, Node};

/// What follows an instruction's operands.
#[derive(Clone, Copy, Default)]
pub struct Trailer {
    pub align: Option<u32>,
    pub attachments: Attachments,
}

impl Reader<'_> {
    /// The alignment and the attachments, each after a comma.
    #[inline(always)]
    pub(super) fn trailer(&mut self) -> Result<Trailer> {
        let align = self.plain_alignment();
        self.scanner.number_after(b", !tbaa !");
        let mut trailer = Trailer { align, ..Trailer::default() };
        while self.scanner.peek() == b',' {
            self.trailer_item(&mut trailer)?;
        }
        Ok(trailer)
    }

    /// A comma and a small alignment, if they are spaced as LLVM prints them.
    #[inline(always)]
    pub(super) fn plain_alignment(&mut self) -> Option<u32> {
        let [prefix @ .., digit @ (b'1' | b'2' | b'4' | b'8'), b',' | b'\n']: [u8; 10] = *self.scanner.window()? else {
            return None;
        };
        (prefix == *b", align ").then(|| {
            self.scanner.advance(9);
            (digit - b'0').into()
        })
    }

    fn trailer_item(&mut self, trailer: &mut Trailer) -> Result<()> {
        self.scanner.expect(b',')?;
        if self.scanner.eat_keyword(b"align") {
            return self.alignment().map(|align| trailer.align = Some(align));
        }
        self.attachment(trailer)
    }

    /// Whether a comma and another operand come next, rather than the trailer.
    #[inline]
    pub(super) fn has_next_operand(&self) -> bool {
        let mut ahead = self.scanner;
        ahead.eat(b',') && !matches!(ahead.peek(), b'!' | b'a')
    }

    #[inline]
    pub(super) fn nodes(&self) -> Nodes<'_> {
        self.outline.nodes(self.scanner)
    }

    pub(super) fn kernel_attachment(&mut self) -> Result<()> {
        if let (Some(kind), pos) = (Kind::named(self.scanner.name()?), self.scanner.pos()) {
            self.unit.kernel_attachment(kind, &self.outline.nodes(self.scanner), Node(pos.0), pos)?;
        }
        skip_metadata(&mut self.scanner)
    }

    pub(super) fn attachment(&mut self, trailer: &mut Trailer) -> Result<()> {
        if self.scanner.peek() != b'!' {
            return Err(self.scanner.expected("`align` or metadata"));
        }
        if let Some(kind) = Kind::named(self.scanner.name()?) {
            trailer.attachments.add(kind, Node(self.scanner.pos().0));
        }
        skip_metadata(&mut self.scanner)
    }
}

pub struct Nodes<'a> {
    pub scanner: Scanner<'a>,
    pub numbered: &'a Numbered,
}

impl Metadata for Nodes<'_> {
    fn items(&self, node: Node, most: usize) -> Result<Items<'_>> {
        let start = self.scanner.at(Pos(node.0));
        let (mut scanner, mut items) = (start, Items::new());
        scanner.expect(b'!')?;
        if let Some(number) = scanner.short_number() {
            scanner = scanner.at(self.numbered.get(number).ok_or_else(|| start.undefined())?);
            scanner.name()?;
            scanner.expect(b'=')?;
            scanner.eat_keyword(b"distinct");
            scanner.expect(b'!')?;
        }
        if scanner.eat(b'{') {
            while items.len() < most && !scanner.eat(b'}') {
                if !items.is_empty() {
                    scanner.expect(b',')?;
                }
                items.push(item(&mut scanner)?);
            }
        }
        Ok(items)
    }
}

fn item<'a>(scanner: &mut Scanner<'a>) -> Result<Item<'a>> {
    if scanner.rest().starts_with(b"!\"") {
        scanner.advance(1);
        return Ok(Item::String(unescape(scanner.string()?)));
    }
    if scanner.peek() == b'!' {
        let node = Node(scanner.pos().0);
        return skip_metadata(scanner).map(|()| Item::Node(node));
    }
    let mut item = match scanner.word() {
        [b'i', b'0'..=b'9', ..] => scanner.short_number().map(Item::Integer),
        b"float" => float_literal(scanner, Type::F32).map(|bits| Item::Float(float::to_f64(Type::F32, bits))),
        _ => None,
    };
    while !matches!(scanner.peek(), b',' | b'}') {
        match scanner.peek() {
            b'@' => item = Some(Item::Symbol(unescape(scanner.name()?))),
            _ => scanner.skip()?,
        }
    }
    Ok(item.unwrap_or(Item::Other))
}

/// Skips a reference to a node, or a node or string written in place.
#[inline]
fn skip_metadata(scanner: &mut Scanner) -> Result<()> {
    scanner.expect(b'!')?;
    if scanner.short_number().is_some() {
        return Ok(());
    }
    scanner.word();
    match scanner.peek() {
        b'{' | b'(' | b'"' => scanner.skip(),
        _ => Err(scanner.expected("metadata")),
    }
}
