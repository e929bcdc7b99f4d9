//! The reader for XLA's HLO text, in its short form and in its classic one. `docs/tensors.md` says what is read.

mod attributes;
mod operations;
mod shapes;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_ir::Pos;
use wavesmith_tensor::Program;
use wavesmith_tensor::program::{Arrays, Computation, ComputationId, Instruction, Operation};

use crate::cursor::Cursor;
use crate::elements;
use crate::error::{Error, Result};
use crate::xla;
use attributes::Attributes;
use shapes::Tree;

/// The entry is the computation that is marked so, or else the last.
pub fn read(text: &str) -> Result<Program> {
    let mut reader = Reader {
        cursor: Cursor::new(text)?,
        program: Program::default(),
        layouts: Vec::new(),
        computations: FxHashMap::default(),
        values: FxHashMap::default(),
        arrays: 0,
    };
    if reader.cursor.eat_keyword("HloModule") {
        reader.name()?;
        Attributes::read(&mut reader.cursor)?;
    }
    reader.skip_source_tables()?;
    let mut entry = None;
    while reader.program.computations.is_empty() || !reader.cursor.is_done() {
        let start = reader.cursor;
        if reader.cursor.eat_keyword("ENTRY") && entry.replace(reader.program.computations.len()).is_some() {
            return Err(start.redefined());
        }
        reader.computation()?;
    }
    reader.program.entry = entry.unwrap_or(reader.program.computations.len() - 1);
    Ok(reader.program)
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    program: Program,
    /// Where each array's layout is written, if it is.
    layouts: Vec<Option<Pos>>,
    computations: FxHashMap<&'a str, ComputationId>,
    /// Of the computation being read.
    values: FxHashMap<&'a str, Tree>,
    arrays: u64,
}

fn name<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str> {
    cursor.eat("%");
    cursor.name("a name")
}

impl<'a> Reader<'a> {
    fn name(&mut self) -> Result<&'a str> {
        name(&mut self.cursor)
    }

    /// The numbered files, functions and frames that metadata refers to.
    fn skip_source_tables(&mut self) -> Result<()> {
        while matches!(self.cursor.peek_word(), "FileNames" | "FunctionNames" | "FileLocations" | "StackFrames") {
            self.cursor.skip()?;
            while self.cursor.peek().is_ascii_digit() {
                self.cursor.integer()?;
                self.cursor.skip()?;
            }
        }
        Ok(())
    }

    fn computation(&mut self) -> Result<()> {
        let (start, name) = (self.cursor, self.name()?);
        if self.cursor.peek() == b'(' {
            self.cursor.bracketed()?;
            self.cursor.expect("->")?;
            self.skip_shape()?;
        }
        self.cursor.expect("{")?;
        self.values = FxHashMap::default();
        let mut computation = Computation { pos: start.pos(), ..Computation::default() };
        let (mut parameters, mut root, mut last) = (BTreeMap::new(), None, None);
        while last.is_none() || !self.cursor.eat("}") {
            let (marker, is_root) = (self.cursor, self.cursor.eat_keyword("ROOT"));
            let name = self.instruction(&mut computation.instructions, &mut parameters)?;
            if is_root && root.replace(name).is_some() {
                return Err(marker.redefined());
            }
            last = Some(name);
        }
        if !parameters.keys().copied().eq(0..parameters.len() as i64) {
            return Err(Error::invalid(start.pos(), "the parameters are not numbered from 0 without a gap"));
        }
        computation.parameters = parameters.into_values().flatten().collect();
        computation.results = root.or(last).map(|name| self.values[name].arrays()).unwrap_or_default();
        Attributes::read(&mut self.cursor)?;
        self.program.computations.push(computation);
        match self.computations.insert(name, self.program.computations.len() - 1) {
            Some(_) => Err(start.redefined()),
            None => Ok(()),
        }
    }

    /// Gives its name.
    fn instruction(&mut self, into: &mut Vec<Instruction>, parameters: &mut BTreeMap<i64, Arrays>) -> Result<&'a str> {
        let (start, name) = (self.cursor, self.name()?);
        self.cursor.expect("=")?;
        let tree = self.shape(0)?;
        let (pos, opcode, results) = (self.cursor.pos(), self.cursor.name("an operation")?, tree.arrays());
        self.cursor.expect("(")?;
        match opcode {
            "parameter" => {
                let (at, number) = (self.cursor.pos(), self.cursor.integer()?);
                if parameters.insert(number, results).is_some() {
                    return Err(Error::invalid(at, "another parameter has this number"));
                }
                self.cursor.expect(")")?;
                Attributes::read(&mut self.cursor)?;
            }
            "constant" => {
                self.constant(&tree, pos, into)?;
                self.cursor.expect(")")?;
                Attributes::read(&mut self.cursor)?;
            }
            _ => {
                let mut names = SmallVec::<[&str; 4]>::new();
                while self.cursor.next_item(")", names.is_empty())? {
                    names.push(self.operand()?);
                }
                let (attributes, mut operands) = (Attributes::read(&mut self.cursor)?.of(opcode, pos), Arrays::new());
                let operation = if opcode == "get-tuple-element" {
                    let part =
                        names.first().and_then(|tuple| self.values[tuple].part(attributes.number("index").ok()?));
                    operands = part.ok_or_else(|| Error::invalid(pos, "the operand has no such element"))?.arrays();
                    Operation::Identity
                } else {
                    for name in names {
                        self.values[name].add_arrays(&mut operands);
                        xla::count_arrays(&mut 0, operands.len(), pos)?;
                    }
                    self.operation(&attributes, &operands, &results)?
                };
                attributes.check_all_read()?;
                xla::count_arrays(&mut self.arrays, operands.len(), pos)?;
                into.push(Instruction { pos, operation, operands, results });
            }
        }
        if self.values.insert(name, tree).is_some() { Err(start.redefined()) } else { Ok(name) }
    }

    /// Gives its name, which is defined.
    fn operand(&mut self) -> Result<&'a str> {
        let mut ahead = self.cursor;
        if ahead.peek() == b'(' || (ahead.word("").is_ok() && ahead.peek() == b'[') {
            self.skip_shape()?;
        }
        let (start, name) = (self.cursor, self.name()?);
        if self.values.contains_key(name) { Ok(name) } else { Err(start.undefined()) }
    }

    fn constant(&mut self, tree: &Tree, pos: Pos, into: &mut Vec<Instruction>) -> Result<()> {
        match tree {
            &Tree::Array(array) => {
                let bytes = elements::nested(&mut self.cursor, &self.program.shapes[array], ["{", "}"])?;
                let (operation, results) = (Operation::Constant(bytes.into()), smallvec::smallvec![array]);
                into.push(Instruction { pos, operation, operands: Arrays::new(), results });
                Ok(())
            }
            Tree::Tuple(parts) => {
                self.cursor.expect("(")?;
                for part in parts {
                    self.constant(part, pos, into)?;
                    self.cursor.eat(",");
                }
                self.cursor.expect(")")
            }
        }
    }
}
