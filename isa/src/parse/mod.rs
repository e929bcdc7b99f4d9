//! The text form of machine IR, for tests and for reading. `str::parse` reads an [`Inst`] or a [`Program`], and
//! `Display` prints them, as gfx900 spells them. `parse` and `display` do so for any target.
//!
//! ```
//! let text = "\
//! inputs KERNARGS GROUP_ID_X
//! max_group_size 256
//! tuple %v[2:3]
//! block0: lanes 1 wave 1
//!     copy %s[0:1], s[0:1]
//!     s_load_dword %s4, %s[0:1], 0x10 !constant
//! block1: lanes 1 2 wave 1 2 depth 1
//!     v_add_u32 %v2, %s4, v0
//!     s_cmp_eq_u32 %s4, 0
//!     s_cbranch_scc1 block1
//! block2:
//!     s_endpgm
//! ";
//! let program: wavesmith_isa::Program = text.parse()?;
//! assert_eq!(program.to_string(), text);
//! # Ok::<(), wavesmith_isa::parse::Error>(())
//! ```
//!
//! Instructions are written as for `llvm-mc`, followed by their memory flags. Temporaries are named by their words,
//! which both classes number together. Operands that overlap belong to one tuple, and `tuple` declares a wider one.
//! The other facts are `lds_bytes`, `scratch_bytes`, `vgprs`, `agprs`, `sgprs` and `uses_vcc`; the kernel's name and
//! arguments have no text form. A semicolon starts a comment.

mod inst;

use std::str::FromStr;

use crate::{Block, Class, Inputs, Inst, Operand, Program, Target, Temp, Temps};

/// The highest word that a temporary may have.
const MAX_WORD: u32 = 1 << 22;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {kind}")]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error("expected {expected}, found `{found}`")]
    Expected { expected: &'static str, found: String },
    #[error("`{0}` shares a word with the other class, or makes a tuple too long")]
    Tuple(Temp),
    #[error("there is no block {0}")]
    NoSuchBlock(u32),
}

fn expected(expected: &'static str, found: &str) -> ErrorKind {
    ErrorKind::Expected { expected, found: found.to_owned() }
}

impl FromStr for Inst {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text, &Target::GFX900)
    }
}

impl Inst {
    pub fn parse(text: &str, target: &Target) -> Result<Self, Error> {
        inst::parse(text, target).map_err(|kind| Error { line: 1, kind })
    }
}

impl FromStr for Program {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text, &Target::GFX900)
    }
}

impl Program {
    pub fn parse(text: &str, target: &Target) -> Result<Self, Error> {
        let mut parser = Parser::default();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            parser.line = index + 1;
            let line = line.split(';').next().unwrap_or(line);
            parser.read(line, target).map_err(|kind| Error { line: index + 1, kind })?;
        }
        parser.finish()
    }
}

#[derive(Default)]
struct Parser {
    program: Program,
    line: usize,
    /// Every mention of a temporary and of a block, with its line.
    temps: Vec<(Temp, usize)>,
    blocks: Vec<(u32, usize)>,
}

impl Parser {
    fn read(&mut self, line: &str, target: &Target) -> Result<(), ErrorKind> {
        let mut words = line.split_whitespace();
        let Some(first) = words.next() else { return Ok(()) };
        if first.ends_with(':') {
            return self.read_block_header(first, words);
        }
        let Some(block) = self.program.blocks.last_mut() else {
            return words.try_for_each(|word| self.read_fact(first, word));
        };
        let inst = inst::parse(line, target)?;
        block.insts.push(inst);
        for operand in inst.defs.into_iter().chain(inst.srcs) {
            match operand {
                Operand::Temp(temp) => self.temps.push((temp, self.line)),
                Operand::Block(block) => self.blocks.push((block, self.line)),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_fact(&mut self, name: &str, word: &str) -> Result<(), ErrorKind> {
        let info = &mut self.program.info;
        match name {
            "inputs" => info.inputs |= Inputs::from_name(word).ok_or_else(|| expected("an input", word))?,
            "tuple" => self.temps.push((inst::temp(word).ok_or_else(|| expected("a temporary", word))?, self.line)),
            "max_group_size" => info.max_group_size = inst::number(word)?,
            "lds_bytes" => info.lds_bytes = inst::number(word)?,
            "scratch_bytes" => info.scratch_bytes = inst::number(word)?,
            "vgprs" => info.vgprs = inst::number(word)?,
            "agprs" => info.agprs = inst::number(word)?,
            "sgprs" => info.sgprs = inst::number(word)?,
            "uses_vcc" => info.uses_vcc = inst::number::<u8>(word)? != 0,
            _ => return Err(expected("a fact about the kernel, or `block0:`", name)),
        }
        Ok(())
    }

    fn read_block_header<'a>(&mut self, label: &str, words: impl Iterator<Item = &'a str>) -> Result<(), ErrorKind> {
        if label != format!("block{}:", self.program.blocks.len()) {
            return Err(expected("the next block's label", label));
        }
        let mut block = Block::default();
        let mut list = "";
        for word in words {
            match (word, list) {
                ("lanes" | "wave" | "depth", _) => list = word,
                (_, "lanes") => block.lane_successors.push(inst::number(word)?),
                (_, "wave") => block.wave_successors.push(inst::number(word)?),
                (_, "depth") => block.loop_depth = inst::number(word)?,
                _ => return Err(expected("`lanes`, `wave` or `depth`", word)),
            }
        }
        self.blocks.extend(block.lane_successors.iter().chain(&block.wave_successors).map(|&next| (next, self.line)));
        self.program.blocks.push(block);
        Ok(())
    }

    fn finish(mut self) -> Result<Program, Error> {
        let block_count = self.program.blocks.len();
        if let Some(&(block, line)) = self.blocks.iter().find(|(block, _)| *block as usize >= block_count) {
            return Err(Error { line, kind: ErrorKind::NoSuchBlock(block) });
        }
        self.program.temps = join_tuples(self.temps)?;
        Ok(self.program)
    }
}

fn join_tuples(mut mentions: Vec<(Temp, usize)>) -> Result<Temps, Error> {
    mentions.sort_by_key(|(temp, _)| temp.word);
    let mut tuples: Vec<Temp> = Vec::new();
    for (temp, line) in mentions {
        match tuples.last_mut().filter(|tuple| tuple.words().contains(&(temp.word as usize))) {
            Some(tuple) => {
                let size =
                    u8::try_from(temp.words().end - tuple.words().start).ok().filter(|_| tuple.class == temp.class);
                tuple.size = tuple.size.max(size.ok_or(Error { line, kind: ErrorKind::Tuple(temp) })?);
            }
            None => tuples.push(temp),
        }
    }
    let mut temps = Temps::default();
    for tuple in tuples {
        while temps.word_count() < tuple.word as usize {
            temps.add(Class::Vgpr, 1);
        }
        temps.add(tuple.class, tuple.size);
    }
    Ok(temps)
}
