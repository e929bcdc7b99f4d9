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
        let (name, length) = match is_standard_stream(path) {
            true => ("<stdin>".into(), fill(buffer, io::stdin().lock())),
            false => (path.to_string_lossy(), File::open(path).and_then(|file| fill(buffer, file))),
        };
        let length = length.map_err(|error| Failure::rejected(format!("{name}: {error}")))?;
        Ok(Self { name, bytes: &buffer[..length] })
    }
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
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
