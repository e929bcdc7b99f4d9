//! Reading an input file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::failure::Failure;
use crate::ir;

pub struct InputFile<'a> {
    /// As messages give it.
    pub name: Cow<'a, str>,
    pub bytes: &'a [u8],
}

impl<'a> InputFile<'a> {
    /// Reads a file, or standard input for `-`. `buffer` may serve one input after another.
    pub fn read(path: &'a Path, buffer: &'a mut Vec<u8>) -> Result<Self, Failure> {
        let limit = ir::text::MAX_SOURCE_BYTES as u64;
        let (name, outcome) = match is_standard_stream(path) {
            true => ("<stdin>".into(), read_stream(io::stdin().lock(), limit, buffer)),
            false => (path.to_string_lossy(), read_file(path, limit, buffer)),
        };
        outcome.map_err(|error| Failure::rejected(format!("{name}: {error}")))?;
        Ok(Self { name, bytes: buffer })
    }
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Replaces what `buffer` holds.
pub fn read_file(path: &Path, limit: u64, buffer: &mut Vec<u8>) -> io::Result<()> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    check_length(length, limit)?;
    buffer.clear();
    buffer.try_reserve(length as usize)?;
    read_stream(file, limit, buffer)
}

/// A pipe has no length to look at first.
fn read_stream(input: impl Read, limit: u64, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.clear();
    check_length(input.take(limit + 1).read_to_end(buffer)? as u64, limit)
}

fn check_length(length: u64, limit: u64) -> io::Result<()> {
    if length > limit { Err(io::Error::other(format!("it has more than {limit} bytes"))) } else { Ok(()) }
}
