//! The attributes of functions, calls and parameters. Only those with a meaning here are kept.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesmith_ir::Pos;

use super::records::Records;
use super::stream::{Block, Fields, damaged};
use crate::error::Result;
use crate::llvm::functions::unsupported_attribute;

/// The subject of a function's own attributes. Its result is 0, and its parameters count from 1.
pub const FUNCTION: u64 = u32::MAX as u64;

/// The attributes of one subject.
#[derive(Clone, Default)]
pub struct Group {
    pub subject: u64,
    pub align: Option<u32>,
    pub stack_align: Option<u32>,
    pub no_alias: bool,
    /// Up to LLVM 11, its type may be left to the pointer.
    pub by_value: Option<Option<u64>>,
    pub by_reference: Option<u64>,
    unsupported: Option<&'static str>,
    /// Its part of `Attributes::strings`.
    strings: Range<usize>,
}

impl Group {
    pub fn check(&self, pos: Pos) -> Result<()> {
        self.unsupported.map_or(Ok(()), |name| Err(unsupported_attribute(name.as_bytes(), pos)))
    }
}

#[derive(Default)]
pub struct Attributes {
    groups: FxHashMap<u64, Group>,
    /// Keys and values in turn, each with a zero after it.
    strings: Vec<u8>,
    pub lists: Records,
}

impl Attributes {
    pub fn read_groups(&mut self, block: Block) -> Result<()> {
        block.for_each(|_, mut fields| {
            let [id, subject] = fields.array()?;
            let (mut group, start) = (Group { subject, ..Group::default() }, self.strings.len());
            while !fields.rest.is_empty() {
                self.read_attribute(&mut fields, &mut group)?;
            }
            self.groups.insert(id, Group { strings: start..self.strings.len(), ..group });
            Ok(())
        })
    }

    /// The groups of a function or call with this many parameters. Lists count from 1.
    pub fn list(&self, number: u64, parameters: usize) -> impl Iterator<Item = &Group> {
        let ids = self.lists.get(number.wrapping_sub(1)).map_or(&[][..], |list| self.lists.fields(list, Pos(0)).rest);
        ids.iter().take(parameters + 2).filter_map(|id| self.groups.get(id))
    }

    /// Each `"key"="value"`.
    pub fn strings(&self, group: &Group) -> impl Iterator<Item = (&[u8], &[u8])> {
        let mut texts = self.strings[group.strings.clone()].split(|&byte| byte == 0);
        std::iter::from_fn(move || texts.next().zip(texts.next()))
    }

    fn read_attribute(&mut self, fields: &mut Fields, group: &mut Group) -> Result<()> {
        let (key, value) = match fields.next()? {
            0 | 5 => (fields.next()?, None),
            1 | 6 => (fields.next()?, Some(fields.next()?)),
            3 => return self.read_string(fields).map(|()| self.strings.push(0)),
            4 => return self.read_string(fields).and_then(|()| self.read_string(fields)),
            7 => return fields.array().and_then(|[_, width]| skip_range(fields, width)),
            8 => {
                return fields
                    .array()
                    .and_then(|[_, count, width]| (0..count).try_for_each(|_| skip_range(fields, width)));
            }
            _ => return Err(damaged(fields.pos, "an unknown form of attribute")),
        };
        let align = value.filter(|align| align.is_power_of_two()).map(|align| align.min(1 << 31) as u32);
        match key {
            1 => group.align = align,
            25 => group.stack_align = align,
            3 => group.by_value = Some(value),
            9 => group.no_alias = true,
            69 => group.by_reference = value,
            7 => group.unsupported = Some("naked"),
            8 => group.unsupported = Some("nest"),
            38 => group.unsupported = Some("inalloca"),
            47 => group.unsupported = Some("swifterror"),
            65 => group.unsupported = Some("preallocated"),
            _ => {}
        }
        Ok(())
    }

    fn read_string(&mut self, fields: &mut Fields) -> Result<()> {
        let length = fields.text().position(|byte| byte == 0).unwrap_or(fields.rest.len());
        self.strings.extend(fields.take(length as u64 + 1)?.iter().map(|&byte| byte as u8));
        Ok(())
    }
}

/// Skips two integers of this width. Wide ones come after their numbers of words.
pub fn skip_range(fields: &mut Fields, width: u64) -> Result<()> {
    let words = if width > 64 { fields.next().map(|counts| (counts >> 32) + (counts & 0xffff_ffff))? } else { 2 };
    fields.take(words).map(|_| ())
}
