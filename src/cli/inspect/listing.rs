//! The disassembly of a kernel's bytes.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::graph::{Graph, Node};
use crate::isa::{self, Issue, Opcode, Props, Target};

pub struct Listing {
    lines: Vec<Line>,
    /// The offsets that branches go to, and those that follow one.
    block_starts: BTreeSet<usize>,
}

struct Line {
    offset: usize,
    /// A word that isn't an instruction of the table stays a number.
    issue: Result<Issue, u32>,
    target: Target,
}

impl Line {
    fn inst(&self) -> Option<&isa::Inst> {
        self.issue.as_ref().ok()?.insts().first()
    }

    fn destination(&self) -> Option<usize> {
        let branch = self.inst().filter(|inst| inst.opcode.info().has(Props::BRANCH))?;
        self.offset.checked_add_signed(4 + 4 * isize::from(branch.imm as i16))
    }

    fn falls_through(&self) -> bool {
        !self.inst().is_some_and(|inst| matches!(inst.opcode, Opcode::S_BRANCH | Opcode::S_ENDPGM))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.issue, self.destination()) {
            (Ok(Issue::Single(inst)), Some(destination)) => write!(f, "{} .L{destination:x}", inst.opcode.mnemonic()),
            (Ok(issue), _) => issue.display(&self.target).fmt(f),
            (Err(word), _) => write!(f, ".long {word:#010x}"),
        }
    }
}

impl Listing {
    pub fn new(code: &[u8], target: &Target) -> Self {
        let (mut lines, mut block_starts, mut offset) = (Vec::new(), BTreeSet::from([0]), 0);
        while let Some(&word) = code[offset..].first_chunk() {
            let (issue, size) = match isa::decode(&code[offset..], target) {
                Ok((issue, size)) => (Ok(issue), size),
                Err(_) => (Err(u32::from_le_bytes(word)), word.len()),
            };
            let line = Line { offset, issue, target: *target };
            offset += size;
            block_starts.extend(line.destination());
            if line.destination().is_some() || !line.falls_through() {
                block_starts.insert(offset);
            }
            lines.push(line);
        }
        Self { lines, block_starts }
    }

    pub fn instruction_count(&self) -> usize {
        self.lines.len()
    }

    /// The graph that the wave follows. A branch on EXEC is one that the wave takes only if all its lanes agree.
    pub fn graph(&self, name: &str) -> Graph {
        let blocks: Vec<_> = self.lines.chunk_by(|_, next| !self.block_starts.contains(&next.offset)).collect();
        let node = |(index, block): (usize, &&[Line])| {
            let last = &block[block.len() - 1];
            let taken = last.destination().and_then(|to| blocks.binary_search_by_key(&to, |it| it[0].offset).ok());
            let next = (last.falls_through() && index + 1 < blocks.len()).then_some(index + 1);
            let mut text = format!(".L{:x}:\n", block[0].offset);
            block.iter().for_each(|line| _ = writeln!(text, "    {line}"));
            let diverges = taken.is_some() && last.inst().is_some_and(|inst| inst.opcode.info().has(Props::READS_EXEC));
            Node { text, successors: taken.into_iter().chain(next).collect(), diverges }
        };
        Graph { name: name.to_owned(), nodes: blocks.iter().enumerate().map(node).collect() }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.lines.iter().try_for_each(|line| {
            if self.block_starts.contains(&line.offset) {
                writeln!(f, ".L{:x}:", line.offset)?;
            }
            writeln!(f, "{:>8x}  {line}", line.offset)
        })
    }
}
