//! Which output goes where, settled before any file is written.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::failure::Failure;
use super::input::is_standard_stream;
use super::output;

pub struct Job<'a> {
    pub input: &'a Path,
    pub output: PathBuf,
}

/// Where the outputs were asked for.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    File(&'a Path),
    Folder(&'a Path),
    CurrentFolder,
}

pub fn plan<'a>(inputs: &'a [PathBuf], destination: Destination, extension: &str) -> Result<Vec<Job<'a>>, Failure> {
    if matches!(destination, Destination::File(_)) && inputs.len() > 1 {
        return Err(Failure::usage("`-o` takes one input; use `--out-dir` for several"));
    }
    // First, because a path that leads through the new folder may end at an input.
    if let Destination::Folder(folder) = destination {
        let failure = |error| Failure::rejected(format!("cannot make the folder {}: {error}", folder.display()));
        fs::create_dir_all(folder).map_err(failure)?;
    }
    let output_of = |input: &Path| match destination {
        Destination::File(path) => path.to_owned(),
        Destination::Folder(folder) => folder.join(output_name(input, extension)),
        Destination::CurrentFolder if is_standard_stream(input) => input.to_owned(),
        Destination::CurrentFolder => output_name(input, extension),
    };
    let jobs: Vec<_> = inputs.iter().map(|input| Job { input, output: output_of(input) }).collect();
    check_clashes(&jobs)?;
    Ok(jobs)
}

/// Where the launch plan of compiled code lies.
pub fn plan_beside(code: &Path) -> PathBuf {
    code.with_added_extension("json")
}

fn output_name(input: &Path, extension: &str) -> PathBuf {
    let stem = input.file_stem().filter(|_| !is_standard_stream(input)).unwrap_or(OsStr::new("stdin"));
    Path::new(stem).with_added_extension(extension)
}

fn check_clashes(jobs: &[Job]) -> Result<(), Failure> {
    let (mut writers, mut replaces_any) = (HashMap::with_capacity(jobs.len()), false);
    // Without links, new files of different names are different files.
    let has_links = jobs.len() > 1 && jobs.iter().any(|job| job.output.is_symlink());
    for job in jobs {
        let replaced = existing_file(&job.output);
        replaces_any |= replaced.is_some();
        let place = replaced.or_else(|| has_links.then(|| output::place(&job.output).ok())?);
        if let Some(other) = writers.insert(place.unwrap_or_else(|| job.output.clone()).into_os_string(), job) {
            let [first, second, output] = [other.input, job.input, &job.output].map(Path::display);
            return Err(Failure::usage(format!("{first} and {second} would both be written to {output}")));
        }
    }
    // Only an output that exists can be an input, so a build into a new folder needn't look at the inputs.
    for job in jobs.iter().filter(|_| replaces_any) {
        if existing_file(job.input).is_some_and(|input| writers.contains_key(input.as_os_str())) {
            let input = job.input.display();
            return Err(Failure::usage(format!(
                "the output would overwrite the input {input}; use `-o` or `--out-dir`"
            )));
        }
    }
    Ok(())
}

/// The one name of the ordinary file that `path` leads to.
fn existing_file(path: &Path) -> Option<PathBuf> {
    (!is_standard_stream(path) && path.is_file()).then(|| fs::canonicalize(path).ok())?
}
