//! Compiles for the C and Python libraries, whose callers give the same few lists of options again and again.

use std::ffi::{OsStr, OsString};

use super::compiler::{Compiler, Output, Settings};
use super::failure::Failure;

/// Enough for a program that takes every target in turn.
const LISTS_KEPT: usize = 64;

#[derive(Default)]
pub struct EmbeddedCompiler {
    compiler: Compiler,
    /// Parsing options takes longer than compiling a small kernel. The newest list is first.
    parsed: Vec<(Vec<OsString>, Settings)>,
}

impl EmbeddedCompiler {
    /// With options as the command takes them. Never panics.
    pub fn compile<'a, Word: AsRef<OsStr> + ?Sized + 'a>(
        &mut self,
        name: &str,
        source: &[u8],
        options: impl Iterator<Item = &'a Word> + Clone,
    ) -> Result<Output, Failure> {
        let options = options.map(Word::as_ref);
        let known = self.parsed.iter().position(|(words, _)| words.iter().map(OsString::as_os_str).eq(options.clone()));
        if known.is_none() {
            let words: Vec<_> = options.map(OsStr::to_owned).collect();
            let settings = Settings::parse(words.iter().cloned())?;
            self.parsed.truncate(LISTS_KEPT - 1);
            self.parsed.insert(0, (words, settings));
        }
        self.compiler.compile(name, source, &self.parsed[known.unwrap_or(0)].1)
    }
}
