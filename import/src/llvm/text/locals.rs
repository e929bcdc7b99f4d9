//! A function's values and labels, by name or number.

use rustc_hash::FxHashMap;
use wavesmith_ir::{Block, Pos};

use super::Reader;
use super::scanner::Name;
use crate::error::{Error, Result};
use crate::lower::{Operand, TypeId};

/// The awaited kinds are used but not yet defined.
#[derive(Clone, Copy, Default)]
enum Local {
    #[default]
    Unknown,
    Value(Operand),
    AwaitedValue(Operand),
    Label(Block),
    AwaitedLabel(Block),
}

#[derive(Default)]
pub struct Locals<'a> {
    numbered: Vec<Local>,
    /// Numbers may skip ahead; those that would make the table too large for the function are hashed like names.
    dense_limit: u32,
    named: FxHashMap<Name<'a>, Local>,
    /// What the next value or block without a name is called.
    next_number: u32,
    /// The first uses of locals that were not defined yet.
    early_uses: Vec<(Name<'a>, Pos)>,
}

impl<'a> Locals<'a> {
    pub fn reset(&mut self, function_bytes: u32) {
        self.numbered.clear();
        self.numbered.resize(function_bytes as usize / 48, Local::Unknown);
        self.dense_limit = function_bytes;
        self.named.clear();
        self.named.shrink_to(1024);
        self.next_number = 0;
        self.early_uses.clear();
    }

    /// The first use of something that was never defined.
    pub fn first_undefined(&mut self) -> Option<Pos> {
        (0..self.early_uses.len()).find_map(|index| {
            let (name, pos) = self.early_uses[index];
            matches!(self.entry(name), Local::AwaitedValue(_) | Local::AwaitedLabel(_)).then_some(pos)
        })
    }

    #[inline(always)]
    fn entry(&mut self, name: Name<'a>) -> &mut Local {
        match name {
            Name::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.other_entry(name),
        }
    }

    #[inline(never)]
    fn other_entry(&mut self, name: Name<'a>) -> &mut Local {
        match name {
            Name::Number(number) if number < self.dense_limit => {
                self.numbered.resize(self.dense_limit.min(number.saturating_mul(2) + 8) as usize, Local::Unknown);
                &mut self.numbered[number as usize]
            }
            _ => self.named.entry(name).or_default(),
        }
    }

    #[inline(always)]
    fn definition(&mut self, name: Option<Name<'a>>) -> &mut Local {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        self.entry(name)
    }
}

impl<'a> Reader<'a> {
    /// The value that the `%` here names.
    #[inline(always)]
    pub(super) fn local(&mut self, ty: TypeId) -> Result<Operand> {
        let pos = self.scanner.pos();
        let name = self.scanner.local_name()?;
        match *self.locals.entry(name) {
            Local::Value(value) if value.ty == ty => Ok(value),
            _ => self.awaited_local(name, ty, pos),
        }
    }

    /// `pos` is that of the name, if there is one.
    #[inline]
    pub(super) fn define_value(&mut self, name: Option<Name<'a>>, value: Operand, pos: Pos) -> Result<()> {
        match std::mem::replace(self.locals.definition(name), Local::Value(value)) {
            Local::Unknown => Ok(()),
            Local::AwaitedValue(placeholder) => self.unit.lowering.define_placeholder(placeholder, value),
            Local::AwaitedLabel(_) => Err(self.wrong_kind(pos)),
            Local::Value(_) | Local::Label(_) => Err(self.scanner.at(pos).redefined()),
        }
    }

    /// The block that the `%` here names.
    #[inline]
    pub(super) fn block(&mut self) -> Result<Block> {
        let pos = self.scanner.pos();
        if self.scanner.peek() != b'%' {
            return Err(self.scanner.expected("a label"));
        }
        let name = self.scanner.local_name()?;
        match self.locals.entry(name) {
            Local::Label(block) | Local::AwaitedLabel(block) => Ok(*block),
            Local::Value(_) | Local::AwaitedValue(_) => Err(self.wrong_kind(pos)),
            unknown @ Local::Unknown => {
                let block = self.unit.lowering.new_block();
                *unknown = Local::AwaitedLabel(block);
                self.locals.early_uses.push((name, pos));
                Ok(block)
            }
        }
    }

    /// Opens the block of this name. The entry block is open already.
    pub(super) fn define_block(&mut self, name: Option<Name<'a>>, pos: Pos) -> Result<()> {
        let local = self.locals.definition(name);
        let block = match *local {
            Local::Unknown if self.unit.lowering.is_open() => Block::ENTRY,
            Local::Unknown => self.unit.lowering.new_block(),
            Local::AwaitedLabel(block) => block,
            Local::AwaitedValue(_) => return Err(self.wrong_kind(pos)),
            Local::Value(_) | Local::Label(_) => return Err(self.scanner.at(pos).redefined()),
        };
        *local = Local::Label(block);
        if block != Block::ENTRY {
            self.unit.lowering.open(block);
        }
        Ok(())
    }

    #[inline(never)]
    fn awaited_local(&mut self, name: Name<'a>, ty: TypeId, pos: Pos) -> Result<Operand> {
        let placeholder = match self.locals.entry(name) {
            Local::AwaitedValue(placeholder) if placeholder.ty == ty => *placeholder,
            Local::Value(value) | Local::AwaitedValue(value) => {
                return Err(self.unit.lowering.mismatch(pos, value.ty, ty));
            }
            Local::Label(_) | Local::AwaitedLabel(_) => return Err(self.wrong_kind(pos)),
            unknown @ Local::Unknown => {
                let placeholder = self.unit.lowering.placeholder(ty);
                *unknown = Local::AwaitedValue(placeholder);
                self.locals.early_uses.push((name, pos));
                placeholder
            }
        };
        self.unit.lowering.use_placeholder();
        self.unit.lowering.check_size().map(|()| placeholder)
    }

    #[cold]
    fn wrong_kind(&self, pos: Pos) -> Error {
        Error::invalid(pos, format!("`{}` is used both as a value and as a label", self.scanner.at(pos).token()))
    }
}
