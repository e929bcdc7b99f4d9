//! The lines of a kernel's body.

use std::fmt::Write;
use std::ops::Range;

use smallvec::SmallVec;
use wavesmith_ir::Type;

/// Integers of 8 and 16 bits live in 32-bit registers, with anything above them. Only `f16` takes 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Predicate,
    Half,
    Word,
    Double,
}

impl Class {
    const ALL: [Self; 4] = [Self::Predicate, Self::Half, Self::Word, Self::Double];

    pub fn of(ty: Type) -> Self {
        match (ty, ty.bits()) {
            (Type::I1, _) => Self::Predicate,
            (Type::F16, _) => Self::Half,
            (_, 64) => Self::Double,
            _ => Self::Word,
        }
    }

    pub fn suffix(self) -> &'static str {
        [".pred", ".b16", ".b32", ".b64"][self as usize]
    }

    fn prefix(self) -> &'static str {
        ["%p", "%h", "%r", "%d"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    None,
    Register(Class, u32),
    Integer(i64),
    Single(u32),
    Double(u64),
    /// A special register, or the dynamic shared memory.
    Name(&'static str),
    /// A variable, parameter or label: `$`, the letter and the number.
    Symbol(char, u32),
}

impl Operand {
    fn as_register(self) -> Option<(Class, u32)> {
        if let Self::Register(class, number) = self { Some((class, number)) } else { None }
    }
}

/// What stands between commas.
#[derive(Clone, Copy)]
pub(super) enum Term<'a> {
    Plain(Operand),
    Address(Operand, i32),
    Vector(&'a [Operand]),
    Name(&'a str),
}

impl From<Operand> for Term<'_> {
    fn from(operand: Operand) -> Self {
        Self::Plain(operand)
    }
}

#[derive(Clone, Debug)]
struct Line {
    text: Range<u32>,
    /// The registers that it reads, in `Text::reads`.
    reads: Range<u32>,
    /// The register that it sets, if it does nothing else.
    only_result: Option<(Class, u32)>,
    is_instruction: bool,
}

#[derive(Debug, Default)]
pub(super) struct Text {
    text: String,
    lines: Vec<Line>,
    reads: Vec<(Class, u32)>,
    read_counts: [Vec<u32>; 4],
}

impl Text {
    pub fn clear(&mut self) {
        self.text.clear();
        self.lines.clear();
        self.reads.clear();
        self.read_counts.iter_mut().for_each(Vec::clear);
    }

    pub fn register(&mut self, class: Class) -> Operand {
        let counts = &mut self.read_counts[class as usize];
        counts.push(0);
        Operand::Register(class, counts.len() as u32 - 1)
    }

    /// An instruction that only computes a new register. `name` is the opcode, in pieces.
    pub fn compute(&mut self, class: Class, name: &[&str], sources: &[Operand]) -> Operand {
        let result = self.register(class);
        self.set(result, name, sources);
        result
    }

    /// An instruction that only sets a register.
    pub fn set(&mut self, result: Operand, name: &[&str], sources: &[Operand]) {
        let terms: SmallVec<[Term; 6]> = [result].iter().chain(sources).map(|&operand| operand.into()).collect();
        self.instruction(None, name, &terms, result.as_register());
    }

    /// An instruction that only fills a new register from a parameter or with an address.
    pub fn fetch(&mut self, class: Class, name: &[&str], source: Term) -> Operand {
        let result = self.register(class);
        self.instruction(None, name, &[result.into(), source], result.as_register());
        result
    }

    /// An instruction that stays whether or not its results are read.
    pub fn effect(&mut self, name: &[&str], terms: &[Term]) {
        self.instruction(None, name, terms, None);
    }

    /// Goes to a label, always or where a predicate has a value.
    pub fn branch(&mut self, guard: Option<(Operand, bool)>, label: Operand) {
        self.instruction(guard, &["bra"], &[label.into()], None);
    }

    /// Returns, always or where a predicate has a value.
    pub fn leave(&mut self, guard: Option<(Operand, bool)>) {
        self.instruction(guard, &["ret"], &[], None);
    }

    pub fn label(&mut self, label: Operand) {
        let start = self.starts();
        self.operand(label, false);
        self.end_line(start, ":\n", None, false);
    }

    pub fn line(&mut self, text: &str) {
        let start = self.starts();
        self.text.extend(["\t", text]);
        self.end_line(start, "\n", None, false);
    }

    pub fn directive(&mut self, directive: &str) {
        let start = self.starts();
        self.text.push('\t');
        self.text.push_str(directive);
        self.end_line(start, ";\n", None, false);
    }

    fn instruction(
        &mut self,
        guard: Option<(Operand, bool)>,
        name: &[&str],
        terms: &[Term],
        only_result: Option<(Class, u32)>,
    ) {
        let start = self.starts();
        self.text.push('\t');
        if let Some((predicate, value)) = guard {
            self.text.push_str(if value { "@" } else { "@!" });
            self.operand(predicate, true);
            self.text.push(' ');
        }
        name.iter().for_each(|piece| self.text.push_str(piece));
        for (index, &term) in terms.iter().enumerate() {
            self.text.push_str(if index == 0 { " " } else { ", " });
            self.term(term, index > 0 || only_result.is_none());
        }
        self.end_line(start, ";\n", only_result, true);
    }

    fn starts(&self) -> (u32, u32) {
        (self.text.len() as u32, self.reads.len() as u32)
    }

    fn end_line(&mut self, start: (u32, u32), end: &str, only_result: Option<(Class, u32)>, is_instruction: bool) {
        self.text.push_str(end);
        let (text, reads) = self.starts();
        self.lines.push(Line { text: start.0..text, reads: start.1..reads, only_result, is_instruction });
    }

    fn term(&mut self, term: Term, is_read: bool) {
        match term {
            Term::Plain(operand) | Term::Vector(&[operand]) => self.operand(operand, is_read),
            Term::Name(name) => self.text.push_str(name),
            Term::Address(base, offset) => {
                self.text.push('[');
                self.operand(base, true);
                if offset != 0 {
                    self.text.push('+');
                    self.number(offset.into());
                }
                self.text.push(']');
            }
            Term::Vector(operands) => {
                for (index, &operand) in operands.iter().enumerate() {
                    self.text.push_str(if index == 0 { "{" } else { ", " });
                    self.operand(operand, true);
                }
                self.text.push('}');
            }
        }
    }

    fn number(&mut self, number: i64) {
        self.text.push_str(itoa::Buffer::new().format(number));
    }

    fn operand(&mut self, operand: Operand, is_read: bool) {
        match operand {
            Operand::None => {}
            Operand::Register(class, number) => {
                self.text.push_str(class.prefix());
                self.number(number.into());
                if is_read {
                    self.reads.push((class, number));
                    self.read_counts[class as usize][number as usize] += 1;
                }
            }
            // PTX reads the digits first and negates after, so the least value needs another spelling.
            Operand::Integer(i64::MIN) => self.text.push_str("0x8000000000000000"),
            Operand::Integer(value) => self.number(value),
            Operand::Single(bits) => _ = write!(self.text, "0f{bits:08X}"),
            Operand::Double(bits) => _ = write!(self.text, "0d{bits:016X}"),
            Operand::Name(name) => self.text.push_str(name),
            Operand::Symbol(letter, number) => {
                self.text.extend(['$', letter]);
                self.number(number.into());
            }
        }
    }

    /// Appends the declarations of the registers and the lines that are not dead. Gives the number of instructions.
    pub fn finish(&mut self, output: &mut String) -> usize {
        for line in self.lines.iter_mut().rev() {
            if line.only_result.is_some_and(|(class, number)| self.read_counts[class as usize][number as usize] == 0) {
                let reads = &self.reads[line.reads.start as usize..line.reads.end as usize];
                reads.iter().for_each(|&(class, number)| self.read_counts[class as usize][number as usize] -= 1);
                (line.text, line.is_instruction) = (0..0, false);
            }
        }
        for (class, counts) in Class::ALL.iter().zip(&self.read_counts).filter(|(_, counts)| !counts.is_empty()) {
            _ = writeln!(output, "\t.reg {} {}<{}>;", class.suffix(), class.prefix(), counts.len());
        }
        output.reserve(self.text.len());
        output.extend(self.lines.iter().map(|line| &self.text[line.text.start as usize..line.text.end as usize]));
        self.lines.iter().filter(|line| line.is_instruction).count()
    }
}
