//! One function's records. Its metadata and names come after its instructions, so all are unpacked before any is read.

use super::codes::{block, inst, name};
use super::outline::Outline;
use super::records::Records;
use super::stream::{Block, Entry, Span};
use super::tables::Tables;
use crate::error::Result;
use crate::llvm::metadata::{Attachments, Kind, Node};

/// Stands for the function where an attachment's subject is an instruction's number.
const FUNCTION: u64 = u64::MAX;

#[derive(Default)]
pub struct Body {
    pub block_count: u64,
    pub instructions: Records,
    pub tables: Tables,
    /// The instructions that have an operand bundle, in order.
    bundled: Vec<usize>,
    /// In the order of their subjects.
    attachments: Vec<(u64, Kind, Node)>,
    /// Where the values' names are, if they have any.
    names: Option<Span>,
}

impl Body {
    /// Replaces the contents.
    pub fn read(&mut self, outline: &Outline, bytes: &[u8], span: Span) -> Result<()> {
        (self.block_count, self.names) = (0, None);
        self.instructions.clear();
        self.tables.clear();
        self.bundled.clear();
        self.attachments.clear();
        let mut block = outline.block_info.open(bytes, span);
        while let Some(entry) = self.instructions.read(&mut block)? {
            match entry {
                Entry::Record(inst::BLOCK_COUNT) => self.block_count = self.instructions.latest(block.pos).next()?,
                Entry::Record(inst::BUNDLE) => self.bundled.push(self.instructions.list.len()),
                Entry::Record(inst::LOCATION | inst::SAME_LOCATION | inst::BLOCK_USERS)
                | Entry::Record(inst::FIRST_DEBUG_RECORD..=inst::LAST_DEBUG_RECORD) => {}
                Entry::Record(code) => self.instructions.keep(code, block.pos.0),
                Entry::Block(span) => {
                    let inner = outline.block_info.open(bytes, span);
                    match span.id {
                        block::CONSTANTS => self.tables.read_constants(inner)?,
                        block::METADATA => self.tables.read_metadata(inner, bytes)?,
                        block::ATTACHMENTS => self.read_attachments(outline, inner)?,
                        block::NAMES => self.names = Some(span),
                        _ => {}
                    }
                }
            }
        }
        self.attachments.sort_by_key(|attachment| attachment.0);
        Ok(())
    }

    pub fn has_bundle(&self, instruction: usize) -> bool {
        self.bundled.binary_search(&instruction).is_ok()
    }

    #[inline]
    pub fn attachments(&self, instruction: usize) -> Attachments {
        let mut attachments = Attachments::default();
        self.attached_to(instruction as u64).for_each(|(kind, node)| attachments.add(kind, node));
        attachments
    }

    pub fn own_attachments(&self) -> impl Iterator<Item = (Kind, Node)> {
        self.attached_to(FUNCTION)
    }

    /// Those that lack a name get an empty one.
    pub fn parameter_names(&self, outline: &Outline, bytes: &[u8], count: usize) -> Result<Vec<Vec<u8>>> {
        let mut names = vec![Vec::new(); count];
        let Some(span) = self.names else { return Ok(names) };
        outline.block_info.open(bytes, span).for_each(|code, mut fields| {
            let parameter = fields.next()?.wrapping_sub(outline.first_local());
            if code == name::VALUE && parameter < count as u64 {
                names[parameter as usize] = fields.text().collect();
            }
            Ok(())
        })?;
        Ok(names)
    }

    #[inline]
    fn attached_to(&self, subject: u64) -> impl Iterator<Item = (Kind, Node)> {
        let later = &self.attachments[self.attachments.partition_point(|attachment| attachment.0 < subject)..];
        later.iter().take_while(move |attachment| attachment.0 == subject).map(|&(_, kind, node)| (kind, node))
    }

    /// A record has pairs of a kind and a node, after an instruction's number unless they are the function's.
    fn read_attachments(&mut self, outline: &Outline, block: Block) -> Result<()> {
        block.for_each(|_, mut fields| {
            let subject = if fields.rest.len() % 2 == 1 { fields.next()? } else { FUNCTION };
            for [kind, node] in fields.rest.as_chunks().0 {
                self.attachments.extend(outline.kinds.get(kind).map(|&kind| (subject, kind, Node(*node as u32))));
            }
            Ok(())
        })
    }
}
