//! Writing results: files that belong together are all written whole, or not at all.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::iter;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::failure::Failure;

pub fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path.as_os_str() == *name)
}

/// The name of something that is open already. If that is a file, others write to it too, so it must not be replaced.
pub fn is_descriptor(path: &Path) -> bool {
    is_standard_output(path) || ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start))
}

/// Writes a file, or standard output for `-`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_together(&[(path, bytes)])
}

pub fn print(text: &str) -> Result<(), Failure> {
    write(Path::new("-"), text.as_bytes())
}

/// No file gets its name until every one is complete, so code never lies beside the plan of other code.
pub fn write_together(outputs: &[(&Path, impl AsRef<[u8]>)]) -> Result<(), Failure> {
    let mut drafts = Vec::new();
    for (path, bytes) in outputs {
        match draft(path, bytes.as_ref()) {
            // The reader has seen all that it wants.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            result => drafts.extend(result.map_err(|error| failure(path, error))?),
        }
    }
    drafts.into_iter().try_for_each(|(draft, path)| draft.persist(&path).map_err(|it| failure(&path, it.error)))
}

fn failure(path: &Path, error: io::Error) -> Failure {
    let name = if is_standard_output(path) { "standard output".into() } else { path.to_string_lossy() };
    Failure::rejected(format!("cannot write {name}: {error}"))
}

/// A finished file, which is removed if it is dropped, and the name that it is to get. Streams, devices and pipes are
/// written as they are.
fn draft(path: &Path, bytes: &[u8]) -> io::Result<Option<(TempPath, PathBuf)>> {
    if is_standard_output(path) {
        let mut stream = io::stdout().lock();
        return stream.write_all(bytes).and_then(|()| stream.flush()).map(|()| None);
    }
    if is_descriptor(path) {
        return File::options().append(true).open(path)?.write_all(bytes).map(|()| None);
    }
    let (path, permissions) = match fs::metadata(path) {
        Ok(old) if old.is_file() => (fs::canonicalize(path)?, Some(old.permissions())),
        Ok(_) => return fs::write(path, bytes).map(|()| None),
        Err(error) if error.kind() == ErrorKind::NotFound => (end_of_links(path), None),
        Err(error) => return Err(error),
    };
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |it| File::create_new(it))?;
    permissions.map(|permissions| draft.as_file().set_permissions(permissions)).transpose()?;
    draft.as_file_mut().write_all(bytes)?;
    Ok(Some((draft.into_temp_path(), path)))
}

/// A symbolic link may lead to a file that doesn't exist yet.
fn end_of_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 64;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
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
pub fn place(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(end_of_links(path))?;
    match (fs::canonicalize(&path), path.parent(), path.file_name()) {
        (Ok(place), ..) if !place.is_dir() => Ok(place),
        (Err(_), Some(folder), Some(name)) => Ok(fs::canonicalize(folder)?.join(name)),
        _ => Err(io::ErrorKind::IsADirectory.into()),
    }
}
