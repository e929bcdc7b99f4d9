//! Writing results: a file is written whole or not at all.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::failure::Failure;
use super::input::is_standard_stream;

/// Writes a file, or standard output for `-`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written = if is_standard_stream(path) { write_standard_output(bytes) } else { write_file(path, bytes) };
    match written {
        // The reader has seen all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        Err(error) if is_standard_stream(path) => {
            Err(Failure::rejected(format!("cannot write standard output: {error}")))
        }
        result => result.map_err(|error| Failure::rejected(format!("cannot write {}: {error}", path.display()))),
    }
}

pub fn print(text: &str) -> Result<(), Failure> {
    write(Path::new("-"), text.as_bytes())
}

fn write_standard_output(bytes: &[u8]) -> io::Result<()> {
    let mut stream = io::stdout().lock();
    stream.write_all(bytes).and_then(|()| stream.flush())
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match File::create_new(path) {
        Ok(mut file) => file.write_all(bytes).inspect_err(|_| _ = fs::remove_file(path)),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => replace(path, bytes),
        Err(error) => Err(error),
    }
}

/// Renames a finished copy over the file that `path` leads to. Devices and pipes are written as they are.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Some(old) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { return fs::write(path, bytes) };
    let path = fs::canonicalize(path)?;
    let mut copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    copy.write_all(bytes)?;
    copy.as_file().set_permissions(old.permissions())?;
    copy.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Checks that each output has a place of its own, so that a run doesn't save some and fail on the rest.
pub fn check_places(outputs: &[&Path], program: &Path) -> Result<(), Failure> {
    let mut taken: HashSet<PathBuf> = fs::canonicalize(program).into_iter().collect();
    for path in outputs {
        let place =
            place(path).map_err(|error| Failure::rejected(format!("cannot write {}: {error}", path.display())))?;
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
