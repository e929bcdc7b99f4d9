//! What each id stands for.

use wavesmith_ir::{Block, Pos};

use super::Reader;
use super::extended::InstructionSet;
use super::inputs::Input;
use super::memory::Pointer;
use super::stream::Instruction;
use super::types::Declared;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::lower::Operand;

pub type Id = u32;

/// The `Entry::reading` of a meaning that holds in all functions.
const EVERYWHERE: u32 = 0;

#[derive(Clone, Copy, Default)]
pub enum Meaning {
    #[default]
    Unread,
    Type(Declared),
    /// With the id of its type.
    Value(Operand, Id),
    /// One of which more is known than its type tells.
    Pointer(Pointer),
    /// An array of buffers: a vector of pointers, and what holds for each.
    Buffers(Pointer),
    Input(Input),
    Label(Block),
    /// Branched to, but not yet begun.
    AwaitedLabel(Block),
    /// An index into `Outline::functions`.
    Function(u32),
    Set(InstructionSet),
}

#[derive(Clone, Copy, Default)]
pub struct Entry {
    /// The instruction outside any function that defines the id, or 0.
    pub definition: Pos,
    /// Its `OpName`, or 0.
    pub name: Pos,
    /// The newest of its links in `Ids::annotations`, counted from 1.
    annotations: u32,
    /// The number of the function in which `meaning` holds.
    reading: u32,
    meaning: Meaning,
}

pub struct Ids {
    /// By id, an index into `entries`, whose first stays blank. Ids may be sparse, and pages of zeros cost nothing.
    indices: Vec<u32>,
    entries: Vec<Entry>,
    /// Decorations and execution modes, each with the link before it.
    annotations: Vec<(Pos, u32)>,
    reading: u32,
}

impl Ids {
    pub fn new(bound: u32, bytes: usize) -> Result<Self> {
        Error::check_limit(Pos(0), bound.into(), limits::SPIRV_IDS, "ids")?;
        let mut entries = Vec::with_capacity((bound as usize).min(bytes / 8) + 1);
        entries.push(Entry::default());
        Ok(Self { indices: vec![0; bound as usize], entries, annotations: Vec::new(), reading: EVERYWHERE })
    }

    #[inline]
    pub fn get(&self, id: Id) -> &Entry {
        &self.entries[self.indices.get(id as usize).map_or(0, |&index| index as usize)]
    }

    #[inline]
    pub fn entry(&mut self, id: Id, pos: Pos) -> Result<&mut Entry> {
        let Some(index) = self.indices.get_mut(id as usize).filter(|_| id != 0) else {
            return Err(Error::invalid(pos, format!("the id %{id} is outside the bound in the header")));
        };
        if *index == 0 {
            *index = self.entries.len() as u32;
            self.entries.push(Entry::default());
        }
        Ok(&mut self.entries[*index as usize])
    }

    #[inline]
    pub fn meaning(&self, id: Id) -> Meaning {
        let entry = self.get(id);
        if entry.reading == self.reading || entry.reading == EVERYWHERE { entry.meaning } else { Meaning::Unread }
    }

    /// Notes a definition outside functions.
    #[inline]
    pub fn declare(&mut self, id: Id, meaning: Meaning, pos: Pos) -> Result<()> {
        let entry = self.entry(id, pos)?;
        entry.meaning = meaning;
        if std::mem::replace(&mut entry.definition, pos) == Pos(0) { Ok(()) } else { Err(redefined(id, pos)) }
    }

    /// Defines an id within the function being read.
    #[inline]
    pub fn define(&mut self, id: Id, meaning: Meaning, pos: Pos) -> Result<()> {
        let reading = self.reading;
        let entry = self.entry(id, pos)?;
        if entry.definition != Pos(0) || entry.reading == reading {
            return Err(redefined(id, pos));
        }
        (entry.meaning, entry.reading) = (meaning, reading);
        Ok(())
    }

    /// Gives a defined id another meaning. Only a type's outlasts the function.
    #[inline]
    pub fn settle(&mut self, id: Id, meaning: Meaning) {
        let reading = if matches!(meaning, Meaning::Type(_)) { EVERYWHERE } else { self.reading };
        let entry = &mut self.entries[self.indices[id as usize] as usize];
        (entry.meaning, entry.reading) = (meaning, reading);
    }

    pub fn begin_function(&mut self) {
        self.reading += 1;
    }

    pub fn annotate(&mut self, id: Id, pos: Pos) -> Result<()> {
        let newest = self.annotations.len() as u32 + 1;
        let earlier = std::mem::replace(&mut self.entry(id, pos)?.annotations, newest);
        self.annotations.push((pos, earlier));
        Ok(())
    }

    #[inline]
    pub fn is_annotated(&self, id: Id) -> bool {
        self.get(id).annotations != 0
    }

    /// The places of an id's decorations and execution modes.
    pub fn annotations(&self, id: Id) -> impl Iterator<Item = Pos> + '_ {
        let link = |number: u32| self.annotations.get((number as usize).wrapping_sub(1));
        std::iter::successors(link(self.get(id).annotations), move |&&(_, earlier)| link(earlier)).map(|&(pos, _)| pos)
    }
}

#[cold]
fn redefined(id: Id, pos: Pos) -> Error {
    Error::new(pos, ErrorKind::Redefined(format!("%{id}")))
}

impl<'a> Reader<'a> {
    /// The meaning of an operand. A constant or variable is read at its first use in each function.
    #[inline]
    pub(super) fn meaning(&mut self, id: Id) -> Result<Meaning> {
        match self.ids.meaning(id) {
            Meaning::Unread => self.read_constant(id),
            meaning => Ok(meaning),
        }
    }

    #[inline]
    pub(super) fn value(&mut self, id: Id) -> Result<Operand> {
        match self.ids.meaning(id) {
            Meaning::Value(value, _) => Ok(value),
            _ => self.other_value(id),
        }
    }

    #[inline(never)]
    fn other_value(&mut self, id: Id) -> Result<Operand> {
        match self.meaning(id)? {
            Meaning::Value(value, _) => Ok(value),
            Meaning::Pointer(pointer) if pointer.is_relaid => {
                Err(self.unsupported("passing on a pointer to a matrix that has an explicit layout"))
            }
            Meaning::Pointer(pointer) => Ok(pointer.address),
            Meaning::Buffers(_) => Err(self.unsupported("passing on a pointer to an array of buffers")),
            Meaning::Input(input) => self.settle_input(id, input),
            _ => Err(self.not_a("value", id)),
        }
    }

    /// The value of the instruction's next operand.
    #[inline]
    pub(super) fn next(&mut self, instruction: &mut Instruction) -> Result<Operand> {
        let id = instruction.word()?;
        self.value(id)
    }

    #[inline]
    pub(super) fn operands<const N: usize>(&mut self, instruction: &mut Instruction) -> Result<[Operand; N]> {
        let mut operands = [Operand::VOID; N];
        for operand in &mut operands {
            *operand = self.next(instruction)?;
        }
        Ok(operands)
    }

    /// The values of all the operands that are left.
    pub(super) fn rest(&mut self, instruction: &mut Instruction) -> Result<smallvec::SmallVec<[Operand; 8]>> {
        (0..instruction.remaining()).map(|_| self.next(instruction)).collect()
    }

    /// The bits of a scalar that must be constant.
    pub(super) fn number(&mut self, id: Id) -> Result<u64> {
        let value = self.value(id)?;
        self.lowering.constant_of(value).ok_or_else(|| self.not_a("constant number", id))
    }

    /// The instruction outside functions that defines an id.
    #[inline]
    pub(super) fn definition(&self, id: Id) -> Result<Instruction<'a>> {
        match self.ids.get(id).definition {
            Pos(0) => Err(self.invalid(format!("%{id} is not defined before this use, or is of the wrong kind"))),
            pos => self.stream.at(pos),
        }
    }

    /// Empty if the module gives none.
    pub(super) fn name(&self, id: Id) -> Result<String> {
        let pos = self.ids.get(id).name;
        if pos == Pos(0) {
            return Ok(String::new());
        }
        let mut instruction = self.stream.at(pos)?;
        instruction.word()?;
        instruction.string()
    }

    pub(super) fn name_or_number(&self, id: Id) -> Result<String> {
        self.name(id).map(|name| if name.is_empty() { format!("%{id}") } else { name })
    }

    #[cold]
    pub(super) fn not_a(&self, kind: &str, id: Id) -> Error {
        self.invalid(format!("%{id} is not a {kind}"))
    }

    #[cold]
    pub(super) fn invalid(&self, why: impl Into<String>) -> Error {
        Error::invalid(self.lowering.pos, why)
    }

    #[cold]
    pub(super) fn unsupported(&self, what: impl Into<String>) -> Error {
        Error::unsupported(self.lowering.pos, what)
    }
}
