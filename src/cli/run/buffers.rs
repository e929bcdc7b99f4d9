//! Loads a launch's buffers from files, and saves them afterwards.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::exec::Argument;
use crate::exec::interp::Report;

use super::argument::Written;
use super::array::Array;
use crate::cli::failure::Failure;
use crate::cli::output;

/// Added to a byte's open bits.
const APPROXIMATE: u16 = 256;

pub struct Buffers<'a> {
    pub arguments: Vec<Argument>,
    outputs: Vec<Output<'a>>,
}

struct Output<'a> {
    argument: usize,
    path: &'a Path,
    header: Vec<u8>,
}

fn failure(action: &str, path: &Path, error: io::Error) -> Failure {
    Failure::rejected(format!("cannot {action} {}: {error}", path.display()))
}

impl<'a> Buffers<'a> {
    pub fn load(written: &'a [Written]) -> Result<Self, Failure> {
        let mut outputs = Vec::new();
        let load = |(argument, written): (usize, &'a Written)| {
            let Array { header, data } = match written {
                Written::Bytes(bytes) => return Ok(Argument::Bytes(bytes.clone())),
                Written::Shared(size) => return Ok(Argument::Shared(*size)),
                Written::Null => return Ok(Argument::Null),
                Written::In(path) | Written::InOut(path, _) => {
                    Array::read(path).map_err(|error| failure("read", path, error))?
                }
                Written::Out { element, length, .. } => element.zeros(*length),
            };
            outputs.extend(written.output().map(|path| Output { argument, path, header }));
            Ok(Argument::Buffer(data))
        };
        Ok(Self { arguments: written.iter().enumerate().map(load).collect::<Result<_, Failure>>()?, outputs })
    }

    pub fn save(&self) -> Result<(), Failure> {
        self.outputs.iter().try_for_each(|output| match &self.arguments[output.argument] {
            Argument::Buffer(data) => output::write(output.path, &[&output.header[..], data].concat()),
            _ => Ok(()),
        })
    }

    /// One `u16` for each byte of each saved buffer in turn.
    pub fn save_doubts(&self, report: &Report, path: &Path) -> Result<(), Failure> {
        let doubts = self.outputs.iter().flat_map(|output| &report.doubts[output.argument]);
        let words = doubts.map(|doubt| u16::from(doubt.open_bits()) + APPROXIMATE * u16::from(doubt.is_approximate()));
        let data: Vec<u8> = words.flat_map(u16::to_le_bytes).collect();
        output::write(path, &Array::new("<u2", &[data.len() as u64 / 2], data).file())
    }
}

/// Checks that each output has a place of its own, so that a run doesn't save some and fail on the rest.
pub fn check_outputs(outputs: &[&Path], program: &Path) -> Result<(), Failure> {
    let mut taken: HashSet<PathBuf> = fs::canonicalize(program).into_iter().collect();
    for path in outputs {
        let place = place(path).map_err(|error| failure("write", path, error))?;
        let is_device = place.exists() && !place.is_file();
        if !is_device && !taken.insert(place) {
            return Err(Failure::usage(format!("{} is already the kernel's file or another output", path.display())));
        }
    }
    Ok(())
}

/// The one name of a file that may not exist yet.
fn place(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (fs::canonicalize(&path), path.parent(), path.file_name()) {
        (Ok(place), ..) if !place.is_dir() => Ok(place),
        (Err(_), Some(folder), Some(name)) => Ok(fs::canonicalize(folder)?.join(name)),
        _ => Err(io::ErrorKind::IsADirectory.into()),
    }
}
