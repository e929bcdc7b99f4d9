//! Writing results: files that belong together are all written whole, or not at all.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::failure::Failure;
use super::input::is_standard_stream;

/// Writes a file, or standard output for `-`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_together(&[(path, bytes)])
}

pub fn print(text: &str) -> Result<(), Failure> {
    write(Path::new("-"), text.as_bytes())
}

/// No old file is replaced until every new one is complete, so code never lies beside the plan of other code.
pub fn write_together(outputs: &[(&Path, impl AsRef<[u8]>)]) -> Result<(), Failure> {
    let mut pending = Pending::default();
    for (path, bytes) in outputs {
        match pending.add(path, bytes.as_ref()) {
            // The reader has seen all that it wants.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            result => result.map_err(|error| failure(path, error))?,
        }
    }
    for (copy, path) in pending.copies.drain(..) {
        copy.persist(&path).map_err(|refusal| failure(&path, refusal.error))?;
    }
    pending.created.clear();
    Ok(())
}

fn failure(path: &Path, error: io::Error) -> Failure {
    let name = if is_standard_stream(path) { "standard output".into() } else { path.to_string_lossy() };
    Failure::rejected(format!("cannot write {name}: {error}"))
}

/// What it holds is removed when it is dropped.
#[derive(Default)]
struct Pending<'a> {
    created: Vec<&'a Path>,
    /// Each with the file that it is to be renamed over.
    copies: Vec<(NamedTempFile, PathBuf)>,
}

impl<'a> Pending<'a> {
    fn add(&mut self, path: &'a Path, bytes: &[u8]) -> io::Result<()> {
        if is_standard_stream(path) {
            let mut stream = io::stdout().lock();
            return stream.write_all(bytes).and_then(|()| stream.flush());
        }
        match File::create_new(path) {
            Ok(mut file) => {
                self.created.push(path);
                file.write_all(bytes)
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => self.add_copy(path, bytes),
            Err(error) => Err(error),
        }
    }

    /// For the file that `path` leads to. Devices and pipes are written as they are.
    fn add_copy(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let Some(old) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { return fs::write(path, bytes) };
        let path = fs::canonicalize(path)?;
        let mut copy = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        copy.write_all(bytes)?;
        copy.as_file().set_permissions(old.permissions())?;
        self.copies.push((copy, path));
        Ok(())
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.created.iter().for_each(|path| _ = fs::remove_file(path));
    }
}

/// Checks that each output has a place of its own.
pub fn check_places<'a>(outputs: &[&Path], inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    let mut taken: HashSet<PathBuf> = inputs.into_iter().filter_map(|path| fs::canonicalize(path).ok()).collect();
    for path in outputs {
        let place = place(path).map_err(|error| failure(path, error))?;
        let is_device = place.exists() && !place.is_file();
        if !is_device && !taken.insert(place) {
            let path = path.display();
            return Err(Failure::usage(format!("{path} is already the kernel's file, an input or another output")));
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
