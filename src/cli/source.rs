//! Reading an input, and pointing at places in it.

use std::fmt::{Display, Write};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Snippet};
use clap::ValueEnum;
use wavesmith::ir::{self, Module, Pos};
use wavesmith::{Remark, import};

use super::failure::{Failure, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Language {
    Ir,
    Ll,
    #[value(hide = true)]
    Bc,
    #[value(hide = true)]
    Spv,
    #[value(hide = true)]
    Hlo,
    #[value(hide = true)]
    Mlir,
}

type Parser = fn(&Source) -> Result<Module, Failure>;
/// Puts a place in a binary input into words.
type Locator = fn(&[u8], Pos) -> String;

impl Language {
    /// Binary languages have one, and text has none.
    fn locator(self) -> Option<Locator> {
        match self {
            Self::Bc | Self::Spv => Some(|_, pos| format!("byte {}", pos.0)),
            _ => None,
        }
    }

    fn parser(self) -> Result<Parser, &'static str> {
        match self {
            Self::Ir => {
                Ok(|source| ir::text::parse(source.text).map_err(|error| source.reject(Some(error.pos), error)))
            }
            Self::Ll => {
                Ok(|source| import::llvm::read(source.text).map_err(|error| source.reject(Some(error.pos()), error)))
            }
            Self::Bc => Err("LLVM bitcode is not supported; `llvm-dis` turns it into text, which is"),
            Self::Spv => Err("SPIR-V is not supported"),
            Self::Hlo => Err("HLO is not supported"),
            Self::Mlir => Err("MLIR is not supported"),
        }
    }
}

pub struct Source<'a> {
    /// As messages give it.
    pub name: String,
    bytes: &'a [u8],
    /// Empty for a binary input.
    text: &'a str,
    locator: Option<Locator>,
}

impl<'a> Source<'a> {
    /// Reads a file, or standard input for `-`. `buffer` may serve one input after another.
    pub fn read(path: &Path, language: Option<Language>, buffer: &'a mut Vec<u8>) -> Result<(Self, Module), Failure> {
        let name = if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() };
        let reject = |cause: &dyn Display| Failure::rejected(format!("{name}: {cause}"));
        let language = match language.or_else(|| Language::from_str(path.extension()?.to_str()?, true).ok()) {
            Some(language) => language,
            None if is_standard_stream(path) => return Err(Failure::usage("standard input needs `-x ir` or `-x ll`")),
            None => return Err(reject(&"the name ends in neither `.ir` nor `.ll`; give the language with `-x`")),
        };
        let parse = language.parser().map_err(|cause| reject(&cause))?;
        let length = match is_standard_stream(path) {
            true => fill(buffer, io::stdin().lock()),
            false => File::open(path).and_then(|file| fill(buffer, file)),
        };
        let bytes = &buffer[..length.map_err(|error| reject(&error))?];
        let locator = language.locator();
        let source = Self { bytes, text: if locator.is_some() { "" } else { decode(&name, bytes)? }, locator, name };
        parse(&source).map(|module| (source, module))
    }

    pub fn reject(&self, pos: Option<Pos>, cause: impl Display) -> Failure {
        self.failure(Status::Rejected, pos, cause)
    }

    /// Shows the line at `pos`, with the word there marked.
    pub fn failure(&self, status: Status, pos: Option<Pos>, cause: impl Display) -> Failure {
        if let Some(place) = pos.and_then(|pos| self.binary_place(pos)) {
            return Failure::new(status, format!("{}: {place}: {cause}", self.name));
        }
        let Some(pos) = pos.filter(|_| !self.text.trim().is_empty()) else {
            return Failure::new(status, format!("{}: {cause}", self.name));
        };
        // An error at the very end is shown after the last token, rather than on an empty line.
        let at = self.text.floor_char_boundary((pos.0 as usize).min(self.text.trim_end().len()));
        let (before, after) = self.text.split_at(at);
        let lead = line_end(before);
        let rest = after.lines().next().unwrap_or_default();
        let word = rest.find(|c: char| c.is_whitespace() || ",()".contains(c)).unwrap_or(rest.len());
        let snippet = Snippet::source(&self.text[at - lead.len()..at + rest.len()])
            .path(&self.name)
            .line_start(1 + before.matches('\n').count())
            .annotation(AnnotationKind::Primary.span(lead.len()..lead.len() + word));
        Failure::from_group(status, Level::ERROR.primary_title(cause.to_string()).element(snippet))
    }

    /// A line for each, in the order of the source.
    pub fn remarks(&self, remarks: &[Remark]) -> String {
        let mut remarks: Vec<_> = remarks.iter().collect();
        remarks.sort_by_key(|remark| remark.pos);
        let (mut text, mut line, mut counted) = (String::new(), 1, 0);
        for remark in remarks {
            if let Some(place) = self.binary_place(remark.pos) {
                let _ = writeln!(text, "{}: {place}: remark: {remark}", self.name);
                continue;
            }
            let at = self.text.floor_char_boundary(remark.pos.0 as usize);
            line += self.text[counted..at].matches('\n').count();
            counted = at;
            let column = 1 + line_end(&self.text[..at]).chars().count();
            let _ = writeln!(text, "{}:{line}:{column}: remark: {remark}", self.name);
        }
        text
    }

    fn binary_place(&self, pos: Pos) -> Option<String> {
        self.locator.map(|locate| locate(self.bytes, pos))
    }
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The last line of `text`.
fn line_end(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}')
}

fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<&'a str, Failure> {
    str::from_utf8(bytes).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        Failure::rejected(format!("{name}:{line}: the file is not UTF-8 text"))
    })
}

/// Gives the number of bytes read. The buffer keeps its length, so a typical file takes one call and no clearing.
fn fill(buffer: &mut Vec<u8>, mut input: impl Read) -> io::Result<usize> {
    const FIRST_SIZE: usize = 1 << 18;
    let limit = ir::text::MAX_SOURCE_BYTES;
    if buffer.is_empty() {
        *buffer = vec![0; FIRST_SIZE];
    }
    let mut length = 0;
    loop {
        if length > limit {
            return Err(io::Error::other(format!("more than {limit} bytes of input")));
        }
        if length == buffer.len() {
            buffer.resize((2 * length).min(limit + 1), 0);
        }
        match input.read(&mut buffer[length..])? {
            0 => return Ok(length),
            count => length += count,
        }
    }
}
