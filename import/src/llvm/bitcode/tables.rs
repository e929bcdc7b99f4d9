//! Constants and metadata, which both a module and each of its functions have. A function's numbers follow the module's.

use std::borrow::Cow;
use std::ops::Range;

use wavesmith_ir::Pos;

use super::codes::{constant, metadata};
use super::instructions::BITCAST;
use super::outline::{Outline, SymbolKind};
use super::records::{Records, signed};
use super::stream::{Bits, Block, Entry, Fields, damaged};
use crate::error::Result;
use crate::limits;
use crate::llvm::metadata::{Item, Items, List, Metadata, Node};

#[derive(Clone)]
enum NodeData {
    /// Its part of `Tables::text`.
    String(Range<usize>),
    Value(u64),
    /// Its part of `Tables::items`.
    Tuple(Range<usize>),
    Debug,
}

#[derive(Default)]
pub struct Tables {
    pub constants: Records,
    nodes: Vec<NodeData>,
    /// Each is one more than a node's number, or zero for `null`.
    items: Vec<u32>,
    text: Vec<u8>,
    /// Metadata with a name has no number in the file. It gets one from the top down.
    lists: Vec<(List, NodeData)>,
}

impl Tables {
    pub fn clear(&mut self) {
        self.constants.clear();
        self.nodes.clear();
        self.items.clear();
        self.text.clear();
    }

    pub fn lists(&self) -> impl Iterator<Item = (List, Node)> {
        self.lists.iter().zip(1..).map(|(entry, index)| (entry.0, Node(u32::MAX - index)))
    }

    pub fn read_constants(&mut self, mut block: Block) -> Result<()> {
        let mut ty = u32::MAX;
        while let Some(entry) = self.constants.read(&mut block)? {
            match entry {
                Entry::Record(constant::SET_TYPE) => ty = self.constants.latest(block.pos).next()? as u32,
                Entry::Record(code) => self.constants.keep(code, ty),
                Entry::Block(_) => {}
            }
        }
        Ok(())
    }

    pub fn read_metadata(&mut self, block: Block, bytes: &[u8]) -> Result<()> {
        let mut name = Vec::new();
        block.for_each(|code, mut fields| {
            let (text_start, items_start) = (self.text.len(), self.items.len());
            match code {
                metadata::STRINGS => self.read_strings(fields, bytes)?,
                metadata::STRING => {
                    self.text.extend(fields.text());
                    self.nodes.push(NodeData::String(text_start..self.text.len()));
                }
                metadata::VALUE => self.nodes.push(NodeData::Value(fields.array::<2>()?[1])),
                metadata::TUPLE | metadata::DISTINCT_TUPLE => {
                    self.items.extend(fields.rest.iter().map(|&item| item as u32));
                    self.nodes.push(NodeData::Tuple(items_start..self.items.len()));
                }
                metadata::NAME => name = fields.text().collect(),
                metadata::NAMED_TUPLE => {
                    self.items.extend(fields.rest.iter().map(|&item| (item as u32).wrapping_add(1)));
                    if let Some(list) = List::named(&name) {
                        self.lists.retain(|known| known.0 != list);
                        self.lists.push((list, NodeData::Tuple(items_start..self.items.len())));
                    }
                }
                metadata::KIND | metadata::OF_DECLARATION | metadata::INDEX_OFFSET | metadata::INDEX => {}
                _ => self.nodes.push(NodeData::Debug),
            }
            // Records may point at one blob again and again.
            if (self.text.len() + self.nodes.len()) / 8 > bytes.len() {
                return Err(damaged(fields.pos, "there is more metadata than the file can hold"));
            }
            Ok(())
        })
    }

    /// A blob holds the lengths, packed into bits, and then the bytes.
    fn read_strings(&mut self, mut fields: Fields, bytes: &[u8]) -> Result<()> {
        let ([count, offset], blob) = (fields.array()?, fields.blob(bytes)?);
        let malformed = || damaged(fields.pos, "malformed strings of metadata");
        let (lengths, text) =
            blob.split_at_checked(offset as usize).filter(|_| count / 2 <= offset).ok_or_else(malformed)?;
        let (mut lengths, mut start) = (Bits { bytes: lengths, at: 0 }, self.text.len());
        self.text.extend_from_slice(text);
        for _ in 0..count {
            let end = start.checked_add(lengths.variable(6) as usize).filter(|&end| end <= self.text.len());
            let end = end.ok_or_else(malformed)?;
            self.nodes.push(NodeData::String(start..end));
            start = end;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct Constant<'a> {
    pub code: u32,
    pub ty: u64,
    pub fields: Fields<'a>,
}

/// What the numbers in one function stand for.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub outline: &'a Outline,
    pub local: Option<&'a Tables>,
    /// The number of the function's first constant, which follows its parameters.
    pub first_local_constant: u64,
}

impl<'a> Scope<'a> {
    /// `pos` gets the blame for what its record lacks.
    #[inline]
    pub fn constant(&self, id: u64, pos: Pos) -> Option<Constant<'a>> {
        let (records, index) = match id.checked_sub(self.first_local_constant) {
            Some(index) => (&self.local?.constants, index),
            None => (&self.outline.tables.constants, id.checked_sub(self.outline.symbols.len() as u64)?),
        };
        let record = records.get(index)?;
        Some(Constant { code: record.code, ty: record.note.into(), fields: records.fields(record, pos) })
    }

    /// The value behind aliases, and behind the casts that typed pointers need. A cycle of them leads nowhere.
    #[inline]
    pub fn uncast(&self, mut id: u64) -> u64 {
        for _ in 0..limits::NESTING {
            id = match self.outline.symbol(id).map(|symbol| symbol.kind) {
                Some(SymbolKind::Alias(target)) => target,
                None if let Some(Constant { code: constant::CAST, fields, .. }) = self.constant(id, Pos(0))
                    && let [BITCAST, _, inner] = *fields.rest =>
                {
                    inner
                }
                _ => break,
            };
        }
        id
    }

    fn node(&self, number: u32) -> Option<(&'a Tables, &'a NodeData)> {
        let module = &self.outline.tables;
        match (number as usize).checked_sub(module.nodes.len()) {
            Some(index) => Some((self.local?, self.local?.nodes.get(index)?)),
            None => Some((module, &module.nodes[number as usize])),
        }
    }

    fn item(&self, number: u32) -> Item<'a> {
        match self.node(number) {
            Some((tables, NodeData::String(range))) => Item::String(Cow::Borrowed(&tables.text[range.clone()])),
            Some((_, &NodeData::Value(id))) => self.value_item(id).unwrap_or(Item::Other),
            Some(_) => Item::Node(Node(number)),
            None => Item::Other,
        }
    }

    fn value_item(&self, id: u64) -> Option<Item<'a>> {
        if let Some(symbol) = self.outline.symbol(id) {
            return Some(Item::Symbol(Cow::Borrowed(self.outline.name(symbol))));
        }
        let Constant { code, fields, .. } = self.constant(id, Pos(0))?;
        match (code, fields.rest) {
            (constant::NULL, _) => Some(Item::Integer(0)),
            (constant::INTEGER, &[number]) => signed(number).try_into().ok().map(Item::Integer),
            (constant::FLOAT, &[bits]) => Some(Item::Float(f32::from_bits(bits.try_into().ok()?).into())),
            _ => None,
        }
    }
}

impl Metadata for Scope<'_> {
    fn items(&self, Node(number): Node, most: usize) -> Result<Items<'_>> {
        let module = &self.outline.tables;
        let list = || Some((module, &module.lists.get((u32::MAX - 1).checked_sub(number)? as usize)?.1));
        let Some((tables, NodeData::Tuple(range))) = self.node(number).or_else(list) else { return Ok(Items::new()) };
        Ok(tables.items[range.clone()].iter().take(most).map(|item| self.item(item.wrapping_sub(1))).collect())
    }
}
